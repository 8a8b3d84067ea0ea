//! From verified bytecode to the interpreter's instructions, in one pass over each run of code that can be reached.

mod control;
mod instructions;
mod operands;

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::atomic::AtomicBool;

use classfile::bytecode::{self, Instruction};
use classfile::{Code, ConstantPool};
pub(super) use operands::Entry;

use super::frame::{self, MAX_SLOTS};
use super::ops::{hooks, locks, moves};
use super::program::{Body, Label, Program, Resumed, Role, Site, SlotMap, code_of};
use super::unit::{Pc, Slot, Unit};
use crate::Method;

/// Translates a whole method, unless it needs more slots than a frame can have.
pub(super) fn method(method: &'static Method) -> Option<Program> {
    let slots = slot_map(method, code_of(method));
    let translator = Translator::of_method(method, &slots, Purpose::Speed);
    if translator.is_too_large {
        return None;
    }
    let labels = translator.starts.iter().enumerate().filter_map(|(bci, start)| match *start {
        BlockStart::Translated { unit } => Some(Label { bci: bci as u16, unit, caught: AtomicBool::new(false) }),
        _ => None,
    });
    let (labels, uses_monitors) = (labels.collect(), translator.uses_monitors);
    let main = translator.finish(None);
    Some(Program::new(main, labels, slots, uses_monitors))
}

/// Translates from the middle of a block to its end, where the fragment joins `program`.
pub(super) fn fragment(method: &'static Method, program: &Program, from: Resumed) -> Body {
    Translator::of_fragment(method, program, from, Purpose::Speed).finish(Some(program.main.start()))
}

/// Translates a whole method with a hook before each bytecode, where all operands are in place.
pub(super) fn plain(method: &'static Method, program: &Program) -> Body {
    Translator::of_method(method, &program.slots, Purpose::Hooks).finish(None)
}

/// Translates the main body or a fragment again, to learn where each of its instructions stands in the bytecode.
pub(super) fn restarts(method: &'static Method, program: &Program, from: Option<Resumed>) -> Vec<Restart> {
    match from {
        None => Translator::of_method(method, &program.slots, Purpose::Restarts).restarts,
        Some(from) => Translator::of_fragment(method, program, from, Purpose::Restarts).restarts,
    }
}

/// A frame that is about to run `unit` may as well run the bytecode at `bci`, with this operand stack.
pub(super) struct Restart {
    pub unit: usize,
    pub bci: u32,
    pub stack: Vec<Entry>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    Speed,
    /// The same instructions as for `Speed`, with their restarts.
    Restarts,
    Hooks,
}

/// Puts each argument in one slot. A method that declares too many locals gets slots only for those that it uses.
fn slot_map(method: &Method, code: &Code) -> SlotMap {
    const UNPLACED: Slot = Slot::MAX;
    let mut first_locals = Vec::new();
    for (slot, argument) in (0..).zip(method.argument_types()) {
        first_locals.extend([slot, UNPLACED].into_iter().take(argument.slots()));
    }
    let mut free = method.argument_count() as Slot..;
    let mut place = |slot: &mut Slot| {
        if *slot == UNPLACED {
            *slot = free.next().expect("the range has no end");
        }
    };
    first_locals.iter_mut().for_each(&mut place);
    if frame::slot_count(method) < MAX_SLOTS {
        let is_identity = first_locals.len() == method.argument_count();
        return SlotMap {
            first_locals: if is_identity { [].into() } else { first_locals.into() },
            stack: code.max_locals,
        };
    }
    first_locals.resize(code.max_locals.into(), UNPLACED);
    for (_, instruction, _) in bytecode::instructions(&code.bytecode) {
        if let Instruction::Store(_, local) = instruction {
            place(&mut first_locals[usize::from(local)]);
        }
    }
    let unused = free.start;
    first_locals.iter_mut().filter(|slot| **slot == UNPLACED).for_each(|slot| *slot = unused);
    SlotMap { first_locals: first_locals.into(), stack: unused + 1 }
}

/// What is known of a bci as the target of branches.
#[derive(Clone, Copy, PartialEq, Eq)]
enum BlockStart {
    None,
    Unreached,
    Pending { depth: u16 },
    Translated { unit: u32 },
}

