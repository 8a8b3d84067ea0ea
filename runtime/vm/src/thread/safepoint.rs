//! Stopping the world.
//!
//! Each thread has one state word. `SAFE` has a byte of it, which the thread sets by a plain store. Any other change is an
//! atomic read-modify-write, so all threads agree on their order:
//!
//! 1. The stopper sets `STOP` in every thread, then waits for each to have `SAFE`.
//! 2. A running thread that sees a non-zero word at a poll sets `SAFE`, which publishes its stack. It then wakes
//!    the stopper if it sees `STOP`. With no fence it may miss one that is just being set, so the stopper spins first, and
//!    sleeps with a timeout.
//! 3. A safe thread runs again only by exchanging exactly `SAFE` for zero, so never while `STOP` is set. If that
//!    fails it adds `WAITING` and sleeps.
//! 4. The stopper clears `STOP`, and makes each waiting thread running, so that pauses in a row cannot starve it.
//!
//! That exchange is most of the cost of a call of C. So once compiled code makes such calls, step 3 becomes a plain store
//! that clears `SAFE`, and then a look at the other bytes; if they are not zero, the thread sets `SAFE` again, having
//! touched nothing, and goes the usual way. In return the stopper has the kernel fence every thread after setting `STOP`:
//! either the thread then sees `STOP`, or the stopper sees it running.
//!
//! A debugger suspends a thread by setting `HELD` while it is safe. Step 3 then keeps it waiting until that is cleared.

use std::arch::asm;
use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::*};
use std::sync::{Arc, Once};
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};
use rustc_hash::FxHashMap;

use super::{SharedThread, Thread, futex};
use crate::{Vm, vm};

/// The whole of the byte that compiled code tests. The interpreter relies on its being no less than any byte.
const STOP: u32 = 0xFF;
/// The thread does not touch the heap, and its stack can be walked.
pub(crate) const SAFE: u32 = 1 << 8;
const WAITING: u32 = 1 << 16;
const HELD: u32 = 1 << 17;

const SPINS_BEFORE_SLEEP: u32 = 200;
const LONGEST_SLEEP: Duration = Duration::from_millis(1);

/// Whether stoppers fence all threads. One that finds it false has set `STOP` before any thread finds it true.
pub(crate) static STOPPERS_FENCE: AtomicBool = AtomicBool::new(false);

/// Makes calls of C cheaper soon, if the kernel allows, and each pause some microseconds longer.
pub(crate) fn expect_calls_of_c() {
    static ASKED: Once = Once::new();
    // The kernel takes milliseconds over this.
    let register = || STOPPERS_FENCE.store(heap::can_fence_all_threads(), SeqCst);
    ASKED.call_once(|| _ = std::thread::Builder::new().spawn(register));
}

/// The attached threads.
#[derive(Default)]
pub(crate) struct Threads {
    /// Held for a whole pause, and to add or remove a thread. Only a safe or unattached thread waits for it.
    world: Mutex<()>,
    /// It owns them. Changed only with `world` held.
    attached: Mutex<Vec<Attached>>,
    /// Kept until the next pause, for a running thread that has just read the address from a `java.lang.Thread`.
    detached: Mutex<Vec<Arc<SharedThread>>>,
    pub(super) last_id: AtomicU64,
    have_ended: AtomicBool,
    totals: Mutex<SafepointTotals>,
    /// For `stress`: by the address of the youngest method.
    pub(super) transitions: Mutex<FxHashMap<usize, u64>>,
}

#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
struct Attached(NonNull<Thread>);

// SAFETY: other threads use only the atomic fields of a running context, and the rest while it is stopped.
unsafe impl Send for Attached {}
// SAFETY: as for `Send`. The collector's workers share out the stopped threads.
unsafe impl Sync for Attached {}

