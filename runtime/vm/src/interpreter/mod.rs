//! The interpreter.
//!
//! On its first call a method's bytecode is translated (`translate`) into instructions that name their operands by
//! frame slot, so that most loads, stores and constants cost nothing. Each instruction starts with the address of its
//! handler (`ops`), and each handler ends by jumping to the next one (`cursor`). A site that names the constant pool
//! gets its final handler when it first runs (`link`).
//!
//! Java calls push a frame on the interpreter's own stack (`frame`) and do not recurse in Rust. The profile is counted
//! in the instructions themselves (`profile`). One in so many calls and taken branches goes through a slow path, which
//! tells the compiler. The same comparison sends every one there while a pause is waiting.
//!
//! No handler holds a reference across a safepoint: a slow path reads its operands from the frame again.

mod activation;
mod counts;
mod cursor;
mod frame;
mod link;
mod ops;
mod plain;
mod profile;
mod program;
mod translate;
mod unit;
mod unwind;

use std::sync::atomic::{AtomicPtr, AtomicU32, Ordering::*};

pub(crate) use activation::{Ending, ResumedFrame, Resumption, reenter, resume, returned_object};
pub use activation::{call, call_exact, call_for_object, enter};
pub use counts::{Count, Event};
pub(crate) use frame::{Frame, MAX_FRAME_BYTES};
use ops::entry::Start;
pub(crate) use ops::entry::linker_target;
pub(crate) use plain::{add_hooks, holds_reference, set_marks};
pub use profile::{Profile, Receivers};
use program::Program;
use unit::{Pc, Unit};

use crate::Method;
use crate::once_box::OnceBox;
use crate::snapshot::Relocation;

/// The interpreter's part of a method.
pub(crate) struct MethodState {
    /// Where a call goes once it has made the frame: the first instruction, or a [`Start`].
    start: AtomicPtr<Unit>,
    invocations: AtomicU32,
    back_edges: AtomicU32,
    program: OnceBox<Program>,
}

impl Default for MethodState {
    fn default() -> MethodState {
        MethodState {
            start: AtomicPtr::new(Start::Prepare.pc().as_ptr()),
            invocations: AtomicU32::new(0),
            back_edges: AtomicU32::new(0),
            program: OnceBox::default(),
        }
    }
}

impl MethodState {
    pub(crate) fn profile(&self) -> Option<Profile<'_>> {
        Some(Profile::new(self, self.program.get()?))
    }

    pub(crate) fn redirect(&self, to_compiled_code: bool) {
        let start = if to_compiled_code { Start::Compiled } else { Start::Prepare };
        self.start.store(start.pc().as_ptr(), Release);
    }

    /// Frees the translation.
    ///
    /// # Safety
    /// No frame runs the method or is about to, and nothing reads its profile.
    pub(crate) unsafe fn forget(&self) {
        self.redirect(false);
        // SAFETY: only those use it.
        unsafe { self.program.clear() }
    }

    /// No operand or count looks like an address in the VM's code, so every word that does is a handler.
    pub(crate) fn relocate(&self, relocation: &Relocation) {
        relocation.apply(&self.start);
        self.program.get().inspect(|it| it.main.units.iter().for_each(|unit| relocation.apply(&unit.word)));
    }

    #[inline(always)]
    fn start(&self) -> Pc {
        // SAFETY: it is a static instruction or the first of `program`.
        unsafe { Pc::from_ptr(self.start.load(Acquire)) }
    }

    /// Makes calls go to `start`, unless the method has been compiled meanwhile.
    fn prepared(&self, start: Pc) {
        let _ = self.start.compare_exchange(Start::Prepare.pc().as_ptr(), start.as_ptr(), Release, Relaxed);
    }
}

impl Method {
    /// Whether the interpreter has been asked to run it.
    pub fn has_been_called(&self) -> bool {
        self.interpreted.invocations.load(Relaxed) != 0
    }

    /// Does now what its first call would, as far as no program can tell. Its class is the JDK's.
    pub fn translate_ahead(&'static self) {
        if let Some(program) = self.code().filter(|_| self.class().is_trusted()).and_then(|_| Program::of(self)) {
            link::link_ahead(self, program);
        }
    }

    /// # Safety
    /// No frame runs the method or is about to, and nothing reads its profile.
    pub unsafe fn forget_translation(&self) {
        // SAFETY: the caller's promise.
        unsafe { self.interpreted.forget() }
    }
}
