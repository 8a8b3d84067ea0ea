//! The options that print a version in one line.

use crate::options::VersionLine;
use launch::Stream;
use natives::lang::properties::version_constant;
use vm::{Result, Thread};

use crate::print;

pub fn print_line(thread: &Thread, line: VersionLine) -> Result<()> {
    let (launcher, version) =
        (version_constant(thread, "launcher_name")?, version_constant(thread, "java_runtime_version")?);
    match line {
        VersionLine::Full => print(Stream::Output, &format!("{launcher} {version}\n")),
        VersionLine::FullQuoted => print(Stream::Error, &format!("{launcher} full version \"{version}\"\n")),
        VersionLine::Internal => {
            let own = env!("CARGO_PKG_VERSION");
            print(Stream::Output, &format!("minijvm 64-Bit VM ({own}) for linux-amd64 JRE ({version})\n"));
        }
    }
    Ok(())
}
