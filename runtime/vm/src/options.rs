//! What the launcher decides about the core of the VM.

use std::io::Write;

use heap::{Console, HeapConfig};
use streams::Transforms;

use crate::compiled::Directives;

#[derive(Clone)]
pub struct Options {
    pub heap: HeapConfig,
    pub mode: ExecutionMode,
    /// `-Xss`: the room for a thread's Java frames, in bytes.
    pub stack_size: usize,
    /// `-XX:MaxMetaspaceSize`.
    pub max_class_bytes: Option<usize>,
    pub verification: Verification,
    pub transforms: Transforms,
    /// `-verbose:class`.
    pub verbose_class: bool,
    /// `--enable-preview`.
    pub preview: bool,
    /// The most frames in a stack trace.
    pub max_trace_depth: usize,
    /// Whether traces show the frames of lambdas' classes and method handles.
    pub show_hidden_frames: bool,
    /// Whether a `NullPointerException` says what was null.
    pub explain_null_pointers: bool,
    pub exit_on_out_of_memory: bool,
    /// `-XX:+DisplayVMOutputToStderr`.
    pub prints_to_standard_error: bool,
    /// Whether `finalize` methods are called.
    pub finalization: bool,
    /// `-XX:+StressGCAtTransitions`.
    pub collect_at_transitions: bool,
    /// Whether kernels, intrinsics and link shortcuts replace the library's bytecode.
    pub use_stand_ins: bool,
    /// `-XX:CompileCommand`.
    pub directives: Directives,
}

impl Options {
    /// Where the VM prints what is neither a log nor an error. It stays locked until it is dropped.
    pub fn output(&self) -> Box<dyn Write> {
        if self.prints_to_standard_error { Console::Error } else { Console::Output }.lock()
    }
}

impl Default for Options {
    fn default() -> Options {
        Options {
            heap: HeapConfig::default(),
            mode: ExecutionMode::Mixed,
            stack_size: 1 << 20,
            max_class_bytes: None,
            verification: Verification::Untrusted,
            transforms: Transforms::default(),
            verbose_class: false,
            preview: false,
            max_trace_depth: 1024,
            show_hidden_frames: false,
            explain_null_pointers: true,
            exit_on_out_of_memory: false,
            prints_to_standard_error: false,
            finalization: true,
            collect_at_transitions: false,
            use_stand_ins: true,
            directives: Directives::default(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExecutionMode {
    /// `-Xint`.
    Interpreted,
    Mixed,
    /// `-Xcomp`: each method is compiled before its first call.
    Compiled,
}

/// Which classes are verified.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verification {
    None,
    /// All but the JDK's own.
    Untrusted,
    All,
}
