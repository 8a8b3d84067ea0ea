//! `MemberName`: the library's name for a field or method, into which the VM writes what it resolves to.

use classfile::reference_kind::*;
use vm::resolve::{self, Accessor, Call, Dispatch, InvokeKind};
use vm::{
    Class, Field, Hints, KnownClass, KnownField, Method, Name, ObjRef, ReferenceArray, Result, Thread, Thrown, Type,
    access, classes, error, fields, string,
};

use crate::library::objects::{self, ReferenceField};
use crate::reflect::{self, FIELD_MODIFIERS, METHOD_MODIFIERS, boxing};

const MEMBER_NAME: &str = "java/lang/invoke/MemberName";

static CLASS: ReferenceField = KnownField::new(MEMBER_NAME, "clazz");
static NAME: ReferenceField = KnownField::new(MEMBER_NAME, "name");
/// A `MethodType`, a `Class` or a descriptor.
static TYPE: ReferenceField = KnownField::new(MEMBER_NAME, "type");
/// The modifiers, the bits below, and the reference kind.
static FLAGS: KnownField<u32> = KnownField::new(MEMBER_NAME, "flags");
static RESULT_TYPE: ReferenceField = KnownField::new("java/lang/invoke/MethodType", "rtype");
static PARAMETER_TYPES: ReferenceField = KnownField::new("java/lang/invoke/MethodType", "ptypes");
static REFLECTED_FIELD: KnownClass = KnownClass::new("java/lang/reflect/Field");

const IS_METHOD: u32 = 1 << 16;
const IS_CONSTRUCTOR: u32 = 1 << 17;
const IS_FIELD: u32 = 1 << 18;
const CALLER_SENSITIVE: u32 = 1 << 20;
const TRUSTED_FINAL: u32 = 1 << 21;
const KIND_SHIFT: u32 = 24;
const KIND_MASK: u32 = 0xF;

/// The mode of a public lookup, which stands for no loader in particular.
const UNCONDITIONAL: i32 = 0x20;
const TRUSTED: i32 = -1;

fn reference_kind(member: ObjRef) -> u8 {
    (FLAGS.get(member) >> KIND_SHIFT & KIND_MASK) as u8
}

/// The instruction that a handle of this kind behaves as, unless it is for a field.
pub(super) fn invoke_kind(reference_kind: u8) -> Option<InvokeKind> {
    match reference_kind {
        INVOKE_VIRTUAL => Some(InvokeKind::Virtual),
        INVOKE_STATIC => Some(InvokeKind::Static),
        INVOKE_SPECIAL | NEW_INVOKE_SPECIAL => Some(InvokeKind::Special),
        INVOKE_INTERFACE => Some(InvokeKind::Interface),
        _ => None,
    }
}

/// Makes `member` name the field or method that a reflection object stands for.
pub(super) fn init(thread: &Thread, member: ObjRef, reflected: ObjRef) {
    if REFLECTED_FIELD.is_instance(reflected) {
        return set_field(thread, member, reflect::field_of(reflected), false);
    }
    let method = reflect::method_of(reflected);
    if !method.is_signature_polymorphic() {
        init_method_member(thread, member, method);
    }
}

/// Makes `member` name a method. The library asks for the name and the type when it needs them.
pub(crate) fn init_method_member(thread: &Thread, member: ObjRef, method: &'static Method) {
    set_method(
        thread,
        member,
        Call::by_receiver(if method.linker().is_some() { method } else { method.original() }),
        method.class(),
    );
}

/// `named` is the class through which the method was found.
fn set_method(thread: &Thread, member: ObjRef, call: Call, named: &'static Class) {
    let method = call.method;
    let (kind, class) = match call.dispatch {
        Dispatch::Direct if method.is_static() => (INVOKE_STATIC, method.class()),
        Dispatch::Direct => (INVOKE_SPECIAL, method.class()),
        Dispatch::Virtual(_) => (INVOKE_VIRTUAL, method.class()),
        Dispatch::Interface(_) if named.is_interface() => (INVOKE_INTERFACE, method.class()),
        // The library expects a class's method to be virtual, though the class inherits it from an interface.
        Dispatch::Interface(_) => (INVOKE_VIRTUAL, named),
    };
    let modifiers = method.access() & METHOD_MODIFIERS & !method.linker().map_or(0, |_| access::VARARGS);
    let sort = if method.is_constructor() { IS_CONSTRUCTOR } else { IS_METHOD };
    let sensitive = if method.hints().contains(Hints::CALLER_SENSITIVE) { CALLER_SENSITIVE } else { 0 };
    CLASS.set(thread, member, Some(class.object()));
    FLAGS.set(thread, member, u32::from(modifiers) | sort | sensitive | u32::from(kind) << KIND_SHIFT);
    fields::MEMBER_TARGET.set(thread, member, std::ptr::from_ref(method) as u64);
}

fn set_field(thread: &Thread, member: ObjRef, field: Field, is_setter: bool) {
    let kind = match (is_setter, field.is_static()) {
        (false, false) => GET_FIELD,
        (false, true) => GET_STATIC,
        (true, false) => PUT_FIELD,
        (true, true) => PUT_STATIC,
    };
    let trusted = if reflect::is_trusted_final(&field) { TRUSTED_FINAL } else { 0 };
    let modifiers = u32::from(field.access() & FIELD_MODIFIERS);
    CLASS.set(thread, member, Some(field.class.object()));
    FLAGS.set(thread, member, modifiers | IS_FIELD | trusted | u32::from(kind) << KIND_SHIFT);
    fields::MEMBER_INDEX.set(thread, member, field.offset().into());
}

