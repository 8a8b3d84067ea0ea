//! Virtual threads that wait for a monitor, or in `Object.wait`, with no carrier.
//!
//! Such a thread is an [`Unmounted`] in the side table, and tells the library why by its `state`. To wake it is to hand it
//! to the library's *unblocker* thread, which submits it to its scheduler. The library also runs it after an interrupt or
//! a timeout, and may do so for no reason, so it always looks again.
//!
//! It has no timeouts with which to notice a release that missed its mark (see `queues`). The unblocker looks for it.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicI32, fence};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::{finish_entry, finish_wait, queues, release};
use crate::thread::Event;
use crate::{Exact, Handle, KnownField, ObjRef, Result, Thread, continuation, vm};

const THREAD: &str = "java/lang/VirtualThread";
static STATE: KnownField<i32> = KnownField::new(THREAD, "state");
static NOTIFIED: KnownField<bool> = KnownField::new(THREAD, "notified");
static TIMEOUT: KnownField<i64> = KnownField::new(THREAD, "timeout");
/// These two make the unblocker's list.
static IS_LISTED: KnownField<bool> = KnownField::new(THREAD, "onWaitingList");
static NEXT: KnownField<Option<ObjRef>> = KnownField::new(THREAD, "next");

/// The library's states.
const RUNNING: i32 = 2;
const BLOCKING: i32 = 12;
const BLOCKED: i32 = 13;
const WAITING: i32 = 15;
const WAIT: i32 = 16;
const TIMED_WAITING: i32 = 17;
const TIMED_WAIT: i32 = 18;

pub(crate) struct Unmounted {
    thread: Handle,
    object: Handle,
    is_in_wait: bool,
    was_notified: AtomicBool,
    /// Written under the lock of its queue.
    pub(super) is_queued: AtomicBool,
}

impl Unmounted {
    fn new(thread: &Thread, object: ObjRef, is_in_wait: bool) -> Arc<Unmounted> {
        let [thread, object] = [thread.current_object.get(), Some(object)].map(|it| vm().heap.new_global(it));
        Arc::new(Unmounted { thread, object, is_in_wait, was_notified: false.into(), is_queued: false.into() })
    }

    pub(crate) fn object(&self) -> ObjRef {
        self.object.get().expect("the handle is its own")
    }

    fn thread(&self) -> ObjRef {
        self.thread.get().expect("the handle is its own")
    }

    /// The caller has made it an entrant.
    pub(super) fn notify(&self, caller: &Thread) {
        self.was_notified.store(true, Relaxed);
        // The carrier that is unmounting it writes the state, and then reads this.
        NOTIFIED.set(caller, self.thread(), true);
        fence(SeqCst);
        _ = state(self.thread()).fetch_update(SeqCst, SeqCst, |it| matches!(it, WAIT | TIMED_WAIT).then_some(BLOCKED));
    }
}

impl Drop for Unmounted {
    fn drop(&mut self) {
        [self.thread, self.object].into_iter().for_each(|handle| vm().heap.free_global(handle));
    }
}

/// It is good until the next safepoint.
fn state<'a>(thread: ObjRef) -> &'a AtomicI32 {
    // SAFETY: the object is a virtual thread, and the field is volatile.
    unsafe { AtomicI32::from_ptr(thread.field(STATE.offset().bytes())) }
}

/// Whether to try to unmount. The thread is entering a monitor or waiting.
#[inline]
pub(super) fn is_possible(thread: &Thread) -> bool {
    continuation::unmounts_for_monitors(thread)
        && thread.current_object.get().is_some_and(|it| STATE.get(it) == RUNNING)
}

/// None if the thread is pinned, or the heap is full.
fn prepare(thread: &Exact) -> Option<continuation::Prepared<'_>> {
    continuation::prepare(thread).map_err(|_| thread.take_exception()).ok()?.ok()
}

/// Enters a monitor that another thread holds. It returns only if it did not have to unmount.
pub(super) fn enter(thread: &Exact, object: ObjRef) {
    finish_entry(thread, contend(thread, Unmounted::new(thread, object, false)));
}

