//! The signals that a thread of the VM must not block, whatever the shell or the library that started it does.

use std::ffi::c_int;

/// The kernel kills a thread that blocks one of these and faults, and compiled code faults on purpose.
pub const FAULTS: [c_int; 4] = [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE];
const SHUTDOWN: [c_int; 3] = [libc::SIGHUP, libc::SIGINT, libc::SIGTERM];

/// Which of some signals a thread had blocked.
pub struct Blocked(Vec<c_int>);

fn change(how: c_int, signals: &[c_int]) -> Blocked {
    // SAFETY: a zeroed set is empty, and the calls only read and fill in the two sets.
    unsafe {
        let (mut set, mut before) = std::mem::zeroed();
        signals.iter().for_each(|&signal| _ = libc::sigaddset(&mut set, signal));
        libc::pthread_sigmask(how, &set, &mut before);
        Blocked(signals.iter().copied().filter(|&signal| libc::sigismember(&before, signal) == 1).collect())
    }
}

pub fn unblock(signals: &[c_int]) -> Blocked {
    change(libc::SIG_UNBLOCK, signals)
}

pub(crate) fn unblock_for_java() -> Blocked {
    unblock(&[&FAULTS[..], &SHUTDOWN].concat())
}

impl Blocked {
    pub(crate) fn block_again(&self) {
        if !self.0.is_empty() {
            change(libc::SIG_BLOCK, &self.0);
        }
    }
}
