//! Watching a thread's frames, for a debugger. The VM [is debuggable](crate::Vm::allow_debugging).
//!
//! Only the interpreter reports, from a *plain* translation of a method with a hook before each bytecode
//! (`interpreter/plain.rs`). A method gets one when it is marked, or when a watched thread runs it. The compiled frames
//! that are in the way deoptimize, and all other code stays as it is.

use std::cell::{Cell, RefCell};

use classfile::bytecode::{self, Instruction};

use super::frames::Run;
use super::{JavaFrame, SharedThread, Stopped, Thread, stop_the_world};
use crate::compiled::{self, Captured};
use crate::{Handle, Method, ObjRef, Result, interpreter, resolve, vm};

/// [`Agent::stepped`](crate::Agent::stepped) before each bytecode.
pub const STEPS: u32 = 1;
/// `entered` and `leaving` for each call.
pub const CALLS: u32 = 2;
/// `leaving` for at least the frames that the thread has now.
pub const RETURNS: u32 = 4;
pub const THROWS: u32 = 8;
pub const CATCHES: u32 = 16;
/// The thread has a [`Request`].
const REQUESTED: u32 = 32;

/// A thread's part in being watched. Others use it only in a pause.
#[derive(Default)]
pub(crate) struct Watch {
    pub flags: Cell<u32>,
    /// The thread is linking an instruction, which is no part of the program's steps.
    pub hides_steps: Cell<bool>,
    /// The next hook is to report no step.
    pub skips_step: Cell<bool>,
    /// The exception that was last reported as thrown, until it is caught.
    pub reported: Cell<Option<ObjRef>>,
    request: RefCell<Option<Request>>,
    pub captured: RefCell<Vec<Captured>>,
}

/// What the next hook is to do. `frames` is how many the thread has while the frame in question is its youngest.
pub(crate) enum Request {
    Pop {
        frames: usize,
        caller_bci: u32,
    },
    Return {
        frames: usize,
        result: Kept,
    },
    /// A frame has been popped, and its caller is to make the call again.
    Repeat {
        bci: u32,
        arguments: Vec<Kept>,
    },
}

/// What a local holds. A primitive is an argument word.
#[derive(Clone, Copy)]
pub enum Local {
    Primitive(u64),
    Reference(Option<ObjRef>),
}

/// A [`Local`] that outlasts collections.
pub(crate) enum Kept {
    Primitive(u64),
    Reference(Handle),
}

impl Local {
    pub(crate) fn word(self) -> u64 {
        match self {
            Local::Primitive(word) => word,
            Local::Reference(object) => crate::word(object),
        }
    }

    pub(crate) fn keep(self) -> Kept {
        match self {
            Local::Primitive(word) => Kept::Primitive(word),
            Local::Reference(object) => Kept::Reference(vm().heap.new_global(object)),
        }
    }

    /// # Safety
    /// The word is a reference if it is said to be.
    pub(crate) unsafe fn of(word: u64, is_reference: bool) -> Local {
        // SAFETY: the caller's promise.
        if is_reference { Local::Reference(unsafe { ObjRef::from_word(word) }) } else { Local::Primitive(word) }
    }
}

impl Kept {
    pub(crate) fn word(&self) -> u64 {
        match self {
            Kept::Primitive(word) => *word,
            Kept::Reference(handle) => crate::word(handle.get()),
        }
    }
}

impl Drop for Kept {
    fn drop(&mut self) {
        if let Kept::Reference(handle) = *self {
            vm().heap.free_global(handle);
        }
    }
}

impl Watch {
    #[inline(always)]
    pub fn has(&self, flags: u32) -> bool {
        self.flags.get() & flags != 0
    }

    #[inline(always)]
    pub fn is_on(&self) -> bool {
        self.flags.get() != 0
    }

    /// Whether every method that the thread calls must run with hooks.
    pub fn sees_calls(&self) -> bool {
        self.has(STEPS | CALLS | REQUESTED)
    }

    /// Whether a frame that runs with hooks must go on doing so.
    pub fn needs_hooks(&self) -> bool {
        self.sees_calls() || self.has(RETURNS)
    }
}

/// Has [`Agent::reached_mark`](crate::Agent::reached_mark) called before these instructions of a method of a linked
/// class, and no others of it.
pub fn set_marks(stopped: &Stopped, method: &'static Method, bcis: &[u32]) {
    if bcis.is_empty() && !method.is_marked() {
        return;
    }
    interpreter::set_marks(method, bcis);
    if method.is_marked() == bcis.is_empty() {
        method.divert(stopped, Method::MARKED, !bcis.is_empty());
        compiled::invalidate_methods(stopped, &[method]);
    }
}

