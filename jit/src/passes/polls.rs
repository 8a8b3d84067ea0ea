//! Safepoint polls. Every loop gets one at its header, unless it is sure to end soon.

use super::preheader::Preheader;
use crate::ir::{BinaryOp, Condition, Graph, Node, Op, Reason, Type};

/// How many nodes a thread may run between polls: a millisecond or so.
pub const NODES_BETWEEN_POLLS: i64 = 1 << 21;
/// In a larger loop a poll costs next to nothing.
const MAX_NODES: usize = 64;
/// In a shorter loop the test in front costs more than the polls.
const MIN_TRIPS: f32 = 3.0;

/// Guards that a small counted loop is short, so that it needs no poll.
pub fn spare_short_loop(before: &mut Preheader) -> Option<()> {
    let (counted, guess) = (before.counted()?, before.guess(Reason::ShortLoop)?);
    let (size, trips) = (before.nodes().count() + 1, before.natural.trips(before.graph));
    let max_trips = NODES_BETWEEN_POLLS / size as i64;
    if size > MAX_NODES
        || !(MIN_TRIPS..max_trips as f32 / 16.0).contains(&trips)
        || before.nodes().any(|node| matches!(node.op, Op::Call(_)))
    {
        return None;
    }
    let [first, last] = before.bounds(&counted, guess);
    let (high, low) = if counted.stride > 0 { (last, first) } else { (first, last) };
    let distance = before.binary(BinaryOp::Sub, high, low);
    before.guard_with(Condition::Le, distance, max_trips * counted.stride.abs(), guess);
    before.graph[before.natural.header].loop_state = None;
    Some(())
}

pub fn run(graph: &mut Graph) {
    for &block in &graph.order {
        if let Some(state) = graph.blocks[block].loop_state.take() {
            let poll = graph.nodes.push(Node::new(Op::Poll, Type::Void, &[]).with_state(state));
            graph.blocks[block].nodes.insert(0, poll);
        }
    }
}
