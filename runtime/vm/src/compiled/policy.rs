//! When a method is compiled.
//!
//! A method's *heat* counts its interpreted calls, and a share of its loops' iterations. It is compiled when that
//! reaches the threshold, which falls for a method that has been in use for seconds. A loop gets an on-stack replacement only if one activation stays in it for long.

use std::cell::Cell;
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, Ordering::*};
use std::time::Duration;

use super::{Engine, engine, interpreter_entry, registry};
use crate::{Exact, ExecutionMode, Method, Recalled, vm};

/// How many calls and iterations the interpreter counts between reports.
pub(crate) const CALLS_PER_REPORT: u32 = 64;
pub(crate) const ITERATIONS_PER_REPORT: u32 = 256;
/// So many iterations are as hot as a call.
const ITERATIONS_PER_CALL: u32 = 8;
/// Activations that go round more often than this, on average, are worth replacing.
const LONG_ACTIVATION: u32 = 4000;
/// A method that warms this slowly is not part of a start, and will go on being called. Its heat counts by the square
/// of how many such times it has waited.
const PATIENCE: Duration = Duration::from_secs(1);
/// Less would leave too thin a profile.
const LEAST_SHARE_OF_THRESHOLD: u32 = 16;

// The flags. Those of on-stack replacements are one bit higher.
const REQUESTED: u8 = 1 << 0;
const REFUSED: u8 = 1 << 2;
const HAS_LOOP_ENTRY: u8 = 1 << 4;

/// The counters are updated without a lock, so some counts may be lost.
#[derive(Default)]
pub(crate) struct MethodState {
    heat: AtomicU32,
    /// The part of the heat that loops gave since code was last installed or discarded.
    loop_heat: AtomicU32,
    /// When it was first found warm, in units of `PATIENCE`, wrapping; zero for never.
    warm_since: AtomicU16,
    flags: AtomicU8,
}

/// A method to compile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Task {
    pub method: &'static Method,
    /// The loop header to enter at, for an on-stack replacement.
    pub osr_bci: Option<u32>,
}

impl Task {
    /// It goes on rising while the task waits.
    pub fn heat(self) -> u32 {
        self.method.compiled.heat.load(Relaxed)
    }

    /// Lets the method be requested again, unless the compiler has `refused` it for good.
    pub fn finish(self, refused: bool) {
        let flags = &self.method.compiled.flags;
        flags.fetch_or(if refused { self.flag(REFUSED) } else { 0 }, Relaxed);
        flags.fetch_and(!self.flag(REQUESTED), Release);
    }

    /// Lets it be requested again once it has got as hot again.
    pub fn postpone(self) {
        [&self.method.compiled.heat, &self.method.compiled.loop_heat].iter().for_each(|heat| heat.store(0, Relaxed));
        self.finish(false);
    }

    /// An obsolete method is not called any more, but its frames may stay in a loop.
    pub(super) fn is_wanted(self) -> bool {
        !self.method.is_marked() && (self.osr_bci.is_some() || !self.method.is_obsolete())
    }

    fn flag(self, flag: u8) -> u8 {
        flag << u8::from(self.osr_bci.is_some())
    }

    /// Installs the archive's code if there is any that fits. If not, gives the heat at which to compile.
    fn recall(self, thread: &Exact, engine: &Engine) -> Option<u32> {
        let is_free = || self.method.compiled.flags.load(Relaxed) & self.flag(REQUESTED) == 0;
        match vm().archive().filter(|_| is_free()).map_or(Recalled::Nothing, |archive| archive.recall(thread, self)) {
            Recalled::Code(code) => (!engine.compiler.adopt(thread, *code)).then_some(engine.threshold),
            Recalled::EarlyThreshold(heat) => Some(heat.min(engine.threshold)),
            Recalled::Nothing => Some(engine.threshold),
        }
    }

    fn request(self, thread: &Exact, engine: &Engine) {
        let (flags, requested) = (&self.method.compiled.flags, self.flag(REQUESTED));
        let claim = |flags| (flags & (requested | self.flag(REFUSED)) == 0).then_some(flags | requested);
        if !self.is_wanted() || flags.fetch_update(Relaxed, Relaxed, claim).is_err() {
            return;
        }
        match vm().options.directives.allow_compiling(self.method) && !self.method.is_object_constructor() {
            true => engine.compiler.request(thread, self),
            false => self.finish(true),
        }
    }
}

impl MethodState {
    /// Whether a task for the method waits, or is being compiled.
    pub(crate) fn is_requested(&self) -> bool {
        self.flags.load(Acquire) & (REQUESTED | REQUESTED << 1) != 0
    }

