//! The abstract interpreter's frame, and the frame states taken from it.

use classfile::Code;
use smallvec::SmallVec;

use super::{Activation, Builder};
use crate::ir::{FrameState, Graph, Identity, Monitor, Resume, StateId, Value};

#[derive(Clone, Default)]
pub struct Frame {
    /// The locals and then the stack. Popping leaves a slot as it is, so that a state can still name the operands.
    pub slots: Vec<Option<Value>>,
    pub top: usize,
    pub monitors: SmallVec<[Value; 2]>,
}

pub fn slot_count(code: &Code) -> usize {
    usize::from(code.max_locals) + usize::from(code.max_stack)
}

impl Frame {
    pub fn new(code: &Code) -> Frame {
        Frame { slots: vec![None; slot_count(code)], top: code.max_locals.into(), monitors: SmallVec::new() }
    }

    pub fn push(&mut self, graph: &Graph, value: Value) {
        self.push_slot(Some(value));
        if graph[value].ty.is_wide() {
            self.push_slot(None);
        }
    }

    pub fn push_slot(&mut self, slot: Option<Value>) {
        self.slots[self.top] = slot;
        self.top += 1;
    }

    /// Takes a value of one or two slots.
    pub fn pop(&mut self) -> Value {
        self.top -= if self.slots[self.top - 1].is_some() { 1 } else { 2 };
        self.slots[self.top].expect("verified code pops a value")
    }
}

impl Activation {
    fn state(&self, bci: u32, top: usize, resume: Resume) -> FrameState {
        let (live, local_count) = (self.flow.liveness.at(bci as usize), self.code.max_locals);
        let (slots, monitors) = (self.frame.slots[..top].iter().enumerate(), self.frame.monitors.iter().enumerate());
        FrameState {
            method: Identity(self.method),
            bci,
            resume,
            caller: self.caller_state,
            slots: slots
                .map(|(index, slot)| slot.filter(|_| index >= local_count.into() || live.contains(index)))
                .collect(),
            local_count,
            monitors: monitors
                .map(|(index, &object)| Monitor { object, elided: index == 0 && self.is_lock_elided })
                .collect(),
            removed: Vec::new(),
        }
    }

    fn state_in_call(&self) -> FrameState {
        self.state(self.bci, self.frame.top, Resume::AfterCall)
    }
}

impl Builder<'_> {
    pub(super) fn push(&mut self, value: Value) {
        self.here.frame.push(self.ssa.graph, value);
    }

    pub(super) fn pop(&mut self) -> Value {
        self.here.frame.pop()
    }

    /// The state from which the present instruction runs again. It must not have pushed anything yet.
    pub(super) fn state_before(&mut self) -> StateId {
        self.new_state(|here| here.state(here.bci, here.operand_top, Resume::Reexecute))
    }

    /// The state from which the instruction at `bci` runs, with the frame as it is now.
    pub(super) fn state_at(&mut self, bci: u32) -> StateId {
        self.new_state(|here| here.state(bci, here.frame.top, Resume::Reexecute))
    }

    /// The state during the present invoke instruction.
    pub(super) fn state_in_call(&mut self) -> StateId {
        self.new_state(Activation::state_in_call)
    }

    pub(super) fn state_for_guard(&mut self) -> StateId {
        let state = self.guard_state.unwrap_or_else(|| self.state_before());
        *self.guard_state.insert(state)
    }

    fn new_state(&mut self, describe: impl FnOnce(&Activation) -> FrameState) -> StateId {
        let states = &mut self.ssa.graph.states;
        if self.here.caller_state.is_none() {
            let mut chain = self.callers.iter_mut().chain([&mut self.here]);
            let mut caller = chain.next().expect("there is a root");
            for callee in chain {
                callee.caller_state.get_or_insert_with(|| states.push(caller.state_in_call()));
                caller = callee;
            }
        }
        states.push(describe(&self.here))
    }
}
