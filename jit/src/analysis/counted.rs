//! Counted loops. The builder has rotated them, so their test comes last.

use super::Loop;
use crate::ir::{BinaryOp, Block, Condition, Graph, Op, Test, Type, Value};

/// A loop whose counter starts at `first` and moves by `stride` for as long as `counter + lead` is short of `limit`.
#[derive(Clone, Copy)]
pub struct Counted {
    /// A phi of the header.
    pub counter: Value,
    pub first: Value,
    pub stride: i64,
    pub lead: i64,
    /// It may be defined in the loop.
    pub limit: Value,
    /// Reaching the limit does not end the loop; only passing it does.
    pub is_inclusive: bool,
    pub test: Block,
}

impl Counted {
    /// The relation of `counter + lead` to the limit under which the loop goes on.
    pub fn condition(&self) -> Condition {
        let rising = if self.is_inclusive { Condition::Le } else { Condition::Lt };
        if self.stride > 0 { rising } else { rising.swapped() }
    }

    /// How far beyond the limit the counter can be in an iteration other than the first.
    pub fn overshoot(&self) -> i64 {
        self.stride - self.lead - self.stride.signum() * i64::from(!self.is_inclusive)
    }
}

impl Loop {
    /// The loop as one that an `I32` counts, which is what the passes over loops need.
    pub fn counted(&self, graph: &Graph) -> Option<Counted> {
        self.counted_by(graph, Type::I32, false)
    }

    /// With `by_inequality`, a loop that goes on while its counter is not at the limit passes for one that goes on
    /// while it is short of it.
    pub fn counted_by(&self, graph: &Graph, ty: Type, by_inequality: bool) -> Option<Counted> {
        let (test, block) = (graph.test_into(self.latch(graph))?, graph[self.latch(graph)].predecessors[0]);
        [test, test.swapped()].into_iter().find_map(|Test { condition, a: tested, b: limit }| {
            let (counter, lead) = graph.as_offset(tested);
            let stride = self.stride(graph, counter).filter(|_| graph[counter].ty == ty)?;
            let is_inclusive = match (condition, stride > 0) {
                (Condition::Ne, _) if by_inequality => false,
                _ if by_inequality => return None,
                (Condition::Lt, true) | (Condition::Gt, false) => false,
                (Condition::Le, true) | (Condition::Ge, false) => true,
                _ => return None,
            };
            Some(Counted { counter, first: graph[counter].inputs[0], stride, lead, limit, is_inclusive, test: block })
        })
    }

    /// The constant by which a phi of the header changes each time round.
    pub fn stride(&self, graph: &Graph, phi: Value) -> Option<i64> {
        let (base, stride) = graph[self.header].phis.contains(&phi).then(|| graph.as_offset(graph[phi].inputs[1]))?;
        (base == phi && (1..1 << 16).contains(&stride.unsigned_abs())).then_some(stride)
    }
}

impl Graph {
    /// The value as `base + offset`, wrapping.
    pub fn as_offset(&self, value: Value) -> (Value, i64) {
        self.as_binary_with(BinaryOp::Add, value).unwrap_or((value, 0))
    }

    /// The value as `base * scale`, for a scale that an `int` holds.
    pub fn as_scaled(&self, value: Value) -> (Value, i64) {
        let shifted = self.as_binary_with(BinaryOp::Shl, value).map(|(base, count)| (base, 1 << (count & 63)));
        let scaled = shifted.or_else(|| self.as_binary_with(BinaryOp::Mul, value));
        scaled.filter(|&(_, scale)| i32::try_from(scale).is_ok()).unwrap_or((value, 1))
    }

    /// The operands, if the value is `op` of something and an integer constant.
    pub fn as_binary_with(&self, op: BinaryOp, value: Value) -> Option<(Value, i64)> {
        let node = &self[value];
        if node.op != Op::Binary(op) {
            return None;
        }
        Some((node.inputs[0], self.as_integer(node.inputs[1])?))
    }
}
