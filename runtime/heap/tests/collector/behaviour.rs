//! One promise of the collector a test.

use std::sync::atomic::Ordering::Relaxed;

use minijvm_heap::ReferenceKind::*;
use minijvm_heap::*;

use crate::machine::*;

fn small_heap() -> HeapConfig {
    HeapConfig { max_heap: Some(32 * MB), ..HeapConfig::default() }
}

/// `System.gc()` runs a whole concurrent cycle.
fn concurrent_heap() -> HeapConfig {
    HeapConfig { explicit_gc_invokes_concurrent: true, ..small_heap() }
}

fn run(config: HeapConfig, test: impl FnOnce(&Thread)) {
    Machine::new(config).attach(test);
}

/// Runs a test with young, concurrent and full collections in turn.
fn in_every_collection(test: impl Fn(&Thread, Cause)) {
    for (config, cause) in
        [(small_heap(), Cause::EdenFull), (concurrent_heap(), Cause::SystemGc), (small_heap(), Cause::SystemGc)]
    {
        run(config, |thread| test(thread, cause));
    }
}

/// Puts in root `root` a reference to what root 0 holds.
fn refer(thread: &Thread, root: usize, kind: ReferenceKind) {
    let reference = thread.instance(reference_class(kind));
    thread.store(reference, OFFSETS.referent as usize, thread.root(0));
    thread.set_root(root, Some(reference));
}

fn is_cleared(thread: &Thread, root: usize) -> bool {
    load(thread.root(root).unwrap(), OFFSETS.referent as usize).is_none()
}

#[test]
fn references_are_cleared_from_the_strongest_kind_to_the_weakest() {
    in_every_collection(|thread, cause| {
        thread.set_root(0, Some(thread.instance(PAIR)));
        (1..).zip([Weak, Final, Phantom]).for_each(|(root, kind)| refer(thread, root, kind));
        let handle = thread.heap.new_weak(thread.root(0).unwrap());
        thread.collect(cause);
        assert_eq!((thread.take_pending().len(), handle.peek()), (0, thread.root(0)));

        thread.set_root(0, None);
        thread.collect(cause);
        assert_eq!([1, 2, 3].map(|root| is_cleared(thread, root)), [true, false, false]);
        assert_eq!(thread.take_pending().len(), 2);
        thread.collect(cause);
        assert_eq!(handle.peek(), thread.referent(thread.root(2).unwrap()), "it lives until it is finalized");

        thread.set_root(2, None);
        thread.collect(cause);
        assert_eq!((thread.take_pending(), handle.peek()), (vec![thread.root(3).unwrap()], None));
    });
}

#[test]
fn soft_references_last_until_they_are_old_or_memory_runs_out() {
    run(small_heap(), |thread| {
        let new_soft = || {
            thread.set_root(0, Some(thread.instance(PAIR)));
            refer(thread, 1, Soft);
            thread.set_root(0, None);
            thread.collect(Cause::SystemGc);
        };
        new_soft();
        assert!(!is_cleared(thread, 1));
        thread.fill_heap(1000);
        assert!(is_cleared(thread, 1));
        thread.set_root(0, None);
        thread.machine.clock.store(1_000_000, Relaxed);
        new_soft();
        assert!(is_cleared(thread, 1));
    });
}

#[test]
fn an_interior_word_or_a_pin_keeps_an_object_in_place() {
    in_every_collection(|thread, cause| {
        (0..1000).for_each(|_| _ = thread.instance(PAIR));
        let [by_word, by_pin, free] = [(); 3].map(|()| thread.instance(WIDE));
        thread.store(by_word, 12, Some(free));
        thread.words.lock().push(by_word.address() + 599);
        thread.heap.pin(by_pin);
        let handles = [by_word, by_pin].map(|object| thread.heap.new_weak(object));
        (0..3).for_each(|_| thread.collect(cause));
        assert_eq!(handles.map(WeakHandle::peek), [Some(by_word), Some(by_pin)]);
        assert_eq!(load(by_word, 12).unwrap().class_id(), WIDE.id);

        thread.words.lock().clear();
        thread.heap.unpin(by_pin);
        (0..2).for_each(|_| thread.collect(cause));
        assert_eq!(handles.map(WeakHandle::peek), [None, None]);
    });
}

