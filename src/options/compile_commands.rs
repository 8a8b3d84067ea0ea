//! `-XX:CompileCommand`, `-XX:CompileOnly` and `-XX:CompileCommandFile`, in HotSpot's syntax.

use std::path::PathBuf;

use vm::compiled::{Command, Directive, MethodPattern};

use super::Config;
use super::words::{Environment, read_text};

const COMMANDS: [(&str, Command); 4] = [
    ("exclude", Command::Exclude),
    ("compileonly", Command::CompileOnly),
    ("dontinline", Command::DontInline),
    ("inline", Command::Inline),
];
const SEPARATORS: [char; 3] = [',', ' ', '\t'];

/// The values of the three flags, as typed.
#[derive(Default)]
pub struct CompileCommands {
    pub lines: Vec<String>,
    pub only: Vec<String>,
    pub file: Option<PathBuf>,
}

/// Turns the flags into directives, in HotSpot's order, and echoes each as it does until a `quiet`.
pub fn apply(config: &mut Config, environment: &dyn Environment) {
    let CompileCommands { lines, only, file } = &config.compile_commands;
    // `java` goes on without a file that it cannot read.
    let file = file.as_ref().map(|file| read_text(environment, file.as_os_str()));
    let file = file.and_then(|text| text.map_err(|problem| config.warnings.push(problem)).ok()).unwrap_or_default();
    let mut texts = lines.clone();
    for methods in only.iter().flat_map(|list| list.split(',')).filter(|methods| !methods.is_empty()) {
        texts.push(format!("compileonly,{methods}{}", if methods.contains([':', '.']) { "" } else { "::*" }));
    }
    texts.push(String::from_utf8_lossy(&file).into());

    let mut is_quiet = false;
    let lines = texts.iter().flat_map(|text| text.lines()).map(|line| line.split('#').next().unwrap_or(line).trim());
    for line in lines.filter(|line| !line.is_empty()) {
        let (word, rest) = line.split_once(SEPARATORS).unwrap_or((line, ""));
        let command = COMMANDS.iter().find(|(name, _)| name.eq_ignore_ascii_case(word));
        match command.map(|&(name, command)| (name, directive(command, rest))) {
            Some((name, Some(directive))) => {
                let Directive { methods, is_on, .. } = &directive;
                config
                    .echoes
                    .extend((!is_quiet).then(|| format!("CompileCommand: {name} {methods} bool {name} = {is_on}")));
                config.vm.directives.0.push(directive);
            }
            Some((name, None)) => config
                .warnings
                .push(format!("ignoring the compile command `{line}': write {name},package.Class::method")),
            None if word.eq_ignore_ascii_case("quiet") => is_quiet = true,
            None => config.ignored.push(format!("-XX:CompileCommand={line}")),
        }
    }
}

/// From `a.B::m`, `a/B.m` or `a/B m`, then perhaps a descriptor, and then perhaps `true` or `false`.
fn directive(command: Command, text: &str) -> Option<Directive> {
    let mut words: Vec<_> = text.split(SEPARATORS).filter(|word| !word.is_empty()).collect();
    let is_on = words.pop_if(|last| matches!(*last, "true" | "false")).is_none_or(|last| last == "true");
    let text = words.join(" ");
    let (names, descriptor) = text.split_at(text.find('(').unwrap_or(text.len()));
    let (class, name) = match names.trim_end().split_once("::") {
        Some((class, name)) => (class.replace('.', "/"), name),
        None => names.trim_end().split_once(['.', ' ']).map(|(class, name)| (class.to_owned(), name))?,
    };
    let is_name = |name: &str| !name.is_empty() && !name.trim_matches('*').contains(['*', '.', ':', ' ']);
    let methods = MethodPattern { class, name: name.into(), descriptor: descriptor.into() };
    (is_name(&methods.class) && is_name(name)).then_some(Directive { command, methods, is_on })
}
