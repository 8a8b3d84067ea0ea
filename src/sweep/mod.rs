//! `--sweep-card-sizes`: runs the program again and again, in processes of its own, and compares the card sizes.
//!
//! The sizes alternate, and each round starts one size later, so that a drift in the machine's speed falls on all alike.

mod page;
mod results;
mod verdict;

use std::ffi::OsString;
use std::fs::File;
use std::io::{Read, Seek};
use std::os::fd::AsRawFd;
use std::process::{self, Command, Stdio};
use std::time::Instant;

use heap::CARD_SIZES;
use launch::Stream;

use crate::options::{Config, Program, Result};
use crate::print;
use crate::report::{ReportFile, pauses};
use results::{Run, Size};

const DEFAULT_RUNS: usize = 3;
/// How much of a failed run's standard error is shown.
const ERROR_LINES: usize = 60;

pub fn sweep(config: &Config) -> Result {
    let program = config.program.as_ref().ok_or("--sweep-card-sizes needs a program to run, such as Foo.class")?;
    if config.vm.heap.card_size.is_some() {
        return Err("--sweep-card-sizes chooses the card sizes itself: leave out -XX:GCCardSizeInBytes".into());
    }
    let report = config.sweep.report.as_deref();
    if let Some(path) = report.filter(|path| !ReportFile::is_html(path)) {
        return Err(format!("--report {}: the report is a web page, so end its name in .html", path.display()));
    }
    report.map(ReportFile::check).transpose()?;

    let launch = launch_words(program, &config.arguments);
    let rounds = config.sweep.runs.unwrap_or(DEFAULT_RUNS);
    let mut sizes = CARD_SIZES.map(|bytes| Size { bytes, runs: Vec::new() });
    let steps = rounds * sizes.len();
    for step in 0..steps {
        let size = &mut sizes[(step + step / CARD_SIZES.len()) % CARD_SIZES.len()];
        print(Stream::Error, &format!("[{:>2}/{steps}] {:>4}-byte cards ... ", step + 1, size.bytes));
        let outcome = run(&config.repeatable, size.bytes, &launch);
        let progress = outcome.as_ref().map(|run| {
            format!("{:.2} s, {} pauses, {:.1} ms paused\n", run.seconds, run.pauses.evacuations.len(), run.paused())
        });
        print(Stream::Error, progress.as_deref().unwrap_or("failed\n"));
        size.runs.push(outcome?);
    }

    let verdict = verdict::verdict(&sizes);
    print(Stream::Output, &format!("\n{}\n{}\n\n{verdict}\n", results::table(&sizes).text(), results::KEY));
    let words = config.repeatable.iter().chain(&launch).map(|word| word.to_string_lossy());
    let command = words.collect::<Vec<_>>().join(" ");
    report.map_or(Ok(()), |path| ReportFile::create(path)?.write(|out| page::write(out, &command, &sizes, &verdict)))
}

/// The words that name the program, and then its arguments.
fn launch_words(program: &Program, arguments: &[OsString]) -> Vec<OsString> {
    let mut words: Vec<OsString> = match program {
        Program::Class(name) => vec![name.into()],
        Program::ClassFile(file) if arguments.is_empty() => vec![file.into()],
        Program::ClassFile(file) => vec![file.into(), "--".into()],
        Program::Jar(file) => vec!["-jar".into(), file.into()],
        Program::Module(name) => vec!["-m".into(), name.into()],
        Program::Source(file) => vec![file.into()],
    };
    words.extend_from_slice(arguments);
    words
}

fn run(options: &[OsString], card_size: usize, launch: &[OsString]) -> Result<Run> {
    let cannot_run = |error| format!("cannot run the program: {error}");
    // These files have no names, so an interrupted sweep leaves nothing behind.
    let (report, errors) = (tempfile::tempfile().map_err(cannot_run)?, tempfile::tempfile().map_err(cannot_run)?);
    let mut command = Command::new(std::env::current_exe().map_err(cannot_run)?);
    command.arg("--disable-@files").args(options).arg(format!("-XX:GCCardSizeInBytes={card_size}"));
    command.arg(format!("-XX:PauseReport=/proc/{}/fd/{}", process::id(), report.as_raw_fd())).args(launch);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(errors.try_clone().map_err(cannot_run)?);

    let started = Instant::now();
    let status = command.status().map_err(cannot_run)?;
    let seconds = started.elapsed().as_secs_f64();
    if !status.success() {
        let errors = text_of(errors);
        let lines: Vec<_> = errors.lines().collect();
        let last = lines[lines.len().saturating_sub(ERROR_LINES)..].join("\n");
        let said = if last.is_empty() { "It wrote nothing to standard error: run it alone to see why" } else { &last };
        return Err(format!("the program failed with {card_size}-byte cards ({status}), so the sweep stops.\n{said}"));
    }
    let pauses = pauses::read_json(&text_of(report));
    Ok(Run { seconds, pauses: pauses.ok_or("the program ended without the VM's report of its pauses")? })
}

fn text_of(mut file: File) -> String {
    let mut bytes = Vec::new();
    let _ = file.rewind().and_then(|()| file.read_to_end(&mut bytes));
    String::from_utf8_lossy(&bytes).into()
}
