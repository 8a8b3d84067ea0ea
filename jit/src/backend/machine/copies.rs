//! Removes needless spills, reloads and moves.
//!
//! Once a value has crossed a call or two, the register allocator keeps it in a slot and reloads it for every use. A
//! forward pass finds the locations that hold the same bits, and drops or cheapens the copies between them. A backward
//! pass then drops the copies that nothing reads. A site reads all that its record names, and writes its references,
//! since the collector may.

use super::effects::{ALL_REGISTERS, ARGUMENTS, Effect, Kind, Locations, REGISTERS, VOLATILE};
use super::{BlockIndex, Draft, Instruction, Listing, Operand};

const THREAD_REGISTER: u8 = 15;

/// Returns, by block, what may be read from its start on before it is overwritten.
pub(super) fn remove_needless(listing: &mut Listing, draft: &Draft) -> Vec<Locations> {
    let handlers = add_calls_and_sites(listing, draft);
    reuse(listing, draft);
    drop_unread(listing, &handlers)
}

/// Completes the effects, and returns the origin and the handler of each call that has one.
fn add_calls_and_sites(listing: &mut Listing, draft: &Draft) -> Vec<(u32, BlockIndex)> {
    let (mut sites, mut handlers) = (draft.sites.iter().peekable(), Vec::new());
    for index in 0..listing.instructions.len() {
        let Instruction { origin, original_len, mut effect, .. } = listing.instructions[index];
        while sites.next_if(|site| site.origin < origin).is_some() {}
        let site = sites.next_if(|site| site.origin < origin + u32::from(original_len));
        // The stubs of detours keep every register.
        if effect.kind == Kind::Call && origin < draft.body.end {
            effect.reads |= draft.outgoing | if site.is_some() { 0 } else { ARGUMENTS };
            effect.writes = draft.outgoing | if site.is_some() { ALL_REGISTERS } else { VOLATILE };
            effect.overwrites = effect.writes & ALL_REGISTERS;
        }
        if let Some(site) = site {
            effect.reads |= site.named;
            // A virtual thread may come back on another carrier.
            effect.writes |= site.references | 1 << THREAD_REGISTER;
            handlers.extend(site.handler.map(|handler| (origin, listing.block_at(handler))));
        }
        listing.instructions[index].effect = effect;
    }
    handlers
}

/// A number for the bits in each location, or zero if they are like no others that are known.
#[derive(Clone)]
struct Contents(Vec<u32>);

impl Contents {
    fn meet(&mut self, other: &Contents) {
        self.0.iter_mut().zip(&other.0).for_each(|(own, other)| *own = if own == other { *own } else { 0 });
    }

    fn step(&mut self, instruction: &mut Instruction, last_number: &mut u32) {
        let Effect { reads, mut writes, kind, .. } = instruction.effect;
        if kind != Kind::Copy {
            self.test_one_register(instruction);
            while writes != 0 {
                self.0[writes.trailing_zeros() as usize] = 0;
                writes &= writes - 1;
            }
            return;
        }
        let (from, to) = (reads.trailing_zeros() as u8, writes.trailing_zeros() as u8);
        if self.0[usize::from(from)] == 0 {
            *last_number += 1;
            self.0[usize::from(from)] = *last_number;
        }
        let number = self.0[usize::from(from)];
        if self.0[usize::from(to)] == number {
            (instruction.len, instruction.effect) = (0, Effect::default());
        } else if let Some(source) = (0..REGISTERS).find(|&it| from >= REGISTERS && self.0[usize::from(it)] == number) {
            instruction.set(&[&[0x48 | source >> 3 << 2 | to >> 3, 0x89, 0xC0 | (source & 7) << 3 | to & 7]]); // mov
            (instruction.operand, instruction.effect.reads) = (Operand::None, 1 << source);
        }
        self.0[usize::from(to)] = number;
    }

