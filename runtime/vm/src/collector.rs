//! The VM as the collector sees it.

use heap::{GroupId, Mutator, ReferenceOffsets, RootVisitor, Runtime, World};
use parking_lot::{Condvar, Mutex};

use crate::{KnownClass, KnownField, Loader, Result, Stopped, Thread, classes, compiled, stop_the_world, vm};

static SOFT_REFERENCE: KnownClass = KnownClass::new("java/lang/ref/SoftReference");
/// The library stamps a soft reference with this static field's value whenever it is used.
static SOFT_CLOCK: KnownField<i64> = KnownField::new("java/lang/ref/SoftReference", "clock");

static PENDING_LOCK: Mutex<()> = Mutex::new(());
static PENDING: Condvar = Condvar::new();

pub(crate) struct Collector;

impl Runtime for Collector {
    fn stop_the_world(&self, pause: &mut dyn FnMut(&dyn World)) {
        stop_the_world(|stopped| pause(stopped));
    }

    fn blocking(&self, wait: &mut dyn FnMut()) {
        match Thread::current() {
            Some(thread) => thread.blocking_exact(wait),
            None => wait(),
        }
    }

    fn reference_pending(&self) {
        let _lock = PENDING_LOCK.lock();
        PENDING.notify_all();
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
        vm().classes.unload(self, dead);
        Loader::unload(self, dead);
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

pub(crate) fn wait_for_pending_references(thread: &Thread) {
    thread.blocking_exact(|| PENDING.wait_while(&mut PENDING_LOCK.lock(), |_| !vm().heap.has_pending_references()));
}