#[test]
fn pins_in_every_region_do_not_use_up_the_heap() {
    run(HeapConfig { max_heap: Some(16 * MB), ..HeapConfig::default() }, |thread| {
        for round in 0..100 {
            let pinned = thread.instance(PAIR);
            thread.words.lock().push(pinned.address());
            (0..100).for_each(|_| _ = thread.array(INTS, 2000));
            if round % 20 == 19 {
                thread.collect(Cause::SystemGc);
            }
        }
        assert!(thread.heap.usage().used < 4 * MB);
    });
}

#[test]
fn a_group_is_unloaded_once_nothing_reaches_it() {
    for config in [small_heap(), concurrent_heap()] {
        run(config, |thread| {
            let (group, class) = thread.machine.new_mortal_class();
            thread.set_root(0, Some(thread.instance(class)));
            let own_instance = thread.heap.new_group_handle(group, Some(thread.instance(class)));
            let handle = thread.heap.new_weak(own_instance.get().unwrap());
            thread.collect(Cause::SystemGc);
            assert_eq!((thread.machine.unloaded.load(Relaxed), handle.peek()), (0, own_instance.get()));
            thread.set_root(0, None);
            thread.collect(Cause::SystemGc);
            assert_eq!((thread.machine.unloaded.load(Relaxed), handle.peek()), (1, None));
        });
    }
}

#[test]
fn dead_humongous_objects_go_in_young_pauses() {
    run(small_heap(), |thread| {
        for class in [INTS, REFERENCES].repeat(30) {
            thread.set_root(0, Some(thread.array(class, MB)));
        }
        assert_eq!(thread.machine.count(PauseKind::Full), 0);
    });
}

#[test]
fn a_new_humongous_instance_needs_no_barrier() {
    run(small_heap(), |thread| {
        let giant = Class { id: ClassId(1000), size: MB, references: &[MB - 4] };
        thread.heap.define_layout(giant.id, Layout { shape: instance_shape(giant), group: None });
        thread.set_root(0, Some(thread.instance(PAIR)));
        thread.set_root(1, Some(thread.instance(giant)));
        set_number(thread.root(1).unwrap(), MB - 4, compress(thread.root(0)));
        thread.collect(Cause::EdenFull);
        assert_eq!(load(thread.root(1).unwrap(), MB - 4), thread.root(0));
    });
}

#[test]
fn the_last_resort_moves_humongous_objects_together() {
    run(small_heap(), |thread| {
        (0..14).for_each(|root| thread.set_root(root, Some(thread.array(INTS, MB / 2 - 100))));
        (0..14).for_each(|root| set_number(thread.root(root).unwrap(), element(MB / 2 - 101), root as u32));
        (0..14).step_by(2).for_each(|root| thread.set_root(root, None));
        assert!(thread.try_array(INTS, 4 * MB).is_some());
        assert!(
            (1..14).step_by(2).all(|root| number(thread.root(root).unwrap(), element(MB / 2 - 101)) == root as u32)
        );
    });
}

#[test]
fn live_data_can_fill_the_heap_and_the_program_can_go_on() {
    run(small_heap(), |thread| {
        assert!(thread.fill_heap(500) > 30 * MB);
        assert!(thread.machine.count(PauseKind::Full) < 10);
        thread.set_root(0, None);
        assert!(thread.try_array(INTS, 6 * MB).is_some());
        assert!(thread.try_array(INTS, 600 * MB).is_none());
    });
}

#[test]
fn churn_in_the_old_generation_needs_no_full_collection() {
    run(HeapConfig { max_heap: Some(64 * MB), young_size: Some(4 * MB), ..HeapConfig::default() }, |thread| {
        const SLOTS: usize = 4000;
        thread.set_root(0, Some(thread.array(REFERENCES, SLOTS)));
        for step in 0..40_000usize {
            let value = thread.array(INTS, 1000);
            thread.store(thread.root(0).unwrap(), element((step.pow(2) / 7 + step) % SLOTS), Some(value));
            // However busy the machine, marking gets its time.
            let is_marking =
                || thread.machine.count(PauseKind::ConcurrentStart) > thread.machine.count(PauseKind::Cleanup);
            while step % 500 == 0 && is_marking() {
                thread.machine.blocking(&mut || std::thread::sleep(std::time::Duration::from_millis(1)));
            }
        }
        assert!(thread.machine.count(PauseKind::Mixed) > 0);
        assert_eq!(thread.machine.count(PauseKind::Full), 0);
    });
}