    /// A spilled value is tested by reloading it into two registers.
    fn test_one_register(&self, instruction: &mut Instruction) {
        let (rex, modrm) = match *instruction.bytes() {
            [rex @ 0x40..=0x4F, 0x85, modrm @ 0xC0..=0xFF] => (rex, modrm),
            [0x85, modrm @ 0xC0..=0xFF] => (0x40, modrm),
            _ => return,
        };
        let (first, second) = ((rex & 1) << 3 | modrm & 7, (rex & 4) << 1 | modrm >> 3 & 7);
        if first != second
            && self.0[usize::from(first)] != 0
            && self.0[usize::from(first)] == self.0[usize::from(second)]
        {
            let rex = [rex & !4 | (rex & 1) << 2];
            instruction.set(&[if rex == [0x40] { &[] } else { &rex }, &[0x85, modrm & !0x38 | (modrm & 7) << 3]]);
            instruction.effect.reads = 1 << first;
        }
    }
}

/// Visits each block once, and each detour right after the block that it leaves. Nothing is known at the start of a
/// block with a predecessor that is still to come, such as a loop's header.
fn reuse(listing: &mut Listing, draft: &Draft) {
    let count = listing.blocks.len();
    let mut awaited = vec![0; count];
    let entries = draft.handlers().map(|origin| listing.block_at(origin));
    listing
        .blocks
        .iter()
        .flat_map(|block| block.exit.targets())
        .chain(entries)
        .for_each(|to| awaited[to as usize] += 1);
    let unknown = Contents(vec![0; (u32::from(REGISTERS) + draft.frame_bytes / 8).min(Locations::BITS) as usize]);
    let (mut arrived, mut visited, mut last_number) = (vec![None::<Contents>; count], vec![false; count], 0);
    let mut pending: Vec<_> = (0..count).rev().collect();
    while let Some(index) = pending.pop() {
        if std::mem::replace(&mut visited[index], true) {
            continue;
        }
        let mut contents = arrived[index].take().filter(|_| awaited[index] == 0).unwrap_or_else(|| unknown.clone());
        let block = &listing.blocks[index];
        for instruction in &mut listing.instructions[block.instructions.clone()] {
            contents.step(instruction, &mut last_number);
        }
        for to in block.exit.targets().map(|to| to as usize).filter(|&to| !visited[to] && !listing.blocks[to].is_trap())
        {
            awaited[to] -= 1;
            match &mut arrived[to] {
                Some(earlier) => earlier.meet(&contents),
                nothing => *nothing = Some(contents.clone()),
            }
            // An inverted branch gets to its detour through a block that only jumps.
            if listing.blocks[to].origin >= draft.body.end
                || (listing.blocks[to].instructions.len() == 1 && awaited[to] == 0)
            {
                pending.push(to);
            }
        }
    }
}

fn drop_unread(listing: &mut Listing, handlers: &[(u32, BlockIndex)]) -> Vec<Locations> {
    let mut live_in = vec![0 as Locations; listing.blocks.len()];
    // Until the sets stop growing, and then once more to drop what is dead.
    let mut is_settled = false;
    loop {
        let mut grew = false;
        for (index, block) in listing.blocks.iter().enumerate().rev() {
            let mut live = block.exit.targets().fold(0, |live, to| live | live_in[to as usize]);
            for instruction in listing.instructions[block.instructions.clone()].iter_mut().rev() {
                let effect = &instruction.effect;
                if effect.is_pure() && live & effect.writes == 0 {
                    instruction.len = if is_settled { 0 } else { instruction.len };
                    continue;
                }
                if effect.kind == Kind::Call
                    && let Ok(place) = handlers.binary_search_by_key(&instruction.origin, |call| call.0)
                {
                    live |= live_in[handlers[place].1 as usize];
                }
                live = live & !effect.overwrites | effect.reads;
            }
            grew |= std::mem::replace(&mut live_in[index], live) != live;
        }
        if is_settled {
            return live_in;
        }
        is_settled = !grew;
    }
}
