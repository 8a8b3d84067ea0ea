//! The line tables of all the methods of a class, in one stream.
//!
//! ```text
//! class:  method count, index, group*
//! index:  for each group but the first, its offset as four bytes
//! group:  one record of up to 16 methods; lines start again from 0
//! method: tagged(entry count, step from the previous line to the first), pair(line step, bci step)*
//! ```
//!
//! A method without a table is the lone token 0. The steps serve a table that starts at bci 0 and never goes back,
//! which is what compilers write. Any other has [`IRREGULAR`] for a first step, and then its entries as they are.

use std::cell::RefCell;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use unsigned5::{PairBits, Reader, Transforms, Writer};

use crate::{StreamSizes, intact, step, take_step};

const USEFUL: Transforms = Transforms::PAIRS;
const METHODS_PER_GROUP: usize = 16;
const COUNT_BITS: PairBits = PairBits::new(3);
const LINE_STEP_BITS: PairBits = PairBits::new(3);
/// Line steps are taken from this far ahead, so that the commonest get the smallest tokens.
const USUAL_LINE_STEP: u32 = 2;
/// Larger than any step between 16-bit lines.
const IRREGULAR: u32 = 1 << 18;

/// Each thread caches 2 to this power look-ups.
const RECENT_BITS: u32 = 9;
/// 2^64 over the golden ratio: a key's product with it has well mixed high bits.
const SPREAD: u64 = 0x9E37_79B9_7F4A_7C15;

thread_local! {
    /// Stack traces pass through the same calls over and over. A key is a table's serial, a method and a bci.
    static RECENT: RefCell<Vec<(u64, Option<u32>)>> = const { RefCell::new(Vec::new()) };
}

/// A bci and its line.
type Entry = (u16, u16);

/// Packs the tables of a class, method by method.
#[derive(Debug)]
pub struct LineTablesBuilder {
    transforms: Transforms,
    writer: Writer,
    index: Vec<u8>,
    methods: usize,
    line: u32,
    has_entries: bool,
}

impl LineTablesBuilder {
    pub fn new(permitted: Transforms) -> Self {
        Self::using(permitted.and(USEFUL))
    }

    fn using(transforms: Transforms) -> Self {
        Self { transforms, writer: Writer::new(transforms), index: Vec::new(), methods: 0, line: 0, has_entries: false }
    }

    /// Adds the next method's `(bci, line)` entries, in the class file's order; none if it has no table.
    pub fn push_method(&mut self, entries: &[Entry]) {
        if self.methods.is_multiple_of(METHODS_PER_GROUP) {
            let offset = self.writer.begin_record() as u32;
            if self.methods > 0 {
                self.index.extend(offset.to_le_bytes());
            }
            self.writer.begin_sparse();
            self.line = 0;
        }
        self.methods += 1;
        self.has_entries |= !entries.is_empty();
        match entries {
            [] => self.writer.push_tagged(COUNT_BITS, None),
            [(0, _), ..] if entries.is_sorted_by_key(|&(bci, _)| bci) => self.push_regular(entries),
            _ => self.push_irregular(entries),
        }
    }

    fn push_regular(&mut self, entries: &[Entry]) {
        let first_step = self.step_to(entries[0].1);
        self.writer.push_tagged(COUNT_BITS, Some((entries.len() as u32, first_step)));
        for (&(previous_bci, _), &(bci, line)) in entries.iter().zip(&entries[1..]) {
            let line_step = self.step_to(line);
            self.writer.push_pair(LINE_STEP_BITS, line_step, u32::from(bci - previous_bci));
        }
    }

    fn push_irregular(&mut self, entries: &[Entry]) {
        self.writer.push_tagged(COUNT_BITS, Some((entries.len() as u32, IRREGULAR)));
        for &(bci, line) in entries {
            self.writer.push(bci.into());
            self.writer.push(line.into());
        }
    }

    fn step_to(&mut self, line: u16) -> u32 {
        let previous = std::mem::replace(&mut self.line, line.into());
        step(previous + USUAL_LINE_STEP, self.line)
    }

    pub fn finish(self) -> LineTables {
        if !self.has_entries {
            return LineTables::default();
        }
        let groups = self.writer.finish();
        let mut bytes =
            Vec::with_capacity(unsigned5::encoded_len(self.methods as u32) + self.index.len() + groups.len());
        unsigned5::encode(self.methods as u32, &mut bytes);
        bytes.extend(self.index);
        bytes.extend(groups);
        static NEXT_SERIAL: AtomicU32 = AtomicU32::new(1);
        LineTables { bytes: bytes.into(), transforms: self.transforms, serial: NEXT_SERIAL.fetch_add(1, Relaxed) }
    }
}

