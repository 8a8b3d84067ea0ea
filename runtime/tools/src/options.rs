//! What the command line asks of the tools.

use std::ffi::OsStr;
use std::path::PathBuf;

use vm::Thread;

/// Loads an agent into the running VM. It gives what `Agent_OnAttach` returned, or why the library could not be used.
pub type AgentLoader = fn(&Thread, library: &OsStr, is_absolute: bool, options: &OsStr) -> Result<i32, String>;

/// The flags of the same names. `None` selects the default.
#[derive(Clone, Default)]
pub struct Options {
    pub disable_attach: bool,
    pub start_attach_listener: bool,
    /// `-XX:-UsePerfData`
    pub no_perf_data: bool,
    pub perf_disable_shared_memory: bool,
    pub print_class_histogram: bool,
    pub print_concurrent_locks: bool,
    pub heap_dump_on_out_of_memory: bool,
    pub heap_dump_path: Option<PathBuf>,
    pub heap_dump_gzip_level: Option<usize>,
    pub on_out_of_memory: Vec<String>,
    pub crash_on_out_of_memory: bool,
    pub on_error: Vec<String>,
    pub error_file: Option<PathBuf>,
    pub always_pre_touch: bool,
    pub min_heap_free_ratio: Option<usize>,
    pub max_heap_free_ratio: Option<usize>,
    pub load_agent: Option<AgentLoader>,
}

pub(crate) const MAX_GZIP_LEVEL: usize = 9;

impl Options {
    /// The least and the most of the heap that is to be free after a collection, in percent.
    pub(crate) fn free_ratios(&self) -> (usize, usize) {
        (self.min_heap_free_ratio.unwrap_or(0), self.max_heap_free_ratio.unwrap_or(100))
    }

    /// Says what is out of range.
    pub fn check(&self) -> Result<(), String> {
        let (least, most) = self.free_ratios();
        let level = self.heap_dump_gzip_level.unwrap_or(0);
        let limits = [("MinHeapFreeRatio", least, 100), ("MaxHeapFreeRatio", most, 100)];
        for (name, value, limit) in limits.into_iter().chain([("HeapDumpGzipLevel", level, MAX_GZIP_LEVEL)]) {
            if value > limit {
                return Err(format!("-XX:{name}={value} is out of range: use a value from 0 to {limit}"));
            }
        }
        if least > most {
            return Err(format!("MinHeapFreeRatio ({least}) must be less than or equal to MaxHeapFreeRatio ({most})"));
        }
        Ok(())
    }
}
