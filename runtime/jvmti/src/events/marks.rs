//! Breakpoints and watched fields. Each becomes a *mark* on the instructions that it may concern, and the VM runs only
//! the methods that have marks in the interpreter.

use classfile::bytecode::{self, Instruction};
use classfile::{ConstantPool, Tag};
use natives::jni::FieldId;
use vm::resolve::{self, FieldUse};
use vm::{Class, ClassState, JavaFrame, Method, ObjRef, Stopped, Thread, stop_the_world, watch};

use super::frames::{place, value};
use super::send::{aside, object, post_if};
use crate::state::{Environment, Event, FieldWatch, state};

fn watches() -> Vec<FieldWatch> {
    state()
        .environments()
        .into_iter()
        .flat_map(|env| Vec::from_iter(env.marks.lock().watches.iter().copied()))
        .collect()
}

/// The entry that an instruction names, and what it does with that field.
fn field_use(instruction: Instruction) -> Option<(u16, FieldUse)> {
    Some(match instruction {
        Instruction::GetStatic(index) => (index, FieldUse::GetStatic),
        Instruction::PutStatic(index) => (index, FieldUse::PutStatic),
        Instruction::GetField(index) => (index, FieldUse::GetField),
        Instruction::PutField(index) => (index, FieldUse::PutField),
        _ => return None,
    })
}

fn is_write(usage: FieldUse) -> bool {
    matches!(usage, FieldUse::PutStatic | FieldUse::PutField)
}

/// Whether a field entry of `user` may resolve to the watched field. It loads nothing.
fn may_name(user: &Class, pool: &ConstantPool, index: u16, watch: FieldWatch) -> bool {
    let (member, field) = (pool.member(index), watch.field());
    (member.name, member.descriptor) == (field.name(), field.descriptor())
        && (watch.class.loader().is_boot() || !user.loader().is_boot())
        && user.loader().find(member.class_name).is_none_or(|named| named.is_subtype_of(watch.class))
}

fn may_use(class: &'static Class, watches: &[FieldWatch]) -> bool {
    !watches.is_empty() && class.file().is_some() && class.has_reached(ClassState::Linked) && {
        let pool = class.latest().pool();
        let mut fields = (1..pool.len()).map(|index| index as u16).filter(|&index| pool.tag(index) == Tag::Field);
        fields.any(|index| watches.iter().any(|&watch| may_name(class, pool, index, watch)))
    }
}

/// Gives an original method's present code the marks that all environments need in it.
pub fn mark_method(stopped: &Stopped, original: &'static Method) {
    let (method, watches, mut bcis) = (original.current(), watches(), Vec::new());
    for env in state().environments() {
        bcis.extend(env.marks.lock().breakpoints.iter().filter(|it| it.0 == original).map(|it| it.1));
    }
    let code = method.code().filter(|_| !watches.is_empty()).map_or(&[][..], |code| &code.bytecode);
    for (bci, instruction, _) in bytecode::instructions(code) {
        let Some((index, usage)) = field_use(instruction) else { continue };
        let concerns = |&watch: &FieldWatch| {
            watch.is_write == is_write(usage) && may_name(method.class(), method.pool(), index, watch)
        };
        bcis.extend(watches.iter().any(concerns).then_some(bci as u32));
    }
    watch::set_marks(stopped, method, &bcis);
}

pub fn mark_class(stopped: &Stopped, class: &'static Class) {
    class.methods().iter().for_each(|method| mark_method(stopped, method));
}

/// After these watches have been set or cleared.
pub fn mark_users(stopped: &Stopped, watches: &[FieldWatch]) {
    Class::all().into_iter().filter(|class| may_use(class, watches)).for_each(|class| mark_class(stopped, class));
}

pub(super) fn mark_new_class(class: &'static Class) {
    if vm::vm().is_debuggable() && may_use(class, &watches()) {
        stop_the_world("SetMarks", |stopped| mark_class(stopped, class));
    }
}

pub(super) fn reached(thread: &Thread, frame @ JavaFrame { method, bci }: JavaFrame) {
    if method.is_obsolete() {
        return;
    }
    let has_breakpoint = |env: &Environment| env.marks.lock().breakpoints.contains(&(method.original(), bci));
    post_if(thread, Event::BREAKPOINT, has_breakpoint, || place(frame));

    let instruction = bytecode::decode(&method.code().expect("only code has marks").bytecode, bci as usize).0;
    let Some((index, usage)) = field_use(instruction).filter(|_| !watches().is_empty()) else { return };
    // The instruction is about to meet any error again.
    let Ok(field) = aside(thread, || resolve::field(thread, method, index, usage)) else { return };
    let (is_write, ty) = (is_write(usage), field.value_type());
    let value_slots = if is_write { ty.slots() } else { 0 };
    // SAFETY: verified code has the object below the value, and the frame keeps both up to date.
    let holder = || (!usage.is_static()).then(|| unsafe { ObjRef::from_word(thread.operand(value_slots + 1)) });
    if holder() == Some(None) {
        return;
    }
    let is_watching = |env: &Environment| env.marks.lock().watches.contains(&FieldWatch::new(field, is_write));
    post_if(thread, if is_write { Event::FIELD_WRITE } else { Event::FIELD_READ }, is_watching, || {
        let ([method, location], class) = (place(frame), object(thread, field.class.object()));
        // SAFETY: as above.
        let new_value = if is_write { unsafe { value(thread, ty, thread.operand(value_slots)) } } else { 0 };
        let (holder, letter) = (object(thread, holder().flatten()), ty.letter().into());
        [method, location, class, holder, FieldId::new(field).word(), letter, new_value]
    });
}
