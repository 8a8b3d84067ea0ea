//! What the integration tests share: the JDK under test, running a process under a time limit, and a cache of
//! compiled Java sources and of `java`'s answers.

#![allow(dead_code, unused_imports, reason = "each test binary uses its own part of this module")]

pub mod agents;
mod cache;
mod jdk;
pub mod made;
pub mod mode;
mod process;
pub mod program;
pub mod random;
pub mod server;
pub mod work;

use std::path::{Path, PathBuf};
use std::process::Command;

pub use cache::{compile, compile_source};
pub use jdk::Jdk;
pub use process::{Outcome, Run};

/// A path inside the repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The VM under test: the one that `MINIJVM_TEST_VM` names, or else the one that was built with the tests.
pub fn executable() -> PathBuf {
    std::env::var("MINIJVM_TEST_VM").map_or(env!("CARGO_BIN_EXE_minijvm").into(), |path| repository(&path))
}

/// The VM under test, on the JDK under test.
pub fn minijvm() -> Command {
    Jdk::current().command(executable())
}
