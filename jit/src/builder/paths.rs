//! Paths that part and meet again, within one instruction and between pieces.

use smallvec::SmallVec;

use super::frame::Frame;
use super::{Builder, Step, Stop};
use crate::ir::{Block, Inputs, Op, StateId, Test, Value};
use crate::simplify::Decision;

/// An unfinished block, set aside. The arms of one instruction share its frame.
#[derive(Clone, Copy)]
pub struct Arm {
    pub block: Block,
    pub guard_state: Option<StateId>,
    /// What the instruction gives on this path.
    pub value: Option<Value>,
}

pub type Arms = SmallVec<[Arm; 2]>;

/// A path on its way to another piece.
pub struct Edge {
    pub arm: Arm,
    pub frame: Frame,
}

impl Builder<'_> {
    /// The present path.
    pub(super) fn arm(&self) -> Arm {
        Arm { block: self.ssa.block(), guard_state: self.guard_state, value: None }
    }

    pub(super) fn arm_with(&self, value: Value) -> Arm {
        Arm { value: Some(value), ..self.arm() }
    }

    /// A path that has yet to be connected, and that takes this share of the present one's runs.
    pub(super) fn new_arm(&mut self, share: f32) -> Arm {
        let frequency = self.frequency() * share;
        Arm { block: self.ssa.graph.new_block(frequency), ..self.arm() }
    }

    pub(super) fn resume(&mut self, arm: Arm) {
        self.ssa.enter(arm.block);
        self.guard_state = arm.guard_state;
    }

    /// The paths on which the test holds and fails, as far as they are possible.
    pub(super) fn fork(&mut self, test: Test, probability: f32) -> [Option<Arm>; 2] {
        match self.ssa.decide(test) {
            Decision::Known(holds) => [holds.then(|| self.arm()), (!holds).then(|| self.arm())],
            Decision::Open(Test { condition, a, b }) => {
                let arms = [self.new_arm(probability), self.new_arm(1.0 - probability)];
                let block = self.ssa.block();
                self.ssa.graph.terminate(block, Op::Branch(condition), &[a, b], &arms.map(|arm| arm.block));
                arms.map(Some)
            }
        }
    }

    /// Goes on where the test holds. Returns the path on which it fails.
    pub(super) fn fork_off(&mut self, test: Test, probability: f32) -> Result<Option<Arm>, Arm> {
        match self.fork(test, probability) {
            [Some(holds), fails] => {
                self.resume(holds);
                Ok(fails)
            }
            [None, _] => Err(self.arm()),
        }
    }

    /// Runs `body` only where the test holds.
    pub(super) fn when(&mut self, test: Test, probability: f32, body: impl FnOnce(&mut Self) -> Step) -> Step {
        let Ok(skipped) = self.fork_off(test, probability) else { return Ok(()) };
        let completed = super::unless_ended(body(self))?.map(|()| self.arm());
        self.join(&completed.into_iter().chain(skipped).collect::<Arms>()).map(drop)
    }

    /// Goes on where the arms meet, and returns their value.
    pub(super) fn join(&mut self, arms: &[Arm]) -> Step<Option<Value>> {
        let first = arms.first().ok_or(Stop::Ended)?;
        if arms.iter().all(|arm| arm.value == first.value) {
            self.aside(arms.len().pow(2), |it| it.meet(arms, &[]));
            return Ok(first.value);
        }
        let values = arms.iter().map(|arm| arm.value.expect("every arm has a value")).collect();
        Ok(self.aside(arms.len().pow(2), |it| it.meet(arms, &[values])).pop())
    }

    /// Completes an instruction. If it ends its piece, the arms meet only in the next.
    pub(super) fn proceed(&mut self, arms: &[Arm]) -> Step {
        let next = self.here.next_bci;
        if arms.len() > 1 && next == self.here.flow.pieces[self.here.piece].end {
            self.aside(arms.len() * self.here.frame.slots.len(), |it| {
                for &arm in arms {
                    let mut frame = it.here.frame.clone();
                    arm.value.inspect(|&value| frame.push(it.ssa.graph, value));
                    it.send(next, Edge { arm, frame });
                }
            });
            return Err(Stop::Ended);
        }
        if let Some(value) = self.join(arms)? {
            self.push(value);
        }
        Ok(())
    }

    pub(super) fn send(&mut self, bci: u32, edge: Edge) {
        let piece = self.here.flow.pieces[self.here.piece].successor(bci);
        self.here.pending[piece].push(edge);
    }

    /// Hands the present path on to the piece at `bci`.
    pub(super) fn jump(&mut self, bci: u32) -> Stop {
        let edge = Edge { arm: self.arm(), frame: std::mem::take(&mut self.here.frame) };
        self.send(bci, edge);
        Stop::Ended
    }

    /// Goes on where the edges, of which there is at least one, meet at `bci`.
    pub(super) fn merge(&mut self, edges: Vec<Edge>, bci: u32) {
        let steps = if edges.len() > 1 { (edges.len() + edges[0].frame.top).pow(2) } else { 0 };
        self.aside(steps, |it| it.merge_frames(edges, bci));
    }

    fn merge_frames(&mut self, mut edges: Vec<Edge>, bci: u32) {
        let arms: Arms = edges.iter().map(|edge| edge.arm).collect();
        let mut frame = std::mem::take(&mut edges[0].frame);
        let (flow, locals) = (self.here.flow.clone(), usize::from(self.here.code.max_locals));
        let (mut places, mut columns) = (Vec::new(), Vec::new());
        let (live, others) = (flow.liveness.at(bci as usize), &edges[1..]);
        for index in (0..frame.top).filter(|_| !others.is_empty()) {
            let own = frame.slots[index].take_if(|_| index >= locals || live.contains(index));
            frame.slots[index] = own.filter(|_| others.iter().all(|edge| edge.frame.slots[index] == own));
            if let (Some(own), None) = (own, frame.slots[index]) {
                let fits = |value: &Value| self.ssa.graph[*value].ty == self.ssa.graph[own].ty;
                let column = others.iter().map(|edge| edge.frame.slots[index].filter(fits));
                if let Some(column) = std::iter::once(Some(own)).chain(column).collect::<Option<Inputs>>() {
                    places.push(index);
                    columns.push(column);
                }
            }
        }
        for (index, &own) in frame.monitors.iter().enumerate() {
            if others.iter().any(|edge| edge.frame.monitors[index] != own) {
                places.push(frame.top + index);
                columns
                    .push(std::iter::once(own).chain(others.iter().map(|edge| edge.frame.monitors[index])).collect());
            }
        }
        for (place, phi) in places.into_iter().zip(self.meet(&arms, &columns)) {
            match place.checked_sub(frame.top) {
                Some(monitor) => frame.monitors[monitor] = phi,
                None => frame.slots[place] = Some(phi),
            }
        }
        self.here.frame = frame;
    }

    /// Joins the arms in one block, with a phi for each column of values.
    fn meet(&mut self, arms: &[Arm], columns: &[Inputs]) -> Inputs {
        if let [arm] = *arms {
            self.resume(arm);
            return Inputs::new();
        }
        let frequency = arms.iter().map(|arm| self.ssa.graph[arm.block].frequency).sum();
        let block = self.ssa.graph.new_block(frequency);
        let mut facts = vec![SmallVec::<[_; 2]>::new(); columns.len()];
        for (row, arm) in arms.iter().enumerate() {
            self.ssa.enter(arm.block);
            for (column, facts) in columns.iter().zip(&mut facts) {
                facts.push((column[row], self.ssa.fact(column[row])));
                self.ssa.note_alias(column[row]);
            }
            self.ssa.graph.goto(arm.block, block);
        }
        let shared = arms[0].guard_state.filter(|&state| arms.iter().all(|arm| arm.guard_state == Some(state)));
        self.resume(Arm { block, guard_state: shared, value: None });
        let mut phis = Inputs::new();
        for (index, (column, facts)) in columns.iter().zip(facts).enumerate() {
            let equal = columns[..index].iter().position(|other| other == column).map(|other| phis[other]);
            let phi = equal.unwrap_or_else(|| self.ssa.graph.add_phi(block, self.ssa.graph[column[0]].ty, column));
            self.ssa.refine(phi, self.ssa.join(facts));
            phis.push(phi);
        }
        phis
    }
}
