//! The walk over a method's pieces, and the opening and closing of its loops.

use classfile::bytecode::{self, Instruction, StackOp};
use smallvec::SmallVec;

use super::branches::condition;
use super::flow::{LoopTest, Piece, UNBALANCED};
use super::paths::Edge;
use super::{Builder, MAX_NODES, Step, unless_ended};
use crate::ir::{Block, Test, Value};
use crate::optimize::Bailout;
use crate::simplify::Decision;

/// How often a loop is taken to run when no profile says.
const USUAL_TRIPS: f32 = 8.0;

/// A loop whose back edges are still to come.
pub struct OpenLoop {
    piece: usize,
    header: Block,
    /// Each phi, after its slot.
    phis: Vec<(usize, Value)>,
    monitors: SmallVec<[Value; 2]>,
}

impl Builder<'_> {
    /// Parses the present activation, from the present block. Its paths end up in its `returns` and `throws`.
    pub(super) fn parse(&mut self) -> Result<(), Bailout> {
        let flow = self.here.flow.clone();
        let entry = Edge { arm: self.arm(), frame: std::mem::take(&mut self.here.frame) };
        self.here.pending[0].push(entry);
        for (index, piece) in flow.pieces.iter().enumerate() {
            let mut edges = std::mem::take(&mut self.here.pending[index]);
            self.here.piece = index;
            if edges.len() > 1 && !piece.is_header {
                let alone: Vec<_> = self
                    .aside(edges.len() * (edges.len() + (piece.end - piece.start) as usize), |it| {
                        edges.extract_if(.., |edge| it.is_better_alone(edge, piece) == Some(true)).collect()
                    });
                for edge in alone {
                    self.merge(vec![edge], piece.start);
                    unless_ended(self.parse_piece(piece.start, piece.end))?;
                }
            }
            if edges.is_empty() {
                continue;
            }
            self.merge(edges, piece.start);
            if piece.is_header {
                self.aside(self.here.code.bytecode.len(), Self::open_loop);
            }
            unless_ended(self.parse_piece(piece.start, piece.end))?;
            if self.ssa.graph.nodes.len() > MAX_NODES {
                return Err(Bailout("its graph is too large"));
            }
        }
        std::mem::take(&mut self.here.loops).into_iter().try_for_each(|open| self.close_loop(open))
    }

    /// Jump threading: whether a path gets through the piece without adding a node, so need not meet the others first.
    fn is_better_alone(&mut self, edge: &Edge, piece: &Piece) -> Option<bool> {
        use Instruction::*;
        let (mut stack, mut stored) = (SmallVec::<[Value; 4]>::new(), SmallVec::<[(u16, Value); 2]>::new());
        stack.extend(edge.frame.slots[self.here.code.max_locals.into()..edge.frame.top].iter().flatten().copied());
        let range = piece.start as usize..piece.end as usize;
        for (_, instruction, _) in bytecode::instructions_in(&self.here.code.bytecode, range) {
            let (relation, b) = match instruction {
                IfZero(relation, _) => (relation, self.ssa.int(0)),
                IfNull(relation, _) => (relation, self.ssa.null()),
                IfInt(relation, _) | IfReference(relation, _) => (relation, stack.pop()?),
                Return(_) => return Some(!self.callers.is_empty() && edge.frame.monitors.is_empty()),
                _ => {
                    match instruction {
                        Int(int) => stack.push(self.ssa.int(int)),
                        Stack(StackOp::Dup) => stack.push(*stack.last()?),
                        Store(_, local) => stored.push((local, stack.pop()?)),
                        Load(_, local) => {
                            let newer = stored.iter().rfind(|store| store.0 == local).map(|store| store.1);
                            stack.push(newer.or(edge.frame.slots[usize::from(local)])?);
                        }
                        _ => return None,
                    }
                    continue;
                }
            };
            self.ssa.enter(edge.arm.block);
            return Some(matches!(
                self.ssa.decide(Test::new(condition(relation), stack.pop()?, b)),
                Decision::Known(_)
            ));
        }
        None
    }

    fn parse_piece(&mut self, start: u32, end: u32) -> Step {
        let code = self.here.code;
        self.here.next_bci = start;
        while self.here.next_bci < end {
            let here = &mut self.here;
            let (instruction, next) = bytecode::decode(&code.bytecode, here.next_bci as usize);
            (here.bci, here.next_bci, here.operand_top) = (here.next_bci, next as u32, here.frame.top);
            self.thread.poll_exact();
            self.instruction(instruction)?;
        }
        Err(self.jump(end))
    }

    fn open_loop(&mut self) {
        let flow = self.here.flow.clone();
        let piece = &flow.pieces[self.here.piece];
        let summary = flow.summarize_loop(self.here.code, piece);
        let (preheader, header) = (self.ssa.block(), self.new_arm(self.expected_trips(&summary.tests)).block);
        self.ssa.graph.goto(preheader, header);
        self.ssa.enter(header);
        self.ssa.forget_memory();

        let (live, frame) = (flow.liveness.at(piece.start as usize), &mut self.here.frame);
        let mut phis = Vec::new();
        for (index, slot) in frame.slots[..frame.top].iter_mut().enumerate() {
            match (summary.assigned.get(index), *slot) {
                (Some(_), _) if !live.contains(index) => *slot = None,
                (Some(true) | None, Some(first)) => {
                    let phi = self.ssa.graph.add_phi(header, self.ssa.graph[first].ty, &[first]);
                    phis.push((index, *slot.insert(phi)));
                }
                _ => {}
            }
        }
        let monitors = frame.monitors.clone();
        self.here.loops.push(OpenLoop { piece: self.here.piece, header, phis, monitors });
        self.guard_state = Some(self.state_at(piece.start));
        self.ssa.graph[header].loop_state = self.guard_state;
    }

    fn expected_trips(&self, tests: &[LoopTest]) -> f32 {
        let Some(profile) = self.profile() else { return USUAL_TRIPS };
        let (mut rounds, mut exits) = (0.0f32, 0.0f32);
        for test in tests {
            let counts: [u32; 2] = profile.branch(test.bci).unwrap_or_default().into();
            exits += (0..2).filter(|&side| test.leaves[side]).map(|side| counts[side] as f32).sum::<f32>();
            if !test.is_in_inner_loop {
                rounds = rounds.max(counts[0] as f32 + counts[1] as f32);
            }
        }
        if rounds == 0.0 { USUAL_TRIPS } else { (rounds / exits.max(1.0)).max(1.0) }
    }

    fn close_loop(&mut self, open: OpenLoop) -> Result<(), Bailout> {
        self.thread.poll_exact();
        let edges = std::mem::take(&mut self.here.pending[open.piece]);
        if edges.is_empty() {
            self.ssa.graph[open.header].loop_state = None;
            return Ok(());
        }
        self.merge(edges, self.here.flow.pieces[open.piece].start);
        if self.here.frame.monitors != open.monitors {
            return Err(UNBALANCED);
        }
        let (latch, graph) = (self.ssa.block(), &mut *self.ssa.graph);
        graph.goto(latch, open.header);
        for (slot, phi) in open.phis {
            let next = self.here.frame.slots[slot].filter(|&next| graph[next].ty == graph[phi].ty);
            graph[phi].inputs.push(next.ok_or(Bailout("a local changes its type in a loop"))?);
        }
        Ok(())
    }
}
