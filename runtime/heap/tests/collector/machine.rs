//! The least virtual machine: threads that stop at polls, with a few roots each, and a few classes.

use std::collections::HashMap;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicU64, Ordering::Relaxed};

use minijvm_heap::*;
use parking_lot::{Condvar, Mutex};

pub const KB: usize = 1 << 10;
pub const MB: usize = 1 << 20;
pub const ROOTS: usize = 24;

/// A class of instances, whose fields other than `references` hold numbers.
#[derive(Clone, Copy)]
pub struct Class {
    pub id: ClassId,
    pub size: usize,
    pub references: &'static [usize],
}

const fn class(id: u32, size: usize, references: &'static [usize]) -> Class {
    Class { id: ClassId(id), size, references }
}

pub const EMPTY: Class = class(3, 8, &[]);
pub const PAIR: Class = class(4, 24, &[8, 20]);
pub const WIDE: Class = class(5, 600, &[12, 252, 256, 596]);
/// Has its group's id at `GROUP_OFFSET`.
pub const LOADER: Class = class(6, 16, &[8]);
pub const GROUP_OFFSET: usize = 12;
pub const REFERENCES: ClassId = ClassId(7);
pub const INTS: ClassId = ClassId(8);
const FIRST_REFERENCE_CLASS: u32 = 9;
const FIRST_MORTAL_CLASS: u32 = 20;
pub const OFFSETS: ReferenceOffsets = ReferenceOffsets { referent: 8, discovered: 12, next: 16, soft_timestamp: 24 };

pub fn reference_class(kind: ReferenceKind) -> Class {
    class(FIRST_REFERENCE_CLASS + kind as u32, 32, &[OFFSETS.next as usize])
}

#[derive(Default)]
struct Threads {
    all: Vec<&'static Thread>,
    running: usize,
}

#[derive(Default)]
struct MortalClasses {
    by_group: HashMap<GroupId, ClassId>,
    free: Vec<ClassId>,
}

#[derive(Default)]
pub struct Machine {
    heap: OnceLock<&'static Heap>,
    stopper: Mutex<()>,
    stopping: AtomicBool,
    threads: Mutex<Threads>,
    changed: Condvar,
    mortal: Mutex<MortalClasses>,
    pub clock: AtomicI64,
    pub unloaded: AtomicU64,
}

thread_local! {
    static IS_MUTATOR: std::cell::Cell<bool> = const { std::cell::Cell::new(false) };
}

impl Machine {
    /// The verifier is always on.
    pub fn new(config: HeapConfig) -> &'static Machine {
        let machine: &'static Machine = Box::leak(Box::default());
        let heap = Heap::new(HeapConfig { verify_after_gc: true, record_pauses: true, ..config }, machine).unwrap();
        machine.heap.get_or_init(|| heap);
        let define = |class, shape| heap.define_layout(class, Layout { shape, group: None });
        [EMPTY, PAIR, WIDE].into_iter().for_each(|class| define(class.id, instance_shape(class)));
        define(LOADER.id, Shape::Loader { size: 16, references: vec![8], group_offset: GROUP_OFFSET as u32 });
        define(REFERENCES, Shape::ReferenceArray);
        define(INTS, Shape::PrimitiveArray { element_shift: 2 });
        for kind in [ReferenceKind::Soft, ReferenceKind::Weak, ReferenceKind::Final, ReferenceKind::Phantom] {
            define(reference_class(kind).id, Shape::Reference { size: 32, references: vec![OFFSETS.next], kind });
        }
        heap.set_reference_offsets(OFFSETS);
        machine
    }

    pub fn heap(&self) -> &'static Heap {
        self.heap.get().unwrap()
    }

    pub fn count(&self, kind: PauseKind) -> usize {
        self.heap().pause_records().iter().filter(|pause| pause.kind == kind).count()
    }

    /// Runs `body` as a mutator.
    pub fn attach<T>(&'static self, body: impl FnOnce(&Thread) -> T) -> T {
        let thread = Thread {
            machine: self,
            heap: self.heap(),
            mutator: self.heap().new_mutator(),
            roots: Default::default(),
            words: Mutex::default(),
        };
        let thread: &'static Thread = Box::leak(Box::new(thread));
        self.start_running(|threads| threads.all.push(thread));
        IS_MUTATOR.set(true);
        let _detach = Detach(thread);
        body(thread)
    }

    /// A class like `PAIR`, in a group of its own.
    pub fn new_mortal_class(&self) -> (GroupId, Class) {
        let (group, mut mortal) = (self.heap().new_group(), self.mortal.lock());
        let unused = ClassId(FIRST_MORTAL_CLASS + mortal.by_group.len() as u32);
        let id = mortal.free.pop().unwrap_or(unused);
        mortal.by_group.insert(group, id);
        self.heap().define_layout(id, Layout { shape: instance_shape(PAIR), group: Some(group) });
        (group, Class { id, ..PAIR })
    }

    fn start_running(&self, and: impl FnOnce(&mut Threads)) {
        let mut threads = self.threads.lock();
        self.changed.wait_while(&mut threads, |_| self.stopping.load(Relaxed));
        threads.running += 1;
        and(&mut threads);
    }

    fn stop_running(&self) {
        self.threads.lock().running -= 1;
        self.changed.notify_all();
    }
}

pub fn instance_shape(class: Class) -> Shape {
    Shape::Instance { size: class.size as u32, references: class.references.iter().map(|&at| at as u32).collect() }
}

