//! The runs of whole groups that `Base64` encodes and decodes. Padding and line breaks are left to the library.

use base64_simd::{AsOut, Base64, STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use vm::Effect::Writes;
use vm::Type::Byte;

use super::units::{Output, Units};
use super::{Kernels, between, bulk, first_failing, kernels, search};

pub(super) const KERNELS: &[Kernels] = kernels! {
    "java/util/Base64$Encoder" { "encodeBlock([BII[BIZ)V": Writes(Byte) => encode(a b c d e f g), }
    "java/util/Base64$Decoder" { "decodeBlock([BII[BIZZ)I": Writes(Byte) => decode(a b c d e f g h), }
};

/// A group is three bytes, or four letters.
const BYTES: usize = 3;
const LETTERS: usize = 4;

fn alphabet(is_for_urls: bool) -> &'static Base64 {
    if is_for_urls { &URL_SAFE_NO_PAD } else { &STANDARD_NO_PAD }
}

/// The input, and the output from its offset on, unless they share an array.
fn buffers<'a>(from: Units, start: i32, end: i32, to: Output, offset: i32) -> Option<(&'a [u8], &'a mut [u8])> {
    let (input, output) = to.beside(from)?;
    Some((input.get(between(start, end))?, output.get_mut(offset as usize..)?))
}

fn encode((): (), from: Units, start: i32, end: i32, to: Output, offset: i32, is_for_urls: bool) -> Option<()> {
    let (input, output) = buffers(from, start, end, to, offset).filter(|(input, _)| input.len() % BYTES == 0)?;
    let output = output.get_mut(..input.len() / BYTES * LETTERS)?;
    bulk!(input.len(), _ = alphabet(is_for_urls).encode(input, output.as_out()));
    Some(())
}

/// Decodes up to the first group with a byte that is no letter, and says how many bytes it has written.
#[expect(clippy::too_many_arguments, reason = "they are the Java method's")]
fn decode(
    (): (),
    from: Units,
    start: i32,
    end: i32,
    to: Output,
    offset: i32,
    is_for_urls: bool,
    _is_mime: bool,
) -> Option<i32> {
    let (input, output) = buffers(from, start, end, to, offset)?;
    let [plus, slash] = if is_for_urls { *b"-_" } else { *b"+/" };
    let is_letter = move |byte: u8| {
        ((byte | 0x20).wrapping_sub(b'a') < 26) | (byte.wrapping_sub(b'0') < 10) | (byte == plus) | (byte == slash)
    };
    let groups = search!(input.len(), |end| first_failing(&input[..end], is_letter)).unwrap_or(input.len()) / LETTERS;
    let (input, output) = (&input[..groups * LETTERS], output.get_mut(..groups * BYTES)?);
    bulk!(input.len(), alphabet(is_for_urls).decode(input, output.as_out()).ok().map(|written| written.len() as i32))
}
