//! The one virtual machine of the process, and its first steps.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Instant;

use heap::{ConfigError, Heap};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::change::Change;
use crate::class::ClassTable;
use crate::collector::Collector;
use crate::loader::Constraints;
use crate::module::JAVA_BASE_ID;
use crate::thread::Threads;
use crate::{Agent, Class, Dormant, Exact, Host, Linker, Loader, Method, Module, Options, Result, Snapshot, Thread};
use crate::{classes, collector, exhaustion, monitor, string};

static VM: OnceLock<Vm> = OnceLock::new();

/// It owns all that changes. What is static elsewhere only remembers a look-up, or must have a fixed address.
pub struct Vm {
    pub heap: &'static Heap,
    pub options: Options,
    pub host: &'static dyn Host,
    pub started: Instant,
    /// `Options::verbose_class`, which a program may change.
    pub verbose_class: AtomicBool,
    /// Likewise `Options::explain_null_pointers`.
    pub explain_null_pointers: AtomicBool,
    pub(crate) agent: OnceLock<&'static dyn Agent>,
    pub(crate) archive: OnceLock<&'static dyn crate::Archive>,
    pub(crate) is_debuggable: AtomicBool,
    pub(crate) records: Records,
    pub(crate) references_pending: Change,
    pub(crate) threads: Threads,
    pub(crate) monitors: Box<monitor::SideTable>,
    pub(crate) compiled: crate::compiled::VmState,
}

/// The part of the VM that a [`Snapshot`] has.
pub struct Records {
    pub boot_loader: &'static Loader,
    pub(crate) classes: ClassTable,
    /// Every loader but the boot loader. It owns them.
    pub(crate) loaders: Mutex<Vec<&'static Loader>>,
    pub(crate) constraints: Mutex<Constraints>,
    pub(crate) java_base: &'static Module,
    pub(crate) last_module_id: AtomicU64,
    /// By erased descriptor.
    pub(crate) linkers: Mutex<FxHashMap<(Linker, Vec<u8>), &'static Method>>,
    pub(crate) interned: string::Interned,
    pub(crate) preallocated: OnceLock<exhaustion::Preallocated>,
}

impl Records {
    fn new(heap: &Heap) -> Records {
        let boot_loader = Loader::new_boot(heap);
        Records {
            boot_loader,
            classes: ClassTable::new(),
            loaders: Mutex::default(),
            constraints: Mutex::default(),
            java_base: Module::new_java_base(heap, boot_loader),
            last_module_id: AtomicU64::new(JAVA_BASE_ID),
            linkers: Mutex::default(),
            interned: Default::default(),
            preallocated: OnceLock::new(),
        }
    }
}

impl std::ops::Deref for Vm {
    type Target = Records;

    #[inline]
    fn deref(&self) -> &Records {
        &self.records
    }
}

/// The VM that [`Vm::create`] made.
#[inline]
pub fn vm() -> &'static Vm {
    VM.get().expect("the VM is created before it is used")
}

impl Vm {
    /// Reserves the heap. Next, attach a thread and [`bootstrap`](Vm::bootstrap) on it; or, if the snapshot could be
    /// used, wake the result.
    pub fn create(
        options: Options,
        host: &'static dyn Host,
        snapshot: Option<Snapshot>,
    ) -> std::result::Result<Option<Dormant>, ConfigError> {
        let started = Instant::now();
        let heap = Heap::new(options.heap.clone(), &Collector)?;
        let (records, dormant) = match snapshot {
            Some(Snapshot { records, rest }) if heap.reserve_handles(&rest.objects) => (records, Some(rest)),
            // Its addresses in the VM's code are wrong, so it is not even dropped.
            unused => (std::mem::forget(unused), (Records::new(heap), None)).1,
        };
        let created = VM.set(Vm {
            verbose_class: AtomicBool::new(options.verbose_class),
            explain_null_pointers: AtomicBool::new(options.explain_null_pointers),
            heap,
            options,
            host,
            records,
            started,
            agent: OnceLock::new(),
            archive: OnceLock::new(),
            is_debuggable: AtomicBool::new(false),
            references_pending: Change::default(),
            threads: Threads::default(),
            monitors: Box::default(),
            compiled: Default::default(),
        });
        assert!(created.is_ok(), "a process has one VM");
        Ok(dormant)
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
    pub fn wait_for_pending_references(&self, thread: &Exact) {
        thread.blocking_exact(|| self.references_pending.wait_while(|| !self.heap.has_pending_references()));
    }
}
