//! AES, its common modes, and GCM's hash.
//!
//! The library has already expanded the key, and a round is one instruction. So these use the processor's instructions
//! on the library's round keys, where a crate would expand the key again for every call. They decline on a processor
//! without them, and for any other cipher.

use std::arch::x86_64::*;

use ghash::GHash;
use ghash::universal_hash::UniversalHash;
use vm::Effect::{Writes, WritesAnything};
use vm::Type::{Byte, Long};
use vm::{Array, KnownClass, KnownField, ObjRef, Thread};

use super::units::{Output, Units};
use super::{Kernels, bulk, kernels, span};
use crate::library::objects::ReferenceField;

pub(super) const KERNELS: &[Kernels] = kernels! {
    "com/sun/crypto/provider/AESCrypt" {
        "implEncryptBlock([BI[BI)V": Writes(Byte) => one_block::<Encrypt>(a b c d e),
        "implDecryptBlock([BI[BI)V": Writes(Byte) => one_block::<Decrypt>(a b c d e),
    }
    "com/sun/crypto/provider/ElectronicCodeBook" {
        "implECBEncrypt([BII[BI)I": Writes(Byte) => code_book::<Encrypt>(a b c d e f),
        "implECBDecrypt([BII[BI)I": Writes(Byte) => code_book::<Decrypt>(a b c d e f),
    }
    "com/sun/crypto/provider/CipherBlockChaining" {
        "implEncrypt([BII[BI)I": Writes(Byte) => encrypt_chain(a b c d e f),
        "implDecrypt([BII[BI)I": Writes(Byte) => decrypt_chain(a b c d e f),
    }
    "com/sun/crypto/provider/CounterMode" { "implCrypt([BII[BI)I": WritesAnything => counter_mode(a b c d e f), }
    "com/sun/crypto/provider/GHASH" { "processBlocks([BII[J[J)V": Writes(Long) => ghash(a b c d e), }
};

const AES: &str = "com/sun/crypto/provider/AESCrypt";
const COUNTER_MODE: &str = "com/sun/crypto/provider/CounterMode";
const BLOCK: usize = 16;
/// How many blocks it takes to keep the processor busy, as each round waits for the one before.
const BATCH: usize = 8;
const MOST_KEYS: usize = 15;

static AES_CLASS: KnownClass = KnownClass::new(AES);
static ROUND_KEYS: ReferenceField = KnownField::new(AES, "K");
static CIPHER_OF_MODE: ReferenceField = KnownField::new("com/sun/crypto/provider/FeedbackCipher", "embeddedCipher");
/// The last block of cipher text.
static CHAIN: ReferenceField = KnownField::new("com/sun/crypto/provider/CipherBlockChaining", "r");
static COUNTER: ReferenceField = KnownField::new(COUNTER_MODE, "counter");
/// The latest block of the key stream, and how many of its bytes are spent.
static STREAM: ReferenceField = KnownField::new(COUNTER_MODE, "encryptedCounter");
static SPENT: KnownField<i32> = KnownField::new(COUNTER_MODE, "used");

type Bytes = Array<u8>;
type Block = [u8; BLOCK];

trait Direction {
    const IS_DECRYPTING: bool;
}

struct Encrypt;
struct Decrypt;

impl Direction for Encrypt {
    const IS_DECRYPTING: bool = false;
}

impl Direction for Decrypt {
    const IS_DECRYPTING: bool = true;
}

/// Round keys in the order of their use. There are some only if the processor has the instructions.
struct Keys {
    keys: [__m128i; MOST_KEYS],
    count: usize,
}

#[inline(always)]
fn vector(block: Block) -> __m128i {
    // SAFETY: any 16 bytes are a vector.
    unsafe { std::mem::transmute(block) }
}

#[inline(always)]
fn xor(a: Block, b: Block) -> Block {
    (u128::from_ne_bytes(a) ^ u128::from_ne_bytes(b)).to_ne_bytes()
}

impl Keys {
    fn of<D: Direction>(cipher: ObjRef) -> Option<Keys> {
        if !(is_x86_feature_detected!("aes") && is_x86_feature_detected!("ssse3") && AES_CLASS.is_instance(cipher)) {
            return None;
        }
        let words = Array::<i32>::of(ROUND_KEYS.get(cipher)?).as_slice().as_chunks().0;
        // SAFETY: the processor has the instructions.
        (2..=MOST_KEYS).contains(&words.len()).then(|| unsafe { Keys::from_words::<D>(words) })
    }

