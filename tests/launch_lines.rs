//! Launch lines that `java` accepts, beside `java`: old spellings, odd values, logs, and what servers and tools pass.

mod support;

use std::collections::BTreeMap;
use std::fs;
use std::process::Command;

use support::{Jdk, Outcome, Run, compile_source, minijvm};

const SOURCE: &str = r#"
import java.lang.management.ManagementFactory;
import java.util.ArrayList;

public class Probe {
    static class Filler {}

    public static void main(String[] args) throws Exception {
        Runtime runtime = Runtime.getRuntime();
        switch (args[0]) {
            case "hello" -> System.out.println("hello");
            case "heap" -> System.out.println(Math.round(runtime.maxMemory() / (double) (16 << 20)) * 16);
            case "options" -> {
                var options = new ArrayList<>(ManagementFactory.getRuntimeMXBean().getInputArguments());
                options.removeIf(option -> option.contains("Tiered") || option.contains("OmitStack"));
                System.out.println(options + " " + runtime.availableProcessors());
            }
            case "affinity" -> {
                String status = java.nio.file.Files.readString(java.nio.file.Path.of("/proc/self/status"));
                String all = status.replaceAll("(?s).*Cpus_allowed_list:\\s*(\\S+).*", "$1");
                for (String processors : new String[] {all, all.split("\\D")[0], all}) {
                    new ProcessBuilder("taskset", "-acp", processors, "" + ProcessHandle.current().pid()).start().waitFor();
                    Thread.sleep(50);
                    System.out.println(runtime.availableProcessors());
                }
            }
            default -> {
                runtime.addShutdownHook(new Thread(() -> System.out.println("hook")));
                try {
                    exhaust(args[0], new ArrayList<>());
                } catch (OutOfMemoryError error) {
                    System.out.println("survived");
                }
            }
        }
    }

    static void exhaust(String what, ArrayList<Object> kept) throws Exception {
        byte[] file = Probe.class.getResourceAsStream("Probe$Filler.class").readAllBytes();
        for (;;) kept.add(switch (what) {
            case "objects" -> new long[1000];
            case "array" -> new int[Integer.MAX_VALUE];
            case "inner" -> new byte[2][Integer.MAX_VALUE];
            case "reflected" -> java.lang.reflect.Array.newInstance(String.class, Integer.MAX_VALUE);
            case "copy" -> java.util.Arrays.copyOf(new Object[1], Integer.MAX_VALUE);
            case "classes" -> new ClassLoader() { Object made = defineClass(null, file, 0, file.length); };
            case "direct" -> java.nio.ByteBuffer.allocateDirect(Integer.MAX_VALUE);
            default -> "ab".repeat(Integer.MAX_VALUE);
        });
    }
}"#;

/// Runs in a folder that has the `files`, and gives all that it holds afterwards.
fn run_among(mut vm: Command, files: &[(&str, &str)], line: &str, task: &str) -> (Outcome, BTreeMap<String, String>) {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    vm.current_dir(&folder).args(line.split_whitespace()).arg("-cp").arg(compile_source("Probe", SOURCE));
    if line.contains("jmxremote") {
        support::server::confine_to_loopback(&mut vm);
    }
    let outcome = vm.args(["Probe", task]).run();
    let read = |file: fs::DirEntry| (file.file_name().into_string().unwrap(), fs::read_to_string(file.path()).unwrap());
    (outcome, fs::read_dir(&folder).unwrap().map(Result::unwrap).map(read).collect())
}

fn run(vm: Command, line: &str, task: &str) -> Outcome {
    run_among(vm, &[], line, task).0
}

fn java() -> Command {
    let mut java = Jdk::current().java();
    java.arg("-XX:+UseG1GC");
    java
}

#[track_caller]
fn assert_as_java(line: &str, task: &str) {
    let (ours, theirs) = (run(minijvm(), line, task), run(java(), line, task));
    assert_eq!(ours.difference_from(theirs.status.unwrap(), &theirs.stdout), None, "{line} {task}");
}

