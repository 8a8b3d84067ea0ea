//! Methods and breakpoints. What is said of a method's code comes from its class's latest version.

use std::ffi::c_char;

use classfile::{Code, bytecode, descriptor, rewrite};
use natives::jni::JObject;
use vm::{Method, access, stop_the_world};

use super::entry::{Call, Versioned};
use crate::c::{Error, Out, Result, local, set_text, text};
use crate::events::marks;
use crate::state::state;

type Text = Out<*mut c_char>;

pub fn name(
    _: Call,
    method: &'static Method,
    name: Option<Text>,
    plain: Option<Text>,
    generic: Option<Text>,
) -> Result<()> {
    let version = method.class().latest();
    set_text(name, Some(method.name())).and(set_text(plain, Some(method.descriptor())))?;
    set_text(generic, version.pool().try_utf8(version.body_of(method).signature))
}

pub fn class(Call { thread, .. }: Call, method: &'static Method, out: Out<JObject>) -> Result<()> {
    out.set(local(thread, method.class().object()))
}

pub fn modifiers(_: Call, method: &'static Method, out: Out<i32>) -> Result<()> {
    out.set(method.access().into())
}

pub fn is_native(_: Call, method: &'static Method, out: Out<bool>) -> Result<()> {
    out.set(method.is_native())
}

pub fn is_synthetic(_: Call, method: &'static Method, out: Out<bool>) -> Result<()> {
    out.set(method.access() & access::SYNTHETIC != 0)
}

pub fn is_obsolete(_: Call, method: Versioned, out: Out<bool>) -> Result<()> {
    out.set(method.is_obsolete)
}

/// None for an abstract method. It is good until the thread next polls.
fn code_of(method: &'static Method) -> Result<Option<&'static Code>> {
    if method.is_native() {
        Err(Error::NativeMethod)
    } else {
        Ok(method.class().latest().body_of(method).code.as_ref())
    }
}

/// An obsolete method's id does not say which version it is.
fn current_code(method: Versioned) -> Result<Option<&'static Code>> {
    code_of(method.original).and_then(|code| if method.is_obsolete { Err(Error::AbsentInformation) } else { Ok(code) })
}

pub fn max_locals(_: Call, method: &'static Method, out: Out<i32>) -> Result<()> {
    out.set(code_of(method)?.map_or(0, |code| code.max_locals.into()))
}

pub fn argument_slots(_: Call, method: &'static Method, out: Out<i32>) -> Result<()> {
    code_of(method)?;
    out.set(descriptor::parameter_slots(method.descriptor()) as i32 + i32::from(!method.is_static()))
}

pub fn extent(_: Call, method: &'static Method, first: Out<i64>, last: Out<i64>) -> Result<()> {
    let length = code_of(method)?.map_or(0, |code| code.bytecode.len() as i64);
    first.set(if length == 0 { -1 } else { 0 }).and(last.set(length - 1))
}

pub fn bytecodes(_: Call, method: Versioned, count: Out<i32>, out: Out<*mut u8>) -> Result<()> {
    out.set_list(count, current_code(method)?.iter().flat_map(|code| &code.bytecode).copied())
}

#[repr(C)]
pub struct Line {
    start: i64,
    number: i32,
}

pub fn lines(_: Call, method: Versioned, count: Out<i32>, out: Out<*mut Line>) -> Result<()> {
    current_code(method)?;
    let version = method.original.class().latest();
    let lines = Some(version.file().lines(version.place_of(method.original.index()))).filter(|lines| !lines.is_empty());
    let line = |(start, number): (u16, u16)| Line { start: start.into(), number: number.into() };
    out.set_list(count, lines.ok_or(Error::AbsentInformation)?.into_iter().map(line))
}

#[repr(C)]
pub struct Variable {
    start: i64,
    length: i32,
    name: *mut c_char,
    descriptor: *mut c_char,
    generic_signature: *mut c_char,
    slot: i32,
}

pub fn variables(_: Call, versioned: Versioned, count: Out<i32>, out: Out<*mut Variable>) -> Result<()> {
    let (method, class) = (versioned.original, versioned.original.class());
    let has_table =
        |method: &'static Method| code_of(method).is_ok_and(|it| it.is_some_and(|it| !it.local_variables.is_empty()));
    let variables = current_code(versioned)?.map_or(&[][..], |code| &code.local_variables);
    // A method with no variables has an empty table or none, as its compiler likes.
    if variables.is_empty() && !class.methods().iter().any(has_table) {
        return Err(Error::AbsentInformation);
    }
    let file = state().classes.lock().files(class).latest;
    let file = file.or_else(|| crate::state::file_in_image(class).map(Into::into));
    let generic =
        file.map(|file| rewrite::generic_variables(&file, method.name(), method.descriptor())).unwrap_or_default();
    let pool = class.latest().pool();
    let describe = |variable: &classfile::LocalVariable| {
        let signature = generic.iter().find(|it| (it.0, it.1) == (variable.start, variable.slot));
        Variable {
            start: variable.start.into(),
            length: variable.length.into(),
            name: text(pool.utf8(variable.name)),
            descriptor: text(pool.utf8(variable.descriptor)),
            generic_signature: signature.map_or(std::ptr::null_mut(), |it| text(&it.2)),
            slot: variable.slot.into(),
        }
    };
    out.set_list(count, variables.iter().map(describe))
}

pub fn set_breakpoint<const SETS: bool>(
    Call { env, thread }: Call,
    method: &'static Method,
    location: i64,
) -> Result<()> {
    method.class().link(thread)?;
    stop_the_world("SetMarks", |stopped| {
        let code = method.current().code().map_or(&[][..], |code| &code.bytecode);
        if !bytecode::instructions(code).any(|(bci, ..)| bci as i64 == location) {
            return Err(Error::InvalidLocation);
        }
        let breakpoint = (method, location as u32);
        match SETS {
            true => env.marks.lock().breakpoints.insert(breakpoint).then_some(()).ok_or(Error::Duplicate)?,
            false => env.marks.lock().breakpoints.remove(&breakpoint).then_some(()).ok_or(Error::NotFound)?,
        }
        marks::mark_method(stopped, method);
        Ok(())
    })
}
