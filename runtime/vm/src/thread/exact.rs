//! Waiting without pinning.
//!
//! A function that takes a `&Thread` pins what its callers' Rust frames point to, whenever it may meet a collection.
//! Pinning is conservative: a stale word keeps garbage alive for as long as the wait lasts. So the tiers, and waits
//! that may be long, use the functions that take an [`Exact`], which pin nothing.

use std::borrow::Borrow;
use std::ops::Deref;

use super::Thread;

/// A thread whose Rust frames, as far as its youngest anchor, need no pinning. A function that takes one uses no `ObjRef`
/// from before a call to which it passes it on as such.
#[repr(transparent)]
pub struct Exact(Thread);

impl Deref for Exact {
    type Target = Thread;

    #[inline(always)]
    fn deref(&self) -> &Thread {
        &self.0
    }
}

impl Borrow<Thread> for Exact {
    #[inline(always)]
    fn borrow(&self) -> &Thread {
        self
    }
}

impl Thread {
    /// [`Thread::pinning`] is the safe way to this.
    ///
    /// # Safety
    /// No Rust frame since the youngest anchor uses an `ObjRef` from before a call that is given the result.
    #[inline(always)]
    pub unsafe fn exact(&self) -> &Exact {
        // SAFETY: the two have one layout.
        unsafe { &*std::ptr::from_ref(self).cast() }
    }

    /// Stops here if a pause is waiting for this thread.
    #[inline]
    pub fn poll(&self) {
        if self.must_stop() || self.is_stressed {
            self.blocking(|| ());
        }
    }

    /// Runs `wait`, which must not touch the heap, without holding up pauses.
    pub fn blocking<T>(&self, wait: impl FnOnce() -> T) -> T {
        self.pinning(|thread| thread.blocking_exact(wait))
    }
}

impl Exact {
    #[inline]
    pub fn poll_exact(&self) {
        if self.must_stop() {
            self.blocking_exact(|| ());
        }
    }

    #[inline]
    pub fn blocking_exact<T>(&self, wait: impl FnOnce() -> T) -> T {
        self.enter_safe();
        let result = wait();
        self.leave_safe();
        result
    }

    /// From here until `leave_safe`, the thread must not touch the heap, its handles or its anchors.
    #[inline]
    pub fn enter_safe(&self) {
        if self.is_stressed {
            self.collect_for_stress();
        }
        self.become_safe();
    }

    /// Returns once no pause is under way.
    #[inline]
    pub fn leave_safe(&self) {
        self.become_running();
    }
}