struct Translator<'a> {
    method: &'static Method,
    code: &'static Code,
    pool: &'static ConstantPool,
    slots: &'a SlotMap,
    uses_monitors: bool,
    /// By bci.
    starts: Vec<BlockStart>,
    pending: BinaryHeap<Reverse<usize>>,
    units: Vec<Unit>,
    sites: Vec<Site>,
    /// Each edge's unit. Its site names its target.
    edges: Vec<u32>,
    /// The bytecode being translated, and the one that follows it.
    bci: usize,
    next: usize,
    /// The operand stack, by JVM slot.
    stack: Vec<Entry>,
    /// A bit for each entry of `stack` that is not in place.
    deferred: u16,
    /// The unit whose operand A is the last result, and that result's depth, until another unit is emitted.
    last_result: Option<(usize, usize)>,
    is_too_large: bool,
    purpose: Purpose,
    /// Whether a frame must be able to go on at the very bytecode after a call, with the locals that it has by then.
    is_debuggable: bool,
    restarts: Vec<Restart>,
}

impl<'a> Translator<'a> {
    fn of_method(method: &'static Method, slots: &'a SlotMap, purpose: Purpose) -> Self {
        let code = code_of(method);
        let mut starts = vec![BlockStart::None; code.bytecode.len() + 1];
        let mut uses_monitors = method.is_synchronized();
        for (_, instruction, _) in bytecode::instructions(&code.bytecode) {
            instruction.for_each_target(|target| starts[target as usize] = BlockStart::Unreached);
            uses_monitors |= matches!(instruction, Instruction::MonitorEnter | Instruction::MonitorExit);
        }
        let mut translator = Translator::new(method, slots, starts, uses_monitors, purpose);
        for handler in &code.handlers {
            translator.reach(handler.handler.into(), 1);
        }
        if uses_monitors {
            let prologue = if method.is_synchronized() { locks::LOCK_METHOD } else { locks::NOTE_HEIGHT };
            translator.emit_as(Role::Prologue, Unit::new(prologue, 0, 0, 0));
        }
        if purpose == Purpose::Hooks {
            translator.emit(Unit::new(hooks::ENTERED, 0, 0, 0));
        }
        translator.run(0);
        while let Some(Reverse(bci)) = translator.pending.pop() {
            if let BlockStart::Pending { depth } = translator.starts[bci] {
                translator.reset_stack(depth);
                translator.run(bci);
            }
        }
        translator
    }

    fn of_fragment(method: &'static Method, program: &'a Program, from: Resumed, purpose: Purpose) -> Self {
        let code = code_of(method);
        let mut starts = vec![BlockStart::None; code.bytecode.len() + 1];
        for label in &program.labels {
            starts[usize::from(label.bci)] = BlockStart::Translated { unit: label.unit };
        }
        let mut translator = Translator::new(method, &program.slots, starts, program.uses_monitors, purpose);
        translator.reset_stack(from.depth);
        translator.bci = from.bci.into();
        match bytecode::decode(&code.bytecode, translator.bci) {
            _ if !from.in_call => translator.run(translator.bci),
            (call @ (Instruction::Invoke(..) | Instruction::InvokeDynamic(_)), next) => {
                translator.call_tail(Role::Other, call.stack_effect(translator.pool).1);
                translator.run(next);
            }
            // Any other instruction can only be resumed by throwing, which takes no more than a site.
            _ => translator.emit(Unit::empty()),
        }
        translator
    }

    fn new(
        method: &'static Method,
        slots: &'a SlotMap,
        starts: Vec<BlockStart>,
        uses_monitors: bool,
        purpose: Purpose,
    ) -> Self {
        let code = code_of(method);
        Translator {
            method,
            code,
            pool: method.pool(),
            slots,
            uses_monitors,
            starts,
            pending: BinaryHeap::new(),
            units: Vec::with_capacity(code.bytecode.len()),
            sites: Vec::with_capacity(code.bytecode.len()),
            edges: Vec::new(),
            bci: 0,
            next: 0,
            stack: Vec::with_capacity(usize::from(code.max_stack) + 1),
            deferred: 0,
            last_result: None,
            is_too_large: false,
            purpose,
            is_debuggable: crate::vm().is_debuggable(),
            restarts: Vec::new(),
        }
    }

