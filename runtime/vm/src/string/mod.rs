//! Java strings: making and reading them.

mod interning;

use std::borrow::Cow;
use std::ops::Range;

use classfile::mutf8;
pub(crate) use interning::Interned;
pub use interning::{intern, intern_mutf8};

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
        let bytes = fields::STRING_VALUE.get(string).map_or(&[][..], |value| Array::<u8>::of(value).as_slice());
        Content { coder: fields::STRING_CODER.get(string), bytes: bytes.into() }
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
        let Some(value) = fields::STRING_VALUE.get(string).map(Array::<u8>::of) else { return Text::Latin1(&[]) };
        if fields::STRING_CODER.get(string) == LATIN1 {
            Text::Latin1(value.as_slice())
        } else {
            Text::Utf16(units(value))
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
}

#[inline]
fn units<'a>(value: Array<u8>) -> &'a mut [u16] {
    // SAFETY: an array's elements are aligned, and any two bytes are a unit.
    unsafe { std::slice::from_raw_parts_mut(value.as_mut_slice().as_mut_ptr().cast(), value.len() / 2) }
}

/// The length of a number in decimal, with its sign.
#[inline]
pub fn decimal_length(number: i64) -> usize {
    number.unsigned_abs().checked_ilog10().unwrap_or(0) as usize + 1 + usize::from(number < 0)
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
    fill(value.as_mut_slice());
    wrap(thread, value, LATIN1)
}

/// As [`fill_latin1`], for text of which at least one character is beyond Latin-1.
#[inline]
pub fn fill_utf16(thread: &Thread, length: usize, fill: impl FnOnce(&mut [u16])) -> Result<ObjRef> {
    let value = Array::<u8>::zeroed(thread, 2 * length)?;
    fill(units(value));
    wrap(thread, value, UTF16)
}

pub fn new(thread: &Thread, text: &str) -> Result<ObjRef> {
    match text.is_ascii() {
        true => from_mutf8(thread, text.as_bytes()),
        false => from_utf16(thread, &text.encode_utf16().collect::<Vec<_>>()),
    }
}

pub fn from_mutf8(thread: &Thread, bytes: &[u8]) -> Result<ObjRef> {
    Content::from_mutf8(bytes).allocate(thread)
}

pub fn from_utf16(thread: &Thread, units: &[u16]) -> Result<ObjRef> {
    Content::from_utf16(units).allocate(thread)
}

/// The number of UTF-16 units.
pub fn length(string: ObjRef) -> usize {
    Text::of(string).length()
}

pub fn to_utf16(string: ObjRef) -> Vec<u16> {
    region_to_utf16(string, 0..length(string))
}

pub fn region_to_utf16(string: ObjRef, units: Range<usize>) -> Vec<u16> {
    let content = Content::of(string);
    match content.coder {
        LATIN1 => content.bytes[units].iter().map(|&byte| byte.into()).collect(),
        _ => content.bytes.as_chunks().0[units].iter().map(|&pair| u16::from_ne_bytes(pair)).collect(),
    }
}

pub fn to_mutf8(string: ObjRef) -> Vec<u8> {
    let content = Content::of(string);
    match content.coder == LATIN1 && content.bytes.iter().all(|byte| (1..0x80).contains(byte)) {
        true => content.bytes.into_owned(),
        false => mutf8::from_utf16(&to_utf16(string)),
    }
}

/// The text, with any lone surrogate replaced.
pub fn to_rust(string: ObjRef) -> String {
    String::from_utf16_lossy(&to_utf16(string))
}
