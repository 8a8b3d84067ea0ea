//! Access control (JVMS 5.4.4).

use super::Resolver;
use crate::{Class, KnownClass, Result, Thread, Thrown, access, error};

static VIRTUAL_MACHINE_ERROR: KnownClass = KnownClass::new("java/lang/VirtualMachineError");

/// Whether `from` may name the class `to`.
pub fn can_access_class(from: &Class, to: &Class) -> bool {
    let to = to.innermost_element();
    let is_visible = || from.module() == to.module() || to.is_visible_to(from.module());
    to.is_primitive()
        || to.access & access::PUBLIC != 0 && is_visible()
        || from.is_in_package_of(to)
        || from.is_accessor()
}

/// Throws `IllegalAccessError` unless `from` may name the class `to`.
pub fn check_class_access(thread: &Thread, from: &Class, to: &Class) -> Result<()> {
    if can_access_class(from, to) {
        return Ok(());
    }
    let to = to.innermost_element();
    let message = match to.access & access::PUBLIC != 0 {
        true => to.explain_invisibility(&from.to_string(), from.module()),
        false => format!("failed to access class {to} from class {from} ({})", to.describe_places(from)),
    };
    Err(thread.throw(error::ILLEGAL_ACCESS, message))
}

/// The host of the class's nest. A class whose claim to a nest does not hold is its own host.
pub fn nest_host(thread: &Thread, class: &'static Class) -> Result<&'static Class> {
    Resolver(Some(thread)).nest_host(class)
}

impl Resolver<'_> {
    fn nest_host(self, class: &'static Class) -> Result<&'static Class> {
        if let Some(host) = class.nest_host.get() {
            return Ok(host);
        }
        let claim = class.file().map_or(0, |file| file.attributes.nest_host);
        if claim == 0 || class.is_hidden() {
            return Ok(class);
        }
        let host = match self.class(class.into(), claim) {
            Ok(host) if host.is_in_package_of(class) && lists_member(host, class) => host,
            Ok(_) => class,
            Err(Thrown) => {
                let thread = self.thread()?;
                if thread.exception().is_some_and(|error| VIRTUAL_MACHINE_ERROR.is_instance(error)) {
                    return Err(Thrown);
                }
                thread.take_exception();
                class
            }
        };
        Ok(class.nest_host.get_or_init(|| host))
    }

    /// Whether `from` may use a member with these `flags`, declared by `holder` and referred to through `named`.
    pub(super) fn can_access_member(
        self,
        from: &'static Class,
        named: &Class,
        holder: &'static Class,
        flags: u16,
    ) -> Result<bool> {
        if flags & access::PUBLIC != 0 || from == holder {
            return Ok(true);
        }
        let is_related = || named == holder || from.is_subtype_of(named) || named.is_subtype_of(from);
        let is_heir = || from.is_subtype_of(holder) && (flags & access::STATIC != 0 || is_related());
        let allowed = match flags & access::PRIVATE != 0 {
            true => from.is_in_package_of(holder) && self.nest_host(from)? == self.nest_host(holder)?,
            false => from.is_in_package_of(holder) || flags & access::PROTECTED != 0 && is_heir(),
        };
        Ok(allowed || from.is_accessor())
    }
}

fn lists_member(host: &Class, member: &Class) -> bool {
    let is_member = |&index: &u16| host.pool().class_name(index) == member.name();
    host.file().is_some_and(|file| file.attributes.nest_members.iter().any(is_member))
}
