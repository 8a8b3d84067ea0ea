//! Having the kernel fence every thread of the process, so that their own hot paths need no fence.

use std::sync::OnceLock;

static REGISTERED: OnceLock<bool> = OnceLock::new();

fn membarrier(command: libc::c_int) -> bool {
    // SAFETY: the call touches no memory of ours.
    unsafe { libc::syscall(libc::SYS_membarrier, command, 0, 0) == 0 }
}

/// A sandbox may forbid it. The first call takes some milliseconds.
pub fn can_fence_all_threads() -> bool {
    *REGISTERED.get_or_init(|| membarrier(libc::MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED))
}

/// The same, for a thread that a pause would wait for: no, until another has asked.
pub(crate) fn can_fence_at_once() -> bool {
    REGISTERED.get() == Some(&true)
}

/// Each thread has run a full fence by the time that this returns. [`can_fence_all_threads`] has said yes.
pub fn fence_all_threads() {
    assert!(membarrier(libc::MEMBARRIER_CMD_PRIVATE_EXPEDITED), "membarrier failed after it was registered");
}