/// All the times that the world has been stopped, for whatever reason.
#[derive(Clone, Copy, Default)]
pub struct SafepointTotals {
    pub count: u64,
    /// From the request until the last thread had stopped.
    pub wait: Duration,
    pub longest_wait: Duration,
    last_end: Option<Instant>,
}

/// Proof that every thread is stopped, and so the way to other threads' contexts.
pub struct Stopped {
    threads: Vec<Attached>,
    pub(crate) requested: Instant,
}

impl Stopped {
    pub fn threads(&self) -> &[&Thread] {
        // SAFETY: both are non-null pointers, and no thread detaches while the world is stopped.
        unsafe { std::slice::from_raw_parts(self.threads.as_ptr().cast(), self.threads.len()) }
    }

    /// None if the thread has detached.
    pub fn context_of(&self, thread: &SharedThread) -> Option<&Thread> {
        // SAFETY: the pointer is an attached thread's, as above.
        unsafe { thread.context.load(Relaxed).as_ref() }
    }
}

/// Runs `pause` with every thread stopped. `name` is for `-Xlog:safepoint`.
pub fn stop_the_world<T>(name: &str, pause: impl FnOnce(&Stopped) -> T) -> T {
    match Thread::current().filter(|thread| thread.is_running()) {
        // SAFETY: the caller's frames are pinned.
        Some(thread) => thread.pinning(|_| unsafe { stop_without_pinning(name, pause) }),
        // SAFETY: a thread that is not running holds no reference.
        None => unsafe { stop_without_pinning(name, pause) },
    }
}

/// # Safety
/// As for [`Thread::exact`]: another thread's collection may come first.
pub(crate) unsafe fn stop_without_pinning<T>(name: &str, pause: impl FnOnce(&Stopped) -> T) -> T {
    let threads = &vm().threads;
    let caller = Thread::current().filter(|thread| thread.is_running());
    caller.inspect(|thread| thread.become_safe());
    let _world = threads.lock_world(caller);
    let stopped = threads.stop_all();
    let reached = Instant::now();
    threads.detached.lock().clear();
    let result = pause(&stopped);
    stopped.threads().iter().for_each(|thread| _ = thread.clear(STOP));
    threads.record(name, stopped.requested, reached);
    caller.inspect(|thread| thread.become_running());
    result
}

impl Thread {
    /// Runs `read` while `target` alone is stopped, and no pause can begin. None if it has detached.
    pub fn while_stopped<T>(&self, target: &SharedThread, read: impl FnOnce(&Thread) -> T) -> Option<T> {
        self.pinning(|_| {
            self.become_safe();
            let _world = vm().threads.lock_world(Some(self));
            // SAFETY: no thread detaches while the world's lock is held, and only a stopped one is passed on.
            let result = unsafe { target.context.load(Relaxed).as_ref() }.map(|target| {
                stop(&[target]);
                let result = read(target);
                target.clear(STOP);
                result
            });
            self.become_running();
            result
        })
    }
}

/// The caller holds the world's lock.
fn stop(threads: &[&Thread]) {
    for thread in threads {
        thread.state.fetch_or(STOP, SeqCst);
        thread.compiled.request_stop();
    }
    if STOPPERS_FENCE.load(SeqCst) {
        heap::fence_all_threads();
    }
    threads.iter().for_each(|thread| thread.wait_until_safe());
}

impl Vm {
    /// Stops every thread for good, so that no Java code runs beside the exit handlers of C libraries. A thread that is
    /// in C code goes on until it calls or returns. The caller is safe.
    pub fn end(&self) {
        std::mem::forget(self.threads.world.lock());
        self.threads.have_ended.store(true, SeqCst);
        self.threads.stop_all();
    }

    pub fn has_ended(&self) -> bool {
        self.threads.have_ended.load(SeqCst)
    }
}

