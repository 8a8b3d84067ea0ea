//! What one `jvmtiEnv *` has.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};

use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};
use vm::{Class, Field, Method, Thread};

use super::capabilities::Capabilities;
use super::{Event, Tags};
use crate::c::Callback;

/// It is never freed, so that a call that races with `DisposeEnvironment` gets an error.
#[derive(Default)]
#[repr(C)]
pub struct Environment {
    /// The address of the table of functions.
    pub functions: usize,
    pub is_disposed: AtomicBool,
    pub capabilities: AtomicU64,
    pub storage: AtomicUsize,
    pub listening: Mutex<Listening>,
    pub marks: Mutex<Marks>,
    pub tags: Mutex<Tags>,
    /// What the agent has put before the names of native methods, in the order in which it did.
    pub native_prefixes: Mutex<Vec<Vec<u8>>>,
}

#[derive(Default)]
pub struct Listening {
    /// By [`Event::index`].
    pub callbacks: Vec<Option<Callback>>,
    /// The bits of the events that are enabled for all threads.
    pub everywhere: u64,
    /// By the thread's id.
    pub threads: FxHashMap<u64, OfThread>,
}

#[derive(Default)]
pub struct OfThread {
    pub enabled: u64,
    pub storage: usize,
    /// The frames whose end is to be reported, each as the number of frames from it down.
    pub frame_pops: FxHashSet<usize>,
}

#[derive(Default)]
pub struct Marks {
    /// Each original method, and a bci in its present code.
    pub breakpoints: FxHashSet<(&'static Method, u32)>,
    pub watches: FxHashSet<FieldWatch>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct FieldWatch {
    pub class: &'static Class,
    index: u16,
    pub is_write: bool,
}

impl FieldWatch {
    pub fn new(field: Field, is_write: bool) -> FieldWatch {
        FieldWatch { class: field.class, index: field.index, is_write }
    }

    pub fn field(self) -> Field {
        self.class.field_at(self.index.into()).expect("it was made from a field")
    }
}

impl Environment {
    /// Whether it has all of these.
    pub fn can(&self, capabilities: Capabilities) -> bool {
        self.capabilities.load(Relaxed) & capabilities == capabilities
    }

    /// What to call for an event of this thread, or of none.
    pub fn callback(&self, event: Event, thread: Option<&Thread>) -> Option<Callback> {
        let listening = self.listening.lock();
        let own = thread.and_then(|thread| listening.threads.get(&thread.shared.id)).map_or(0, |it| it.enabled);
        listening.callbacks.get(event.index()).filter(|_| (listening.everywhere | own) & event.bit() != 0).copied()?
    }

    pub fn with_thread<T>(&self, id: u64, body: impl FnOnce(&mut OfThread) -> T) -> T {
        body(self.listening.lock().threads.entry(id).or_default())
    }
}
