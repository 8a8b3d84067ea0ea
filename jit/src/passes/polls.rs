//! Gives each loop that still has its state a safepoint poll. Passes take the state from a loop that needs none.

use crate::ir::{Graph, Node, Op, Type};

pub fn run(graph: &mut Graph) {
    for &block in &graph.order {
        if let Some(state) = graph.blocks[block].loop_state.take() {
            let poll = graph.nodes.push(Node::new(Op::Poll, Type::Void, &[]).with_state(state));
            graph.blocks[block].nodes.insert(0, poll);
        }
    }
}
