//! Threads. Each Java thread is an OS thread with a [`Thread`], which only that thread uses, except where a field or
//! method says otherwise and while the world is stopped.

mod anchor;
mod frames;
mod futex;
mod local_handles;
mod orders;
mod parking;
mod safepoint;
mod stacks;

use std::cell::Cell;
use std::io;
use std::ptr::null;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

pub(crate) use anchor::{Anchor, AnchorKind};
pub use frames::JavaFrame;
use heap::{Mutator, header};
pub use local_handles::{LocalHandles, LocalsMark};
pub(crate) use parking::Event;
pub use safepoint::{Stopped, stop_the_world};

use crate::interpreter::Frame;
use crate::monitor::LockStack;
use crate::{ObjRef, Thrown, compiled, vm};

thread_local! {
    static CURRENT: Cell<Option<&'static Thread>> = const { Cell::new(None) };
}

/// Compiled code reaches some of the fields, at the offsets in [`compiled::abi`].
#[repr(C)]
pub struct Thread {
    /// Zero while the thread runs and no pause is waiting for it. Shared; see `safepoint`.
    pub(crate) state: AtomicU32,
    /// Compiled code must not take the native stack below this.
    pub(crate) stack_limit: Cell<usize>,
    /// This and the mutator come early, so that short displacements reach them.
    pub compiled: compiled::ThreadState,
    pub mutator: Mutator,
    /// The youngest anchor.
    pub(crate) anchor: Cell<*const Anchor>,
    /// The pending exception.
    pub exception: Cell<Option<ObjRef>>,
    /// The `java.lang.Thread`.
    pub object: Cell<Option<ObjRef>>,
    pub locks: LockStack,
    /// The youngest interpreter frame, as of the last time that the interpreter called out.
    pub(crate) frame: Cell<Frame>,
    /// No interpreter frame starts above this.
    pub(crate) frame_limit: Cell<usize>,
    /// For `ScopedValue`.
    pub scoped_value_cache: Cell<Option<ObjRef>>,
    /// The object that the thread waits on or waits to lock.
    pub blocked_on: Cell<Option<ObjRef>>,
    pub locals: LocalHandles,
    /// The host's own word.
    pub host_data: Cell<usize>,
    /// Unique for the life of the process.
    pub id: u64,
    pub os_id: libc::pid_t,
    pub(crate) making_out_of_memory: Cell<bool>,
    stacks: stacks::Stacks,
    orders: orders::Orders,
    hash_state: Cell<u32>,
    /// `LockSupport`'s permit. Shared.
    permit: Event,
    /// Ends a sleep or a wait for a monitor. Shared.
    pub(crate) wake_up: Event,
}

// SAFETY: other threads use only the shared fields, or the rest while this thread is stopped.
unsafe impl Sync for Thread {}
// SAFETY: as above; a detached thread's record is freed by whichever thread next stops the world.
unsafe impl Send for Thread {}

/// The values of the library's `threadStatus` field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i32)]
pub enum ThreadStatus {
    Runnable = 0x5,
    Sleeping = 0xE1,
    Waiting = 0x191,
    TimedWaiting = 0x1A1,
    Parked = 0x291,
    TimedParked = 0x2A1,
    Blocked = 0x401,
    Terminated = 0x2,
}

impl Thread {
    /// Makes the calling OS thread a running thread of the VM, with `stack_size` bytes for Java frames. Start the OS
    /// thread with [`native_stack_size`](Thread::native_stack_size) of that.
    pub fn attach(stack_size: usize) -> io::Result<&'static Thread> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        let id = NEXT_ID.fetch_add(1, Relaxed);
        let stacks = stacks::Stacks::new(stack_size)?;
        let thread = safepoint::register(Thread {
            state: AtomicU32::new(0),
            stack_limit: Cell::new(stacks.native_limit()),
            mutator: vm().heap.new_mutator(),
            anchor: Cell::new(null()),
            exception: Cell::new(None),
            object: Cell::new(None),
            locks: LockStack::new(stacks.lock_area()),
            compiled: Default::default(),
            frame: Cell::new(Frame::bottom(stacks.frame_area())),
            frame_limit: Cell::new(stacks.frame_limit()),
            scoped_value_cache: Cell::new(None),
            blocked_on: Cell::new(None),
            locals: LocalHandles::default(),
            host_data: Cell::new(0),
            id,
            // SAFETY: it has no preconditions.
            os_id: unsafe { libc::gettid() },
            making_out_of_memory: Cell::new(false),
            stacks,
            orders: Default::default(),
            hash_state: Cell::new((id as u32).wrapping_mul(0x9E37_79B9) | 1),
            permit: Event::default(),
            wake_up: Event::default(),
        });
        CURRENT.set(Some(thread));
        Ok(thread)
    }

    /// Releases the thread's monitors and leaves the VM. The thread is running, and has no Java frames.
    ///
    /// The record stays readable until the next pause, so a running thread that has just read a pointer to it, from
    /// a `java.lang.Thread` or [`Thread::all`], may still use the shared methods.
    pub fn detach(&'static self) {
        crate::monitor::release_all(self);
        CURRENT.set(None);
        safepoint::deregister(self);
    }

    #[inline]
    pub fn current() -> Option<&'static Thread> {
        CURRENT.get()
    }

    #[inline]
    pub fn exception(&self) -> Option<ObjRef> {
        self.exception.get()
    }

    #[inline]
    pub fn take_exception(&self) -> Option<ObjRef> {
        self.exception.take()
    }

    #[inline]
    pub fn throw_object(&self, exception: ObjRef) -> Thrown {
        self.exception.set(Some(exception));
        Thrown
    }

    /// `System.identityHashCode`.
    #[inline]
    pub fn identity_hash(&self, object: ObjRef) -> i32 {
        let hash_in = |word: u64| (word >> header::HASH_SHIFT & header::HASH_MASK) as i32;
        let mut word = object.header().load(Relaxed);
        while hash_in(word) == 0 {
            let hashed = word | (u64::from(self.next_random()) & header::HASH_MASK) << header::HASH_SHIFT;
            word = object.header().compare_exchange(word, hashed, Relaxed, Relaxed).map_or_else(|now| now, |_| hashed);
        }
        hash_in(word)
    }

    fn next_random(&self) -> u32 {
        let mut state = self.hash_state.get();
        state ^= state << 13;
        state ^= state >> 17;
        state ^= state << 5;
        self.hash_state.set(state);
        state
    }

    pub(crate) fn set_status(&self, status: ThreadStatus) {
        if self.object.get().is_some() {
            vm().host.set_thread_status(self, status);
        }
    }
}
