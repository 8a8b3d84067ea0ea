//! The code cache's reports, `--density` and `--sweep-card-sizes`.

mod support;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use support::{Outcome, Run, compile_source, minijvm};

const METHOD_STREAMS: [&str; 4] = ["scopes", "pc_table", "reference_maps", "dependencies"];

/// Collects as often as its first argument says, from a hot method, and then ends as its second says.
const WORK: &str = r#"
public class Work {
    static Object[] old = new Object[100_000];

    static void fill(int round) {
        for (int i = 0; i < 1000; i++) old[(round * 1000 + i) * 7 % old.length] = i % 50 == 0 ? new int[12_000] : null;
    }

    static void fail(int depth, boolean really) {
        if (depth > 0) fail(depth - 1, really);
        else if (really) throw new IllegalStateException("on purpose");
    }

    public static void main(String[] args) {
        for (int round = 0; round < 2 * Integer.parseInt(args[0]); round++) {
            fill(round);
            if (round >= 10) java.util.Arrays.fill(old, null);
        }
        for (int i = 0; i < 20_000; i++) fail(3, false);
        if (args[1].equals("exit")) System.exit(3);
        fail(3, args[1].equals("throw"));
    }

    static class Base {}

    static class Derived extends Base {
        static { System.out.println("initialized"); }
    }
}"#;

fn work() -> PathBuf {
    compile_source("Work", WORK).join("Work.class")
}

fn report_of(run: impl FnOnce(&mut Command) -> Outcome) -> (Value, Outcome) {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("report.json");
    let outcome = run(minijvm().arg(format!("-XX:CodeCacheReport={}", file.display())));
    let report = serde_json::from_slice(&fs::read(file).unwrap()).unwrap_or_else(|error| panic!("{error}\n{outcome}"));
    (report, outcome)
}

fn number(value: &Value, path: &str) -> u64 {
    value.pointer(path).and_then(Value::as_u64).unwrap_or_else(|| panic!("no {path} in {value}"))
}

fn names(rows: &Value) -> Vec<&str> {
    rows.as_array().unwrap().iter().map(|row| row["name"].as_str().unwrap()).collect()
}

#[test]
fn the_report_is_written_however_the_program_ends() {
    for (ending, status) in [("return", 0), ("exit", 3), ("throw", 1)] {
        let (report, outcome) =
            report_of(|vm| vm.args(["-Xbatch", "-XX:+PrintCodeCache"]).arg(work()).args(["1", ending]).run());
        assert_eq!(outcome.status, Some(status), "{outcome}");
        assert!(outcome.stdout.contains("per safepoint") && outcome.stdout.contains("Largest methods"), "{outcome}");
        assert!(names(&report["methods"]).contains(&"Work::fail(IZ)V"), "{report}");

        let (totals, rows) = (&report["totals"], report["methods"].as_array().unwrap());
        assert_eq!((number(&report, "/version"), number(totals, "/methods")), (1, rows.len() as u64));
        let streams =
            METHOD_STREAMS.iter().flat_map(|name| ["plain", "packed"].map(|form| format!("/streams/{name}/{form}")));
        for path in streams.chain(["/bytecode_bytes", "/code_bytes", "/safepoints"].map(String::from)) {
            assert_eq!(number(totals, &path), rows.iter().map(|row| number(row, &path)).sum::<u64>(), "{path}");
        }
        assert!(number(totals, "/cache_used_bytes") >= number(totals, "/code_bytes"));
    }
}

#[test]
fn the_transforms_change_sizes_and_not_stack_traces() {
    let run = |options: &[&str]| report_of(|vm| vm.args(options).arg(work()).args(["1", "throw"]).run());
    let (packed, with) = run(&["-Xbatch"]);
    let (plain, without) = run(&["-Xbatch", "-XX:-SuppressZeros", "-XX:-PairInts"]);
    assert_eq!(with.stderr.matches("at Work.fail(Work.java:").count(), 4, "{with}");
    assert_eq!(with.stderr, without.stderr);
    assert_eq!(with.stderr, run(&["-Xint"]).1.stderr);
    for stream in ["scopes", "pc_table", "line_tables", "field_info"] {
        let size = |report, form| number(report, &format!("/totals/streams/{stream}/{form}"));
        assert!(size(&packed, "packed") < size(&packed, "plain"), "{stream}");
        assert_eq!(size(&plain, "packed"), size(&plain, "plain"), "{stream}");
    }
}

#[test]
fn a_report_that_cannot_be_written_is_an_error() {
    let options: [&[&str]; 2] =
        [&["-XX:CodeCacheReport=/nowhere/r.json"], &["--sweep-card-sizes", "--report=/nowhere/r.html"]];
    for options in options {
        let outcome = minijvm().args(options).arg(work()).args(["1", "exit"]).run();
        assert!(outcome.status == Some(1) && outcome.stderr.starts_with("Error: cannot write the report"), "{outcome}");
    }
    let outcome = minijvm().arg("-XX:CodeCacheReport=/dev/full").arg(work()).args(["1", "exit"]).run();
    assert!(outcome.status == Some(3) && outcome.stderr.contains("No space left"), "{outcome}");
}

