//! The concurrent cycle, which finds the dead objects of the old generation.
//!
//! 1. At the end of a young pause, each old region's top becomes its *mark top*. All that is above it or young counts
//!    as alive. The roots and what the survivors point to are marked, and the marking barrier is turned on.
//! 2. Background threads mark, in slices between pauses. Old objects do not move meanwhile.
//! 3. The *remark* pause marks what the barrier logged, settles references, unloads classes, frees the regions with
//!    nothing alive, and starts tracking the emptiest of the rest.
//! 4. Background threads scrub dead objects, fill the new remembered sets, and clear the bitmap.
//! 5. The *cleanup* pause hands the tracked regions to the policy, for mixed collections.
//!
//! A full collection abandons the cycle.

mod scrub;
mod tracer;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Instant;

use parking_lot::{Condvar, Mutex};
pub(crate) use scrub::Scrubber;
pub(crate) use tracer::{Marking, awaits_marking};

use crate::log::GcId;
use crate::memory::MB;
use crate::workers::{Daemon, Gang};
use crate::{Heap, Settings};

/// A pause waits for the bitmap of this much heap to be cleared.
const CLEARING_STEP: usize = 64 * MB;

pub(crate) struct Cycle {
    pub marking: Marking,
    /// The cycle under way. It changes only in pauses.
    current: Mutex<Option<GcId>>,
    ended: Condvar,
    /// From the start until remark.
    barrier_on: AtomicBool,
    gang: Gang,
    driver: Daemon,
}

impl Cycle {
    pub fn new(settings: &Settings) -> Cycle {
        Cycle {
            marking: Marking::new(settings.parallel_threads.max(settings.concurrent_threads)),
            current: Mutex::new(None),
            ended: Condvar::new(),
            barrier_on: AtomicBool::new(false),
            gang: Gang::new("GC marking", settings.concurrent_threads),
            driver: Daemon::default(),
        }
    }

    pub fn current(&self) -> Option<GcId> {
        *self.current.lock()
    }

    #[inline]
    pub fn is_marking(&self) -> bool {
        self.barrier_on.load(Relaxed)
    }

    /// Called in the pause that is about to mark the roots. Returns false if there is no thread to run the cycle.
    pub fn begin(&'static self, heap: &'static Heap, id: GcId) -> bool {
        let drive = move || {
            let current = {
                let _after_the_pause = heap.gate.enter();
                self.current()
            };
            current.inspect(|&id| Driver { heap, id }.run());
        };
        let started = self.driver.wake("GC cycle", drive);
        *self.current.lock() = started.then_some(id);
        self.barrier_on.store(started, Relaxed);
        started
    }

    pub fn end_marking(&self) {
        self.barrier_on.store(false, Relaxed);
    }

    pub fn end(&self) {
        self.end_marking();
        *self.current.lock() = None;
        self.ended.notify_all();
    }

    pub fn wait_for_end(&self, id: GcId) {
        self.ended.wait_while(&mut self.current.lock(), |current| *current == Some(id));
    }
}

/// Takes one cycle through its steps. Each returns `None` if the cycle has been abandoned.
struct Driver {
    heap: &'static Heap,
    id: GcId,
}

impl Driver {
    fn run(&self) {
        self.phase("gc", "Concurrent Mark Cycle", || {
            self.steps().or_else(|| {
                self.heap.log.info("gc,marking", format_args!("{} Concurrent Mark Abort", self.id));
                None
            })
        });
    }

    fn steps(&self) -> Option<()> {
        let Heap { space, handles, cycle, gate, .. } = self.heap;
        let stop = || gate.is_closing();
        let marking = || {
            self.in_slices(|| {
                cycle.marking.trace(space, handles, &cycle.gang, &stop);
                !stop()
            })
        };
        self.phase("gc,marking", "Concurrent Mark From Roots", marking)?;
        let scrubber = self.heap.pause(|pause| self.is_current().then(|| pause.remark(self.id)))?;
        let scrubbing = || self.in_slices(|| scrubber.run(space, &cycle.gang, &stop));
        self.phase("gc,marking", "Concurrent Rebuild Remembered Sets and Scrub Regions", scrubbing)?;

        let mut rest = space.blocks.range();
        let mut clear_some = || {
            let step = rest.start..rest.end.min(rest.start + CLEARING_STEP);
            rest.start = step.end;
            space.marks.clear(step);
            rest.is_empty()
        };
        self.phase("gc,marking", "Concurrent Cleanup for Next Mark", || self.in_slices(&mut clear_some))?;
        self.heap.pause(|pause| self.is_current().then(|| pause.cleanup(self.id)))
    }

    fn is_current(&self) -> bool {
        self.heap.cycle.current() == Some(self.id)
    }

    /// Repeats `slice` between pauses until it returns true.
    fn in_slices(&self, mut slice: impl FnMut() -> bool) -> Option<()> {
        loop {
            let _slice = self.heap.gate.enter();
            if self.is_current().then(&mut slice)? {
                return Some(());
            }
        }
    }

    fn phase(&self, tags: &str, name: &str, work: impl FnOnce() -> Option<()>) -> Option<()> {
        let (log, started) = (&self.heap.log, Instant::now());
        log.info(tags, format_args!("{} {name}", self.id));
        let result = work();
        log.info(tags, format_args!("{} {name} {:.3}ms", self.id, started.elapsed().as_secs_f64() * 1e3));
        result
    }
}
