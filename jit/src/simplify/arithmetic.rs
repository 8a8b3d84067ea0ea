//! Constant folding and algebraic identities.

use super::{Range, Simplifier};
use crate::ir::{BinaryOp, Constant, Conversion, Node, Op, Storage, Type, UnaryOp, Value};

pub fn is_shift(op: BinaryOp) -> bool {
    matches!(op, BinaryOp::Shl | BinaryOp::Shr | BinaryOp::UnsignedShr | BinaryOp::RotateLeft)
}

fn is_commutative(op: BinaryOp) -> bool {
    use BinaryOp::*;
    matches!(op, Add | Mul | And | Or | Xor | Min | Max)
}

/// `a op b` on integers of type `ty`, held sign-extended. `None` for a division by zero.
pub fn evaluate(op: BinaryOp, ty: Type, a: i64, b: i64) -> Option<i64> {
    let bits = ty.bits();
    let unsigned = |value: i64| value as u64 & (u64::MAX >> (64 - bits));
    let count = b as u32 % bits;
    let result = match op {
        BinaryOp::Add => a.wrapping_add(b),
        BinaryOp::Sub => a.wrapping_sub(b),
        BinaryOp::Mul => a.wrapping_mul(b),
        BinaryOp::Div | BinaryOp::Rem | BinaryOp::UnsignedDiv | BinaryOp::UnsignedRem if b == 0 => return None,
        BinaryOp::Div => a.wrapping_div(b),
        BinaryOp::Rem => a.wrapping_rem(b),
        BinaryOp::UnsignedDiv => (unsigned(a) / unsigned(b)) as i64,
        BinaryOp::UnsignedRem => (unsigned(a) % unsigned(b)) as i64,
        BinaryOp::MulHigh => ((i128::from(a) * i128::from(b)) >> bits) as i64,
        BinaryOp::UnsignedMulHigh => ((u128::from(unsigned(a)) * u128::from(unsigned(b))) >> bits) as i64,
        BinaryOp::And => a & b,
        BinaryOp::Or => a | b,
        BinaryOp::Xor => a ^ b,
        BinaryOp::Shl => a << count,
        BinaryOp::Shr => a >> count,
        BinaryOp::UnsignedShr => (unsigned(a) >> count) as i64,
        BinaryOp::RotateLeft => a << count | (unsigned(a) >> ((bits - count) % bits)) as i64,
        BinaryOp::Min => a.min(b),
        BinaryOp::Max => a.max(b),
    };
    Some(if ty == Type::I32 { (result as i32).into() } else { result })
}

