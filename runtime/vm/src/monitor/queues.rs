//! The side table: the threads that sleep until a monitor is free, or until they are notified.
//!
//! A queued thread names its object in `blocked_on`, which the collector keeps up to date, so the table itself holds
//! no references. A bucket's lock is never held across a safepoint.
//!
//! Whenever an object has entrants, either it is marked contended, or a thread that was woken is on its way to
//! [`contend`], where it marks the object again if entrants remain. The mark changes only under the bucket's lock.
//!
//! That holds of unmounted virtual threads by themselves too, since one that is woken may have to wait for a carrier.
//!
//! An owner does not fence between unlocking and looking for the mark. So it can miss a mark that is set just then, by
//! a thread that still sees the lock held. That thread therefore does not rely on being woken: it spins for longer
//! than a store takes to show, and then sleeps with ever longer timeouts, waking a successor itself if the lock is free.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::{Duration, Instant};

use heap::header::{CONTENDED, HASH_MASK, HASH_SHIFT, LOCKED};
use parking_lot::Mutex;

use super::unmounted::{Unblocker, Unmounted};
use super::{release, spin, try_acquire};
use crate::{Exact, ObjRef, SharedThread, Thread, ThreadStatus, vm};

const BUCKET_COUNT: usize = 256;
pub(super) const FIRST_TIMEOUT: Duration = Duration::from_millis(2);

type Queue = VecDeque<Arc<SharedThread>>;

#[derive(Default)]
struct Queues {
    /// Threads that want a monitor, oldest first.
    entrants: Queue,
    unmounted_entrants: VecDeque<Arc<Unmounted>>,
    /// Threads in `Object.wait`, oldest first.
    waiters: VecDeque<Waiter>,
}

enum Waiter {
    Mounted(Arc<SharedThread>),
    Unmounted(Arc<Unmounted>),
}

impl Waiter {
    fn object(&self) -> Option<ObjRef> {
        match self {
            Waiter::Mounted(thread) => thread.blocked_on(),
            Waiter::Unmounted(thread) => Some(thread.object()),
        }
    }
}

impl Queues {
    /// Takes the lock if it is free, for a thread that is in no queue.
    fn try_acquire(&self, object: ObjRef) -> bool {
        let is_acquired = try_acquire(object);
        if is_acquired && position(&self.entrants, object).or_else(|| self.first_unmounted(object)).is_some() {
            mark_contended(object);
        }
        is_acquired
    }

    fn first_unmounted(&self, object: ObjRef) -> Option<usize> {
        self.unmounted_entrants.iter().position(|thread| thread.object() == object)
    }
}

#[derive(Default)]
#[repr(align(64))]
struct Bucket(Mutex<Queues>);

pub(crate) struct SideTable {
    buckets: [Bucket; BUCKET_COUNT],
    pub(super) unblocker: Unblocker,
}

impl Default for SideTable {
    fn default() -> SideTable {
        SideTable { buckets: std::array::from_fn(|_| Bucket::default()), unblocker: Unblocker::default() }
    }
}

fn bucket(thread: &Thread, object: ObjRef) -> &'static Mutex<Queues> {
    &vm().monitors.buckets[thread.identity_hash(object) as usize % BUCKET_COUNT].0
}

/// An object that no thread has queued for may have no hash yet.
fn existing_bucket(object: ObjRef) -> Option<&'static Mutex<Queues>> {
    let hash = object.header().load(Relaxed) >> HASH_SHIFT & HASH_MASK;
    (hash != 0).then(|| &vm().monitors.buckets[hash as usize % BUCKET_COUNT].0)
}

fn position(queue: &Queue, object: ObjRef) -> Option<usize> {
    queue.iter().position(|thread| thread.blocked_on() == Some(object))
}

fn take_first(queue: &mut Queue, object: ObjRef) -> Option<Arc<SharedThread>> {
    queue.remove(position(queue, object)?)
}

fn queued(thread: &Thread) -> Arc<SharedThread> {
    thread.shared.is_queued.store(true, Relaxed);
    thread.shared.clone()
}

fn mark_contended(object: ObjRef) {
    object.header().fetch_or(CONTENDED, Relaxed);
}

/// Sleeps until the thread holds the lock, and returns where the object is by then.
pub(super) fn enter(thread: &Exact, object: ObjRef) -> ObjRef {
    thread.shared.blocked_on.set(Some(object));
    contend(thread, bucket(thread, object))
}

fn wanted(thread: &Thread) -> ObjRef {
    thread.shared.blocked_on.get().expect("the thread names the object that it wants")
}

/// Locks the object that the thread is `blocked_on`.
fn contend(thread: &Exact, bucket: &Mutex<Queues>) -> ObjRef {
    loop {
        let mut timeout = FIRST_TIMEOUT;
        while thread.shared.is_queued.load(Acquire) {
            wake_if_missed(wanted(thread));
            thread.blocking_exact(|| thread.shared.wake_up.wait(Instant::now().checked_add(timeout)));
            timeout = timeout.saturating_mul(4);
        }
        let object = wanted(thread);
        let mut queues = bucket.lock();
        if queues.try_acquire(object) {
            thread.shared.blocked_on.set(None);
            thread.shared.is_blocked.store(false, Relaxed);
            thread.set_status(ThreadStatus::Runnable);
            return object;
        }
        mark_contended(object);
        queues.entrants.push_back(queued(thread));
        block(thread, &thread.shared);
        drop(queues);
        spin(object);
    }
}

