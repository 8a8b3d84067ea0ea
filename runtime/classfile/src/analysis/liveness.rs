//! Which local variables may still be read.

use std::collections::BTreeSet;
use std::ops::{BitOr, Range};

use super::bits::{self, SlotSet};
use super::blocks::Blocks;
use crate::Code;
use crate::bytecode::Instruction;

/// The locals that are live before each instruction. What a handler reads is live throughout the range that it
/// covers. A long or double counts as its first slot only.
#[derive(Clone, Debug)]
pub struct Liveness {
    width: usize,
    /// By bci, where the instruction's set starts in `sets`.
    offsets: Box<[u32]>,
    sets: Vec<u64>,
}

impl Liveness {
    pub fn compute(code: &Code) -> Liveness {
        Liveness::keeping(code, &[])
    }

    /// As if each of the `kept` locals were read by every instruction of its range.
    pub fn keeping(code: &Code, kept: &[(u16, Range<usize>)]) -> Liveness {
        let blocks = Blocks::new(code);
        let width = bits::words_for(code.max_locals.into());
        let mut solver = Solver {
            blocks: &blocks,
            kept,
            width,
            entries: vec![0; blocks.count() * width],
            live: vec![0; width],
            caught: vec![0; width],
            body: Vec::new(),
        };

        let mut predecessors = Vec::new();
        for block in 0..blocks.count() {
            let last = blocks.last_instruction(block);
            blocks.for_each_successor(block, &last, |successor| predecessors.push((successor, block)));
            predecessors.extend(blocks.handlers(block).map(|handler| (handler, block)));
        }
        predecessors.sort_unstable();
        predecessors.dedup();

        let mut pending: BTreeSet<usize> = (0..blocks.count()).collect();
        while let Some(block) = pending.pop_last() {
            solver.walk_back(block, |_, _| {});
            if bits::combine(&mut solver.entries[block * width..][..width], &solver.live, u64::bitor) {
                let edges = &predecessors[predecessors.partition_point(|edge| edge.0 < block)..];
                pending.extend(edges.iter().take_while(|edge| edge.0 == block).map(|edge| edge.1));
            }
        }

        let mut result = Liveness { width, offsets: vec![0; code.bytecode.len()].into(), sets: vec![0; width] };
        let mut offset = 0;
        for block in 0..blocks.count() {
            solver.walk_back(block, |bci, live| {
                offset = bits::share(&mut result.sets, offset, live);
                result.offsets[bci] = offset;
            });
        }
        result
    }

    pub fn is_live(&self, bci: usize, local: usize) -> bool {
        self.at(bci).contains(local)
    }

    /// All the locals that are live before the instruction at `bci`.
    pub fn at(&self, bci: usize) -> SlotSet<'_> {
        SlotSet(&self.sets[self.offsets[bci] as usize..][..self.width])
    }
}

struct Solver<'a> {
    blocks: &'a Blocks<'a>,
    kept: &'a [(u16, Range<usize>)],
    width: usize,
    /// What is known to be live on entry to each block.
    entries: Vec<u64>,
    live: Vec<u64>,
    /// What the current block's handlers need.
    caught: Vec<u64>,
    body: Vec<(usize, Instruction<'a>)>,
}

impl Solver<'_> {
    /// Shows `visit` what is live before each instruction of `block`, last first, and leaves the last set in `live`.
    fn walk_back(&mut self, block: usize, mut visit: impl FnMut(usize, &[u64])) {
        let Solver { blocks, kept, width, entries, live, caught, body } = self;
        let entry = |block: usize| &entries[block * *width..][..*width];
        body.clear();
        body.extend(blocks.instructions(block));
        live.fill(0);
        blocks.for_each_successor(block, &body[body.len() - 1].1, |successor| {
            bits::combine(live, entry(successor), u64::bitor);
        });
        caught.fill(0);
        for handler in blocks.handlers(block) {
            bits::combine(caught, entry(handler), u64::bitor);
        }
        bits::combine(live, caught, u64::bitor);

        for &(bci, instruction) in body.iter().rev() {
            match instruction {
                Instruction::Load(_, local) | Instruction::Increment(local, _) | Instruction::Ret(local) => {
                    bits::assign(live, local.into(), true)
                }
                Instruction::Store(kind, local) => {
                    for slot in usize::from(local)..usize::from(local) + kind.slots() {
                        bits::assign(live, slot, SlotSet(caught).contains(slot));
                    }
                }
                _ => {}
            }
            kept.iter().filter(|it| it.1.contains(&bci)).for_each(|it| bits::assign(live, it.0.into(), true));
            visit(bci, live);
        }
    }
}
