//! The heap's public operations. This first form only allocates: a full heap is reported as out of memory.

use std::sync::atomic::{AtomicU8, AtomicUsize, Ordering::Relaxed};

use crate::cards::{CardIndex, YOUNG};
use crate::handles::Handles;
use crate::layout::Layouts;
use crate::memory::{Address, Mapping, SideTable};
use crate::*;

pub struct Heap {
    settings: Settings,
    layouts: Layouts,
    handles: Handles,
    mapping: Mapping,
    cards: SideTable<AtomicU8>,
    used: AtomicUsize,
}

impl Heap {
    pub fn new(config: HeapConfig, _runtime: &'static dyn Runtime) -> Result<&'static Heap, ConfigError> {
        let settings = config.validate()?;
        let build = || -> std::io::Result<Heap> {
            let mapping = Mapping::for_heap(settings.max_heap, settings.region_size)?;
            mapping.set_accessible(mapping.start()..mapping.start() + settings.max_heap, true);
            let cards = SideTable::preferably_low(settings.max_heap / settings.card_size)?;
            let handles = Handles::new(settings.max_heap)?;
            Ok(Heap { layouts: Layouts::new()?, handles, mapping, cards, used: AtomicUsize::new(0), settings })
        };
        Ok(Box::leak(Box::new(build().map_err(|error| ConfigError(error.to_string()))?)))
    }
    pub fn settings(&self) -> &Settings {
        &self.settings
    }
    pub fn define_layout(&self, class: ClassId, layout: Layout) {
        self.layouts.define(class, layout)
    }
    pub fn set_reference_offsets(&self, offsets: ReferenceOffsets) {
        self.layouts.set_reference_offsets(offsets)
    }
    pub fn new_global(&self, object: Option<ObjRef>) -> Handle {
        self.handles.new_strong(GroupId::PERMANENT, object)
    }
    pub fn free_global(&self, handle: Handle) {
        self.handles.free_strong(GroupId::PERMANENT, handle)
    }
    pub fn new_weak(&self, object: ObjRef) -> WeakHandle {
        self.handles.new_weak(object)
    }
    pub fn free_weak(&self, handle: WeakHandle) {
        self.handles.free_weak(handle)
    }
    pub fn new_group(&self) -> GroupId {
        self.handles.new_group()
    }
    pub fn new_group_handle(&self, group: GroupId, object: Option<ObjRef>) -> Handle {
        self.handles.new_strong(group, object)
    }
    pub fn free_group_handle(&self, group: GroupId, handle: Handle) {
        self.handles.free_strong(group, handle)
    }
    pub fn keep_group_alive(&self, group: GroupId) {
        self.handles.reach(group);
    }
    pub fn new_mutator(&'static self) -> Mutator {
        Mutator::new(self, false)
    }
    pub fn retire_mutator(&self, mutator: &Mutator) {
        mutator.retire_buffer()
    }
    pub fn size_of(&self, object: ObjRef) -> usize {
        self.layouts.size_of(object)
    }
    pub fn pin(&self, _object: ObjRef) {}
    pub fn unpin(&self, _object: ObjRef) {}
    pub fn collect(&self, _mutator: &Mutator, _cause: Cause) {}
    pub fn take_pending_references(&self) -> Option<ObjRef> {
        None
    }
    pub fn has_pending_references(&self) -> bool {
        false
    }
    pub fn statistics(&self) -> Statistics {
        Statistics::default()
    }
    pub fn pause_records(&self) -> Vec<PauseRecord> {
        Vec::new()
    }
    pub fn shutdown(&self) {}
    pub fn usage(&self) -> Usage {
        let used = self.used.load(Relaxed);
        Usage { used, committed: used, max: self.settings.max_heap, ..Usage::default() }
    }
    pub fn barrier_parameters(&self) -> BarrierParameters {
        let shift = self.settings.card_size.ilog2();
        let base = (self.cards.as_ptr() as usize).wrapping_sub(self.mapping.start().0 >> shift);
        Mutator::barrier_parameters(base, shift, self.settings.region_size.ilog2())
    }
    pub fn allocate(
        &self,
        mutator: &Mutator,
        class: ClassId,
        bytes: usize,
        array_length: Option<u32>,
    ) -> Option<ObjRef> {
        let bytes = bytes.next_multiple_of(8);
        let start = mutator.try_allocate(bytes).or_else(|| {
            let size = bytes.next_multiple_of(1 << 16);
            let fits = |used: usize| Some(used + size).filter(|&end| end <= self.settings.max_heap);
            let offset = self.used.fetch_update(Relaxed, Relaxed, fits).ok()?;
            self.cards.fill(offset / self.settings.card_size..(offset + size) / self.settings.card_size, YOUNG);
            mutator.install_buffer(self.mapping.start() + offset..self.mapping.start() + offset + size);
            mutator.try_allocate(bytes)
        })?;
        // SAFETY: the memory is fresh and large enough.
        unsafe {
            let object = Address(start.as_ptr() as usize).object();
            object.header().store(header::new(class), Relaxed);
            if let Some(length) = array_length {
                *object.field(ARRAY_LENGTH_OFFSET) = length;
            }
            Some(object)
        }
    }
    /// # Safety
    /// `to` is a new object of the same class and size as `from`.
    pub unsafe fn copy_object(&self, _mutator: &Mutator, from: ObjRef, to: ObjRef) {
        // SAFETY: the caller's promise.
        unsafe { crate::copy::copy_references(Address::of(from) + 8, Address::of(to) + 8, self.size_of(from) / 4 - 2) }
    }
    pub(crate) fn submit_dirty_cards(&self, _cards: Vec<CardIndex>) {}
    pub(crate) fn submit_overwritten(&self, _objects: Vec<Address>) {}
    pub(crate) fn awaits_marking(&self, _object: Address) -> bool {
        false
    }
}
