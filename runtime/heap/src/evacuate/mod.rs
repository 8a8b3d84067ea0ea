//! Young and mixed collections.
//!
//! 1. The collection set is all young regions and the old ones that the policy names. A humongous object with few
//!    remembered cards is taken for dead until a reference to it turns up.
//! 2. *Merge Heap Roots* gathers the old cards that may point into the set.
//! 3. Pinned objects are kept in place. Then workers claim threads, handles and chunks of cards (*Scan Heap Roots*),
//!    copy what those reach (*Object Copy*), and steal from each other until all is copied.
//! 4. References and weak handles are settled.
//! 5. *Clear Logged Cards* cleans the scanned cards, and *Redirty Logged Cards* marks those that point to survivors.
//! 6. The regions are freed. One that kept objects, pinned or short of room, stays in its generation; if that is the
//!    young one, its gaps become eden, so a pin costs next to no memory.

mod buffers;
mod copier;
mod heap_roots;

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use self::buffers::Destination;
use self::copier::Copier;
use self::heap_roots::HeapRoots;
use crate::allocate::can_be_eden;
use crate::memory::Address;
use crate::object::header::{MAX_AGE, SELF_FORWARDED};
use crate::references::{self, Reference, SoftDeadline};
use crate::roots::{RootTracer, Scene};
use crate::space::cards::CLEAN;
use crate::space::{BlockIndex, CardIndex, GcBlock, Interest, Kind, RememberedSet, Space};
use crate::statistics::stopwatch;
use crate::work_list::WorkList;
use crate::workers::{Claims, Gang};

pub(crate) const AGES: usize = MAX_AGE as usize + 1;
/// A humongous object with more remembered cards than this is left to marking.
const MAX_RECLAIM_CARDS: usize = 64;
/// Scanning so many cards is worth waking the workers for.
const CARDS_WORTH_SHARING: usize = 4000;

/// What the policy wants of one pause.
pub(crate) struct Plan {
    pub old_regions: Vec<BlockIndex>,
    /// Objects that have outlived this many pauses are promoted.
    pub tenuring_age: usize,
    pub survivor_capacity: usize,
    /// Whether enough copying is expected to be worth waking the workers.
    pub parallel: bool,
    /// Marking needs the references in the humongous objects of its snapshot.
    pub marking: bool,
    pub soft_deadline: SoftDeadline,
    /// Zero for no injected failures.
    pub failure_every: usize,
}

/// What one worker did.
#[derive(Default)]
pub(crate) struct Tally {
    /// Bytes by their age before the pause; the last entry is for objects of old regions.
    pub copied_by_age: [usize; AGES + 1],
    pub survivor_bytes: usize,
    pub scanned_cards: usize,
    pub found_roots: usize,
    pub root_time: Duration,
    pub scan_time: Duration,
    pub copy_time: Duration,
    pub termination_time: Duration,
    ran_out_of_room: bool,
    young_cards: Vec<CardIndex>,
    discovered: Vec<Reference>,
    retained_blocks: Vec<BlockIndex>,
}

/// What a pause did, and how long each step took.
#[derive(Default)]
pub(crate) struct Outcome {
    /// One for each worker that took part.
    pub workers: Vec<Tally>,
    pub copied_by_age: [usize; AGES + 1],
    /// Bytes of young objects after the pause, copied or not.
    pub survivor_bytes: usize,
    pub promoted_bytes: usize,
    pub ran_out_of_room: bool,
    /// Fillers in young regions that eden may use.
    pub gaps: Vec<Range<Address>>,
    pub prepare_time: Duration,
    pub merge_time: Duration,
    pub evacuate_time: Duration,
    pub reference_time: Duration,
    pub clear_time: Duration,
    pub redirty_time: Duration,
    pub free_time: Duration,
}

impl Outcome {
    pub fn total(&self, count: impl Fn(&Tally) -> usize) -> usize {
        self.workers.iter().map(count).sum()
    }

