//! Roots outside the stacks: global and weak handles, and the groups of handles that are unloaded together.
//!
//! A handle is the address of a slot that never moves and holds a full pointer. Handles have no barrier. Every
//! evacuating pause visits them all, and marking copies their values in the pause that starts it, so what is written
//! to a handle afterwards cannot hide an object of the snapshot.
//!
//! Handles are read and written only by a thread that a pause would wait for.

use std::io;
use std::num::NonZeroUsize;
use std::ptr::NonNull;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU8, AtomicU64};

use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::memory::{Address, SideTable};
use crate::{Mutator, ObjRef};

/// Names a set of handles that live and die together: those of one class loader's classes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(transparent)]
pub struct GroupId(pub u32);

impl GroupId {
    /// What a group field holds before it names a group.
    pub const NONE: GroupId = GroupId(0);
    /// The group that is never unloaded.
    pub const PERMANENT: GroupId = GroupId(1);
}

/// A strong root.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Handle(NonZeroUsize);

impl Handle {
    #[inline]
    fn slot(self) -> &'static AtomicU64 {
        // SAFETY: a handle is the address of a slot, and slots are never unmapped.
        unsafe { &*(self.0.get() as *const AtomicU64) }
    }

    #[inline]
    pub fn get(self) -> Option<ObjRef> {
        // SAFETY: the collector keeps the slot's pointer valid.
        unsafe { ObjRef::from_word(self.slot().load(Acquire)) }
    }

    #[inline]
    pub fn set(self, object: Option<ObjRef>) {
        self.slot().store(object.map_or(0, ObjRef::word), Release);
    }

    pub(crate) fn take(self) -> Option<ObjRef> {
        // SAFETY: the collector keeps the slot's pointer valid.
        unsafe { ObjRef::from_word(self.slot().swap(0, AcqRel)) }
    }

    /// Below 2 GB unless that space has run out.
    #[inline]
    pub fn slot_address(self) -> usize {
        self.0.get()
    }

    /// # Safety
    /// `address` came from [`Handle::slot_address`].
    #[inline]
    pub unsafe fn from_slot_address(address: usize) -> Handle {
        // SAFETY: no slot is at address zero.
        Handle(unsafe { NonZeroUsize::new_unchecked(address) })
    }
}

/// A root of phantom strength: it is cleared once its object is unreachable and finalized.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct WeakHandle(Handle);

impl WeakHandle {
    /// The object, which a marking in progress then keeps alive.
    #[inline]
    pub fn get(self, mutator: &Mutator) -> Option<ObjRef> {
        self.peek().inspect(|&object| mutator.keep_alive(object))
    }

    /// The object, only to look at or compare: it must not be stored or kept across a safepoint.
    #[inline]
    pub fn peek(self) -> Option<ObjRef> {
        self.0.get()
    }

    #[inline]
    pub fn slot_address(self) -> usize {
        self.0.slot_address()
    }

    /// # Safety
    /// `address` came from [`WeakHandle::slot_address`].
    #[inline]
    pub unsafe fn from_slot_address(address: usize) -> WeakHandle {
        // SAFETY: the caller's promise.
        WeakHandle(unsafe { Handle::from_slot_address(address) })
    }
}

const CHUNK_SLOTS: usize = 8192;
/// Where the first strong and the first weak slots are if they can be, so that a snapshot finds them there again.
const FIRST_CHUNKS: [usize; 2] = [0x3000_0000, 0x3001_0000];
/// A group takes at least a loader or a mirror of this size in the heap.
const MIN_BYTES_PER_GROUP: usize = 32;

/// Slots of one strength. A free slot holds zero.
#[derive(Default)]
struct Pool {
    first_chunk: Option<usize>,
    chunks: Vec<&'static [AtomicU64]>,
    /// How many slots of the last chunk were ever handed out.
    used_in_last: usize,
    free: Vec<Handle>,
}

impl Pool {
    fn allocate(&mut self, object: Option<ObjRef>) -> Handle {
        let handle = self.free.pop().unwrap_or_else(|| self.fresh_slot());
        handle.set(object);
        handle
    }

    fn fresh_slot(&mut self) -> Handle {
        if self.chunks.is_empty() || self.used_in_last == CHUNK_SLOTS {
            let wished = self.first_chunk.take().and_then(|address| SideTable::at(address, CHUNK_SLOTS).ok());
            let chunk = (wished.map_or_else(|| SideTable::<AtomicU64>::preferably_low(CHUNK_SLOTS), Ok))
                .unwrap_or_else(|_| std::alloc::handle_alloc_error(std::alloc::Layout::new::<[u64; CHUNK_SLOTS]>()));
            self.chunks.push(Box::leak(Box::new(chunk)));
            self.used_in_last = 0;
        }
        self.used_in_last += 1;
        Handle(NonNull::from(&self.chunks[self.chunks.len() - 1][self.used_in_last - 1]).expose_provenance())
    }

    fn release(&mut self, handle: Handle) {
        handle.set(None);
        self.free.push(handle);
    }

    fn slices(&self) -> Vec<&'static [AtomicU64]> {
        let mut slices = self.chunks.clone();
        if let Some(last) = slices.last_mut() {
            *last = &last[..self.used_in_last];
        }
        slices
    }
}

/// A pool of one chunk, in a snapshot.
pub(crate) struct SavedPool {
    start: usize,
    used: usize,
    free: Vec<Handle>,
}

impl SavedPool {
    /// It has just been saved, or reserved.
    pub fn slots(&self) -> &'static [AtomicU64] {
        // SAFETY: then a chunk is there, for good.
        unsafe { std::slice::from_raw_parts(std::ptr::with_exposed_provenance(self.start), self.used) }
    }
}

