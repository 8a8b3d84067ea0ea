//! The rewrites that the code needs. Lowering gives Cranelift a placeholder for two things that it cannot express: a
//! field of the thread, and a call through a method's entry.

use super::{Draft, Instruction, Listing, Operand, REX, REX_B};

/// Lowering disguises a field of the thread as a stack address this far up, beyond any frame.
const THREAD_BASE: i32 = 1 << 30;
/// Cranelift adds the size of the outgoing arguments, which these low bits absorb.
const THREAD_SHIFT: u32 = 12;
const R15_LOW_BITS: u8 = 7;

/// The offset in a stack slot that becomes `[r15 + offset]`.
pub fn thread_displacement(offset: usize) -> i32 {
    THREAD_BASE + ((offset as i32) << THREAD_SHIFT)
}

pub(super) fn replace(listing: &mut Listing, draft: &Draft) {
    for instruction in listing.instructions.iter_mut().filter(|it| draft.body.contains(&it.origin)) {
        match instruction.operand {
            Operand::Outside { index, .. } if draft.relocations[index as usize].is_method_entry() => {
                instruction.set(&[&[0xFF, 0x17]]); // call [rdi]
            }
            Operand::Stack { at, end, displacement: displacement @ THREAD_BASE.. } => {
                address_thread(instruction, at.into(), end.into(), (displacement - THREAD_BASE) >> THREAD_SHIFT);
            }
            _ => continue,
        }
        instruction.operand = Operand::None;
    }
}

fn address_thread(instruction: &mut Instruction, at: usize, end: usize, offset: i32) {
    let old = *instruction;
    let (head, tail) = (&old.bytes[..at], &old.bytes()[end..]);
    // A REX prefix comes right after any lock or size prefix.
    let (prefixes, rest) = head.split_at(head.iter().take_while(|&&byte| byte == 0xF0 || byte == 0x66).count());
    assert!(!matches!(rest[0], 0xC4 | 0xC5 | 0xF2 | 0xF3), "only integer instructions touch the thread");
    let (rex, opcode) = if rest[0] & 0xF0 == REX { (rest[0], &rest[1..]) } else { (REX, rest) };
    let address = super::based_on(old.bytes[at], R15_LOW_BITS, offset);
    instruction.set(&[prefixes, &[rex | REX_B], opcode, &address, tail]);
}