impl Threads {
    /// The caller is safe. If it was suspended meanwhile it waits here, and not later with the lock held.
    fn lock_world(&self, caller: Option<&Thread>) -> MutexGuard<'_, ()> {
        let mut world = self.world.lock();
        while let Some(held) = caller.filter(|thread| thread.is_held()) {
            MutexGuard::unlocked(&mut world, || {
                held.become_running();
                held.become_safe();
            });
        }
        world
    }

    /// The caller holds `world`.
    fn stop_all(&self) -> Stopped {
        let stopped = Stopped { threads: self.attached.lock().clone(), requested: Instant::now() };
        stop(stopped.threads());
        stopped
    }

    pub(super) fn register(&self, thread: Thread) -> &'static Thread {
        let thread: &'static Thread = Box::leak(Box::new(thread));
        let (_world, mut attached) = (self.world.lock(), self.attached.lock());
        thread.shared.context.store(ptr::from_ref(thread).cast_mut(), Relaxed);
        attached.push(Attached(thread.into()));
        thread
    }

    /// # Safety
    /// No reference to the context is used afterwards.
    pub(super) unsafe fn deregister(&self, thread: &Thread) {
        thread.set_object(None);
        thread.become_safe();
        let (_world, mut attached) = (self.world.lock(), self.attached.lock());
        vm().heap.retire_mutator(&thread.mutator);
        attached.retain(|&other| other != Attached(thread.into()));
        self.detached.lock().push(thread.shared.clone());
        let context = thread.shared.context.swap(ptr::null_mut(), Relaxed);
        drop(attached);
        // SAFETY: `register` made the box, and no other thread can find it now.
        drop(unsafe { Box::from_raw(context) });
    }

    fn record(&self, name: &str, requested: Instant, reached: Instant) {
        let (ended, wait) = (Instant::now(), reached - requested);
        let mut totals = self.totals.lock();
        let since_last = requested - totals.last_end.replace(ended).unwrap_or(vm().started);
        totals.count += 1;
        totals.wait += wait;
        totals.longest_wait = totals.longest_wait.max(wait);
        drop(totals);
        let [since_last, wait, at, total] =
            [since_last, wait, ended - reached, ended - requested].map(|it| it.as_nanos());
        vm().heap.log_info(
            "safepoint",
            format_args!(
                "Safepoint \"{name}\", Time since last: {since_last} ns, Reaching safepoint: {wait} ns, \
                 At safepoint: {at} ns, Total: {total} ns"
            ),
        );
    }
}

impl SafepointTotals {
    pub fn now() -> SafepointTotals {
        *vm().threads.totals.lock()
    }
}

impl SharedThread {
    /// Every attached thread.
    pub fn all() -> Vec<Arc<SharedThread>> {
        // SAFETY: a context in the list is not freed while its lock is held, and this field never changes.
        vm().threads.attached.lock().iter().map(|thread| unsafe { (*thread.0.as_ptr()).shared.clone() }).collect()
    }

    /// About how many bytes the thread has allocated. None once it has detached.
    pub fn allocated_bytes(&self) -> Option<u64> {
        self.with_context(|thread| thread.mutator.allocated_bytes())
    }

    /// Whether a debugger has suspended the thread.
    pub fn is_held(&self) -> bool {
        self.with_context(Thread::is_held) == Some(true)
    }

    /// Undoes [`Thread::hold`], and says whether the thread was held.
    pub fn let_go(&self) -> bool {
        self.with_context(|thread| thread.clear(HELD) & HELD != 0) == Some(true)
    }

    /// `read` uses only what any thread may.
    fn with_context<T>(&self, read: impl FnOnce(&Thread) -> T) -> Option<T> {
        let _attached = vm().threads.attached.lock();
        // SAFETY: as above.
        unsafe { self.context.load(Relaxed).as_ref() }.map(read)
    }
}

impl Thread {
    #[inline]
    pub fn is_running(&self) -> bool {
        self.state.load(Relaxed) & SAFE == 0
    }

    #[inline]
    pub fn is_held(&self) -> bool {
        self.state.load(SeqCst) & HELD != 0
    }

