//! The ways out of the VM.

use natives::state::{Extension, host};
use natives::table::{Table, natives, nothing};
use natives::threads;
use parking_lot::{Mutex, MutexGuard};
use vm::{Exact, KnownMethod, Thread, vm};

/// Code of the entry's, which a running thread of the VM calls.
pub type Callback<T> = Box<dyn FnOnce(&Thread) -> T + Send>;

const NATIVES: Table = natives! {
    "java/lang/Shutdown" {
        "beforeHalt" => nothing,
        "halt0" => |thread: &Exact, status: i32| -> () { halt(thread, status) },
    }
};

pub(crate) struct Exit {
    /// Locked for good by the thread that ends the VM.
    hook: Mutex<Option<Callback<()>>>,
}

impl Exit {
    pub fn new(hook: Callback<()>) -> Exit {
        Exit { hook: Mutex::new(Some(hook)) }
    }
}

impl Extension for Exit {
    fn natives(&self) -> &'static [Table] {
        &[NATIVES]
    }
}

/// Ends the calling thread, waits for the others that are not daemons, runs the shutdown hooks and ends the VM.
pub fn destroy(thread: &Exact) {
    static SHUTDOWN: KnownMethod = KnownMethod::new("java/lang/Shutdown", "shutdown", "()V");
    threads::finish(thread);
    // The exit goes ahead even if there is no memory for the thread's object, or for the hooks.
    let is_adopted = threads::adopt(thread, None, Some("DestroyJavaVM"), false).is_ok();
    host().census.wait_for_other_user_threads(thread, is_adopted);
    thread.take_exception();
    let _ = SHUTDOWN.call(thread, &[]);
    thread.take_exception();
    end(thread);
}

/// Exits at once, whatever other threads are doing.
pub(crate) fn halt(thread: &Exact, status: i32) -> ! {
    end(thread);
    std::process::exit(status)
}

/// It returns to only one thread, which is then safe.
fn end(thread: &Exact) {
    let hook = thread.blocking_exact(|| MutexGuard::leak(host().extension::<Exit>().hook.lock()));
    if let Some(hook) = hook.take() {
        hook(thread);
    }
    thread.enter_safe();
    vm().end();
    vm().heap.shutdown();
}
