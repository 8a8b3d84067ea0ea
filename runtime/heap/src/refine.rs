//! Concurrent refinement: turning logged cards into remembered-set entries while the program runs.
//!
//! A batch of cards is cleaned, fenced (see `mutator` for why one `membarrier` is enough), and then sieved. A remembered
//! set may hold too much, so refinement takes every word that looks like a reference for one, and never parses an
//! object. It therefore cannot trip over one that is half built or being scrubbed. A card is dirty only in a region of
//! the old generation, and regions are freed, and their cards cleaned, only in pauses, which wait for the batch.
//!
//! The young regions share one remembered set, as they are always collected together. A card in it stays marked.

use std::collections::VecDeque;
use std::mem::take;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use parking_lot::Mutex;

use crate::fence::{can_fence_all_threads, can_fence_at_once, fence_all_threads};
use crate::mutator::LOG_ENTRIES;
use crate::space::cards::{CLEAN, DIRTY, REMEMBERED};
use crate::space::{CardIndex, Interest, Rememberer, Space};
use crate::workers::{Daemon, Gate};

/// Cards cleaned for one `membarrier`. A pause may have to wait for this many.
const BATCH_CARDS: usize = 2 * LOG_ENTRIES;
/// Each further refinement thread wakes when the backlog has grown by this many cards.
const WAKING_STEP: usize = 4 * BATCH_CARDS;

/// How many logged cards may wait.
#[derive(Clone, Copy, Debug)]
pub(crate) struct BacklogLimits {
    /// So many are left for the pause, which spares cards that are written again and again.
    pub tolerated: usize,
    /// Beyond this, a thread that logs cards also refines some.
    pub most: usize,
}

/// The cards that a pause must scan.
#[derive(Default)]
pub(crate) struct PendingCards {
    pub logged: VecDeque<Vec<CardIndex>>,
    /// The young remembered set.
    pub young: Vec<Vec<CardIndex>>,
}

pub(crate) struct Refinement {
    pub pending: Mutex<PendingCards>,
    /// Cards in `pending.logged`; written under that lock.
    backlog: AtomicUsize,
    tolerated: AtomicUsize,
    most: AtomicUsize,
    pub refined: AtomicU64,
    /// Processor time, of mutators that have helped too.
    nanoseconds: AtomicU64,
    threads: Box<[Daemon]>,
}

impl Refinement {
    pub fn new(threads: usize) -> Refinement {
        Refinement {
            pending: Mutex::default(),
            backlog: AtomicUsize::new(0),
            tolerated: AtomicUsize::new(0),
            most: AtomicUsize::new(0),
            refined: AtomicU64::new(0),
            nanoseconds: AtomicU64::new(0),
            threads: (0..threads).map(|_| Daemon::default()).collect(),
        }
    }

    pub fn set_limits(&self, limits: BacklogLimits) {
        self.tolerated.store(limits.tolerated, Relaxed);
        self.most.store(limits.most, Relaxed);
    }

    pub fn enqueue(&self, log: Vec<CardIndex>) {
        if !log.is_empty() {
            let mut pending = self.pending.lock();
            self.backlog.fetch_add(log.len(), Relaxed);
            pending.logged.push_back(log);
        }
    }

    /// Takes a running mutator's full log.
    pub fn submit(&'static self, space: &'static Space, gate: &'static Gate, log: Vec<CardIndex>) {
        self.enqueue(log);
        let (backlog, tolerated) = (self.backlog.load(Relaxed), self.tolerated.load(Relaxed));
        if backlog <= tolerated {
            return;
        }
        for thread in self.threads.iter().take((backlog - tolerated) / tolerated.clamp(1, WAKING_STEP)) {
            thread.wake("GC refinement", move || {
                // Without that nothing is refined: each card is then logged at most once between pauses.
                while can_fence_all_threads() && self.backlog.load(Relaxed) > self.tolerated.load(Relaxed) {
                    let _slice = gate.enter();
                    self.refine_batch(space);
                }
            });
        }
        if backlog > self.most.load(Relaxed) && can_fence_at_once() {
            self.refine_batch(space);
        }
    }

    pub fn take_pending(&self) -> PendingCards {
        let mut pending = self.pending.lock();
        self.backlog.store(0, Relaxed);
        take(&mut pending)
    }

    /// Marks cards and adds them to the young remembered set.
    pub fn remember_young(&self, space: &Space, mut cards: Vec<CardIndex>) {
        cards.retain(|&card| {
            let new = space.cards.get(card) != REMEMBERED;
            space.cards.set(card, REMEMBERED);
            new
        });
        if !cards.is_empty() {
            self.pending.lock().young.push(cards);
        }
    }

    /// The oldest logs.
    fn take_batch(&self) -> Vec<CardIndex> {
        let mut pending = self.pending.lock();
        let mut batch = Vec::with_capacity(BATCH_CARDS);
        while batch.len() < BATCH_CARDS
            && let Some(log) = pending.logged.pop_front()
        {
            batch.extend(log);
        }
        self.backlog.fetch_sub(batch.len(), Relaxed);
        batch
    }

    fn refine_batch(&self, space: &Space) {
        let (started, cards, mut batch) = (thread_nanoseconds(), &space.cards, self.take_batch());
        batch.retain(|&card| cards.get(card) == DIRTY);
        batch.iter().for_each(|&card| cards.set(card, CLEAN));
        fence_all_threads();
        // A region that a fenced store points into was taken before that store, so this sieve covers it.
        let sieve = space.interests.sieve();
        let mut rememberer = Rememberer::default();
        for card in cards.fetching(&batch) {
            let file = |field, target| {
                let interest = space.interests.of(target);
                match interest {
                    Interest::Young => rememberer.young(space, field),
                    Interest::Tracked => rememberer.tracked(space, field, target),
                    _ => {}
                }
                interest != Interest::Young
            };
            // SAFETY: the card was dirty, so its region is in use until the next pause.
            unsafe { sieve.for_each_suspect(card, file) };
        }
        self.remember_young(space, rememberer.young_cards);
        self.refined.fetch_add(batch.len() as u64, Relaxed);
        self.nanoseconds.fetch_add(thread_nanoseconds() - started, Relaxed);
    }

    pub fn processor_time(&self) -> Duration {
        Duration::from_nanos(self.nanoseconds.load(Relaxed))
    }

    /// The memory of the cards that are logged, and of the young remembered set.
    pub fn bytes(&self) -> usize {
        let pending = self.pending.lock();
        pending.logged.iter().chain(&pending.young).map(|cards| cards.capacity() * size_of::<CardIndex>()).sum()
    }
}

fn thread_nanoseconds() -> u64 {
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: it only fills in the structure.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut now) };
    now.tv_sec as u64 * 1_000_000_000 + now.tv_nsec as u64
}
