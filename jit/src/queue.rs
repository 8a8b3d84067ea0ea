//! The methods that wait to be compiled, and the threads that take them, hottest first.

use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use vm::compiled::Task;
use vm::{Method, Thread};

use crate::{Failure, callers_wait, compile, compiles_eagerly, jit};

/// The builder and some passes recurse. The memory is only reserved.
const STACK_BYTES: usize = 32 << 20;
/// A method that the interpreter has not reported for this long leaves the queue, until it is reported again.
const STALE_AFTER: Duration = Duration::from_millis(5);
/// Once the code cache has been full, nothing is compiled for this long.
const RETRY_AFTER: Duration = Duration::from_millis(200);
const MAX_DEFAULT_THREADS: usize = 8;

#[derive(Default)]
pub struct Queue {
    state: Mutex<State>,
    arrived: Condvar,
    finished: Condvar,
}

#[derive(Default)]
struct State {
    waiting: Vec<Waiting>,
    compiling: Vec<Task>,
    threads: usize,
}

struct Waiting {
    task: Task,
    since: Instant,
    heat_then: u32,
    /// When the heat was last found to have changed, and to what.
    last_seen: (Instant, u32),
}

impl Waiting {
    /// Often the method's only caller has been compiled meanwhile, with the method inlined.
    fn is_stale(&mut self, now: Instant) -> bool {
        if self.task.heat() != self.last_seen.1 {
            self.last_seen = (now, self.task.heat());
        }
        now - self.last_seen.0 > STALE_AFTER
    }

    /// How fast the method has been warming while it waited, so that one that was hot only once comes last.
    fn urgency(&self, now: Instant) -> f32 {
        (self.task.heat().saturating_sub(self.heat_then) + 1) as f32 / ((now - self.since).as_secs_f32() + 1e-3)
    }
}

impl Queue {
    /// Starts another thread if all are busy and the options allow it.
    pub fn push(&self, task: Task) {
        let mut state = self.state.lock();
        let (since, heat_then) = (Instant::now(), task.heat());
        state.waiting.push(Waiting { task, since, heat_then, last_seen: (since, heat_then) });
        if state.threads < state.waiting.len() + state.compiling.len() && state.threads < thread_limit() {
            let builder = std::thread::Builder::new().name("Compiler".into()).stack_size(STACK_BYTES);
            state.threads += usize::from(builder.spawn(|| jit().queue.serve()).is_ok());
        }
        self.arrived.notify_one();
    }

    /// The caller is in the safe state.
    pub fn wait_for(&self, task: Task) {
        self.finished.wait_while(&mut self.state.lock(), |state| {
            state.threads > 0 && (state.compiling.contains(&task) || state.waiting.iter().any(|it| it.task == task))
        });
    }

    pub fn forget(&self, is_dead: impl Fn(&Method) -> bool) {
        self.state.lock().waiting.retain(|waiting| !is_dead(waiting.task.method));
    }

    fn serve(&self) {
        let Ok(thread) = Thread::attach(0) else {
            self.state.lock().threads -= 1;
            self.finished.notify_all();
            return;
        };
        // SAFETY: the compiler holds objects by handles whenever it lets pauses happen.
        let thread = unsafe { thread.exact() };
        let mut found_full = None;
        loop {
            thread.blocking_exact(|| self.arrived.wait_while(&mut self.state.lock(), |state| state.waiting.is_empty()));
            // The thread is running, so the method cannot be unloaded before it is kept.
            let Some(task) = self.take_most_urgent() else { continue };
            let is_full = found_full.is_some_and(|then: Instant| then.elapsed() < RETRY_AFTER);
            match if is_full { Err(Failure::CacheFull) } else { compile::compile(thread, task, !compiles_eagerly()) } {
                Err(Failure::CacheFull) if !compiles_eagerly() => {
                    found_full = found_full.filter(|_| is_full).or(Some(Instant::now()));
                    task.postpone();
                }
                outcome => task.finish(outcome.is_err_and(|failure| failure != Failure::Outdated)),
            }
            let mut state = self.state.lock();
            let place = state.compiling.iter().position(|&other| other == task).expect("it was taken");
            state.compiling.swap_remove(place);
            self.finished.notify_all();
        }
    }

    fn take_most_urgent(&self) -> Option<Task> {
        let (mut state, now) = (self.state.lock(), Instant::now());
        // What is compiled too late for this run still serves the next.
        if !callers_wait() && !vm::vm().archive().is_some_and(|it| it.is_advising() && it.keeps_code()) {
            let stale = state.waiting.extract_if(.., |waiting| waiting.is_stale(now));
            stale.for_each(|waiting| waiting.task.finish(false));
        }
        let urgencies = state.waiting.iter().map(|waiting| waiting.urgency(now));
        let (place, _) = urgencies.enumerate().max_by(|a, b| a.1.total_cmp(&b.1))?;
        let task = state.waiting.swap_remove(place).task;
        state.compiling.push(task);
        Some(task)
    }
}

fn thread_limit() -> usize {
    jit().options.threads.unwrap_or_else(|| (heap::container::processors() / 2).min(MAX_DEFAULT_THREADS)).max(1)
}