impl Simplifier<'_> {
    pub(super) fn as_float(&self, value: Value) -> Option<f64> {
        match self.graph.as_constant(value)? {
            Constant::F32(bits) => Some(f32::from_bits(bits).into()),
            Constant::F64(bits) => Some(f64::from_bits(bits)),
            _ => None,
        }
    }

    /// A NaN is left to the processor, whose choice of bits a program can see.
    fn float(&mut self, ty: Type, number: f64) -> Option<Value> {
        let constant =
            if ty == Type::F32 { Constant::F32((number as f32).to_bits()) } else { Constant::F64(number.to_bits()) };
        (!number.is_nan()).then(|| self.graph.constant(constant))
    }

    pub(super) fn simplify_binary(&mut self, op: BinaryOp, node: &mut Node) -> Option<Value> {
        let (ty, a, b) = (node.ty, node.inputs[0], node.inputs[1]);
        if ty.is_float() {
            return self.simplify_float_binary(op, ty, a, b);
        }
        let (x, y) = (self.graph.as_integer(a), self.graph.as_integer(b));
        if let (Some(x), Some(y)) = (x, y) {
            return evaluate(op, ty, x, y).map(|result| self.graph.integer(ty, result));
        }
        if is_commutative(op) && (x.is_some() || (y.is_none() && a > b)) {
            node.inputs.swap(0, 1);
        }
        let (a, b) = (node.inputs[0], node.inputs[1]);
        if let Some(constant) = self.graph.as_integer(b)
            && let Some(simpler) = self.simplify_with_constant(op, ty, a, constant)
        {
            return Some(simpler);
        }
        match op {
            BinaryOp::Sub | BinaryOp::Xor if a == b => Some(self.graph.zero(ty)),
            BinaryOp::And | BinaryOp::Or | BinaryOp::Min | BinaryOp::Max if a == b => Some(a),
            BinaryOp::Sub => self.simplify_difference(a, b),
            BinaryOp::Or => self.as_rotation(a, b).or_else(|| self.as_rotation(b, a)),
            BinaryOp::Min | BinaryOp::Max => {
                let (x, y) = (self.range(a), self.range(b));
                let (less, greater) =
                    [(x.high <= y.low, (a, b)), (y.high <= x.low, (b, a))].iter().find(|case| case.0)?.1;
                Some(if op == BinaryOp::Min { less } else { greater })
            }
            BinaryOp::Div if self.range(a).low >= 0 && self.range(b).low >= 0 => {
                Some(self.binary(BinaryOp::UnsignedDiv, a, b))
            }
            _ if is_shift(op) => {
                let (count, mask) = self.graph.as_binary_with(BinaryOp::And, b)?;
                let needed = i64::from(ty.bits() - 1);
                (mask & needed == needed).then(|| self.binary(op, a, count))
            }
            _ => None,
        }
    }

    fn simplify_with_constant(&mut self, op: BinaryOp, ty: Type, a: Value, constant: i64) -> Option<Value> {
        use BinaryOp::*;
        let is_power_of_two = constant > 0 && constant.count_ones() == 1;
        let count = constant & i64::from(ty.bits() - 1);
        match (op, constant) {
            (Add | Sub | Or | Xor, 0) | (Mul | Div, 1) | (And, -1) => Some(a),
            (Mul | And, 0) | (Rem, 1 | -1) => Some(self.graph.zero(ty)),
            (Mul | Div, -1) => Some(self.op(Op::Unary(UnaryOp::Neg), ty, &[a])),
            (Sub, _) => Some(self.binary_with(Add, a, constant.wrapping_neg())),
            (Mul, _) if is_power_of_two => Some(self.binary_with(Shl, a, constant.trailing_zeros().into())),
            (Div | Rem, 2..) => Some(self.divide_by_constant(op, a, constant)),
            (Rem, ..-1) if constant != Range::of(ty).low => Some(self.divide_by_constant(op, a, -constant)),
            (Div, ..-1) if constant != Range::of(ty).low => {
                let quotient = self.divide_by_constant(op, a, -constant);
                Some(self.op(Op::Unary(UnaryOp::Neg), ty, &[quotient]))
            }
            (And, _)
                if constant & constant.wrapping_add(1) == 0 && self.range(a).is_within(Range::new(0, constant)) =>
            {
                Some(a)
            }
            (And, 0xFFFF_FFFF) if let Some(int) = self.narrow(a) => {
                Some(self.op(Op::Convert(Conversion::ZeroExtend), ty, &[int]))
            }
            (And, _) if let Some(part) = self.part_under_mask(a, constant) => {
                Some(self.binary_with(And, part, constant))
            }
            (Add | Mul | And | Or | Xor, _) => {
                let (inner, first) = self.graph.as_binary_with(op, a)?;
                Some(self.binary_with(op, inner, evaluate(op, ty, first, constant)?))
            }
            _ if is_shift(op) && count == 0 => Some(a),
            _ if is_shift(op) && count != constant => Some(self.binary_with(op, a, count)),
            (Shl | Shr | UnsignedShr, _) => {
                let (inner, first) = self.graph.as_binary_with(op, a)?;
                (first + count < ty.bits().into()).then(|| self.binary_with(op, inner, first + count))
            }
            _ => None,
        }
    }

    /// If only one operand of a sum or an `Or` reaches the low bits in `mask`, that one. It makes a test of alignment
    /// the same for every element of an array.
    fn part_under_mask(&self, value: Value, mask: i64) -> Option<Value> {
        let Node { op: Op::Binary(BinaryOp::Add | BinaryOp::Or), ref inputs, .. } = self.graph[value] else {
            return None;
        };
        let zero_bits = |operand| match self.graph.as_binary_with(BinaryOp::Shl, operand) {
            Some((_, count)) => count as u32 % self.graph[operand].ty.bits(),
            None => self.graph.as_integer(operand).map_or(0, i64::trailing_zeros),
        };
        let idle = inputs.iter().position(|&operand| zero_bits(operand) >= i64::BITS - mask.leading_zeros())?;
        Some(inputs[1 - idle])
    }

    fn simplify_difference(&mut self, a: Value, b: Value) -> Option<Value> {
        let ((left, x), (right, y)) = (self.graph.as_offset(a), self.graph.as_offset(b));
        if left == right {
            return Some(self.graph.integer(self.graph[a].ty, x.wrapping_sub(y)));
        }
        self.other_term(a, b)
    }

    /// If `sum` adds something to `term`, that.
    pub(super) fn other_term(&self, sum: Value, term: Value) -> Option<Value> {
        let sum = &self.graph[sum];
        let position = sum.inputs.iter().position(|&it| it == term).filter(|_| sum.op == Op::Binary(BinaryOp::Add))?;
        Some(sum.inputs[1 - position])
    }

    /// Recognizes `x << n | x >>> -n`.
    fn as_rotation(&mut self, high: Value, low: Value) -> Option<Value> {
        let (value, left) = self.graph.as_binary_with(BinaryOp::Shl, high)?;
        let (other, right) = self.graph.as_binary_with(BinaryOp::UnsignedShr, low)?;
        let is_rotation = value == other && left + right == self.graph[value].ty.bits().into();
        is_rotation.then(|| self.binary_with(BinaryOp::RotateLeft, value, left))
    }

    fn simplify_float_binary(&mut self, op: BinaryOp, ty: Type, a: Value, b: Value) -> Option<Value> {
        let y = self.as_float(b)?;
        let Some(x) = self.as_float(a) else {
            // The reciprocal of a power of two is exact.
            let is_power_of_two = y.to_bits() << 12 == 0 && (1e-30..1e30).contains(&y.abs());
            if op != BinaryOp::Div || !is_power_of_two {
                return None;
            }
            let reciprocal = self.float(ty, y.recip())?;
            return Some(self.binary(BinaryOp::Mul, a, reciprocal));
        };
        // A double has more than twice a float's precision, so rounding twice does no harm.
        match op {
            BinaryOp::Add => self.float(ty, x + y),
            BinaryOp::Sub => self.float(ty, x - y),
            BinaryOp::Mul => self.float(ty, x * y),
            BinaryOp::Div => self.float(ty, x / y),
            _ => None,
        }
    }

    pub(super) fn simplify_unary(&mut self, op: UnaryOp, a: Value) -> Option<Value> {
        let ty = self.graph[a].ty;
        if let Some(number) = self.as_float(a) {
            return match op {
                UnaryOp::Neg => self.float(ty, -number),
                UnaryOp::Abs => self.float(ty, number.abs()),
                UnaryOp::Sqrt => self.float(ty, number.sqrt()),
                _ => None,
            };
        }
        if op == UnaryOp::Neg && self.graph[a].op == Op::Unary(op) {
            return Some(self.graph[a].inputs[0]);
        }
        if op == UnaryOp::Abs && ty.is_integer() && self.range(a).low >= 0 {
            return Some(a);
        }
        let integer = self.graph.as_integer(a)?;
        let unsigned = integer as u64 & (u64::MAX >> (64 - ty.bits()));
        let result = match op {
            UnaryOp::Neg => integer.wrapping_neg(),
            UnaryOp::Abs => integer.wrapping_abs(),
            UnaryOp::LeadingZeros => (unsigned.leading_zeros() - (64 - ty.bits())).into(),
            UnaryOp::TrailingZeros => unsigned.trailing_zeros().min(ty.bits()).into(),
            UnaryOp::BitCount => unsigned.count_ones().into(),
            _ => return None,
        };
        Some(self.graph.integer(ty, result))
    }

    pub(super) fn simplify_conversion(&mut self, conversion: Conversion, to: Type, a: Value) -> Option<Value> {
        if let Some(constant) = self.graph.as_constant(a) {
            return convert(conversion, to, constant).map(|result| self.graph.constant(result));
        }
        let Node { op, ty: from, ref inputs, .. } = self.graph[a];
        let original = inputs.first().copied().filter(|&original| self.graph[original].ty == to);
        match (conversion, op) {
            (Conversion::Numeric, _) if from == to => Some(a),
            (Conversion::Numeric, Op::Convert(Conversion::Numeric | Conversion::ZeroExtend))
                if (from, to) == (Type::I64, Type::I32) =>
            {
                original
            }
            (Conversion::Bits, Op::Convert(Conversion::Bits)) => original,
            (Conversion::ToByte, _) => self.range(a).is_within(Range::of_storage(Storage::I8)).then_some(a),
            (Conversion::ToShort, _) => self.range(a).is_within(Range::of_storage(Storage::I16)).then_some(a),
            _ => None,
        }
    }

    /// The `I32` that a load gives after `value` is stored.
    pub fn truncate(&mut self, value: Value, storage: Storage) -> Value {
        self.graph.truncation(value, storage).map_or(value, |node| self.add(node))
    }
}

