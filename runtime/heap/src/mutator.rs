//! A thread's side of the heap: its allocation buffer and its two write barriers.
//!
//! # The card barrier
//! After storing a reference that is not null and leaves its region, the thread loads the field's card. If the card
//! is clean, it marks it dirty and logs it. Young regions' cards are never clean, so stores there stop at the load.
//!
//! The thread does not fence, so the processor may load the card before the store is visible. It could then see
//! "dirty", and skip the logging, just as refinement cleans the card and scans the field's old value. Refinement
//! prevents this with a `membarrier` between cleaning and scanning, which acts as a full fence at some point of every
//! thread's instruction stream. If that point follows the store, the scan sees the new value. If it precedes the store,
//! it precedes the card's load too, which therefore sees the card clean, or marked again and so due for another scan.
//! All that the thread must ensure is that the load follows the store in program order, with no safepoint between.
//!
//! # The marking barrier
//! While marking runs, the thread logs each reference that it overwrites, and each that it reads from a weak place.
//! Every object reachable when marking began is then either found by the marker or logged. The flag changes only in
//! pauses, so there must be no safepoint between testing it and storing.

use std::cell::{Cell, UnsafeCell};
use std::mem::{offset_of, take};
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::atomic::Ordering::{Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicU8, AtomicU64, compiler_fence};

use crate::Heap;
use crate::layout::{fill, for_each_in_run};
use crate::mark::awaits_marking;
use crate::memory::{Address, KB, Slot};
use crate::object::{ObjRef, REFERENCE_BYTES, compress, decompress};
use crate::space::cards::{CLEAN, CardIndex, DIRTY, YOUNG};

/// Entries in a thread's log before it is handed over.
pub(crate) const LOG_ENTRIES: usize = 1024;
pub(crate) const MIN_BUFFER_BYTES: usize = 2 * KB;
/// A buffer is zeroed when it is taken, and should still be in the cache when it is used.
pub(crate) const MAX_BUFFER_BYTES: usize = 128 * KB;

/// What compiled code needs to allocate and to store references inline.
#[derive(Clone, Copy, Debug)]
pub struct BarrierParameters {
    /// The card of `address` is the byte at `card_table_base + (address >> card_shift)`.
    pub card_table_base: usize,
    pub card_shift: u32,
    /// Two addresses are in one region if they agree above this many bits.
    pub region_shift: u32,
    /// Only a card of this value needs [`mark_card`].
    pub clean_card: u8,
    /// Offset in [`Mutator`] of the next free address. The memory up to the end is zeroed.
    pub tlab_top_offset: usize,
    /// Offset in [`Mutator`] of the address that the top may reach.
    pub tlab_end_offset: usize,
    /// Offset in [`Mutator`] of a byte that is nonzero while [`log_overwritten`] is needed.
    pub marking_offset: usize,
}

/// One thread's allocation buffer and barrier logs. Only that thread uses it, or the collector while it is stopped.
#[repr(C)]
pub struct Mutator {
    top: Cell<Address>,
    end: Cell<Address>,
    marking: Cell<bool>,
    card_shift: u32,
    region_shift: u32,
    card_table_base: usize,
    pub(crate) heap: &'static Heap,
    /// Size of the next buffer, which grows with the thread's appetite.
    pub(crate) buffer_bytes: Cell<usize>,
    /// Bytes allocated, counting the present buffer as full.
    taken_bytes: AtomicU64,
    dirty_cards: UnsafeCell<Vec<CardIndex>>,
    overwritten: UnsafeCell<Vec<Address>>,
}

// SAFETY: a mutator is used by its own thread, or by one collector thread while its own is stopped.
unsafe impl Sync for Mutator {}

impl Mutator {
    pub(crate) fn new(heap: &'static Heap) -> Mutator {
        let parameters = heap.barrier_parameters();
        Mutator {
            top: Cell::default(),
            end: Cell::default(),
            // Marking may start before pauses know of this thread. If it has not, the barrier turns itself off.
            marking: Cell::new(true),
            card_shift: parameters.card_shift,
            region_shift: parameters.region_shift,
            card_table_base: parameters.card_table_base,
            heap,
            buffer_bytes: Cell::new(MIN_BUFFER_BYTES),
            taken_bytes: AtomicU64::new(0),
            dirty_cards: UnsafeCell::default(),
            overwritten: UnsafeCell::default(),
        }
    }

