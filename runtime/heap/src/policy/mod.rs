//! When to collect, what, and with how much memory.
//!
//! A pause is predicted to cost a fixed part, so much for each card scanned and so much for each byte copied; all
//! three are learnt from the pauses so far. Eden is as small as keeps the time in pauses low, since memory is not free,
//! and no larger than the pause goal and the room for its survivors allow. Marking starts when the old generation has
//! grown by a set share of its live data, or earlier if it would otherwise fill the heap before marking could end.

mod estimate;
mod old;
mod young;

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use self::estimate::Estimate;
use self::old::Candidate;
use self::young::{FIRST_EDEN, MIN_EDEN};
use crate::evacuate::{AGES, Outcome, Plan};
use crate::memory::{KB, MB};
use crate::references::SoftDeadline;
use crate::refine::BacklogLimits;
use crate::space::{GcBlock, Reserve, Space};
use crate::{Cause, PauseKind, Settings};

/// The share of the pause goal that predictions may fill.
const GOAL_SHARE: f64 = 0.8;
/// The shares of the pause goal that unrefined cards may cost: at leisure, and at most.
const TOLERATED_BACKLOG_SHARE: f64 = 0.005;
const MAX_BACKLOG_SHARE: f64 = 0.2;
/// Copying less than this is not worth waking workers for.
const BYTES_WORTH_SHARING: f64 = (256 * KB) as f64;
/// So large an eden may hold much more to copy than was predicted.
const EDEN_WORTH_SHARING: usize = 64 * MB;
/// After this many pauses in a row that run out of room, a full collection is cheaper.
const MAX_FAILURES: usize = 3;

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

/// What a pause finds in the young generation.
#[derive(Clone, Copy)]
pub(crate) struct YoungBytes {
    pub eden: usize,
    pub survivors: usize,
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
    /// Seconds: for a pause, for each card and for each byte.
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
        let cards =
            block.remembered.lock().card_count().map_or(f64::INFINITY, |cards| cards as f64 * self.card_cost.high());
        live_bytes as f64 * self.byte_cost.high() + cards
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

    pub fn plan(&mut self, space: &Space, young: YoungBytes, marking: bool, soft_deadline: SoftDeadline) -> Plan {
        let YoungBytes { eden, survivors } = young;
        let young_copies = eden as f64 * self.copy_reserve_rate() + survivors as f64;
        let room = space.blocks.free_bytes().saturating_sub(young_copies as usize + self.settings.region_size);
        let time = self.goal() * GOAL_SHARE - self.young_cost(eden, survivors);
        let old_regions = self.take_candidates(space, time, room);
        let expected_bytes = eden as f64 * self.survival_rate.high() + survivors as f64;
        Plan {
            parallel: !old_regions.is_empty() || expected_bytes > BYTES_WORTH_SHARING || eden > EDEN_WORTH_SHARING,
            old_regions,
            tenuring_age: if self.prompt_promotions > 0 { 0 } else { self.tenuring_age },
            survivor_capacity: self.survivor_capacity(eden.max(FIRST_EDEN.min(self.settings.max_heap / 8))),
            marking,
            soft_deadline,
            failure_every: self.settings.evacuation_failure_every.unwrap_or(0),
        }
    }

    pub fn record_evacuation(&mut self, plan: &Plan, outcome: &Outcome, young: YoungBytes, started: Instant) {
        let YoungBytes { eden, survivors } = young;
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

    pub fn record_pause_end(&mut self, kind: PauseKind) {
        if !matches!(kind, PauseKind::Remark | PauseKind::Cleanup) {
            self.last_pause_end = Instant::now();
        }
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
