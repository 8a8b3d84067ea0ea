//! The life of compiled code: installed, retired or made invalid, and freed.

use std::collections::BTreeMap;

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use parking_lot::MutexGuard;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    Assumption, Block, CacheUsage, Code, Compiler, Guess, Task, cache, engine, frames, state, tables_are_full,
};
use crate::{Class, GroupId, Method, Stopped, Thread, stop_the_world, vm};

// A code's `state`. It only grows, and only under the registry's lock.
const IN_USE: u8 = 0;
const RETIRED: u8 = 1;
const INVALID: u8 = 2;

/// Discarded code is worth a pause of its own when it has grown by this much, and by an eighth of the cache's use.
const MIN_GARBAGE_BYTES: usize = 256 << 10;

#[derive(Default)]
pub(super) struct Registry {
    /// It owns them. By entry.
    all: BTreeMap<usize, &'static Code>,
    /// Those that are no longer in use.
    discarded: Vec<&'static Code>,
    /// The size of those discarded since the last sweep.
    garbage_bytes: usize,
    /// By class id: the codes, invalid ones aside, that assume something about the class.
    dependents: FxHashMap<u32, Vec<&'static Code>>,
    /// The entries of the on-stack replacements in use.
    loops: FxHashMap<(&'static Method, u32), usize>,
    reclaimed: usize,
}

fn lock() -> MutexGuard<'static, Registry> {
    state().registry.lock()
}

impl Code {
    fn is_in_use(&self) -> bool {
        self.state.load(Relaxed) == IN_USE
    }

    #[inline]
    pub(super) fn is_invalid(&self) -> bool {
        self.state.load(Relaxed) == INVALID
    }

    fn assumptions_hold(&self) -> bool {
        (!self.trusts_tables || tables_are_full())
            && self.metadata.dependencies().all(|dependency| Assumption::decode(dependency).holds())
    }

    /// The ids of the classes that it assumes something about, each once.
    fn assumed_classes(&self) -> Vec<u32> {
        let mut ids: Vec<_> = self.metadata.dependencies().map(|dependency| dependency.class).collect();
        ids.dedup();
        ids
    }
}

/// Takes room in the code cache, first freeing discarded code if that is due. It may pause.
pub fn allocate(code_bytes: usize) -> Option<Block> {
    let garbage = lock().garbage_bytes;
    if garbage > MIN_GARBAGE_BYTES && garbage > cache::usage().used_bytes / 8 {
        reclaim();
    }
    Block::new(code_bytes).or_else(|| reclaim().then(|| Block::new(code_bytes))?)
}

/// Frees the discarded code that no frame runs, and says whether there was any.
fn reclaim() -> bool {
    let any = !lock().discarded.is_empty();
    any && stop_the_world("FreeCode", |stopped| lock().sweep(stopped))
}

