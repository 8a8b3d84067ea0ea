//! Modified UTF-8: each UTF-16 unit is encoded on its own, and zero takes two bytes.

/// The UTF-16 units of `bytes`. JNI passes text that nobody checked, so a stray byte stands for itself.
pub fn units(mut bytes: &[u8]) -> impl Iterator<Item = u16> {
    std::iter::from_fn(move || {
        let low = |byte: u8| u16::from(byte & 0x3F);
        let (unit, length) = match *bytes {
            [] => return None,
            [a @ 0xC0..=0xDF, b @ 0x80..=0xBF, ..] => (u16::from(a & 0x1F) << 6 | low(b), 2),
            [a @ 0xE0..=0xEF, b @ 0x80..=0xBF, c @ 0x80..=0xBF, ..] => {
                (u16::from(a & 0x0F) << 12 | low(b) << 6 | low(c), 3)
            }
            [a, ..] => (u16::from(a), 1),
        };
        bytes = &bytes[length..];
        Some(unit)
    })
}

pub fn to_utf16(bytes: &[u8]) -> Vec<u16> {
    let mut text = Vec::with_capacity(bytes.len());
    text.extend(units(bytes));
    text
}

pub fn from_utf16(text: &[u16]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(text.len());
    let tail = |bits: u16| 0x80 | (bits & 0x3F) as u8;
    for &unit in text {
        match unit {
            0x01..=0x7F => bytes.push(unit as u8),
            0 | 0x80..=0x7FF => bytes.extend([0xC0 | (unit >> 6) as u8, tail(unit)]),
            _ => bytes.extend([0xE0 | (unit >> 12) as u8, tail(unit >> 6), tail(unit)]),
        }
    }
    bytes
}

/// For messages: an unpaired surrogate becomes U+FFFD.
pub fn to_string(bytes: &[u8]) -> String {
    char::decode_utf16(units(bytes)).map(|c| c.unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
}
