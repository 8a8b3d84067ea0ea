//! Continuations, on which the library builds virtual threads.
//!
//! A continuation runs on the stacks of the thread that calls [`run`], its *carrier*.
//!
//! 1. To suspend it, `freeze` copies the Java frames above that call into two arrays on the heap (`chunk`): one for the
//!    words and one for the references. It then jumps back into [`run`], past the Rust frames that lie between the tiers.
//!    Those own nothing: any other Rust frame has an anchor that *pins* the continuation to its carrier.
//! 2. To go on, `thaw` copies each run of frames back, oldest first, and under each puts a Rust frame that does what the
//!    lost one had left to do.
//!
//! So a suspended continuation is ordinary data. No pause looks for it, and it dies if nothing refers to it. Its
//! references include a *keeper* for each frame's class or compiled code, which is not freed while that lives. Code that
//! has become invalid meanwhile deoptimizes once it is thawed.

mod chunk;
mod freeze;
mod switch;
mod thaw;

use std::cell::{Cell, RefCell};
use std::ptr::null;

pub(crate) use freeze::{Prepared, prepare};

use crate::interpreter::{self, Frame};
use crate::{Anchor, AnchorKind, Exact, Handle, KnownMethod, ObjRef, Result, Stack, Thread, Thrown, error};

const CONTINUATION: &str = "jdk/internal/vm/Continuation";

#[derive(Clone, Copy)]
pub struct Kind {
    pub is_virtual_thread: bool,
    /// Whether it takes its monitors along. Otherwise they pin it.
    pub moves_monitors: bool,
}

/// Why a continuation cannot be suspended, by the library's numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pinned {
    CriticalSection = 2,
    Native = 3,
    Monitor = 4,
}

/// A call of [`run`]. Its anchor's `fp` is its address.
struct Entry {
    continuation: Handle,
    kind: Kind,
    /// The carrier's youngest interpreter frame, and the height of its lock stack.
    frame: Frame,
    lock_height: u32,
    pins: Cell<u32>,
    landing: switch::Landing,
}

/// A thread's part in running continuations.
pub(crate) struct Carrier {
    innermost: Cell<*const Entry>,
    image: RefCell<chunk::Image>,
    maps: RefCell<crate::compiled::RecentMaps>,
}

impl Default for Carrier {
    fn default() -> Carrier {
        Carrier { innermost: Cell::new(null()), image: RefCell::default(), maps: RefCell::default() }
    }
}

fn innermost(thread: &Thread) -> Option<&Entry> {
    // SAFETY: `run` unlinks its entry before it returns.
    unsafe { thread.carrier.innermost.get().as_ref() }
}

/// The youngest interpreter frame and the height of the lock stack, below the anchor that starts a continuation.
pub(crate) fn carrier_of(anchor: &Anchor) -> (Frame, u32) {
    assert!(matches!(anchor.kind, AnchorKind::Entered | AnchorKind::Mounted));
    // SAFETY: the entry outlasts its anchor.
    let entry = unsafe { &*(anchor.fp as *const Entry) };
    (entry.frame, entry.lock_height)
}

impl Entry {
    fn continuation(&self) -> ObjRef {
        self.continuation.get().expect("the handle is the entry's")
    }
}

/// Runs a `jdk.internal.vm.Continuation` until it ends or is suspended.
pub fn run(thread: &Exact, continuation: ObjRef, kind: Kind) -> Result<()> {
    static ENTER: KnownMethod = KnownMethod::new(CONTINUATION, "enter", "(Ljdk/internal/vm/Continuation;Z)V");
    thread.locals.scope(|| {
        let entry = Entry {
            continuation: thread.locals.push(Some(continuation)),
            kind,
            frame: thread.frame.get(),
            lock_height: thread.locks.height(),
            pins: Cell::new(0),
            landing: Default::default(),
        };
        let enter = ENTER.get(thread)?;
        crate::compiled::spare_frozen_frames_their_traps();
        let kind = if kind.is_virtual_thread { AnchorKind::Mounted } else { AnchorKind::Entered };
        let outer = thread.carrier.innermost.replace(&entry);
        thread.with_anchor(&mut Anchor { fp: (&raw const entry).expose_provenance(), ..Anchor::new(kind) }, || {
            entry.landing.call(&mut || match chunk::Chunk::of(entry.continuation()) {
                Some(chunk) => thaw::thaw(thread, chunk),
                // SAFETY: these are the method's two arguments.
                None => _ = unsafe { interpreter::enter(thread, enter, [entry.continuation().word(), 0].as_ptr()) },
            })
        });
        thread.frame.set(entry.frame);
        thread.carrier.innermost.set(outer);
        thread.exception().map_or(Ok(()), |_| Err(Thrown))
    })
}

/// For a native method: suspends the innermost continuation. When that goes on, the method returns zero.
pub fn suspend(thread: &Exact) -> Result<Pinned> {
    match prepare(thread)? {
        Ok(prepared) => prepared.suspend(None),
        Err(pinned) => Ok(pinned),
    }
}

/// For a native method: why [`suspend`] would fail.
pub fn pinned(thread: &Thread) -> Option<Pinned> {
    freeze::obstacle(thread, innermost(thread)?)
}

/// Keeps the innermost continuation, if there is one, on its carrier until [`unpin`].
pub fn pin(thread: &Thread) -> Result<()> {
    change_pins(thread, 1, "pin overflow")
}

pub fn unpin(thread: &Thread) -> Result<()> {
    change_pins(thread, -1, "pin underflow")
}

fn change_pins(thread: &Thread, change: i32, problem: &str) -> Result<()> {
    let Some(entry) = innermost(thread) else { return Ok(()) };
    let pins = entry.pins.get().checked_add_signed(change);
    pins.map(|pins| entry.pins.set(pins)).ok_or_else(|| thread.throw(error::ILLEGAL_STATE, problem))
}

/// Whether the thread has frames of a virtual thread.
pub fn is_mounted(thread: &Thread) -> bool {
    thread.anchors().any(|anchor| anchor.kind == AnchorKind::Mounted)
}

/// Whether the thread carries a virtual thread that would unmount to wait for a monitor.
#[inline]
pub(crate) fn unmounts_for_monitors(thread: &Thread) -> bool {
    innermost(thread)
        .is_some_and(|entry| entry.kind.is_virtual_thread && entry.kind.moves_monitors && entry.pins.get() == 0)
}

/// The frames of a continuation that no thread runs or is about to.
pub fn stack_of(continuation: ObjRef) -> Stack {
    chunk::Chunk::of(continuation).map(thaw::inspect).unwrap_or_default()
}
