//! The options that print a version in one line.

use minijvm::options::VersionLine;
use launch::Stream;
use vm::{KnownClass, Result, Thread, string};

use crate::print;

static VERSIONS: KnownClass = KnownClass::new("java/lang/VersionProps");

pub fn print_line(thread: &Thread, line: VersionLine) -> Result<()> {
    let versions = VERSIONS.initialized(thread)?;
    let [launcher, version] = ["launcher_name", "java_runtime_version"].map(|name| {
        let text = versions.field_named(name).and_then(|field| vm::reference(field.load(thread, versions.object())));
        string::to_rust(text.expect("a constant of every JDK"))
    });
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
