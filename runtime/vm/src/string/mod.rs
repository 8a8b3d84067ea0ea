//! Java strings: making and reading them.

mod interning;

use std::borrow::Cow;
use std::ops::Range;

use classfile::mutf8;
pub(crate) use interning::Interned;
pub use interning::{all_interned, intern, intern_mutf8};

use crate::{Array, ObjRef, Result, Thread, allocate, classes, fields};

const LATIN1: u8 = 0;
const UTF16: u8 = 1;

/// A string's content as the library stores it. Latin-1 is used whenever it can be, so equal strings look the same.
#[derive(PartialEq, Eq, Hash)]
struct Content<'a> {
    coder: u8,
    bytes: Cow<'a, [u8]>,
}

impl Content<'_> {
    fn of(string: ObjRef) -> Self {
        Content { coder: fields::STRING_CODER.get(string), bytes: bytes_of(string).into() }
    }

    fn from_utf16(units: &[u16]) -> Self {
        match units.iter().all(|&unit| unit <= 0xFF) {
            true => Content { coder: LATIN1, bytes: units.iter().map(|&unit| unit as u8).collect() },
            false => Content { coder: UTF16, bytes: units.iter().flat_map(|unit| unit.to_ne_bytes()).collect() },
        }
    }

    fn from_mutf8(bytes: &[u8]) -> Content<'_> {
        match bytes.is_ascii() {
            true => Content { coder: LATIN1, bytes: bytes.into() },
            false => Content::from_utf16(&mutf8::to_utf16(bytes)),
        }
    }

    fn allocate(&self, thread: &Thread) -> Result<ObjRef> {
        wrap(thread, Array::<u8>::from_slice(thread, &self.bytes)?, self.coder)
    }
}

#[inline]
fn wrap(thread: &Thread, value: Array<u8>, coder: u8) -> Result<ObjRef> {
    let string = allocate::instance(thread, classes::STRING.load(thread)?)?;
    fields::STRING_VALUE.set(thread, string, Some(value.object()));
    fields::STRING_CODER.set(thread, string, coder);
    Ok(string)
}

/// The characters of a string, in place. Like an `ObjRef`, it pins them while it is in a local.
#[derive(Clone, Copy)]
pub enum Text<'a> {
    Latin1(&'a [u8]),
    Utf16(&'a [u16]),
}

impl Text<'_> {
    #[inline(always)]
    pub fn of(string: ObjRef) -> Self {
        match (fields::STRING_CODER.get(string), bytes_of(string)) {
            (LATIN1, bytes) => Text::Latin1(bytes),
            // SAFETY: any two bytes are a unit.
            (_, bytes) => Text::Utf16(unsafe { bytes.align_to().1 }),
        }
    }

    /// The number of UTF-16 units.
    #[inline]
    pub fn length(self) -> usize {
        match self {
            Text::Latin1(bytes) => bytes.len(),
            Text::Utf16(units) => units.len(),
        }
    }

    /// Some of the units, if it has them.
    pub fn get(self, range: Range<usize>) -> Option<Self> {
        match self {
            Text::Latin1(bytes) => bytes.get(range).map(Text::Latin1),
            Text::Utf16(units) => units.get(range).map(Text::Utf16),
        }
    }

    pub fn to_utf16(self) -> Vec<u16> {
        match self {
            Text::Latin1(bytes) => bytes.iter().map(|&byte| byte.into()).collect(),
            Text::Utf16(units) => units.to_vec(),
        }
    }

    pub fn to_mutf8(self) -> Vec<u8> {
        match self {
            Text::Latin1(bytes) if bytes.iter().all(|byte| (1..0x80).contains(byte)) => bytes.to_vec(),
            _ => mutf8::from_utf16(&self.to_utf16()),
        }
    }
}

#[inline(always)]
fn bytes_of<'a>(string: ObjRef) -> &'a [u8] {
    // SAFETY: the field is a `byte[]`.
    fields::STRING_VALUE.get(string).map_or(&[], |value| unsafe { Array::<u8>::of_unchecked(value) }.as_slice())
}

/// The length of a number in decimal, with its sign.
#[inline]
pub fn decimal_length(number: i64) -> usize {
    const POWERS: [u64; 20] = {
        let (mut powers, mut exponent) = ([1; 20], 1);
        while exponent < powers.len() {
            powers[exponent] = 10 * powers[exponent - 1];
            exponent += 1;
        }
        powers
    };
    // 1233 / 4096 is the logarithm of 2. Unlike `ilog10` this has no branch to mispredict.
    let magnitude = number.unsigned_abs() | 1;
    let estimate = ((magnitude.ilog2() as usize + 1) * 1233) >> 12;
    estimate + usize::from(magnitude >= POWERS[estimate]) + usize::from(number < 0)
}

/// Fills `into`, which has the number's [`decimal_length`].
#[inline]
pub fn write_decimal<T: From<u8>>(number: i64, into: &mut [T]) {
    let mut rest = number.unsigned_abs();
    for digit in into.iter_mut().rev() {
        *digit = (b'0' + (rest % 10) as u8).into();
        rest /= 10;
    }
    if number < 0 {
        into[0] = b'-'.into();
    }
}

/// A new string, whose characters `fill` writes.
#[inline]
pub fn fill_latin1(thread: &Thread, length: usize, fill: impl FnOnce(&mut [u8])) -> Result<ObjRef> {
    let value = Array::<u8>::zeroed(thread, length)?;
    // SAFETY: the array is new.
    fill(unsafe { value.as_mut_slice() });
    wrap(thread, value, LATIN1)
}

/// As [`fill_latin1`], for text of which at least one character is beyond Latin-1.
#[inline]
pub fn fill_utf16(thread: &Thread, length: usize, fill: impl FnOnce(&mut [u16])) -> Result<ObjRef> {
    let value = Array::<u8>::zeroed(thread, 2 * length)?;
    // SAFETY: the array is new, and any two bytes are a unit.
    fill(unsafe { value.as_mut_slice().align_to_mut().1 });
    wrap(thread, value, UTF16)
}

pub fn new(thread: &Thread, text: &str) -> Result<ObjRef> {
    match text.is_ascii() {
        true => from_mutf8(thread, text.as_bytes()),
        false => from_utf16(thread, &text.encode_utf16().collect::<Vec<_>>()),
    }
}

pub fn from_mutf8(thread: &Thread, bytes: &[u8]) -> Result<ObjRef> {
    thread.bulk(bytes.len(), || Content::from_mutf8(bytes)).allocate(thread)
}

pub fn from_utf16(thread: &Thread, units: &[u16]) -> Result<ObjRef> {
    thread.bulk(size_of_val(units), || Content::from_utf16(units)).allocate(thread)
}

/// The number of UTF-16 units.
pub fn length(string: ObjRef) -> usize {
    Text::of(string).length()
}

pub fn to_utf16(string: ObjRef) -> Vec<u16> {
    Text::of(string).to_utf16()
}

pub fn to_mutf8(string: ObjRef) -> Vec<u8> {
    Text::of(string).to_mutf8()
}

/// The text, with any lone surrogate replaced.
pub fn to_rust(string: ObjRef) -> String {
    String::from_utf16_lossy(&to_utf16(string))
}