/// Puts the code to use, unless an assumption has broken since it was made, or an agent has diverted one of the methods
/// that it `replaces` calls of. The thread is running.
pub fn install(thread: &Thread, mut code: Code, replaces: &[&'static Method]) -> bool {
    debug_assert!(thread.is_running());
    let mut registry = lock();
    let is_wanted = Task { method: code.method, osr_bci: code.osr_bci }.is_wanted();
    // The archive does not list the methods that its code replaces.
    let is_wanted = is_wanted && !(code.provenance.is_recalled && vm().agent().is_some());
    let is_too_late = code.provenance.is_provisional && !vm().archive().is_some_and(|it| it.is_advising());
    if !is_wanted || is_too_late || !code.assumptions_hold() || replaces.iter().any(|method| method.is_diverted()) {
        code.objects.free();
        return false;
    }
    if vm().agent().is_some() {
        let others: FxHashSet<_> = replaces.iter().filter(|method| !code.methods.contains(method)).collect();
        code.methods = code.methods.iter().chain(others).copied().collect();
        code.lists_all_methods = true;
    }
    let code: &'static Code = Box::leak(Box::new(code));
    code.block.publish(code);
    registry.all.insert(code.entry(), code);
    for class in code.assumed_classes() {
        registry.dependents.entry(class).or_default().push(code);
    }
    let replaced = match code.osr_bci {
        Some(bci) => registry.loops.get(&(code.method, bci)).copied(),
        None => Some(code.method.entry.load(Relaxed)),
    };
    if let Some(replaced) = replaced.and_then(cache::code_at) {
        registry.retire(replaced);
    }
    match code.osr_bci {
        Some(bci) => _ = registry.loops.insert((code.method, bci), code.entry()),
        None => code.method.set_compiled(Some(code.entry())),
    }
    code.method.compiled.installed(code.osr_bci.is_some());
    vm().agent().inspect(|agent| agent.code(code, true));
    true
}

/// Shows `visit` all the code in the cache, and returns the cache's use and how many methods were freed.
pub fn inspect(visit: impl FnMut(&Code)) -> (CacheUsage, usize) {
    let registry = lock();
    registry.all.values().copied().for_each(visit);
    (cache::usage(), registry.reclaimed)
}

/// How many compilations have been put to use.
pub fn installed_count() -> u64 {
    let registry = lock();
    (registry.all.len() + registry.reclaimed) as u64
}

/// Deoptimizes every compiled frame, to test deoptimization.
pub fn invalidate_running() {
    stop_the_world("Deoptimize", |stopped| {
        invalidate(stopped, &running(stopped).map(|frame| frame.code).collect::<Vec<_>>())
    });
}

/// Sends the methods whose code is provisional back to the interpreter, and returns their number.
pub fn invalidate_provisional(stopped: &Stopped) -> usize {
    let codes = matching(|code| code.provenance.is_provisional && !code.is_invalid());
    invalidate(stopped, &codes);
    codes.len()
}

/// Deoptimizes one thread's compiled frames, and those of others that run the same code.
pub fn invalidate_frames(stopped: &Stopped, thread: &Thread) {
    let codes: Vec<_> = frames::of_thread(thread).map(|frame| frame.code).filter(|code| !code.is_invalid()).collect();
    if !codes.is_empty() {
        invalidate(stopped, &codes);
    }
}

/// Invalidates the code that may have any of these methods in it.
pub(crate) fn invalidate_methods(stopped: &Stopped, methods: &[&'static Method]) {
    if engine().is_some() && !methods.is_empty() {
        let methods: FxHashSet<_> = methods.iter().collect();
        let may_have = |code: &Code| !code.lists_all_methods || code.methods.iter().any(|it| methods.contains(it));
        invalidate(stopped, &matching(|code| !code.is_invalid() && may_have(code)));
    }
}

/// Every so often invalidates the code that has called the runtime for a site that was not resolved when it was
/// compiled, and is now.
pub fn count_unresolved_run(thread: &Thread) {
    const PERIOD: u32 = 4000;
    let runs = &thread.compiled.unresolved_runs;
    runs.set((runs.get() + 1) % PERIOD);
    if runs.get() != 0 {
        return;
    }
    // Its frame keeps the code until the pause.
    let code = frames::of_thread(thread).next().map(|frame| frame.code);
    stop_the_world("Deoptimize", |stopped| invalidate(stopped, code.as_slice()));
}

pub(super) fn loop_entry(method: &'static Method, header_bci: u32) -> Option<usize> {
    lock().loops.get(&(method, header_bci)).copied()
}

/// How many guards have failed in code that is no longer called, but that parked threads may have frames of.
static LATE_TRAPS: AtomicU32 = AtomicU32::new(0);

/// A failed guard costs a signal, and a million parked threads may be about to fail the same one. Invalid code costs less.
#[inline]
pub(crate) fn spare_frozen_frames_their_traps() {
    const TOO_MANY: u32 = 256;
    if LATE_TRAPS.load(Relaxed) > TOO_MANY && LATE_TRAPS.swap(0, Relaxed) > TOO_MANY {
        let has_failed = |code: &Code| !code.is_in_use() && !code.is_invalid() && code.failures.load(Relaxed) > 0;
        stop_the_world("Deoptimize", |stopped| invalidate(stopped, &matching(has_failed)));
    }
}

/// Stops calls of the code, if the compiler says so. Its other frames run on, since their own guards protect them.
pub(super) fn guess_failed(code: &'static Code, guess: Guess) {
    if !code.is_in_use() && code.may_be_frozen() {
        LATE_TRAPS.fetch_add(1, Relaxed);
    }
    if compiler().guess_failed(code, guess) {
        let mut registry = lock();
        if code.is_in_use() {
            compiler().discarded(code, Some(guess));
        }
        registry.retire(code);
    }
}

fn compiler() -> &'static dyn Compiler {
    super::compiler().expect("code comes from a compiler")
}

/// Only a pause frees code, so use these before the next one.
pub(super) fn matching(test: impl Fn(&Code) -> bool) -> Vec<&'static Code> {
    lock().all.values().copied().filter(|code| test(code)).collect()
}

