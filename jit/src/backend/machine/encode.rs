//! Writes the blocks out, each jump in the shortest form that reaches.

use super::{BlockIndex, Draft, Exit, Listing, Operand};
use crate::backend::link::Relocation;

/// The finished code.
pub struct Encoded {
    pub bytes: Vec<u8>,
    pub relocations: Vec<Relocation>,
    /// Where the stack check ends.
    pub body: u32,
    /// Where the detours start.
    pub detours: u32,
    /// Where the instructions end.
    pub constants: u32,
    /// For each instruction that was read, by origin.
    moves: Vec<Move>,
}

#[derive(Clone, Copy)]
struct Move {
    origin: u32,
    original_len: u8,
    len: u8,
    offset: Option<u32>,
}

impl Encoded {
    /// Where the instruction that had a byte at `origin` starts and ends now, unless it was unreachable.
    pub fn moved(&self, origin: u32) -> Option<(u32, u32)> {
        let found = self.moves[self.moves.partition_point(|it| it.origin <= origin).checked_sub(1)?];
        let offset = found.offset.filter(|_| origin < found.origin + u32::from(found.original_len))?;
        Some((offset, offset + u32::from(found.len)))
    }

    /// The origin and the offset of each instruction that was written.
    pub fn instructions(&self) -> impl Iterator<Item = (u32, u32)> {
        self.moves.iter().filter_map(|it| Some((it.origin, it.offset?)))
    }

    /// Where each instruction lies, jumps aside.
    pub fn spans(&self) -> impl Iterator<Item = std::ops::Range<usize>> {
        self.moves.iter().filter_map(|it| Some(it.offset? as usize..it.offset? as usize + usize::from(it.len)))
    }

    /// `starts` has the offset of each block.
    fn write_block(&mut self, listing: &Listing, block: BlockIndex, starts: &[u32], draft: &Draft, data: &mut Data) {
        let block = &listing.blocks[block as usize];
        for index in block.instructions.clone() {
            let (instruction, offset) = (&listing.instructions[index], self.bytes.len() as u32);
            self.moves[index].offset = Some(offset);
            self.bytes.extend(instruction.bytes());
            match instruction.operand {
                _ if instruction.len == 0 => {}
                Operand::Data { at, origin } => data.uses.push((offset + u32::from(at), self.bytes.len(), origin)),
                Operand::Outside { at, index } => {
                    self.relocations.push(draft.relocations[index as usize].moved_to(offset + u32::from(at)));
                }
                _ => {}
            }
        }
        if let Exit::Table { origin, targets } = &block.exit {
            let table = self.bytes.len() as u32;
            data.tables.push((*origin, table));
            self.bytes.extend(targets.iter().flat_map(|&it| starts[it as usize].wrapping_sub(table).to_le_bytes()));
        }
    }

    /// Ends the code with the constants that it uses, and points each use of data at its new place.
    fn write_constants(&mut self, data: &Data, draft: &Draft) {
        let end = self.bytes.len() as u32;
        let table_at = |origin| data.tables.iter().find(|table| table.0 == origin).map(|table| table.1);
        let constants = data.uses.iter().map(|it| it.2).filter(|&origin| table_at(origin).is_none()).min();
        let mut shift = 0;
        if let Some(first) = constants {
            // They keep their alignment, which counts from the start of Cranelift's code.
            let padding = (first - draft.body.start).wrapping_sub(end) % draft.constant_alignment;
            self.bytes.resize((end + padding) as usize, 0xCC);
            self.bytes.extend(&draft.bytes[first as usize..draft.body.end as usize]);
            shift = (end + padding).wrapping_sub(first);
        }
        for &(at, next, origin) in &data.uses {
            let target = table_at(origin).unwrap_or(origin.wrapping_add(shift));
            self.bytes[at as usize..][..4].copy_from_slice(&target.wrapping_sub(next as u32).to_le_bytes());
        }
    }
}

/// The constants and jump tables that the code written so far refers to.
#[derive(Default)]
struct Data {
    /// The place of each displacement to data, where its instruction ends, and the data's origin.
    uses: Vec<(u32, usize, u32)>,
    /// Each table's origin and offset.
    tables: Vec<(u32, u32)>,
}

enum Piece {
    /// The block's instructions and its table, which take so many bytes.
    Block(BlockIndex, u32),
    Jump {
        condition: Option<u8>,
        target: BlockIndex,
        is_short: bool,
    },
}

