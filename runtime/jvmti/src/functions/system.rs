//! Memory, properties, class paths, modules and timers.

use std::ffi::{OsStr, OsString, c_char};
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::sync::atomic::Ordering::Relaxed;

use natives::jni::{JObject, platform_string};
use natives::lang::properties;
use natives::state::{host, jdk};
use natives::system::clocks;
use vm::{Class, KnownClass, KnownMethod, Loader, Module, Name, ObjRef, Thread, classes, string, vm};

use super::entry::{Call, Context, Target};
use crate::c::{Error, Out, Result, local, text};
use crate::state::{Environment, phase, state};

type Env = &'static Environment;

pub fn allocate(_: Env, bytes: i64, out: Out<*mut libc::c_void>) -> Result<()> {
    match usize::try_from(bytes).map_err(|_| Error::IllegalArgument)? {
        0 => out.set(std::ptr::null_mut()),
        // SAFETY: it has no preconditions.
        bytes => out.set(Some(unsafe { libc::malloc(bytes) }).filter(|it| !it.is_null()).ok_or(Error::OutOfMemory)?),
    }
}

pub fn deallocate(_: Env, memory: usize) -> Result<()> {
    // SAFETY: the agent gives back what a function has allocated.
    unsafe { libc::free(memory as *mut _) };
    Ok(())
}

pub fn version(_: Env, out: Out<u32>) -> Result<()> {
    const INTERFACE: u32 = 0x3000_0000;
    out.set(INTERFACE | u32::from(jdk().version.feature()) << 16)
}

pub fn error_name(_: Env, code: u32, out: Out<*mut c_char>) -> Result<()> {
    out.set(text(Error::name(code).ok_or(Error::IllegalArgument)?))
}

pub fn location_format(_: Env, out: Out<i32>) -> Result<()> {
    const BYTECODE_INDEX: i32 = 1;
    out.set(BYTECODE_INDEX)
}

pub fn current_phase(_: Env, out: Out<i32>) -> Result<()> {
    const START_IN_C: i32 = 6;
    out.set(if state().is_in(phase::START) { START_IN_C } else { state().phase.load(Relaxed).into() })
}

pub fn processors(_: Env, out: Out<i32>) -> Result<()> {
    out.set(heap::container::current_processors() as i32)
}

pub fn set_verbose(_: Env, flag: i32, is_on: bool) -> Result<()> {
    const OTHER: i32 = 0;
    const COLLECTIONS: i32 = 1;
    const CLASSES: i32 = 2;
    const JNI: i32 = 4;
    match flag {
        COLLECTIONS => vm().heap.set_verbose(is_on),
        CLASSES => vm().verbose_class.store(is_on, Relaxed),
        OTHER | JNI => {}
        _ => return Err(Error::IllegalArgument),
    }
    Ok(())
}

fn property_value(name: &OsStr) -> Option<OsString> {
    properties::for_agents().into_iter().rfind(|property| property.0 == name).map(|property| property.1)
}

pub fn property_names(_: Env, count: Out<i32>, out: Out<*mut *mut c_char>) -> Result<()> {
    let names: std::collections::BTreeSet<_> =
        properties::for_agents().into_iter().map(|property| property.0).collect();
    out.set_list(count, names.iter().map(|name| text(name.as_bytes())))
}

pub fn property(_: Env, name: &'static Name, out: Out<*mut c_char>) -> Result<()> {
    out.set(text(property_value(OsStr::from_bytes(name)).ok_or(Error::NotAvailable)?.as_bytes()))
}

/// As in `java`, it changes a property and adds none.
pub fn set_property(_: Env, name: &'static Name, value: Option<&'static Name>) -> Result<()> {
    let name = OsStr::from_bytes(name);
    property_value(name).ok_or(Error::NotAvailable)?;
    state().properties.lock().extend(value.map(|value| (name.into(), OsStr::from_bytes(value).into())));
    Ok(())
}

fn append_to_property(name: &str, path: &OsStr) {
    let paths = property_value(name.as_ref()).filter(|it| !it.is_empty()).into_iter().chain([path.into()]);
    state().properties.lock().push((name.into(), Vec::from_iter(paths).join(OsStr::new(":"))));
}

/// Once the VM runs, only a jar may be added to a path.
fn checked_path(path: &Name) -> Result<&OsStr> {
    let path = OsStr::from_bytes(path);
    let is_jar = || File::open(path).is_ok_and(|file| zip::ZipArchive::new(std::io::BufReader::new(file)).is_ok());
    if state().is_in(phase::ON_LOAD) || is_jar() { Ok(path) } else { Err(Error::IllegalArgument) }
}

pub fn add_to_boot_path(_: Env, path: &'static Name) -> Result<()> {
    let path = checked_path(path)?;
    host().append_to_boot_path(path.into());
    append_to_property("jdk.boot.class.path.append", path);
    Ok(())
}

pub fn add_to_class_path(env: Env, path: &'static Name) -> Result<()> {
    static SYSTEM_LOADER: KnownMethod =
        KnownMethod::new("java/lang/ClassLoader", "getSystemClassLoader", "()Ljava/lang/ClassLoader;");
    let path = checked_path(path)?;
    if state().is_in(phase::ON_LOAD) {
        append_to_property("java.class.path", path);
        return Ok(());
    }
    Call::enter(env, |Call { thread, .. }| {
        let loader = SYSTEM_LOADER.call_for_object(thread, &[])?.ok_or(Error::ClassLoaderUnsupported)?;
        let find = |class: &'static Class| {
            class.find_method("appendToClassPathForInstrumentation".into(), "(Ljava/lang/String;)V".into())
        };
        let append = Class::of(loader).ancestors().find_map(find).filter(|method| !method.is_static());
        let path = platform_string(thread, path)?;
        Ok(vm::call(thread, append.ok_or(Error::ClassLoaderUnsupported)?, &[loader.word(), path.word()]).map(drop)?)
    })
}