/// Bytes of `range` that are in memory.
fn resident_bytes(range: std::ops::Range<usize>) -> usize {
    let mut pages = vec![0u8; range.len() / 4096];
    // SAFETY: the call writes one byte for each page.
    assert_eq!(unsafe { libc::mincore(range.start as *mut _, range.len(), pages.as_mut_ptr()) }, 0);
    pages.iter().filter(|&page| page & 1 != 0).count() * 4096
}

#[test]
fn memory_goes_back_to_the_system_when_live_data_shrinks() {
    run(HeapConfig { max_heap: Some(128 * MB), ..HeapConfig::default() }, |thread| {
        let start = thread.array(INTS, MB).address();
        thread.fill_heap(20_000);
        assert!(resident_bytes(start..start + 128 * MB) > 100 * MB);
        thread.set_root(0, None);
        thread.collect(Cause::SystemGc);
        assert!(resident_bytes(start..start + 128 * MB) < 16 * MB);
        assert!(thread.heap.usage().committed < 16 * MB);
    });
}

#[test]
fn a_freed_block_is_unreadable_if_so_asked() {
    for protect_free_blocks in [false, true] {
        run(HeapConfig { protect_free_blocks, ..small_heap() }, |thread| {
            let stale = thread.instance(PAIR).address();
            thread.collect(Cause::EdenFull);
            let file = tempfile::tempfile().unwrap();
            // SAFETY: the kernel checks the address.
            let written = unsafe { libc::write(std::os::fd::AsRawFd::as_raw_fd(&file), stale as *const _, 8) };
            assert_eq!(written, if protect_free_blocks { -1 } else { 8 });
        });
    }
}

#[test]
fn the_log_has_hotspots_lines_with_measured_figures() {
    let (file, mut log) = (tempfile::NamedTempFile::new().unwrap(), LogConfig::default());
    log.add(&format!("gc*,gc+phases=debug:file={}:tags", file.path().display())).unwrap();
    run(HeapConfig { log, card_size: Some(256), parallel_threads: Some(1), ..small_heap() }, |thread| {
        thread.set_root(0, Some(thread.array(REFERENCES, 1000)));
        thread.collect(Cause::SystemGc);
        for index in [0, 1, 500] {
            thread.store(thread.root(0).unwrap(), element(index), Some(thread.instance(PAIR)));
        }
        thread.collect(Cause::EdenFull);
    });
    let text = std::fs::read_to_string(file.path()).unwrap().split_whitespace().collect::<Vec<_>>().join(" ");
    for expected in [
        "[gc,init] CardTable entry size: 256",
        "[gc ] GC(0) Pause Full (System.gc()) 0M->0M(",
        "[gc,start ] GC(1) Pause Young (Normal) (G1 Evacuation Pause)",
        "GC(1) Merge Heap Roots: ",
        "GC(1) Scanned Cards: Min: 2, Avg: 2.0, Max: 2, Diff: 0, Sum: 2, Workers: 1",
        "GC(1) Found Roots: Min: 3,",
        "GC(1) Redirty Logged Cards (ms): Min: ",
        "GC(1) Eden regions: 1->0(",
    ] {
        assert!(text.contains(expected), "no {expected:?} in {text}");
    }
}

#[test]
fn impossible_options_are_refused_with_the_allowed_range() {
    let default = HeapConfig::default;
    for (config, expected) in [
        (HeapConfig { card_size: Some(300), ..default() }, "use 128, 256, 512 or 1024"),
        (HeapConfig { max_heap: Some(33 << 30), ..default() }, "-Xmx33g is out of range: use a size from 2m to 32g"),
        (HeapConfig { initial_heap: Some(64 * MB), ..small_heap() }, "(-Xmx): use a size from 0 to 32m"),
        (HeapConfig { region_size: Some(3 * MB), ..small_heap() }, "use a power of two from 1m to 8m"),
        (HeapConfig { young_size: Some(KB), ..small_heap() }, "use a size from 64k to 32m"),
    ] {
        let message = config.validate().unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}
