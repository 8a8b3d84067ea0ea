//! A pack: the file that holds what one program has learnt.
//!
//! ```text
//! | magic | entries | the index's checksum | the index, sorted | records, each before its checksum |
//! ```
//!
//! A pack is never changed, only replaced by renaming. It is read with `pread`, so that a file which shrinks raises no
//! signal and one that is large takes no memory. Each checksum covers the setting, and a record's also its key. So
//! whatever else a file may hold, only what was written for this setting and this key is ever used.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;

use xxhash_rust::xxh3::xxh3_64_with_seed;

const MAGIC: &[u8; 8] = b"minijvm1";
pub const HEADER_BYTES: usize = 24;
pub const ENTRY_BYTES: usize = 24;
pub const CHECKSUM_BYTES: usize = 8;
/// Offsets have 32 bits, and every run reads the index.
pub const MAX_BYTES: u64 = 128 << 20;

/// What a record is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key {
    /// The class's fingerprint.
    pub class: u64,
    pub method: u16,
    /// The bci at which code enters a loop, or one of the constants.
    pub part: u16,
}

impl Key {
    pub const VERDICT: u16 = u16::MAX - 2;
    pub const PROFILE: u16 = u16::MAX - 1;
    pub const CODE: u16 = u16::MAX;

    pub fn is_code(self) -> bool {
        !matches!(self.part, Key::VERDICT | Key::PROFILE)
    }

    fn checksum(self, setting: u64, record: &[u8]) -> [u8; CHECKSUM_BYTES] {
        let seed = setting ^ self.class ^ (u64::from(self.method) << 16 | u64::from(self.part));
        xxh3_64_with_seed(record, seed).to_le_bytes()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    pub key: Key,
    pub offset: u32,
    /// With the checksum.
    pub bytes: u32,
    /// For a profile, the heat at which its method is worth compiling; or zero.
    pub threshold: u16,
    /// How often the pack has been written since the class was last loaded.
    pub age: u8,
    pub is_provisional: bool,
}

fn take<const N: usize>(bytes: &mut &[u8]) -> [u8; N] {
    let (first, rest) = bytes.split_first_chunk().expect("the length is fixed");
    *bytes = rest;
    *first
}

impl Entry {
    fn parse(bytes: &[u8; ENTRY_BYTES]) -> Entry {
        let rest = &mut &bytes[..];
        let class = u64::from_le_bytes(take(rest));
        let [method, part, threshold] = [(); 3].map(|()| u16::from_le_bytes(take(rest)));
        let [offset, bytes] = [(); 2].map(|()| u32::from_le_bytes(take(rest)));
        Entry { key: Key { class, method, part }, offset, bytes, threshold, age: rest[0], is_provisional: rest[1] != 0 }
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.extend(self.key.class.to_le_bytes());
        out.extend([self.key.method, self.key.part, self.threshold].map(u16::to_le_bytes).as_flattened());
        out.extend([self.offset, self.bytes].map(u32::to_le_bytes).as_flattened());
        out.extend([self.age, self.is_provisional.into()]);
    }

    fn end(&self) -> u64 {
        u64::from(self.offset) + u64::from(self.bytes)
    }
}

pub struct Pack {
    pub file: File,
    pub bytes: u64,
    setting: u64,
    index: Vec<u8>,
}

impl Pack {
    pub fn open(file: File, setting: u64) -> io::Result<Pack> {
        let damaged = || io::Error::other("it is damaged");
        let (bytes, mut header) = (file.metadata()?.len(), [0; HEADER_BYTES]);
        file.read_exact_at(&mut header, 0).map_err(|_| damaged())?;
        let rest = &mut &header[..];
        let (magic, [entries, checksum]) = (take(rest), [(); 2].map(|()| u64::from_le_bytes(take(rest))));
        if magic != *MAGIC || entries > bytes.min(MAX_BYTES) / ENTRY_BYTES as u64 {
            return Err(damaged());
        }
        let mut index = vec![0; entries as usize * ENTRY_BYTES];
        file.read_exact_at(&mut index, HEADER_BYTES as u64).map_err(|_| damaged())?;
        (xxh3_64_with_seed(&index, setting) == checksum)
            .then_some(Pack { file, bytes, setting, index })
            .ok_or_else(damaged)
    }

