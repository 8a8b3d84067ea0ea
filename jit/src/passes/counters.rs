//! Makes counted loops of two kinds that come close, on a guess that is checked in front of the loop: one that ends
//! when its counter *equals* the limit, and one that indexes arrays or memory segments by a `long`. A loop that does nothing but count starts at
//! its last iteration.
//!
//! It changes only arithmetic on values that no other thread can write.

use super::preheader::Preheader;
use crate::analysis::Counted;
use crate::ir::{BinaryOp, Condition, Conversion, Guess, Node, Op, Reason, Type, Value};

/// A shorter loop gains too little from being counted.
const MIN_TRIPS: f32 = 2.5;
/// A `long` counter that starts and ends within this of zero stays an `int`, whatever its stride and lead.
const MAX_BOUND: i64 = i32::MAX as i64 - (1 << 18);

/// Whether it changed the loop.
pub fn run(before: &mut Preheader) -> bool {
    let Some(guess) = before.guess(Reason::LoopRange).filter(|_| before.natural.trips(before.graph) >= MIN_TRIPS)
    else {
        return false;
    };
    order_inequality(before, guess).or_else(|| narrow_counter(before, guess)).is_some()
}

pub fn skip_idle_iterations(before: &mut Preheader) -> Option<()> {
    let (counted, guess, header) = (before.counted()?, before.guess(Reason::LoopRange)?, before.natural.header);
    let phis = before.graph[header].phis.iter().map(|&phi| Some((phi, before.natural.stride(before.graph, phi)?)));
    let counters: Vec<_> = phis.collect::<Option<_>>()?;
    let only_counts = counted.test == header && before.nodes().all(|it| it.op.is_pure());
    let [first, last] = only_counts.then(|| before.bounds(&counted, guess))?;
    let distance = before.binary(BinaryOp::Sub, last, first);
    let skipped = before.binary_with(BinaryOp::Div, distance, counted.stride);
    for (phi, stride) in counters {
        let moved = before.binary_with(BinaryOp::Mul, skipped, stride);
        let moved = before.cast(moved, before.graph[phi].ty);
        before.graph[phi].inputs[0] = before.binary(BinaryOp::Add, before.graph[phi].inputs[0], moved);
    }
    Some(())
}

fn counted_by(before: &Preheader, ty: Type, by_inequality: bool) -> Option<Counted> {
    let counted = before.natural.counted_by(before.graph, ty, by_inequality)?;
    (before.is_invariant(counted.limit) && [0, counted.stride].contains(&counted.lead)).then_some(counted)
}

/// A counter that moves by one, and starts short of its limit or at it, cannot pass it.
fn order_inequality(before: &mut Preheader, guess: Guess) -> Option<()> {
    let counted = counted_by(before, Type::I32, true).filter(|counted| counted.stride.abs() == 1)?;
    let at_start = Counted { is_inclusive: counted.lead == 0, ..counted };
    before.guard(at_start.condition(), counted.first, counted.limit, guess);
    replace_test(before, &counted);
    Some(())
}

/// Adds an `int` that runs beside the `long`, and takes over its test, its casts and its range checks.
fn narrow_counter(before: &mut Preheader, guess: Guess) -> Option<()> {
    let wide = counted_by(before, Type::I64, false)?;
    let body = before.natural.blocks.iter().flat_map(|&block| before.graph[block].body());
    let casts: Vec<_> =
        body.clone().filter_map(|&value| Some((value, as_cast_of(before, value, wide.counter)?))).collect();
    let checks = body.filter(|&&value| matches!(before.graph[value].op, Op::Guard(Condition::Below, _)));
    // The nodes whose first input is the counter, on its way to a check.
    let offsets = checks.filter_map(|&check| match before.graph[check].inputs[0] {
        offset if offset == wide.counter => Some(check),
        offset => (before.graph.as_scaled(offset).0 == wide.counter).then_some(offset),
    });
    let offsets: Vec<_> = offsets.collect();
    if casts.is_empty() && offsets.is_empty() {
        return None;
    }
    let [first, limit] = [wide.first, wide.limit].map(|bound| {
        before.guard_with(Condition::Ge, bound, -MAX_BOUND, guess);
        before.guard_with(Condition::Le, bound, MAX_BOUND, guess);
        before.cast(bound, Type::I32)
    });
    let counter = before.graph.add_phi(before.natural.header, Type::I32, &[first]);
    let next = add_at_test(before, &wide, counter, wide.stride);
    before.graph[counter].inputs.push(next);
    let widened = before.graph.nodes.push(Node::new(Op::Convert(Conversion::Numeric), Type::I64, &[counter]));
    before.graph[before.natural.header].nodes.insert(0, widened);
    offsets.into_iter().for_each(|offset| before.graph[offset].inputs[0] = widened);
    for (cast, addend) in casts {
        let addend = match addend {
            Some(addend) => before.cast(addend, Type::I32),
            None => before.graph.zero(Type::I32),
        };
        before.graph[cast] = Node::new(Op::Binary(BinaryOp::Add), Type::I32, &[counter, addend]);
    }
    replace_test(before, &Counted { counter, first, limit, ..wide });
    Some(())
}

/// If the value is `(int) counter` or `(int) (counter + addend)`, the addend, which does not change.
fn as_cast_of(before: &Preheader, value: Value, counter: Value) -> Option<Option<Value>> {
    let node = &before.graph[value];
    if (node.op, node.ty) != (Op::Convert(Conversion::Numeric), Type::I32) {
        return None;
    }
    let operand = &before.graph[node.inputs[0]];
    match operand.inputs[..] {
        _ if node.inputs[0] == counter => Some(None),
        [a, b] if operand.op == Op::Binary(BinaryOp::Add) && (a == counter || b == counter) => {
            Some(if a == counter { b } else { a }).filter(|&addend| before.is_invariant(addend)).map(Some)
        }
        _ => None,
    }
}

fn add_at_test(before: &mut Preheader, counted: &Counted, counter: Value, amount: i64) -> Value {
    let inputs = [counter, before.graph.integer(Type::I32, amount)];
    before.graph.insert(counted.test, Node::new(Op::Binary(BinaryOp::Add), Type::I32, &inputs))
}

/// Makes the loop's last test the one that `counted` describes.
fn replace_test(before: &mut Preheader, counted: &Counted) {
    let tested = add_at_test(before, counted, counted.counter, counted.lead);
    let graph = &mut *before.graph;
    let goes_on_first = graph[counted.test].successors[0] == before.natural.latch(graph);
    let condition = if goes_on_first { counted.condition() } else { counted.condition().negated(Type::I32) };
    let branch = graph[counted.test].terminator();
    graph[branch] = Node::new(Op::Branch(condition), Type::Void, &[tested, counted.limit]);
}
