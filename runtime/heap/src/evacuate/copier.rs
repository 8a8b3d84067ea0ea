//! One worker's copying: depth first, so that objects which point to each other end up side by side.
//!
//! A worker claims an object by swapping its header for the address of the copy, and only then copies it. No other
//! worker reads the copy before the pause's parallel part is over, so the order of those writes does not matter.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use super::buffers::Buffer;
use super::{AGES, Evacuation, Tally};
use crate::layout::{Descriptor, Form, for_each_in_run, for_each_masked};
use crate::memory::{Address, Slot};
use crate::object::header::{AGE_SHIFT, FORWARDED, LOCK_MASK, MAX_AGE, SELF_FORWARDED};
use crate::references::{Reference, Trace};
use crate::roots::RootTracer;
use crate::space::{Interest, Rememberer, Space};
use crate::work_list::{TASKS_BETWEEN_OFFERS, Task, Tasks};
use crate::{ObjRef, REFERENCE_BYTES};

/// How far ahead the targets of roots are fetched.
const ROOTS_AHEAD: usize = 32;
/// A child this near was allocated with its parent.
const NEAR_BYTES: usize = 4096;
/// How far ahead of a buffer's top its memory is fetched.
const WRITE_AHEAD_BYTES: usize = 256;
const NEIGHBOURHOOD_BYTES: usize = 192;

pub(super) struct Copier<'a> {
    space: &'a Space,
    evacuation: &'a Evacuation<'a>,
    /// Slots that point into the collection set, and runs of slots yet to be looked at.
    pub tasks: Tasks<'a>,
    survivors: Buffer<'a>,
    old: Buffer<'a>,
    /// No other worker is running, so headers need no atomic exchange.
    alone: bool,
    discovering: bool,
    tenuring_age: u64,
    copies_until_failure: usize,
    until_offer: usize,
    pub rememberer: Rememberer,
    pub tally: Tally,
}