    /// Translates from `start` until control cannot fall through, or reaches a block that is done.
    fn run(&mut self, start: usize) {
        self.next = start;
        loop {
            if self.is_debuggable {
                self.note_restart();
            }
            if self.starts[self.next] != BlockStart::None {
                self.place_all();
                self.last_result = None;
                if self.is_debuggable {
                    self.start_block_afresh();
                }
                if let BlockStart::Translated { .. } = self.starts[self.next] {
                    return self.join(self.next);
                }
                self.starts[self.next] = BlockStart::Translated { unit: self.units.len() as u32 };
            }
            let instruction = self.advance();
            if self.purpose == Purpose::Hooks {
                self.emit_as(Role::Hook, Unit::new(hooks::BEFORE_BYTECODE, 0, 0, 0));
            }
            if !self.instruction(instruction) {
                return;
            }
        }
    }

    /// Notes that the next unit may be restarted at the next bytecode, unless an earlier one serves.
    fn note_restart(&mut self) {
        let unit = self.units.len();
        match self.purpose {
            Purpose::Restarts if self.restarts.last().is_none_or(|last| last.unit != unit) => {
                self.restarts.push(Restart { unit, bci: self.next as u32, stack: self.stack.clone() });
            }
            Purpose::Hooks => self.place_all(),
            _ => {}
        }
    }

    /// The next unit's restart lies before something that will have been done by then.
    fn drop_restart(&mut self) {
        let unit = self.units.len();
        self.restarts.pop_if(|last| last.unit == unit);
    }

    /// Branches come to a block's first unit too, so its restart is the block's start. What follows a call keeps its own.
    fn start_block_afresh(&mut self) {
        if self.sites.last().is_some_and(|last| last.role == Role::CallTail && usize::from(last.bci) != self.bci) {
            self.emit(Unit::new(moves::COPY, 0, 0, 0));
        }
        self.drop_restart();
        self.note_restart();
    }

    fn advance(&mut self) -> Instruction<'static> {
        self.bci = self.next;
        let instruction;
        (instruction, self.next) = bytecode::decode(&self.code.bytecode, self.bci);
        instruction
    }

    /// The next instruction, if it is in the same block and so can be fused with this one.
    fn peek(&self) -> Option<Instruction<'static>> {
        let may_fuse = self.starts[self.next] == BlockStart::None && self.purpose != Purpose::Hooks;
        may_fuse.then(|| bytecode::decode(&self.code.bytecode, self.next).0)
    }

    /// Notes that control gets to `bci` with a stack this deep.
    fn reach(&mut self, bci: usize, depth: u16) {
        if matches!(self.starts[bci], BlockStart::None | BlockStart::Unreached) {
            self.starts[bci] = BlockStart::Pending { depth };
            self.pending.push(Reverse(bci));
        }
    }

    fn emit(&mut self, unit: Unit) {
        self.emit_as(Role::Other, unit);
    }

    /// Appends a unit, whose site has the operand stack as it is now.
    fn emit_as(&mut self, role: Role, unit: Unit) {
        let (bci, depth) = (self.bci as u16, self.stack.len() as u16);
        self.sites.push(Site { bci, depth, deferred: self.deferred, role, threw: AtomicBool::new(false) });
        self.units.push(unit);
        self.last_result = None;
    }

    /// Points the edges at their targets, which are in `main` or else in this body.
    fn finish(mut self, main: Option<Pc>) -> Body {
        // Copied out, as the allocator shrinks a block in place and keeps up to half of it spare.
        let units: Box<[Unit]> = self.units.drain(..).collect();
        let start = Pc::first(&units);
        for edge in self.edges.into_iter().map(|edge| edge as usize) {
            let BlockStart::Translated { unit } = self.starts[usize::from(self.sites[edge].bci)] else {
                unreachable!("every target has been translated")
            };
            start.plus(edge).set_data(main.unwrap_or(start).plus(unit as usize));
        }
        Body::new(units, self.sites.drain(..).collect())
    }
}
