//! Stopping the world.
//!
//! Each thread has one state word, changed only by atomic read-modify-writes, so all threads agree on their order:
//!
//! 1. The stopper sets `STOP` in every thread, then waits for each to have `SAFE`.
//! 2. A running thread that sees a non-zero word at a poll sets `SAFE`, which publishes its stack.
//! 3. A safe thread runs again only by exchanging exactly `SAFE` for zero, so never while `STOP` is set. If that
//!    fails it adds `WAITING` and sleeps.
//! 4. The stopper clears `STOP`, and makes each waiting thread running, so that pauses in a row cannot starve it.

use std::sync::atomic::Ordering::*;

use parking_lot::Mutex;

use super::{Thread, futex};
use crate::vm;

/// The thread does not touch the heap, and its stack can be walked.
const SAFE: u32 = 1;
const STOP: u32 = 2;
const WAITING: u32 = 4;

const SPINS_BEFORE_SLEEP: u32 = 200;

/// Held for a whole pause, and to add or remove a thread. Only a safe or unattached thread waits for it.
static WORLD: Mutex<()> = Mutex::new(());
/// Changed only with `WORLD` held.
static THREADS: Mutex<Vec<&'static Thread>> = Mutex::new(Vec::new());
/// Detached threads, to be freed in the next pause.
static RETIRED: Mutex<Vec<&'static Thread>> = Mutex::new(Vec::new());

/// Proof that every thread is stopped.
pub struct Stopped {
    threads: Vec<&'static Thread>,
}

impl Stopped {
    pub fn threads(&self) -> &[&'static Thread] {
        &self.threads
    }
}

/// Runs `pause` with every thread stopped. It pins nothing: another thread's collection may come first.
pub fn stop_the_world<T>(pause: impl FnOnce(&Stopped) -> T) -> T {
    let caller = Thread::current().filter(|thread| thread.is_running());
    caller.inspect(|thread| thread.enter_safe());
    let _world = WORLD.lock();
    let stopped = Stopped { threads: THREADS.lock().clone() };
    for thread in &stopped.threads {
        thread.state.fetch_or(STOP, SeqCst);
        thread.compiled.request_stop();
    }
    stopped.threads.iter().for_each(|thread| thread.wait_until_safe());
    for thread in RETIRED.lock().drain(..) {
        // SAFETY: `register` made the box, and only running threads hold pointers to a detached thread.
        drop(unsafe { Box::from_raw(std::ptr::from_ref(thread).cast_mut()) });
    }
    let result = pause(&stopped);
    stopped.threads.iter().for_each(|thread| thread.resume());
    caller.inspect(|thread| thread.leave_safe());
    result
}

pub(super) fn register(thread: Thread) -> &'static Thread {
    let thread = Box::leak(Box::new(thread));
    let _world = WORLD.lock();
    THREADS.lock().push(thread);
    thread
}

pub(super) fn deregister(thread: &'static Thread) {
    thread.enter_safe();
    let _world = WORLD.lock();
    vm().heap.retire_mutator(&thread.mutator);
    THREADS.lock().retain(|other| !std::ptr::eq(*other, thread));
    thread.stacks.release();
    RETIRED.lock().push(thread);
}

impl Thread {
    /// Every attached thread. The caller is running, and uses them only until its next poll.
    pub fn all() -> Vec<&'static Thread> {
        THREADS.lock().clone()
    }

    #[inline]
    pub fn is_running(&self) -> bool {
        self.state.load(Relaxed) & SAFE == 0
    }

    #[inline(always)]
    fn must_stop(&self) -> bool {
        self.state.load(Relaxed) != 0
    }

    /// Stops here if a pause is waiting for this thread.
    #[inline]
    pub fn poll(&self) {
        if self.must_stop() {
            self.blocking(|| ());
        }
    }

    #[inline]
    pub fn poll_exact(&self) {
        if self.must_stop() {
            self.blocking_exact(|| ());
        }
    }

    /// Runs `wait`, which must not touch the heap, without holding up pauses.
    pub fn blocking<T>(&self, wait: impl FnOnce() -> T) -> T {
        self.pinning(|| self.blocking_exact(wait))
    }

    #[inline]
    pub fn blocking_exact<T>(&self, wait: impl FnOnce() -> T) -> T {
        self.enter_safe();
        let result = wait();
        self.leave_safe();
        result
    }

    /// From here until `leave_safe`, the thread must not touch the heap, its handles or its anchors.
    #[inline]
    pub fn enter_safe(&self) {
        let before = self.state.fetch_add(SAFE, SeqCst);
        debug_assert!(before & SAFE == 0, "the thread is running");
        if before & STOP != 0 {
            futex::wake_all(&self.state);
        }
    }

    /// Returns once no pause is under way.
    #[inline]
    pub fn leave_safe(&self) {
        if self.state.compare_exchange(SAFE, 0, SeqCst, SeqCst).is_err() {
            self.wait_for_pause_to_end();
        }
    }

    #[cold]
    fn wait_for_pause_to_end(&self) {
        let advance = |state| Some(if state == SAFE { 0 } else { state | WAITING });
        if self.state.fetch_update(SeqCst, SeqCst, advance) == Ok(SAFE) {
            return;
        }
        while self.state.load(SeqCst) & WAITING != 0 {
            futex::wait(&self.state, SAFE | STOP | WAITING, None);
        }
    }

    fn wait_until_safe(&self) {
        let mut spins = 0;
        while self.state.load(SeqCst) & SAFE == 0 {
            spins += 1;
            match spins < SPINS_BEFORE_SLEEP {
                true => std::hint::spin_loop(),
                false => futex::wait(&self.state, STOP, None),
            }
        }
    }

    fn resume(&self) {
        let release = |state| Some(if state & WAITING != 0 { 0 } else { SAFE });
        if self.state.fetch_update(SeqCst, SeqCst, release).is_ok_and(|state| state & WAITING != 0) {
            futex::wake_all(&self.state);
        }
    }
}
