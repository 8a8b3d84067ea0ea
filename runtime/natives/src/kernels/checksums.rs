//! The checksums of `java.util.zip`, over arrays and over direct buffers.

use vm::Effect::Reads;
use vm::{Array, Result, Thread};

use super::{Kernels, between, bulk, kernels};
use crate::jni::array_region;
use crate::table::{Table, natives};

pub(super) const KERNELS: &[Kernels] = kernels! {
    "java/util/zip/CRC32C" {
        "updateBytes(I[BII)I": Reads => crc32c_of_array(a b c d),
        "updateDirectByteBuffer(IJII)I": Reads => crc32c_of_memory(a b c d),
    }
};

/// These have no bytecode, and the JDK's own are several times slower.
pub(crate) const NATIVES: Table = natives! {
    "java/util/zip/CRC32" {
        "update" => of_byte::<Crc32>,
        "updateBytes0" => of_array::<Crc32>,
        "updateByteBuffer0" => of_memory::<Crc32>,
    }
    "java/util/zip/Adler32" {
        "update" => of_byte::<Adler32>,
        "updateBytes" => of_array::<Adler32>,
        "updateByteBuffer" => of_memory::<Adler32>,
    }
};

trait Checksum {
    fn update(sum: i32, bytes: &[u8]) -> i32;
}

struct Crc32;
struct Adler32;

impl Checksum for Crc32 {
    fn update(sum: i32, bytes: &[u8]) -> i32 {
        let mut hasher = crc32fast::Hasher::new_with_initial(sum as u32);
        hasher.update(bytes);
        hasher.finalize() as i32
    }
}

impl Checksum for Adler32 {
    fn update(sum: i32, bytes: &[u8]) -> i32 {
        zlib_rs::adler32::adler32(sum as u32, bytes) as i32
    }
}

fn of_byte<C: Checksum>(_: &Thread, sum: i32, byte: i32) -> i32 {
    C::update(sum, &[byte as u8])
}

fn of_array<C: Checksum>(thread: &Thread, sum: i32, bytes: Array<u8>, start: i32, length: i32) -> Result<i32> {
    array_region(thread, bytes.object(), start, length).map(|bytes| thread.bulk(bytes.len(), || C::update(sum, bytes)))
}

fn of_memory<C: Checksum>(thread: &Thread, sum: i32, address: u64, start: i32, length: i32) -> Result<i32> {
    let sum = thread.bulk(length as usize, || C::update(sum, memory(address, start, length)));
    thread.check_memory_fault().map(|()| sum)
}

fn memory<'a>(address: u64, start: i32, length: i32) -> &'a [u8] {
    // SAFETY: the library passes a range within a direct buffer, which it keeps alive.
    if length > 0 { unsafe { std::slice::from_raw_parts((address + start as u64) as _, length as usize) } } else { &[] }
}

/// The library keeps this checksum inverted.
fn crc32c(sum: i32, bytes: &[u8]) -> Option<i32> {
    Some(!bulk!(bytes.len(), crc32c::crc32c_append(!sum as u32, bytes)) as i32)
}

fn crc32c_of_array(sum: i32, bytes: Array<u8>, start: i32, end: i32) -> Option<i32> {
    crc32c(sum, bytes.as_slice().get(between(start, end))?)
}

fn crc32c_of_memory(sum: i32, address: u64, start: i32, end: i32) -> Option<i32> {
    crc32c(sum, memory(address, start, end - start))
}
