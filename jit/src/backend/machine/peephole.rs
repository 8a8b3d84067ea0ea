//! Shorter forms of single instructions, and of pairs.

use super::{BlockIndex, Draft, Exit, Instruction, Listing, Operand};

/// Lowering disguises a field of the thread as a stack address this far up, beyond any frame.
const THREAD_BASE: i32 = 1 << 30;
/// Cranelift adds the size of the outgoing arguments, which these low bits absorb.
const THREAD_SHIFT: u32 = 12;

const RBP: u8 = 5;
const R15_LOW_BITS: u8 = 7;
const REX: u8 = 0x40;
const REX_B: u8 = 1;
const EQUAL: u8 = 4;

/// The offset in a stack slot that becomes `[r15 + offset]`.
pub fn thread_displacement(offset: usize) -> i32 {
    THREAD_BASE + ((offset as i32) << THREAD_SHIFT)
}

pub(super) fn improve(listing: &mut Listing, draft: &Draft) {
    for instruction in listing.instructions.iter_mut().filter(|it| it.len != 0 && draft.body.contains(&it.origin)) {
        match instruction.operand {
            Operand::Outside { index, .. } if draft.relocations[index as usize].is_method_entry() => {
                instruction.set(&[&[0xFF, 0x17]]); // call [rdi]
                instruction.operand = Operand::None;
            }
            Operand::Stack { at, end, displacement } => {
                rebase(instruction, at.into(), end.into(), displacement, draft.frame_bytes);
            }
            Operand::None => shorten_immediate(instruction),
            _ => {}
        }
    }
    for block in 0..listing.blocks.len() as BlockIndex {
        improve_block(listing, block, draft);
    }
}

/// Addresses the thread from `r15`, and a slot from `rbp` if that is shorter. Neither base needs a SIB byte.
fn rebase(instruction: &mut Instruction, at: usize, end: usize, displacement: i32, frame_bytes: u32) {
    let old = *instruction;
    let (head, modrm, tail) = (&old.bytes[..at], old.bytes[at], &old.bytes()[end..]);
    let (base, displacement) = match displacement >= THREAD_BASE {
        true => (R15_LOW_BITS, (displacement - THREAD_BASE) >> THREAD_SHIFT),
        false => (RBP, displacement - frame_bytes as i32),
    };
    let (mode, size) = if i8::try_from(displacement).is_ok() { (0x40, 1) } else { (0x80, 4) };
    let (modrm, displacement) = ([mode | modrm & 0x38 | base], &displacement.to_le_bytes()[..size]);
    if base == R15_LOW_BITS {
        // Only integer instructions touch the thread, so a REX prefix comes right after any lock or size prefix.
        let (prefixes, rest) = head.split_at(head.iter().take_while(|&&byte| byte == 0xF0 || byte == 0x66).count());
        let (rex, opcode) = if rest[0] & 0xF0 == REX { (rest[0], &rest[1..]) } else { (REX, rest) };
        instruction.set(&[prefixes, &[rex | REX_B], opcode, &modrm, displacement, tail]);
    } else if 1 + size < end - at {
        instruction.set(&[head, &modrm, displacement, tail]);
    }
}

fn split_rex(bytes: &[u8]) -> (&[u8], &[u8]) {
    bytes.split_at(bytes.first().map_or(0, |&byte| usize::from(byte & 0xF0 == REX)))
}

fn shorten_immediate(instruction: &mut Instruction) {
    let old = *instruction;
    let (rex, rest) = split_rex(old.bytes());
    let (modrm, immediate) = match *rest {
        [0x81, modrm @ 0xC0..=0xFF, a, b, c, d] => (modrm, [a, b, c, d]),
        // The forms for the accumulator.
        [opcode @ 0..0x40, a, b, c, d] if opcode & 7 == 5 => (0xC0 | opcode & 0x38, [a, b, c, d]),
        _ => return,
    };
    if let Ok(small) = i8::try_from(i32::from_le_bytes(immediate)) {
        instruction.set(&[rex, &[0x83, modrm, small as u8]]);
    }
}

