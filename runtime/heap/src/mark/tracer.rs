//! Marking the objects below each region's mark top, for a concurrent cycle and for a full collection alike.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::handles::Handles;
use crate::layout::{Form, for_each_in_run, for_each_masked};
use crate::memory::{Address, Slot};
use crate::references::{self, Reference, SoftDeadline, Trace};
use crate::refine::Refinement;
use crate::roots::{RootTracer, Scene};
use crate::space::cards::{CLEAN, DIRTY};
use crate::space::{CardIndex, GcBlock, Space};
use crate::work_list::{TASKS_BETWEEN_OFFERS, Task, Tasks, WorkList};
use crate::workers::{Claims, Gang};
use crate::{GroupId, ObjRef, REFERENCE_BYTES};

/// How many objects are being fetched while one is scanned.
const PREFETCH_DISTANCE: usize = 16;

/// The state of one marking. Between slices, all that remains to do is here and nowhere else.
pub(crate) struct Marking {
    /// Marked objects whose fields are yet to be looked at.
    work: WorkList,
    /// Objects to mark, from the barrier's logs.
    logged: Mutex<Vec<Vec<Address>>>,
    /// What each group that is not yet reached held when marking began.
    group_roots: Mutex<FxHashMap<GroupId, Vec<Address>>>,
    discovered: Mutex<Vec<Reference>>,
    soft_deadline: Mutex<SoftDeadline>,
}

impl Marking {
    pub fn new(workers: usize) -> Marking {
        Marking {
            work: WorkList::new(workers),
            logged: Mutex::default(),
            group_roots: Mutex::default(),
            discovered: Mutex::default(),
            soft_deadline: Mutex::default(),
        }
    }

    /// Forgets any earlier marking, and marks the roots: the threads, the handles, the pinned objects, and what
    /// the objects in `root_regions` point to. The bitmap is clear and the mark tops are set.
    pub fn start(&self, scene: Scene<'_>, root_regions: &[&GcBlock], soft_deadline: SoftDeadline) {
        self.work.clear();
        self.logged.lock().clear();
        self.discovered.lock().clear();
        *self.soft_deadline.lock() = soft_deadline;
        *self.group_roots.lock() = scene.handles.snapshot_groups();

        self.log(scene.pinned.iter().map(|&object| Address::of(object)).collect());
        let handles = scene.handles.permanent_slots();
        let [thread_claims, handle_claims, region_claims] = <[Claims; 3]>::default();
        scene.gang.run(scene.gang.size, &|worker| {
            let mut marker = Marker::new(self, scene.space, scene.handles, worker, scene.gang.size == 1);
            thread_claims
                .indices(scene.world.thread_count())
                .for_each(|thread| marker.trace_thread(scene.world, thread));
            handle_claims.each(&handles).for_each(|slots| marker.trace_handles(slots));
            for block in region_claims.each(root_regions) {
                scene.space.objects_in(block).for_each(|object| marker.scan_as_root(object));
            }
        });
    }

    pub fn log(&self, objects: Vec<Address>) {
        if !objects.is_empty() {
            self.logged.lock().push(objects);
        }
    }

    /// Keeps a group, and in time what its handles held.
    #[inline]
    pub fn reach_group(&self, handles: &Handles, group: GroupId) {
        if handles.reach(group) {
            let roots = self.group_roots.lock().remove(&group);
            self.log(roots.unwrap_or_default());
        }
    }

    /// Marks until nothing is left, or until `stop`.
    pub fn trace(&self, space: &Space, handles: &Handles, gang: &Gang, stop: &(dyn Fn() -> bool + Sync)) {
        gang.run(gang.size, &|worker| Marker::new(self, space, handles, worker, gang.size == 1).run(stop));
    }

