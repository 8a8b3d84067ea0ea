//! Every option but the `-XX:` flags: its spellings, its help text and its effect.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use launch::Stream;
use natives::AgentLibrary;
use vm::{ExecutionMode, Verification};

use super::help::Page;
use super::values::{self, split_assignment};
use super::{Config, Program, Result, Task, VersionLine, log, reports};

const STACK_SIZES: std::ops::RangeInclusive<usize> = (64 << 10)..=(1 << 30);
/// What follows `jdk.module.` in the properties that carry options to the class library.
const MODULE_PROPERTIES: &[&str] = &[
    "addexports",
    "addmods",
    "addopens",
    "addreads",
    "enable.native.access",
    "illegal.native.access",
    "limitmods",
    "patch",
    "path",
    "upgrade.path",
];

pub struct Entry {
    pub names: &'static [&'static str],
    pub group: Group,
    pub form: Form,
    pub help: &'static str,
    /// Shown by `--help`.
    pub common: bool,
}

type Setter = fn(&mut Config, &OsStr) -> Result;

/// How an option takes its value. The text stands for the value in help texts.
#[derive(Clone, Copy)]
pub enum Form {
    Alone(fn(&mut Config)),
    /// In the next word, or after `=` if the name begins with two dashes.
    Separate(&'static str, Setter),
    /// Straight after the name, as in `-Xmx64m`.
    Joined(&'static str, Setter),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Group {
    Programs,
    Modules,
    Memory,
    Compiler,
    Cache,
    Reports,
    Operating,
    Checking,
    Information,
}

use Form::{Alone, Joined, Separate};
use Group::{Checking, Compiler, Information, Memory, Modules, Programs, Reports};

impl Group {
    pub const TITLES: [(Group, &str); 9] = [
        (Programs, "Running"),
        (Modules, "Modules"),
        (Memory, "Memory"),
        (Compiler, "Compiler"),
        (Group::Cache, "The cache between runs"),
        (Reports, "Measuring"),
        (Group::Operating, "Operating"),
        (Checking, "Checking"),
        (Information, "Information"),
    ];
}

const fn option(group: Group, names: &'static [&'static str], form: Form, help: &'static str) -> Entry {
    Entry { names, group, form, help, common: false }
}

const fn common(group: Group, names: &'static [&'static str], form: Form, help: &'static str) -> Entry {
    Entry { names, group, form, help, common: true }
}

/// The form of an option that hands its value to the class library in a property.
macro_rules! property {
    ($value:literal, $method:ident, $property:literal) => {
        Separate($value, |config, value| {
            config.$method($property, value);
            Ok(())
        })
    };
}

/// The form of an option that stores something made from its value.
macro_rules! store {
    ($form:ident($text:literal), $($field:ident).+ = |$value:ident| $made:expr) => {
        $form($text, |config, $value| {
            config.$($field).+ = $made;
            Ok(())
        })
    };
}

