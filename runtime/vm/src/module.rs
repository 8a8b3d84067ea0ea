//! Modules (JVMS 5.3.6): which one a package belongs to, who reads whom, and what is exported to whom.

use std::fmt;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::*};

use classfile::descriptor::dotted;
use heap::Heap;
use parking_lot::{Mutex, RwLock};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Class, Handle, KnownField, Loader, LoaderKind, Name, ObjRef, Result, Thread, error, fields, string, vm};

const MODULE: &str = "java/lang/Module";
static RECORD: KnownField<u64> = KnownField::new(MODULE, "vmmodule");
static NAME: KnownField<Option<ObjRef>> = KnownField::new(MODULE, "name");
static LOADER: KnownField<Option<ObjRef>> = KnownField::new(MODULE, "loader");
static UNNAMED_MODULE: KnownField<Option<ObjRef>> = KnownField::new("java/lang/ClassLoader", "unnamedModule");

const JAVA_BASE_NAME: &str = "java.base";
/// The ids of the two modules that are made before the VM.
pub(crate) const BOOT_UNNAMED_ID: u64 = 0;
pub(crate) const JAVA_BASE_ID: u64 = 1;

pub struct Module {
    /// Never reused, so a set of ids may outlive the modules in it.
    id: u64,
    name: Option<Box<str>>,
    loader: &'static Loader,
    object: Handle,
    declaration: OnceLock<Declaration>,
    reads: RwLock<ModuleSet>,
    /// Whether its id is in some other module's set.
    is_mentioned: AtomicBool,
}

/// What the library says of a named module.
#[derive(Default)]
pub struct Declaration {
    pub is_open: bool,
    pub version: Option<String>,
    pub location: Option<String>,
}

/// Whom a package is exported to, or whom a module reads.
#[derive(Clone, Copy)]
pub enum Audience {
    Everyone,
    AllUnnamed,
    Module(&'static Module),
}

/// A set of modules, built up from [`Audience`]s.
#[derive(Default)]
struct ModuleSet {
    everyone: bool,
    all_unnamed: bool,
    ids: FxHashSet<u64>,
}

impl ModuleSet {
    fn add(&mut self, audience: Audience) {
        match audience {
            Audience::Everyone => self.everyone = true,
            Audience::AllUnnamed => self.all_unnamed = true,
            Audience::Module(module) => {
                module.is_mentioned.store(true, Relaxed);
                self.ids.insert(module.id);
            }
        }
    }

    fn contains(&self, module: &Module) -> bool {
        self.everyone || (self.all_unnamed && !module.is_named()) || self.ids.contains(&module.id)
    }
}

struct Package {
    module: &'static Module,
    exported_to: ModuleSet,
}

/// The modules of one loader, which owns them.
#[derive(Default)]
pub(crate) struct Modules {
    unnamed: OnceLock<&'static Module>,
    named: Mutex<Vec<&'static Module>>,
    /// Those of the named modules, by internal name.
    packages: RwLock<FxHashMap<Box<[u8]>, Package>>,
}

impl Modules {
    pub(crate) fn create(heap: &Heap, unnamed_id: u64, loader: &'static Loader) {
        loader.modules.unnamed.get_or_init(|| Module::new(heap, unnamed_id, loader, None));
    }

    fn all(&self) -> Vec<&'static Module> {
        self.named.lock().iter().chain(self.unnamed.get()).copied().collect()
    }

    /// See `snapshot.rs`.
    pub(crate) fn leave_no_table_empty(&self) {
        self.all().iter().for_each(|module| module.reads.write().ids.reserve(1));
        let mut packages = self.packages.write();
        packages.reserve(1);
        packages.values_mut().for_each(|package| package.exported_to.ids.reserve(1));
    }

    /// The loader is dead.
    pub(crate) fn free(&self) {
        for module in self.all() {
            // SAFETY: `Module::new` made the box, and only its loader's classes and objects refer to it.
            drop(unsafe { Box::from_raw(std::ptr::from_ref(module).cast_mut()) });
        }
    }
}

impl Loader {
    fn unnamed_module(&self) -> &'static Module {
        self.modules.unnamed.get().expect("made with the loader")
    }

    /// The named module of this loader that has the package, given by its internal name.
    pub fn module_of_package(&self, package: &[u8]) -> Option<&'static Module> {
        self.modules.packages.read().get(package).map(|package| package.module)
    }

    /// The module of a class that this loader defines in `package`.
    pub(crate) fn module_for(&self, package: &[u8], is_the_jdks: bool) -> &'static Module {
        match self.module_of_package(package) {
            Some(module) => module,
            None if self.is_boot() && is_the_jdks && !Module::java_base().is_defined() => Module::java_base(),
            None => self.unnamed_module(),
        }
    }
}

