//! The VM as the collector sees it.

use std::time::Instant;

use heap::{GroupId, Mutator, ReferenceOffsets, RootVisitor, Runtime, World};

use crate::thread::stop_without_pinning;
use crate::{KnownClass, KnownField, Loader, Result, Stopped, Thread, classes, compiled, vm};

static SOFT_REFERENCE: KnownClass = KnownClass::new("java/lang/ref/SoftReference");
/// The library stamps a soft reference with this static field's value whenever it is used.
static SOFT_CLOCK: KnownField<i64> = KnownField::new("java/lang/ref/SoftReference", "clock");

pub(crate) struct Collector;

impl Runtime for Collector {
    fn stop_the_world(&self, pause: &mut dyn FnMut(&dyn World)) {
        let collect = |stopped: &Stopped| match vm().agent() {
            Some(agent) => agent.collect(stopped, &mut || pause(stopped)),
            None => pause(stopped),
        };
        // SAFETY: the heap is asked to allocate or collect only by a thread that is exact or has pinned.
        unsafe { stop_without_pinning("Collect", collect) };
    }

    fn blocking(&self, wait: &mut dyn FnMut()) {
        let thread = Thread::current();
        thread.inspect(|thread| thread.become_safe());
        wait();
        thread.inspect(|thread| thread.become_running());
    }

    fn reference_pending(&self) {
        vm().references_pending.announce();
    }

    fn soft_reference_clock(&self) -> i64 {
        vm().started.elapsed().as_millis() as i64
    }
}

impl World for Stopped {
    fn thread_count(&self) -> usize {
        self.threads().len()
    }

    fn mutator(&self, thread: usize) -> &Mutator {
        &self.threads()[thread].mutator
    }

    fn conservative_words(&self, thread: usize, visit: &mut dyn FnMut(usize)) {
        self.threads()[thread].visit_conservative_words(visit);
    }

    fn exact_roots(&self, thread: usize, visitor: &mut dyn RootVisitor) {
        self.threads()[thread].visit_roots(visitor);
    }

    fn unload(&self, dead: &[GroupId]) {
        compiled::unload(self, dead);
        vm().agent().inspect(|agent| agent.unload(self, dead));
        vm().classes.unload(self, dead);
        Loader::unload(self, dead);
    }

    fn requested_at(&self) -> Option<Instant> {
        Some(self.requested)
    }

    fn after_pause(&self) {
        if let (Some(class), Some(thread)) = (SOFT_REFERENCE.peek(), self.threads().first())
            && let Some(mirror) = class.mirror.get()
        {
            SOFT_CLOCK.set(thread, mirror, Collector.soft_reference_clock());
        }
    }
}

/// Tells the heap where the fields of `java.lang.ref` are.
pub(crate) fn describe_references(thread: &Thread) -> Result<()> {
    let (reference, soft) = (classes::REFERENCE.load(thread)?, SOFT_REFERENCE.load(thread)?);
    let offset = |class: &'static crate::Class, name| class.field_named(name).expect("a field of every JDK").offset();
    vm().heap.set_reference_offsets(ReferenceOffsets {
        referent: offset(reference, "referent"),
        discovered: offset(reference, "discovered"),
        next: offset(reference, "next"),
        soft_timestamp: offset(soft, "timestamp"),
    });
    Ok(())
}
