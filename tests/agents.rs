//! Agents and debuggers. Most tests run a program of `tests/agents` on both VMs, and expect the same transcript.

mod support;

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Command, Stdio};

use support::agents::{classes, jar, option};
use support::mode::Mode;
use support::{Jdk, Outcome, Run, executable, minijvm, repository};

fn run(mut vm: Command, arguments: &[&str]) -> Outcome {
    let scratch = tempfile::tempdir().unwrap();
    vm.current_dir(&scratch).arg("-cp").arg(classes()).args(arguments).run()
}

fn in_mode(name: &str) -> Command {
    let mut vm = minijvm();
    vm.args(Mode::named(name).options("1m"));
    vm
}

/// Expects what `java` prints, which must hold `sign`, in each of these modes.
fn compare(arguments: &[&str], sign: &str, modes: &[&str]) {
    let theirs = run(Jdk::current().java(), arguments);
    assert!(theirs.status == Some(0) && theirs.stdout.contains(sign), "{theirs}");
    for mode in modes {
        if let Some(difference) = run(in_mode(mode), arguments).difference_from(0, &theirs.stdout) {
            panic!("{mode}: {difference}");
        }
    }
}

#[test]
fn classes_are_transformed_and_redefined() {
    let agent = option("Agent") + "=some, options";
    compare(&[&agent, "Redefining"], "second lambda", &["default", "xint", "stress128-deopt"]);
}

#[test]
fn an_agent_is_loaded_by_attach_or_by_the_launcher() {
    let jar = jar("Main-Class: Attaching\nAgent-Class: Agent\nLauncher-Agent-Class: Agent");
    let jar = jar.to_str().unwrap();
    compare(&["-Djdk.attach.allowAttachSelf", "Attaching", jar], "agentmain: by attach", &["default"]);
    compare(&["-jar", jar], "0 after!", &["default"]);
    let refusing = ["-XX:-EnableDynamicAgentLoading", "-Djdk.attach.allowAttachSelf", "Attaching", jar];
    let refused = run(minijvm(), &refusing);
    assert!(refused.status == Some(1) && refused.stderr.contains("Dynamic agent loading is not enabled"), "{refused}");
}

/// The option that loads `probe.c`, which lasts as long as the folder.
fn native_agent() -> (String, tempfile::TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let library = folder.path().join("libprobe.so");
    Jdk::current().c_compiler(&repository("tests/agents/probe.c"), &library).succeed();
    (format!("-agentpath:{}", library.display()), folder)
}

#[test]
fn a_native_agent_sees_events_stacks_and_the_heap() {
    let (agent, _folder) = native_agent();
    compare(&["-Xmx64m", "-Xlog:disable", &(agent + "=asked"), "Probed"], "unloaded", &["default", "stress128-deopt"]);
}

#[test]
fn an_agent_that_cannot_start_gives_the_message_and_status_of_java() {
    let (native, _folder) = native_agent();
    let with_manifest = |lines| format!("-javaagent:{}", jar(lines).display());
    let options = [
        "-agentlib:missing".into(),
        "-agentpath:/missing/libagent.so".into(),
        native + "=fail",
        "-agentlib:jdwp=nonsense".into(),
        "-agentlib:jdwp=transport=none,server=y".into(),
        "-javaagent:missing.jar".into(),
        with_manifest("Main-Class: Agent"),
        with_manifest("Premain-Class: Missing"),
        option("Agent") + "=fail",
    ];
    // HotSpot 25 crashes on a library that is no agent.
    for option in options.into_iter().chain((Jdk::current().feature_release() < 25).then(|| "-agentlib:zip".into())) {
        let outcomes = [minijvm(), Jdk::current().java()].map(|vm| run(vm, &[&option, "Attaching"]));
        // Each VM has its own report of a fatal error.
        let [ours, theirs] = outcomes.map(|Outcome { status, stdout, stderr }| {
            let before = |text: &str, report| text.split(report).next().unwrap().trim_end().to_owned();
            (status, before(&stdout, "Native frames:"), before(&stderr, "\nminijvm 0."))
        });
        assert_ne!(theirs.0, Some(0), "{option}");
        assert_eq!(ours, theirs, "{option}");
    }
}

