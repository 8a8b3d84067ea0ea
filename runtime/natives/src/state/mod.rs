//! All that the natives keep, in the one structure that is the VM's host.
//!
//! The crate's other statics only cache where a class or a member of the JDK is.

mod census;

use std::any::Any;
use std::ffi::{CStr, OsString, c_void};
use std::fmt::Display;
use std::path::PathBuf;
use std::ptr::NonNull;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicPtr, AtomicU64};

pub use census::{Census, ThreadCounts};
use vm::{Exact, Handle, SharedThread, Thread, ThreadStatus};

use crate::jdk::{BootPath, Jdk, Settings};
use crate::system::trampolines::Trampolines;
use crate::table::Table;

/// A part of a crate above this one, with whatever it keeps.
pub trait Extension: Any + Send + Sync {
    fn natives(&self) -> &'static [Table];

    /// A thread is about to wait, or has finished waiting. Must not allocate.
    fn note_status(&self, _thread: &SharedThread, _status: ThreadStatus) {}

    /// As [`vm::Host::note_out_of_memory`].
    fn note_out_of_memory(&self, _thread: &Thread, _message: &str) {}

    /// The system has refused a new thread, and an error with this message is about to be thrown.
    fn note_refused_thread(&self, _thread: &Thread, _message: &str) {}

    /// SIGQUIT has had the threads dumped.
    fn note_dump_request(&self, _thread: &Thread) {}

    /// A thread other than the main one is alive, and about to do its work.
    fn note_start(&self, _thread: &Thread) {}

    /// A thread has run its last Java code, and is still alive.
    fn note_ending(&self, _thread: &Thread) {}

    /// A thread's life in Java is over.
    fn note_end(&self, _thread: &Thread) {}

    /// The virtual thread that is mounted has just started, or else is about to end.
    fn note_virtual(&self, _thread: &Thread, _is_starting: bool) {}

    /// What `GetEnv` gives for a version that is not JNI's.
    fn interface(&self, _version: i32) -> Option<NonNull<c_void>> {
        None
    }

    /// A C function for a native method that no loader's library has.
    fn find_symbol(&self, _name: &CStr) -> Option<NonNull<c_void>> {
        None
    }

    /// What may have been put before the names of native methods, the innermost first.
    fn native_prefixes(&self) -> Vec<Vec<u8>> {
        Vec::new()
    }

    /// System properties that replace those of the command line.
    fn properties(&self) -> Vec<(OsString, OsString)> {
        Vec::new()
    }
}

/// The thread groups that every program starts with.
#[derive(Clone, Copy)]
pub(crate) struct Groups {
    pub system: Handle,
    pub main: Handle,
}

pub struct JdkHost {
    pub jdk: Jdk,
    pub settings: Settings,
    pub census: Census,
    pub(crate) boot_path: BootPath,
    pub(crate) groups: OnceLock<Groups>,
    /// The library counts with it, through its address.
    pub(crate) next_thread_id: AtomicU64,
    /// The table that each thread's `JNIEnv` points to.
    pub(crate) jni_functions: AtomicPtr<()>,
    /// Carries out JNI's `FatalError`.
    pub(crate) fatal_error: fn(&dyn Display) -> !,
    /// Carries out `DestroyJavaVM`, if C code created the VM.
    pub(crate) destroy: OnceLock<fn(&Exact)>,
    pub(crate) trampolines: parking_lot::Mutex<Trampolines>,
    pub extensions: Vec<Box<dyn Extension>>,
}

/// C code calls in with no context, so there has to be one static way to the host.
static HOST: OnceLock<JdkHost> = OnceLock::new();

impl JdkHost {
    pub(crate) fn install(self) -> &'static JdkHost {
        assert!(HOST.set(self).is_ok(), "a process holds one VM");
        host()
    }

    /// Lets the boot loader find classes in another folder or jar.
    pub fn append_to_boot_path(&self, path: PathBuf) {
        self.boot_path.append(path);
    }

    /// The extension of this type.
    pub fn extension<T: Extension>(&self) -> &T {
        let found = self.extensions.iter().find_map(|it| (&**it as &dyn Any).downcast_ref());
        found.expect("an extension's code runs only if the host was given it")
    }
}

#[inline]
pub fn host() -> &'static JdkHost {
    HOST.get().expect("the host is made before the VM")
}

/// The JDK that the VM is running on.
#[inline]
pub fn jdk() -> &'static Jdk {
    &host().jdk
}

pub fn settings() -> &'static Settings {
    &host().settings
}
