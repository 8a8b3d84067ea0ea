//! Comparing, searching, hashing and recoding the bytes of strings, which hold Latin-1 (`u8`) or UTF-16 (`u16`).

use std::arch::x86_64::*;

use bstr::ByteSlice;
use vm::Effect::{Reads, Writes};
use vm::Type::{Byte, Char};

use super::arrays::{equal_bytes, first_difference, hash, mismatch};
use super::units::{Output, Unit, Units};
use super::{Kernels, between, bulk, first_failing, kernels, search, span};

pub(super) const KERNELS: &[Kernels] = kernels! {
    "java/lang/StringLatin1" {
        "equals([B[B)Z": Reads => equal_bytes(a b),
        "compareTo([B[B)I": Reads => compare::<u8>(a b),
        "compareToUTF16([B[B)I": Reads => compare_mixed::<u8, u16>(a b),
        "hashCode([B)I": Reads => hash_string::<u8>(a),
        "indexOfChar([BIII)I": Reads => find_byte(a b c d),
        "indexOf([B[B)I": Reads => find_bytes(a b),
        "indexOf([BI[BII)I": Reads => find_bytes_from(a b c d e),
        "inflate([BI[CII)V": Writes(Char) => inflate(a b c d e),
        "inflate([BI[BII)V": Writes(Byte) => inflate(a b c d e),
    }
    "java/lang/StringUTF16" {
        "equals([B[B)Z": Reads => equal_bytes(a b),
        "compareTo([B[B)I": Reads => compare::<u16>(a b),
        "compareToLatin1([B[B)I": Reads => compare_mixed::<u16, u8>(a b),
        "hashCode([B)I": Reads => hash_string::<u16>(a),
        "indexOfChar([BIII)I": Reads => find_char(a b c d),
        "compress([CI[BII)I": Writes(Byte) => compress(a b c d e),
        "compress([BI[BII)I": Writes(Byte) => compress(a b c d e),
        "getChars([BII[CI)V": Writes(Char) => copy_chars(a b c d e),
    }
    "java/lang/StringCoding" {
        "hasNegatives([BII)Z": Reads => has_negatives(a b c),
        "countPositives([BII)I": Reads => count_positives(a b c),
        "implEncodeISOArray([BI[BII)I": Writes(Byte) => encode_latin1(a b c d e),
        "implEncodeAsciiArray([CI[BII)I": Writes(Byte) => encode_ascii(a b c d e),
    }
    "sun/nio/cs/ISO_8859_1$Encoder" {
        "implEncodeISOArray([CI[BII)I": Writes(Byte) => encode_latin1(a b c d e),
    }
};

/// How many occurrences of its first byte a search tries one by one.
const CHEAP_ATTEMPTS: usize = 8;

fn compare<T: Unit + Into<i32>>(a: Units, b: Units) -> Option<i32> {
    let common = a.get::<u8>().len().min(b.get::<u8>().len());
    Some(match first_difference(&a.get()[..common], &b.get()[..common])?.map(|at| at / size_of::<T>()) {
        Some(at) => a.get::<T>()[at].into() - b.get::<T>()[at].into(),
        None => a.get::<T>().len() as i32 - b.get::<T>().len() as i32,
    })
}

fn compare_mixed<T: Unit + Into<u16>, U: Unit + Into<u16>>(a: Units, b: Units) -> Option<i32> {
    const ROW: usize = 16;
    let (a, b) = (a.get::<T>(), b.get::<U>());
    let difference = |(&a, &b): (&T, &U)| i32::from(a.into()) - i32::from(b.into());
    let is_same =
        |(a, b): &(&[T; ROW], &[U; ROW])| a.iter().zip(*b).fold(0, |all, (&a, &b)| all | (a.into() ^ b.into())) == 0;
    let same =
        ROW * bulk!(a.len().min(b.len()), a.as_chunks().0.iter().zip(b.as_chunks().0).take_while(is_same).count());
    // Another thread cannot change a string, so the next row decides.
    let first = a[same..].iter().zip(&b[same..]).map(difference).find(|&difference| difference != 0);
    Some(first.unwrap_or(a.len() as i32 - b.len() as i32))
}

