//! `-XX:PauseReport`: the collector's pauses as JSON, which is how a sweep learns what each run did.

use std::io::{self, Write};
use std::time::Duration;

use heap::{Heap, PauseDetails, PauseRecord};
use serde_json::{Value, json};
use vm::SafepointTotals;

const VERSION: u32 = 1;

/// What a sweep uses of a report.
pub struct Pauses {
    pub card_table_bytes: usize,
    /// Only these scan cards.
    pub evacuations: Vec<Evacuation>,
}

/// A young or mixed pause. Times are in milliseconds.
#[derive(Clone, Copy, Default)]
pub struct Evacuation {
    pub start: f64,
    pub pause: f64,
    pub merge: f64,
    pub scan: f64,
    pub copy: f64,
    /// Clearing and redirtying.
    pub clear: f64,
    pub scanned_kb: f64,
    pub found_roots: f64,
}

pub fn write_json(heap: &Heap, out: &mut dyn Write) -> io::Result<()> {
    let milliseconds = |time: Duration| time.as_secs_f64() * 1000.0;
    let card_size = heap.settings().card_size;
    let row = |(pause, details): &(PauseRecord, PauseDetails)| {
        json!({
            "kind": format!("{:?}", pause.kind),
            "evacuates": pause.kind.evacuates(),
            "start_ms": milliseconds(pause.start),
            "safepoint_wait_ms": milliseconds(details.safepoint_wait),
            "pause_ms": milliseconds(pause.duration),
            "merge_heap_roots_ms": milliseconds(pause.phases.merge_heap_roots),
            "scan_heap_roots_ms": milliseconds(pause.phases.scan_heap_roots),
            "object_copy_ms": milliseconds(pause.phases.object_copy),
            "clear_logged_cards_ms": milliseconds(pause.phases.clear_logged_cards),
            "redirty_logged_cards_ms": milliseconds(pause.phases.redirty_logged_cards),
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
            pause: number("pause_ms")?,
            merge: number("merge_heap_roots_ms")?,
            scan: number("scan_heap_roots_ms")?,
            copy: number("object_copy_ms")?,
            clear: number("clear_logged_cards_ms")? + number("redirty_logged_cards_ms")?,
            scanned_kb: number("scanned_bytes")? / 1024.0,
            found_roots: number("found_roots")?,
        })
    };
    let rows = report["pauses"].as_array()?.iter().filter(|row| row["evacuates"] == true);
    Some(Pauses {
        card_table_bytes: report["card_table_bytes"].as_u64()? as usize,
        evacuations: rows.map(evacuation).collect::<Option<_>>()?,
    })
}
