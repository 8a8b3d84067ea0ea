//! Any bytes in a pack's place are refused, or give only records that were written there.

use std::fs::File;
use std::io::{Read, Seek, Write};

use cache::pack::{Key, Pack, Spool};

const SETTING: u64 = 0x5E77;
const RECORDS: u16 = 6;

fn key(number: u16) -> Key {
    Key { class: u64::from(number / 2) << 40, method: number, part: Key::CODE }
}

fn record(number: u16) -> Vec<u8> {
    vec![number as u8; usize::from(number) * 40]
}

fn file() -> File {
    tempfile::tempfile().unwrap()
}

/// An intact pack.
pub fn seed() -> Vec<u8> {
    let (mut spool, mut pack, mut bytes) = (Spool::new(file(), SETTING), file(), Vec::new());
    (0..RECORDS).for_each(|number| spool.push(key(number), &record(number), 0, false).unwrap());
    let entries = spool.entries.iter().map(|&entry| (0, entry)).collect();
    Pack::write(&pack, SETTING, entries, &[spool.file().unwrap()]).unwrap();
    pack.rewind().and_then(|()| pack.read_to_end(&mut bytes)).unwrap();
    bytes
}

/// Returns whether the index could be read.
pub fn check(input: &[u8]) -> bool {
    let mut stored = file();
    stored.write_all(input).unwrap();
    let Ok(pack) = Pack::open(stored, SETTING) else { return false };
    for number in 0..RECORDS {
        let read = pack.find(key(number)).filter_map(|place| pack.read(pack.entry(place)));
        read.for_each(|bytes| assert_eq!(bytes, record(number)));
    }
    true
}
