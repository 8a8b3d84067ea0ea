//! Entering a method whose frame holds its arguments, and leaving it.

use std::sync::atomic::Ordering::Relaxed;

use super::{hooks, locks};
use crate::compiled::CALLS_PER_REPORT;
use crate::interpreter::cursor::{Cursor, Exit, Handler, Next, Value, handler};
use crate::interpreter::frame::Frame;
use crate::interpreter::program::Program;
use crate::interpreter::unit::{B, Pc, Unit, count};
use crate::{
    Arguments, Class, Effect, Exact, Kernel, Linker, Method, ObjRef, Result, Thrown, allocate, compiled, error, fields,
    monitor,
};

/// Instructions that take the place of a method's first one.
#[derive(Clone, Copy)]
pub enum Start {
    /// Finds out which start the method needs.
    Prepare,
    Compiled,
    Native,
    Kernel,
    Linker,
    ObjectConstructor,
    /// Enters the method as a call's fast path would.
    Counted,
    /// Enters the version that has replaced it.
    Obsolete,
}

static STARTS: [Unit; 8] = [
    Unit::new(handler(|at| at.slow(prepare)), 0, 0, 0),
    Unit::new(handler(|at| at.slow(call_compiled)), 0, 0, 0),
    Unit::new(handler(|at| at.slow(call_native)), 0, 0, 0),
    Unit::new(handler(try_kernel), 0, 0, 0),
    Unit::new(handler(jump_through_linker), 0, 0, 0),
    Unit::new(handler(|at| at.slow(construct_object)), 0, 0, 0),
    Unit::new(handler(|at| start(at.thread, at.frame, at.frame.method())), 0, 0, 0),
    Unit::new(handler(|at| start(at.thread, at.frame, at.frame.method().current())), 0, 0, 0),
];

impl Start {
    #[inline(always)]
    pub fn pc(self) -> Pc {
        Pc::first(&STARTS).plus(self as usize)
    }
}

#[inline(always)]
pub fn start(thread: &Exact, frame: Frame, method: &'static Method) -> Exit {
    frame.set_method(method);
    let since_report = calls_since_report(count(&method.interpreted.invocations));
    if thread.is_due_or_must_stop(since_report) || frame.address() > thread.call_limit.get() {
        return Cursor { pc: Start::Prepare.pc(), frame, thread }.slow(poll_on_entry);
    }
    Cursor { pc: method.interpreted.start(), frame, thread }.run()
}

/// A method's first call is reported.
#[inline(always)]
fn calls_since_report(calls: u32) -> u8 {
    (calls.wrapping_sub(1) % CALLS_PER_REPORT) as u8
}

fn poll_on_entry(at @ Cursor { frame, thread, .. }: Cursor) -> Result<Next> {
    if frame.address() > thread.frame_limit.get() {
        thread.stack_exhausted()?;
    }
    let method = frame.method();
    let is_due = calls_since_report(method.interpreted.invocations.load(Relaxed)) == 0 || !thread.must_stop();
    thread.poll_exact();
    thread.obey()?;
    if thread.watch.sees_calls() {
        return hooks::enter(at);
    }
    if is_due
        && method.code().is_some()
        && method.interpreted.start() != Start::Compiled.pc()
        && method.kernel().is_none()
    {
        compiled::on_invocations(thread, method);
    }
    Ok(Next { pc: method.interpreted.start(), frame })
}

fn prepare(Cursor { frame, thread, .. }: Cursor) -> Result<Next> {
    let method = frame.method();
    let pc = if method.jumps() {
        Start::Linker.pc()
    } else if method.is_native() {
        method.link_native(thread)?;
        Start::Native.pc()
    } else if method.code().is_none() {
        return Err(thread.throw(error::ABSTRACT_METHOD, method.external_name()));
    } else if method.is_object_constructor() {
        Start::ObjectConstructor.pc()
    } else if method.kernel().is_some() {
        Start::Kernel.pc()
    } else {
        first_instruction(thread, method)?
    };
    // Asked last, as linking may have let an agent in.
    let pc = if method.is_obsolete() { Start::Obsolete.pc() } else { pc };
    method.interpreted.prepared(pc);
    Ok(Next { pc, frame })
}

pub fn first_instruction(thread: &Exact, method: &'static Method) -> Result<Pc> {
    method.class().link(thread)?;
    Ok(Program::of(method).ok_or_else(|| thread.throw_without_message(error::STACK_OVERFLOW))?.main.start())
}

fn construct_object(Cursor { frame, thread, .. }: Cursor) -> Result<Next> {
    allocate::register_finalizer(thread, frame.object(0).expect("a receiver is not null"))?;
    match frame.method() {
        method if method.version().is_original() && !method.is_marked() => Ok(Next::returning(frame.caller(), 0)),
        method => Ok(Next { pc: first_instruction(thread, method)?, frame }),
    }
}

