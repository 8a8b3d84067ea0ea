//! Classes and their fields.

use std::ffi::c_char;

use natives::jni::{FieldId, JObject};
use vm::{Class, ClassState, Field, ObjRef, Thread, Type, Version, access, stop_the_world, vm};

use super::entry::Call;
use super::system::loader_of;
use crate::c::{Error, Out, Result, array, local, set_text, text};
use crate::events::marks;
use crate::state::{FieldWatch, MethodId, state};

type Text = Out<*mut c_char>;

/// A class that no table keeps alive may be among them.
fn set_classes(
    thread: &Thread,
    classes: impl Iterator<Item = &'static Class>,
    count: Out<i32>,
    out: Out<*mut JObject>,
) -> Result<()> {
    let kept = classes.inspect(|class| vm().heap.keep_group_alive(class.group));
    out.set_list(count, kept.filter_map(|class| class.mirror.get()).map(|mirror| local(thread, mirror)))
}

pub fn all(Call { thread, .. }: Call, count: Out<i32>, out: Out<*mut JObject>) -> Result<()> {
    set_classes(thread, Class::all().into_iter().filter(|class| !class.is_primitive()), count, out)
}

pub fn of_loader(
    Call { thread, .. }: Call,
    loader: Option<ObjRef>,
    count: Out<i32>,
    out: Out<*mut JObject>,
) -> Result<()> {
    let primitives =
        Type::ALL.into_iter().filter(|it| !matches!(it, Type::Reference | Type::Void)).map(Class::primitive_array);
    let elements = loader_of(thread, loader)?.initiated_classes().into_iter().chain(primitives);
    set_classes(
        thread,
        elements.flat_map(|it| std::iter::successors(Some(it), |it| it.existing_array_class())),
        count,
        out,
    )
}

/// It is good until the thread next polls.
fn latest(class: &'static Class) -> Result<Version> {
    class.file().map(|_| class.latest()).ok_or(Error::AbsentInformation)
}

pub fn signature(_: Call, class: &'static Class, plain: Option<Text>, generic: Option<Text>) -> Result<()> {
    let mut descriptor = class.descriptor();
    if class.innermost_element().is_hidden()
        && let Some(plus) = descriptor.iter().rposition(|&byte| byte == b'+')
    {
        descriptor[plus] = b'.';
    }
    set_text(plain, Some(descriptor))?;
    set_text(
        generic,
        latest(class).ok().and_then(|version| version.pool().try_utf8(version.file().attributes.signature)),
    )
}

pub fn status(_: Call, class: &'static Class, out: Out<i32>) -> Result<()> {
    const VERIFIED_AND_PREPARED: i32 = 3;
    const INITIALIZED: i32 = 4;
    const ERRONEOUS: i32 = 8;
    const ARRAY: i32 = 16;
    const PRIMITIVE: i32 = 32;
    out.set(match () {
        () if class.is_array() => ARRAY,
        () if class.is_primitive() => PRIMITIVE,
        () if class.is_initialized() => VERIFIED_AND_PREPARED | INITIALIZED,
        () if class.has_reached(ClassState::Failed) => VERIFIED_AND_PREPARED | ERRONEOUS,
        () if class.has_reached(ClassState::Linked) => VERIFIED_AND_PREPARED,
        () => 0,
    })
}

pub fn source_file(_: Call, class: &'static Class, out: Text) -> Result<()> {
    let file = latest(class)?.file();
    out.set(text(file.pool.try_utf8(file.attributes.source_file).ok_or(Error::AbsentInformation)?))
}

pub fn debug_extension(_: Call, class: &'static Class, out: Text) -> Result<()> {
    let file = state().classes.lock().files(class).latest;
    out.set(text(file.and_then(|it| classfile::rewrite::source_debug_extension(&it)).ok_or(Error::AbsentInformation)?))
}

pub fn modifiers(_: Call, class: &'static Class, out: Out<i32>) -> Result<()> {
    out.set((class.modifiers() | class.access & access::SUPER).into())
}

pub fn file_version(_: Call, class: &'static Class, minor: Out<i32>, major: Out<i32>) -> Result<()> {
    let file = latest(class)?.file();
    minor.set(file.minor.into()).and(major.set(file.major.into()))
}

pub fn constant_pool(
    _: Call,
    class: &'static Class,
    count: Out<i32>,
    length: Out<i32>,
    out: Out<*mut u8>,
) -> Result<()> {
    let pool = latest(class)?.pool();
    let bytes = pool.to_bytes();
    count.set(pool.len() as i32).and(length.set(bytes.len() as i32)).and(out.set(array(bytes)))
}

fn check_prepared(class: &Class) -> Result<()> {
    if class.file().is_none() || class.has_reached(ClassState::Linked) { Ok(()) } else { Err(Error::ClassNotPrepared) }
}

pub fn methods(_: Call, class: &'static Class, count: Out<i32>, out: Out<*mut MethodId>) -> Result<()> {
    check_prepared(class)?;
    state().classes.lock().note_methods(class);
    out.set_list(count, class.methods().iter().map(MethodId::of))
}

pub fn fields(_: Call, class: &'static Class, count: Out<i32>, out: Out<*mut FieldId>) -> Result<()> {
    check_prepared(class)?;
    out.set_list(count, class.fields().filter(|field| !field.record.injected).map(FieldId::new))
}

pub fn interfaces(
    Call { thread, .. }: Call,
    class: &'static Class,
    count: Out<i32>,
    out: Out<*mut JObject>,
) -> Result<()> {
    check_prepared(class)?;
    set_classes(thread, class.interfaces.iter().copied().filter(|_| !class.is_array()), count, out)
}

pub fn is_interface(_: Call, class: &'static Class, out: Out<bool>) -> Result<()> {
    out.set(class.is_interface())
}

pub fn is_array(_: Call, class: &'static Class, out: Out<bool>) -> Result<()> {
    out.set(class.is_array())
}

pub fn loader(Call { thread, .. }: Call, class: &'static Class, out: Out<JObject>) -> Result<()> {
    out.set(local(thread, class.loader().object()))
}

pub fn field_name(
    _: Call,
    _: &'static Class,
    field: Field,
    name: Option<Text>,
    plain: Option<Text>,
    generic: Option<Text>,
) -> Result<()> {
    set_text(name, Some(field.name())).and(set_text(plain, Some(field.descriptor())))?;
    set_text(generic, field.class.pool().try_utf8(field.record.signature))
}

pub fn field_class(Call { thread, .. }: Call, _: &'static Class, field: Field, out: Out<JObject>) -> Result<()> {
    out.set(local(thread, field.class.object()))
}

pub fn field_modifiers(_: Call, _: &'static Class, field: Field, out: Out<i32>) -> Result<()> {
    out.set(field.access().into())
}

pub fn is_field_synthetic(_: Call, _: &'static Class, field: Field, out: Out<bool>) -> Result<()> {
    out.set(field.access() & access::SYNTHETIC != 0)
}

pub fn watch_field<const WRITES: bool, const SETS: bool>(
    Call { env, .. }: Call,
    _: &'static Class,
    field: Field,
) -> Result<()> {
    let watch = FieldWatch::new(field, WRITES);
    match SETS {
        true => env.marks.lock().watches.insert(watch).then_some(()).ok_or(Error::Duplicate)?,
        false => env.marks.lock().watches.remove(&watch).then_some(()).ok_or(Error::NotFound)?,
    }
    stop_the_world("SetMarks", |stopped| marks::mark_users(stopped, &[watch]));
    Ok(())
}
