//! The runs of whole groups that `Base64` encodes and decodes. Padding and line breaks are left to the library.

use base64_simd::{AsOut, Base64, STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use vm::Array;
use vm::Effect::Writes;
use vm::Type::Byte;

use super::{Kernels, between, count_while, kernels};

pub(super) const KERNELS: &[Kernels] = kernels! {
    "java/util/Base64$Encoder" { "encodeBlock([BII[BIZ)V": Writes(Byte) => encode(a b c d e f g), }
    "java/util/Base64$Decoder" { "decodeBlock([BII[BIZZ)I": Writes(Byte) => decode(a b c d e f g h), }
};

/// A group is three bytes, or four letters.
const BYTES: usize = 3;
const LETTERS: usize = 4;

type Bytes = Array<u8>;

fn alphabet(is_for_urls: bool) -> &'static Base64 {
    if is_for_urls { &URL_SAFE_NO_PAD } else { &STANDARD_NO_PAD }
}

/// The input, and the output from its offset on, unless they share an array.
fn buffers<'a>(from: Bytes, start: i32, end: i32, to: Bytes, offset: i32) -> Option<(&'a [u8], &'a mut [u8])> {
    let input = from.as_slice().get(between(start, end)).filter(|_| from.object() != to.object())?;
    Some((input, to.as_mut_slice().get_mut(offset as usize..)?))
}

fn encode((): (), from: Bytes, start: i32, end: i32, to: Bytes, offset: i32, is_for_urls: bool) -> Option<()> {
    let (input, output) = buffers(from, start, end, to, offset).filter(|(input, _)| input.len() % BYTES == 0)?;
    let _ = alphabet(is_for_urls).encode(input, output.get_mut(..input.len() / BYTES * LETTERS)?.as_out());
    Some(())
}

/// Decodes up to the first group with a byte that is no letter, and says how many bytes it has written.
#[expect(clippy::too_many_arguments, reason = "they are the Java method's")]
fn decode(
    (): (),
    from: Bytes,
    start: i32,
    end: i32,
    to: Bytes,
    offset: i32,
    is_for_urls: bool,
    _is_mime: bool,
) -> Option<i32> {
    let (input, output) = buffers(from, start, end, to, offset)?;
    let [plus, slash] = if is_for_urls { *b"-_" } else { *b"+/" };
    let is_letter = |byte: u8| {
        ((byte | 0x20).wrapping_sub(b'a') < 26) | (byte.wrapping_sub(b'0') < 10) | (byte == plus) | (byte == slash)
    };
    let groups = count_while(input, is_letter) / LETTERS;
    let output = output.get_mut(..groups * BYTES)?.as_out();
    alphabet(is_for_urls).decode(&input[..groups * LETTERS], output).ok().map(|written| written.len() as i32)
}