#[rustfmt::skip]
pub static OPTIONS: &[Entry] = &[
    common(Programs, &["-cp", "-classpath", "--class-path"], store!(Separate("PATH"), class_path = |v| Some(v.into())),
        "Folders and jars, with : between; DIR/* is all its jars"),
    option(Programs, &["-jar"], store!(Separate("FILE"), program = |v| Some(Program::Jar(v.into()))),
        "Run the Main-Class of a jar's manifest"),
    option(Programs, &["--source"], Separate("VERSION", set_source_version),
        "Run a source file of any name, written for this Java version"),
    common(Programs, &["-D"], Joined("NAME=VALUE", define), "Set a system property"),
    common(Programs, &["-ea", "-enableassertions"], Alone(|c| c.assertions.user = true), "Enable assertions"),
    option(Programs, &["-da", "-disableassertions"], Alone(|c| c.assertions.user = false), "Disable assertions"),
    option(Programs, &["-ea:", "-enableassertions:"], Joined("NAME", |c, v| add_assertion_rule(c, v, true)),
        "Enable them in a class, or in `package...` and below"),
    option(Programs, &["-da:", "-disableassertions:"], Joined("NAME", |c, v| add_assertion_rule(c, v, false)),
        "Disable them there"),
    option(Programs, &["-esa", "-enablesystemassertions"], Alone(|c| c.assertions.system = true),
        "Enable assertions in the JDK's classes"),
    option(Programs, &["-dsa", "-disablesystemassertions"], Alone(|c| c.assertions.system = false), "Disable those"),
    option(Programs, &["--enable-preview"], Alone(|c| c.vm.preview = true), "Allow the JDK's preview features"),
    option(Programs, &["--finalization"],
        store!(Separate("WHETHER"), vm.finalization = |v| values::one_of(v, &[("enabled", true), ("disabled", false)])?),
        "With disabled, no finalize method is called"),
    option(Programs, &["--dry-run"], Alone(|c| c.task = Task::Load), "Load the main class, and do not run it"),
    option(Programs, &["-Xdiag"], Alone(|c| c.set_property("sun.java.launcher.diag", "true")),
        "Show the stack trace when the main class does not load"),
    option(Programs, &["-Xbootclasspath/a:"], Joined("PATH", append_boot_path), "Add to the boot loader's path"),
    common(Programs, &["-javaagent:"], Joined("JAR[=OPTIONS]", add_java_agent), "Run an agent that is written in Java"),
    common(Programs, &["-agentlib:"], Joined("NAME[=OPTIONS]", |c, v| add_agent(c, v, b'=', false)),
        "Load a native agent, such as jdwp for debuggers"),
    option(Programs, &["-agentpath:"], Joined("FILE[=OPTIONS]", |c, v| add_agent(c, v, b'=', true)),
        "The same, by its library's path"),
    option(Programs, &["-Xrun"], Joined("NAME[:OPTIONS]", |c, v| add_agent(c, v, b':', false)),
        "The old spelling of -agentlib"),
    common(Programs, &["--java-home"], store!(Separate("DIR"), java_home = |v| Some(v.into())),
        "The JDK (17, 21 or 25) whose class library to run on"),
    common(Programs, &["--make-jdk"], store!(Separate("DIR"), task = |v| Task::MakeJdk(values::file(v)?)),
        "Make a JAVA_HOME whose tools all run on minijvm"),

    option(Modules, &["-m", "--module"],
        store!(Separate("MODULE[/CLASS]"), program = |v| Some(Program::Module(v.into()))), "Run a module's main class"),
    common(Modules, &["-p", "--module-path"], property!("PATH", set_property, "jdk.module.path"),
        "Modules, and folders of them"),
    option(Modules, &["--upgrade-module-path"], property!("PATH", set_property, "jdk.module.upgrade.path"),
        "Modules that replace the JDK's upgradeable ones"),
    option(Modules, &["--add-modules"], property!("M,...", add_numbered_property, "jdk.module.addmods"),
        "Resolve these modules too"),
    option(Modules, &["--limit-modules"], property!("M,...", set_property, "jdk.module.limitmods"),
        "Observe only these modules and what they require"),
    common(Modules, &["--add-opens"], property!("M/PKG=TO", add_numbered_property, "jdk.module.addopens"),
        "Open a package to reflection; TO may be ALL-UNNAMED"),
    option(Modules, &["--add-exports"], property!("M/PKG=TO", add_numbered_property, "jdk.module.addexports"),
        "Export a package"),
    option(Modules, &["--add-reads"], property!("M=OTHER", add_numbered_property, "jdk.module.addreads"),
        "Let one module read another"),
    option(Modules, &["--patch-module"], property!("M=PATH", add_numbered_property, "jdk.module.patch"),
        "Add to a module's classes, or replace them"),
    option(Modules, &["--enable-native-access"],
        property!("M,...", add_numbered_property, "jdk.module.enable.native.access"),
        "Let these modules call restricted methods"),
    option(Modules, &["--illegal-native-access"], property!("MODE", set_property, "jdk.module.illegal.native.access"),
        "On JDK 25, when others do: allow, warn or deny"),
    option(Modules, &["--sun-misc-unsafe-memory-access"],
        property!("MODE", set_property, "sun.misc.unsafe.memory.access"), "On JDK 25: allow, warn, debug or deny"),
    option(Modules, &["--show-module-resolution"], Alone(|c| c.set_property("jdk.module.showModuleResolution", "true")),
        "Print how the modules are resolved"),
    option(Modules, &["--list-modules"], Alone(|c| c.task = Task::ListModules), "List the observable modules"),
    option(Modules, &["-d", "--describe-module"], store!(Separate("M"), task = |v| Task::DescribeModule(v.into())),
        "Describe a module"),
    option(Modules, &["--validate-modules"], Alone(validate_modules), "Look for conflicts on the module path"),

    common(Memory, &["-Xmx"], store!(Joined("SIZE"), vm.heap.max_heap = |v| Some(values::number(v)?)),
        "Largest heap size, such as 512m or 4g"),
    common(Memory, &["-Xms"], store!(Joined("SIZE"), vm.heap.initial_heap = |v| Some(values::number(v)?)),
        "Initial heap size"),
    common(Memory, &["-Xmn"], store!(Joined("SIZE"), vm.heap.young_size = |v| Some(values::number(v)?)),
        "A fixed size for the young generation"),
    common(Memory, &["-Xss"], Joined("SIZE", |c, v| set_stack_size(c, values::number(v)?)),
        "Each thread's stack size (default 1m)"),

    common(Compiler, &["-Xint"], Alone(|c| c.vm.mode = ExecutionMode::Interpreted), "Only interpret"),
    common(Compiler, &["-Xcomp"], Alone(|c| c.vm.mode = ExecutionMode::Compiled),
        "Compile each method before its first call"),
    option(Compiler, &["-Xbatch"], Alone(|c| c.jit.background = false), "The same as -XX:-BackgroundCompilation"),
    option(Compiler, &["-Xmixed"], Alone(|c| c.vm.mode = ExecutionMode::Mixed), "Compile what is hot (default)"),

    common(Group::Cache, &["-Xshare:off"], Alone(|c| c.cache.is_off = true), "Neither read nor write the cache"),
    option(Group::Cache, &["-Xshare:auto"], Alone(|c| c.cache.is_off = false), "Use it where it can be used (the default)"),
    option(Group::Cache, &["--show-cache"], Alone(|c| c.task = Task::ShowCache), "Print what it holds"),
    option(Group::Cache, &["--clear-cache"], Alone(|c| c.task = Task::ClearCache), "Empty it"),

    common(Reports, &["--sweep-card-sizes"], Alone(|c| c.task = Task::Sweep),
        "Run the program at each card size, and recommend one"),
    option(Reports, &["--runs"], Separate("N", reports::set_runs), "Runs at each size (default: until the answer is clear)"),
    option(Reports, &["--budget"], Separate("TIME", reports::set_budget), "Stop a sweep after this long (default 10m)"),
    option(Reports, &["--warm-up"], Separate("WHAT", reports::set_warm_up),
        "Leave out N pauses, a time such as 5s, or with gc all before System.gc()"),
    common(Reports, &["--versus"], store!(Separate("JDK"), reports.versus = |v| Some(values::file(v)?)),
        "Compare a sweep or a code cache with that JDK's HotSpot"),
    common(Reports, &["--report"], store!(Separate("FILE.html"), reports.page = |v| Some(values::file(v)?)),
        "Write a sweep's or --density's web page"),
    common(Reports, &["--density"], store!(Separate("WHAT"), task = |v| Task::Density(v.into())),
        "Compile all of a module, jar or folder, and print sizes"),
    common(Reports, &["-Xlog:"], Joined("WHAT[:FILE]", log::add), "Log collections: gc, gc*; -Xlog:help has more"),
    option(Reports, &["-Xlog"], Alone(log::everything), "The same as -Xlog:all"),
    option(Reports, &["-Xloggc:"], store!(Joined("FILE"), old_style_log.output = |v| Some(v.to_string_lossy().into())),
        "The same as -Xlog:gc:FILE"),
    option(Reports, &["-verbose:gc"], Alone(log::verbose_gc), "The same as -Xlog:gc"),
    option(Reports, &["-verbose:class", "-verbose"], Alone(|c| c.vm.verbose_class = true), "Log each class that loads"),

    option(Checking, &["-Xverify:"], store!(Joined("WHICH"), vm.verification = |v| values::one_of(v, VERIFICATIONS)?),
        "Classes to verify: all, none, or remote (default: all but the JDK's)"),
    option(Checking, &["-Xverify", "-Xfuture", "-XX:+BytecodeVerificationLocal"],
        Alone(|c| c.vm.verification = Verification::All), "The same as -Xverify:all"),
    option(Checking, &["-noverify", "-XX:-BytecodeVerificationRemote"],
        Alone(|c| c.vm.verification = Verification::None), "The same as -Xverify:none"),

    common(Information, &["--help"], Alone(|c| c.task = Task::Help(Page::Common, Stream::Output)),
        "Print the common options"),
    option(Information, &["-h", "-help", "-?"], Alone(|c| c.task = Task::Help(Page::Common, Stream::Error)),
        "The same, on standard error"),
    common(Information, &["--help-extra"], Alone(|c| c.task = Task::Help(Page::All, Stream::Output)),
        "Print all the options"),
    option(Information, &["-X"], Alone(|c| c.task = Task::Help(Page::All, Stream::Error)),
        "The same, on standard error"),
    common(Information, &["--version"], Alone(|c| c.task = Task::Version(Stream::Output)),
        "Print the versions of the JDK and of minijvm"),
    option(Information, &["-version"], Alone(|c| c.task = Task::Version(Stream::Error)), "The same, on standard error"),
    option(Information, &["--full-version"], Alone(|c| c.task = Task::VersionLine(VersionLine::Full)),
        "Print the JDK's version in one line"),
    option(Information, &["-fullversion"], Alone(|c| c.task = Task::VersionLine(VersionLine::FullQuoted)),
        "The same, on standard error"),
    option(Information, &["-Xinternalversion"], Alone(|c| c.task = Task::VersionLine(VersionLine::Internal)),
        "Print the VM's version in one line"),
    option(Information, &["--show-version"], Alone(|c| c.show_version = Some(Stream::Output)), "Print them, then go on"),
    option(Information, &["-showversion"], Alone(|c| c.show_version = Some(Stream::Error)),
        "The same, on standard error"),
    option(Information, &["-XshowSettings"],
        store!(Joined("[:KIND]"), show_settings = |v| Some(format!("-XshowSettings{}", v.display()).into())),
        "Print settings (all, vm, properties, locale or system), then go on"),
];

