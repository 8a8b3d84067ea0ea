//! How many platform threads there are and have been, for the beans and for the wait at exit.

use parking_lot::{Condvar, Mutex};
use vm::Thread;

#[derive(Clone, Copy)]
pub(crate) struct Census {
    pub live: usize,
    pub daemons: usize,
    pub peak: usize,
    pub started: u64,
}

static CENSUS: Mutex<Census> = Mutex::new(Census { live: 0, daemons: 0, peak: 0, started: 0 });
static THREAD_ENDED: Condvar = Condvar::new();

pub(crate) fn now() -> Census {
    *CENSUS.lock()
}

pub(crate) fn reset_peak() {
    let mut census = CENSUS.lock();
    census.peak = census.live;
}

pub(crate) fn note_start(is_daemon: bool) {
    let mut census = CENSUS.lock();
    census.live += 1;
    census.daemons += usize::from(is_daemon);
    census.started += 1;
    census.peak = census.peak.max(census.live);
}

pub(crate) fn note_end(is_daemon: bool) {
    let mut census = CENSUS.lock();
    census.live -= 1;
    census.daemons -= usize::from(is_daemon);
}

/// Has [`wait_for_other_user_threads`] look again.
pub(crate) fn announce_end() {
    THREAD_ENDED.notify_all();
}

/// Blocks until every other thread that is not a daemon has ended. The caller may be such a thread itself.
pub(crate) fn wait_for_other_user_threads(thread: &Thread, is_user_thread: bool) {
    let others_remain = |census: &mut Census| census.live - census.daemons > usize::from(is_user_thread);
    thread.blocking_exact(|| THREAD_ENDED.wait_while(&mut CENSUS.lock(), others_remain));
}
