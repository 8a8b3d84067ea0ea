//! What the heap reports about itself: occupancy, totals and a record of each pause.

use std::time::{Duration, Instant};

/// Each call of the result gives the time since the call before, or since now.
pub(crate) fn stopwatch() -> impl FnMut() -> Duration {
    let mut last = Instant::now();
    move || std::mem::replace(&mut last, Instant::now()).elapsed()
}

/// Why a collection ran.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// `System.gc()`: a full collection, unless an option says otherwise.
    SystemGc,
    /// Eden is full: a young or mixed collection.
    EdenFull,
    /// A humongous object needs room, or has filled the old generation enough to start marking.
    HumongousAllocation,
    /// Evacuation left no room: a full collection.
    HeapFull,
    /// Class metadata has grown: a marking cycle, which unloads classes.
    Metadata,
    /// `-XX:StressGCEvery`.
    Stress,
}

impl Cause {
    /// The name in logs, which is HotSpot's where it has one.
    pub fn name(self) -> &'static str {
        match self {
            Cause::SystemGc => "System.gc()",
            Cause::EdenFull => "G1 Evacuation Pause",
            Cause::HumongousAllocation => "G1 Humongous Allocation",
            Cause::HeapFull => "G1 Compaction Pause",
            Cause::Metadata => "Metadata GC Threshold",
            Cause::Stress => "StressGCEvery",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PauseKind {
    Young,
    /// A young pause that also starts a marking cycle.
    ConcurrentStart,
    Mixed,
    Remark,
    Cleanup,
    Full,
}

impl PauseKind {
    /// Whether the pause evacuates the young generation, and so scans cards.
    pub fn evacuates(self) -> bool {
        matches!(self, PauseKind::Young | PauseKind::ConcurrentStart | PauseKind::Mixed)
    }
}

/// One pause, as measured. The phases and counts are zero in a pause that does not evacuate.
#[derive(Clone, Debug)]
pub struct PauseRecord {
    pub kind: PauseKind,
    /// Remark and cleanup have none.
    pub cause: Option<Cause>,
    /// Since the heap was created.
    pub start: Duration,
    pub duration: Duration,
    pub used_before: usize,
    pub used_after: usize,
    pub committed: usize,
    pub phases: PhaseTimes,
    pub scanned_cards: usize,
    /// References into the collection set that were found in the scanned cards.
    pub found_roots: usize,
    pub copied_bytes: usize,
}

/// More about the pause of a [`PauseRecord`]. Later releases may add fields.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct PauseDetails {
    /// Before the pause's start: from the request until the program's threads, and the collector's own, had stopped.
    pub safepoint_wait: Duration,
    /// Threads' stacks and handles: the workers' average.
    pub thread_roots: Duration,
    /// The rest of the parallel part, in which a worker was waking, or waiting for work or for the others.
    pub idle_workers: Duration,
    pub references: Duration,
    /// Choosing the regions, and freeing them.
    pub regions: Duration,
    /// Marking the roots, in a pause that starts a cycle.
    pub start_of_marking: Duration,
    /// Processor time in concurrent refinement, since the heap was created.
    pub refinement_so_far: Duration,
    /// The memory of all remembered sets and logged cards, as the pause started.
    pub remembered_bytes: usize,
}

/// Time in each phase of an evacuating pause; for those that interleave, the average over the workers.
#[derive(Clone, Copy, Debug, Default)]
pub struct PhaseTimes {
    pub merge_heap_roots: Duration,
    pub scan_heap_roots: Duration,
    pub object_copy: Duration,
    pub clear_logged_cards: Duration,
    pub redirty_logged_cards: Duration,
}

/// Bytes of one part of the heap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SpaceUsage {
    pub used: usize,
    pub committed: usize,
}

/// Bytes of the whole heap and of its parts. Humongous objects count as old.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    pub used: usize,
    pub committed: usize,
    pub max: usize,
    pub eden: SpaceUsage,
    pub survivor: SpaceUsage,
    pub old: SpaceUsage,
}

/// One pause, as the management beans describe it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PauseSummary {
    /// Counted from 1 among the pauses that share its totals.
    pub number: u64,
    pub kind: PauseKind,
    pub cause: Option<Cause>,
    pub start: Duration,
    pub duration: Duration,
    pub before: Usage,
    pub after: Usage,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PauseTotals {
    pub count: u64,
    pub time: Duration,
    pub last: Option<PauseSummary>,
}

/// Totals since the heap was created.
#[derive(Clone, Copy, Debug, Default)]
pub struct Statistics {
    /// Young and mixed pauses.
    pub young: PauseTotals,
    /// Remark and cleanup pauses.
    pub concurrent: PauseTotals,
    pub full: PauseTotals,
    /// Cards that were refined outside pauses.
    pub refined_cards: u64,
    /// Size of the card table for the memory committed now.
    pub card_table_bytes: usize,
    /// When the old generation was last traced, since the heap was created.
    pub last_whole_heap_trace: Duration,
    /// Occupancy at the end of the last pause.
    pub usage_after_last_pause: Usage,
}

impl Statistics {
    pub(crate) fn add(&mut self, pause: &PauseRecord, before: Usage, after: Usage) -> PauseSummary {
        let totals = match pause.kind {
            PauseKind::Full => &mut self.full,
            PauseKind::Remark | PauseKind::Cleanup => &mut self.concurrent,
            _ => &mut self.young,
        };
        totals.count += 1;
        totals.time += pause.duration;
        let PauseRecord { kind, cause, start, duration, .. } = *pause;
        let summary =
            *totals.last.insert(PauseSummary { number: totals.count, kind, cause, start, duration, before, after });
        if matches!(pause.kind, PauseKind::Full | PauseKind::Remark) {
            self.last_whole_heap_trace = pause.start + pause.duration;
        }
        self.usage_after_last_pause = after;
        summary
    }
}