    pub fn entry(&self, place: usize) -> Entry {
        Entry::parse(&self.index.as_chunks().0[place])
    }

    pub fn entries(&self) -> impl ExactSizeIterator<Item = Entry> {
        self.index.as_chunks().0.iter().map(Entry::parse)
    }

    /// The places of the entries with this key, the newest first.
    pub fn find(&self, key: Key) -> Range<usize> {
        let all = self.index.as_chunks().0;
        let first = all.partition_point(|it| Entry::parse(it).key < key);
        first..first + all[first..].iter().take_while(|it| Entry::parse(it).key == key).count()
    }

    /// `None` if the record is damaged.
    pub fn read(&self, entry: Entry) -> Option<Vec<u8>> {
        let mut record = (entry.end() <= self.bytes.min(MAX_BYTES)).then(|| vec![0; entry.bytes as usize])?;
        self.file.read_exact_at(&mut record, entry.offset.into()).ok()?;
        let length = record.len().checked_sub(CHECKSUM_BYTES)?;
        (record[length..] == entry.key.checksum(self.setting, &record[..length])).then_some(())?;
        record.truncate(length);
        Some(record)
    }

    /// Writes a pack of entries that are sorted by key. Each comes with the number of the file that has its record.
    pub fn write(mut out: &File, setting: u64, mut entries: Vec<(usize, Entry)>, sources: &[&File]) -> io::Result<()> {
        let mut order: Vec<_> = (0..entries.len()).collect();
        order.sort_unstable_by_key(|&place| (entries[place].0, entries[place].1.offset));
        let (mut offset, mut runs) = (HEADER_BYTES + entries.len() * ENTRY_BYTES, Vec::<(usize, Range<u64>)>::new());
        for place in order {
            let (source, entry) = &mut entries[place];
            match runs.last_mut() {
                Some(last) if last.0 == *source && last.1.end == entry.offset.into() => last.1.end = entry.end(),
                _ => runs.push((*source, entry.offset.into()..entry.end())),
            }
            entry.offset = offset as u32;
            offset += entry.bytes as usize;
        }
        let mut index = Vec::with_capacity(entries.len() * ENTRY_BYTES);
        entries.iter().for_each(|it| it.1.write(&mut index));
        let numbers = [entries.len() as u64, xxh3_64_with_seed(&index, setting)].map(u64::to_le_bytes);
        out.write_all(&[MAGIC, numbers.as_flattened()].concat())?;
        out.write_all(&index)?;
        let (mut out, mut piece) = (BufWriter::with_capacity(BUFFER_BYTES, out), vec![0; BUFFER_BYTES]);
        for (source, run) in runs {
            for start in run.clone().step_by(BUFFER_BYTES) {
                let piece = &mut piece[..BUFFER_BYTES.min((run.end - start) as usize)];
                sources[source].read_exact_at(piece, start)?;
                out.write_all(piece)?;
            }
        }
        out.flush()
    }
}

const BUFFER_BYTES: usize = 64 << 10;

/// This run's records, in a file with no name, so that they take no memory and a kill leaves nothing behind.
pub struct Spool {
    out: BufWriter<File>,
    setting: u64,
    pub bytes: u64,
    pub entries: Vec<Entry>,
}

impl Spool {
    pub fn new(file: File, setting: u64) -> Spool {
        Spool { out: BufWriter::with_capacity(BUFFER_BYTES / 2, file), setting, bytes: 0, entries: Vec::new() }
    }

    /// After an error the spool is of no use.
    pub fn push(&mut self, key: Key, record: &[u8], threshold: u16, is_provisional: bool) -> io::Result<()> {
        self.out.write_all(record)?;
        self.out.write_all(&key.checksum(self.setting, record))?;
        let bytes = (record.len() + CHECKSUM_BYTES) as u32;
        self.entries.push(Entry { key, offset: self.bytes as u32, bytes, threshold, age: 0, is_provisional });
        self.bytes += u64::from(bytes);
        Ok(())
    }

    /// With every record in it.
    pub fn file(&mut self) -> io::Result<&File> {
        self.out.flush().map(|()| self.out.get_ref())
    }
}
