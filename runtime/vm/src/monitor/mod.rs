//! Monitors: `synchronized`, `wait` and `notify`.
//!
//! A monitor has no record of its own. Three things make it up:
//!
//! - Two bits in the object's header: unlocked, *thin* (locked), or *inflated* (locked, and its release must wake
//!   a thread).
//! - Its owner's [`LockStack`], which has an entry for each time that the owner entered it.
//! - The queues of sleeping threads, in a side table keyed by the identity hash, which survives a move (`queues`).
//!
//! Locking and unlocking without contention are one compare-and-swap each, and none when nested. A contender spins
//! briefly, then inflates the lock and sleeps. Releasing an inflated lock leaves it unlocked and wakes one thread, so a
//! monitor deflates by itself, and running threads may overtake the one that was woken.

mod lock_stack;
mod queues;

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::{Duration, Instant};

use heap::header::{INFLATED, LOCK_MASK, THIN_LOCKED, UNLOCKED};
pub use lock_stack::{Contention, LockEntry, LockStack};

use crate::{ObjRef, Result, Stopped, Thread, ThreadStatus, Thrown, error};

/// Each round waits twice as long as the last.
const SPIN_ROUNDS: u32 = 7;

/// Enters the monitor if it is free or the thread's youngest. It makes no call.
#[inline(always)]
pub fn enter_quickly(thread: &Thread, object: ObjRef) -> bool {
    let locks = &thread.locks;
    if locks.is_full() {
        return false;
    }
    let word = object.header().load(Relaxed);
    let nested = word & LOCK_MASK != UNLOCKED;
    let entered = match nested {
        true => locks.youngest().object == Some(object),
        false => object.header().compare_exchange(word, word | THIN_LOCKED, Acquire, Relaxed).is_ok(),
    };
    if entered {
        locks.push(object, nested);
    }
    entered
}

/// Exits the monitor if it is the thread's youngest and no thread needs waking. It makes no call.
#[inline(always)]
pub fn exit_quickly(thread: &Thread, object: ObjRef) -> bool {
    let youngest = thread.locks.youngest();
    let exited = youngest.object == Some(object) && (youngest.nested != 0 || release_thin(object));
    if exited {
        thread.locks.pop();
    }
    exited
}

/// `monitorenter`. It pins nothing; the object is the lock stack's youngest entry afterwards.
pub fn enter_exact(thread: &Thread, object: ObjRef) -> Result<()> {
    if thread.locks.is_full() {
        return enter_past_limit(thread, object);
    }
    enter_with_room(thread, object);
    Ok(())
}

pub fn enter(thread: &Thread, object: ObjRef) -> Result<()> {
    if enter_quickly(thread, object) { Ok(()) } else { thread.pinning(|| enter_exact(thread, object)) }
}

/// `monitorexit` in a frame whose monitors are the entries from `height` up.
pub fn exit_above(thread: &Thread, object: ObjRef, height: u32) -> Result<()> {
    let Some(entry) = thread.locks.remove_above(object, height) else { return Err(throw_not_owner(thread)) };
    if entry.nested == 0 {
        release(thread, object);
    }
    Ok(())
}

pub fn exit(thread: &Thread, object: ObjRef) -> Result<()> {
    if exit_quickly(thread, object) { Ok(()) } else { exit_above(thread, object, 0) }
}

/// Exits the monitors from `height` up. It never throws or polls.
pub fn exit_down_to(thread: &Thread, height: u32) {
    while thread.locks.height() > height {
        let youngest = thread.locks.youngest();
        thread.locks.pop();
        if let (Some(object), 0) = (youngest.object, youngest.nested) {
            release(thread, object);
        }
    }
}

/// Runs `body` inside the object's monitor.
pub fn synchronized<T>(thread: &Thread, object: ObjRef, body: impl FnOnce() -> Result<T>) -> Result<T> {
    let height = thread.locks.height();
    enter(thread, object)?;
    let result = body();
    exit_down_to(thread, height);
    result
}

/// Takes a lock that compiled code left out, as entry `index` of the lock stack. The object is one that no other
/// thread can reach, or one that this thread holds already, so this never blocks.
pub fn insert_elided(thread: &Thread, index: u32, object: ObjRef) {
    assert!(holds(thread, object) || try_acquire(object, THIN_LOCKED), "no other thread holds an elided lock");
    thread.locks.insert(index, object);
}

/// JNI's `MonitorEnter`: the monitor belongs to no frame.
pub fn enter_for_jni(thread: &Thread, object: ObjRef) {
    if !holds(thread, object) {
        thread.pinning(|| acquire(thread, object));
    }
    thread.locks.add_unstructured(object);
}

