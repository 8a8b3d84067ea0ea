//! Switches: a test for the case that is taken most, and a table for the rest.

use classfile::bytecode::Switch;
use rustc_hash::FxHashMap;

use super::branches::weight;
use super::paths::Arm;
use super::{Builder, Step, Stop};
use crate::ir::{Condition, Op, Reason, Test, Value};

/// A case that takes this share of a switch's runs is tested first.
const DOMINANT_CASE: f32 = 0.6;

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
        self.switch_by_table(key, &cases, switch.default(), &runs)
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