#[track_caller]
fn assert_starts(line: &str) -> Outcome {
    let outcome = run(minijvm(), line, "hello");
    assert!(outcome.status == Some(0) && outcome.stdout == "hello\n", "{line}\n{outcome}");
    outcome
}

/// The values both before and after `java` has fitted them to the machine.
#[test]
fn every_flag_starts_the_program_at_its_default_value() {
    for listing in ["-XX:+PrintFlagsInitial", "-XX:+PrintFlagsFinal"] {
        let mut java = Jdk::current().command(Jdk::current().home.join("bin/java"));
        java.args(["-XX:+UnlockDiagnosticVMOptions", "-XX:+UnlockExperimentalVMOptions", listing, "-version"]);
        let listed = java.succeed().stdout;
        let flag = |line: &str| {
            let (declaration, value) = line.split_once('{')?.0.split_once('=')?;
            let name = declaration.split_whitespace().nth(1).filter(|name| !listing.ends_with(name))?;
            Some(match value.trim() {
                "true" => format!("-XX:+{name}"),
                "false" => format!("-XX:-{name}"),
                value => format!("-XX:{name}={value}"),
            })
        };
        let flags: Vec<_> = listed.lines().filter_map(flag).collect();
        assert!(flags.len() > 500, "{listed}");
        let warnings = assert_starts(&flags.join(" ")).stderr;
        let lists = warnings.lines().filter(|line| line.contains("ignoring"));
        assert!(lists.map(|line| line.contains(" -XX:NewRatio=2 ")).eq([true]), "{warnings}");
    }
}

#[test]
fn odd_lines_start_the_program_and_say_what_is_not_followed() {
    let lines = [
        ("-mx1g -ms8m -ss200001 -verify -verifyremote -Xmaxjitcodesize64m -Xdiag -D -D=x -Djava.ext.dirs=", ""),
        ("-Xms0 -Xmn1 -Xmx0X40M -XX:ActiveProcessorCount=-5 -XX:MaxRAMPercentage=.5 -XX:CICompilerCount=0", ""),
        ("-XX:CompileThreshold=0 -XX:+PrintGCDetails -XX:-PrintGCDetails -verbose:class -Xlog:disable", ""),
        ("-noclassgc -debug -Xmaxf0.7 -Xminf.1 -verbose:all", ": -Xnoclassgc -Xdebug -Xmaxf0.7 -Xminf.1 -verbose:all"),
        ("-Xlog:async -Xlog:JIT+compilation=Debug -XX:LogFile:=x", "async -Xlog:JIT+compilation=Debug -XX:LogFile:=x"),
        ("-Xmx64m -Xmn128m", "128m does not fit the heap: it gets at most 64m"),
        ("-Xmn100g", "100g does not fit the heap"),
        ("-XX:G1ConcRefinementThreads=300", "is taken as 256"),
        ("-Xlog:all=off:stdout::filecount=2", "only a file is rotated"),
        ("-XX:CompileCommandFile=missing", "could not open"),
        ("-Djdk.module.addmods.0=missing", "ignoring -Djdk.module.addmods.0"),
    ];
    for (line, warning) in lines {
        let said = assert_starts(line).stderr;
        assert!(said.contains(warning) && said.lines().count() == usize::from(!warning.is_empty()), "{line}: {said}");
    }
}

#[test]
fn the_lines_of_servers_and_build_tools_start_the_program() {
    let lines = include_str!("launch_lines.txt").split("\n\n").map(|entry| entry.split_once('\n').unwrap());
    for (user, line) in lines {
        assert!(assert_starts(line).stderr.lines().count() <= 1, "{user}");
    }
}

#[test]
fn the_heap_is_sized_as_by_java() {
    for line in ["-mx64m -Xmn128m", "-XX:MaxRAM=1g", "-XX:MaxRAM=4g -XX:MaxRAMPercentage=12.5", "-XX:MaxRAM=128m"] {
        assert_as_java(line, "heap");
    }
}

