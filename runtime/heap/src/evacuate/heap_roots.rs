//! The references from the rest of the old generation into the collection set.
//!
//! Merging marks every card that may hold one in the card table, which drops duplicates and sorts them, and notes which
//! chunks of the heap have any. Workers then claim those chunks and sieve their marked cards.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Instant;

use super::copier::Copier;
use crate::memory::{Address, KB, Slot};
use crate::refine::PendingCards;
use crate::space::cards::{CLEAN, DIRTY};
use crate::space::{CardIndex, Finder, Interest, RememberedSet, Sieve, Space};
use crate::workers::{Claims, Gang};

const CHUNK_BYTES: usize = 128 * KB;
/// A worker gathers about this many cards before it scans them, so that it can fetch ahead.
const BATCH_CARDS: usize = 256;
/// Merging or clearing fewer cards than this is quicker than waking a worker.
const CARDS_PER_WORKER: usize = 50_000;

pub(super) struct HeapRoots<'a> {
    space: &'a Space,
    /// The starts of the chunks that have marked cards.
    chunks: Vec<Address>,
    claims: Claims,
    sieve: Sieve,
    /// Room in an old region that this pause copies into.
    being_filled: Range<Address>,
    /// Counting duplicates.
    pub merged_cards: usize,
}

enum Source {
    /// Cards that are marked already, unless their region was freed.
    Marked(Vec<CardIndex>),
    Remembered(RememberedSet),
}

impl<'a> HeapRoots<'a> {
    /// The collection set is chosen, and the cards of its old regions are clean.
    pub fn merge(
        space: &'a Space,
        gang: &Gang,
        pending: PendingCards,
        remembered: Vec<RememberedSet>,
        being_filled: Range<Address>,
    ) -> HeapRoots<'a> {
        let lists = pending.logged.into_iter().chain(pending.young).map(Source::Marked);
        let sources: Vec<_> = remembered.into_iter().map(Source::Remembered).chain(lists).collect();
        let size = |source: &Source| match source {
            Source::Marked(cards) => cards.len(),
            Source::Remembered(set) => set.card_count().expect("a region whose set has overflowed is not collected"),
        };
        let merged_cards = sources.iter().map(size).sum::<usize>();

        let heap = space.blocks.range();
        let old_end =
            space.blocks.all().iter().rfind(|block| block.kind().is_tenured()).map_or(heap.start, |last| last.end);
        let has_cards: Vec<_> = (0..(old_end - heap.start) / CHUNK_BYTES).map(|_| AtomicBool::new(false)).collect();
        let note = |address: Address| match has_cards.get((address - heap.start) / CHUNK_BYTES) {
            Some(noted) if !noted.load(Relaxed) => noted.store(true, Relaxed),
            _ => {}
        };
        let is_scanned = |address: Address| {
            space.blocks.find(address).is_some_and(|block| block.kind().is_tenured())
                && !space.interests.of(address).is_evacuated()
        };
        gang.for_each(1 + merged_cards / CARDS_PER_WORKER, &sources, |source| match source {
            Source::Marked(cards) => cards.iter().for_each(|&card| note(space.cards.range_of(card).start)),
            Source::Remembered(set) => {
                for card in set.cards() {
                    let address = space.cards.range_of(card).start;
                    if is_scanned(address) {
                        space.cards.set(card, DIRTY);
                        note(address);
                    }
                }
            }
        });

        let noted = has_cards.iter().enumerate().filter(|(_, noted)| noted.load(Relaxed));
        let chunks =
            noted.map(|(index, _)| heap.start + index * CHUNK_BYTES).filter(|&start| is_scanned(start)).collect();
        let sieve = space.interests.sieve();
        HeapRoots { space, chunks, claims: Claims::default(), sieve, being_filled, merged_cards }
    }

    /// Scans chunks until none is left, and evacuates what they point to.
    pub fn scan(&self, copier: &mut Copier<'_>) {
        let (mut cards, mut roots) = (Vec::new(), Vec::new());
        let mut finder = Finder::new(self.space);
        loop {
            let started = Instant::now();
            for &chunk in self.claims.each(&self.chunks) {
                self.space.cards.collect_marked(chunk..chunk + CHUNK_BYTES, &mut cards);
                if cards.len() >= BATCH_CARDS {
                    break;
                }
            }
            if cards.is_empty() {
                return;
            }
            self.find_roots(&cards, &mut finder, copier, &mut roots);
            copier.tally.scanned_cards += cards.len();
            copier.tally.found_roots += roots.len();
            copier.tally.scan_time += started.elapsed();
            copier.evacuate_from_old(&roots);
            cards.clear();
            roots.clear();
        }
    }

    fn find_roots(&self, cards: &[CardIndex], finder: &mut Finder<'_>, copier: &mut Copier<'_>, roots: &mut Vec<Slot>) {
        let space = self.space;
        cards.iter().for_each(|&card| space.starts.prefetch(space.cards.range_of(card).start));
        for (index, card) in space.cards.fetching(cards).enumerate() {
            // The object that covers a card's start mostly begins in the line before.
            cards.get(index + 4).inspect(|&&later| Address(space.cards.range_of(later).start.0 - 1).prefetch());
            let examine = |field: Address, target: Address| {
                match space.interests.of(target) {
                    Interest::None | Interest::Young => {}
                    Interest::Tracked => copier.rememberer.tracked(space, field, target),
                    _ if self.being_filled.contains(&field) => {}
                    interest => {
                        match finder.object_around(field).and_then(|object| space.layouts.slot_at(object, field)) {
                            Some(slot) if interest.is_evacuated() => roots.push(slot),
                            Some(_) => copier.note_outside(field, target, interest, true),
                            None => {}
                        }
                    }
                }
                true
            };
            // SAFETY: merging kept only the chunks of old regions.
            unsafe { self.sieve.for_each_suspect(card, examine) };
        }
    }

    /// Cleans the cards that were scanned.
    pub fn clear(&self, gang: &Gang) {
        // Clearing goes by the cache line.
        let lines = self.chunks.len() * (CHUNK_BYTES >> self.space.cards.shift) / 64;
        let groups: Vec<_> = self.chunks.chunks(256).collect();
        gang.for_each(1 + lines / CARDS_PER_WORKER, &groups, |group| {
            group.iter().for_each(|&chunk| self.space.cards.fill(chunk..chunk + CHUNK_BYTES, CLEAN));
        });
    }
}
