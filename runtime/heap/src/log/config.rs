//! The `-Xlog` option: which tags, at which level, go where, with which decorations.

use std::fmt;
use std::path::PathBuf;

use super::Rotation;
use crate::ConfigError;

/// Every tag that is logged under.
const TAGS: [&str; 13] =
    ["gc", "init", "start", "task", "phases", "heap", "cpu", "marking", "age", "ergo", "exit", "safepoint", "cache"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Level {
    Trace,
    Debug,
    Info,
    Warning,
    Error,
    Off,
}

impl Level {
    const ALL: [Level; 6] = [Level::Trace, Level::Debug, Level::Info, Level::Warning, Level::Error, Level::Off];

    pub fn name(self) -> &'static str {
        ["trace", "debug", "info", "warning", "error", "off"][self as usize]
    }
}

/// What stands in brackets before a message, in the order of printing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Decorator {
    Time,
    UtcTime,
    Uptime,
    TimeMillis,
    UptimeMillis,
    TimeNanos,
    UptimeNanos,
    Hostname,
    Pid,
    Tid,
    Level,
    Tags,
}

const DECORATORS: [(&str, &str, Decorator); 12] = [
    ("time", "t", Decorator::Time),
    ("utctime", "utc", Decorator::UtcTime),
    ("uptime", "u", Decorator::Uptime),
    ("timemillis", "tm", Decorator::TimeMillis),
    ("uptimemillis", "um", Decorator::UptimeMillis),
    ("timenanos", "tn", Decorator::TimeNanos),
    ("uptimenanos", "un", Decorator::UptimeNanos),
    ("hostname", "hn", Decorator::Hostname),
    ("pid", "p", Decorator::Pid),
    ("tid", "ti", Decorator::Tid),
    ("level", "l", Decorator::Level),
    ("tags", "tg", Decorator::Tags),
];

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Destination {
    Stdout,
    Stderr,
    File(PathBuf),
}

impl fmt::Display for Destination {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Destination::Stdout => formatter.write_str("stdout"),
            Destination::Stderr => formatter.write_str("stderr"),
            Destination::File(path) => path.display().fmt(formatter),
        }
    }
}

/// One `tag+tag*=level`.
#[derive(Clone, Debug, PartialEq)]
struct Selector {
    tags: Vec<&'static str>,
    /// Also matches messages that have further tags.
    wildcard: bool,
    level: Level,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Output {
    pub destination: Destination,
    pub decorators: Vec<Decorator>,
    pub rotation: Rotation,
    selectors: Vec<Selector>,
}

impl Output {
    /// Standard output, with nothing selected.
    pub fn quiet() -> Output {
        let decorators = parse_decorators("").expect("there are default decorators");
        Output { destination: Destination::Stdout, decorators, rotation: Rotation::default(), selectors: Vec::new() }
    }

    pub fn selects_nothing(&self) -> bool {
        self.selectors.is_empty()
    }

    /// Whether a message with these comma-separated tags is wanted. The last selector that matches decides.
    pub fn wants(&self, tags: &str, level: Level) -> bool {
        let matches = |selector: &&Selector| {
            selector.tags.iter().all(|wanted| tags.split(',').any(|tag| tag == *wanted))
                && (selector.wildcard || selector.tags.len() == tags.split(',').count())
        };
        self.selectors.iter().rev().find(matches).is_some_and(|selector| level >= selector.level)
    }
}

/// The parts of one `-Xlog` option. An empty one stands for the default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LogOption<'a> {
    pub selectors: &'a str,
    pub output: &'a str,
    pub decorators: &'a str,
    /// All that follows the third colon.
    pub settings: &'a str,
}

impl<'a> LogOption<'a> {
    /// Splits the text after `-Xlog:` at the colons that are outside double quotes.
    pub fn split(text: &'a str) -> Result<LogOption<'a>, String> {
        if text.matches('"').count() % 2 == 1 {
            return Err("a quote is not closed: write file=\"NAME\"".into());
        }
        let mut is_quoted = false;
        let mut parts = text.splitn(4, |letter| {
            is_quoted ^= letter == '"';
            letter == ':' && !is_quoted
        });
        let [selectors, output, decorators, settings] = [(); 4].map(|()| parts.next().unwrap_or(""));
        Ok(LogOption { selectors, output, decorators, settings })
    }
}

/// All the `-Xlog` options given.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LogConfig {
    pub(crate) outputs: Vec<Output>,
}

