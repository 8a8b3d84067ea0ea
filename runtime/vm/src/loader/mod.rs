//! Class loaders (JVMS 5.3).
//!
//! A loader's *dictionary* holds the classes that it has defined or been asked for. No thread waits for another
//! here: threads that race to load a class each do the work, and the first to finish wins. The library's own locks
//! keep user loaders from seeing such races.
//!
//! Each user loader has a root group, which its Java object and its classes keep alive. The group in turn holds the
//! loader's object and the mirror of every class in its dictionary.

mod constraints;

use std::borrow::Cow;
use std::fmt;

use classfile::descriptor;
pub(crate) use constraints::{Constraints, constrained_names};
use heap::Heap;
use parking_lot::RwLock;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::module::{BOOT_UNNAMED_ID, Modules};
use crate::{
    Class, Definition, GroupId, Handle, KnownField, KnownMethod, Module, Name, ObjRef, Result, Stopped, Thread, Type,
    classes, error, monitor, string, vm,
};

const CLASS_LOADER: &str = "java/lang/ClassLoader";
static RECORD: KnownField<u64> = KnownField::new(CLASS_LOADER, "vmloader");
static GROUP: KnownField<u32> = KnownField::new(CLASS_LOADER, "vmgroup");
static NAME_AND_ID: KnownField<Option<ObjRef>> = KnownField::new(CLASS_LOADER, "nameAndId");
static PARENT: KnownField<Option<ObjRef>> = KnownField::new(CLASS_LOADER, "parent");
static PARALLEL_LOCKS: KnownField<Option<ObjRef>> = KnownField::new(CLASS_LOADER, "parallelLockMap");
static LOAD_CLASS: KnownMethod = KnownMethod::new(CLASS_LOADER, "loadClass", "(Ljava/lang/String;)Ljava/lang/Class;");

/// Room for the classes of a small program, so that start-up does not rehash.
const BOOT_CLASSES: usize = 896;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoaderKind {
    Boot,
    Platform,
    Application,
    /// Any other. Only these are ever unloaded.
    Custom,
}

pub struct Loader {
    pub kind: LoaderKind,
    pub group: GroupId,
    object: Handle,
    /// Written under the lock of [`Constraints`].
    dictionary: RwLock<FxHashMap<&'static [u8], &'static Class>>,
    pub(crate) modules: Modules,
}

