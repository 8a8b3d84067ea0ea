//! What the transforms save.

use std::ops::AddAssign;

use unsigned5::{TokenCounts, Transforms};

/// A stream's bytes, with its lengths, indexes and pools: as stored, and under each choice of transforms.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct StreamSizes {
    /// As stored.
    pub packed: usize,
    /// The same tokens with the same sharing, and no transform.
    pub plain: usize,
    pub zeros_only: usize,
    pub pairs_only: usize,
    pub both: usize,
    /// How many tokens the plain form has.
    pub tokens: usize,
    /// How many of those are zero.
    pub zero_tokens: usize,
}

impl StreamSizes {
    /// `encode` writes the stream again under the given transforms, and returns its bytes and tokens.
    pub(crate) fn measure(packed: usize, encode: impl Fn(Transforms) -> (usize, TokenCounts)) -> Self {
        let (plain, counts) = encode(Transforms::NONE);
        Self {
            packed,
            plain,
            zeros_only: encode(Transforms::ZEROS).0,
            pairs_only: encode(Transforms::PAIRS).0,
            both: encode(Transforms::BOTH).0,
            tokens: counts.all,
            zero_tokens: counts.zero,
        }
    }
}

impl AddAssign for StreamSizes {
    fn add_assign(&mut self, other: Self) {
        self.packed += other.packed;
        self.plain += other.plain;
        self.zeros_only += other.zeros_only;
        self.pairs_only += other.pairs_only;
        self.both += other.both;
        self.tokens += other.tokens;
        self.zero_tokens += other.zero_tokens;
    }
}
