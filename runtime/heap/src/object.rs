//! Objects as the rest of the VM sees them: references, headers and the compressed form kept in fields.

use std::arch::asm;
use std::fmt;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

/// Size of the header that opens every object.
pub const HEADER_BYTES: usize = 8;
/// Offset of an array's `u32` length.
pub const ARRAY_LENGTH_OFFSET: usize = 8;
/// Offset of an array's first element.
pub const ARRAY_DATA_OFFSET: usize = 16;
/// Objects start at, and their sizes are, multiples of this.
pub const OBJECT_ALIGNMENT: usize = 8;
/// Size of a reference in a field or an array element.
pub const REFERENCE_BYTES: usize = 4;
/// A field holds its object's address shifted right by this much.
pub const COMPRESSION_SHIFT: u32 = 3;
/// Ids below this one belong to the heap's own filler objects.
pub const FIRST_CLASS_ID: u32 = 3;
/// The largest id that a header has room for.
pub const MAX_CLASS_ID: u32 = (1 << (64 - header::CLASS_SHIFT)) - 1;

/// Names a class in object headers and in the layout table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(transparent)]
pub struct ClassId(pub u32);

/// The header word: bits 0-1 lock, bit 2 self-forwarded, bits 3-6 age, bit 8 contended, bits 11-41 hash, bits 42-63
/// class id.
pub mod header {
    use super::ClassId;

    pub(crate) const LOCK_MASK: u64 = 0b11;
    pub const LOCKED: u64 = 1;
    /// Threads may be asleep until the lock is free. It is not in the lock's byte, which unlocking overwrites.
    pub const CONTENDED: u64 = 1 << 8;
    pub const HASH_SHIFT: u32 = 11;
    /// The hash's mask once it is shifted down.
    pub const HASH_MASK: u64 = (1 << 31) - 1;
    pub const CLASS_SHIFT: u32 = 42;

    /// Lock state, during a pause only, of a header that holds the address of the object's copy.
    pub(crate) const FORWARDED: u64 = 3;
    /// Set, during a pause only, on an object that stays where it is.
    pub(crate) const SELF_FORWARDED: u64 = 1 << 2;
    pub(crate) const AGE_SHIFT: u32 = 3;
    pub(crate) const MAX_AGE: u64 = 15;

    /// The header of a new object.
    #[inline]
    pub const fn new(class: ClassId) -> u64 {
        (class.0 as u64) << CLASS_SHIFT
    }

    #[inline]
    pub const fn class_id(header: u64) -> ClassId {
        ClassId((header >> CLASS_SHIFT) as u32)
    }
}

/// The address of an object. It stays valid across a safepoint only in a place that the collector scans.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(transparent)]
pub struct ObjRef(NonNull<u8>);

// SAFETY: the heap is shared by all threads, and access to it is atomic or `unsafe`.
unsafe impl Send for ObjRef {}
// SAFETY: as for `Send`.
unsafe impl Sync for ObjRef {}

impl ObjRef {
    /// # Safety
    /// `word` is zero or the address of an object.
    #[inline(always)]
    pub unsafe fn from_word(word: u64) -> Option<ObjRef> {
        NonNull::new(word as *mut u8).map(ObjRef)
    }

    #[inline(always)]
    pub fn word(self) -> u64 {
        self.0.as_ptr() as u64
    }

    #[inline(always)]
    pub fn address(self) -> usize {
        self.0.as_ptr() as usize
    }

    #[inline(always)]
    pub fn header<'a>(self) -> &'a AtomicU64 {
        // SAFETY: every object opens with an aligned header.
        unsafe { AtomicU64::from_ptr(self.0.as_ptr().cast()) }
    }

    #[inline(always)]
    pub fn class_id(self) -> ClassId {
        let upper_half: u32;
        // SAFETY: the header is there. Compiled code stores only this half of a new object's, and a wider load would wait
        // for that store to finish. It is assembly because Rust's atomics may not differ in size from those that they race with.
        unsafe {
            std::arch::asm!(
                "mov {upper_half:e}, [{object} + 4]",
                object = in(reg) self.0.as_ptr(),
                upper_half = lateout(reg) upper_half,
                options(pure, readonly, nostack, preserves_flags),
            );
        }
        header::class_id(u64::from(upper_half) << u32::BITS)
    }

    /// The length of an array; meaningless for any other object.
    #[inline(always)]
    pub fn array_length(self) -> usize {
        // SAFETY: an array has its length here, and it never changes.
        unsafe { *self.field::<u32>(ARRAY_LENGTH_OFFSET) as usize }
    }

    /// # Safety
    /// `offset` lies within the object.
    #[inline(always)]
    pub unsafe fn field<T>(self, offset: usize) -> *mut T {
        // SAFETY: the caller keeps the offset within the object.
        unsafe { self.0.as_ptr().add(offset).cast() }
    }

    /// # Safety
    /// The object has a reference at `offset`.
    #[inline(always)]
    pub unsafe fn load_ref(self, offset: usize) -> Option<ObjRef> {
        // SAFETY: the caller names a reference field, which holds a compressed reference.
        unsafe { decompress(AtomicU32::from_ptr(self.field(offset)).load(Relaxed)) }
    }
}

impl fmt::Debug for ObjRef {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "ObjRef({:#x})", self.address())
    }
}

/// Hides how a word was computed and fixes when. The conservative scan sees only full pointers, so the optimizer
/// must not carry the compressed form across a safepoint in a pointer's stead.
#[inline(always)]
fn opaque(mut word: u64) -> u64 {
    // SAFETY: the assembly is empty.
    unsafe { asm!("/* {0} */", inout(reg) word, options(nomem, nostack, preserves_flags)) };
    word
}

/// The form of `reference` that a field holds.
#[inline(always)]
pub fn compress(reference: Option<ObjRef>) -> u32 {
    (opaque(reference.map_or(0, ObjRef::word)) >> COMPRESSION_SHIFT) as u32
}

/// # Safety
/// `compressed` was read from a reference field, with no safepoint since.
#[inline(always)]
pub unsafe fn decompress(compressed: u32) -> Option<ObjRef> {
    // SAFETY: a reference field holds zero or an object's compressed address.
    unsafe { ObjRef::from_word(opaque(u64::from(compressed) << COMPRESSION_SHIFT)) }
}
