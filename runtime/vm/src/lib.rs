//! The core of the virtual machine: classes, threads, monitors, the interpreter and the code cache.
//!
//! Three rules hold throughout:
//!
//! 1. A thread touches the heap only while it is *running*, and a collection happens only when it polls, allocates,
//!    blocks or calls Java. No mutex of the VM is held across any of these.
//! 2. An [`ObjRef`] in a Rust local stays valid across them, because they pin whatever the thread's Rust frames
//!    point to (see `thread/anchor.rs`). Only the functions that take an [`Exact`] do not pin. An `ObjRef` kept anywhere
//!    else needs a handle.
//! 3. A `&'static` [`Class`], [`Method`] or [`Loader`] is valid until its root group is unloaded: an instance, the
//!    mirror, a frame or a resolved reference to it is enough to prevent that. Where there is none, use a [`Retained`].
//!
//! The class library's side is behind [`Host`], the compiler behind [`compiled::Compiler`], agents behind [`Agent`], and
//! what is kept between runs behind [`Archive`].

#[cfg(not(all(target_os = "linux", target_arch = "x86_64")))]
compile_error!("minijvm runs on Linux on x86-64 only");

mod agent;
pub mod allocate;
mod archive;
mod array;
mod change;
mod class;
mod collector;
pub mod compiled;
pub mod continuation;
pub mod error;
mod exhaustion;
mod field;
pub mod float_mode;
mod host;
mod instances;
pub mod interpreter;
mod kernel;
mod known;
mod loader;
mod machine;
mod method;
mod module;
pub mod monitor;
mod native;
mod once_box;
mod options;
pub mod resolve;
mod retained;
mod snapshot;
pub mod string;
mod thread;

pub use agent::{Agent, Define, MonitorEvent};
pub use archive::{Archive, Recalled};
pub use array::{Array, ReferenceArray, copy_elements, move_bytes};
pub use class::{
    CLASS_TABLE_ENTRY_BYTES, Class, ClassKind, ClassState, DISPLAY_LENGTH, Definition, Hidden, InterfaceSlot,
    NewVersion, Redefinition, Refusal, Version,
};
pub use classfile::{Hints, Kind, Name, Type, access};
pub use error::{Result, Thrown};
pub use field::{Field, FieldValue, Offset};
pub use heap::{ClassId, GroupId, Handle, ObjRef};
pub use host::{BootClass, DirectDowncall, Host, Linked};
pub use instances::Search;
pub use interpreter::{call, call_exact, call_for_object};
pub use kernel::{Effect, Kernel};
pub use known::{KnownClass, KnownField, KnownMethod, classes, fields};
pub use loader::{Loader, LoaderKind};
pub use machine::{Vm, vm};
pub use method::{Linker, Method};
pub use module::{Audience, Declaration, Module};
pub use native::{Arguments, NativeFn, keep_frame_pointer};
pub use options::{ExecutionMode, Options, Verification};
pub use retained::{Retained, Unloadable};
pub use snapshot::{Dormant, Snapshot};
use thread::{Anchor, AnchorKind, StubUse};
pub use thread::{
    Contention, Exact, JavaFrame, LocalHandles, LocalsMark, MOST_BYTES_AT_ONCE, MOST_REFERENCES_AT_ONCE, OsThread,
    SafepointTotals, SharedThread, Stack, Stopped, Thread, ThreadStatus, stop_the_world, watch,
};

/// The argument word for a reference.
#[inline]
pub fn word(reference: Option<ObjRef>) -> u64 {
    reference.map_or(0, ObjRef::word)
}
