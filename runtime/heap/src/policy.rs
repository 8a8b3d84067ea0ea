//! When to collect, what, and with how much memory.
//!
//! A pause is predicted to cost a fixed part, so much for each card scanned and so much for each byte copied; all
//! three are learnt from the pauses so far. Eden is as small as keeps the time in pauses low, since memory is not free,
//! and no larger than the pause goal and the room for its survivors allow. Marking starts when the old generation has
//! grown by a set share of its live data, or earlier if it would otherwise fill the heap before marking could end.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use crate::evacuate::{AGES, Outcome, Plan};
use crate::memory::{KB, MB};
use crate::references::SoftDeadline;
use crate::refine::BacklogLimits;
use crate::space::{BlockIndex, GcBlock, Reserve, Space};
use crate::{Cause, PauseKind, Settings};

const FIRST_EDEN: usize = 8 * MB;
const MIN_EDEN: usize = 256 * KB;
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
/// The share of the pause goal that predictions may fill.
const GOAL_SHARE: f64 = 0.8;
/// The shares of the pause goal that unrefined cards may cost: at leisure, and at most.
const TOLERATED_BACKLOG_SHARE: f64 = 0.005;
const MAX_BACKLOG_SHARE: f64 = 0.2;
/// If survivors survive again at this rate, copying them within the young generation is wasted.
const LONG_LIVED_RATE: f64 = 0.85;
/// How many pauses then promote at once, before one tries the survivor regions again.
const PROMPT_PROMOTIONS: usize = 12;
/// Copying less than this is not worth waking workers for.
const BYTES_WORTH_SHARING: f64 = (256 * KB) as f64;

const MIN_OLD_GROWTH: usize = 32 * MB;
/// How much the old generation may grow between markings, as a share of its live data.
const OLD_GROWTH_SHARE: f64 = 0.75;
const DEFAULT_OCCUPANCY_PERCENT: usize = 45;
/// A fuller region is not worth evacuating, unless live data fills so much of the heap that few are emptier.
const MAX_CANDIDATE_LIVE_PERCENT: usize = 85;
const CROWDED_HEAP_PERCENT: usize = 70;
const CROWDED_CANDIDATE_LIVE_PERCENT: usize = 95;
/// Garbage worth this share of the live data is left in the fullest candidates.
const TOLERATED_WASTE_PERCENT: usize = 5;
/// The candidates are spread over this many pauses, or up to four times as many to meet the pause goal.
const MIXED_PAUSES: usize = 8;
/// After this many pauses in a row that run out of room, a full collection is cheaper.
const MAX_FAILURES: usize = 3;

/// A decaying average, with the spread of its samples.
#[derive(Clone, Copy)]
struct Estimate {
    average: f64,
    deviation: f64,
    sampled: bool,
}

impl Estimate {
    fn guess(average: f64) -> Estimate {
        Estimate { average, deviation: 0.0, sampled: false }
    }

    fn add(&mut self, sample: f64) {
        const WEIGHT: f64 = 0.3;
        if !std::mem::replace(&mut self.sampled, true) {
            self.average = sample;
        }
        self.deviation += WEIGHT * ((sample - self.average).abs() - self.deviation);
        self.average += WEIGHT * (sample - self.average);
    }

    /// Adds a time, which is far too long if the system ran something else meanwhile. A lasting rise still shows soon.
    fn add_time(&mut self, sample: f64) {
        self.add(sample.min(2.0 * self.average));
    }

    fn high(self) -> f64 {
        self.average + self.deviation
    }
}

/// An old region that mixed pauses are to evacuate.
struct Candidate {
    block: BlockIndex,
    live_bytes: usize,
}

/// Bytes in the heap.
#[derive(Clone, Copy)]
pub(crate) struct Occupancy {
    pub old: usize,
    pub survivors: usize,
    /// For eden and for the next pause's copies.
    pub available: usize,
    /// Allocated since the last pause.
    pub new_humongous: usize,
}

/// What holds until the next pause.
pub(crate) struct Budgets {
    pub eden: usize,
    pub humongous: usize,
    pub backlog: BacklogLimits,
    pub reserve: Reserve,
}

pub(crate) struct Policy {
    settings: Settings,
    /// Seconds.
    fixed_cost: Estimate,
    card_cost: Estimate,
    byte_cost: Estimate,
    /// For each byte of eden, in young pauses.
    cards_per_byte: Estimate,
    survival_rate: Estimate,
    promoted_bytes: Estimate,
    /// Bytes a second.
    promotion_rate: Estimate,
    marking_seconds: Estimate,
    /// The share of the time that pauses take.
    overhead: Estimate,
    last_pause_end: Instant,
    last_evacuation_end: Instant,
    marking_start: Instant,

    wanted_eden: usize,
    /// Seconds in young pauses since that last changed.
    paused_at_this_size: f64,
    tenuring_age: usize,
    prompt_promotions: usize,
    failures: usize,
    /// In the old generation, by the last marking.
    live_bytes: usize,
    /// The best first.
    candidates: VecDeque<Candidate>,
    candidates_per_pause: usize,
}