fn improve_block(listing: &mut Listing, block: BlockIndex, draft: &Draft) {
    let (range, exit) = (listing.blocks[block as usize].instructions.clone(), &listing.blocks[block as usize].exit);
    load_absolute(&mut listing.instructions[range.clone()]);
    match *exit {
        Exit::Stop => shorten_epilogue(&mut listing.instructions[range]),
        Exit::Branch { condition, taken, other } if condition & !1 == EQUAL => {
            let is_detour = |target: BlockIndex| listing.blocks[target as usize].origin >= draft.body.end;
            let to_detour = is_detour(taken) || is_detour(other);
            if let [.., first, test, _jump] = &mut listing.instructions[range] {
                merge_test(first, test, to_detour);
            }
        }
        _ => {}
    }
}

/// A constant object is read through a register that holds the address of its handle, and need not be.
fn load_absolute(instructions: &mut [Instruction]) {
    for second in 1..instructions.len() {
        let [constant, load] = &mut instructions[second - 1..=second] else { continue };
        let (address, modrm, rex) = match (split_rex(constant.bytes()), load.bytes()) {
            (([] | [0x41], &[0xB8..=0xBF, a, b, c, d @ 0..0x80]), &[rex @ (0x48 | 0x4D), 0x8B, modrm @ 0..0x40]) => {
                ([a, b, c, d], modrm, rex)
            }
            _ => continue,
        };
        if [load.effect.reads, load.effect.writes] == [constant.effect.writes; 2] {
            load.set(&[&[rex & !REX_B, 0x8B, modrm & 0x38 | 4, 0x25], &address]);
            constant.len = 0;
        }
    }
}

fn shorten_epilogue(instructions: &mut [Instruction]) {
    // mov rsp, rbp; pop rbp; ret
    let [before @ .., restore, pop, _] = instructions else { return };
    if restore.bytes() == [0x48, 0x89, 0xEC] && pop.bytes() == [0x5D] {
        if let Some(release) = before.last_mut().filter(|it| matches!(it.bytes(), [0x48, 0x81 | 0x83, 0xC4, ..])) {
            release.len = 0; // add rsp
        }
        restore.len = 0;
        pop.set(&[&[0xC9]]); // leave
    }
}

/// Drops a `test` of a register against itself, before a jump if zero or not zero.
fn merge_test(first: &mut Instruction, test: &mut Instruction, to_detour: bool) {
    let (old, tested) = (*first, *test);
    let ((rex, rest), (test_rex, test_rest)) = (split_rex(old.bytes()), split_rex(tested.bytes()));
    let [rex, test_rex] = [rex, test_rex].map(|prefix| prefix.first().copied().unwrap_or(REX));
    let &[opcode, modrm @ 0xC0..=0xFF] = test_rest else { return };
    let register = (test_rex & 1) << 3 | modrm & 7;
    if register != (test_rex & 4) << 1 | modrm >> 3 & 7 {
        return;
    }
    match (opcode, rest) {
        // A shift that decompresses a reference has set the flag already.
        (0x85, &[0xC1, shift @ 0xE0..=0xE7, 1..32])
            if (rex & 1) << 3 | shift & 7 == register && (rex ^ test_rex) & 8 == 0 => {}
        // A poll or a barrier loads its byte only to test it: movzx becomes cmp byte [..], 0.
        (0x84, &[0x0F, 0xB6, load @ 0..0xC0, ref address @ ..])
            if to_detour && (rex & 4) << 1 | load >> 3 & 7 == register =>
        {
            let prefix: &[u8] = if rex & 3 == 0 { &[] } else { &[REX | rex & 3] };
            first.set(&[prefix, &[0x80, load | 0x38], address, &[0]]);
        }
        _ => return,
    }
    test.len = 0;
}
