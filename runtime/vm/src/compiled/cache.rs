//! The code cache: one executable range, in which methods lie end to end.
//!
//! ```text
//! | a jump to each stub | owner | code, padded to 16 bytes | owner | code | ...
//! ```
//!
//! `owner` is one word, the address of the block's [`Code`]. A bit for every 16 bytes, kept aside, marks where code
//! starts. So any thread finds the method at a return address without a lock.

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use std::sync::atomic::{AtomicU64, Ordering::*};

use memmap2::MmapOptions;
use parking_lot::Mutex;

use super::{Code, Stub, state};
use crate::Vm;

const GRANULE: usize = 16;
const OWNER_BYTES: usize = size_of::<usize>();
/// Any two addresses in the cache are within reach of a 32-bit displacement.
const LARGEST: usize = (2 << 30) - 4096;
/// More than the executable's code takes.
const EXECUTABLE_BYTES: usize = 128 << 20;
const STUB_BYTES: usize = (Stub::ALL.len() + 1) * GRANULE;

pub(super) struct Cache {
    start: usize,
    len: usize,
    starts: &'static [AtomicU64],
    space: Mutex<Space>,
}

/// The free space, as offsets of would-be code.
#[derive(Default)]
struct Space {
    /// Nothing from here on is in use.
    top: usize,
    /// The size of each hole below the top, by offset. No two touch.
    holes: BTreeMap<usize, usize>,
    /// The same, as size and offset.
    by_size: BTreeSet<(usize, usize)>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct CacheUsage {
    pub reserved_bytes: usize,
    pub used_bytes: usize,
    /// Free bytes between methods.
    pub hole_bytes: usize,
    pub holes: usize,
}

/// Room for one method's code, which goes back to the cache when it is dropped.
#[derive(Debug)]
pub struct Block {
    address: usize,
    size: usize,
}

pub(super) fn reserve(bytes: usize) -> io::Result<()> {
    let len = bytes.clamp(1, LARGEST).next_multiple_of(4096);
    let starts = Box::leak(Box::new(MmapOptions::new().len(len / GRANULE / 8).no_reserve_swap().map_anon()?));
    // Close below the executable, if that is free, so that code can call the stubs directly.
    let hint = Stub::Poll.function().saturating_sub(len + EXECUTABLE_BYTES) & !0xFFF;
    let protection = libc::PROT_READ | libc::PROT_WRITE | libc::PROT_EXEC;
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
    // SAFETY: a hint replaces no mapping. Both are ours, zeroed, aligned to a page, and never unmapped.
    let (memory, starts) = unsafe {
        let memory = libc::mmap(hint as *mut _, len, protection, flags, -1, 0);
        if memory == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        let starts = std::slice::from_raw_parts(starts.as_mut_ptr().cast::<AtomicU64>(), starts.len() / 8);
        (std::slice::from_raw_parts_mut(memory.cast::<u8>(), len), starts)
    };
    for (stub, slot) in Stub::ALL.iter().zip(memory.chunks_mut(GRANULE)) {
        slot[..6].copy_from_slice(&[0xFF, 0x25, 0, 0, 0, 0]); // jmp [rip]
        slot[6..14].copy_from_slice(&stub.function().to_le_bytes());
    }
    let space = Mutex::new(Space { top: STUB_BYTES, ..Space::default() });
    state().cache.get_or_init(|| Cache { start: memory.as_ptr() as usize, len, starts, space });
    Ok(())
}

/// A signal's handler may ask before there is a VM.
#[inline]
fn reserved() -> Option<&'static Cache> {
    Vm::get()?.compiled.cache.get()
}

fn cache() -> &'static Cache {
    reserved().expect("the compiler is enabled")
}

pub(super) fn usage() -> CacheUsage {
    let Some(cache) = reserved() else { return CacheUsage::default() };
    let space = cache.space.lock();
    let hole_bytes = space.holes.values().sum();
    let used_bytes = space.top - STUB_BYTES - hole_bytes;
    CacheUsage { reserved_bytes: cache.len, used_bytes, hole_bytes, holes: space.holes.len() }
}