impl Policy {
    pub fn new(settings: &Settings) -> Policy {
        let now = Instant::now();
        Policy {
            settings: settings.clone(),
            fixed_cost: Estimate::guess(2e-4),
            card_cost: Estimate::guess(2e-8 + settings.card_size as f64 * 6e-11),
            byte_cost: Estimate::guess(1.5e-9),
            cards_per_byte: Estimate::guess(0.0),
            survival_rate: Estimate::guess(0.5),
            promoted_bytes: Estimate::guess(0.0),
            promotion_rate: Estimate::guess(0.0),
            marking_seconds: Estimate::guess(0.0),
            overhead: Estimate::guess(0.0),
            last_pause_end: now,
            last_evacuation_end: now,
            marking_start: now,
            wanted_eden: FIRST_EDEN.max(settings.initial_heap / 20),
            paused_at_this_size: 0.0,
            tenuring_age: settings.max_tenuring_threshold,
            prompt_promotions: 0,
            failures: 0,
            live_bytes: 0,
            candidates: VecDeque::new(),
            candidates_per_pause: 0,
        }
    }

    fn goal(&self) -> f64 {
        self.settings.max_pause_millis as f64 / 1e3
    }

    /// Seconds that each byte of eden adds to a pause.
    fn eden_byte_cost(&self) -> f64 {
        self.survival_rate.high().min(1.0) * self.byte_cost.high() + self.cards_per_byte.average * self.card_cost.high()
    }

    fn young_cost(&self, eden: usize, survivors: usize) -> f64 {
        self.fixed_cost.high() + eden as f64 * self.eden_byte_cost() + survivors as f64 * self.byte_cost.high()
    }

    fn region_cost(&self, live_bytes: usize, block: &GcBlock) -> f64 {
        live_bytes as f64 * self.byte_cost.high() + block.remembered.lock().card_count() as f64 * self.card_cost.high()
    }

    /// The share of eden to keep room for when it is evacuated.
    fn copy_reserve_rate(&self) -> f64 {
        (1.5 * self.survival_rate.high() + 0.1).min(1.0)
    }

    fn eden_budget(&self, occupancy: Occupancy) -> usize {
        let Settings { max_heap, region_size, young_size, .. } = self.settings;
        let next_candidates = self.candidates.iter().take(self.candidates_per_pause);
        let old_copies: usize = next_candidates.map(|candidate| candidate.live_bytes).sum();
        let spare = occupancy.available.saturating_sub(occupancy.survivors + old_copies + 2 * region_size);
        let by_room = ((spare as f64 / (1.0 + self.copy_reserve_rate())) as usize).max(max_heap / 100);
        let wanted = match young_size {
            Some(young) => young.saturating_sub(occupancy.survivors).max(young / 2),
            None => {
                // A mixed pause leaves most of its time to the old regions.
                let time = self.goal() * GOAL_SHARE * if self.candidates.is_empty() { 1.0 } else { 0.3 };
                let by_time = (time - self.young_cost(0, occupancy.survivors)).max(time / 8.0) / self.eden_byte_cost();
                self.wanted_eden.min((by_time as usize).max((occupancy.old / 20).clamp(2 * MB, MAX_EDEN_FLOOR)))
            }
        };
        wanted.min(by_room.max(MIN_EDEN))
    }

    fn survivor_capacity(&self, eden: usize) -> usize {
        self.settings.young_size.map_or(eden / 4, |young| young / 8)
    }

