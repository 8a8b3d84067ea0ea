//! Showing what the cache holds, and clearing it.

use std::fmt::Write;
use std::io;

use crate::Options;
use crate::folder::{Folder, Name};
use crate::pack::Key;

fn kilobytes(bytes: u64) -> String {
    format!("{}k", bytes.div_ceil(1024))
}

fn packs(count: usize) -> String {
    format!("{count} pack{}", if count == 1 { "" } else { "s" })
}

/// A table of the packs, the most recently used first.
pub fn describe(options: &Options) -> io::Result<String> {
    let folder = Folder::locate(options.folder.as_deref())?;
    let (all, place) = (folder.list(), folder.path().display());
    let total = kilobytes(all.iter().map(|stored| stored.bytes).sum());
    let mut text = format!("{place} holds {}: {total} of at most {}\n", packs(all.len()), kilobytes(options.limit()));
    if let Err(error) = folder.check() {
        _ = writeln!(text, "It is not used: {error}");
    }
    let mut row = |[size, code, profiles, classes, age, setting, program]: [&str; 7]| {
        _ = writeln!(text, "{size:>8} {code:>8} {profiles:>8} {classes:>8} {age:>12}  {setting:16}  {program}");
    };
    if !all.is_empty() {
        row(["Size", "Compiled", "Profiles", "Verified", "Minutes idle", "Setting", "Program"]);
    }
    for stored in all {
        let pack =
            if stored.is_finished { folder.open(&stored.name) } else { Err(io::Error::other("it is unfinished")) };
        let count =
            |test: fn(Key) -> bool| pack.as_ref().map_or(0, |it| it.entries().filter(|it| test(it.key)).count());
        let counts =
            [count(Key::is_code), count(|key| key.part == Key::PROFILE), count(|key| key.part == Key::VERDICT)];
        let [code, profiles, classes] = counts.map(|count| count.to_string());
        let age = (stored.used.elapsed().unwrap_or_default().as_secs() / 60).to_string();
        let fault = pack.err().filter(|_| !stored.is_finished || stored.name.program != Name::BOOTED_LIBRARY);
        let program = stored.name.program + &fault.map_or(String::new(), |error| format!(" (not used: {error})"));
        row([
            &kilobytes(stored.bytes),
            &code,
            &profiles,
            &classes,
            &age,
            &format!("{:016x}", stored.name.setting),
            &program,
        ]);
    }
    Ok(text)
}

/// Removes the packs and nothing else, and says so.
pub fn clear(options: &Options) -> io::Result<String> {
    let folder = Folder::locate(options.folder.as_deref())?;
    let (count, bytes) = folder.clear()?;
    Ok(format!("Removed {} ({}) from {}\n", packs(count), kilobytes(bytes), folder.path().display()))
}
