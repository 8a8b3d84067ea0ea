//! Checking the constant pool (JVMS 4.4).

use super::{Parser, Result, names, version};
use crate::pool::Tag;
use crate::reference_kind::*;
use crate::{Constant, Name};

/// `noak` lets some two-byte encodings of ASCII through; only zero may have one.
fn has_overlong_ascii(text: &[u8]) -> bool {
    !text.is_ascii() && text.windows(2).any(|pair| matches!(pair, [0xC0, 0x81..=0xBF] | [0xC1, _]))
}

impl Parser<'_> {
    pub(super) fn check_constants(&self) -> Result<()> {
        let indices = 1..self.pool.len() as u16;
        indices.clone().try_for_each(|index| self.check_links(index))?;
        indices.into_iter().try_for_each(|index| self.check_names(index))
    }

    /// Checks that the version has this kind of entry, and that the entries that it refers to are of the right kinds.
    fn check_links(&self, index: u16) -> Result<()> {
        let link = |target: u16, tag: Tag| {
            check!(self, self.pool.tag(target) == tag, "Invalid constant pool index {target}");
            Ok(())
        };
        let tag = self.pool.tag(index);
        let since = match tag {
            Tag::MethodHandle | Tag::MethodType | Tag::InvokeDynamic => version::JAVA_7,
            Tag::Dynamic => version::JAVA_11,
            _ => 0,
        };
        check!(self, !matches!(tag, Tag::Module | Tag::Package), "Unknown constant tag {}", tag as u8);
        check!(self, self.major >= since, "Class file version does not support constant tag {}", tag as u8);
        match self.pool.get(index) {
            Constant::Utf8 => {
                check!(self, !has_overlong_ascii(self.pool.utf8(index)), "Illegal UTF8 string in constant pool");
                Ok(())
            }
            Constant::Class { name: text }
            | Constant::String { utf8: text }
            | Constant::MethodType { descriptor: text } => link(text, Tag::Utf8),
            Constant::Field { class, name_and_type }
            | Constant::Method { class, name_and_type }
            | Constant::InterfaceMethod { class, name_and_type } => {
                link(class, Tag::Class)?;
                link(name_and_type, Tag::NameAndType)
            }
            Constant::NameAndType { name, descriptor } => {
                link(name, Tag::Utf8)?;
                link(descriptor, Tag::Utf8)
            }
            Constant::Dynamic { name_and_type, .. } | Constant::InvokeDynamic { name_and_type, .. } => {
                link(name_and_type, Tag::NameAndType)
            }
            Constant::MethodHandle { kind, reference } => {
                let on_interface = self.major >= version::JAVA_8 && self.pool.tag(reference) == Tag::InterfaceMethod;
                match kind {
                    GET_FIELD..=PUT_STATIC => link(reference, Tag::Field),
                    INVOKE_STATIC | INVOKE_SPECIAL if on_interface => Ok(()),
                    INVOKE_INTERFACE => link(reference, Tag::InterfaceMethod),
                    _ => link(reference, Tag::Method),
                }
            }
            _ => Ok(()),
        }
    }

    fn check_names(&self, index: u16) -> Result<()> {
        match self.pool.get(index) {
            Constant::Class { name } => {
                let name = self.pool.utf8(name);
                check!(self, names::is_class_name(name), "Illegal class name \"{name}\"");
            }
            Constant::NameAndType { .. } => match self.pool.name_and_type(index) {
                (name, descriptor) if descriptor.starts_with(b"(") => self.check_method(name, descriptor)?,
                (name, descriptor) => self.check_field(name, descriptor)?,
            },
            Constant::Field { .. } | Constant::Dynamic { .. } => {
                let (name, descriptor) = self.pool.name_and_type(index);
                if descriptor.starts_with(b"(") {
                    return Err(self.illegal_signature("Field", name, descriptor));
                }
            }
            entry @ (Constant::Method { .. } | Constant::InterfaceMethod { .. } | Constant::InvokeDynamic { .. }) => {
                let (name, descriptor) = self.pool.name_and_type(index);
                if !descriptor.starts_with(b"(") {
                    return Err(self.illegal_signature("Method", name, descriptor));
                }
                let names_initializer = matches!(entry, Constant::Method { .. }) && name == "<clinit>";
                check!(self, !names_initializer, "Bad method name at constant pool index {index}");
            }
            Constant::MethodHandle { kind: kind @ INVOKE_VIRTUAL..=INVOKE_INTERFACE, reference } => {
                let (name, _) = self.pool.name_and_type(reference);
                if kind == NEW_INVOKE_SPECIAL {
                    check!(self, name == "<init>", "Bad constructor name at constant pool index {index}");
                } else {
                    check!(self, !name.starts_with(b"<"), "Bad method name at constant pool index {index}");
                }
            }
            Constant::MethodType { descriptor } => {
                let descriptor = self.pool.utf8(descriptor);
                if !names::is_method_descriptor(descriptor) {
                    return Err(self.illegal_signature("Method", Name::new(""), descriptor));
                }
            }
            _ => {}
        }
        Ok(())
    }
}
