//! A folder of `--make-jdk`, over the JDK under test.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::{Jdk, Run, executable};

pub struct MadeJdk {
    pub home: PathBuf,
    /// It holds the home, and is free for a test's other files.
    pub scratch: tempfile::TempDir,
}

/// Puts the VM under test in a folder, as if from the archive, and gives its executable.
pub fn install(folder: &Path) -> PathBuf {
    // Cargo leaves a library that it built for the tests among their dependencies.
    let is_built_with_tests = executable() == Path::new(env!("CARGO_BIN_EXE_minijvm"));
    let library = executable().with_file_name(if is_built_with_tests { "deps/libjvm.so" } else { "libjvm.so" });
    fs::create_dir(folder).unwrap();
    // Another process writes them, as a file that one of our threads has open for writing cannot be run.
    Command::new("cp").arg(executable()).arg(library).arg(folder).succeed();
    folder.join("minijvm")
}

impl MadeJdk {
    /// The installation that made it is removed.
    pub fn new() -> MadeJdk {
        let scratch = tempfile::tempdir().unwrap();
        let (home, installation) =
            (scratch.path().canonicalize().unwrap().join("a jdk"), scratch.path().join("minijvm"));
        let made = Jdk::current().command(install(&installation)).arg("--make-jdk").arg(&home).succeed();
        assert_eq!(made.stderr, "");
        fs::remove_dir_all(installation).unwrap();
        MadeJdk { home, scratch }
    }

    /// A command that runs in the scratch folder, with `JAVA_HOME` set to this JDK.
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Jdk::current().command(program);
        command.env("JAVA_HOME", &self.home).current_dir(&self.scratch);
        command
    }

    /// One of its tools, in an environment that names another JDK.
    pub fn tool(&self, name: &str) -> Command {
        let mut command = self.command(self.home.join("bin").join(name));
        command.env("JAVA_HOME", "/nowhere");
        command
    }

    pub fn write(&self, file: &str, text: &str) {
        fs::write(self.scratch.path().join(file), text).unwrap();
    }
}