impl<'a> Copier<'a> {
    pub fn new(evacuation: &'a Evacuation<'a>, worker: usize, alone: bool) -> Copier<'a> {
        Copier {
            space: evacuation.space,
            evacuation,
            tasks: evacuation.work.join(worker),
            survivors: Buffer::new(&evacuation.survivors),
            old: Buffer::new(&evacuation.old),
            alone,
            discovering: true,
            tenuring_age: evacuation.plan.tenuring_age as u64,
            copies_until_failure: evacuation.plan.failure_every,
            until_offer: TASKS_BETWEEN_OFFERS,
            rememberer: Rememberer::default(),
            tally: Tally::default(),
        }
    }

    pub fn finish(mut self) -> Tally {
        self.survivors.retire(self.space);
        self.old.retire(self.space);
        Tally { young_cards: self.rememberer.young_cards, ..self.tally }
    }

    /// Keeps `object` where it is. No other worker has started.
    pub fn pin(&mut self, object: ObjRef) {
        match self.space.interests.of(Address::of(object)) {
            interest if interest.is_evacuated() => drop(self.retain(object, object.header().load(Relaxed))),
            interest => self.note_outside(Address::NULL, Address::of(object), interest, false),
        }
    }

    /// Evacuates the targets of old slots that point into the collection set, and all that those reach.
    pub fn evacuate_from_old(&mut self, slots: &[Slot]) {
        for (index, slot) in slots.iter().enumerate() {
            slots.get(index + ROOTS_AHEAD).inspect(|later| later.load().prefetch());
            slots.get(index + ROOTS_AHEAD / 4).inspect(|soon| self.fetch_children(soon.load()));
            self.drain_from(Task::new(slot.address(), 0, true));
        }
    }

    /// Fetches what an object points to, and what lies around that, unless it has been copied.
    #[inline(always)]
    fn fetch_children(&self, address: Address) {
        // SAFETY: the address comes from a reference.
        let header = unsafe { address.object() }.header().load(Relaxed);
        let descriptor = destination_in(header, address).is_none().then(|| self.space.layouts.of_header(header));
        if let Some(Descriptor { form: Form::Plain, mask, .. }) = descriptor {
            let fetch = |slot: Slot| {
                let child = slot.load();
                if child.0.abs_diff(address.0) < NEAR_BYTES {
                    (0..4).for_each(|line| (child + 64 * line).prefetch());
                }
            };
            // SAFETY: the mask is the object's own.
            unsafe { for_each_masked(address, *mask, fetch) };
            (1..5).for_each(|line| Address(address.0 - 64 * line).prefetch());
        }
    }

    pub fn drain(&mut self) {
        if let Some(task) = self.tasks.stack.pop() {
            self.drain_from(task);
        }
    }

    fn drain_from(&mut self, mut task: Task) {
        loop {
            match task.parts() {
                // SAFETY: the task was made from a slot.
                (address, 0, in_old) => self.update(unsafe { Slot::at(address) }, in_old),
                (start, length, in_old) => self.scan_run(start..start + length * REFERENCE_BYTES, in_old),
            }
            self.until_offer -= 1;
            if self.until_offer == 0 {
                self.until_offer = TASKS_BETWEEN_OFFERS;
                self.tasks.share();
            }
            let Some(next) = self.tasks.stack.pop() else { return };
            task = next;
        }
    }

    /// Points a slot, which points into the collection set, at its target's new place.
    #[inline(always)]
    fn update(&mut self, slot: Slot, in_old: bool) {
        let moved = self.evacuate(slot.load());
        slot.store(moved);
        if in_old && matches!(self.space.interests.of(moved), Interest::Young | Interest::EvacuatedYoung) {
            self.rememberer.young(self.space, slot.address());
        }
    }

    #[inline(always)]
    fn evacuate(&mut self, from: Address) -> Address {
        // SAFETY: the address comes from a reference.
        let object = unsafe { from.object() };
        let header = object.header().load(Relaxed);
        if let Some(moved) = destination_in(header, from) {
            return moved;
        }
        let space = self.space;
        let descriptor = space.layouts.of_header(header);
        let bytes = descriptor.size(object);
        let was_old = space.interests.of(from) == Interest::EvacuatedOld;
        let age = header >> AGE_SHIFT & MAX_AGE;

        self.copies_until_failure = self.copies_until_failure.wrapping_sub(1);
        if self.copies_until_failure == 0 {
            self.copies_until_failure = self.evacuation.plan.failure_every;
            return self.retain(object, header);
        }
        let young_place =
            if age < self.tenuring_age && !was_old { self.survivors.allocate(space, bytes) } else { None };
        let in_old = young_place.is_none();
        let Some(to) = young_place.or_else(|| self.old.allocate(space, bytes)) else {
            self.tally.ran_out_of_room = true;
            return self.retain(object, header);
        };
        if let Err(winner) = self.claim(object, header, to.0 as u64 | FORWARDED) {
            if in_old { &mut self.old } else { &mut self.survivors }.undo(space, to..to + bytes);
            return winner;
        }

        (to + WRITE_AHEAD_BYTES).prefetch();
        // What an object points to was mostly allocated just before or after it.
        [from.0 - NEIGHBOURHOOD_BYTES, from.0 + NEIGHBOURHOOD_BYTES]
            .into_iter()
            .for_each(|near| Address(near).prefetch());
        // SAFETY: `to` is `bytes` of fresh room, which the header makes an object.
        let copy = unsafe {
            crate::copy::copy_object_words(from, to, bytes);
            to.as_ptr::<u64>().write(header + (u64::from(age < MAX_AGE) << AGE_SHIFT));
            to.object()
        };
        self.tally.copied_by_age[if was_old { AGES } else { age as usize }] += bytes;
        if in_old {
            space.starts.record(to..to + bytes);
        } else {
            self.tally.survivor_bytes += bytes;
        }
        self.scan(copy, descriptor, in_old);
        to
    }

    /// Replaces the header, or else returns where the worker that came first put the object.
    #[inline(always)]
    fn claim(&self, object: ObjRef, header: u64, claimed: u64) -> Result<(), Address> {
        if self.alone {
            object.header().store(claimed, Relaxed);
            return Ok(());
        }
        let exchange = object.header().compare_exchange(header, claimed, Relaxed, Relaxed);
        exchange.map(drop).map_err(|other| destination_in(other, Address::of(object)).expect("a claimed header"))
    }

    /// Leaves an object of the collection set in place, and with it its region.
    #[cold]
    fn retain(&mut self, object: ObjRef, header: u64) -> Address {
        let (space, address) = (self.space, Address::of(object));
        if let Err(winner) = self.claim(object, header, header | SELF_FORWARDED) {
            return winner;
        }
        space.retained.insert(address, self.alone);
        let block = space.blocks.of(address).index;
        if !self.tally.retained_blocks.iter().rev().take(8).any(|&recent| recent == block) {
            self.tally.retained_blocks.push(block);
        }
        self.scan(object, space.layouts.of_header(header), space.interests.of(address) == Interest::EvacuatedOld);
        address
    }

    #[inline(always)]
    fn scan(&mut self, object: ObjRef, descriptor: &Descriptor, in_old: bool) {
        match descriptor.form {
            // SAFETY: the mask is the object's own.
            Form::Plain => unsafe {
                for_each_masked(Address::of(object), descriptor.mask, |slot| self.visit(slot, in_old))
            },
            Form::PrimitiveArray => {}
            _ => self.scan_unusual(object, descriptor, in_old),
        }
    }

    #[inline(never)]
    fn scan_unusual(&mut self, object: ObjRef, descriptor: &Descriptor, in_old: bool) {
        let space = self.space;
        space.layouts.for_each_field(object, descriptor, |slot| self.visit(slot, in_old));
        self.scan_run(descriptor.reference_run(object), in_old);
        if let Some(reference) = Reference::of(object, descriptor) {
            let referent = reference.referent(&space.layouts);
            if self.discovering
                && space.interests.of(referent.load()).is_evacuated()
                && reference.is_discoverable(&space.layouts, self.evacuation.plan.soft_deadline)
            {
                self.tally.discovered.push(reference);
            } else {
                self.visit(referent, in_old);
            }
        }
    }

    #[inline(never)]
    fn scan_run(&mut self, run: Range<Address>, in_old: bool) {
        let run = self.tasks.split(run, in_old);
        let first_pushed = self.tasks.stack.len();
        // SAFETY: this is part of an object's run.
        unsafe { for_each_in_run(run, |slot| self.visit(slot, in_old)) };
        // Elements are copied in their own order, which is the order that programs read them in.
        self.tasks.stack[first_pushed..].reverse();
    }

    #[inline(always)]
    fn visit(&mut self, slot: Slot, in_old: bool) {
        let target = slot.load();
        let interest = self.space.interests.of(target);
        if interest.is_evacuated() {
            target.prefetch();
            self.tasks.stack.push(Task::new(slot.address(), 0, in_old));
        } else if interest != Interest::None {
            self.note_outside(slot.address(), target, interest, in_old);
        }
    }

    /// Deals with a reference whose target stays where it is.
    #[inline(never)]
    pub fn note_outside(&mut self, field: Address, target: Address, interest: Interest, in_old: bool) {
        if interest == Interest::Unreferenced {
            self.space.interests.set(self.space.blocks.of(target), Interest::Tracked);
        }
        match interest {
            Interest::Young | Interest::EvacuatedYoung if in_old => self.rememberer.young(self.space, field),
            Interest::Tracked | Interest::Unreferenced if in_old => self.rememberer.tracked(self.space, field, target),
            _ => {}
        }
    }

    fn is_in_old(&self, slot: Slot) -> bool {
        self.space.blocks.of(slot.address()).kind().is_tenured()
    }
}

