//! Natural loops.

use cranelift_entity::SecondaryMap;

use super::Dominators;
use crate::ir::{Block, Graph};

pub struct Loop {
    pub header: Block,
    /// Its blocks in reverse post-order, those of inner loops included.
    pub blocks: Vec<Block>,
    pub is_innermost: bool,
}

pub struct Loops {
    /// Each loop comes after those inside it.
    pub all: Vec<Loop>,
    pub dominators: Dominators,
    headed: SecondaryMap<Block, Option<u32>>,
}

impl Loops {
    pub fn new(graph: &Graph) -> Loops {
        let dominators = Dominators::new(graph);
        let mut all = Vec::new();
        let mut headed = SecondaryMap::<Block, Option<u32>>::new();
        let mut last_seen_by = SecondaryMap::<Block, Option<Block>>::new();
        for &header in graph.order.iter().rev() {
            let is_latch = |&block: &Block| dominators.position(block) >= dominators.position(header);
            let mut pending: Vec<Block> = graph[header].predecessors.iter().copied().filter(is_latch).collect();
            if pending.is_empty() {
                continue;
            }
            let mut blocks = vec![header];
            last_seen_by[header] = Some(header);
            while let Some(block) = pending.pop() {
                if last_seen_by[block].replace(header) != Some(header) {
                    blocks.push(block);
                    pending.extend(&graph[block].predecessors);
                }
            }
            blocks.sort_unstable_by_key(|&block| dominators.position(block));
            let is_innermost = blocks.iter().all(|&block| headed[block].is_none());
            headed[header] = Some(all.len() as u32);
            all.push(Loop { header, blocks, is_innermost });
        }
        Loops { all, dominators, headed }
    }

    pub fn headed_by(&self, block: Block) -> Option<&Loop> {
        self.headed[block].map(|index| &self.all[index as usize])
    }

    pub fn contains(&self, natural: &Loop, block: Block) -> bool {
        let position = |&block: &Block| self.dominators.position(block);
        natural.blocks.binary_search_by_key(&position(&block), position).is_ok()
    }
}

/// The builder gives each header two predecessors, and passes keep it so: first the one from
/// outside the loop, then the one from inside.
impl Loop {
    pub fn preheader(&self, graph: &Graph) -> Block {
        graph[self.header].predecessors[0]
    }

    pub fn latch(&self, graph: &Graph) -> Block {
        graph[self.header].predecessors[1]
    }

    /// How many times the header runs, on average, each time that the loop is entered.
    pub fn trips(&self, graph: &Graph) -> f32 {
        graph[self.header].frequency / graph[self.preheader(graph)].frequency.max(f32::MIN_POSITIVE)
    }
}