/// The packed line tables of a class. Empty if no method has one.
#[derive(Clone, Debug, Default)]
pub struct LineTables {
    bytes: Box<[u8]>,
    transforms: Transforms,
    /// Unlike an address, it is not used again when the class is unloaded. Empty tables have 0.
    serial: u32,
}

impl LineTables {
    /// The line of `bci` in the class's `method_index`th method: that of the first entry at exactly this bci, or else
    /// of the last of the nearest entries before it.
    pub fn line(&self, method_index: usize, bci: u32) -> Option<u32> {
        let (Ok(method), Ok(short_bci)) = (u16::try_from(method_index), u16::try_from(bci)) else {
            return self.search(method_index, bci);
        };
        let key = u64::from(self.serial) << 32 | u64::from(method) << 16 | u64::from(short_bci);
        let cached = RECENT.try_with(|recent| {
            let mut recent = recent.borrow_mut();
            recent.resize(1 << RECENT_BITS, (0, None));
            let entry = &mut recent[(key.wrapping_mul(SPREAD) >> (u64::BITS - RECENT_BITS)) as usize];
            if entry.0 != key {
                *entry = (key, self.search(method_index, bci));
            }
            entry.1
        });
        cached.unwrap_or_else(|_| self.search(method_index, bci))
    }

    fn search(&self, method_index: usize, bci: u32) -> Option<u32> {
        let mut nearest: Option<(u32, u32)> = None;
        self.cursor_at(method_index)?.read_method(|start, line| {
            let better = nearest.is_none_or(|(best, _)| best <= start && best != bci);
            if start <= bci && better {
                nearest = Some((start, line));
            }
        });
        nearest.map(|(_, line)| line)
    }

    /// The `(bci, line)` entries of the class's `method_index`th method, in the class file's order.
    pub fn entries(&self, method_index: usize) -> Option<Vec<Entry>> {
        let mut entries = Vec::new();
        self.cursor_at(method_index)?.read_method(|bci, line| entries.push((bci as u16, line as u16)));
        Some(entries)
    }

    pub fn sizes(&self) -> StreamSizes {
        let methods: Vec<_> = (0..).map_while(|index| self.entries(index)).collect();
        StreamSizes::measure(self.bytes.len(), |transforms| {
            let mut builder = LineTablesBuilder::using(transforms);
            methods.iter().for_each(|entries| builder.push_method(entries));
            let counts = builder.writer.counts();
            (builder.finish().bytes.len(), counts)
        })
    }

    fn cursor_at(&self, method_index: usize) -> Option<Cursor<'_>> {
        let mut rest = &*self.bytes;
        let methods = if rest.is_empty() { 0 } else { intact(unsigned5::decode(&mut rest)) as usize };
        if method_index >= methods {
            return None;
        }
        let (index, groups) = rest.split_at((methods - 1) / METHODS_PER_GROUP * size_of::<u32>());
        let offset = (method_index / METHODS_PER_GROUP)
            .checked_sub(1)
            .map_or(0, |entry| u32::from_le_bytes(index.as_chunks().0[entry]));
        let mut cursor = Cursor { reader: Reader::new(groups, offset as usize, self.transforms), line: 0 };
        cursor.reader.begin_sparse();
        for _ in 0..method_index % METHODS_PER_GROUP {
            cursor.read_method(|_, _| {});
        }
        Some(cursor)
    }
}

/// The start of a method's table.
struct Cursor<'a> {
    reader: Reader<'a>,
    line: u32,
}

impl Cursor<'_> {
    /// Gives each entry's bci and line to `visit`, and moves on to the next method.
    #[inline]
    fn read_method(&mut self, mut visit: impl FnMut(u32, u32)) {
        match intact(self.reader.read_tagged(COUNT_BITS)) {
            None => {}
            Some((count, IRREGULAR)) => {
                (0..count).for_each(|_| visit(intact(self.reader.read()), intact(self.reader.read())));
            }
            Some((count, first_step)) => {
                let mut bci = 0;
                visit(bci, self.advance(first_step));
                for _ in 1..count {
                    let (line_step, bci_step) = intact(self.reader.read_pair(LINE_STEP_BITS));
                    bci += bci_step;
                    visit(bci, self.advance(line_step));
                }
            }
        }
    }

    #[inline]
    fn advance(&mut self, line_step: u32) -> u32 {
        self.line = take_step(self.line + USUAL_LINE_STEP, line_step);
        self.line
    }
}
