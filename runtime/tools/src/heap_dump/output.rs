//! HPROF's framing: records, and the segments that hold the heap's own smaller ones. Numbers are big-endian.

use std::io::{self, BufWriter, Write};

use natives::system::clocks;

/// An object's id is its address.
pub(super) const ID_BYTES: usize = 8;
/// The most that one record can hold.
pub(super) const MAX_RECORD_BYTES: usize = u32::MAX as usize;
const SEGMENT_BYTES: usize = 1 << 20;

#[derive(Clone, Copy)]
pub(super) enum Record {
    Name = 0x01,
    LoadedClass = 0x02,
    Frame = 0x04,
    Trace = 0x05,
    Segment = 0x1C,
    End = 0x2C,
}

pub(super) struct Output<'a> {
    file: BufWriter<&'a mut dyn Write>,
    /// The body of the record that is being made.
    body: Vec<u8>,
    /// Whether that record is one large array, whose length has been written.
    is_streaming: bool,
}

impl<'a> Output<'a> {
    pub fn start(file: &'a mut dyn Write) -> io::Result<Output<'a>> {
        let mut output = Output { file: BufWriter::new(file), body: Vec::new(), is_streaming: false };
        output.bytes(b"JAVA PROFILE 1.0.2\0").u32(ID_BYTES as u32).u64(clocks::current_time_millis() as u64);
        output.write_body().map(|()| output)
    }

    pub fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        self.body.extend_from_slice(bytes);
        self
    }

    pub fn u8(&mut self, number: u8) -> &mut Self {
        self.bytes(&[number])
    }

    pub fn u16(&mut self, number: u16) -> &mut Self {
        self.bytes(&number.to_be_bytes())
    }

    pub fn u32(&mut self, number: u32) -> &mut Self {
        self.bytes(&number.to_be_bytes())
    }

    pub fn u64(&mut self, number: u64) -> &mut Self {
        self.bytes(&number.to_be_bytes())
    }

    fn write_header(&mut self, record: Record, length: usize) -> io::Result<()> {
        let microseconds = [0; 4];
        self.file.write_all(&[&[record as u8][..], &microseconds, &(length as u32).to_be_bytes()].concat())
    }

    fn write_body(&mut self) -> io::Result<()> {
        self.file.write_all(&self.body).map(|()| self.body.clear())
    }

    /// Makes a record of what has been added since the last.
    pub fn end(&mut self, record: Record) -> io::Result<()> {
        if !std::mem::take(&mut self.is_streaming) {
            self.write_header(record, self.body.len())?;
        }
        self.write_body()
    }

    /// Comes before each entry of a segment. The length must be exact if it is large, and then [`Self::spill`] is to be
    /// called as the entry is added.
    pub fn make_room(&mut self, length: usize) -> io::Result<&mut Self> {
        if self.is_streaming || (self.body.len() + length > SEGMENT_BYTES && !self.body.is_empty()) {
            self.end(Record::Segment)?;
        }
        if length > SEGMENT_BYTES {
            self.write_header(Record::Segment, length)?;
            self.is_streaming = true;
        }
        Ok(self)
    }

    pub fn spill(&mut self) -> io::Result<()> {
        if self.is_streaming && self.body.len() >= SEGMENT_BYTES { self.write_body() } else { Ok(()) }
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.end(Record::Segment)?;
        self.end(Record::End)?;
        self.file.flush()
    }
}
