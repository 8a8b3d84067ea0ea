//! The pauses: what each kind does, in order, and what they all do before and after.

use std::ops::Range;
use std::time::Instant;

use crate::allocate::Eden;
use crate::log::{Census, GcId, Report};
use crate::mark::Scrubber;
use crate::memory::Address;
use crate::mutator::MIN_BUFFER_BYTES;
use crate::policy::{Occupancy, Policy, YoungBytes};
use crate::references::SoftDeadline;
use crate::roots::Scene;
use crate::space::{Interest, Kind};
use crate::{Cause, Heap, ObjRef, PauseKind, World, compact, evacuate, verify};

/// Under `-XX:StressGCEvery`, one pause in this many starts a marking cycle, and one in this many is full.
const STRESS_MARKING_PERIOD: u64 = 8;
const STRESS_FULL_PERIOD: u64 = 101;

/// What lasts from pause to pause, and only pauses use.
pub(crate) struct Collector {
    policy: Policy,
    /// The rest of the old region that promotion is filling.
    old_room: Range<Address>,
    next_id: GcId,
    stress_pauses: u64,
}

impl Collector {
    pub fn new(policy: Policy) -> Collector {
        Collector { policy, old_room: Range::default(), next_id: GcId::default(), stress_pauses: 0 }
    }
}

/// Whether an evacuating pause goes on to start a marking cycle.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum StartMarking {
    /// If the old generation, with so many bytes more, calls for it.
    IfDue { incoming: usize },
    /// Unless one is under way.
    Now,
}

/// Proof that the mutators and the background threads are stopped.
pub(crate) struct Pause<'a> {
    heap: &'static Heap,
    world: &'a dyn World,
    collector: &'a mut Collector,
    /// Until a report takes it: a second collection in one stop has not waited.
    requested_at: Option<Instant>,
}

impl Heap {
    pub(crate) fn pause<T>(&'static self, work: impl FnOnce(&mut Pause<'_>) -> T) -> T {
        let (mut work, mut result) = (Some(work), None);
        self.runtime.stop_the_world(&mut |world| {
            let _closed = self.gate.close();
            let (collector, requested_at) = (&mut self.collector.lock(), world.requested_at());
            result = work.take().map(|work| work(&mut Pause { heap: self, world, collector, requested_at }));
        });
        if self.has_pending_references() {
            self.runtime.reference_pending();
        }
        result.expect("the runtime runs the pause")
    }

    /// Sets the budgets that hold until the next pause.
    pub(crate) fn apply_policy(&self, collector: &Collector) {
        let mut eden = self.eden.lock();
        let occupancy = Occupancy {
            old: self.space.old_bytes(),
            survivors: eden.survivor_bytes,
            available: self.space.blocks.free_bytes() + eden.spare_bytes() + eden.used,
            new_humongous: eden.humongous_used,
        };
        let mut budgets = collector.policy.budgets(occupancy);
        self.keep_free_ratios(&mut budgets, occupancy.old + occupancy.survivors);
        eden.set_budgets(budgets.eden, budgets.humongous);
        self.space.blocks.expect_survivors(occupancy.survivors);
        self.refinement.set_limits(budgets.backlog);
        *self.reserve.lock() = budgets.reserve;
    }
}

