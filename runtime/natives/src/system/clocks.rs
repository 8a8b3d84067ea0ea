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