/// JNI's `MonitorExit`.
pub fn exit_for_jni(thread: &Thread, object: ObjRef) -> Result<()> {
    if !thread.locks.remove_unstructured(object) {
        return Err(throw_not_owner(thread));
    }
    if !holds(thread, object) {
        release(thread, object);
    }
    Ok(())
}

/// Exits every monitor of a thread that is ending.
pub fn release_all(thread: &Thread) {
    exit_down_to(thread, 0);
    for object in thread.locks.unstructured() {
        exit_for_jni(thread, object).expect("the thread holds what it lists");
    }
}

/// `Thread.holdsLock`.
#[inline]
pub fn holds(thread: &Thread, object: ObjRef) -> bool {
    lock_state(object) != UNLOCKED && thread.locks.contains(object)
}

/// The thread that is inside the object's monitor now. One that waits on it keeps its entries, but is not inside.
pub fn owner(stopped: &Stopped, object: ObjRef) -> Option<&'static Thread> {
    stopped.threads().iter().copied().find(|thread| holds(thread, object) && thread.blocked_on.get() != Some(object))
}

/// `Object.wait`, for at most `timeout`. It pins nothing.
pub fn wait(thread: &Thread, object: ObjRef, timeout: Option<Duration>) -> Result<()> {
    check_owner(thread, object)?;
    if thread.take_interrupt() {
        return Err(thread.throw_without_message(error::INTERRUPTED));
    }
    let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
    thread.set_status(if timeout.is_some() { ThreadStatus::TimedWaiting } else { ThreadStatus::Waiting });
    // A thread that was notified returns normally even if it was interrupted too, or the notification would be lost.
    match !queues::wait(thread, object, deadline) && thread.take_interrupt() {
        true => Err(thread.throw_without_message(error::INTERRUPTED)),
        false => Ok(()),
    }
}

/// `Object.notify`.
pub fn notify(thread: &Thread, object: ObjRef) -> Result<()> {
    check_owner(thread, object).map(|()| queues::notify(object, 1))
}

/// `Object.notifyAll`.
pub fn notify_all(thread: &Thread, object: ObjRef) -> Result<()> {
    check_owner(thread, object).map(|()| queues::notify(object, usize::MAX))
}

fn check_owner(thread: &Thread, object: ObjRef) -> Result<()> {
    if holds(thread, object) { Ok(()) } else { Err(throw_not_owner(thread)) }
}

fn throw_not_owner(thread: &Thread) -> Thrown {
    thread.throw(error::ILLEGAL_MONITOR_STATE, "current thread is not owner")
}

fn enter_with_room(thread: &Thread, object: ObjRef) {
    let nested = holds(thread, object);
    thread.locks.push(if nested { object } else { acquire(thread, object) }, nested);
}

/// The entries past the limit serve to construct the `StackOverflowError`.
#[cold]
fn enter_past_limit(thread: &Thread, object: ObjRef) -> Result<()> {
    if let Some(thrown) = thread.with_spare_stack(|| thread.throw_without_message(error::STACK_OVERFLOW)) {
        return Err(thrown);
    }
    assert!(thread.locks.has_spare_room(), "constructing an error takes few locks");
    enter_with_room(thread, object);
    Ok(())
}

#[inline(always)]
fn lock_state(object: ObjRef) -> u64 {
    object.header().load(Relaxed) & LOCK_MASK
}

fn try_acquire(object: ObjRef, state: u64) -> bool {
    let lock = |word| (word & LOCK_MASK == UNLOCKED).then_some(word | state);
    object.header().fetch_update(Acquire, Relaxed, lock).is_ok()
}

/// Locks an object that the thread does not hold, and returns where it is by then.
fn acquire(thread: &Thread, object: ObjRef) -> ObjRef {
    for round in 0..SPIN_ROUNDS {
        if try_acquire(object, THIN_LOCKED) {
            return object;
        }
        if lock_state(object) == INFLATED {
            break;
        }
        (0..1 << round).for_each(|_| std::hint::spin_loop());
    }
    queues::enter(thread, object)
}

#[inline(always)]
fn release_thin(object: ObjRef) -> bool {
    let unlocked = object.header().load(Relaxed) & !LOCK_MASK;
    object.header().compare_exchange(unlocked | THIN_LOCKED, unlocked, Release, Relaxed).is_ok()
}

pub(crate) fn release(thread: &Thread, object: ObjRef) {
    if !release_thin(object) {
        queues::release(thread, object);
    }
}