/// Returns where the object is, once the thread has its lock; or else unmounts, to be [resumed](resume).
fn contend(thread: &Exact, waiter: Arc<Unmounted>) -> ObjRef {
    if !queues::acquire_or_join(thread, &waiter, false) {
        let Some(prepared) = prepare(thread) else { return queues::enter(thread, waiter.object()) };
        if !queues::acquire_or_join(thread, &waiter, true) {
            state(waiter.thread()).store(BLOCKING, SeqCst);
            prepared.suspend(Some(waiter));
        }
    }
    waiter.object()
}

/// Unmounts in `Object.wait`, or else returns where the object is.
pub(super) fn wait(thread: &Exact, object: ObjRef, timeout: Option<Duration>) -> ObjRef {
    let waiter = Unmounted::new(thread, object, true);
    let Some(prepared) = prepare(thread) else { return waiter.object() };
    NOTIFIED.set(thread, waiter.thread(), false);
    TIMEOUT.set(thread, waiter.thread(), timeout.map_or(0, |timeout| timeout.as_millis() as i64));
    state(waiter.thread()).store(if timeout.is_some() { TIMED_WAITING } else { WAITING }, SeqCst);
    queues::join_waiters(thread, &waiter);
    release(waiter.object());
    prepared.suspend(Some(waiter))
}

/// Does the rest of the wait of a thread that has been mounted again.
pub(crate) fn resume(thread: &Exact, waiter: Arc<Unmounted>) -> Result<()> {
    queues::leave(thread, &waiter);
    let (is_in_wait, was_notified) = (waiter.is_in_wait, waiter.was_notified.load(Relaxed));
    let object = contend(thread, waiter);
    if is_in_wait {
        return finish_wait(thread, object, was_notified);
    }
    finish_entry(thread, object);
    Ok(())
}

/// The unblocker's work.
#[derive(Default)]
pub(super) struct Unblocker {
    work: Mutex<Work>,
    event: Event,
}

#[derive(Default)]
struct Work {
    woken: Vec<Arc<Unmounted>>,
    /// Those that have just marked a lock contended, and those that did before the last look.
    markers: [Vec<Arc<Unmounted>>; 2],
    next_look: Option<Instant>,
}

impl Unblocker {
    pub fn wake(&self, waiter: Arc<Unmounted>) {
        self.work.lock().woken.push(waiter);
        self.event.signal();
    }

    pub fn note_mark(&self, waiter: &Arc<Unmounted>) {
        let mut work = self.work.lock();
        work.markers[0].push(waiter.clone());
        if work.next_look.is_none() {
            work.next_look = Some(Instant::now() + queues::FIRST_TIMEOUT);
            self.event.signal();
        }
    }
}

/// Waits until there are virtual threads to unblock, and gives the first of their list.
pub fn take_unblocked(thread: &Exact) -> ObjRef {
    let unblocker = &vm().monitors.unblocker;
    loop {
        let (mut work, now) = (unblocker.work.lock(), Instant::now());
        let mut markers = Vec::new();
        if work.next_look.is_some_and(|then| then <= now) {
            work.markers.swap(0, 1);
            markers = std::mem::take(&mut work.markers[0]);
            work.next_look = (!work.markers[1].is_empty()).then_some(now + queues::FIRST_TIMEOUT);
        }
        let (woken, deadline) = (std::mem::take(&mut work.woken), work.next_look);
        drop(work);
        markers.into_iter().filter(|it| it.is_queued.load(Acquire)).for_each(|it| queues::wake_if_missed(it.object()));
        let mut first = None;
        for listed in woken.into_iter().rev().map(|waiter| waiter.thread()).filter(|&it| !IS_LISTED.get(it)) {
            IS_LISTED.set(thread, listed, true);
            NEXT.set(thread, listed, first.replace(listed));
        }
        match first {
            Some(first) => return first,
            None => thread.blocking_exact(|| unblocker.event.wait(deadline)),
        }
    }
}
