//! Finding a member in a class or its supertypes, with no checks (JVMS 5.4.3.2 to 5.4.3.4).

use crate::{Class, Field, Method, Name, classes};

pub fn lookup_field(class: &'static Class, name: &Name, descriptor: &Name) -> Option<Field> {
    class.ancestors().find_map(|class| {
        let in_interfaces = || {
            // The list of all interfaces answers the usual case, that none has it, without walking a lattice.
            class.all_interfaces.iter().find_map(|interface| interface.find_field(name, descriptor))?;
            class.interfaces.iter().find_map(|interface| lookup_field(interface, name, descriptor))
        };
        class.find_field(name, descriptor).or_else(in_interfaces)
    })
}

/// The method that a reference through `class`, which may be an interface, resolves to.
pub fn lookup_method(class: &'static Class, name: &Name, descriptor: &Name) -> Option<&'static Method> {
    lookup_in_classes(class, name, descriptor, |_| true).or_else(|| signature_polymorphic(class, name)).or_else(|| {
        let candidates = class.maximally_specific_methods(name, descriptor);
        candidates.iter().find(|method| !method.is_abstract()).or(candidates.first()).copied()
    })
}

/// Searches the class and its superclasses. An interface inherits only the public instance methods of `Object`.
pub(super) fn lookup_in_classes(
    class: &'static Class,
    name: &Name,
    descriptor: &Name,
    is_wanted: impl Fn(&&'static Method) -> bool,
) -> Option<&'static Method> {
    let key = Method::key(name, descriptor);
    let declared_by = |class: &'static Class| class.find_method_by_key(key, name, descriptor).filter(&is_wanted);
    match class.is_interface() {
        true => declared_by(class).or_else(|| {
            declared_by(classes::OBJECT.loaded()).filter(|it| it.is_public() && !it.is_static() && !it.is_constructor())
        }),
        false => class.ancestors().find_map(declared_by),
    }
}

fn signature_polymorphic(class: &'static Class, name: &Name) -> Option<&'static Method> {
    let holder = class.ancestors().find(|it| classes::METHOD_HANDLE.is(it) || classes::VAR_HANDLE.is(it))?;
    holder.methods().iter().find(|method| method.name() == name && method.is_signature_polymorphic())
}