fn hash_string<T: Unit + Into<i32>>(value: Units) -> Option<i32> {
    hash::<T>(0, value.get())
}

fn position(start: i32, found: Option<usize>) -> i32 {
    found.map_or(-1, |found| start + found as i32)
}

/// Short text is not worth the call of a search that chooses its vectors.
#[inline(always)]
fn first_of(text: &[u8], wanted: u8) -> Option<usize> {
    let in_vector = |vector: &[u8; 16]| {
        // SAFETY: the load is within the slice, and every x86-64 has SSE2.
        let found = unsafe {
            _mm_movemask_epi8(_mm_cmpeq_epi8(_mm_loadu_si128(vector.as_ptr().cast()), _mm_set1_epi8(wanted as i8)))
        };
        (found != 0).then(|| found.trailing_zeros() as usize)
    };
    let (Some(first), Some(last)) = (text.first_chunk(), text.last_chunk()) else {
        return text.iter().position(|&byte| byte == wanted);
    };
    in_vector(first).or_else(|| match text.len() {
        ..=32 => in_vector(last).map(|at| text.len() - last.len() + at),
        _ => text.find_byte(wanted),
    })
}

fn find_byte(value: Units, wanted: i32, start: i32, end: i32) -> Option<i32> {
    let text = value.get().get(between(start, end.max(start)))?;
    Some(position(start, search!(text.len(), |end| first_of(&text[..end], wanted as u8))))
}

fn find_char(value: Units, wanted: i32, start: i32, end: i32) -> Option<i32> {
    let text = value.get::<u16>().get(between(start, end))?;
    let Ok(wanted) = u16::try_from(wanted) else { return Some(-1) };
    Some(position(start, search!(text.len(), |end| first_char(&text[..end], wanted))))
}

#[inline(always)]
fn first_char(text: &[u16], wanted: u16) -> Option<usize> {
    const ROW: usize = 64;

    #[target_feature(enable = "avx2")]
    fn rows_without(text: &[u16], wanted: u16) -> usize {
        let lacks_it = |row: &&[u16; ROW]| row.iter().fold(true, |all, &unit| all & (unit != wanted));
        text.as_chunks().0.iter().take_while(lacks_it).count()
    }

    let rows = match text.len() >= ROW && is_x86_feature_detected!("avx2") {
        // SAFETY: the processor has AVX2.
        true => unsafe { rows_without(text, wanted) },
        false => 0,
    };
    first_failing(&text[ROW * rows..], |unit| unit != wanted).map(|at| ROW * rows + at)
}

/// Tries a few places before it pays for setting up a search that is fast on any text.
fn find(text: &[u8], wanted: &[u8]) -> Option<usize> {
    let Some(&first) = wanted.first() else { return Some(0) };
    let (starts, mut at) = (&text[..(text.len() + 1).checked_sub(wanted.len())?], 0);
    for _ in 0..CHEAP_ATTEMPTS {
        at += first_of(&starts[at..], first)?;
        if mismatch(wanted, &text[at..]).is_none() {
            return Some(at);
        }
        at += 1;
    }
    text[at..].find(wanted).map(|found| at + found)
}

fn find_bytes(value: Units, wanted: Units) -> Option<i32> {
    let (text, wanted) = (value.get::<u8>(), wanted.get());
    Some(position(0, search!(text.len(), |end| find(&text[..end], wanted))))
}

fn find_bytes_from(value: Units, end: i32, wanted: Units, length: i32, start: i32) -> Option<i32> {
    let wanted = wanted.get::<u8>().get(span(0, length)).filter(|wanted| !wanted.is_empty())?;
    let text = value.get::<u8>().get(between(start, end))?;
    Some(position(start, search!(text.len(), |end| find(&text[..end], wanted))))
}

