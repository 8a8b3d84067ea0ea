//! Message digests and checksums, which have instructions of their own.

use vm::Effect::{Reads, Writes};
use vm::Type::{Int, Long};
use vm::{Array, KnownField, ObjRef, Thread};

use super::{Kernels, between, kernels, span};
use crate::table::{Table, natives};

pub(super) const KERNELS: &[Kernels] = kernels! {
    "sun/security/provider/MD5" { "implCompress0([BI)V": Writes(Int) => md5(a b c), }
    "sun/security/provider/SHA" { "implCompress0([BI)V": Writes(Int) => sha1(a b c), }
    "sun/security/provider/SHA2" { "implCompress0([BI)V": Writes(Int) => sha256(a b c), }
    "sun/security/provider/SHA5" { "implCompress0([BI)V": Writes(Long) => sha512(a b c), }
    "java/util/zip/CRC32C" { "updateBytes(I[BII)I": Reads => crc32c(a b c d), }
};

/// The JDK's own are behind JNI.
pub(crate) const NATIVES: Table = natives! {
    "java/util/zip/CRC32" {
        "update" => |_: &Thread, crc: i32, byte: i32| crc32(crc, &[byte as u8]),
        "updateBytes0" => |_: &Thread, crc: i32, bytes: Array<u8>, start: i32, length: i32| {
            crc32(crc, &bytes.as_slice()[span(start, length)])
        },
    }
};

macro_rules! digests {
    ($($name:ident: $class:literal, $signed:ty, $compress:path;)*) => {$(
        fn $name(digest: ObjRef, bytes: Array<u8>, start: i32) -> Option<()> {
            static STATE: KnownField<Option<ObjRef>> = KnownField::new($class, "state");
            let state = Array::<$signed>::of(STATE.get(digest)?).as_mut_slice().first_chunk_mut()?;
            let block = bytes.as_slice().get(start as usize..)?.first_chunk()?;
            let mut words = state.map(<$signed>::cast_unsigned);
            $compress(&mut words, std::slice::from_ref(block));
            *state = words.map(|word| word as $signed);
            Some(())
        }
    )*};
}

digests! {
    md5: "sun/security/provider/MD5", i32, md5::block_api::compress;
    sha1: "sun/security/provider/SHA", i32, sha1::block_api::compress;
    sha256: "sun/security/provider/SHA2", i32, sha2::block_api::compress256;
    sha512: "sun/security/provider/SHA5", i64, sha2::block_api::compress512;
}

fn crc32(crc: i32, bytes: &[u8]) -> i32 {
    let mut hasher = crc32fast::Hasher::new_with_initial(crc as u32);
    hasher.update(bytes);
    hasher.finalize() as i32
}

/// The library keeps this checksum inverted.
fn crc32c(crc: i32, bytes: Array<u8>, start: i32, end: i32) -> Option<i32> {
    Some(!crc32c::crc32c_append(!crc as u32, bytes.as_slice().get(between(start, end))?) as i32)
}
