//! What the heap needs from the virtual machine: a way to stop its threads, and their roots.

use std::time::Instant;

use crate::{GroupId, Mutator};

/// The virtual machine, as the collector calls it.
pub trait Runtime: Send + Sync {
    /// Runs `pause` on the calling thread, a mutator or one of the collector's own, with all mutators stopped.
    /// Callers are served one at a time, and a mutator that waits here counts as stopped. It is running again before
    /// the next pause can begin.
    fn stop_the_world(&self, pause: &mut dyn FnMut(&dyn World));

    /// Runs `wait` on the calling mutator, which counts as stopped meanwhile.
    fn blocking(&self, wait: &mut dyn FnMut());

    /// Called after a pause that left references on the pending list.
    fn reference_pending(&self);

    /// The value, in milliseconds, that `SoftReference` timestamps are compared with.
    fn soft_reference_clock(&self) -> i64;
}

/// The stopped threads. Different threads' roots may be walked by different workers at once, and more than once in
/// a pause.
pub trait World: Sync {
    fn thread_count(&self) -> usize;

    fn mutator(&self, thread: usize) -> &Mutator;

    /// Visits the words that may or may not be pointers. One that points into an object pins it.
    fn conservative_words(&self, thread: usize, visit: &mut dyn FnMut(usize));

    /// Visits the slots known to hold references, which the collector may update.
    fn exact_roots(&self, thread: usize, visitor: &mut dyn RootVisitor);

    /// Reports the groups that marking did not reach. Their handles are freed when this returns. No object of their
    /// classes is looked at again, so the classes' ids may be reused at once. Objects have not moved yet, and weak
    /// handles to dead objects are already clear.
    fn unload(&self, dead: &[GroupId]);

    /// When the threads were asked to stop, if that is known.
    fn requested_at(&self) -> Option<Instant> {
        None
    }

    /// Called at the end of every pause, when all references are valid again.
    fn after_pause(&self);
}

/// Receives one thread's exact roots.
pub trait RootVisitor {
    /// A slot that holds a full pointer or zero.
    fn slot(&mut self, slot: *mut u64);

    /// A group that the thread keeps alive, by running a method of one of its classes for instance.
    fn group(&mut self, group: GroupId);
}
