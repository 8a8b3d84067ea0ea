//! Translating branches, calls and returns.

use classfile::bytecode::{Condition, Instruction, Switch};
use classfile::descriptor;

use super::Translator;
use super::operands::{Entry, LastInput};
use crate::interpreter::frame::{self, HEADER_SLOTS};
use crate::interpreter::link::unlinked;
use crate::interpreter::ops::calls::{self, ARGUMENTS_IN_HEAD, Shape};
use crate::interpreter::ops::{self, arithmetic, branches, entry, locks};
use crate::interpreter::program::Role;
use crate::interpreter::unit::{OPERANDS_PER_UNIT, Operand, Slot, Unit};
use crate::{Kind, Type};

impl Translator<'_> {
    /// Emits an edge. The operand stack is in place, and as the target finds it.
    fn edge(&mut self, target: usize, key: i32) {
        self.reach(target, self.stack.len() as u16);
        let role = if target <= self.bci { Role::BackEdge } else { Role::Other };
        self.edges.push(self.units.len() as u32);
        self.emit_as(role, Unit::data(0, key as u16, (key >> 16) as u16, 0));
        self.sites.last_mut().expect("the edge has a site").bci = target as u16;
    }

    /// Falls through to a block that lies elsewhere.
    pub(super) fn join(&mut self, target: usize) {
        self.bci = target;
        self.emit(Unit::new(branches::GOTO, 0, 0, 0));
        self.edge(target, 0);
        self.sites.last_mut().expect("the edge has a site").role = Role::Other;
    }

    /// `head` is a `goto`, or one with an increment.
    pub(super) fn goto(&mut self, head: Unit, target: u32) {
        self.place_all();
        self.emit_as(Role::Branch, head);
        self.edge(target as usize, 0);
    }

    pub(super) fn compare_and_branch(&mut self, kind: Kind, condition: Condition, nan: i8, target: u32) {
        let depth = self.below_top(2 * kind.slots());
        self.place_below(depth);
        let left = self.input(depth);
        let LastInput { is_immediate, wide } = self.last_input(kind, depth + kind.slots());
        self.truncate(depth);
        let handler = branches::compare_and_branch(kind, condition, nan, is_immediate);
        self.emit_as(Role::Branch, Unit::new(handler, 0, left, wide));
        self.edge(target as usize, 0);
    }

    pub(super) fn compare_with_zero(&mut self, kind: Kind, condition: Condition, target: u32) {
        // The zero may lie beyond the method's declared stack, in the spare slot.
        self.push(kind, Entry::Constant(0));
        self.compare_and_branch(kind, condition, 0, target);
    }

    pub(super) fn switch(&mut self, switch: Switch) {
        let depth = self.below_top(1);
        self.place_below(depth);
        let key = self.input(depth);
        self.truncate(depth);
        let handler =
            if switch.is_table() && !switch.is_empty() { branches::TABLE_SWITCH } else { branches::LOOKUP_SWITCH };
        self.emit_as(Role::Switch, Unit::new(handler, 0, key, switch.len() as u32));
        self.edge(switch.default() as usize, 0);
        switch.cases().for_each(|(key, target)| self.edge(target as usize, key));
    }

    pub(super) fn call(&mut self, instruction: Instruction, index: u16) {
        let shape = Shape::of(self.method, instruction);
        let descriptor = self.pool.name_and_type(index).1;
        let receiver = shape.has_receiver.then_some(1);
        let sizes = receiver.into_iter().chain(descriptor::parameters(descriptor).map(|it| Type::of(it).slots()));
        let sizes: smallvec::SmallVec<[usize; 8]> = sizes.collect();
        let base = self.below_top(sizes.iter().sum());
        if self.is_debuggable {
            self.place_below(base);
        }
        let mut depth = base;
        let mut inputs = smallvec::SmallVec::<[Slot; 8]>::new();
        for size in sizes {
            inputs.push(self.input(depth));
            depth += size;
        }

        let head = self.units.len();
        self.emit(Unit::new(unlinked, 0, 0, 0));
        (1..calls::argument_units(shape.arguments)).for_each(|_| self.emit(Unit::empty()));
        let mut set = |Operand(place), slot| {
            self.units[head + place / OPERANDS_PER_UNIT].set_operand(Operand(place % OPERANDS_PER_UNIT), slot);
        };
        inputs.iter().enumerate().for_each(|(index, &slot)| set(calls::argument_operand(index), slot));
        if shape.arguments > ARGUMENTS_IN_HEAD {
            set(calls::ARGUMENT_COUNT, shape.arguments as Slot);
        }
        if shape.has_extras {
            self.emit(Unit::empty());
        }
        if shape.has_counts {
            self.emit_as(Role::Receivers, Unit::empty());
        }
        self.truncate(base);
        self.call_tail(Role::CallTail, Type::of(descriptor::result(descriptor)).kind());
    }

    /// A void call's result is written too, to the slot above the stack.
    pub(super) fn call_tail(&mut self, role: Role, result: Option<Kind>) {
        let (depth, distance) = (self.stack.len(), frame::slot_count(self.method) + HEADER_SLOTS);
        let home = self.home(depth);
        self.emit_as(role, Unit::data(0, home, distance as Slot, 0));
        if let Some(kind) = result {
            self.replace_with_result(depth, kind, self.units.len() - 1);
            self.last_result.take_if(|_| self.is_debuggable);
        }
    }

    pub(super) fn return_from_method(&mut self, kind: Option<Kind>) {
        let result = self.method.result();
        // The JDK's compiler never returns a value outside the declared type's range.
        if result != Type::Int && kind == Some(Kind::Int) && !self.method.class().is_trusted() {
            self.unary(arithmetic::convert(Kind::Int, result), Kind::Int, Kind::Int);
        }
        if self.uses_monitors {
            self.emit(Unit::new(locks::leave(self.method.is_synchronized()), 0, 0, 0));
        }
        let unit = match kind.map(|kind| self.below_top(kind.slots())) {
            None => Unit::new(entry::RETURN_NOTHING, 0, 0, 0),
            Some(depth) => match self.stack[depth] {
                Entry::Constant(word) if let Some(wide) = ops::immediate(Kind::Long, word) => {
                    Unit::new(entry::RETURN_CONSTANT, 0, 0, wide)
                }
                _ => Unit::new(entry::RETURN, 0, self.input(depth), 0),
            },
        };
        self.emit(unit);
    }
}
