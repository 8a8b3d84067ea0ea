//! From bytecode to a graph, by abstract interpretation, inlining as it goes.
//!
//! Every node passes through a [`Simplifier`], so constants fold and needless checks vanish before they cost
//! anything, and what is known of a receiver decides its calls.
//!
//! With a profile the builder guesses: what never happened becomes a guard or an exit to the interpreter, unless that
//! guess has failed before. Without one it compiles every path, and sites that are not resolved call the runtime.
//!
//! The compiler's thread is running while it builds, and polls between instructions: an `ObjRef` is good within one
//! instruction, up to the point where it inlines. What takes long and needs no heap runs [`Builder::aside`].

mod arrays;
mod boxes;
mod branches;
mod calls;
mod checks;
mod constants;
mod debugged;
mod exceptions;
mod fields;
mod finals;
mod flow;
mod frame;
mod inlining;
mod instructions;
mod intrinsics;
mod monitors;
mod natives;
mod nesting;
mod objects;
mod parse;
mod paths;
mod routines;
mod switches;

use std::sync::Arc;

use classfile::bytecode::{self, Instruction};
use classfile::{Code, Kind, descriptor};
use rustc_hash::FxHashMap;
use vm::interpreter::Profile;
use vm::{Exact, Method};

use crate::ir::{Graph, Identity, Node, Op, Reference, StateId, Type, Value};
use crate::optimize::{Bailout, Request};
use crate::simplify::Simplifier;
use flow::Flow;
pub use flow::Flows;
use frame::Frame;
pub use intrinsics::list::all as intrinsics;
use parse::OpenLoop;
use paths::{Arm, Arms, Edge};

/// Larger methods are left to the interpreter.
const MAX_BYTECODE_BYTES: usize = 32_000;
const MAX_SLOTS: usize = 2000;
const MAX_NODES: usize = 60_000;
/// So many steps of a search or a copy are over too soon for a pause to notice.
const BRIEF_STEPS: usize = 4000;

/// Why the present path goes no further.
enum Stop {
    /// Its block is finished, or handed on.
    Ended,
    Bailout(Bailout),
}

type Step<T = ()> = Result<T, Stop>;

impl From<Bailout> for Stop {
    fn from(bailout: Bailout) -> Stop {
        Stop::Bailout(bailout)
    }
}

/// For code that goes on with other paths when one has ended.
fn unless_ended<T>(step: Step<T>) -> Result<Option<T>, Bailout> {
    match step {
        Ok(result) => Ok(Some(result)),
        Err(Stop::Ended) => Ok(None),
        Err(Stop::Bailout(bailout)) => Err(bailout),
    }
}

struct Builder<'a> {
    ssa: Simplifier<'a>,
    thread: &'a Exact,
    request: &'a Request<'a>,
    /// The method being parsed.
    here: Activation,
    /// Those into which it is inlined, outermost first.
    callers: Vec<Activation>,
    /// A state since which nothing has happened that could not happen again. Guards share it.
    guard_state: Option<StateId>,
    /// For constant arrays from `@Stable` fields, how many dimensions are stable.
    stable_dimensions: FxHashMap<Value, usize>,
    /// For what `getClass` gave, the id of the class.
    mirrored: FxHashMap<Value, Value>,
    inlining_log: String,
}

/// One method as it is parsed, the root or an inlined one.
struct Activation {
    method: &'static Method,
    code: &'static Code,
    flow: Arc<Flow>,
    frame: Frame,
    /// The method is synchronized, on an object that a caller has locked already.
    is_lock_elided: bool,
    piece: usize,
    bci: u32,
    next_bci: u32,
    /// The height of the frame before the present instruction popped its operands.
    operand_top: usize,
    /// The caller's state during this call, once it is needed.
    caller_state: Option<StateId>,
    /// By piece, the paths that have arrived there.
    pending: Vec<Vec<Edge>>,
    loops: Vec<OpenLoop>,
    returns: Arms,
    /// The paths on which it throws, each with the exception.
    throws: Arms,
}

