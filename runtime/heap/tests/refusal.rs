//! Memory that the system refuses. The limit holds for the whole process, so this test has one to itself.

#[allow(dead_code)]
#[path = "collector/machine.rs"]
mod machine;

use machine::*;
use minijvm_heap::HeapConfig;

fn limit_data_growth(bytes: usize) {
    let pages: usize = std::fs::read_to_string("/proc/self/statm").unwrap().split(' ').nth(5).unwrap().parse().unwrap();
    let limit = (pages * 4096 + bytes) as u64;
    // SAFETY: the call only reads its argument.
    assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_DATA, &libc::rlimit { rlim_cur: limit, rlim_max: limit }) }, 0);
}

#[test]
fn refused_memory_ends_in_a_failed_allocation_and_the_program_can_go_on() {
    Machine::new(HeapConfig { max_heap: Some(512 * MB), ..HeapConfig::default() }).attach(|thread| {
        limit_data_growth(96 * MB);
        assert!(thread.try_array(INTS, 100 * MB).is_none());
        let filled = thread.fill_heap(1000);
        assert!((20 * MB..100 * MB).contains(&filled), "{filled} bytes");
        thread.set_root(0, None);
        assert!(thread.fill_heap(1000) > 20 * MB);
    });
}
