//! Work stealing for graph traversals.
//!
//! A worker pushes and pops on a private stack, with no atomic operation. While another is idle, it moves the older
//! half of that stack, which leads to the larger subgraphs, to its deque as one packet for anyone to steal.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::*};

use crossbeam_deque::{Steal, Stealer, Worker};
use parking_lot::{Mutex, MutexGuard};

use crate::REFERENCE_BYTES;
use crate::memory::{ADDRESS_LIMIT, Address};
use crate::workers::Backoff;

pub(crate) const TASKS_BETWEEN_OFFERS: usize = 128;
/// Longer runs of references are split, so that workers can share them.
const MAX_RUN_SLOTS: usize = 256;

/// An address, the length of the run of references there or zero, and whether it is in the old generation.
#[derive(Clone, Copy, Default)]
pub(crate) struct Task(usize);

impl Task {
    const LENGTH_SHIFT: u32 = ADDRESS_LIMIT.ilog2();
    /// Less than the longest array.
    const MAX_LENGTH: usize = usize::MAX >> Task::LENGTH_SHIFT;

    #[inline(always)]
    pub fn new(address: Address, run_length: usize, in_old: bool) -> Task {
        Task(address.0 | run_length << Task::LENGTH_SHIFT | usize::from(in_old))
    }

    #[inline(always)]
    pub fn parts(self) -> (Address, usize, bool) {
        (Address(self.0 & ((1 << Task::LENGTH_SHIFT) - 2)), self.0 >> Task::LENGTH_SHIFT, self.0 & 1 != 0)
    }
}

pub(crate) struct WorkList {
    deques: Box<[Mutex<Worker<Vec<Task>>>]>,
    stealers: Box<[Stealer<Vec<Task>>]>,
    /// Workers that hold tasks or may make some.
    busy: AtomicUsize,
    idle: AtomicUsize,
}

impl WorkList {
    pub fn new(workers: usize) -> WorkList {
        let deques: Vec<_> = (0..workers).map(|_| Worker::new_lifo()).collect();
        WorkList {
            stealers: deques.iter().map(Worker::stealer).collect(),
            deques: deques.into_iter().map(Mutex::new).collect(),
            busy: AtomicUsize::new(0),
            idle: AtomicUsize::new(0),
        }
    }

    pub fn join(&self, worker: usize) -> Tasks<'_> {
        self.busy.fetch_add(1, SeqCst);
        Tasks { stack: Vec::with_capacity(1024), deque: self.deques[worker].lock(), list: self }
    }

    pub fn is_empty(&self) -> bool {
        self.stealers.iter().all(Stealer::is_empty)
    }

    /// Drops every task. No worker is at work.
    pub fn clear(&self) {
        while self.steal().is_some() {}
    }

    fn steal(&self) -> Option<Vec<Task>> {
        let attempt = || self.stealers.iter().map(Stealer::steal).collect::<Steal<_>>();
        std::iter::repeat_with(attempt).find(|outcome| !outcome.is_retry()).and_then(Steal::success)
    }
}

/// One worker's end of the list. Tasks left in it when it is dropped stay in the list.
pub(crate) struct Tasks<'a> {
    pub stack: Vec<Task>,
    deque: MutexGuard<'a, Worker<Vec<Task>>>,
    list: &'a WorkList,
}

impl Tasks<'_> {
    /// Pushes all but the start of a long run, and returns that start.
    #[inline]
    pub fn split(&mut self, mut run: Range<Address>, in_old: bool) -> Range<Address> {
        let mut length = (run.end - run.start) / REFERENCE_BYTES;
        while length > MAX_RUN_SLOTS {
            let kept = length - (length / 2).min(Task::MAX_LENGTH);
            run.end = run.start + kept * REFERENCE_BYTES;
            self.stack.push(Task::new(run.end, length - kept, in_old));
            length = kept;
        }
        run
    }

    /// Offers half of the stack if another worker has nothing to do. To be called every so many tasks.
    #[inline]
    pub fn share(&mut self) {
        if self.list.idle.load(Relaxed) > 0 && self.stack.len() > 1 && self.deque.is_empty() {
            self.deque.push(self.stack.drain(..self.stack.len() / 2).collect());
        }
    }

    /// Refills the empty stack, waiting for others to share. Returns false once all have run dry, or on `give_up`.
    pub fn refill(&mut self, give_up: impl Fn() -> bool) -> bool {
        let list = self.list;
        loop {
            if let Some(mut packet) = self.deque.pop().or_else(|| list.steal()) {
                match packet.capacity() > self.stack.capacity() {
                    true => self.stack = packet,
                    false => self.stack.append(&mut packet),
                }
                return true;
            }
            list.idle.fetch_add(1, Relaxed);
            list.busy.fetch_sub(1, SeqCst);
            let mut backoff = Backoff::default();
            while list.is_empty() && list.busy.load(SeqCst) > 0 && !give_up() {
                backoff.wait();
            }
            let finished = (list.is_empty() && list.busy.load(SeqCst) == 0) || give_up();
            list.busy.fetch_add(1, SeqCst);
            list.idle.fetch_sub(1, Relaxed);
            if finished {
                return false;
            }
        }
    }
}

impl Drop for Tasks<'_> {
    fn drop(&mut self) {
        if !self.stack.is_empty() {
            self.deque.push(std::mem::take(&mut self.stack));
        }
        self.list.busy.fetch_sub(1, SeqCst);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pieces_of_the_longest_array_cover_it() {
        let list = WorkList::new(1);
        let mut tasks = list.join(0);
        let run = Address(1 << 32)..Address((1 << 32) + i32::MAX as usize * REFERENCE_BYTES);
        let mut end = tasks.split(run.clone(), true).end;
        for (start, length, in_old) in tasks.stack.iter().rev().map(|task| task.parts()) {
            assert_eq!((start, in_old), (end, true));
            end = start + length * REFERENCE_BYTES;
        }
        assert_eq!(end, run.end);
    }
}
