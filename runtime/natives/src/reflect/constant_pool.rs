//! `jdk.internal.reflect.ConstantPool`, through which the library parses annotations. Its handle is the class's mirror.

use classfile::{Constant, MemberRef};
use vm::{
    Arguments, Class, KnownClass, KnownField, Method, ObjRef, ReferenceArray, Result, Thread, allocate, error, resolve,
    string,
};

use super::{field_object, method_object};
use crate::library::objects::{ReferenceField, string_array};
use crate::table::{Table, natives};

pub(super) const NATIVES: Table = natives! {
    "java/lang/Class" {
        "getConstantPool" => pool_object,
    }
    "jdk/internal/reflect/ConstantPool" {
        "getSize0" => |_: &Thread, (): (), class: &'static Class| class.reflected_pool().len() as i32,
        "getTagAt0" => tag,
        "getIntAt0" | "getLongAt0" | "getFloatAt0" | "getDoubleAt0" => number,
        "getUTF8At0" => utf8,
        "getStringAt0" => text,
        "getClassAt0" => class,
        "getClassAtIfLoaded0" => loaded_class,
        "getClassRefIndexAt0" => class_index,
        "getNameAndTypeRefIndexAt0" => name_and_type_index,
        "getNameAndTypeRefInfoAt0" => name_and_type,
        "getMemberRefInfoAt0" => member_names,
        "getFieldAt0" | "getFieldAtIfLoaded0" | "getMethodAt0" | "getMethodAtIfLoaded0" => member_object,
    }
};

static POOL: KnownClass = KnownClass::new("jdk/internal/reflect/ConstantPool");
static OWNER: ReferenceField = KnownField::new("jdk/internal/reflect/ConstantPool", "constantPoolOop");

fn pool_object(thread: &Thread, class: &'static Class) -> Result<Option<ObjRef>> {
    if class.file().is_none() {
        return Ok(None);
    }
    let pool = allocate::instance(thread, POOL.initialized(thread)?)?;
    OWNER.set(thread, pool, Some(class.object()));
    Ok(Some(pool))
}

/// What `read` makes of the entry, unless there is none or it is of the wrong kind.
fn entry<T>(thread: &Thread, owner: &'static Class, index: i32, read: impl FnOnce(Constant) -> Option<T>) -> Result<T> {
    if !(1..owner.reflected_pool().len() as i32).contains(&index) {
        return Err(thread.throw(error::ILLEGAL_ARGUMENT, "Constant pool index out of bounds"));
    }
    let value = read(owner.reflected_pool().get(index as u16));
    value.ok_or_else(|| thread.throw(error::ILLEGAL_ARGUMENT, "Wrong type at constant pool index"))
}

fn tag(thread: &Thread, (): (), owner: &'static Class, index: i32) -> Result<i8> {
    entry(thread, owner, index, |_| Some(owner.reflected_pool().tag(index as u16) as i8))
}

/// The pool and the index that a raw native was called with.
fn arguments(words: Arguments) -> (&'static Class, i32) {
    (Class::of_mirror(words.reference(1).expect("a pool has its class")), words.word(2) as i32)
}

fn number(thread: &Thread, method: &'static Method, words: Arguments) -> Result<u64> {
    let (owner, index) = arguments(words);
    entry(thread, owner, index, |constant| match (constant, method.result()) {
        (Constant::Integer(value), vm::Type::Int) => Some(value as u64),
        (Constant::Long(value), vm::Type::Long) => Some(value as u64),
        (Constant::Float(value), vm::Type::Float) => Some(value.to_bits().into()),
        (Constant::Double(value), vm::Type::Double) => Some(value.to_bits()),
        _ => None,
    })
}

fn utf8(thread: &Thread, (): (), owner: &'static Class, index: i32) -> Result<ObjRef> {
    let _retained = owner.latest().retain(thread);
    string::from_mutf8(thread, entry(thread, owner, index, |_| owner.reflected_pool().try_utf8(index as u16))?)
}

fn text(thread: &Thread, (): (), owner: &'static Class, index: i32) -> Result<ObjRef> {
    let utf8 = entry(thread, owner, index, |it| if let Constant::String { utf8 } = it { Some(utf8) } else { None })?;
    string::intern_mutf8(thread, owner.pool().utf8(utf8))
}

fn loaded_class(thread: &Thread, (): (), owner: &'static Class, index: i32) -> Result<Option<&'static Class>> {
    let is_class = |constant| matches!(constant, Constant::Class { .. });
    entry(thread, owner, index, |constant| is_class(constant).then(|| resolve::peek_class(owner, index as u16)))
}

fn class(thread: &Thread, (): (), owner: &'static Class, index: i32) -> Result<&'static Class> {
    loaded_class(thread, (), owner, index)?.map_or_else(|| resolve::class(thread, owner, index as u16), Ok)
}

fn member(thread: &Thread, owner: &'static Class, index: i32) -> Result<MemberRef<'static>> {
    use Constant::{Field, InterfaceMethod, Method};
    let is_member = |constant| matches!(constant, Field { .. } | Method { .. } | InterfaceMethod { .. });
    entry(thread, owner, index, |constant| is_member(constant).then(|| owner.pool().member(index as u16)))
}

fn class_index(thread: &Thread, (): (), owner: &'static Class, index: i32) -> Result<u16> {
    member(thread, owner, index).map(|member| member.class_index)
}

fn name_and_type_index(thread: &Thread, (): (), owner: &'static Class, index: i32) -> Result<u16> {
    entry(thread, owner, index, |constant| match constant {
        Constant::Field { name_and_type, .. }
        | Constant::Method { name_and_type, .. }
        | Constant::InterfaceMethod { name_and_type, .. }
        | Constant::InvokeDynamic { name_and_type, .. } => Some(name_and_type),
        _ => None,
    })
}

fn name_and_type(thread: &Thread, (): (), owner: &'static Class, index: i32) -> Result<ReferenceArray> {
    entry(thread, owner, index, |constant| matches!(constant, Constant::NameAndType { .. }).then_some(()))?;
    let (name, descriptor) = owner.pool().name_and_type(index as u16);
    string_array(thread, [name, descriptor])
}

fn member_names(thread: &Thread, (): (), owner: &'static Class, index: i32) -> Result<ReferenceArray> {
    let member = member(thread, owner, index)?;
    string_array(thread, [member.class_name, member.name, member.descriptor])
}

fn member_object(thread: &Thread, native: &'static Method, words: Arguments) -> Result<u64> {
    let (owner, index) = arguments(words);
    let MemberRef { class_index, name, descriptor, .. } = member(thread, owner, index)?;
    let wants_field = native.name().starts_with(b"getField");
    entry(thread, owner, index, |constant| (matches!(constant, Constant::Field { .. }) == wants_field).then_some(()))?;
    if native.name().ends_with(b"IfLoaded0") && resolve::peek_class(owner, class_index).is_none() {
        return Ok(0);
    }
    let class = resolve::class(thread, owner, class_index)?;
    let (kind, object) = match wants_field {
        true => ("field", resolve::lookup_field(class, name, descriptor).map(|it| field_object(thread, it))),
        false => ("method", resolve::lookup_method(class, name, descriptor).map(|it| method_object(thread, it))),
    };
    let missing =
        || Err(thread.throw("java/lang/RuntimeException", format!("Unable to look up {kind} in target class")));
    object.unwrap_or_else(missing).map(ObjRef::word)
}