#[test]
fn a_flags_file_comes_first_and_old_spellings_are_shown_as_new() {
    let files =
        [("flags", "# it's a comment\r\nActiveProcessorCount=5 +DisableExplicitGC # another\nErrorFile='a #b'")];
    for line in ["-XX:Flags=flags -mx64m -ss1m -verify", "-XX:ActiveProcessorCount=3 -XX:Flags=flags"] {
        let [ours, theirs] = [minijvm(), Jdk::current().java()].map(|vm| run_among(vm, &files, line, "options").0);
        assert_eq!(ours.difference_from(0, &theirs.stdout), None, "{line}");
    }
    let (outcome, _) = run_among(minijvm(), &[("flags", "+Nothing")], "-XX:Flags=flags", "hello");
    assert!(outcome.status == Some(1) && outcome.stderr.contains("(in flags file flags)"), "{outcome}");
}

#[test]
fn logs_go_where_java_sends_them() {
    for line in [
        "-Xloggc:f -XX:+PrintGCDetails",
        "-XX:+PrintGCDetails -XX:+PrintGC -Xloggc:e -Xloggc:a:b",
        "-Xloggc:f -XX:+PrintGC",
        "-Xloggc:f -verbosegc",
        "-XX:+PrintGCDetails",
        "-Xlog:GC*=Info:file=\"a:b\":HOSTNAME,tn -Xlog:gc:#1",
        "-Xlog:gc:f -Xlog:gc+init:#2 -Xlog:os=off:g",
    ] {
        let [ours, theirs] = [minijvm(), java()].map(|vm| {
            let (outcome, mut texts) = run_among(vm, &[], line, "hello");
            texts.extend([("stdout".into(), outcome.stdout), ("stderr".into(), outcome.stderr)]);
            let summary = |(name, text): (_, String)| (name, text.contains("Using G1"), text.contains("Heap Max Cap"));
            (outcome.status, texts.into_iter().map(summary).collect::<Vec<_>>())
        });
        assert_eq!(ours, theirs, "{line}");
    }
    let [ours, theirs] = [minijvm(), java()].map(|vm| {
        let text = run(vm, "-Xlog:gc::hostname,timenanos,level -verbose:gc", "hello").stdout;
        text.lines().next().unwrap().replace(char::is_numeric, "")
    });
    assert_eq!(ours, theirs);
    let (_, files) = run_among(minijvm(), &[], "-Xlog:gc:%hn::foldmultilines=true", "hello");
    assert!(files.contains_key(fs::read_to_string("/proc/sys/kernel/hostname").unwrap().trim()), "{files:?}");
}

#[test]
fn texts_are_printed_in_place_of_a_run() {
    for line in ["-fullversion", "--full-version"] {
        let (ours, theirs) = (run(minijvm(), line, "hello"), run(java(), line, "hello"));
        assert_eq!((ours.status, ours.stdout, ours.stderr), (theirs.status, theirs.stdout, theirs.stderr));
    }
    let version = Jdk::current().version.as_str();
    for (line, part) in [("-Xinternalversion", version), ("-Xlog:help", "timenanos"), ("--version -what", version)] {
        let outcome = run(minijvm(), line, "hello");
        assert!(
            outcome.status == Some(0) && outcome.stdout.contains(part) && !outcome.stdout.contains("hello"),
            "{outcome}"
        );
    }
}

#[test]
fn a_script_names_its_options_in_one_word() {
    let folder = tempfile::tempdir().unwrap();
    let script =
        "#!minijvm\nclass A { public static void main(String[] a) { System.out.print(System.getProperty(a[0])); } }";
    fs::write(folder.path().join("script"), script).unwrap();
    let outcome = minijvm().current_dir(&folder).args(["--source 17 -Dp='a b'", "script", "p"]).succeed();
    assert_eq!(outcome.stdout, "a b");
}

#[test]
fn the_vm_exits_on_the_errors_that_java_exits_on() {
    for task in ["objects", "array", "inner", "reflected", "copy", "direct", "text"] {
        assert_as_java("-XX:+ExitOnOutOfMemoryError -Xmx32m", task);
    }
    assert_as_java("-XX:+ExitOnOutOfMemoryError -XX:MaxMetaspaceSize=10m -XX:+DisplayVMOutputToStderr", "classes");
}

#[test]
fn the_count_of_processors_follows_the_affinity_mask() {
    assert_as_java("", "affinity");
}
