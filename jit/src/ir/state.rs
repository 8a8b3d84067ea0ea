//! Frame states: what the interpreter's frames would hold at a point in compiled code.

use cranelift_entity::entity_impl;

use super::{ClassRef, Graph, MethodRef, Storage, Value};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct StateId(u32);
entity_impl!(StateId, "s");

/// How the interpreter goes on in a frame. If the node threw, it instead throws at `bci`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resume {
    /// Execute the bytecode at `bci`, whose operands are on the stack. The node's result is dropped.
    Reexecute,
    /// The invoke bytecode at `bci` is in progress and its arguments are off the stack: take the
    /// result, and go on after it. Every caller's state is of this kind.
    AfterCall,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Monitor {
    pub object: Value,
    /// The lock was never taken: deoptimization takes it.
    pub elided: bool,
}

/// One interpreter frame. States are shared, between nodes and as callers.
///
/// The state of a node that may throw is that of its own bytecode, so stack traces read it. That
/// of a guard may be an earlier one, with no side effect since.
#[derive(Clone)]
pub struct FrameState {
    pub method: MethodRef,
    pub bci: u32,
    pub resume: Resume,
    /// The frame into which this one was inlined.
    pub caller: Option<StateId>,
    /// The locals and then the stack, by JVM slot. A long or double is in the first of its two
    /// slots; the second, like every dead slot, is `None`.
    pub slots: Vec<Option<Value>>,
    /// How many of the slots are locals: the method's `max_locals`.
    pub local_count: u16,
    /// What this frame has locked, oldest first, beginning with a synchronized method's own.
    pub monitors: Vec<Monitor>,
    /// The contents of every [`super::Op::Removed`] that this frame, its callers or these objects
    /// name. Only a node's own state has any.
    pub removed: Vec<RemovedObject>,
}

/// An object that deoptimization allocates. Removed objects may refer to one another in cycles.
#[derive(Clone)]
pub struct RemovedObject {
    pub identity: Value,
    pub class: ClassRef,
    /// The length, for an array.
    pub length: Option<u32>,
    /// The fields or elements that are not known to be zero.
    pub fields: Vec<RemovedField>,
}

#[derive(Clone, Copy)]
pub struct RemovedField {
    /// In bytes, from the object's start.
    pub offset: i32,
    pub storage: Storage,
    pub value: Value,
}

/// What compiled code took for granted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum Reason {
    /// A branch or case that never ran will not run.
    Unreached,
    /// A site that was never resolved, or whose class is not initialized, will not run.
    Unresolved,
    NullCheck,
    RangeCheck,
    /// A cast or an array store succeeds.
    CastCheck,
    ZeroCheck,
    /// An object has the one class that the profile saw.
    ProfiledClass,
    /// A receiver has one of the two classes that the profile saw.
    ProfiledClasses,
    /// A receiver inherits the one method that the profile's classes do.
    ProfiledMethod,
    /// A node marked [`super::OnThrow::Deoptimize`] does not throw.
    NoException,
    /// The checks that were moved in front of the loop with this header hold there.
    LoopPredicate,
    /// The range checks in the loop with this header hold for its first and last iterations.
    LoopRange,
    /// The loop with this header ends too soon to need a poll.
    ShortLoop,
    /// An intrinsic's arguments are of the usual kind.
    Intrinsic,
    /// `monitorexit` names the object locked last.
    BalancedMonitors,
    /// The exception handler at this bci is not entered.
    NoHandler,
    /// Like `LoopRange`, for the guards that not every iteration reaches or that stand for branches.
    LoopCondition,
    /// This call runs so seldom that it may save every register.
    RareCall = vm::compiled::Guess::RARE_CALL,
}

/// A guess made at a bytecode. Once it has failed it is not made again.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Guess {
    pub method: MethodRef,
    pub bci: u32,
    pub reason: Reason,
}

impl FrameState {
    pub fn locals(&self) -> &[Option<Value>] {
        &self.slots[..usize::from(self.local_count)]
    }

    pub fn stack(&self) -> &[Option<Value>] {
        &self.slots[usize::from(self.local_count)..]
    }

    /// The values that this frame itself names, its callers aside.
    pub fn values(&self) -> impl Iterator<Item = Value> {
        let fields = self.removed.iter().flat_map(|object| &object.fields).map(|field| field.value);
        self.slots.iter().flatten().copied().chain(self.monitors.iter().map(|monitor| monitor.object)).chain(fields)
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        let fields = self.removed.iter_mut().flat_map(|object| &mut object.fields).map(|field| &mut field.value);
        self.slots.iter_mut().flatten().chain(self.monitors.iter_mut().map(|monitor| &mut monitor.object)).chain(fields)
    }
}

impl Graph {
    /// The frames of a state, innermost first.
    pub fn frames(&self, state: StateId) -> impl Iterator<Item = &FrameState> {
        std::iter::successors(Some(&self.states[state]), |frame| frame.caller.map(|caller| &self.states[caller]))
    }

    /// Every value that deoptimization to `state` reads, with repeats, constants and removed objects.
    pub fn state_values(&self, state: StateId) -> impl Iterator<Item = Value> {
        self.frames(state).flat_map(FrameState::values)
    }
}