/// Fills in the name and type of a member that [`init_method_member`] made.
pub(super) fn expand(thread: &Thread, member: ObjRef) -> Result<()> {
    let method = Method::of_member_name(member).ok_or_else(|| thread.throw(error::INTERNAL, "nothing to expand"))?;
    objects::fill_name_and_type(thread, member, [&NAME, &TYPE], method)
}

/// Resolves the member's class, name and type. A speculative look-up answers null instead of throwing.
pub(super) fn resolve(
    thread: &Thread,
    member: ObjRef,
    caller: Option<&'static Class>,
    mode: i32,
    is_speculative: bool,
) -> Result<Option<ObjRef>> {
    if Method::of_member_name(member).is_some() {
        return Ok(Some(member));
    }
    let (Some(class), Some(name), Some(member_type)) = (CLASS.get(member), NAME.get(member), TYPE.get(member)) else {
        return Err(thread.throw(error::ILLEGAL_ARGUMENT, "nothing to resolve"));
    };
    let class = Some(Class::of_mirror(class)).filter(|class| !class.is_array()).unwrap_or(classes::OBJECT.loaded());
    let (name, descriptor) = (string::to_mutf8(name), descriptor_of(member_type));
    let (name, descriptor) = (Name::new(&name), Name::new(&descriptor));
    // The library probes for ready-made lambda forms this way, and mostly finds none.
    if is_speculative && FLAGS.get(member) & IS_FIELD == 0 && resolve::lookup_method(class, name, descriptor).is_none()
    {
        return Ok(None);
    }
    let is_constrained = mode == TRUSTED || mode & UNCONDITIONAL == 0;
    match link(thread, member, caller.map(|class| Accessor { class, is_constrained }), class, name, descriptor) {
        Err(Thrown) if is_speculative => Ok(thread.take_exception().and(None)),
        outcome => outcome.map(|()| Some(member)),
    }
}

fn link(
    thread: &Thread,
    member: ObjRef,
    accessor: Option<Accessor>,
    class: &'static Class,
    name: &Name,
    descriptor: &Name,
) -> Result<()> {
    class.link(thread)?;
    let Some(kind) = invoke_kind(reference_kind(member)) else {
        let field = resolve::link_field(thread, accessor, class, name, descriptor)?;
        set_field(thread, member, field, matches!(reference_kind(member), PUT_FIELD | PUT_STATIC));
        return Ok(());
    };
    let not_found = || thread.throw(error::NO_SUCH_METHOD, "method resolution failed");
    if name.starts_with(b"<") && (name != "<init>" || FLAGS.get(member) & IS_CONSTRUCTOR == 0) {
        return Err(not_found());
    }
    let mut call = resolve::link_method(thread, accessor, kind, class, name, descriptor)?;
    if call.method.is_signature_polymorphic() {
        // The others need an appendix, so the library makes their handles itself.
        call.method = call.method.as_linker(descriptor).ok_or_else(not_found)?;
    }
    set_method(thread, member, call, class);
    Ok(())
}

/// The descriptor for a `MethodType`, a `Class`, or a string that is one.
fn descriptor_of(member_type: ObjRef) -> Vec<u8> {
    if classes::STRING.is_instance(member_type) {
        return string::to_mutf8(member_type);
    }
    if classes::CLASS.is_instance(member_type) {
        return Class::of_mirror(member_type).descriptor();
    }
    let parameters = PARAMETER_TYPES.get(member_type).into_iter().flat_map(|types| ReferenceArray::of(types).iter());
    let mut descriptor = vec![b'('];
    parameters.flatten().for_each(|parameter| descriptor.extend(descriptor_of(parameter)));
    descriptor.push(b')');
    descriptor.extend(RESULT_TYPE.get(member_type).into_iter().flat_map(descriptor_of));
    descriptor
}

pub(super) fn field_offset(thread: &Thread, member: ObjRef) -> Result<u64> {
    match fields::MEMBER_INDEX.get(member) {
        0 => Err(thread.throw(error::INTERNAL, "mname not resolved")),
        offset => Ok(offset),
    }
}

pub(super) fn field_base(_: &Thread, member: ObjRef) -> Option<ObjRef> {
    CLASS.get(member)
}

/// For the library's assertions: a field's offset and class, or a method's slot, negative if it has none, and itself.
pub(super) fn describe(thread: &Thread, member: ObjRef) -> Result<ReferenceArray> {
    let (index, target) = match Method::of_member_name(member) {
        Some(method) if matches!(reference_kind(member), INVOKE_VIRTUAL | INVOKE_INTERFACE) => {
            (method.table_index().unwrap_or_default().into(), Some(member))
        }
        Some(_) => (u64::MAX, Some(member)),
        None => (fields::MEMBER_INDEX.get(member), CLASS.get(member)),
    };
    let index = boxing::to_object(thread, Type::Long, index)?;
    ReferenceArray::collect(thread, classes::OBJECT.loaded(), [index, target], Ok)
}
