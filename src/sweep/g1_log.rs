//! Reading the log of HotSpot's G1.

use crate::report::pauses::{Evacuation, Pauses};

/// The option that has HotSpot write what [`read`] needs.
pub fn option(file: &str) -> String {
    let selectors = "gc,gc+init,gc+phases=debug,gc+remset+exit=trace,safepoint";
    format!("-Xlog:{selectors}:file={file}:uptimenanos:filecount=0")
}

/// The number at the start of the text after `label`.
fn number_after(line: &str, label: &str) -> Option<f64> {
    let rest = line.split_once(label)?.1.trim_start();
    // HotSpot writes the decimal mark of the user's locale.
    let digits = rest.split(|c: char| !c.is_ascii_digit() && c != '.' && c != ',').next()?;
    digits.trim_end_matches(',').replace(',', ".").parse().ok()
}

fn bytes_after(line: &str, label: &str) -> Option<usize> {
    let shift = 10 * "BKMGT".find(line.chars().next_back()?)?;
    Some((number_after(line, label)? as usize) << shift)
}

/// Adds a line about a phase to the pause that it is in.
fn add_phase(pause: &mut Evacuation, line: &str, card_size: usize) -> Option<()> {
    let (name, _) = line.trim_start().split_once(':')?;
    let (whole, average, sum) = (number_after(line, ":"), number_after(line, "Avg:"), number_after(line, "Sum:"));
    match name.trim_end_matches(" (ms)") {
        "Merge Heap Roots" | "Merge Optional Heap Roots" => pause.merge += whole?,
        "Evacuate Collection Set" | "Evacuate Optional Collection Set" => pause.idle += whole?,
        "Ext Root Scanning" | "Code Root Scan" => pause.thread_roots += average?,
        "Scan Heap Roots" | "Optional Scan Heap Roots" => pause.scan += average?,
        "Object Copy" | "Optional Object Copy" => pause.copy += average?,
        "Reference Processing" | "Weak Processing" => pause.references += whole?,
        "Clear Logged Cards" | "Redirty Logged Cards" => pause.clear += average?,
        "Pre Evacuate Collection Set" => pause.regions += whole?,
        "Free Collection Set" => pause.regions += average?,
        "Scanned Cards" => pause.scanned_kb += sum? * card_size as f64 / 1024.0,
        "Found Roots" => pause.found_roots += sum?,
        _ => {}
    }
    Some(())
}

pub fn read(log: &str, card_size: usize) -> Result<Pauses, String> {
    let (mut pauses, mut pause) = (Pauses::default(), Evacuation::default());
    let (mut is_g1, mut is_in_safepoint, mut previous) = (false, false, "");
    for line in log.lines() {
        let strange = || format!("it has the line {line:?}");
        let (now, text) = number_after(line, "[").zip(line.split_once("] ").map(|it| it.1)).unwrap_or((0.0, line));
        let of_collection = text.strip_prefix("GC(").and_then(|rest| rest.split_once(") ")).map(|it| it.1);
        match of_collection {
            Some(title) if title.starts_with("Pause ") => {
                let length = title.rsplit_once(' ').and_then(|(_, last)| number_after(last, "")).ok_or_else(strange)?;
                let (end, phases) = (now / 1e6, std::mem::take(&mut pause));
                is_in_safepoint = title.starts_with("Pause Young");
                if is_in_safepoint {
                    let idle = (phases.idle - phases.thread_roots - phases.scan - phases.copy).max(0.0);
                    pauses.evacuations.push(Evacuation { start: end - length, pause: length, idle, ..phases });
                }
                pauses.first_explicit = pauses.first_explicit.or(title.contains("System.gc()").then_some(end));
            }
            Some(phase) => _ = add_phase(&mut pause, phase, card_size),
            None if text.starts_with("Safepoint ") && std::mem::take(&mut is_in_safepoint) => {
                let wait = number_after(text, "Reaching safepoint:").ok_or_else(strange)? / 1e6;
                pauses.evacuations.last_mut().into_iter().for_each(|last| last.wait = wait);
            }
            None if previous.contains("Concurrent refinement threads times") => {
                let seconds = text.split_whitespace().filter_map(|word| number_after(word, ""));
                pauses.refinement_ms = Some(1000.0 * seconds.sum::<f64>());
            }
            None => {
                is_g1 |= text == "Using G1";
                pauses.max_heap_bytes = bytes_after(text, "Heap Max Capacity:").unwrap_or(pauses.max_heap_bytes);
                let remembered = number_after(text, "rem sets sizes =").map(|bytes| bytes as usize);
                pauses.remembered_bytes = remembered.or(pauses.remembered_bytes);
            }
        }
        let committed = of_collection.and_then(|title| number_after(title.split_once("->")?.1, "M("));
        pauses.card_table_bytes = committed.map_or(pauses.card_table_bytes, |mb| ((mb as usize) << 20) / card_size);
        previous = text;
    }
    match () {
        _ if !is_g1 => Err(format!("it does not say \"Using G1\" in its {} lines", log.lines().count())),
        _ if !pauses.evacuations.is_empty() && !log.contains("Scan Heap Roots") => {
            Err("its pauses have no phases".into())
        }
        _ => Ok(pauses),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LOG: &str = "[1000000ns] Using G1
[2000000ns] Heap Max Capacity: 2G
[9000000ns] GC(0) Pause Full (System.gc()) 9M->5M(64M) 3.000ms
[20000000ns] GC(1)   Evacuate Collection Set: 7.00ms
[20000000ns] GC(1)     Scan Heap Roots (ms):   Min: 1.00, Avg: 2.50, Max: 4.00, Diff: 3.00, Sum: 5.00, Workers: 2
[20000000ns] GC(1)       Scanned Cards:        Min: 1, Avg: 4.0, Max: 7, Diff: 6, Sum: 8, Workers: 2
[20000000ns] GC(1)     Object Copy (ms):       skipped
[20000000ns] GC(1) Pause Young (Normal) (G1 Evacuation Pause) 10M->6M(128M) 8.000ms
[20000000ns] Safepoint \"G1CollectForAllocation\", Time since last: 1 ns, Reaching safepoint: 250000 ns, Total: 2 ns
[30000000ns]  Concurrent refinement threads times (s)
[30000000ns]           0.25     0.50";

    #[test]
    fn a_log_is_read_in_any_locale() {
        let with_commas =
            (0..10).fold(LOG.to_string(), |log, digit| log.replace(&format!("{digit}."), &format!("{digit},")));
        for log in [LOG, &with_commas] {
            let pauses = read(log, 256).unwrap();
            let [Evacuation { start, wait, pause, scan, idle, scanned_kb, .. }] = pauses.evacuations[..] else {
                panic!()
            };
            assert_eq!([start, wait, pause, scan, idle, scanned_kb], [12.0, 0.25, 8.0, 2.5, 4.5, 2.0]);
            assert_eq!((pauses.first_explicit, pauses.refinement_ms), (Some(9.0), Some(750.0)));
            assert_eq!((pauses.max_heap_bytes, pauses.card_table_bytes), (2 << 30, 512 << 10));
        }
    }

    #[test]
    fn another_log_is_refused() {
        for log in
            ["", &LOG.replace("G1\n", "Serial\n"), &LOG.replace("8.000ms", "soon"), &LOG.replace("Scan Heap", "")]
        {
            assert!(read(log, 256).is_err(), "{log}");
        }
    }
}
