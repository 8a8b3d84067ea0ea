//! A region's remembered set: the old cards that may point into it.
//!
//! Adding is an append. Now and then the new cards are sorted and merged into a stream of the steps from each card to
//! the next, which take a byte or so. A set is always exact, so scanning it costs the same at any card size.
//!
//! One that outgrows a quarter of its region *overflows*, and forgets everything. So many cards point into that region
//! that it would not be worth evacuating anyway, and it is left until the next marking.

use super::cards::CardIndex;

const FEWEST_TO_MERGE: usize = 256;
const REGION_BYTES_PER_BYTE: usize = 4;

pub(crate) struct RememberedSet {
    /// UNSIGNED5 tokens.
    steps: Vec<u8>,
    merged: usize,
    recent: Vec<u32>,
    most_bytes: usize,
    has_overflowed: bool,
}

fn cards_in(mut steps: &[u8]) -> impl Iterator<Item = u32> {
    let mut card = 0;
    std::iter::from_fn(move || {
        card += unsigned5::decode(&mut steps).ok()?;
        Some(card)
    })
}

impl RememberedSet {
    pub fn new(region_size: usize) -> RememberedSet {
        let most_bytes = region_size / REGION_BYTES_PER_BYTE;
        RememberedSet { steps: Vec::new(), merged: 0, recent: Vec::new(), most_bytes, has_overflowed: false }
    }

    #[inline]
    pub fn add(&mut self, CardIndex(card): CardIndex) {
        if self.recent.last() != Some(&card) && !self.has_overflowed {
            self.recent.push(card);
            // So a card is merged a few times at most, on average.
            if self.recent.len() >= FEWEST_TO_MERGE.max(self.merged / 2) {
                self.merge();
            }
        }
    }

    #[cold]
    fn merge(&mut self) {
        let mut cards: Vec<_> = self.cards().map(|card| card.0).collect();
        // This sort takes the merged cards as one run.
        cards.sort();
        cards.dedup();
        let (mut steps, mut previous) = (Vec::with_capacity(2 * cards.len()), 0);
        cards.iter().for_each(|&card| unsigned5::encode(card - std::mem::replace(&mut previous, card), &mut steps));
        steps.shrink_to_fit();
        self.take();
        match steps.len() <= self.most_bytes {
            true => (self.steps, self.merged) = (steps, cards.len()),
            false => self.has_overflowed = true,
        }
    }

    /// No fewer than the cards in the set. None if it has overflowed.
    pub fn card_count(&self) -> Option<usize> {
        (!self.has_overflowed).then_some(self.merged + self.recent.len())
    }

    pub fn bytes(&self) -> usize {
        self.steps.capacity() + self.recent.capacity() * size_of::<u32>()
    }

    /// Empties the set, and returns what it held.
    pub fn take(&mut self) -> RememberedSet {
        let empty = RememberedSet::new(self.most_bytes * REGION_BYTES_PER_BYTE);
        std::mem::replace(self, empty)
    }

    /// In no order, and some more than once.
    pub fn cards(&self) -> impl Iterator<Item = CardIndex> {
        cards_in(&self.steps).chain(self.recent.iter().copied()).map(CardIndex)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::memory::MB;

    fn scattered(count: u32) -> impl Iterator<Item = u32> + Clone {
        (0..count).map(|index| index.wrapping_mul(2_654_435_761) % 4_000_000)
    }

    #[test]
    fn a_crowded_set_is_small_and_exact() {
        let mut set = RememberedSet::new(MB);
        scattered(100_000).chain(scattered(100_000)).for_each(|card| set.add(CardIndex(card)));
        assert!(set.bytes() <= MB / 2 && set.card_count().is_some_and(|count| count <= 150_000));
        assert_eq!(set.cards().map(|card| card.0).collect::<BTreeSet<_>>(), scattered(100_000).collect());
    }

    #[test]
    fn a_set_that_overflows_says_so_until_it_is_taken() {
        let mut set = RememberedSet::new(MB);
        scattered(1_000_000).for_each(|card| set.add(CardIndex(card)));
        assert_eq!((set.card_count(), set.bytes()), (None, 0));
        set.take();
        assert_eq!(set.card_count(), Some(0));
    }
}
