//! What a plain translation reports to a debugger, and does at its request. A hook's wide operand is its mark.

use classfile::bytecode::Instruction;

use super::calls::Shape;
use super::entry;
use crate::interpreter::cursor::{Cursor, Handler, Next, handler};
use crate::interpreter::frame::Frame;
use crate::interpreter::link::current_instruction;
use crate::interpreter::plain::Plain;
use crate::interpreter::program::{Program, code_of};
use crate::interpreter::unit::Pc;
use crate::watch::{CALLS, CATCHES, Kept, Local, RETURNS, Request, STEPS, THROWS};
use crate::{Agent, Exact, JavaFrame, Method, Result, Type, allocate, monitor, vm};

pub const BEFORE_BYTECODE: Handler =
    handler(
        |at| if at.pc.wide() != 0 || at.thread.watch.needs_hooks() { at.slow(before_bytecode) } else { at.next(1) },
    );

pub const ENTERED: Handler = handler(|at| {
    at.slow(|at| {
        entered(at);
        Ok(at.after(1))
    })
});

fn agent() -> &'static dyn Agent {
    vm().agent().expect("only an agent watches threads")
}

fn described(frame: Frame) -> JavaFrame {
    JavaFrame { method: frame.method(), bci: frame.bci() }
}

fn program_of(method: &'static Method) -> (&'static Program, &'static Plain) {
    let program = Program::of(method).expect("the method is running");
    (program, Plain::of(method, program))
}

/// Enters a method on a thread that is to see every call, and so runs no compiled code and no kernel.
#[cold]
pub fn enter(at @ Cursor { frame, thread, .. }: Cursor) -> Result<Next> {
    let method = frame.method().current();
    frame.set_method(method);
    if method.linker().is_some() || method.is_abstract() {
        return Ok(Next { pc: method.interpreted.start(), frame });
    }
    if method.is_native() {
        entered(at);
        let result = entry::run_native(at)?;
        // SAFETY: a method returns what its descriptor says.
        let result = unsafe { Local::of(result, method.result() == Type::Reference) }.keep();
        leaving(thread, frame, Some(result.word()));
        return Ok(Next::returning(frame.caller(), result.word()));
    }
    if method.is_object_constructor() {
        allocate::register_finalizer(thread, frame.object(0).expect("a receiver is not null"))?;
    }
    entry::first_instruction(thread, method)?;
    Ok(Next { pc: program_of(method).1.body.start(), frame })
}

fn entered(at: Cursor) {
    let watch = &at.thread.watch;
    if watch.has(CALLS) {
        let was_stepping = watch.has(STEPS);
        agent().entered(at.thread, described(at.frame));
        // A debugger that starts stepping now has just been shown the first bytecode.
        watch.skips_step.set(!was_stepping && watch.has(STEPS) && !at.frame.method().is_native());
    }
}

#[cold]
pub fn leaving(thread: &Exact, frame: Frame, result: Option<u64>) {
    if thread.watch.has(CALLS | RETURNS) {
        agent().leaving(thread, described(frame), result);
    }
}

/// The debugger may make a request during any report.
fn before_bytecode(at @ Cursor { pc, frame, thread }: Cursor) -> Result<Next> {
    let reports: [&dyn Fn(); 3] = [
        &|| {
            if !thread.watch.skips_step.take() && thread.watch.has(STEPS) && !thread.watch.hides_steps.get() {
                agent().stepped(thread, described(frame));
            }
        },
        &|| {
            if pc.wide() != 0 {
                agent().reached_mark(thread, described(frame));
            }
        },
        &|| {
            if let (Instruction::Return(kind), _) = current_instruction(frame) {
                leaving(thread, frame, Some(kind.map_or(0, |kind| frame.operand(kind.slots()))));
            }
        },
    ];
    for report in reports {
        if let Some(next) = obey_request(at) {
            return Ok(next);
        }
        thread.obey()?;
        report();
    }
    Ok(obey_request(at).unwrap_or(at.after(1)))
}

fn obey_request(Cursor { frame, thread, .. }: Cursor) -> Option<Next> {
    let (request, height) = (thread.replace_request(None)?, thread.frames().count());
    match request {
        Request::Repeat { bci, arguments } => Some(repeat_call(frame, bci, &arguments)),
        // The frame has made one more call, or has ended by an exception.
        Request::Pop { frames, .. } | Request::Return { frames, .. } if frames != height => {
            thread.replace_request(Some(request).filter(|_| frames < height));
            None
        }
        Request::Pop { caller_bci, .. } => {
            thread.replace_request(Some(Request::Repeat { bci: caller_bci, arguments: parameters(frame) }));
            Some(drop_frame(thread, frame, 0))
        }
        Request::Return { result, .. } => {
            leaving(thread, frame, Some(result.word()));
            Some(drop_frame(thread, frame, result.word()))
        }
    }
}

fn drop_frame(thread: &Exact, frame: Frame, result: u64) -> Next {
    frame.first_monitor().inspect(|&height| monitor::exit_down_to(thread, height));
    Next::returning(frame.caller(), result)
}

/// The frame's parameters as they are now. One whose local has been put to another use is zero.
fn parameters(frame: Frame) -> Vec<Kept> {
    let mut next = 0;
    let parameter = |ty: Type| {
        let place = frame.local(next).expect("a parameter has a local");
        next += ty.slots() as u16;
        if place.is_reference == (ty == Type::Reference) { place.access(None).keep() } else { Kept::Primitive(0) }
    };
    frame.method().argument_types().map(parameter).collect()
}

/// Puts a frame that has just been returned to back before its call at `bci`.
fn repeat_call(frame: Frame, bci: u32, arguments: &[Kept]) -> Next {
    let (method, (program, plain)) = (frame.method(), program_of(frame.method()));
    let call = classfile::bytecode::decode(&code_of(method).bytecode, bci as usize).0;
    let (Instruction::Invoke(_, index) | Instruction::InvokeDynamic(index)) = call else {
        unreachable!("only a frame that an instruction has called is popped")
    };
    let receiver = Shape::of(method, call).has_receiver.then_some(Type::Reference);
    let types = classfile::descriptor::parameters(method.pool().name_and_type(index).1).map(|it| Type::of(it));
    let mut depth = program.shape(method, bci).stack_depth() - call.stack_effect(method.pool()).0;
    for (ty, argument) in receiver.into_iter().chain(types).zip(arguments) {
        frame.set(program.slots.stack + depth as u16, argument.word());
        depth += ty.slots();
    }
    Next { pc: plain.hook(bci).expect("the call was reached"), frame }
}

/// The pending exception is about to leave an instruction of `frame`. It is reported once on its way.
#[cold]
pub fn throwing(thread: &Exact, frame: Frame) {
    if thread.watch.has(THROWS)
        && let Some(exception) = thread.exception()
        && thread.watch.reported.get() != Some(exception)
    {
        agent().threw(thread, described(frame), exception);
        thread.watch.reported.set(thread.exception());
    }
}

/// The frame has caught an exception, and would go on at `pc`.
#[cold]
pub fn catching(thread: &Exact, frame: Frame, handler: u16, pc: Pc) -> Next {
    thread.watch.reported.set(None);
    if !thread.watch.has(CATCHES) {
        return Next { pc, frame };
    }
    let (program, plain) = program_of(frame.method());
    frame.set_pc(plain.hook(handler.into()).expect("every handler is translated"));
    agent().caught(thread, described(frame), frame.object(program.slots.stack).expect("null is not thrown"));
    Next { pc: frame.pc(), frame }
}
