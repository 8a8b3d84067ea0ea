//! Resolving references to fields and methods, and linking the instructions that use them.

use classfile::descriptor;

use super::cache::{Entry, Site};
use super::lookup::{lookup_field, lookup_in_classes, lookup_method};
use super::{Call, Dispatch, FieldUse, InvokeKind, Resolver};
use crate::{Class, Field, Method, Name, Result, Thread, Thrown, Version, access, classes, error, vm};

/// From this class file version, a final field may be written only by an initializer.
const STRICT_FINALS_VERSION: u16 = 53;
/// The JDKs from this class file version on describe a missing field in full.
const DESCRIBED_FIELDS_VERSION: u16 = 65;

/// The class on whose behalf a member is resolved.
#[derive(Clone, Copy)]
pub struct Accessor {
    pub class: &'static Class,
    /// Whether its loader must agree with the member's on the classes in the descriptor.
    pub is_constrained: bool,
}

impl Accessor {
    /// A class, as its own instructions resolve.
    pub fn of(class: &'static Class) -> Option<Accessor> {
        Some(Accessor { class, is_constrained: true })
    }
}

/// Resolves a field that no constant pool names. Checking access to it is left to the library.
pub fn link_field(
    thread: &Thread,
    accessor: Option<Accessor>,
    class: &'static Class,
    name: &Name,
    descriptor: &Name,
) -> Result<Field> {
    let resolver = Resolver(Some(thread));
    let field = resolver.find_field(class, name, descriptor)?;
    if let Some(accessor) = accessor.filter(|accessor| accessor.is_constrained) {
        resolver.constrain_field(accessor.class, field.class, name, descriptor)?;
    }
    Ok(field)
}

/// Links a call that no instruction makes. A signature-polymorphic method comes back as it is declared.
pub fn link_method(
    thread: &Thread,
    accessor: Option<Accessor>,
    kind: InvokeKind,
    class: &'static Class,
    name: &Name,
    descriptor: &Name,
) -> Result<Call> {
    let resolver = Resolver(Some(thread));
    resolver.check_class_kind(kind, class)?;
    let method = resolver.find_method(accessor, class, name, descriptor)?;
    resolver.link(accessor.map(|accessor| accessor.class), kind, class, method)
}