impl Piece {
    fn len(&self) -> u32 {
        match *self {
            Piece::Block(_, len) => len,
            Piece::Jump { is_short: true, .. } => 2,
            Piece::Jump { condition, .. } => 5 + u32::from(condition.is_some()),
        }
    }
}

/// Each trap goes into the first gap in the flow after its guard, where a short jump is likely to reach it.
fn pieces(listing: &Listing, order: &[BlockIndex], draft: &Draft) -> Vec<Piece> {
    let mut pieces = Vec::with_capacity(3 * order.len());
    let is_trap = |block: BlockIndex| listing.blocks[block as usize].is_trap();
    let mut seen = vec![false; listing.blocks.len()];
    let mut traps: Vec<_> = draft.handlers().map(|origin| listing.block_at(origin)).filter(|&it| is_trap(it)).collect();
    for (position, &block) in order.iter().enumerate() {
        let (exit, next) = (&listing.blocks[block as usize].exit, order.get(position + 1).copied());
        let table_bytes = if let Exit::Table { targets, .. } = exit { 4 * targets.len() as u32 } else { 0 };
        let bytes: u32 = listing.instructions_of(block).map(|instruction| u32::from(instruction.len)).sum();
        pieces.push(Piece::Block(block, bytes + table_bytes));
        traps.extend(exit.targets().filter(|&target| is_trap(target)));
        let mut jump = |condition, target| pieces.push(Piece::Jump { condition, target, is_short: draft.tightens });
        let last = match *exit {
            Exit::Jump(target) => Some(target),
            // If neither follows, the conditional jump is the one that leads back.
            Exit::Branch { condition, taken, other }
                if Some(taken) == next || (Some(other) != next && other <= block) =>
            {
                jump(Some(condition ^ 1), other);
                Some(taken)
            }
            Exit::Branch { condition, taken, other } => {
                jump(Some(condition), taken);
                Some(other)
            }
            _ => None,
        };
        if last.is_none() || last != next {
            last.inspect(|&target| jump(None, target));
            let unplaced = traps.drain(..).filter(|&trap| !std::mem::replace(&mut seen[trap as usize], true));
            pieces.extend(unplaced.map(|trap| Piece::Block(trap, 1)));
        }
    }
    pieces
}

/// Lengthens jumps until all reach. Returns each block's offset, and the length of them all.
fn relax(pieces: &mut [Piece], block_count: usize) -> (Vec<u32>, u32) {
    let mut starts = vec![0; block_count];
    loop {
        let mut end = 0;
        for piece in &*pieces {
            if let Piece::Block(block, _) = *piece {
                starts[block as usize] = end;
            }
            end += piece.len();
        }
        let (mut offset, mut grew) = (0, false);
        for piece in &mut *pieces {
            offset += piece.len();
            if let Piece::Jump { target, is_short: is_short @ true, .. } = piece
                && i8::try_from(starts[*target as usize].wrapping_sub(offset) as i32).is_err()
            {
                (*is_short, grew) = (false, true);
            }
        }
        if !grew {
            return (starts, end);
        }
    }
}

pub(super) fn encode(listing: &Listing, order: &[BlockIndex], draft: &Draft) -> Encoded {
    let mut pieces = pieces(listing, order, draft);
    let (starts, end) = relax(&mut pieces, listing.blocks.len());
    let moves = listing.instructions.iter();
    let moves = moves.map(|it| Move { origin: it.origin, original_len: it.original_len, len: it.len, offset: None });
    let first_detour = order.iter().find(|&&block| listing.blocks[block as usize].origin >= draft.body.end);
    let mut out = Encoded {
        bytes: Vec::with_capacity(end as usize),
        relocations: Vec::new(),
        body: draft.body.start,
        detours: first_detour.map_or(end, |&block| starts[block as usize]),
        constants: end,
        moves: moves.collect(),
    };
    let mut data = Data::default();
    for piece in &pieces {
        let offset = out.bytes.len() as u32;
        match *piece {
            Piece::Block(block, _) => out.write_block(listing, block, &starts, draft, &mut data),
            Piece::Jump { condition, target, is_short } => {
                let displacement = starts[target as usize].wrapping_sub(offset + piece.len()).to_le_bytes();
                match (condition, is_short) {
                    (Some(condition), true) => out.bytes.push(0x70 | condition),
                    (Some(condition), false) => out.bytes.extend([0x0F, 0x80 | condition]),
                    (None, _) => out.bytes.push(if is_short { 0xEB } else { 0xE9 }),
                }
                out.bytes.extend(&displacement[..if is_short { 1 } else { 4 }]);
            }
        }
    }
    out.write_constants(&data, draft);
    out
}
