//! How programs and error messages name a class, and say where it comes from. The words are `java`'s.

use std::fmt;

use bstr::ByteSlice;
use classfile::descriptor::dotted;

use super::{Class, ClassKind};
use crate::Module;

impl Class {
    /// The name as `Class.getName` gives it, in modified UTF-8.
    pub fn external_name(&self) -> Vec<u8> {
        external_name(&self.name, self.innermost_element().is_hidden())
    }

    /// What error messages call it.
    pub(crate) fn external_kind(&self) -> &'static str {
        match self.kind {
            _ if self.is_interface() => "interface",
            ClassKind::Declared if !self.is_concrete() => "abstract class",
            _ => "class",
        }
    }

    /// As loader constraint errors say where a class comes from.
    pub(crate) fn describe_place_and_parent(&self) -> String {
        format!("{self} is in {}{}", self.module, self.loader.describe_parent())
    }

    /// As [`Class::describe_places`], with the loaders' parents.
    pub(crate) fn describe_places_and_parents(&self, other: &Class) -> String {
        format!("{}; {}", self.describe_place_and_parent(), other.describe_place_and_parent())
    }

    /// As error messages say where two classes come from.
    pub(crate) fn describe_places(&self, other: &Class) -> String {
        match std::ptr::eq(self.module, other.module) {
            true => format!("{self} and {other} are in {}", self.module),
            false => format!("{self} is in {}; {other} is in {}", self.module, other.module),
        }
    }

    /// The message for a class `user` of `module`, to which this public class is not visible.
    pub(crate) fn explain_invisibility(&self, user: &str, module: &Module) -> String {
        let (from, to) = (module.identify(), self.module.identify());
        let reason = match module.reads(self.module) {
            true => format!("{to} does not export {} to {from}", dotted(self.package())),
            false => format!("{from} does not read {to}"),
        };
        format!("class {user} (in {from}) cannot access class {self} (in {to}) because {reason}")
    }
}

pub(super) fn external_name(internal: &[u8], is_hidden: bool) -> Vec<u8> {
    let mut name = internal.replace("/", ".");
    if is_hidden && let Some(separator) = name.rfind_byte(b'+') {
        name[separator] = b'/';
    }
    name
}

/// The name as `Class.getName` gives it.
impl fmt::Display for Class {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&classfile::mutf8::to_string(&self.external_name()))
    }
}

impl fmt::Debug for Class {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}
