//! Nodes that may throw, and the way from them to handlers.

use classfile::Handler;
use classfile::bytecode::{self, Instruction, StackOp};

use super::nesting::{catches_all, handlers_at};
use super::paths::Edge;
use super::{Activation, Builder, Step, Stop, routines, unless_ended};
use crate::ir::{Callee, Guess, Identity, Node, OnThrow, Op, Reason, Routine, StateId, Type, Value};
use crate::optimize::Bailout;

/// The share of a call's runs that is taken to throw, once it has thrown at all.
const THROWING_SHARE: f32 = 0.01;
/// With more for one instruction, the compiler polls between them.
const FEW_HANDLERS: usize = 16;

impl Activation {
    fn must_see_exceptions(&self) -> bool {
        !self.frame.monitors.is_empty() || self.code.handlers.iter().any(|handler| handler.covers(self.bci as usize))
    }
}

impl Builder<'_> {
    /// What to do about an exception at the present instruction.
    pub(super) fn on_throw(&self, is_expected: bool) -> OnThrow {
        match self.activations().any(Activation::must_see_exceptions) {
            false => OnThrow::Unwind,
            true if is_expected => OnThrow::Catch,
            true => OnThrow::Deoptimize,
        }
    }

    /// Adds a call, and the path on which it throws.
    pub(super) fn add_call(&mut self, callee: Callee, ty: Type, arguments: &[Value], state: StateId) -> Step<Value> {
        let is_expected = !self.request.use_profile || self.has_thrown() || !self.may_guess(Reason::NoException);
        let node = Node::new(Op::Call(callee), ty, arguments).with_state(state);
        self.add_throwing(Node { on_throw: self.on_throw(is_expected), ..node }, THROWING_SHARE)
    }

    /// Calls a routine that does no harm if the present instruction then runs again.
    pub(super) fn call_routine(&mut self, routine: &'static Routine, ty: Type, arguments: &[Value]) -> Step<Value> {
        let state = self.state_before();
        self.add_call(Callee::Runtime(Identity(routine)), ty, arguments, state)
    }

    /// Ends the path with a routine that always throws.
    pub(super) fn throw_from(&mut self, thrower: &'static Routine, arguments: &[Value]) -> Step {
        let node = Node::new(Op::Call(Callee::Runtime(Identity(thrower))), Type::Void, arguments);
        let node = Node { on_throw: self.on_throw(true), ..node.with_state(self.state_before()) };
        self.add_throwing(node, 1.0)?;
        self.end_block(Op::Unreachable, &[]);
        Err(Stop::Ended)
    }

    fn add_throwing(&mut self, node: Node, throwing_share: f32) -> Step<Value> {
        let is_caught = node.on_throw == OnThrow::Catch;
        let result = self.add(node);
        if is_caught {
            let (completed, thrown) = (self.new_arm(1.0 - throwing_share), self.new_arm(throwing_share));
            let block = self.ssa.block();
            self.ssa.graph.terminate(block, Op::Catch, &[], &[completed.block, thrown.block]);
            self.resume(thrown);
            let exception = self.op(Op::TakeException, Type::Ref, &[]);
            unless_ended(self.throw(exception))?;
            self.resume(completed);
        }
        Ok(result)
    }

    /// Ends the path by throwing at the present instruction. It leaves the frame as it is, for other paths.
    pub(super) fn throw(&mut self, exception: Value) -> Step {
        let pool = self.here.method.pool();
        for (index, handler) in handlers_at(self.here.code, pool, self.here.bci).enumerate() {
            if index >= FEW_HANDLERS {
                self.thread.poll();
            }
            let [caught, missed] = if catches_all(handler, pool) {
                [Some(self.arm()), None]
            } else {
                let is_instance = self.is_caught_by(exception, handler)?;
                let test = self.is_not_zero(is_instance);
                self.fork(test, if self.was_entered(handler) { 0.9 } else { 0.01 })
            };
            if let Some(arm) = caught {
                self.resume(arm);
                self.enter_handler(handler, exception);
            }
            self.resume(missed.ok_or(Stop::Ended)?);
        }
        self.unlock_for_method();
        self.here.throws.push(self.arm_with(exception));
        Err(Stop::Ended)
    }

    /// The handler of the present method that catches a runtime exception of these classes, if it drops it at once. The
    /// exception then need not be made: its constructor is the library's, and only a debugger waits for it.
    pub(super) fn handler_that_ignores(&self, classes: &[&str]) -> Option<&'static Handler> {
        let (&Activation { method, code, bci, ref flow, .. }, facts) = (&self.here, self.request.facts);
        let names = || classes.iter().chain(&["java/lang/RuntimeException", "java/lang/Exception"]);
        for handler in handlers_at(code, method.pool(), bci).filter(|_| !vm::vm().is_debuggable()) {
            let class = || facts.class_at(method.version(), handler.catch_type);
            if catches_all(handler, method.pool()) || class().map(|class| names().any(|&it| class.name() == it))? {
                let is_dropped = match bytecode::decode(&code.bytecode, handler.handler.into()) {
                    (Instruction::Store(_, local), next) => !flow.liveness.is_live(next, local.into()),
                    (instruction, _) => instruction == Instruction::Stack(StackOp::Pop),
                };
                return is_dropped.then_some(handler);
            }
        }
        None
    }

    fn was_entered(&self, handler: &Handler) -> bool {
        self.profile().is_none_or(|profile| profile.handler_was_entered(handler.handler.into()))
    }

    fn is_caught_by(&mut self, exception: Value, handler: &Handler) -> Step<Value> {
        let (own, version, index) = (self.here.method.class(), self.here.method.version(), handler.catch_type);
        let Some(class) = self
            .request
            .facts
            .class_at(version, index)
            .or_else(|| self.find_class(own, version.pool().class_name(index)))
        else {
            let [method, index] = self.site(index);
            return Ok(self.op(Op::CallLeaf(routines::catches()), Type::I32, &[method, index, exception]));
        };
        if !self.request.facts.may_access(own, class) {
            return Err(Bailout("it may not use the class that it catches").into());
        }
        let class = self.class_constant(class);
        Ok(self.is_instance(exception, class))
    }

    pub(super) fn enter_handler(&mut self, handler: &Handler, exception: Value) {
        let bci = handler.handler.into();
        let mut frame = self.here.frame.clone();
        frame.top = self.here.code.max_locals.into();
        frame.push_slot(Some(exception));
        let guess = Guess { bci, ..self.guess(Reason::NoHandler) };
        if self.was_entered(handler) || (self.request.has_failed)(guess) {
            return self.send(bci, Edge { arm: self.arm(), frame });
        }
        let frame = std::mem::replace(&mut self.here.frame, frame);
        let state = self.state_at(bci);
        let exit = self.end_block(Op::Deoptimize(guess), &[]);
        self.ssa.graph[exit].state = Some(state);
        self.here.frame = frame;
    }
}