impl Activation {
    fn new(method: &'static Method, code: &'static Code, flow: Arc<Flow>) -> Activation {
        Activation {
            method,
            code,
            frame: Frame::new(code),
            is_lock_elided: false,
            piece: 0,
            bci: flow.pieces[0].start,
            next_bci: 0,
            operand_top: code.max_locals.into(),
            caller_state: None,
            pending: flow.pieces.iter().map(|_| Vec::new()).collect(),
            flow,
            loops: Vec::new(),
            returns: Arms::new(),
            throws: Arms::new(),
        }
    }
}

pub fn build(thread: &Exact, request: &Request) -> Result<Graph, Bailout> {
    let method = request.method;
    let code = method.code().ok_or(Bailout("it has no bytecode"))?;
    if code.bytecode.len() > MAX_BYTECODE_BYTES || frame::slot_count(code) > MAX_SLOTS {
        return Err(Bailout("it is too large"));
    }
    let flow = Arc::new(Flow::new(method, code, request.osr_bci.unwrap_or(0))?);
    let mut graph = Graph::new(Identity(method), request.osr_bci);
    graph.new_block(1.0);
    let mut builder = Builder {
        ssa: Simplifier::new(&mut graph),
        thread,
        request,
        here: Activation::new(method, code, flow),
        callers: Vec::new(),
        guard_state: None,
        stable_dimensions: FxHashMap::default(),
        mirrored: FxHashMap::default(),
        inlining_log: String::new(),
    };
    thread.leave_safe();
    let built = builder.root();
    if built.is_err() {
        builder.ssa.graph.objects.values().for_each(|&handle| vm::vm().heap.free_global(handle));
    }
    thread.enter_safe();
    if !builder.inlining_log.is_empty() {
        print!("inlining into {method}\n{}", builder.inlining_log);
    }
    built?;
    graph.reorder();
    Ok(graph)
}

fn type_of(kind: Kind) -> Type {
    match kind {
        Kind::Int => Type::I32,
        Kind::Long => Type::I64,
        Kind::Float => Type::F32,
        Kind::Double => Type::F64,
        Kind::Reference => Type::Ref,
    }
}

fn value_type(java_type: vm::Type) -> Type {
    java_type.kind().map_or(Type::Void, type_of)
}

