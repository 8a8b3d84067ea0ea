//! The class library as it is once the module system is up, for later runs to go on from.
//!
//! A process of its own boots it, with nothing of any program's, and starts no thread. What belongs to a run is put
//! right when the run resumes it. Four checks keep anything else of a run from being in there:
//!
//! 1. Booting may call only the native methods in [`HARMLESS`].
//! 2. A run that sets a property whose name booting has seen boots afresh. The properties in [`OF_EACH_RUN`] are apart.
//! 3. Those are booted with a mark for a value, and no text may have been made from the mark.
//! 4. Booting must have left the table of properties as it was made.

use std::ffi::OsStr;
use std::hash::BuildHasher;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;

use natives::library::objects::{self, ReferenceField};
use natives::threads;
use parking_lot::Mutex;
use rustc_hash::FxBuildHasher;
use vm::{Class, Dormant, Exact, Handle, KnownClass, KnownField, KnownMethod, Method, ObjRef, Result, Thread};
use vm::{string, vm};

/// The properties that the library only stores while it boots.
pub const OF_EACH_RUN: [&str; 7] =
    ["user.dir", "user.home", "user.name", "java.class.path", "java.library.path", "java.io.tmpdir", "os.version"];
/// Their value meanwhile.
pub const MARK: &str = "/the value of each run";

/// These keep what they look up in C variables, so are called again.
const PREPARING: [&str; 3] = ["registerNatives", "initIDs", "initNative"];
/// By class: the natives that leave nothing outside the heap, and whose answers are the same in each run or are put right.
const HARMLESS: &[(&str, &str)] = &[
    ("java/io/FileDescriptor", "getHandle getAppend"),
    ("java/io/UnixFileSystem", "canonicalize0 getBooleanAttributes0"),
    ("java/lang/Class", "*"),
    ("java/lang/Double", "*"),
    ("java/lang/Float", "*"),
    ("java/lang/Module", "*"),
    ("java/lang/Object", "getClass hashCode clone notifyAll"),
    ("java/lang/Runtime", "availableProcessors maxMemory"),
    ("java/lang/String", "intern"),
    ("java/lang/StringUTF16", "isBigEndian"),
    ("java/lang/System", "arraycopy identityHashCode nanoTime setIn0 setOut0 setErr0"),
    ("java/lang/Thread", "currentThread currentCarrierThread setPriority0 start0 isAlive getNextThreadIdOffset"),
    ("java/lang/ref/Finalizer", "isFinalizationEnabled"),
    ("java/lang/ref/Reference", "refersTo0"),
    ("java/lang/reflect/Array", "newArray"),
    ("java/security/AccessController", "*"),
    ("jdk/internal/loader/BootLoader", "setBootLoaderUnnamedModule0"),
    ("jdk/internal/misc/CDS", "*"),
    ("jdk/internal/misc/Signal", "findSignal0 handle0"),
    ("jdk/internal/misc/Unsafe", "*"),
    ("jdk/internal/misc/VM", "initialize initializeFromArchive"),
    ("jdk/internal/reflect/Reflection", "getCallerClass getClassAccessFlags"),
    ("jdk/internal/util/SystemProps$Raw", "vmProperties platformProperties"),
];

const LONG_METHOD_BYTES: usize = 100;

const SYSTEM: &str = "java/lang/System";
const VM: &str = "jdk/internal/misc/VM";
const DESCRIPTOR: &str = "java/io/FileDescriptor";
const CLASS_PATH: &str = "jdk/internal/loader/URLClassPath";
const GET: &str = "(Ljava/lang/String;)Ljava/lang/String;";
static PROPERTIES: ReferenceField = KnownField::new(SYSTEM, "props");
static GET_PROPERTY: KnownMethod = KnownMethod::new(SYSTEM, "getProperty", GET);

/// The threads that the library has asked to start.
static UNSTARTED: Mutex<Vec<Handle>> = Mutex::new(Vec::new());

pub struct Booted {
    pub(crate) vm: vm::Snapshot,
    pub(crate) library: Library,
}

pub(crate) struct Library {
    main_thread: threads::KeptMain,
    unstarted: Vec<Handle>,
    preparing: Vec<&'static Method>,
    /// The string that each of [`OF_EACH_RUN`] has.
    marked: Vec<Handle>,
    /// Hashes of the string constants that booting has used, sorted.
    constants: Vec<u32>,
}

fn hash(text: &[u8]) -> u32 {
    FxBuildHasher.hash_one(text) as u32
}

