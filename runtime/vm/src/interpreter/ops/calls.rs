//! Calls.
//!
//! ```text
//! head:   handler | the first four arguments' slots
//!         eight more arguments to a unit; the first such unit starts with the number of arguments
//! extras: the appendix, or the interface that the receiver must implement
//! counts: the receivers' classes
//! tail:   the method or its slot | A: the result's slot | B: distance to the callee's frame | count
//! ```
//!
//! A call has extras or counts only if its [`Shape`] says so. While the callee runs, the caller's pc is the tail.

use classfile::bytecode::{Instruction, InvokeKind};
use classfile::descriptor;

use super::entry;
use crate::interpreter::cursor::{Cursor, Exit, Handler, Next, handler};
use crate::interpreter::frame::Frame;
use crate::interpreter::link::current_instruction;
use crate::interpreter::profile::count_receiver;
use crate::interpreter::unit::{A, B, OPERANDS_PER_UNIT, Operand, Pc, Slot, WIDE, count};
use crate::resolve::{self, Call, Dispatch};
use crate::{Class, Handle, Method, Result};

pub const ARGUMENTS_IN_HEAD: usize = 4;
/// Stands for any number of arguments that do not fit the head.
const MANY: usize = ARGUMENTS_IN_HEAD + 1;
pub const ARGUMENT_COUNT: Operand = Operand(OPERANDS_PER_UNIT);

/// What can be told of a call from the bytecode alone.
#[derive(Clone, Copy)]
pub struct Shape {
    pub arguments: usize,
    pub has_receiver: bool,
    pub has_extras: bool,
    pub has_counts: bool,
}

impl Shape {
    pub fn of(caller: &Method, instruction: Instruction) -> Shape {
        let (class, pool) = (caller.class(), caller.pool());
        let (kind, index) = match instruction {
            Instruction::Invoke(kind, index) => (Some(kind), index),
            Instruction::InvokeDynamic(index) => (None, index),
            _ => unreachable!("{instruction:?} is no call"),
        };
        let has_receiver = !matches!(kind, None | Some(InvokeKind::Static));
        let (name, descriptor) = pool.name_and_type(index);
        let has_extras = match kind {
            None | Some(InvokeKind::Interface) => true,
            Some(InvokeKind::Static) => false,
            Some(InvokeKind::Special) => class.is_interface() && name != "<init>",
            Some(InvokeKind::Virtual) => pool.member(index).class_name.starts_with(b"java/lang/invoke/"),
        };
        let has_counts = matches!(kind, Some(InvokeKind::Virtual | InvokeKind::Interface));
        let arguments = descriptor::parameters(descriptor).count() + usize::from(has_receiver);
        Shape { arguments, has_receiver, has_extras, has_counts }
    }

    /// The number of units between the arguments and the tail.
    fn gap(self) -> usize {
        usize::from(self.has_extras) + usize::from(self.has_counts)
    }
}

/// The number of units that hold the handler and the arguments.
#[inline(always)]
pub fn argument_units(arguments: usize) -> usize {
    if arguments < MANY { 1 } else { argument_operand(arguments - 1).0 / OPERANDS_PER_UNIT + 1 }
}

#[inline(always)]
pub fn argument_operand(index: usize) -> Operand {
    Operand(A.0 + index + usize::from(index >= ARGUMENTS_IN_HEAD))
}

/// How a handler finds the method. It is a `u8` to be a const parameter.
mod mode {
    pub const STATIC: u8 = 0;
    /// A known method, with a receiver.
    pub const BOUND: u8 = 1;
    /// As `BOUND`, of a method that does nothing, such as `Object`'s constructor for a class with no finalizer.
    pub const EMPTY: u8 = 2;
    pub const VIRTUAL: u8 = 3;
    pub const INTERFACE: u8 = 4;
}

#[derive(Clone, Copy)]
#[repr(C)]
struct TableSlot {
    slot: u32,
    interface_id: u32,
}

pub fn link(head: Pc, call: &Call, shape: Shape) -> Handler {
    let extras = head.plus(argument_units(shape.arguments));
    let tail = extras.plus(shape.gap());
    let method = call.method;
    match call.dispatch {
        Dispatch::Direct => tail.set_data(method),
        Dispatch::Virtual(slot) | Dispatch::Interface(slot) => {
            tail.set_data(TableSlot { slot, interface_id: method.class().id.0 })
        }
    }
    let is_empty = !method.is_synchronized() && method.code().is_some_and(|code| code.bytecode.len() == 1);
    let is_empty = is_empty && !crate::vm().is_debuggable();
    let choose = match (call.appendix, call.receiver_must_implement, call.dispatch, shape.gap()) {
        (Some(appendix), _, _, gap) if shape.has_extras => {
            extras.set_data(appendix);
            if gap == 1 { with_appendix::<1> } else { with_appendix::<2> }
        }
        (None, Some(interface), dispatch, gap) if shape.has_extras => {
            extras.set_data(interface);
            match dispatch {
                Dispatch::Direct if gap == 1 => checked::<{ mode::BOUND }, 1>,
                Dispatch::Direct => checked::<{ mode::BOUND }, 2>,
                Dispatch::Virtual(_) => checked::<{ mode::VIRTUAL }, 2>,
                Dispatch::Interface(_) => checked::<{ mode::INTERFACE }, 2>,
            }
        }
        (Some(_), ..) | (_, Some(_), ..) => return handler(|at| at.slow(call_slowly)),
        (.., Dispatch::Direct, 0) if !shape.has_receiver => plain::<{ mode::STATIC }, 0>,
        (.., Dispatch::Direct, 1) if !shape.has_receiver => plain::<{ mode::STATIC }, 1>,
        (.., Dispatch::Direct, 0) if is_empty => plain::<{ mode::EMPTY }, 0>,
        (.., Dispatch::Direct, 0) => plain::<{ mode::BOUND }, 0>,
        (.., Dispatch::Direct, 1) => plain::<{ mode::BOUND }, 1>,
        (.., Dispatch::Direct, _) => plain::<{ mode::BOUND }, 2>,
        (.., Dispatch::Virtual(_), 1) => plain::<{ mode::VIRTUAL }, 1>,
        (.., Dispatch::Virtual(_), _) => plain::<{ mode::VIRTUAL }, 2>,
        (.., Dispatch::Interface(_), 1) => plain::<{ mode::INTERFACE }, 1>,
        (.., Dispatch::Interface(_), _) => plain::<{ mode::INTERFACE }, 2>,
    };
    choose(shape.arguments)
}

