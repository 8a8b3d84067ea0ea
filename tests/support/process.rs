//! Runs a process under a time limit, and compares what two processes did.

use std::fs::File;
use std::io::{Read, Seek};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fmt, thread};

/// Far longer than any test takes: the limit catches hangs, and says nothing about speed.
const DEFAULT_LIMIT_SECONDS: u64 = 240;

pub struct Outcome {
    /// The exit status as a shell reports it (128 and more for a signal), or `None` if the time ran out.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

pub trait Run {
    /// Runs the command to its end, or kills it after `MINIJVM_TEST_TIMEOUT` seconds.
    fn run(&mut self) -> Outcome;

    /// Like [`Run::run`], but fails the test unless the exit status is 0.
    fn succeed(&mut self) -> Outcome;
}

impl Run for Command {
    fn run(&mut self) -> Outcome {
        let limit = env::var("MINIJVM_TEST_TIMEOUT")
            .map_or(DEFAULT_LIMIT_SECONDS, |seconds| seconds.parse().expect("MINIJVM_TEST_TIMEOUT is in seconds"));
        let deadline = Instant::now() + Duration::from_secs(limit);
        // Files never fill up as pipes do, so nothing has to read them meanwhile.
        let [stdout, stderr] = [(); 2].map(|()| tempfile::tempfile().unwrap());
        self.stdin(Stdio::null()).stdout(stdout.try_clone().unwrap()).stderr(stderr.try_clone().unwrap());
        let mut child = self.spawn().unwrap_or_else(|error| panic!("cannot start {self:?}: {error}"));
        let status = loop {
            if let Some(status) = child.try_wait().unwrap() {
                break status.code().or(status.signal().map(|signal| 128 + signal));
            }
            if Instant::now() > deadline {
                child.kill().unwrap();
                child.wait().unwrap();
                break None;
            }
            thread::sleep(Duration::from_millis(10));
        };
        Outcome { status, stdout: text_of(stdout), stderr: text_of(stderr) }
    }

    fn succeed(&mut self) -> Outcome {
        let outcome = self.run();
        assert_eq!(outcome.status, Some(0), "{self:?}\n{outcome}");
        outcome
    }
}

fn text_of(mut file: File) -> String {
    let mut bytes = Vec::new();
    file.rewind().and_then(|()| file.read_to_end(&mut bytes)).unwrap();
    String::from_utf8_lossy(&bytes).into_owned()
}

impl Outcome {
    /// Says how this differs from what `java` did, if it does.
    pub fn difference_from(&self, status: i32, stdout: &str) -> Option<String> {
        if self.status == Some(status) && self.stdout == stdout {
            return None;
        }
        let mut report = String::new();
        let [ours, theirs] = [&self.stdout, stdout].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
        let differing = (0..ours.len().max(theirs.len())).filter(|&line| ours.get(line) != theirs.get(line));
        for line in differing.take(if ours.len() == theirs.len() { 8 } else { 2 }) {
            let [ours, theirs] = [&ours, &theirs].map(|lines| lines.get(line).map_or("(nothing)", |l| l.trim_end()));
            report += &format!("line {}\n  java:    {theirs}\n  minijvm: {ours}\n", line + 1);
        }
        Some(format!("{report}{} (java: {status})\n{}", self.ending(), excerpt(&self.stderr)))
    }

    fn ending(&self) -> String {
        self.status.map_or("killed when the time ran out".into(), |status| format!("exit status {status}"))
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}\nstdout:\n{}stderr:\n{}", self.ending(), excerpt(&self.stdout), excerpt(&self.stderr))
    }
}

fn excerpt(text: &str) -> String {
    text.split_inclusive('\n').take(40).collect()
}
