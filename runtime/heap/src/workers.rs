//! The collector's threads, none of which is started before it has work.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use parking_lot::{Condvar, Mutex, MutexGuard, RwLock, RwLockReadGuard, RwLockWriteGuard};

const STACK_BYTES: usize = 512 << 10;

/// Returns false if the system refuses. A panic ends the process, which would otherwise hang in its next pause.
fn spawn(name: &str, body: impl FnOnce() + Send + 'static) -> bool {
    let guarded = move || catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|_| std::process::abort());
    std::thread::Builder::new().name(name.into()).stack_size(STACK_BYTES).spawn(guarded).is_ok()
}

/// Waits a moment for another worker. Sleeping beats yielding, which on a busy machine gives away a whole time slice.
#[derive(Default)]
pub(crate) struct Backoff {
    spins: u32,
}

impl Backoff {
    pub fn wait(&mut self) {
        const SPINS: u32 = 2000;
        if self.spins < SPINS {
            self.spins += 1;
            std::hint::spin_loop();
        } else {
            std::thread::sleep(std::time::Duration::from_micros(10));
        }
    }
}

type Job<'a> = &'a (dyn Fn(usize) + Sync);

#[derive(Default)]
struct Roster {
    job: Option<Job<'static>>,
    /// Worker numbers that no helper has taken yet.
    vacancies: Range<usize>,
    working: usize,
    helpers: usize,
}

#[derive(Default)]
struct GangState {
    roster: Mutex<Roster>,
    hiring: Condvar,
    finished: Condvar,
}

/// Threads that help their caller with one job at a time.
pub(crate) struct Gang {
    name: &'static str,
    pub size: usize,
    state: Arc<GangState>,
}

impl Gang {
    pub fn new(name: &'static str, size: usize) -> Gang {
        Gang { name, size, state: Arc::default() }
    }

    /// Calls `job` with worker number 0 here, and with the numbers up to `workers` on helpers. A helper that wakes
    /// after worker 0 has finished is not waited for, so the workers must claim their work, not be dealt it.
    pub fn run(&self, workers: usize, job: Job<'_>) {
        let workers = workers.min(self.size);
        if workers <= 1 {
            return job(0);
        }
        let mut roster = self.state.roster.lock();
        // SAFETY: the job is withdrawn, and its helpers are waited for, before this returns; and a panic aborts.
        roster.job = Some(unsafe { std::mem::transmute::<Job<'_>, Job<'static>>(job) });
        roster.vacancies = 1..workers;
        while roster.helpers + 1 < workers {
            let state = self.state.clone();
            if !spawn(self.name, move || state.help()) {
                break;
            }
            roster.helpers += 1;
        }
        drop(roster);
        self.state.hiring.notify_all();
        catch_unwind(AssertUnwindSafe(|| job(0))).unwrap_or_else(|_| std::process::abort());
        let mut roster = self.state.roster.lock();
        roster.job = None;
        self.state.finished.wait_while(&mut roster, |roster| roster.working > 0);
    }

    /// Calls `each` on every item, starting them in order, with up to `workers` threads.
    pub fn for_each<T: Sync>(&self, workers: usize, items: &[T], each: impl Fn(&T) + Sync) {
        let claims = Claims::default();
        self.run(workers.min(items.len()), &|_| claims.each(items).for_each(&each));
    }
}

impl GangState {
    fn help(&self) {
        let mut roster = self.roster.lock();
        loop {
            let Some((job, worker)) = roster.job.and_then(|job| Some((job, roster.vacancies.next()?))) else {
                self.hiring.wait(&mut roster);
                continue;
            };
            roster.working += 1;
            MutexGuard::unlocked(&mut roster, || job(worker));
            roster.working -= 1;
            self.finished.notify_one();
        }
    }
}

/// Hands each item of one list to whichever worker asks first.
#[derive(Default)]
pub(crate) struct Claims(AtomicUsize);

impl Claims {
    pub fn indices(&self, count: usize) -> impl Iterator<Item = usize> {
        std::iter::from_fn(move || Some(self.0.fetch_add(1, Relaxed)).filter(|&index| index < count))
    }

    pub fn each<'a, T>(&'a self, items: &'a [T]) -> impl Iterator<Item = &'a T> {
        self.indices(items.len()).map(|index| &items[index])
    }
}

#[derive(Default)]
struct Summons {
    started: bool,
    wanted: bool,
}

/// A background thread that does its one task whenever it is woken.
#[derive(Default)]
pub(crate) struct Daemon {
    summons: Mutex<Summons>,
    woken: Condvar,
}

impl Daemon {
    /// Has `task`, which is the same in every call, start again after now. Returns false if there is no thread for it.
    pub fn wake(&'static self, name: &str, task: impl Fn() + Send + 'static) -> bool {
        let mut summons = self.summons.lock();
        summons.wanted = true;
        self.woken.notify_one();
        let serve = move || {
            loop {
                let mut summons = self.summons.lock();
                self.woken.wait_while(&mut summons, |summons| !summons.wanted);
                summons.wanted = false;
                drop(summons);
                task();
            }
        };
        summons.started = summons.started || spawn(name, serve);
        summons.started
    }
}

/// Keeps background threads out of the heap during pauses. They work in slices, and keep no address between slices
/// that a pause could make stale.
#[derive(Default)]
pub(crate) struct Gate {
    lock: RwLock<()>,
    closing: AtomicBool,
}

impl Gate {
    /// No pause does any work until the result is dropped.
    pub fn enter(&self) -> RwLockReadGuard<'_, ()> {
        self.lock.read()
    }

    /// Whether a pause is waiting for the slice to end.
    #[inline(always)]
    pub fn is_closing(&self) -> bool {
        self.closing.load(Relaxed)
    }

    /// No slice runs until the result is dropped.
    pub fn close(&self) -> RwLockWriteGuard<'_, ()> {
        self.closing.store(true, Relaxed);
        let closed = self.lock.write();
        self.closing.store(false, Relaxed);
        closed
    }
}
