//! Addresses, and the system calls that reserve, commit and release memory.

use std::fmt;
use std::io;
use std::marker::PhantomData;
use std::ops::{Add, Deref, Range, Sub};
use std::sync::atomic::{AtomicU8, AtomicU32, AtomicU64, AtomicUsize, Ordering::Relaxed};

use crate::object::{COMPRESSION_SHIFT, ObjRef};

pub(crate) const KB: usize = 1 << 10;
pub(crate) const MB: usize = 1 << 20;
pub(crate) const GB: usize = 1 << 30;
pub(crate) const CACHE_LINE: usize = 64;
pub(crate) const PAGE_BYTES: usize = 4 * KB;
pub(crate) const HUGE_PAGE_BYTES: usize = 2 * MB;
/// Compressed references reach every address below this one.
pub(crate) const ADDRESS_LIMIT: usize = 1 << (32 + COMPRESSION_SHIFT);

/// A place in the heap, not necessarily an object's start. Zero stands for null.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub(crate) struct Address(pub usize);

impl Address {
    pub const NULL: Address = Address(0);

    #[inline(always)]
    pub fn of(object: ObjRef) -> Address {
        Address(object.address())
    }

    #[inline(always)]
    pub fn from_compressed(compressed: u32) -> Address {
        Address((compressed as usize) << COMPRESSION_SHIFT)
    }

    #[inline(always)]
    pub fn compressed(self) -> u32 {
        (self.0 >> COMPRESSION_SHIFT) as u32
    }

    #[inline(always)]
    pub fn is_null(self) -> bool {
        self.0 == 0
    }

    #[inline(always)]
    pub fn as_ptr<T>(self) -> *mut T {
        self.0 as *mut T
    }

    /// # Safety
    /// An object starts here.
    #[inline(always)]
    pub unsafe fn object(self) -> ObjRef {
        // SAFETY: an object's address is not null.
        unsafe { ObjRef::from_word(self.0 as u64).unwrap_unchecked() }
    }

    /// Starts loading this address's cache line. It never faults.
    #[inline(always)]
    pub fn prefetch(self) {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: a prefetch has no effect that the program can see.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(self.as_ptr()) }
    }
}

impl Add<usize> for Address {
    type Output = Address;

    #[inline(always)]
    fn add(self, bytes: usize) -> Address {
        Address(self.0.wrapping_add(bytes))
    }
}

impl Sub for Address {
    type Output = usize;

    #[inline(always)]
    fn sub(self, lower: Address) -> usize {
        self.0.wrapping_sub(lower.0)
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:#x}", self.0)
    }
}

/// An address that several threads read. What orders its changes is a lock or a pause.
pub(crate) struct AtomicAddress(AtomicUsize);

impl AtomicAddress {
    #[inline(always)]
    pub fn get(&self) -> Address {
        Address(self.0.load(Relaxed))
    }

    #[inline(always)]
    pub fn set(&self, address: Address) {
        self.0.store(address.0, Relaxed);
    }
}

impl From<Address> for AtomicAddress {
    fn from(address: Address) -> AtomicAddress {
        AtomicAddress(AtomicUsize::new(address.0))
    }
}

/// A field or array element that holds a compressed reference.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub(crate) struct Slot(Address);

impl Slot {
    /// # Safety
    /// `address` is a reference field of an object that stays in place while the slot is used.
    #[inline(always)]
    pub unsafe fn at(address: Address) -> Slot {
        Slot(address)
    }

    #[inline(always)]
    pub fn address(self) -> Address {
        self.0
    }

    #[inline(always)]
    pub fn atomic<'a>(self) -> &'a AtomicU32 {
        // SAFETY: `Slot::at` was given an aligned field in committed memory.
        unsafe { AtomicU32::from_ptr(self.0.as_ptr()) }
    }

    #[inline(always)]
    pub fn load(self) -> Address {
        Address::from_compressed(self.atomic().load(Relaxed))
    }

    /// Stores with no barrier.
    #[inline(always)]
    pub fn store(self, target: Address) {
        self.atomic().store(target.compressed(), Relaxed);
    }
}

/// Anonymous address space, with no swap set aside for it. Pages read as zero until written.
pub(crate) struct Mapping {
    start: Address,
    bytes: usize,
}

impl Mapping {
    fn map(at: usize, bytes: usize, protection: i32, flags: i32) -> io::Result<Mapping> {
        let flags = flags | libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: without MAP_FIXED, the call replaces no existing mapping.
        let start = unsafe { libc::mmap(at as *mut _, bytes, protection, flags, -1, 0) };
        if start == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        Ok(Mapping { start: Address(start as usize), bytes })
    }

    pub fn anywhere(bytes: usize) -> io::Result<Mapping> {
        Mapping::map(0, bytes, libc::PROT_READ | libc::PROT_WRITE, 0)
    }

    /// Below 2 GB, where an instruction can name an address outright, if there is room there.
    pub fn preferably_low(bytes: usize) -> io::Result<Mapping> {
        Mapping::map(0, bytes, libc::PROT_READ | libc::PROT_WRITE, libc::MAP_32BIT)
            .or_else(|_| Mapping::anywhere(bytes))
    }