fn loaded(class: &'static str) -> &'static Class {
    KnownClass::new(class).loaded()
}

fn property(thread: &Thread, name: &str) -> Result<ObjRef> {
    let value = GET_PROPERTY.call_for_object(thread, &[string::new(thread, name)?.word()])?;
    value.ok_or_else(|| thread.throw_null_pointer())
}

/// Called before any Java code runs.
pub(crate) fn start_no_threads(thread: &Thread) -> Result<()> {
    let start = vm::classes::THREAD.load(thread)?.find_method("start0".into(), "()V".into());
    start.expect("a method of every JDK").bind_native(|_, _, arguments| {
        UNSTARTED.lock().push(vm().heap.new_global(arguments.reference(0)));
        Ok(0)
    });
    Ok(())
}

fn is_harmless(method: &Method) -> bool {
    let is_listed = |names: &str| names == "*" || names.split(' ').any(|name| method.name() == name);
    !method.name().ends_with(b"Memory0") && HARMLESS.iter().any(|it| method.class().name() == it.0 && is_listed(it.1))
}

/// Makes the tables of properties anew, as the first phase of booting does.
fn read_properties(thread: &Thread) -> Result<()> {
    static READ: KnownMethod = KnownMethod::new("jdk/internal/util/SystemProps", "initProperties", "()Ljava/util/Map;");
    static ADD_VERSIONS: KnownMethod = KnownMethod::new("java/lang/VersionProps", "init", "(Ljava/util/Map;)V");
    static SAVE: KnownMethod = KnownMethod::new(VM, "saveProperties", "(Ljava/util/Map;)V");
    static PUBLISH: KnownMethod =
        KnownMethod::new(SYSTEM, "createProperties", "(Ljava/util/Map;)Ljava/util/Properties;");
    const MODULES_ARE_UP: u64 = 2;
    let map = [vm::word(READ.call_for_object(thread, &[])?)];
    ADD_VERSIONS.call(thread, &map)?;
    objects::fill_statics(thread, loaded(VM), [("initLevel", 0), ("savedProps", 0)]);
    SAVE.call(thread, &map)?;
    objects::fill_statics(thread, loaded(VM), [("initLevel", MODULES_ARE_UP)]);
    PROPERTIES.set(thread, loaded(SYSTEM).object(), PUBLISH.call_for_object(thread, &map)?);
    Ok(())
}

fn set_class_path(thread: &Thread, path: Option<ObjRef>) -> Result<()> {
    static LOADER: KnownMethod =
        KnownMethod::new("jdk/internal/loader/ClassLoaders", "appClassLoader", "()Ljava/lang/ClassLoader;");
    static PATH: ReferenceField = KnownField::new("jdk/internal/loader/BuiltinClassLoader", "ucp");
    PATH.set(thread, LOADER.call_for_object(thread, &[])?.expect("the modules are up"), path);
    Ok(())
}

/// Loads and translates what a run is likely to use next. Each class comes with the indices of its methods.
fn look_ahead(thread: &Thread, classes: &[(String, Vec<u16>)]) -> Result<()> {
    // Such as those that list the modules.
    let is_spent = |method: &&Method| {
        let is_long = || method.code().is_some_and(|code| code.bytecode.len() > LONG_METHOD_BYTES);
        method.profile().is_some_and(|profile| profile.invocations() == 1) && is_long()
    };
    let spent: Vec<_> = Class::all().into_iter().flat_map(Class::methods).filter(is_spent).collect();
    // SAFETY: no frame is left, and there is no compiler.
    spent.iter().for_each(|method| unsafe { method.forget_translation() });
    let mut methods = Vec::new();
    for (name, indices) in classes {
        let class = vm().boot_loader.try_load(thread, name.as_str().into())?;
        methods.extend(indices.iter().filter_map(|&index| class?.methods().get(usize::from(index))));
    }
    methods.retain(|it| !(spent.contains(it) || it.is_initializer() && it.class().is_initialized()));
    methods.into_iter().for_each(Method::translate_ahead);
    Ok(())
}

impl Booted {
    /// Gives the reason if the library cannot be kept. `code` is where the VM's executable lies.
    ///
    /// # Safety
    /// The process does no more with the VM.
    pub(crate) unsafe fn take(
        thread: &Thread,
        ahead: &[(String, Vec<u16>)],
        code: Range<usize>,
    ) -> Result<std::result::Result<Booted, String>> {
        static EQUALS: KnownMethod = KnownMethod::new("java/util/Properties", "equals", "(Ljava/lang/Object;)Z");
        let keep = |name| property(thread, name).map(|value| vm().heap.new_global(Some(value)));
        let marked = OF_EACH_RUN.into_iter().map(keep).collect::<Result<Vec<_>>>()?;
        let properties = || vm::word(PROPERTIES.get(loaded(SYSTEM).object()));
        let booted_with = properties();
        read_properties(thread)?;
        if EQUALS.call(thread, &[booted_with, properties()])? as u8 == 0 {
            return Ok(Err("booting changes a property".into()));
        }
        PROPERTIES.set(thread, loaded(SYSTEM).object(), None);
        objects::fill_statics(thread, loaded(VM), [("savedProps", 0)]);
        set_class_path(thread, None)?;

        let called =
            Class::all().into_iter().flat_map(Class::methods).filter(|it| it.is_native() && it.has_been_called());
        let (preparing, others): (Vec<_>, Vec<_>) =
            called.partition(|it| PREPARING.iter().any(|&name| it.name() == name));
        let unknown: Vec<_> = others.into_iter().filter(|method| !is_harmless(method)).collect();
        if !unknown.is_empty() {
            return Ok(Err(format!("booting calls {unknown:?}")));
        }
        let mut constants: Vec<_> = string::all_interned().into_iter().map(|it| hash(&string::to_mutf8(it))).collect();
        constants.sort_unstable();
        look_ahead(thread, ahead)?;
        let (main_thread, unstarted) = (threads::KeptMain::of(thread), UNSTARTED.lock().clone());
        let library = Library { main_thread, unstarted, preparing, marked, constants };
        // SAFETY: no thread has been started, and no compiler.
        Ok(match unsafe { vm::Snapshot::take(thread, code) } {
            None => Err("its objects cannot be copied".into()),
            Some(vm) if vm.objects().occurrences(MARK.as_bytes()) > OF_EACH_RUN.len() + 1 => {
                Err("booting makes use of the user's name or folders".into())
            }
            Some(vm) => Ok(Booted { vm, library }),
        })
    }

    /// Where the JDK's image had each class.
    pub fn class_files(&self) -> impl Iterator<Item = &'static [u8]> {
        self.vm.class_files()
    }

    /// Whether the library might have booted otherwise with this property set.
    pub fn depends_on(&self, name: &OsStr) -> bool {
        let name = name.as_bytes();
        // It numbers some names, and adds to those of the locale.
        let stems = (1..name.len()).filter(|&end| name[end - 1] == b'.').map(|end| &name[..end]);
        let is_named = stems.chain([name]).any(|text| self.library.constants.binary_search(&hash(text)).is_ok());
        (is_named || name.starts_with(b"user.")) && !OF_EACH_RUN.iter().any(|it| it.as_bytes() == name)
    }
}

