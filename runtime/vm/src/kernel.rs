//! Kernels: Rust versions of library methods, which both the interpreter and compiled code prefer to the bytecode.
//!
//! A kernel never throws. Where the method would throw, or its arguments are unusual, the kernel declines, having
//! changed nothing that the bytecode would not, and the bytecode runs instead.
//!
//! Both tiers call it as a leaf, which never reaches a safepoint, so it declines long work too. The interpreter then
//! calls it once more, and this time it does that work [`at_length`](Kernel::at_length).

use crate::thread::Bulk;
use crate::{Exact, Method, Thread, Type};

pub struct Kernel {
    /// The method's name and descriptor.
    pub name: &'static str,
    /// Takes the address of the argument words.
    pub run: unsafe fn(*const u64) -> u64,
    /// The same as an `extern "C"` function, with an integer parameter for each word.
    pub leaf: *const (),
    pub effect: Effect,
}

// SAFETY: the pointer is a function's address.
unsafe impl Sync for Kernel {}

/// What a kernel does besides giving its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Nothing: it depends on its argument words alone, and never declines.
    None,
    Reads,
    /// It reads, and writes arrays of this primitive type.
    Writes(Type),
    /// It reads, and writes primitive arrays and fields.
    WritesAnything,
}

impl Kernel {
    /// An `int` comes with its sign extended, so never looks like this.
    pub const DECLINED: u64 = 1 << 63;

    /// Runs `work` as [`Thread::bulk`] does, or gives `None` in a leaf.
    #[cold]
    #[inline(never)]
    pub fn at_length<T>(work: impl FnOnce() -> T) -> Option<T> {
        Thread::current().filter(|thread| thread.bulk.get() == Bulk::Allowed).map(|thread| thread.at_length(work))
    }

    /// # Safety
    /// As for `run`, and the words are roots.
    pub(crate) unsafe fn run_allowing_pauses(&self, thread: &Exact, words: *const u64) -> u64 {
        thread.bulk.set(Bulk::Allowed);
        // SAFETY: the caller's promise.
        let word = unsafe { (self.run)(words) };
        thread.bulk.set(Bulk::Refused);
        word
    }

    pub(crate) fn is_for(&self, method: &Method) -> bool {
        self.name.as_bytes().strip_prefix(&**method.name()) == Some(method.descriptor())
    }

    /// The word by which a kernel declines, for a method with this result type. No kernel has null to give.
    #[inline(always)]
    pub fn declined(result: Type) -> u64 {
        if result == Type::Reference { 0 } else { Kernel::DECLINED }
    }
}
