//! The commands of `-XX:OnError` and `-XX:OnOutOfMemoryError`.

use std::ffi::OsString;
use std::io::Write;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::process::Command;

use vm::Vm;

/// Puts the process's id for `%p`, and `%` for `%%`.
fn expand(mut text: &[u8]) -> OsString {
    let mut expanded = Vec::new();
    loop {
        let (piece, length) = match text {
            [] => return OsString::from_vec(expanded),
            [b'%', b'p', ..] => (std::process::id().to_string().into_bytes(), 2),
            [b'%', b'%', ..] => (vec![b'%'], 2),
            [byte, ..] => (vec![*byte], 1),
        };
        expanded.extend(piece);
        text = &text[length..];
    }
}

/// A file's name, with the process's id for `%p`.
pub fn expand_path(path: &Path) -> PathBuf {
    expand(path.as_os_str().as_bytes()).into()
}

/// Prints at once, so that the text comes before a command's own. A closed pipe must not stop the program.
pub(crate) fn say(text: std::fmt::Arguments) {
    let mut output = Vm::get().map_or_else(|| Box::new(std::io::stdout()) as _, |vm| vm.options.output());
    let _ = output.write_fmt(text).and_then(|()| output.flush());
}

/// Runs each of the commands in the values of `flag`, which semicolons separate, and waits for it.
pub fn run(flag: &str, values: &[String]) {
    say(format_args!("# -XX:{flag}=\"{}\"\n", values.join("\n")));
    for command in values.iter().flat_map(|value| value.split([';', '\n'])).map(str::trim).filter(|it| !it.is_empty()) {
        let command = expand(command.as_bytes());
        say(format_args!("#   Executing /bin/sh -c \"{}\"...\n", command.display()));
        if let Err(error) = Command::new("/bin/sh").arg("-c").arg(command).status() {
            say(format_args!("#   The command could not be run: {error}\n"));
        }
    }
}
