//! Reads the reachable machine code into blocks.

use iced_x86::{Decoder, DecoderOptions, InstructionInfoFactory, OpKind, Register};
use vm::compiled::INVALID_OPCODE;

use super::effects::{Effect, RAX, effect_of};
use super::{Block, Draft, Exit, Instruction, Listing, MAX_INSTRUCTION_BYTES, Operand};

// What is known of each byte.
const DECODED: u8 = 1;
const STARTS_BLOCK: u8 = 2;

struct Reader<'a> {
    draft: &'a Draft<'a>,
    decoder: Decoder<'a>,
    info: InstructionInfoFactory,
    marks: Vec<u8>,
    pending: Vec<u32>,
    instructions: Vec<Instruction>,
    /// By the origin of the instruction that ends the block. Their targets are origins too, as yet.
    exits: Vec<(u32, Exit)>,
}

pub(super) fn decode(draft: &Draft) -> Listing {
    let mut reader = Reader {
        draft,
        decoder: Decoder::new(64, draft.bytes, DecoderOptions::NONE),
        info: InstructionInfoFactory::new(),
        marks: vec![0; draft.bytes.len()],
        pending: Vec::new(),
        instructions: Vec::with_capacity(draft.bytes.len() / 3),
        exits: Vec::new(),
    };
    draft.handlers().chain([0]).for_each(|origin| reader.reach(origin));
    while let Some(origin) = reader.pending.pop() {
        reader.read_run(origin);
    }
    reader.into_listing()
}

fn word_at(draft: &Draft, origin: u32) -> u32 {
    u32::from_le_bytes(*draft.bytes[origin as usize..].first_chunk().expect("the word is in the code"))
}

