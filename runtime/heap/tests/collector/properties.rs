//! Whatever a program does, and whenever it collects, the heap holds the graph that the model holds.

use minijvm_heap::{CARD_SIZES, Cause, HeapConfig};
use proptest::prelude::*;
use proptest::test_runner::{Config, TestRunner};

use crate::machine::{MB, Machine};
use crate::model::{Model, Operation, mutations};

fn programs() -> impl Strategy<Value = Vec<Operation>> {
    let causes = prop_oneof![8 => Just(Cause::EdenFull), 3 => Just(Cause::Metadata), 1 => Just(Cause::SystemGc), 1 => Just(Cause::HeapFull)];
    prop::collection::vec(prop_oneof![100 => mutations(), 1 => causes.prop_map(Operation::Collect)], 0..1500)
}

/// A heap lasts as long as the process, so each case starts in what the last one left.
fn check_programs(config: HeapConfig) {
    let machine = Machine::new(HeapConfig { max_heap: Some(48 * MB), ..config });
    let mut runner = TestRunner::new(Config { cases: 8, failure_persistence: None, ..Config::default() });
    let outcome = runner.run(&programs(), |program| {
        machine.attach(|thread| {
            let mut model = Model::new(thread);
            for operation in program {
                model.apply(operation);
                if matches!(operation, Operation::Collect(_)) {
                    model.check(false);
                }
            }
            model.clear_stray_word();
            thread.take_pending();
            thread.collect(Cause::SystemGc);
            model.check(true);
        });
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn the_heap_matches_the_model_at_every_card_size() {
    for card_size in CARD_SIZES {
        check_programs(HeapConfig {
            card_size: Some(card_size),
            max_tenuring_threshold: Some(2),
            ..HeapConfig::default()
        });
    }
}

#[test]
fn the_heap_matches_the_model_when_evacuation_fails() {
    check_programs(HeapConfig {
        evacuation_failure_every: Some(7),
        max_tenuring_threshold: Some(1),
        ..HeapConfig::default()
    });
}

#[test]
fn the_heap_matches_the_model_with_free_blocks_protected() {
    check_programs(HeapConfig { protect_free_blocks: true, stress_every: Some(MB / 4), ..HeapConfig::default() });
}
