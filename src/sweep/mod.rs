//! `--sweep-card-sizes`: runs the program again and again, in processes of its own, and compares the card sizes.
//!
//! A *round* is one run at each size, and each round starts one size later, so that a drift in the machine's speed falls
//! on all alike. Rounds go on until the answer is clear, or the runs or the time allowed are spent.

mod g1_log;
mod page;
mod results;
mod statistics;
mod verdict;

use std::ffi::OsString;
use std::time::{Duration, Instant};

use heap::CARD_SIZES;
use launch::Stream;
use natives::Jdk;

use crate::options::{Config, Program, Result};
use crate::report::{ReportFile, pauses};
use crate::rerun::{self, HotSpot, Scratch};
use crate::{jdk, print};
use results::{Results, Run};
use verdict::Finding;

const DEFAULT_BUDGET: Duration = Duration::from_secs(600);
/// By then an interval narrows too slowly to wait for.
const MOST_ROUNDS: usize = 40;
const FIRST_WITH_CARD_SIZES: u32 = 18;

struct Sweep<'a> {
    config: &'a Config,
    program: &'a Program,
    jdk: Jdk,
    budget: Duration,
    started: Instant,
}

/// One of the VMs that are swept.
struct Contender {
    hot_spot: Option<HotSpot>,
    results: Results,
    /// The longest that a round of its has taken.
    round_time: Duration,
}

pub fn sweep(config: &Config) -> Result {
    let program = config.program.as_ref().ok_or("--sweep-card-sizes needs a program to run, such as Foo.class")?;
    if config.vm.heap.card_size.is_some() {
        return Err("--sweep-card-sizes chooses the card sizes itself: leave out -XX:GCCardSizeInBytes".into());
    }
    let open = |home| HotSpot::open(home, FIRST_WITH_CARD_SIZES, "-XX:GCCardSizeInBytes");
    let hot_spot = config.reports.versus.as_deref().map(open).transpose()?;
    config.reports.page.as_deref().map(ReportFile::check).transpose()?;
    let (jdk, budget) = (jdk::find(config.java_home.as_deref())?.jdk, config.sweep.budget.unwrap_or(DEFAULT_BUDGET));
    let sweep = Sweep { config, program, jdk, budget, started: Instant::now() };

    let mut contenders: Vec<_> = [None].into_iter().chain(hot_spot.map(Some)).map(Contender::new).collect();
    let trouble = sweep.run_rounds(&mut contenders)?;
    let all: Vec<_> = contenders.into_iter().map(|contender| contender.results).collect();
    let setting = sweep.setting(&all[0]);
    print(Stream::Output, &results::text(&all, &setting));
    if let Some(path) = &config.reports.page {
        let words = config.repeatable.iter().cloned().chain(rerun::program_words(program, &config.arguments));
        let command = words.collect::<Vec<_>>().join(" ".as_ref()).to_string_lossy().into_owned();
        ReportFile::create(path)?.write(|out| page::write(out, &command, &all, &setting, trouble.as_deref()))?;
    }
    trouble.map_or(Ok(()), Err)
}

impl Contender {
    fn new(hot_spot: Option<HotSpot>) -> Contender {
        let name = hot_spot.as_ref().map_or("minijvm".into(), |it| format!("HotSpot {}", it.version));
        Contender { hot_spot, results: Results::new(name), round_time: Duration::ZERO }
    }
}