impl LogConfig {
    /// Adds one option, given the text after `-Xlog:`, which is `selectors[:output[:decorators]]` or `disable`.
    /// `-verbose:gc` is `add("gc")`.
    pub fn add(&mut self, option: &str) -> Result<(), ConfigError> {
        self.add_rotated(option, Rotation::default())
    }

    /// As [`LogConfig::add`]. The first option that names a file says how it is rotated.
    pub fn add_rotated(&mut self, option: &str, rotation: Rotation) -> Result<(), ConfigError> {
        if option == "disable" {
            self.outputs.clear();
            return Ok(());
        }
        let added = LogOption::split(option).and_then(|parts| match parts.settings {
            "" => self.add_option(parts, rotation),
            settings => Err(format!("'{settings}' follows the decorators: leave it out")),
        });
        added.map_err(|problem| ConfigError(format!("-Xlog:{option}: {problem}")))
    }

    /// Adds an option whose settings have been read into `rotation`.
    pub fn add_option(&mut self, option: LogOption, rotation: Rotation) -> Result<(), String> {
        let selectors = parse_selectors(option.selectors)?;
        self.output_of(option, rotation)?.selectors.extend(selectors);
        Ok(())
    }

    /// As [`LogConfig::add_option`], but it selects nothing.
    pub fn add_silent(&mut self, option: LogOption, rotation: Rotation) -> Result<(), String> {
        self.output_of(option, rotation).map(drop)
    }

    /// Selects more for standard output, which keeps its decorators.
    pub fn add_to_standard_output(&mut self, selectors: &str) -> Result<(), String> {
        let selectors = parse_selectors(selectors)?;
        self.output(Output::quiet()).selectors.extend(selectors);
        Ok(())
    }

    /// Whether a selector such as `gc+heap*=debug` names only tags that are logged under.
    pub fn knows_tags(selector: &str) -> bool {
        parse_selector(selector.split_once('=').map_or(selector, |(tags, _)| tags)).is_ok()
    }

    /// The levels, decorators and tags, for `-Xlog:help`.
    pub fn vocabulary() -> String {
        let decorators = DECORATORS.map(|(long, short, _)| format!("{long} ({short})"));
        format!(
            "Available log levels:\n {}\n\nAvailable log decorators:\n {}, or none\n\nAvailable log tags:\n {}\n",
            Level::ALL.map(Level::name).join(", "),
            decorators.chunks(5).map(|line| line.join(", ")).collect::<Vec<_>>().join(",\n "),
            TAGS.join(", ")
        )
    }

    /// A line for each output, with the number by which an option can name it.
    pub fn describe(&self) -> String {
        let selector = |Selector { tags, wildcard, level }: &Selector| match (tags.join("+"), wildcard) {
            (tags, _) if tags.is_empty() => format!("all={}", level.name()),
            (tags, wildcard) => format!("{tags}{}={}", if *wildcard { "*" } else { "" }, level.name()),
        };
        let mut text = String::from("Log output configuration:\n");
        for (number, destination) in self.destinations().enumerate() {
            let output =
                self.outputs.iter().find(|it| it.destination == destination).cloned().unwrap_or(Output::quiet());
            let selectors = Some(output.selectors.iter().map(selector).collect::<Vec<_>>().join(","));
            let selectors = selectors.filter(|all| !all.is_empty()).unwrap_or("all=off".into());
            let decorators = DECORATORS.iter().filter(|it| output.decorators.contains(&it.2)).map(|it| it.0);
            text += &format!(" #{number}: {destination} {selectors} {}\n", decorators.collect::<Vec<_>>().join(","));
        }
        text
    }

    /// Outputs are numbered: the two streams, and then the files in order.
    fn destinations(&self) -> impl Iterator<Item = Destination> {
        let files =
            self.outputs.iter().map(|it| it.destination.clone()).filter(|it| matches!(it, Destination::File(_)));
        [Destination::Stdout, Destination::Stderr].into_iter().chain(files)
    }

    fn output_of(&mut self, option: LogOption, rotation: Rotation) -> Result<&mut Output, String> {
        let destination = self.parse_destination(option.output)?;
        let decorators = parse_decorators(option.decorators)?;
        if rotation.archives > 0 && !matches!(destination, Destination::File(_)) {
            return Err("only a file is rotated: name one, as in -Xlog:gc:gc.log::filecount=5".into());
        }
        let output = self.output(Output { destination, rotation, ..Output::quiet() });
        output.decorators = decorators;
        Ok(output)
    }

    /// The output with the destination of `new`, which is added if there is none.
    fn output(&mut self, new: Output) -> &mut Output {
        match self.outputs.iter().position(|output| output.destination == new.destination) {
            Some(index) => &mut self.outputs[index],
            None => self.outputs.push_mut(new),
        }
    }

