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

/// Functions of a program that embeds the VM, which are called before the VM ends the process.
#[derive(Clone, Copy, Default)]
pub struct Hooks {
    pub exit: Option<extern "C" fn(i32)>,
    pub abort: Option<extern "C" fn()>,
}

pub(crate) struct Exit {
    pub hooks: Hooks,
    /// Locked for good by the thread that ends the VM.
    hook: Mutex<Option<Callback<()>>>,
}

impl Exit {
    pub fn new(hook: Callback<()>, hooks: Hooks) -> Exit {
        Exit { hooks, hook: Mutex::new(Some(hook)) }
    }
}

impl Extension for Exit {
    fn natives(&self) -> &'static [Table] {
        &[NATIVES]
    }
}

/// Ends the calling thread's life as `main`, and then destroys the VM.
pub(crate) fn finish_and_destroy(thread: &Exact) {
    threads::finish(thread);
    // The exit goes ahead even if there is no memory for the thread's object, or for the hooks.
    let _ = threads::adopt(thread, None, Some("DestroyJavaVM"), false);
    destroy(thread);
}

/// Waits for the other threads that are not daemons, runs the shutdown hooks and ends the VM.
pub fn destroy(thread: &Exact) {
    static SHUTDOWN: KnownMethod = KnownMethod::new("java/lang/Shutdown", "shutdown", "()V");
    let is_user_thread = threads::live_object(&thread.shared).is_some_and(|object| !threads::DAEMON.get(object));
    host().census.wait_for_other_user_threads(thread, is_user_thread);
    thread.take_exception();
    let _ = SHUTDOWN.call(thread, &[]);
    thread.take_exception();
    end(thread);
}

/// Exits at once, whatever other threads are doing.
pub(crate) fn halt(thread: &Exact, status: i32) -> ! {
    end(thread);
    host().extension::<Exit>().hooks.exit.inspect(|hook| hook(status));
    std::process::exit(status)
}

/// It returns to only one thread, which is then safe.
fn end(thread: &Exact) {
    let hook = thread.blocking_exact(|| MutexGuard::leak(host().extension::<Exit>().hook.lock()));
    if let Some(hook) = hook.take() {
        jvmti::vm_dying(thread);
        hook(thread);
    }
    thread.enter_safe();
    tools::remove_files();
    vm().end();
    vm().heap.shutdown();
}
