//! Monitors: `synchronized`, `wait` and `notify`.
//!
//! A monitor has no record of its own. Three things make it up:
//!
//! - Two bits in the object's header: *locked*, and *contended*, which says that the release must wake a thread.
//! - Its owner's [`LockStack`], which has an entry for each time that the owner entered it.
//! - The queues of sleeping threads, in a side table keyed by the identity hash, which survives a move (`queues`).
//!
//! Locking is one compare-and-swap, unlocking is a plain store, and a nested entry takes neither. A contender spins
//! briefly, then marks the lock contended and sleeps. The release clears the mark and wakes one thread, so there is
//! nothing to deflate, and running threads may overtake the one that was woken.

mod lock_stack;
mod queues;
mod unmounted;

use std::arch::asm;
use std::sync::atomic::Ordering::{Acquire, Relaxed};
use std::time::{Duration, Instant};

use heap::header::{CONTENDED, LOCKED};
pub use lock_stack::{LockEntry, LockStack};
pub(crate) use queues::{SideTable, pass_turn, wake_successor};
pub use unmounted::take_unblocked;
pub(crate) use unmounted::{Unmounted, resume};

use crate::{Agent, Exact, MonitorEvent, ObjRef, Result, Stopped, Thread, ThreadStatus, Thrown, error, vm};

/// Each round waits twice as long as the last.
const SPIN_ROUNDS: u32 = 7;

/// Enters the monitor if it is free or the thread's youngest. It makes no call.
#[inline(always)]
pub(crate) fn enter_quickly(thread: &Thread, object: ObjRef) -> bool {
    let locks = &thread.locks;
    if locks.is_full() {
        return false;
    }
    let nested = locks.youngest().object == Some(object);
    let entered = nested || try_acquire(object);
    if entered {
        locks.push(object, nested);
    }
    entered
}

/// Enters the monitor if it is free or the thread's own. It never polls.
#[inline]
pub fn enter_at_once(thread: &Thread, object: ObjRef) -> bool {
    enter_quickly(thread, object) || {
        let is_nested = !thread.locks.is_full() && holds(thread, object);
        is_nested.then(|| thread.locks.push(object, true)).is_some()
    }
}

/// Exits the monitor if it is the thread's youngest. It never throws or polls.
#[inline(always)]
pub(crate) fn exit_quickly(thread: &Thread, object: ObjRef) -> bool {
    let youngest = thread.locks.youngest();
    let is_youngest = youngest.object == Some(object);
    if is_youngest {
        thread.locks.pop();
        if youngest.nested == 0 {
            release(object);
        }
    }
    is_youngest
}

/// `monitorenter`. The object is the lock stack's youngest entry afterwards.
pub(crate) fn enter_exact(thread: &Exact, object: ObjRef) -> Result<()> {
    if thread.locks.is_full() {
        return enter_past_limit(thread, object);
    }
    enter_with_room(thread, object);
    Ok(())
}

pub fn enter(thread: &Thread, object: ObjRef) -> Result<()> {
    if enter_quickly(thread, object) { Ok(()) } else { thread.pinning(|thread| enter_exact(thread, object)) }
}

