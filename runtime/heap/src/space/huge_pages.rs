//! Whether fresh memory gets huge pages.
//!
//! They save page faults and TLB misses, and are usually the quickest way to get memory. But a hypervisor that takes
//! back its guest's free memory does so in such pages, and one of them then costs five times as much as the same bytes
//! in small ones. So the first fault of each commit is timed, and a slow one turns huge pages off for a while.

use std::ops::Range;
use std::time::Duration;

use crate::memory::{Address, HUGE_PAGE_BYTES, MB, Mapping};

/// A short program touches little of what it commits.
const FIRST_SMALL_BYTES: usize = 8 * MB;
const SLOW_FAULT: Duration = Duration::from_micros(1500);
const MIN_BACK_OFF_BYTES: usize = 64 * MB;
/// An old generation of this size misses the TLB enough to repay even slow faults, if no one waits for them.
const LARGE_HEAP_BYTES: usize = 128 * MB;

pub(super) struct HugePages {
    /// So much more is committed in small pages.
    small_bytes: usize,
}

impl HugePages {
    pub fn new() -> HugePages {
        HugePages { small_bytes: FIRST_SMALL_BYTES }
    }

    /// Chooses for `fresh`, which is accessible and has no memory yet, while `committed` bytes have.
    pub fn choose(&mut self, mapping: &Mapping, fresh: Range<Address>, committed: usize, in_background: bool) {
        if in_background && committed >= LARGE_HEAP_BYTES {
            return mapping.use_huge_pages(fresh, true);
        }
        let bytes = fresh.end - fresh.start;
        if self.small_bytes == 0 && bytes >= HUGE_PAGE_BYTES {
            mapping.use_huge_pages(fresh.clone(), true);
            let before = thread_time();
            mapping.prefault(fresh.start..fresh.start + HUGE_PAGE_BYTES);
            if thread_time() - before < SLOW_FAULT {
                return;
            }
            self.small_bytes = committed.max(MIN_BACK_OFF_BYTES);
        }
        self.small_bytes = self.small_bytes.saturating_sub(bytes);
        mapping.use_huge_pages(fresh, false);
    }
}

/// The processor time that this thread has used, which a busy machine does not inflate.
fn thread_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call writes only `time`.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}
