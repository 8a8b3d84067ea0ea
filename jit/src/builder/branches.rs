//! Branches and returns.

use classfile::bytecode;

use super::paths::{Arm, Edge};
use super::{Builder, Step, Stop};
use crate::ir::{Condition, Op, Reason, Test, Value};
use crate::simplify::Decision;

/// A path that has never been taken still has a chance.
pub fn weight(count: u32) -> f32 {
    count as f32 + 0.25
}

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
        let [taken, not_taken] = counts.map(weight);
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

    pub(super) fn send_copy(&mut self, bci: u32, arm: Arm) {
        self.send(bci, Edge { arm, frame: self.here.frame.clone() });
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