/// The installed code around `pc`, which is an entry or a return address; `None` if it is outside the cache.
#[inline]
pub(super) fn code_at(pc: usize) -> Option<&'static Code> {
    let cache = reserved().filter(|cache| (cache.start + STUB_BYTES..cache.start + cache.len).contains(&pc))?;
    let granule = (pc - cache.start) / GRANULE;
    let mut index = granule / 64;
    let mut bits = cache.starts[index].load(Acquire) & (u64::MAX >> (63 - granule % 64));
    while bits == 0 {
        index -= 1;
        bits = cache.starts[index].load(Acquire);
    }
    let entry = cache.start + (index * 64 + bits.ilog2() as usize) * GRANULE;
    // SAFETY: the owner was written before the bit was set, and code is not freed while a thread can be in it.
    Some(unsafe { *((entry - OWNER_BYTES) as *const &Code) })
}

impl Stub {
    /// An address within reach of compiled code that leads to the stub.
    pub fn address(self) -> usize {
        if let Stub::Jni | Stub::Downcall = self {
            crate::thread::expect_calls_of_c();
        }
        let (cache, function) = (cache(), self.function());
        let is_near = [cache.start, cache.start + cache.len].iter().all(|end| end.abs_diff(function) < LARGEST);
        if is_near { function } else { cache.start + self as usize * GRANULE }
    }
}

impl Block {
    pub(super) fn new(code_bytes: usize) -> Option<Block> {
        let (cache, size) = (cache(), (code_bytes + OWNER_BYTES).next_multiple_of(GRANULE));
        let offset = cache.space.lock().take(size, cache.len)?;
        Some(Block { address: cache.start + offset, size })
    }

    /// Where the code starts: a multiple of 16.
    #[inline]
    pub fn address(&self) -> usize {
        self.address
    }

    /// What it takes of the cache, with the owner word and the padding.
    pub fn size(&self) -> usize {
        self.size
    }

    /// Lets [`code_at`] find the block's owner.
    pub(super) fn publish(&self, owner: &'static Code) {
        // SAFETY: the word before the code is part of the block.
        unsafe { ((self.address - OWNER_BYTES) as *mut &Code).write(owner) };
        let (word, bit) = self.start_bit();
        word.fetch_or(bit, Release);
    }

    fn start_bit(&self) -> (&'static AtomicU64, u64) {
        let granule = (self.address - cache().start) / GRANULE;
        (&cache().starts[granule / 64], 1 << (granule % 64))
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        let (word, bit) = self.start_bit();
        word.fetch_and(!bit, Release);
        cache().space.lock().give_back(self.address - cache().start, self.size);
    }
}

impl Space {
    /// From the smallest hole that fits, or else from the top.
    fn take(&mut self, size: usize, end: usize) -> Option<usize> {
        if let Some(&(hole, offset)) = self.by_size.range((size, 0)..).next() {
            self.remove_hole(offset);
            if hole > size {
                self.add_hole(offset + size, hole - size);
            }
            return Some(offset);
        }
        let top = Some(self.top + size).filter(|&top| top <= end)?;
        Some(std::mem::replace(&mut self.top, top))
    }

    fn give_back(&mut self, mut offset: usize, mut size: usize) {
        size += self.remove_hole(offset + size);
        if let Some((&before, _)) = self.holes.range(..offset).next_back().filter(|(at, len)| *at + *len == offset) {
            (offset, size) = (before, size + self.remove_hole(before));
        }
        if offset + size == self.top { self.top = offset } else { self.add_hole(offset, size) }
    }

    fn add_hole(&mut self, offset: usize, size: usize) {
        self.holes.insert(offset, size);
        self.by_size.insert((size, offset));
    }

    /// Returns its size, or 0 if no hole starts there.
    fn remove_hole(&mut self, offset: usize) -> usize {
        self.holes.remove(&offset).inspect(|&size| _ = self.by_size.remove(&(size, offset))).unwrap_or(0)
    }
}

#[cfg(test)]
mod tests {
    use super::Space;

    #[test]
    fn freed_neighbours_merge_and_the_best_fit_is_reused() {
        let mut space = Space::default();
        let offsets = [32, 64, 16, 48, 16, 16].map(|size| space.take(size, 192).expect("there is room"));
        assert_eq!(space.take(16, 192), None);
        space.give_back(offsets[0], 32);
        space.give_back(offsets[1], 64);
        space.give_back(offsets[3], 48);
        assert_eq!(space.take(48, 192), Some(offsets[3]));
        assert_eq!(space.take(96, 192), Some(0));
        space.give_back(offsets[4], 16);
        space.give_back(offsets[5], 16);
        assert_eq!((space.top, space.holes.len()), (offsets[4], 0));
    }
}
