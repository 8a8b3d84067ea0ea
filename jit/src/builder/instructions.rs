//! The dispatch on each instruction, and those that only compute.

use classfile::Kind;
use classfile::bytecode::{self, Instruction};
use vm::resolve::FieldUse;

use super::branches::condition;
use super::{Builder, Step, routines, type_of, value_type};
use crate::ir::{BinaryOp, Constant, Op, Reason, Storage, Test, Type, UnaryOp, Value};
use crate::optimize::Bailout;

/// How a value of this type lies in a field or an array.
pub fn storage_of(java_type: vm::Type) -> Storage {
    match java_type {
        vm::Type::Boolean | vm::Type::Byte => Storage::I8,
        vm::Type::Char => Storage::U16,
        vm::Type::Short => Storage::I16,
        vm::Type::Int => Storage::I32,
        vm::Type::Long => Storage::I64,
        vm::Type::Float => Storage::F32,
        vm::Type::Double => Storage::F64,
        vm::Type::Reference | vm::Type::Void => Storage::Ref,
    }
}

impl Builder<'_> {
    pub(super) fn instruction(&mut self, instruction: Instruction) -> Step {
        use Instruction::*;
        let result = match instruction {
            Nop => return Ok(()),
            Null => self.ssa.null(),
            Int(int) => self.ssa.int(int),
            Long(long) => self.ssa.long(long),
            Float(float) => self.ssa.graph.constant(Constant::F32(float.to_bits())),
            Double(double) => self.ssa.graph.constant(Constant::F64(double.to_bits())),
            Ldc(index) => self.load_constant(index)?,
            Load(_, local) => self.local(local)?,
            Store(_, local) => {
                let value = self.pop();
                return self.set_local(local, value);
            }
            Increment(local, amount) => {
                let old = self.local(local)?;
                let new = self.ssa.binary_with(BinaryOp::Add, old, amount.into());
                return self.set_local(local, new);
            }
            Stack(op) => {
                let ((popped, pushed), frame) = (op.shuffle(), &mut self.here.frame);
                frame.top -= popped;
                let old = smallvec::SmallVec::<[_; 4]>::from_slice(&frame.slots[frame.top..][..popped]);
                pushed.iter().for_each(|&index| frame.push_slot(old[index]));
                return Ok(());
            }
            Binary(kind, op) => self.arithmetic(kind, op)?,
            Negate(kind) => {
                let operand = self.pop();
                self.op(Op::Unary(UnaryOp::Neg), type_of(kind), &[operand])
            }
            Convert(_, to) => {
                let operand = self.pop();
                let cast = self.ssa.cast(operand, value_type(to));
                self.ssa.truncate(cast, storage_of(to))
            }
            CompareLong => self.order(0),
            CompareFloat { nan, .. } => self.order(nan),
            IfZero(relation, target) | IfNull(relation, target) => {
                let operand = self.pop();
                let zero = self.ssa.graph.zero(self.ssa.graph[operand].ty);
                return self.branch(Test::new(condition(relation), operand, zero), target);
            }
            IfInt(relation, target) | IfReference(relation, target) => {
                let (b, a) = (self.pop(), self.pop());
                return self.branch(Test::new(condition(relation), a, b), target);
            }
            Goto(target) => return Err(self.jump(target)),
            Jsr(_) | Ret(_) => return Err(Bailout("it has subroutines").into()),
            Switch(switch) => return self.aside(switch.cases().count().pow(2), |it| it.switch(switch)),
            Return(kind) => {
                let result = kind.map(|_| self.pop());
                return Err(self.return_(result));
            }
            ArrayLoad(element) => self.load_element(element)?,
            ArrayStore(element) => return self.store_element(element),
            ArrayLength => {
                let array = self.pop();
                self.check_not_null(array)?;
                self.array_length(array)
            }
            GetStatic(index) => self.get_field(index, FieldUse::GetStatic)?,
            GetField(index) => self.get_field(index, FieldUse::GetField)?,
            PutStatic(index) => return self.put_field(index, FieldUse::PutStatic),
            PutField(index) => return self.put_field(index, FieldUse::PutField),
            Invoke(kind, index) => return self.invoke(Some(kind), index),
            InvokeDynamic(index) => return self.invoke(None, index),
            New(index) if self.builder_chain(index)? => return Ok(()),
            New(index) => self.new_object(index)?,
            NewArray(element) => {
                let (length, class) = (self.pop(), self.class_constant(vm::Class::primitive_array(element)));
                self.new_array(class, storage_of(element), length)?
            }
            NewReferenceArray(index) => self.new_reference_array(index)?,
            NewMultiArray(index, dimensions) => self.new_multi_array(index, dimensions)?,
            Throw => {
                let exception = self.pop();
                self.check_not_null(exception)?;
                // A debugger sees an exception only if the runtime finds its handler.
                return match vm::vm().is_debuggable() {
                    true => self.throw_from(&routines::THROW, &[exception]),
                    false => self.throw(exception),
                };
            }
            CheckCast(index) => self.check_cast(index)?,
            InstanceOf(index) => return self.instance_of(index),
            MonitorEnter => return self.monitor_enter(),
            MonitorExit => return self.monitor_exit(),
        };
        self.push(result);
        Ok(())
    }

    fn local(&self, local: u16) -> Step<Value> {
        Ok(self.here.frame.slots[usize::from(local)].ok_or(Bailout("it reads a local that has no value"))?)
    }

    fn set_local(&mut self, local: u16, value: Value) -> Step {
        // An older state would keep the old value alive beside the new.
        if self.here.frame.slots[usize::from(local)].replace(value).is_some() {
            self.guard_state = None;
        }
        if self.ssa.graph[value].ty.is_wide() {
            self.here.frame.slots[usize::from(local) + 1] = None;
        }
        Ok(())
    }

    fn order(&mut self, unordered: i8) -> Value {
        let (b, a) = (self.pop(), self.pop());
        self.op(Op::Order { unordered }, Type::I32, &[a, b])
    }

    fn arithmetic(&mut self, kind: Kind, op: bytecode::BinaryOp) -> Step<Value> {
        let (b, a, ty) = (self.pop(), self.pop(), type_of(kind));
        let op = match op {
            bytecode::BinaryOp::Add => BinaryOp::Add,
            bytecode::BinaryOp::Sub => BinaryOp::Sub,
            bytecode::BinaryOp::Mul => BinaryOp::Mul,
            bytecode::BinaryOp::Div => BinaryOp::Div,
            bytecode::BinaryOp::Rem => BinaryOp::Rem,
            bytecode::BinaryOp::Shl => BinaryOp::Shl,
            bytecode::BinaryOp::Shr => BinaryOp::Shr,
            bytecode::BinaryOp::Ushr => BinaryOp::UnsignedShr,
            bytecode::BinaryOp::And => BinaryOp::And,
            bytecode::BinaryOp::Or => BinaryOp::Or,
            bytecode::BinaryOp::Xor => BinaryOp::Xor,
        };
        match op {
            BinaryOp::Rem if ty.is_float() => return Ok(self.op(Op::CallLeaf(routines::remainder(ty)), ty, &[a, b])),
            BinaryOp::Div | BinaryOp::Rem if ty.is_integer() => {
                let test = self.is_not_zero(b);
                self.check(test, Reason::ZeroCheck, &routines::THROW_DIVISION_BY_ZERO, &[])?;
            }
            _ => {}
        }
        Ok(self.ssa.binary(op, a, b))
    }

    /// The value as a variable of this type holds it. The JDK's own code never needs narrowing.
    pub(super) fn narrow(&mut self, value: Value, to: vm::Type) -> Value {
        match to {
            _ if self.here.method.class().is_trusted() => value,
            vm::Type::Boolean => self.ssa.binary_with(BinaryOp::And, value, 1),
            _ => self.ssa.truncate(value, storage_of(to)),
        }
    }
}
