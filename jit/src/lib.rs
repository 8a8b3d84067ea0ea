//! The optimizing compiler: bytecode to SSA to Cranelift.
//!
//! The VM asks for a hot method, which waits in the `queue`. A compiler thread builds and optimizes its graph
//! (`optimize`), the `backend` makes machine code of that, and the VM installs it. Guesses that then fail go into the
//! `history`, which the next compilation consults.

mod analysis;
mod backend;
mod builder;
mod compile;
mod history;
mod ir;
mod listing;
mod log;
mod optimize;
mod passes;
mod queue;
mod report;
mod retention;
mod simplify;

use std::any::Any;
use std::time::Duration;
use std::{fmt, io};

pub use backend::purposes::{BytesByPurpose, Purpose};
pub use builder::intrinsics;
pub use compile::compile_now;
pub use log::matches_name;
use parking_lot::Mutex;
pub use report::{MethodReport, Report, report};
use rustc_hash::FxHashMap;
use vm::compiled::{self, Code, Compiler, Guess, Task};
use vm::{Exact, ExecutionMode, GroupId, Stopped};

const DEFAULT_THRESHOLD: u32 = 3000;
/// How often `-XX:+DeoptimizeALot` strikes.
const DEOPTIMIZATION_PERIOD: Duration = Duration::from_millis(5);

#[derive(Clone, Debug)]
pub struct Options {
    /// The size of the code cache.
    pub reserved_bytes: usize,
    /// How many threads may compile; by default half the processors.
    pub threads: Option<usize>,
    /// After about how many calls a method is compiled.
    pub threshold: Option<u32>,
    /// Whether a thread goes on interpreting while its method is compiled.
    pub background: bool,
    pub print_compilation: bool,
    pub print_inlining: bool,
    /// The methods whose graphs are printed: `java.lang.String::hashCode`, where `*` matches anything.
    pub print_ir: Option<String>,
    /// The methods whose machine code is printed, likewise.
    pub print_assembly: Option<String>,
    pub deoptimize_a_lot: bool,
    /// Names compiled methods for `perf`, in `/tmp/perf-PID.map`.
    pub perf_map: bool,
    /// Turning this off corrupts the heap, as a test shows.
    pub post_barrier: bool,
    /// Whether the machine code gets the rewrites that only make it smaller.
    pub tighten_code: bool,
    /// Whether the report divides each method's code by purpose.
    pub tells_purposes: bool,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            reserved_bytes: 240 << 20,
            threads: None,
            threshold: None,
            background: true,
            print_compilation: false,
            print_inlining: false,
            print_ir: None,
            print_assembly: None,
            deoptimize_a_lot: false,
            perf_map: false,
            post_barrier: true,
            tighten_code: true,
            tells_purposes: false,
        }
    }
}

/// Why a method has no code.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Failure {
    /// It is beyond one of the compiler's limits.
    Declined(&'static str),
    Cranelift(String),
    /// A site, or a value at a site, was not to be found in Cranelift's code.
    Lost,
    CacheFull,
    /// A class that was linked meanwhile broke an assumption.
    Outdated,
    /// A fault in the compiler.
    Panicked,
}

impl fmt::Display for Failure {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Failure::Declined(reason) => reason,
            Failure::Cranelift(message) => message,
            Failure::Lost => "a value could not be found after register allocation",
            Failure::CacheFull => "the code cache is full",
            Failure::Outdated => "a new class broke an assumption",
            Failure::Panicked => "the compiler panicked",
        })
    }
}

struct Jit {
    options: Options,
    queue: queue::Queue,
    history: history::History,
    log: log::Log,
    flows: builder::Flows,
    /// By the number of the compilation.
    purposes: Mutex<FxHashMap<u32, BytesByPurpose>>,
}

/// The VM has it.
fn installed() -> Option<&'static Jit> {
    (compiled::compiler()? as &dyn Any).downcast_ref()
}

fn jit() -> &'static Jit {
    installed().expect("the compiler is installed")
}

/// Gives the VM its compiler. The VM exists.
pub fn install(options: Options) -> io::Result<()> {
    let log = log::Log::new(&options)?;
    let (queue, history, flows, purposes) = Default::default();
    let jit: &Jit = Box::leak(Box::new(Jit { options, queue, history, log, flows, purposes }));
    let Options { reserved_bytes, threshold, background, .. } = jit.options;
    compiled::enable(jit, reserved_bytes, threshold.unwrap_or(DEFAULT_THRESHOLD), background && threshold.is_none())?;
    compile::survive_panics();
    if jit.options.deoptimize_a_lot {
        std::thread::Builder::new().name("Deoptimizer".into()).spawn(|| {
            loop {
                std::thread::sleep(DEOPTIMIZATION_PERIOD);
                compiled::invalidate_running();
            }
        })?;
    }
    Ok(())
}

/// Whether methods are compiled before they have run, so without a profile.
fn compiles_eagerly() -> bool {
    vm::vm().options.mode == ExecutionMode::Compiled
}

/// Whether a thread waits for the code that it has asked for.
fn callers_wait() -> bool {
    compiles_eagerly() || !jit().options.background
}

impl Compiler for Jit {
    fn time_spent(&self) -> Duration {
        self.log.compile_time()
    }

    fn request(&self, thread: &Exact, task: Task) {
        self.queue.push(task);
        if callers_wait() {
            thread.blocking_exact(|| self.queue.wait_for(task));
        }
    }

    fn adopt(&self, thread: &vm::Thread, mut code: Code) -> bool {
        code.number = self.log.started(Task { method: code.method, osr_bci: code.osr_bci }, "   from the cache");
        self.log.made(&code);
        self.history.record_size(&code);
        compiled::install(thread, code, &[])
    }

    fn guess_failed(&self, code: &Code, guess: Guess) -> bool {
        self.history.record_failure(code, guess)
    }

    fn discarded(&self, code: &Code, failed: Option<Guess>) {
        self.log.discarded(code, failed);
        if failed.is_some() {
            self.history.record_recompilation(code.method);
        }
    }

    fn unload(&self, _: &Stopped, dead: &[GroupId]) {
        let dead: rustc_hash::FxHashSet<_> = dead.iter().collect();
        let is_dead = |method: &vm::Method| dead.contains(&method.version().root_group());
        self.queue.forget(is_dead);
        self.history.forget(is_dead);
        self.flows.forget(is_dead);
    }
}
