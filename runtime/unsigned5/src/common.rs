//! Int pairing in which the commonest pairs, and no others, take one byte.

use std::ops::Range;

use crate::PairBits;
use crate::token::ONE_BYTE_VALUES;

const MAX_ROWS: usize = 32;

/// A numbering of pairs. The common ones come first, row by row, and the rest follow as `long << bits | short`.
#[derive(Debug)]
pub struct CommonPairs {
    /// By short half: the long halves that are common with it, and the token of the first.
    rows: [(Range<u8>, u8); MAX_ROWS],
    pairs: [(u8, u8); ONE_BYTE_VALUES as usize],
    pub(crate) count: u32,
    pub(crate) bits: PairBits,
}

impl CommonPairs {
    /// `rows` gives, for each short half from 0, the long halves that are common with it.
    ///
    /// # Panics
    /// If there are over 32 rows, or more pairs than a byte can name.
    pub const fn new(bits: u32, rows: &[Range<u8>]) -> Self {
        let bits = PairBits { headroom: ONE_BYTE_VALUES, ..PairBits::new(bits) };
        let mut common = Self { rows: [const { (0..0, 0) }; _], pairs: [(0, 0); _], count: 0, bits };
        let mut short = 0;
        while short < rows.len() {
            let Range { start: mut long, end } = rows[short];
            common.rows[short] = (long..end, common.count as u8);
            while long < end {
                common.pairs[common.count as usize] = (short as u8, long);
                (common.count, long) = (common.count + 1, long + 1);
            }
            short += 1;
        }
        common
    }

    #[inline]
    pub(crate) fn token_of(&self, short: u32, long: u32) -> Option<u32> {
        let ((longs, first), long) = (self.rows.get(short as usize)?, u8::try_from(long).ok()?);
        longs.contains(&long).then(|| u32::from(first + (long - longs.start)))
    }

    #[inline(always)]
    pub(crate) fn pair_of(&self, token: u32) -> Option<(u32, u32)> {
        self.pairs[..self.count as usize].get(token as usize).map(|&(short, long)| (short.into(), long.into()))
    }
}
