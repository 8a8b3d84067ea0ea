//! The heap's parts, and its public operations other than allocation.

use std::io;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;

use crate::allocate::Eden;
use crate::compact::Forwarding;
use crate::config::size_text;
use crate::handles::Handles;
use crate::log::{Log, Report};
use crate::mark::Cycle;
use crate::memory::Address;
use crate::pause::{Collector, StartMarking};
use crate::policy::Policy;
use crate::refine::Refinement;
use crate::roots::Pins;
use crate::space::{Reserve, Space};
use crate::workers::{Daemon, Gang, Gate};
use crate::{
    BarrierParameters, Cause, ClassId, ConfigError, GroupId, HEADER_BYTES, Handle, HeapConfig, Layout, Mutator, ObjRef,
    PauseDetails, PauseRecord, PauseSummary, REFERENCE_BYTES, ReferenceOffsets, Runtime, Settings, SpaceUsage,
    Statistics, Usage, WeakHandle, copy, layout,
};

/// The heap. Unless a method says otherwise, it is for a thread that a pause would wait for.
pub struct Heap {
    pub(crate) settings: Settings,
    pub(crate) runtime: &'static dyn Runtime,
    pub(crate) space: Space,
    pub(crate) handles: Handles,
    pub(crate) pins: Pins,
    pub(crate) eden: Mutex<Eden>,
    pub(crate) refinement: Refinement,
    pub(crate) cycle: Cycle,
    pub(crate) forwarding: Forwarding,
    pub(crate) collector: Mutex<Collector>,
    /// Held by the thread that is collecting for lack of memory, so that the others need not.
    pub(crate) collecting: Mutex<()>,
    pub(crate) gang: Gang,
    pub(crate) gate: Gate,
    pub(crate) reserve: Mutex<Reserve>,
    /// `-XX:MinHeapFreeRatio` and `-XX:MaxHeapFreeRatio`.
    pub(crate) free_ratios: Mutex<(usize, usize)>,
    memory_keeper: Daemon,
    pub(crate) log: Log,
    pub(crate) statistics: Mutex<Statistics>,
    observer: std::sync::OnceLock<fn(&PauseSummary)>,
    records: Mutex<Vec<(PauseRecord, PauseDetails)>>,
}

