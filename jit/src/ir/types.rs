//! The types of values, and constants.

use super::{ClassRef, MethodRef, ObjectId, Storage};

/// The type of a value. Java's boolean, byte, char and short are `I32`, properly extended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Void,
    I32,
    I64,
    F32,
    F64,
    Ref,
    /// 128 bits. A frame state has one only as the contents of a removed array, until `passes::halves`.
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
    Zeros(Lanes),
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

impl Lanes {
    pub fn of(element: Storage) -> Option<Lanes> {
        Some(match element {
            Storage::I8 => Lanes::I8,
            Storage::I16 | Storage::U16 => Lanes::I16,
            Storage::I32 => Lanes::I32,
            Storage::I64 => Lanes::I64,
            Storage::F32 => Lanes::F32,
            Storage::F64 => Lanes::F64,
            _ => return None,
        })
    }

    pub fn count(self) -> u8 {
        match self {
            Lanes::I8 => 16,
            Lanes::I16 => 8,
            Lanes::I32 | Lanes::F32 => 4,
            Lanes::I64 | Lanes::F64 => 2,
        }
    }

    /// The type of one lane by itself.
    pub fn scalar(self) -> Type {
        match self {
            Lanes::I8 | Lanes::I16 | Lanes::I32 => Type::I32,
            Lanes::I64 => Type::I64,
            Lanes::F32 => Type::F32,
            Lanes::F64 => Type::F64,
        }
    }

    pub fn are_floats(self) -> bool {
        self.scalar().is_float()
    }

    pub fn as_integers(self) -> Lanes {
        match self {
            Lanes::F32 => Lanes::I32,
            Lanes::F64 => Lanes::I64,
            integers => integers,
        }
    }

    /// What holds a byte for each lane.
    pub fn as_booleans(self) -> Storage {
        if self == Lanes::I8 { Storage::Vector(self) } else { Storage::I64 }
    }
}

impl Constant {
    pub fn ty(self) -> Type {
        match self {
            Constant::I32(_) | Constant::Class(_) => Type::I32,
            Constant::I64(_) | Constant::ClassAddress(_) | Constant::Method(_) => Type::I64,
            Constant::F32(_) => Type::F32,
            Constant::F64(_) => Type::F64,
            Constant::Zeros(lanes) => Type::Vector(lanes),
            Constant::Null | Constant::Object(_) => Type::Ref,
        }
    }
}
