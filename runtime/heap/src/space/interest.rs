//! Why a reference into each region matters, and a vector sieve that finds such references in raw memory.
//!
//! Most dirty cards hold nothing of interest, and walking a card's objects to learn that is slow. The sieve instead
//! compares every 32-bit word with the bounds of the young regions and of the tracked ones. A word that passes may
//! still be a number, so whoever needs certainty then looks at that one word's object.

use std::arch::x86_64::*;
use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicU8, AtomicU32, Ordering::Relaxed};

use super::blocks::GcBlock;
use crate::memory::{ADDRESS_LIMIT, Address, CACHE_LINE, SideTable};
use crate::object::REFERENCE_BYTES;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u8)]
pub(crate) enum Interest {
    None,
    /// Old cards that point here belong in the young remembered set.
    Young,
    /// Old cards that point here belong in the region's own remembered set.
    Tracked,
    /// A humongous object that this pause frees unless it meets a reference to it.
    Unreferenced,
    /// This pause evacuates the region, which is young.
    EvacuatedYoung,
    EvacuatedOld,
}

impl Interest {
    #[inline(always)]
    pub fn is_evacuated(self) -> bool {
        self >= Interest::EvacuatedYoung
    }
}

/// The lowest and highest compressed reference into some regions. Between pauses it only widens.
struct Bounds {
    lowest: AtomicU32,
    highest: AtomicU32,
}

impl Bounds {
    fn empty() -> Bounds {
        Bounds { lowest: AtomicU32::new(u32::MAX), highest: AtomicU32::new(0) }
    }

    /// A bias and a limit such that a word is within bounds if its sum with the bias is, signed, below the limit.
    fn comparison(&self) -> [__m128i; 2] {
        let (lowest, highest) = (self.lowest.load(Relaxed), self.highest.load(Relaxed));
        let width = highest.checked_sub(lowest).map_or(0, |difference| difference + 1);
        // SAFETY: every x86-64 has SSE2.
        [lowest.wrapping_neg(), width].map(|value| unsafe { _mm_set1_epi32((value ^ (1 << 31)) as i32) })
    }
}

pub(crate) struct Interests {
    /// Covers all that a compressed reference can name, null included.
    table: SideTable<AtomicU8>,
    shift: u32,
    young: Bounds,
    tracked: Bounds,
}

impl Interests {
    pub fn new(region_size: usize) -> io::Result<Interests> {
        let table = SideTable::new(ADDRESS_LIMIT / region_size)?;
        Ok(Interests { table, shift: region_size.ilog2(), young: Bounds::empty(), tracked: Bounds::empty() })
    }

    /// `target` is anything that a compressed reference can name.
    #[inline(always)]
    pub fn of(&self, target: Address) -> Interest {
        debug_assert!(target.0 < ADDRESS_LIMIT);
        // SAFETY: the table covers such addresses, and holds only what `set` wrote, or zero.
        unsafe { std::mem::transmute::<u8, Interest>(self.table.get_unchecked(target.0 >> self.shift).load(Relaxed)) }
    }

    #[inline(always)]
    pub fn same_region(&self, one: Address, other: Address) -> bool {
        (one.0 ^ other.0) >> self.shift == 0
    }

    pub fn set(&self, block: &GcBlock, interest: Interest) {
        self.table[block.start.0 >> self.shift].store(interest as u8, Relaxed);
        self.widen(block);
    }

    fn widen(&self, block: &GcBlock) {
        let bounds = match self.of(block.start) {
            Interest::None => return,
            Interest::Young | Interest::EvacuatedYoung => &self.young,
            _ => &self.tracked,
        };
        let last = if block.kind().is_humongous() { block.start } else { Address(block.end.0 - 1) };
        bounds.lowest.fetch_min(block.start.compressed(), Relaxed);
        bounds.highest.fetch_max(last.compressed(), Relaxed);
    }

    /// Shrinks the bounds to fit the regions in use. Only for a pause.
    pub fn tighten<'a>(&self, in_use: impl Iterator<Item = &'a GcBlock>) {
        for bounds in [&self.young, &self.tracked] {
            bounds.lowest.store(u32::MAX, Relaxed);
            bounds.highest.store(0, Relaxed);
        }
        in_use.for_each(|block| self.widen(block));
    }

    /// A sieve for the regions that are of interest now.
    pub fn sieve(&self) -> Sieve {
        Sieve { young: self.young.comparison(), tracked: self.tracked.comparison() }
    }
}

/// The sieve takes this much at a time: the smallest card.
const SIEVE_BYTES: usize = 128;

#[derive(Clone, Copy)]
pub(crate) struct Sieve {
    young: [__m128i; 2],
    tracked: [__m128i; 2],
}

impl Sieve {
    /// One bit for each of the sixteen words at `line` that is within bounds.
    #[inline(always)]
    unsafe fn test_line(&self, line: Address) -> u32 {
        // SAFETY: the caller passes committed, aligned memory, and every x86-64 has SSE2.
        unsafe {
            let test = |index| {
                let words = line.as_ptr::<__m128i>().add(index).read_volatile();
                let within = |[bias, limit]: [__m128i; 2]| _mm_cmpgt_epi32(limit, _mm_add_epi32(words, bias));
                _mm_or_si128(within(self.young), within(self.tracked))
            };
            let packed = _mm_packs_epi16(_mm_packs_epi32(test(0), test(1)), _mm_packs_epi32(test(2), test(3)));
            _mm_movemask_epi8(packed) as u32
        }
    }

    /// Calls `visit` with the address and the decompressed value of each word in `card` that passes, in order, until
    /// it returns false.
    ///
    /// # Safety
    /// `card` is a card of a region in use.
    #[inline(always)]
    pub unsafe fn for_each_suspect(&self, card: Range<Address>, mut visit: impl FnMut(Address, Address) -> bool) {
        let mut start = card.start;
        while start < card.end {
            // SAFETY: both lines are in the card.
            let mut suspects = unsafe { self.test_line(start) | self.test_line(start + CACHE_LINE) << 16 };
            while suspects != 0 {
                let address = start + suspects.trailing_zeros() as usize * REFERENCE_BYTES;
                // SAFETY: the word is in the card.
                if !visit(address, Address::from_compressed(unsafe { address.as_ptr::<u32>().read_volatile() })) {
                    return;
                }
                suspects &= suspects - 1;
            }
            start = start + SIEVE_BYTES;
        }
    }
}
