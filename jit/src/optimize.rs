//! From a method to its optimized graph.

use crate::builder::Flows;
use crate::ir::{Graph, Guess};

/// What to compile, and how.
pub struct Request<'a> {
    pub method: &'static vm::Method,
    /// The loop header to enter at, for an on-stack replacement.
    pub osr_bci: Option<u32>,
    /// Without the profile every path is compiled, and unresolved sites call the runtime.
    pub use_profile: bool,
    /// Whether a guess has failed before.
    pub has_failed: &'a dyn Fn(Guess) -> bool,
    /// How often the method's code has been discarded because a guess failed.
    pub recompilations: u32,
    /// Keeps a class or a version of a method loaded until the compilation ends. The thread is running.
    pub retain: &'a dyn Fn(&'static dyn vm::Unloadable),
    /// Answers all that differs between runs.
    pub facts: &'a vm::compiled::Transcript,
    pub flows: &'a Flows,
    /// The size of a method's latest code, if it has been compiled.
    pub code_bytes: &'a dyn Fn(&'static vm::Method) -> Option<u32>,
    /// Print each decision about inlining.
    pub print_inlining: bool,
    /// Print the graph as built and as optimized.
    pub print_ir: bool,
}

/// Why a method is left to the interpreter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bailout(pub &'static str);

/// Builds and optimizes the graph. `thread` is the compiler's own, in the safe state: it runs
/// only while it builds, as that reads the heap.
pub fn optimize(thread: &vm::Exact, request: &Request) -> Result<Graph, Bailout> {
    let mut graph = crate::builder::build(thread, request)?;
    crate::passes::run(&mut graph, request);
    Ok(graph)
}
