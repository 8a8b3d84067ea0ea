//! Shorter forms of single instructions, and of pairs.

use super::{BlockIndex, Draft, Exit, Instruction, Listing, Locations, Operand, REX, REX_B};

const RBP: u8 = 5;
const EQUAL: u8 = 4;

/// `live_in` says, by block, what may be read before it is overwritten.
pub(super) fn improve(listing: &mut Listing, draft: &Draft, live_in: &[Locations]) {
    for instruction in listing.instructions.iter_mut().filter(|it| it.len != 0 && draft.body.contains(&it.origin)) {
        match instruction.operand {
            Operand::Stack { at, end, displacement } => {
                rebase(instruction, at.into(), end.into(), displacement - draft.frame_bytes as i32);
            }
            Operand::None => shorten_immediate(instruction),
            _ => {}
        }
    }
    for block in 0..listing.blocks.len() as BlockIndex {
        improve_block(listing, block, live_in);
    }
}

/// Addresses a slot from `rbp` if that is shorter.
fn rebase(instruction: &mut Instruction, at: usize, end: usize, displacement: i32) {
    let old = *instruction;
    let address = super::based_on(old.bytes[at], RBP, displacement);
    if address.len() < end - at {
        instruction.set(&[&old.bytes[..at], &address, &old.bytes()[end..]]);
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

fn improve_block(listing: &mut Listing, block: BlockIndex, live_in: &[Locations]) {
    let (range, exit) = (listing.blocks[block as usize].instructions.clone(), &listing.blocks[block as usize].exit);
    load_absolute(&mut listing.instructions[range.clone()]);
    match *exit {
        Exit::Stop => shorten_epilogue(&mut listing.instructions[range]),
        Exit::Branch { condition, taken, other } if condition & !1 == EQUAL => {
            if let [.., first, test, _jump] = &mut listing.instructions[range] {
                merge_test(first, test, live_in[taken as usize] | live_in[other as usize]);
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

/// Drops a `test` of a register against itself, before a jump if zero or not zero. `live` may be read after the jump.
fn merge_test(first: &mut Instruction, test: &mut Instruction, live: Locations) {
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
        // A byte that is loaded only to be tested, as a poll's or a barrier's is: movzx becomes cmp byte [..], 0.
        (0x84, &[0x0F, 0xB6, load @ 0..0xC0, ref address @ ..])
            if live & 1 << register == 0
                && matches!(old.operand, Operand::None | Operand::Stack { .. })
                && (rex & 4) << 1 | load >> 3 & 7 == register =>
        {
            let prefix: &[u8] = if rex & 3 == 0 { &[] } else { &[REX | rex & 3] };
            first.set(&[prefix, &[0x80, load | 0x38], address, &[0]]);
        }
        _ => return,
    }
    test.len = 0;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_loaded_byte_is_dropped_only_if_nothing_reads_it_later() {
        let (load, test) = ([0x41, 0x0F, 0xB6, 0x4F, 0x60], [0x84, 0xC9]); // movzx ecx, byte [r15+0x60]; test cl, cl
        let merged = |live| {
            let [mut first, mut second] = [&load[..], &test].map(|bytes| Instruction::new(0, 0, bytes));
            merge_test(&mut first, &mut second, live);
            [first.bytes(), second.bytes()].concat()
        };
        let rcx = 1 << 1;
        assert_eq!(merged(!rcx), [0x41, 0x80, 0x7F, 0x60, 0]); // cmp byte [r15+0x60], 0
        assert_eq!(merged(rcx), [&load[..], &test].concat());
    }
}