    /// Whether it has waited long enough to make up for the heat that it lacks.
    fn has_waited(&self, heat: u32, threshold: u32) -> bool {
        if heat < threshold / LEAST_SHARE_OF_THRESHOLD {
            return false;
        }
        let now = ((vm().started.elapsed().as_millis() / PATIENCE.as_millis()) as u16).wrapping_add(1);
        let since = self.warm_since.compare_exchange(0, now, Relaxed, Relaxed).err().unwrap_or(now);
        let waited = u32::from(now.wrapping_sub(since));
        heat.saturating_mul(waited * waited) >= threshold
    }

    pub(super) fn installed(&self, is_loop_entry: bool) {
        self.loop_heat.store(0, Relaxed);
        self.flags.fetch_or(if is_loop_entry { HAS_LOOP_ENTRY } else { 0 }, Relaxed);
    }

    /// Gives the interpreter time to see what the discarded code did not expect.
    pub(super) fn cool_down(&self) {
        self.heat.store(engine().map_or(0, |engine| engine.threshold / 2), Relaxed);
        self.loop_heat.store(0, Relaxed);
        self.warm_since.store(0, Relaxed);
    }
}

fn add(counter: &AtomicU32, amount: u32) -> u32 {
    let sum = counter.load(Relaxed).saturating_add(amount);
    counter.store(sum, Relaxed);
    sum
}

fn is_compiled(method: &Method) -> bool {
    method.entry.load(Relaxed) != interpreter_entry()
}

/// The interpreter reports the first call of a method, and then every 64th. It may wait.
pub(crate) fn on_invocations(thread: &Exact, method: &'static Method) {
    let Some(engine) = engine().filter(|_| method.code().is_some() && !is_compiled(method)) else { return };
    let heat = add(&method.compiled.heat, CALLS_PER_REPORT);
    let task = Task { method, osr_bci: None };
    let is_due = |least| heat >= least || (engine.heeds_time && method.compiled.has_waited(heat, least));
    if task.recall(thread, engine).is_some_and(|least| is_due(least) || vm().options.mode == ExecutionMode::Compiled) {
        task.request(thread, engine);
    }
}

/// The interpreter reports every 256th iteration of a loop, and gets the entry of its compiled code, if there is
/// any. It may wait.
pub(crate) fn on_loop(thread: &Exact, method: &'static Method, header_bci: u32) -> Option<usize> {
    let (engine, state) = (engine()?, &method.compiled);
    let entry =
        || (state.flags.load(Relaxed) & HAS_LOOP_ENTRY != 0).then(|| registry::loop_entry(method, header_bci))?;
    if let Some(entry) = entry() {
        return Some(entry);
    }
    let [heat, loop_heat] =
        [&state.heat, &state.loop_heat].map(|it| add(it, ITERATIONS_PER_REPORT / ITERATIONS_PER_CALL));
    let (calls, iterations) = method.profile().map_or((0, 0), |it| (it.invocations(), it.back_edges()));
    let [whole, from_loop] = [None, Some(header_bci)].map(|osr_bci| Task { method, osr_bci });
    if calls > 2 && !is_compiled(method) && whole.recall(thread, engine).is_some_and(|least| heat >= least) {
        whole.request(thread, engine);
    }
    if from_loop.recall(thread, engine).is_none() {
        return entry();
    }
    if loop_heat >= engine.threshold && (is_compiled(method) || iterations / calls.max(1) >= LONG_ACTIVATION) {
        from_loop.request(thread, engine);
        return entry();
    }
    None
}

/// How often a thread makes the slow calls that were compiled as rare.
#[derive(Default)]
pub(super) struct RareCalls {
    count: Cell<u32>,
    /// When the present batch began, in microseconds.
    since: Cell<u32>,
}

impl RareCalls {
    /// A prime, so that no site of a short cycle escapes being the last.
    const BATCH: u32 = 8191;
    /// Any quicker, and saving registers takes over a twentieth of the time.
    const BATCH_TIME: Duration = Duration::from_millis(2);

    /// Counts a call, and says whether to blame it for a batch that came too quickly.
    #[inline]
    pub fn count(&self) -> bool {
        self.count.set(self.count.get() + 1);
        self.count.get() == Self::BATCH && {
            let now = vm().started.elapsed().as_micros() as u32;
            self.count.set(0);
            Duration::from_micros(now.wrapping_sub(self.since.replace(now)).into()) < Self::BATCH_TIME
        }
    }
}