    pub(crate) fn barrier_parameters(card_table_base: usize, card_shift: u32, region_shift: u32) -> BarrierParameters {
        BarrierParameters {
            card_table_base,
            card_shift,
            region_shift,
            clean_card: CLEAN,
            tlab_top_offset: offset_of!(Mutator, top),
            tlab_end_offset: offset_of!(Mutator, end),
            marking_offset: offset_of!(Mutator, marking),
        }
    }

    /// Takes `bytes`, a multiple of 8, of zeroed eden. The caller writes the header, and an array's length, before
    /// the next safepoint.
    #[inline(always)]
    pub fn try_allocate(&self, bytes: usize) -> Option<NonNull<u8>> {
        debug_assert!(bytes > 0 && bytes.is_multiple_of(8));
        let top = self.top.get();
        if bytes > self.end.get() - top {
            return None;
        }
        self.top.set(top + bytes);
        // SAFETY: a buffer with room in it is not at address zero.
        Some(unsafe { NonNull::new_unchecked(top.as_ptr()) })
    }

    /// Bytes allocated by this thread so far; approximate when another thread asks.
    pub fn allocated_bytes(&self) -> u64 {
        self.taken_bytes.load(Relaxed).saturating_sub(self.buffer_room().min(MAX_BUFFER_BYTES) as u64)
    }

    /// Stores a reference, with both barriers.
    ///
    /// # Safety
    /// `object` has a reference at `offset`.
    #[inline(always)]
    pub unsafe fn store_ref(&self, object: ObjRef, offset: usize, value: Option<ObjRef>) {
        // SAFETY: the caller names a reference field.
        let slot = unsafe { Slot::at(Address::of(object) + offset) };
        if self.marking.get() {
            self.log_for_marking(slot.load());
        }
        slot.atomic().store(compress(value), Release);
        self.after_store(slot, value);
    }

    /// Stores `new` if the field holds `expected`, and returns what it held.
    ///
    /// # Safety
    /// `object` has a reference at `offset`.
    #[inline]
    pub unsafe fn compare_exchange_ref(
        &self,
        object: ObjRef,
        offset: usize,
        expected: Option<ObjRef>,
        new: Option<ObjRef>,
    ) -> Option<ObjRef> {
        // SAFETY: the caller names a reference field.
        let slot = unsafe { Slot::at(Address::of(object) + offset) };
        match slot.atomic().compare_exchange(compress(expected), compress(new), SeqCst, SeqCst) {
            Ok(_) => {
                self.after_store(slot, new);
                expected.inspect(|&old| self.keep_alive(old))
            }
            // SAFETY: the value comes from a reference field.
            Err(witness) => unsafe { decompress(witness) },
        }
    }

    /// Stores `new` and returns what the field held.
    ///
    /// # Safety
    /// `object` has a reference at `offset`.
    #[inline]
    pub unsafe fn swap_ref(&self, object: ObjRef, offset: usize, new: Option<ObjRef>) -> Option<ObjRef> {
        // SAFETY: the caller names a reference field.
        let slot = unsafe { Slot::at(Address::of(object) + offset) };
        // SAFETY: the value comes from a reference field.
        let old = unsafe { decompress(slot.atomic().swap(compress(new), SeqCst)) };
        self.after_store(slot, new);
        old.inspect(|&old| self.keep_alive(old))
    }

    /// Reads a `Reference`'s referent, which a marking in progress then keeps alive.
    ///
    /// # Safety
    /// `object` has a reference at `offset`.
    #[inline]
    pub unsafe fn load_referent(&self, object: ObjRef, offset: usize) -> Option<ObjRef> {
        // SAFETY: the caller names a reference field.
        unsafe { object.load_ref(offset) }.inspect(|&referent| self.keep_alive(referent))
    }

    /// Copies `count` references between byte offsets, as if through a temporary array, and never tears one.
    ///
    /// # Safety
    /// Both ranges are runs of references within their objects.
    #[inline]
    pub unsafe fn copy_refs(&self, from: ObjRef, from_offset: usize, to: ObjRef, to_offset: usize, count: usize) {
        let (source, start) = (Address::of(from) + from_offset, Address::of(to) + to_offset);
        let destination = start..start + count * REFERENCE_BYTES;
        // What a young object held when marking began was marked in that pause.
        if self.marking.get() && count > 0 && self.card_of(start).load(Relaxed) != YOUNG {
            // SAFETY: the destination is a run of references.
            unsafe { for_each_in_run(destination.clone(), |slot| self.log_for_marking(slot.load())) };
        }
        // SAFETY: both ranges lie within their objects.
        unsafe { crate::copy::copy_references(source, start, count) };
        self.after_bulk_store(destination);
    }

