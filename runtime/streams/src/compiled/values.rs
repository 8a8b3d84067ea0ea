//! Where a Java value is at a safepoint, and lists of values that are written against another list.
//!
//! A value is `tagged(kind, operand)`. The lone token 0 repeats the value at the same index of the other list, and is
//! [`Value::Dead`] if there is none.

use smallvec::SmallVec;
use unsigned5::{PairBits, Reader, Writer, unzigzag, zigzag};

use crate::intact;

/// The most lists that a reader goes through for one value.
pub(super) const MAX_LAYERS: usize = 8;

const KIND_BITS: PairBits = PairBits::new(2);

// The first three kinds need no token of their own.
const REFERENCE: u32 = 1;
const SLOT: u32 = 2;
/// The operand is [`DEAD`], [`NULL`], or [`FIRST_CONSTANT`] plus a 16-bit constant.
const IMMEDIATE: u32 = 3;
const OBJECT: u32 = 4;
const REMOVED: u32 = 5;
const INT_CONSTANT: u32 = 6;
/// The operand is the low half; the high half follows.
const WIDE_CONSTANT: u32 = 7;

const DEAD: u32 = 0;
const NULL: u32 = 1;
const FIRST_CONSTANT: u32 = 2;

/// The content of a local, an operand stack entry, or a removed object's field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    /// Never read again. Also the second half of a long or double.
    Dead,
    /// A reference in this frame slot.
    Reference(u32),
    /// A primitive in this frame slot.
    Slot(u32),
    /// A primitive's bits. Those that fit an `i32` are cheapest, so sign-extend an int or a float.
    Constant(i64),
    Null,
    /// An index into the compiled method's constant objects.
    Object(u32),
    /// An index into the safepoint's removed objects.
    Removed(u32),
}

/// A lock that a frame holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Monitor {
    pub object: Value,
    /// The compiled code did not take the lock, so deoptimization must.
    pub elided: bool,
}

impl Value {
    fn tagged(self) -> (u32, u32) {
        match self {
            Self::Dead => (IMMEDIATE, DEAD),
            Self::Null => (IMMEDIATE, NULL),
            Self::Reference(slot) => (REFERENCE, slot),
            Self::Slot(slot) => (SLOT, slot),
            Self::Object(index) => (OBJECT, index),
            Self::Removed(index) => (REMOVED, index),
            Self::Constant(bits) if i16::try_from(bits).is_ok() => (IMMEDIATE, FIRST_CONSTANT + zigzag(bits as i32)),
            Self::Constant(bits) if i32::try_from(bits).is_ok() => (INT_CONSTANT, zigzag(bits as i32)),
            Self::Constant(bits) => (WIDE_CONSTANT, bits as u32),
        }
    }

    /// About how many bytes it takes when it is not a repeat.
    pub(super) fn cost(self) -> usize {
        let (kind, operand) = self.tagged();
        unsigned5::encoded_len(operand.saturating_mul(4)) + usize::from(kind > IMMEDIATE)
    }

    pub(super) fn write(self, writer: &mut Writer, other: Value) {
        let tagged = (self != other).then(|| self.tagged());
        writer.push_tagged(KIND_BITS, tagged);
        if let (Self::Constant(bits), Some((WIDE_CONSTANT, _))) = (self, tagged) {
            writer.push(zigzag((bits >> 32) as i32));
        }
    }

    /// None for a repeat.
    pub(super) fn read(reader: &mut Reader<'_>) -> Option<Self> {
        Some(match intact(reader.read_tagged(KIND_BITS))? {
            (REFERENCE, slot) => Self::Reference(slot),
            (SLOT, slot) => Self::Slot(slot),
            (IMMEDIATE, DEAD) => Self::Dead,
            (IMMEDIATE, NULL) => Self::Null,
            (IMMEDIATE, token) => Self::Constant(unzigzag(token - FIRST_CONSTANT).into()),
            (OBJECT, index) => Self::Object(index),
            (REMOVED, index) => Self::Removed(index),
            (INT_CONSTANT, token) => Self::Constant(unzigzag(token).into()),
            (WIDE_CONSTANT, low) => Self::Constant(i64::from(unzigzag(intact(reader.read()))) << 32 | i64::from(low)),
            (kind, _) => panic!("damaged metadata: a value of kind {kind}"),
        })
    }
}

/// Each value of `list`, with the one that the token 0 would stand for.
pub(super) fn against(list: &[Value], other: &[Value]) -> impl Iterator<Item = (Value, Value)> {
    list.iter().copied().zip(other.iter().copied().chain(std::iter::repeat(Value::Dead)))
}

/// A packed list of values.
#[derive(Clone, Debug, Default)]
pub struct Values<'a> {
    /// The list, then the one that it was written against, and so on: for each, a reader and how many values are left.
    layers: SmallVec<[(Reader<'a>, u32); MAX_LAYERS]>,
}

impl<'a> Values<'a> {
    /// Adds the next `len` values as the lowest layer, and steps `reader` over them.
    pub(super) fn add_layer(&mut self, reader: &mut Reader<'a>, len: u32) {
        self.layers.push((reader.clone(), len));
        for _ in 0..len {
            Value::read(reader);
        }
    }
}

impl Iterator for Values<'_> {
    type Item = Value;

    fn next(&mut self) -> Option<Value> {
        // What lies below a list that has ended does not show through it.
        let in_reach = self.layers.iter().take_while(|(_, left)| *left > 0).count();
        self.layers.truncate(in_reach);
        let mut topmost = None;
        for (reader, left) in &mut self.layers {
            *left -= 1;
            topmost = topmost.or(Value::read(reader));
        }
        (in_reach > 0).then_some(topmost.unwrap_or(Value::Dead))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let left = self.layers.first().map_or(0, |&(_, left)| left as usize);
        (left, Some(left))
    }
}

impl ExactSizeIterator for Values<'_> {}
