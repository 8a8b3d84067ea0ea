//! Parking, sleeping and interrupting.

use std::sync::atomic::{AtomicU32, Ordering::SeqCst, fence};
use std::time::{Duration, Instant};

use super::{Exact, SharedThread, Thread, ThreadStatus, futex};
use crate::{Result, error, fields};

const EMPTY: u32 = 0;
const SIGNALLED: u32 = 1;
const ASLEEP: u32 = 2;

/// A signal that any thread can give and one thread consumes. Signals do not add up.
#[derive(Default)]
pub(crate) struct Event(AtomicU32);

impl Event {
    pub(crate) fn signal(&self) {
        if self.0.swap(SIGNALLED, SeqCst) == ASLEEP {
            futex::wake_all(&self.0);
        }
    }

    fn consume(&self) -> bool {
        self.0.swap(EMPTY, SeqCst) == SIGNALLED
    }

    /// Waits for a signal or the deadline, and consumes the signal. Yielding for a while first would halve the time of a
    /// tight hand-over, but makes a server with more threads than processors a third slower.
    pub(crate) fn wait(&self, deadline: Option<Instant>) {
        while self.0.compare_exchange(EMPTY, ASLEEP, SeqCst, SeqCst) != Err(SIGNALLED) {
            let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
            if left.is_some_and(|left| left.is_zero()) {
                break;
            }
            futex::wait(&self.0, ASLEEP, left);
        }
        self.consume();
    }
}

impl SharedThread {
    pub fn unpark(&self) {
        self.permit.signal();
    }

    /// Ends any wait, once the library has set the thread's `interrupted` field.
    pub fn interrupt(&self) {
        self.permit.signal();
        self.wake_up.signal();
    }
}

impl Exact {
    /// `LockSupport.park`, for at most `timeout`.
    pub fn park(&self, timeout: Option<Duration>) {
        if self.shared.permit.consume() || self.is_interrupted() {
            return;
        }
        let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        self.set_status(if timeout.is_some() { ThreadStatus::TimedParked } else { ThreadStatus::Parked });
        self.blocking_exact(|| self.shared.permit.wait(deadline));
        self.set_status(ThreadStatus::Runnable);
    }

    /// `Thread.sleep`.
    pub fn sleep(&self, duration: Duration) -> Result<()> {
        let deadline = Instant::now().checked_add(duration);
        self.set_status(ThreadStatus::Sleeping);
        while !self.is_interrupted() && deadline.is_none_or(|deadline| Instant::now() < deadline) {
            self.blocking_exact(|| self.shared.wake_up.wait(deadline));
        }
        self.set_status(ThreadStatus::Runnable);
        self.obey()?;
        match self.take_interrupt() {
            true => Err(self.throw(error::INTERRUPTED, "sleep interrupted")),
            false => Ok(()),
        }
    }
}

impl Thread {
    pub(crate) fn set_status(&self, status: ThreadStatus) {
        self.shared.set_status(self, status);
    }

    /// Whether a wait should end early.
    pub(crate) fn is_interrupted(&self) -> bool {
        self.must_throw() || self.object().is_some_and(|object| fields::THREAD_INTERRUPTED.get(object))
    }

    pub(crate) fn take_interrupt(&self) -> bool {
        let Some(object) = self.object().filter(|&it| fields::THREAD_INTERRUPTED.get(it)) else { return false };
        fields::THREAD_INTERRUPTED.set(self, object, false);
        fence(SeqCst);
        true
    }
}
