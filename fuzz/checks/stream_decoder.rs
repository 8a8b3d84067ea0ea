//! Any bytes are refused or read as tokens, and what was read survives being written and read again.

use unsigned5::{PairBits, Reader, Transforms, Writer};

const TRANSFORMS: [Transforms; 4] = [Transforms::NONE, Transforms::ZEROS, Transforms::PAIRS, Transforms::BOTH];
/// A short stream can stand for a great many zeroes.
const MAX_PAIRS: usize = 4096;

/// The first byte chooses the format. Returns whether anything could be read.
pub fn check(input: &[u8]) -> bool {
    let [format, stream @ ..] = input else { return false };
    let (transforms, bits) = (TRANSFORMS[usize::from(format & 3)], PairBits::new(u32::from(format >> 4) + 1));
    let (is_sparse, is_tagged) = (format & 4 != 0, format & 8 != 0);
    let read_all = |stream: &[u8], count: usize| -> Vec<_> {
        let mut reader = Reader::new(stream, 0, transforms);
        if is_sparse {
            reader.begin_sparse();
        }
        let mut next = || if is_tagged { reader.read_tagged(bits) } else { reader.read_pair(bits).map(Some) };
        std::iter::from_fn(|| next().ok()).take(count).collect()
    };
    let pairs = read_all(stream, MAX_PAIRS);

    let mut writer = Writer::new(transforms);
    if is_sparse {
        writer.begin_sparse();
    }
    for &pair in &pairs {
        match pair {
            Some((short, long)) if !is_tagged => writer.push_pair(bits, short, long),
            tagged => writer.push_tagged(bits, tagged),
        }
    }
    assert_eq!(read_all(&writer.finish(), pairs.len()), pairs);
    !pairs.is_empty()
}