fn convert(conversion: Conversion, to: Type, constant: Constant) -> Option<Constant> {
    // Rust's casts saturate and round just as Java's do.
    macro_rules! cast {
        ($number:expr) => {
            match to {
                Type::I32 => Constant::I32($number as i32),
                Type::I64 => Constant::I64($number as i64),
                Type::F32 => Constant::F32(($number as f32).to_bits()),
                _ => Constant::F64(($number as f64).to_bits()),
            }
        };
    }
    Some(match (conversion, constant) {
        (Conversion::Numeric, Constant::I32(integer)) => cast!(integer),
        (Conversion::Numeric, Constant::I64(integer)) => cast!(integer),
        (Conversion::Numeric, Constant::F32(bits)) => cast!(f32::from_bits(bits)),
        (Conversion::Numeric, Constant::F64(bits)) => cast!(f64::from_bits(bits)),
        (Conversion::ZeroExtend, Constant::I32(integer)) => Constant::I64((integer as u32).into()),
        (Conversion::ToByte, Constant::I32(integer)) => Constant::I32((integer as i8).into()),
        (Conversion::ToShort, Constant::I32(integer)) => Constant::I32((integer as i16).into()),
        (Conversion::Bits, Constant::I32(integer)) => Constant::F32(integer as u32),
        (Conversion::Bits, Constant::I64(integer)) => Constant::F64(integer as u64),
        (Conversion::Bits, Constant::F32(bits)) => Constant::I32(bits as i32),
        (Conversion::Bits, Constant::F64(bits)) => Constant::I64(bits as i64),
        _ => return None,
    })
}