struct Detach(&'static Thread);

impl Drop for Detach {
    fn drop(&mut self) {
        let Thread { machine, heap, mutator, .. } = self.0;
        heap.retire_mutator(mutator);
        machine.threads.lock().all.retain(|other| !std::ptr::eq(*other, self.0));
        IS_MUTATOR.set(false);
        machine.stop_running();
    }
}

impl Runtime for Machine {
    fn stop_the_world(&self, pause: &mut dyn FnMut(&dyn World)) {
        if IS_MUTATOR.get() {
            self.stop_running();
        }
        let _turn = self.stopper.lock();
        let mut threads = self.threads.lock();
        self.stopping.store(true, Relaxed);
        self.changed.wait_while(&mut threads, |threads| threads.running > 0);
        pause(&Stopped { machine: self, threads: &threads.all });
        self.stopping.store(false, Relaxed);
        threads.running += usize::from(IS_MUTATOR.get());
        self.changed.notify_all();
    }

    fn blocking(&self, wait: &mut dyn FnMut()) {
        self.stop_running();
        wait();
        self.start_running(|_| ());
    }

    fn reference_pending(&self) {}

    fn soft_reference_clock(&self) -> i64 {
        self.clock.load(Relaxed)
    }
}

struct Stopped<'a> {
    machine: &'a Machine,
    threads: &'a [&'static Thread],
}

impl World for Stopped<'_> {
    fn thread_count(&self) -> usize {
        self.threads.len()
    }

    fn mutator(&self, thread: usize) -> &Mutator {
        &self.threads[thread].mutator
    }

    fn conservative_words(&self, thread: usize, visit: &mut dyn FnMut(usize)) {
        self.threads[thread].words.lock().iter().for_each(|&word| visit(word));
    }

    fn exact_roots(&self, thread: usize, visitor: &mut dyn RootVisitor) {
        self.threads[thread].roots.iter().for_each(|root| visitor.slot(root.as_ptr()));
    }

    /// Gives the dead classes a layout that derails whoever still looks at their objects.
    fn unload(&self, dead: &[GroupId]) {
        let mut mortal = self.machine.mortal.lock();
        for group in dead {
            let class = mortal.by_group.remove(group).unwrap();
            self.machine.heap().define_layout(class, Layout { shape: instance_shape(WIDE), group: None });
            mortal.free.push(class);
        }
        self.machine.unloaded.fetch_add(dead.len() as u64, Relaxed);
    }

    fn after_pause(&self) {}
}

pub struct Thread {
    pub machine: &'static Machine,
    pub heap: &'static Heap,
    pub mutator: Mutator,
    roots: [AtomicU64; ROOTS],
    /// Scanned conservatively.
    pub words: Mutex<Vec<usize>>,
}

impl Thread {
    pub fn poll(&self) {
        if self.machine.stopping.load(Relaxed) {
            self.machine.blocking(&mut || ());
        }
    }

    pub fn collect(&self, cause: Cause) {
        self.heap.collect(&self.mutator, cause);
    }

    pub fn root(&self, index: usize) -> Option<ObjRef> {
        // SAFETY: the collector keeps roots valid.
        unsafe { ObjRef::from_word(self.roots[index].load(Relaxed)) }
    }

    pub fn set_root(&self, index: usize, object: Option<ObjRef>) {
        self.roots[index].store(object.map_or(0, ObjRef::word), Relaxed);
    }

    pub fn instance(&self, class: Class) -> ObjRef {
        self.heap.allocate(&self.mutator, class.id, class.size, None).expect("room for an instance")
    }

    pub fn try_array(&self, class: ClassId, length: usize) -> Option<ObjRef> {
        self.heap.allocate(&self.mutator, class, element(length), Some(length as u32))
    }

    pub fn array(&self, class: ClassId, length: usize) -> ObjRef {
        self.try_array(class, length).expect("room for an array")
    }

    pub fn store(&self, object: ObjRef, offset: usize, value: Option<ObjRef>) {
        assert!(offset < self.heap.size_of(object));
        // SAFETY: the tests name reference fields.
        unsafe { self.mutator.store_ref(object, offset, value) }
    }

    pub fn referent(&self, reference: ObjRef) -> Option<ObjRef> {
        // SAFETY: the tests pass references.
        unsafe { self.mutator.load_referent(reference, OFFSETS.referent as usize) }
    }

    /// Chains arrays of `length` references from root 0 until the heap is full, and returns their bytes.
    pub fn fill_heap(&self, length: usize) -> usize {
        let link = |array| {
            self.store(array, element(0), self.root(0));
            self.set_root(0, Some(array));
            element(length)
        };
        std::iter::from_fn(|| self.try_array(REFERENCES, length)).map(link).sum()
    }

    /// Unlinks the pending references, as the library's handler thread does.
    pub fn take_pending(&self) -> Vec<ObjRef> {
        let link = OFFSETS.discovered as usize;
        let pending: Vec<_> =
            std::iter::successors(self.heap.take_pending_references(), |&at| load(at, link)).collect();
        pending.iter().for_each(|&reference| self.store(reference, link, None));
        pending
    }
}

pub fn element(index: usize) -> usize {
    ARRAY_DATA_OFFSET + 4 * index
}

pub fn load(object: ObjRef, offset: usize) -> Option<ObjRef> {
    // SAFETY: the tests name reference fields.
    unsafe { object.load_ref(offset) }
}

pub fn number(object: ObjRef, offset: usize) -> u32 {
    // SAFETY: the tests name fields within the object.
    unsafe { *object.field(offset) }
}

pub fn set_number(object: ObjRef, offset: usize, value: u32) {
    // SAFETY: the tests name fields within the object that hold no reference.
    unsafe { *object.field(offset) = value }
}
