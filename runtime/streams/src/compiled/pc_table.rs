//! From a return address to its scope and its reference map.
//!
//! ```text
//! table: entry count, index, group*       (empty without safepoints)
//! index: for each group but the first, its first pc and its offset, four bytes each
//! group: one record of up to 16 entries, the first written against (that pc, 0, 0)
//! entry: pair(map step, pc step), pair(note count, scope step), note*
//! ```

use unsigned5::{PairBits, Reader, Transforms, Writer};

use super::{Encoded, Notes, Stream};
use crate::{intact, step, take_step};

pub(super) const USEFUL: Transforms = Transforms::PAIRS;
const ENTRIES_PER_GROUP: usize = 16;
const MAP_STEP_BITS: PairBits = PairBits::new(1);
const NOTE_COUNT_BITS: PairBits = PairBits::new(2);

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Entry {
    pub pc: u32,
    /// The offset of the innermost scope.
    pub scope: u32,
    /// The reference map's name in its pool.
    pub map: u32,
    pub notes: Notes,
}

/// A group's first pc in the high half, and its offset in the low.
type IndexEntry = [u8; 8];

#[inline]
fn split(entry: &IndexEntry) -> (u32, u32) {
    let both = u64::from_le_bytes(*entry);
    ((both >> 32) as u32, both as u32)
}

pub(super) fn encode(entries: impl ExactSizeIterator<Item = Entry>, transforms: Transforms) -> Encoded {
    let mut head = Vec::new();
    if entries.len() > 0 {
        unsigned5::encode(entries.len() as u32, &mut head);
    }
    let mut writer = Writer::new(transforms);
    let mut previous = Entry::default();
    for (number, entry) in entries.enumerate() {
        if number % ENTRIES_PER_GROUP == 0 {
            let offset = writer.begin_record() as u64;
            if number > 0 {
                head.extend((u64::from(entry.pc) << 32 | offset).to_le_bytes());
                previous = Entry { pc: entry.pc, ..Entry::default() };
            }
            writer.begin_sparse();
        }
        writer.push_pair(MAP_STEP_BITS, step(previous.map, entry.map), entry.pc - previous.pc);
        let count = entry.notes.iter().rposition(|&note| note != 0).map_or(0, |last| last + 1);
        writer.push_pair(NOTE_COUNT_BITS, count as u32, step(previous.scope, entry.scope));
        entry.notes[..count].iter().for_each(|&note| writer.push(note));
        previous = entry;
    }
    let groups = Encoded::from(writer);
    head.extend(groups.bytes);
    Encoded { bytes: head, counts: groups.counts }
}

#[derive(Clone, Copy)]
struct Table<'a> {
    len: usize,
    index: &'a [IndexEntry],
    groups: Stream<'a>,
}

impl<'a> Table<'a> {
    #[inline]
    fn open(stream: Stream<'a>) -> Self {
        let mut rest = stream.bytes;
        let len = if rest.is_empty() { 0 } else { intact(unsigned5::decode(&mut rest)) as usize };
        let (index, bytes) = rest.split_at(len.saturating_sub(1) / ENTRIES_PER_GROUP * size_of::<IndexEntry>());
        Self { len, index: index.as_chunks().0, groups: Stream { bytes, ..stream } }
    }

    #[inline]
    fn group(&self, number: usize) -> Cursor<'a> {
        let (pc, offset) = number.checked_sub(1).map_or((0, 0), |entry| split(&self.index[entry]));
        let mut reader = self.groups.reader_at(offset);
        reader.begin_sparse();
        Cursor { reader, entry: Entry { pc, ..Entry::default() } }
    }
}

struct Cursor<'a> {
    reader: Reader<'a>,
    entry: Entry,
}

impl Cursor<'_> {
    #[inline(always)]
    fn advance(&mut self) -> Entry {
        let (map_step, pc_step) = intact(self.reader.read_pair(MAP_STEP_BITS));
        let (count, scope_step) = intact(self.reader.read_pair(NOTE_COUNT_BITS));
        let mut note = |number| if number < count { intact(self.reader.read()) } else { 0 };
        self.entry = Entry {
            notes: [note(0), note(1)],
            pc: self.entry.pc + pc_step,
            scope: take_step(self.entry.scope, scope_step),
            map: take_step(self.entry.map, map_step),
        };
        self.entry
    }
}

#[inline]
pub(super) fn find(stream: Stream<'_>, pc: u32) -> Option<Entry> {
    let table = Table::open(stream);
    let group = table.index.partition_point(|entry| split(entry).0 <= pc);
    let mut cursor = table.group(group);
    let len = ENTRIES_PER_GROUP.min(table.len - group * ENTRIES_PER_GROUP);
    (0..len).map(|_| cursor.advance()).find(|entry| entry.pc >= pc).filter(|entry| entry.pc == pc)
}

pub(super) fn entries(stream: Stream<'_>) -> impl ExactSizeIterator<Item = Entry> {
    let table = Table::open(stream);
    let mut cursor = table.group(0);
    (0..table.len).map(move |number| {
        if number % ENTRIES_PER_GROUP == 0 {
            cursor = table.group(number / ENTRIES_PER_GROUP);
        }
        cursor.advance()
    })
}