impl Reader<'_> {
    fn reach(&mut self, origin: u32) {
        self.marks[origin as usize] |= STARTS_BLOCK;
        self.pending.push(origin);
    }

    /// Reads until the flow of control leaves, or meets what was read before.
    fn read_run(&mut self, mut origin: u32) {
        while self.marks[origin as usize] & DECODED == 0 {
            self.marks[origin as usize] |= DECODED;
            let (instruction, exit) = self.read(origin);
            self.instructions.push(instruction);
            if let Some(exit) = exit {
                // What comes next in the draft is read first, which leaves little to sort.
                let first = self.pending.len();
                exit.targets().for_each(|target| self.reach(target));
                self.pending[first..].reverse();
                return self.exits.push((origin, exit));
            }
            origin += u32::from(instruction.original_len);
        }
    }

    fn read(&mut self, origin: u32) -> (Instruction, Option<Exit>) {
        let bytes = &self.draft.bytes[origin as usize..];
        let replaced = |original_len: u8, by: &[u8]| Instruction::new(origin, original_len, by);
        let draft = self.draft;
        let target = |len: u32| (origin + len).wrapping_add(word_at(draft, origin + len - 4));
        match *bytes {
            [INVALID_OPCODE, ..] => (replaced(1, &[INVALID_OPCODE]), Some(Exit::Trap)),
            [0x0F, 0x0B, ..] => (replaced(2, &[INVALID_OPCODE]), Some(Exit::Trap)), // ud2
            [0xC3, ..] => (
                Instruction { effect: Effect { reads: RAX, ..Effect::default() }, ..replaced(1, &[0xC3]) },
                Some(Exit::Stop),
            ), // ret
            [0xE9, ..] => (replaced(5, &[]), Some(Exit::Jump(target(5)))),
            // The jump of the stack check leads outside.
            [0x0F, opcode @ 0x80..=0x8F, ..] if origin >= self.draft.body.start => {
                (replaced(6, &[]), Some(Exit::Branch { condition: opcode & 15, taken: target(6), other: origin + 6 }))
            }
            [0xFF, 0xE0..=0xE7, ..] => (self.read_other(origin), Some(self.read_table(origin + 2))), // jmp register
            [0x41, 0xFF, 0xE0..=0xE7, ..] => (self.read_other(origin), Some(self.read_table(origin + 3))),
            _ => (self.read_other(origin), None),
        }
    }

    fn read_table(&self, origin: u32) -> Exit {
        let spans = self.draft.spans;
        let end = spans[spans.partition_point(|span| span.range.end < origin)].range.end;
        Exit::Table {
            origin,
            targets: (origin..end).step_by(4).map(|at| origin.wrapping_add(word_at(self.draft, at))).collect(),
        }
    }

    fn read_other(&mut self, origin: u32) -> Instruction {
        self.decoder.set_position(origin as usize).expect("the origin is in the code");
        self.decoder.set_ip(origin.into());
        let decoded = self.decoder.decode();
        assert!(!decoded.is_invalid(), "Cranelift's instruction at {origin} can be decoded");
        let len = decoded.len() as u8;
        let mut bytes = [0; MAX_INSTRUCTION_BYTES];
        bytes[..len.into()].copy_from_slice(&self.draft.bytes[origin as usize..][..len.into()]);

        let offsets = || self.decoder.get_constant_offsets(&decoded);
        let operand = match decoded.memory_base() {
            Register::RIP => {
                Operand::Data { at: offsets().displacement_offset() as u8, origin: decoded.memory_displacement32() }
            }
            // An EVEX instruction scales a short displacement.
            Register::RSP if decoded.memory_index() == Register::None && bytes[0] != 0x62 => {
                let offsets = offsets();
                let end = len - offsets.immediate_size() as u8;
                let at = end - offsets.displacement_size() as u8 - 2;
                Operand::Stack { at, end, displacement: decoded.memory_displacement32() as i32 }
            }
            _ if decoded.op0_kind() == OpKind::NearBranch64 || decoded.op1_kind() == OpKind::Immediate64 => {
                let relocations = self.draft.relocations;
                let index = relocations.partition_point(|relocation| relocation.offset < origin);
                let inside = relocations.get(index).filter(|relocation| relocation.offset < origin + u32::from(len));
                assert!(inside.is_some() || decoded.op0_kind() != OpKind::NearBranch64, "jumps have 32 bits");
                inside.map_or(Operand::None, |it| Operand::Outside {
                    at: (it.offset - origin) as u8,
                    index: index as u32,
                })
            }
            _ => Operand::None,
        };
        let effect =
            effect_of(&decoded, self.draft.body.contains(&origin).then_some(self.draft.frame_bytes), &mut self.info);
        Instruction { origin, original_len: len, len, bytes, operand, effect }
    }

    fn into_listing(self) -> Listing {
        let Reader { draft, marks, mut instructions, mut exits, .. } = self;
        instructions.sort_by_key(|instruction| instruction.origin);
        exits.sort_by_key(|exit| exit.0);
        let (mut exits, mut spans) = (exits.into_iter().peekable(), draft.spans.iter().peekable());
        let (mut blocks, mut first, mut frequency) = (Vec::new(), 0, None);
        for (index, instruction) in instructions.iter().enumerate() {
            while spans.next_if(|span| span.range.end <= instruction.origin).is_some() {}
            let span = spans.peek().filter(|span| span.range.start <= instruction.origin);
            frequency = frequency.or(span.and_then(|span| span.frequency));
            let next = instruction.origin + u32::from(instruction.original_len);
            let exit = match exits.next_if(|exit| exit.0 == instruction.origin) {
                // A trap after other instructions is not to be moved by itself.
                Some((_, Exit::Trap)) if index > first => Exit::Stop,
                Some((_, exit)) => exit,
                None if marks[next as usize] & STARTS_BLOCK != 0 => Exit::Jump(next),
                None => continue,
            };
            let origin = instructions[first].origin;
            blocks.push(Block { origin, instructions: first..index + 1, exit, frequency: frequency.take() });
            first = index + 1;
        }
        let origins: Vec<_> = blocks.iter().map(|block| block.origin).collect();
        for block in &mut blocks {
            block.exit.retarget(|target| origins.partition_point(|&origin| origin < target) as u32);
        }
        Listing { instructions, blocks }
    }
}
