//! Work whose time grows with its data. No pause waits for more than [`MOST_BYTES_AT_ONCE`] of it.
//!
//! No collector reads the elements of an array of primitives, so a thread that has pinned one may work on them while it
//! is safe, through any number of pauses. Work on references needs the barriers, so it polls between pieces.

use std::ops::Range;

use super::Thread;

/// The slowest kernel takes about a millisecond for this many.
pub const MOST_BYTES_AT_ONCE: usize = 1 << 20;
/// Each may need a cast, and its object may not be in the processor's cache.
pub const MOST_REFERENCES_AT_ONCE: usize = 1 << 14;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Bulk {
    /// Perhaps in a leaf function, whose caller has no reference map there.
    Refused,
    /// In a kernel that the interpreter has called with its frames in order.
    Allowed,
    UnderWay,
}

impl Thread {
    /// Runs `work` on so many bytes. It may touch nothing in the heap but the elements of the primitive arrays that the
    /// caller's locals point into.
    #[inline]
    pub fn bulk<T>(&self, bytes: usize, work: impl FnOnce() -> T) -> T {
        if bytes <= MOST_BYTES_AT_ONCE { work() } else { self.at_length(work) }
    }

    #[cold]
    pub(crate) fn at_length<T>(&self, work: impl FnOnce() -> T) -> T {
        let before = self.bulk.replace(Bulk::UnderWay);
        let result = self.blocking(work);
        self.bulk.set(before);
        result
    }

    /// Whether it runs the VM's own code or Java's, and not a library's or a wait. A signal handler may ask.
    pub fn is_at_work(&self) -> bool {
        self.is_running() || self.bulk.get() == Bulk::UnderWay
    }

    /// Divides the indices of `count` references, and polls before every piece but the first.
    pub fn pieces(&self, count: usize, is_backwards: bool) -> impl Iterator<Item = Range<usize>> {
        (0..count).step_by(MOST_REFERENCES_AT_ONCE).map(move |done| {
            if done > 0 {
                self.poll();
            }
            let end = count.min(done + MOST_REFERENCES_AT_ONCE);
            if is_backwards { count - end..count - done } else { done..end }
        })
    }
}
