//! The VM's state after booting, for later processes of the same build to go on from.
//!
//! The records of classes, methods and modules are not copied. Whoever keeps a snapshot keeps the memory that they are
//! in, and brings it back at the same address, as it does the class files that they borrow. Two things would then be wrong:
//!
//! - Addresses in the VM's own code, which the system moves. Methods and instructions have those, and are *relocated*.
//! - An empty hash table points there too, so each is given memory of its own first.

use std::ops::Range;
use std::ptr;
use std::sync::atomic::Ordering::Relaxed;

use crate::machine::Records;
use crate::{Class, ClassKind, Method, Thread, collector, compiled, vm};

pub struct Snapshot {
    pub(crate) records: Records,
    pub(crate) rest: Dormant,
}

/// What a VM that was made from a snapshot lacks until [`Dormant::wake`].
pub struct Dormant {
    classes: Vec<&'static Class>,
    pub(crate) objects: heap::Snapshot,
    /// Where the VM's code was, and one address in it.
    code: Range<usize>,
    landmark: usize,
    hash_state: u32,
}

/// How the VM's code has moved.
pub(crate) struct Relocation {
    old: Range<usize>,
    distance: isize,
}

impl Relocation {
    pub(crate) fn apply<T>(&self, pointer: &std::sync::atomic::AtomicPtr<T>) {
        let old = pointer.load(Relaxed);
        if self.old.contains(&old.addr()) {
            pointer.store(ptr::with_exposed_provenance_mut(old.addr().wrapping_add_signed(self.distance)), Relaxed);
        }
    }
}

fn methods(classes: &[&'static Class]) -> impl Iterator<Item = &'static Method> {
    let linkers: Vec<_> = vm().linkers.lock().values().copied().collect();
    classes.iter().flat_map(|class| class.methods()).chain(linkers)
}

impl Snapshot {
    /// `code` has the addresses of the VM's executable. None if the heap has what cannot be kept.
    ///
    /// # Safety
    /// This is the only thread, it has no frames, and nothing has been compiled. The process does no more with the VM.
    pub unsafe fn take(thread: &Thread, code: Range<usize>) -> Option<Snapshot> {
        let (vm, classes) = (vm(), Class::all());
        thread.set_object(None);
        methods(&classes).for_each(Method::unbind_native);
        classes.iter().for_each(|class| class.resolved.leave_no_table_empty());
        vm.classes.leave_no_table_empty();
        vm.constraints.lock().leave_no_table_empty();
        vm.linkers.lock().reserve(1);
        vm.loaders.lock().iter().chain([&vm.boot_loader]).for_each(|loader| loader.leave_no_table_empty());
        // SAFETY: the caller's promise. The VM is never dropped, so the records have one owner.
        let (objects, records) = unsafe { (vm.heap.take_snapshot()?, ptr::read(&vm.records)) };
        let (landmark, hash_state) = (compiled::interpreter_entry(), thread.hash_state.get());
        Some(Snapshot { records, rest: Dormant { classes, objects, code, landmark, hash_state } })
    }

    /// The bytes of each class, which must be the same when it is used.
    pub fn class_files(&self) -> impl Iterator<Item = &'static [u8]> {
        self.rest.classes.iter().filter_map(|class| Some(class.file()?.pool.file()))
    }

    pub fn objects(&self) -> &heap::Snapshot {
        &self.rest.objects
    }
}

impl Dormant {
    /// Takes the place of [`Vm::bootstrap`](crate::Vm::bootstrap).
    ///
    /// # Safety
    /// The VM was made from this snapshot, and eden has room for its objects.
    pub unsafe fn wake(self, thread: &Thread) -> crate::Result<()> {
        let distance = compiled::interpreter_entry().wrapping_sub(self.landmark) as isize;
        let relocation = Relocation { old: self.code, distance };
        methods(&self.classes).for_each(|method| method.relocate(&relocation));
        for &class in &self.classes {
            class.enter_again();
            let bytes = if class.kind == ClassKind::Declared { class.pool().file() } else { &[] };
            vm().archive().inspect(|archive| archive.defined(class, bytes));
        }
        self.classes
            .iter()
            .filter(|it| it.has_reached(crate::ClassState::Linked))
            .for_each(|it| compiled::class_defined(it));
        collector::describe_references(thread)?;
        // SAFETY: the caller's promise, and the layouts have just been defined.
        unsafe { vm().heap.restore(&thread.mutator, &self.objects) };
        thread.hash_state.set(self.hash_state);
        Ok(())
    }
}
