//! Which combinations of access flags are legal (JVMS 4.1, 4.5 and 4.6). Unassigned bits are dropped.

use super::{FormatError, FormatErrorKind, Parser, Result, malformed, version};
use crate::Name;
use crate::access::*;

pub(super) const CLASS: u16 = PUBLIC | FINAL | SUPER | INTERFACE | ABSTRACT | SYNTHETIC | ANNOTATION | ENUM;
pub(super) const INNER_CLASS: u16 = CLASS | PRIVATE | PROTECTED | STATIC;
const FIELD: u16 = VISIBILITY | STATIC | FINAL | VOLATILE | TRANSIENT | SYNTHETIC | ENUM;
const METHOD: u16 =
    VISIBILITY | STATIC | FINAL | SYNCHRONIZED | BRIDGE | VARARGS | NATIVE | ABSTRACT | STRICT | SYNTHETIC;

fn has_one_visibility_at_most(flags: u16) -> bool {
    (flags & VISIBILITY).count_ones() <= 1
}

impl Parser<'_> {
    /// `flags` if the class file is at least of version `major`, or else none.
    fn since(&self, major: u16, flags: u16) -> u16 {
        if self.major >= major { flags } else { 0 }
    }

    pub(super) fn class_flags(&self, raw: u16, assigned: u16) -> Result<u16> {
        if raw & self.since(version::JAVA_9, MODULE) != 0 {
            let message = format!("{} is not a class because access_flag ACC_MODULE is set", self.name);
            return Err(FormatError { kind: FormatErrorKind::NoClassDef, message });
        }
        let mut flags = raw & assigned;
        let is_legal = if flags & INTERFACE != 0 {
            if self.major < version::JAVA_6 {
                flags |= ABSTRACT;
            }
            flags & (ABSTRACT | FINAL | self.since(version::JAVA_5, SUPER | ENUM)) == ABSTRACT
        } else {
            flags & (ABSTRACT | FINAL) != ABSTRACT | FINAL && flags & self.since(version::JAVA_5, ANNOTATION) == 0
        };
        if self.checked && !is_legal {
            return Err(malformed(format!("Illegal class modifiers in class {}: 0x{flags:X}", self.name)));
        }
        Ok(flags)
    }

    pub(super) fn field_flags(&self, raw: u16) -> Result<u16> {
        let flags = raw & FIELD;
        let is_legal = if self.is_interface {
            let decided = FIELD & !(SYNTHETIC | ENUM) | self.since(version::JAVA_5, ENUM);
            flags & decided == PUBLIC | STATIC | FINAL
        } else {
            has_one_visibility_at_most(flags) && flags & (FINAL | VOLATILE) != FINAL | VOLATILE
        };
        if self.checked && !is_legal {
            return Err(malformed(format!("Illegal field modifiers in class {}: 0x{flags:X}", self.name)));
        }
        Ok(flags)
    }

    pub(super) fn method_flags(&self, raw: u16, name: &Name) -> Result<u16> {
        if name == "<clinit>" {
            check!(self, self.major < version::JAVA_7 || raw & STATIC != 0, "Method <clinit> is not static");
            return Ok(STATIC);
        }
        let flags = raw & METHOD;
        if self.checked && !self.are_legal_method_flags(flags, name == "<init>") {
            return Err(malformed(format!("Method {name} in class {} has illegal modifiers: 0x{raw:X}", self.name)));
        }
        Ok(flags)
    }

    fn are_legal_method_flags(&self, flags: u16, is_constructor: bool) -> bool {
        let lacks = |forbidden: u16| flags & forbidden == 0;
        let strict = if self.major < version::JAVA_17 { STRICT } else { 0 };
        if !self.is_interface {
            let forbidden = if is_constructor {
                STATIC | FINAL | SYNCHRONIZED | NATIVE | ABSTRACT | self.since(version::JAVA_5, BRIDGE)
            } else if lacks(ABSTRACT) {
                0
            } else {
                FINAL | NATIVE | PRIVATE | STATIC | self.since(version::JAVA_5, SYNCHRONIZED | strict)
            };
            has_one_visibility_at_most(flags) && lacks(forbidden)
        } else if self.major >= version::JAVA_8 {
            lacks(PUBLIC) != lacks(PRIVATE)
                && lacks(PROTECTED | FINAL | SYNCHRONIZED | NATIVE)
                && (lacks(ABSTRACT) || lacks(PRIVATE | STATIC | strict))
        } else {
            flags & (PUBLIC | ABSTRACT) == PUBLIC | ABSTRACT
                && lacks(STATIC | FINAL | NATIVE)
                && lacks(self.since(version::JAVA_5, PRIVATE | PROTECTED | SYNCHRONIZED | STRICT))
        }
    }
}
