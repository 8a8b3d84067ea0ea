//! Copying a continuation's frames back to a thread's stacks.

use std::sync::Arc;

use super::chunk::{Chunk, Reader, Run, RunKind, Summary};
use super::{Entry, innermost};
use crate::interpreter::{self, Frame};
use crate::monitor::{self, LockEntry};
use crate::thread::Run as Frames;
use crate::{Anchor, AnchorKind, Exact, Stack, Thread, compiled};

/// The most native stack that the Rust frames under one run take.
pub(super) const BYTES_PER_RUN: usize = 384;

/// Whether the frames would fit above this entry again.
pub(super) fn would_fit(thread: &Thread, entry: &Entry, summary: &Summary) -> bool {
    fits(thread, entry, summary, 0)
}

fn fits(thread: &Thread, entry: &Entry, summary: &Summary, allowance: usize) -> bool {
    entry.landing.stack_pointer() + allowance > thread.stack_limit.get() + summary.native_bytes as usize
        && entry.frame.end() + (summary.frame_bytes as usize) < thread.frame_limit.get() + allowance
        && thread.locks.has_room_at(entry.lock_height + summary.locks)
}

struct Thaw<'a> {
    thread: &'a Exact,
    chunk: Chunk,
    reader: Reader,
    summary: Summary,
    /// How much higher its monitors now lie on the lock stack.
    lock_shift: u32,
}

/// Runs the frames, and leaves an exception pending. There is no safepoint until all are in place.
pub(super) fn thaw(thread: &Exact, chunk: Chunk) {
    /// Carriers differ a little in depth.
    const ALLOWANCE: usize = 12 << 10;
    let (reader, summary) = chunk.read().expect("the library runs only a continuation that is suspended");
    let entry = innermost(thread).expect("the caller has made it");
    if fits(thread, entry, &summary, ALLOWANCE) {
        let lock_shift = entry.lock_height.wrapping_sub(summary.lock_height);
        Thaw { thread, chunk, reader, summary, lock_shift }.rest();
    } else {
        thread.throw_stack_overflow();
    }
}

impl Thaw<'_> {
    /// Puts back the runs that are left, and gives the result of the oldest.
    fn rest(&mut self) -> u64 {
        let Some(run) = self.reader.next_run() else { return self.finish() };
        let (thread, lock_shift) = (self.thread, self.lock_shift);
        // SAFETY: `fits` has found room on each stack, and each run goes back on the kind of stack that it came from.
        unsafe {
            match run.kind {
                RunKind::Locks => {
                    self.reader.copy(&run, thread.locks.extent_from(thread.locks.height()).end as *mut u64);
                    thread.locks.set_height(thread.locks.height() + self.summary.locks);
                    self.rest()
                }
                RunKind::Interpreted { is_locking } => interpreter::reenter(thread, is_locking, |to| {
                    self.reader.copy(&run, to);
                    let youngest = Frame::moved(run.address, to, run.youngest, thread.frame.get(), lock_shift);
                    thread.frame.set(youngest);
                    self.rest()
                }),
                RunKind::Compiled(stub_use) => compiled::reenter(thread, run.words as usize, &mut |to, caller| {
                    self.reader.copy(&run, to);
                    let anchor = Anchor { stub_use, ..run.anchor_at(to) };
                    compiled::go_on(thread, anchor, (run.address, to), caller, || self.rest())
                }),
            }
        }
    }

    #[inline(never)]
    fn finish(&mut self) -> u64 {
        self.chunk.empty(self.thread, &self.reader, &self.summary);
        if !self.summary.waiter.is_null() {
            // SAFETY: the chunk had this count, and is empty now.
            _ = monitor::resume(self.thread, unsafe { Arc::from_raw(self.summary.waiter) });
        }
        0
    }
}

impl Run {
    fn anchor_at(&self, start: *mut u64) -> Anchor {
        Anchor { fp: start.addr() + self.youngest as usize, callee: self.callee, ..Anchor::new(AnchorKind::Compiled) }
    }
}

/// Reads the frames from a copy.
pub(super) fn inspect(chunk: Chunk) -> Stack {
    let Some((mut reader, summary)) = chunk.read() else { return Stack::default() };
    let (mut copies, mut locks, mut bottom) = (Vec::new(), Vec::new(), [0; 8]);
    let (bottom, lock_shift) = (Frame::bottom(bottom.as_mut_ptr()), summary.lock_height.wrapping_neg());
    while let Some(run) = reader.next_run() {
        let mut copy = vec![0; run.words as usize];
        let (to, anchor) = (copy.as_mut_ptr(), run.anchor_at(copy.as_mut_ptr()));
        // SAFETY: the copy has room for the run, and outlasts its use.
        unsafe {
            reader.copy(&run, to);
            match run.kind {
                RunKind::Locks => {
                    let entries = std::slice::from_raw_parts(to.cast::<LockEntry>(), summary.locks as usize);
                    locks.extend(entries.iter().filter_map(|entry| entry.object));
                }
                RunKind::Interpreted { .. } => {
                    copies.push((Ok(Frame::moved(run.address, to, run.youngest, bottom, lock_shift)), copy));
                }
                RunKind::Compiled(_) => {
                    compiled::relink(&anchor, (run.address, to), [0; 2]);
                    copies.push((Err(anchor), copy));
                }
            }
        }
    }
    let runs =
        copies.iter().rev().map(|(run, _)| run.as_ref().map_or_else(Frames::Compiled, |&it| Frames::Interpreted(it)));
    // SAFETY: the chunk has a count of it.
    let mut stack = Stack::new(runs, &locks, unsafe { summary.waiter.as_ref() }.map(monitor::Unmounted::object));
    if summary.waiter.is_null() {
        stack.hide_youngest();
    }
    stack
}
