//! `-XX:PauseReport`: the collector's pauses as JSON, which is how a sweep learns what each run did.

use std::io::{self, Write};
use std::time::Duration;

use heap::{Cause, Heap, PauseDetails, PauseRecord};
use serde_json::{Value, json};
use vm::SafepointTotals;

const VERSION: u32 = 1;

/// What a sweep uses of a run's report, or of its log.
#[derive(Default)]
pub struct Pauses {
    pub max_heap_bytes: usize,
    pub card_table_bytes: usize,
    pub remembered_bytes: Option<usize>,
    pub refinement_ms: Option<f64>,
    /// When the first `System.gc()` ended, in milliseconds.
    pub first_explicit: Option<f64>,
    /// Only these scan cards.
    pub evacuations: Vec<Evacuation>,
}

/// A young or mixed pause. Times are in milliseconds.
#[derive(Clone, Copy, Default)]
pub struct Evacuation {
    pub start: f64,
    /// For the safepoint. It is not a part of `pause`, as the rest are.
    pub wait: f64,
    pub pause: f64,
    pub merge: f64,
    pub thread_roots: f64,
    pub scan: f64,
    pub copy: f64,
    pub idle: f64,
    pub references: f64,
    /// Clearing and redirtying.
    pub clear: f64,
    /// Choosing and freeing regions, and starting to mark.
    pub regions: f64,
    pub scanned_kb: f64,
    pub found_roots: f64,
}

impl Evacuation {
    /// What no phase covers: taking back buffers, the policy and the statistics.
    pub fn bookkeeping(&self) -> f64 {
        let Evacuation { merge, thread_roots, scan, copy, idle, references, clear, regions, .. } = *self;
        (self.pause - merge - thread_roots - scan - copy - idle - references - clear - regions).max(0.0)
    }
}

pub fn write_json(heap: &Heap, out: &mut dyn Write) -> io::Result<()> {
    let milliseconds = |time: Duration| time.as_secs_f64() * 1000.0;
    let card_size = heap.settings().card_size;
    let row = |(pause, details): &(PauseRecord, PauseDetails)| {
        json!({
            "kind": format!("{:?}", pause.kind),
            "cause": pause.cause.map(Cause::name),
            "evacuates": pause.kind.evacuates(),
            "start_ms": milliseconds(pause.start),
            "safepoint_wait_ms": milliseconds(details.safepoint_wait),
            "pause_ms": milliseconds(pause.duration),
            "merge_heap_roots_ms": milliseconds(pause.phases.merge_heap_roots),
            "scan_heap_roots_ms": milliseconds(pause.phases.scan_heap_roots),
            "object_copy_ms": milliseconds(pause.phases.object_copy),
            "clear_logged_cards_ms": milliseconds(pause.phases.clear_logged_cards),
            "redirty_logged_cards_ms": milliseconds(pause.phases.redirty_logged_cards),
            "thread_roots_ms": milliseconds(details.thread_roots),
            "idle_workers_ms": milliseconds(details.idle_workers),
            "references_ms": milliseconds(details.references),
            "regions_ms": milliseconds(details.regions),
            "start_of_marking_ms": milliseconds(details.start_of_marking),
            "refinement_so_far_ms": milliseconds(details.refinement_so_far),
            "remembered_set_bytes": details.remembered_bytes,
            "scanned_bytes": pause.scanned_cards * card_size,
            "found_roots": pause.found_roots,
            "copied_bytes": pause.copied_bytes,
            "used_before_bytes": pause.used_before,
            "used_after_bytes": pause.used_after,
        })
    };
    let safepoints = SafepointTotals::now();
    let report = json!({
        "version": VERSION,
        "card_size": card_size,
        "max_heap_bytes": heap.settings().max_heap,
        "card_table_bytes": heap.statistics().card_table_bytes,
        "safepoints": {
            "count": safepoints.count,
            "total_wait_ms": milliseconds(safepoints.wait),
            "longest_wait_ms": milliseconds(safepoints.longest_wait),
        },
        "pauses": heap.detailed_pause_records().iter().map(row).collect::<Vec<_>>(),
    });
    writeln!(out, "{report}")
}

pub fn read_json(text: &str) -> Option<Pauses> {
    let report: Value = serde_json::from_str(text).ok()?;
    let evacuation = |row: &Value| {
        let number = |name: &str| row[name].as_f64();
        Some(Evacuation {
            start: number("start_ms")?,
            wait: number("safepoint_wait_ms")?,
            pause: number("pause_ms")?,
            thread_roots: number("thread_roots_ms")?,
            idle: number("idle_workers_ms")?,
            references: number("references_ms")?,
            regions: number("regions_ms")? + number("start_of_marking_ms")?,
            merge: number("merge_heap_roots_ms")?,
            scan: number("scan_heap_roots_ms")?,
            copy: number("object_copy_ms")?,
            clear: number("clear_logged_cards_ms")? + number("redirty_logged_cards_ms")?,
            scanned_kb: number("scanned_bytes")? / 1024.0,
            found_roots: number("found_roots")?,
        })
    };
    let rows = report["pauses"].as_array()?;
    let largest = |name: &str| rows.iter().filter_map(|row| row[name].as_f64()).reduce(f64::max);
    let explicit = rows.iter().find(|row| row["cause"] == Cause::SystemGc.name());
    Some(Pauses {
        max_heap_bytes: report["max_heap_bytes"].as_u64()? as usize,
        card_table_bytes: report["card_table_bytes"].as_u64()? as usize,
        remembered_bytes: largest("remembered_set_bytes").map(|bytes| bytes as usize),
        refinement_ms: largest("refinement_so_far_ms"),
        first_explicit: explicit.and_then(|row| Some(row["start_ms"].as_f64()? + row["pause_ms"].as_f64()?)),
        evacuations: rows.iter().filter(|row| row["evacuates"] == true).map(evacuation).collect::<Option<_>>()?,
    })
}