const VERIFICATIONS: &[(&str, Verification)] =
    &[("all", Verification::All), ("none", Verification::None), ("remote", Verification::Untrusted)];

/// The entry that a word begins, and the value that the word holds, if any.
pub fn find(word: &OsStr) -> Option<(&'static Entry, Option<&OsStr>)> {
    OPTIONS.iter().find_map(|entry| {
        let value = entry.names.iter().find_map(|&name| match entry.form {
            Joined(..) => values::strip_prefix(word, name).map(Some),
            _ if name.starts_with("--") => Some(split_assignment(word)).filter(|split| split.0 == name).map(|s| s.1),
            _ => (word == name).then_some(None),
        })?;
        Some((entry, value))
    })
}

impl Entry {
    /// The spelling with two dashes.
    pub fn long_name(&self) -> Option<&'static str> {
        self.names.iter().copied().find(|name| name.starts_with("--"))
    }

    pub fn apply(&self, config: &mut Config, value: &OsStr) -> Result {
        match self.form {
            Alone(set) => set(config),
            Separate(_, set) | Joined(_, set) => set(config, value)?,
        }
        Ok(())
    }

    /// How one of the entry's names is written with its value.
    pub fn usage(&self, name: &str) -> String {
        match self.form {
            Alone(_) => name.into(),
            Separate(value, _) => format!("{name} {value}"),
            Joined(value, _) => format!("{name}{value}"),
        }
    }
}