/// Makes a handler of `$run` for each number of arguments.
macro_rules! by_argument_count {
    ($arguments:expr, $run:ident::<$($parameter:ident),*>) => {
        match $arguments {
            0 => handler($run::<0, $($parameter),*>),
            1 => handler($run::<1, $($parameter),*>),
            2 => handler($run::<2, $($parameter),*>),
            3 => handler($run::<3, $($parameter),*>),
            4 => handler($run::<4, $($parameter),*>),
            _ => handler($run::<MANY, $($parameter),*>),
        }
    };
}

fn plain<const MODE: u8, const GAP: usize>(arguments: usize) -> Handler {
    by_argument_count!(arguments, call::<MODE, GAP>)
}

fn with_appendix<const GAP: usize>(arguments: usize) -> Handler {
    by_argument_count!(arguments, call_with_appendix::<GAP>)
}

fn checked<const MODE: u8, const GAP: usize>(arguments: usize) -> Handler {
    by_argument_count!(arguments, call_checked::<MODE, GAP>)
}

#[inline(always)]
fn argument_count<const N: usize>(head: Pc) -> usize {
    if N == MANY { head.operand(ARGUMENT_COUNT).into() } else { N }
}

/// Suspends the caller at `tail`, and makes the callee's frame.
#[inline(always)]
fn push_frame(at: Cursor, arguments: usize, tail: Pc) -> Frame {
    at.frame.set_pc(tail);
    let callee = at.frame.push_at(tail.operand(B).into());
    for index in 0..arguments {
        callee.set(index as Slot, at.get(argument_operand(index)));
    }
    callee
}

#[inline(always)]
fn call<const N: usize, const MODE: u8, const GAP: usize>(at: Cursor) -> Exit {
    let arguments = argument_count::<N>(at.pc);
    let tail_index = argument_units(arguments) + GAP;
    let tail = at.pc.plus(tail_index);
    let method = if MODE == mode::VIRTUAL || MODE == mode::INTERFACE {
        let Some(receiver) = at.object(A) else { return at.throw_null_pointer() };
        count_receiver(at.pc.plus(tail_index - 1), receiver.class_id());
        let (class, TableSlot { slot, interface_id }) = (Class::of(receiver), tail.data());
        let first = if MODE == mode::INTERFACE { class.interface_table.find(interface_id) } else { Some(0) };
        let Some(method) = first.and_then(|first| class.method_at(first + slot)) else { return at.slow(call_slowly) };
        method
    } else {
        if MODE != mode::STATIC && at.object(A).is_none() {
            return at.throw_null_pointer();
        }
        count(tail.counter(WIDE));
        if MODE == mode::EMPTY {
            let may_have_work = at.object(A).is_some_and(|receiver| Class::of(receiver).has_finalizer())
                | tail.data::<&Method>().is_diverted();
            return if may_have_work { at.slow(call_slowly) } else { at.next(tail_index + 1) };
        }
        tail.data()
    };
    entry::start(at.thread, push_frame(at, arguments, tail), method)
}

#[inline(always)]
fn call_with_appendix<const N: usize, const GAP: usize>(at: Cursor) -> Exit {
    let arguments = argument_count::<N>(at.pc);
    let extras = at.pc.plus(argument_units(arguments));
    let tail = extras.plus(GAP);
    // Only a call with a receiver has counts as well as extras.
    if GAP == 2 && at.object(A).is_none() {
        return at.throw_null_pointer();
    }
    count(tail.counter(WIDE));
    let callee = push_frame(at, arguments, tail);
    callee.set(arguments as Slot, crate::word(extras.data::<Handle>().get()));
    entry::start(at.thread, callee, tail.data())
}

#[inline(always)]
fn call_checked<const N: usize, const MODE: u8, const GAP: usize>(at: Cursor) -> Exit {
    let interface: &Class = at.pc.plus(argument_units(argument_count::<N>(at.pc))).data();
    match at.object(A).and_then(|receiver| Class::of(receiver).is_subtype_quickly(interface)) {
        Some(true) => call::<N, MODE, GAP>(at),
        _ => at.slow(call_slowly),
    }
}

/// Makes any call, with every check, and fills the receiver's method table.
fn call_slowly(at: Cursor) -> Result<Next> {
    let (thread, caller) = (at.thread, at.frame.method());
    let (instruction, _) = current_instruction(at.frame);
    let Instruction::Invoke(kind, index) = instruction else { unreachable!("a call site has a fast path") };
    let call = resolve::call(thread, caller, kind, index)?;
    let method = call.select(thread, kind, at.object(A))?;
    let shape = Shape::of(caller, instruction);
    let callee = push_frame(at, shape.arguments, at.pc.plus(argument_units(shape.arguments) + shape.gap()));
    if let Some(appendix) = call.appendix {
        callee.set(shape.arguments as Slot, crate::word(appendix.get()));
    }
    callee.set_method(method);
    Ok(Next { pc: entry::Start::Counted.pc(), frame: callee })
}
