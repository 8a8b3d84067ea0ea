//! Comparing sizes that were run in rounds.

/// Three intervals with this normal quantile hold together 95 times in 100.
const NORMAL_QUANTILE: f64 = 2.394;
/// With fewer there is no telling how much runs vary.
pub const FEWEST_ROUNDS: usize = 3;

/// One size's time over another's, less 1, and the interval that holds the true figure.
#[derive(Clone, Copy, Debug)]
pub struct Change {
    pub low: f64,
    pub middle: f64,
    pub high: f64,
}

impl std::fmt::Display for Change {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let [low, middle, high] = [self.low, self.middle, self.high].map(|share| 100.0 * share);
        write!(out, "{middle:+.0}% ({low:+.0}% to {high:+.0}%)")
    }
}

/// By nearest rank.
pub fn percentile(values: impl Iterator<Item = f64>, percent: usize) -> Option<f64> {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    values.get((values.len() * percent).div_ceil(100).checked_sub(1)?).copied()
}

fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}

/// The change from the size `base` to each size, given each one's time in each round.
///
/// This is the analysis of a randomized block design, on logarithms: what a round does to all sizes alike is taken out,
/// and what is then left of all runs says how much one varies.
pub fn changes(times: &[Vec<f64>], base: usize) -> Option<Vec<Change>> {
    let logs: Vec<Vec<_>> = times.iter().map(|runs| runs.iter().map(|time| time.ln()).collect()).collect();
    let rounds = Some(logs[base].len()).filter(|&rounds| rounds >= FEWEST_ROUNDS)?;
    let of_size: Vec<_> = logs.iter().map(|runs| mean(runs.iter().copied())).collect();
    let overall = mean(of_size.iter().copied());
    let of_round = |round: usize| mean(logs.iter().map(|runs| runs[round])) - overall;
    let residuals =
        logs.iter().zip(&of_size).flat_map(|(runs, own)| (0..rounds).map(move |it| runs[it] - own - of_round(it)));
    let freedom = ((rounds - 1) * (logs.len() - 1)) as f64;
    let variance = residuals.map(|residual| residual * residual).sum::<f64>() / freedom;
    let margin =
        Some(student_quantile(freedom) * (2.0 * variance / rounds as f64).sqrt()).filter(|it| it.is_finite())?;
    let change = |own: &f64| {
        let [low, middle, high] = [-margin, 0.0, margin].map(|offset| (own - of_size[base] + offset).exp_m1());
        Change { low, middle, high }
    };
    Some(of_size.iter().map(change).collect())
}

/// By Fisher's expansion, which is within 2% from six degrees of freedom on.
fn student_quantile(freedom: f64) -> f64 {
    let z = NORMAL_QUANTILE;
    z + (z.powi(3) + z) / (4.0 * freedom) + (5.0 * z.powi(5) + 16.0 * z.powi(3) + 3.0 * z) / (96.0 * freedom * freedom)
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

    #[test]
    fn a_slow_round_widens_no_interval() {
        let times = [0.8, 0.9, 1.0, 1.5].map(|size| vec![10.0 * size, 30.0 * size, 11.0 * size]);
        let shown = changes(&times, 2).unwrap().iter().map(Change::to_string).collect::<Vec<_>>();
        assert_eq!([&shown[0], &shown[3]], ["-20% (-20% to -20%)", "+50% (+50% to +50%)"]);
        assert!((student_quantile(6.0) / 3.287 - 1.0).abs() < 0.02);
    }
}
