//! How many platform threads there are and have been, for the beans and for the wait at exit.

use parking_lot::{Condvar, Mutex};
use vm::Exact;

#[derive(Clone, Copy, Default)]
pub struct ThreadCounts {
    pub live: usize,
    pub daemons: usize,
    pub peak: usize,
    pub started: u64,
}

#[derive(Default)]
pub struct Census {
    counts: Mutex<ThreadCounts>,
    thread_ended: Condvar,
}

impl Census {
    pub fn now(&self) -> ThreadCounts {
        *self.counts.lock()
    }

    pub fn reset_peak(&self) {
        let mut counts = self.counts.lock();
        counts.peak = counts.live;
    }

    pub(crate) fn note_start(&self, is_daemon: bool) {
        let mut counts = self.counts.lock();
        counts.live += 1;
        counts.daemons += usize::from(is_daemon);
        counts.started += 1;
        counts.peak = counts.peak.max(counts.live);
    }

    pub(crate) fn note_end(&self, is_daemon: bool) {
        let mut counts = self.counts.lock();
        counts.live -= 1;
        counts.daemons -= usize::from(is_daemon);
    }

    /// Has [`Census::wait_for_other_user_threads`] look again.
    pub(crate) fn announce_end(&self) {
        self.thread_ended.notify_all();
    }

    /// Blocks until every other thread that is not a daemon has ended. The caller may be such a thread itself.
    pub fn wait_for_other_user_threads(&self, thread: &Exact, is_user_thread: bool) {
        let others_remain = |counts: &mut ThreadCounts| counts.live - counts.daemons > usize::from(is_user_thread);
        thread.blocking_exact(|| self.thread_ended.wait_while(&mut self.counts.lock(), others_remain));
    }
}
