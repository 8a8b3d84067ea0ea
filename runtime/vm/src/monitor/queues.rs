//! The side table: the threads that sleep until a monitor is free, or until they are notified.
//!
//! A queued thread names its object in `blocked_on`, which the collector keeps up to date, so the table itself holds
//! no references. A bucket's lock is never held across a safepoint.
//!
//! No wake-up is lost, because whenever an object has entrants, either its lock is inflated, so that its owner comes
//! here to release it, or a thread that was woken is on its way to [`contend`]. That thread inflates the lock again if
//! entrants remain, whether or not it gets it. Inflating, queueing and releasing all happen under the bucket's lock.

use std::collections::VecDeque;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::Instant;

use heap::header::{HASH_MASK, HASH_SHIFT, INFLATED, LOCK_MASK, THIN_LOCKED, UNLOCKED};
use parking_lot::Mutex;

use super::try_acquire;
use crate::{ObjRef, Thread, ThreadStatus};

const BUCKET_COUNT: usize = 256;

struct Queues {
    /// Threads that want a monitor, oldest first.
    entrants: VecDeque<&'static Thread>,
    /// Threads in `Object.wait`, oldest first.
    waiters: VecDeque<&'static Thread>,
}

#[repr(align(64))]
struct Bucket(Mutex<Queues>);

static BUCKETS: [Bucket; BUCKET_COUNT] =
    [const { Bucket(Mutex::new(Queues { entrants: VecDeque::new(), waiters: VecDeque::new() })) }; BUCKET_COUNT];

fn bucket(thread: &Thread, object: ObjRef) -> &'static Mutex<Queues> {
    &BUCKETS[thread.identity_hash(object) as usize % BUCKET_COUNT].0
}

fn position(queue: &VecDeque<&Thread>, object: ObjRef) -> Option<usize> {
    queue.iter().position(|thread| thread.blocked_on.get() == Some(object))
}

fn take_first(queue: &mut VecDeque<&'static Thread>, object: ObjRef) -> Option<&'static Thread> {
    queue.remove(position(queue, object)?)
}

fn join(queue: &mut VecDeque<&'static Thread>) {
    let thread = Thread::current().expect("only an attached thread uses monitors");
    thread.locks.queued.store(true, Relaxed);
    queue.push_back(thread);
}

/// Says whether the object is locked, and if so makes sure that its release will come here.
fn inflate(object: ObjRef) -> bool {
    let inflated = |word| (word & LOCK_MASK != UNLOCKED).then_some(word & !LOCK_MASK | INFLATED);
    object.header().fetch_update(Relaxed, Relaxed, inflated).is_ok()
}

/// Sleeps until the thread holds the lock, and returns where the object is by then.
pub(super) fn enter(thread: &Thread, object: ObjRef) -> ObjRef {
    thread.blocked_on.set(Some(object));
    contend(thread, bucket(thread, object))
}

/// Locks the object that the thread is `blocked_on`.
fn contend(thread: &Thread, bucket: &Mutex<Queues>) -> ObjRef {
    loop {
        while thread.locks.queued.load(Acquire) {
            thread.blocking_exact(|| thread.wake_up.wait(None));
        }
        let object = thread.blocked_on.get().expect("the thread names the object that it wants");
        let mut queues = bucket.lock();
        if try_acquire(object, if position(&queues.entrants, object).is_some() { INFLATED } else { THIN_LOCKED }) {
            thread.blocked_on.set(None);
            thread.locks.blocked.store(false, Relaxed);
            thread.set_status(ThreadStatus::Runnable);
            return object;
        }
        if inflate(object) {
            join(&mut queues.entrants);
            block(thread);
        }
    }
}

fn block(thread: &Thread) {
    if !thread.locks.blocked.swap(true, Relaxed) {
        thread.locks.contention.blocked.fetch_add(1, Relaxed);
        thread.set_status(ThreadStatus::Blocked);
    }
}

/// Unlocks the object, and wakes the thread that has wanted it longest.
pub(super) fn release(thread: &Thread, object: ObjRef) {
    let mut queues = bucket(thread, object).lock();
    object.header().fetch_and(!LOCK_MASK, Release);
    if let Some(successor) = take_first(&mut queues.entrants, object) {
        successor.locks.queued.store(false, Release);
        drop(queues);
        // Its record outlives this call even if it ends at once, because no pause can come first.
        successor.wake_up.signal();
    }
}

/// Gives up the lock until a notification, an interrupt or the deadline, takes it again, and says whether the thread
/// was notified.
pub(super) fn wait(thread: &Thread, object: ObjRef, deadline: Option<Instant>) -> bool {
    let bucket = bucket(thread, object);
    thread.locks.contention.waited.fetch_add(1, Relaxed);
    thread.blocked_on.set(Some(object));
    join(&mut bucket.lock().waiters);
    super::release(thread, object);
    while thread.locks.queued.load(Acquire)
        && !thread.is_interrupted()
        && deadline.is_none_or(|deadline| Instant::now() < deadline)
    {
        thread.blocking_exact(|| thread.wake_up.wait(deadline));
    }
    let mut queues = bucket.lock();
    let place = queues.waiters.iter().position(|waiter| waiter.id == thread.id);
    if let Some(place) = place {
        queues.waiters.remove(place);
        thread.locks.queued.store(false, Relaxed);
    }
    drop(queues);
    contend(thread, bucket);
    place.is_none()
}

/// Makes entrants of up to `count` waiters. They sleep on until the caller, which holds the lock, releases it.
pub(super) fn notify(object: ObjRef, count: usize) {
    // Waiting gives an object its hash.
    let hash = object.header().load(Relaxed) >> HASH_SHIFT & HASH_MASK;
    if hash == 0 {
        return;
    }
    let mut queues = BUCKETS[hash as usize % BUCKET_COUNT].0.lock();
    for _ in 0..count {
        let Some(waiter) = take_first(&mut queues.waiters, object) else { break };
        inflate(object);
        queues.entrants.push_back(waiter);
        block(waiter);
    }
}
