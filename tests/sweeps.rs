//! The pause report, and `--sweep-card-sizes`.

mod support;

use std::fs;
use std::path::Path;

use serde_json::Value;
use support::work::{idle_jdk, work};
use support::{Run, minijvm};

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
        assert!(!failed.stderr.contains("256-byte") && failed.stdout.is_empty(), "{failed}");
    }
    assert_eq!((fs::read_to_string(earlier).unwrap().as_str(), new.exists()), ("kept", false));
}

#[test]
fn a_sweep_says_what_it_left_out_and_why_it_stopped() {
    let mut sweep = minijvm();
    sweep.args(["--sweep-card-sizes", "--budget=1ms", "--warm-up=3", "-Xmn2m"]).arg(work()).args(["20", "return"]);
    let said = sweep.succeed().stdout;
    assert!(said.contains("median run at 512: 3 of ") && said.contains("was spent with no clear answer"), "{said}");
}

#[test]
fn a_sweep_refuses_a_wrong_jdk_and_outlives_an_unreadable_log() {
    let sweep = |home: &Path| {
        let mut vm = minijvm();
        vm.args(["--sweep-card-sizes", "--runs=1", "-Xmn2m", "--versus"]).arg(home);
        vm.arg(work()).args(["20", "return"]).run()
    };
    for (home, cause) in [(Path::new("/"), "not a JDK"), (idle_jdk("17.0.2").path(), "too old")] {
        let refused = sweep(home);
        assert!(refused.status == Some(1) && refused.stderr.contains(cause), "{refused}");
        assert!(!refused.stderr.contains("round"), "{refused}");
    }
    let outcome = sweep(idle_jdk("21").path());
    assert!(outcome.stderr.contains("HotSpot's log cannot be read") && outcome.stdout.contains("\n1024 "), "{outcome}");
}
