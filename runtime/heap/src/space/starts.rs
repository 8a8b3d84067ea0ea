//! The object-start table, which leads from any address to an object boundary a little before it.
//!
//! There is one byte for each step of the heap. It says how many words before the step's start the object that covers
//! that start begins; or, inside a long object, by what power of two to go back in the table. Young regions record
//! whole allocation buffers, not objects, so the walk from the boundary is longer there.

use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use crate::memory::{Address, SideTable};
use crate::object::OBJECT_ALIGNMENT;

const MAX_STEP: usize = 512;
/// An entry of `SKIP + n` says to look `2^n` entries back.
const SKIP: u8 = (MAX_STEP / OBJECT_ALIGNMENT) as u8;

pub(crate) struct ObjectStarts {
    table: SideTable<AtomicU8>,
    base: Address,
    shift: u32,
}

impl ObjectStarts {
    pub fn new(heap: Range<Address>, card_size: usize) -> io::Result<ObjectStarts> {
        let shift = card_size.min(MAX_STEP).ilog2();
        Ok(ObjectStarts { table: SideTable::new((heap.end - heap.start) >> shift)?, base: heap.start, shift })
    }

    /// The first address from `address` up that has an entry. An object that ends by then need not be recorded.
    #[inline(always)]
    pub fn next_step(&self, address: Address) -> Address {
        let mask = (1 << self.shift) - 1;
        Address((address.0 + mask) & !mask)
    }

    /// Notes that `range` is one object, or one buffer.
    #[inline]
    pub fn record(&self, range: Range<Address>) {
        let step = self.next_step(range.start);
        if step >= range.end {
            return;
        }
        let first = (step - self.base) >> self.shift;
        self.table[first].store(((step - range.start) / OBJECT_ALIGNMENT) as u8, Relaxed);
        let count = (self.next_step(range.end) - step) >> self.shift;
        let mut distance = 1;
        while distance < count {
            self.table.fill(first + distance..first + count.min(2 * distance), SKIP + distance.ilog2() as u8);
            distance *= 2;
        }
    }

    /// An object boundary at or before `address`, in its region.
    #[inline]
    pub fn boundary_before(&self, address: Address) -> Address {
        let mut index = (address - self.base) >> self.shift;
        loop {
            match self.table[index].load(Relaxed) {
                words @ ..SKIP => return self.base + ((index << self.shift) - usize::from(words) * OBJECT_ALIGNMENT),
                skip => index -= 1 << (skip - SKIP),
            }
        }
    }

    #[inline(always)]
    pub fn prefetch(&self, address: Address) {
        Address(self.table.as_ptr() as usize + ((address - self.base) >> self.shift)).prefetch();
    }

    pub fn release(&self, range: Range<Address>) {
        self.table.release((range.start - self.base) >> self.shift..(range.end - self.base) >> self.shift);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn each_step_leads_to_the_object_that_covers_it(
            words in prop::collection::vec(prop_oneof![1..20usize, 1..9000usize], 1..40),
            card_size in prop::sample::select(&crate::CARD_SIZES[..]),
        ) {
            let base = Address(1 << 32);
            let starts = ObjectStarts::new(base..base + (4 << 20), card_size).unwrap();
            let mut start = base;
            for size in words.into_iter().map(|words| words * OBJECT_ALIGNMENT) {
                starts.record(start..start + size);
                for step in (starts.next_step(start).0..start.0 + size).step_by(1 << starts.shift) {
                    prop_assert_eq!(starts.boundary_before(Address(step + 8)), start);
                }
                start = start + size;
            }
        }
    }
}
