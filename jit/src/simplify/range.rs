//! Ranges of integers, and what operations do to them.

use crate::ir::{BinaryOp, Storage, Type};

/// Signed, with both ends included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub low: i64,
    pub high: i64,
}

impl Range {
    pub const LONG: Range = Range::new(i64::MIN, i64::MAX);
    pub const INT: Range = Range::new(i32::MIN as i64, i32::MAX as i64);
    pub const LENGTH: Range = Range::new(0, i32::MAX as i64);
    pub const BOOLEAN: Range = Range::new(0, 1);

    pub const fn new(low: i64, high: i64) -> Range {
        Range { low, high }
    }

    pub fn of(ty: Type) -> Range {
        if ty == Type::I32 { Range::INT } else { Range::LONG }
    }

    pub fn of_storage(storage: Storage) -> Range {
        match storage {
            Storage::I8 => Range::new(i8::MIN.into(), i8::MAX.into()),
            Storage::U8 => Range::new(0, u8::MAX.into()),
            Storage::I16 => Range::new(i16::MIN.into(), i16::MAX.into()),
            Storage::U16 => Range::new(0, u16::MAX.into()),
            _ => Range::of(storage.ty()),
        }
    }

    pub fn is_within(self, other: Range) -> bool {
        other.low <= self.low && self.high <= other.high
    }

    pub fn union(self, other: Range) -> Range {
        Range::new(self.low.min(other.low), self.high.max(other.high))
    }

    /// Disjoint ranges meet only in code that never runs, where any answer will do.
    pub fn intersection(self, other: Range) -> Range {
        let common = Range::new(self.low.max(other.low), self.high.min(other.high));
        if common.low <= common.high { common } else { self }
    }

    /// Bounds on `a op b`.
    pub fn of_binary(op: BinaryOp, ty: Type, a: Range, b: Range) -> Range {
        let full = Range::of(ty);
        // For an operation that is monotonic in each operand, and may overflow.
        let corners = |operate: fn(i128, i128) -> i128, b: Range| {
            let results = [(a.low, b.low), (a.low, b.high), (a.high, b.low), (a.high, b.high)]
                .map(|(x, y)| operate(x.into(), y.into()));
            let (low, high) = results.iter().fold((i128::MAX, i128::MIN), |(low, high), &x| (low.min(x), high.max(x)));
            if low >= full.low.into() && high <= full.high.into() { Range::new(low as i64, high as i64) } else { full }
        };
        let bits = i64::from(ty.bits());
        let count = if b.is_within(Range::new(0, bits - 1)) { b } else { Range::new(0, bits - 1) };
        match op {
            BinaryOp::Add => corners(|x, y| x + y, b),
            BinaryOp::Sub => corners(|x, y| x - y, b),
            BinaryOp::Mul => corners(|x, y| x * y, b),
            BinaryOp::Min => corners(i128::min, b),
            BinaryOp::Max => corners(i128::max, b),
            BinaryOp::Div if b.low > 0 => corners(|x, y| x / y, b),
            BinaryOp::Rem if b.low >= 0 && b.high > 0 => {
                Range::new(a.low.clamp(1 - b.high, 0), a.high.clamp(0, b.high - 1))
            }
            BinaryOp::Shl => corners(|x, y| x << y, count),
            BinaryOp::Shr => corners(|x, y| x >> y, count),
            BinaryOp::UnsignedShr if a.low >= 0 => corners(|x, y| x >> y, count),
            BinaryOp::UnsignedShr if count.low > 0 => Range::new(0, full.high >> (count.low - 1)),
            BinaryOp::And if a.low >= 0 && b.low >= 0 => Range::new(0, a.high.min(b.high)),
            BinaryOp::And if a.low >= 0 => Range::new(0, a.high),
            BinaryOp::And if b.low >= 0 => Range::new(0, b.high),
            BinaryOp::Or | BinaryOp::Xor if a.low >= 0 && b.low >= 0 => {
                Range::new(0, i64::MAX >> ((a.high | b.high).leading_zeros() - 1))
            }
            _ => full,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simplify::arithmetic::evaluate;

    #[test]
    fn bounds_hold_for_every_pair_of_edge_values() {
        use BinaryOp::*;
        for ty in [Type::I32, Type::I64] {
            let Range { low, high } = Range::of(ty);
            let edges = [low, low + 1, -65, -2, -1, 0, 1, 2, 5, 31, 32, 63, 64, high - 1, high];
            let runs = || (0..edges.len()).flat_map(|start| (start..edges.len()).map(move |end| start..=end));
            let bounds = |values: &[i64]| Range::new(values[0], values[values.len() - 1]);
            for op in [Add, Sub, Mul, Div, Rem, Min, Max, Shl, Shr, UnsignedShr, And, Or, Xor] {
                for (xs, ys) in runs().flat_map(|xs| runs().map(move |ys| (xs.clone(), ys))) {
                    let (xs, ys) = (&edges[xs], &edges[ys]);
                    let range = Range::of_binary(op, ty, bounds(xs), bounds(ys));
                    for result in xs.iter().flat_map(|&x| ys.iter().filter_map(move |&y| evaluate(op, ty, x, y))) {
                        assert!(Range::new(result, result).is_within(range), "{op:?} {xs:?} {ys:?}: {result}");
                    }
                }
            }
        }
    }
}
