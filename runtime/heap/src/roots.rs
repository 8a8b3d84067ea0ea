//! The roots that cannot be updated, and a way to visit those that can.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::handles::Handles;
use crate::memory::Address;
use crate::refine::Refinement;
use crate::space::{Finder, Space};
use crate::workers::Gang;
use crate::{GroupId, ObjRef, RootVisitor, World};

/// The parts of the heap that a pause works on.
#[derive(Clone, Copy)]
pub(crate) struct Scene<'a> {
    pub space: &'a Space,
    pub handles: &'a Handles,
    pub refinement: &'a Refinement,
    pub gang: &'a Gang,
    pub world: &'a dyn World,
    /// In order of address.
    pub pinned: &'a [ObjRef],
}

/// Objects that native code holds the address of, each with a count.
#[derive(Default)]
pub(crate) struct Pins(Mutex<FxHashMap<ObjRef, usize>>);

impl Pins {
    pub fn add(&self, object: ObjRef) {
        *self.0.lock().entry(object).or_default() += 1;
    }

    pub fn remove(&self, object: ObjRef) {
        let mut counts = self.0.lock();
        match counts.get_mut(&object) {
            Some(count @ 2..) => *count -= 1,
            _ => drop(counts.remove(&object)),
        }
    }

    /// The objects that this pause must keep and not move, in order of address: these, and those that the threads'
    /// conservative words point into.
    pub fn with_conservative(&self, space: &Space, world: &dyn World) -> Vec<ObjRef> {
        let mut words: Vec<_> = self.0.lock().keys().map(|&object| Address::of(object)).collect();
        let heap = space.blocks.range();
        for thread in 0..world.thread_count() {
            world.conservative_words(thread, &mut |word| {
                words.extend(Some(Address(word)).filter(|at| heap.contains(at)))
            });
        }
        words.sort_unstable();
        let mut finder = Finder::new(space);
        let mut objects: Vec<_> = words.into_iter().filter_map(|word| finder.object_around(word)).collect();
        objects.dedup();
        objects
    }
}

/// What one kind of trace does with exact roots.
pub(crate) trait RootTracer {
    /// Returns where `object`, which is not null, is from now on.
    fn root(&mut self, object: Address) -> Address;

    fn group(&mut self, _group: GroupId) {}

    #[inline]
    fn trace_handles(&mut self, slots: &[AtomicU64]) {
        slots.iter().for_each(|slot| update(self, slot));
    }

    fn trace_thread(&mut self, world: &dyn World, thread: usize) {
        world.exact_roots(thread, &mut Visitor(self));
    }
}

#[inline(always)]
fn update<T: RootTracer + ?Sized>(tracer: &mut T, slot: &AtomicU64) {
    let object = Address(slot.load(Relaxed) as usize);
    if !object.is_null() {
        let moved = tracer.root(object);
        if moved != object {
            slot.store(moved.0 as u64, Relaxed);
        }
    }
}

struct Visitor<'a, T: ?Sized>(&'a mut T);

impl<T: RootTracer + ?Sized> RootVisitor for Visitor<'_, T> {
    #[allow(clippy::not_unsafe_ptr_arg_deref)]
    fn slot(&mut self, slot: *mut u64) {
        // SAFETY: the world passes slots of its stopped threads.
        update(self.0, unsafe { AtomicU64::from_ptr(slot) });
    }

    fn group(&mut self, group: GroupId) {
        self.0.group(group);
    }
}