pub fn all_modules(Call { thread, .. }: Call, count: Out<i32>, out: Out<*mut JObject>) -> Result<()> {
    let modules = Module::all().into_iter().inspect(|module| vm().heap.keep_group_alive(module.loader().group));
    out.set_list(count, modules.filter_map(Module::object).map(|module| local(thread, module)))
}

pub fn loader_of(thread: &Thread, object: Option<ObjRef>) -> Result<&'static Loader> {
    let is_loader = object.is_none_or(|object| classes::CLASS_LOADER.is_instance(object));
    is_loader.then(|| Loader::of(thread, object)).ok_or(Error::IllegalArgument)
}

pub fn named_module(
    Call { thread, .. }: Call,
    loader: Option<ObjRef>,
    package: &'static Name,
    out: Out<JObject>,
) -> Result<()> {
    out.set(local(thread, loader_of(thread, loader)?.module_of_package(package).and_then(Module::object)))
}

const MODULES: &str = "jdk/internal/module/Modules";

fn module_word(object: Option<ObjRef>) -> Result<u64> {
    static MODULE: KnownClass = KnownClass::new("java/lang/Module");
    Some(object.ok_or(Error::NullPointer)?)
        .filter(|&it| MODULE.is_instance(it))
        .map(ObjRef::word)
        .ok_or(Error::InvalidModule)
}

fn change_module(thread: &Thread, change: &KnownMethod, arguments: &[u64]) -> Result<()> {
    static ILLEGAL: KnownClass = KnownClass::new(vm::error::ILLEGAL_ARGUMENT);
    let refused = |thrown| if thread.catch(&ILLEGAL).is_some() { Error::IllegalArgument } else { Error::from(thrown) };
    change.call(thread, arguments).map(drop).map_err(refused)
}

pub fn add_reads(Call { thread, .. }: Call, module: Option<ObjRef>, to: Option<ObjRef>) -> Result<()> {
    static ADD: KnownMethod = KnownMethod::new(MODULES, "addReads", "(Ljava/lang/Module;Ljava/lang/Module;)V");
    change_module(thread, &ADD, &[module_word(module)?, module_word(to)?])
}

pub fn add_exports<const OPENS: bool>(
    Call { thread, .. }: Call,
    module: Option<ObjRef>,
    package: &'static Name,
    to: Option<ObjRef>,
) -> Result<()> {
    const DESCRIPTOR: &str = "(Ljava/lang/Module;Ljava/lang/String;Ljava/lang/Module;)V";
    static EXPORT: KnownMethod = KnownMethod::new(MODULES, "addExports", DESCRIPTOR);
    static OPEN: KnownMethod = KnownMethod::new(MODULES, "addOpens", DESCRIPTOR);
    let package = string::from_mutf8(thread, package)?;
    change_module(
        thread,
        if OPENS { &OPEN } else { &EXPORT },
        &[module_word(module)?, package.word(), module_word(to)?],
    )
}

pub fn add_uses(Call { thread, .. }: Call, module: Option<ObjRef>, service: &'static Class) -> Result<()> {
    static ADD: KnownMethod = KnownMethod::new(MODULES, "addUses", "(Ljava/lang/Module;Ljava/lang/Class;)V");
    change_module(thread, &ADD, &[module_word(module)?, service.object().word()])
}

pub fn add_provides(
    call: Call,
    module: Option<ObjRef>,
    service: &'static Class,
    provider: &'static Class,
) -> Result<()> {
    static ADD: KnownMethod =
        KnownMethod::new(MODULES, "addProvides", "(Ljava/lang/Module;Ljava/lang/Class;Ljava/lang/Class;)V");
    change_module(call.thread, &ADD, &[module_word(module)?, service.object().word(), provider.object().word()])
}

pub fn is_modifiable_module(_: Call, module: Option<ObjRef>, out: Out<bool>) -> Result<()> {
    module_word(module).and_then(|_| out.set(true))
}

#[repr(C)]
pub struct TimerInfo {
    max_value: i64,
    may_skip_forward: bool,
    may_skip_backward: bool,
    kind: i32,
    reserved: [i64; 2],
}

pub fn timer_info<const OF_PROCESSOR: bool>(_: Env, out: Out<TimerInfo>) -> Result<()> {
    const TOTAL_CPU: i32 = 31;
    const ELAPSED: i32 = 32;
    let kind = if OF_PROCESSOR { TOTAL_CPU } else { ELAPSED };
    out.set(TimerInfo { max_value: -1, may_skip_forward: false, may_skip_backward: false, kind, reserved: [0; 2] })
}

pub fn time(_: Env, out: Out<i64>) -> Result<()> {
    out.set(clocks::nano_time())
}

pub fn own_cpu_time(_: Env, out: Out<i64>) -> Result<()> {
    out.set(clocks::read(libc::CLOCK_THREAD_CPUTIME_ID).ok_or(Error::Internal)?.as_nanos() as i64)
}

pub fn cpu_time(_: Call, thread: Target, out: Out<i64>) -> Result<()> {
    out.set(clocks::of_thread(&thread.0, clocks::SCHEDULED).ok_or(Error::ThreadNotAlive)?)
}
