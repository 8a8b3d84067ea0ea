//! The types of values, and constants.

use super::{ClassRef, MethodRef, ObjectId};

/// The type of a value. Java's boolean, byte, char and short are `I32`, properly extended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Void,
    I32,
    I64,
    F32,
    F64,
    Ref,
    /// 128 bits. Never live across a safepoint, nor in a frame state.
    Vector(Lanes),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lanes {
    I8,
    I16,
    I32,
    I64,
    F32,
    F64,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Constant {
    I32(i32),
    I64(i64),
    /// The bits of a float.
    F32(u32),
    /// The bits of a double.
    F64(u64),
    Null,
    /// An object, which the collector may move: see [`super::Graph::objects`].
    Object(ObjectId),
    /// The id of a class, an `I32`.
    Class(ClassRef),
    /// The `&Class`, an `I64`.
    ClassAddress(ClassRef),
    /// The `&Method`, an `I64`.
    Method(MethodRef),
}

impl Type {
    pub fn is_float(self) -> bool {
        matches!(self, Type::F32 | Type::F64)
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Type::I32 | Type::I64)
    }

    /// The width of an integer type.
    pub fn bits(self) -> u32 {
        if self == Type::I32 { 32 } else { 64 }
    }

    /// Whether it takes two JVM slots.
    pub fn is_wide(self) -> bool {
        matches!(self, Type::I64 | Type::F64)
    }
}

impl Constant {
    pub fn ty(self) -> Type {
        match self {
            Constant::I32(_) | Constant::Class(_) => Type::I32,
            Constant::I64(_) | Constant::ClassAddress(_) | Constant::Method(_) => Type::I64,
            Constant::F32(_) => Type::F32,
            Constant::F64(_) => Type::F64,
            Constant::Null | Constant::Object(_) => Type::Ref,
        }
    }
}
