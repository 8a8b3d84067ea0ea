//! The ways into the interpreter: from Rust, from compiled code, and by deoptimization.

use super::cursor::{Cursor, Exit, Next, handler};
use super::frame::Frame;
use super::ops::entry;
use super::program::{Program, Resumed, code_of};
use super::unit::{Pc, Unit};
use super::unwind::unwind;
use crate::{Anchor, AnchorKind, Exact, Method, ObjRef, Result, Thread, Thrown, Type};

/// What an entry frame runs: the tail of a call whose result goes to slot 0, and then out.
static LEAVE: [Unit; 2] = leave();
/// The same, told apart by their addresses: under deoptimized frames, and once [`hand_over_loop`] has ended those.
static LEAVE_RESUMED: [Unit; 2] = leave();
static LEAVE_FOR_LOOP: [Unit; 2] = leave();

const fn leave() -> [Unit; 2] {
    [Unit::empty(), Unit::new(handler(|at| Exit(at.frame.get(0))), 0, 0, 0)]
}

/// Calls `method` itself, with no selection by the receiver. Its class must be initialized.
pub fn call(thread: &Thread, method: &'static Method, arguments: &[u64]) -> Result<u64> {
    let result = crate::float_mode::as_java_needs(|| thread.pinning(|thread| run(thread, method, arguments)));
    if thread.exception().is_some() { Err(Thrown) } else { Ok(result) }
}

/// As [`call`], for an upcall, whose frames hold no reference.
#[inline]
pub fn call_exact(thread: &Exact, method: &'static Method, arguments: &[u64]) -> Result<u64> {
    if !crate::float_mode::is_as_java_needs() {
        return call(thread, method, arguments);
    }
    let result = thread.with_anchor(&mut Anchor::new(AnchorKind::Upcall), || run(thread, method, arguments));
    if thread.exception().is_some() { Err(Thrown) } else { Ok(result) }
}

#[inline(always)]
fn run(thread: &Exact, method: &'static Method, arguments: &[u64]) -> u64 {
    assert_eq!(arguments.len(), method.argument_count(), "the arguments of {method}");
    debug_assert!(thread.exception().is_none(), "{method} is called with an exception pending");
    let is_compiled = || method.interpreted.start() == entry::Start::Compiled.pc() && !thread.watch.is_on();
    // SAFETY: there is a word for each argument.
    unsafe {
        match is_compiled() && Thread::stack_pointer() > thread.stack_limit.get() {
            true => crate::compiled::call(thread, method, arguments.as_ptr()),
            false => enter(thread, method, arguments.as_ptr()),
        }
    }
}

/// As [`call`], of a method that returns a reference.
pub fn call_for_object(thread: &Thread, method: &'static Method, arguments: &[u64]) -> Result<Option<ObjRef>> {
    returned_object(method, || call(thread, method, arguments))
}

/// `call` calls `method`, or one that overrides it.
pub(crate) fn returned_object(method: &Method, call: impl FnOnce() -> Result<u64>) -> Result<Option<ObjRef>> {
    assert_eq!(method.result(), Type::Reference, "the result of {method}");
    // SAFETY: a method returns what its descriptor says.
    call().map(|word| unsafe { ObjRef::from_word(word) })
}

/// As [`call`], but it leaves any exception to be found in the thread.
///
/// # Safety
/// `arguments` points to a word for each argument. They are copied before any safepoint.
#[inline]
pub unsafe fn enter(thread: &Exact, method: &'static Method, arguments: *const u64) -> u64 {
    if thread.check_stack().is_err() {
        return 0;
    }
    activation(thread, &LEAVE, |entry_frame| {
        let frame = entry_frame.push(Some(method));
        for slot in 0..method.argument_count() {
            // SAFETY: the caller's promise. Volatile, as a call of `memcpy` would cost more than these few words.
            frame.set(slot as u16, unsafe { arguments.add(slot).read_volatile() });
        }
        entry::start(thread, frame, method).0
    })
}

/// A frame that deoptimization has recovered.
pub(crate) struct ResumedFrame {
    pub method: &'static Method,
    pub bci: u32,
    /// The locals and then the stack, by JVM slot, with zero in the dead ones.
    pub slots: Vec<u64>,
    /// How many entries of the lock stack are this frame's.
    pub monitors: u32,
}

/// How the innermost frame goes on. Each of the others is in a call, whose arguments it has popped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Resumption {
    Reexecute,
    /// Its call has returned this.
    Return(u64),
    /// It throws the thread's exception.
    Throw,
}

