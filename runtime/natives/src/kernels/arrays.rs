//! Comparing, hashing and filling arrays.

use std::arch::x86_64::{_mm_cmpeq_epi8, _mm_loadu_si128, _mm_movemask_epi8};

use vm::Effect::{Reads, Writes};
use vm::Type::{Byte, Char, Double, Int, Long, Short};
use vm::{Array, ObjRef};

use super::units::{Output, Unit, Units};
use super::{Kernels, between, bulk, kernels, search, span};

pub(super) const KERNELS: &[Kernels] = kernels! {
    "jdk/internal/util/ArraysSupport" {
        "vectorizedMismatch(Ljava/lang/Object;JLjava/lang/Object;JII)I": Reads => mismatch_in_memory(a b c d e f),
        "vectorizedHashCode(Ljava/lang/Object;IIII)I": Reads => hash_elements(a b c d e),
    }
    "java/util/Arrays" {
        "equals([B[B)Z": Reads => equal_bytes(a b),
        "fill([BB)V": Writes(Byte) => fill::<u8>(a b),
        "fill([ZZ)V": Writes(Byte) => fill::<u8>(a b),
        "fill([CC)V": Writes(Char) => fill::<u16>(a b),
        "fill([SS)V": Writes(Short) => fill::<u16>(a b),
        "fill([II)V": Writes(Int) => fill::<i32>(a b),
        "fill([JJ)V": Writes(Long) => fill::<i64>(a b),
        "fill([DD)V": Writes(Double) => fill::<i64>(a b),
        "fill([BIIB)V": Writes(Byte) => fill_range::<u8>(a b c d),
        "fill([CIIC)V": Writes(Char) => fill_range::<u16>(a b c d),
        "fill([IIII)V": Writes(Int) => fill_range::<i32>(a b c d),
        "fill([JIIJ)V": Writes(Long) => fill_range::<i64>(a b c d),
    }
};

/// Where two slices of one length first differ.
#[inline(always)]
pub(super) fn mismatch(a: &[u8], b: &[u8]) -> Option<usize> {
    #[inline(always)]
    fn in_word<const BYTES: usize>(a: &[u8], b: &[u8], at: usize) -> Option<usize> {
        let word = |bytes: &[u8]| {
            let mut word = [0; 8];
            word[..BYTES].copy_from_slice(&bytes[at..at + BYTES]);
            u64::from_le_bytes(word)
        };
        let difference = word(a) ^ word(b);
        (difference != 0).then(|| at + difference.trailing_zeros() as usize / 8)
    }
    let (length, b) = (a.len(), &b[..a.len()]);
    let in_vector = |at: usize| {
        // SAFETY: both loads are within the slices, and every x86-64 has SSE2.
        let equal = unsafe {
            let [a, b] = [a, b].map(|bytes| _mm_loadu_si128(bytes.as_ptr().add(at).cast()));
            _mm_movemask_epi8(_mm_cmpeq_epi8(a, b))
        };
        (equal != 0xFFFF).then(|| at + equal.trailing_ones() as usize)
    };
    // The last piece overlaps the one before.
    match length {
        // SAFETY: the processor has these instructions.
        128.. if is_x86_feature_detected!("avx2") => unsafe { long_mismatch(a, b) },
        16.. => (0..(length - 1) / 16).find_map(|piece| in_vector(16 * piece)).or_else(|| in_vector(length - 16)),
        8.. => in_word::<8>(a, b, 0).or_else(|| in_word::<8>(a, b, length - 8)),
        4.. => in_word::<4>(a, b, 0).or_else(|| in_word::<4>(a, b, length - 4)),
        _ => (0..length).find(|&at| a[at] != b[at]),
    }
}

#[target_feature(enable = "avx2")]
fn long_mismatch(a: &[u8], b: &[u8]) -> Option<usize> {
    const PIECE: usize = 64;
    let differs = |(a, b): (&[u8; PIECE], &[u8; PIECE])| a.iter().zip(b).fold(0, |all, (a, b)| all | (a ^ b)) != 0;
    let piece = a.as_chunks().0.iter().zip(b.as_chunks().0).position(differs);
    let start = piece.map_or(a.len() - PIECE, |piece| piece * PIECE);
    // Another thread may have made them equal since, and then any answer will do.
    mismatch(&a[start..][..PIECE], &b[start..]).map(|at| start + at).or(piece.map(|_| start))
}

