//! Division by a constant, as a multiplication (Granlund and Montgomery, 1994).

use super::{Range, Simplifier};
use crate::ir::{BinaryOp, Node, Op, Type, Value};

/// For a divisor that is no power of two, a multiplier below `2^bits` and a shift such that
/// `n * multiplier >> bits + shift` is the quotient for every `n >= 0`, and one less for `n < 0`.
fn reciprocal(divisor: i64, bits: u32) -> (u64, u32) {
    let divisor = divisor as u128;
    let multiplier = |shift: u32| (1 << (bits + shift)) / divisor + 1;
    // The error, scaled by the largest dividend, must stay below one.
    let is_precise = |&shift: &u32| multiplier(shift) * divisor - (1 << (bits + shift)) <= 2 << shift;
    let shift = (0..bits).find(is_precise).expect("the divisor's logarithm is precise enough");
    (multiplier(shift) as u64, shift)
}

impl Simplifier<'_> {
    /// `Div` or `Rem` by a constant above 1.
    pub(super) fn divide_by_constant(&mut self, op: BinaryOp, dividend: Value, divisor: i64) -> Value {
        let (ty, range) = (self.graph[dividend].ty, self.range(dividend));
        let result = if op == BinaryOp::Div {
            self.quotient(dividend, divisor)
        } else if divisor.count_ones() == 1 {
            let (biased, bias) = self.biased(dividend, divisor);
            let low_bits = self.binary_with(BinaryOp::And, biased, divisor - 1);
            self.binary(BinaryOp::Sub, low_bits, bias)
        } else {
            let quotient = self.quotient(dividend, divisor);
            let multiple = self.binary_with(BinaryOp::Mul, quotient, divisor);
            self.binary(BinaryOp::Sub, dividend, multiple)
        };
        self.refine_range(result, Range::of_binary(op, ty, range, Range::new(divisor, divisor)));
        result
    }

    /// A value that is zero exactly when this one is. For a remainder by a power of two, the dividend's low bits do.
    pub fn zero_alike(&mut self, value: Value) -> Value {
        let low_bits = || {
            let Node { op: Op::Binary(BinaryOp::Sub), ref inputs, .. } = self.graph[value] else { return None };
            let ((biased, mask), bias) = (self.graph.as_binary_with(BinaryOp::And, inputs[0])?, inputs[1]);
            let is_bias =
                mask > 0 && mask & mask.wrapping_add(1) == 0 && self.range(bias).is_within(Range::new(0, mask));
            Some((self.other_term(biased, bias).filter(|_| is_bias)?, mask))
        };
        low_bits().map_or(value, |(dividend, mask)| self.binary_with(BinaryOp::And, dividend, mask))
    }

    /// -1 for a negative integer, else 0.
    fn sign(&mut self, integer: Value) -> Value {
        let ty = self.graph[integer].ty;
        match self.range(integer).low {
            0.. => self.graph.zero(ty),
            _ => self.binary_with(BinaryOp::Shr, integer, (ty.bits() - 1).into()),
        }
    }

    /// The dividend plus what makes a shift round it towards zero, and that amount. The divisor is a power of two.
    fn biased(&mut self, dividend: Value, divisor: i64) -> (Value, Value) {
        let sign = self.sign(dividend);
        let bias = self.binary_with(BinaryOp::And, sign, divisor - 1);
        (self.binary(BinaryOp::Add, dividend, bias), bias)
    }

    fn quotient(&mut self, dividend: Value, divisor: i64) -> Value {
        if divisor.count_ones() == 1 {
            let (biased, _) = self.biased(dividend, divisor);
            return self.binary_with(BinaryOp::Shr, biased, divisor.trailing_zeros().into());
        }
        let (ty, sign) = (self.graph[dividend].ty, self.sign(dividend));
        let bits = ty.bits();
        let (multiplier, shift) = reciprocal(divisor, bits);
        let floor = if ty == Type::I32 {
            let wide = self.cast(dividend, Type::I64);
            let product = self.binary_with(BinaryOp::Mul, wide, multiplier as i64);
            let shifted = self.binary_with(BinaryOp::Shr, product, (bits + shift).into());
            self.cast(shifted, Type::I32)
        } else {
            let mut high = self.binary_with(BinaryOp::MulHigh, dividend, multiplier as i64);
            if (multiplier as i64) < 0 {
                high = self.binary(BinaryOp::Add, high, dividend);
            }
            self.binary_with(BinaryOp::Shr, high, shift.into())
        };
        self.binary(BinaryOp::Sub, floor, sign)
    }
}

#[cfg(test)]
mod tests {
    use super::reciprocal;

    #[test]
    fn reciprocals_divide_exactly() {
        for (bits, max) in [(32, i64::from(i32::MAX)), (64, i64::MAX)] {
            for divisor in (3..2000).chain([1_000_000_007, max / 2, max - 1, max]).filter(|d| d.count_ones() > 1) {
                let (multiplier, shift) = reciprocal(divisor, bits);
                let top = max - max % divisor;
                for n in [0, 1, divisor - 1, divisor, top - 1, top, max].into_iter().flat_map(|n| [n, -n, -n - 1]) {
                    let floor = (i128::from(n) * i128::from(multiplier)) >> (bits + shift);
                    assert_eq!(floor as i64 + i64::from(n < 0), n / divisor, "{n} / {divisor}");
                }
            }
        }
    }
}
