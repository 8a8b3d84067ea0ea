//! The launcher: it reads the options, finds the JDK, starts the VM, and writes the reports.
//!
//! It has two ways in: [`main`] for the executable, and `JNI_CreateJavaVM` for a program that loads `libjvm.so`.

mod booted;
mod command;
mod commands;
mod density;
mod embedding;
mod jdk;
mod launch;
mod made_jdk;
pub mod options;
mod program;
mod report;
mod rerun;
mod sweep;
mod version;

use std::io::Write;

use ::launch::Stream;
pub use cache::Allocator;
pub use command::main;
use heap::Console;

fn complain(message: &str) {
    print(Stream::Error, &format!("Error: {message}\n"));
}

/// Unlike `print!`, this does not panic when the reader has gone.
fn print(stream: Stream, text: &str) {
    let mut console = if stream == Stream::Output { Console::Output } else { Console::Error };
    let _ = console.write_all(text.as_bytes()).and_then(|()| console.flush());
}
