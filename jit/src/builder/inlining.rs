//! Which calls are inlined, and how.

use std::fmt::Write;

use vm::{ClassState, Hints, Method, classes};

use super::paths::Arms;
use super::{Activation, Builder, Step};
use crate::ir::{Identity, Reference, Value};

/// Sizes in bytes of bytecode. A trivial method is no larger than its call.
const TRIVIAL_BYTES: usize = 12;
const SMALL_BYTES: usize = 35;
const MEDIUM_BYTES: usize = 100;
const HOT_BYTES: usize = 325;
const LARGEST_BYTES: usize = 1000;
/// Sizes of a method's own machine code. If that is short, most of its bytecode never runs; if it is long, a call
/// costs little beside it, and compiling it again costs much.
const SHORT_CODE_BYTES: u32 = 500;
const LONG_CODE_BYTES: u32 = 1200;
/// How often a site must run, for each entry of the root method, to be worth a method of each size.
const SMALL_FREQUENCY: f32 = 0.02;
const MEDIUM_FREQUENCY: f32 = 0.1;
const HOT_FREQUENCY: f32 = 0.3;
/// How often a site must have run in all to be worth a larger method.
const HOT_CALLS: u32 = 200;
/// The sizes of graph, in nodes, at which larger, small and all other methods are no longer inlined.
const HOT_BUDGET: usize = 1000;
const SMALL_BUDGET: usize = 2500;
const FORCED_BUDGET: usize = 12_000;
const MAX_DEPTH: usize = 15;
const MAX_SLOTS: usize = 300;
const MAX_FORCED_DEPTH: usize = 60;
/// How many activations of a method may enclose another.
const MAX_RECURSION: usize = 2;

fn is_forced(method: &Method) -> bool {
    method.hints().contains(Hints::FORCE_INLINE) || method.hints().contains(Hints::LAMBDA_FORM_COMPILED)
}

