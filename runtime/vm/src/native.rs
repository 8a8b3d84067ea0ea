//! How a native method is called.

use std::cell::Cell;
use std::marker::PhantomData;

use crate::{Exact, Method, ObjRef, Result, Type};

/// A native method. It returns one word.
pub type NativeFn = fn(&Exact, &'static Method, Arguments) -> Result<u64>;

/// A word for each argument of a native method, the receiver first.
///
/// They are the slots of the method's own frame, which the collector keeps alive and rewrites. So after anything that
/// may collect, a reference that is read again is right even if it was not pinned.
#[derive(Clone, Copy)]
pub struct Arguments<'a> {
    method: &'static Method,
    words: *const Cell<u64>,
    frame: PhantomData<&'a [Cell<u64>]>,
}

impl<'a> Arguments<'a> {
    /// # Safety
    /// `words` are the arguments of a call of `method`, and are roots while the result is in use.
    #[inline(always)]
    pub(crate) unsafe fn new(method: &'static Method, words: *const u64) -> Arguments<'a> {
        Arguments { method, words: words.cast(), frame: PhantomData }
    }

    #[inline(always)]
    pub fn slots(self) -> &'a [Cell<u64>] {
        // SAFETY: `new` was promised a word for each argument.
        unsafe { std::slice::from_raw_parts(self.words, self.method.argument_count()) }
    }

    #[inline(always)]
    pub fn word(self, index: usize) -> u64 {
        self.slots()[index].get()
    }

    /// The argument, which the descriptor must say is a reference.
    pub fn reference(self, index: usize) -> Option<ObjRef> {
        assert_eq!(self.method.argument_types().nth(index), Some(Type::Reference), "in {}", self.method);
        // SAFETY: the word is a root.
        unsafe { ObjRef::from_word(self.word(index)) }
    }
}

/// Gives the calling function a frame pointer, so that a profiler's walk from a native method reaches its Java callers.
///
/// Rust has a switch only for all functions, which would slow the interpreter's handlers. A function that must align its
/// stack has one anyway.
#[inline(always)]
pub fn keep_frame_pointer() {
    #[repr(align(32))]
    struct Aligned {
        _byte: u8,
    }
    let local = std::mem::MaybeUninit::<Aligned>::uninit();
    // SAFETY: it is only a comment.
    unsafe { std::arch::asm!("/* {} */", in(reg) local.as_ptr(), options(readonly, nostack, preserves_flags)) };
}