    fn of_mode<D: Direction>(mode: ObjRef) -> Option<Keys> {
        Keys::of::<D>(CIPHER_OF_MODE.get(mode)?)
    }

    /// The library's words are big-endian. For decrypting, it keeps the last key first.
    #[target_feature(enable = "ssse3")]
    fn from_words<D: Direction>(words: &[[i32; 4]]) -> Keys {
        let swap = vector([3, 2, 1, 0, 7, 6, 5, 4, 11, 10, 9, 8, 15, 14, 13, 12]);
        let (last, first) = words.split_at(D::IS_DECRYPTING.into());
        let mut keys = [_mm_setzero_si128(); MOST_KEYS];
        for (key, &[a, b, c, d]) in keys.iter_mut().zip(first.iter().chain(last)) {
            *key = _mm_shuffle_epi8(_mm_setr_epi32(a, b, c, d), swap);
        }
        Keys { keys, count: words.len() }
    }

    #[inline(always)]
    fn apply<D: Direction, const N: usize>(&self, blocks: [Block; N]) -> [Block; N] {
        // SAFETY: there are keys, so the processor has the instructions.
        unsafe { self.run_rounds::<D, N>(blocks) }
    }

    #[target_feature(enable = "aes")]
    fn run_rounds<D: Direction, const N: usize>(&self, blocks: [Block; N]) -> [Block; N] {
        let [first, middle @ .., last] = &self.keys[..self.count] else { unreachable!("there are two keys or more") };
        let mut states = [*first; N];
        for index in 0..N {
            states[index] = _mm_xor_si128(vector(blocks[index]), *first);
        }
        for &key in middle {
            for state in &mut states {
                *state = if D::IS_DECRYPTING { _mm_aesdec_si128(*state, key) } else { _mm_aesenc_si128(*state, key) };
            }
        }
        for state in &mut states {
            *state = if D::IS_DECRYPTING {
                _mm_aesdeclast_si128(*state, *last)
            } else {
                _mm_aesenclast_si128(*state, *last)
            };
        }
        // SAFETY: a vector is 16 bytes.
        unsafe { std::mem::transmute_copy(&states) }
    }

    /// Gives `finish` each block, and what the cipher makes of what `prepare` has made of it.
    #[inline(always)]
    fn for_each<D: Direction>(
        &self,
        blocks: &mut [Block],
        mut prepare: impl FnMut(Block) -> Block,
        mut finish: impl FnMut(&mut Block, Block),
    ) {
        let (batches, rest) = blocks.as_chunks_mut::<BATCH>();
        for batch in batches {
            let results = self.apply::<D, BATCH>(batch.map(&mut prepare));
            batch.iter_mut().zip(results).for_each(|(block, result)| finish(block, result));
        }
        for block in rest {
            let [result] = self.apply::<D, 1>([prepare(*block)]);
            finish(block, result);
        }
    }
}

/// Copies the input to the output, which it may overlap, and has `work` change it there. It says how long that is.
#[inline(always)]
fn in_output(
    from: Units,
    start: i32,
    length: i32,
    to: Output,
    offset: i32,
    work: impl FnOnce(&mut [u8]),
) -> Option<i32> {
    let (input, output) = (span(start, length), span(offset, length));
    let other = if to.is(from) { None } else { Some(from.get::<u8>().get(input.clone())?) };
    let to = to.into_units::<u8>();
    (output.end <= to.len() && (other.is_some() || input.end <= to.len())).then_some(())?;
    bulk!(output.len(), {
        match other {
            None => to.copy_within(input, output.start),
            Some(input) => to[output.clone()].copy_from_slice(input),
        }
        work(&mut to[output])
    });
    Some(length)
}

#[inline(always)]
fn in_blocks(
    from: Units,
    start: i32,
    length: i32,
    to: Output,
    offset: i32,
    work: impl FnOnce(&mut [Block]),
) -> Option<i32> {
    let length = Some(length).filter(|length| length % BLOCK as i32 == 0)?;
    in_output(from, start, length, to, offset, |bytes| work(bytes.as_chunks_mut().0))
}

/// # Safety
/// The kernel asks once for each field. Their arrays are the mode's own, so no argument is one of them.
unsafe fn block_in<'a>(field: &ReferenceField, mode: ObjRef) -> Option<&'a mut Block> {
    // SAFETY: the caller's promise.
    unsafe { Bytes::of(field.get(mode)?).as_mut_slice() }.try_into().ok()
}