#[test]
fn ten_thousand_versions_of_a_running_class_are_right_and_are_freed() {
    let churn = |rounds| {
        let mut vm = minijvm();
        vm.args(["-Xmx32m", "-XX:StressGCEvery=1m", &option("Agent")]);
        let outcome = run(vm, &["Churn", rounds]);
        assert!(outcome.stdout.ends_with(&format!("wrong: 0, last: {rounds}, seen: true\n")), "{outcome}");
        outcome.stderr.trim().parse::<usize>().unwrap() >> 10
    };
    let (few, many) = (churn("2000"), churn("10000"));
    assert!(many < few + 24, "{few} MiB, then {many}");
}

#[test]
fn a_debugger_sees_the_same_in_methods_that_were_hot() {
    let debug = |vm: &std::path::Path, options: &[String]| {
        Jdk::current()
            .java()
            .arg("-cp")
            .arg(classes())
            .arg("Debugger")
            .arg(vm)
            .args(options)
            .arg("-cp")
            .arg(classes())
            .run()
    };
    let theirs = debug(&Jdk::current().home.join("bin/java"), &[]);
    assert!(theirs.status == Some(0) && theirs.stdout.contains("leaving gives"), "{theirs}");
    for mode in ["default", "stress128"] {
        let options = [Mode::named(mode).options("1m"), vec!["-Xbatch".into()]].concat();
        if let Some(difference) = debug(&executable(), &options).difference_from(0, &theirs.stdout) {
            panic!("{mode}: {difference}");
        }
    }
}

/// What `jdb` answers to each line of `script.jdb`, and then the program's own output.
fn jdb_transcript(mut vm: Command) -> String {
    vm.args(["-agentlib:jdwp=transport=dt_socket,server=y,address=127.0.0.1:0", "-cp"])
        .arg(classes())
        .args(["Debuggee", "short"]);
    let mut debuggee = vm.stdout(Stdio::piped()).spawn().unwrap();
    let (mut output, mut listening) = (BufReader::new(debuggee.stdout.take().unwrap()), String::new());
    output.read_line(&mut listening).unwrap();
    let mut jdb = Jdk::current().tool("jdb");
    jdb.args(["-attach", &format!("127.0.0.1:{}", listening.trim().rsplit(' ').next().unwrap())]);
    let mut jdb = jdb.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut answers = BufReader::new(jdb.stdout.take().unwrap()).bytes().map(Result::unwrap);
    let mut transcript = String::new();
    for line in [""].into_iter().chain(include_str!("agents/script.jdb").lines()) {
        let mut answer = String::new();
        if !line.is_empty() {
            writeln!(jdb.stdin.as_ref().unwrap(), "{line}").unwrap();
        }
        while !["main[1] ", "main[2] "].iter().any(|prompt| answer.ends_with(prompt)) {
            answer.push(answers.next().unwrap_or_else(|| panic!("{transcript}{line}: {answer}")).into());
        }
        // The prompt of a running program comes before an event or after it.
        let words = answer.split_whitespace().filter(|&word| word != ">");
        let words = words.map(|word| word.split("id=").next().unwrap());
        transcript += &format!("{line}: {}\n", Vec::from_iter(words).join(" "));
    }
    jdb.kill().and_then(|()| jdb.wait()).unwrap();
    output.read_to_string(&mut transcript).unwrap();
    assert!(debuggee.wait().unwrap().success(), "{transcript}");
    transcript.lines().filter(|line| !line.starts_with("Listening for")).flat_map(|line| [line, "\n"]).collect()
}

#[test]
fn jdb_gives_the_same_transcript_and_the_program_outlives_it() {
    let theirs = jdb_transcript(Jdk::current().java());
    assert!(theirs.contains("Step completed") && theirs.contains("invoking gives"), "{theirs}");
    let mut vm = minijvm();
    vm.arg("-Xbatch");
    let ours = Outcome { status: Some(0), stdout: jdb_transcript(vm), stderr: String::new() };
    assert_eq!(ours.difference_from(0, &theirs), None);
}
