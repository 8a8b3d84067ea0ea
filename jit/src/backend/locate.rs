//! Finds each site in the machine code, and each labelled value at a site.

use cranelift_codegen::ir::{self as clif};
use cranelift_codegen::{CompiledCode, ExceptionContextLoc, FinalizedMachExceptionHandler, LabelValueLoc, RegClass};
use smallvec::SmallVec;
use vm::compiled::Place;

use super::Failure;
use super::sites::{Mark, Site, SiteKind, label_of};

/// Bytes in a conditional jump, and in an unconditional one.
pub const BRANCH_BYTES: u32 = 6;
pub const JUMP_BYTES: u32 = 5;
pub const JUMP_OPCODE: u8 = 0xE9;

/// At least one. A spilled value is in a register too around each of its uses.
pub type Places = SmallVec<[Place; 2]>;

/// Where a site is, as offsets in the code that Cranelift emitted.
#[derive(Clone, Default)]
pub struct Position {
    /// The instruction at which labelled values are read: a conditional jump, an access or a marker.
    pub instruction: Option<u32>,
    /// The instruction that traps, or a call's return address.
    pub pc: Option<u32>,
    /// For a call, where the values that it holds lie.
    pub held: Vec<Place>,
    pub handler: Option<u32>,
}

pub struct Locator<'a> {
    pub code: &'a CompiledCode,
    /// From the stack pointer up to the frame pointer.
    pub frame_bytes: u32,
}

impl<'a> Locator<'a> {
    pub fn new(code: &'a CompiledCode) -> Self {
        Locator {
            code,
            frame_bytes: code.buffer.frame_layout().expect("every function has a frame").frame_to_fp_offset,
        }
    }

    pub fn positions(&self, sites: &[Site], marks: &[Mark]) -> Result<Vec<Position>, Failure> {
        let buffer = &self.code.buffer;
        let ranges = buffer.get_srclocs_sorted();
        let site_of = |location: clif::SourceLoc| marks.get(location.bits() as usize)?.site;
        let site_at = |offset: u32| {
            let range = ranges.get(ranges.partition_point(|range| range.end <= offset))?;
            site_of(range.loc).filter(|_| range.start <= offset)
        };
        let mut positions = vec![Position::default(); sites.len()];
        for trap in buffer.traps() {
            site_at(trap.offset).inspect(|&site| positions[site].pc = Some(trap.offset));
        }
        for call in buffer.call_sites() {
            let Some(site) = site_at(call.ret_addr - 1) else { continue };
            let position = &mut positions[site];
            position.pc = Some(call.ret_addr);
            for handler in call.exception_handlers {
                match *handler {
                    FinalizedMachExceptionHandler::Context(ExceptionContextLoc::SPOffset(offset)) => {
                        position.held.push(Place::below_frame_pointer(self.frame_bytes - offset));
                    }
                    FinalizedMachExceptionHandler::Default(handler) => position.handler = Some(handler),
                    _ => return Err(Failure::Lost),
                }
            }
        }
        for range in ranges {
            let Some(number) = site_of(range.loc) else { continue };
            let (site, position) = (&sites[number], &mut positions[number]);
            let found = match &site.kind {
                SiteKind::Call => None,
                SiteKind::Fault => position.pc,
                SiteKind::Exit => Some(*position.pc.get_or_insert(range.start)),
                // The jump ends the block, unless an unconditional one follows it.
                SiteKind::Detour(detour) if detour.ends_block => {
                    let jumps = buffer.data()[(range.end - JUMP_BYTES) as usize] == JUMP_OPCODE;
                    let end = range.end - if jumps { JUMP_BYTES } else { 0 };
                    end.checked_sub(BRANCH_BYTES).filter(|&at| at >= range.start && self.branch_target(at).is_some())
                }
                SiteKind::Guard | SiteKind::Detour(_) => {
                    (range.start..range.end).find(|&at| position.pc.is_some() && self.branch_target(at) == position.pc)
                }
            };
            position.instruction = position.instruction.or(found);
        }
        Ok(positions)
    }

    /// Where the conditional jump at `offset` leads, if there is one.
    pub fn branch_target(&self, offset: u32) -> Option<u32> {
        let &[0x0F, 0x80..=0x8F, a, b, c, d] = self.code.buffer.data().get(offset as usize..)?.first_chunk()? else {
            return None;
        };
        (offset + BRANCH_BYTES).checked_add_signed(i32::from_le_bytes([a, b, c, d]))
    }

    /// Where a labelled value lies as the instruction at `offset` begins.
    pub fn places(&self, value: clif::Value, offset: u32) -> Result<Places, Failure> {
        let ranges = self.code.value_labels_ranges.get(&label_of(value)).ok_or(Failure::Lost)?;
        let begun = ranges[..ranges.partition_point(|range| range.start <= offset)].iter().rev();
        let covering = begun.filter(|range| offset < range.end);
        let places: Places = covering.map(|range| place_of(range.loc)).collect();
        if places.is_empty() { Err(Failure::Lost) } else { Ok(places) }
    }
}

fn place_of(location: LabelValueLoc) -> Place {
    match location {
        LabelValueLoc::Reg(register) => {
            let number = register.to_real_reg().expect("registers are allocated").hw_enc();
            if register.class() == RegClass::Int { Place::Integer(number) } else { Place::Float(number) }
        }
        // The canonical frame address lies above the saved frame pointer and the return address.
        LabelValueLoc::CFAOffset(offset) => Place::below_frame_pointer((-offset - 16) as u32),
    }
}