impl<'a> Pause<'a> {
    /// A young or mixed collection. Returns false if only a full collection can help now.
    pub fn evacuate(&mut self, cause: Cause, marking: StartMarking) -> bool {
        let (heap, id) = (self.heap, self.collector.next_id.advance());
        let mut report = self.begin(id, Some(cause));
        let pinned = heap.pins.with_conservative(&heap.space, self.world);
        let (scene, soft_deadline) = (self.scene(&pinned), self.soft_deadline());
        let Collector { policy, old_room, .. } = self.collector;
        let forced = marking == StartMarking::Now && heap.cycle.current().is_none();
        if forced {
            policy.abandon_candidates(&heap.space);
        }

        let usage = report.before.usage;
        let young = YoungBytes { eden: usage.eden.used, survivors: usage.survivor.used };
        let mut plan = policy.plan(&heap.space, young, heap.cycle.is_marking(), soft_deadline);
        if forced && cause != Cause::Stress {
            // Marking takes all that is young for alive, which is not what whoever asked for it wants.
            plan.tenuring_age = 0;
        }
        let mut outcome = evacuate::collect(scene, &plan, old_room);
        heap.eden.lock().restart(std::mem::take(&mut outcome.gaps), outcome.survivor_bytes);
        policy.record_evacuation(&plan, &outcome, young, report.started);

        let due = |incoming| heap.cycle.current().is_none() && policy.wants_marking(heap.space.old_bytes() + incoming);
        let wanted = if let StartMarking::IfDue { incoming } = marking {
            plan.old_regions.is_empty() && due(incoming)
        } else {
            forced
        };
        let available = heap.space.blocks.free_bytes() + heap.eden.lock().spare_bytes();
        let healthy = !policy.needs_full_collection(available);
        let evacuated = Instant::now();
        report.kind = match plan.old_regions.is_empty() {
            true if healthy && wanted && self.start_marking(scene, soft_deadline) => PauseKind::ConcurrentStart,
            true => PauseKind::Young,
            false => PauseKind::Mixed,
        };
        report.note_evacuation(plan, outcome, evacuated.elapsed());
        self.end(report);
        healthy
    }

    /// The next of the mixture of collections that `-XX:StressGCEvery` runs.
    pub fn stress(&mut self) -> bool {
        self.collector.stress_pauses += 1;
        let count = self.collector.stress_pauses;
        if count.is_multiple_of(STRESS_FULL_PERIOD) {
            self.compact(Cause::Stress, false);
            return true;
        }
        let mark = count.is_multiple_of(STRESS_MARKING_PERIOD) && !self.collector.policy.has_candidates();
        self.evacuate(Cause::Stress, if mark { StartMarking::Now } else { StartMarking::IfDue { incoming: 0 } })
    }

    fn start_marking(&mut self, scene: Scene<'_>, soft_deadline: SoftDeadline) -> bool {
        let (heap, blocks) = (self.heap, &self.heap.space.blocks);
        if !heap.cycle.begin(heap, self.collector.next_id.advance()) {
            return false;
        }
        blocks.matching(Kind::is_tenured).for_each(|block| block.mark_top.set(block.top.get()));
        let survivors: Vec<_> = blocks.matching(Kind::is_young).collect();
        heap.cycle.marking.start(scene, &survivors, soft_deadline);
        self.collector.policy.record_marking_start();
        true
    }

    pub fn remark(&mut self, id: GcId) -> Scrubber {
        let (heap, space) = (self.heap, &self.heap.space);
        let mut report = self.begin(id, None);
        report.kind = PauseKind::Remark;
        heap.cycle.marking.finish(self.scene(&[]));
        heap.cycle.end_marking();

        let filling = space.blocks.find(self.collector.old_room.start).filter(|_| !self.collector.old_room.is_empty());
        let mut live_bytes = 0;
        let mut partly_live = Vec::new();
        for block in space.blocks.matching(|kind| matches!(kind, Kind::Old | Kind::Humongous)) {
            live_bytes += block.live_bytes();
            match (block.kind(), block.live_bytes()) {
                _ if filling.is_some_and(|filling| filling.index == block.index) => {}
                (Kind::Humongous, 0) => space.free_humongous(block),
                (Kind::Old, 0) => space.free(block),
                (Kind::Old, _) => partly_live.push(block),
                _ => {}
            }
        }
        let chosen = self.collector.policy.choose_candidates(partly_live, live_bytes);
        chosen.iter().for_each(|block| space.track(block, true));
        let scrubber = Scrubber::new(space, !chosen.is_empty());
        self.end(report);
        scrubber
    }

