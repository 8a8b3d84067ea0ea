//! Switches: a test for the case that is taken most, and for the rest a few more tests or a table.

use std::collections::BTreeMap;

use classfile::bytecode::Switch;
use rustc_hash::FxHashMap;

use super::branches::weight;
use super::paths::Arm;
use super::{Builder, Step, Stop, unless_ended};
use crate::ir::{Condition, Op, Reason, Test, Value};

/// A case that takes this share of a switch's runs is tested first.
const DOMINANT_CASE: f32 = 0.6;
/// Up to so many ranges of keys are told apart by tests, which processors predict better than a jump through a table.
const MAX_TESTED_RANGES: usize = 12;

/// The keys from `first` up to the next range's.
#[derive(Clone, Copy)]
struct KeyRange {
    first: i32,
    target: u32,
    weight: f32,
}

/// What the profile says of a switch.
struct Runs {
    by_target: FxHashMap<u32, u32>,
    total: u32,
    /// Of the targets that have not been tested for yet.
    remaining_weight: f32,
    skips_unreached: bool,
}

impl Runs {
    fn share(&self, target: u32) -> f32 {
        weight(self.by_target[&target]) / self.remaining_weight
    }

    fn skips(&self, target: u32) -> bool {
        self.skips_unreached && self.by_target[&target] == 0
    }

    /// All keys, in order. Neighbours that go one way, or that are both left out, are one range.
    fn ranges(&self, cases: &[(i32, u32)], default: u32) -> Vec<KeyRange> {
        let mut starts = BTreeMap::from([(i32::MIN, default)]);
        starts.extend(cases.iter().filter_map(|case| Some((case.0.checked_add(1)?, default))));
        starts.extend(cases.iter().copied());
        let mut starts: Vec<_> = starts.into_iter().collect();
        starts.dedup_by(|later, earlier| later.1 == earlier.1 || (self.skips(later.1) && self.skips(earlier.1)));
        let mut counts = FxHashMap::<u32, f32>::default();
        starts.iter().for_each(|start| *counts.entry(start.1).or_default() += 1.0);
        let range = |(first, target)| KeyRange { first, target, weight: self.share(target) / counts[&target] };
        starts.into_iter().map(range).collect()
    }
}

impl Builder<'_> {
    pub(super) fn switch(&mut self, switch: Switch) -> Step {
        let key = self.pop();
        let range = self.ssa.range(key);
        let mut cases: Vec<(i32, u32)> = switch.cases().collect();
        cases.retain(|&(case, target)| (range.low..=range.high).contains(&case.into()) && target != switch.default());
        if range.low == range.high || cases.is_empty() {
            return Err(self.jump(cases.first().map_or(switch.default(), |case| case.1)));
        }
        let mut runs = self.runs(cases.iter().map(|case| case.1).chain([switch.default()]));
        if let Some(position) = cases.iter().position(|case| runs.share(case.1) > DOMINANT_CASE)
            && cases.iter().filter(|case| case.1 == cases[position].1).count() == 1
        {
            let (case, target) = cases.remove(position);
            let test = Test::new(Condition::Eq, key, self.ssa.int(case));
            if runs.skips_unreached && runs.by_target[&target] == runs.total {
                self.guard(test, Reason::Unreached)?;
                return Err(self.jump(target));
            }
            let [equal, other] = self.fork(test, runs.share(target));
            equal.inspect(|&arm| self.send_copy(target, arm));
            self.resume(other.ok_or(Stop::Ended)?);
            runs.remaining_weight -= weight(runs.by_target[&target]);
        }
        let ranges = runs.ranges(&cases, switch.default());
        match ranges.len() <= MAX_TESTED_RANGES && runs.total > 0 {
            true => self.switch_by_tests(key, &ranges, &runs),
            false => self.switch_by_table(key, &cases, switch.default(), &runs),
        }
    }

    /// Each test parts the ranges where their runs are most nearly halved.
    fn switch_by_tests(&mut self, key: Value, ranges: &[KeyRange], runs: &Runs) -> Step {
        let weight = |ranges: &[KeyRange]| ranges.iter().map(|range| range.weight).sum::<f32>();
        let share_below = |place: usize| weight(&ranges[..place]) / weight(ranges);
        let imbalance = |&place: &usize| (share_below(place) - 0.5).abs();
        let Some(middle) = (1..ranges.len()).min_by(|a, b| imbalance(a).total_cmp(&imbalance(b))) else {
            if runs.skips(ranges[0].target) {
                return Err(self.deoptimize(Reason::Unreached));
            }
            self.send_copy(ranges[0].target, self.arm());
            return Err(Stop::Ended);
        };
        let test = Test::new(Condition::Lt, key, self.ssa.int(ranges[middle].first));
        for (arm, side) in self.fork(test, share_below(middle)).into_iter().zip([&ranges[..middle], &ranges[middle..]])
        {
            if let Some(arm) = arm {
                self.resume(arm);
                unless_ended(self.switch_by_tests(key, side, runs))?;
            }
        }
        Err(Stop::Ended)
    }

    fn runs(&self, targets: impl Iterator<Item = u32>) -> Runs {
        let (profile, mut by_target) = (self.profile(), FxHashMap::default());
        for target in targets {
            let count = || profile.as_ref().map_or(0, |profile| profile.switch_count(self.here.bci, target));
            by_target.entry(target).or_insert_with(count);
        }
        let total = by_target.values().fold(0u32, |sum, &count| sum.saturating_add(count));
        let remaining_weight = by_target.values().copied().map(weight).sum();
        Runs { by_target, total, remaining_weight, skips_unreached: self.may_skip_path(total) }
    }

    fn switch_by_table(&mut self, key: Value, cases: &[(i32, u32)], default: u32, runs: &Runs) -> Step {
        // The targets that are left out are all `None`.
        let destination = |target: u32| Some(target).filter(|&target| !runs.skips(target));
        let mut destinations = vec![destination(default)];
        let mut indices = FxHashMap::from_iter([(destinations[0], 0)]);
        let table = cases.iter().map(|&(case, target)| {
            let index = *indices.entry(destination(target)).or_insert_with_key(|&destination| {
                destinations.push(destination);
                destinations.len() as u32 - 1
            });
            (case, index)
        });
        let table: Vec<_> = table.filter(|&(_, index)| index != 0).collect();
        let shares = destinations.iter().map(|destination| destination.map_or(0.0, |target| runs.share(target)));
        let arms: Vec<Arm> = match table.is_empty() {
            true => vec![self.arm()],
            false => shares.map(|share| self.new_arm(share)).collect(),
        };
        if !table.is_empty() {
            let (block, graph) = (self.ssa.block(), &mut *self.ssa.graph);
            let successors: Vec<_> = arms.iter().map(|arm| arm.block).collect();
            graph.terminate(block, Op::Switch(graph.switches.len() as u32), &[key], &successors);
            graph.switches.push(table);
        }
        for (destination, arm) in destinations.into_iter().zip(arms) {
            if let Some(target) = destination {
                self.send_copy(target, arm);
            } else {
                self.resume(arm);
                self.deoptimize(Reason::Unreached);
            }
        }
        Err(Stop::Ended)
    }
}
