//! Copies that other threads may watch, so that no reference may be seen half written.

use std::arch::x86_64::__m128i;

use crate::memory::Address;
use crate::object::REFERENCE_BYTES;

/// Four references, moved by one instruction. Each aligned 4-byte part of such a move is atomic on x86-64, which
/// `memmove`, being free to move single bytes, does not promise.
#[derive(Clone, Copy)]
#[repr(C, packed(4))]
struct Quad(__m128i);

/// Copies `count` 4-byte words between ranges that may overlap.
///
/// # Safety
/// Both ranges are committed and 4-byte aligned.
#[inline]
pub(crate) unsafe fn copy_references(from: Address, to: Address, count: usize) {
    let bytes = count * REFERENCE_BYTES;
    let (quads, rest) = (0..count / 4, count & !3..count);
    // SAFETY: the callers below keep the index within both ranges.
    let quad = |index| unsafe {
        to.as_ptr::<Quad>().add(index).write_volatile(from.as_ptr::<Quad>().add(index).read_volatile())
    };
    // SAFETY: as above.
    let single = |index| unsafe {
        to.as_ptr::<u32>().add(index).write_volatile(from.as_ptr::<u32>().add(index).read_volatile())
    };
    if to - from >= bytes {
        quads.for_each(quad);
        rest.for_each(single);
    } else {
        rest.rev().for_each(single);
        quads.rev().for_each(quad);
    }
}

/// Copies an object of `bytes` bytes, but for its header, in a pause. Most are too small to be worth a call.
///
/// # Safety
/// The ranges are committed and distinct, and `bytes` is an object's size.
#[inline(always)]
pub(crate) unsafe fn copy_object_words(from: Address, to: Address, bytes: usize) {
    // SAFETY: the callers below keep the sixteen bytes within both ranges.
    let quad = |offset: usize| unsafe { (to + offset).as_ptr::<Quad>().write((from + offset).as_ptr::<Quad>().read()) };
    // A load that overlapped the header, which has just been written, would wait for that store.
    match bytes {
        ..16 => {}
        // SAFETY: the object has a second word.
        16 => unsafe { (to + 8).as_ptr::<u64>().write((from + 8).as_ptr::<u64>().read()) },
        17..=40 => [8, bytes - 16].into_iter().for_each(quad),
        41..=72 => [8, 24, bytes - 32, bytes - 16].into_iter().for_each(quad),
        // SAFETY: the caller's promise.
        _ => unsafe { (from + 8).as_ptr::<u8>().copy_to_nonoverlapping((to + 8).as_ptr(), bytes - 8) },
    }
}
