//! What a `java.lang.Class` says of itself.

use vm::{
    Class, ClassKind, Loader, ObjRef, ReferenceArray, Result, Thread, Type, Version, allocate, error, fields, string,
    vm,
};

use super::{class_array, optional_bytes, optional_text};
use crate::library::objects::{check_name_length, class_name, internal_name};
use crate::library::stack;
use crate::state::settings;
use crate::table::{Table, natives, nothing};

pub(super) const NATIVES: Table = natives! {
    "java/lang/Class" {
        "registerNatives" => nothing,
        "forName0" => for_name,
        "getPrimitiveClass" => primitive,
        "initClassName" => class_name,
        "isInstance" => is_instance,
        "isAssignableFrom" => |_: &Thread, class: &'static Class, other: &'static Class| other.is_subtype_of(class),
        "isInterface" => |_: &Thread, class: &'static Class| class.is_interface(),
        "isArray" => |_: &Thread, class: &'static Class| class.is_array(),
        "isPrimitive" => |_: &Thread, class: &'static Class| class.is_primitive(),
        "isHidden" => |_: &Thread, class: &'static Class| class.is_hidden(),
        "isRecord0" => |_: &Thread, class: &'static Class| class.is_record(),
        "getModifiers" => |_: &Thread, class: &'static Class| class.modifiers(),
        "getClassAccessFlagsRaw0" => access_flags,
        "getClassFileVersion0" => file_version,
        "getSuperclass" => |_: &Thread, class: &'static Class| class.super_class.filter(|_| !class.is_interface()),
        "getInterfaces0" => interfaces,
        "getSigners" => signers,
        "setSigners" => set_signers,
        "getProtectionDomain0" => |_: &Thread, mirror: ObjRef| fields::CLASS_PROTECTION_DOMAIN.get(mirror),
        "getGenericSignature0" => generic_signature,
        "getRawAnnotations" => annotations,
        "getRawTypeAnnotations" => type_annotations,
        "desiredAssertionStatus0" => |_: &Thread, class: &'static Class| settings().assertions.are_enabled_in(class),
    }
    "jdk/internal/reflect/Reflection" {
        "getCallerClass" => stack::caller_class,
        "getClassAccessFlags" => access_flags,
    }
};

fn for_name(thread: &Thread, name: ObjRef, initialize: bool, loader: Option<ObjRef>) -> Result<&'static Class> {
    let internal = internal_name(name);
    check_name_length(thread, &internal, error::CLASS_NOT_FOUND)?;
    if string::to_mutf8(name).contains(&b'/') {
        return Err(thread.throw(error::CLASS_NOT_FOUND, string::to_rust(name)));
    }
    if !classfile::is_class_name(&internal) {
        return Err(thread.throw(error::CLASS_NOT_FOUND, classfile::mutf8::to_string(&internal)));
    }
    let loader = Loader::of(thread, loader);
    let class = loader.load_by_request(thread, internal.as_slice().into())?;
    if vm::resolve::has_security_manager() {
        let is_caller =
            |method: &&vm::Method| !vm::classes::CLASS.is(method.class()) && !stack::is_reflection_frame(method);
        let caller = thread.frames().map(|frame| frame.method).find(is_caller);
        let domain = caller.and_then(|caller| vm::fields::CLASS_PROTECTION_DOMAIN.get(caller.class().object()));
        vm::resolve::check_package_access(thread, loader, domain, class)?;
    }
    if initialize {
        class.initialize(thread)?;
    }
    Ok(class)
}

fn primitive(thread: &Thread, name: ObjRef) -> Result<&'static Class> {
    let name = string::to_rust(name);
    let found = Type::ALL.into_iter().find(|&it| it != Type::Reference && it.java_name() == name);
    found.map(Class::primitive).ok_or_else(|| thread.throw(error::CLASS_NOT_FOUND, name))
}

fn is_instance(_: &Thread, class: &'static Class, object: Option<ObjRef>) -> bool {
    object.is_some_and(|object| class.is_instance(object))
}

fn access_flags(_: &Thread, class: &'static Class) -> u16 {
    if class.is_array() { 0 } else { class.access }
}

fn file_version(_: &Thread, class: &'static Class) -> i32 {
    match class.innermost_element().file() {
        Some(file) => i32::from(file.minor) << 16 | i32::from(file.major),
        None => vm().host.class_file_version().into(),
    }
}

fn interfaces(thread: &Thread, class: &'static Class) -> Result<ReferenceArray> {
    match class.is_array() {
        true => class_array(thread, [&vm::classes::CLONEABLE, &vm::classes::SERIALIZABLE], |known| known.load(thread)),
        false => class_array(thread, class.interfaces.iter().copied(), Ok),
    }
}

fn signers(thread: &Thread, mirror: ObjRef) -> Result<Option<ObjRef>> {
    fields::CLASS_SIGNERS.get(mirror).map(|signers| allocate::copy(thread, signers)).transpose()
}

fn set_signers(thread: &Thread, class: &'static Class, signers: Option<ObjRef>) {
    if class.kind == ClassKind::Declared {
        fields::CLASS_SIGNERS.set(thread, class.object(), signers);
    }
}

/// What `read` makes of a declared class's latest version.
fn of_latest(
    thread: &Thread,
    class: &'static Class,
    read: impl FnOnce(Version) -> Result<Option<ObjRef>>,
) -> Result<Option<ObjRef>> {
    let _retained = class.latest().retain(thread);
    class.file().map_or(Ok(None), |_| read(class.latest()))
}

fn generic_signature(thread: &Thread, class: &'static Class) -> Result<Option<ObjRef>> {
    of_latest(thread, class, |latest| optional_text(thread, latest, latest.file().attributes.signature))
}

fn annotations(thread: &Thread, class: &'static Class) -> Result<Option<ObjRef>> {
    of_latest(thread, class, |latest| optional_bytes(thread, latest.file().attributes.annotations.declared.as_deref()))
}

fn type_annotations(thread: &Thread, class: &'static Class) -> Result<Option<ObjRef>> {
    of_latest(thread, class, |latest| optional_bytes(thread, latest.file().attributes.annotations.types.as_deref()))
}
