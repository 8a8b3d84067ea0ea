//! One compilation, from the request to the installed code.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use vm::compiled::{self, Provenance, Task, Transcript};
use vm::{Exact, Method, Thread};

use crate::backend::Backend;
use crate::log::matches;
use crate::optimize::{Request, optimize};
use crate::retention::Retention;
use crate::{Failure, jit};

/// Each failure rules a guess out, so this is only a safety net.
const MAX_RECOMPILATIONS: u32 = 200;

thread_local! {
    static IS_COMPILING: Cell<bool> = const { Cell::new(false) };
    static BACKEND: Cell<Option<Box<Backend>>> = const { Cell::new(None) };
}

/// The interpreter can run any method, so a fault in the compiler need not end the program. In a build with debug
/// assertions it does, for the tests to notice.
pub fn survive_panics() {
    let crash = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| match IS_COMPILING.get() && !cfg!(debug_assertions) {
        true => eprintln!("minijvm: warning: a method stays interpreted, as the compiler {panic}"),
        false => crash(panic),
    }));
}

/// Compiles every path of a method of a linked class, on the calling thread, which is running.
pub fn compile_now(thread: &Thread, method: &'static Method) -> Result<(), Failure> {
    thread.pinning(|thread| compile(thread, Task { method, osr_bci: None }, false))
}

/// The thread is running, and lets pauses happen meanwhile. The method stays loaded until its next poll.
pub fn compile(thread: &Exact, task: Task, use_profile: bool) -> Result<(), Failure> {
    let (log, started) = (&jit().log, Instant::now());
    let retention = Retention::new(thread);
    retention.add(task.method.class());
    retention.add(task.method);
    let facts = Transcript::new(vm::vm().archive().is_some_and(|archive| archive.keeps_code()));
    let number = thread.blocking_exact(|| log.started(task, ""));
    IS_COMPILING.set(true);
    let outcome =
        catch_unwind(AssertUnwindSafe(|| build_and_install(thread, task, use_profile, number, &retention, &facts)));
    IS_COMPILING.set(false);
    if !thread.is_running() {
        thread.leave_safe();
    }
    let outcome = outcome.unwrap_or(Err(Failure::Panicked));
    thread.blocking_exact(|| log.finished(task, number, outcome.as_ref().err(), started.elapsed()));

    outcome
}

fn build_and_install(
    thread: &Exact,
    task: Task,
    use_profile: bool,
    number: u32,
    retention: &Retention,
    facts: &Transcript,
) -> Result<(), Failure> {
    let (jit, Task { method, osr_bci }) = (jit(), task);
    let recompilations = jit.history.recompilations(method);
    if recompilations > MAX_RECOMPILATIONS {
        return Err(Failure::Declined("its code failed too often"));
    }
    let (archive, is_kept) = (vm::vm().archive(), facts.is_recording());
    let provenance = Provenance { is_recalled: false, is_provisional: archive.is_some_and(|it| it.is_advising()) };
    let request = Request {
        method,
        osr_bci,
        use_profile,
        has_failed: &|guess| jit.history.has_failed(guess),
        recompilations,
        retain: &|class| retention.add(class),
        facts,
        flows: &jit.flows,
        code_bytes: &|method| jit.history.code_bytes(method),
        print_inlining: jit.options.print_inlining,
        print_ir: matches(&jit.options.print_ir, method),
    };
    let graph = thread.blocking_exact(|| optimize(thread, &request)).map_err(|bailout| Failure::Declined(bailout.0))?;
    let mut backend = BACKEND.take().unwrap_or_else(|| Box::new(Backend::new(&jit.options)));
    let code = backend.compile(thread, &graph, &request, number, retention.groups());
    BACKEND.set(Some(backend));
    let (mut code, image) = code?;
    code.provenance = provenance;
    let replaced: Vec<_> = graph.inlined.iter().chain(&graph.stood_in_for).map(|method| method.0).collect();
    // Freeing a large graph takes a while, and so may printing.
    thread.blocking_exact(|| {
        drop(graph);
        vm::vm().archive().filter(|_| is_kept).inspect(|archive| archive.keep(task, image.as_ref().map_err(|&it| it)));
        drop(image);
        jit.log.made(&code);
    });
    jit.history.record_size(&code);
    if compiled::install(thread, code, &replaced) { Ok(()) } else { Err(Failure::Outdated) }
}
