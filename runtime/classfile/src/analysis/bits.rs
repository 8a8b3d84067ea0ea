//! Sets of slots, as runs of words.

/// A set of local variable or stack slots.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SlotSet<'a>(pub(super) &'a [u64]);

impl<'a> SlotSet<'a> {
    #[inline]
    pub fn contains(self, slot: usize) -> bool {
        self.0.get(slot / 64).is_some_and(|word| word >> (slot % 64) & 1 != 0)
    }

    /// The members, ascending.
    pub fn iter(self) -> impl Iterator<Item = usize> + 'a {
        self.0.iter().enumerate().flat_map(|(index, &(mut word))| {
            std::iter::from_fn(move || {
                let bit = word.trailing_zeros() as usize;
                word &= word.checked_sub(1)?;
                Some(64 * index + bit)
            })
        })
    }
}

pub(super) fn words_for(slots: usize) -> usize {
    slots.div_ceil(64)
}

#[inline]
pub(super) fn assign(set: &mut [u64], slot: usize, member: bool) {
    let word = &mut set[slot / 64];
    *word = *word & !(1 << (slot % 64)) | u64::from(member) << (slot % 64);
}

/// Combines `other` into `set` word by word, and tells whether `set` changed.
#[inline]
pub(super) fn combine(set: &mut [u64], other: &[u64], operator: impl Fn(u64, u64) -> u64) -> bool {
    let mut changed = false;
    for (word, &other) in set.iter_mut().zip(other) {
        let combined = operator(*word, other);
        changed |= combined != *word;
        *word = combined;
    }
    changed
}

/// Returns where `set` is in `store`: at `previous` if that is an equal set, or else newly at the end.
#[inline]
pub(super) fn share(store: &mut Vec<u64>, previous: u32, set: &[u64]) -> u32 {
    if store[previous as usize..].starts_with(set) {
        return previous;
    }
    store.extend_from_slice(set);
    (store.len() - set.len()) as u32
}
