//! How classes are related beyond subtyping: inner classes, nests and sealing.

use classfile::InnerClass;
use vm::{Class, KnownClass, ObjRef, ReferenceArray, Result, Thread, Thrown, classes, error, resolve, string};

use super::class_array;
use crate::table::{Table, natives};

pub(super) const NATIVES: Table = natives! {
    "java/lang/Class" {
        "getDeclaringClass0" => declaring_class,
        "getDeclaredClasses0" => declared_classes,
        "getSimpleBinaryName0" => simple_name,
        "getEnclosingMethod0" => enclosing_method,
        "getNestHost0" => resolve::nest_host,
        "getNestMembers0" => nest_members,
        "getPermittedSubclasses0" => permitted_subclasses,
    }
    "jdk/internal/reflect/Reflection" {
        "areNestMates" => are_nestmates,
    }
};

static VIRTUAL_MACHINE_ERROR: KnownClass = KnownClass::new("java/lang/VirtualMachineError");

fn inner_classes(class: &Class) -> &[InnerClass] {
    class.file().map_or(&[], |file| &file.attributes.inner_classes)
}

/// Whether the entry at `index` in `owner`'s pool has the name of `class`.
fn names(owner: &Class, index: u16, class: &Class) -> bool {
    index != 0 && owner.pool().class_name(index) == class.name()
}

fn own_entry(class: &Class) -> Option<&InnerClass> {
    inner_classes(class).iter().find(|entry| names(class, entry.inner, class))
}

/// Checks that `outer` agrees that `inner` is its member.
fn check_member(thread: &Thread, outer: &'static Class, inner: &'static Class) -> Result<()> {
    let mut entries = inner_classes(outer).iter();
    match entries.find(|entry| names(outer, entry.inner, inner) && names(outer, entry.outer, outer)) {
        Some(entry) if resolve::class(thread, outer, entry.inner)? == inner => Ok(()),
        _ => {
            let message = format_args!("{outer} and {inner} disagree on InnerClasses attribute");
            Err(thread.throw(error::INCOMPATIBLE_CLASS_CHANGE, message))
        }
    }
}

fn declaring_class(thread: &Thread, class: &'static Class) -> Result<Option<&'static Class>> {
    let Some(entry) = own_entry(class).filter(|entry| entry.outer != 0) else { return Ok(None) };
    let outer = resolve::class(thread, class, entry.outer)?;
    check_member(thread, outer, class).map(|()| Some(outer))
}

fn declared_classes(thread: &Thread, class: &'static Class) -> Result<ReferenceArray> {
    let members = inner_classes(class).iter().filter(|entry| entry.inner != 0 && names(class, entry.outer, class));
    class_array(thread, members, |entry| resolve::class(thread, class, entry.inner))
}

fn simple_name(thread: &Thread, class: &'static Class) -> Result<Option<ObjRef>> {
    let name = own_entry(class).and_then(|entry| class.pool().try_utf8(entry.name));
    name.map(|name| string::intern_mutf8(thread, name)).transpose()
}

/// The class, and unless this class is in an initializer, the method's name and descriptor.
fn enclosing_method(thread: &Thread, class: &'static Class) -> Result<Option<ReferenceArray>> {
    let Some((outer, method)) = class.file().and_then(|file| file.attributes.enclosing_method) else { return Ok(None) };
    let answer = ReferenceArray::new(thread, classes::OBJECT.loaded(), 3)?;
    answer.set(thread, 0, Some(resolve::class(thread, class, outer)?.object()));
    if method != 0 {
        let (name, descriptor) = class.pool().name_and_type(method);
        answer.set(thread, 1, Some(string::intern_mutf8(thread, name)?));
        answer.set(thread, 2, Some(string::intern_mutf8(thread, descriptor)?));
    }
    Ok(Some(answer))
}

/// The classes that these entries name, without those that cannot be loaded.
fn loadable(thread: &Thread, owner: &'static Class, indices: &[u16]) -> Result<Vec<&'static Class>> {
    let load = |&index| match resolve::class(thread, owner, index) {
        Ok(class) => (!class.is_array()).then_some(Ok(class)),
        Err(Thrown) if thread.exception().is_some_and(|it| VIRTUAL_MACHINE_ERROR.is_instance(it)) => Some(Err(Thrown)),
        Err(Thrown) => thread.take_exception().and(None),
    };
    indices.iter().filter_map(load).collect()
}

fn nest_members(thread: &Thread, class: &'static Class) -> Result<ReferenceArray> {
    let host = resolve::nest_host(thread, class)?;
    let mut members = vec![host];
    for member in loadable(thread, host, host.file().map_or(&[], |file| &file.attributes.nest_members))? {
        if resolve::nest_host(thread, member)? == host {
            members.push(member);
        }
    }
    class_array(thread, members, Ok)
}

fn are_nestmates(thread: &Thread, class: &'static Class, other: &'static Class) -> Result<bool> {
    Ok(resolve::nest_host(thread, class)? == resolve::nest_host(thread, other)?)
}

fn permitted_subclasses(thread: &Thread, class: &'static Class) -> Result<Option<ReferenceArray>> {
    let permitted = class.file().and_then(|file| file.attributes.permitted_subclasses.as_deref());
    permitted.map(|indices| class_array(thread, loadable(thread, class, indices)?, Ok)).transpose()
}