    pub fn cleanup(&mut self, id: GcId) {
        let space = &self.heap.space;
        let mut report = self.begin(id, None);
        report.kind = PauseKind::Cleanup;
        let tracked = space.blocks.matching(|kind| kind == Kind::Old);
        let tracked = tracked.filter(|block| space.interests.of(block.start) == Interest::Tracked);
        self.collector.policy.record_cleanup(space, tracked);
        space.blocks.in_use().for_each(|block| block.forget_marking());
        self.heap.cycle.end();
        self.end(report);
    }

    /// A full collection. As a `last_resort` it clears all soft references and leaves no hole.
    pub fn compact(&mut self, cause: Cause, last_resort: bool) {
        let (heap, id) = (self.heap, self.collector.next_id.advance());
        let mut report = self.begin(id, Some(cause));
        report.kind = PauseKind::Full;
        let pinned = heap.pins.with_conservative(&heap.space, self.world);
        heap.cycle.end();
        let soft_deadline = if last_resort { SoftDeadline::CLEAR_ALL } else { self.soft_deadline() };
        let done =
            compact::collect(self.scene(&pinned), &heap.cycle.marking, &heap.forwarding, soft_deadline, last_resort);
        self.collector.old_room = done.old_room;
        *heap.eden.lock() = Eden::new(done.gaps, done.survivor_bytes);
        self.collector.policy.record_full_collection(heap.space.old_bytes(), cause);
        report.full_phases = done.phases.to_vec();
        self.end(report);
    }

    fn scene<'b>(&self, pinned: &'b [ObjRef]) -> Scene<'b>
    where
        'a: 'b,
    {
        let Heap { space, handles, refinement, gang, .. } = self.heap;
        Scene { space, handles, refinement, gang, world: self.world, pinned }
    }

    fn soft_deadline(&self) -> SoftDeadline {
        let used = self.heap.statistics.lock().usage_after_last_pause.used;
        SoftDeadline::new(self.heap.runtime.soft_reference_clock(), self.heap.settings.max_heap.saturating_sub(used))
    }

    /// Takes back the threads' buffers and logs.
    fn begin(&mut self, id: GcId, cause: Option<Cause>) -> Report {
        let (heap, started) = (self.heap, Instant::now());
        for mutator in (0..self.world.thread_count()).map(|thread| self.world.mutator(thread)) {
            heap.retire_mutator(mutator);
            mutator.buffer_bytes.set(MIN_BUFFER_BYTES.max(mutator.buffer_bytes.get() / 2));
        }
        heap.eden.lock().seal(&heap.space);
        let mut report = Report::new(id, cause, started, self.census());
        report.details.safepoint_wait = self.requested_at.take().map_or_else(Default::default, |then| started - then);
        if heap.settings.record_pauses {
            let of_regions = heap.space.blocks.matching(Kind::is_tenured).map(|block| block.remembered.lock().bytes());
            report.details.remembered_bytes = of_regions.sum::<usize>() + heap.refinement.bytes();
            report.details.refinement_so_far = heap.refinement.processor_time();
        }
        report
    }

    fn census(&self) -> Census {
        Census::new(&self.heap.space, self.heap.usage(), &self.heap.log)
    }

    fn end(&mut self, mut report: Report) {
        let heap = self.heap;
        heap.space.interests.tighten(heap.space.blocks.in_use());
        (0..self.world.thread_count())
            .for_each(|thread| self.world.mutator(thread).set_marking(heap.cycle.is_marking()));
        heap.apply_policy(self.collector);
        if report.kind == PauseKind::Full {
            heap.release_spare_memory();
        } else {
            heap.tend_memory_soon();
        }
        self.world.after_pause();
        report.finish(self.census());
        heap.record(&report);
        if heap.settings.verify_after_gc {
            verify::heap(self.scene(&[]), report.id, heap.cycle.current().is_some());
        }
        self.collector.policy.record_pause_end(report.kind);
    }
}
