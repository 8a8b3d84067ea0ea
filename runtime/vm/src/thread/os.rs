//! The kernel's threads, and which execution context each one runs.

use std::cell::Cell;
use std::io;
use std::ops::Range;
use std::time::Instant;

use super::Thread;

thread_local! {
    static MOUNTED: Cell<Option<&'static Thread>> = const { Cell::new(None) };
}

pub struct OsThread {
    pub id: libc::pid_t,
    /// The stack that it was started with.
    pub stack: Range<usize>,
    /// When it joined the VM.
    pub attached: Instant,
}

impl OsThread {
    pub fn calling() -> io::Result<OsThread> {
        let (mut start, mut size) = (std::ptr::null_mut(), 0);
        // SAFETY: the attributes are initialized by the first call, and destroyed after their last use.
        unsafe {
            let mut attributes = std::mem::zeroed();
            match libc::pthread_getattr_np(libc::pthread_self(), &mut attributes) {
                0 => libc::pthread_attr_getstack(&attributes, &mut start, &mut size),
                failure => return Err(io::Error::from_raw_os_error(failure)),
            };
            libc::pthread_attr_destroy(&mut attributes);
            Ok(OsThread { id: libc::gettid(), stack: start as usize..start as usize + size, attached: Instant::now() })
        }
    }
}

pub(super) fn mount(thread: Option<&'static Thread>) {
    MOUNTED.set(thread);
}

#[inline]
pub(super) fn mounted() -> Option<&'static Thread> {
    MOUNTED.get()
}
