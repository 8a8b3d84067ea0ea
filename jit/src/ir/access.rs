//! How an operation reaches memory.

use super::{Lanes, Type};

/// How a value lies in memory. Narrow integers load as `I32`, and store its low bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Storage {
    I8,
    U8,
    I16,
    U16,
    I32,
    I64,
    F32,
    F64,
    /// A compressed reference of 32 bits, which loads and stores as a [`Type::Ref`].
    Ref,
    /// A reference of 64 bits outside the heap, such as a handle's slot. Never has barriers.
    WideRef,
    /// Not necessarily aligned.
    Vector(Lanes),
}

/// What an access may touch, for alias analysis. It means nothing to the back end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    /// The field that the class with this id declares at the access's offset.
    Field(u32),
    /// Such a field that only a constructor writes, so that a loaded value outlasts calls.
    Final(u32),
    /// An element of an array whose elements lie like this (`I8` for booleans too).
    Element(Storage),
    /// Memory that does not change once this code can see it.
    Immutable,
    /// Memory outside the heap, whose accesses are never merged or moved.
    Native,
    /// Anything. Such a load is never merged or moved, and such a store clobbers every location.
    Any,
}

/// A memory operand. Its inputs are `[base]` or `[base, index]`, and the address is
/// `base + offset + (index << shift)`. The base is a `Ref` (null counts as 0) or an `I64`. The
/// index is an `I64`, or an `I32` that is not negative.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub storage: Storage,
    pub location: Location,
    pub offset: i32,
    pub shift: u8,
    /// The access happens exactly once and in order with all others, as the compiler sees it
    /// (acquire or release). A volatile store is followed by an explicit [`Fence::Full`].
    pub ordered: bool,
}

/// The collector's barriers that an access of [`Storage::Ref`] needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Barriers {
    /// While marking, log the reference that is overwritten.
    pub pre: bool,
    /// Mark the card.
    pub post: bool,
}

/// A sequentially consistent update of any integer storage or `Ref`, with both barriers for a `Ref`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AtomicOp {
    /// `[address.., expected, new]`, giving the value found.
    CompareExchange,
    /// `[address.., new]`, giving the old value.
    Exchange,
    /// `[address.., addend]`, giving the old value.
    Add,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fence {
    /// Binds only the compiler: no access moves across it.
    Compiler,
    /// Also orders earlier stores before later loads in the processor.
    Full,
}

impl Storage {
    /// The type of a value loaded from it.
    pub fn ty(self) -> Type {
        match self {
            Storage::I8 | Storage::U8 | Storage::I16 | Storage::U16 | Storage::I32 => Type::I32,
            Storage::I64 => Type::I64,
            Storage::F32 => Type::F32,
            Storage::F64 => Type::F64,
            Storage::Ref | Storage::WideRef => Type::Ref,
            Storage::Vector(lanes) => Type::Vector(lanes),
        }
    }

    /// The base-2 logarithm of its size in bytes.
    pub fn shift(self) -> u8 {
        match self {
            Storage::I8 | Storage::U8 => 0,
            Storage::I16 | Storage::U16 => 1,
            Storage::I32 | Storage::F32 | Storage::Ref => 2,
            Storage::I64 | Storage::F64 | Storage::WideRef => 3,
            Storage::Vector(_) => 4,
        }
    }
}

impl Access {
    /// Unordered, with any index counted in bytes.
    pub fn plain(storage: Storage, location: Location, offset: usize) -> Access {
        Access { storage, location, offset: offset as i32, shift: 0, ordered: false }
    }

    /// An element of an array, by an index.
    pub fn element(storage: Storage) -> Access {
        Access { shift: storage.shift(), ..Access::plain(storage, Location::Element(storage), heap::ARRAY_DATA_OFFSET) }
    }
}

/// How a [`Location`] names a class. It never reaches the code.
#[expect(clippy::disallowed_fields, reason = "it is only compared")]
pub fn holder_id(class: &vm::Class) -> u32 {
    class.id.0
}

impl Barriers {
    pub const NONE: Barriers = Barriers { pre: false, post: false };
    pub const BOTH: Barriers = Barriers { pre: true, post: true };
}
