//! The command line: from words to a [`Config`].
//!
//! One table ([`table`], with the `-XX:` part in [`flags`]) drives the parser, `--help`, `-XX:+PrintFlagsFinal` and
//! `docs/options.md`. Parsing reads variables and files only through an [`Environment`].

mod compile_commands;
mod flags;
pub mod help;
mod hotspot;
mod log;
mod long;
mod memory;
mod parse;
mod reports;
mod table;
mod values;
mod words;

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

pub use parse::parse;
pub use reports::is_html;
pub use words::Environment;

/// A failure is one message for the user, which names the cause and the remedy.
pub type Result<T = ()> = std::result::Result<T, String>;

/// Everything that the command line and the environment say.
#[derive(Default)]
pub struct Config {
    pub vm: vm::Options,
    pub jit: jit::Options,
    pub cache: cache::Options,
    pub tools: tools::Options,
    pub task: Task,
    pub program: Option<Program>,
    /// The program's own arguments.
    pub arguments: Vec<OsString>,
    pub java_home: Option<PathBuf>,
    /// As typed, with any wildcards.
    pub class_path: Option<OsString>,
    pub boot_append: Vec<PathBuf>,
    pub properties: Vec<(OsString, OsString)>,
    pub assertions: natives::Assertions,
    pub agents: Vec<natives::AgentLibrary>,
    pub refuses_dynamic_agents: bool,
    pub show_version: Option<launch::Stream>,
    /// `--source`: the main word is a source file, whatever its name.
    pub source_mode: bool,
    pub max_direct_memory: Option<usize>,
    pub box_cache_max: Option<usize>,
    pub processors: Option<usize>,
    pub show_settings: Option<OsString>,
    pub print_flags: bool,
    pub ignore_unrecognized: bool,
    pub reports: Reports,
    pub sweep: Sweep,
    /// The options that `RuntimeMXBean.getInputArguments` shows.
    pub vm_arguments: Vec<OsString>,
    /// The options of the command line proper, one word each, with which a sweep starts the program again.
    pub repeatable: Vec<OsString>,
    /// Lines for standard error, before anything else.
    pub notices: Vec<String>,
    /// Lines for standard output, after those.
    pub echoes: Vec<String>,
    hide_warnings: bool,
    memory_share: memory::MemoryShare,
    old_style_log: log::OldStyleLog,
    compile_commands: compile_commands::CompileCommands,
    /// HotSpot's options that mean nothing here.
    ignored: Vec<String>,
    /// What else is not done as asked.
    warnings: Vec<String>,
}

/// What the launcher is asked to do.
#[derive(Default)]
pub enum Task {
    #[default]
    Run,
    /// `--dry-run`.
    Load,
    Help(help::Page, launch::Stream),
    Version(launch::Stream),
    VersionLine(VersionLine),
    ListModules,
    DescribeModule(OsString),
    /// Check the module path, which the class library does as it boots, and stop.
    ValidateModules,
    Density(OsString),
    Sweep,
    MakeJdk(PathBuf),
    ShowCache,
    ClearCache,
}

#[derive(Clone, Copy)]
pub enum VersionLine {
    /// `--full-version`
    Full,
    /// `-fullversion`
    FullQuoted,
    /// `-Xinternalversion`
    Internal,
}

/// Where the program's `main` is.
#[derive(Clone, Debug, PartialEq)]
pub enum Program {
    Class(OsString),
    ClassFile(PathBuf),
    Jar(PathBuf),
    Module(OsString),
    Source(PathBuf),
}

impl fmt::Display for Program {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Program::Class(name) | Program::Module(name) => name.display().fmt(out),
            Program::ClassFile(file) | Program::Jar(file) | Program::Source(file) => file.display().fmt(out),
        }
    }
}

/// What to print and write at exit.
#[derive(Clone, Default)]
pub struct Reports {
    pub print_code_cache: bool,
    pub code_cache: Option<PathBuf>,
    /// Which methods those two cover.
    pub method_filter: Option<String>,
    pub pauses: Option<PathBuf>,
    /// `--report`: the web page of a sweep or of `--density`.
    pub page: Option<PathBuf>,
    /// The JDK whose HotSpot is compared.
    pub versus: Option<PathBuf>,
}

#[derive(Default)]
pub struct Sweep {
    pub runs: Option<usize>,
    pub budget: Option<Duration>,
    pub warm_up: Option<WarmUp>,
}

/// The start of each run that a sweep leaves out.
#[derive(Clone, Copy)]
pub enum WarmUp {
    Pauses(usize),
    Time(Duration),
    UntilSystemGc,
}

impl Config {
    fn set_property(&mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) {
        self.properties.push((name.as_ref().into(), value.as_ref().into()));
    }

    /// Sets the next of the properties `stem.0`, `stem.1` and so on, by which the class library takes a repeated option.
    pub fn add_numbered_property(&mut self, stem: &str, value: &OsStr) {
        let prefix = format!("{stem}.");
        let count = self.properties.iter().filter(|(name, _)| name.as_encoded_bytes().starts_with(prefix.as_bytes()));
        self.set_property(format!("{prefix}{}", count.count()), value);
    }

    /// Takes the text after `-Xlog:`.
    pub fn add_log(&mut self, text: &str) -> Result {
        log::add(self, text.as_ref())
    }

    /// A line for each option that is not followed as given, and one for all of HotSpot's that mean nothing here.
    pub fn warnings(&self) -> Vec<String> {
        let ignored = format!("ignoring what applies only to HotSpot: {}", self.ignored.join(" "));
        let all = self.warnings.iter().chain((!self.ignored.is_empty()).then_some(&ignored));
        all.filter(|_| !self.hide_warnings).map(|warning| format!("minijvm warning: {warning}")).collect()
    }

    /// Where flags such as `-XX:+PrintFlagsFinal` print.
    pub fn output(&self) -> launch::Stream {
        if self.vm.prints_to_standard_error { launch::Stream::Error } else { launch::Stream::Output }
    }
}
