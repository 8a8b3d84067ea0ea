//! The C functions that the JDK's libraries import from `libjvm.so`, which the executable stands in for.

mod print;
mod unused;

use std::ffi::{OsStr, c_char, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use parking_lot::RawMutex;
use parking_lot::lock_api::RawMutex as _;
use vm::{Thread, error, vm};

use crate::jni::{Env, Text, invocation};
use crate::state::jdk;
use crate::system::clocks;
use crate::system::shared_library::Library;

#[unsafe(no_mangle)]
extern "C" fn JVM_ActiveProcessorCount() -> i32 {
    heap::container::current_processors() as i32
}

#[unsafe(no_mangle)]
extern "C" fn JVM_CurrentTimeMillis() -> i64 {
    clocks::current_time_millis()
}

#[unsafe(no_mangle)]
extern "C" fn JVM_NanoTime() -> i64 {
    clocks::nano_time()
}

/// Milliseconds since the whole heap was last traced, by which RMI decides to collect.
#[unsafe(no_mangle)]
extern "C" fn JVM_MaxObjectInspectionAge() -> i64 {
    vm().started.elapsed().saturating_sub(vm().heap.statistics().last_whole_heap_trace).as_millis() as i64
}

#[unsafe(no_mangle)]
extern "C" fn JVM_PrintWarningAtDynamicAgentLoad() -> bool {
    crate::state::settings().warns_of_dynamic_agents()
}

#[unsafe(no_mangle)]
extern "C" fn JVM_IsStaticallyLinked() -> bool {
    false
}

#[unsafe(no_mangle)]
extern "C" fn JVM_IsSupportedJNIVersion(version: i32) -> bool {
    invocation::is_supported(version)
}

#[unsafe(no_mangle)]
extern "C" fn JVM_NativePath(path: *mut c_char) -> *mut c_char {
    path
}

#[unsafe(no_mangle)]
extern "C" fn JVM_LoadLibrary(path: Text, must_throw: u8) -> Option<Library> {
    let path = path.or_empty();
    let failure = match Library::open_beside(Path::new(OsStr::from_bytes(path)), &jdk().home.join("lib")) {
        Ok(library) => return Some(library),
        Err(failure) => failure,
    };
    let thread = Thread::current().filter(|_| must_throw != 0)?;
    Env::of(thread).enter(|thread| Err(thread.throw(error::UNSATISFIED_LINK, format_args!("{path}: {failure}"))))
}

/// `libjimage` inflates a compressed image with this.
#[unsafe(no_mangle)]
extern "C" fn JVM_LoadZipLibrary() -> Option<Library> {
    Library::open(&jdk().home.join("lib/libzip.so")).ok()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_UnloadLibrary(library: *mut c_void) {
    // SAFETY: the handle came from `JVM_LoadLibrary`, and the library's loader is dead.
    unsafe { libc::dlclose(library) };
}

#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_FindLibraryEntry(library: *mut c_void, name: *const c_char) -> *mut c_void {
    // SAFETY: the arguments are the C caller's, passed on unchanged.
    unsafe { libc::dlsym(library, name) }
}

#[unsafe(no_mangle)]
extern "C" fn JVM_RawMonitorCreate() -> Box<RawMutex> {
    Box::new(RawMutex::INIT)
}

#[unsafe(no_mangle)]
extern "C" fn JVM_RawMonitorDestroy(_monitor: Box<RawMutex>) {}

#[unsafe(no_mangle)]
extern "C" fn JVM_RawMonitorEnter(monitor: &RawMutex) -> i32 {
    monitor.lock();
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_RawMonitorExit(monitor: &RawMutex) {
    // SAFETY: the caller has entered the monitor.
    unsafe { monitor.unlock() }
}

/// Longer than any JDK's `JmmInterface`.
type ManagementFunctions = [extern "C" fn() -> i32; 64];

/// The management libraries ask for this table as they load, and for its version. Their other calls are made only
/// by natives that this crate implements itself.
#[unsafe(no_mangle)]
extern "C" fn JVM_GetManagement(_version: i32) -> &'static ManagementFunctions {
    const GET_VERSION: usize = 2;
    const JMM_VERSION_4: i32 = 0x2004_0000;
    extern "C" fn version() -> i32 {
        JMM_VERSION_4
    }
    extern "C" fn other() -> i32 {
        panic!("a native library called the management interface, which this VM does not provide")
    }
    static FUNCTIONS: ManagementFunctions = {
        let mut functions: ManagementFunctions = [other; _];
        functions[GET_VERSION] = version;
        functions
    };
    &FUNCTIONS
}
