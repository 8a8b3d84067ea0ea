//! The dominator tree.

use cranelift_entity::SecondaryMap;

use crate::ir::{Block, Graph};

pub struct Dominators {
    positions: SecondaryMap<Block, u32>,
    /// By position, where the block's subtree starts in a pre-order walk, and its size.
    subtrees: Vec<(u32, u32)>,
}

impl Dominators {
    pub fn new(graph: &Graph) -> Dominators {
        let count = graph.order.len();
        let mut positions = SecondaryMap::with_capacity(graph.blocks.len());
        for (position, &block) in graph.order.iter().enumerate() {
            positions[block] = position as u32;
        }
        // In a reducible graph the forward edges alone decide, so one pass is enough.
        let mut parents = vec![0; count];
        for (position, &block) in graph.order.iter().enumerate().skip(1) {
            let predecessors = graph[block].predecessors.iter().map(|&predecessor| positions[predecessor] as usize);
            let common = predecessors.filter(|&other| other < position).reduce(|mut a, mut b| {
                while a != b {
                    if a > b { a = parents[a] } else { b = parents[b] }
                }
                a
            });
            parents[position] = common.expect("a reachable block has a forward edge");
        }
        let mut subtrees = vec![(0, 1); count];
        for position in (1..count).rev() {
            subtrees[parents[position]].1 += subtrees[position].1;
        }
        let mut next_free = vec![1; count];
        for position in 1..count {
            let start = next_free[parents[position]];
            next_free[parents[position]] += subtrees[position].1;
            subtrees[position].0 = start;
            next_free[position] = start + 1;
        }
        Dominators { positions, subtrees }
    }

    /// Where the block is in [`Graph::order`].
    pub fn position(&self, block: Block) -> usize {
        self.positions[block] as usize
    }

    /// A block dominates itself.
    pub fn dominates(&self, above: Block, below: Block) -> bool {
        let (start, size) = self.subtrees[self.position(above)];
        self.subtrees[self.position(below)].0.wrapping_sub(start) < size
    }
}
