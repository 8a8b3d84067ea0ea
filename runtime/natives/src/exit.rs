//! The ways out of the process.

use parking_lot::Mutex;
use vm::{KnownMethod, Thread, vm};

use crate::launch::Callback;
use crate::{census, threads};

/// Locked for good by the thread that is ending the process.
static ON_EXIT: Mutex<Option<Callback<()>>> = Mutex::new(None);

pub(crate) fn set_hook(hook: Callback<()>) {
    *ON_EXIT.lock() = Some(hook);
}

/// Ends the main thread, waits for the others that are not daemons, runs the shutdown hooks and exits.
pub(crate) fn shut_down(thread: &Thread, status: i32) -> ! {
    static SHUTDOWN: KnownMethod = KnownMethod::new("java/lang/Shutdown", "shutdown", "()V");
    threads::finish(thread);
    // The exit goes ahead even if there is no memory for the thread's object, or for the hooks.
    let is_adopted = threads::adopt(thread, None, Some("DestroyJavaVM"), false).is_ok();
    census::wait_for_other_user_threads(thread, is_adopted);
    thread.take_exception();
    let _ = SHUTDOWN.call(thread, &[]);
    thread.take_exception();
    halt(thread, status)
}

/// Exits at once, whatever other threads are doing.
pub(crate) fn halt(thread: &Thread, status: i32) -> ! {
    let mut on_exit = thread.blocking_exact(|| ON_EXIT.lock());
    if let Some(hook) = on_exit.take() {
        hook(thread);
    }
    thread.enter_safe();
    vm().heap.shutdown();
    std::process::exit(status)
}
