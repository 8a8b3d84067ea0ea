//! What each bytecode becomes.

use classfile::Constant;
use classfile::bytecode::{BinaryOp, Instruction};

use super::Translator;
use super::operands::{Entry, LastInput};
use crate::interpreter::cursor::Handler;
use crate::interpreter::link::unlinked;
use crate::interpreter::ops::{arithmetic, arrays, branches, locks, objects};
use crate::interpreter::program::Role;
use crate::interpreter::unit::{Slot, Unit};
use crate::{Class, Kind, Type};

impl Translator<'_> {
    /// Translates an instruction, and perhaps the next with it. Says whether control falls through.
    pub(super) fn instruction(&mut self, instruction: Instruction) -> bool {
        use Instruction::*;
        match instruction {
            Nop => {}
            Null => self.push(Kind::Reference, Entry::Constant(0)),
            Int(value) => self.push(Kind::Int, Entry::Constant(value as u64)),
            Long(value) => self.push(Kind::Long, Entry::Constant(value as u64)),
            Float(value) => self.push(Kind::Float, Entry::Constant(value.to_bits() as i32 as u64)),
            Double(value) => self.push(Kind::Double, Entry::Constant(value.to_bits())),
            Ldc(index) => match self.pool.get(index) {
                Constant::Integer(value) => return self.instruction(Int(value)),
                Constant::Long(value) => return self.instruction(Long(value)),
                Constant::Float(value) => return self.instruction(Float(value)),
                Constant::Double(value) => return self.instruction(Double(value)),
                _ => self.linked(instruction, [0, 0], 0, &[Role::Other]),
            },
            Load(kind, local) => self.push(kind, Entry::Copy(self.slots.local(local))),
            Store(kind, local) => self.store(kind, local),
            Increment(local, by) => return self.increment(local, by),
            ArrayLoad(element) => {
                let kind = element.kind().expect("an element is not void");
                self.binary(|immediate| arrays::load(element, immediate), Kind::Reference, Kind::Int, kind);
            }
            ArrayStore(element) => self.array_store(element),
            Stack(op) => self.shuffle(op),
            Binary(kind, op) => {
                let right = if op.is_shift() { Kind::Int } else { kind };
                self.binary(|immediate| arithmetic::binary(kind, op, immediate), kind, right, kind);
            }
            Negate(kind) => self.unary(arithmetic::negate(kind), kind, kind),
            Convert(from, to) => self.unary(arithmetic::convert(from, to), from, to.kind().expect("it is not void")),
            CompareLong => self.compare(Kind::Long, 0),
            CompareFloat { kind, nan } => self.compare(kind, nan),
            IfZero(condition, target) => self.compare_with_zero(Kind::Int, condition, target),
            IfNull(condition, target) => self.compare_with_zero(Kind::Reference, condition, target),
            IfInt(condition, target) => self.compare_and_branch(Kind::Int, condition, 0, target),
            IfReference(condition, target) => self.compare_and_branch(Kind::Reference, condition, 0, target),
            Goto(target) => self.goto(Unit::new(branches::GOTO, 0, 0, 0), target),
            Jsr(_) | Ret(_) => unreachable!("subroutines are inlined before a method runs"),
            Switch(switch) => self.switch(switch),
            Return(kind) => self.return_from_method(kind),
            GetStatic(_) | New(_) => self.linked(instruction, [0, 0], 0, &[Role::Other]),
            PutStatic(_) => {
                let value = self.input(self.below_top(instruction.stack_effect(self.pool).0));
                self.linked(instruction, [value, 0], 0, &[Role::Other]);
            }
            GetField(_) => self.linked_unary(instruction, &[]),
            PutField(_) => {
                let depth = self.below_top(instruction.stack_effect(self.pool).0);
                let operands = [self.input(depth + 1), self.input(depth)];
                self.linked(instruction, operands, 0, &[]);
            }
            Invoke(_, index) | InvokeDynamic(index) => self.call(instruction, index),
            NewArray(element) => self.new_primitive_array(element),
            NewReferenceArray(_) => self.linked_unary(instruction, &[Role::Other]),
            NewMultiArray(_, dimensions) => {
                self.place_all();
                let first = self.home(self.below_top(dimensions.into()));
                self.linked(instruction, [0, first], dimensions.into(), &[Role::Other]);
            }
            ArrayLength => self.unary(arrays::LENGTH, Kind::Reference, Kind::Int),
            CheckCast(_) | InstanceOf(_) => self.linked_unary(instruction, &[Role::Receivers, Role::Other]),
            Throw => self.consume(objects::THROW),
            MonitorEnter => self.consume(locks::ENTER),
            MonitorExit => self.consume(locks::EXIT),
        }
        instruction.falls_through()
    }

    pub(super) fn unary(&mut self, handler: Handler, input: Kind, result: Kind) {
        let depth = self.below_top(input.slots());
        let input = self.input(depth);
        self.emit(Unit::new(handler, 0, input, 0));
        self.replace_with_result(depth, result, self.units.len() - 1);
    }

    /// `choose` is told whether the right input is an immediate.
    fn binary(&mut self, choose: impl FnOnce(bool) -> Handler, left: Kind, right: Kind, result: Kind) {
        let depth = self.below_top(left.slots() + right.slots());
        let input = self.input(depth);
        let LastInput { is_immediate, wide } = self.last_input(right, depth + left.slots());
        self.emit(Unit::new(choose(is_immediate), 0, input, wide));
        self.replace_with_result(depth, result, self.units.len() - 1);
    }

    /// For an instruction that takes a reference and gives nothing.
    fn consume(&mut self, handler: Handler) {
        let depth = self.below_top(1);
        let object = self.input(depth);
        self.emit(Unit::new(handler, 0, object, 0));
        self.truncate(depth);
    }

    /// Emits a head that `link` will complete, and an empty unit for each of `rest`.
    fn linked(&mut self, instruction: Instruction, [a, b]: [Slot; 2], wide: u32, rest: &[Role]) {
        let head = self.units.len();
        self.emit(Unit::new(unlinked, a, b, wide));
        rest.iter().for_each(|&role| self.emit_as(role, Unit::empty()));
        match instruction.stack_effect(self.pool) {
            (popped, Some(kind)) => self.replace_with_result(self.below_top(popped), kind, head),
            (popped, None) => self.truncate(self.below_top(popped)),
        }
    }

    fn linked_unary(&mut self, instruction: Instruction, rest: &[Role]) {
        let input = self.input(self.below_top(1));
        self.linked(instruction, [0, input], 0, rest);
    }

    fn increment(&mut self, local: u16, by: i16) -> bool {
        self.place_copies_of(local, self.stack.len());
        let (slot, by) = (self.slots.local(local), i32::from(by) as u32);
        if let Some(Instruction::Goto(target)) = self.peek() {
            self.advance();
            self.goto(Unit::new(branches::INCREMENT_AND_GOTO, slot, 0, by), target);
            return false;
        }
        self.emit(Unit::new(arithmetic::binary(Kind::Int, BinaryOp::Add, true), slot, slot, by));
        true
    }

    fn compare(&mut self, kind: Kind, nan: i8) {
        if let Some(Instruction::IfZero(condition, target)) = self.peek() {
            self.advance();
            return self.compare_and_branch(kind, condition, nan, target);
        }
        self.binary(|immediate| arithmetic::compare(kind, nan, immediate), kind, kind, Kind::Int);
    }

    fn array_store(&mut self, element: Type) {
        let depth = self.below_top(2 + element.slots());
        let (array, value) = (self.input(depth), self.input(depth + 2));
        let LastInput { is_immediate, wide } = self.last_input(Kind::Int, depth + 1);
        self.emit(Unit::new(arrays::store(element, is_immediate), value, array, wide));
        self.truncate(depth);
    }

    fn new_primitive_array(&mut self, element: Type) {
        let depth = self.below_top(1);
        let length = self.input(depth);
        self.emit(Unit::new(arrays::NEW, 0, length, 0));
        self.emit(Unit::data(std::ptr::from_ref(Class::primitive_array(element)) as u64, 0, 0, 0));
        self.replace_with_result(depth, Kind::Reference, self.units.len() - 2);
    }
}
