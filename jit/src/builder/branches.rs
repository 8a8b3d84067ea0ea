//! Branches, switches and returns.

use classfile::bytecode::{self, Switch};
use rustc_hash::FxHashMap;

use super::paths::{Arm, Edge};
use super::{Builder, Step, Stop};
use crate::ir::{Condition, Op, Reason, Test, Value};
use crate::simplify::Decision;

/// A case that takes this share of a switch's runs is tested first.
const DOMINANT_CASE: f32 = 0.6;

pub fn condition(condition: bytecode::Condition) -> Condition {
    match condition {
        bytecode::Condition::Eq => Condition::Eq,
        bytecode::Condition::Ne => Condition::Ne,
        bytecode::Condition::Lt => Condition::Lt,
        bytecode::Condition::Ge => Condition::Ge,
        bytecode::Condition::Gt => Condition::Gt,
        bytecode::Condition::Le => Condition::Le,
    }
}

impl Builder<'_> {
    pub(super) fn branch(&mut self, test: Test, target: u32) -> Step {
        let targets = [target, self.here.next_bci];
        let test = match self.ssa.decide(test) {
            Decision::Known(holds) => return Err(self.jump(targets[usize::from(!holds)])),
            Decision::Open(test @ Test { condition: Condition::Eq | Condition::Ne, a, b })
                if self.ssa.graph.as_integer(b) == Some(0) =>
            {
                Test { a: self.ssa.zero_alike(a), ..test }
            }
            Decision::Open(test) => test,
        };
        let counts = self.profile().and_then(|profile| profile.branch(self.here.bci));
        let counts: [u32; 2] = counts.unwrap_or_default().into();
        let unreached = (0..2).find(|&side| counts[side] == 0 && self.may_skip_path(counts[1 - side]));
        // The test that ends a loop stays a branch, by which counted loops are known.
        if let (Some(side), false) = (unreached, self.here.flow.pieces[self.here.piece].is_latch) {
            self.guard(if side == 1 { test } else { test.negated(self.ssa.graph) }, Reason::Unreached)?;
            return Err(self.jump(targets[1 - side]));
        }
        let [taken, not_taken] = counts.map(|count| count as f32 + 0.25);
        for (side, arm) in self.fork(test, taken / (taken + not_taken)).into_iter().enumerate() {
            let Some(arm) = arm else { continue };
            if unreached == Some(side) {
                self.resume(arm);
                self.deoptimize(Reason::Unreached);
            } else {
                self.send_copy(targets[side], arm);
            }
        }
        Err(Stop::Ended)
    }

    fn send_copy(&mut self, bci: u32, arm: Arm) {
        self.send(bci, Edge { arm, frame: self.here.frame.clone() });
    }

    pub(super) fn switch(&mut self, switch: Switch) -> Step {
        let key = self.pop();
        let range = self.ssa.range(key);
        let mut cases: Vec<(i32, u32)> = switch.cases().collect();
        cases.retain(|&(case, target)| (range.low..=range.high).contains(&case.into()) && target != switch.default());
        if range.low == range.high || cases.is_empty() {
            return Err(self.jump(cases.first().map_or(switch.default(), |case| case.1)));
        }
        let (profile, bci) = (self.profile(), self.here.bci);
        let mut counts = FxHashMap::default();
        for target in cases.iter().map(|case| case.1).chain([switch.default()]) {
            counts
                .entry(target)
                .or_insert_with(|| profile.as_ref().map_or(0, |profile| profile.switch_count(bci, target)));
        }
        let total = counts.values().fold(0u32, |sum, &count| sum.saturating_add(count));
        let skips_unreached = self.may_skip_path(total);
        let mut weight = total as f32 + 0.25 * counts.len() as f32;
        let weight_of = |target: u32| counts[&target] as f32 + 0.25;

        if let Some(position) = cases.iter().position(|case| weight_of(case.1) > DOMINANT_CASE * weight)
            && cases.iter().filter(|case| case.1 == cases[position].1).count() == 1
        {
            let (case, target) = cases.remove(position);
            let test = Test::new(Condition::Eq, key, self.ssa.int(case));
            if skips_unreached && counts[&target] == total {
                self.guard(test, Reason::Unreached)?;
                return Err(self.jump(target));
            }
            let [equal, other] = self.fork(test, weight_of(target) / weight);
            equal.inspect(|&arm| self.send_copy(target, arm));
            self.resume(other.ok_or(Stop::Ended)?);
            weight -= weight_of(target);
        }

        // The targets that were never reached are all `None`.
        let destination = |target: u32| Some(target).filter(|target| counts[target] > 0 || !skips_unreached);
        let mut destinations = vec![destination(switch.default())];
        let mut indices = FxHashMap::from_iter([(destinations[0], 0)]);
        let table = cases.iter().map(|&(case, target)| {
            let index = *indices.entry(destination(target)).or_insert_with_key(|&destination| {
                destinations.push(destination);
                destinations.len() as u32 - 1
            });
            (case, index)
        });
        let table: Vec<_> = table.filter(|&(_, index)| index != 0).collect();
        let shares = destinations.iter().map(|destination| destination.map_or(0.0, weight_of) / weight);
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

    pub(super) fn return_(&mut self, result: Option<Value>) -> Stop {
        let result = result.map(|value| self.narrow(value, self.here.method.result()));
        self.unlock_for_method();
        if self.callers.is_empty() {
            self.end_block(Op::Return, result.as_slice());
        } else {
            self.here.returns.push(Arm { value: result, ..self.arm() });
        }
        Stop::Ended
    }
}
