//! The line tables of all the methods of a class, in one stream.
//!
//! ```text
//! class:  [pair(0, groups after the first), index], group*
//! index:  for each group but the first, its offset as four bytes
//! group:  one record of up to 16 methods; lines start again from 0
//! method: pair(entry count, step from the previous line to the first), pair(line step, bci step)*
//! ```
//!
//! A method without a table is `pair(0, 0)`. The steps serve a table that starts at bci 0 and never goes back, which is
//! what compilers write. Any other has [`IRREGULAR`] for a first step, and then its entries as they are.

use std::cell::RefCell;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use unsigned5::{CommonPairs, Reader, Transforms, Writer};

use crate::{StreamSizes, intact, step, take_step};

const USEFUL: Transforms = Transforms::PAIRS;
const METHODS_PER_GROUP: usize = 16;
/// These pairs, like those of the other streams, are the commonest in `java.base`.
static HEADS: CommonPairs =
    CommonPairs::new(5, &[0..1, 0..51, 2..23, 1..25, 2..17, 2..19, 2..16, 3..16, 3..15, 3..11, 3..11, 3..10]);
static STEPS: CommonPairs =
    CommonPairs::new(7, &[1..35, 1..37, 1..33, 0..0, 1..19, 3..21, 1..17, 2..13, 2..15, 3..4, 3..14, 3..4]);
/// Line steps within a method are taken from this far ahead, so that the commonest are the smallest.
const USUAL_LINE_STEP: u32 = 2;
/// A method mostly starts fewer than so many lines after the last one's end. Such a step stands for itself.
const NEAR_LINES: u32 = 64;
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
            [] => self.writer.push_common(&HEADS, 0, 0),
            [(0, _), ..] if entries.is_sorted_by_key(|&(bci, _)| bci) => self.push_regular(entries),
            _ => self.push_irregular(entries),
        }
    }

    fn push_regular(&mut self, entries: &[Entry]) {
        let (previous, first) = (std::mem::replace(&mut self.line, entries[0].1.into()), u32::from(entries[0].1));
        let near = first.checked_sub(previous).filter(|&lines| lines < NEAR_LINES);
        self.writer.push_common(&HEADS, entries.len() as u32, near.unwrap_or(NEAR_LINES + step(previous, first)));
        for (&(previous_bci, _), &(bci, line)) in entries.iter().zip(&entries[1..]) {
            let line_step = step(std::mem::replace(&mut self.line, line.into()) + USUAL_LINE_STEP, self.line);
            self.writer.push_common(&STEPS, line_step, u32::from(bci - previous_bci));
        }
    }

    fn push_irregular(&mut self, entries: &[Entry]) {
        self.writer.push_common(&HEADS, entries.len() as u32, IRREGULAR);
        for &(bci, line) in entries {
            self.writer.push(bci.into());
            self.writer.push(line.into());
        }
    }

    pub fn finish(self) -> LineTables {
        if !self.has_entries {
            return LineTables::default();
        }
        let mut head = Writer::new(self.transforms);
        if !self.index.is_empty() {
            head.push_common(&HEADS, 0, (self.index.len() / size_of::<u32>()) as u32);
        }
        let bytes = [head.finish(), self.index, self.writer.finish()].concat();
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
        let mut head = Reader::new(&self.bytes, 0, self.transforms);
        let (index, groups) = match head.read_common(&HEADS) {
            Ok((0, later_groups @ 1..)) => head.rest().split_at(later_groups as usize * size_of::<u32>()),
            _ => (&[][..], &*self.bytes),
        };
        let offset = match (method_index / METHODS_PER_GROUP).checked_sub(1) {
            Some(entry) => u32::from_le_bytes(*index.as_chunks().0.get(entry)?),
            None => 0,
        };
        let mut cursor = Cursor { reader: Reader::new(groups, offset as usize, self.transforms), line: 0 };
        for _ in 0..method_index % METHODS_PER_GROUP {
            cursor = cursor.unless_at_end()?;
            cursor.read_method(|_, _| {});
        }
        cursor.unless_at_end()
    }
}

/// The start of a method's table.
struct Cursor<'a> {
    reader: Reader<'a>,
    line: u32,
}

impl Cursor<'_> {
    fn unless_at_end(self) -> Option<Self> {
        (!self.reader.rest().is_empty()).then_some(self)
    }

    /// Gives each entry's bci and line to `visit`, and moves on to the next method.
    #[inline]
    fn read_method(&mut self, mut visit: impl FnMut(u32, u32)) {
        match intact(self.reader.read_common(&HEADS)) {
            (0, _) => {}
            (count, IRREGULAR) => {
                (0..count).for_each(|_| visit(intact(self.reader.read()), intact(self.reader.read())));
            }
            (count, first_step) => {
                let (mut bci, far) = (0, first_step.checked_sub(NEAR_LINES));
                self.line = far.map_or(self.line + first_step, |far| take_step(self.line, far));
                visit(bci, self.line);
                for _ in 1..count {
                    let (line_step, bci_step) = intact(self.reader.read_common(&STEPS));
                    (bci, self.line) = (bci + bci_step, take_step(self.line + USUAL_LINE_STEP, line_step));
                    visit(bci, self.line);
                }
            }
        }
    }
}