/// `monitorexit` in a frame whose monitors are the entries from `height` up.
pub(crate) fn exit_above(thread: &Thread, object: ObjRef, height: u32) -> Result<()> {
    let Some(entry) = thread.locks.remove_above(object, height) else { return Err(throw_not_owner(thread)) };
    if entry.nested == 0 {
        release(object);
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
            release(object);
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

/// Throws `StackOverflowError` unless the lock stack has room for so many calls of [`insert_elided`].
pub(crate) fn check_room_for_elided(thread: &Thread, count: usize) -> Result<()> {
    if thread.locks.has_room_for_elided(count) { Ok(()) } else { Err(thread.throw_stack_overflow()) }
}

/// Takes a lock that compiled code left out, as entry `index` of the lock stack. The object is one that no other
/// thread can reach, or one that this thread holds already, so this never blocks.
pub(crate) fn insert_elided(thread: &Thread, index: u32, object: ObjRef) {
    assert!(holds(thread, object) || try_acquire(object), "no other thread holds an elided lock");
    thread.locks.insert(index, object);
}

/// JNI's `MonitorEnter`: the monitor belongs to no frame.
pub fn enter_for_jni(thread: &Thread, object: ObjRef) {
    if !holds(thread, object) && !acquire_soon(object) {
        thread.pinning(|thread| queues::enter(thread, object));
    }
    thread.locks.add_unstructured(object);
}

/// JNI's `MonitorExit`.
pub fn exit_for_jni(thread: &Thread, object: ObjRef) -> Result<()> {
    if !thread.locks.remove_unstructured(object) {
        return Err(throw_not_owner(thread));
    }
    if !holds(thread, object) {
        release(object);
    }
    Ok(())
}

/// Exits every monitor of a thread that is ending.
pub(crate) fn release_all(thread: &Thread) {
    exit_down_to(thread, 0);
    for object in thread.locks.unstructured() {
        exit_for_jni(thread, object).expect("the thread holds what it lists");
    }
}

/// `Thread.holdsLock`.
#[inline]
pub fn holds(thread: &Thread, object: ObjRef) -> bool {
    is_locked(object) && thread.locks.contains(object)
}

/// The thread that is inside the object's monitor now. One that waits on it keeps its entries, but is not inside.
pub fn owner(stopped: &Stopped, object: ObjRef) -> Option<&Thread> {
    stopped.threads().iter().copied().find(|thread| holds(thread, object) && thread.shared.blocked_on() != Some(object))
}

/// `Object.wait`, for at most `timeout`.
pub fn wait(thread: &Exact, object: ObjRef, timeout: Option<Duration>) -> Result<()> {
    check_owner(thread, object)?;
    let object = vm().agent().map_or(object, |agent| report(agent, thread, object, MonitorEvent::Waiting(timeout)));
    if thread.take_interrupt() {
        return Err(thread.throw_without_message(error::INTERRUPTED));
    }
    let object = if unmounted::is_possible(thread) { unmounted::wait(thread, object, timeout) } else { object };
    let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
    thread.set_status(if timeout.is_some() { ThreadStatus::TimedWaiting } else { ThreadStatus::Waiting });
    // A thread that was notified returns normally even if it was interrupted too, or the notification would be lost.
    let (object, was_notified) = queues::wait(thread, object, deadline);
    finish_wait(thread, object, was_notified)
}

fn finish_wait(thread: &Exact, object: ObjRef, was_notified: bool) -> Result<()> {
    if let Some(agent) = vm().agent() {
        report(agent, thread, object, MonitorEvent::Waited { timed_out: !was_notified && !thread.is_interrupted() });
    }
    thread.obey()?;
    match !was_notified && thread.take_interrupt() {
        true => Err(thread.throw_without_message(error::INTERRUPTED)),
        false => Ok(()),
    }
}

/// `Object.notify`.
pub fn notify(thread: &Thread, object: ObjRef) -> Result<()> {
    check_owner(thread, object).map(|()| queues::notify(thread, object, 1))
}

/// `Object.notifyAll`.
pub fn notify_all(thread: &Thread, object: ObjRef) -> Result<()> {
    check_owner(thread, object).map(|()| queues::notify(thread, object, usize::MAX))
}

fn check_owner(thread: &Thread, object: ObjRef) -> Result<()> {
    if holds(thread, object) { Ok(()) } else { Err(throw_not_owner(thread)) }
}

fn throw_not_owner(thread: &Thread) -> Thrown {
    thread.throw(error::ILLEGAL_MONITOR_STATE, "current thread is not owner")
}

fn enter_with_room(thread: &Exact, object: ObjRef) {
    let nested = holds(thread, object);
    if nested || acquire_soon(object) {
        return thread.locks.push(object, nested);
    }
    let mut object = object;
    if let Some(agent) = vm().agent() {
        thread.shared.blocked_on.set(Some(object));
        thread.set_status(ThreadStatus::Blocked);
        object = report(agent, thread, object, MonitorEvent::Contending);
        thread.shared.blocked_on.set(None);
    }
    // The frame of a synchronized native method has more to do than to go on.
    match unmounted::is_possible(thread) && thread.frames().next().is_some_and(|frame| !frame.method.is_native()) {
        true => {
            thread.set_status(ThreadStatus::Runnable);
            unmounted::enter(thread, object)
        }
        false => finish_entry(thread, queues::enter(thread, object)),
    }
}

/// The thread has had to wait for the lock, and has it now.
fn finish_entry(thread: &Exact, object: ObjRef) {
    thread.locks.push(object, false);
    if let Some(agent) = vm().agent() {
        report(agent, thread, object, MonitorEvent::Entered);
    }
}

/// Returns where the object is afterwards.
fn report(agent: &dyn Agent, thread: &Exact, object: ObjRef, event: MonitorEvent) -> ObjRef {
    thread.locals.scope(|| {
        let handle = thread.locals.push(Some(object));
        agent.monitor(thread, object, event);
        handle.get().expect("the handle is this function's")
    })
}

/// The entries past the limit serve to construct the `StackOverflowError`.
#[cold]
fn enter_past_limit(thread: &Exact, object: ObjRef) -> Result<()> {
    if !thread.is_using_spare_stack() || !thread.locks.has_spare_room() {
        return Err(thread.throw_stack_overflow());
    }
    enter_with_room(thread, object);
    Ok(())
}

#[inline(always)]
fn is_locked(object: ObjRef) -> bool {
    object.header().load(Relaxed) & LOCKED != 0
}

#[inline(always)]
fn try_acquire(object: ObjRef) -> bool {
    object.header().fetch_or(LOCKED, Acquire) & LOCKED == 0
}

/// Waits a little for the lock to be free, and says whether it is.
fn spin(object: ObjRef) -> bool {
    (0..SPIN_ROUNDS).any(|round| {
        (0..1 << round).for_each(|_| std::hint::spin_loop());
        !is_locked(object)
    })
}

/// Locks an object that the thread does not hold, if that takes no more than a little spinning.
fn acquire_soon(object: ObjRef) -> bool {
    let has_sleepers = || object.header().load(Relaxed) & CONTENDED != 0;
    try_acquire(object) || !has_sleepers() && spin(object) && try_acquire(object)
}

#[inline(always)]
fn release(object: ObjRef) {
    let second_byte: u32;
    // SAFETY: only the owner changes the header's first byte, and on x86-64 any store is a release. It is assembly
    // because Rust's atomics may not differ in size from those that they race with.
    unsafe {
        asm!(
            "and byte ptr [{header}], {unlocked}",
            "movzx {second_byte:e}, byte ptr [{header} + 1]",
            header = in(reg) object.address(),
            unlocked = const !LOCKED as i8,
            second_byte = lateout(reg) second_byte,
            options(nostack),
        );
    }
    if u64::from(second_byte) << 8 & CONTENDED != 0 {
        wake_successor(object);
    }
}
