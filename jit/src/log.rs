//! What the compiler tells the user: its progress, machine code, and the names of methods for `perf`.

use std::fmt::Display;
use std::fs::{File, OpenOptions};
use std::io::{self, Write as _};
use std::os::unix::fs::OpenOptionsExt;
use std::sync::Once;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use vm::Method;
use vm::compiled::{Code, Guess, Task};

use crate::history::reason_of;
use crate::listing::listing;
use crate::{Failure, Options, jit};

pub struct Log {
    perf_map: Option<File>,
    compilations: AtomicU32,
    nanoseconds: AtomicU64,
    cache_warning: Once,
}

impl Log {
    pub fn new(options: &Options) -> io::Result<Log> {
        let path = format!("/tmp/perf-{}.map", std::process::id());
        let create = || OpenOptions::new().append(true).create(true).custom_flags(libc::O_NOFOLLOW).open(path);
        let perf_map = options.perf_map.then(create).transpose()?;
        // An earlier process may have had this id.
        perf_map.as_ref().map(|file| file.set_len(0)).transpose()?;
        Ok(Log { perf_map, compilations: 0.into(), nanoseconds: 0.into(), cache_warning: Once::new() })
    }

    pub fn compile_time(&self) -> Duration {
        Duration::from_nanos(self.nanoseconds.load(Relaxed))
    }

    /// Returns the compilation's number.
    pub fn started(&self, task: Task, note: &str) -> u32 {
        let number = self.compilations.fetch_add(1, Relaxed) + 1;
        print_line(task, number, note);
        number
    }

    pub fn finished(&self, task: Task, number: u32, failure: Option<&Failure>, time: Duration) {
        self.nanoseconds.fetch_add(time.as_nanos() as u64, Relaxed);
        let Some(failure) = failure else { return };
        print_line(task, number, format_args!("   COMPILE SKIPPED: {failure}"));
        if *failure == Failure::CacheFull {
            self.cache_warning.call_once(|| {
                eprintln!(
                    "minijvm: warning: the code cache is full, so some methods stay interpreted; \
                     raise -XX:ReservedCodeCacheSize"
                );
            });
        }
    }

    pub fn made(&self, code: &Code) {
        if let Some(mut file) = self.perf_map.as_ref() {
            let kind = if code.osr_bci.is_some() { " (loop)" } else { "" };
            let line = format!("{:x} {:x} {}{kind}\n", code.entry(), code.code_bytes, code.method);
            _ = file.write_all(line.as_bytes());
        }
        if matches(&jit().options.print_assembly, code.method) {
            _ = vm::vm().options.output().write_all(listing(code).as_bytes());
        }
    }

    pub fn discarded(&self, code: &Code, failed: Option<Guess>) {
        let task = Task { method: code.method, osr_bci: code.osr_bci };
        match failed {
            Some(guess @ Guess { method, bci, .. }) => {
                let reason = reason_of(guess);
                print_line(task, code.number, format_args!("   made not entrant: {reason:?} at {method} @ {bci}"));
            }
            None => print_line(task, code.number, "   made not entrant: invalidated"),
        }
    }
}

/// A line of `-XX:+PrintCompilation`, in HotSpot's columns.
fn print_line(Task { method, osr_bci }: Task, number: u32, event: impl Display) {
    if jit().options.print_compilation {
        let (time, bytes) = (vm::vm().started.elapsed().as_millis(), method.code().map_or(0, |it| it.bytecode.len()));
        let (mark, place) = osr_bci.map_or((' ', String::new()), |bci| ('%', format!(" @ {bci}")));
        _ = writeln!(
            vm::vm().options.output(),
            "{time:7} {number:4} {mark}     {method}{place} ({bytes} bytes){event}"
        );
    }
}

pub fn matches(pattern: &Option<String>, method: &Method) -> bool {
    pattern.as_ref().is_some_and(|pattern| matches_name(pattern, &method.to_string()))
}

/// Whether the pattern names the method `a.B::name`. `*` matches anything, and the class's package may be left out.
pub fn matches_name(pattern: &str, name: &str) -> bool {
    [name, name.rsplit('.').next().unwrap_or_default()].iter().any(|name| matches_text(pattern, name))
}

fn matches_text(pattern: &str, text: &str) -> bool {
    let Some((prefix, rest)) = pattern.split_once('*') else { return pattern == text };
    let Some(text) = text.strip_prefix(prefix) else { return false };
    (0..=text.len()).filter_map(|start| text.get(start..)).any(|tail| matches_text(rest, tail))
}

#[cfg(test)]
mod tests {
    use super::matches_text;

    #[test]
    fn a_star_matches_any_run_of_characters() {
        assert!(matches_text("Foo::*", "Foo::bar") && matches_text("*::b*r", "Föö::bar"));
        assert!(!matches_text("Foo::b", "Foo::bar") && !matches_text("*::c*", "Foo::bar"));
    }
}
