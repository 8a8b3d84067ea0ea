//! The folder that `--make-jdk` makes, which stands for a JDK whose VM is minijvm.
//!
//! | In the folder | What it is |
//! |---|---|
//! | `bin/java` and the other tools | Hard links to one copy of this executable, which acts by its name |
//! | `lib/server/libjvm.so` | A copy of our library |
//! | `lib/minijvm.base` | The path of the real JDK |
//! | The rest | Symbolic links into that JDK |
//!
//! Classes and native libraries are read from the real JDK, so the folder outlasts its updates.

mod make;
pub mod tools;

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

pub use make::make;

const BASE_FILE: &str = "lib/minijvm.base";
const LIBRARY: &str = "lib/server/libjvm.so";

pub struct MadeJdk {
    pub home: PathBuf,
    /// The real JDK.
    pub base: PathBuf,
}

impl MadeJdk {
    /// None if the folder is anything else.
    pub fn open(home: &Path) -> Option<MadeJdk> {
        let base = std::fs::read(home.join(BASE_FILE)).ok()?;
        let base = OsStr::from_bytes(base.strip_suffix(b"\n").unwrap_or(&base)).into();
        Some(MadeJdk { home: home.canonicalize().ok()?, base })
    }

    /// The folder that has this file in its `bin`.
    pub fn of_executable(executable: &Path) -> Option<MadeJdk> {
        MadeJdk::open(executable.parent().filter(|folder| folder.ends_with("bin"))?.parent()?)
    }

    /// The folder that has this file for its `libjvm.so`.
    pub fn of_library(library: &Path) -> Option<MadeJdk> {
        MadeJdk::open(library.canonicalize().ok().filter(|path| path.ends_with(LIBRARY))?.ancestors().nth(3)?)
    }
}
