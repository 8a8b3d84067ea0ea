//! Compiled code: where it lives, how it is entered and left, and when it is made and discarded.
//!
//! - A compiled frame starts with the caller's frame pointer, below the return address. The thread is in `r15`; no
//!   other register survives a call. The callee's `&Method` is in `rdi`, and the argument words follow it as in C.
//! - Wherever compiled code may stop there is a *site*, whose record in the method's metadata says where each
//!   value lies. Stack traces, the collector, unwinding and deoptimization read nothing else.
//! - Code is *in use*, then perhaps *retired* (no longer entered, but its frames run on) or *invalid* (its frames
//!   deoptimize as soon as they are returned to). A pause that finds no frame of such code frees it.
//!
//! `docs/compiled-code.md` tells the whole story.

pub mod abi;
mod cache;
mod call_sites;
mod capture;
mod code;
mod constants;
mod deoptimize;
mod dependencies;
mod directives;
mod facts;
mod frames;
mod frozen;
mod helpers;
mod image;
mod policy;
mod recent;
mod registry;
mod stubs;
mod to_c;
mod transcript;
mod traps;
mod unwind;

use std::any::Any;
use std::cell::Cell;
use std::io;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

pub use cache::{Block, CacheUsage};
use call_sites::watch_call_site;
pub use call_sites::{CallSiteVersion, set_call_site_target};
pub(crate) use capture::{Captured, access_local};
pub use code::{Code, Guess, OnThrow, Place, Provenance, instance_fields};
pub use constants::Constants;
pub(crate) use dependencies::class_defined;
pub use dependencies::{Assumption, tables_are_full};
pub use directives::{Command, Directive, Directives, MethodPattern};
pub use facts::{Fact, Question, Term};
pub(crate) use frames::{java_frames, monitor_counts, reference_local, references_by_frame, visit_roots};
pub(crate) use frozen::{extent, for_each_keeper, go_on, make_keeper, reenter, relink};
pub use image::{Image, Misfit, Symbol};
pub use policy::Task;
pub(crate) use policy::{CALLS_PER_REPORT, ITERATIONS_PER_REPORT, MethodState, on_invocations, on_loop};
pub(crate) use recent::RecentMaps;
pub(crate) use registry::spare_frozen_frames_their_traps;
pub use registry::{
    allocate, count_unresolved_run, inspect, install, installed_count, invalidate_frames, invalidate_provisional,
    invalidate_running,
};
pub(crate) use registry::{invalidate_methods, unload};
pub use stubs::Stub;
pub(crate) use stubs::{call, call_osr, interpreter_entry};
pub use to_c::{ARGUMENT_TAG, NEEDS_FINISHING, c_call_flags};
pub use transcript::Transcript;
pub use traps::{INVALID_OPCODE, redirect_trap};

use crate::{Exact, GroupId, Stopped, Thread, vm};

/// The just-in-time compiler, as the VM calls it.
pub trait Compiler: Any + Sync {
    /// Asks for code. The compiler calls [`Task::finish`] when it is done, and may make the thread wait for that.
    fn request(&self, thread: &Exact, task: Task);

    /// Installs code from the archive as if it had just been compiled, and says whether that succeeded. It does not poll.
    fn adopt(&self, thread: &Thread, code: Code) -> bool;

    /// Says that a frame of `code` deoptimizes because of `guess`, and asks whether to discard the code.
    fn guess_failed(&self, code: &Code, guess: Guess) -> bool;

    /// Says that `code` is discarded: because a guess failed, or else because the classes have changed.
    fn discarded(&self, code: &Code, failed: Option<Guess>);

    /// Drops all that refers to the classes of these groups, which are about to be freed.
    fn unload(&self, stopped: &Stopped, dead: &[GroupId]);

    fn time_spent(&self) -> Duration;
}

struct Engine {
    compiler: &'static dyn Compiler,
    /// The heat at which a method is compiled.
    threshold: u32,
    /// Whether less will do for a method that warms slowly.
    heeds_time: bool,
}

/// The VM's part in running and making compiled code.
#[derive(Default)]
pub(crate) struct VmState {
    /// This and the cache are there once a compiler is.
    engine: OnceLock<Engine>,
    cache: OnceLock<cache::Cache>,
    registry: parking_lot::Mutex<registry::Registry>,
    call_sites: call_sites::Counters,
    hierarchy: dependencies::Hierarchy,
}

#[inline]
fn state() -> &'static VmState {
    &vm().compiled
}

#[inline]
fn engine() -> Option<&'static Engine> {
    state().engine.get()
}

/// Reserves the code cache, and from now on passes methods to `compiler` after about `threshold` calls; or
/// after fewer that take long, if it `heeds_time`.
pub fn enable(
    compiler: &'static dyn Compiler,
    reserved_bytes: usize,
    threshold: u32,
    heeds_time: bool,
) -> io::Result<()> {
    cache::reserve(reserved_bytes)?;
    assert!(state().engine.set(Engine { compiler, threshold, heeds_time }).is_ok(), "a VM has one compiler");
    Ok(())
}

/// The compiler that [`enable`] was given.
pub fn compiler() -> Option<&'static dyn Compiler> {
    engine().map(|engine| engine.compiler)
}

/// How long the compiler has worked. None if there is no compiler.
pub fn compile_time() -> Option<Duration> {
    compiler().map(Compiler::time_spent)
}

/// A thread's part in running and making compiled code.
#[repr(C)]
pub struct ThreadState {
    /// What prologues compare the stack pointer with: the thread's limit, or else a higher value, which sends the
    /// next call through `helpers::check_stack`. So one test serves for both overflow and safepoints. Shared.
    entry_limit: AtomicUsize,
    /// What a full fence updates.
    fence_word: AtomicUsize,
    /// Two addresses are in one region if they agree in these bits.
    region_mask: usize,
    /// For the stubs that call C.
    c_function: Cell<usize>,
    c_flags: Cell<u32>,
    rare_calls: policy::RareCalls,
    /// How often the thread has run a site that was compiled unresolved.
    unresolved_runs: Cell<u32>,
    /// Reading it here takes fewer bytes of code than its address does.
    class_table: usize,
}

impl Default for ThreadState {
    fn default() -> ThreadState {
        let region_mask = usize::MAX << vm().heap.barrier_parameters().region_shift;
        ThreadState {
            entry_limit: usize::MAX.into(),
            fence_word: 0.into(),
            region_mask,
            c_function: Cell::new(0),
            c_flags: Cell::new(0),
            rare_calls: Default::default(),
            unresolved_runs: Cell::new(0),
            class_table: crate::Class::table_address(),
        }
    }
}

impl ThreadState {
    /// Makes the next call of a compiled method poll, and read the stack limit again.
    pub(crate) fn request_stop(&self) {
        self.entry_limit.store(usize::MAX, SeqCst);
    }
}