pub(super) fn wake_if_missed(object: ObjRef) {
    if object.header().load(Relaxed) & (LOCKED | CONTENDED) == CONTENDED {
        wake_successor(object);
    }
}

/// Takes the lock for a virtual thread, and says whether it did. If not, and it `joins`, the thread is an entrant.
pub(super) fn acquire_or_join(thread: &Thread, waiter: &Arc<Unmounted>, joins: bool) -> bool {
    let object = waiter.object();
    let mut queues = bucket(thread, object).lock();
    let is_acquired = queues.try_acquire(object);
    if !is_acquired && joins {
        let is_first = object.header().fetch_or(CONTENDED, Relaxed) & CONTENDED == 0;
        waiter.is_queued.store(true, Relaxed);
        queues.unmounted_entrants.push_back(waiter.clone());
        drop(queues);
        wake_if_missed(object);
        if is_first {
            vm().monitors.unblocker.note_mark(waiter);
        }
    }
    is_acquired
}

pub(super) fn join_waiters(thread: &Thread, waiter: &Arc<Unmounted>) {
    waiter.is_queued.store(true, Relaxed);
    bucket(thread, waiter.object()).lock().waiters.push_back(Waiter::Unmounted(waiter.clone()));
}

/// Takes a virtual thread out of the queue that it is in, if any.
pub(super) fn leave(thread: &Thread, waiter: &Arc<Unmounted>) {
    let mut queues = bucket(thread, waiter.object()).lock();
    if waiter.is_queued.swap(false, Relaxed) {
        match queues.waiters.iter().position(|it| matches!(it, Waiter::Unmounted(it) if Arc::ptr_eq(it, waiter))) {
            Some(place) => drop(queues.waiters.remove(place)),
            None => queues.unmounted_entrants.retain(|it| !Arc::ptr_eq(it, waiter)),
        }
    }
}

fn block(caller: &Thread, blocked: &SharedThread) {
    if !blocked.is_blocked.swap(true, Relaxed) {
        blocked.contention.blocked.fetch_add(1, Relaxed);
        blocked.set_status(caller, ThreadStatus::Blocked);
    }
}

/// Wakes the thread that has wanted a contended object longest, now that it has been unlocked.
#[cold]
#[inline(never)]
pub(crate) extern "C" fn wake_successor(object: ObjRef) {
    let Some(mut queues) = existing_bucket(object).map(Mutex::lock) else { return };
    object.header().fetch_and(!CONTENDED, Relaxed);
    if let Some(successor) = queues.first_unmounted(object).and_then(|place| queues.unmounted_entrants.remove(place)) {
        successor.is_queued.store(false, Release);
        vm().monitors.unblocker.wake(successor);
    }
    while let Some(successor) = take_first(&mut queues.entrants, object) {
        successor.is_queued.store(false, Release);
        // One that a debugger has suspended is not on its way.
        if vm().agent().is_none() || !successor.is_held() {
            drop(queues);
            return successor.wake_up.signal();
        }
        successor.wake_up.signal();
    }
}

/// Wakes another in place of a thread that may have been woken, and has just been suspended.
pub(crate) fn pass_turn(held: &SharedThread) {
    if let Some(object) = held.blocked_on().filter(|_| !held.is_queued.load(Acquire)) {
        wake_successor(object);
    }
}

/// Gives up the lock until a notification, an interrupt or the deadline, and takes it again. Returns where the object is
/// by then, and whether the thread was notified.
pub(super) fn wait(thread: &Exact, object: ObjRef, deadline: Option<Instant>) -> (ObjRef, bool) {
    let bucket = bucket(thread, object);
    thread.shared.contention.waited.fetch_add(1, Relaxed);
    thread.shared.blocked_on.set(Some(object));
    bucket.lock().waiters.push_back(Waiter::Mounted(queued(thread)));
    release(object);
    while thread.shared.is_queued.load(Acquire)
        && !thread.is_interrupted()
        && deadline.is_none_or(|deadline| Instant::now() < deadline)
    {
        thread.blocking_exact(|| thread.shared.wake_up.wait(deadline));
    }
    let mut queues = bucket.lock();
    let place = queues.waiters.iter().position(|it| matches!(it, Waiter::Mounted(it) if it.id == thread.shared.id));
    if let Some(place) = place {
        queues.waiters.remove(place);
        thread.shared.is_queued.store(false, Relaxed);
    }
    drop(queues);
    (contend(thread, bucket), place.is_none())
}

/// Makes entrants of up to `count` waiters. They sleep on until the caller, which holds the lock, releases it.
pub(super) fn notify(thread: &Thread, object: ObjRef, count: usize) {
    let Some(mut queues) = existing_bucket(object).map(Mutex::lock) else { return };
    for _ in 0..count {
        let place = queues.waiters.iter().position(|waiter| waiter.object() == Some(object));
        let Some(waiter) = place.and_then(|place| queues.waiters.remove(place)) else { break };
        mark_contended(object);
        match waiter {
            Waiter::Mounted(waiter) => {
                block(thread, &waiter);
                queues.entrants.push_back(waiter);
            }
            Waiter::Unmounted(waiter) => {
                waiter.notify(thread);
                queues.unmounted_entrants.push_back(waiter);
            }
        }
    }
}
