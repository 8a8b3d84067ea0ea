//! A region's remembered set: the old cards that may point into it.
//!
//! Adding is an append. Duplicates go when the list has doubled; and if it is still too long, each entry comes to stand
//! for twice as many cards, as often as it takes. A set thus never outgrows an eighth of its region.

use std::ops::Range;

use super::cards::CardIndex;

const FIRST_TIDYING: usize = 256;
const REGION_BYTES_PER_ENTRY: usize = 32;

pub(crate) struct RememberedSet {
    /// Card indices, shifted right by `coarseness`.
    entries: Vec<u32>,
    coarseness: u32,
    tidy_at: usize,
    max_entries: usize,
}

impl RememberedSet {
    pub fn new(region_size: usize) -> RememberedSet {
        let max_entries = region_size / REGION_BYTES_PER_ENTRY;
        RememberedSet { entries: Vec::new(), coarseness: 0, tidy_at: FIRST_TIDYING, max_entries }
    }

    #[inline]
    pub fn add(&mut self, card: CardIndex) {
        let entry = card.0 >> self.coarseness;
        if self.entries.last() != Some(&entry) {
            self.entries.push(entry);
            if self.entries.len() >= self.tidy_at {
                self.tidy();
            }
        }
    }

    #[cold]
    fn tidy(&mut self) {
        self.entries.sort();
        self.entries.dedup();
        while self.entries.len() > self.max_entries / 4 * 3 {
            self.coarseness += 1;
            self.entries.iter_mut().for_each(|entry| *entry >>= 1);
            self.entries.dedup();
        }
        self.tidy_at = (2 * self.entries.len()).clamp(FIRST_TIDYING, self.max_entries);
    }

    /// No fewer than the cards in the set.
    pub fn card_count(&self) -> usize {
        self.entries.len() << self.coarseness
    }

    /// Empties the set, and returns what it held.
    pub fn take(&mut self) -> RememberedSet {
        let empty = RememberedSet::new(self.max_entries * REGION_BYTES_PER_ENTRY);
        std::mem::replace(self, empty)
    }

    /// Runs of card indices, in no order. A coarse run may reach outside the heap.
    pub fn runs(&self) -> impl Iterator<Item = Range<u32>> {
        self.entries.iter().map(|entry| entry << self.coarseness..(entry + 1) << self.coarseness)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::memory::MB;

    #[test]
    fn a_crowded_set_stays_bounded_and_loses_no_card() {
        let mut set = RememberedSet::new(MB);
        let cards = (0..200_000u32).map(|index| index.wrapping_mul(2_654_435_761) % 4_000_000);
        cards.clone().for_each(|card| set.add(CardIndex(card)));
        assert!(set.entries.capacity() * size_of::<u32>() <= MB / 8);
        let mut held = vec![false; 1 << 22];
        set.runs().flatten().for_each(|card| held[card as usize] = true);
        assert!(cards.clone().all(|card| held[card as usize]));
    }

    #[test]
    fn repeated_cards_do_not_coarsen_it() {
        let mut set = RememberedSet::new(MB);
        (0..1_000_000).for_each(|index| set.add(CardIndex(index % 100 * 7)));
        assert!(set.runs().all(|run| run.len() == 1 && run.start % 7 == 0));
    }
}