/// Where the object at `from` is from now on, if its header says that a worker has claimed it.
#[inline(always)]
fn destination_in(header: u64, from: Address) -> Option<Address> {
    if header & LOCK_MASK == FORWARDED {
        Some(Address((header - FORWARDED) as usize))
    } else {
        (header & SELF_FORWARDED != 0).then_some(from)
    }
}

impl RootTracer for Copier<'_> {
    #[inline]
    fn root(&mut self, object: Address) -> Address {
        match self.space.interests.of(object) {
            interest if interest.is_evacuated() => return self.evacuate(object),
            Interest::Unreferenced => self.note_outside(Address::NULL, object, Interest::Unreferenced, false),
            _ => {}
        }
        object
    }
}

impl Trace for Copier<'_> {
    #[inline]
    fn survivor(&self, object: Address) -> Option<Address> {
        match self.space.interests.of(object) {
            interest if interest.is_evacuated() => {
                // SAFETY: the address comes from a reference.
                destination_in(unsafe { object.object() }.header().load(Relaxed), object)
            }
            Interest::Unreferenced => None,
            _ => Some(object),
        }
    }

    fn revive(&mut self, slots: &[Slot]) {
        self.discovering = false;
        for &slot in slots {
            self.visit(slot, self.is_in_old(slot));
            self.drain();
        }
    }

    fn store(&mut self, slot: Slot, target: Address) {
        slot.store(target);
        self.note_outside(slot.address(), target, self.space.interests.of(target), self.is_in_old(slot));
    }
}
