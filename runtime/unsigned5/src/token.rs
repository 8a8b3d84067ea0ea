//! One token: its value is the sum of `(byte[i] - 1) * 64^i`, ending at the first byte below 192 or at the fifth.

use std::fmt;

/// The most bytes that a token takes.
pub const MAX_TOKEN_BYTES: usize = 5;
/// Bytes from here up are followed by another.
const FIRST_HIGH_BYTE: u8 = 192;
/// How many values fit in one byte.
pub(crate) const ONE_BYTE_VALUES: u32 = FIRST_HIGH_BYTE as u32 - 1;
const BITS_PER_HIGH_BYTE: usize = 6;

/// Why a stream could not be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error {
    /// The bytes end before the token does.
    Truncated,
    /// The byte 0, which no writer produces.
    ZeroByte,
    /// A value beyond 32 bits.
    Overflow,
    /// A zero-suppression command that does not exist.
    UnknownCommand,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Truncated => "the stream ends inside a record",
            Self::ZeroByte => "the stream holds a zero byte",
            Self::Overflow => "a token exceeds 32 bits",
            Self::UnknownCommand => "unknown zero-suppression command",
        })
    }
}

impl std::error::Error for Error {}

/// Appends `value` to `bytes`.
#[inline]
pub fn encode(mut value: u32, bytes: &mut Vec<u8>) {
    for _ in 1..MAX_TOKEN_BYTES {
        let Some(excess) = value.checked_sub(ONE_BYTE_VALUES) else { break };
        bytes.push(FIRST_HIGH_BYTE + (excess % (1 << BITS_PER_HIGH_BYTE)) as u8);
        value = excess >> BITS_PER_HIGH_BYTE;
    }
    bytes.push(value as u8 + 1);
}

/// How many bytes [`encode`] appends for `value`.
pub fn encoded_len(mut value: u32) -> usize {
    let mut len = 1;
    while len < MAX_TOKEN_BYTES && value >= ONE_BYTE_VALUES {
        value = (value - ONE_BYTE_VALUES) >> BITS_PER_HIGH_BYTE;
        len += 1;
    }
    len
}

/// Takes one token off the front of `bytes`.
#[inline(always)]
pub fn decode(bytes: &mut &[u8]) -> Result<u32, Error> {
    let (value, len) = match **bytes {
        [first @ 1..FIRST_HIGH_BYTE, ..] => (u32::from(first) - 1, 1),
        [first @ FIRST_HIGH_BYTE..=u8::MAX, last @ 1..FIRST_HIGH_BYTE, ..] => {
            (u32::from(first) - 1 + ((u32::from(last) - 1) << BITS_PER_HIGH_BYTE), 2)
        }
        _ => decode_long(bytes)?,
    };
    *bytes = &bytes[len..];
    Ok(value)
}

#[cold]
fn decode_long(bytes: &[u8]) -> Result<(u32, usize), Error> {
    let mut sum = 0;
    for (index, &byte) in bytes.iter().enumerate() {
        let digit = byte.checked_sub(1).ok_or(Error::ZeroByte)?;
        sum += u64::from(digit) << (BITS_PER_HIGH_BYTE * index);
        if byte < FIRST_HIGH_BYTE || index + 1 == MAX_TOKEN_BYTES {
            return Ok((u32::try_from(sum).map_err(|_| Error::Overflow)?, index + 1));
        }
    }
    Err(Error::Truncated)
}

/// Maps 0, -1, 1, -2, ... to 0, 1, 2, 3, ..., so that small magnitudes make short tokens.
#[inline]
pub const fn zigzag(value: i32) -> u32 {
    ((value << 1) ^ (value >> 31)) as u32
}

/// The inverse of [`zigzag`].
#[inline]
pub const fn unzigzag(token: u32) -> i32 {
    (token >> 1) as i32 ^ -((token & 1) as i32)
}