#[test]
fn density_compiles_everything_runs_nothing_and_names_what_it_cannot_link() {
    let classes = work().parent().unwrap().to_owned();
    let (report, outcome) = report_of(|vm| vm.arg("--density").arg(&classes).succeed());
    assert!(
        outcome.stdout.contains("Compiled 100.00% of the 8 methods") && !outcome.stdout.contains("initialized"),
        "{outcome}"
    );
    assert_eq!((number(&report, "/totals/methods"), number(&report, "/totals/classes")), (8, 3));

    let folder = tempfile::tempdir().unwrap();
    let jar = folder.path().join("part.jar");
    let mut pack = support::Jdk::current().tool("jar");
    pack.current_dir(&classes).arg("cf").arg(&jar).args(["Work.class", "Work$Derived.class"]).succeed();
    let (report, outcome) = report_of(|vm| vm.arg("--density").arg(&jar).succeed());
    assert_eq!(names(&report["density"]["unlinked_classes"]), ["Work$Derived"]);
    assert!(outcome.stdout.contains("Work$Derived: java.lang.NoClassDefFoundError: Work$Base"), "{outcome}");

    for (target, cause) in
        [(Path::new("java.bsae"), "no such"), (folder.path(), "no class files"), (&work(), "as a jar")]
    {
        let outcome = minijvm().arg("--density").arg(target).run();
        assert!(outcome.status == Some(1) && outcome.stderr.contains(cause), "{outcome}");
    }
}

#[test]
fn a_module_of_the_jdk_meets_the_density_targets() {
    let (report, _) = report_of(|vm| vm.args(["--density", "java.logging"]).succeed());
    let size = |stream, form| number(&report, &format!("/totals/streams/{stream}/{form}")) as f64;
    assert_eq!(number(&report, "/totals/methods"), number(&report, "/density/methods_with_code"));
    assert!(
        size("scopes", "packed") + size("pc_table", "packed") <= 17.0 * number(&report, "/totals/safepoints") as f64
    );
    assert!(size("line_tables", "packed") <= 0.71 * size("line_tables", "plain"));
    assert!(size("field_info", "packed") <= 0.88 * size("field_info", "plain"));
}

#[test]
fn the_log_and_the_pause_report_give_each_wait_for_a_safepoint() {
    let folder = tempfile::tempdir().unwrap();
    let mut vm = minijvm();
    vm.current_dir(&folder).args(["-Xmn2m", "-Xlog:safepoint", "-XX:PauseReport=pauses.json"]);
    let log = vm.arg(work()).args(["10", "return"]).succeed().stdout;
    let report: Value = serde_json::from_slice(&fs::read(folder.path().join("pauses.json")).unwrap()).unwrap();
    let wait_in = |line: &str| line.split_once("Reaching safepoint: ")?.1.split_once(" ns")?.0.parse::<f64>().ok();
    let logged: Vec<_> = log.lines().filter_map(wait_in).collect();
    let pauses = report["pauses"].as_array().unwrap();
    assert!(pauses.len() >= 5 && logged.len() >= pauses.len(), "{log}");
    assert!(pauses.iter().all(|pause| pause["safepoint_wait_ms"].as_f64().is_some_and(|wait| wait > 0.0)), "{report}");
    let longest = report["safepoints"]["longest_wait_ms"].as_f64().unwrap();
    assert!(logged.iter().any(|nanoseconds| (nanoseconds / 1e6 - longest).abs() < 1e-6), "{log}{report}");
}

#[test]
fn a_sweep_tabulates_each_size() {
    let sweep =
        |arguments| minijvm().args(["--sweep-card-sizes", "--runs", "1", "-Xmn2m"]).arg(work()).args(arguments).run();
    let outcome = sweep(["20", "return"]);
    assert_eq!((outcome.status, outcome.stderr.lines().count()), (Some(0), 4), "{outcome}");
    let row = |size| outcome.stdout.lines().find(|line| line.starts_with(size)).unwrap().split_whitespace().collect();
    let [small, large]: [Vec<&str>; 2] = ["128 ", "1024 "].map(row);
    let figure = |row: &[&str], column: usize| row[column].replace(',', "").parse::<f64>().unwrap();
    assert!(figure(&small, 1) >= 10.0 && figure(&small, 2) <= figure(&small, 4), "{outcome}");
    assert!(figure(&small, 8) > figure(&large, 8), "small cards find more roots in a kB\n{outcome}");
    assert!(figure(&small, 9) > figure(&large, 9), "small cards need a larger table\n{outcome}");

    assert!(sweep(["0", "return"]).stdout.contains("Too few collections"));
}

#[test]
fn a_failed_run_stops_a_sweep_and_leaves_its_page_alone() {
    let folder = tempfile::tempdir().unwrap();
    let (earlier, new) = (folder.path().join("earlier.html"), folder.path().join("new.html"));
    fs::write(&earlier, "kept").unwrap();
    for page in [&earlier, &new] {
        let failed =
            minijvm().args(["--sweep-card-sizes", "--report"]).arg(page).arg(work()).args(["0", "throw"]).run();
        assert!(failed.status == Some(1) && failed.stderr.contains("IllegalStateException: on purpose"), "{failed}");
        assert!(!failed.stderr.contains("[ 2/12]") && failed.stdout.is_empty(), "{failed}");
    }
    assert_eq!((fs::read_to_string(earlier).unwrap().as_str(), new.exists()), ("kept", false));
}