    pub fn average(&self, time: impl Fn(&Tally) -> Duration) -> Duration {
        self.workers.iter().map(time).sum::<Duration>() / self.workers.len() as u32
    }

    pub fn copied_bytes(&self) -> usize {
        self.copied_by_age.iter().sum()
    }
}

/// What the workers share.
struct Evacuation<'a> {
    space: &'a Space,
    plan: &'a Plan,
    work: WorkList,
    survivors: Destination,
    old: Destination,
}

/// Runs the pause. `old_room` is the rest of the old region that promotion is filling.
pub(crate) fn collect(scene: Scene<'_>, plan: &Plan, old_room: &mut Range<Address>) -> Outcome {
    let Scene { space, refinement, gang, .. } = scene;
    let mut outcome = Outcome::default();
    let mut lap = stopwatch();

    let (collected, remembered) = choose_regions(space, plan);
    outcome.prepare_time = lap();
    let heap_roots = HeapRoots::merge(space, gang, refinement.take_pending(), remembered, old_room.clone());
    outcome.merge_time = lap();

    let workers = if plan.parallel || heap_roots.merged_cards > CARDS_WORTH_SHARING { gang.size } else { 1 };
    let evacuation = Evacuation {
        space,
        plan,
        work: WorkList::new(workers),
        survivors: Destination::new(Kind::Survivor, Address::NULL..Address::NULL, plan.survivor_capacity),
        old: Destination::new(Kind::Old, old_room.clone(), usize::MAX),
    };
    let mut serial = Copier::new(&evacuation, 0, true);
    scene.pinned.iter().for_each(|&object| serial.pin(object));
    let pinning = serial.finish();
    let mut tallies = evacuation.copy_in_parallel(scene, &heap_roots, workers);
    let parallel_workers = tallies.len();
    tallies.push(pinning);
    outcome.evacuate_time = lap();

    let discovered: Vec<_> = tallies.iter_mut().flat_map(|tally| tally.discovered.drain(..)).collect();
    let mut serial = Copier::new(&evacuation, 0, true);
    references::process(&mut serial, &space.layouts, scene.handles, &discovered);
    tallies.push(serial.finish());
    outcome.reference_time = lap();

    heap_roots.clear(gang);
    outcome.clear_time = lap();
    for tally in &mut tallies {
        refinement.remember_young(space, std::mem::take(&mut tally.young_cards));
    }
    outcome.redirty_time = lap();

    *old_room = evacuation.old.finish(space);
    outcome.gaps.push(evacuation.survivors.finish(space));
    outcome.add_up(&tallies);
    let mut retained: Vec<_> = tallies.iter_mut().flat_map(|tally| tally.retained_blocks.drain(..)).collect();
    retained.sort_unstable();
    retained.dedup();
    restore_regions(space, gang, workers, &retained, &mut outcome);
    free_regions(space, &collected);
    tallies.truncate(parallel_workers);
    outcome.workers = tallies;
    outcome.free_time = lap();
    outcome
}

/// Marks the collection set in the table of interests. Returns its regions and their remembered sets.
fn choose_regions<'a>(space: &'a Space, plan: &Plan) -> (Vec<&'a GcBlock>, Vec<RememberedSet>) {
    let (mut collected, mut remembered) = (Vec::new(), Vec::new());
    let mut choose = |block: &'a GcBlock, interest| {
        space.interests.set(block, interest);
        collected.push(block);
        if interest != Interest::EvacuatedYoung {
            remembered.push(block.remembered.lock().take());
        }
    };
    for block in space.blocks.all() {
        match block.kind() {
            Kind::Eden | Kind::Survivor => choose(block, Interest::EvacuatedYoung),
            Kind::Humongous if may_reclaim(space, block, plan.marking) => choose(block, Interest::Unreferenced),
            _ => {}
        }
    }
    for &index in &plan.old_regions {
        choose(&space.blocks[index], Interest::EvacuatedOld);
        space.cards.fill(space.blocks[index].range(), CLEAN);
    }
    (collected, remembered)
}