    /// Keeps this thread, which is not the caller, from running after the pause. It keeps its frames as they are.
    pub fn hold(&self, _: &Stopped) {
        assert!(!Thread::current().is_some_and(|caller| ptr::eq(caller, self)), "it would keep all pauses out");
        self.state.fetch_or(HELD, SeqCst);
        crate::monitor::pass_turn(&self.shared);
    }

    /// Waits until another thread lets the caller go.
    pub fn hold_self(&self) {
        self.blocking(|| self.state.fetch_or(HELD, SeqCst));
    }

    #[inline(always)]
    pub(crate) fn must_stop(&self) -> bool {
        self.state.load(Relaxed) != 0
    }

    /// Whether `countdown` is zero or a pause is waiting, in one comparison.
    #[inline(always)]
    pub(crate) fn is_due_or_must_stop(&self, countdown: u8) -> bool {
        u32::from(countdown) <= self.state.load(Relaxed)
    }

    #[inline]
    pub(crate) fn become_safe(&self) {
        debug_assert!(self.is_running());
        let stop: u32;
        // SAFETY: on x86-64 any store is a release. It is assembly because Rust's atomics may not differ in size from
        // those that they race with.
        unsafe {
            asm!(
                "mov byte ptr [{state} + 1], 1", "movzx {stop:e}, byte ptr [{state}]",
                state = in(reg) self.state.as_ptr(),
                stop = lateout(reg) stop,
                options(nostack, preserves_flags),
            );
        }
        if stop != 0 {
            futex::wake_all(&self.state);
        }
    }

    #[inline]
    pub(crate) fn become_running(&self) {
        if STOPPERS_FENCE.load(Acquire) {
            let others: u32;
            // SAFETY: as for `become_safe`. `HELD` is set before `STOP` is cleared, so they are read the other way round.
            unsafe {
                asm!(
                    "mov byte ptr [{state} + 1], 0", "movzx {others:e}, byte ptr [{state}]",
                    "or {others:l}, byte ptr [{state} + 2]",
                    state = in(reg) self.state.as_ptr(),
                    others = out(reg) others,
                    options(nostack),
                );
            }
            if others == 0 {
                return;
            }
            self.become_safe();
        }
        if self.state.compare_exchange(SAFE, 0, SeqCst, SeqCst).is_err() {
            self.wait_for_pause_to_end();
        }
    }

    /// For a stub that has cleared `SAFE`, and found that it may not run.
    pub(crate) extern "C" fn step_back_and_wait(&self) {
        self.become_safe();
        self.wait_for_pause_to_end();
    }

    #[cold]
    pub(crate) extern "C" fn wait_for_pause_to_end(&self) {
        let advance = |state| Some(if state == SAFE { 0 } else { state | WAITING });
        if self.state.fetch_update(SeqCst, SeqCst, advance) == Ok(SAFE) {
            return;
        }
        while let state = self.state.load(SeqCst)
            && state & WAITING != 0
        {
            futex::wait(&self.state, state, None);
        }
    }

    fn wait_until_safe(&self) {
        let mut spins = 0;
        while self.state.load(SeqCst) & SAFE == 0 {
            spins += 1;
            match spins < SPINS_BEFORE_SLEEP {
                true => std::hint::spin_loop(),
                false => futex::wait(&self.state, STOP, Some(LONGEST_SLEEP)),
            }
        }
    }

    /// Takes away `STOP` or `HELD`, lets the thread run if it waits for nothing else, and returns its former state.
    fn clear(&self, reason: u32) -> u32 {
        let is_free = |state: u32| state & !reason == SAFE | WAITING;
        let release = |state| Some(if is_free(state) { 0 } else { state & !reason });
        let (Ok(before) | Err(before)) = self.state.fetch_update(SeqCst, SeqCst, release);
        if is_free(before) {
            futex::wake_all(&self.state);
        }
        before
    }
}
