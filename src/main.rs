//! The `minijvm` command: reads the options, finds the JDK, starts the VM, and writes the reports.

mod density;
mod jdk;
mod launch;
mod program;
mod report;
mod sweep;
mod version;

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::path::Path;
use std::process::ExitCode;

use ::launch::Stream;
use minijvm::options::{self, Environment, Result, Task, help};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The largest argument file that is read.
const MAX_ARGUMENT_FILE_BYTES: u64 = 64 << 20;

struct System;

impl Environment for System {
    fn variable(&self, name: &str) -> Option<OsString> {
        std::env::var_os(name)
    }

    fn read(&self, file: &Path) -> io::Result<Vec<u8>> {
        let mut text = Vec::new();
        let length = std::fs::File::open(file)?.take(MAX_ARGUMENT_FILE_BYTES + 1).read_to_end(&mut text)?;
        if length as u64 > MAX_ARGUMENT_FILE_BYTES {
            return Err(io::Error::other(format!("it is larger than {} MB", MAX_ARGUMENT_FILE_BYTES >> 20)));
        }
        Ok(text)
    }
}

fn main() -> ExitCode {
    run().unwrap_or_else(|message| {
        complain(&message);
        ExitCode::FAILURE
    })
}

fn run() -> Result<ExitCode> {
    let config = options::parse(std::env::args_os().skip(1).collect(), &System)?;
    for line in config.notices.iter().chain(&config.warnings()) {
        print(Stream::Error, &format!("{line}\n"));
    }
    config.echoes.iter().for_each(|line| print(config.output(), &format!("{line}\n")));
    match config.task {
        Task::Help(page, stream) => {
            print(stream, &help::text(page));
            Ok(ExitCode::SUCCESS)
        }
        Task::Run | Task::Load if config.program.is_none() => {
            launch::settle_heap(&mut { config })?;
            print(Stream::Error, &help::text(help::Page::Common));
            Ok(ExitCode::FAILURE)
        }
        Task::Sweep => sweep::sweep(&config).map(|()| ExitCode::SUCCESS),
        _ => match launch::start(config)? {},
    }
}

fn complain(message: &str) {
    print(Stream::Error, &format!("Error: {message}\n"));
}

/// Unlike `print!`, this does not panic when the reader has gone.
fn print(stream: Stream, text: &str) {
    let _ = match stream {
        Stream::Output => io::stdout().write_all(text.as_bytes()).and_then(|()| io::stdout().flush()),
        Stream::Error => io::stderr().write_all(text.as_bytes()),
    };
}