#[inline(always)]
fn try_kernel(at: Cursor) -> Exit {
    let method = at.frame.method();
    // SAFETY: the frame's first slots are the arguments.
    let result = method.own_kernel().map(|kernel| (kernel, unsafe { (kernel.run)(at.frame.slot(0)) }));
    match result.filter(|&(kernel, word)| word != Kernel::declined(method.result()) || kernel.effect == Effect::None) {
        Some((_, word)) => at.go_to(Next::returning(at.frame.caller(), word)),
        None => at.slow(run_declined),
    }
}

fn run_declined(at: Cursor) -> Result<Next> {
    let method = at.frame.method();
    // SAFETY: the frame's first slots are the arguments.
    let word = method.kernel().map(|kernel| unsafe { kernel.run_allowing_pauses(at.thread, at.frame.slot(0)) });
    if let Some(word) = word.filter(|&word| word != Kernel::declined(method.result())) {
        return Ok(Next::returning(at.frame.caller(), word));
    }
    if method.entry.load(Relaxed) != compiled::interpreter_entry() {
        return call_compiled(at);
    }
    let pc = first_instruction(at.thread, method)?;
    compiled::on_invocations(at.thread, method);
    Ok(Next { pc, frame: at.frame })
}

/// Pops the frame, and has `finish` do the rest of its work.
#[inline(always)]
pub fn replace_frame(at: Cursor, finish: impl FnOnce() -> u64) -> Result<Next> {
    let caller = at.frame.caller();
    at.thread.frame.set(caller);
    let result = finish();
    if at.thread.exception().is_some() { Err(Thrown) } else { Ok(Next::returning(caller, result)) }
}

#[inline(always)]
fn call_compiled(at: Cursor) -> Result<Next> {
    // SAFETY: the frame's first slots are the arguments.
    replace_frame(at, || unsafe { compiled::call(at.thread, at.frame.method(), at.frame.slot(0)) })
}

#[inline(always)]
fn call_native(at: Cursor) -> Result<Next> {
    run_native(at).map(|result| Next::returning(at.frame.caller(), result))
}

#[inline(always)]
pub fn run_native(at: Cursor) -> Result<u64> {
    let Cursor { frame, thread, .. } = at;
    let method = frame.method();
    let native = method.link_native(thread)?;
    let lock_height = method.is_synchronized().then(|| thread.locks.height());
    if lock_height.is_some() {
        monitor::enter_exact(thread, locks::method_lock(at).expect("a receiver is not null"))?;
    }
    // SAFETY: the frame's first slots are the arguments.
    let result = native(thread, method, unsafe { Arguments::new(method, frame.slot(0)) });
    if let Some(height) = lock_height {
        monitor::exit_down_to(thread, height);
    }
    result
}

/// Reuses the frame, whose arguments are those of the target and perhaps a `MemberName`.
#[inline(always)]
fn jump_through_linker(at: Cursor) -> Exit {
    at.publish();
    // By value: a borrow would let a local's address escape, and so turn the jumps below into calls.
    let frame = at.frame;
    match linker_target(at.thread, frame.method(), move |index| frame.get(index as u16)) {
        Ok(target) => start(at.thread, at.frame, target),
        Err(Thrown) => at.slow(|_| Err(Thrown)),
    }
}

/// The method that a linker jumps to. It reaches a safepoint only to throw.
#[inline(never)]
pub fn linker_target(thread: &Exact, linker: &Method, word: impl Fn(usize) -> u64) -> Result<&'static Method> {
    let not_null = |object: Option<ObjRef>| object.ok_or_else(|| thread.throw_null_pointer());
    let argument = |index: usize| not_null(Value::from_word(word(index)));
    let member = match linker.linker() {
        Some(Linker::InvokeBasic) => {
            not_null(fields::LAMBDA_FORM_ENTRY.get(not_null(fields::METHOD_HANDLE_FORM.get(argument(0)?))?))?
        }
        _ => argument(linker.argument_count() - 1)?,
    };
    let target = Method::of_member_name(member).ok_or_else(|| thread.throw(error::INTERNAL, "unresolved member"))?;
    match linker.linker() {
        Some(Linker::Virtual | Linker::Interface) => Class::of(argument(0)?).select(thread, target),
        Some(Linker::Special) => argument(0).map(|_| target),
        _ => Ok(target),
    }
}

pub const RETURN: Handler = handler(|at| at.go_to(Next::returning(at.frame.caller(), at.get(B))));

/// Returns the wide operand, with its sign extended.
pub const RETURN_CONSTANT: Handler =
    handler(|at| at.go_to(Next::returning(at.frame.caller(), at.pc.wide() as i32 as u64)));

pub const RETURN_NOTHING: Handler = handler(|at| {
    let caller = at.frame.caller();
    at.go_to(Next { pc: caller.pc().plus(1), frame: caller })
});
