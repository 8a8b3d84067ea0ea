//! A thread's three stacks and their limits: the native one, the interpreter's, and the lock stack.
//!
//! Past each limit lie, in order: a reserve for `@ReservedStackAccess` methods, spare room in which to construct the
//! `StackOverflowError`, and room that only Rust and C code use.

use std::arch::asm;
use std::io;
use std::ops::Range;

use memmap2::{MmapMut, MmapOptions};

use super::Thread;
use crate::Result;
use crate::interpreter::MAX_FRAME_BYTES;

const RESERVE: usize = 16 << 10;
const SPARE: usize = 64 << 10;
const FOREIGN: usize = 176 << 10;
/// The least room for Java frames, whatever is asked for.
const SMALLEST: usize = 128 << 10;
/// The most room for the interpreter's frames.
const LARGEST: usize = 1 << 30;
/// A call between interpreted and compiled code takes more native stack than a frame of either.
const NATIVE_FACTOR: usize = 2;

pub(super) struct Stacks {
    native: Range<usize>,
    /// The start of the interpreter's stack. The lock stack follows it.
    start: usize,
    size: usize,
    _memory: MmapMut,
}

impl Stacks {
    pub(super) fn new(native: Range<usize>, size: usize) -> io::Result<Stacks> {
        let size = size.clamp(SMALLEST, LARGEST).next_multiple_of(4096);
        let mut memory = MmapOptions::new().len(frame_area_size(size) + size).no_reserve_swap().map_anon()?;
        let start = memory.as_mut_ptr() as usize;
        Ok(Stacks { native, start, size, _memory: memory })
    }

    pub(super) fn native_base(&self) -> usize {
        self.native.end
    }

    pub(super) fn native_limit(&self) -> usize {
        // A thread that C code started may have a small stack; then the zones shrink in proportion.
        self.native.start + (RESERVE + SPARE + FOREIGN).min(self.native.len() / 4 * 3)
    }

    pub(super) fn frame_area(&self) -> *mut u64 {
        self.start as *mut u64
    }

    pub(super) fn frame_limit(&self) -> usize {
        self.start + self.size
    }

    pub(super) fn lock_area(&self) -> Range<*mut u64> {
        let start = self.start + frame_area_size(self.size);
        start as *mut u64..(start + self.size) as *mut u64
    }
}

/// Past the spare room there is space for four of the largest frames: the one that overflowed, the last that passes the
/// moved limit, its callee, which is written before it is checked, and what deoptimization pushes at once.
fn frame_area_size(size: usize) -> usize {
    size + RESERVE + SPARE + 4 * MAX_FRAME_BYTES
}

impl Thread {
    /// The size of OS stack for a thread with `stack_size` bytes for Java frames. It is never less than that, so the
    /// system refuses an absurd size, as it does for `java`.
    pub fn native_stack_size(stack_size: usize) -> usize {
        (stack_size.clamp(SMALLEST, LARGEST) * NATIVE_FACTOR + RESERVE + SPARE + FOREIGN).max(stack_size)
    }

    #[inline(always)]
    pub(crate) fn stack_pointer() -> usize {
        let pointer;
        // SAFETY: it only reads a register.
        unsafe { asm!("mov {}, rsp", out(reg) pointer, options(nomem, nostack, preserves_flags)) };
        pointer
    }

    /// Throws `StackOverflowError` if the native stack is used up. Rust code that recurses as deep as its input asks
    /// calls this.
    #[inline]
    pub fn check_stack(&self) -> Result<()> {
        if Thread::stack_pointer() < self.stack_limit.get() { self.stack_exhausted() } else { Ok(()) }
    }

    pub(crate) fn stacks_are_within_reserve(&self) -> bool {
        Thread::stack_pointer() > self.stacks.native_limit() - RESERVE
            && self.frame.get().end() < self.stacks.frame_limit() + RESERVE
    }

    pub(crate) fn is_using_spare_stack(&self) -> bool {
        self.frame_limit.get() != self.stacks.frame_limit()
    }

    pub(super) fn set_frame_limit(&self, limit: usize) {
        self.frame_limit.set(limit);
        self.call_limit.set(if self.watch.sees_calls() { 0 } else { limit });
    }

    /// Runs `body` with the limits moved past the spare room, unless they are there already.
    pub(crate) fn with_spare_stack<T>(&self, body: impl FnOnce() -> T) -> Option<T> {
        let (native_limit, frame_limit) = (self.stacks.native_limit(), self.stacks.frame_limit());
        if self.is_using_spare_stack() {
            return None;
        }
        self.stack_limit.set(native_limit - (RESERVE + SPARE).min((native_limit - self.stacks.native.start) / 2));
        self.set_frame_limit(frame_limit + RESERVE + SPARE + MAX_FRAME_BYTES);
        let result = body();
        self.stack_limit.set(native_limit);
        self.compiled.request_stop();
        self.set_frame_limit(frame_limit);
        Some(result)
    }
}
