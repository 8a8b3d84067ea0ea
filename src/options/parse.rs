//! Reads the options in `java`'s order, so that a later one wins: the file of `-XX:Flags`, `JAVA_TOOL_OPTIONS`,
//! `JDK_JAVA_OPTIONS`, the command line up to the program, and `_JAVA_OPTIONS`.
//!
//! Any of the others may name the first, so all are gathered before any is applied.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::rc::Rc;

use super::hotspot::{self, Treatment};
use super::table::{self, Entry, Form, OPTIONS};
use super::values::strip_prefix;
use super::words::{Environment, Syntax, Words, read_text, split_file, split_quoted};
use super::{Config, Program, Result, Task, compile_commands, flags, log, long, memory};

/// Options for the launcher alone, which the program is not shown.
const LAUNCHER_ONLY: &[&str] =
    &["--class-path", "--java-home", "--source", "--show-version", "-showversion", "--module"];
/// Options that a sweep does not hand on to its runs.
const SWEEP_ONLY: &[&str] = &["--sweep-card-sizes", "--runs", "--budget", "--warm-up", "--versus", "--report"];
/// Options that ask for a text in place of a run, by the first of their names.
const TEXT_ONLY: &[&str] =
    &["--help", "-h", "--help-extra", "-X", "--version", "-version", "--full-version", "-fullversion"];
/// How alike a known name must be to be suggested, from 0 to 1.
const SUGGESTION_LIKENESS: f64 = 0.7;

pub fn parse(arguments: Vec<OsString>, environment: &dyn Environment) -> Result<Config> {
    let mut parser = Parser {
        config: Config::default(),
        environment,
        given: Vec::new(),
        long: Vec::new(),
        flags_file: None,
        source: None,
        has_asked_for_text: false,
        expand_files: true,
        in_options_file: false,
        on_command_line: false,
    };
    parser.variable("JAVA_TOOL_OPTIONS")?;
    parser.variable("JDK_JAVA_OPTIONS")?;
    parser.command_line(arguments)?;
    parser.variable("_JAVA_OPTIONS")?;
    parser.finish().and_then(|config| super::reports::check(&config).map(|()| config))
}

/// An option with one dash.
struct Given {
    word: OsString,
    /// Its entry in the table, with its value.
    entry: Option<(&'static Entry, OsString)>,
    /// The variable or file that it stands in.
    source: Option<Rc<str>>,
    /// `java` does not read on after `-version` or `-help`, so it lets anything follow them.
    may_be_unknown: bool,
}

struct Parser<'a> {
    config: Config,
    environment: &'a dyn Environment,
    given: Vec<Given>,
    /// Options with two dashes, each as one word.
    long: Vec<OsString>,
    flags_file: Option<OsString>,
    /// The variable or file that is being read.
    source: Option<Rc<str>>,
    has_asked_for_text: bool,
    expand_files: bool,
    in_options_file: bool,
    on_command_line: bool,
}

