//! Streams of 32-bit tokens in the UNSIGNED5 encoding, with two optional transforms.
//!
//! - **UNSIGNED5** ([`encode`], [`decode`]) spends one to five bytes on a token, and never the byte 0.
//! - **Int pairing** ([`Writer::push_pair`]) joins a short token and its neighbour in one. With [`CommonPairs`], a
//!   format says which pairs get the tokens of one byte.
//! - **Zero suppression** ([`Writer::begin_sparse`]) replaces the zero tokens of a record with commands.
//!
//! A stream is a series of records. It does not describe itself: the [`Reader`] makes the calls that the
//! [`Writer`] made, under the same [`Transforms`].
//!
//! Invariants: a transformed stream is still a series of UNSIGNED5 tokens; no state crosses the edge of a record,
//! so a reader can start at any; a reader never allocates, and answers damaged input with an [`Error`].

#![forbid(unsafe_code)]

mod common;
mod reader;
mod token;
mod writer;
mod zeros;

pub use common::CommonPairs;
pub use reader::Reader;
pub use token::{Error, MAX_TOKEN_BYTES, decode, encode, encoded_len, unzigzag, zigzag};
pub use writer::{TokenCounts, Writer};
pub use zeros::{MASK_TOKENS, MAX_ZERO_RUN};

/// Which transforms a stream uses, or may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Transforms {
    pub suppress_zeros: bool,
    pub pair_ints: bool,
}

impl Transforms {
    pub const NONE: Self = Self { suppress_zeros: false, pair_ints: false };
    pub const ZEROS: Self = Self { suppress_zeros: true, pair_ints: false };
    pub const PAIRS: Self = Self { suppress_zeros: false, pair_ints: true };
    pub const BOTH: Self = Self { suppress_zeros: true, pair_ints: true };

    /// The transforms that are in both sets.
    pub const fn and(self, other: Self) -> Self {
        Self {
            suppress_zeros: self.suppress_zeros && other.suppress_zeros,
            pair_ints: self.pair_ints && other.pair_ints,
        }
    }
}

impl Default for Transforms {
    fn default() -> Self {
        Self::BOTH
    }
}

/// How many low bits of a paired token hold its short half.
#[derive(Clone, Copy, Debug)]
pub struct PairBits {
    low: u32,
    /// How much may be added to any paired token.
    headroom: u32,
}

impl PairBits {
    /// # Panics
    /// Unless `bits` is from 1 to 16.
    pub const fn new(bits: u32) -> Self {
        assert!(bits >= 1 && bits <= 16);
        Self { low: bits, headroom: 1 }
    }

    /// The low bits that announce a short half in a token of its own.
    const fn short_escape(self) -> u32 {
        (1 << self.low) - 1
    }

    /// The high bits that announce a long half in a token of its own.
    const fn long_escape(self) -> u32 {
        (u32::MAX >> self.low) - self.headroom
    }
}
