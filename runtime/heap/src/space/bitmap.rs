//! One bit for each word of the heap, set where an object of some interest starts.

use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::memory::{Address, SideTable};
use crate::object::OBJECT_ALIGNMENT;

/// Heap bytes that one word of the bitmap covers.
pub(crate) const SPAN_BYTES: usize = 64 * OBJECT_ALIGNMENT;

pub(crate) struct Bitmap {
    words: SideTable<AtomicU64>,
    base: Address,
}

/// The bit for `address` within its word.
#[inline(always)]
pub(crate) fn bit_of(address: Address) -> u64 {
    1 << (address.0 / OBJECT_ALIGNMENT % 64)
}

impl Bitmap {
    pub fn new(heap: Range<Address>) -> io::Result<Bitmap> {
        Ok(Bitmap { words: SideTable::new((heap.end - heap.start) / SPAN_BYTES)?, base: heap.start })
    }

    #[inline(always)]
    fn index(&self, address: Address) -> usize {
        (address - self.base) / SPAN_BYTES
    }

    #[inline(always)]
    fn address(&self, index: usize, bit: u32) -> Address {
        self.base + (index * SPAN_BYTES + bit as usize * OBJECT_ALIGNMENT)
    }

    #[inline(always)]
    pub fn contains(&self, address: Address) -> bool {
        self.words[self.index(address)].load(Relaxed) & bit_of(address) != 0
    }

    /// Sets the bit, and says whether this call did. `alone` promises that no other thread is writing the bitmap.
    #[inline(always)]
    pub fn insert(&self, address: Address, alone: bool) -> bool {
        let (word, bit) = (&self.words[self.index(address)], bit_of(address));
        let before = word.load(Relaxed);
        if before & bit != 0 {
            return false;
        }
        if alone {
            word.store(before | bit, Relaxed);
            return true;
        }
        word.fetch_or(bit, Relaxed) & bit == 0
    }

    /// The addresses set in `range`, in order.
    #[inline]
    pub fn iter(&self, range: Range<Address>) -> impl Iterator<Item = Address> {
        let (mut index, end) = (self.index(range.start), self.index(range.end + (SPAN_BYTES - 1)));
        let mut bits = if index < end { self.words[index].load(Relaxed) & !(bit_of(range.start) - 1) } else { 0 };
        std::iter::from_fn(move || {
            while bits == 0 {
                index += 1;
                if index >= end {
                    return None;
                }
                bits = self.words[index].load(Relaxed);
            }
            let found = self.address(index, bits.trailing_zeros());
            bits &= bits - 1;
            (found < range.end).then_some(found)
        })
    }

    /// The last address set from `region_start` up to and including `address`.
    pub fn last_up_to(&self, region_start: Address, address: Address) -> Option<Address> {
        let mut mask = bit_of(address) | (bit_of(address) - 1);
        (self.index(region_start)..=self.index(address)).rev().find_map(|index| {
            let bits = self.words[index].load(Relaxed) & std::mem::replace(&mut mask, u64::MAX);
            bits.checked_ilog2().map(|bit| self.address(index, bit))
        })
    }

    /// Clears whole regions, and gives the bitmap's memory for them back to the system.
    pub fn clear(&self, range: Range<Address>) {
        self.words.zero(self.index(range.start)..self.index(range.end));
    }

    /// Clears one bit, in a word that no other thread is writing.
    pub fn remove(&self, address: Address) {
        let word = &self.words[self.index(address)];
        word.store(word.load(Relaxed) & !bit_of(address), Relaxed);
    }
}
