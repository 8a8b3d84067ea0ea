//! The kinds of value that options take.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use super::Result;

const UNITS: [(char, u32); 4] = [('t', 40), ('g', 30), ('m', 20), ('k', 10)];

/// A decimal or `0x` number, with an optional unit in either letter case.
pub fn number(value: &OsStr) -> Result<usize> {
    let text = value.to_string_lossy().to_ascii_lowercase();
    let with_unit = UNITS.iter().find_map(|&(unit, shift)| Some((text.strip_suffix(unit)?, shift)));
    let (digits, shift) = with_unit.unwrap_or((&text, 0));
    let (digits, radix) = digits.strip_prefix("0x").map_or((digits, 10), |digits| (digits, 16));
    if digits.is_empty() || !digits.chars().all(|digit| digit.is_digit(radix)) {
        return Err("the value must be a whole number, which may end in k, m or g, such as 256 or 64m".into());
    }
    let number = usize::from_str_radix(digits, radix).ok().and_then(|number| number.checked_mul(1 << shift));
    number.ok_or_else(|| "the value is too large".into())
}

/// As [`number`], where a negative one asks for the default.
pub fn number_or_default(value: &OsStr) -> Result<Option<usize>> {
    strip_prefix(value, "-").map_or_else(|| number(value).map(Some), |magnitude| number(magnitude).map(|_| None))
}

pub fn percentage(value: &OsStr) -> Result<f64> {
    let percent = value.to_string_lossy().parse::<f64>().ok().filter(|percent| (0.0..=100.0).contains(percent));
    percent.ok_or_else(|| "the value must be from 0 to 100".into())
}

pub fn file(value: &OsStr) -> Result<PathBuf> {
    if value.is_empty() { Err("the value must name a file".into()) } else { Ok(value.into()) }
}

pub fn one_of<T: Copy>(value: &OsStr, choices: &[(&str, T)]) -> Result<T> {
    let chosen = choices.iter().find(|(name, _)| value == *name).map(|&(_, choice)| choice);
    chosen.ok_or_else(|| {
        format!("the value must be one of {}", choices.iter().map(|choice| choice.0).collect::<Vec<_>>().join(", "))
    })
}

pub fn strip_prefix<'a>(word: &'a OsStr, prefix: &str) -> Option<&'a OsStr> {
    word.as_bytes().strip_prefix(prefix.as_bytes()).map(OsStr::from_bytes)
}

/// Splits `name=value` at its first `=`.
pub fn split_assignment(word: &OsStr) -> (&OsStr, Option<&OsStr>) {
    let mut halves = word.as_bytes().splitn(2, |&byte| byte == b'=').map(OsStr::from_bytes);
    (halves.next().unwrap_or_default(), halves.next())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_take_units_in_either_case() {
        for (text, value) in [("0", 0), ("64k", 64 << 10), ("64M", 64 << 20), ("2g", 2 << 30), ("0x10K", 16 << 10)] {
            assert_eq!(number(text.as_ref()), Ok(value), "{text}");
        }
        for text in ["", "m", "-1", "+1", "1.5g", "64mb", "1 g", "0x", "99999999999t", "99999999999999999999999"] {
            assert!(number(text.as_ref()).is_err(), "{text}");
        }
    }
}