impl Parser<'_> {
    fn variable(&mut self, name: &str) -> Result {
        let Some(text) = self.environment.variable(name) else { return Ok(()) };
        let for_launcher = name == "JDK_JAVA_OPTIONS";
        let notice = format!("Picked up {name}: {}", text.display());
        if for_launcher {
            self.config.notices.insert(0, format!("NOTE: {notice}"));
        } else {
            self.config.notices.push(notice);
        }
        self.only_options(text.as_bytes(), &format!("environment variable {name}"), for_launcher)
    }

    /// Reads a text that may hold options, but may not say what to run.
    fn only_options(&mut self, text: &[u8], source: &str, expand_files: bool) -> Result {
        let mut words = Words::new(split_quoted(text, source)?, expand_files, self.environment);
        let program = self.config.program.clone();
        let outer = self.source.replace(source.into());
        let main = self.options(&mut words).map_err(|problem| format!("{problem} (in {source})"))?;
        self.source = outer;
        match main {
            Some(main) => Err(format!("Cannot specify main class in {source}: take `{}' out of it", main.display())),
            None if self.config.program != program => {
                Err(format!("-jar and -m are not allowed in {source}: move them to the command line"))
            }
            None => Ok(()),
        }
    }

    /// Reads options up to and including the one that names the program, or up to another word, which it returns.
    fn options(&mut self, words: &mut Words) -> Result<Option<OsString>> {
        // `-jar` only says how to read the first word that is no option, so more options may come between.
        let mut jar = None;
        let main = loop {
            let word = match words.take()? {
                Some(word) if word == "--" => break words.take()?,
                Some(word) if word.as_bytes().starts_with(b"-") => hotspot::respell(word),
                main => break main,
            };
            match table::find(&word) {
                Some((entry, _)) if word == "-jar" => jar = Some(entry),
                Some((entry, value)) => {
                    self.option(entry, &word, value, words)?;
                    if entry.long_name() == Some("--module") {
                        return Ok(None);
                    }
                }
                None if word == "--disable-@files" => (self.expand_files, words.expand_files) = (false, false),
                None => self.other(&word)?,
            }
        };
        let Some(jar) = jar else { return Ok(main) };
        jar.apply(&mut self.config, &main.ok_or("-jar needs a value: write -jar FILE")?).map(|()| None)
    }

    fn option(&mut self, entry: &'static Entry, word: &OsStr, joined: Option<&OsStr>, words: &mut Words) -> Result {
        let value = match (entry.form, joined) {
            (Form::Separate(..), None) => {
                let missing = || format!("{} needs a value: write {}", word.display(), entry.usage(entry.names[0]));
                Some(words.take()?.filter(|next| !next.as_bytes().starts_with(b"-")).ok_or_else(missing)?)
            }
            _ => joined.map(OsString::from),
        };
        let name = entry.long_name();
        let mut whole = OsString::from(name.map_or(word, OsStr::new));
        if let (Some(_), Some(value)) = (name, &value) {
            whole.extend(["=".as_ref(), value.as_os_str()]);
        }
        let name = name.unwrap_or(entry.names[0]);
        self.record(name, &whole);
        self.config.source_mode |= name == "--source";
        self.has_asked_for_text |= TEXT_ONLY.contains(&name);
        match name {
            // It says what the program is, and so ends the options.
            "--module" => entry.apply(&mut self.config, &value.unwrap_or_default())?,
            // The class path competes with `-Djava.class.path`, so it keeps its place among those.
            _ if name.starts_with("--") && name != "--class-path" => self.long.push(whole),
            _ => self.gather(word, Some((entry, value.unwrap_or_default()))),
        }
        Ok(())
    }

    fn gather(&mut self, word: &OsStr, entry: Option<(&'static Entry, OsString)>) {
        let (source, may_be_unknown) = (self.source.clone(), self.has_asked_for_text);
        self.given.push(Given { word: word.into(), entry, source, may_be_unknown });
    }

    /// Takes a `-XX:` flag, or else an option that minijvm does not have.
    fn other(&mut self, word: &OsStr) -> Result {
        if let Some(file) = strip_prefix(word, "-XX:VMOptionsFile=") {
            return self.options_file(file);
        }
        self.record("", word);
        match strip_prefix(word, "-XX:Flags=") {
            Some(file) => self.flags_file = Some(file.into()),
            None => self.gather(word, None),
        }
        Ok(())
    }

    fn options_file(&mut self, file: &OsStr) -> Result {
        if std::mem::replace(&mut self.in_options_file, true) {
            return Err("one -XX:VMOptionsFile may not name another: merge the files".into());
        }
        self.only_options(&read_text(self.environment, file)?, &format!("options file {}", file.display()), false)?;
        self.in_options_file = false;
        Ok(())
    }

    fn record(&mut self, name: &str, word: &OsStr) {
        if !LAUNCHER_ONLY.contains(&name) {
            self.config.vm_arguments.push(word.into());
        }
        if self.on_command_line && !SWEEP_ONLY.contains(&name) && name != "--module" {
            self.config.repeatable.push(word.into());
        }
    }

    fn command_line(&mut self, arguments: Vec<OsString>) -> Result {
        self.on_command_line = true;
        let mut words = Words::new(arguments, self.expand_files, self.environment);
        if let Some(main) = self.options(&mut words)? {
            self.config.program = Some(match main.as_bytes() {
                name if self.config.source_mode || name.ends_with(b".java") => Program::Source(main.into()),
                name if name.ends_with(b".class") => Program::ClassFile(main.into()),
                _ => Program::Class(main),
            });
        }
        let mut rest = words.rest().into_iter().peekable();
        if let Some(Program::ClassFile(_)) = self.config.program {
            let trailing = std::iter::from_fn(|| rest.next_if(|word| word.as_bytes().starts_with(b"-X"))).collect();
            self.options(&mut Words::new(trailing, false, self.environment))?;
            rest.next_if(|word| word == "--");
        }
        self.config.arguments = rest.collect();
        self.on_command_line = false;
        Ok(())
    }

    /// The flags of `-XX:Flags`, which are written without `-XX:`.
    fn flags_in_file(&mut self) -> Result<Vec<Given>> {
        let Some(file) = &self.flags_file else { return Ok(Vec::new()) };
        let flags = split_file(&read_text(self.environment, file)?, Syntax::Flags);
        let source = Some(Rc::from(format!("flags file {}", file.display())));
        let given = |flag: &OsString| {
            let word = ["-XX:".as_ref(), flag.as_os_str()].join("".as_ref());
            let entry = table::find(&word).map(|(entry, _)| (entry, OsString::new()));
            Given { word, entry, source: source.clone(), may_be_unknown: false }
        };
        let given = flags.iter().map(given).collect();
        self.config.vm_arguments.splice(..0, flags);
        Ok(given)
    }

    fn finish(mut self) -> Result<Config> {
        let from_file = self.flags_in_file()?;
        // They wait for the end, since `-XX:+IgnoreUnrecognizedVMOptions` may follow.
        let mut unknown = Vec::new();
        for given in from_file.iter().chain(&self.given) {
            if !given.apply(&mut self.config).map_err(|problem| given.locate(problem))? {
                unknown.push(given);
            }
        }
        for given in unknown.into_iter().filter(|_| !self.config.ignore_unrecognized) {
            let word = &given.word;
            if given.may_be_unknown {
                self.config.warnings.push(format!("ignoring the unknown option {}", word.display()));
            } else if word.as_bytes().starts_with(b"--") {
                self.long.insert(0, word.clone());
                break;
            } else {
                return Err(given.locate(unrecognized(&word.to_string_lossy(), suggest(word))));
            }
        }
        long::apply(&mut self.config, &self.long)?;
        self.config.tools.check()?;
        if self.config.properties.iter().any(|(name, _)| tools::asks_for_jmx(name)) {
            self.config.add_numbered_property("jdk.module.addmods", tools::JMX_MODULE.as_ref());
        }
        log::apply_old_style(&mut self.config)?;
        memory::apply(&mut self.config);
        compile_commands::apply(&mut self.config, self.environment);
        if let (Task::Density(_), Some(_)) = (&self.config.task, &self.config.program) {
            return Err("--density takes one module, jar or folder and runs no program: use -cp for libraries".into());
        }
        if let (Task::MakeJdk(_), Some(program)) = (&self.config.task, &self.config.program) {
            return Err(format!(
                "--make-jdk takes one folder and runs no program: leave out {program}, or quote the path"
            ));
        }
        Ok(self.config)
    }
}

