//! The full collection: mark the whole heap, then slide it together.
//!
//! 1. Mark, as a concurrent cycle does, but with every region in the snapshot.
//! 2. Size each unit of objects in parallel, and give the units their destinations in one quick pass.
//! 3. Update the roots. Workers then claim regions in order of address; each updates its region's references, waits
//!    until the regions that it moves into have been vacated, and moves the objects.

mod forwarding;
mod placement;

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::*};
use std::time::Duration;

pub(crate) use forwarding::Forwarding;
use placement::Fate;

use crate::allocate::can_be_eden;
use crate::mark::Marking;
use crate::memory::Address;
use crate::references::SoftDeadline;
use crate::roots::{RootTracer, Scene};
use crate::space::bitmap::SPAN_BYTES;
use crate::space::{GcBlock, Interest, Kind, Rememberer, Space};
use crate::statistics::stopwatch;
use crate::workers::Backoff;

/// An old region that is this full is not worth moving.
const DENSE_PERCENT: usize = 97;

#[derive(Clone, Copy, PartialEq)]
enum Treatment {
    Slide,
    Keep,
    Humongous { movable: bool },
}

/// A region with live objects, or a live humongous object, as it was before the collection.
struct Source<'a> {
    block: &'a GcBlock,
    used: Range<Address>,
    treatment: Treatment,
    /// From the first byte that it moves into to the last.
    destination: Option<Range<Address>>,
}

