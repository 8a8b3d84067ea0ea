//! The memory of instructions. An instruction is one or more units; each module of `ops` gives its own layouts.
//!
//! ```text
//! | word: a handler, or data | A | B | C | D |
//! | counter 0   | counter 1  | cnt 2 | wide  |
//! ```

use std::cell::UnsafeCell;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicPtr, AtomicU32, Ordering::*};

use super::cursor::Handler;

/// The index of a word in a frame.
pub(super) type Slot = u16;

/// A 16-bit operand, by its place among those of an instruction.
#[derive(Clone, Copy)]
pub(super) struct Operand(pub usize);

pub(super) const A: Operand = Operand(4);
pub(super) const B: Operand = Operand(5);
pub(super) const C: Operand = Operand(6);

/// The number of operands that a whole unit holds.
pub(super) const OPERANDS_PER_UNIT: usize = 8;
/// The counter that takes the place of operands C and D.
pub(super) const WIDE: usize = 3;

#[repr(C, align(16))]
pub(super) struct Unit {
    pub word: AtomicPtr<()>,
    operands: UnsafeCell<[Slot; 4]>,
}

// SAFETY: once an instruction can run, only its words and counters change, and those atomically.
unsafe impl Sync for Unit {}

impl Unit {
    pub(super) const fn new(handler: Handler, a: Slot, b: Slot, wide: u32) -> Unit {
        Unit::with_word(handler as *mut (), a, b, wide)
    }

    pub(super) const fn data(word: u64, a: Slot, b: Slot, wide: u32) -> Unit {
        Unit::with_word(word as *mut (), a, b, wide)
    }

    pub(super) const fn empty() -> Unit {
        Unit::data(0, 0, 0, 0)
    }

    const fn with_word(word: *mut (), a: Slot, b: Slot, wide: u32) -> Unit {
        Unit { word: AtomicPtr::new(word), operands: UnsafeCell::new([a, b, wide as u16, (wide >> 16) as u16]) }
    }

    pub(super) fn set_operand(&mut self, operand: Operand, slot: Slot) {
        assert!(operand.0 < OPERANDS_PER_UNIT);
        // SAFETY: the operand is within the unit, and any bits are valid there.
        unsafe { std::ptr::from_mut(self).cast::<Slot>().add(operand.0).write(slot) }
    }
}

/// The address of a unit. Its accessors rely on the translator having laid the instruction out as its handler expects.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub(super) struct Pc(NonNull<Unit>);

impl Pc {
    /// The first of `units`, which outlive every frame that runs them.
    pub(super) const fn first(units: &[Unit]) -> Pc {
        Pc(NonNull::from_ref(units).cast())
    }

    /// # Safety
    /// `unit` came from [`Pc::as_ptr`].
    #[inline(always)]
    pub(super) unsafe fn from_ptr(unit: *mut Unit) -> Pc {
        // SAFETY: a `Pc` is not null.
        Pc(unsafe { NonNull::new_unchecked(unit) })
    }

    #[inline(always)]
    pub(super) fn as_ptr(self) -> *mut Unit {
        self.0.as_ptr()
    }

    pub(super) fn index_in(self, units: &[Unit]) -> Option<usize> {
        let index = (self.as_ptr() as usize).wrapping_sub(units.as_ptr() as usize) / size_of::<Unit>();
        (index < units.len()).then_some(index)
    }

    #[inline(always)]
    pub(super) fn plus(self, units: usize) -> Pc {
        // SAFETY: callers stay within their instruction, or step to the one that follows it.
        Pc(unsafe { self.0.add(units) })
    }

    #[inline(always)]
    fn unit<'a>(self) -> &'a Unit {
        // SAFETY: a method's instructions live as long as its class.
        unsafe { self.0.as_ref() }
    }

    #[inline(always)]
    pub(super) fn handler(self) -> Handler {
        // SAFETY: an instruction's first word is a handler.
        unsafe { std::mem::transmute::<*mut (), Handler>(self.unit().word.load(Acquire)) }
    }

    /// Publishes whatever has been written to the rest of the instruction.
    pub(super) fn set_handler(self, handler: Handler) {
        self.unit().word.store(handler as *mut (), Release);
    }

    /// The same, unless the handler is no longer `old`.
    pub(super) fn replace_handler(self, old: Handler, new: Handler) {
        let _ = self.unit().word.compare_exchange(old as *mut (), new as *mut (), Release, Relaxed);
    }

    #[inline(always)]
    pub(super) fn word(self) -> u64 {
        self.unit().word.load(Relaxed) as u64
    }

    /// The word, as the pointer-sized value that was put there.
    #[inline(always)]
    pub(super) fn data<T: Copy>(self) -> T {
        const { assert!(size_of::<T>() == size_of::<u64>()) };
        // SAFETY: each handler reads the type that `set_data` wrote for it.
        unsafe { std::mem::transmute_copy(&self.unit().word.load(Relaxed)) }
    }

    pub(super) fn set_data<T: Copy>(self, value: T) {
        const { assert!(size_of::<T>() == size_of::<u64>()) };
        // SAFETY: the sizes agree, and any bits are a raw pointer.
        self.unit().word.store(unsafe { std::mem::transmute_copy(&value) }, Relaxed);
    }

    #[inline(always)]
    pub(super) fn operand(self, operand: Operand) -> Slot {
        // SAFETY: the operand is within the instruction, and never changes.
        unsafe { self.0.cast::<Slot>().add(operand.0).read() }
    }

    #[inline(always)]
    pub(super) fn counter<'a>(self, index: usize) -> &'a AtomicU32 {
        // SAFETY: the counter is within the instruction, and only used atomically.
        unsafe { self.0.cast::<AtomicU32>().add(index).as_ref() }
    }

    #[inline(always)]
    pub(super) fn wide(self) -> u32 {
        self.counter(WIDE).load(Relaxed)
    }
}

/// Adds one, and returns the new count. Racing threads may lose counts, which is cheaper than a locked addition.
#[inline(always)]
pub(super) fn count(counter: &AtomicU32) -> u32 {
    let count = counter.load(Relaxed).wrapping_add(1);
    counter.store(count, Relaxed);
    count
}