impl Library {
    /// Takes the place of the first two phases of booting.
    pub(crate) fn resume(self, thread: &Exact, dormant: Dormant) -> Result<()> {
        // SAFETY: whoever gave the VM this library has seen to the room.
        unsafe { dormant.wake(thread)? };
        self.main_thread.resume(thread);
        self.preparing.iter().try_for_each(|method| vm::call(thread, method, &[]).map(drop))?;
        self.take_properties(thread)?;
        take_surroundings(thread)?;
        for handle in self.unstarted {
            let object = handle.get().expect("it is a thread");
            vm().heap.free_global(handle);
            threads::start(thread, object)?;
        }
        crate::signals::start_dispatcher(thread)
    }

    fn take_properties(&self, thread: &Thread) -> Result<()> {
        static NEW_CLASS_PATH: KnownMethod = KnownMethod::new(CLASS_PATH, "<init>", "(Ljava/lang/String;Z)V");
        read_properties(thread)?;
        for (name, &handle) in OF_EACH_RUN.iter().zip(&self.marked) {
            let (value, marked) = (property(thread, name)?, handle.get().expect("it is a string"));
            vm::fields::STRING_VALUE.set(thread, marked, vm::fields::STRING_VALUE.get(value));
            objects::fill(thread, marked, [("coder", vm::fields::STRING_CODER.get(value).into()), ("hash", 0)]);
            vm().heap.free_global(handle);
        }
        let path = NEW_CLASS_PATH.construct(thread, &[property(thread, "java.class.path")?.word(), 0])?;
        set_class_path(thread, Some(path))
    }
}

/// The handlers of signals, how the standard streams were opened, and the order in which immutable sets are iterated.
fn take_surroundings(thread: &Thread) -> Result<()> {
    static HANDLE_SIGNALS: KnownMethod = KnownMethod::new("java/lang/Terminator", "setup", "()V");
    static APPENDS: KnownMethod = KnownMethod::new(DESCRIPTOR, "getAppend", "(I)Z");
    objects::fill_statics(thread, loaded("java/lang/Terminator"), [("handler", 0)]);
    HANDLE_SIGNALS.call(thread, &[])?;
    let class = loaded(DESCRIPTOR);
    for (number, name) in (0..).zip(["in", "out", "err"]) {
        let stream = class.field_named(name).and_then(|field| field.load_reference(thread, class.object()));
        objects::fill(thread, stream.expect("a field of every JDK"), [("append", APPENDS.call(thread, &[number])?)]);
    }
    let salt = std::hash::RandomState::new().hash_one(0) >> u32::BITS;
    objects::fill_statics(
        thread,
        loaded("java/util/ImmutableCollections"),
        [("SALT32L", salt), ("REVERSE", !salt & 1)],
    );
    Ok(())
}