    fn parse_destination(&self, text: &str) -> Result<Destination, String> {
        if let Some(number) = text.strip_prefix('#') {
            let found = number.parse().ok().and_then(|number| self.destinations().nth(number));
            return found.ok_or_else(|| format!("there is no output {text}: name a file, stdout or stderr"));
        }
        match text {
            "" | "stdout" => Ok(Destination::Stdout),
            "stderr" => Ok(Destination::Stderr),
            _ => match text.strip_prefix("file=").unwrap_or(text).trim_matches('"') {
                "" => Err("the file has no name: write file=gc.log".into()),
                path => Ok(Destination::File(path.into())),
            },
        }
    }
}

fn parse_selectors(text: &str) -> Result<Vec<Selector>, String> {
    if text.contains(',') && text.split(',').any(str::is_empty) {
        return Err("a selector is empty: take out the extra comma".into());
    }
    text.split(',').map(parse_selector).collect()
}

fn parse_selector(text: &str) -> Result<Selector, String> {
    let (tags, level) = text.split_once('=').unwrap_or((text, "info"));
    let level = Level::ALL
        .into_iter()
        .find(|known| known.name().eq_ignore_ascii_case(level))
        .ok_or_else(|| format!("'{level}' is not a level: use one of {}", Level::ALL.map(Level::name).join(", ")))?;
    if matches!(tags, "" | "all") {
        return Ok(Selector { tags: Vec::new(), wildcard: true, level });
    }
    let known = |tag: &str| {
        let found = TAGS.into_iter().find(|known| known.eq_ignore_ascii_case(tag));
        found.ok_or_else(|| {
            format!("'{tag}' is not a tag: use {}, as in -Xlog:gc* or -Xlog:gc+phases=debug", TAGS.join(", "))
        })
    };
    let names = tags.strip_suffix('*');
    let tags = names.unwrap_or(tags).split('+').map(known).collect::<Result<_, _>>()?;
    Ok(Selector { tags, wildcard: names.is_some(), level })
}

fn parse_decorators(text: &str) -> Result<Vec<Decorator>, String> {
    let known = |name: &str| {
        let found = DECORATORS.into_iter().find(|&(long, short, _)| name == long || name == short);
        found.map(|(_, _, decorator)| decorator).ok_or_else(|| {
            format!("'{name}' is not a decorator: use none, or some of {}", DECORATORS.map(|entry| entry.0).join(", "))
        })
    };
    let mut decorators = match &*text.to_ascii_lowercase() {
        "" => vec![Decorator::Uptime, Decorator::Level, Decorator::Tags],
        "none" => Vec::new(),
        names => names.split(',').map(known).collect::<Result<_, _>>()?,
    };
    decorators.sort();
    decorators.dedup();
    Ok(decorators)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(option: &str) -> Output {
        let mut config = LogConfig::default();
        config.add(option).unwrap();
        config.outputs.remove(0)
    }

    #[test]
    fn selectors_match_as_in_hotspot() {
        assert!(parsed("gc").wants("gc", Level::Info));
        assert!(!parsed("gc").wants("gc,phases", Level::Info));
        assert!(parsed("gc*").wants("gc,phases", Level::Info));
        assert!(!parsed("gc*").wants("gc,phases", Level::Debug));
        assert!(parsed("gc,gc+phases=debug").wants("gc,phases", Level::Debug));
        assert!(!parsed("gc*,gc+heap=off").wants("gc,heap", Level::Info));
    }

    #[test]
    fn outputs_and_decorators_are_read() {
        let output = parsed("gc:file=gc.log:tags,time");
        assert_eq!(output.destination, Destination::File("gc.log".into()));
        assert_eq!(output.decorators, [Decorator::Time, Decorator::Tags]);

        let output = parsed("GC+Heap=DEBUG:file=\"a:b\":HOSTNAME,tn");
        assert!(output.wants("gc,heap", Level::Debug));
        assert_eq!(output.destination, Destination::File("a:b".into()));
        assert_eq!(output.decorators, [Decorator::TimeNanos, Decorator::Hostname]);
        assert_eq!(parsed("gc:#1").destination, Destination::Stderr);
    }

    #[test]
    fn mistakes_are_named() {
        for (option, cause) in [("gx", "'gx' is not a tag"), ("gc=loud", "not a level"), ("gc::x", "not a decorator")] {
            let message = LogConfig::default().add(option).unwrap_err().to_string();
            assert!(message.contains(cause), "{message}");
        }
    }
}
