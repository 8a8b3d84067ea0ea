//! Linking an instruction that names the constant pool, when it first runs.
//!
//! The instruction's data is written first, and then its handler. Threads that race write the same. While the class
//! that it needs is still being initialized, the handler is run without being stored, so that other threads wait.

use classfile::bytecode::{self, Instruction};

use super::cursor::{Cursor, Exit, Handler, handler};
use super::frame::Frame;
use super::ops::{arrays, calls, fields, moves, objects};
use super::program::{Program, code_of};
use super::unit::{B, Pc};
use crate::resolve::{self, Constant, FieldUse};
use crate::watch::STEPS;
use crate::{Class, Exact, Method, Result, Thrown, allocate};

/// The handler of an instruction that has none of its own yet.
pub(super) extern "C" fn unlinked(pc: Pc, frame: Frame, thread: &Exact) -> Exit {
    Cursor { pc, frame, thread }.run_with(link(pc, frame, thread))
}

#[inline(never)]
fn link(pc: Pc, frame: Frame, thread: &Exact) -> Handler {
    let at = Cursor { pc, frame, thread };
    at.publish();
    let chosen = if thread.watch.has(STEPS) { choose_unseen(at) } else { choose_handler(at) };
    match chosen {
        Ok((chosen, is_final)) => {
            if is_final {
                pc.replace_handler(unlinked, chosen);
            }
            chosen
        }
        Err(Thrown) => handler(|at| at.slow(|_| Err(Thrown))),
    }
}

/// As in `java`, a debugger does not step through the Java code that linking a member runs.
#[cold]
fn choose_unseen(at: Cursor) -> Result<(Handler, bool)> {
    use Instruction::*;
    let instruction = current_instruction(at.frame).0;
    let hides =
        matches!(instruction, GetField(_) | PutField(_) | GetStatic(_) | PutStatic(_) | Invoke(..) | InvokeDynamic(_));
    let before = at.thread.watch.hides_steps.get();
    at.thread.watch.hides_steps.set(before || hides);
    let chosen = choose_handler(at);
    at.thread.watch.hides_steps.set(before);
    chosen
}

/// The instruction that the published frame is at, and its bci.
pub(super) fn current_instruction(frame: Frame) -> (Instruction<'static>, u32) {
    let bci = frame.bci();
    (bytecode::decode(&code_of(frame.method()).bytecode, bci as usize).0, bci)
}

/// Returns the handler, and whether it may be stored.
fn choose_handler(at: Cursor) -> Result<(Handler, bool)> {
    let Cursor { pc, thread, .. } = at;
    let method = at.frame.method();
    let class = |index| resolve::class(thread, method.version(), index);
    let field = |index, usage| resolve::field(thread, method, index, usage);
    let static_field = |index, usage| -> Result<_> {
        let field = field(index, usage)?;
        let is_final = initialize(thread, method, field.class)?;
        Ok((fields::link_static(pc, field, usage == FieldUse::PutStatic), is_final))
    };
    let (instruction, bci) = current_instruction(at.frame);
    let chosen = match instruction {
        Instruction::Ldc(index) => match resolve::constant(thread, method.version(), index)? {
            Constant::Word(word) => moves::link_word(pc, word),
            Constant::Reference(handle) => moves::link_reference(pc, handle),
        },
        Instruction::GetField(index) => fields::link_instance(pc, field(index, FieldUse::GetField)?, false),
        Instruction::PutField(index) => fields::link_instance(pc, field(index, FieldUse::PutField)?, true),
        Instruction::GetStatic(index) => return static_field(index, FieldUse::GetStatic),
        Instruction::PutStatic(index) => return static_field(index, FieldUse::PutStatic),
        Instruction::Invoke(kind, index) => {
            let call = resolve::call(thread, method, kind, index)?;
            let is_final = kind != bytecode::InvokeKind::Static || initialize(thread, method, call.method.class())?;
            return Ok((calls::link(pc, &call, calls::Shape::of(method, instruction)), is_final));
        }
        Instruction::InvokeDynamic(index) => {
            calls::link(pc, &resolve::dynamic_call(thread, method, bci, index)?, calls::Shape::of(method, instruction))
        }
        Instruction::New(index) => {
            let class = class(index)?;
            allocate::prepare_instantiation(thread, class)?;
            return Ok((objects::link_new(pc, class), initialize(thread, method, class)?));
        }
        Instruction::NewReferenceArray(index) => arrays::link_new(pc, class(index)?.array_class(thread)?),
        Instruction::NewMultiArray(index, _) => arrays::link_new_multi(pc, class(index)?),
        Instruction::CheckCast(index) | Instruction::InstanceOf(index) => {
            let chosen = objects::type_test(matches!(instruction, Instruction::CheckCast(_)));
            // Null passes without the class being resolved.
            if at.object(B).is_none() {
                return Ok((chosen, false));
            }
            objects::link_type_test(pc, class(index)?);
            chosen
        }
        _ => unreachable!("{instruction:?} is not linked"),
    };
    Ok((chosen, true))
}

/// Initializes `class`, and says whether `user` need never ask again. No other thread can be in a static method of
/// a class that is being initialized.
fn initialize(thread: &Exact, user: &Method, class: &'static Class) -> Result<bool> {
    class.initialize(thread)?;
    Ok(class.is_initialized() || user.is_static() && user.class() == class)
}

/// Links the instructions that need nothing loaded, initialized or allocated.
pub(super) fn link_ahead(method: &'static Method, program: &Program) {
    let choose = |pc: Pc| {
        let instruction = bytecode::decode(&code_of(method).bytecode, program.site(pc)?.bci.into()).0;
        let field = |index, usage| resolve::peek_field(method, index, usage);
        Some(match instruction {
            Instruction::GetField(index) => fields::link_instance(pc, field(index, FieldUse::GetField)?, false),
            Instruction::PutField(index) => fields::link_instance(pc, field(index, FieldUse::PutField)?, true),
            Instruction::GetStatic(index) => fields::link_static(
                pc,
                field(index, FieldUse::GetStatic).filter(|it| it.class.is_initialized())?,
                false,
            ),
            Instruction::Invoke(kind, index) => {
                let is_ready = |class: &Class| kind != bytecode::InvokeKind::Static || class.is_initialized();
                let call = resolve::peek_call(method, kind, index).filter(|call| is_ready(call.method.class()))?;
                calls::link(pc, &call, calls::Shape::of(method, instruction))
            }
            _ => return None,
        })
    };
    let units = (0..program.main.units.len()).map(|unit| program.main.start().plus(unit));
    for pc in units.filter(|pc| pc.word() == unlinked as *const () as u64) {
        choose(pc).inspect(|&chosen| pc.set_handler(chosen));
    }
}
