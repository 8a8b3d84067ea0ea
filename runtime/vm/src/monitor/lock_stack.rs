//! The monitors that one thread holds.

use std::cell::{Cell, RefCell};
use std::mem::offset_of;
use std::ops::Range;

use heap::RootVisitor;

use crate::ObjRef;

/// Room past the limit: half for the locks that deoptimization takes, and half for constructing a `StackOverflowError`.
const SPARE_ENTRIES: usize = 1024;

/// One entry into a monitor.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct LockEntry {
    /// Null only in the entry below the first.
    pub object: Option<ObjRef>,
    /// Zero if removing this entry unlocks the object; one if an older entry, or JNI, holds it too.
    pub nested: u64,
}

/// An entry for each `monitorenter` and synchronized call that is not yet undone, oldest first.
///
/// Compiled code does inline what [`enter_quickly`](super::enter_quickly) and
/// [`exit_quickly`](super::exit_quickly) do. An entry below `top` can always be read.
#[repr(C)]
pub struct LockStack {
    /// The first free entry.
    top: Cell<*mut LockEntry>,
    limit: *mut LockEntry,
    base: *mut LockEntry,
    /// The monitors entered through JNI, once for each time.
    unstructured: RefCell<Vec<ObjRef>>,
}

impl LockStack {
    /// The offset of the pointer to the first free [`LockEntry`].
    pub(crate) const TOP_OFFSET: usize = offset_of!(LockStack, top);
    /// The offset of the pointer that the top must be below for an entry to be pushed inline.
    pub(crate) const LIMIT_OFFSET: usize = offset_of!(LockStack, limit);

    /// `area` is zeroed, and lasts as long as the thread.
    pub(crate) fn new(area: Range<*mut u64>) -> LockStack {
        let base = area.start.cast::<LockEntry>().wrapping_add(1);
        LockStack {
            top: Cell::new(base),
            limit: area.end.cast::<LockEntry>().wrapping_sub(SPARE_ENTRIES),
            base,
            unstructured: RefCell::default(),
        }
    }

    #[inline(always)]
    pub fn height(&self) -> u32 {
        ((self.top.get() as usize - self.base as usize) / size_of::<LockEntry>()) as u32
    }

    pub fn get(&self, index: u32) -> ObjRef {
        self.entries()[index as usize].get().object.expect("an entry names an object")
    }

    /// The monitors entered through JNI.
    pub fn unstructured(&self) -> Vec<ObjRef> {
        self.unstructured.borrow().clone()
    }

    pub(crate) fn visit_roots(&self, visitor: &mut dyn RootVisitor) {
        self.visit_from(0, visitor);
        self.unstructured.borrow_mut().iter_mut().for_each(|object| visitor.slot(std::ptr::from_mut(object).cast()));
    }

    pub(crate) fn visit_from(&self, height: u32, visitor: &mut dyn RootVisitor) {
        self.entries()[height as usize..].iter().for_each(|entry| visitor.slot(entry.as_ptr().cast()));
    }

    pub(crate) fn has_unstructured(&self) -> bool {
        !self.unstructured.borrow().is_empty()
    }

    /// Whether another thread could take over the entries from `height` up.
    pub(crate) fn can_part_at(&self, height: u32) -> bool {
        let (below, above) = self.entries().split_at(height as usize);
        let is_shared = |entry: &Cell<LockEntry>| above.iter().any(|it| it.get().object == entry.get().object);
        !self.has_unstructured() && !below.iter().any(is_shared)
    }

    /// The addresses of the entries from `height` up.
    pub(crate) fn extent_from(&self, height: u32) -> Range<usize> {
        self.base.wrapping_add(height as usize).addr()..self.top.get().addr()
    }

    pub(crate) fn has_room_at(&self, height: u32) -> bool {
        self.base.wrapping_add(height as usize) <= self.limit
    }

    /// Gives up entries without unlocking their objects, or takes in those that have been copied past the top.
    pub(crate) fn set_height(&self, height: u32) {
        self.top.set(self.base.wrapping_add(height as usize));
    }

    fn entries(&self) -> &[Cell<LockEntry>] {
        // SAFETY: the entries below the top are initialized, and only this thread or a pause uses them.
        unsafe { std::slice::from_raw_parts(self.base.cast(), self.height() as usize) }
    }

    #[inline(always)]
    pub(super) fn is_full(&self) -> bool {
        self.top.get() >= self.limit
    }

    pub(super) fn has_spare_room(&self) -> bool {
        self.top.get() < self.limit.wrapping_add(SPARE_ENTRIES)
    }

    pub(super) fn has_room_for_elided(&self, count: usize) -> bool {
        count == 0 || self.top.get().wrapping_add(count) <= self.limit.wrapping_add(SPARE_ENTRIES / 2)
    }

    #[inline(always)]
    pub(super) fn youngest(&self) -> LockEntry {
        // SAFETY: there is a zeroed entry below the base.
        unsafe { self.top.get().sub(1).read() }
    }

    /// The caller has checked that there is room.
    #[inline(always)]
    pub(super) fn push(&self, object: ObjRef, nested: bool) {
        let top = self.top.get();
        // SAFETY: the top is inside the area.
        unsafe { top.write(LockEntry { object: Some(object), nested: nested.into() }) };
        self.top.set(top.wrapping_add(1));
    }

    #[inline(always)]
    pub(crate) fn pop(&self) {
        self.top.set(self.top.get().wrapping_sub(1));
    }

    pub(super) fn contains(&self, object: ObjRef) -> bool {
        self.entries().iter().rev().any(|entry| entry.get().object == Some(object))
            || self.unstructured.borrow().contains(&object)
    }

    /// Removes the object's youngest entry, if that is at `height` or above.
    pub(super) fn remove_above(&self, object: ObjRef, height: u32) -> Option<LockEntry> {
        let entries = self.entries().get(height as usize..)?;
        let place = entries.iter().rposition(|entry| entry.get().object == Some(object))?;
        entries[place..].windows(2).for_each(|pair| pair[0].swap(&pair[1]));
        let removed = self.youngest();
        self.pop();
        Some(removed)
    }

    pub(super) fn insert(&self, index: u32, object: ObjRef) {
        assert!(self.has_spare_room(), "the caller has checked for room");
        self.push(object, false);
        self.entries()[index as usize..].windows(2).rev().for_each(|pair| pair[0].swap(&pair[1]));
        self.mark_nested(object);
    }

    pub(super) fn add_unstructured(&self, object: ObjRef) {
        self.unstructured.borrow_mut().push(object);
        self.mark_nested(object);
    }

    /// Says whether the object was there.
    pub(super) fn remove_unstructured(&self, object: ObjRef) -> bool {
        let Some(place) = self.unstructured.borrow().iter().rposition(|&held| held == object) else { return false };
        self.unstructured.borrow_mut().remove(place);
        self.mark_nested(object);
        true
    }

    /// Leaves the unlocking of the object to JNI if that holds it, and otherwise to its oldest entry.
    fn mark_nested(&self, object: ObjRef) {
        let mut held = self.unstructured.borrow().contains(&object);
        for entry in self.entries().iter().filter(|entry| entry.get().object == Some(object)) {
            entry.set(LockEntry { object: Some(object), nested: std::mem::replace(&mut held, true).into() });
        }
    }
}
