//! Classes, modules, monitors and the other things that C code asks about objects.

use vm::{Class, Definition, KnownMethod, Loader, Result, Thread, error, fields, monitor, vm};

use super::{Env, JObject, Text};
use crate::state::jdk;
use crate::threads;

static LIBRARY_OWNER: KnownMethod =
    KnownMethod::new("jdk/internal/loader/NativeLibraries", "getFromClass", "()Ljava/lang/Class;");
static SYSTEM_LOADER: KnownMethod =
    KnownMethod::new("java/lang/ClassLoader", "getSystemClassLoader", "()Ljava/lang/ClassLoader;");

pub(super) extern "C" fn version(_: &Env) -> i32 {
    jdk().version.jni_version()
}

pub(super) unsafe extern "C" fn define(
    env: &Env,
    name: Text,
    loader: JObject,
    bytes: *const u8,
    length: i32,
) -> JObject {
    // SAFETY: the caller passes that many bytes.
    let bytes = if length > 0 { unsafe { std::slice::from_raw_parts(bytes, length as usize) } } else { &[] };
    env.enter_for_object(|thread| {
        let definition = Definition { name: name.get(), ..Definition::new(bytes) };
        Loader::of(thread, loader.get(thread)).define(thread, definition).map(Class::object)
    })
}

/// The loader of the native method's class, or during `JNI_OnLoad` of the class that is loading the library.
fn callers_loader(thread: &Thread) -> Result<&'static Loader> {
    let Some(caller) = thread.frames().next().map(|frame| frame.method.class()) else {
        return Ok(Loader::of(thread, SYSTEM_LOADER.call_for_object(thread, &[])?));
    };
    if caller.loader().is_boot() && caller.name() == "jdk/internal/loader/NativeLibraries" {
        let owner = LIBRARY_OWNER.call_for_object(thread, &[])?;
        return Ok(owner.map_or(vm().boot_loader, |owner| Class::of_mirror(owner).loader()));
    }
    Ok(caller.loader())
}

pub(super) extern "C" fn find(env: &Env, name: Text) -> JObject {
    env.enter_for_object(|thread| {
        let name = name.get().ok_or_else(|| thread.throw(error::NO_CLASS_DEF, "No class name given"))?;
        // HotSpot also takes a descriptor, and libraries pass one.
        let name = name.strip_prefix(b"L").and_then(|name| name.strip_suffix(b";")).map_or(name, Into::into);
        let class = callers_loader(thread)?.load(thread, name)?;
        class.initialize(thread)?;
        Ok(class.object())
    })
}

pub(super) extern "C" fn superclass(env: &Env, class: JObject) -> JObject {
    env.enter_for_object(|thread| {
        let class = class.class(thread)?;
        Ok(class.super_class.filter(|_| !class.is_interface()).map(Class::object))
    })
}

pub(super) extern "C" fn is_assignable(env: &Env, from: JObject, to: JObject) -> bool {
    env.enter(|thread| Ok(from.class(thread)?.is_subtype_of(to.class(thread)?)))
}

pub(super) extern "C" fn class_of(env: &Env, object: JObject) -> JObject {
    env.enter_for_object(|thread| Ok(Class::of(object.object(thread)?).object()))
}

pub(super) extern "C" fn is_instance(env: &Env, object: JObject, class: JObject) -> bool {
    env.enter(|thread| {
        let class = class.class(thread)?;
        Ok(object.get(thread).is_none_or(|object| class.is_instance(object)))
    })
}

pub(super) extern "C" fn module(env: &Env, class: JObject) -> JObject {
    env.enter_for_object(|thread| match class.object(thread)? {
        mirror if vm::classes::CLASS.is_instance(mirror) => Ok(fields::CLASS_MODULE.get(mirror)),
        _ => Err(thread.throw(error::ILLEGAL_ARGUMENT, "Invalid class")),
    })
}

pub(super) extern "C" fn is_virtual_thread(env: &Env, object: JObject) -> bool {
    env.enter_plainly(|thread| object.get(thread).is_some_and(threads::is_virtual))
}

pub(super) extern "C" fn monitor_enter(env: &Env, object: JObject) -> i32 {
    env.enter_for_status(|thread| object.object(thread).map(|object| monitor::enter_for_jni(thread, object)))
}

pub(super) extern "C" fn monitor_exit(env: &Env, object: JObject) -> i32 {
    env.enter_for_status(|thread| monitor::exit_for_jni(thread, object.object(thread)?))
}
