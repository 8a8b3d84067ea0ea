//! What a sweep measured, and what follows from it.

use crate::report::pauses::{Evacuation, Pauses};
use crate::report::{Table, grouped};

const DEFAULT_SIZE: usize = 512;
/// The fewest pauses in each run on which to base advice.
const FEWEST_PAUSES: usize = 10;
/// The smallest saving that counts as one.
const SMALLEST_SAVING: f64 = 0.05;

pub const KEY: &str = "\
Times are milliseconds, over the young and mixed pauses of all runs; merge, scan and clear are the means of a pause.
Pauses, paused and total are those of the median run.";

pub struct Run {
    pub seconds: f64,
    pub pauses: Pauses,
}

impl Run {
    /// Milliseconds spent in the pauses that scan cards.
    pub fn paused(&self) -> f64 {
        self.pauses.evacuations.iter().fold(0.0, |sum, pause| sum + pause.pause)
    }
}

/// The runs at one card size. There is at least one.
pub struct Size {
    pub bytes: usize,
    pub runs: Vec<Run>,
}

/// By nearest rank.
fn percentile(values: impl Iterator<Item = f64>, percent: usize) -> Option<f64> {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    values.get((values.len() * percent).div_ceil(100).checked_sub(1)?).copied()
}

impl Size {
    fn pauses(&self) -> impl Iterator<Item = &Evacuation> {
        self.runs.iter().flat_map(|run| &run.pauses.evacuations)
    }

    pub fn mean(&self, figure: fn(&Evacuation) -> f64) -> Option<f64> {
        let count = self.pauses().count();
        (count > 0).then(|| self.pauses().map(figure).sum::<f64>() / count as f64)
    }

    /// The run in the middle, by time paused.
    pub fn median_run(&self) -> &Run {
        let mut runs: Vec<_> = self.runs.iter().collect();
        runs.sort_by(|a, b| a.paused().total_cmp(&b.paused()));
        runs[(runs.len() - 1) / 2]
    }

    fn paused(&self) -> f64 {
        self.median_run().paused()
    }

    fn saving_over(&self, other: &Size) -> f64 {
        1.0 - self.paused() / other.paused()
    }

    /// Whether each run here paused for less than each run there, and by enough to matter.
    fn beats(&self, other: &Size) -> bool {
        let apart = self.runs.iter().all(|own| other.runs.iter().all(|theirs| own.paused() < theirs.paused()));
        apart && self.saving_over(other) >= SMALLEST_SAVING
    }
}

pub fn table(sizes: &[Size]) -> Table {
    let mut table = Table::new(&[
        "Card size",
        "pauses",
        "median",
        "99%",
        "max",
        "merge",
        "scan",
        "clear",
        "roots/kB",
        "card table",
        "paused",
        "total",
    ]);
    let figure = |value: Option<f64>, places: usize| value.map_or("-".into(), |value| format!("{value:.places$}"));
    for size in sizes {
        let run = size.median_run();
        let mut row = vec![grouped(run.pauses.evacuations.len())];
        row.extend([50, 99, 100].map(|rank| figure(percentile(size.pauses().map(|pause| pause.pause), rank), 2)));
        row.extend([size.mean(|p| p.merge), size.mean(|p| p.scan), size.mean(|p| p.clear)].map(|mean| figure(mean, 3)));
        let scanned = size.mean(|pause| pause.scanned_kb).filter(|&scanned| scanned > 0.0);
        row.push(figure(size.mean(|pause| pause.found_roots).zip(scanned).map(|(roots, kb)| roots / kb), 2));
        row.push(format!("{} kB", grouped(run.pauses.card_table_bytes.div_ceil(1024))));
        row.extend([format!("{:.1}", run.paused()), format!("{:.2} s", run.seconds)]);
        table.row(&size.bytes.to_string(), row);
    }
    table
}

pub fn verdict(sizes: &[Size]) -> String {
    let runs = sizes.iter().flat_map(|size| &size.runs);
    let fewest = runs.map(|run| run.pauses.evacuations.len()).min().unwrap_or(0);
    if fewest < FEWEST_PAUSES {
        return format!(
            "Too few collections ran to tell: {fewest} in a run, where {FEWEST_PAUSES} are needed. \
             Give the program more work, or a smaller young generation with -Xmn."
        );
    }
    let default = sizes.iter().find(|size| size.bytes == DEFAULT_SIZE).expect("the default size is swept");
    if default.runs.len() == 1 {
        return "With one run at each size, any difference may be within the noise: use --runs 3 or more.".into();
    }
    let by_time = |a: &&Size, b: &&Size| a.paused().total_cmp(&b.paused());
    let best = sizes.iter().filter(|size| size.beats(default)).min_by(by_time).map(|best| (best, default));
    let worst = || sizes.iter().filter(|size| default.beats(size)).max_by(by_time).map(|worst| (default, worst));
    match best.or_else(worst) {
        Some((winner, loser)) => format!(
            "Recommended: -XX:GCCardSizeInBytes={}{}. It pauses for {:.0}% less time than {}, and less in every run.",
            winner.bytes,
            if winner.bytes == DEFAULT_SIZE { ", the default, which no size clearly beats" } else { "" },
            100.0 * winner.saving_over(loser),
            loser.bytes
        ),
        None => format!("The difference is within the noise: keep the default of {DEFAULT_SIZE}, or try more --runs."),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each number is the length of every pause in one run.
    fn verdict_on(pauses_a_run: usize, lengths: [&[f64]; 4]) -> String {
        let run = |&pause: &f64| {
            let evacuations = vec![Evacuation { pause, ..Evacuation::default() }; pauses_a_run];
            Run { seconds: 1.0, pauses: Pauses { card_table_bytes: 0, evacuations } }
        };
        let sizes = heap::CARD_SIZES.iter().zip(lengths);
        verdict(&sizes.map(|(&bytes, runs)| Size { bytes, runs: runs.iter().map(run).collect() }).collect::<Vec<_>>())
    }

    #[test]
    fn a_size_is_recommended_only_on_clear_evidence() {
        let clear: [&[f64]; 4] = [&[9.0, 9.1], &[8.0, 8.2], &[10.0, 10.3], &[12.0, 12.5]];
        assert!(verdict_on(10, clear).starts_with("Recommended: -XX:GCCardSizeInBytes=256. It pauses for 20% less"));
        assert!(verdict_on(9, clear).starts_with("Too few collections"));
        assert!(verdict_on(10, [&[9.0], &[8.0], &[10.0], &[12.0]]).contains("one run"));

        let overlapping: [&[f64]; 4] = [&[8.0, 10.5], &[9.0, 11.0], &[10.0, 10.3], &[9.9, 12.5]];
        let slight: [&[f64]; 4] = [&[9.8, 9.8], &[9.9, 9.9], &[10.0, 10.0], &[10.1, 10.1]];
        for lengths in [overlapping, slight] {
            assert!(verdict_on(10, lengths).contains("within the noise"));
        }
        let default_wins: [&[f64]; 4] = [&[12.0, 13.0], &[9.9, 10.4], &[10.0, 10.3], &[10.0, 10.5]];
        assert!(verdict_on(10, default_wins).contains("=512, the default"));
    }

    #[test]
    fn percentiles_are_by_nearest_rank() {
        let ranks = [50, 99, 100].map(|percent| percentile((1..=200).rev().map(f64::from), percent));
        assert_eq!(ranks, [Some(100.0), Some(198.0), Some(200.0)]);
        assert_eq!(percentile([].into_iter(), 50), None);
    }
}
