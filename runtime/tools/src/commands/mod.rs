//! The diagnostic commands, which `jcmd` and the `DiagnosticCommand` bean run.

mod bean;
mod memory;
mod parse;
mod table;

use natives::state::{Extension, host};
use natives::table::Table;
use vm::{Result, Thread, error};

pub(crate) use memory::class_histogram;
pub use parse::Arguments;
pub(crate) use table::{AGENT_PROPERTIES, SYSTEM_PROPERTIES, load_agent, properties};

/// It holds the launcher's own commands.
pub(crate) struct Commands(pub &'static [Command]);

impl Extension for Commands {
    fn natives(&self) -> &'static [Table] {
        &[bean::NATIVES]
    }
}

/// Gives the text to show.
type Run = fn(&Thread, &Arguments) -> Result<String>;

pub struct Command {
    name: &'static str,
    description: &'static str,
    impact: &'static str,
    parameters: &'static [Parameter],
    /// Whether the bean has it. As in HotSpot, some are only for a tool that has attached.
    is_in_bean: bool,
    run: Run,
}

/// What a command takes: a name, a kind and a description.
pub struct Parameter(pub &'static str, pub Kind, pub &'static str);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// `name`, `name=true` or `name=false`.
    Switch,
    /// `name=value`.
    Setting,
    /// A word that is known by its place, and may be left out.
    Optional,
    Required,
}

impl Kind {
    fn is_named(self) -> bool {
        matches!(self, Kind::Switch | Kind::Setting)
    }

    fn type_name(self) -> &'static str {
        if self == Kind::Switch { "BOOLEAN" } else { "STRING" }
    }
}

impl Command {
    pub const fn new(name: &'static str, description: &'static str, run: Run) -> Command {
        Command { name, description, impact: "Low", parameters: &[], is_in_bean: true, run }
    }

    pub const fn taking(self, parameters: &'static [Parameter]) -> Command {
        Command { parameters, ..self }
    }

    const fn that_pauses(self) -> Command {
        Command { impact: "Medium: Stops every thread.", ..self }
    }

    const fn not_in_bean(self) -> Command {
        Command { is_in_bean: false, ..self }
    }

    /// In the order of their names.
    fn all() -> Vec<&'static Command> {
        let mut all: Vec<_> = table::COMMANDS.iter().chain(host().extension::<Commands>().0).collect();
        all.sort_by_key(|command| command.name);
        all
    }

    fn help(&self) -> String {
        let Command { name, description, impact, parameters, .. } = self;
        let list = |title: &str, are_named: bool| {
            let line = |Parameter(name, kind, description): &Parameter| {
                let optional = if *kind == Kind::Required { "" } else { "[optional] " };
                format!("\t{name} : {optional}{description} ({})\n", kind.type_name())
            };
            let lines: String = parameters.iter().filter(|it| it.1.is_named() == are_named).map(line).collect();
            if lines.is_empty() { lines } else { format!("\n{title}:\n{lines}") }
        };
        format!("{name}\n{description}\n\nImpact: {impact}\n{}{}", list("Arguments", false), list("Options", true))
    }
}

/// Runs a command line of `jcmd`.
pub(crate) fn execute(thread: &Thread, line: &str) -> Result<String> {
    execute_among(thread, line, |_| true)
}

fn execute_among(thread: &Thread, line: &str, is_allowed: fn(&Command) -> bool) -> Result<String> {
    let refuse = |problem: String| thread.throw(error::ILLEGAL_ARGUMENT, problem);
    let words = parse::split(line).map_err(refuse)?;
    let Some((name, words)) = words.split_first() else { return Ok(String::new()) };
    let command = Command::all().into_iter().find(|command| command.name == name && is_allowed(command));
    let command = command.ok_or_else(|| refuse("Unknown diagnostic command".into()))?;
    if matches!(words, [word] if matches!(&**word, "-h" | "-help" | "--help")) {
        return Ok(command.help());
    }
    (command.run)(thread, &Arguments::parse(command.parameters, words).map_err(refuse)?)
}
