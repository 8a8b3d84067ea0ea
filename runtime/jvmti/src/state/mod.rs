//! All that this crate keeps.

pub mod capabilities;
mod classes;
mod environment;
mod event;
mod tags;

use std::collections::VecDeque;
use std::ffi::OsString;
use std::sync::LazyLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64};

pub use classes::{Classes, Files, MethodId, file_in_image, rebuilt_file};
pub use environment::{Environment, FieldWatch};
pub use event::Event;
use natives::system::shared_library::Library;
use parking_lot::{Condvar, Mutex};
use rustc_hash::FxHashSet;
pub use tags::Tags;
use vm::Handle;

/// Each is a bit, so that a function can name those in which it may be called.
pub mod phase {
    pub const ON_LOAD: u8 = 1;
    pub const PRIMORDIAL: u8 = 2;
    pub const LIVE: u8 = 4;
    pub const DEAD: u8 = 8;
    pub const START: u8 = 16;
}

#[derive(Default)]
pub struct State {
    pub phase: AtomicU8,
    /// Those that have not been disposed of, oldest first.
    pub environments: Mutex<Vec<&'static Environment>>,
    /// The bits of the events that have ever been enabled.
    pub enabled: AtomicU64,
    pub libraries: Mutex<Vec<Library>>,
    /// The system properties that agents have set as they were loaded.
    pub properties: Mutex<Vec<(OsString, OsString)>>,
    pub classes: Mutex<Classes>,
    /// The addresses of the modules that have been made to read agents' classes.
    pub opened_modules: Mutex<FxHashSet<usize>>,
    pub deferred: Mutex<VecDeque<Deferred>>,
    pub was_deferred: Condvar,
    /// Whether a thread has been started to send those.
    pub has_sender: AtomicBool,
}

/// An event that arose where no callback can run.
pub struct Deferred {
    pub to: &'static Environment,
    pub event: Event,
    pub arguments: Vec<u64>,
    /// A global handle that keeps the class of a method among the arguments.
    pub keeper: Option<Handle>,
}

/// C code calls in with no context, so there has to be one static way to the state.
pub fn state() -> &'static State {
    static STATE: LazyLock<State> = LazyLock::new(State::default);
    &STATE
}

impl State {
    pub fn is_in(&self, phases: u8) -> bool {
        self.phase.load(Relaxed) & phases != 0
    }

    pub fn environments(&self) -> Vec<&'static Environment> {
        self.environments.lock().clone()
    }

    /// A quick test that fails for most events that nobody would get.
    pub fn may_send(&self, event: Event) -> bool {
        self.enabled.load(Relaxed) & event.bit() != 0
            && self.is_in(if event.is_early() { phase::START | phase::LIVE } else { phase::LIVE })
    }
}
