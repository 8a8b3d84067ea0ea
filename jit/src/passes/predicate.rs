//! Loop predication: a guard on a value that moves steadily with a loop's counter holds throughout if it holds in
//! the first and last iterations, and is checked for those in front of the loop, in 64 bits.
//!
//! The guard's other operand is one value for the whole loop, such as the length of an array that has been loaded
//! already, so another thread cannot change it. If the guard fails, the interpreter runs the loop from its start.

use super::preheader::Preheader;
use crate::analysis::{Counted, Loops};
use crate::ir::{BinaryOp, Condition, Conversion, Guess, Op, Reason, Type, UnaryOp, Value};

/// In a shorter loop two checks in front cost more than those within.
const MIN_TRIPS: f32 = 2.5;
const MIN_SHARE: f32 = 0.25;

pub fn run(before: &mut Preheader, loops: &Loops) {
    let natural = before.natural;
    let Some(counted) = before.counted().filter(|_| natural.trips(before.graph) >= MIN_TRIPS) else { return };
    for &block in &natural.blocks {
        if !before.runs_in(block, MIN_SHARE) {
            continue;
        }
        let is_certain = loops.dominators.dominates(block, counted.test);
        let mut nodes = std::mem::take(&mut before.graph[block].nodes);
        nodes.retain(|&value| {
            let Op::Guard(condition, own) = before.graph[value].op else { return true };
            // Those that are likelier to fail in front do not take the others with them.
            let is_sure = is_certain && own.reason != Reason::Unreached;
            let guess = before.guess(if is_sure { Reason::LoopRange } else { Reason::LoopCondition });
            let [a, b] = [0, 1].map(|index| before.graph[value].inputs[index]);
            let (condition, a, b) =
                if before.is_invariant(a) { (condition.swapped(), b, a) } else { (condition, a, b) };
            !guess.is_some_and(|guess| Ends { before, counted, guess }.predicate(condition, a, b))
        });
        before.graph[block].nodes = nodes;
    }
}

struct Ends<'a, 'b> {
    before: &'a mut Preheader<'b>,
    counted: Counted,
    guess: Guess,
}

impl Ends<'_, '_> {
    fn predicate(&mut self, condition: Condition, moving: Value, bound: Value) -> bool {
        use Condition::*;
        let is_unsigned = matches!(condition, Below | BelowEq);
        if self.before.graph[moving].ty == Type::I64 {
            return is_unsigned && self.before.is_invariant(bound) && self.predicate_offset(condition, moving, bound);
        }
        if !(is_unsigned || matches!(condition, Lt | Le | Gt | Ge))
            || !self.before.is_invariant(bound)
            || !self.is_linear(moving, 3)
        {
            return false;
        }
        let bound = self.before.op(
            Op::Convert(if is_unsigned { Conversion::ZeroExtend } else { Conversion::Numeric }),
            Type::I64,
            &[bound],
        );
        for is_last in [false, true] {
            let end = self.exact_value(moving, is_last);
            self.before.guard(condition, end, bound, self.guess);
            if !is_unsigned && moving != self.counted.counter {
                let wrapped = self.before.cast(end, Type::I32);
                let wrapped = self.before.cast(wrapped, Type::I64);
                self.before.guard(Eq, end, wrapped, self.guess);
            }
        }
        true
    }

    /// For an offset into a memory segment: the counter as a `long`, perhaps scaled, which cannot wrap.
    fn predicate_offset(&mut self, condition: Condition, offset: Value, bound: Value) -> bool {
        let (wide, scale) = self.before.graph.as_scaled(offset);
        let node = &self.before.graph[wide];
        if node.op != Op::Convert(Conversion::Numeric) || node.inputs[0] != self.counted.counter {
            return false;
        }
        self.before.guard_with(Condition::Ge, bound, 0, self.guess);
        for end in self.before.bounds(&self.counted, self.guess) {
            let end = self.before.binary_with(BinaryOp::Mul, end, scale);
            self.before.guard(condition, end, bound, self.guess);
        }
        true
    }

    /// Whether [`Self::exact_value`] knows the value, with no overflow in 64 bits.
    fn is_linear(&self, value: Value, depth: u32) -> bool {
        let (before, node) = (&*self.before, &self.before.graph[value]);
        let is_row = |row: usize| node.inputs[row] == self.counted.counter && before.is_invariant(node.inputs[1 - row]);
        match node.op {
            _ if node.op == Op::Phi || before.is_invariant(value) => before.step(value).is_some(),
            _ if node.ty != Type::I32 || depth == 0 => false,
            Op::Binary(BinaryOp::Add | BinaryOp::Sub) | Op::Unary(UnaryOp::Neg) => {
                let products = node.inputs.iter().filter(|&&it| !before.is_invariant(it) && before.step(it).is_none());
                products.count() <= 1 && node.inputs.iter().all(|&input| self.is_linear(input, depth - 1))
            }
            Op::Binary(BinaryOp::Mul) if is_row(0) || is_row(1) => true,
            Op::Binary(BinaryOp::Mul | BinaryOp::Shl) => {
                before.step(value).is_some_and(|step| step != 0) && self.is_linear(node.inputs[0], depth - 1)
            }
            _ => false,
        }
    }

    /// What the value would be in the first or the last iteration, if nothing wrapped.
    fn exact_value(&mut self, value: Value, is_last: bool) -> Value {
        let node = self.before.graph[value].clone();
        let [first, last] = self.before.bounds(&self.counted, self.guess);
        match node.op {
            _ if self.before.is_invariant(value) => self.before.cast(value, Type::I64),
            Op::Phi if !is_last => self.before.cast(node.inputs[0], Type::I64),
            Op::Phi if value == self.counted.counter => last,
            Op::Phi => {
                let stride = self.before.step(value).expect("the phi is linear");
                let distance = self.before.binary(BinaryOp::Sub, last, first);
                let rounds = self.before.binary_with(BinaryOp::Div, distance, self.counted.stride);
                let moved = self.before.binary_with(BinaryOp::Mul, rounds, stride);
                let start = self.before.cast(node.inputs[0], Type::I64);
                self.before.binary(BinaryOp::Add, start, moved)
            }
            Op::Binary(BinaryOp::Shl) => {
                let shifted = self.exact_value(node.inputs[0], is_last);
                self.before.binary(BinaryOp::Shl, shifted, node.inputs[1])
            }
            op => {
                let inputs: Vec<_> = node.inputs.iter().map(|&input| self.exact_value(input, is_last)).collect();
                self.before.op(op, Type::I64, &inputs)
            }
        }
    }
}
