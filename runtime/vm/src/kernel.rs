//! Kernels: Rust versions of library methods, which both the interpreter and compiled code prefer to the bytecode.
//!
//! A kernel never reaches a safepoint and never throws. Where the method would throw, or its arguments are unusual,
//! the kernel declines, having changed nothing that the bytecode would not, and the bytecode runs instead.

use crate::{Method, Type};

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

    pub(crate) fn is_for(&self, method: &Method) -> bool {
        self.name.as_bytes().strip_prefix(&**method.name()) == Some(method.descriptor())
    }

    /// The word by which a kernel declines, for a method with this result type. No kernel has null to give.
    #[inline(always)]
    pub fn declined(result: Type) -> u64 {
        if result == Type::Reference { 0 } else { Kernel::DECLINED }
    }
}