    /// Completes the marking in a pause, settles references, and unloads the groups that were not reached.
    pub fn finish(&self, scene: Scene<'_>) {
        let Scene { space, handles, .. } = scene;
        self.trace(space, handles, scene.gang, &|| false);
        // A frame that began after the snapshot may have loaded from the handles of a group that nothing else reaches.
        if !handles.unreached_groups().is_empty() {
            let visitor = &mut GroupsOfFrames { marking: self, handles };
            (0..scene.world.thread_count()).for_each(|thread| scene.world.exact_roots(thread, visitor));
            self.trace(space, handles, scene.gang, &|| false);
        }
        let discovered = std::mem::take(&mut *self.discovered.lock());
        let mut marker = Marker::new(self, space, handles, 0, true);
        references::process(&mut marker, &space.layouts, handles, &discovered);
        marker.submit_cards(scene.refinement);

        *self.group_roots.lock() = FxHashMap::default();
        let dead = handles.unreached_groups();
        if !dead.is_empty() {
            scene.world.unload(&dead);
            handles.free_groups(&dead);
        }
    }
}

struct GroupsOfFrames<'a> {
    marking: &'a Marking,
    handles: &'a Handles,
}

impl crate::RootVisitor for GroupsOfFrames<'_> {
    fn slot(&mut self, _: *mut u64) {}

    fn group(&mut self, group: GroupId) {
        self.marking.reach_group(self.handles, group);
    }
}

/// Whether `object`, which may be null, is in the snapshot and not yet marked.
#[inline(always)]
pub(crate) fn awaits_marking(space: &Space, object: Address) -> bool {
    in_snapshot(space, object) && !space.marks.contains(object)
}

#[inline(always)]
fn in_snapshot(space: &Space, object: Address) -> bool {
    space.blocks.find(object).is_some_and(|block| object < block.mark_top.get())
}

/// One worker's marking.
struct Marker<'a> {
    marking: &'a Marking,
    space: &'a Space,
    handles: &'a Handles,
    tasks: Tasks<'a>,
    alone: bool,
    /// `None` once references are no longer discovered.
    soft_deadline: Option<SoftDeadline>,
    discovered: Vec<Reference>,
    /// By region; added to the descriptors when the worker stops.
    marked_bytes: Vec<usize>,
    dirtied: Vec<CardIndex>,
}

