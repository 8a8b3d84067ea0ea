//! The syntax of names (JVMS 4.2) and descriptors (JVMS 4.3).

use bstr::ByteSlice;

use super::{FormatError, Parser, Result, malformed, version};
use crate::{Name, descriptor};

/// Looks at every byte, with no branch, which lets the compiler use vector instructions.
#[inline]
fn contains(name: &[u8], is_sought: impl Fn(u8) -> bool) -> bool {
    name.iter().fold(false, |found, &byte| found | is_sought(byte))
}

fn is_unqualified(name: &[u8]) -> bool {
    !name.is_empty() && !contains(name, |byte| (byte == b'.') | (byte == b';') | (byte == b'[') | (byte == b'/'))
}

fn is_binary_name(name: &[u8]) -> bool {
    let [first, rest @ ..] = name else { return false };
    let doubles_slash = name.iter().zip(rest).fold(false, |found, (&a, &b)| found | (a == b'/') & (b == b'/'));
    let has_empty_part = *first == b'/' || name.ends_with(b"/") || doubles_slash;
    !has_empty_part && !contains(name, |byte| (byte == b'.') | (byte == b';') | (byte == b'['))
}

/// What follows the field descriptor that `text` starts with, if it starts with one.
fn skip_field_descriptor(text: &[u8]) -> Option<&[u8]> {
    let dimensions = Some(descriptor::dimensions(text)).filter(|&count| count <= descriptor::MAX_DIMENSIONS)?;
    match &text[dimensions..] {
        [b'Z' | b'B' | b'C' | b'S' | b'I' | b'J' | b'F' | b'D', rest @ ..] => Some(rest),
        [b'L', rest @ ..] => {
            let end = rest.find_byte(b';')?;
            is_binary_name(&rest[..end]).then(|| &rest[end + 1..])
        }
        _ => None,
    }
}

pub fn is_field_descriptor(text: &[u8]) -> bool {
    skip_field_descriptor(text).is_some_and(<[u8]>::is_empty)
}

pub fn is_method_descriptor(text: &[u8]) -> bool {
    let Some(mut rest) = text.strip_prefix(b"(") else { return false };
    while let Some(others) = skip_field_descriptor(rest) {
        rest = others;
    }
    rest.strip_prefix(b")").is_some_and(|result| result == b"V" || is_field_descriptor(result))
}

/// Whether a `Class` constant may have this name: `java/lang/String` or `[I`.
pub fn is_class_name(name: &[u8]) -> bool {
    if name.starts_with(b"[") { is_field_descriptor(name) } else { is_binary_name(name) }
}

impl Parser<'_> {
    pub(super) fn check_field_name(&self, name: &Name) -> Result<()> {
        if !is_unqualified(name) {
            return Err(malformed(format!("Illegal field name \"{name}\" in class {}", self.name)));
        }
        Ok(())
    }

    pub(super) fn check_field(&self, name: &Name, descriptor: &Name) -> Result<()> {
        self.check_field_name(name)?;
        if !is_field_descriptor(descriptor) {
            return Err(self.illegal_signature("Field", name, descriptor));
        }
        Ok(())
    }

    pub(super) fn check_method(&self, name: &Name, descriptor: &Name) -> Result<()> {
        let is_initializer = name == "<init>" || name == "<clinit>";
        let is_ordinary = is_unqualified(name) && !contains(name, |byte| (byte == b'<') | (byte == b'>'));
        if !is_initializer && !is_ordinary {
            return Err(malformed(format!("Illegal method name \"{name}\" in class {}", self.name)));
        }
        let is_legal = is_method_descriptor(descriptor)
            && (!is_initializer || descriptor::result(descriptor) == "V")
            && (name != "<clinit>" || self.major < version::JAVA_7 || descriptor == "()V");
        if !is_legal {
            return Err(self.illegal_signature("Method", name, descriptor));
        }
        Ok(())
    }

    pub(super) fn illegal_signature(&self, member: &str, name: &Name, descriptor: &Name) -> FormatError {
        malformed(format!("{member} \"{name}\" in class {} has illegal signature \"{descriptor}\"", self.name))
    }
}
