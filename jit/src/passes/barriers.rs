//! Removes the collector's barriers from stores into an object that was allocated with no safepoint since.
//!
//! Such an object is in eden, whose cards are never logged, and it is newer than any marking's snapshot, as marking
//! starts only in a pause. Both hold even if another thread has seen the object meanwhile. Polls are placed before this
//! pass.

use cranelift_entity::SecondaryMap;

use crate::ir::{Barriers, Block, Graph, Op, Value};

/// A longer array may be allocated outside eden.
const MAX_YOUNG_LENGTH: i64 = 1024;

pub fn run(graph: &mut Graph) {
    // A loop's latch is not visited before its header, so nothing is known there.
    let mut newest_after = SecondaryMap::<Block, Option<Value>>::with_capacity(graph.blocks.len());
    for &block in &graph.order {
        let arriving = graph[block].predecessors.iter().map(|&from| newest_after[from]);
        let mut newest = arriving.reduce(|a, b| a.filter(|_| a == b)).flatten();
        for &value in &graph.blocks[block].nodes {
            let node = &graph.nodes[value];
            match node.op {
                Op::New(_) => newest = Some(value),
                Op::NewArray(_) => {
                    newest = graph.as_integer(node.inputs[1]).filter(|&it| it <= MAX_YOUNG_LENGTH).map(|_| value)
                }
                Op::Store(access, _) if newest == Some(node.inputs[0]) => {
                    graph.nodes[value].op = Op::Store(access, Barriers::NONE);
                }
                op if op.is_safepoint() => newest = None,
                _ => {}
            }
        }
        newest_after[block] = newest;
    }
}
