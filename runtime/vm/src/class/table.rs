//! The table from class ids to classes. It owns them: a class is freed when its root group dies.

use std::io::Write;
use std::ptr;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicPtr, AtomicU64, Ordering::*};

use heap::{Cause, FIRST_CLASS_ID, MAX_CLASS_ID};
use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Class, Redefinition};
use crate::change::Change;
use crate::{ClassId, GroupId, ObjRef, Result, Stopped, Thread, Type, vm};

pub const CLASS_TABLE_ENTRY_BYTES: usize = size_of::<AtomicPtr<Class>>();

const CAPACITY: usize = MAX_CLASS_ID as usize + 1;

/// All zeroes, so only the pages in use take memory. It is apart from `Vm` so that its address is a constant.
pub(crate) static BY_ID: [AtomicPtr<Class>; CAPACITY] = [const { AtomicPtr::new(ptr::null_mut()) }; CAPACITY];

/// Classes take little of the heap, so dead ones need a collection of their own: once those that can die take this
/// much, and twice what the last one left.
const LEAST_BYTES_TO_COLLECT: usize = 24 << 20;

pub(crate) struct ClassTable {
    ids: Mutex<Ids>,
    /// By [`Type`].
    pub(super) primitives: [OnceLock<&'static Class>; Type::ALL.len()],
    pub(super) hidden_count: AtomicU64,
    /// Waiting for another thread's initializer is rare, so all classes share this.
    pub(super) initialized: Change,
}

struct Ids {
    next: u32,
    free: Vec<u32>,
    /// The classes of each group that can die.
    mortal: FxHashMap<GroupId, Vec<&'static Class>>,
    /// Of declared classes, the unloaded ones included.
    defined: u64,
    /// Each has a group to itself.
    redefinitions: FxHashMap<GroupId, &'static Redefinition>,
    unloaded: u64,
    /// The footprints of all classes, and of those that can die.
    bytes: usize,
    mortal_bytes: usize,
    collect_at: usize,
}

impl ClassTable {
    pub(crate) fn new() -> ClassTable {
        let ids = Mutex::new(Ids {
            next: FIRST_CLASS_ID,
            free: Vec::new(),
            mortal: FxHashMap::default(),
            defined: 0,
            redefinitions: FxHashMap::default(),
            unloaded: 0,
            bytes: 0,
            mortal_bytes: 0,
            collect_at: LEAST_BYTES_TO_COLLECT,
        });
        ClassTable {
            ids,
            primitives: Default::default(),
            hidden_count: AtomicU64::new(0),
            initialized: Change::default(),
        }
    }

    /// See `snapshot.rs`.
    pub(crate) fn leave_no_table_empty(&self) {
        let mut ids = self.ids.lock();
        ids.mortal.reserve(1);
        ids.redefinitions.reserve(1);
    }

    /// Collects if it is time to, and throws if a class of this footprint would pass the limit even so.
    pub(super) fn make_room(&self, thread: &Thread, footprint: u32) -> Result<()> {
        let collect = |cause| thread.pinning(|_| vm().heap.collect(&thread.mutator, cause));
        let is_full = || vm().options.max_class_bytes.is_some_and(|it| self.ids.lock().bytes + footprint as usize > it);
        if is_full() {
            collect(Cause::HeapFull);
            if is_full() {
                return Err(thread.limit_exceeded("Metaspace"));
            }
        }
        let mut ids = self.ids.lock();
        if ids.mortal_bytes > ids.collect_at {
            ids.collect_at = 2 * ids.mortal_bytes;
            drop(ids);
            collect(Cause::Metadata);
        }
        Ok(())
    }

    pub(super) fn new_id(&self, thread: &Thread) -> Result<ClassId> {
        let mut ids = self.ids.lock();
        if let Some(id) = ids.free.pop() {
            return Ok(ClassId(id));
        }
        if ids.next > MAX_CLASS_ID {
            drop(ids);
            return Err(thread.limit_exceeded("Metaspace"));
        }
        ids.next += 1;
        Ok(ClassId(ids.next - 1))
    }

    /// Takes back an id that no class got.
    pub(super) fn release_id(&self, id: ClassId) {
        self.ids.lock().free.push(id.0);
    }

    pub(super) fn insert(&self, class: Class) -> &'static Class {
        let class = Box::into_raw(Box::new(class));
        // SAFETY: the box is freed only by `unload`, when nothing can reach the class.
        let shared = unsafe { &*class };
        BY_ID[shared.id.0 as usize].store(class, Release);
        let mut ids = self.ids.lock();
        ids.defined += u64::from(shared.kind == crate::ClassKind::Declared);
        ids.bytes += shared.traits.footprint as usize;
        if shared.group != GroupId::PERMANENT {
            ids.mortal_bytes += shared.traits.footprint as usize;
            ids.mortal.entry(shared.group).or_insert_with(|| Vec::with_capacity(1)).push(shared);
        }
        shared
    }

