//! Anchors divide a thread's native stack into runs that the collector treats alike.
//!
//! ```text
//! Interpreted | slow path (Rust) | Pinning | Interpreted | compiled frames | Compiled | helper (Rust) | Pinning
//!              <-conservative->                           <-by stack maps->           <-conservative->
//! ```
//!
//! Rust frames are scanned only between a `Pinning` anchor and the next older anchor. Where no `Pinning` anchor is
//! pushed they are not scanned at all, so that a stale word in them keeps nothing alive.

use std::arch::asm;
use std::ptr::null;

use super::{Exact, Thread};
use crate::Method;

/// A record on the native stack.
pub(crate) struct Anchor {
    pub previous: *const Anchor,
    pub kind: AnchorKind,
    pub stub_use: StubUse,
    /// For `Compiled`: the frame pointer of the stub that compiled code called. For `Interpreted`: the youngest
    /// interpreter frame outside the activation.
    pub fp: usize,
    /// For `Compiled`: the method whose arguments that stub holds, if they are roots.
    pub callee: Option<&'static Method>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub(crate) enum AnchorKind {
    /// Starts an activation of the interpreter.
    Interpreted,
    /// Ends a run of compiled frames.
    Compiled,
    /// Ends a run of Rust frames that may hold references.
    Pinning,
    /// Ends a run of C frames, which hold no reference, but keep a continuation from being moved.
    Upcall,
    /// Starts a continuation.
    Entered,
    /// Starts the continuation of a virtual thread.
    Mounted,
}

/// What the stub of a `Compiled` anchor waits for, and so how it goes on in a continuation that has been moved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub(crate) enum StubUse {
    /// Something that pins a continuation.
    Other,
    /// A JNI function, which does too. The stub keeps the arguments in its own way.
    Jni,
    /// The result of an interpreted or native method.
    Call,
    /// That of the deoptimized frame whose place it has taken.
    Resume,
    /// That of a call from a detour.
    Detour,
    /// A monitor.
    Lock,
}

/// The callee-saved registers lie above the anchor, so in the range that is scanned.
#[repr(C)]
struct PinningAnchor {
    anchor: Anchor,
    registers: [usize; 6],
}

impl Anchor {
    #[inline(always)]
    pub fn new(kind: AnchorKind) -> Anchor {
        Anchor { previous: null(), kind, stub_use: StubUse::Other, fp: 0, callee: None }
    }
}

impl Thread {
    /// Runs `body` with `anchor` as the youngest.
    #[inline(always)]
    pub(crate) fn with_anchor<T>(&self, anchor: &mut Anchor, body: impl FnOnce() -> T) -> T {
        anchor.previous = self.anchor.get();
        self.anchor.set(anchor);
        let result = body();
        self.anchor.set(anchor.previous);
        result
    }

    /// Runs `body`, during which whatever the caller's Rust frames point to stays alive and in place.
    #[inline(never)]
    pub fn pinning<T>(&self, body: impl FnOnce(&Exact) -> T) -> T {
        let mut pinning = PinningAnchor { anchor: Anchor::new(AnchorKind::Pinning), registers: [0; 6] };
        // SAFETY: it writes only the six words of `registers`. A register that this function has already changed was
        // saved by its prologue, above the anchor.
        unsafe {
            asm!(
                "mov [{0}], rbx", "mov [{0} + 8], rbp", "mov [{0} + 16], r12",
                "mov [{0} + 24], r13", "mov [{0} + 32], r14", "mov [{0} + 40], r15",
                in(reg) pinning.registers.as_mut_ptr(),
                options(nostack, preserves_flags),
            );
        }
        // SAFETY: the caller's frames are beyond the anchor.
        let exact = unsafe { self.exact() };
        self.with_anchor(&mut pinning.anchor, || in_own_frame(|| body(exact)))
    }

    /// The anchors, youngest first. The thread is the caller, or stopped.
    pub(crate) fn anchors(&self) -> impl Iterator<Item = &Anchor> + Clone {
        // SAFETY: an anchor is unlinked before its frame is left.
        let follow = |anchor: *const Anchor| unsafe { anchor.as_ref() };
        std::iter::successors(follow(self.anchor.get()), move |anchor| follow(anchor.previous))
    }

    pub(crate) fn visit_conservative_words(&self, visit: &mut dyn FnMut(usize)) {
        for anchor in self.anchors().filter(|anchor| anchor.kind == AnchorKind::Pinning) {
            let start = std::ptr::from_ref(anchor) as usize;
            let end = if anchor.previous.is_null() { self.stacks.native_base() } else { anchor.previous as usize };
            for address in (start..end).step_by(size_of::<usize>()) {
                // SAFETY: the range is part of a stopped thread's stack.
                visit(unsafe { (address as *const usize).read_volatile() });
            }
        }
    }
}

/// Keeps anchors that `body` pushes out of the caller's frame, so that younger anchors are at lower addresses.
#[inline(never)]
fn in_own_frame<T>(body: impl FnOnce() -> T) -> T {
    body()
}
