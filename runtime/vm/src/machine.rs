//! The one virtual machine of the process, and its first steps.

use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::time::Instant;

use heap::{ConfigError, Heap};

use crate::class::ClassTable;
use crate::collector::Collector;
use crate::{Class, Host, Loader, Options, Result, Thread, classes, collector, exhaustion};

static VM: OnceLock<Vm> = OnceLock::new();

pub struct Vm {
    pub heap: &'static Heap,
    pub options: Options,
    pub host: &'static dyn Host,
    pub boot_loader: &'static Loader,
    pub started: Instant,
    /// `Options::verbose_class`, which a program may change.
    pub verbose_class: AtomicBool,
    pub(crate) classes: ClassTable,
}

/// The VM that [`Vm::create`] made.
#[inline]
pub fn vm() -> &'static Vm {
    VM.get().expect("the VM is created before it is used")
}

impl Vm {
    /// Reserves the heap. Next, attach a thread and [`bootstrap`](Vm::bootstrap) on it.
    pub fn create(options: Options, host: &'static dyn Host) -> std::result::Result<&'static Vm, ConfigError> {
        let started = Instant::now();
        let heap = Heap::new(options.heap.clone(), &Collector)?;
        let boot_loader = Loader::new_boot(heap);
        let verbose_class = AtomicBool::new(options.verbose_class);
        let created =
            VM.set(Vm { verbose_class, heap, options, host, boot_loader, started, classes: ClassTable::new() });
        assert!(created.is_ok(), "a process has one VM");
        Ok(vm())
    }

    /// The VM, if it has been created.
    pub fn get() -> Option<&'static Vm> {
        VM.get()
    }

    /// Loads the classes that the VM itself relies on. It runs no Java code.
    pub fn bootstrap(&self, thread: &Thread) -> Result<()> {
        classes::OBJECT.load(thread)?;
        classes::CLASS.load(thread)?;
        Class::create_early_mirrors(thread)?;
        Class::create_primitives(thread)?;
        classes::STRING.load(thread)?;
        classes::CLASS_LOADER.load(thread)?;
        collector::describe_references(thread)?;
        exhaustion::prepare(thread)
    }

    /// Blocks until the collector has references for the reference handler thread.
    pub fn wait_for_pending_references(&self, thread: &Thread) {
        collector::wait_for_pending_references(thread);
    }
}