    pub(super) fn insert_redefinition(&self, redefinition: Redefinition) -> &'static Redefinition {
        let (redefinition, mut ids) = (&*Box::leak(Box::new(redefinition)), self.ids.lock());
        ids.bytes += redefinition.footprint;
        ids.mortal_bytes += redefinition.footprint;
        ids.redefinitions.insert(redefinition.group, redefinition);
        redefinition
    }

    pub(crate) fn unload(&self, stopped: &Stopped, dead: &[GroupId]) {
        let mut ids = self.ids.lock();
        let redefinitions = dead.iter().filter_map(|group| ids.redefinitions.remove(group));
        // SAFETY: `insert_redefinition` made the box, and no frame, code, trace or live class refers to its methods.
        let free = |it: &Redefinition| unsafe { Box::from_raw(ptr::from_ref(it).cast_mut()) }.footprint;
        let freed_versions: usize = redefinitions.map(free).sum();
        let classes: Vec<_> = dead.iter().filter_map(|group| ids.mortal.remove(group)).flatten().collect();
        vm().archive.get().inspect(|archive| archive.unload(stopped, &classes));
        let dead: FxHashSet<_> = dead.iter().collect();
        let supertypes: FxHashSet<_> =
            classes.iter().flat_map(|it| it.super_class.iter().chain(&it.interfaces)).collect();
        for supertype in supertypes {
            supertype.subclasses.lock().retain(|subclass| !dead.contains(&subclass.group));
        }
        ids.unloaded += classes.iter().filter(|class| !class.is_array()).count() as u64;
        let freed = freed_versions + classes.iter().map(|class| class.traits.footprint as usize).sum::<usize>();
        ids.bytes -= freed;
        ids.mortal_bytes -= freed;
        ids.collect_at = LEAST_BYTES_TO_COLLECT.max(2 * ids.mortal_bytes);
        classes.iter().for_each(|class| log("unload", format_args!("unloading class {class}")));
        for class in classes {
            ids.free.push(class.id.0);
            let class = BY_ID[class.id.0 as usize].swap(ptr::null_mut(), AcqRel);
            // SAFETY: `insert` made the box, and no object, frame or live class refers to a dead group's class.
            drop(unsafe { Box::from_raw(class) });
        }
    }
}

/// A line of `-verbose:class`.
pub(super) fn log(event: &str, message: std::fmt::Arguments) {
    if vm().verbose_class.load(Relaxed) {
        let seconds = vm().started.elapsed().as_secs_f64();
        // A closed pipe must not stop the program.
        let _ = writeln!(heap::Console::Output, "[{seconds:.3}s][info][class,{event}] {message}");
    }
}

impl Class {
    /// Makes a class of a snapshot known to this process.
    pub(crate) fn enter_again(&'static self) {
        BY_ID[self.id.0 as usize].store(ptr::from_ref(self).cast_mut(), Release);
        self.describe_to_heap();
    }

    #[inline(always)]
    pub fn of(object: ObjRef) -> &'static Class {
        // SAFETY: a header holds the id of a class in the table, and the object keeps that class alive.
        unsafe { &*BY_ID.get_unchecked(object.class_id().0 as usize).load(Relaxed) }
    }

    /// The class that has this id now. One found this way may be dying: keep its group alive before the next poll.
    pub fn with_id(id: ClassId) -> Option<&'static Class> {
        // SAFETY: entries are freed only in pauses, which a running thread holds off.
        unsafe { BY_ID.get(id.0 as usize)?.load(Acquire).as_ref() }
    }

    /// The address of the table of `&Class` by id, for compiled code.
    pub fn table_address() -> usize {
        BY_ID.as_ptr() as usize
    }

    /// Every class, array classes and primitive types included.
    pub fn all() -> Vec<&'static Class> {
        let end = vm().classes.ids.lock().next;
        (FIRST_CLASS_ID..end).filter_map(|id| Class::with_id(ClassId(id))).collect()
    }

    /// How many classes and interfaces have been defined, the unloaded ones included.
    pub fn defined_count() -> u64 {
        vm().classes.ids.lock().defined
    }

    pub fn unloaded_count() -> u64 {
        vm().classes.ids.lock().unloaded
    }

    /// About how many bytes the loaded classes take outside the heap.
    pub fn total_footprint() -> usize {
        vm().classes.ids.lock().bytes
    }
}
