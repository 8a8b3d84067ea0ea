//! Reading and checking the constant pool (JVMS 4.4).

use noak::reader::cpool::{self, Item, MethodKind};

use super::{Parser, Result, malformed, names, version};
use crate::pool::Tag;
use crate::reference_kind::*;
use crate::{Constant, ConstantPool, Name};

/// Copies `noak`'s pool, which the file says has `count` entries. Also returns the tag of a `Module` or `Package`
/// entry if there is one: which error that is depends on the class's flags.
pub(super) fn read(raw: &cpool::ConstantPool, count: u16, name: &Name) -> Result<(ConstantPool, Option<u8>)> {
    let (strings, text_bytes) = raw.iter().fold((0, 0), |(strings, bytes), item| match item {
        Item::Utf8(text) => (strings + 1, bytes + text.content.as_bytes().len()),
        _ => (strings, bytes),
    });
    let mut pool = ConstantPool::with_capacity(count.into(), strings, text_bytes);
    let mut module_tag = None;
    for item in raw.iter() {
        match item {
            Item::Utf8(c) => pool.push_utf8(c.content.as_bytes()),
            Item::Integer(c) => pool.push(Tag::Integer, c.value as u32),
            Item::Float(c) => pool.push(Tag::Float, c.value.to_bits()),
            Item::Long(c) => pool.push_wide(Tag::Long, c.value as u64),
            Item::Double(c) => pool.push_wide(Tag::Double, c.value.to_bits()),
            Item::Class(c) => pool.push_pair(Tag::Class, c.name.as_u16(), 0),
            Item::String(c) => pool.push_pair(Tag::String, c.string.as_u16(), 0),
            Item::FieldRef(c) => pool.push_pair(Tag::Field, c.class.as_u16(), c.name_and_type.as_u16()),
            Item::MethodRef(c) => pool.push_pair(Tag::Method, c.class.as_u16(), c.name_and_type.as_u16()),
            Item::InterfaceMethodRef(c) => {
                pool.push_pair(Tag::InterfaceMethod, c.class.as_u16(), c.name_and_type.as_u16());
            }
            Item::NameAndType(c) => pool.push_pair(Tag::NameAndType, c.name.as_u16(), c.descriptor.as_u16()),
            Item::MethodHandle(c) => {
                pool.push_pair(Tag::MethodHandle, kind_number(c.kind).into(), c.reference.as_u16())
            }
            Item::MethodType(c) => pool.push_pair(Tag::MethodType, c.descriptor.as_u16(), 0),
            Item::Dynamic(c) => pool.push_pair(Tag::Dynamic, c.bootstrap_method_attr, c.name_and_type.as_u16()),
            Item::InvokeDynamic(c) => {
                pool.push_pair(Tag::InvokeDynamic, c.bootstrap_method_attr, c.name_and_type.as_u16());
            }
            Item::Module(_) | Item::Package(_) => {
                module_tag.get_or_insert(if matches!(item, Item::Module(_)) { 19 } else { 20 });
                pool.push(Tag::Unusable, 0);
            }
        }
    }
    if pool.len() != usize::from(count) {
        // The last entry is a long or double with no room for its second half.
        return Err(malformed(format!("Invalid constant pool entry {} in class file {name}", count - 1)));
    }
    Ok((pool, module_tag))
}

fn kind_number(kind: MethodKind) -> u8 {
    match kind {
        MethodKind::GetField => GET_FIELD,
        MethodKind::GetStatic => GET_STATIC,
        MethodKind::PutField => PUT_FIELD,
        MethodKind::PutStatic => PUT_STATIC,
        MethodKind::InvokeVirtual => INVOKE_VIRTUAL,
        MethodKind::InvokeStatic => INVOKE_STATIC,
        MethodKind::InvokeSpecial => INVOKE_SPECIAL,
        MethodKind::NewInvokeSpecial => NEW_INVOKE_SPECIAL,
        MethodKind::InvokeInterface => INVOKE_INTERFACE,
    }
}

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
