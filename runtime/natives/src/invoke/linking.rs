//! The calls into `MethodHandleNatives` that link call sites and make constants.

use classfile::{BootstrapMethod, Constant, descriptor, reference_kind};
use smallvec::SmallVec;
use vm::{
    Class, KnownClass, Linked, Method, Name, ObjRef, ReferenceArray, Result, Thread, Type, Version, classes, error,
    resolve, string, vm,
};

use super::member_name::invoke_kind;
use crate::reflect::{boxing, class_array};

static NATIVES: KnownClass = KnownClass::new("java/lang/invoke/MethodHandleNatives");

/// The method of `MethodHandleNatives` with this name. Their parameters differ between JDKs.
fn upcall(thread: &Thread, name: &str) -> Result<&'static Method> {
    let method = NATIVES.initialized(thread)?.methods().iter().find(|method| method.name() == name);
    method.ok_or_else(|| thread.throw(error::NO_SUCH_METHOD, format_args!("MethodHandleNatives.{name}")))
}

pub(crate) fn link_call_site(thread: &Thread, caller: Version, index: u16) -> Result<Linked> {
    if let Some(linked) = super::shortcuts::link(thread, caller, index)? {
        return Ok(linked);
    }
    let appendix = ReferenceArray::new(thread, classes::OBJECT.loaded(), 1)?;
    let adapter = bootstrap(thread, "linkCallSite", caller, index, Some(appendix))?;
    Ok(linked(caller, adapter, appendix))
}

pub(crate) fn link_polymorphic(
    thread: &Thread,
    caller: Version,
    holder: &'static Class,
    name: &Name,
    descriptor: &Name,
) -> Result<Linked> {
    let link = upcall(thread, "linkMethod")?;
    let (name, method_type) = (string::intern_mutf8(thread, name)?, method_type(thread, &caller, descriptor)?);
    let appendix = ReferenceArray::new(thread, classes::OBJECT.loaded(), 1)?;
    let kind = reference_kind::INVOKE_VIRTUAL.into();
    let (caller_mirror, holder) = (caller.object().word(), holder.object().word());
    let arguments = [caller_mirror, kind, holder, name.word(), method_type.word(), appendix.object().word()];
    Ok(linked(caller, vm::call_for_object(thread, link, &arguments)?, appendix))
}

fn linked(caller: Version, adapter: Option<ObjRef>, appendix: ReferenceArray) -> Linked {
    let keep = |object| vm().heap.new_group_handle(caller.root_group(), Some(object));
    let method = adapter.and_then(Method::of_member_name).expect("the library links to a resolved method");
    method.class().keep_alive_from(caller.root_group());
    Linked { adapter: method, appendix: appendix.get(0).map(keep) }
}

pub(crate) fn resolve_constant(thread: &Thread, class: Version, index: u16) -> Result<Option<ObjRef>> {
    match class.pool().get(index) {
        Constant::MethodType { descriptor } => method_type(thread, &class, class.pool().utf8(descriptor)).map(Some),
        Constant::MethodHandle { kind, reference } => method_handle(thread, class, index, kind, reference),
        _ => bootstrap(thread, "linkDynamicConstant", class, index, None),
    }
}

/// The class that a field descriptor means to `context`, which must be able to access it.
pub(super) fn accessible_type(thread: &Thread, context: &Class, field: &Name) -> Result<&'static Class> {
    // Like `java`, it does not ask a program's loader for the classes that every loader must agree on.
    let is_core = |name: &&Name| {
        let rest = name.strip_prefix(b"java/lang/invoke/").or(name.strip_prefix(b"java/lang/"));
        rest.is_some_and(|rest| !rest.contains(&b'/'))
    };
    let core = descriptor::class_name(field).filter(is_core).map(|name| vm().boot_loader.try_load(thread, name));
    let class = core.transpose()?.flatten().map_or_else(|| context.loader().load_type(thread, field), Ok)?;
    resolve::check_class_access(thread, context, class).map(|()| class)
}

fn method_type(thread: &Thread, context: &Class, method: &Name) -> Result<ObjRef> {
    let find = upcall(thread, "findMethodHandleType")?;
    let parameters = class_array(thread, descriptor::parameters(method), |it| accessible_type(thread, context, it))?;
    let result = accessible_type(thread, context, descriptor::result(method))?;
    let made = vm::call_for_object(thread, find, &[result.object().word(), parameters.object().word()])?;
    Ok(made.expect("the library makes a type or throws"))
}

/// A `MethodType` for a method's descriptor, and a `Class` for a field's.
fn type_object(thread: &Thread, context: &Class, descriptor: &Name) -> Result<ObjRef> {
    match descriptor.starts_with(b"(") {
        true => method_type(thread, context, descriptor),
        false => accessible_type(thread, context, descriptor).map(|class| class.object()),
    }
}

