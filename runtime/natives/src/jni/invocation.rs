//! The invocation interface: the `JavaVM`, through which threads that C code started join the VM.

use std::ffi::c_void;
use std::ptr::{self, null};
use std::sync::OnceLock;

use classfile::mutf8;
use vm::{Exact, OsThread, Thread, Vm, vm};

use super::functions::{Function, function};
use super::{Env, FAILED, JObject, OK, Text};
use crate::state::{host, jdk};
use crate::threads;

const DETACHED: i32 = -2;
pub const BAD_VERSION: i32 = -3;
pub const ALREADY_EXISTS: i32 = -5;

/// What a `JavaVM *` points to.
#[repr(C)]
pub(super) struct JavaVm(&'static [Function; 8]);

static JAVA_VM: JavaVm = JavaVm(&[
    Function::RESERVED,
    Function::RESERVED,
    Function::RESERVED,
    function!(destroy),
    function!(attach::<false>),
    function!(detach),
    function!(get_env),
    function!(attach::<true>),
]);

/// A `JavaVMAttachArgs`.
#[repr(C)]
struct Attachment {
    version: i32,
    name: Text,
    group: JObject,
}

/// Whether some JDK has this version of JNI.
pub fn is_defined(version: i32) -> bool {
    matches!((version >> 16, version & 0xFFFF), (1, 1 | 2 | 4 | 6 | 8) | (9 | 10 | 19..=21 | 24, 0))
}

pub(crate) fn is_supported(version: i32) -> bool {
    is_defined(version) && version <= jdk().version.jni_version()
}

/// Whether the VM has been created, and not destroyed.
pub fn is_alive() -> bool {
    Vm::get().is_some_and(|vm| !vm.has_ended())
}

/// Gives the thread that has booted the VM back to C code, with its `JavaVM *` and `JNIEnv *`.
pub fn hand_over(thread: &'static Exact, destroy: fn(&Exact)) -> (*const c_void, *const c_void) {
    host().destroy.get_or_init(|| destroy);
    let env = Env::of(thread);
    thread.enter_safe();
    (ptr::from_ref(&JAVA_VM).cast(), ptr::from_ref(env).cast())
}

/// A VM that the launcher made is the launcher's to destroy.
extern "C" fn destroy(java_vm: &JavaVm) -> i32 {
    let details = Attachment {
        version: jdk().version.jni_version(),
        name: Text(c"DestroyJavaVM".as_ptr()),
        group: JObject::default(),
    };
    let Some(destroy) = host().destroy.get().filter(|_| attach::<false>(java_vm, &mut null(), Some(&details)) == OK)
    else {
        return FAILED;
    };
    let thread = Env::of(Thread::current().expect("it has been attached")).thread;
    thread.leave_safe();
    if thread.frames().next().is_some() {
        thread.enter_safe();
        return FAILED;
    }
    destroy(thread);
    OK
}

extern "C" fn attach<const DAEMON: bool>(_: &JavaVm, env: &mut *const Env, details: Option<&Attachment>) -> i32 {
    if vm().has_ended() {
        return FAILED;
    }
    if let Some(thread) = Thread::current() {
        *env = Env::of(thread);
        return OK;
    }
    let details = details.filter(|details| is_supported(details.version));
    // Java frames get as much room as C code has given the thread.
    let Ok(thread) = OsThread::calling().and_then(|os| threads::attach(os.stack.len())) else { return FAILED };
    threads::state(thread).is_foreign.set(true);
    let name = details.and_then(|details| details.name.get()).map(|name| mutf8::to_string(name));
    let group = details.and_then(|details| details.group.get(thread));
    if threads::adopt(thread, group, name.as_deref(), DAEMON).is_err() {
        // SAFETY: C code has not been given the thread.
        unsafe { threads::detach(thread) };
        return FAILED;
    }
    *env = Env::of(thread);
    thread.enter_safe();
    OK
}

/// The calling thread, which is safe. One that C code has made becomes a daemon until it ends.
#[inline]
pub(crate) fn thread_for_upcall() -> Option<&'static Exact> {
    // SAFETY: the caller is C code.
    Thread::current().or_else(attach_for_life).map(|thread| unsafe { thread.exact() })
}

#[cold]
fn attach_for_life() -> Option<&'static Thread> {
    static KEY: OnceLock<Option<libc::pthread_key_t>> = OnceLock::new();
    extern "C" fn at_end(_: *mut c_void) {
        detach(&JAVA_VM);
    }
    let mut key = 0;
    // SAFETY: any value but null has the function called when the thread ends.
    unsafe {
        let key = (*KEY.get_or_init(|| (libc::pthread_key_create(&mut key, Some(at_end)) == 0).then_some(key)))?;
        libc::pthread_setspecific(key, java_vm().cast());
    }
    attach::<true>(&JAVA_VM, &mut null(), None);
    Thread::current()
}

extern "C" fn detach(_: &JavaVm) -> i32 {
    if vm().has_ended() {
        return FAILED;
    }
    let Some(thread) = Thread::current().map(|thread| Env::of(thread).thread) else { return OK };
    thread.leave_safe();
    if thread.frames().next().is_some() {
        thread.enter_safe();
        return FAILED;
    }
    threads::finish(thread);
    // SAFETY: it has no Java frames, and JNI forbids the use of its environment from here on.
    unsafe { threads::detach(thread) };
    OK
}

extern "C" fn get_env(_: &JavaVm, env: &mut *const Env, version: i32) -> i32 {
    *env = null();
    if let Some(other) = host().extensions.iter().find_map(|extension| extension.interface(version)) {
        *env = other.as_ptr().cast();
        return OK;
    }
    match Thread::current().filter(|_| !vm().has_ended()) {
        None => DETACHED,
        Some(_) if !is_supported(version) => BAD_VERSION,
        Some(thread) => {
            *env = Env::of(thread);
            OK
        }
    }
}

/// The `JavaVM *`.
pub fn java_vm() -> *const () {
    (&raw const JAVA_VM).cast()
}

pub(super) extern "C" fn get_java_vm(_: &Env, java_vm: &mut *const JavaVm) -> i32 {
    *java_vm = &JAVA_VM;
    OK
}

#[unsafe(no_mangle)]
extern "C" fn JNI_GetCreatedJavaVMs(buffer: Option<&mut *const JavaVm>, capacity: i32, count: Option<&mut i32>) -> i32 {
    if let Some(first) = buffer.filter(|_| capacity > 0 && is_alive()) {
        *first = &JAVA_VM;
    }
    if let Some(count) = count {
        *count = is_alive().into();
    }
    OK
}

#[unsafe(no_mangle)]
extern "C" fn JNI_GetDefaultJavaVMInitArgs(version: &i32) -> i32 {
    // Version 1.1 had arguments of another form.
    if is_defined(*version) && *version != 0x1_0001 { OK } else { FAILED }
}