pub(crate) struct Compaction {
    /// The rest of the last old region.
    pub old_room: Range<Address>,
    /// Fillers in young regions that eden may use.
    pub gaps: Vec<Range<Address>>,
    pub survivor_bytes: usize,
    pub phases: [(&'static str, Duration); 4],
}

/// `thorough` spends time to gain the last bit of room: nothing stays in place but what is pinned.
pub(crate) fn collect(
    scene: Scene<'_>,
    marking: &Marking,
    forwarding: &Forwarding,
    soft_deadline: SoftDeadline,
    thorough: bool,
) -> Compaction {
    let Scene { space, gang, .. } = scene;
    let mut lap = stopwatch();

    space.marks.clear(space.blocks.range());
    for block in space.blocks.in_use() {
        block.forget_marking();
        block.mark_top.set(block.top.get());
    }
    marking.start(scene, &[], soft_deadline);
    marking.finish(scene);
    let mark_time = lap();

    let mut sources: Vec<_> = space.blocks.in_use().filter_map(|block| Source::of(space, block, thorough)).collect();
    gang.for_each(gang.size, &sources, |source| source.size_units(space, forwarding));
    let placement = placement::place(space, forwarding, &mut sources, scene.pinned);
    placement.apply(space);
    scene.refinement.take_pending();
    let prepare_time = lap();

    update_roots(scene, forwarding);
    move_objects(scene, forwarding, &sources);
    let move_time = lap();

    let freed = space.blocks.in_use().filter(|block| placement.fates[block.index.0] == Fate::Free);
    freed.for_each(|block| space.free(block));
    // SAFETY: all that was alive in the gaps has moved.
    placement.gaps.iter().for_each(|gap| unsafe { space.fill_gap(gap.clone()) });
    space.marks.clear(space.blocks.range());
    forwarding.clear();
    let mut gaps = placement.gaps;
    gaps.retain(|gap| space.blocks.of(gap.start).kind().is_young());
    let young_bytes = space.blocks.matching(Kind::is_young).count() * space.blocks.region_size();
    let survivor_bytes = young_bytes - gaps.iter().map(|gap| gap.end - gap.start).sum::<usize>();
    gaps.retain(can_be_eden);
    let phases = [
        ("Mark live objects", mark_time),
        ("Prepare compaction", prepare_time),
        ("Adjust pointers and compact heap", move_time),
        ("Reset Metadata", lap()),
    ];
    Compaction { old_room: placement.room, gaps, survivor_bytes, phases }
}

impl<'a> Source<'a> {
    fn of(space: &Space, block: &'a GcBlock, thorough: bool) -> Option<Source<'a>> {
        let (used, treatment) = match (block.kind(), block.marked_bytes.load(Relaxed)) {
            (_, 0) => return None,
            (Kind::Humongous, bytes) => (block.start..block.start + bytes, Treatment::Humongous { movable: thorough }),
            (Kind::Old, bytes) if !thorough && bytes * 100 >= space.blocks.region_size() * DENSE_PERCENT => {
                (block.used(), Treatment::Keep)
            }
            _ => (block.used(), Treatment::Slide),
        };
        Some(Source { block, used, treatment, destination: None })
    }

    fn live_objects(&self, space: &Space) -> impl Iterator<Item = Range<Address>> {
        let starts = space.marks.iter(self.used.start..self.used.end.min(self.block.end));
        // SAFETY: a marked address is a live object's, and the object is read before it moves.
        starts.map(|start| space.extent_of(unsafe { start.object() }))
    }

    fn size_units(&self, space: &Space, forwarding: &Forwarding) {
        if self.treatment == Treatment::Slide {
            self.live_objects(space).for_each(|object| forwarding.unit(object.start).add(object));
        }
    }

    /// Updates the references in the objects, and remembers them under their future addresses.
    fn adjust(&self, space: &Space, forwarding: &Forwarding, rememberer: &mut Rememberer) {
        for extent in self.live_objects(space) {
            // SAFETY: the object has not moved yet.
            space.layouts.for_each_slot(unsafe { extent.start.object() }, |slot| {
                let before = slot.load();
                if before.is_null() {
                    return;
                }
                let target = forwarding.forward(before);
                if target != before {
                    slot.store(target);
                }
                let interest = space.interests.of(target);
                if interest != Interest::None {
                    let field = forwarding.forward(extent.start) + (slot.address() - extent.start);
                    match interest {
                        _ if space.blocks.of(field).kind().is_young() => {}
                        Interest::Young => rememberer.young(space, field),
                        _ => rememberer.tracked(space, field, target),
                    }
                }
            });
        }
    }

    /// Moves each run of adjacent objects at once, and fills the holes between those that stay.
    fn relocate(&self, space: &Space, forwarding: &Forwarding) {
        let flush = |run: Range<Address>, to: Address| {
            if to != run.start {
                // SAFETY: the destination has been vacated, but for the run itself.
                unsafe { std::ptr::copy(run.start.as_ptr::<u8>(), to.as_ptr(), run.end - run.start) }
            }
        };
        let (mut run, mut run_to) = (self.used.start..self.used.start, self.used.start);
        let mut last_kept: Option<Range<Address>> = None;
        for object in self.live_objects(space) {
            let to = forwarding.forward(object.start);
            if !matches!(self.treatment, Treatment::Humongous { .. }) {
                space.starts.record(to..to + (object.end - object.start));
            }
            if forwarding.unit(object.start).stays() {
                let same_unit = |last: &Range<Address>| last.start.0 / SPAN_BYTES == object.start.0 / SPAN_BYTES;
                if let Some(last) = last_kept.filter(|last| self.treatment == Treatment::Keep || same_unit(last)) {
                    // SAFETY: nothing lives in, or moves into, the middle of what stays.
                    unsafe { space.fill_gap(last.end..object.start) };
                }
                last_kept = Some(object);
            } else if object.start == run.end && to == run_to + (run.end - run.start) {
                run.end = object.end;
            } else {
                flush(std::mem::replace(&mut run, object), std::mem::replace(&mut run_to, to));
            }
        }
        flush(run, run_to);
    }
}

impl RootTracer for &Forwarding {
    fn root(&mut self, object: Address) -> Address {
        self.forward(object)
    }
}

fn update_roots(scene: Scene<'_>, mut forwarding: &Forwarding) {
    (0..scene.world.thread_count()).for_each(|thread| forwarding.trace_thread(scene.world, thread));
    for slots in [scene.handles.strong_slots(), scene.handles.weak_slots()].concat() {
        forwarding.trace_handles(slots);
    }
}

fn move_objects(scene: Scene<'_>, forwarding: &Forwarding, sources: &[Source<'_>]) {
    let Scene { space, gang, .. } = scene;
    let occupied: Vec<_> = space.blocks.all().iter().map(|_| AtomicBool::new(false)).collect();
    let set_occupied = |source: &Source<'_>, value| {
        space
            .blocks
            .covering(source.used.clone())
            .iter()
            .for_each(|block| occupied[block.index.0].store(value, Release));
    };
    sources.iter().for_each(|source| set_occupied(source, true));
    gang.for_each(gang.size, sources, |source| {
        let mut rememberer = Rememberer::default();
        source.adjust(space, forwarding, &mut rememberer);
        scene.refinement.remember_young(space, rememberer.young_cards);
        // Every region waited for is lower, so a worker has claimed it already.
        let targets = source.destination.iter().flat_map(|destination| space.blocks.covering(destination.clone()));
        for target in targets.filter(|target| target.index < source.block.index) {
            let mut backoff = Backoff::default();
            while occupied[target.index.0].load(Acquire) {
                backoff.wait();
            }
        }
        source.relocate(space, forwarding);
        set_occupied(source, false);
    });
}
