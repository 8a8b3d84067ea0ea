//! The system's clocks.

use std::time::Duration;

/// What a clock shows. None if there is no such clock.
#[inline]
pub fn read(clock: libc::clockid_t) -> Option<Duration> {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: it writes only `time`.
    let status = unsafe { libc::clock_gettime(clock, &mut time) };
    // Linux sets no clock to a time before its epoch.
    (status == 0).then(|| Duration::new(time.tv_sec as u64, time.tv_nsec as u32))
}

pub fn nano_time() -> i64 {
    read(libc::CLOCK_MONOTONIC).unwrap_or_default().as_nanos() as i64
}

/// The time since the start of 1970.
pub fn since_epoch() -> Duration {
    read(libc::CLOCK_REALTIME).unwrap_or_default()
}

pub fn current_time_millis() -> i64 {
    since_epoch().as_millis() as i64
}

/// The kinds of a thread's time.
pub const IN_USER_MODE: libc::clockid_t = 1;
pub const SCHEDULED: libc::clockid_t = 2;

/// In nanoseconds. Linux names a thread's clock by its id and the kind of time, so one that has ended gives none.
pub fn of_thread(thread: &vm::SharedThread, kind: libc::clockid_t) -> Option<i64> {
    const OF_ONE_THREAD: libc::clockid_t = 4;
    read(!thread.os.id << 3 | OF_ONE_THREAD | kind).map(|time| time.as_nanos() as i64)
}