impl Module {
    fn new(heap: &Heap, id: u64, loader: &'static Loader, name: Option<&str>) -> &'static Module {
        Box::leak(Box::new(Module {
            id,
            name: name.map(Box::from),
            loader,
            object: heap.new_group_handle(loader.group, None),
            declaration: OnceLock::new(),
            reads: RwLock::default(),
            is_mentioned: AtomicBool::new(false),
        }))
    }

    /// It has classes before the library gives it an object and its packages.
    pub(crate) fn new_java_base(heap: &Heap, boot_loader: &'static Loader) -> &'static Module {
        Module::new(heap, JAVA_BASE_ID, boot_loader, Some(JAVA_BASE_NAME))
    }

    /// Every module, the unnamed ones included. One of them may be dying: keep its loader alive before the next poll.
    pub fn all() -> Vec<&'static Module> {
        vm().loaders.lock().iter().chain([&vm().boot_loader]).flat_map(|loader| loader.modules.all()).collect()
    }

    pub(crate) fn next_id() -> u64 {
        vm().last_module_id.fetch_add(1, Relaxed) + 1
    }

    pub fn java_base() -> &'static Module {
        vm().java_base
    }

    /// What a `java.lang.Module` stands for; `None` for a named one that was never defined.
    pub fn of(thread: &Thread, object: ObjRef) -> Option<&'static Module> {
        // SAFETY: only `attach` writes the field, and the object keeps its loader, and so the record, alive.
        let recorded = unsafe { (RECORD.get(object) as *const Module).as_ref() };
        recorded.or_else(|| NAME.get(object).is_none().then(|| Loader::of(thread, LOADER.get(object)).unnamed_module()))
    }

    /// `JVM_DefineModule`. The packages go by their internal names.
    pub fn define(
        thread: &Thread,
        object: ObjRef,
        declaration: Declaration,
        packages: Vec<Vec<u8>>,
    ) -> Result<&'static Module> {
        let Some(name) = NAME.get(object).map(string::to_rust) else {
            return Err(thread.throw(error::ILLEGAL_ARGUMENT, "Module name cannot be null"));
        };
        let loader = Loader::of(thread, LOADER.get(object));
        let mut named = loader.modules.named.lock();
        if let Err((class, message)) = check_definition(loader, &named, &name, &packages) {
            drop(named);
            return Err(thread.throw(class, message));
        }
        let module = match name.as_str() {
            JAVA_BASE_NAME => Module::java_base(),
            name => Module::new(vm().heap, Module::next_id(), loader, Some(name)),
        };
        let entries = packages.into_iter().map(|it| (it.into(), Package { module, exported_to: ModuleSet::default() }));
        loader.modules.packages.write().extend(entries);
        module.declaration.get_or_init(|| declaration);
        named.push(module);
        module.attach(thread, object);
        Ok(module)
    }

    /// `JVM_SetBootLoaderUnnamedModule`.
    pub fn define_boot_unnamed(thread: &Thread, object: ObjRef) {
        vm().boot_loader.unnamed_module().attach(thread, object);
    }

    /// Gives the module its object, which the mirrors of its classes have lacked until now.
    fn attach(&'static self, thread: &Thread, object: ObjRef) {
        self.object.set(Some(object));
        RECORD.set(thread, object, std::ptr::from_ref(self) as u64);
        if self == Module::java_base() || !self.is_named() {
            let mirrors = Class::all().into_iter().filter(|it| it.module() == self).filter_map(|it| it.mirror.get());
            mirrors.for_each(|mirror| fields::CLASS_MODULE.set(thread, mirror, Some(object)));
        }
    }

    /// The `java.lang.Module`, once the library has made it.
    pub fn object(&self) -> Option<ObjRef> {
        self.object.get().or_else(|| UNNAMED_MODULE.get(self.loader.object()?))
    }

    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    fn is_named(&self) -> bool {
        self.name.is_some()
    }

    /// Whether the library has defined this named module. Only `java.base` is ever seen before that.
    pub fn is_defined(&self) -> bool {
        self.declaration.get().is_some()
    }

    pub fn version(&self) -> Option<&str> {
        self.declaration.get()?.version.as_deref()
    }

    pub fn location(&self) -> Option<&str> {
        self.declaration.get()?.location.as_deref()
    }

    pub fn loader(&self) -> &'static Loader {
        self.loader
    }

    pub fn add_reads(&self, audience: Audience) {
        if self.is_named() {
            self.reads.write().add(audience);
        }
    }

    /// Exports the package of this internal name, or throws `IllegalArgumentException` if it is not this module's.
    pub fn add_exports(&self, thread: &Thread, package: &[u8], audience: Audience) -> Result<()> {
        let Some(name) = self.name() else { return Ok(()) };
        let package = Name::new(package);
        let message = match self.loader.modules.packages.write().get_mut(&**package) {
            Some(entry) if entry.module == self => {
                entry.exported_to.add(audience);
                return Ok(());
            }
            Some(entry) => {
                let owner = entry.module.name().unwrap_or_default();
                format!("Package: {package} found in module {owner}, not in from_module: {name}")
            }
            None => format!("Package {package} not found in from_module {name}"),
        };
        Err(thread.throw(error::ILLEGAL_ARGUMENT, message))
    }

    pub fn reads(&self, other: &Module) -> bool {
        self == other || !self.is_named() || other == Module::java_base() || self.reads.read().contains(other)
    }

    pub fn exports(&self, package: &[u8], to: &Module) -> bool {
        let is_closed = self.declaration.get().is_some_and(|declaration| !declaration.is_open);
        let packages = || self.loader.modules.packages.read();
        self == to || !is_closed || packages().get(package).is_some_and(|it| it.exported_to.contains(to))
    }

    /// The module as access errors name it: `module java.base`, or `unnamed module @0x1b6d3586`.
    pub(crate) fn identify(&self) -> String {
        match self.name() {
            Some(name) => format!("module {name}"),
            None => {
                let hash =
                    Thread::current().zip(self.object()).map_or(0, |(thread, object)| thread.identity_hash(object));
                format!("unnamed module @{hash:#010x}")
            }
        }
    }

    /// Takes the modules of dead loaders out of the living ones' sets.
    pub(crate) fn forget(dead: &[&Loader], alive: impl Iterator<Item = &'static Loader>) {
        let modules = dead.iter().flat_map(|loader| loader.modules.all());
        let dead: FxHashSet<_> = modules.filter(|it| it.is_mentioned.load(Relaxed)).map(|it| it.id).collect();
        if dead.is_empty() {
            return;
        }
        let purge = |set: &mut ModuleSet| set.ids.retain(|id| !dead.contains(id));
        for Loader { modules, .. } in alive {
            modules.named.lock().iter().for_each(|module| purge(&mut module.reads.write()));
            modules.packages.write().values_mut().for_each(|package| purge(&mut package.exported_to));
        }
    }
}