    /// Inaccessible space within reach of compressed references. It lies above 4 GB if it can, where no 32-bit
    /// number on a stack looks like a pointer into it.
    pub fn for_heap(bytes: usize, alignment: usize) -> io::Result<Mapping> {
        let step = alignment.max(256 * MB);
        let high = (4 * GB..ADDRESS_LIMIT).step_by(step);
        let low = (1..4 * GB / alignment).rev().map(|index| index * alignment);
        let mut refusal = io::Error::from(io::ErrorKind::OutOfMemory);
        for start in high.chain(low).filter(|start| start + bytes <= ADDRESS_LIMIT) {
            match Mapping::map(start, bytes, libc::PROT_NONE, libc::MAP_FIXED_NOREPLACE) {
                Ok(mapping) if mapping.start.0 == start => return Ok(mapping),
                Ok(_) => {}
                Err(error) => refusal = error,
            }
        }
        Err(refusal)
    }

    #[inline(always)]
    pub fn start(&self) -> Address {
        self.start
    }

    fn checked(&self, range: Range<Address>) -> (*mut libc::c_void, usize) {
        assert!(self.start <= range.start && range.start <= range.end && range.end <= self.start + self.bytes);
        (range.start.as_ptr(), range.end - range.start)
    }

    /// Returns false if the system refuses.
    pub fn set_accessible(&self, range: Range<Address>, accessible: bool) -> bool {
        let (start, bytes) = self.checked(range);
        let protection = if accessible { libc::PROT_READ | libc::PROT_WRITE } else { libc::PROT_NONE };
        // SAFETY: the range is part of this mapping.
        unsafe { libc::mprotect(start, bytes, protection) == 0 }
    }

    fn advise(&self, range: Range<Address>, advice: i32) -> bool {
        let (start, bytes) = self.checked(range);
        // SAFETY: the range is part of this mapping, whose contents are only reached through atomics and pointers.
        unsafe { libc::madvise(start, bytes, advice) == 0 }
    }

    /// Gives the pages back to the system, and says whether it took them. They then read as zero.
    pub fn release(&self, range: Range<Address>) -> bool {
        self.advise(range, libc::MADV_DONTNEED)
    }

    /// Takes the range's page faults now. The contents do not change.
    pub fn prefault(&self, range: Range<Address>) {
        self.advise(range, libc::MADV_POPULATE_WRITE);
    }

    pub fn use_huge_pages(&self, range: Range<Address>, huge: bool) {
        self.advise(range, if huge { libc::MADV_HUGEPAGE } else { libc::MADV_NOHUGEPAGE });
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: this value owns the mapping.
        unsafe { libc::munmap(self.start.as_ptr(), self.bytes) };
    }
}

/// # Safety
/// All-zero bytes are a valid value of the type.
pub(crate) unsafe trait Zeroable {}

// SAFETY: zero is an integer.
unsafe impl Zeroable for AtomicU8 {}
// SAFETY: zero is an integer.
unsafe impl Zeroable for AtomicU64 {}

/// An array beside the heap. It is reserved whole, so it never moves, and costs memory only where it is written.
pub(crate) struct SideTable<T> {
    mapping: Mapping,
    length: usize,
    entries: PhantomData<T>,
}

impl<T: Zeroable> SideTable<T> {
    pub fn new(length: usize) -> io::Result<SideTable<T>> {
        Ok(SideTable { mapping: Mapping::anywhere(length * size_of::<T>())?, length, entries: PhantomData })
    }

    pub fn preferably_low(length: usize) -> io::Result<SideTable<T>> {
        Ok(SideTable { mapping: Mapping::preferably_low(length * size_of::<T>())?, length, entries: PhantomData })
    }

    pub fn at(address: usize, length: usize) -> io::Result<SideTable<T>> {
        let access = libc::PROT_READ | libc::PROT_WRITE;
        let mapping = Mapping::map(address, length * size_of::<T>(), access, libc::MAP_FIXED_NOREPLACE)?;
        Ok(SideTable { mapping, length, entries: PhantomData })
    }

    /// Zeroes entries that fill whole pages and that no other thread is using, by giving the pages back if it can.
    pub fn zero(&self, entries: Range<usize>) {
        let [start, end] = [entries.start, entries.end].map(|index| self.mapping.start + index * size_of::<T>());
        if !self.mapping.release(start..end) {
            // SAFETY: `release` checked the range, and zeroes are valid entries.
            unsafe { start.as_ptr::<u8>().write_bytes(0, end - start) };
        }
    }

    /// Gives back the whole pages within `entries`, which hold zero or nothing of value.
    pub fn release(&self, entries: Range<usize>) {
        let start = (entries.start * size_of::<T>()).next_multiple_of(PAGE_BYTES);
        let end = entries.end * size_of::<T>() / PAGE_BYTES * PAGE_BYTES;
        if start < end {
            self.mapping.release(self.mapping.start + start..self.mapping.start + end);
        }
    }
}

impl SideTable<AtomicU8> {
    /// Sets entries that no other thread is writing.
    #[inline]
    pub fn fill(&self, entries: Range<usize>, value: u8) {
        let entries = &self[entries];
        // SAFETY: the entries are in bounds, and atomics may be written through a shared reference.
        unsafe { entries.as_ptr().cast::<u8>().cast_mut().write_bytes(value, entries.len()) }
    }
}

impl<T> Deref for SideTable<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        // SAFETY: the mapping holds `length` entries, zeroed at first, which `Zeroable` makes valid.
        unsafe { std::slice::from_raw_parts(self.mapping.start.as_ptr(), self.length) }
    }
}
