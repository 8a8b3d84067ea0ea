//! Lowers the operations on numbers and vectors.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{self as clif, InstBuilder, types};

use super::lower::{Lowering, machine_type};
use crate::ir::{BinaryOp, Condition, Conversion, Lanes, Node, Type, UnaryOp, Value};

fn has_floats(ty: Type) -> bool {
    ty.is_float() || matches!(ty, Type::Vector(Lanes::F32 | Lanes::F64))
}

pub(super) fn condition_codes(condition: Condition) -> (IntCC, FloatCC) {
    match condition {
        Condition::Eq => (IntCC::Equal, FloatCC::Equal),
        Condition::Ne => (IntCC::NotEqual, FloatCC::NotEqual),
        Condition::Lt => (IntCC::SignedLessThan, FloatCC::LessThan),
        Condition::Le => (IntCC::SignedLessThanOrEqual, FloatCC::LessThanOrEqual),
        Condition::Gt => (IntCC::SignedGreaterThan, FloatCC::GreaterThan),
        Condition::Ge => (IntCC::SignedGreaterThanOrEqual, FloatCC::GreaterThanOrEqual),
        Condition::Below => (IntCC::UnsignedLessThan, FloatCC::UnorderedOrLessThan),
        Condition::BelowEq => (IntCC::UnsignedLessThanOrEqual, FloatCC::UnorderedOrLessThanOrEqual),
        Condition::Above => (IntCC::UnsignedGreaterThan, FloatCC::UnorderedOrGreaterThan),
        Condition::AboveEq => (IntCC::UnsignedGreaterThanOrEqual, FloatCC::UnorderedOrGreaterThanOrEqual),
    }
}

impl Lowering<'_, '_> {
    /// Whether the condition holds of the first two inputs. It is emitted anew next to each user, so that no
    /// comparison of references is carried over a safepoint.
    pub(super) fn condition(&mut self, condition: Condition, inputs: &[Value]) -> clif::Value {
        if self.graph.as_integer(inputs[1]) == Some(0)
            && let Some(holds) = self.subtype_condition(inputs[0], condition)
        {
            return holds;
        }
        let (a, b) = (self.get(inputs[0]), self.get(inputs[1]));
        let (on_integers, on_floats) = condition_codes(condition);
        if self.graph[inputs[0]].ty.is_float() {
            self.ins().fcmp(on_floats, a, b)
        } else {
            self.ins().icmp(on_integers, a, b)
        }
    }

    /// If `value` is a subtype test, whether the condition holds of it and zero.
    pub(super) fn subtype_condition(&mut self, value: Value, condition: Condition) -> Option<clif::Value> {
        let found = self.supertypes[value].expand().filter(|_| matches!(condition, Condition::Eq | Condition::Ne))?;
        let target = self.get(self.graph[value].inputs[1]);
        Some(self.ins().icmp(if condition == Condition::Ne { IntCC::Equal } else { IntCC::NotEqual }, found, target))
    }

    /// 1 if the condition holds, else 0.
    pub(super) fn compare(&mut self, condition: Condition, inputs: &[Value]) -> clif::Value {
        let holds = self.condition(condition, inputs);
        if self.graph[inputs[0]].ty == Type::Ref {
            // Cranelift sees through an extension, and might redo the comparison after the references moved.
            let (one, zero) = (self.int(1), self.int(0));
            return self.ins().select(holds, one, zero);
        }
        self.ins().uextend(types::I32, holds)
    }

    pub(super) fn order(&mut self, unordered: i8, inputs: &[Value]) -> clif::Value {
        let is_float = self.graph[inputs[0]].ty.is_float();
        let greater = self.condition(if is_float && unordered > 0 { Condition::Above } else { Condition::Gt }, inputs);
        let less = self.condition(if is_float && unordered < 0 { Condition::Below } else { Condition::Lt }, inputs);
        let difference = self.ins().isub(greater, less);
        self.ins().sextend(types::I32, difference)
    }