/// How the interpreter is done with deoptimized frames.
pub(crate) enum Ending {
    /// The outermost has returned this, or left an exception pending.
    Result(u64),
    /// The outermost goes on in this on-stack replacement, which must be entered before any safepoint or call.
    Loop { entry: usize, locals: *const u64 },
}

/// Runs `frames`, outermost first. Their slots are copied before any safepoint.
pub(crate) fn resume(thread: &Exact, frames: Vec<ResumedFrame>, resumption: Resumption) -> Ending {
    activation(thread, &LEAVE_RESUMED, |entry_frame| {
        let mut frame = entry_frame;
        let mut lock_height = thread.locks.height() - frames.iter().map(|frame| frame.monitors).sum::<u32>();
        for (index, resumed) in frames.iter().enumerate() {
            let is_innermost = index + 1 == frames.len();
            frame = push_resumed(frame, resumed, !is_innermost || resumption != Resumption::Reexecute);
            frame.set_lock_height(lock_height);
            lock_height += resumed.monitors;
        }
        drop(frames);
        thread.frame.set(frame);
        let Next { pc, frame } = match resumption {
            Resumption::Reexecute => Next { pc: frame.pc(), frame },
            Resumption::Return(result) => Next::returning(frame, result),
            Resumption::Throw => unwind(thread),
        };
        let Exit(word) = Cursor { pc, frame, thread }.run();
        match entry_frame.pc() == Pc::first(&LEAVE_FOR_LOOP) {
            true => Ending::Loop { entry: word as usize, locals: entry_frame.push(None).slot(0) },
            false => Ending::Result(word),
        }
    })
}

/// Goes on with an activation of a continuation. `fill` copies its frames to the address that it is given, makes them the
/// thread's, and returns once the youngest has its monitor, or the result of its call.
///
/// # Safety
/// `fill` does so.
#[inline(always)]
pub(crate) unsafe fn reenter(thread: &Exact, is_locking: bool, fill: impl FnOnce(*mut u64) -> u64) -> u64 {
    activation(thread, &LEAVE, |entry_frame| {
        thread.frame.set(entry_frame);
        let result = fill(entry_frame.end() as *mut u64);
        let frame = thread.frame.get();
        let Next { pc, frame } = match thread.exception() {
            Some(_) => unwind(thread),
            None if is_locking => Next { pc: frame.pc().plus(1), frame },
            None => Next::returning(if frame.method().is_native() { frame.caller() } else { frame }, result),
        };
        Cursor { pc, frame, thread }.run().0
    })
}

/// If `frame` is the outermost that [`resume`] runs, ends that with [`Ending::Loop`]. Calling the code from here would
/// take more stack each time that a long loop deoptimizes.
pub(super) fn hand_over_loop(frame: Frame, entry: usize, locals: &[u64]) -> Option<Next> {
    let entry_frame = Some(frame.caller()).filter(|caller| caller.pc() == Pc::first(&LEAVE_RESUMED))?;
    locals.iter().zip(0..).for_each(|(&word, slot)| frame.set(slot, word));
    entry_frame.set_pc(Pc::first(&LEAVE_FOR_LOOP));
    Some(Next::returning(entry_frame, entry as u64))
}

fn push_resumed(caller: Frame, resumed: &ResumedFrame, in_call: bool) -> Frame {
    let method = resumed.method;
    let program = Program::of(method).expect("a method that was compiled has a frame of usable size");
    let (locals, stack) = resumed.slots.split_at(code_of(method).max_locals.into());
    let frame = caller.push(Some(method));
    locals.iter().zip(0..).for_each(|(&word, local)| frame.set(program.slots.local(local), word));
    (program.slots.stack..).zip(stack).for_each(|(slot, &word)| frame.set(slot, word));
    frame.set_pc(program.fragment(method, Resumed { bci: resumed.bci as u16, depth: stack.len() as u16, in_call }));
    frame
}

/// Pushes an entry frame that will run `leave`, and gives it to `run`.
#[inline(always)]
fn activation<T>(thread: &Exact, leave: &'static [Unit; 2], run: impl FnOnce(Frame) -> T) -> T {
    let outside = thread.frame.get();
    let entry_frame = outside.push(None);
    entry_frame.set_pc(Pc::first(leave));
    let mut anchor = Anchor { fp: outside.address(), ..Anchor::new(AnchorKind::Interpreted) };
    let result = thread.with_anchor(&mut anchor, || run(entry_frame));
    thread.frame.set(outside);
    result
}
