//! The fields of a class, as one record in which each field is written against the one before it.
//!
//! ```text
//! table: field count, field*
//! field: pair(descriptor code, name step), pair(change of traits, offset step), [constant step], [signature step]
//! ```
//!
//! Neighbouring fields mostly have the same flags and often the same type, and compilers number the constant pool
//! in the order of the fields, so most of these are zero or small.

use unsigned5::{PairBits, Reader, TokenCounts, Transforms, Writer};

use crate::{StreamSizes, intact, step, take_step};

const USEFUL: Transforms = Transforms::PAIRS;
const DESCRIPTOR_BITS: PairBits = PairBits::new(2);
const TRAITS_BITS: PairBits = PairBits::new(1);

// Descriptor codes.
const SAME_DESCRIPTOR: u32 = 0;
const DESCRIPTOR_AFTER_NAME: u32 = 1;
const FIRST_EXPLICIT_DESCRIPTOR: u32 = 2;

// A field's traits are its access flags and these. The common ones are lowest, to keep the token short.
const HAS_CONSTANT: u32 = 1 << 0;
const HAS_SIGNATURE: u32 = 1 << 1;
const ACCESS_SHIFT: u32 = 2;
const STABLE: u32 = 1 << (ACCESS_SHIFT + u16::BITS);
const INJECTED: u32 = STABLE << 1;

/// One field. Names and attributes are constant pool indices, 0 for an attribute that is absent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FieldRecord {
    pub name: u16,
    pub descriptor: u16,
    pub access: u16,
    /// In the instance, or for a static field in the class's mirror.
    pub offset: u32,
    pub constant_value: u16,
    pub signature: u16,
    /// Annotated `@Stable`.
    pub stable: bool,
    /// Added by the VM, and hidden from reflection.
    pub injected: bool,
}

impl FieldRecord {
    fn traits(&self) -> u32 {
        let flag = |set: bool, bit: u32| if set { bit } else { 0 };
        u32::from(self.access) << ACCESS_SHIFT
            | flag(self.constant_value != 0, HAS_CONSTANT)
            | flag(self.signature != 0, HAS_SIGNATURE)
            | flag(self.stable, STABLE)
            | flag(self.injected, INJECTED)
    }
}

/// The packed fields of a class, in the order given.
#[derive(Clone, Debug, Default)]
pub struct FieldTable {
    bytes: Box<[u8]>,
    transforms: Transforms,
}

impl FieldTable {
    pub fn pack(fields: &[FieldRecord], permitted: Transforms) -> Self {
        let transforms = permitted.and(USEFUL);
        Self { bytes: encode(fields, transforms).0.into(), transforms }
    }

    pub fn iter(&self) -> Fields<'_> {
        let mut reader = Reader::new(&self.bytes, 0, self.transforms);
        let remaining = if self.is_empty() { 0 } else { intact(reader.read()) as usize };
        reader.begin_sparse();
        Fields { reader, remaining, previous: FieldRecord::default(), traits: 0 }
    }

    pub fn len(&self) -> usize {
        self.iter().len()
    }

    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    pub fn sizes(&self) -> StreamSizes {
        let fields: Vec<_> = self.iter().collect();
        StreamSizes::measure(self.bytes.len(), |transforms| {
            let (bytes, counts) = encode(&fields, transforms);
            (bytes.len(), counts)
        })
    }
}

fn encode(fields: &[FieldRecord], transforms: Transforms) -> (Vec<u8>, TokenCounts) {
    let mut writer = Writer::new(transforms);
    if !fields.is_empty() {
        writer.push(fields.len() as u32);
    }
    writer.begin_sparse();
    let mut previous = &FieldRecord::default();
    for field in fields {
        let name = u32::from(field.name);
        let descriptor = match u32::from(field.descriptor) {
            _ if field.descriptor == previous.descriptor => SAME_DESCRIPTOR,
            descriptor if descriptor == name + 1 => DESCRIPTOR_AFTER_NAME,
            descriptor => FIRST_EXPLICIT_DESCRIPTOR + descriptor,
        };
        writer.push_pair(DESCRIPTOR_BITS, descriptor, step(previous.name.into(), name));
        writer.push_pair(TRAITS_BITS, field.traits() ^ previous.traits(), step(previous.offset, field.offset));
        for attribute in [field.constant_value, field.signature].into_iter().filter(|&index| index != 0) {
            writer.push(step(name, attribute.into()));
        }
        previous = field;
    }
    let counts = writer.counts();
    (writer.finish(), counts)
}

/// The iterator of [`FieldTable::iter`].
#[derive(Clone, Debug)]
pub struct Fields<'a> {
    reader: Reader<'a>,
    remaining: usize,
    previous: FieldRecord,
    traits: u32,
}

impl Iterator for Fields<'_> {
    type Item = FieldRecord;

    #[inline]
    fn next(&mut self) -> Option<FieldRecord> {
        self.remaining = self.remaining.checked_sub(1)?;
        let (descriptor, name_step) = intact(self.reader.read_pair(DESCRIPTOR_BITS));
        let (change, offset_step) = intact(self.reader.read_pair(TRAITS_BITS));
        let name = take_step(self.previous.name.into(), name_step);
        self.traits ^= change;
        let traits = self.traits;
        let mut attribute =
            |bit| if traits & bit == 0 { 0 } else { take_step(name, intact(self.reader.read())) as u16 };
        self.previous = FieldRecord {
            name: name as u16,
            descriptor: match descriptor {
                SAME_DESCRIPTOR => self.previous.descriptor,
                DESCRIPTOR_AFTER_NAME => name as u16 + 1,
                explicit => (explicit - FIRST_EXPLICIT_DESCRIPTOR) as u16,
            },
            access: (traits >> ACCESS_SHIFT) as u16,
            offset: take_step(self.previous.offset, offset_step),
            constant_value: attribute(HAS_CONSTANT),
            signature: attribute(HAS_SIGNATURE),
            stable: traits & STABLE != 0,
            injected: traits & INJECTED != 0,
        };
        Some(self.previous)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.remaining, Some(self.remaining))
    }
}

impl ExactSizeIterator for Fields<'_> {}