fn one_block<D: Direction>(cipher: ObjRef, from: Bytes, start: i32, to: Output, offset: i32) -> Option<()> {
    let block = *from.as_slice().get(start as usize..)?.first_chunk()?;
    [*to.into_units().get_mut(offset as usize..)?.first_chunk_mut()?] = Keys::of::<D>(cipher)?.apply::<D, 1>([block]);
    Some(())
}

fn code_book<D: Direction>(mode: ObjRef, from: Units, start: i32, length: i32, to: Output, offset: i32) -> Option<i32> {
    let keys = Keys::of_mode::<D>(mode)?;
    let work = |blocks: &mut _| keys.for_each::<D>(blocks, |block| block, |block, result| *block = result);
    in_blocks(from, start, length, to, offset, work)
}

fn encrypt_chain(mode: ObjRef, from: Units, start: i32, length: i32, to: Output, offset: i32) -> Option<i32> {
    // SAFETY: it asks once.
    let (keys, chain) = (Keys::of_mode::<Encrypt>(mode)?, unsafe { block_in(&CHAIN, mode) }?);
    in_blocks(from, start, length, to, offset, |blocks| {
        for block in blocks {
            [*chain] = keys.apply::<Encrypt, 1>([xor(*block, *chain)]);
            *block = *chain;
        }
    })
}

fn decrypt_chain(mode: ObjRef, from: Units, start: i32, length: i32, to: Output, offset: i32) -> Option<i32> {
    // SAFETY: it asks once.
    let (keys, chain) = (Keys::of_mode::<Decrypt>(mode)?, unsafe { block_in(&CHAIN, mode) }?);
    let unchain = |block: &mut Block, result| *block = xor(result, std::mem::replace(chain, *block));
    in_blocks(from, start, length, to, offset, |blocks| keys.for_each::<Decrypt>(blocks, |block| block, unchain))
}

fn counter_mode(mode: ObjRef, from: Units, start: i32, length: i32, to: Output, offset: i32) -> Option<i32> {
    /// Says how many bytes of the key stream it has spent.
    fn mask(bytes: &mut [u8], stream: &[u8]) -> usize {
        bytes.iter_mut().zip(stream).for_each(|(byte, mask)| *byte ^= mask);
        bytes.len()
    }
    let (keys, thread) = (Keys::of_mode::<Encrypt>(mode)?, Thread::current()?);
    // SAFETY: it asks once for each.
    let (counter, stream) = unsafe { (block_in(&COUNTER, mode)?, block_in(&STREAM, mode)?) };
    let mut spent = usize::try_from(SPENT.get(mode)).ok().filter(|&spent| spent <= BLOCK)?;
    in_output(from, start, length, to, offset, |bytes| {
        let (head, body) = bytes.split_at_mut(bytes.len().min(BLOCK - spent));
        let (blocks, tail) = body.as_chunks_mut();

        let mut count = u128::from_be_bytes(*counter);
        let mut next_counter = || {
            let block = count.to_be_bytes();
            count = count.wrapping_add(1);
            block
        };
        spent += mask(head, &stream[spent..]);
        keys.for_each::<Encrypt>(blocks, |_| next_counter(), |block, mask| *block = xor(*block, mask));
        if !tail.is_empty() {
            [*stream] = keys.apply::<Encrypt, 1>([next_counter()]);
            spent = mask(tail, stream);
        }
        *counter = count.to_be_bytes();
    })?;
    SPENT.set(thread, mode, spent as i32);
    Some(length)
}

/// The state and the key are each two big-endian words.
fn ghash(bytes: Bytes, start: i32, count: i32, state: Output, key: Array<i64>) -> Option<()> {
    let block = |&[high, low]: &[i64; 2]| (u128::from(high as u64) << 64 | u128::from(low as u64)).to_be_bytes();
    let (key, state) = (block(key.as_slice().first_chunk()?), state.into_units().first_chunk_mut()?);
    let bytes = bytes.as_slice().get(span(start, count.checked_mul(BLOCK as i32)?))?;
    // The hash starts from zero, and adds each block before it multiplies.
    let Some((&first, rest)) = bytes.split_first_chunk() else { return Some(()) };
    let mut hash = GHash::new(&key.into());
    hash.update(&[xor(first, block(state)).into()]);
    let sum = bulk!(rest.len(), {
        hash.update_padded(rest);
        u128::from_be_bytes(hash.finalize().into())
    });
    *state = [(sum >> 64) as i64, sum as i64];
    Some(())
}
