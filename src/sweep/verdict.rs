//! Which card size a sweep's runs speak for, if any.

use super::results::{Results, Run, Size};
use super::statistics::{self, Change, FEWEST_ROUNDS};

/// The place of 512 among the sizes.
pub const DEFAULT: usize = 2;
/// The fewest pauses in each run on which to base advice.
const FEWEST_PAUSES: usize = 10;
/// A saving matters if it is this share of the time paused, and this many milliseconds a pause.
const SMALLEST_SHARE: f64 = 0.1;
const SMALLEST_MS: f64 = 0.25;

pub enum Finding {
    TooFewPauses(usize),
    TooFewRuns,
    /// This size surely pauses less than the default, and by enough to matter, as far as the runs can tell.
    Better(usize, Change),
    /// No size can save what would matter. The most that one may save is this share.
    TooSmall(f64),
    /// The most promising size, which may or may not save enough.
    Open(usize, Change),
}

impl Finding {
    pub fn is_clear(&self) -> bool {
        matches!(self, Finding::Better(..) | Finding::TooSmall(_))
    }
}

pub fn changes(sizes: &[Size], time: fn(&Run) -> f64) -> Option<Vec<Change>> {
    statistics::changes(&sizes.iter().map(|size| size.runs.iter().map(time).collect()).collect::<Vec<_>>(), DEFAULT)
}

/// The least share of the default's pauses that is worth a flag.
fn share_that_matters(sizes: &[Size]) -> f64 {
    SMALLEST_SHARE.max(SMALLEST_MS / sizes[DEFAULT].mean(|pause| pause.pause).unwrap_or(0.0))
}

pub fn finding(sizes: &[Size]) -> Finding {
    let fewest = sizes.iter().flat_map(|size| &size.runs).map(|run| run.pauses.evacuations.len()).min().unwrap_or(0);
    if fewest < FEWEST_PAUSES {
        return Finding::TooFewPauses(fewest);
    }
    let Some(changes) = changes(sizes, Run::paused) else { return Finding::TooFewRuns };
    let (others, matters) = (changes.into_iter().enumerate().filter(|it| it.0 != DEFAULT), share_that_matters(sizes));
    let (best, change) =
        others.clone().min_by(|a, b| a.1.middle.total_cmp(&b.1.middle)).expect("there are other sizes");
    // Smaller cards take more memory, so of two sizes that do about as well, the larger is the better.
    let does_as_well = |other: &Change| (1.0 + other.middle) * (1.0 - matters) <= 1.0 + change.middle;
    let saves = |other: &Change| other.middle <= -matters && other.high <= -matters / 2.0;
    match others.rev().find(|(_, other)| saves(other) && does_as_well(other)) {
        Some((size, change)) => Finding::Better(size, change),
        None if change.low > -matters => Finding::TooSmall(-change.low),
        None => Finding::Open(best, change),
    }
}

/// A verdict for each VM.
pub fn lines(all: &[Results]) -> Vec<String> {
    let named = |it: &Results| if all.len() > 1 { format!("{}: ", it.name) } else { String::new() };
    all.iter().map(|results| named(results) + &verdict(&results.sizes)).collect()
}

