//! `-XX:+StressGCAtTransitions`: a young collection wherever a thread lets pauses happen, so that a reference which is
//! neither pinned nor in a handle goes stale at once.

use heap::Cause;

use super::Exact;
use crate::{exhaustion, vm};

/// After so many transitions in one Java method, only those whose number is a power of two collect.
const EVERY_ONE_UP_TO: u64 = 8;

impl Exact {
    #[cold]
    #[inline(never)]
    pub(super) fn collect_for_stress(&self) {
        let method = self.frames().next().map_or(0, |frame| std::ptr::from_ref(frame.method).addr());
        let count = *vm().threads.transitions.lock().entry(method).and_modify(|count| *count += 1).or_insert(1);
        if exhaustion::is_prepared() && (count <= EVERY_ONE_UP_TO || count.is_power_of_two()) {
            vm().heap.collect(&self.mutator, Cause::EdenFull);
        }
    }
}
