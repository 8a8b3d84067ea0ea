//! Basic blocks. They also end where a handler's range starts or ends, so a handler covers all of a block or none.

use crate::bytecode::{self, Instruction};
use crate::{Code, Handler};

pub(super) struct Blocks<'a> {
    code: &'a Code,
    /// Each block's first bci, ascending, and then the code's length.
    starts: Vec<usize>,
}

impl<'a> Blocks<'a> {
    pub fn new(code: &'a Code) -> Blocks<'a> {
        let mut starts = vec![0, code.bytecode.len()];
        for (_, instruction, next) in bytecode::instructions(&code.bytecode) {
            let before = starts.len();
            instruction.for_each_target(|target| starts.push(target as usize));
            if starts.len() > before || !instruction.falls_through() {
                starts.push(next);
            }
        }
        starts.extend(code.handlers.iter().flat_map(|entry| [entry.start, entry.end, entry.handler]).map(usize::from));
        starts.sort_unstable();
        starts.dedup();
        Blocks { code, starts }
    }

    pub fn count(&self) -> usize {
        self.starts.len() - 1
    }

    /// Each instruction of `block`, after its bci.
    pub fn instructions(&self, block: usize) -> impl Iterator<Item = (usize, Instruction<'a>)> + use<'a> {
        let range = self.starts[block]..self.starts[block + 1];
        bytecode::instructions_in(&self.code.bytecode, range).map(|(bci, instruction, _)| (bci, instruction))
    }

    pub fn last_instruction(&self, block: usize) -> Instruction<'a> {
        self.instructions(block).last().expect("a block is not empty").1
    }

    /// Calls `visit` with each block that can follow `block`, whose final instruction is `last`.
    pub fn for_each_successor(&self, block: usize, last: &Instruction, mut visit: impl FnMut(usize)) {
        last.for_each_target(|target| visit(self.starting_at(target as usize)));
        // The inliner needs liveness past a `jsr`. Old versions allow unreachable code to run off the end.
        if (last.falls_through() || matches!(last, Instruction::Jsr(_))) && block + 1 < self.count() {
            visit(block + 1);
        }
    }

    /// The blocks that catch what `block` throws.
    pub fn handlers(&self, block: usize) -> impl Iterator<Item = usize> {
        let covering = self.code.handlers.iter().filter(move |entry| entry.covers(self.starts[block]));
        covering.map(|entry| self.starting_at(entry.handler.into()))
    }

    fn starting_at(&self, bci: usize) -> usize {
        self.starts.partition_point(|&start| start < bci)
    }
}

/// Whether an entry of the exception table covers only code that cannot be reached.
pub(crate) fn has_dead_handler(code: &Code) -> bool {
    let blocks = Blocks::new(code);
    let (mut reached, mut pending) = (vec![false; blocks.count()], vec![0]);
    reached[0] = true;
    while let Some(block) = pending.pop() {
        let mut reach = |next: usize| pending.extend((!std::mem::replace(&mut reached[next], true)).then_some(next));
        blocks.for_each_successor(block, &blocks.last_instruction(block), &mut reach);
        blocks.handlers(block).for_each(reach);
    }
    let covered = |entry: &Handler| blocks.starting_at(entry.start.into())..blocks.starting_at(entry.end.into());
    code.handlers.iter().any(|entry| !reached[covered(entry)].contains(&true))
}
