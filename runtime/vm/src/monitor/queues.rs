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
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::{Duration, Instant};

use heap::header::{CONTENDED, HASH_MASK, HASH_SHIFT, LOCKED};
use parking_lot::Mutex;

use super::{release, spin, try_acquire};
use crate::{ObjRef, Thread, ThreadStatus};

const BUCKET_COUNT: usize = 256;
const FIRST_TIMEOUT: Duration = Duration::from_millis(2);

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

/// An object that no thread has queued for may have no hash yet.
fn existing_bucket(object: ObjRef) -> Option<&'static Mutex<Queues>> {
    let hash = object.header().load(Relaxed) >> HASH_SHIFT & HASH_MASK;
    (hash != 0).then(|| &BUCKETS[hash as usize % BUCKET_COUNT].0)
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

fn mark_contended(object: ObjRef) {
    object.header().fetch_or(CONTENDED, Relaxed);
}

/// Sleeps until the thread holds the lock, and returns where the object is by then.
pub(super) fn enter(thread: &Thread, object: ObjRef) -> ObjRef {
    thread.blocked_on.set(Some(object));
    contend(thread, bucket(thread, object))
}

fn wanted(thread: &Thread) -> ObjRef {
    thread.blocked_on.get().expect("the thread names the object that it wants")
}

/// Locks the object that the thread is `blocked_on`.
fn contend(thread: &Thread, bucket: &Mutex<Queues>) -> ObjRef {
    loop {
        let mut timeout = FIRST_TIMEOUT;
        while thread.locks.queued.load(Acquire) {
            if wanted(thread).header().load(Relaxed) & (LOCKED | CONTENDED) == CONTENDED {
                wake_successor(wanted(thread));
            }
            thread.blocking_exact(|| thread.wake_up.wait(Instant::now().checked_add(timeout)));
            timeout = timeout.saturating_mul(4);
        }
        let object = wanted(thread);
        let mut queues = bucket.lock();
        if try_acquire(object) {
            position(&queues.entrants, object).inspect(|_| mark_contended(object));
            thread.blocked_on.set(None);
            thread.locks.blocked.store(false, Relaxed);
            thread.set_status(ThreadStatus::Runnable);
            return object;
        }
        mark_contended(object);
        join(&mut queues.entrants);
        block(thread);
        drop(queues);
        spin(object);
    }
}

fn block(thread: &Thread) {
    if !thread.locks.blocked.swap(true, Relaxed) {
        thread.locks.contention.blocked.fetch_add(1, Relaxed);
        thread.set_status(ThreadStatus::Blocked);
    }
}

/// Wakes the thread that has wanted a contended object longest, now that it has been unlocked.
#[cold]
#[inline(never)]
pub(crate) extern "C" fn wake_successor(object: ObjRef) {
    let Some(mut queues) = existing_bucket(object).map(Mutex::lock) else { return };
    object.header().fetch_and(!CONTENDED, Relaxed);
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
    release(object);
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
    let Some(mut queues) = existing_bucket(object).map(Mutex::lock) else { return };
    for _ in 0..count {
        let Some(waiter) = take_first(&mut queues.waiters, object) else { break };
        mark_contended(object);
        queues.entrants.push_back(waiter);
        block(waiter);
    }
}