impl<'a> Marker<'a> {
    fn new(marking: &'a Marking, space: &'a Space, handles: &'a Handles, worker: usize, alone: bool) -> Marker<'a> {
        Marker {
            marking,
            space,
            handles,
            tasks: marking.work.join(worker),
            alone,
            soft_deadline: Some(*marking.soft_deadline.lock()),
            discovered: Vec::new(),
            marked_bytes: vec![0; space.blocks.all().len()],
            dirtied: Vec::new(),
        }
    }

    fn run(&mut self, stop: &dyn Fn() -> bool) {
        while self.drain(stop) && !stop() {
            let logged = self.marking.logged.lock().pop();
            match logged {
                Some(objects) => objects.into_iter().for_each(|object| self.mark(object)),
                None if self.tasks.refill(stop) => {}
                None => return,
            }
        }
    }

    /// Empties the stack through a short queue, in which objects wait for their memory. Returns false if stopped.
    fn drain(&mut self, stop: &dyn Fn() -> bool) -> bool {
        let mut queue = [Task::default(); PREFETCH_DISTANCE];
        let (mut head, mut tail) = (0, 0);
        loop {
            while tail - head < PREFETCH_DISTANCE
                && let Some(task) = self.tasks.stack.pop()
            {
                // Many objects end in the next line.
                [0, 24].into_iter().for_each(|offset| (task.parts().0 + offset).prefetch());
                queue[tail % PREFETCH_DISTANCE] = task;
                tail += 1;
            }
            if head == tail {
                return true;
            }
            match queue[head % PREFETCH_DISTANCE].parts() {
                (object, 0, _) => self.scan(object),
                (start, length, _) => self.scan_run(start..start + length * REFERENCE_BYTES),
            }
            head += 1;
            if head % TASKS_BETWEEN_OFFERS == 0 {
                self.tasks.share();
                if stop() {
                    self.tasks.stack.extend((head..tail).map(|index| queue[index % PREFETCH_DISTANCE]));
                    return false;
                }
            }
        }
    }

    #[inline(always)]
    fn mark(&mut self, object: Address) {
        if in_snapshot(self.space, object) && self.space.marks.insert(object, self.alone) {
            self.tasks.stack.push(Task::new(object, 0, false));
        }
    }

    #[inline(always)]
    fn scan(&mut self, address: Address) {
        let block = self.space.blocks.of(address);
        // A pause may have freed a humongous array of primitives since it was marked.
        if address >= block.mark_top.get() {
            return;
        }
        // SAFETY: the address came from a reference, and its region has not been freed.
        let object = unsafe { address.object() };
        let descriptor = self.space.layouts.of(object);
        self.marked_bytes[block.index.0] += descriptor.size(object);
        self.group(descriptor.group);
        match descriptor.form {
            // SAFETY: the mask is the object's own.
            Form::Plain => unsafe { for_each_masked(address, descriptor.mask, |slot| self.mark(slot.load())) },
            Form::PrimitiveArray => {}
            _ => self.scan_unusual(object),
        }
    }

    #[inline(never)]
    fn scan_unusual(&mut self, object: ObjRef) {
        let layouts = &self.space.layouts;
        let descriptor = layouts.of(object);
        layouts.for_each_field(object, descriptor, |slot| self.mark(slot.load()));
        self.scan_run(descriptor.reference_run(object));
        descriptor.represented_group(object).inspect(|&group| self.group(group));
        if let Some(reference) = Reference::of(object, descriptor) {
            let referent = reference.referent(layouts).load();
            let discoverable = self.soft_deadline.is_some_and(|deadline| reference.is_discoverable(layouts, deadline));
            if discoverable && awaits_marking(self.space, referent) {
                self.discovered.push(reference);
            } else {
                self.mark(referent);
            }
        }
    }

    fn scan_run(&mut self, run: Range<Address>) {
        let run = self.tasks.split(run, false);
        // SAFETY: this is part of an object's run.
        unsafe { for_each_in_run(run, |slot| self.mark(slot.load())) };
    }

    /// For a young object, which may move before marking ends: all that it holds counts as strong.
    fn scan_as_root(&mut self, object: ObjRef) {
        let layouts = &self.space.layouts;
        layouts.for_each_slot(object, |slot| self.mark(slot.load()));
        self.group(layouts.of(object).group);
        layouts.of(object).represented_group(object).inspect(|&group| self.group(group));
    }

    fn submit_cards(mut self, refinement: &Refinement) {
        refinement.enqueue(std::mem::take(&mut self.dirtied));
    }
}

impl Drop for Marker<'_> {
    fn drop(&mut self) {
        self.marking.discovered.lock().append(&mut self.discovered);
        for (block, &bytes) in self.space.blocks.all().iter().zip(&self.marked_bytes).filter(|(_, bytes)| **bytes > 0) {
            block.marked_bytes.fetch_add(bytes, Relaxed);
        }
    }
}

impl RootTracer for Marker<'_> {
    fn root(&mut self, object: Address) -> Address {
        self.mark(object);
        object
    }

    #[inline(always)]
    fn group(&mut self, group: GroupId) {
        self.marking.reach_group(self.handles, group);
    }
}

impl Trace for Marker<'_> {
    fn survivor(&self, object: Address) -> Option<Address> {
        (!awaits_marking(self.space, object)).then_some(object)
    }

    fn revive(&mut self, slots: &[Slot]) {
        self.soft_deadline = None;
        slots.iter().for_each(|slot| self.mark(slot.load()));
        self.run(&|| false);
    }

    fn store(&mut self, slot: Slot, target: Address) {
        let card = self.space.cards.index_of(slot.address());
        if slot.load() != target && self.space.cards.get(card) == CLEAN {
            self.space.cards.set(card, DIRTY);
            self.dirtied.push(card);
        }
        slot.store(target);
    }
}