impl Given {
    /// False if the option is unknown.
    fn apply(&self, config: &mut Config) -> Result<bool> {
        let word = self.word.display();
        let improper = |problem| format!("{word}: {problem}");
        if let Some((entry, value)) = &self.entry {
            return entry.apply(config, value).map(|()| true).map_err(improper);
        }
        if let Some((name, sign, value)) = strip_prefix(&self.word, "-XX:").map(flags::split)
            && let Some(flag) = flags::find(name)
        {
            return flag.set(config, sign, value).map(|()| true).map_err(improper);
        }
        match hotspot::treatment(&self.word) {
            Some(Treatment::Satisfied) => {}
            Some(Treatment::Ignored) => config.ignored.push(word.to_string()),
            Some(Treatment::Absent(feature)) => {
                return Err(format!("{word} is for {feature}, which minijvm does not have: leave the option out"));
            }
            None => return Ok(false),
        }
        Ok(true)
    }

    fn locate(&self, problem: String) -> String {
        self.source.as_ref().map_or_else(|| problem.clone(), |source| format!("{problem} (in {source})"))
    }
}

pub fn unrecognized(option: &str, suggestion: Option<String>) -> String {
    let what = match option.strip_prefix("-XX:") {
        Some(flag) => format!("Unrecognized VM option '{}'.", flag.trim_start_matches(['+', '-'])),
        None => format!("Unrecognized option: {option}."),
    };
    match suggestion {
        Some(suggestion) => format!("{what} Did you mean {suggestion}?"),
        None => format!("{what} Run `minijvm --help-extra` for the list of options"),
    }
}

/// The known option that is most like an unknown one.
fn suggest(word: &OsStr) -> Option<String> {
    let text = word.to_string_lossy();
    let setting = ["-XX:", "-xx:", "-XX", "-X:", "-X", "-"].iter().find_map(|start| strip_prefix(word, start))?;
    let (name, sign, value) = flags::split(setting);
    let name = name.to_string_lossy();
    let own_flags = flags::FLAGS.iter().map(|flag| (likeness(&name, flag.name), flag.usage()));
    let foreign_flags = hotspot::flags().filter(|&known| flags::find(known.as_ref()).is_none()).map(|known| {
        let usage = match (sign, value) {
            (Some(false), _) => format!("-XX:-{known}"),
            (_, None) => format!("-XX:+{known}"),
            (_, Some(value)) => format!("-XX:{known}={}", value.display()),
        };
        (likeness(&name, known), usage)
    });
    let options = OPTIONS.iter().flat_map(|entry| entry.names.iter().map(move |name| (entry, name)));
    let options = options.map(|(entry, name)| {
        let typed = match entry.form {
            Form::Joined(..) => text.trim_end_matches(|c: char| !c.is_ascii_digit()).trim_end_matches(char::is_numeric),
            _ => &text,
        };
        (likeness(typed, name), entry.usage(name))
    });
    // Of equals the last is chosen, so ours come last.
    let best = foreign_flags.chain(options).chain(own_flags).max_by(|a, b| a.0.total_cmp(&b.0));
    best.filter(|&(likeness, _)| likeness >= SUGGESTION_LIKENESS).map(|(_, usage)| usage)
}

fn likeness(typed: &str, known: &str) -> f64 {
    const LONGEST_NAME: usize = 80;
    let typed: String = typed.chars().take(LONGEST_NAME).collect();
    let (typed, known) = (typed.to_lowercase(), known.to_lowercase());
    let edits = strsim::osa_distance(&typed, &known);
    let alike = 1.0 - edits as f64 / typed.len().max(known.len()) as f64;
    if typed.len() >= 6 && known.starts_with(&typed) { alike.max(SUGGESTION_LIKENESS) } else { alike }
}
