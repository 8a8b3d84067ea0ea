//! What a sweep measured, and its tables.

use heap::CARD_SIZES;

use super::statistics::{Change, percentile};
use super::verdict;
use crate::options::WarmUp;
use crate::report::pauses::{Evacuation, Pauses};
use crate::report::{Table, grouped};

pub const KEY: &str = "\
Times are milliseconds, over the young and mixed pauses of all runs; merge, scan and clear are the means of a pause.
Pauses, paused and total are those of the median run, as are the costs outside pauses, which take in any warm-up:
refining is processor time, and remembered is the sets' memory (minijvm's at its most, HotSpot's at the exit).
The intervals hold together 95 times in 100.";

pub struct Run {
    pub seconds: f64,
    /// Without the warm-up's.
    pub pauses: Pauses,
    pub warm_up: Vec<Evacuation>,
}

fn sum_of(pauses: &[Evacuation]) -> f64 {
    pauses.iter().fold(0.0, |sum, pause| sum + pause.pause)
}

impl Run {
    pub fn new(seconds: f64, mut pauses: Pauses, warm_up: Option<WarmUp>) -> Run {
        let before = |end: f64| pauses.evacuations.partition_point(|pause| pause.start < end);
        let count = match warm_up {
            None => 0,
            Some(WarmUp::Pauses(count)) => count.min(pauses.evacuations.len()),
            Some(WarmUp::Time(time)) => before(1000.0 * time.as_secs_f64()),
            Some(WarmUp::UntilSystemGc) => before(pauses.first_explicit.unwrap_or(f64::INFINITY)),
        };
        Run { seconds, warm_up: pauses.evacuations.drain(..count).collect(), pauses }
    }

    /// Milliseconds spent in the pauses that scan cards.
    pub fn paused(&self) -> f64 {
        sum_of(&self.pauses.evacuations)
    }

    pub fn progress(&self) -> String {
        format!("{:.2} s, {} pauses, {:.1} ms paused\n", self.seconds, self.pauses.evacuations.len(), self.paused())
    }
}

/// The runs at one card size, round by round.
pub struct Size {
    pub bytes: usize,
    pub runs: Vec<Run>,
}

impl Size {
    fn pauses(&self) -> impl Iterator<Item = &Evacuation> {
        self.runs.iter().flat_map(|run| &run.pauses.evacuations)
    }

    pub fn mean(&self, figure: fn(&Evacuation) -> f64) -> Option<f64> {
        let count = self.pauses().count();
        (count > 0).then(|| self.pauses().map(figure).sum::<f64>() / count as f64)
    }

    /// None if there is nothing to divide by.
    pub fn ratio(&self, part: fn(&Evacuation) -> f64, whole: fn(&Evacuation) -> f64) -> Option<f64> {
        Some(self.mean(part)? / self.mean(whole).filter(|&whole| whole > 0.0)?)
    }

    /// The run in the middle, by time paused.
    pub fn median_run(&self) -> &Run {
        let mut runs: Vec<_> = self.runs.iter().collect();
        runs.sort_by(|a, b| a.paused().total_cmp(&b.paused()));
        runs[(runs.len() - 1) / 2]
    }
}

/// All that was measured on one VM.
pub struct Results {
    pub name: String,
    pub sizes: [Size; 4],
    /// Why there are no more rounds. Empty while there are.
    pub ending: String,
}

impl Results {
    pub fn new(name: String) -> Results {
        Results { name, sizes: CARD_SIZES.map(|bytes| Size { bytes, runs: Vec::new() }), ending: String::new() }
    }

    pub fn rounds(&self) -> usize {
        self.sizes[0].runs.len()
    }

    pub fn table(&self) -> Table {
        let heading =
            "Card size|pauses|median|99%|max|merge|scan|clear|roots/kB|card table|paused|total|refining|remembered";
        let mut table = Table::new(&heading.split('|').collect::<Vec<_>>());
        let figure = |value: Option<f64>, places: usize| value.map_or("-".into(), |value| format!("{value:.places$}"));
        let kilobytes = |bytes: usize| format!("{} kB", grouped(bytes.div_ceil(1024)));
        for size in &self.sizes {
            let run = size.median_run();
            let mut row = vec![grouped(run.pauses.evacuations.len())];
            row.extend([50, 99, 100].map(|rank| figure(percentile(size.pauses().map(|pause| pause.pause), rank), 2)));
            row.extend([size.mean(|p| p.merge), size.mean(|p| p.scan), size.mean(|p| p.clear)].map(|it| figure(it, 3)));
            row.push(figure(size.ratio(|pause| pause.found_roots, |pause| pause.scanned_kb), 2));
            row.extend([kilobytes(run.pauses.card_table_bytes), format!("{:.1}", run.paused())]);
            row.extend([format!("{:.2} s", run.seconds), figure(run.pauses.refinement_ms, 0)]);
            row.push(run.pauses.remembered_bytes.map_or("-".into(), kilobytes));
            table.row(&size.bytes.to_string(), row);
        }
        table
    }

    /// How each size compares with the default, and the runs that this rests on.
    pub fn spread(&self) -> Table {
        let mut table = Table::new(&["Cards", "paused, against 512", "total, against 512", "paused in each run"]);
        let [paused, total] = [Run::paused, |run: &Run| run.seconds].map(|time| verdict::changes(&self.sizes, time));
        for (index, size) in self.sizes.iter().enumerate() {
            let shown = |changes: &Option<Vec<Change>>| match changes.as_ref().filter(|_| index != verdict::DEFAULT) {
                Some(changes) => changes[index].to_string(),
                None => "-".into(),
            };
            let runs: Vec<_> = size.runs.iter().map(|run| format!("{:.1}", run.paused())).collect();
            table.row(&format!("{}-byte", size.bytes), [shown(&paused), shown(&total), runs.join(" ")]);
        }
        table
    }

    /// What was left out, and why the runs ended.
    pub fn notes(&self) -> String {
        let Run { warm_up, pauses, .. } = self.sizes[verdict::DEFAULT].median_run();
        let left_out = match (warm_up.last(), pauses.first_explicit) {
            (Some(last), _) => format!(
                "Left out as warm-up, in the median run at 512: {} of {} pauses, {:.1} ms, up to {:.2} s into the run.",
                warm_up.len(),
                warm_up.len() + pauses.evacuations.len(),
                sum_of(warm_up),
                (last.start + last.pause) / 1000.0
            ),
            (None, Some(end)) if pauses.evacuations.first().is_some_and(|first| first.start < end) => {
                "No pause was left out. If the program's System.gc() ends its set-up, add --warm-up gc.".into()
            }
            (None, _) => "No pause was left out as warm-up (--warm-up).".into(),
        };
        format!("{left_out}\n{}", self.ending)
    }
}

pub fn text(all: &[Results], setting: &[String]) -> String {
    let section = |results: &Results| {
        format!("\n{}\n{}\n{}\n{}\n", results.name, results.table().text(), results.spread().text(), results.notes())
    };
    let verdicts: String = verdict::lines(all).iter().map(|line| format!("\n{line}\n")).collect();
    format!("\n{}\n{}\n{KEY}\n{verdicts}", setting.join("\n"), all.iter().map(section).collect::<String>())
}
