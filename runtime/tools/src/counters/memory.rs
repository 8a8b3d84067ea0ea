//! The counters' memory, in version 2 of the format that `jvmstat` reads: a prologue, then one entry after another.

use std::fs::File;
use std::io::{self, Write};
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::sync::atomic::{AtomicU64, Ordering, fence};

use memmap2::{MmapMut, MmapRaw};
use rustc_hash::FxHashMap;

const BYTES: usize = 64 << 10;
/// The magic number, the byte order (little-endian), the version, and that the contents are ready.
const SIGNATURE: [u8; 8] = [0xCA, 0xFE, 0xC0, 0xC0, 1, 2, 0, 1];
/// Places in the prologue.
const USED: usize = 8;
const MODIFIED: usize = 16;
const FIRST_ENTRY: usize = 24;
const ENTRY_COUNT: usize = 28;
const PROLOGUE_BYTES: usize = 32;
const ENTRY_HEADER_BYTES: usize = 20;

#[derive(Clone, Copy)]
pub(super) struct Shape {
    /// The room for a text, its final zero included. A number has none.
    pub length: Option<usize>,
    pub variability: u8,
    pub units: u8,
}

pub(super) struct Memory {
    /// Java code and other processes read and write it too, so Rust takes no reference to it.
    map: MmapRaw,
    used: usize,
    count: u32,
    /// The addresses of each counter's value.
    places: FxHashMap<Box<str>, Range<usize>>,
}

impl Memory {
    pub fn new() -> Memory {
        let refused = |_| std::alloc::handle_alloc_error(std::alloc::Layout::new::<[u8; BYTES]>());
        let map = MmapMut::map_anon(BYTES).unwrap_or_else(refused).into();
        let memory = Memory { map, used: PROLOGUE_BYTES, count: 0, places: FxHashMap::default() };
        memory.write(0, &SIGNATURE);
        memory.write(FIRST_ENTRY, &(PROLOGUE_BYTES as u32).to_le_bytes());
        memory
    }

    pub fn range(&self) -> Range<usize> {
        self.map.as_ptr() as usize..self.map.as_ptr() as usize + BYTES
    }

    fn write(&self, offset: usize, bytes: &[u8]) {
        assert!(offset + bytes.len() <= BYTES);
        // SAFETY: the place is within the mapping.
        unsafe { self.map.as_mut_ptr().add(offset).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
    }

    /// Sets a counter, which is made if need be, and gives the addresses of its value. They stay valid for good.
    pub fn set(&mut self, name: &str, shape: Shape, value: &[u8]) -> Range<usize> {
        let length = shape.length.unwrap_or(size_of::<u64>());
        let known = self.places.get(name).filter(|place| place.len() == length).cloned();
        let place = known.unwrap_or_else(|| {
            // One that does not fit is private, as in HotSpot.
            let private = || vec![0_u64; length.div_ceil(size_of::<u64>())].leak().as_mut_ptr() as usize;
            let start = self.add_entry(name, shape, length).unwrap_or_else(private);
            self.places.insert(name.into(), start..start + length);
            start..start + length
        });
        // SAFETY: the place is aligned, has `length` bytes, and is never freed.
        unsafe {
            if let (None, Ok(number)) = (shape.length, value.try_into()) {
                AtomicU64::from_ptr(place.start as *mut u64).store(u64::from_ne_bytes(number), Ordering::Relaxed);
            } else {
                let mut text = value[..value.len().min(length - 1)].to_vec();
                text.resize(length, 0);
                (place.start as *mut u8).copy_from_nonoverlapping(text.as_ptr(), length);
            }
        }
        place
    }

    fn add_entry(&mut self, name: &str, shape: Shape, length: usize) -> Option<usize> {
        let value_offset = (ENTRY_HEADER_BYTES + name.len() + 1).next_multiple_of(8);
        let (start, size) = (self.used, (value_offset + length).next_multiple_of(8));
        self.used = Some(start + size).filter(|&end| end <= BYTES)?;
        self.count += 1;
        let number = |number: usize| (number as u32).to_le_bytes();
        let is_standard = name.starts_with("java.") || name.starts_with("com.sun.");
        let kind =
            [if shape.length.is_some() { b'B' } else { b'J' }, is_standard.into(), shape.units, shape.variability];
        let header =
            [number(size), number(ENTRY_HEADER_BYTES), number(shape.length.unwrap_or(0)), kind, number(value_offset)];
        self.write(start, header.as_flattened());
        self.write(start + ENTRY_HEADER_BYTES, name.as_bytes());
        // A reader goes by the count, so the entry comes first.
        fence(Ordering::Release);
        self.write(USED, &number(self.used));
        self.write(MODIFIED, &u64::from(self.count).to_le_bytes());
        self.write(ENTRY_COUNT, &self.count.to_le_bytes());
        Some(self.range().start + start + value_offset)
    }

    /// Moves the contents to a file, which is then mapped in their place. A count that Java code adds meanwhile is lost.
    pub fn move_to(&self, mut file: &File) -> io::Result<()> {
        let mut contents = vec![0; BYTES];
        // SAFETY: both have that many bytes.
        unsafe { self.map.as_ptr().copy_to_nonoverlapping(contents.as_mut_ptr(), BYTES) };
        // All of it is written, so that a full disk is an error now and not a fault later.
        file.write_all(&contents)?;
        let (access, sharing) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_SHARED | libc::MAP_FIXED);
        // SAFETY: it replaces only this mapping, with the same contents.
        match unsafe { libc::mmap(self.map.as_mut_ptr().cast(), BYTES, access, sharing, file.as_raw_fd(), 0) } {
            libc::MAP_FAILED => Err(io::Error::last_os_error()),
            _ => Ok(()),
        }
    }
}
