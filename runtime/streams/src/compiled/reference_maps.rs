//! The pool of reference maps. A map's name is its offset plus one; 0 names the empty map.
//!
//! ```text
//! map: pair(mask count, lowest slot), mask*
//! ```
//!
//! Each mask has a bit for each of the next seven slots, so that it takes one byte.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use unsigned5::{PairBits, Transforms, Writer};

use super::{Encoded, Stream};
use crate::intact;

pub(super) const USEFUL: Transforms = Transforms::PAIRS;
const MASK_COUNT_BITS: PairBits = PairBits::new(2);
const SLOTS_PER_MASK: u32 = 7;
const EMPTY: u32 = 0;

pub(super) struct Pool {
    writer: Writer,
    /// By lowest slot and masks.
    names: FxHashMap<(u32, SmallVec<[u8; 16]>), u32>,
}

impl Pool {
    pub fn new(transforms: Transforms) -> Self {
        Self { writer: Writer::new(transforms), names: FxHashMap::default() }
    }

    /// Returns the name of the map with these slots.
    pub fn add(&mut self, slots: &[u32]) -> u32 {
        let (Some(&lowest), Some(&highest)) = (slots.iter().min(), slots.iter().max()) else { return EMPTY };
        let mut masks = smallvec![0; (highest - lowest).div_ceil(SLOTS_PER_MASK) as usize];
        for bit in slots.iter().filter_map(|slot| (slot - lowest).checked_sub(1)) {
            masks[(bit / SLOTS_PER_MASK) as usize] |= 1 << (bit % SLOTS_PER_MASK);
        }
        *self.names.entry((lowest, masks)).or_insert_with_key(|(_, masks)| {
            let name = self.writer.begin_record() as u32 + 1;
            self.writer.push_pair(MASK_COUNT_BITS, masks.len() as u32, lowest);
            self.writer.begin_sparse();
            masks.iter().for_each(|&mask| self.writer.push(mask.into()));
            name
        })
    }

    pub fn finish(self) -> Encoded {
        self.writer.into()
    }
}

#[inline]
pub(super) fn read(pool: Stream<'_>, name: u32) -> impl Iterator<Item = u32> {
    let mut reader = pool.reader_at(name.saturating_sub(1));
    let (mut masks_left, lowest) = if name == EMPTY { (0, 0) } else { intact(reader.read_pair(MASK_COUNT_BITS)) };
    reader.begin_sparse();
    // The lowest slot is treated as a mask of one bit.
    let (mut mask, mut base, mut next_base) = (u32::from(name != EMPTY), lowest, lowest.wrapping_add(1));
    std::iter::from_fn(move || {
        while mask == 0 {
            masks_left = masks_left.checked_sub(1)?;
            (mask, base, next_base) = (intact(reader.read()), next_base, next_base.wrapping_add(SLOTS_PER_MASK));
        }
        let slot = base + mask.trailing_zeros();
        mask &= mask - 1;
        Some(slot)
    })
}