    /// The size of the old generation at which marking starts.
    fn marking_threshold(&self) -> usize {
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
                (max_heap / 100 * 85).saturating_sub(young_size.unwrap_or(young.min(max_heap / 8)) + meanwhile as usize)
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

    pub fn needs_full_collection(&self, available: usize) -> bool {
        self.failures >= MAX_FAILURES || (self.failures > 0 && available < self.settings.max_heap / 100)
    }

    pub fn budgets(&self, occupancy: Occupancy) -> Budgets {
        let Settings { initial_heap, max_heap, region_size, stress_every, .. } = self.settings;
        let eden = self.eden_budget(occupancy);
        let humongous = self.marking_threshold().saturating_sub(occupancy.old).max(eden);
        let cards_in = |share: f64| (self.goal() * share / self.card_cost.high()) as usize;
        let backlog = BacklogLimits { tolerated: cards_in(TOLERATED_BACKLOG_SHARE), most: cards_in(MAX_BACKLOG_SHARE) };
        let promotion = (self.promoted_bytes.high() as usize).min(eden);
        let churn = occupancy.new_humongous.min(humongous);
        let reserve = Reserve {
            young: eden + occupancy.survivors + region_size,
            old: promotion + churn,
            promotion,
            committed: (occupancy.old + 2 * occupancy.survivors + eden + promotion + churn)
                .clamp(initial_heap, max_heap),
        };
        let [eden, humongous] = [eden, humongous].map(|budget| stress_every.map_or(budget, |every| budget.min(every)));
        Budgets { eden, humongous, backlog, reserve }
    }

    /// `young` is the bytes in eden and of survivors.
    pub fn plan(&mut self, space: &Space, young: (usize, usize), marking: bool, soft_deadline: SoftDeadline) -> Plan {
        let (eden, survivors) = young;
        let young_copies = eden as f64 * self.copy_reserve_rate() + survivors as f64;
        let mut room = space.blocks.free_bytes().saturating_sub(young_copies as usize + self.settings.region_size);
        let mut time = self.goal() * GOAL_SHARE - self.young_cost(eden, survivors);
        let mut old_regions = Vec::new();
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
        let expected_bytes = eden as f64 * self.survival_rate.high() + survivors as f64;
        Plan {
            parallel: !old_regions.is_empty() || expected_bytes > BYTES_WORTH_SHARING || eden > 64 * MB,
            old_regions,
            tenuring_age: if self.prompt_promotions > 0 { 0 } else { self.tenuring_age },
            survivor_capacity: self.survivor_capacity(eden.max(FIRST_EDEN.min(self.settings.max_heap / 8))),
            marking,
            soft_deadline,
            failure_every: self.settings.evacuation_failure_every.unwrap_or(0),
        }
    }

    pub fn record_evacuation(&mut self, plan: &Plan, outcome: &Outcome, young: (usize, usize), started: Instant) {
        let (eden, survivors) = young;
        self.failures = if outcome.ran_out_of_room { self.failures + 1 } else { 0 };
        self.learn_costs(outcome, started.elapsed());
        let since_last = std::mem::replace(&mut self.last_evacuation_end, Instant::now()).elapsed();
        let promoted = outcome.promoted_bytes - outcome.copied_by_age[AGES];
        self.promoted_bytes.add(outcome.promoted_bytes as f64);
        self.promotion_rate.add(promoted as f64 / since_last.as_secs_f64().max(1e-6));
        self.adapt_tenuring(plan, outcome, survivors);
        if eden >= MIN_EDEN {
            self.survival_rate.add(if outcome.ran_out_of_room {
                1.0
            } else {
                outcome.copied_by_age[0] as f64 / eden as f64
            });
            if plan.old_regions.is_empty() {
                self.cards_per_byte.add(outcome.total(|worker| worker.scanned_cards) as f64 / eden as f64);
                self.adapt_eden(eden, started);
            }
        }
    }

    fn learn_costs(&mut self, outcome: &Outcome, duration: Duration) {
        const FEWEST_CARDS: usize = 1000;
        let (cards, bytes) = (outcome.total(|worker| worker.scanned_cards), outcome.copied_bytes());
        let card_time =
            outcome.merge_time + outcome.average(|worker| worker.scan_time) + outcome.clear_time + outcome.redirty_time;
        let copy_time = outcome.average(|worker| worker.copy_time + worker.termination_time);
        let mut fixed_time = duration;
        if cards >= FEWEST_CARDS {
            self.card_cost.add_time(card_time.as_secs_f64() / cards as f64);
            fixed_time = fixed_time.saturating_sub(card_time);
        }
        if bytes as f64 >= BYTES_WORTH_SHARING {
            self.byte_cost.add_time(copy_time.as_secs_f64() / bytes as f64);
            fixed_time = fixed_time.saturating_sub(copy_time);
        }
        self.fixed_cost.add_time(fixed_time.as_secs_f64());
    }

    /// Keeps the youngest survivors that fill half of their space; or none, if they nearly all live on.
    fn adapt_tenuring(&mut self, plan: &Plan, outcome: &Outcome, survivors_before: usize) {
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

    fn adapt_eden(&mut self, eden: usize, started: Instant) {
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

    pub fn record_pause_end(&mut self, kind: PauseKind) {
        if !matches!(kind, PauseKind::Remark | PauseKind::Cleanup) {
            self.last_pause_end = Instant::now();
        }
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
            if cost > self.goal().max(0.05) {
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
        self.candidates_per_pause = self.candidates.len().div_ceil(MIXED_PAUSES).max(4);
    }

    pub fn abandon_candidates(&mut self, space: &Space) {
        self.candidates.drain(..).for_each(|candidate| space.track(&space.blocks[candidate.block], false));
    }

    pub fn record_full_collection(&mut self, live_bytes: usize, cause: Cause) {
        self.candidates.clear();
        self.failures = 0;
        // An eden that was sized for a program with much more data should not keep its memory.
        if cause == Cause::SystemGc && live_bytes < self.live_bytes / 2 {
            self.wanted_eden = self.wanted_eden.min(FIRST_EDEN.max(live_bytes / 2).max(self.settings.initial_heap / 2));
            self.promoted_bytes = Estimate::guess(0.0);
        }
        self.live_bytes = live_bytes;
    }
}