impl Heap {
    /// Reserves the heap, for the life of the process.
    pub fn new(config: HeapConfig, runtime: &'static dyn Runtime) -> Result<&'static Heap, ConfigError> {
        let settings = config.validate()?;
        let size = size_text(settings.max_heap);
        let heap = Heap::reserve(settings, Log::open(&config.log)?, runtime).map_err(|error| {
            ConfigError(format!("cannot reserve address space for a heap of {size} ({error}): use a smaller -Xmx"))
        })?;
        heap.apply_policy(&heap.collector.lock());
        heap.log.describe_settings(&heap.settings);
        Ok(Box::leak(Box::new(heap)))
    }

    fn reserve(settings: Settings, log: Log, runtime: &'static dyn Runtime) -> io::Result<Heap> {
        let space = Space::new(&settings)?;
        Ok(Heap {
            runtime,
            handles: Handles::new(settings.max_heap)?,
            pins: Pins::default(),
            eden: Mutex::default(),
            refinement: Refinement::new(settings.refinement_threads),
            cycle: Cycle::new(&settings),
            forwarding: Forwarding::new(space.blocks.range())?,
            collector: Mutex::new(Collector::new(Policy::new(&settings))),
            collecting: Mutex::default(),
            gang: Gang::new("GC worker", settings.parallel_threads),
            gate: Gate::default(),
            reserve: Mutex::default(),
            free_ratios: Mutex::new((0, 100)),
            memory_keeper: Daemon::default(),
            log,
            statistics: Mutex::default(),
            observer: Default::default(),
            records: Mutex::default(),
            space,
            settings,
        })
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn barrier_parameters(&self) -> BarrierParameters {
        let cards = &self.space.cards;
        Mutator::barrier_parameters(cards.biased_base(), cards.shift, self.settings.region_size.ilog2())
    }

    /// Describes a class before its first object is made.
    pub fn define_layout(&self, class: ClassId, layout: Layout) {
        self.space.layouts.define(class, layout)
    }

    /// Must be called before the first `Reference` is made.
    pub fn set_reference_offsets(&self, offsets: ReferenceOffsets) {
        self.space.layouts.set_reference_offsets(offsets)
    }

    pub fn size_of(&self, object: ObjRef) -> usize {
        self.space.layouts.size_of(object)
    }

    pub fn new_global(&self, object: Option<ObjRef>) -> Handle {
        self.handles.new_strong(GroupId::PERMANENT, object)
    }

    pub fn free_global(&self, handle: Handle) {
        self.handles.free_strong(GroupId::PERMANENT, handle)
    }

    /// What the global handles and those of all groups hold. For a running thread, or a pause.
    pub fn handled_objects(&self) -> Vec<ObjRef> {
        let words = self
            .handles
            .strong_slots()
            .into_iter()
            .flatten()
            .map(|slot| slot.load(std::sync::atomic::Ordering::Acquire));
        // SAFETY: a slot holds null or an object.
        words.filter_map(|word| unsafe { ObjRef::from_word(word) }).collect()
    }

    pub fn new_weak(&self, object: ObjRef) -> WeakHandle {
        self.handles.new_weak(object)
    }

    pub fn free_weak(&self, handle: WeakHandle) {
        self.handles.free_weak(handle)
    }

    /// A group that lives until a marking that starts later fails to reach it.
    pub fn new_group(&self) -> GroupId {
        self.handles.new_group()
    }

    /// A handle that is a root while its group is reached, and is freed with it.
    pub fn new_group_handle(&self, group: GroupId, object: Option<ObjRef>) -> Handle {
        self.handles.new_strong(group, object)
    }

    pub fn free_group_handle(&self, group: GroupId, handle: Handle) {
        self.handles.free_strong(group, handle)
    }

    /// Tells a marking in progress that a group, found through a table that does not keep it alive, is in use.
    pub fn keep_group_alive(&self, group: GroupId) {
        self.cycle.marking.reach_group(&self.handles, group);
    }

    /// For any thread.
    pub fn new_mutator(&'static self) -> Mutator {
        Mutator::new(self)
    }

    /// Takes back a thread's buffer and logs. No pause may run meanwhile.
    pub fn retire_mutator(&self, mutator: &Mutator) {
        mutator.retire_buffer();
        self.refinement.enqueue(mutator.take_dirty_cards());
        self.cycle.marking.log(mutator.take_overwritten());
    }

    /// Keeps `object` alive and in place until as many calls of [`Heap::unpin`].
    pub fn pin(&self, object: ObjRef) {
        self.pins.add(object);
    }

    pub fn unpin(&self, object: ObjRef) {
        self.pins.remove(object);
    }

    /// Copies all but the header, with the barriers that this needs.
    ///
    /// # Safety
    /// `to` is a new object of the same class and size as `from`.
    pub unsafe fn copy_object(&self, mutator: &Mutator, from: ObjRef, to: ObjRef) {
        let body = Address::of(to) + HEADER_BYTES..self.space.extent_of(to).end;
        let (source, bytes) = (Address::of(from) + HEADER_BYTES, body.end - body.start);
        let descriptor = self.space.layouts.of(to);
        // SAFETY: the objects are distinct and of one size.
        unsafe {
            if descriptor.form == layout::Form::PrimitiveArray {
                return source.as_ptr::<u8>().copy_to_nonoverlapping(body.start.as_ptr(), bytes);
            }
            copy::copy_references(source, body.start, bytes / REFERENCE_BYTES);
        }
        mutator.after_bulk_store(body);
    }

    /// Runs the collection that `cause` calls for.
    pub fn collect(&self, mutator: &Mutator, cause: Cause) {
        let heap = mutator.heap;
        match cause {
            Cause::SystemGc if self.settings.disable_explicit_gc => {}
            Cause::SystemGc if self.settings.explicit_gc_invokes_concurrent => heap.run_whole_cycle(cause),
            Cause::SystemGc | Cause::HeapFull => heap.pause(|pause| pause.compact(cause, cause == Cause::HeapFull)),
            Cause::Metadata if self.cycle.current().is_some() => {}
            Cause::Metadata => drop(heap.pause(|pause| pause.evacuate(cause, StartMarking::Now))),
            Cause::Stress => drop(heap.pause(|pause| pause.stress())),
            Cause::EdenFull | Cause::HumongousAllocation => {
                heap.pause(|pause| pause.evacuate(cause, StartMarking::IfDue { incoming: 0 }));
            }
        }
    }

    /// Waits for a marking cycle that starts after now.
    fn run_whole_cycle(&'static self, cause: Cause) {
        let wait_for = |id| self.runtime.blocking(&mut || self.cycle.wait_for_end(id));
        self.cycle.current().map(wait_for);
        let started = self.pause(|pause| {
            if self.cycle.current().is_none() && !pause.evacuate(cause, StartMarking::Now) {
                pause.compact(cause, false);
            }
            self.cycle.current()
        });
        started.map(wait_for);
    }

    /// Takes the list of references that await the library's handler, linked through `discovered`.
    pub fn take_pending_references(&self) -> Option<ObjRef> {
        self.handles.pending_references.take()
    }

    /// For any thread.
    pub fn has_pending_references(&self) -> bool {
        self.handles.pending_references.get().is_some()
    }

    /// For any thread.
    pub fn usage(&self) -> Usage {
        let (max, region) = (self.settings.max_heap, self.settings.region_size);
        let (eden, eden_budget, survivors) = {
            let eden = self.eden.lock();
            (eden.used, eden.budget, eden.survivor_bytes)
        };
        let old = self.space.old_bytes();
        let used = (eden + survivors + old).min(max);
        let planned = self.reserve.lock().committed.max(used).next_multiple_of(region);
        let committed = planned.max(self.space.blocks.committed_bytes()).min(max);
        let spare = committed - used;
        let eden = SpaceUsage { used: eden, committed: eden + eden_budget.saturating_sub(eden).min(spare) };
        let survivor = SpaceUsage { used: survivors, committed: survivors };
        let old = SpaceUsage { used: old, committed: old + spare - (eden.committed - eden.used) };
        Usage { used, committed, max, eden, survivor, old }
    }

    /// For any thread.
    pub fn statistics(&self) -> Statistics {
        let card_table_bytes = self.usage().committed / self.settings.card_size;
        Statistics { refined_cards: self.refinement.refined.load(Relaxed), card_table_bytes, ..*self.statistics.lock() }
    }

    /// Every pause so far, if the configuration asked for them. For any thread.
    pub fn pause_records(&self) -> Vec<PauseRecord> {
        self.records.lock().iter().map(|(record, _)| record.clone()).collect()
    }

    /// The same, with more about each.
    pub fn detailed_pause_records(&self) -> Vec<(PauseRecord, PauseDetails)> {
        self.records.lock().clone()
    }

    /// Adds a line of the runtime's to the log, under comma-separated tags. For any thread.
    pub fn log_info(&self, tags: &str, message: std::fmt::Arguments<'_>) {
        self.log.info(tags, message);
    }

    /// Has `observer` called at the end of each later pause, with the world still stopped. There is room for one.
    pub fn observe_pauses(&self, observer: fn(&PauseSummary)) {
        self.observer.get_or_init(|| observer);
    }

    /// Whether pauses are logged on standard output, as by `-verbose:gc`.
    pub fn is_verbose(&self) -> bool {
        self.log.is_verbose()
    }

    pub fn set_verbose(&self, is_verbose: bool) {
        self.log.set_verbose(is_verbose);
    }

    /// Writes the end of the log. For any thread.
    pub fn shutdown(&self) {
        self.log.describe_exit(&self.settings, self.usage());
    }

    pub(crate) fn record(&self, report: &Report) {
        let record = report.record(&self.log);
        let summary = self.statistics.lock().add(&record, report.before.usage, report.after.usage);
        self.observer.get().inspect(|observer| observer(&summary));
        report.write(&self.log, &self.settings);
        if self.settings.record_pauses {
            self.records.lock().push((record, report.details));
        }
    }

    /// Gives the free regions that the policy has no use for back to the system.
    pub(crate) fn release_spare_memory(&self) {
        while self.space.release_one(self.current_reserve()) {}
    }

    /// Has a background thread release spare memory, and fault in what the next pause will need.
    pub(crate) fn tend_memory_soon(&'static self) {
        let region_size = self.settings.region_size;
        let has_spare =
            move || self.space.blocks.committed_bytes() > self.current_reserve().most_committed(region_size);
        if has_spare() || self.current_reserve().promotion >= region_size {
            self.memory_keeper.wake("GC memory", move || {
                while self.space.blocks.prefault_one(self.current_reserve().promotion) {}
                if has_spare() {
                    self.release_spare_memory();
                }
            });
        }
    }

    fn current_reserve(&self) -> Reserve {
        *self.reserve.lock()
    }
}
