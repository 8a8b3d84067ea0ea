//! ChaCha20's key stream, several blocks at a time.

use chacha20::ChaCha20;
use chacha20::cipher::{KeyIvInit, StreamCipher, StreamCipherSeek};
use vm::Array;
use vm::Effect::Writes;
use vm::Type::Byte;

use super::{Kernels, kernels};

pub(super) const KERNELS: &[Kernels] = kernels! {
    "com/sun/crypto/provider/ChaCha20Cipher" { "implChaCha20Block([I[B)I": Writes(Byte) => key_stream(a b), }
};

const BLOCK_BYTES: u64 = 64;

/// What the processor makes in one or two passes. More would be wasted on short messages.
fn stream_bytes() -> usize {
    if is_x86_feature_detected!("avx512vl") { 1024 } else { 512 }
}

fn bytes_of<const BYTES: usize>(words: &[i32]) -> [u8; BYTES] {
    let mut bytes = [0; BYTES];
    bytes.as_chunks_mut().0.iter_mut().zip(words).for_each(|(bytes, word)| *bytes = word.to_le_bytes());
    bytes
}

/// The state is four constants, the key, the counter and the nonce. It declines where the counter would wrap.
fn key_stream(state: Array<i32>, stream: Array<u8>) -> Option<i32> {
    let state: [i32; 16] = *state.as_slice().first_chunk()?;
    let mut cipher = ChaCha20::new(&bytes_of(&state[4..12]).into(), &bytes_of(&state[13..]).into());
    cipher.try_seek(u64::from(state[12] as u32) * BLOCK_BYTES).ok()?;
    // SAFETY: the state has been copied.
    cipher.try_write_keystream(unsafe { stream.as_mut_slice() }.get_mut(..stream_bytes())?).ok()?;
    Some(stream_bytes() as i32)
}