fn method_handle(thread: &Thread, class: Version, index: u16, kind: u8, reference: u16) -> Result<Option<ObjRef>> {
    let member = class.pool().member(reference);
    let holder = resolve::class(thread, class, member.class_index)?;
    if kind >= reference_kind::INVOKE_VIRTUAL && member.is_interface != holder.is_interface() {
        let tag = |is_interface| if is_interface { "CONSTANT_InterfaceMethodRef" } else { "CONSTANT_MethodRef" };
        let message = format!(
            "Inconsistent constant pool data in classfile for class {}. Method '{} {}({})' at index {index} is {} \
             and should be {}",
            holder.name(),
            descriptor::external_name(descriptor::result(member.descriptor)),
            member.name,
            descriptor::external_parameters(member.descriptor),
            tag(member.is_interface),
            tag(holder.is_interface()),
        );
        return Err(thread.throw(error::INCOMPATIBLE_CLASS_CHANGE, message));
    }
    let link = upcall(thread, "linkMethodHandleConstant")?;
    let (name, member_type) =
        (string::intern_mutf8(thread, member.name)?, type_object(thread, &class, member.descriptor)?);
    // The library would turn what is wrong with a method into an `IllegalAccessError`.
    if let Some(invoke) = invoke_kind(kind) {
        resolve::link_method(
            thread,
            resolve::Accessor::of(class.class),
            invoke,
            holder,
            member.name,
            member.descriptor,
        )?;
    }
    let arguments = [class.object().word(), kind.into(), holder.object().word(), name.word(), member_type.word()];
    vm::call_for_object(thread, link, &arguments)
}

/// The bootstrap method of a `Dynamic` or `InvokeDynamic` entry.
pub(super) fn bootstrap_method(class: Version, index: u16) -> &'static BootstrapMethod {
    match class.pool().get(index) {
        Constant::Dynamic { bootstrap, .. } | Constant::InvokeDynamic { bootstrap, .. } => {
            &class.file().attributes.bootstrap_methods[usize::from(bootstrap)]
        }
        _ => unreachable!("only dynamic entries have bootstrap methods"),
    }
}

/// Has the library run the entry's bootstrap method. A call site has an `appendix` for the library to fill.
fn bootstrap(
    thread: &Thread,
    through: &str,
    class: Version,
    index: u16,
    appendix: Option<ReferenceArray>,
) -> Result<Option<ObjRef>> {
    let link = upcall(thread, through)?;
    let specifier = bootstrap_method(class, index);
    let (name, descriptor) = class.pool().name_and_type(index);
    let handle = constant_object(thread, class, specifier.method)?;
    let (name, site_type) = (string::intern_mutf8(thread, name)?, type_object(thread, &class, descriptor)?);
    let extras = static_arguments(thread, class, &specifier.arguments)?;
    let mut arguments = SmallVec::<[u64; 7]>::from_slice(&[class.object().word()]);
    // JDK 17 is also told the entry's index.
    if link.argument_types().nth(1) == Some(Type::Int) {
        arguments.push(index.into());
    }
    arguments.extend([vm::word(handle), name.word(), site_type.word(), vm::word(extras)]);
    arguments.extend(appendix.map(|appendix| appendix.object().word()));
    vm::call_for_object(thread, link, &arguments)
}

/// As the library takes them: null for none, one by itself unless it could be mistaken, otherwise an array.
fn static_arguments(thread: &Thread, class: Version, indices: &[u16]) -> Result<Option<ObjRef>> {
    let make = |&index| constant_object(thread, class, index);
    let array = ReferenceArray::collect(thread, classes::OBJECT.loaded(), indices, make)?;
    Ok(match array.len() {
        0 => None,
        1 if array.get(0).is_some_and(|only| !Class::of(only).is_array()) => array.get(0),
        _ => Some(array.object()),
    })
}

/// The value of a loadable entry, boxed if it is a primitive.
fn constant_object(thread: &Thread, class: Version, index: u16) -> Result<Option<ObjRef>> {
    let word = match resolve::constant(thread, class, index)? {
        resolve::Constant::Reference(handle) => return Ok(handle.get()),
        resolve::Constant::Word(word) => word,
    };
    let primitive = match class.pool().get(index) {
        Constant::Integer(_) => Type::Int,
        Constant::Float(_) => Type::Float,
        Constant::Long(_) => Type::Long,
        Constant::Double(_) => Type::Double,
        _ => Type::of(class.pool().name_and_type(index).1),
    };
    boxing::to_object(thread, primitive, word)
}