#[derive(Default)]
struct Groups {
    pool: Pool,
    members: FxHashMap<GroupId, FxHashSet<Handle>>,
    free_ids: Vec<GroupId>,
}

/// All handles and groups. No lock here is held across a safepoint.
pub(crate) struct Handles {
    /// Global handles and those of the permanent group.
    strong: Mutex<Pool>,
    weak: Mutex<Pool>,
    groups: Mutex<Groups>,
    /// By group id: nonzero unless a marking is under way that has not reached the group.
    reached: SideTable<AtomicU8>,
    /// The head of the list of references that await the library's handler.
    pub pending_references: Handle,
}

impl Handles {
    pub fn new(max_heap: usize) -> io::Result<Handles> {
        let reached = SideTable::new((max_heap / MIN_BYTES_PER_GROUP).max(crate::MAX_CLASS_ID as usize))?;
        let [mut strong, weak] = FIRST_CHUNKS.map(|it| Pool { first_chunk: Some(it), ..Pool::default() });
        let pending_references = strong.allocate(None);
        Ok(Handles { strong: strong.into(), weak: weak.into(), groups: Mutex::default(), reached, pending_references })
    }

    /// The strong pool and the weak one, unless there is more than they can tell.
    pub fn save(&self) -> Option<[SavedPool; 2]> {
        let save = |pool: &Pool| match pool.chunks[..] {
            [chunk] => {
                Some(SavedPool { start: chunk.as_ptr().addr(), used: pool.used_in_last, free: pool.free.clone() })
            }
            _ => None,
        };
        self.groups.lock().members.is_empty().then_some([save(&self.strong.lock())?, save(&self.weak.lock())?])
    }

    pub fn reserve(&self, saved: [&SavedPool; 2]) -> bool {
        let mut pools = [self.strong.lock(), self.weak.lock()];
        let first_weak = pools[1].fresh_slot();
        pools[1].release(first_weak);
        let fit = pools.iter().zip(saved).all(|(pool, saved)| pool.chunks[0].as_ptr().addr() == saved.start);
        for (pool, saved) in pools.iter_mut().zip(saved).filter(|_| fit) {
            (pool.used_in_last, pool.free) = (saved.used, saved.free.clone());
        }
        fit
    }

    pub fn new_weak(&self, object: ObjRef) -> WeakHandle {
        WeakHandle(self.weak.lock().allocate(Some(object)))
    }

    pub fn free_weak(&self, handle: WeakHandle) {
        self.weak.lock().release(handle.0);
    }

    /// A new group counts as reached by any marking under way.
    pub fn new_group(&self) -> GroupId {
        let mut groups = self.groups.lock();
        let unused = GroupId(GroupId::PERMANENT.0 + 1 + groups.members.len() as u32);
        let group = groups.free_ids.pop().unwrap_or(unused);
        groups.members.insert(group, FxHashSet::default());
        self.reached[group.0 as usize].store(1, Relaxed);
        group
    }

    pub fn new_strong(&self, group: GroupId, object: Option<ObjRef>) -> Handle {
        if group <= GroupId::PERMANENT {
            return self.strong.lock().allocate(object);
        }
        let mut groups = self.groups.lock();
        let handle = groups.pool.allocate(object);
        groups.members.get_mut(&group).expect("the group is not unloaded").insert(handle);
        handle
    }

    pub fn free_strong(&self, group: GroupId, handle: Handle) {
        if group <= GroupId::PERMANENT {
            return self.strong.lock().release(handle);
        }
        let mut groups = self.groups.lock();
        if groups.members.get_mut(&group).is_some_and(|members| members.remove(&handle)) {
            groups.pool.release(handle);
        }
    }

    /// The slots that are roots of every trace.
    pub fn permanent_slots(&self) -> Vec<&'static [AtomicU64]> {
        self.strong.lock().slices()
    }

    /// The permanent slots and those of all groups.
    pub fn strong_slots(&self) -> Vec<&'static [AtomicU64]> {
        [self.permanent_slots(), self.groups.lock().pool.slices()].concat()
    }

    pub fn weak_slots(&self) -> Vec<&'static [AtomicU64]> {
        self.weak.lock().slices()
    }

    /// Starts a marking: no group is reached, and the result says what each holds now.
    pub fn snapshot_groups(&self) -> FxHashMap<GroupId, Vec<Address>> {
        let groups = self.groups.lock();
        let snapshot = groups.members.iter().map(|(&group, members)| {
            self.reached[group.0 as usize].store(0, Relaxed);
            (group, members.iter().filter_map(|handle| handle.get()).map(Address::of).collect())
        });
        snapshot.collect()
    }

    /// Notes that `group` is alive, and says whether that is news.
    #[inline]
    pub fn reach(&self, group: GroupId) -> bool {
        group > GroupId::PERMANENT && {
            let reached = &self.reached[group.0 as usize];
            reached.load(Relaxed) == 0 && reached.swap(1, Relaxed) == 0
        }
    }

    pub fn unreached_groups(&self) -> Vec<GroupId> {
        let groups = self.groups.lock();
        groups.members.keys().copied().filter(|group| self.reached[group.0 as usize].load(Relaxed) == 0).collect()
    }

    pub fn free_groups(&self, dead: &[GroupId]) {
        let mut groups = self.groups.lock();
        for &group in dead {
            for handle in groups.members.remove(&group).unwrap_or_default() {
                groups.pool.release(handle);
            }
            groups.free_ids.push(group);
        }
    }
}