    /// Tells a marking in progress that `object`, read from a weak place, is in use.
    #[inline(always)]
    pub fn keep_alive(&self, object: ObjRef) {
        if self.marking.get() {
            self.log_for_marking(Address::of(object));
        }
    }

    #[inline(always)]
    fn card_of(&self, address: Address) -> &AtomicU8 {
        // SAFETY: the table covers the heap, which holds `address`.
        unsafe { &*(self.card_table_base.wrapping_add(address.0 >> self.card_shift) as *const AtomicU8) }
    }

    #[inline(always)]
    fn after_store(&self, slot: Slot, value: Option<ObjRef>) {
        let Some(value) = value else { return };
        if (slot.address().0 ^ value.address()) >> self.region_shift != 0 {
            compiler_fence(SeqCst);
            let card = self.card_of(slot.address());
            if card.load(Relaxed) == CLEAN {
                self.dirty(card);
            }
        }
    }

    #[inline]
    pub(crate) fn after_bulk_store(&self, written: Range<Address>) {
        compiler_fence(SeqCst);
        let mut address = written.start;
        while address < written.end {
            let card = self.card_of(address);
            match card.load(Relaxed) {
                CLEAN => self.dirty(card),
                YOUNG => return,
                _ => {}
            }
            address = Address(((address.0 >> self.card_shift) + 1) << self.card_shift);
        }
    }

    #[inline(never)]
    fn dirty(&self, card: &AtomicU8) {
        card.store(DIRTY, Release);
        // SAFETY: only this thread uses the log, and no other borrow of it is live.
        let log = unsafe { &mut *self.dirty_cards.get() };
        log.push(CardIndex((card.as_ptr() as usize).wrapping_sub(self.card_table_base) as u32));
        if log.len() == LOG_ENTRIES {
            let Heap { refinement, space, gate, .. } = self.heap;
            refinement.submit(space, gate, std::mem::replace(log, Vec::with_capacity(LOG_ENTRIES)));
        }
    }

    #[inline(never)]
    pub(crate) fn log_for_marking(&self, object: Address) {
        if !self.heap.cycle.is_marking() {
            return self.marking.set(false);
        }
        if !awaits_marking(&self.heap.space, object) {
            return;
        }
        // SAFETY: only this thread uses the log, and no other borrow of it is live.
        let log = unsafe { &mut *self.overwritten.get() };
        log.push(object);
        if log.len() == LOG_ENTRIES {
            self.heap.cycle.marking.log(take(log));
        }
    }

    pub(crate) fn set_marking(&self, marking: bool) {
        self.marking.set(marking);
    }

    pub(crate) fn take_dirty_cards(&self) -> Vec<CardIndex> {
        // SAFETY: the caller is the owning thread or has stopped it.
        take(unsafe { &mut *self.dirty_cards.get() })
    }

    pub(crate) fn take_overwritten(&self) -> Vec<Address> {
        // SAFETY: the caller is the owning thread or has stopped it.
        take(unsafe { &mut *self.overwritten.get() })
    }

    pub(crate) fn buffer_room(&self) -> usize {
        self.end.get() - self.top.get()
    }

    pub(crate) fn count_allocation(&self, bytes: usize) {
        self.taken_bytes.store(self.taken_bytes.load(Relaxed) + bytes as u64, Relaxed);
    }

    /// Starts allocating from `buffer`, which is zeroed eden.
    pub(crate) fn install_buffer(&self, buffer: Range<Address>) {
        self.retire_buffer();
        self.count_allocation(buffer.end - buffer.start);
        self.top.set(buffer.start);
        self.end.set(buffer.end);
    }

    /// Makes the unused part of the buffer a filler, so that its region can be walked.
    pub(crate) fn retire_buffer(&self) {
        // SAFETY: the rest of the buffer is this thread's and holds no object.
        unsafe { fill(self.top.get()..self.end.get()) };
        self.taken_bytes.store(self.allocated_bytes(), Relaxed);
        self.top.set(Address::NULL);
        self.end.set(Address::NULL);
    }
}

/// The marking barrier's slow path, given the full pointer that is being overwritten or was read from a weak place;
/// null is ignored. It never reaches a safepoint.
pub extern "C" fn log_overwritten(mutator: &Mutator, old: u64) {
    mutator.log_for_marking(Address(old as usize));
}

/// The card barrier's slow path. It never reaches a safepoint.
///
/// # Safety
/// `card_address` is the card of a field just written, and was found clean.
pub unsafe extern "C" fn mark_card(mutator: &Mutator, card_address: *mut u8) {
    // SAFETY: the caller passes an entry of the card table.
    mutator.dirty(unsafe { AtomicU8::from_ptr(card_address) });
}
