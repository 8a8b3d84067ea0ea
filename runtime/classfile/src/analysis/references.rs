//! Which slots of an interpreter frame hold references.
//!
//! A slot counts if it holds one on every path to the instruction, whether or not it will be read again. So a slot
//! that counts also counted at the previous instruction, unless that one wrote it, and the collector has kept it valid.

use std::collections::BTreeSet;
use std::ops::BitAnd;

use super::bits::{self, SlotSet};
use super::blocks::Blocks;
use crate::bytecode::Instruction;
use crate::{Code, ConstantPool, Kind, Name, Type, descriptor};

#[derive(Clone, Debug)]
pub struct ReferenceFrames {
    local_words: usize,
    /// By bci; `None` where no reachable instruction starts.
    rows: Box<[Option<Row>]>,
    sets: Vec<u64>,
}

/// One instruction's stack depth, and where its two sets start in `sets`.
#[derive(Clone, Copy, Debug, Default)]
struct Row {
    locals: u32,
    stack: u32,
    depth: u16,
}

/// The frame before one instruction. An object whose constructor has not yet run counts as a reference.
#[derive(Clone, Copy, Debug)]
pub struct FrameShape<'a> {
    locals: SlotSet<'a>,
    stack: SlotSet<'a>,
    depth: usize,
}

impl<'a> FrameShape<'a> {
    /// In slots: a long or double takes two.
    pub fn stack_depth(&self) -> usize {
        self.depth
    }

    pub fn local_is_reference(&self, local: usize) -> bool {
        self.locals.contains(local)
    }

    pub fn reference_locals(&self) -> SlotSet<'a> {
        self.locals
    }

    /// Slot 0 is the bottom of the stack.
    pub fn reference_stack_slots(&self) -> SlotSet<'a> {
        self.stack
    }
}

impl ReferenceFrames {
    pub fn compute(code: &Code, pool: &ConstantPool, descriptor: &Name, is_static: bool) -> ReferenceFrames {
        let blocks = Blocks::new(code);
        let mut frame = Frame::on_entry(code, descriptor, is_static);
        let mut entries = Entries::new(blocks.count(), frame.words.len());
        entries.merge(0, &frame);

        let mut caught = frame.clone();
        while let Some(block) = entries.pending.pop_first() {
            entries.load(block, &mut frame);
            caught.words.copy_from_slice(&frame.words);
            let mut last = Instruction::Nop;
            for (_, instruction) in blocks.instructions(block) {
                // A store reaches the handlers only if another instruction of the range follows it.
                if let Instruction::Store(..) = last {
                    bits::combine(&mut caught.words, frame.locals(), u64::bitand);
                }
                frame.execute(instruction, pool);
                last = instruction;
            }
            blocks.for_each_successor(block, &last, |successor| entries.merge(successor, &frame));
            caught.hold_only_an_exception();
            blocks.handlers(block).for_each(|handler| entries.merge(handler, &caught));
        }

        let mut rows = vec![None; code.bytecode.len()].into_boxed_slice();
        let mut sets = Vec::new();
        let mut row = Row::default();
        for block in (0..blocks.count()).filter(|&block| entries.depths[block].is_some()) {
            entries.load(block, &mut frame);
            for (bci, instruction) in blocks.instructions(block) {
                row = Row {
                    locals: bits::share(&mut sets, row.locals, frame.locals()),
                    stack: bits::share(&mut sets, row.stack, frame.stack()),
                    depth: frame.depth as u16,
                };
                rows[bci] = Some(row);
                frame.execute(instruction, pool);
            }
        }
        ReferenceFrames { local_words: frame.local_words, rows, sets }
    }

    pub fn is_reachable(&self, bci: usize) -> bool {
        self.rows[bci].is_some()
    }