fn verdict(sizes: &[Size]) -> String {
    let saving = |Change { low, middle, high }: Change| {
        format!("{:.0}% less time than 512 ({:.0}% to {:.0}%)", -100.0 * middle, -100.0 * high, -100.0 * low)
    };
    match finding(sizes) {
        Finding::TooFewPauses(fewest) => format!(
            "Too few collections ran to tell: {fewest} in a run{}, where {FEWEST_PAUSES} are needed. \
             Give the program more work, or a smaller young generation with -Xmn.",
            if sizes.iter().flat_map(|it| &it.runs).any(|it| !it.warm_up.is_empty()) {
                " after the warm-up"
            } else {
                ""
            }
        ),
        Finding::TooFewRuns => {
            let runs = if sizes[DEFAULT].runs.len() == 1 { "one run" } else { "two runs" };
            format!(
                "With {runs} at each size, any difference may be within the noise: it takes {FEWEST_ROUNDS} or more."
            )
        }
        Finding::Better(size, change) => {
            let whole = changes(sizes, |run| run.seconds).map(|changes| changes[size]).filter(|whole| whole.low > 0.0);
            let warning = whole.map(|whole| format!(" But the whole run takes longer: {whole}.")).unwrap_or_default();
            let bytes = sizes[size].bytes;
            format!("Recommended: -XX:GCCardSizeInBytes={bytes}. It pauses for {}.{warning}", saving(change))
        }
        Finding::TooSmall(most) => format!(
            "The gain is too small to matter: keep the default, -XX:GCCardSizeInBytes=512. {} \
             Scanning cards, which smaller ones shorten, takes {:.0}% of its pauses.",
            match most * sizes[DEFAULT].mean(|pause| pause.pause).unwrap_or(0.0) {
                ..=0.0 => "Every other size pauses for longer.".into(),
                ms => format!("No size saves more than {:.0}%, or {ms:.2} ms a pause.", 100.0 * most),
            },
            100.0 * sizes[DEFAULT].ratio(|pause| pause.scan, |pause| pause.pause).unwrap_or(0.0)
        ),
        Finding::Open(size, change) => format!(
            "No clear answer yet: the time paused at {} bytes, against 512, is {change}. \
             Keep the default, -XX:GCCardSizeInBytes=512, or allow more runs with --budget or --runs.",
            sizes[size].bytes
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::pauses::{Evacuation, Pauses};

    /// Each number is the length of every pause in one run.
    fn verdict_on<const RUNS: usize>(pauses_a_run: usize, lengths: [[f64; RUNS]; 4]) -> String {
        let run = |pause| {
            let evacuations = vec![Evacuation { pause, scan: pause / 4.0, ..Evacuation::default() }; pauses_a_run];
            Run::new(1.0, Pauses { evacuations, ..Pauses::default() }, None)
        };
        let sizes = heap::CARD_SIZES.iter().zip(lengths);
        verdict(&sizes.map(|(&bytes, runs)| Size { bytes, runs: runs.map(run).into() }).collect::<Vec<_>>())
    }

    #[test]
    fn a_size_is_recommended_only_on_clear_evidence() {
        let clear = [[7.6, 7.7, 7.9], [7.9, 8.0, 8.2], [9.9, 10.0, 10.3], [12.0, 12.1, 12.5]];
        let advice = "Recommended: -XX:GCCardSizeInBytes=256. It pauses for 20% less time than 512 (20% to 21%).";
        assert_eq!(verdict_on(10, clear), advice);
        assert!(verdict_on(9, clear).starts_with("Too few collections"));
        assert!(verdict_on(10, clear.map(|[first, ..]| [first])).contains("one run"));
        assert!(verdict_on(10, clear.map(|[first, second, _]| [first, second])).contains("two runs"));
        let overlapping = [[7.0, 7.1, 10.1], [9.0, 9.1, 11.0], [10.0, 10.2, 10.3], [9.9, 12.0, 12.5]];
        assert!(verdict_on(10, overlapping).starts_with("No clear answer yet: the time paused at 128 bytes"));
    }

    #[test]
    fn a_small_share_or_a_short_time_does_not_matter() {
        for lengths in [[[9.8; 3], [9.9; 3], [10.0; 3], [10.1; 3]], [[0.2; 3], [0.3; 3], [0.4; 3], [0.5; 3]]] {
            let verdict = verdict_on(10, lengths);
            assert!(verdict.contains("too small to matter") && verdict.contains("takes 25% of"), "{verdict}");
        }
    }

    #[test]
    fn more_runs_outweigh_a_disturbed_one() {
        let disturbed: [f64; 12] = std::array::from_fn(|run| if run == 0 { 12.0 } else { 7.0 });
        assert!(verdict_on(10, [disturbed, [10.0; 12], [10.0; 12], [10.0; 12]]).contains("=128."));
    }
}
