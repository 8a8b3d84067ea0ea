//! The numbers in the code that differ from run to run.
//!
//! For code that is to be kept, lowering writes a random stand-in for each, which is then found in the finished
//! instructions and replaced. The new code is patched just as a later run patches its image, so a stand-in that got
//! lost would fail at once. That is why nothing may compute with a symbol's value while compiling.

use std::hash::{BuildHasher, RandomState};
use std::ops::Range;

use iced_x86::{Decoder, DecoderOptions};
use rustc_hash::{FxHashMap, FxHashSet};
use vm::compiled::{Constants, Symbol, Transcript};

use super::machine::Encoded;
use crate::ir::{Constant, Graph, Op};

/// These take four bytes in any instruction, and mean the same however they are extended.
pub const NARROW: Range<u64> = 1 << 30..1 << 31;
/// Where the system and the allocator map things. The heap lies lower, and its addresses are never constants.
pub const ADDRESSES: Range<u64> = 1 << 40..1 << 47;

#[derive(Default)]
pub struct Symbols {
    stand_ins: FxHashMap<Symbol, u64>,
    meanings: FxHashMap<u64, Symbol>,
    /// What the method's own constants may look like.
    taken: FxHashSet<u64>,
}

fn is_mapped(address: u64) -> bool {
    // SAFETY: it writes one byte, for the one page.
    ADDRESSES.contains(&address) && unsafe { libc::mincore((address & !0xFFF) as *mut _, 1, &mut 0) } == 0
}

impl Symbols {
    pub fn new(graph: &Graph, transcript: &Transcript) -> Symbols {
        let mut symbols = Symbols::default();
        if !transcript.is_recording() {
            return symbols;
        }
        let keys = graph.switches.iter().flatten().map(|case| case.0 as u64);
        let constants = graph.nodes.values().filter_map(|node| match node.op {
            Op::Constant(Constant::I32(int)) => Some(int as u64),
            Op::Constant(Constant::F32(bits)) => Some(bits.into()),
            Op::Constant(Constant::I64(long)) => Some(long as u64),
            Op::Constant(Constant::F64(bits)) => Some(bits),
            _ => None,
        });
        for constant in constants.chain(keys) {
            if is_mapped(constant) {
                transcript.spoil("it has an address that is no symbol");
            }
            let halves = [constant as u32, (constant as u32).wrapping_neg(), (constant >> 32) as u32];
            symbols.taken.extend(halves.into_iter().map(u64::from).filter(|half| NARROW.contains(half)));
        }
        symbols
    }

    /// What lowering is to write for the symbol.
    pub fn number(&mut self, symbol: Symbol, objects: &Constants, transcript: &Transcript) -> u64 {
        if !symbol.fits(objects) {
            transcript.spoil("a table of the VM's lies too high in memory");
        }
        if !transcript.is_recording() {
            return symbol.value(objects) as u64;
        }
        *self.stand_ins.entry(symbol).or_insert_with(|| {
            let random = std::iter::repeat_with(|| RandomState::new().hash_one(0));
            let mut fitting =
                random.map(|bits| if symbol.is_wide() { bits >> 2 | 1 << 62 } else { NARROW.start | bits >> 34 });
            let stand_in = fitting.find(|&it| self.taken.insert(it)).expect("there is no end to them");
            self.meanings.insert(stand_in, symbol);
            stand_in
        })
    }

    /// Zeroes each stand-in, and gives its offset and its symbol.
    pub fn extract(&self, code: &mut Encoded) -> Vec<(u32, Symbol)> {
        if self.meanings.is_empty() {
            return Vec::new();
        }
        let (mut found, bytes) = (Vec::new(), &code.bytes);
        let read = |at: usize, width: usize| bytes[at..][..width].iter().rfold(0, |all, &it| all << 8 | u64::from(it));
        let mut look = |at: usize, width| found.extend(self.meanings.get(&read(at, width)).map(|&it| (at as u32, it)));
        let mut decoder = Decoder::new(64, bytes, DecoderOptions::NONE);
        for range in code.spans().filter(|range| range.len() > size_of::<u32>()) {
            decoder.set_position(range.start).expect("the instruction is in the code");
            let instruction = decoder.decode();
            let offsets = decoder.get_constant_offsets(&instruction);
            look(range.start + offsets.displacement_offset(), offsets.displacement_size());
            look(range.start + offsets.immediate_offset(), offsets.immediate_size());
        }
        // Cranelift gives each integer among its constants eight bytes.
        (code.constants as usize..bytes.len().saturating_sub(7)).for_each(|at| look(at, 8));
        for &(at, symbol) in &found {
            code.bytes[at as usize..][..if symbol.is_wide() { 8 } else { 4 }].fill(0);
        }
        found
    }
}
