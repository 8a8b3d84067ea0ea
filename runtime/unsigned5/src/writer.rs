//! Writing tokens and pairs, applying the transforms on the way.

use crate::token::encode;
use crate::{CommonPairs, PairBits, Transforms, zeros};

/// How many tokens a stream holds after pairing and before zero suppression.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TokenCounts {
    pub all: usize,
    pub zero: usize,
}

/// Builds a stream, record by record.
#[derive(Debug)]
pub struct Writer {
    transforms: Transforms,
    bytes: Vec<u8>,
    /// Whether tokens go to `held` until the record ends.
    holding: bool,
    held: Vec<u32>,
    counts: TokenCounts,
}

impl Writer {
    pub fn new(transforms: Transforms) -> Self {
        Self { transforms, bytes: Vec::new(), holding: false, held: Vec::new(), counts: TokenCounts::default() }
    }

    #[inline]
    pub fn push(&mut self, token: u32) {
        self.counts.all += 1;
        self.counts.zero += usize::from(token == 0);
        if self.holding {
            self.held.push(token);
        } else {
            encode(token, &mut self.bytes);
        }
    }

    /// Writes two tokens, as `long << bits | short` if pairing is on. A half that does not fit is an escape
    /// there, and what remains of it follows in a token of its own.
    pub fn push_pair(&mut self, bits: PairBits, short: u32, long: u32) {
        self.push_raised_pair(bits, short, long, 0);
    }

    /// Like [`Writer::push_pair`], with the numbering of `common`.
    pub fn push_common(&mut self, common: &CommonPairs, short: u32, long: u32) {
        match common.token_of(short, long) {
            _ if !self.transforms.pair_ints => self.push_pair(common.bits, short, long),
            Some(token) => self.push(token),
            None => self.push_raised_pair(common.bits, short, long, common.count),
        }
    }

    /// Adds `raise` to the pair's first token.
    #[inline]
    fn push_raised_pair(&mut self, bits: PairBits, short: u32, long: u32, raise: u32) {
        if !self.transforms.pair_ints {
            self.push(short + raise);
            return self.push(long);
        }
        self.push((long.min(bits.long_escape()) << bits.low | short.min(bits.short_escape())) + raise);
        for (half, escape) in [(short, bits.short_escape()), (long, bits.long_escape())] {
            if let Some(rest) = half.checked_sub(escape) {
                self.push(rest);
            }
        }
    }

    /// Writes a pair of a tag, which must not be 0, and its operand; or, for `None`, the lone token 0.
    pub fn push_tagged(&mut self, bits: PairBits, tagged: Option<(u32, u32)>) {
        match tagged {
            Some((tag, operand)) => {
                self.push_raised_pair(bits, tag.checked_sub(1).expect("tag 0 stands for none"), operand, 1);
            }
            None => self.push(0),
        }
    }

    /// Suppresses zeros, if that transform is on, from here to the end of the record. It costs one byte at worst.
    /// A record has at most one such part.
    pub fn begin_sparse(&mut self) {
        self.holding = self.transforms.suppress_zeros;
    }

    /// Ends the current record, if any, and returns the offset at which a reader finds the next.
    pub fn begin_record(&mut self) -> usize {
        if self.holding {
            zeros::suppress(&self.held, &mut self.bytes);
            self.held.clear();
            self.holding = false;
        }
        self.bytes.len()
    }

    pub fn counts(&self) -> TokenCounts {
        self.counts
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.begin_record();
        self.bytes
    }
}
