//! When to mark the old generation, and which of its regions the mixed pauses then evacuate.

use std::time::Instant;

use super::Policy;
use crate::Settings;
use crate::memory::MB;
use crate::space::{BlockIndex, GcBlock, Space};

const MIN_OLD_GROWTH: usize = 32 * MB;
/// How much the old generation may grow between markings, as a share of its live data.
const OLD_GROWTH_SHARE: f64 = 0.75;
/// Of memory that is paid for anyway, or of the whole heap until a marking has been timed.
const DEFAULT_OCCUPANCY_PERCENT: usize = 45;
/// Marking is to end before the heap is fuller than this.
const FULLEST_PERCENT: usize = 85;
/// A fuller region is not worth evacuating, unless live data fills so much of the heap that few are emptier.
const MAX_CANDIDATE_LIVE_PERCENT: usize = 85;
const CROWDED_HEAP_PERCENT: usize = 70;
const CROWDED_CANDIDATE_LIVE_PERCENT: usize = 95;
/// Garbage worth this share of the live data is left in the fullest candidates.
const TOLERATED_WASTE_PERCENT: usize = 5;
/// The candidates are spread over this many pauses, or up to four times as many to meet the pause goal.
const MIXED_PAUSES: usize = 8;
const FEWEST_CANDIDATES_PER_PAUSE: usize = 4;
/// A region predicted to cost more than the pause goal, and more than this, is left to a full collection.
const AFFORDABLE_REGION_SECONDS: f64 = 0.05;

/// An old region that mixed pauses are to evacuate.
pub(super) struct Candidate {
    block: BlockIndex,
    pub live_bytes: usize,
}

impl Policy {
    /// The size of the old generation at which marking starts.
    pub(super) fn marking_threshold(&self) -> usize {
        let Settings { max_heap, initial_heap, initiating_occupancy_percent: percent, young_size, .. } = self.settings;
        let young = young_size.unwrap_or(self.wanted_eden);
        let growth = MIN_OLD_GROWTH.max((self.live_bytes as f64 * OLD_GROWTH_SHARE) as usize).max(young / 2);
        let by_footprint =
            (self.live_bytes + growth).max(initial_heap / 100 * percent.unwrap_or(DEFAULT_OCCUPANCY_PERCENT));
        if let Some(percent) = percent {
            return by_footprint.min(max_heap / 100 * percent);
        }
        let by_room = match self.marking_seconds.sampled {
            true => {
                let meanwhile =
                    2.0 * (self.promotion_rate.high() * self.marking_seconds.high() + self.promoted_bytes.high());
                (max_heap / 100 * FULLEST_PERCENT)
                    .saturating_sub(young_size.unwrap_or(young.min(max_heap / 8)) + meanwhile as usize)
            }
            false => max_heap / 100 * DEFAULT_OCCUPANCY_PERCENT,
        };
        // Marking a generation that has hardly grown would find nothing.
        by_footprint
            .min(by_room)
            .max(self.live_bytes + max_heap.saturating_sub(self.live_bytes).min(self.live_bytes) / 10)
    }

    pub fn wants_marking(&self, old_bytes: usize) -> bool {
        self.candidates.is_empty() && old_bytes > self.marking_threshold()
    }

    pub fn has_candidates(&self) -> bool {
        !self.candidates.is_empty()
    }

    pub fn record_marking_start(&mut self) {
        self.marking_start = Instant::now();
    }

    /// The regions that are worth a remembered set.
    pub fn choose_candidates<'a>(&mut self, mut blocks: Vec<&'a GcBlock>, live_bytes: usize) -> Vec<&'a GcBlock> {
        let Settings { region_size, max_heap, .. } = self.settings;
        self.live_bytes = live_bytes;
        let crowded = live_bytes * 100 > max_heap * CROWDED_HEAP_PERCENT;
        let max_percent = if crowded { CROWDED_CANDIDATE_LIVE_PERCENT } else { MAX_CANDIDATE_LIVE_PERCENT };
        blocks.retain(|block| block.live_bytes() * 100 < region_size * max_percent);
        blocks.sort_by_key(|block| block.live_bytes());
        let mut tolerated = (live_bytes * TOLERATED_WASTE_PERCENT / 100).min((max_heap - live_bytes) / 10);
        while let Some(rest) =
            blocks.last().and_then(|fullest| tolerated.checked_sub(region_size - fullest.live_bytes()))
        {
            tolerated = rest;
            blocks.pop();
        }
        blocks
    }

    /// Orders the candidates by the room that they free for the time that they take.
    pub fn record_cleanup<'a>(&mut self, space: &Space, tracked: impl Iterator<Item = &'a GcBlock>) {
        self.marking_seconds.add(self.marking_start.elapsed().as_secs_f64());
        let mut ranked = Vec::new();
        for block in tracked {
            let (live_bytes, cost) = (block.live_bytes(), self.region_cost(block.live_bytes(), block));
            if cost > self.goal().max(AFFORDABLE_REGION_SECONDS) {
                space.track(block, false);
            } else {
                ranked.push((
                    cost / (self.settings.region_size - live_bytes) as f64,
                    Candidate { block: block.index, live_bytes },
                ));
            }
        }
        ranked.sort_by(|one, other| one.0.total_cmp(&other.0));
        self.candidates = ranked.into_iter().map(|(_, candidate)| candidate).collect();
        self.candidates_per_pause = self.candidates.len().div_ceil(MIXED_PAUSES).max(FEWEST_CANDIDATES_PER_PAUSE);
    }

    pub fn abandon_candidates(&mut self, space: &Space) {
        self.candidates.drain(..).for_each(|candidate| space.track(&space.blocks[candidate.block], false));
    }

    /// The old regions for a pause that has so many seconds and free bytes to spare: at least one, if any is left.
    pub(super) fn take_candidates(&mut self, space: &Space, mut time: f64, mut room: usize) -> Vec<BlockIndex> {
        let mut old_regions = Vec::new();
        self.candidates.retain(|candidate| {
            let block = &space.blocks[candidate.block];
            let has_overflowed = block.remembered.lock().card_count().is_none();
            has_overflowed.then(|| space.track(block, false)).is_none()
        });
        while let Some(next) = self.candidates.front() {
            time -= self.region_cost(next.live_bytes, &space.blocks[next.block]);
            // Taking more than is due would lengthen this pause for no gain.
            let too_long = time < 0.0 && old_regions.len() >= self.candidates_per_pause / 4;
            let enough = old_regions.len() >= self.candidates_per_pause || too_long || next.live_bytes > room;
            if enough && !old_regions.is_empty() {
                break;
            }
            room = room.saturating_sub(next.live_bytes);
            old_regions.extend(self.candidates.pop_front().map(|candidate| candidate.block));
        }
        old_regions
    }
}
