//! A last pass over the machine code, which is read back into blocks (`decode`) and written out again (`encode`).
//!
//! The code needs one step between: Cranelift cannot address memory from the pinned register, nor call through
//! memory (`placeholders`). The others only make it about a quarter smaller, and `-XX:-TightenCode` leaves them out:
//! needless spills and reloads go (`copies`); single instructions and pairs get shorter forms (`peephole`); the blocks
//! are ordered by frequency (`layout`), as Cranelift reports no value's place in a block that it knows to be cold; and
//! jumps, which it encodes with 32 bits, get the shortest form.
//!
//! No register or slot that a site names changes its value at that site, so the places found earlier stay true.

mod copies;
mod decode;
mod effects;
mod encode;
mod layout;
mod peephole;
mod placeholders;

use std::ops::Range;

use effects::Effect;
pub use effects::{Locations, argument_registers, locations_of};
pub use encode::Encoded;
pub use placeholders::thread_displacement;

use smallvec::SmallVec;

use super::link::Relocation;

/// The code as Cranelift and `assemble` left it. An offset in it is called an *origin*.
pub struct Draft<'a> {
    pub bytes: &'a [u8],
    /// Cranelift's part. Its constants are at its end, and the detours follow.
    pub body: Range<u32>,
    pub frame_bytes: u32,
    /// At most 16, as the code's address is a multiple of no more.
    pub constant_alignment: u32,
    /// Sorted by offset.
    pub relocations: &'a [Relocation],
    /// Sorted by origin.
    pub sites: &'a [SiteUse],
    /// The slots in which calls pass arguments.
    pub outgoing: Locations,
    /// Sorted. A jump table ends with its span.
    pub spans: &'a [Span],
    /// Whether to make the rewrites that the code can do without.
    pub tightens: bool,
}

/// What the runtime does at a site.
#[derive(Clone, Copy)]
pub struct SiteUse {
    /// Of any byte of its instruction.
    pub origin: u32,
    /// What its record names, and the registers in which a call passes arguments.
    pub named: Locations,
    /// Those that the collector updates.
    pub references: Locations,
    /// Where an exception enters.
    pub handler: Option<u32>,
}

impl Draft<'_> {
    fn handlers(&self) -> impl Iterator<Item = u32> {
        self.sites.iter().filter_map(|site| site.handler)
    }
}

/// Code that came from one block of the graph.
pub struct Span {
    pub range: Range<u32>,
    /// Zero if it is cold; `None` for moves that the register allocator put on an edge.
    pub frequency: Option<f32>,
}

const MAX_INSTRUCTION_BYTES: usize = 15;
const REX: u8 = 0x40;
const REX_B: u8 = 1;

/// Any instruction but a jump to a fixed place in the method.
#[derive(Clone, Copy)]
struct Instruction {
    origin: u32,
    original_len: u8,
    len: u8,
    bytes: [u8; MAX_INSTRUCTION_BYTES],
    operand: Operand,
    effect: Effect,
}

/// An operand that needs attention. `at` counts bytes into the instruction.
#[derive(Clone, Copy)]
enum Operand {
    None,
    /// `[rsp + displacement]`, whose ModRM byte is `at`, and whose encoding ends at `end`.
    Stack {
        at: u8,
        end: u8,
        displacement: i32,
    },
    /// The displacement from the next instruction to a constant or a jump table.
    Data {
        at: u8,
        origin: u32,
    },
    /// One of the draft's relocations.
    Outside {
        at: u8,
        index: u32,
    },
}

type BlockIndex = u32;

#[derive(Clone)]
enum Exit {
    /// It returns, or never goes on.
    Stop,
    /// It is one invalid instruction.
    Trap,
    Jump(BlockIndex),
    /// The condition is the low half of the opcode.
    Branch {
        condition: u8,
        taken: BlockIndex,
        other: BlockIndex,
    },
    /// Its last instruction jumps through the table that follows it.
    Table {
        origin: u32,
        targets: Box<[BlockIndex]>,
    },
}

struct Block {
    origin: u32,
    instructions: Range<usize>,
    exit: Exit,
    frequency: Option<f32>,
}

/// The blocks are in the order of their origins. An instruction that was dropped has no length.
struct Listing {
    instructions: Vec<Instruction>,
    blocks: Vec<Block>,
}

/// The ModRM byte `modrm` with `[base + displacement]` for its memory operand, and the displacement. The base is one
/// that needs no SIB byte.
fn based_on(modrm: u8, base: u8, displacement: i32) -> SmallVec<[u8; 5]> {
    let (mode, size) = if i8::try_from(displacement).is_ok() { (0x40, 1) } else { (0x80, 4) };
    [mode | modrm & 0x38 | base].into_iter().chain(displacement.to_le_bytes().into_iter().take(size)).collect()
}

impl Instruction {
    /// One with no operand that needs attention, and no effect.
    fn new(origin: u32, original_len: u8, bytes: &[u8]) -> Instruction {
        let (operand, effect) = (Operand::None, Effect::default());
        let mut new = Instruction { origin, original_len, len: 0, bytes: [0; _], operand, effect };
        new.set(&[bytes]);
        new
    }

    fn bytes(&self) -> &[u8] {
        &self.bytes[..self.len.into()]
    }

    fn set(&mut self, parts: &[&[u8]]) {
        self.len = 0;
        for part in parts {
            self.bytes[self.len.into()..][..part.len()].copy_from_slice(part);
            self.len += part.len() as u8;
        }
    }
}

impl Block {
    fn is_trap(&self) -> bool {
        matches!(self.exit, Exit::Trap)
    }
}

impl Exit {
    fn targets(&self) -> impl Iterator<Item = BlockIndex> {
        let (direct, table) = match *self {
            Exit::Stop | Exit::Trap => ([None, None], &[][..]),
            Exit::Jump(target) => ([Some(target), None], &[][..]),
            Exit::Branch { taken, other, .. } => ([Some(other), Some(taken)], &[][..]),
            Exit::Table { ref targets, .. } => ([None, None], &targets[..]),
        };
        direct.into_iter().flatten().chain(table.iter().copied())
    }

    fn retarget(&mut self, new: impl Fn(BlockIndex) -> BlockIndex) {
        match self {
            Exit::Stop | Exit::Trap => {}
            Exit::Jump(target) => *target = new(*target),
            Exit::Branch { taken, other, .. } => (*taken, *other) = (new(*taken), new(*other)),
            Exit::Table { targets, .. } => targets.iter_mut().for_each(|target| *target = new(*target)),
        }
    }
}

impl Listing {
    fn block_at(&self, origin: u32) -> BlockIndex {
        self.blocks.partition_point(|block| block.origin < origin) as BlockIndex
    }

    fn instructions_of(&self, block: BlockIndex) -> impl DoubleEndedIterator<Item = &Instruction> {
        let range = self.blocks[block as usize].instructions.clone();
        self.instructions[range].iter().filter(|instruction| instruction.len != 0)
    }
}

pub fn rewrite(draft: &Draft) -> Encoded {
    let mut listing = decode::decode(draft);
    placeholders::replace(&mut listing, draft);
    let order = if draft.tightens {
        let live_in = copies::remove_needless(&mut listing, draft);
        peephole::improve(&mut listing, draft, &live_in);
        layout::order(&mut listing, draft)
    } else {
        (0..listing.blocks.len() as BlockIndex).filter(|&block| !listing.blocks[block as usize].is_trap()).collect()
    };
    encode::encode(&listing, &order, draft)
}