    pub(super) fn binary(&mut self, op: BinaryOp, node: &Node) -> clif::Value {
        let (a, b) = (self.get(node.inputs[0]), self.get(node.inputs[1]));
        let floats = has_floats(node.ty);
        if op == BinaryOp::Div && !floats && self.graph.as_integer(node.inputs[1]).is_none_or(|divisor| divisor == -1) {
            return self.wrapping_divide(machine_type(node.ty), a, b);
        }
        // One `lea` is quicker than a multiplication.
        if let (BinaryOp::Mul, Some(factor @ (3 | 5 | 9))) = (op, self.graph.as_integer(node.inputs[1])) {
            let shifted = self.ins().ishl_imm_u(a, i64::from(factor.ilog2()));
            return self.ins().iadd(a, shifted);
        }
        if let (BinaryOp::And, Some(0xFFFF_FFFF)) = (op, self.graph.as_integer(node.inputs[1])) {
            let low_half = self.ins().ireduce(types::I32, a);
            return self.ins().uextend(types::I64, low_half);
        }
        let ins = self.ins();
        match op {
            BinaryOp::Add if floats => ins.fadd(a, b),
            BinaryOp::Sub if floats => ins.fsub(a, b),
            BinaryOp::Mul if floats => ins.fmul(a, b),
            BinaryOp::Div if floats => ins.fdiv(a, b),
            BinaryOp::Min if floats => ins.fmin(a, b),
            BinaryOp::Max if floats => ins.fmax(a, b),
            BinaryOp::Add => ins.iadd(a, b),
            BinaryOp::Sub => ins.isub(a, b),
            BinaryOp::Mul => ins.imul(a, b),
            BinaryOp::Div => ins.sdiv(a, b),
            BinaryOp::Min => ins.smin(a, b),
            BinaryOp::Max => ins.smax(a, b),
            BinaryOp::Rem => ins.srem(a, b),
            BinaryOp::UnsignedDiv => ins.udiv(a, b),
            BinaryOp::UnsignedRem => ins.urem(a, b),
            BinaryOp::MulHigh => ins.smulhi(a, b),
            BinaryOp::UnsignedMulHigh => ins.umulhi(a, b),
            BinaryOp::And => ins.band(a, b),
            BinaryOp::Or => ins.bor(a, b),
            BinaryOp::Xor => ins.bxor(a, b),
            BinaryOp::Shl => ins.ishl(a, b),
            BinaryOp::Shr => ins.sshr(a, b),
            BinaryOp::UnsignedShr => ins.ushr(a, b),
            BinaryOp::RotateLeft => ins.rotl(a, b),
        }
    }

    /// The processor faults on MIN / -1, so a division by -1 becomes one of the negated dividend by 1.
    fn wrapping_divide(&mut self, ty: clif::Type, dividend: clif::Value, divisor: clif::Value) -> clif::Value {
        let (minus_one, one) = (self.integer(ty, -1), self.integer(ty, 1));
        let negates = self.ins().icmp(IntCC::Equal, divisor, minus_one);
        let negated = self.ins().ineg(dividend);
        let dividend = self.ins().select(negates, negated, dividend);
        let divisor = self.ins().select(negates, one, divisor);
        self.ins().sdiv(dividend, divisor)
    }

    pub(super) fn unary(&mut self, op: UnaryOp, node: &Node) -> clif::Value {
        let a = self.get(node.inputs[0]);
        let ins = self.ins();
        match op {
            UnaryOp::Neg if has_floats(node.ty) => ins.fneg(a),
            UnaryOp::Abs if has_floats(node.ty) => ins.fabs(a),
            UnaryOp::Neg => ins.ineg(a),
            UnaryOp::Abs => ins.iabs(a),
            UnaryOp::Sqrt => ins.sqrt(a),
            UnaryOp::Floor => ins.floor(a),
            UnaryOp::Ceil => ins.ceil(a),
            UnaryOp::Rint => ins.nearest(a),
            UnaryOp::LeadingZeros => ins.clz(a),
            UnaryOp::TrailingZeros => ins.ctz(a),
            UnaryOp::BitCount => ins.popcnt(a),
            UnaryOp::ReverseBytes => ins.bswap(a),
        }
    }

    pub(super) fn convert(&mut self, conversion: Conversion, node: &Node) -> clif::Value {
        let (from, a) = (self.graph[node.inputs[0]].ty, self.get(node.inputs[0]));
        let to = machine_type(node.ty);
        match conversion {
            Conversion::Numeric => match (from, node.ty) {
                (Type::I32, Type::I64) => self.ins().sextend(to, a),
                (Type::I64, Type::I32) => self.ins().ireduce(to, a),
                (Type::F32, Type::F64) => self.ins().fpromote(to, a),
                (Type::F64, Type::F32) => self.ins().fdemote(to, a),
                _ if has_floats(from) => self.ins().fcvt_to_sint_sat(to, a),
                _ => self.ins().fcvt_from_sint(to, a),
            },
            Conversion::ZeroExtend => self.ins().uextend(to, a),
            Conversion::ToByte | Conversion::ToShort => {
                let narrow = if conversion == Conversion::ToByte { types::I8 } else { types::I16 };
                let low = self.ins().ireduce(narrow, a);
                self.ins().sextend(to, low)
            }
            Conversion::Bits => self.bitcast(to, a),
        }
    }

    /// The low bits of an integer, if it is wider than `ty`.
    pub(super) fn narrow(&mut self, ty: clif::Type, value: clif::Value) -> clif::Value {
        if self.builder.func.dfg.value_type(value) == ty { value } else { self.ins().ireduce(ty, value) }
    }
}
