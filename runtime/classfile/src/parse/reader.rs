//! A cursor over big-endian bytes.

/// The input ended too soon.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Truncated;

#[derive(Clone)]
pub(crate) struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    pub fn new(bytes: &'a [u8]) -> Reader<'a> {
        Reader(bytes)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// How many bytes are left.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    #[inline]
    pub fn bytes(&mut self, count: usize) -> Result<&'a [u8], Truncated> {
        self.0.split_off(..count).ok_or(Truncated)
    }

    #[inline]
    fn array<const N: usize>(&mut self) -> Result<[u8; N], Truncated> {
        let (&array, rest) = self.0.split_first_chunk().ok_or(Truncated)?;
        self.0 = rest;
        Ok(array)
    }

    #[inline]
    pub fn u8(&mut self) -> Result<u8, Truncated> {
        self.array().map(u8::from_be_bytes)
    }

    #[inline]
    pub fn u16(&mut self) -> Result<u16, Truncated> {
        self.array().map(u16::from_be_bytes)
    }

    #[inline]
    pub fn u32(&mut self) -> Result<u32, Truncated> {
        self.array().map(u32::from_be_bytes)
    }

    /// `count` rows of `N` two-byte columns.
    pub fn rows<const N: usize>(
        &mut self,
        count: usize,
    ) -> Result<impl ExactSizeIterator<Item = [u16; N]> + Clone + use<'a, N>, Truncated> {
        let (cells, _) = self.bytes(2 * N * count)?.as_chunks::<2>();
        Ok(cells.as_chunks::<N>().0.iter().map(|row| row.map(u16::from_be_bytes)))
    }

    /// A two-byte count, and that many rows.
    pub fn table<const N: usize>(
        &mut self,
    ) -> Result<impl ExactSizeIterator<Item = [u16; N]> + Clone + use<'a, N>, Truncated> {
        let count = self.u16()?;
        self.rows(count.into())
    }
}
