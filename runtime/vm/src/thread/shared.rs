//! The part of a thread that other threads may use while it runs.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, AtomicU64};

use super::parking::Event;
use super::{OsThread, Thread, ThreadStatus};
use crate::{ObjRef, vm};

pub struct SharedThread {
    /// Unique for the life of the process.
    pub id: u64,
    pub os: OsThread,
    pub contention: Contention,
    /// Null unless the thread is attached. Written under the lock of the list of threads.
    pub(super) context: AtomicPtr<Thread>,
    /// The `java.lang.Thread`.
    pub(super) object: Root,
    /// The object that the thread waits on or waits to lock.
    pub(crate) blocked_on: Root,
    /// Whether the thread is in a queue of the monitors' side table. Written under that queue's lock.
    pub(crate) is_queued: AtomicBool,
    /// Whether the thread has had to queue for the monitor that it wants now. Written under that queue's lock.
    pub(crate) is_blocked: AtomicBool,
    /// See `orders`.
    pub(super) orders: AtomicU32,
    /// `LockSupport`'s permit.
    pub(super) permit: Event,
    /// Ends a sleep or a wait for a monitor.
    pub(crate) wake_up: Event,
}

/// How often a thread has had to sleep for a monitor.
#[derive(Default)]
pub struct Contention {
    pub blocked: AtomicU64,
    pub waited: AtomicU64,
}

/// A reference that one thread writes, the collector keeps up to date, and any running thread may read.
#[derive(Default)]
pub(crate) struct Root(AtomicU64);

impl Root {
    #[inline]
    pub(crate) fn get(&self) -> Option<ObjRef> {
        // SAFETY: only `set` and the collector write the word, and it is cleared when the collector stops visiting it.
        unsafe { ObjRef::from_word(self.0.load(Acquire)) }
    }

    pub(crate) fn set(&self, object: Option<ObjRef>) {
        self.0.store(crate::word(object), Release);
    }

    pub(super) fn slot(&self) -> *mut u64 {
        self.0.as_ptr()
    }
}

impl SharedThread {
    pub(super) fn new(os: OsThread) -> SharedThread {
        SharedThread {
            id: vm().threads.last_id.fetch_add(1, Relaxed) + 1,
            os,
            contention: Contention::default(),
            context: AtomicPtr::default(),
            object: Root::default(),
            blocked_on: Root::default(),
            is_queued: AtomicBool::new(false),
            is_blocked: AtomicBool::new(false),
            orders: AtomicU32::new(0),
            permit: Event::default(),
            wake_up: Event::default(),
        }
    }

    /// The `java.lang.Thread`.
    #[inline]
    pub fn object(&self) -> Option<ObjRef> {
        self.object.get()
    }

    /// The object that the thread waits on or waits to lock.
    pub fn blocked_on(&self) -> Option<ObjRef> {
        self.blocked_on.get()
    }

    /// `caller` is this thread, or the one that notifies it.
    pub(crate) fn set_status(&self, caller: &Thread, status: ThreadStatus) {
        if self.object().is_some() {
            vm().host.set_thread_status(caller, self, status);
        }
    }
}
