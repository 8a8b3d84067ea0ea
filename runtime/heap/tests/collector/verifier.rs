//! The verifier ends the process, so each breach is made in a child: this test, run again.

use std::process::Command;

use minijvm_heap::*;

use crate::machine::*;

const BREACH: &str = "HEAP_TEST_BREACH";

/// Stores into an old object with no barrier.
fn breach(thread: &Thread, kind: &str) {
    thread.set_root(0, Some(thread.instance(PAIR)));
    thread.collect(Cause::SystemGc);
    let (old, young) = (thread.root(0).unwrap(), thread.instance(PAIR));
    if kind == "pinned" {
        thread.heap.pin(young);
    }
    set_number(old, 8, compress(Some(young)));
    thread.collect(Cause::EdenFull);
}

#[test]
fn the_verifier_reports_a_missing_barrier() {
    if let Ok(kind) = std::env::var(BREACH) {
        return Machine::new(HeapConfig { max_heap: Some(8 * MB), ..HeapConfig::default() })
            .attach(|thread| breach(thread, &kind));
    }
    for (kind, expected) in [("lost", "which is no object"), ("pinned", "but its card is clean")] {
        let mut child = Command::new(std::env::current_exe().unwrap());
        let output = child.args(["--nocapture", "the_verifier_reports"]).env(BREACH, kind).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(!output.status.success() && message.contains(expected), "{message}");
    }
}
