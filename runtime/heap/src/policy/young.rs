//! The size of eden, and the age at which survivors are promoted.

use std::time::Instant;

use super::{BYTES_WORTH_SHARING, GOAL_SHARE, Occupancy, Policy};
use crate::Settings;
use crate::evacuate::{AGES, Outcome, Plan};
use crate::memory::{KB, MB};

pub(super) const FIRST_EDEN: usize = 8 * MB;
pub(super) const MIN_EDEN: usize = 256 * KB;
/// No pause goal takes eden below a twentieth of the old generation, up to this size: ever more pauses would promote
/// ever more, and starve marking.
const MAX_EDEN_FLOOR: usize = 16 * MB;
/// The young generation's largest share of the heap.
const MAX_YOUNG_SHARE: f64 = 0.6;
/// An eden of this size doubles if pauses take 1% of the time, one of twice the size at 2%, and so on.
const EDEN_PER_PERCENT: usize = 32 * MB;
const MAX_TOLERATED_OVERHEAD: f64 = 0.1;
/// Fresh memory is not free either: eden grows only when pauses have cost as many seconds as the growth would.
const FAULTING_SECONDS_PER_BYTE: f64 = 5e-4 / MB as f64;
/// If survivors survive again at this rate, copying them within the young generation is wasted.
const LONG_LIVED_RATE: f64 = 0.85;
/// How many pauses then promote at once, before one tries the survivor regions again.
const PROMPT_PROMOTIONS: usize = 12;
/// A mixed pause leaves the rest of its time to the old regions.
const YOUNG_SHARE_OF_MIXED_PAUSE: f64 = 0.3;

impl Policy {
    /// The share of eden to keep room for when it is evacuated.
    pub(super) fn copy_reserve_rate(&self) -> f64 {
        (1.5 * self.survival_rate.high() + 0.1).min(1.0)
    }

    /// The wanted size, cut down to what the pause goal and the room for its survivors allow.
    pub(super) fn eden_budget(&self, occupancy: Occupancy) -> usize {
        let Settings { max_heap, region_size, young_size, .. } = self.settings;
        let next_candidates = self.candidates.iter().take(self.candidates_per_pause);
        let old_copies: usize = next_candidates.map(|candidate| candidate.live_bytes).sum();
        let spare = occupancy.available.saturating_sub(occupancy.survivors + old_copies + 2 * region_size);
        let by_room = ((spare as f64 / (1.0 + self.copy_reserve_rate())) as usize).max(max_heap / 100);
        let wanted = match young_size {
            Some(young) => young.saturating_sub(occupancy.survivors).max(young / 2),
            None => {
                let time = self.goal()
                    * GOAL_SHARE
                    * if self.candidates.is_empty() { 1.0 } else { YOUNG_SHARE_OF_MIXED_PAUSE };
                let by_time = (time - self.young_cost(0, occupancy.survivors)).max(time / 8.0) / self.eden_byte_cost();
                self.wanted_eden.min((by_time as usize).max((occupancy.old / 20).clamp(2 * MB, MAX_EDEN_FLOOR)))
            }
        };
        wanted.min(by_room.max(MIN_EDEN))
    }

    pub(super) fn survivor_capacity(&self, eden: usize) -> usize {
        self.settings.young_size.map_or(eden / 4, |young| young / 8)
    }

    /// Keeps the youngest survivors that fill half of their space; or none, if they nearly all live on.
    pub(super) fn adapt_tenuring(&mut self, plan: &Plan, outcome: &Outcome, survivors_before: usize) {
        let survived_again: usize = outcome.copied_by_age[1..AGES].iter().sum();
        let costly = survivors_before as f64 > BYTES_WORTH_SHARING.max(plan.survivor_capacity as f64 / 2.0);
        self.prompt_promotions = match costly && survived_again as f64 > survivors_before as f64 * LONG_LIVED_RATE {
            true => PROMPT_PROMOTIONS,
            false => self.prompt_promotions.saturating_sub(1),
        };
        let mut total = 0;
        let overflowing = outcome.copied_by_age[..AGES].iter().position(|bytes| {
            total += bytes;
            total > plan.survivor_capacity / 2
        });
        let by_space = overflowing.map_or(AGES, |age_before| age_before + 1);
        // Survivors that hardly die are not worth copying pause after pause, however few they are.
        let lingering = survived_again as f64 > (survivors_before as f64 * LONG_LIVED_RATE).max(BYTES_WORTH_SHARING);
        self.tenuring_age = by_space.min(if lingering { 2 } else { AGES }).min(self.settings.max_tenuring_threshold);
    }

    /// Doubles the wanted size if pauses take too much of the time, and shrinks it if they take next to none.
    pub(super) fn adapt_eden(&mut self, eden: usize, started: Instant) {
        let paused = started.elapsed().as_secs_f64();
        self.overhead.add(paused / (paused + (started - self.last_pause_end).as_secs_f64()).max(1e-9));
        let Settings { initial_heap, max_heap, .. } = self.settings;
        let is_paid_for = (2 * self.wanted_eden) as f64 <= initial_heap as f64 * MAX_YOUNG_SHARE;
        let percent = if is_paid_for { 0.5 } else { (self.wanted_eden as f64 / EDEN_PER_PERCENT as f64).max(1.0) };
        let tolerated = (percent / 100.0).min(MAX_TOLERATED_OVERHEAD);
        self.paused_at_this_size += paused;
        let repays = self.paused_at_this_size > self.wanted_eden as f64 * FAULTING_SECONDS_PER_BYTE;
        let factor = if self.overhead.average > tolerated && repays && eden >= self.wanted_eden / 4 * 3 {
            2.0
        } else if self.overhead.average < tolerated / 8.0 && self.wanted_eden > initial_heap / 2 {
            0.75
        } else {
            return;
        };
        let largest = (max_heap as f64 * MAX_YOUNG_SHARE) as usize;
        self.wanted_eden = ((self.wanted_eden as f64 * factor) as usize).max(FIRST_EDEN).min(largest);
        self.overhead.average /= factor;
        self.paused_at_this_size = 0.0;
    }
}