impl Sweep<'_> {
    /// If HotSpot fails it leaves the sweep, and the result says why.
    fn run_rounds(&self, contenders: &mut Vec<Contender>) -> Result<Option<String>> {
        if self.config.sweep.runs.is_none() {
            let seconds = self.budget.as_secs();
            print(Stream::Error, &format!("Running until the answer is clear, for {seconds} s at most (--budget).\n"));
        }
        let mut trouble = None;
        while let Some(next) = (0..contenders.len())
            .filter(|&index| contenders[index].results.ending.is_empty())
            .min_by_key(|&index| contenders[index].results.rounds())
        {
            let contender = &mut contenders[next];
            match self.run_round(contender) {
                Ok(()) => contender.results.ending = self.ending(contender).unwrap_or_default(),
                Err(problem) if contender.hot_spot.is_none() => return Err(problem),
                Err(problem) => (trouble, _) = (Some(problem), contenders.remove(next)),
            }
        }
        Ok(trouble)
    }

    fn run_round(&self, contender: &mut Contender) -> Result {
        let (round, started) = (contender.results.rounds(), Instant::now());
        for step in 0..CARD_SIZES.len() {
            let size = &mut contender.results.sizes[(round + step) % CARD_SIZES.len()];
            let of = self.config.sweep.runs.map(|runs| format!("/{runs}")).unwrap_or_default();
            let (number, name) = (round + 1, &contender.results.name);
            print(Stream::Error, &format!("[round {number}{of}] {name}, {:>4}-byte cards ... ", size.bytes));
            let outcome = self.run(contender.hot_spot.as_ref(), size.bytes);
            print(Stream::Error, &outcome.as_ref().map_or("failed\n".into(), Run::progress));
            size.runs.push(outcome?);
        }
        contender.round_time = contender.round_time.max(started.elapsed());
        Ok(())
    }

    /// Why the contender needs no more rounds, if it does not.
    fn ending(&self, Contender { results, round_time, .. }: &Contender) -> Option<String> {
        let count = results.rounds();
        let rounds = format!("{count} {} at each size", if count == 1 { "run" } else { "runs" });
        match (self.config.sweep.runs, verdict::finding(&results.sizes)) {
            (Some(runs), _) => (count == runs).then(|| format!("{rounds}, as asked.")),
            (_, Finding::TooFewPauses(_)) => Some(format!("Stopped after {rounds}: more would not help.")),
            (_, finding) if finding.is_clear() => Some(format!("The answer was clear after {rounds}.")),
            _ if count == MOST_ROUNDS => Some(format!("Stopped with no clear answer after {rounds}, the most.")),
            _ => (self.started.elapsed() + *round_time > self.budget).then(|| {
                format!("The budget of {} s was spent with no clear answer, after {rounds}.", self.budget.as_secs())
            }),
        }
    }

    fn run(&self, hot_spot: Option<&HotSpot>, card_size: usize) -> Result<Run> {
        let (record, size) = (Scratch::new()?, OsString::from(format!("-XX:GCCardSizeInBytes={card_size}")));
        let failure = |on: &str, status| format!("the program failed{on} with {card_size}-byte cards ({status})");
        let (seconds, pauses) = match hot_spot {
            None => {
                // With the cache, a size that had been run before would start with compiled code, and the others not.
                let options = [size, "-Xshare:off".into(), format!("-XX:PauseReport={}", record.path()).into()];
                let command = rerun::minijvm(&options, self.config, self.program)?;
                let seconds = rerun::run(command, |status| failure("", status) + ", so the sweep stops.")?;
                (
                    seconds,
                    pauses::read_json(&record.text())
                        .ok_or("the program ended without the VM's report of its pauses")?,
                )
            }
            Some(hot_spot) => {
                let options = [size, "-XX:+UseG1GC".into(), g1_log::option(&record.path()).into()];
                let command = hot_spot.command(&options, self.config, &self.jdk)?;
                let seconds = rerun::run(command, |status| failure(" on HotSpot", status) + ", so it is left out.")?;
                let unreadable = |why| format!("HotSpot's log cannot be read, so it is left out: {why}");
                (seconds, g1_log::read(&record.text(), card_size).map_err(unreadable)?)
            }
        };
        Ok(Run::new(seconds, pauses, self.config.sweep.warm_up))
    }

    /// What the figures depend on.
    fn setting(&self, ours: &Results) -> Vec<String> {
        let flags = self.config.repeatable.join(" ".as_ref());
        let version = Jdk::version_in_release_file(&self.jdk.home).unwrap_or(self.jdk.version.feature().to_string());
        vec![
            format!("minijvm {} on JDK {version} ({})", env!("CARGO_PKG_VERSION"), self.jdk.home.display()),
            format!(
                "Processors: {}",
                self.config.processors.filter(|&it| it > 0).unwrap_or(heap::container::processors())
            ),
            format!("Largest heap: {} MB", ours.sizes[0].runs[0].pauses.max_heap_bytes >> 20),
            format!("Flags: {}", if flags.is_empty() { "none".into() } else { flags.to_string_lossy() }),
        ]
    }
}
