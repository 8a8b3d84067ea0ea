//! Reading tokens and pairs, undoing the transforms on the way.

use crate::token::{Error, decode};
use crate::zeros::Plan;
use crate::{CommonPairs, PairBits, Transforms};

/// A position in a stream. Cloning it is cheap, and makes a bookmark.
#[derive(Clone, Debug)]
pub struct Reader<'a> {
    rest: &'a [u8],
    plan: Plan,
    transforms: Transforms,
}

impl<'a> Reader<'a> {
    /// Starts at the record that [`Writer::begin_record`](crate::Writer::begin_record) placed at `offset`.
    #[inline]
    pub fn new(stream: &'a [u8], offset: usize, transforms: Transforms) -> Self {
        Self { rest: stream.get(offset..).unwrap_or_default(), plan: Plan::VERBATIM, transforms }
    }

    #[inline(always)]
    pub fn read(&mut self) -> Result<u32, Error> {
        if self.plan != Plan::VERBATIM {
            if self.plan == Plan::SPENT {
                self.plan = Plan::of_command(decode(&mut self.rest)?)?;
            }
            if self.plan.take_zero() {
                return Ok(0);
            }
        }
        decode(&mut self.rest)
    }

    /// Reads what [`Writer::push_pair`](crate::Writer::push_pair) wrote: the short half, then the long.
    #[inline(always)]
    pub fn read_pair(&mut self, bits: PairBits) -> Result<(u32, u32), Error> {
        let first = self.read()?;
        self.complete_pair(bits, first)
    }

    /// Reads what [`Writer::push_common`](crate::Writer::push_common) wrote.
    #[inline(always)]
    pub fn read_common(&mut self, common: &CommonPairs) -> Result<(u32, u32), Error> {
        let first = self.read()?;
        match common.pair_of(first) {
            _ if !self.transforms.pair_ints => self.complete_pair(common.bits, first),
            Some(pair) => Ok(pair),
            None => self.complete_pair(common.bits, first - common.count),
        }
    }

    /// Reads what [`Writer::push_tagged`](crate::Writer::push_tagged) wrote.
    #[inline(always)]
    pub fn read_tagged(&mut self, bits: PairBits) -> Result<Option<(u32, u32)>, Error> {
        match self.read()? {
            0 => Ok(None),
            first => {
                let (lowered, operand) = self.complete_pair(bits, first - 1)?;
                Ok(Some((lowered.checked_add(1).ok_or(Error::Overflow)?, operand)))
            }
        }
    }

    /// Matches [`Writer::begin_sparse`](crate::Writer::begin_sparse).
    #[inline]
    pub fn begin_sparse(&mut self) {
        if self.transforms.suppress_zeros {
            self.plan = Plan::SPENT;
        }
    }

    /// Moves on to the next record, once all of the current one has been read.
    #[inline]
    pub fn begin_record(&mut self) {
        self.plan = Plan::VERBATIM;
    }

    /// The bytes not yet read.
    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }

    #[inline(always)]
    fn complete_pair(&mut self, bits: PairBits, first: u32) -> Result<(u32, u32), Error> {
        if !self.transforms.pair_ints {
            return Ok((first, self.read()?));
        }
        let short = self.complete_half(first & bits.short_escape(), bits.short_escape())?;
        Ok((short, self.complete_half(first >> bits.low, bits.long_escape())?))
    }

    #[inline(always)]
    fn complete_half(&mut self, half: u32, escape: u32) -> Result<u32, Error> {
        if half < escape { Ok(half) } else { self.read()?.checked_add(escape).ok_or(Error::Overflow) }
    }
}