fn define(config: &mut Config, assignment: &OsStr) -> Result {
    let (name, value) = split_assignment(assignment);
    let value = value.unwrap_or_default();
    match &*name.to_string_lossy() {
        "java.class.path" => config.class_path = Some(value.into()),
        "java.ext.dirs" | "java.endorsed.dirs" if !value.is_empty() && value != "\"\"" => {
            return Err("the JDK no longer reads these folders: put their jars on the class path".into());
        }
        reserved if is_set_by_module_option(reserved) => {
            config.warnings.push(format!("ignoring -D{reserved}, which only the options for modules may set"));
        }
        _ => config.set_property(name, value),
    }
    Ok(())
}

fn is_set_by_module_option(property: &str) -> bool {
    let is_reserved = |rest: &str| {
        MODULE_PROPERTIES
            .iter()
            .any(|stem| rest.strip_prefix(stem).is_some_and(|it| it.is_empty() || it.starts_with('.')))
    };
    property.strip_prefix("jdk.module.").is_some_and(is_reserved)
}

fn set_source_version(config: &mut Config, version: &OsStr) -> Result {
    config.source_mode = true;
    config.set_property("jdk.internal.javac.source", version);
    Ok(())
}

fn add_assertion_rule(config: &mut Config, name: &OsStr, enabled: bool) -> Result {
    if name.is_empty() {
        config.assertions.user = enabled;
    } else {
        config.assertions.rules.push((name.to_string_lossy().into(), enabled));
    }
    Ok(())
}

fn add_agent(config: &mut Config, value: &OsStr, separator: u8, is_path: bool) -> Result {
    let mut parts = value.as_bytes().splitn(2, |&byte| byte == separator).map(|part| OsStr::from_bytes(part).into());
    let agent = AgentLibrary { name: parts.next().unwrap_or_default(), is_path, options: parts.next() };
    if agent.name == "instrument" {
        config.add_numbered_property("jdk.module.addmods", "java.instrument".as_ref());
    }
    config.agents.push(agent);
    Ok(())
}

fn add_java_agent(config: &mut Config, value: &OsStr) -> Result {
    add_agent(config, &["instrument=".as_ref(), value].join(OsStr::new("")), b'=', false)
}

fn append_boot_path(config: &mut Config, path: &OsStr) -> Result {
    config.boot_append.extend(std::env::split_paths(path));
    Ok(())
}

fn validate_modules(config: &mut Config) {
    config.task = Task::ValidateModules;
    config.set_property("jdk.module.validation", "true");
}

/// As in HotSpot, 0 asks for the default.
pub fn set_stack_size(config: &mut Config, bytes: usize) -> Result {
    if bytes != 0 && !STACK_SIZES.contains(&bytes) {
        return Err("the stack size must be from 64k to 1g".into());
    }
    config.vm.stack_size = if bytes == 0 { vm::Options::default().stack_size } else { bytes };
    Ok(())
}
