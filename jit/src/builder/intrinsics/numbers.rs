//! Arithmetic that the processor has an instruction for.

use super::{Builder, Expansion, Site, value_type};
use crate::ir::{BinaryOp, Condition, Constant, Op, Type, UnaryOp};

impl Builder<'_> {
    /// `Math` and `StrictMath`.
    pub(super) fn math(&mut self, Site { method, name, arguments }: Site) -> Expansion {
        let ty = value_type(method.result());
        let is_uniform = arguments.iter().all(|&argument| self.ssa.graph[argument].ty == ty);
        let is_square = || self.ssa.graph.as_constant(arguments[1]) == Some(Constant::F64(2f64.to_bits()));
        let op = match name {
            _ if !is_uniform => return Ok(None),
            b"abs" => Op::Unary(UnaryOp::Abs),
            b"sqrt" => Op::Unary(UnaryOp::Sqrt),
            b"floor" => Op::Unary(UnaryOp::Floor),
            b"ceil" => Op::Unary(UnaryOp::Ceil),
            b"rint" => Op::Unary(UnaryOp::Rint),
            b"min" => Op::Binary(BinaryOp::Min),
            b"max" => Op::Binary(BinaryOp::Max),
            b"multiplyHigh" => Op::Binary(BinaryOp::MulHigh),
            b"unsignedMultiplyHigh" => Op::Binary(BinaryOp::UnsignedMulHigh),
            b"fma" if is_x86_feature_detected!("fma") => Op::FusedMultiplyAdd,
            b"signum" => {
                let number = |it: f64| if ty == Type::F32 { (it as f32).to_bits().into() } else { it.to_bits() };
                let ([zero, one, minus_one], x) =
                    ([0.0, 1.0, -1.0].map(|it| self.word_constant(ty, number(it))), arguments[0]);
                let unless_positive = self.op(Op::Select(Condition::Lt), ty, &[x, zero, minus_one, x]);
                let sign = self.op(Op::Select(Condition::Gt), ty, &[x, zero, one, unless_positive]);
                return self.gives(sign);
            }
            b"pow" if method.kernel().is_some() && is_square() => {
                let square = self.ssa.binary(BinaryOp::Mul, arguments[0], arguments[0]);
                return self.gives(square);
            }
            _ => return Ok(None),
        };
        let result = self.op(op, ty, arguments);
        self.gives(result)
    }

    /// `Integer`, `Long`, `Float` and `Double`.
    pub(super) fn bits(&mut self, site @ Site { method, name, arguments }: Site) -> Expansion {
        let (Some(&first), result) = (arguments.first(), value_type(method.result())) else { return Ok(None) };
        let ty = self.ssa.graph[first].ty;
        let mut unary = |op| {
            let value = self.op(Op::Unary(op), ty, arguments);
            if ty == result { value } else { self.ssa.cast(value, result) }
        };
        let value = match name {
            b"numberOfLeadingZeros" => unary(UnaryOp::LeadingZeros),
            b"numberOfTrailingZeros" => unary(UnaryOp::TrailingZeros),
            b"bitCount" => unary(UnaryOp::BitCount),
            b"reverseBytes" => unary(UnaryOp::ReverseBytes),
            b"rotateLeft" => self.ssa.binary(BinaryOp::RotateLeft, first, arguments[1]),
            b"rotateRight" => {
                let distance = self.op(Op::Unary(UnaryOp::Neg), Type::I32, &arguments[1..]);
                self.ssa.binary(BinaryOp::RotateLeft, first, distance)
            }
            b"divideUnsigned" | b"remainderUnsigned" => {
                let op = if name == b"divideUnsigned" { BinaryOp::UnsignedDiv } else { BinaryOp::UnsignedRem };
                let test = self.is_not_zero(arguments[1]);
                return self.provided(site, test, |builder| {
                    let value = builder.ssa.binary(op, first, arguments[1]);
                    builder.gives(value)
                });
            }
            b"floatToRawIntBits" | b"intBitsToFloat" | b"doubleToRawLongBits" | b"longBitsToDouble" => {
                self.reinterpret(first, result)
            }
            b"floatToIntBits" | b"doubleToLongBits" => {
                let usual_nan = if ty == Type::F32 { f32::NAN.to_bits().into() } else { f64::NAN.to_bits() };
                let inputs = [first, first, self.reinterpret(first, result), self.word_constant(result, usual_nan)];
                self.op(Op::Select(Condition::Eq), result, &inputs)
            }
            _ => return Ok(None),
        };
        self.gives(value)
    }
}
