//! All that the natives keep, in the one structure that is the VM's host.
//!
//! The crate's other statics only cache where a class or a member of the JDK is.

mod census;

use std::any::Any;
use std::fmt::Display;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicPtr, AtomicU64};

pub use census::{Census, ThreadCounts};
use vm::{Exact, Handle, SharedThread, Thread, ThreadStatus};

use crate::jdk::{BootPath, Jdk, Settings};
use crate::table::Table;

/// A part of a crate above this one, with whatever it keeps.
pub trait Extension: Any + Send + Sync {
    fn natives(&self) -> &'static [Table];

    /// A thread is about to wait, or has finished waiting. Must not allocate.
    fn note_status(&self, _thread: &SharedThread, _status: ThreadStatus) {}

    /// As [`vm::Host::note_out_of_memory`].
    fn note_out_of_memory(&self, _thread: &Thread, _message: &str) {}

    /// A thread's life in Java is over.
    fn note_end(&self, _thread: &Thread) {}
}

/// The thread groups that every program starts with.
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
    pub(crate) extensions: Vec<Box<dyn Extension>>,
}

/// C code calls in with no context, so there has to be one static way to the host.
static HOST: OnceLock<JdkHost> = OnceLock::new();

impl JdkHost {
    pub(crate) fn install(self) -> &'static JdkHost {
        assert!(HOST.set(self).is_ok(), "a process holds one VM");
        host()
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