impl Builder<'_> {
    fn root(&mut self) -> Result<(), Bailout> {
        self.request.facts.is_linked(self.here.method.class());
        self.complete_profile(self.here.method);
        if self.request.osr_bci.is_some() {
            let overwritten = self.aside(usize::MAX, Self::receive_interpreter_frame);
            self.declare_parameters(|local| !overwritten[local]);
        } else {
            let types = self.here.method.argument_types().map(value_type).zip(0..);
            let arguments: Vec<_> = types.map(|(ty, number)| self.ssa.op(Op::Parameter(number), ty, &[])).collect();
            self.receive(&arguments);
            self.declare_parameters(|_| true);
            self.lock_for_method();
        }
        self.parse()?;
        let throws = std::mem::take(&mut self.here.throws);
        if let Some(Some(exception)) = unless_ended(self.join(&throws))? {
            self.end_block(Op::Unwind, &[exception]);
        }
        Ok(())
    }

    /// Puts the arguments in the locals.
    fn receive(&mut self, arguments: &[Value]) {
        let mut local = 0;
        for &argument in arguments {
            self.here.frame.slots[local] = Some(argument);
            local += 1 + usize::from(self.ssa.graph[argument].ty.is_wide());
        }
    }

    /// Returns, by local, whether the method ever overwrites it.
    fn receive_interpreter_frame(&mut self) -> Vec<bool> {
        let (flow, code) = (self.here.flow.clone(), self.here.code);
        let shown = debugged::kinds_at(self.here.method, code, self.here.bci as usize);
        for local in flow.liveness.at(self.here.bci as usize).iter() {
            let shown = || shown.iter().find(|it| usize::from(it.0) == local).map(|it| it.1);
            let ty = flow.kind_at_entry(code, local).or_else(shown).map(type_of);
            self.here.frame.slots[local] = ty.map(|ty| self.ssa.op(Op::Parameter(local as u16), ty, &[]));
        }
        for depth in (0..flow.monitors_at_entry + usize::from(self.here.method.is_synchronized())).rev() {
            let object = self.ssa.op(Op::HeldMonitor(depth as u16), Type::Ref, &[]);
            self.ssa.graph.declared[object] = Reference::NON_NULL;
            self.here.frame.monitors.push(object);
        }
        let mut overwritten = vec![false; code.max_locals.into()];
        for (_, instruction, _) in bytecode::instructions(&code.bytecode) {
            if let Instruction::Store(_, local) = instruction {
                overwritten[usize::from(local)] = true;
            }
        }
        overwritten
    }

    /// Notes the declared types of the parameters that are still in their locals.
    fn declare_parameters(&mut self, is_unchanged: impl Fn(usize) -> bool) {
        let method = self.here.method;
        if let (false, Some(&Some(receiver))) = (method.is_static(), self.here.frame.slots.first())
            && is_unchanged(0)
        {
            self.ssa.graph.declared[receiver] =
                Reference::instance_of(Identity(method.class())).and(Reference::NON_NULL);
        }
        let mut local = usize::from(!method.is_static());
        for parameter in descriptor::parameters(method.descriptor()) {
            if let Some(value) = self.here.frame.slots[local].filter(|_| is_unchanged(local)) {
                self.declare_reference(value, method.class(), parameter);
            }
            local += vm::Type::of(parameter).slots();
        }
    }

    /// Does work that leaves the heap alone and retains no class, letting pauses happen meanwhile if it takes about so
    /// many steps that they would notice.
    fn aside<T>(&mut self, steps: usize, work: impl FnOnce(&mut Self) -> T) -> T {
        let thread = self.thread;
        if steps > BRIEF_STEPS && thread.is_running() { thread.blocking_exact(|| work(self)) } else { work(self) }
    }

    /// Adds any node but a terminator.
    fn add(&mut self, mut node: Node) -> Value {
        if node.op.is_long() {
            node.state = Some(self.state_before());
        }
        if !node.op.is_removable() && !matches!(node.op, Op::Guard(..) | Op::New(_) | Op::NewArray(_)) {
            self.guard_state = None;
        }
        self.ssa.add(node)
    }

    fn op(&mut self, op: Op, ty: Type, inputs: &[Value]) -> Value {
        self.add(Node::new(op, ty, inputs))
    }

    /// Ends the present block with a terminator that has no successors.
    fn end_block(&mut self, op: Op, inputs: &[Value]) -> Value {
        let block = self.ssa.block();
        self.ssa.graph.terminate(block, op, inputs, &[])
    }

    /// How often the present block runs for each entry of the root method.
    fn frequency(&self) -> f32 {
        self.ssa.graph[self.ssa.block()].frequency
    }

    /// Adds what earlier runs have counted, in which the method may have been interpreted more than in this one.
    fn complete_profile(&self, method: &'static Method) {
        vm::vm().archive().filter(|_| self.request.use_profile).inspect(|archive| archive.complete_profile(method));
    }

    fn profile(&self) -> Option<Profile<'static>> {
        self.here.method.profile().filter(|_| self.request.use_profile)
    }

    /// The present activation and its callers, innermost first.
    fn activations(&self) -> impl Iterator<Item = &Activation> {
        std::iter::once(&self.here).chain(self.callers.iter().rev())
    }

    /// The one way in which an instruction completes.
    fn only(&self, result: Option<Value>) -> Step<Arms> {
        Ok(Arms::from_elem(Arm { value: result, ..self.arm() }, 1))
    }
}