/// So many units of the input and of the output.
#[inline(always)]
fn ranges<'a, T: Unit, U: Unit>(
    (from, start): (Units, i32),
    (to, offset): (Output, i32),
    length: i32,
) -> Option<(&'a [T], &'a mut [U])> {
    let (from, to) = to.beside(from)?;
    Some((from.get(span(start, length))?, to.get_mut(span(offset, length))?))
}

fn inflate(from: Units, start: i32, to: Output, offset: i32, length: i32) -> Option<()> {
    let (from, to) = ranges::<u8, u16>((from, start), (to, offset), length)?;
    bulk!(from.len(), to.iter_mut().zip(from).for_each(|(to, &from)| *to = from.into()));
    Some(())
}

fn copy_chars(value: Units, start: i32, end: i32, to: Output, offset: i32) -> Option<()> {
    let (from, to) = ranges::<u16, u16>((value, start), (to, offset), end.checked_sub(start)?)?;
    bulk!(from.len(), to.copy_from_slice(from));
    Some(())
}

fn count_positives(bytes: Units, start: i32, length: i32) -> Option<i32> {
    #[inline(always)]
    fn first_negative(bytes: &[u8]) -> Option<usize> {
        if bytes.is_ascii() { None } else { first_failing(bytes, |byte| byte.is_ascii()) }
    }
    let bytes = bytes.get::<u8>().get(span(start, length))?;
    Some(search!(bytes.len(), |end| first_negative(&bytes[..end])).map_or(length, |at| at as i32))
}

fn has_negatives(bytes: Units, start: i32, length: i32) -> Option<bool> {
    let bytes = bytes.get::<u8>().get(span(start, length))?;
    Some(!bulk!(bytes.len(), bytes.is_ascii()))
}

/// Copies characters to bytes up to the first above `largest`, a power of two less one, and says where that is.
#[inline(always)]
fn narrow(from: &[u16], to: &mut [u8], largest: u16) -> Option<usize> {
    const ROW: usize = 8;
    let to = &mut to[..from.len()];
    let mut encode_row = |at: usize| {
        // SAFETY: the row is within both slices, and every x86-64 has SSE2.
        unsafe {
            let row = _mm_loadu_si128(from.as_ptr().add(at).cast());
            let excess = _mm_andnot_si128(_mm_set1_epi16(largest as i16), row);
            let fits = _mm_movemask_epi8(_mm_cmpeq_epi8(excess, _mm_setzero_si128())) == 0xFFFF;
            fits.then(|| _mm_storel_epi64(to.as_mut_ptr().add(at).cast(), _mm_packus_epi16(row, row))).is_some()
        }
    };
    let mut count = 0;
    while count + ROW <= from.len() && encode_row(count) {
        count += ROW;
    }
    // The last row overlaps the one before.
    if count > 0 && count + ROW > from.len() && encode_row(from.len() - ROW) {
        return None;
    }
    while count < from.len() && from[count] <= largest {
        to[count] = from[count] as u8;
        count += 1;
    }
    (count < from.len()).then_some(count)
}

/// Says how many characters it has copied.
#[inline(always)]
fn encode(from: Units, start: i32, to: Output, offset: i32, length: i32, largest: u16) -> Option<i32> {
    let (from, to) = ranges((from, start), (to, offset), length)?;
    Some(search!(from.len(), |end| narrow(&from[..end], to, largest)).map_or(length, |at| at as i32))
}

fn encode_latin1(from: Units, start: i32, to: Output, offset: i32, length: i32) -> Option<i32> {
    encode(from, start, to, offset, length, 0xFF)
}

fn encode_ascii(from: Units, start: i32, to: Output, offset: i32, length: i32) -> Option<i32> {
    encode(from, start, to, offset, length, 0x7F)
}

/// What it answers for text that does not fit differs even between updates of one JDK, so that is left to the library.
fn compress(from: Units, start: i32, to: Output, offset: i32, length: i32) -> Option<i32> {
    encode_latin1(from, start, to, offset, length).filter(|&count| count == length)
}
