//! What the user says about compiling particular methods, with `-XX:CompileCommand`.

use std::fmt;

use crate::Method;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    /// Neither compile nor inline the method.
    Exclude,
    /// Compile no method but those named so. Others may still be inlined.
    CompileOnly,
    DontInline,
    Inline,
}

/// A class's internal name and a method's name, each of which may begin or end with `*`, and how its descriptor starts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MethodPattern {
    pub class: String,
    pub name: String,
    pub descriptor: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Directive {
    pub command: Command,
    pub methods: MethodPattern,
    /// If not, it makes an exception to earlier directives with this command.
    pub is_on: bool,
}

/// In the order given. Of those that match a method, the last counts.
#[derive(Clone, Debug, Default)]
pub struct Directives(pub Vec<Directive>);

impl Directives {
    pub(super) fn allow_compiling(&self, method: &Method) -> bool {
        let is_restricted = self.0.iter().any(|directive| directive.command == Command::CompileOnly);
        self.last(&[Command::Exclude], method).is_none()
            && (!is_restricted || self.last(&[Command::CompileOnly], method).is_some())
    }

    /// Whether the method must be inlined or must not, unless that is left to the compiler.
    pub fn on_inlining(&self, method: &Method) -> Option<bool> {
        let command = self
            .last(&[Command::Exclude], method)
            .or_else(|| self.last(&[Command::Inline, Command::DontInline], method));
        command.map(|command| command == Command::Inline)
    }

    /// Which of these commands is in force for the method.
    fn last(&self, commands: &[Command], method: &Method) -> Option<Command> {
        let last = self.0.iter().rfind(|it| commands.contains(&it.command) && it.methods.matches(method))?;
        last.is_on.then_some(last.command)
    }
}

impl MethodPattern {
    fn matches(&self, method: &Method) -> bool {
        name_matches(&self.name, method.name())
            && name_matches(&self.class, method.class().name())
            && method.descriptor().starts_with(self.descriptor.as_bytes())
    }
}

fn name_matches(pattern: &str, name: &[u8]) -> bool {
    let fixed = pattern.trim_matches('*').as_bytes();
    match (pattern.starts_with('*'), pattern.ends_with('*')) {
        (true, true) => bstr::ByteSlice::contains_str(name, fixed),
        (true, false) => name.ends_with(fixed),
        (false, true) => name.starts_with(fixed),
        (false, false) => name == fixed,
    }
}

/// `java/lang/String.indexOf(I)I`.
impl fmt::Display for MethodPattern {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}.{}{}", self.class, self.name, self.descriptor)
    }
}
