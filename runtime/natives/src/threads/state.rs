//! What this crate keeps for each attached thread.

use std::cell::{Cell, RefCell};
use std::sync::atomic::Ordering::Relaxed;

use vm::{Exact, JavaFrame, Thread};

use crate::state::host;
use crate::system::signal_mask::{self, Blocked};

/// Its address is its environment's.
#[repr(C)]
pub(crate) struct State {
    pub env: Env,
    pub(super) counted_as_daemon: Cell<bool>,
    /// Whether C code started the thread, and so has named it.
    pub(crate) is_foreign: Cell<bool>,
    /// What to give back to such code.
    blocked_signals: Blocked,
    /// The stack walks in progress, oldest first.
    pub walks: RefCell<Vec<Walk>>,
}

/// What a `JNIEnv *` points to. Its methods are in `jni`.
#[repr(C)]
pub struct Env {
    functions: *const (),
    pub(crate) thread: &'static Exact,
}

/// A `StackWalker`'s walk in progress. Its frames are all below it, so their classes stay alive.
pub(crate) struct Walk {
    /// Those found and yet to be shown, oldest first.
    pub frames: Vec<JavaFrame>,
    /// Most walks end within their first batch, so only that is found at first. This is its size, until the rest are.
    pub first_batch: Option<usize>,
    pub mode: u64,
}

impl State {
    pub(super) fn create(thread: &'static Exact) {
        let env = Env { functions: host().jni_functions.load(Relaxed), thread };
        let state = Box::new(State {
            env,
            counted_as_daemon: Cell::new(false),
            is_foreign: Cell::new(false),
            blocked_signals: signal_mask::unblock_for_java(),
            walks: RefCell::default(),
        });
        thread.host_data.set(Box::into_raw(state) as usize);
    }

    /// # Safety
    /// The thread has a state, which nothing uses afterwards.
    pub(super) unsafe fn free(thread: &Thread) {
        // SAFETY: `create` made the box.
        unsafe { Box::from_raw(thread.host_data.replace(0) as *mut State) }.blocked_signals.block_again();
    }
}

/// The state of the calling thread.
#[inline]
pub(crate) fn state(thread: &Thread) -> &State {
    // SAFETY: `attach` set the word, and only the thread's own `detach` frees what it points to.
    unsafe { &*(thread.host_data.get() as *const State) }
}
