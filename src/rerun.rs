//! Running the user's program in a process of its own, on minijvm or, for `--versus`, on HotSpot.

use std::ffi::OsString;
use std::fs::File;
use std::io::{Read, Seek};
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::process::{self, Command, Stdio};
use std::time::Instant;

use launch::Main;
use natives::Jdk;

use crate::options::{Config, Program, Result};
use crate::program;

/// How much of a failed run's output is shown.
const ERROR_LINES: usize = 60;
/// The options that only minijvm has, and that say nothing about how the program is to run.
const OUR_OWN: [&str; 4] = ["--java-home", "-XX:CodeCache", "-XX:+PrintCodeCache", "--class-path"];

/// The JDK that `--versus` names.
pub struct HotSpot {
    java: PathBuf,
    pub version: String,
}

impl HotSpot {
    /// `oldest` is the first release that can do `what`. Nothing is run.
    pub fn open(home: &Path, oldest: u32, what: &str) -> Result<HotSpot> {
        let (shown, java) = (home.display(), home.join("bin/java"));
        let version = Jdk::version_in_release_file(home).filter(|_| java.is_file()).ok_or_else(|| {
            format!("--versus {shown}: it is not a JDK. Name the folder that holds `release` and `bin/java`")
        })?;
        let feature = version.split(|c: char| !c.is_ascii_digit()).next().and_then(|it| it.parse::<u32>().ok());
        if feature.is_none_or(|feature| feature < oldest) {
            return Err(format!("--versus {shown}: JDK {version} is too old for {what}. Name JDK {oldest} or later"));
        }
        Ok(HotSpot { java, version })
    }

    /// `java` with `options`, the user's own, and the program.
    pub fn command(&self, options: &[OsString], config: &Config, jdk: &Jdk) -> Result<Command> {
        let program = config.program.as_ref().ok_or("--versus needs a program to run, such as Foo.class")?;
        let (main, class_path) = program::locate(program, config, jdk, program::class_path(config))?;
        let is_shared =
            |word: &&OsString| !OUR_OWN.iter().any(|own| word.as_encoded_bytes().starts_with(own.as_bytes()));
        let mut command = Command::new(&self.java);
        command.args(config.repeatable.iter().filter(is_shared)).args(options);
        command.args(class_path.into_iter().flat_map(|path| ["-cp".into(), path]));
        match main {
            Main::Class(name) | Main::Source(name) => command.arg(name),
            Main::Jar(file) => command.arg("-jar").arg(file),
            Main::Module(name) => command.arg("-m").arg(name),
        };
        command.args(&config.arguments);
        Ok(command)
    }
}

/// minijvm with the user's options, `options`, and the program.
pub fn minijvm(options: &[OsString], config: &Config, program: &Program) -> Result<Command> {
    let mut command = Command::new(std::env::current_exe().map_err(cannot_run)?);
    command
        .arg("--disable-@files")
        .args(&config.repeatable)
        .args(options)
        .args(program_words(program, &config.arguments));
    Ok(command)
}

/// The words that name the program, and then its arguments.
pub fn program_words(program: &Program, arguments: &[OsString]) -> Vec<OsString> {
    let mut words: Vec<OsString> = match program {
        Program::Class(name) => vec![name.into()],
        Program::ClassFile(file) if arguments.is_empty() => vec![file.into()],
        Program::ClassFile(file) => vec![file.into(), "--".into()],
        Program::Jar(file) => vec!["-jar".into(), file.into()],
        Program::Module(name) => vec!["-m".into(), name.into()],
        Program::Source(file) => vec![file.into()],
    };
    words.extend_from_slice(arguments);
    words
}

fn cannot_run(error: std::io::Error) -> String {
    format!("cannot run the program: {error}")
}

/// A file for another process to write. It has no name, so an interruption leaves nothing behind.
pub struct Scratch(File);

impl Scratch {
    pub fn new() -> Result<Scratch> {
        tempfile::tempfile().map(Scratch).map_err(cannot_run)
    }

    pub fn path(&self) -> String {
        format!("/proc/{}/fd/{}", process::id(), self.0.as_raw_fd())
    }

    pub fn text(mut self) -> String {
        let mut bytes = Vec::new();
        let _ = self.0.rewind().and_then(|()| self.0.read_to_end(&mut bytes));
        String::from_utf8_lossy(&bytes).into()
    }
}

/// Runs it with no input and its output discarded, and gives the seconds that it took. A failure's message starts with
/// `failing`, and ends with the last that the program said.
pub fn run(mut command: Command, failing: impl FnOnce(process::ExitStatus) -> String) -> Result<f64> {
    let errors = Scratch::new()?;
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(errors.0.try_clone().map_err(cannot_run)?);
    let started = Instant::now();
    let status = command.status().map_err(cannot_run)?;
    if status.success() {
        return Ok(started.elapsed().as_secs_f64());
    }
    let errors = errors.text();
    let lines: Vec<_> = errors.lines().collect();
    let last = lines[lines.len().saturating_sub(ERROR_LINES)..].join("\n");
    let said = if last.is_empty() { "It wrote nothing to standard error: run it alone to see why" } else { &last };
    Err(format!("{}\n{said}", failing(status)))
}
