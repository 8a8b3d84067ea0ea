//! The side table: the threads that sleep until a monitor is free, or until they are notified.
//!
//! A queued thread names its object in `blocked_on`, which the collector keeps up to date, so the table itself holds
//! no references. A bucket's lock is never held across a safepoint.
//!
//! Whenever an object has entrants, either it is marked contended, or a thread that was woken is on its way to
//! [`contend`], where it marks the object again if entrants remain. The mark changes only under the bucket's lock.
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

use super::{release, spin, try_acquire};
use crate::{Exact, ObjRef, SharedThread, Thread, ThreadStatus, vm};

const BUCKET_COUNT: usize = 256;
const FIRST_TIMEOUT: Duration = Duration::from_millis(2);

type Queue = VecDeque<Arc<SharedThread>>;

#[derive(Default)]
struct Queues {
    /// Threads that want a monitor, oldest first.
    entrants: Queue,
    /// Threads in `Object.wait`, oldest first.
    waiters: Queue,
}

#[derive(Default)]
#[repr(align(64))]
struct Bucket(Mutex<Queues>);

pub(crate) struct SideTable([Bucket; BUCKET_COUNT]);

impl Default for SideTable {
    fn default() -> SideTable {
        SideTable(std::array::from_fn(|_| Bucket::default()))
    }
}

fn bucket(thread: &Thread, object: ObjRef) -> &'static Mutex<Queues> {
    &vm().monitors.0[thread.identity_hash(object) as usize % BUCKET_COUNT].0
}

/// An object that no thread has queued for may have no hash yet.
fn existing_bucket(object: ObjRef) -> Option<&'static Mutex<Queues>> {
    let hash = object.header().load(Relaxed) >> HASH_SHIFT & HASH_MASK;
    (hash != 0).then(|| &vm().monitors.0[hash as usize % BUCKET_COUNT].0)
}

fn position(queue: &Queue, object: ObjRef) -> Option<usize> {
    queue.iter().position(|thread| thread.blocked_on() == Some(object))
}

fn take_first(queue: &mut Queue, object: ObjRef) -> Option<Arc<SharedThread>> {
    queue.remove(position(queue, object)?)
}

fn join(queue: &mut Queue, thread: &Thread) {
    thread.shared.is_queued.store(true, Relaxed);
    queue.push_back(thread.shared.clone());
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
            if wanted(thread).header().load(Relaxed) & (LOCKED | CONTENDED) == CONTENDED {
                wake_successor(wanted(thread));
            }
            thread.blocking_exact(|| thread.shared.wake_up.wait(Instant::now().checked_add(timeout)));
            timeout = timeout.saturating_mul(4);
        }
        let object = wanted(thread);
        let mut queues = bucket.lock();
        if try_acquire(object) {
            position(&queues.entrants, object).inspect(|_| mark_contended(object));
            thread.shared.blocked_on.set(None);
            thread.shared.is_blocked.store(false, Relaxed);
            thread.set_status(ThreadStatus::Runnable);
            return object;
        }
        mark_contended(object);
        join(&mut queues.entrants, thread);
        block(thread, &thread.shared);
        drop(queues);
        spin(object);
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
    join(&mut bucket.lock().waiters, thread);
    release(object);
    while thread.shared.is_queued.load(Acquire)
        && !thread.is_interrupted()
        && deadline.is_none_or(|deadline| Instant::now() < deadline)
    {
        thread.blocking_exact(|| thread.shared.wake_up.wait(deadline));
    }
    let mut queues = bucket.lock();
    let place = queues.waiters.iter().position(|waiter| waiter.id == thread.shared.id);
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
        let Some(waiter) = take_first(&mut queues.waiters, object) else { break };
        mark_contended(object);
        block(thread, &waiter);
        queues.entrants.push_back(waiter);
    }
}
