//! Where a full collection moves each object, worked out from a side table and not from headers.
//!
//! The objects that start in one 512-byte span move together, as a *unit*. A unit's entry holds its destination and a
//! bit for each of its live words, so an object's new address is the destination plus the live words before it.

use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

use crate::memory::{Address, SideTable, Zeroable};
use crate::object::OBJECT_ALIGNMENT;
use crate::space::bitmap::{SPAN_BYTES, bit_of};

pub(crate) struct Unit {
    live_words: AtomicU64,
    /// Compressed; zero if the unit stays where it is.
    destination: AtomicU32,
    words: AtomicU32,
}

// SAFETY: all fields are integers.
unsafe impl Zeroable for Unit {}

impl Unit {
    /// Adds an object of a region that is not humongous. One thread builds each unit.
    #[inline]
    pub fn add(&self, object: Range<Address>) {
        let words = (object.end - object.start) / OBJECT_ALIGNMENT;
        let ones = if words >= 64 { u64::MAX } else { (1 << words) - 1 };
        self.live_words.store(self.live_words.load(Relaxed) | ones.wrapping_mul(bit_of(object.start)), Relaxed);
        self.words.store(self.words.load(Relaxed) + words as u32, Relaxed);
    }

    pub fn bytes(&self) -> usize {
        self.words.load(Relaxed) as usize * OBJECT_ALIGNMENT
    }

    pub fn move_to(&self, destination: Address) {
        self.destination.store(destination.compressed(), Relaxed);
    }

    #[inline]
    pub fn stays(&self) -> bool {
        self.destination.load(Relaxed) == 0
    }
}

/// All zero, and so without memory, between full collections.
pub(crate) struct Forwarding {
    units: SideTable<Unit>,
    base: Address,
}

impl Forwarding {
    pub fn new(heap: Range<Address>) -> io::Result<Forwarding> {
        Ok(Forwarding { units: SideTable::new((heap.end - heap.start) / SPAN_BYTES)?, base: heap.start })
    }

    #[inline(always)]
    pub fn unit(&self, address: Address) -> &Unit {
        &self.units[(address - self.base) / SPAN_BYTES]
    }

    /// The new address of a marked object.
    #[inline(always)]
    pub fn forward(&self, object: Address) -> Address {
        let unit = self.unit(object);
        let words_before = (unit.live_words.load(Relaxed) & (bit_of(object) - 1)).count_ones() as usize;
        match unit.destination.load(Relaxed) {
            0 => object,
            destination => Address::from_compressed(destination) + words_before * OBJECT_ALIGNMENT,
        }
    }

    pub fn clear(&self) {
        self.units.zero(0..self.units.len());
    }
}