impl Resolver<'_> {
    pub(super) fn field(self, user: &'static Method, index: u16, usage: FieldUse) -> Result<Field> {
        let (from, version) = (user.class(), user.version());
        let entry = self.cached(version, Site::Pool(index), || {
            let member = user.pool().member(index);
            let class = self.class(version, member.class_index)?;
            let field = self.find_field(class, member.name, member.descriptor)?;
            if !self.can_access_member(from, class, field.class, field.access())? {
                let what = format!("field {}.{}", field.class, member.name);
                return Err(self.deny(from, field.class, field.access(), what));
            }
            self.constrain_field(from, field.class, member.name, member.descriptor)?;
            Ok(Entry::Field(field))
        })?;
        let Entry::Field(field) = entry else { unreachable!("a field entry resolves to a field") };
        let (kind, initializer) = if usage.is_static() { ("static", "<clinit>") } else { ("non-static", "<init>") };
        let described = || format!("{}.{}", descriptor::dotted(user.pool().member(index).class_name), field.name());
        if field.is_static() != usage.is_static() {
            return Err(self.incompatible(format!("Expected {kind} field {}", described())));
        }
        if usage.is_put() && field.is_final() {
            let is_strict = version.file().major >= STRICT_FINALS_VERSION;
            let place = match field.class == from {
                false => format!("class ({from}) than the field's declaring class"),
                true if is_strict && user.name() != initializer => {
                    format!("method ({}) than the initializer method {initializer} ", user.name())
                }
                true => return Ok(field),
            };
            let message = format!("Update to {kind} final field {} attempted from a different {place}", described());
            return Err(self.fail(error::ILLEGAL_ACCESS, message));
        }
        Ok(field)
    }

    fn find_field(self, class: &'static Class, name: &Name, descriptor: &Name) -> Result<Field> {
        lookup_field(class, name, descriptor).ok_or_else(|| {
            let message = match vm().host.class_file_version() >= DESCRIBED_FIELDS_VERSION {
                true => format!(
                    "Class {class} does not have member field '{} {name}'",
                    descriptor::external_name(descriptor)
                ),
                false => name.to_string(),
            };
            self.fail(error::NO_SUCH_FIELD, message)
        })
    }

    fn constrain_field(
        self,
        from: &'static Class,
        holder: &'static Class,
        name: &Name,
        descriptor: &Name,
    ) -> Result<()> {
        if let Err(conflict) = from.loader().constrain(holder.loader(), descriptor) {
            let thread = self.thread()?;
            let message = format!(
                "loader constraint violation: when resolving field \"{name}\" of type {}, {} the field's defining {}, \
                 {holder}, have different Class objects for type {} ({})",
                descriptor::external_name(descriptor),
                describe_loaders(from, holder),
                if holder.is_interface() { "interface" } else { "class" },
                descriptor::dotted(conflict),
                from.describe_places_and_parents(holder),
            );
            return Err(thread.throw(error::LINKAGE, message));
        }
        Ok(())
    }

    pub(super) fn link_instruction(self, version: Version, kind: InvokeKind, index: u16) -> Result<Call> {
        let (from, member) = (version.class, version.pool().member(index));
        let class = self.class(version, member.class_index)?;
        self.check_class_kind(kind, class)?;
        if member.is_interface != class.is_interface() {
            let method = Method::external_name_of(class, member.name, member.descriptor);
            let constant = if class.is_interface() { "InterfaceMethodref" } else { "Methodref" };
            return Err(self.incompatible(format!("Method '{method}' must be {constant} constant")));
        }
        let method = self.find_method(Accessor::of(from), class, member.name, member.descriptor)?;
        let call = self.link(Some(from), kind, class, method)?;
        if !method.is_signature_polymorphic() {
            return Ok(call);
        }
        if let Some(linker) = method.as_linker(member.descriptor) {
            return Ok(Call::direct(linker));
        }
        vm().host
            .link_polymorphic(self.thread()?, version, method.class(), member.name, member.descriptor)
            .map(Call::from)
    }

    fn check_class_kind(self, kind: InvokeKind, class: &Class) -> Result<()> {
        let (found, expected) = match (kind, class.is_interface()) {
            (InvokeKind::Virtual, true) => ("interface", "class"),
            (InvokeKind::Interface, false) => ("class", "interface"),
            _ => return Ok(()),
        };
        Err(self.incompatible(format!("Found {found} {class}, but {expected} was expected")))
    }

    fn find_method(
        self,
        by: Option<Accessor>,
        class: &'static Class,
        name: &Name,
        descriptor: &Name,
    ) -> Result<&'static Method> {
        let described = || Method::external_name_of(class, name, descriptor);
        let Some(method) = lookup_method(class, name, descriptor) else {
            return Err(self.fail(error::NO_SUCH_METHOD, format!("'{}'", described())));
        };
        let Some(Accessor { class: from, is_constrained }) = by else { return Ok(method) };
        let holder = method.class();
        let is_array_clone = class.is_array() && name == "clone";
        if !is_array_clone && !self.can_access_member(from, class, holder, method.access())? {
            return Err(self.deny(from, holder, method.access(), format!("method '{}'", method.external_name())));
        }
        if is_constrained
            && !method.is_signature_polymorphic()
            && let Err(conflict) = from.loader().constrain(holder.loader(), descriptor)
        {
            let thread = self.thread()?;
            let message = format!(
                "loader constraint violation: when resolving {} '{}' {} the method's defining class, {}, have \
                 different Class objects for the type {conflict} used in the signature ({})",
                if class.is_interface() { "interface method" } else { "method" },
                described(),
                describe_loaders(from, holder),
                holder.name(),
                from.describe_places_and_parents(holder),
            );
            return Err(thread.throw(error::LINKAGE, message));
        }
        Ok(method)
    }

    /// What an instruction of this kind does with the method that it has resolved through `class`.
    fn link(
        self,
        from: Option<&'static Class>,
        kind: InvokeKind,
        class: &'static Class,
        method: &'static Method,
    ) -> Result<Call> {
        if method.is_static() != (kind == InvokeKind::Static) {
            let expected = match kind {
                InvokeKind::Static => "Expected static",
                InvokeKind::Virtual => "Expecting non-static",
                InvokeKind::Special | InvokeKind::Interface => "Expected instance not static",
            };
            return Err(self.incompatible(format!("{expected} method '{}'", method.external_name())));
        }
        match kind {
            InvokeKind::Static => Ok(Call::direct(method)),
            InvokeKind::Virtual => Ok(Call::by_receiver(method)),
            InvokeKind::Interface => {
                let call = Call::by_receiver(method);
                let is_checked = matches!(call.dispatch, Dispatch::Interface(_)) && method.class() == class;
                Ok(Call { receiver_must_implement: (!is_checked).then_some(class), ..call })
            }
            InvokeKind::Special if !method.is_constructor() => self.link_special(from, class, method),
            InvokeKind::Special if method.class() == class => Ok(Call::direct(method)),
            InvokeKind::Special => {
                let parameters = descriptor::external_parameters(method.descriptor());
                Err(self.fail(error::NO_SUCH_METHOD, format!("{class}: method 'void <init>({parameters})' not found")))
            }
        }
    }

    fn link_special(
        self,
        from: Option<&'static Class>,
        class: &'static Class,
        resolved: &'static Method,
    ) -> Result<Call> {
        let (name, descriptor) = (resolved.name(), resolved.descriptor());
        let described = || Method::external_name_of(class, name, descriptor);
        let start = match from.filter(|&from| from != class && !from.is_accessor()) {
            Some(from) if class.is_interface() && !from.interfaces.contains(&class) => {
                let method = described();
                let message =
                    format!("Interface method reference: '{method}', is in an indirect superinterface of {from}");
                return Err(self.incompatible(message));
            }
            Some(from) if !class.is_interface() && from.is_subtype_of(class) => {
                from.super_class.unwrap_or_else(|| classes::OBJECT.loaded())
            }
            _ => class,
        };
        let method = match lookup_in_classes(start, name, descriptor, |method| !method.is_static()) {
            Some(method) => method,
            None => {
                let mut defaults = start.maximally_specific_methods(name, descriptor);
                defaults.retain(|method| !method.is_abstract());
                if defaults.len() > 1 {
                    let names: Vec<_> = defaults.iter().map(|it| format!("{}.{name}", it.class().name())).collect();
                    return Err(self.incompatible(format!("Conflicting default methods: {}", names.join(" "))));
                }
                match defaults.first() {
                    Some(method) => method,
                    None if resolved.is_signature_polymorphic() => resolved,
                    None => return Err(self.fail(error::ABSTRACT_METHOD, format!("'{}'", described()))),
                }
            }
        };
        if method.is_abstract() {
            return Err(self.fail(error::ABSTRACT_METHOD, format!("'{}'", described())));
        }
        // The verifier takes any object for an instance of an interface.
        Ok(Call { receiver_must_implement: from.filter(|from| from.is_interface()), ..Call::direct(method) })
    }

    #[cold]
    fn incompatible(self, message: String) -> Thrown {
        self.fail(error::INCOMPATIBLE_CLASS_CHANGE, message)
    }

    #[cold]
    fn deny(self, from: &Class, holder: &Class, flags: u16, member: String) -> Thrown {
        let Some(thread) = self.0 else { return Thrown };
        let words = [(access::ABSTRACT, "abstract "), (access::PROTECTED, "protected "), (access::PRIVATE, "private ")];
        let modifiers: String = words.iter().filter(|(flag, _)| flags & flag != 0).map(|(_, word)| *word).collect();
        let places = from.describe_places(holder);
        thread.throw(error::ILLEGAL_ACCESS, format!("class {from} tried to access {modifiers}{member} ({places})"))
    }
}

fn describe_loaders(from: &Class, holder: &Class) -> String {
    format!(
        "the class loader {} of the current class, {from}, and the class loader {} for",
        from.loader(),
        holder.loader()
    )
}