impl Loader {
    pub(crate) fn new_boot(heap: &Heap) -> &'static Loader {
        let boot = Loader::new(heap, LoaderKind::Boot, None);
        boot.dictionary.write().reserve(BOOT_CLASSES);
        boot
    }

    fn new(heap: &Heap, kind: LoaderKind, object: Option<ObjRef>) -> &'static Loader {
        let group = if kind == LoaderKind::Custom { heap.new_group() } else { GroupId::PERMANENT };
        let object = heap.new_group_handle(group, object);
        let loader = Loader { kind, group, object, dictionary: RwLock::default(), modules: Modules::default() };
        let loader: &'static Loader = Box::leak(Box::new(loader));
        Modules::create(heap, if loader.is_boot() { BOOT_UNNAMED_ID } else { Module::next_id() }, loader);
        loader
    }

    /// The loader that a `ClassLoader` stands for; null is the boot loader. It never collects.
    pub fn of(thread: &Thread, object: Option<ObjRef>) -> &'static Loader {
        let Some(object) = object else { return vm().boot_loader };
        // SAFETY: only this function writes the field, and the object keeps the record alive.
        let recorded = || unsafe { (RECORD.get(object) as *const Loader).as_ref() };
        recorded().unwrap_or_else(|| {
            let mut loaders = vm().loaders.lock();
            recorded().unwrap_or_else(|| {
                let class = Class::of(object);
                let kind = match (class.loader().is_boot(), &**class.name()) {
                    (true, b"jdk/internal/loader/ClassLoaders$PlatformClassLoader") => LoaderKind::Platform,
                    (true, b"jdk/internal/loader/ClassLoaders$AppClassLoader") => LoaderKind::Application,
                    _ => LoaderKind::Custom,
                };
                let loader = Loader::new(vm().heap, kind, Some(object));
                GROUP.set(thread, object, loader.group.0);
                RECORD.set(thread, object, std::ptr::from_ref(loader) as u64);
                loaders.push(loader);
                loader
            })
        })
    }

    /// See `snapshot.rs`.
    pub(crate) fn leave_no_table_empty(&self) {
        self.dictionary.write().reserve(1);
        self.modules.leave_no_table_empty();
    }

    /// The `ClassLoader`; `None` for the boot loader.
    pub fn object(&self) -> Option<ObjRef> {
        self.object.get()
    }

    #[inline]
    pub fn is_boot(&self) -> bool {
        self.kind == LoaderKind::Boot
    }

    /// Whether it may define classes in the `java` packages.
    pub fn is_privileged(&self) -> bool {
        matches!(self.kind, LoaderKind::Boot | LoaderKind::Platform)
    }

    /// Whether the JDK's reflection made it, to hold a generated accessor.
    pub(crate) fn is_for_accessors(&self) -> bool {
        let is_delegating =
            |class: &Class| class.loader().is_boot() && class.name() == "jdk/internal/reflect/DelegatingClassLoader";
        self.object().map(Class::of).is_some_and(is_delegating)
    }

    /// The class that this loader has already given for `name`. An array class is found once it has been made.
    pub fn find(&self, name: &Name) -> Option<&'static Class> {
        match &**name {
            [b'[', element @ ..] if classfile::is_field_descriptor(name) => {
                match descriptor::class_name(element.into()) {
                    Some(element) => self.find(element)?.existing_array_class(),
                    None => Some(Class::primitive_array(Type::of(element))),
                }
            }
            name => self.dictionary.read().get(name).copied(),
        }
    }

    /// The classes that this loader has defined, hidden and array classes aside.
    pub fn defined_classes(&self) -> Vec<&'static Class> {
        self.dictionary.read().values().copied().filter(|class| class.loader() == self).collect()
    }

    /// Those, and the classes that it has given when it was asked.
    pub fn initiated_classes(&self) -> Vec<&'static Class> {
        self.dictionary.read().values().copied().collect()
    }

    /// Loads a class or an array class, by its internal name, or throws `NoClassDefFoundError`.
    pub fn load(&'static self, thread: &Thread, name: &Name) -> Result<&'static Class> {
        let cause = match self.try_load(thread, name) {
            Ok(Some(class)) => return Ok(class),
            Ok(None) => None,
            Err(thrown) => Some(thread.catch(&classes::CLASS_NOT_FOUND).ok_or(thrown)?),
        };
        Err(thread.throw_new(error::NO_CLASS_DEF, Some(&classfile::mutf8::to_string(name)), cause))
    }

    /// As `Class.forName` loads: a missing class is a `ClassNotFoundException`.
    pub fn load_by_request(&'static self, thread: &Thread, name: &Name) -> Result<&'static Class> {
        let class = self.try_load(thread, name)?;
        class.ok_or_else(|| thread.throw(error::CLASS_NOT_FOUND, classfile::mutf8::to_string(name)))
    }

    /// The class of a field descriptor, or of `V`.
    pub fn load_type(&'static self, thread: &Thread, field: &Name) -> Result<&'static Class> {
        descriptor::class_name(field).map_or_else(|| Ok(Class::primitive(Type::of(field))), |it| self.load(thread, it))
    }

    /// Takes any name, however malformed. What a user loader throws is passed on; the boot loader answers `None`.
    pub fn try_load(&'static self, thread: &Thread, name: &Name) -> Result<Option<&'static Class>> {
        if let Some(class) = self.find(name) {
            return Ok(Some(class));
        }
        if name.starts_with(b"[") {
            return self.load_array(thread, name);
        }
        if self.is_boot() {
            return self.load_from_boot_path(thread, name);
        }
        // The JDK's loaders would ask the boot loader for these, after running a good deal of Java.
        let shortcut = self.kind != LoaderKind::Custom && is_reserved_name(name);
        let class = match shortcut.then(|| vm().boot_loader.try_load(thread, name)).transpose()?.flatten() {
            Some(class) => Some(class),
            None => self.call_load_class(thread, name)?,
        };
        class.map(|class| self.record(thread, class)).transpose()
    }

    fn load_array(&'static self, thread: &Thread, name: &Name) -> Result<Option<&'static Class>> {
        if !classfile::is_field_descriptor(name) {
            return Ok(None);
        }
        let dimensions = descriptor::dimensions(name);
        let element = match descriptor::class_name(&name[dimensions..]) {
            Some(element) => self.try_load(thread, element)?,
            None => Some(Class::primitive(Type::of(&name[dimensions..]))),
        };
        element.map(|element| (0..dimensions).try_fold(element, |class, _| class.array_class(thread))).transpose()
    }

    fn load_from_boot_path(&'static self, thread: &Thread, name: &Name) -> Result<Option<&'static Class>> {
        let Some(found) = vm().host.find_boot_class(thread, name) else { return Ok(None) };
        let definition = Definition {
            name: Some(name),
            source: Some(&found.source),
            trusted: found.trusted,
            lasting: if let Cow::Borrowed(bytes) = found.bytes { Some(bytes) } else { None },
            ..Definition::new(&found.bytes)
        };
        self.define_unless_loaded(thread, definition).map(Some)
    }

    fn call_load_class(&self, thread: &Thread, name: &Name) -> Result<Option<&'static Class>> {
        let object = self.object().expect("only the boot loader has no object");
        let dotted: Vec<u8> = name.iter().map(|&byte| if byte == b'/' { b'.' } else { byte }).collect();
        let mirror = self.exclusively(thread, || match self.find(name) {
            Some(class) => Ok(class.mirror.get()),
            None => {
                let dotted = string::from_mutf8(thread, &dotted)?;
                LOAD_CLASS.call_for_object(thread, &[object.word(), dotted.word()])
            }
        })?;
        let class = mirror.map(Class::of_mirror);
        Ok(class.filter(|class| class.name() == name && !class.is_primitive() && !class.is_hidden()))
    }

    /// Runs `body` holding the loader's monitor, unless the loader is parallel capable.
    pub(crate) fn exclusively<T>(&self, thread: &Thread, body: impl FnOnce() -> Result<T>) -> Result<T> {
        let Some(object) = self.object().filter(|&object| PARALLEL_LOCKS.get(object).is_none()) else { return body() };
        monitor::synchronized(thread, object, body)
    }

    /// Makes this an initiating loader of `class`, and returns the class that it now has under that name.
    fn record(&self, thread: &Thread, class: &'static Class) -> Result<&'static Class> {
        let mut constraints = Constraints::lock();
        if let Some(earlier) = self.find(class.name()) {
            return Ok(earlier);
        }
        if let Some(expected) = constraints.expected(self, class.name()).filter(|&expected| expected != class) {
            drop(constraints);
            return Err(self.throw_unexpected_class(thread, expected, class.is_interface()));
        }
        class.keep_alive_from(self.group);
        self.enter(&mut constraints, class);
        Ok(class)
    }

    pub(crate) fn enter(&self, constraints: &mut Constraints, class: &'static Class) {
        constraints.note_loaded(self, class);
        self.dictionary.write().insert(class.name(), class);
    }

    /// The loader as loader constraint errors name it after a module: `, parent loader 'app'`.
    pub(crate) fn describe_parent(&self) -> String {
        match self.object().filter(|_| self.kind == LoaderKind::Custom) {
            Some(object) => format!(", parent loader {}", describe(PARENT.get(object))),
            None => String::new(),
        }
    }

    /// Frees the loaders of dead groups. Their classes are gone already.
    pub(crate) fn unload(_: &Stopped, dead: &[GroupId]) {
        let dead: FxHashSet<_> = dead.iter().copied().collect();
        let mut loaders = vm().loaders.lock();
        let unloaded: Vec<_> = loaders.extract_if(.., |loader| dead.contains(&loader.group)).collect();
        if unloaded.is_empty() {
            return;
        }
        Constraints::lock().forget(&unloaded, &dead);
        Module::forget(&unloaded, loaders.iter().copied().chain([vm().boot_loader]));
        for loader in unloaded {
            loader.modules.free();
            // SAFETY: `new` made the box, and nothing that is alive refers to a dead group's loader.
            drop(unsafe { Box::from_raw(std::ptr::from_ref(loader).cast_mut()) });
        }
    }
}

/// Whether only the JDK can define a class of this name, so that all loaders agree on it.
pub(crate) fn is_reserved_name(class_name: &[u8]) -> bool {
    class_name.starts_with(b"java/")
}

fn describe(loader: Option<ObjRef>) -> String {
    let Some(object) = loader else { return "'bootstrap'".to_owned() };
    NAME_AND_ID.get(object).map_or_else(|| Class::of(object).to_string(), string::to_rust)
}

impl PartialEq for Loader {
    #[inline]
    fn eq(&self, other: &Loader) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Loader {}

/// `'app'`, or `com.example.Loader @1b6d3586`. The thread must be running.
impl fmt::Display for Loader {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&describe(self.object()))
    }
}
