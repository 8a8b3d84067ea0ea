//! The VM as a process: native libraries, signals, pipes, crashes and what the system refuses it.

mod support;

use std::io::{BufRead, BufReader, Read};
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::LazyLock;

use support::{Jdk, Run, compile, minijvm, repository};

static CLASSES: LazyLock<PathBuf> =
    LazyLock::new(|| compile(&["tests/process/Jni.java", "tests/process/Scenarios.java"].map(repository)));

/// `jni.c`, built in a folder that lasts as long as the result.
fn native_library() -> (tempfile::TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let library = folder.path().join("libjni.so");
    Jdk::current().c_compiler(&repository("tests/process/jni.c"), &library).succeed();
    (folder, library)
}

fn scenario(options: &[&str], name: &str) -> Command {
    let mut command = minijvm();
    command.args(options).arg("-cp").arg(&*CLASSES).args(["Scenarios", name]);
    command
}

/// A scenario that has printed its first line. It is killed if the test ends first.
struct Started {
    child: Child,
    stdout: BufReader<ChildStdout>,
}

impl Started {
    fn new(name: &str) -> Started {
        let mut child = scenario(&[], name).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut started = Started { stdout: BufReader::new(child.stdout.take().unwrap()), child };
        started.read_through("ready\n");
        started
    }

    fn read_through(&mut self, ending: &str) -> String {
        let mut text = String::new();
        while !text.ends_with(ending) {
            assert!(self.stdout.read_line(&mut text).unwrap() > 0, "no {ending:?} in:\n{text}");
        }
        text
    }

    fn signal(&self, signal: i32) {
        // SAFETY: it has no preconditions, and the child has not been waited for.
        assert_eq!(unsafe { libc::kill(self.child.id() as i32, signal) }, 0);
    }
}

impl Drop for Started {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

#[test]
fn every_family_of_jni_functions_behaves_as_on_java() {
    let (_folder, library) = native_library();
    let run = |mut vm: Command| {
        vm.arg("-cp").arg(&*CLASSES).arg("Jni").arg(&library).arg(CLASSES.join("Defined.class")).run()
    };
    let expected = run(Jdk::current().java());
    assert_eq!(expected.status, Some(0), "{expected}");
    for options in
        [&["-Xint"][..], &["-Xbatch", "-XX:CompileThreshold=1"], &["-XX:StressGCEvery=64k", "-XX:+VerifyAfterGC"]]
    {
        let mut vm = minijvm();
        vm.args(options);
        assert_eq!(run(vm).difference_from(0, &expected.stdout), None, "{options:?}");
    }
}

#[test]
fn the_stack_trace_of_one_thread_stops_no_other() {
    let log = scenario(&["-Xlog:safepoint"], "traces").succeed().stdout;
    let (of_one, of_all) = log.split_once("traced").unwrap();
    assert!(!of_one.contains("ThreadDump") && of_all.contains("ThreadDump"), "{log}");
}

#[test]
fn a_crash_in_a_library_names_the_signal_the_stack_and_the_flags() {
    let (folder, library) = native_library();
    for (name, native_stack) in [("crash", "Native stack:"), ("recurse", "The native stack has overflowed")] {
        let outcome = scenario(&["-Xmx40m"], name).arg(&library).current_dir(&folder).env("RUST_BACKTRACE", "1").run();
        assert_eq!(outcome.status, Some(128 + libc::SIGABRT), "{outcome}");
        let (function, frame) = (format!("Java_Scenarios_{name}"), format!("at Scenarios.{name}(Native Method)"));
        for part in ["SIGSEGV", &function, "-Xmx40m", &frame, "at Scenarios.main", native_stack] {
            assert!(outcome.stderr.contains(part), "no {part} in {outcome}");
        }
    }
}

#[test]
fn sigterm_runs_the_shutdown_hooks() {
    let mut vm = Started::new("hook");
    vm.signal(libc::SIGTERM);
    vm.read_through("hook ran\n");
    assert_eq!(vm.child.wait().unwrap().code(), Some(128 + libc::SIGTERM));
}

#[test]
fn sigquit_dumps_threads_locks_and_deadlocks_and_the_program_goes_on() {
    let mut vm = Started::new("deadlock");
    for _ in 0..2 {
        vm.signal(libc::SIGQUIT);
        let dump = vm.read_through("Found 1 deadlock.\n");
        let left = dump.split("\n\n").find(|thread| thread.starts_with("\"left\" #")).unwrap();
        let lines: Vec<_> = left.lines().map(str::trim).collect();
        assert_eq!(lines[1], "java.lang.Thread.State: BLOCKED (on object monitor)");
        assert!(lines[2].starts_with("at Scenarios.lockBoth(Scenarios.java:"), "{left}");
        assert!(lines[3].starts_with("- waiting to lock <") && lines[3].ends_with("(a java.util.HashMap)"), "{left}");
        assert!(lines[4].starts_with("- locked <") && lines[4].ends_with("(a java.util.ArrayList)"), "{left}");
    }
}

#[test]
fn a_closed_pipe_is_an_io_exception() {
    let mut child = scenario(&[], "pipe").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let mut stderr = String::new();
    child.stderr.take().unwrap().read_to_string(&mut stderr).unwrap();
    assert_eq!((&*stderr, child.wait().unwrap().code()), ("true java.io.IOException: Broken pipe\n", Some(0)));
}

#[test]
fn a_refused_thread_is_an_error_that_the_program_outlives() {
    let vm = scenario(&["-Xmx32m"], "refused");
    let mut limited = Jdk::current().command("sh");
    limited.args(["-c", "ulimit -v 12000000 && exec \"$@\"", "sh"]).arg(vm.get_program()).args(vm.get_args());
    let message = "unable to create native thread: possibly out of memory or process/resource limits reached";
    assert_eq!(limited.succeed().stdout, format!("{message}\nNEW\nstarted again\n"));
}
