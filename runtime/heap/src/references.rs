//! `java.lang.ref` and weak handles, for every kind of collection.
//!
//! A trace *discovers* a `Reference` instead of following its referent. When the strong trace is over, the referents
//! that it missed are dealt with from the strongest kind to the weakest, and their references go on the pending list,
//! linked through `discovered`, for the library's handler thread.

use std::sync::atomic::Ordering::Relaxed;

use crate::handles::Handles;
use crate::layout::{Descriptor, Layouts};
use crate::memory::{Address, MB, Slot};
use crate::{ObjRef, ReferenceKind};

/// An unused soft referent lasts a second for each free megabyte, as in HotSpot.
const SOFT_MILLIS_PER_FREE_MB: i64 = 1000;

/// Which soft references a collection clears: those last used before this time.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct SoftDeadline(i64);

impl SoftDeadline {
    pub const CLEAR_ALL: SoftDeadline = SoftDeadline(i64::MAX);

    pub fn new(clock: i64, free_bytes: usize) -> SoftDeadline {
        SoftDeadline(clock - (free_bytes / MB) as i64 * SOFT_MILLIS_PER_FREE_MB)
    }
}

/// An object whose layout is `Shape::Reference`.
#[derive(Clone, Copy)]
pub(crate) struct Reference {
    object: ObjRef,
    kind: ReferenceKind,
}

impl Reference {
    #[inline]
    pub fn of(object: ObjRef, descriptor: &Descriptor) -> Option<Reference> {
        descriptor.reference_kind().map(|kind| Reference { object, kind })
    }

    fn slot(self, offset: u32) -> Slot {
        // SAFETY: the callers pass the offsets of Reference's own reference fields.
        unsafe { Slot::at(Address::of(self.object) + offset as usize) }
    }

    pub fn referent(self, layouts: &Layouts) -> Slot {
        self.slot(layouts.reference_offsets().referent)
    }

    /// False if the referent must be traced like any field.
    pub fn is_discoverable(self, layouts: &Layouts, deadline: SoftDeadline) -> bool {
        let offsets = layouts.reference_offsets();
        match self.kind {
            ReferenceKind::Soft => {
                // SAFETY: a soft reference has its timestamp here.
                deadline.0 > unsafe { self.object.field::<i64>(offsets.soft_timestamp as usize).read_volatile() }
            }
            // A final reference keeps its referent once it is pending, which `next` shows.
            ReferenceKind::Final => self.slot(offsets.next).load().is_null(),
            ReferenceKind::Weak | ReferenceKind::Phantom => true,
        }
    }
}

/// A finished strong trace.
pub(crate) trait Trace {
    /// Where `object` is now, unless the trace missed it.
    fn survivor(&self, object: Address) -> Option<Address>;

    /// Keeps the slots' targets and all that they reach, discovering nothing more.
    fn revive(&mut self, slots: &[Slot]);

    /// Writes a surviving object into a field of another.
    fn store(&mut self, slot: Slot, target: Address);
}

/// Settles the discovered references and the weak handles.
pub(crate) fn process(trace: &mut impl Trace, layouts: &Layouts, handles: &Handles, discovered: &[Reference]) {
    use ReferenceKind::*;
    let mut pending = unreached(trace, layouts, discovered, &[Soft, Weak]);
    pending.iter().for_each(|reference| reference.referent(layouts).store(Address::NULL));

    let finalizable = unreached(trace, layouts, discovered, &[Final]);
    trace.revive(&finalizable.iter().map(|reference| reference.referent(layouts)).collect::<Vec<_>>());
    for reference in &finalizable {
        trace.store(reference.slot(layouts.reference_offsets().next), Address::of(reference.object));
    }
    pending.extend(finalizable);

    let phantoms = unreached(trace, layouts, discovered, &[Phantom]);
    phantoms.iter().for_each(|reference| reference.referent(layouts).store(Address::NULL));
    pending.extend(phantoms);

    for slot in handles.weak_slots().into_iter().flatten() {
        let object = Address(slot.load(Relaxed) as usize);
        if !object.is_null() {
            slot.store(trace.survivor(object).unwrap_or(Address::NULL).0 as u64, Relaxed);
        }
    }

    for reference in pending {
        let head = handles.pending_references.get().map_or(Address::NULL, Address::of);
        trace.store(reference.slot(layouts.reference_offsets().discovered), head);
        handles.pending_references.set(Some(reference.object));
    }
}

/// The references of these kinds whose referents the trace missed. The others' referents are brought up to date.
fn unreached(trace: &mut impl Trace, layouts: &Layouts, all: &[Reference], kinds: &[ReferenceKind]) -> Vec<Reference> {
    let mut missed = Vec::new();
    for &reference in all.iter().filter(|reference| kinds.contains(&reference.kind)) {
        let slot = reference.referent(layouts);
        let referent = slot.load();
        // The program may have cleared the reference while marking ran.
        if !referent.is_null() {
            match trace.survivor(referent) {
                Some(survivor) => trace.store(slot, survivor),
                None => missed.push(reference),
            }
        }
    }
    missed
}