impl Builder<'_> {
    /// Why to inline a method that takes this share of the present instruction's calls, or why not to.
    pub(super) fn would_inline(
        &self,
        method: &'static Method,
        arguments: &[Value],
        share: f32,
    ) -> Result<&'static str, &'static str> {
        let method = method.current();
        let code = method.code().ok_or("it has no bytecode")?;
        let size = code.bytecode.len();
        let (nodes, frequency) = (self.ssa.graph.nodes.len(), self.frequency() * share);
        let refuse_if = |refused: bool, reason: &'static str| if refused { Err(reason) } else { Ok(()) };
        #[expect(clippy::disallowed_methods, reason = "`inline` makes it a fact")]
        refuse_if(!method.class().has_reached(ClassState::Linked), "its class is not linked")?;
        refuse_if(method.is_diverted(), "a debugger waits in it")?;
        refuse_if(method.is_object_constructor() && !method.version().is_original(), "it registers finalizers")?;
        refuse_if(method.hints().contains(Hints::DONT_INLINE), "it is annotated so")?;
        let directive = vm::vm().options.directives.on_inlining(method);
        refuse_if(directive == Some(false), "a compile command forbids it")?;
        refuse_if(super::frame::slot_count(code) > MAX_SLOTS, "its frame is too large")?;
        refuse_if(self.callers.len() >= MAX_FORCED_DEPTH || nodes > FORCED_BUDGET, "the graph is too large")?;
        if is_forced(method) && self.request.use_profile {
            return Ok("it is annotated so");
        }
        let recursion = self.activations().filter(|activation| activation.method == method).count();
        refuse_if(recursion > MAX_RECURSION || (recursion > 0 && size > 4 * SMALL_BYTES), "it is recursive")?;
        if directive == Some(true) {
            return Ok("a compile command asks for it");
        }
        self.complete_profile(method);
        let has_run = self.request.use_profile && method.profile().is_some();
        if size <= TRIVIAL_BYTES && (has_run || self.is_self_contained(method)) {
            return Ok("it is trivial");
        }
        refuse_if(!has_run, "it has no profile")?;
        refuse_if(self.activations().filter(|it| !is_forced(it.method)).count() > MAX_DEPTH, "it is too deep")?;
        let code_bytes = (self.request.code_bytes)(method);
        let is_mostly_unused = size <= LARGEST_BYTES && code_bytes.is_some_and(|bytes| bytes <= SHORT_CODE_BYTES);
        refuse_if(size > HOT_BYTES && !is_mostly_unused, "it is too large")?;
        let is_throwable =
            |method: &Method| classes::THROWABLE.peek().is_some_and(|it| method.class().is_subtype_of(it));
        refuse_if(method.is_constructor() && is_throwable(method), "it makes an exception")?;
        // A new object can be removed only if no call sees it.
        let is_new = |&argument: &Value| matches!(self.ssa.graph[argument].op, crate::ir::Op::New(_));
        let sees_new = arguments.iter().any(is_new);
        let longest = if sees_new || frequency > 4.0 { 2 * LONG_CODE_BYTES } else { LONG_CODE_BYTES };
        refuse_if(code_bytes.is_some_and(|bytes| bytes > longest), "its own code is long")?;
        let is_locked = |argument| self.activations().any(|it| it.frame.monitors.contains(argument));
        if size <= MEDIUM_BYTES && nodes <= SMALL_BUDGET && arguments.iter().any(|it| is_new(it) && is_locked(it)) {
            return Ok("it sees a new object that is locked");
        }
        if size <= SMALL_BYTES || (method.is_constructor() && size <= 2 * SMALL_BYTES && sees_new) {
            refuse_if(frequency < SMALL_FREQUENCY, "it is rarely called")?;
            refuse_if(
                nodes > if frequency < HOT_FREQUENCY { SMALL_BUDGET } else { 2 * SMALL_BUDGET },
                "the graph is too large",
            )?;
            return Ok("it is small");
        }
        let calls = self.profile().and_then(|profile| profile.calls(self.here.bci)).unwrap_or(HOT_CALLS);
        // A method that its loops got compiled early has counted few calls, however hot its caller is.
        let entries = self.request.method.profile().map_or(0, |root| root.invocations());
        let calls = calls.max((frequency * entries as f32) as u32);
        let needed = if size <= MEDIUM_BYTES || sees_new { MEDIUM_FREQUENCY } else { HOT_FREQUENCY };
        refuse_if(frequency < needed || calls < HOT_CALLS, "it is not called often enough")?;
        let budget = if frequency > 4.0 { SMALL_BUDGET } else { HOT_BUDGET };
        refuse_if(nodes + size > budget, "the graph is too large")?;
        Ok("it is hot")
    }

    /// Whether a method that has never run would be inlined with no call of the runtime.
    fn is_self_contained(&self, method: &'static Method) -> bool {
        use classfile::bytecode::{self, Instruction::*};
        use vm::resolve::FieldUse;
        let code = method.code().map_or(&[][..], |code| &code.bytecode);
        bytecode::instructions(code).all(|(_, instruction, _)| match instruction {
            GetField(index) => self.request.facts.field_at(method, index, FieldUse::GetField).is_some(),
            PutField(index) => self.request.facts.field_at(method, index, FieldUse::PutField).is_some(),
            Invoke(kind, index) => self.request.facts.call_at(method, Some(kind), 0, index).is_some(),
            other => !super::nesting::may_throw(&other),
        })
    }

    pub(super) fn try_to_inline(&mut self, method: &'static Method, arguments: &[Value]) -> Step<Option<Arms>> {
        let method = method.current();
        let decision = self.would_inline(method, arguments, 1.0).and_then(|reason| {
            if !method.version().is_original() {
                (self.request.retain)(method);
            }
            let code = method.code().expect("it has bytecode");
            let flow = self.request.flows.of(self.thread, method, code).map_err(|bailout| bailout.0)?;
            Ok((reason, Activation::new(method, code, flow)))
        });
        match decision {
            Ok((reason, callee)) => {
                self.log_inlining(method, format_args!("inlined: {reason}"));
                self.inline(callee, arguments).map(Some)
            }
            Err(reason) => {
                self.log_inlining(method, format_args!("not inlined: {reason}"));
                Ok(None)
            }
        }
    }

    fn inline(&mut self, callee: Activation, arguments: &[Value]) -> Step<Arms> {
        let (method, state_at_entry) = (callee.method, self.guard_state);
        self.ssa.graph.inlined.push(Identity(method));
        self.request.facts.is_linked(method.class());
        self.complete_profile(method);
        self.callers.push(std::mem::replace(&mut self.here, callee));
        self.receive(&arguments[..method.argument_count()]);
        if !method.is_static() && !method.class().is_interface() {
            self.ssa.refine_reference(arguments[0], Reference::instance_of(Identity(method.class())));
        }
        self.lock_for_method();
        self.parse()?;
        let caller = self.callers.pop().expect("it was pushed");
        let Activation { mut returns, throws, .. } = std::mem::replace(&mut self.here, caller);
        if let Some(Some(exception)) = super::unless_ended(self.join(&throws))? {
            super::unless_ended(self.throw(exception))?;
        }
        // A state from within the callee would only make guards' records longer.
        returns.iter_mut().for_each(|arm| arm.guard_state = arm.guard_state.filter(|&it| Some(it) == state_at_entry));
        Ok(returns)
    }

    pub(super) fn log_inlining(&mut self, method: &Method, decision: impl std::fmt::Display) {
        if self.request.print_inlining {
            let (indent, size) = (2 * self.callers.len() + 2, method.code().map_or(0, |code| code.bytecode.len()));
            let _ = writeln!(self.inlining_log, "{:indent$}@ {} {method} ({size} bytes) {decision}", "", self.here.bci);
        }
    }
}