/// Says why `loader` cannot have a new module, as an exception's class and message.
fn check_definition(
    loader: &Loader,
    named: &[&Module],
    name: &str,
    packages: &[Vec<u8>],
) -> std::result::Result<(), (&'static str, String)> {
    if name == JAVA_BASE_NAME && !loader.is_boot() {
        return Err((error::ILLEGAL_ARGUMENT, "Class loader must be the boot class loader".to_owned()));
    }
    if named.iter().any(|module| module.name() == Some(name)) {
        return Err((error::ILLEGAL_STATE, format!("Module {name} is already defined")));
    }
    let classes = if loader.is_boot() { Vec::new() } else { loader.defined_classes() };
    let in_use: FxHashSet<&[u8]> = classes.iter().map(|class| &**class.package()).collect();
    for package in packages {
        if !loader.is_privileged() && (package == b"java" || package.starts_with(b"java/")) {
            let class = loader.object().map(|object| Class::of(object).to_string()).unwrap_or_default();
            let message = format!(
                "Class loader (instance of): {class} tried to define prohibited package name: {}",
                dotted(package)
            );
            return Err((error::ILLEGAL_ARGUMENT, message));
        }
        let owner = match loader.module_of_package(package).and_then(Module::name) {
            Some(owner) => format!("another module, {owner},"),
            None if in_use.contains(&package[..]) => "the unnamed module".to_owned(),
            None => continue,
        };
        let package = dotted(package);
        let message = format!("Package {package} for module {name} is already in {owner} defined to the class loader");
        return Err((error::ILLEGAL_STATE, message));
    }
    Ok(())
}

impl PartialEq for Module {
    #[inline]
    fn eq(&self, other: &Module) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Module {}

/// `module java.base of loader 'bootstrap'`. The thread must be running.
impl fmt::Display for Module {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let is_the_jdks =
            self.loader.kind != LoaderKind::Custom && self.location().is_some_and(|it| it.starts_with("jrt:/"));
        match (self.name(), self.version().filter(|_| !is_the_jdks)) {
            (Some(name), Some(version)) => write!(out, "module {name}@{version}"),
            (Some(name), None) => write!(out, "module {name}"),
            (None, _) => write!(out, "unnamed module"),
        }?;
        write!(out, " of loader {}", self.loader)
    }
}