fn may_reclaim(space: &Space, head: &GcBlock, marking: bool) -> bool {
    // SAFETY: a humongous object starts its first region.
    let descriptor = space.layouts.of(unsafe { head.start.object() });
    let marking_needs_it = marking && head.mark_top.get() > head.start && !descriptor.is_leaf();
    !marking_needs_it && head.remembered.lock().card_count().is_some_and(|cards| cards <= MAX_RECLAIM_CARDS)
}

impl Evacuation<'_> {
    fn copy_in_parallel(&self, scene: Scene<'_>, heap_roots: &HeapRoots<'_>, workers: usize) -> Vec<Tally> {
        let handles: Vec<&[AtomicU64]> = scene.handles.strong_slots();
        let (thread_claims, handle_claims) = (Claims::default(), Claims::default());
        let tallies = Mutex::new(Vec::new());
        scene.gang.run(workers, &|worker| {
            let started = Instant::now();
            let mut copier = Copier::new(self, worker, workers == 1);
            thread_claims
                .indices(scene.world.thread_count())
                .for_each(|thread| copier.trace_thread(scene.world, thread));
            handle_claims.each(&handles).for_each(|slots| copier.trace_handles(slots));
            copier.tally.root_time = started.elapsed();
            heap_roots.scan(&mut copier);
            loop {
                copier.drain();
                let idle_since = Instant::now();
                let more = copier.tasks.refill(|| false);
                copier.tally.termination_time += idle_since.elapsed();
                if !more {
                    break;
                }
            }
            let mut tally = copier.finish();
            tally.copy_time =
                started.elapsed().saturating_sub(tally.root_time + tally.scan_time + tally.termination_time);
            tallies.lock().push(tally);
        });
        tallies.into_inner()
    }
}

impl Outcome {
    fn add_up(&mut self, tallies: &[Tally]) {
        for tally in tallies {
            self.copied_by_age.iter_mut().zip(tally.copied_by_age).for_each(|(sum, bytes)| *sum += bytes);
            self.survivor_bytes += tally.survivor_bytes;
            self.ran_out_of_room |= tally.ran_out_of_room;
        }
        self.promoted_bytes = self.copied_bytes() - self.survivor_bytes;
    }
}

/// Makes the regions that kept objects walkable again: all else in them becomes fillers.
fn restore_regions(space: &Space, gang: &Gang, workers: usize, retained: &[BlockIndex], outcome: &mut Outcome) {
    let outcome = Mutex::new(outcome);
    gang.for_each(workers, retained, |&index| {
        let block = &space.blocks[index];
        let (mut gaps, mut kept_bytes, mut end) = (Vec::new(), 0, block.start);
        let mut fill = |gap: Range<Address>| {
            // SAFETY: what was alive here has been copied, and every reference to it updated.
            unsafe { space.fill_gap(gap.clone()) };
            gaps.extend(Some(gap).filter(can_be_eden));
        };
        for start in space.retained.iter(block.used()) {
            space.retained.remove(start);
            // SAFETY: the bit was set for an object.
            let object = unsafe { start.object() };
            object.header().store(object.header().load(Relaxed) & !SELF_FORWARDED, Relaxed);
            fill(end..start);
            end = space.extent_of(object).end;
            space.starts.record(start..end);
            kept_bytes += end - start;
        }
        if block.kind().is_young() {
            fill(end..block.end);
            space.assign(block, Kind::Survivor);
            let mut outcome = outcome.lock();
            outcome.gaps.append(&mut gaps);
            outcome.survivor_bytes += kept_bytes;
        } else {
            block.top.set(end);
            space.track(block, false);
        }
    });
}

fn free_regions(space: &Space, collected: &[&GcBlock]) {
    for block in collected {
        match space.interests.of(block.start) {
            Interest::Unreferenced => space.free_humongous(block),
            interest if interest.is_evacuated() => space.free(block),
            _ => {}
        }
    }
}