pub(super) fn equal_bytes(a: Option<Array<u8>>, b: Option<Array<u8>>) -> Option<bool> {
    Some(match (a, b) {
        // An array equals itself even while another thread writes it.
        (Some(a), Some(b)) if a.object() == b.object() => true,
        (Some(a), Some(b)) => a.len() == b.len() && first_difference(a.as_slice(), b.as_slice())?.is_none(),
        _ => a.is_none() && b.is_none(),
    })
}

/// [`mismatch`], unless it declines.
#[inline(always)]
pub(super) fn first_difference(a: &[u8], b: &[u8]) -> Option<Option<usize>> {
    Some(search!(a.len(), |end| mismatch(&a[..end], b)))
}

/// The index of the first difference, or the complement of the number of elements left unread, which is none.
fn mismatch_in_memory(
    a: Option<ObjRef>,
    from_a: u64,
    b: Option<ObjRef>,
    from_b: u64,
    count: i32,
    shift: i32,
) -> Option<i32> {
    let bytes = (count.max(0) as usize) << shift;
    if bytes == 0 {
        return Some(!0);
    }
    // SAFETY: the library has checked these bounds, as its own version reads through `Unsafe`.
    let view = |base, offset| unsafe { std::slice::from_raw_parts((vm::word(base) + offset) as *const u8, bytes) };
    Some(first_difference(view(a, from_a), view(b, from_b))?.map_or(!0, |at| (at >> shift) as i32))
}

/// The hash of lists and strings: 31 times the hash so far, plus the next element.
#[inline(always)]
pub(super) fn hash<T: Copy + Into<i32>>(initial: i32, elements: &[T]) -> Option<i32> {
    const LANES: usize = 32;

    #[inline(always)]
    fn in_turn<T: Copy + Into<i32>>(initial: i32, elements: &[T]) -> i32 {
        let step = |hash: i32, &element: &T| hash.wrapping_mul(31).wrapping_add(element.into());
        // Only one multiplication in four waits for the one before.
        let (fours, rest) = elements.as_chunks::<4>();
        let four = |hash: i32, four: &[T; 4]| hash.wrapping_mul(31i32.pow(4)).wrapping_add(four.iter().fold(0, step));
        rest.iter().fold(fours.iter().fold(initial, four), step)
    }

    #[target_feature(enable = "avx2")]
    fn in_lanes<T: Copy + Into<i32>>(initial: i32, elements: &[T]) -> i32 {
        let (rows, rest) = elements.as_chunks::<LANES>();
        let mut lanes = [0i32; LANES];
        lanes[LANES - 1] = initial;
        for row in rows {
            for (lane, &element) in lanes.iter_mut().zip(row) {
                *lane = lane.wrapping_mul(const { 31i32.wrapping_pow(LANES as u32) }).wrapping_add(element.into());
            }
        }
        in_turn(in_turn(0, &lanes), rest)
    }

    match elements.len() >= 2 * LANES && is_x86_feature_detected!("avx2") {
        // SAFETY: the processor has AVX2.
        true => Some(bulk!(elements.len(), unsafe { in_lanes(initial, elements) })),
        false => Some(bulk!(elements.len(), in_turn(initial, elements))),
    }
}

/// `read_as` is a type code of `newarray`, in which `boolean` stands for unsigned bytes.
fn hash_elements(array: ObjRef, start: i32, length: i32, initial: i32, read_as: i32) -> Option<i32> {
    const AS_BOOLEAN: i32 = 4;
    const AS_CHAR: i32 = 5;
    const AS_BYTE: i32 = 8;
    const AS_SHORT: i32 = 9;
    const AS_INT: i32 = 10;
    let (range, (array, element)) = (span(start, length), Units::of(array)?);
    match (read_as, element) {
        (AS_BOOLEAN, Byte) => hash(initial, array.get::<u8>().get(range)?),
        (AS_CHAR, Byte | Char) => hash(initial, array.get::<u16>().get(range)?),
        (AS_BYTE, Byte) => hash(initial, array.get::<i8>().get(range)?),
        (AS_SHORT, Short) => hash(initial, array.get::<i16>().get(range)?),
        (AS_INT, Int) => hash(initial, array.get::<i32>().get(range)?),
        _ => None,
    }
}

#[inline(always)]
fn fill_units<T: Unit>(units: &mut [T], value: u64) -> Option<()> {
    bulk!(size_of_val(units), units.fill(T::narrow(value)));
    Some(())
}

fn fill<T: Unit>(array: Output, value: u64) -> Option<()> {
    fill_units::<T>(array.into_units(), value)
}

fn fill_range<T: Unit>(array: Output, start: i32, end: i32, value: u64) -> Option<()> {
    fill_units::<T>(array.into_units().get_mut(between(start, end))?, value)
}
