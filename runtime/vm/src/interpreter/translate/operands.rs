//! The operand stack during translation.
//!
//! Each JVM stack slot has a *home* in the frame. A load, a constant or a `dup` emits nothing: the entry remembers
//! where the value is, and the instruction that uses it names that place. Entries are put in their homes only when
//! their source is about to change, and at the ends of blocks.

use classfile::bytecode::StackOp;

use super::Translator;
use crate::Kind;
use crate::interpreter::frame::MAX_SLOTS;
use crate::interpreter::ops::{self, moves};
use crate::interpreter::program::DEFERRABLE_SLOTS;
use crate::interpreter::unit::{A, Slot, Unit};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::interpreter) enum Entry {
    InPlace,
    /// The second slot of a long or double.
    Padding,
    /// The value in a local, or in the home of a deeper entry.
    Copy(Slot),
    Constant(u64),
}

/// An instruction's last input.
#[derive(Clone, Copy)]
pub(super) struct LastInput {
    pub is_immediate: bool,
    pub wide: u32,
}

impl Translator<'_> {
    pub(super) fn home(&mut self, depth: usize) -> Slot {
        let slot = usize::from(self.slots.stack) + depth;
        self.is_too_large |= slot >= MAX_SLOTS;
        slot as Slot
    }

    pub(super) fn reset_stack(&mut self, depth: u16) {
        self.stack.clear();
        self.stack.resize(depth.into(), Entry::InPlace);
        self.deferred = 0;
    }

    fn push_slot(&mut self, entry: Entry) {
        let depth = self.stack.len();
        self.stack.push(entry);
        match entry {
            Entry::InPlace | Entry::Padding => {}
            _ if depth < DEFERRABLE_SLOTS => self.deferred |= 1 << depth,
            _ => self.place(depth),
        }
    }

    pub(super) fn push(&mut self, kind: Kind, entry: Entry) {
        self.push_slot(entry);
        if kind.slots() == 2 {
            self.push_slot(Entry::Padding);
        }
    }

    /// Pops down to `depth`.
    pub(super) fn truncate(&mut self, depth: usize) {
        self.stack.truncate(depth);
        if depth < DEFERRABLE_SLOTS {
            self.deferred &= (1 << depth) - 1;
        }
    }

    /// The depth of the value that starts `slots` below the top.
    pub(super) fn below_top(&self, slots: usize) -> usize {
        self.stack.len() - slots
    }

    /// Replaces everything from `depth` up with the result that operand A of `unit` receives.
    pub(super) fn replace_with_result(&mut self, depth: usize, kind: Kind, unit: usize) {
        let home = self.home(depth);
        self.units[unit].set_operand(A, home);
        self.truncate(depth);
        self.push(kind, Entry::InPlace);
        self.last_result = Some((unit, depth));
    }

    /// A slot that holds the value at `depth`.
    pub(super) fn input(&mut self, depth: usize) -> Slot {
        match self.stack[depth] {
            Entry::Copy(slot) => slot,
            _ => {
                self.place(depth);
                self.home(depth)
            }
        }
    }

    pub(super) fn last_input(&mut self, kind: Kind, depth: usize) -> LastInput {
        match self.stack[depth] {
            Entry::Constant(word) if let Some(wide) = ops::immediate(kind, word) => {
                LastInput { is_immediate: true, wide }
            }
            _ => LastInput { is_immediate: false, wide: self.input(depth).into() },
        }
    }

    /// Puts the value at `depth` in its home.
    pub(super) fn place(&mut self, depth: usize) {
        if let Entry::Copy(_) | Entry::Constant(_) = self.stack[depth] {
            let home = self.home(depth);
            self.copy_to(home, depth);
            self.stack[depth] = Entry::InPlace;
            self.deferred &= !1u16.unbounded_shl(depth as u32);
        }
    }

    pub(super) fn place_below(&mut self, depth: usize) {
        while (self.deferred.trailing_zeros() as usize) < depth.min(DEFERRABLE_SLOTS) {
            self.place(self.deferred.trailing_zeros() as usize);
        }
    }

    pub(super) fn place_all(&mut self) {
        self.place_below(self.stack.len());
    }

    /// Places the entries below `depth` that are copies of a local that is about to change.
    pub(super) fn place_copies_of(&mut self, local: u16, depth: usize) {
        let copy = Entry::Copy(self.slots.local(local));
        for depth in 0..depth.min(DEFERRABLE_SLOTS) {
            if self.stack[depth] == copy {
                self.place(depth);
            }
        }
    }

    fn copy_to(&mut self, destination: Slot, depth: usize) {
        match self.stack[depth] {
            Entry::Constant(word) => match ops::immediate(Kind::Long, word) {
                Some(wide) => self.emit(Unit::new(moves::SMALL_CONSTANT, destination, 0, wide)),
                None => {
                    self.emit(Unit::new(moves::LARGE_CONSTANT, destination, 0, 0));
                    self.emit(Unit::data(word, 0, 0, 0));
                }
            },
            _ => {
                let source = self.input(depth);
                self.emit(Unit::new(moves::COPY, destination, source, 0));
            }
        }
    }

    pub(super) fn store(&mut self, kind: Kind, local: u16) {
        let depth = self.below_top(kind.slots());
        // A long ends the life of the next local too, so the collector would stop updating it.
        for overwritten in 0..kind.slots() as u16 {
            self.place_copies_of(local + overwritten, depth);
        }
        let destination = self.slots.local(local);
        match self.last_result {
            Some((unit, result)) if result == depth && self.stack[depth] == Entry::InPlace => {
                self.units[unit].set_operand(A, destination);
                self.last_result = None;
                self.drop_restart();
            }
            _ => self.copy_to(destination, depth),
        }
        self.truncate(depth);
    }

    pub(super) fn shuffle(&mut self, op: StackOp) {
        let (popped, order) = op.shuffle();
        let base = self.below_top(popped);
        match op {
            StackOp::Pop | StackOp::Pop2 => self.truncate(base),
            StackOp::Dup | StackOp::Dup2 => {
                for depth in base..base + popped {
                    let entry = self.stack[depth];
                    let copy = if entry == Entry::InPlace { Entry::Copy(self.home(depth)) } else { entry };
                    self.push_slot(copy);
                }
            }
            StackOp::Swap => {
                self.reorder(base, StackOp::DupX1.shuffle().1);
                self.truncate(base + 2);
            }
            _ => self.reorder(base, order),
        }
    }

    /// For the orders that move everything up and copy the top to the bottom, so that working downwards is safe.
    fn reorder(&mut self, base: usize, order: &[usize]) {
        let first_home = self.home(base);
        let may_defer = base + order.len() <= DEFERRABLE_SLOTS;
        for depth in base..self.stack.len() {
            if !may_defer || matches!(self.stack[depth], Entry::Copy(slot) if slot >= first_home) {
                self.place(depth);
            }
        }
        let mut places = [0, 1, 2, 3];
        for (to, &from) in order.iter().enumerate().rev() {
            if self.stack[base + from] == Entry::InPlace {
                let (destination, source) = (self.home(base + to), self.home(base + places[from]));
                self.emit(Unit::new(moves::COPY, destination, source, 0));
                places[from] = to;
            }
        }
        let entries: smallvec::SmallVec<[Entry; 6]> = order.iter().map(|&from| self.stack[base + from]).collect();
        self.truncate(base);
        entries.into_iter().for_each(|entry| self.push_slot(entry));
    }
}
