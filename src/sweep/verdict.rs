//! Which card size a sweep's runs speak for, if any.

use super::results::Size;

const DEFAULT_SIZE: usize = 512;
/// The fewest pauses in each run on which to base advice.
const FEWEST_PAUSES: usize = 10;
/// The smallest saving that counts as one.
const SMALLEST_SAVING: f64 = 0.05;
/// How far above chance a size's wins must be, in standard deviations. Three runs reach it only by winning every pair.
const SIGNIFICANCE: f64 = 1.96;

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
    if let Some(runs) = ["one run", "two runs"].get(default.runs.len() - 1) {
        return format!("With {runs} at each size, any difference may be within the noise: use --runs 3 or more.");
    }
    let by_time = |a: &&Size, b: &&Size| paused(a).total_cmp(&paused(b));
    let best = sizes.iter().filter(|size| beats(size, default)).min_by(by_time).map(|best| (best, default));
    let worst = || sizes.iter().filter(|size| beats(default, size)).max_by(by_time).map(|worst| (default, worst));
    match best.or_else(worst) {
        Some((winner, loser)) => recommendation(winner, loser),
        None => format!(
            "The difference is within the noise: keep the default of {DEFAULT_SIZE}, or try more --runs. \
             Scanning cards, which smaller ones shorten, takes {:.0}% of its pauses.",
            100.0 * default.mean(|pause| pause.scan).unwrap_or(0.0) / default.mean(|pause| pause.pause).unwrap_or(1.0)
        ),
    }
}

fn recommendation(winner: &Size, loser: &Size) -> String {
    let (won, pairs) = (pairs_won(winner, loser), winner.runs.len() * loser.runs.len());
    format!(
        "Recommended: -XX:GCCardSizeInBytes={}{}. It pauses for {:.0}% less time than {}, and less in {}.",
        winner.bytes,
        if winner.bytes == DEFAULT_SIZE { ", the default, which no size clearly beats" } else { "" },
        100.0 * saving(winner, loser),
        loser.bytes,
        if won == pairs { "every run".into() } else { format!("{won} of {pairs} pairs of runs") }
    )
}

fn paused(size: &Size) -> f64 {
    size.median_run().paused()
}

fn saving(size: &Size, other: &Size) -> f64 {
    1.0 - paused(size) / paused(other)
}

fn pairs_won(size: &Size, other: &Size) -> usize {
    size.runs.iter().map(|own| other.runs.iter().filter(|theirs| own.paused() < theirs.paused()).count()).sum()
}

/// Mann and Whitney's test, so that more runs can settle what a few could not, and one disturbed run decides nothing.
fn beats(size: &Size, other: &Size) -> bool {
    let runs = size.runs.len() as f64;
    let (by_chance, deviation) = (runs * runs / 2.0, runs * ((2.0 * runs + 1.0) / 12.0).sqrt());
    pairs_won(size, other) as f64 >= by_chance + SIGNIFICANCE * deviation && saving(size, other) >= SMALLEST_SAVING
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::pauses::{Evacuation, Pauses};
    use crate::sweep::results::Run;

    /// Each number is the length of every pause in one run.
    fn verdict_on<const RUNS: usize>(pauses_a_run: usize, lengths: [[f64; RUNS]; 4]) -> String {
        let run = |pause| {
            let evacuations = vec![Evacuation { pause, scan: pause / 4.0, ..Evacuation::default() }; pauses_a_run];
            Run { seconds: 1.0, pauses: Pauses { card_table_bytes: 0, evacuations } }
        };
        let sizes = heap::CARD_SIZES.iter().zip(lengths);
        verdict(&sizes.map(|(&bytes, runs)| Size { bytes, runs: runs.map(run).into() }).collect::<Vec<_>>())
    }

    #[test]
    fn a_size_is_recommended_only_on_clear_evidence() {
        let clear = [[9.0, 9.1, 9.2], [7.9, 8.0, 8.2], [9.9, 10.0, 10.3], [12.0, 12.1, 12.5]];
        let advice =
            "Recommended: -XX:GCCardSizeInBytes=256. It pauses for 20% less time than 512, and less in every run.";
        assert_eq!(verdict_on(10, clear), advice);
        assert!(verdict_on(9, clear).starts_with("Too few collections"));
        assert!(verdict_on(10, clear.map(|[first, ..]| [first])).contains("one run"));
        assert!(verdict_on(10, clear.map(|[first, second, _]| [first, second])).contains("two runs"));

        let overlapping = [[8.0, 8.1, 10.1], [9.0, 9.1, 11.0], [10.0, 10.2, 10.3], [9.9, 12.0, 12.5]];
        let slight = [[9.8; 3], [9.9; 3], [10.0; 3], [10.1; 3]];
        for lengths in [overlapping, slight] {
            let verdict = verdict_on(10, lengths);
            assert!(verdict.contains("within the noise") && verdict.contains("takes 25% of"), "{verdict}");
        }
        let default_wins = [[12.0, 12.5, 13.0], [9.9, 10.0, 10.4], [10.0, 10.1, 10.3], [10.0, 10.2, 10.5]];
        assert!(verdict_on(10, default_wins).contains("=512, the default"));
    }

    #[test]
    fn more_runs_outweigh_a_disturbed_one() {
        let disturbed = [8.0, 8.0, 8.0, 8.0, 8.0, 8.0, 30.0];
        let verdict = verdict_on(10, [disturbed, [10.0; 7], [10.0; 7], [10.0; 7]]);
        assert!(verdict.contains("=128.") && verdict.ends_with("42 of 49 pairs of runs."), "{verdict}");
    }
}
