//! The rules that bound the time in which compiled code comes to a poll, and their check.
//!
//! 1. A loop polls at its header, or is *short*: it has a limit on its trips, and no slow node or loop within.
//! 2. A short loop and a long leaf are *long steps*, of a millisecond or so. Only a few follow a poll.
//! 3. None follows a call or the method's entry before a poll does. A return does not poll, so otherwise the steps of
//!    all the frames on a stack could add up.
//!
//! The other nodes are too few and too quick to matter, or poll when they take long, as allocations do.

use cranelift_entity::{EntitySet, PrimaryMap, SecondaryMap};

use super::{Block, BlockData, Graph, Node, Op, Value};

/// The most work in a short loop, where a plain node counts 1.
pub const WORK_BETWEEN_POLLS: u32 = 1 << 21;
pub const MAX_LONG_STEPS: u32 = 3;

/// The parts of a graph that the rules speak of.
pub struct Polling<'a> {
    blocks: &'a PrimaryMap<Block, BlockData>,
    nodes: &'a PrimaryMap<Value, Node>,
    order: &'a [Block],
    polls_on_entry: bool,
}

impl<'a> Polling<'a> {
    pub fn of(Graph { blocks, nodes, order, polls_on_entry, .. }: &'a Graph) -> Polling<'a> {
        Polling { blocks, nodes, order, polls_on_entry: *polls_on_entry }
    }

    fn ops(&self, block: Block) -> impl Iterator<Item = Op> {
        self.blocks[block].nodes.iter().map(|&value| self.nodes[value].op)
    }

    /// The first rule. Until polls are placed, a header's state stands for its poll.
    pub fn check_loops(&self) -> Result<(), String> {
        let (mut visited, mut back_edges) = (EntitySet::new(), Vec::new());
        for &block in self.order {
            visited.insert(block);
            let headers = self.blocks[block].successors.iter().filter(|&&next| visited.contains(next));
            back_edges.extend(headers.map(|&header| (block, header)));
        }
        for &(latch, header) in &back_edges {
            if self.blocks[header].loop_state.is_some() || self.ops(header).any(|op| op == Op::Poll) {
                continue;
            }
            let problem = |why| Err(format!("{header}: a loop has no bounded way to a poll, as {why}"));
            let Some(trips) = self.blocks[header].max_trips else { return problem("nothing limits its trips") };
            let (mut body, mut pending) = (vec![header], vec![latch]);
            while let Some(block) = pending.pop() {
                if !body.contains(&block) {
                    body.push(block);
                    pending.extend(&self.blocks[block].predecessors);
                }
            }
            let ops = || body.iter().flat_map(|&block| self.ops(block));
            if back_edges.iter().any(|edge| edge.1 != header && body.contains(&edge.1)) {
                return problem("it has a loop within");
            } else if ops().any(Op::is_slow) {
                return problem("it has a slow node");
            // Simplifying may have added some nodes since the limit was chosen.
            } else if ops().count() * trips as usize > 2 * WORK_BETWEEN_POLLS as usize {
                return problem("its limit is too high");
            }
        }
        Ok(())
    }

    /// The other rules, once polls are placed.
    pub fn check_long_steps(&self) -> Result<(), String> {
        let mut steps_after = SecondaryMap::<Block, u32>::new();
        for &block in self.order {
            let data = &self.blocks[block];
            let arriving = data.predecessors.iter().map(|&from| steps_after[from]).max();
            let at_entry = if self.polls_on_entry { 0 } else { MAX_LONG_STEPS };
            let mut steps = arriving.unwrap_or(at_entry) + u32::from(data.max_trips.is_some());
            for op in self.ops(block) {
                if steps > MAX_LONG_STEPS {
                    return Err(format!("{block}: a long step lacks a poll in front"));
                }
                steps = match op {
                    Op::Poll => 0,
                    Op::Call(_) => MAX_LONG_STEPS,
                    _ => steps + u32::from(op.is_long()),
                };
            }
            steps_after[block] = steps;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use cranelift_entity::EntityRef;

    use super::super::{BinaryOp, Callee, Leaf, Type};
    use super::*;

    const ADD: Op = Op::Binary(BinaryOp::Add);
    const CALL: Op = Op::Call(Callee::Indirect);
    const FILL: Op = Op::CallLeaf(Leaf { name: "fill", address: 0, reads: true, writes: None, is_long: true });

    /// Each block, in order, is its nodes, its successors and its limit on trips.
    fn check(polls_on_entry: bool, outline: &[(&[Op], &[usize], Option<u32>)]) -> Result<(), String> {
        let (mut blocks, mut nodes) = (PrimaryMap::<Block, _>::new(), PrimaryMap::new());
        for (index, &(ops, successors, max_trips)) in outline.iter().enumerate() {
            let predecessors = (0..outline.len()).filter(|&from| outline[from].1.contains(&index));
            blocks.push(BlockData {
                nodes: ops.iter().chain(&[Op::Goto]).map(|&op| nodes.push(Node::new(op, Type::Void, &[]))).collect(),
                predecessors: predecessors.map(Block::new).collect(),
                successors: successors.iter().copied().map(Block::new).collect(),
                max_trips,
                ..BlockData::default()
            });
        }
        let order: Vec<_> = blocks.keys().collect();
        let polling = Polling { blocks: &blocks, nodes: &nodes, order: &order, polls_on_entry };
        polling.check_loops().and_then(|()| polling.check_long_steps())
    }

    fn fails(outcome: Result<(), String>, why: &str) -> bool {
        outcome.is_err_and(|problem| problem.ends_with(why))
    }

    #[test]
    fn a_loop_polls_or_is_short() {
        let one = |header: &[Op], latch: &[Op], trips| {
            check(true, &[(&[], &[1], None), (header, &[2, 3], trips), (latch, &[1], None), (&[], &[], None)])
        };
        assert_eq!(one(&[Op::Poll], &[FILL], None), Ok(()));
        assert_eq!(one(&[ADD], &[ADD], Some(1000)), Ok(()));
        assert!(fails(one(&[ADD], &[ADD], None), "nothing limits its trips"));
        assert!(fails(one(&[ADD], &[FILL], Some(100)), "it has a slow node"));
        assert!(fails(one(&[CALL], &[], Some(100)), "it has a slow node"));
        assert!(fails(one(&[ADD], &[ADD], Some(1 << 30)), "its limit is too high"));
    }

    #[test]
    fn a_loop_around_a_short_one_polls() {
        let nested = |outer: &[Op], trips| {
            check(true, &[(&[], &[1], None), (outer, &[2], trips), (&[ADD], &[2, 3], Some(9)), (&[], &[1], None)])
        };
        assert_eq!(nested(&[Op::Poll], None), Ok(()));
        assert!(fails(nested(&[], Some(9)), "it has a loop within"));
    }

    #[test]
    fn few_long_steps_follow_a_poll_and_none_a_call_or_the_entry() {
        let straight = |polls_on_entry, ops: &[Op]| check(polls_on_entry, &[(ops, &[], None)]);
        assert_eq!(straight(true, &[FILL, FILL, FILL, Op::Poll, FILL, CALL, Op::Poll, FILL]), Ok(()));
        for (polls_on_entry, ops) in [(true, &[FILL; 4][..]), (true, &[CALL, FILL]), (false, &[FILL])] {
            assert!(fails(straight(polls_on_entry, ops), "lacks a poll in front"));
        }
        let loop_after_call = check(true, &[(&[CALL], &[1], None), (&[ADD], &[1], Some(9))]);
        assert!(fails(loop_after_call, "lacks a poll in front"));
    }
}
