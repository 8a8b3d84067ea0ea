//! OS threads for Java threads.
//!
//! `std::thread` would map a signal stack for each, and abort the process if it could not. Here any refusal is an
//! error, and a thread takes fewer mappings, which are what limits how many there can be.

use std::ffi::c_void;
use std::io;
use std::ptr::null_mut;

use vm::Thread;

/// Room for the kernel's record of the largest registers, and a library's handler. Java frames never reach it.
const SIGNAL_STACK_BYTES: usize = 128 << 10;

/// Runs `body` on a new OS thread that has room for `stack_size` bytes of Java frames.
pub fn spawn<F: FnOnce() + Send + 'static>(stack_size: usize, body: F) -> io::Result<()> {
    extern "C" fn start<F: FnOnce()>(body: *mut c_void) -> *mut c_void {
        // SAFETY: `spawn` made the box, and gave it to this thread.
        (unsafe { Box::from_raw(body.cast::<F>()) })();
        null_mut()
    }

    let body = Box::into_raw(Box::new(body));
    // SAFETY: the attributes are initialized before use, and the box is taken back only if no thread has it.
    unsafe {
        let (mut attributes, mut id) = std::mem::zeroed();
        libc::pthread_attr_init(&mut attributes);
        libc::pthread_attr_setstacksize(&mut attributes, Thread::native_stack_size(stack_size));
        libc::pthread_attr_setdetachstate(&mut attributes, libc::PTHREAD_CREATE_DETACHED);
        let failure = libc::pthread_create(&mut id, &attributes, start::<F>, body.cast());
        libc::pthread_attr_destroy(&mut attributes);
        if failure != 0 {
            drop(Box::from_raw(body));
            return Err(io::Error::from_raw_os_error(failure));
        }
    }
    Ok(())
}

/// Lets a thread from [`spawn`] report that its stack has overflowed, by handling faults at the far end of that stack.
///
/// Only C code gets that far. A fault there is handled below the code's frames, or over them if it overflowed.
pub fn handle_faults_at_stack_end(thread: &Thread) {
    let stack =
        libc::stack_t { ss_sp: thread.shared.os.stack.start as *mut c_void, ss_flags: 0, ss_size: SIGNAL_STACK_BYTES };
    // SAFETY: the memory lasts as long as the thread.
    unsafe { libc::sigaltstack(&stack, null_mut()) };
}