pub(super) fn broken_dependents(classes: impl Iterator<Item = &'static Class>) -> Vec<&'static Code> {
    let registry = lock();
    let mut broken = Vec::new();
    for class in classes {
        let holds = |code: &Code| {
            let mut on_class = code.metadata.dependencies().filter(|dependency| dependency.class == class.id.0);
            on_class.all(|dependency| Assumption::decode(dependency).holds())
        };
        broken.extend(registry.dependents.get(&class.id.0).into_iter().flatten().filter(|code| !holds(code)));
    }
    broken
}

/// Makes every frame of these codes deoptimize before it runs another instruction.
pub(super) fn invalidate(stopped: &Stopped, codes: &[&'static Code]) {
    let mut registry = lock();
    for &code in codes {
        if code.is_in_use() {
            compiler().discarded(code, None);
        }
        registry.retire(code);
        registry.forget_assumptions(code);
        code.state.store(INVALID, Relaxed);
    }
    running(stopped).filter(|frame| frame.code.is_invalid()).for_each(|frame| frame.trap_on_return());
    registry.sweep(stopped);
}

/// Discards the code that names classes of the dead groups. That of their own methods has no frames, and is freed.
pub(crate) fn unload(stopped: &Stopped, dead: &[GroupId]) {
    let Some(engine) = engine().filter(|_| !dead.is_empty()) else { return };
    let groups: FxHashSet<_> = dead.iter().collect();
    let doomed = matching(|code| code.groups.iter().any(|group| groups.contains(group)));
    if !doomed.is_empty() {
        invalidate(stopped, &doomed);
    }
    engine.compiler.unload(stopped, dead);
}

fn running(stopped: &Stopped) -> impl Iterator<Item = frames::Frame> {
    stopped.threads().iter().flat_map(|thread| frames::of_thread(thread))
}

impl Registry {
    fn retire(&mut self, code: &'static Code) {
        if !code.is_in_use() {
            return;
        }
        code.state.store(RETIRED, Relaxed);
        match code.osr_bci {
            Some(bci) => _ = self.loops.remove(&(code.method, bci)),
            None => code.method.set_compiled(None),
        }
        code.method.compiled.cool_down();
        self.discarded.push(code);
        self.garbage_bytes += code.block.size();
    }

    fn forget_assumptions(&mut self, code: &Code) {
        for class in code.assumed_classes() {
            if let Some(dependents) = self.dependents.get_mut(&class) {
                dependents.retain(|&other| !std::ptr::eq(other, code));
            }
        }
    }

    fn sweep(&mut self, stopped: &Stopped) -> bool {
        let active: FxHashSet<_> = running(stopped).map(|frame| frame.code.entry()).collect();
        let idle: Vec<_> =
            self.discarded.extract_if(.., |code| !active.contains(&code.entry()) && !code.may_be_frozen()).collect();
        self.garbage_bytes = 0;
        self.reclaimed += idle.len();
        for &code in &idle {
            vm().agent().inspect(|agent| agent.code(code, false));
            self.all.remove(&code.entry());
            self.forget_assumptions(code);
            code.objects.free();
            code.free_keeper();
            // SAFETY: `install` made the box. No method leads to the code, no frame runs it, and no list has it.
            drop(unsafe { Box::from_raw(std::ptr::from_ref(code).cast_mut()) });
        }
        !idle.is_empty()
    }
}
