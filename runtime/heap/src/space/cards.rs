//! The card table: one byte for each card of the heap.
//!
//! A card of the old generation that is not clean stands in a log or in the young remembered set, so a pause finds
//! it without searching the table.

use std::arch::x86_64::{__m128i, _mm_cmpeq_epi8, _mm_movemask_epi8, _mm_setzero_si128};
use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use crate::memory::{Address, CACHE_LINE, SideTable};

pub(crate) const CLEAN: u8 = 0;
/// Written since it was last scanned, and logged.
pub(crate) const DIRTY: u8 = 1;
/// In the young remembered set. The next pause scans it whatever else is stored there, so it needs no more logging.
pub(crate) const REMEMBERED: u8 = 2;
/// Part of a young region.
pub(crate) const YOUNG: u8 = 4;

/// A card's address, shifted right by the card size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct CardIndex(pub u32);

pub(crate) struct CardTable {
    table: SideTable<AtomicU8>,
    first: usize,
    pub shift: u32,
}

impl CardTable {
    pub fn new(heap: Range<Address>, card_size: usize) -> io::Result<CardTable> {
        let shift = card_size.ilog2();
        let table = SideTable::preferably_low((heap.end - heap.start) >> shift)?;
        Ok(CardTable { table, first: heap.start.0 >> shift, shift })
    }

    /// Where the card of address zero would be.
    pub fn biased_base(&self) -> usize {
        (self.table.as_ptr() as usize).wrapping_sub(self.first)
    }

    #[inline(always)]
    pub fn index_of(&self, address: Address) -> CardIndex {
        CardIndex((address.0 >> self.shift) as u32)
    }

    #[inline(always)]
    pub fn range_of(&self, card: CardIndex) -> Range<Address> {
        let start = Address((card.0 as usize) << self.shift);
        start..start + (1 << self.shift)
    }

    #[inline(always)]
    pub fn get(&self, card: CardIndex) -> u8 {
        self.table[card.0 as usize - self.first].load(Relaxed)
    }

    #[inline(always)]
    pub fn set(&self, card: CardIndex, value: u8) {
        self.table[card.0 as usize - self.first].store(value, Relaxed);
    }

    fn entries(&self, range: Range<Address>) -> Range<usize> {
        (range.start.0 >> self.shift) - self.first..(range.end.0 >> self.shift) - self.first
    }

    /// Sets the cards of `range`, which is whole cards that no other thread is writing.
    pub fn fill(&self, range: Range<Address>, value: u8) {
        self.table.fill(self.entries(range), value);
    }

    pub fn release(&self, range: Range<Address>) {
        self.table.release(self.entries(range));
    }

    /// The memory of each card in turn, fetched ahead. Scattered cards miss the TLB as well as the cache, and page walks
    /// overlap only if they are started together; so the first lines of many cards are asked for in one burst.
    #[inline(always)]
    pub fn fetching<'a>(&'a self, cards: &'a [CardIndex]) -> impl Iterator<Item = Range<Address>> {
        const BURST: usize = 32;
        const DISTANCE: usize = 6;
        let touch = |from| cards.iter().skip(from).take(BURST).for_each(|&card| self.range_of(card).start.prefetch());
        let fetch = |card| {
            let Range { start, end } = self.range_of(card);
            (start.0 + CACHE_LINE..end.0).step_by(CACHE_LINE).for_each(|line| Address(line).prefetch());
        };
        touch(0);
        cards.iter().take(DISTANCE).copied().for_each(fetch);
        cards.iter().enumerate().map(move |(index, &card)| {
            if index % BURST == 0 {
                touch(index + BURST);
            }
            cards.get(index + DISTANCE).copied().map(fetch);
            self.range_of(card)
        })
    }

    /// Appends the cards of `range` that are not clean, testing sixteen at a time. `range` is whole sixteens.
    pub fn collect_marked(&self, range: Range<Address>, marked: &mut Vec<CardIndex>) {
        let mut first = self.index_of(range.start).0;
        for sixteen in self.table[self.entries(range)].chunks_exact(16) {
            // SAFETY: the load covers exactly these entries, and every x86-64 has SSE2.
            let clean = unsafe {
                _mm_movemask_epi8(_mm_cmpeq_epi8(sixteen.as_ptr().cast::<__m128i>().read(), _mm_setzero_si128()))
            };
            let mut found = !(clean as u16);
            while found != 0 {
                marked.push(CardIndex(first + found.trailing_zeros()));
                found &= found - 1;
            }
            first += 16;
        }
    }
}
