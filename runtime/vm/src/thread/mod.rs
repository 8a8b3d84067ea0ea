//! Threads. A Java thread is three things:
//!
//! | Type | Holds | Who uses it |
//! |---|---|---|
//! | [`Thread`] | The execution context: stacks, anchors, locks, handles, the allocation buffer | Itself, or whoever has [`Stopped`] it |
//! | [`SharedThread`] | Its identity, and the means to wake it and give it orders | Any thread |
//! | [`OsThread`] | The kernel's thread that runs the context | Any thread |

mod anchor;
mod bulk;
mod exact;
mod frames;
mod futex;
mod local_handles;
mod orders;
mod os;
mod parking;
mod safepoint;
mod shared;
mod stacks;
mod stress;
pub mod watch;

use std::cell::{Cell, RefCell};
use std::io;
use std::ptr::null;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

pub(crate) use anchor::{Anchor, AnchorKind, StubUse};
pub(crate) use bulk::Bulk;
pub use bulk::{MOST_BYTES_AT_ONCE, MOST_REFERENCES_AT_ONCE};
pub use exact::Exact;
pub(crate) use frames::Run;
pub use frames::{JavaFrame, Stack};
use heap::{Mutator, header};
pub use local_handles::{LocalHandles, LocalsMark};
pub use os::OsThread;
pub(crate) use parking::Event;
pub(crate) use safepoint::{SAFE, STOPPERS_FENCE, Threads, expect_calls_of_c, stop_without_pinning};
pub use safepoint::{SafepointTotals, Stopped, stop_the_world};
pub use shared::{Contention, SharedThread};

use crate::interpreter::Frame;
use crate::monitor::LockStack;
use crate::{ClassId, ObjRef, Thrown, compiled, vm};

/// An execution context. It is neither `Send` nor `Sync`. Compiled code finds it in `r15`, and reaches some of its
/// fields at the offsets in [`compiled::abi`].
#[repr(C)]
pub struct Thread {
    /// Says who may use the rest: zero while the thread runs and no pause is waiting for it. See `safepoint`.
    pub(crate) state: AtomicU32,
    /// `-XX:+StressGCAtTransitions`.
    is_stressed: bool,
    pub(crate) making_out_of_memory: Cell<bool>,
    /// Since it last caught an exception.
    pub(crate) has_run_out: Cell<bool>,
    pub(crate) bulk: Cell<Bulk>,
    /// Compiled code must not take the native stack below this.
    pub(crate) stack_limit: Cell<usize>,
    /// The pending exception.
    pub exception: Cell<Option<ObjRef>>,
    /// `Thread.currentThread`: that object, or the virtual thread that is mounted.
    pub current_object: Cell<Option<ObjRef>>,
    /// All up to the start of the mutator is in reach of a short displacement.
    pub compiled: compiled::ThreadState,
    pub mutator: Mutator,
    /// The youngest anchor.
    pub(crate) anchor: Cell<*const Anchor>,
    /// A copy of the shared one, which compiled code reads in one step.
    pub(crate) object: Cell<Option<ObjRef>>,
    pub shared: Arc<SharedThread>,
    pub locks: LockStack,
    /// The youngest interpreter frame, as of the last time that the interpreter called out.
    pub(crate) frame: Cell<Frame>,
    /// A call whose frame starts above this takes the slow path. It is `frame_limit`, or zero to see every call.
    pub(crate) call_limit: Cell<usize>,
    /// No interpreter frame starts above this.
    pub(crate) frame_limit: Cell<usize>,
    /// For `ScopedValue`.
    pub scoped_value_cache: Cell<Option<ObjRef>>,
    /// What another thread has ordered this one to throw.
    ordered_exception: Cell<Option<ObjRef>>,
    pub locals: LocalHandles,
    /// The host's own word: the thread's `JNIEnv *`.
    pub host_data: Cell<usize>,
    /// The classes whose supertypes the thread is loading: each loader's address, and the name.
    pub(crate) awaiting_supertypes: RefCell<Vec<(usize, Vec<u8>)>>,
    /// The checks of package access that the thread is in: the user, and the class that it names.
    pub(crate) package_checks: RefCell<Vec<(ClassId, ClassId)>>,
    pub(crate) watch: watch::Watch,
    pub(crate) retained: crate::retained::RetainedGroups,
    pub(crate) carrier: crate::continuation::Carrier,
    stacks: stacks::Stacks,
    pub(crate) hash_state: Cell<u32>,
}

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
        let os = OsThread::calling()?;
        let stacks = stacks::Stacks::new(os.stack.clone(), stack_size)?;
        let thread = vm().threads.register(Thread::new(SharedThread::new(os), stacks));
        os::mount(Some(thread));
        Ok(thread)
    }

    fn new(shared: SharedThread, stacks: stacks::Stacks) -> Thread {
        Thread {
            state: AtomicU32::new(0),
            is_stressed: vm().options.collect_at_transitions,
            making_out_of_memory: Cell::new(false),
            has_run_out: Cell::new(false),
            retained: Default::default(),
            bulk: Cell::new(Bulk::Refused),
            stack_limit: Cell::new(stacks.native_limit()),
            compiled: Default::default(),
            mutator: vm().heap.new_mutator(),
            anchor: Cell::new(null()),
            exception: Cell::new(None),
            object: Cell::new(None),
            current_object: Cell::new(None),
            locks: LockStack::new(stacks.lock_area()),
            frame: Cell::new(Frame::bottom(stacks.frame_area())),
            call_limit: Cell::new(stacks.frame_limit()),
            frame_limit: Cell::new(stacks.frame_limit()),
            scoped_value_cache: Cell::new(None),
            ordered_exception: Cell::new(None),
            locals: LocalHandles::default(),
            host_data: Cell::new(0),
            awaiting_supertypes: RefCell::default(),
            package_checks: RefCell::default(),
            watch: Default::default(),
            carrier: Default::default(),
            stacks,
            hash_state: Cell::new((shared.id as u32).wrapping_mul(0x9E37_79B9) | 1),
            shared: Arc::new(shared),
        }
    }

    /// Releases the thread's monitors and leaves the VM.
    ///
    /// # Safety
    /// The thread is running and has no Java frames, and no reference to it is used afterwards.
    pub unsafe fn detach(&self) {
        crate::monitor::release_all(self);
        os::mount(None);
        // SAFETY: the caller's promise.
        unsafe { vm().threads.deregister(self) };
    }

    /// The context that the calling OS thread runs.
    #[inline]
    pub fn current() -> Option<&'static Thread> {
        os::mounted()
    }

    /// The `java.lang.Thread` of the platform thread.
    #[inline]
    pub fn object(&self) -> Option<ObjRef> {
        self.object.get()
    }

    pub fn set_object(&self, object: Option<ObjRef>) {
        self.object.set(object);
        self.current_object.set(object);
        self.shared.object.set(object);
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
        Thread::hash_or(object, || self.next_random())
    }

    /// The object's identity hash, which comes from `new` if it has none yet.
    #[inline(always)]
    pub(crate) fn hash_or(object: ObjRef, new: impl Fn() -> u32) -> i32 {
        let hash_in = |word: u64| (word >> header::HASH_SHIFT & header::HASH_MASK) as i32;
        let mut word = object.header().load(Relaxed);
        while hash_in(word) == 0 {
            let hashed = word | (u64::from(new()) & header::HASH_MASK) << header::HASH_SHIFT;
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
}
