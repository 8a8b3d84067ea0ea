//! Having the kernel fence every thread of the process, so that their own hot paths need no fence.

use std::sync::OnceLock;

fn membarrier(command: libc::c_int) -> bool {
    // SAFETY: the call touches no memory of ours.
    unsafe { libc::syscall(libc::SYS_membarrier, command, 0, 0) == 0 }
}

/// A sandbox may forbid it. The first call takes some milliseconds.
pub fn can_fence_all_threads() -> bool {
    static REGISTERED: OnceLock<bool> = OnceLock::new();
    *REGISTERED.get_or_init(|| membarrier(libc::MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED))
}

/// Each thread has run a full fence by the time that this returns. [`can_fence_all_threads`] has said yes.
pub fn fence_all_threads() {
    assert!(membarrier(libc::MEMBARRIER_CMD_PRIVATE_EXPEDITED), "membarrier failed after it was registered");
}
