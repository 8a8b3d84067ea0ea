//! Closing a memory segment that threads share.

use vm::{Exact, Hints, Thread};

use crate::table::{Table, natives, nothing};

pub(super) const NATIVES: Table = natives! {
    "jdk/internal/misc/ScopedMemoryAccess" {
        "registerNatives" => nothing,
        "closeScope0" => close_scope,
    }
};

/// How far from the top of a stack a method that accesses scoped memory can be.
const SCOPED_DEPTH: usize = 10;

/// The library has marked a scope closed, and will free its memory. An access checks the mark and touches the memory
/// within one `@Scoped` method, so it is enough to see each thread outside all of those once. Compiled code
/// reads the mark anew for each access (`is_liveness_of_memory` in the compiler).
fn close_scope(thread: &Exact) -> bool {
    let is_accessing = |it: &Thread| it.frames().take(SCOPED_DEPTH).any(|it| it.method.hints().contains(Hints::SCOPED));
    let mut suspects: Option<Vec<u64>> = None;
    while suspects.as_ref().is_none_or(|ids| !ids.is_empty()) {
        let is_suspect = |other: &Thread| {
            other.shared.id != thread.shared.id && suspects.as_ref().is_none_or(|it| it.contains(&other.shared.id))
        };
        suspects = Some(vm::stop_the_world("CloseScope", |stopped| {
            stopped.threads().iter().filter(|it| is_suspect(it) && is_accessing(it)).map(|it| it.shared.id).collect()
        }));
        thread.blocking_exact(std::thread::yield_now);
    }
    true
}
