//! Dominance, computed as blocks are visited in reverse post-order.

use cranelift_entity::SecondaryMap;

use crate::ir::Block;

pub struct Scope {
    /// For each block entered, its immediate dominator and its depth in the tree.
    tree: SecondaryMap<Block, Option<(Block, u32)>>,
    /// The dominators of the current block, by depth; the last is that block.
    path: Vec<Block>,
}

impl Scope {
    pub fn new(entry: Block) -> Scope {
        let mut tree = SecondaryMap::new();
        tree[entry] = Some((entry, 0));
        Scope { tree, path: vec![entry] }
    }

    pub fn current(&self) -> Block {
        self.path[self.path.len() - 1]
    }

    pub fn has_entered(&self, block: Block) -> bool {
        self.tree[block].is_some()
    }

    /// Whether `block` dominates the current block.
    pub fn holds(&self, block: Block) -> bool {
        self.path.get(self.depth(block)) == Some(&block)
    }

    pub fn enter(&mut self, block: Block, forward_predecessors: &[Block]) {
        let common = forward_predecessors.iter().copied().reduce(|mut a, mut b| {
            while a != b {
                if self.depth(a) > self.depth(b) { a = self.parent(a) } else { b = self.parent(b) }
            }
            a
        });
        let parent = common.expect("a reachable block has a forward edge");
        self.tree[block] = Some((parent, self.depth(parent) as u32 + 1));
        self.resume(block);
    }

    pub fn resume(&mut self, mut block: Block) {
        let kept = self.path.len().min(self.depth(block) + 1);
        self.path.resize(self.depth(block) + 1, block);
        while self.depth(block) >= kept || !self.holds(block) {
            let depth = self.depth(block);
            self.path[depth] = block;
            block = self.parent(block);
        }
    }

    fn parent(&self, block: Block) -> Block {
        self.tree[block].expect("the block was entered").0
    }

    fn depth(&self, block: Block) -> usize {
        self.tree[block].expect("the block was entered").1 as usize
    }
}
