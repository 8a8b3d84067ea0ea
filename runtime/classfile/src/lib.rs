//! Class files: reading, format checks, bytecode decoding and analysis, and verification.
//!
//! A class passes through three stages, and each may rely on the one before:
//!
//! 1. [`ClassFile::parse`] checks the format (JVMS 4.8). Afterwards every index in the result names a constant of
//!    the right kind and every descriptor is well formed, so the accessors here do not fail. The bytecode is still
//!    unchecked.
//! 2. [`ClassFile::simplify_old_code`] removes `jsr`, `ret` and the handlers of dead code from old classes.
//! 3. [`verify`] checks the bytecode (JVMS 4.9 and 4.10). Afterwards [`bytecode::decode`] does not fail, all that
//!    can be reached from a method's start or from a handler is type safe, and the [`analysis`] module applies.
//!
//! The JDK's own classes are trusted to meet the checks.

#![forbid(unsafe_code)]

pub mod access;
pub mod analysis;
pub mod bytecode;
mod class;
pub mod descriptor;
mod hints;
pub mod mutf8;
mod null_pointer;
mod parse;
mod pool;
pub mod rewrite;
mod subroutines;
mod verify;

pub use class::{
    Annotations, BootstrapMethod, ClassAttributes, ClassFile, Code, FieldInfo, Handler, InnerClass, LocalVariable,
    MethodBody, MethodExtras, MethodInfo, RecordComponent,
};
pub use descriptor::{Kind, Type};
pub use hints::Hints;
pub use null_pointer::null_pointer_message;
pub use parse::names::{is_class_name, is_field_descriptor, is_method_descriptor};
pub use parse::{FormatError, FormatErrorKind, MAX_CLASS_FILE_BYTES, ParseOptions, version};
pub use pool::{Constant, ConstantPool, MemberRef, Tag, reference_kind};
pub use verify::{Hierarchy, VerifyFailure, verify};

/// A name or descriptor, in modified UTF-8.
pub type Name = bstr::BStr;
