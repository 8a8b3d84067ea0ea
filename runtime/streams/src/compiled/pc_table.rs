//! From a return address to its scope and its reference map.
//!
//! ```text
//! table: 2 * entry count + is wide, index, group*       (empty without safepoints)
//! index: for each group but the first, its offset and its first pc: two bytes each, or if wide four
//! group: one record of up to 24 entries, the first written against (that pc - 1, 0, 0)
//! entry: pair(4 + map step, pc step), pair(note count, scope step), [pair(first note's low bits, rest), [note]]
//! ```
//!
//! Traps lie in runs, a byte each. So an entry that is one byte on and has the same map leaves its first pair out.

use unsigned5::{CommonPairs, Reader, Transforms, Writer};

use super::{Encoded, Notes, Stream};
use crate::{intact, step, take_step};

pub(super) const USEFUL: Transforms = Transforms::PAIRS;
const ENTRIES_PER_GROUP: usize = 24;
/// A short half below this is a count of notes.
const FIRST_MAP_STEP: u32 = 4;
/// In place of a count: there are two notes, and the second is as in the last entry that had one.
const REPEATS_SECOND: u32 = 3;
const LOW_NOTE_BITS: u32 = 5;
static STARTS: CommonPairs =
    CommonPairs::new(5, &[10..15, 0..31, 0..1, 0..1, 3..114, 30..31, 20..43, 0..0, 16..26, 16..17, 16..23]);
static SCOPE_STEPS: CommonPairs = CommonPairs::new(3, &[0..67, 0..69, 0..54, 0..1]);
static NOTES: CommonPairs =
    CommonPairs::new(5, &[1..66, 0..1, 0..59, 0..25, 0..7, 0..1, 0..29, 0..2, 0..0, 0..0, 0..1, 0..1]);

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Entry {
    pub pc: u32,
    /// The offset of the innermost scope.
    pub scope: u32,
    /// The reference map's name in its pool.
    pub map: u32,
    pub notes: Notes,
}

pub(super) fn encode(entries: impl ExactSizeIterator<Item = Entry>, transforms: Transforms) -> Encoded {
    let (len, mut index, mut writer) = (entries.len() as u32, Vec::new(), Writer::new(transforms));
    let (mut previous, mut last_second) = (Entry::default(), 0);
    for (number, entry) in entries.enumerate() {
        if number % ENTRIES_PER_GROUP == 0 {
            let offset = writer.begin_record() as u32;
            if number > 0 {
                index.extend([offset, entry.pc]);
                (previous, last_second) = (Entry { pc: entry.pc - 1, ..Entry::default() }, 0);
            }
            writer.begin_sparse();
        }
        let count = match entry.notes {
            [first, 0] => u32::from(first != 0),
            [_, second] if std::mem::replace(&mut last_second, second) == second => REPEATS_SECOND,
            _ => 2,
        };
        if (entry.pc - previous.pc, entry.map) == (1, previous.map) {
            writer.push_common(&STARTS, count, step(previous.scope, entry.scope));
        } else {
            writer.push_common(&STARTS, FIRST_MAP_STEP + step(previous.map, entry.map), entry.pc - previous.pc);
            writer.push_common(&SCOPE_STEPS, count, step(previous.scope, entry.scope));
        }
        if count > 0 {
            writer.push_common(&NOTES, entry.notes[0] % (1 << LOW_NOTE_BITS), entry.notes[0] >> LOW_NOTE_BITS);
        }
        if count == 2 {
            writer.push(entry.notes[1]);
        }
        previous = entry;
    }
    let (mut bytes, is_wide) = (Vec::new(), index.iter().any(|&number| number > u16::MAX.into()));
    if len > 0 {
        unsigned5::encode(2 * len + u32::from(is_wide), &mut bytes);
    }
    bytes.extend(index.iter().flat_map(|number| number.to_le_bytes().into_iter().take(if is_wide { 4 } else { 2 })));
    let groups = Encoded::from(writer);
    bytes.extend(groups.bytes);
    Encoded { bytes, counts: groups.counts }
}

#[derive(Clone, Copy)]
struct Table<'a> {
    len: usize,
    is_wide: bool,
    index: &'a [u8],
    groups: Stream<'a>,
}

#[inline]
fn narrow(&[a, b, c, d]: &[u8; 4]) -> (u32, u32) {
    (u16::from_le_bytes([a, b]).into(), u16::from_le_bytes([c, d]).into())
}

#[inline]
fn wide(entry: &[u8; 8]) -> (u32, u32) {
    let both = u64::from_le_bytes(*entry);
    (both as u32, (both >> 32) as u32)
}

impl<'a> Table<'a> {
    #[inline]
    fn open(stream: Stream<'a>) -> Self {
        let mut rest = stream.bytes;
        let head = if rest.is_empty() { 0 } else { intact(unsigned5::decode(&mut rest)) as usize };
        let (len, is_wide) = (head / 2, head % 2 == 1);
        let (index, bytes) = rest.split_at(len.saturating_sub(1) / ENTRIES_PER_GROUP * if is_wide { 8 } else { 4 });
        Self { len, is_wide, index, groups: Stream { bytes, ..stream } }
    }

    #[inline]
    fn group_with(&self, pc: u32) -> usize {
        match self.is_wide {
            true => self.index.as_chunks().0.partition_point(|entry| wide(entry).1 <= pc),
            false => self.index.as_chunks().0.partition_point(|entry| narrow(entry).1 <= pc),
        }
    }

    #[inline]
    fn group(&self, number: usize) -> Cursor<'a> {
        let (offset, first_pc) = match number.checked_sub(1) {
            None => (0, 1),
            Some(entry) if self.is_wide => wide(&self.index.as_chunks().0[entry]),
            Some(entry) => narrow(&self.index.as_chunks().0[entry]),
        };
        let mut reader = self.groups.reader_at(offset);
        reader.begin_sparse();
        Cursor { reader, last_second: 0, entry: Entry { pc: first_pc - 1, ..Entry::default() } }
    }
}

struct Cursor<'a> {
    reader: Reader<'a>,
    entry: Entry,
    last_second: u32,
}

impl Cursor<'_> {
    #[inline(always)]
    fn advance(&mut self) -> Entry {
        let ((map_step, pc_step), (count, scope_step)) = match intact(self.reader.read_common(&STARTS)) {
            only @ (..FIRST_MAP_STEP, _) => ((0, 1), only),
            (short, pc_step) => ((short - FIRST_MAP_STEP, pc_step), intact(self.reader.read_common(&SCOPE_STEPS))),
        };
        let (low, rest) = if count > 0 { intact(self.reader.read_common(&NOTES)) } else { (0, 0) };
        if count == 2 {
            self.last_second = intact(self.reader.read());
        }
        self.entry = Entry {
            notes: [rest << LOW_NOTE_BITS | low, if count > 1 { self.last_second } else { 0 }],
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
    let group = table.group_with(pc);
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
