//! What a sweep measured.

use crate::report::pauses::{Evacuation, Pauses};
use crate::report::{Table, grouped};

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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_are_by_nearest_rank() {
        let ranks = [50, 99, 100].map(|percent| percentile((1..=200).rev().map(f64::from), percent));
        assert_eq!(ranks, [Some(100.0), Some(198.0), Some(200.0)]);
        assert_eq!(percentile([].into_iter(), 50), None);
    }
}
