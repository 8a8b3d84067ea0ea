//! The options of sweeps and reports: their values, and which go together.

use std::ffi::OsStr;
use std::path::Path;
use std::time::Duration;

use super::{Config, Result, Task, WarmUp, values};

const MAX_RUNS: usize = 1000;

pub fn is_html(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("html") || ending.eq_ignore_ascii_case("htm"))
}

pub(super) fn set_runs(config: &mut Config, runs: &OsStr) -> Result {
    config.sweep.runs = values::number(runs).ok().filter(|runs| (1..=MAX_RUNS).contains(runs));
    config.sweep.runs.map(drop).ok_or_else(|| format!("the number of runs must be from 1 to {MAX_RUNS}"))
}

/// A number and its unit.
fn time(text: &str) -> Option<Duration> {
    let units = [("ms", 0.001), ("s", 1.0), ("min", 60.0), ("m", 60.0), ("h", 3600.0)];
    let (number, seconds) = units.iter().find_map(|&(unit, seconds)| Some((text.strip_suffix(unit)?, seconds)))?;
    Duration::try_from_secs_f64(number.trim().parse::<f64>().ok()? * seconds).ok()
}

pub(super) fn set_budget(config: &mut Config, budget: &OsStr) -> Result {
    let text = budget.to_string_lossy();
    config.sweep.budget = time(&text).or_else(|| time(&format!("{text}s")));
    config.sweep.budget.map(drop).ok_or("give a time, such as 90s or 20m".into())
}

pub(super) fn set_warm_up(config: &mut Config, warm_up: &OsStr) -> Result {
    config.sweep.warm_up = match &*warm_up.to_string_lossy() {
        "gc" => Some(WarmUp::UntilSystemGc),
        text => text.parse().ok().map(WarmUp::Pauses).or(time(text).map(WarmUp::Time)),
    };
    let forms = "give a number of pauses, a time such as 5s, or gc for all before the first System.gc()";
    config.sweep.warm_up.map(drop).ok_or(forms.into())
}

/// Refuses an option that the task has no use for.
pub(super) fn check(Config { task, sweep, reports, program, .. }: &Config) -> Result {
    let (sweeps, measures) = (matches!(task, Task::Sweep), matches!(task, Task::Density(_)));
    let of_sweep = [
        ("--runs", sweep.runs.is_some()),
        ("--budget", sweep.budget.is_some()),
        ("--warm-up", sweep.warm_up.is_some()),
    ];
    let reports_code = reports.print_code_cache || reports.code_cache.is_some();
    let refusal = match &reports.page {
        _ if let Some((name, _)) = of_sweep.iter().find(|it| it.1 && !sweeps) => {
            format!("{name} belongs to a sweep: add --sweep-card-sizes, or leave it out")
        }
        _ if sweep.runs.is_some() && sweep.budget.is_some() => {
            "--runs and --budget both say when to stop: give one".into()
        }
        Some(_) if !sweeps && !measures => {
            "--report belongs to --sweep-card-sizes or --density. For a run's code cache, use -XX:CodeCacheReport=FILE"
                .into()
        }
        Some(page) if !is_html(page) => {
            format!("--report {}: the report is a web page, so end its name in .html", page.display())
        }
        _ if sweeps && (reports_code || reports.pauses.is_some()) => {
            "a sweep runs the program many times, so it writes no one run's report: leave out -XX:PauseReport, \
             -XX:CodeCacheReport and -XX:+PrintCodeCache"
                .into()
        }
        _ if measures && (program.is_some() || reports.versus.is_some() || reports.pauses.is_some()) => {
            "--density runs no program, so it takes none, nor --versus or -XX:PauseReport. To measure a run, \
             use -XX:CodeCacheReport=FILE in its place"
                .into()
        }
        _ if reports.versus.is_some() && !sweeps && !(reports_code && matches!(task, Task::Run)) => {
            "--versus compares a sweep or a run's code cache: add --sweep-card-sizes, -XX:+PrintCodeCache or \
             -XX:CodeCacheReport=FILE"
                .into()
        }
        _ if reports.method_filter.is_some() && !reports_code && !measures => {
            "-XX:CodeCacheFilter narrows a report: add -XX:+PrintCodeCache, -XX:CodeCacheReport=FILE or --density"
                .into()
        }
        _ => return Ok(()),
    };
    Err(refusal)
}
