//! From the sizes and counts that `java` accepts to the heap's own options.

use heap::container;

use super::Config;

/// The bounds on a heap that is sized as a share of memory. It may take half of a memory that is smaller still.
const SMALLEST_SHARE: usize = 128 << 20;
const LARGEST_SHARE: usize = 31 << 30;
const DEFAULT_SHARE_PERCENT: f64 = 25.0;
const SMALLEST_HEAP: usize = 8 << 20;

/// Where the heap's largest size comes from, unless `-Xmx` is given.
#[derive(Default)]
pub struct MemoryShare {
    /// `-XX:MaxRAM`
    pub memory: Option<usize>,
    /// `-XX:MaxRAMPercentage`
    pub percent: Option<f64>,
}

impl MemoryShare {
    fn bytes(&self) -> Option<usize> {
        (self.memory.is_some() || self.percent.is_some()).then(|| {
            let memory = self.memory.unwrap_or_else(container::memory_limit);
            let share = memory as f64 * self.percent.unwrap_or(DEFAULT_SHARE_PERCENT) / 100.0;
            (share as usize).max(SMALLEST_SHARE.min(memory / 2)).clamp(SMALLEST_HEAP, LARGEST_SHARE)
        })
    }
}

/// Fills in the heap's largest size if a share was asked for, and fits the other sizes to it.
pub fn apply(config: &mut Config) {
    let heap = &mut config.vm.heap;
    heap.record_pauses = config.reports.pauses.is_some();
    heap.max_heap = heap.max_heap.or_else(|| Some(config.memory_share.bytes()?.max(heap.initial_heap.unwrap_or(0))));
    config.warnings.extend(heap.fit());
}
