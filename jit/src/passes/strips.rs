//! Strip mining: the frame around an unrolled or vectorized copy of a counted loop.
//!
//! ```text
//! outer:  poll; if enough iterations remain:
//!             strip: several iterations at a time, with no poll, while enough remain, up to some thousands
//! header: one iteration of the original loop, and its test; back to outer
//! ```
//!
//! A strip always leaves an iteration to the original, so only the original exits, and no later code changes. Where a
//! search finds what it looks for, the strip ends and the original does that iteration again. It has only read, so
//! nothing shows that it was begun twice.
//!
//! `polls::max_trips` limits a strip, so a pause waits a millisecond or so. No state is needed inside one but a
//! guard's.

use super::copier::has_one_exit;
use super::polls;
use super::preheader::Preheader;
use crate::analysis::Counted;
use crate::ir::{BinaryOp, Block, Condition, Conversion, Graph, Node, Op, Type, Value};

/// A strip whose body is still to be written.
pub struct Strip {
    /// The original header's phis, each with its value as the strip starts.
    pub phis: Vec<(Value, Value)>,
    /// It has its terminator.
    pub preheader: Block,
    /// It has neither phis nor nodes.
    pub header: Block,
    /// It has its terminator.
    pub exit: Block,
    original: Block,
    condition: Condition,
    stop: Value,
}

/// Whether the loop leaves only by its counter's test, and has nothing slow in it.
pub fn is_simple(before: &Preheader, counted: &Counted) -> bool {
    let is_slow = |node: &Node| node.op.is_slow() || node.op.is_safepoint() || matches!(node.op, Op::Fence(_));
    counted.lead == counted.stride
        && has_one_exit(before.graph, before.natural, counted)
        && !before.nodes().any(is_slow)
}

/// Whether it only reads, wherever it leaves.
pub fn is_search(before: &Preheader, counted: &Counted) -> bool {
    let only_reads = |node: &Node| matches!(node.op, Op::Guard(..)) || node.op.is_removable() && !node.op.is_slow();
    counted.lead == counted.stride
        && before.graph[before.natural.latch(before.graph)].body().is_empty()
        && before.nodes().all(only_reads)
}

impl Strip {
    /// For `factor` iterations at a time. The strip is passed over if any of the pairs `distinct` is one object.
    pub fn new(before: &mut Preheader, counted: &Counted, factor: i64, distinct: &[(Value, Value)]) -> Strip {
        let (is_rising, original) = (counted.stride > 0, before.natural.header);
        let (condition, nearer, farther, never) = match is_rising {
            true => (Condition::Lt, BinaryOp::Min, BinaryOp::Max, i32::MIN),
            false => (Condition::Gt, BinaryOp::Max, BinaryOp::Min, i32::MAX),
        };
        let limit = before.cast(counted.limit, Type::I64);
        let top = before.binary_with(
            BinaryOp::Add,
            limit,
            counted.overshoot() + counted.stride.signum() - factor * counted.stride,
        );
        let wide_top = before.binary_with(farther, top, never.into());
        let (mut top, never) = (before.cast(wide_top, Type::I32), before.graph.integer(Type::I32, never.into()));
        for &(a, b) in distinct {
            top = before.op(Op::Select(Condition::Eq), Type::I32, &[a, b, never, top]);
        }
        let trips = polls::max_trips(before);

        let (graph, entries) = (&mut *before.graph, before.block);
        let (entries, rounds) = (graph[entries].frequency, graph[original].frequency);
        let remainder = (entries * (factor as f32 + 1.0) / 2.0).min(rounds);
        let [outer, skip, preheader, header, exit] =
            [remainder, (remainder - entries).max(entries / 2.0), entries, rounds / factor as f32, entries]
                .map(|it| graph.new_block(it));
        before.natural.blocks.iter().for_each(|&block| graph[block].frequency *= remainder / rounds);

        let phis = move_loop(graph, original, outer);
        let counter = phis.iter().find(|pair| pair.0 == counted.counter).expect("the counter is a phi").1;
        graph.terminate(outer, Op::Branch(condition), &[counter, top], &[preheader, skip]);
        graph.goto(skip, original);
        graph.goto(preheader, header);
        graph.goto(exit, original);
        graph[header].max_trips = Some(trips.div_ceil(factor as u32));
        let length = graph.integer(Type::I64, i64::from(trips) * counted.stride);
        let mut op = |op, ty, inputs: &[Value]| graph.insert(preheader, Node::new(op, ty, inputs));
        let start = op(Op::Convert(Conversion::Numeric), Type::I64, &[counter]);
        let end = op(Op::Binary(BinaryOp::Add), Type::I64, &[start, length]);
        let stop = op(Op::Binary(nearer), Type::I64, &[end, wide_top]);
        let stop = op(Op::Convert(Conversion::Numeric), Type::I32, &[stop]);
        Strip { phis, preheader, header, exit, original, condition, stop }
    }

    /// Ends the body in the block `last`. `results` are the values of the original's phis after the strip.
    pub fn close(&self, graph: &mut Graph, last: Block, next_counter: Value, results: &[Value]) {
        let latch = graph.new_block(graph[self.header].frequency);
        graph.terminate(last, Op::Branch(self.condition), &[next_counter, self.stop], &[latch, self.exit]);
        graph.goto(latch, self.header);
        debug_assert!(graph[self.original].predecessors[1] == self.exit);
        self.pass_on(graph, results);
    }

    /// Ends a block of the closed strip, from which the original goes on with these values of its phis.
    pub fn leave(&self, graph: &mut Graph, from: Block, values: &[Value]) {
        graph.goto(from, self.original);
        self.pass_on(graph, values);
    }

    fn pass_on(&self, graph: &mut Graph, values: &[Value]) {
        self.phis.iter().zip(values).for_each(|(&(phi, _), &value)| graph[phi].inputs.push(value));
    }
}

/// Makes `outer` the header in place of `original`, whose phis are left with one input each: their new twins.
fn move_loop(graph: &mut Graph, original: Block, outer: Block) -> Vec<(Value, Value)> {
    graph[outer].predecessors = std::mem::take(&mut graph[original].predecessors);
    for from in graph[outer].predecessors.clone() {
        graph[from].successors[0] = outer;
    }
    let mut pairs = Vec::new();
    for phi in graph[original].phis.clone() {
        let inputs = std::mem::take(&mut graph[phi].inputs);
        let twin = graph.add_phi(outer, graph[phi].ty, &inputs);
        graph[phi].inputs.push(twin);
        pairs.push((phi, twin));
    }
    let twin = |value| pairs.iter().find(|pair| pair.0 == value).map_or(value, |pair| pair.1);
    graph[outer].loop_state = graph[original].loop_state.take().map(|state| graph.map_state(state, &twin));
    pairs
}
