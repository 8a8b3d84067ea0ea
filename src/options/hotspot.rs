//! What becomes of HotSpot's options that minijvm does not have.

use std::ffi::{OsStr, OsString};

use super::flags;
use super::values::strip_prefix;

/// The flags of HotSpot 17, 21 and 25, and some older ones that start scripts still pass.
const FLAGS: &str = include_str!("hotspot_flags.txt");
const LOG_TAGS: &str = include_str!("hotspot_log_tags.txt");

/// Options that ask for what minijvm does anyway.
const SATISFIED: &[&str] = &[
    "-server",
    "-client",
    "-XX:+UseG1GC",
    "-XX:+UseCompressedOops",
    "-XX:+UseCompressedClassPointers",
    "-XX:+UseCompactObjectHeaders",
    "-XX:+UseContainerSupport",
    "-XX:+UnlockDiagnosticVMOptions",
    "-XX:+UnlockExperimentalVMOptions",
    "-XX:-OmitStackTraceInFastThrow",
];

/// Old spellings, and what they stand for. Here and below, a final `*` stands for a value.
const OLD_SPELLINGS: &[(&str, &str)] = &[
    ("-mx*", "-Xmx"),
    ("-ms*", "-Xms"),
    ("-ss*", "-Xss"),
    ("-verbosegc", "-verbose:gc"),
    ("-verify", "-Xverify:all"),
    ("-verifyremote", "-Xverify:remote"),
    ("-noclassgc", "-Xnoclassgc"),
    ("-debug", "-Xdebug"),
    ("-Xmaxjitcodesize*", "-XX:ReservedCodeCacheSize="),
];

/// Options other than flags that change nothing here.
const MEANINGLESS: &[&str] = &[
    "-Xshare:*",
    "-Xcheck:*",
    "-Xdebug",
    "-Xmaxf*",
    "-Xminf*",
    "-Xprof",
    "-Xnoagent",
    "-Xnoclassgc",
    "-Xrs",
    "-Xdock:*",
    "-XXaltjvm=*",
    "-XstartOnFirstThread",
    "-splash:*",
    "-verbose*",
    "-checksource",
    "-cs",
    "-native",
    "-noasyncgc",
    "--illegal-access=*",
    // The flag's default value.
    "-XX:StartFlightRecording=",
];

/// The beginnings of options for features that are absent, where running without would mislead.
const ABSENT: &[(&str, &str)] = &[("-XX:StartFlightRecording", "the flight recorder")];

pub enum Treatment {
    Satisfied,
    Ignored,
    Absent(&'static str),
}

/// What follows the pattern in a word that matches it.
fn value_after<'a>(pattern: &str, word: &'a OsStr) -> Option<&'a OsStr> {
    match pattern.strip_suffix('*') {
        Some(start) => strip_prefix(word, start),
        None => (word == pattern).then_some(OsStr::new("")),
    }
}

/// Today's spelling of an option, which is also the one that the program is shown.
pub fn respell(word: OsString) -> OsString {
    let new =
        OLD_SPELLINGS.iter().find_map(|(old, new)| Some([new.as_ref(), value_after(old, &word)?].join("".as_ref())));
    new.unwrap_or(word)
}

/// None if HotSpot would not know the option either.
pub fn treatment(word: &OsStr) -> Option<Treatment> {
    if SATISFIED.iter().any(|option| word == *option) {
        return Some(Treatment::Satisfied);
    }
    if MEANINGLESS.iter().any(|pattern| value_after(pattern, word).is_some()) {
        return Some(Treatment::Ignored);
    }
    if let Some((_, feature)) = ABSENT.iter().find(|(start, _)| strip_prefix(word, start).is_some()) {
        return Some(Treatment::Absent(feature));
    }
    let (name, sign, value) = flags::split(strip_prefix(word, "-XX:")?);
    (sign.is_some() != value.is_some() && flags().any(|known| name == known)).then_some(Treatment::Ignored)
}

pub fn flags() -> impl Iterator<Item = &'static str> {
    FLAGS.split_ascii_whitespace()
}

/// Whether a selector of `-Xlog`, such as `class+init*=debug`, has only tags of HotSpot's.
pub fn knows_selector(selector: &str) -> bool {
    let tags = selector.split_once('=').map_or(selector, |(tags, _)| tags).trim_end_matches('*');
    tags.split('+').all(|tag| LOG_TAGS.split_ascii_whitespace().any(|known| known.eq_ignore_ascii_case(tag)))
}