    /// The frame before the instruction at `bci`; an empty one if that is unreachable.
    pub fn at(&self, bci: usize) -> FrameShape<'_> {
        let Some(row) = self.rows[bci] else {
            return FrameShape { locals: SlotSet(&[]), stack: SlotSet(&[]), depth: 0 };
        };
        let set = |offset: u32, words: usize| SlotSet(&self.sets[offset as usize..][..words]);
        let depth = usize::from(row.depth);
        FrameShape { locals: set(row.locals, self.local_words), stack: set(row.stack, bits::words_for(depth)), depth }
    }
}

/// The locals' bits and then, from a word boundary, the stack's. Bits above the stack's top are clear.
#[derive(Clone)]
struct Frame {
    words: Vec<u64>,
    local_words: usize,
    depth: usize,
}

impl Frame {
    fn on_entry(code: &Code, descriptor: &Name, is_static: bool) -> Frame {
        let local_words = bits::words_for(code.max_locals.into());
        let mut words = vec![0; local_words + bits::words_for(usize::from(code.max_stack).max(1))];
        let receiver = (!is_static).then_some(Type::Reference);
        let mut slot = 0;
        for parameter in receiver.into_iter().chain(descriptor::parameters(descriptor).map(|name| Type::of(name))) {
            bits::assign(&mut words, slot, parameter == Type::Reference);
            slot += parameter.slots();
        }
        Frame { words, local_words, depth: 0 }
    }

    fn locals(&self) -> &[u64] {
        &self.words[..self.local_words]
    }

    fn stack(&self) -> &[u64] {
        &self.words[self.local_words..][..bits::words_for(self.depth)]
    }

    fn push(&mut self, is_reference: bool) {
        bits::assign(&mut self.words[self.local_words..], self.depth, is_reference);
        self.depth += 1;
    }

    fn pop(&mut self) -> bool {
        self.depth -= 1;
        let stack = &mut self.words[self.local_words..];
        let is_reference = SlotSet(stack).contains(self.depth);
        bits::assign(stack, self.depth, false);
        is_reference
    }

    fn hold_only_an_exception(&mut self) {
        self.words[self.local_words..].fill(0);
        self.depth = 0;
        self.push(true);
    }

    fn execute(&mut self, instruction: Instruction, pool: &ConstantPool) {
        match instruction {
            Instruction::Stack(op) => {
                let (count, order) = op.shuffle();
                let mut popped = [false; 4];
                popped[..count].iter_mut().rev().for_each(|slot| *slot = self.pop());
                order.iter().for_each(|&index| self.push(popped[index]));
            }
            Instruction::Store(kind, local) => {
                for slot in usize::from(local)..usize::from(local) + kind.slots() {
                    let is_reference = self.pop();
                    bits::assign(&mut self.words, slot, is_reference);
                }
            }
            _ => {
                let (popped, pushed) = instruction.stack_effect(pool);
                for _ in 0..popped {
                    self.pop();
                }
                for _ in 0..pushed.map_or(0, Kind::slots) {
                    self.push(pushed == Some(Kind::Reference));
                }
            }
        }
    }
}

/// The frame on entry to each block reached so far.
struct Entries {
    words: Vec<u64>,
    depths: Vec<Option<usize>>,
    /// The blocks whose entry frame changed since they were last walked.
    pending: BTreeSet<usize>,
}

impl Entries {
    fn new(blocks: usize, width: usize) -> Entries {
        Entries { words: vec![u64::MAX; blocks * width], depths: vec![None; blocks], pending: BTreeSet::new() }
    }

    fn merge(&mut self, block: usize, frame: &Frame) {
        let width = frame.words.len();
        let is_new = self.depths[block].replace(frame.depth).is_none();
        if bits::combine(&mut self.words[block * width..][..width], &frame.words, u64::bitand) || is_new {
            self.pending.insert(block);
        }
    }

    fn load(&self, block: usize, frame: &mut Frame) {
        let width = frame.words.len();
        frame.words.copy_from_slice(&self.words[block * width..][..width]);
        frame.depth = self.depths[block].expect("the block has been reached");
    }
}
