//! Sixteen threads mutate their own model graphs and one shared array, while marking and refinement run, evacuations
//! fail and the verifier watches. `STRESS_SECONDS` sets the time for each card size.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use minijvm_heap::*;
use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::TestRunner;

use crate::machine::*;
use crate::model::{Model, mutations};

const THREADS: usize = 16;
const SHARED_LENGTH: usize = 400_000;
const LIVE_BYTES_PER_THREAD: usize = 4 * MB;
/// Offset of a shared pair's number, which its first field's pair repeats.
const TAG: usize = 12;

/// Swaps a new pair of pairs into the shared array, checks what was there, and moves that elsewhere.
fn exchange(thread: &Thread, shared: Handle, random: u32) {
    let inner = thread.heap.new_global(Some(thread.instance(PAIR)));
    let outer = thread.instance(PAIR);
    thread.store(outer, 8, inner.get());
    [outer, inner.get().unwrap()].into_iter().for_each(|pair| set_number(pair, TAG, random));
    thread.heap.free_global(inner);
    let place = |random: u32| element(random as usize % (SHARED_LENGTH / 16) * 16);
    // SAFETY: the offset is an element's.
    let before = unsafe { thread.mutator.swap_ref(shared.get().unwrap(), place(random), Some(outer)) };
    if let Some(pair) = before {
        assert_eq!(number(pair, TAG), number(load(pair, 8).unwrap(), TAG));
        thread.store(shared.get().unwrap(), place(random >> 8), before);
    }
}

fn mutate(thread: &Thread, shared: Handle, done: &AtomicBool) {
    let (mut model, mut runner, operations) = (Model::new(thread), TestRunner::default(), mutations());
    let mut random = thread as *const Thread as u64;
    while !done.load(Relaxed) {
        for _ in 0..500 {
            model.apply(operations.new_tree(&mut runner).unwrap().current());
            random = random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            exchange(thread, shared, (random >> 32) as u32);
        }
        thread.take_pending();
        if model.check(false) > LIVE_BYTES_PER_THREAD {
            model.reset();
        }
    }
}

fn stress(card_size: usize, least: Duration) {
    let machine = Machine::new(HeapConfig {
        max_heap: Some(256 * MB),
        young_size: Some(12 * MB),
        card_size: Some(card_size),
        // A short goal leaves few cards unrefined, and makes mutators refine too.
        max_pause_millis: Some(2),
        parallel_threads: Some(4),
        concurrent_threads: Some(2),
        refinement_threads: Some(2),
        initiating_occupancy_percent: Some(5),
        max_tenuring_threshold: Some(1),
        evacuation_failure_every: Some(5000),
        ..HeapConfig::default()
    });
    let heap = machine.heap();
    let shared = machine.attach(|thread| heap.new_global(Some(thread.array(REFERENCES, SHARED_LENGTH))));
    let (started, done) = (Instant::now(), AtomicBool::new(false));
    let has_done_everything = || {
        machine.count(PauseKind::Mixed) > 0 && heap.statistics().refined_cards > 0 && machine.unloaded.load(Relaxed) > 0
    };
    std::thread::scope(|scope| {
        let threads: Vec<_> =
            (0..THREADS).map(|_| scope.spawn(|| machine.attach(|thread| mutate(thread, shared, &done)))).collect();
        let is_due = || {
            started.elapsed() > least && (has_done_everything() || started.elapsed() > least + Duration::from_secs(120))
        };
        while !is_due() && !threads.iter().any(|thread| thread.is_finished()) {
            std::thread::sleep(Duration::from_millis(100));
        }
        done.store(true, Relaxed);
    });
    let counts = [PauseKind::Young, PauseKind::Remark, PauseKind::Mixed, PauseKind::Full]
        .map(|kind| (kind, machine.count(kind)));
    println!("{card_size}-byte cards: {counts:?}, {} cards refined", heap.statistics().refined_cards);
    assert!(has_done_everything(), "the run was too tame to show anything");
}

#[test]
fn sixteen_threads_keep_their_graphs_at_every_card_size() {
    let seconds = std::env::var("STRESS_SECONDS").map_or(2, |text| text.parse().expect("STRESS_SECONDS is a number"));
    CARD_SIZES.into_iter().for_each(|card_size| stress(card_size, Duration::from_secs(seconds)));
}
