//! The code cache's reports, and `--density`.

mod support;

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;
use support::work::{idle_jdk, work};
use support::{Jdk, Outcome, Run, minijvm};

const METHOD_STREAMS: [&str; 4] = ["scopes", "pc_table", "reference_maps", "dependencies"];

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
    let mut pack = Jdk::current().tool("jar");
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
        size("scopes", "packed") + size("pc_table", "packed") <= 8.5 * number(&report, "/totals/safepoints") as f64
    );
    assert!(size("line_tables", "packed") <= 0.6 * size("line_tables", "plain"));
    assert!(size("field_info", "packed") <= 0.88 * size("field_info", "plain"));
}

#[test]
fn totals_add_up_by_purpose_class_and_package_and_a_filter_narrows_them() {
    let classes = work().parent().unwrap().to_owned();
    let (report, _) = report_of(|vm| vm.arg("--density").arg(&classes).succeed());
    let sum = |rows: &Value| rows.as_array().unwrap().iter().map(|row| number(row, "/code_bytes")).sum::<u64>();
    let purposes = report["totals"]["code_bytes_by_purpose"].as_object().unwrap();
    let by_purpose = purposes.values().map(|bytes| bytes.as_u64().unwrap()).sum();
    assert_eq!([by_purpose, sum(&report["classes"]), sum(&report["packages"])], [sum(&report["methods"]); 3]);
    assert!(["barriers", "allocation", "guards", "calls", "spills", "rest"].iter().all(|it| purposes[*it] != 0));
    assert!(names(&report["methods"])[6..].iter().all(|name| name.contains("<clinit>")), "{report}");

    let (report, _) = report_of(|vm| vm.args(["-XX:CodeCacheFilter=Work::f*", "--density"]).arg(&classes).succeed());
    assert_eq!(names(&report["methods"]), ["Work::fill(I)V", "Work::fail(IZ)V"]);
}

#[test]
fn c2_stands_beside_us_or_the_report_says_why_not() {
    let versus = |home: &Path| {
        report_of(|vm| vm.args(["-Xbatch", "--versus"]).arg(home).arg(work()).args(["1", "return"]).run())
    };
    let (report, outcome) = versus(&Jdk::current().home);
    let fail = report["methods"].as_array().unwrap().iter().find(|row| row["name"] == "Work::fail(IZ)V").unwrap();
    assert!(
        ["/c2/bytecode_bytes", "/c2/code_bytes", "/c2/pc_bytes"].iter().all(|it| number(fail, it) > 0),
        "{outcome}"
    );
    let in_both = ["minijvm", "c2"].map(|side| number(&report, &format!("/versus/in_both/{side}/methods")));
    assert!(in_both[0] == in_both[1] && in_both[0] <= number(&report, "/versus/all/c2/methods"), "{report}");

    let (report, outcome) = versus(idle_jdk("21.0.1").path());
    assert!(
        outcome.stderr.contains("HotSpot's log cannot be read") && report["versus"]["error"].is_string(),
        "{outcome}"
    );
    assert!(names(&report["methods"]).contains(&"Work::fail(IZ)V"));
}

#[test]
fn an_option_that_does_not_apply_is_refused() {
    for (line, cause) in [
        ("--density java.sql --runs 3", "belongs to a sweep"),
        ("--density java.sql --versus /", "runs no program"),
        ("--density java.sql --report d.txt", "end its name in .html"),
        ("--report d.html Work", "belongs to --sweep-card-sizes or --density"),
        ("--versus / Work", "add --sweep-card-sizes"),
        ("-XX:CodeCacheFilter=a Work", "narrows a report"),
        ("--sweep-card-sizes --runs 3 --budget 1m Work", "give one"),
        ("--sweep-card-sizes --warm-up soon Work", "a number of pauses"),
    ] {
        let outcome = minijvm().args(line.split(' ')).run();
        assert!(outcome.status == Some(1) && outcome.stderr.contains(cause), "{outcome}");
    }
}
