//! Where a Java value is at a safepoint: `tagged(kind, operand)`, and the lone token 0 for a dead one.

use unsigned5::{PairBits, Reader, Writer, unzigzag, zigzag};

use crate::intact;

const KIND_BITS: PairBits = PairBits::new(3);

const REFERENCE: u32 = 1;
const SLOT: u32 = 2;
const SMALL_CONSTANT: u32 = 3;
const NULL: u32 = 4;
const OBJECT: u32 = 5;
const REMOVED: u32 = 6;
/// The operand is the low half; the high half follows.
const WIDE_CONSTANT: u32 = 7;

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
    pub(super) fn write(self, writer: &mut Writer) {
        let mut tagged = |kind, operand| writer.push_tagged(KIND_BITS, Some((kind, operand)));
        match self {
            Self::Dead => writer.push_tagged(KIND_BITS, None),
            Self::Reference(slot) => tagged(REFERENCE, slot),
            Self::Slot(slot) => tagged(SLOT, slot),
            Self::Null => tagged(NULL, 0),
            Self::Object(index) => tagged(OBJECT, index),
            Self::Removed(index) => tagged(REMOVED, index),
            Self::Constant(bits) => match i32::try_from(bits) {
                Ok(small) => tagged(SMALL_CONSTANT, zigzag(small)),
                Err(_) => {
                    tagged(WIDE_CONSTANT, bits as u32);
                    writer.push(zigzag((bits >> 32) as i32));
                }
            },
        }
    }

    pub(super) fn read(reader: &mut Reader<'_>) -> Self {
        match intact(reader.read_tagged(KIND_BITS)) {
            None => Self::Dead,
            Some((REFERENCE, slot)) => Self::Reference(slot),
            Some((SLOT, slot)) => Self::Slot(slot),
            Some((SMALL_CONSTANT, token)) => Self::Constant(unzigzag(token).into()),
            Some((NULL, _)) => Self::Null,
            Some((OBJECT, index)) => Self::Object(index),
            Some((REMOVED, index)) => Self::Removed(index),
            Some((WIDE_CONSTANT, low)) => {
                Self::Constant(i64::from(unzigzag(intact(reader.read()))) << 32 | i64::from(low))
            }
            Some((kind, _)) => panic!("damaged metadata: a value of kind {kind}"),
        }
    }
}

/// A packed list of values.
#[derive(Clone, Debug)]
pub struct Values<'a> {
    reader: Reader<'a>,
    remaining: u32,
}

impl<'a> Values<'a> {
    /// The next `len` values, which `reader` steps over.
    pub(super) fn take_from(reader: &mut Reader<'a>, len: u32) -> Self {
        let values = Self { reader: reader.clone(), remaining: len };
        for _ in 0..len {
            Value::read(reader);
        }
        values
    }
}

impl Iterator for Values<'_> {
    type Item = Value;

    fn next(&mut self) -> Option<Value> {
        self.remaining = self.remaining.checked_sub(1)?;
        Some(Value::read(&mut self.reader))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.remaining as usize, Some(self.remaining as usize))
    }
}

impl ExactSizeIterator for Values<'_> {}
