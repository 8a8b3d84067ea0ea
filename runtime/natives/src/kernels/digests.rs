//! Message digests, which have instructions of their own.

use vm::Effect::Writes;
use vm::Type::{Int, Long};
use vm::{Array, KnownField, ObjRef};

use super::{Kernels, kernels};
use crate::library::objects::ReferenceField;

pub(super) const KERNELS: &[Kernels] = kernels! {
    "sun/security/provider/MD5" { "implCompress0([BI)V": Writes(Int) => md5(a b c), }
    "sun/security/provider/SHA" { "implCompress0([BI)V": Writes(Int) => sha1(a b c), }
    "sun/security/provider/SHA2" { "implCompress0([BI)V": Writes(Int) => sha256(a b c), }
    "sun/security/provider/SHA5" { "implCompress0([BI)V": Writes(Long) => sha512(a b c), }
};

macro_rules! digests {
    ($($name:ident: $class:literal, $signed:ty, $compress:path;)*) => {$(
        fn $name(digest: ObjRef, bytes: Array<u8>, start: i32) -> Option<()> {
            static STATE: ReferenceField = KnownField::new($class, "state");
            // SAFETY: the only other slice is of bytes.
            let state = unsafe { Array::<$signed>::of(STATE.get(digest)?).as_mut_slice() }.first_chunk_mut()?;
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