impl Thread {
    /// Says what the thread is to report from now on.
    pub fn watch(&self, stopped: &Stopped, flags: u32) {
        self.set_watch_flags(flags | self.watch.flags.get() & REQUESTED);
        if self.watch.needs_hooks() {
            self.frames().for_each(|frame| interpreter::add_hooks(frame.method));
            compiled::invalidate_frames(stopped, self);
        }
    }

    fn set_watch_flags(&self, flags: u32) {
        self.watch.flags.set(flags);
        self.set_frame_limit(self.frame_limit.get());
    }

    pub(crate) fn replace_request(&self, request: Option<Request>) -> Option<Request> {
        self.set_watch_flags(self.watch.flags.get() & !REQUESTED | if request.is_some() { REQUESTED } else { 0 });
        self.watch.request.replace(request)
    }

    /// Has the youngest frame dropped before its next bytecode, and its caller make the call again. It is refused unless
    /// the caller's own instruction made the call.
    pub fn pop_frame(&self, stopped: &Stopped) -> bool {
        let frames: Vec<_> = self.frames().collect();
        let [callee, caller, ..] = frames[..] else { return false };
        let request = Request::Pop { frames: frames.len(), caller_bci: caller.bci };
        callee.method.code().is_some() && has_called(caller, callee.method) && self.request(stopped, request)
    }

    /// Has the youngest frame return before its next bytecode. The result is of the method's type.
    pub fn return_early(&self, stopped: &Stopped, result: Local) -> bool {
        self.frames().next().is_some_and(|frame| frame.method.code().is_some())
            && self.request(stopped, Request::Return { frames: self.frames().count(), result: result.keep() })
    }

    fn request(&self, stopped: &Stopped, request: Request) -> bool {
        !self.watch.has(REQUESTED) && {
            self.replace_request(Some(request));
            self.watch(stopped, self.watch.flags.get());
            true
        }
    }

    /// While the thread reports a mark: the word so many slots below the top of its operand stack.
    pub fn operand(&self, slots: usize) -> u64 {
        self.frame.get().operand(slots)
    }
}

/// Whether `callee` has the arguments of the instruction that `caller` is at.
fn has_called(JavaFrame { method, bci }: JavaFrame, callee: &Method) -> bool {
    let call = match method.code().map(|code| bytecode::decode(&code.bytecode, bci as usize).0) {
        Some(Instruction::Invoke(kind, index)) => resolve::peek_call(method, kind, index),
        Some(Instruction::InvokeDynamic(index)) => resolve::peek_dynamic_call(method, bci, index),
        _ => None,
    };
    call.is_some_and(|call| (call.method.name(), call.method.descriptor()) == (callee.name(), callee.descriptor()))
}

/// Reads a local of the frame at `depth` of a thread that is the caller or is held. Then stores `new` there, if that
/// is a reference just if the local is. It gives nothing if there is no such local, and throws if there is no memory
/// for the objects that the compiler removed from the frame.
pub fn access_local(
    caller: &Thread,
    target: &SharedThread,
    (depth, local): (usize, u16),
    new: Option<Local>,
) -> Result<Option<Local>> {
    let mut prepared = None;
    loop {
        let outcome = stop_the_world("AccessLocal", |stopped| {
            let thread = stopped.context_of(target)?;
            if let Some(captured) = prepared.take() {
                Captured::file(captured, thread);
            }
            match thread.run_at(depth)? {
                (Run::Interpreted(youngest), depth) => {
                    youngest.activation().nth(depth)?.local(local).map(|place| Ok(place.access(new)))
                }
                (Run::Compiled(anchor), depth) => compiled::access_local(stopped, thread, anchor, (depth, local), new),
            }
        });
        match outcome.transpose() {
            Ok(local) => return Ok(local),
            Err(mut captured) => prepared = Some(captured.make_objects(caller).map(|()| captured)?),
        }
    }
}

/// The word of a local, in a frame that is stopped.
pub(crate) struct Place {
    pub word: *mut u64,
    pub is_reference: bool,
}

impl Place {
    /// Gives what it holds, and replaces that with a `new` value of the same sort.
    pub(crate) fn access(self, new: Option<Local>) -> Local {
        // SAFETY: the word is the frame's, and a root if it is a reference.
        unsafe {
            let old = Local::of(*self.word, self.is_reference);
            if let Some(new) = new.filter(|new| matches!(new, Local::Reference(_)) == self.is_reference) {
                *self.word = new.word();
            }
            old
        }
    }

    /// A parameter, among the argument words of a call of `method`.
    pub(crate) fn of_argument(method: &Method, arguments: *mut u64, local: u16) -> Option<Place> {
        let mut next = 0;
        let (index, ty) = method.argument_types().enumerate().find(|(_, ty)| {
            next += ty.slots();
            next - ty.slots() == local.into()
        })?;
        Some(Place { word: arguments.wrapping_add(index), is_reference: ty == crate::Type::Reference })
    }
}
