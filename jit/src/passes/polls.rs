//! Safepoint polls, placed by the rules of `ir::polling`: at the header of every loop that is not sure to end soon, and
//! in front of a long step that follows a call or too many others.

use cranelift_entity::SecondaryMap;

use super::preheader::Preheader;
use crate::ir::{
    Access, BinaryOp, Block, Condition, Graph, MAX_LONG_STEPS, Node, Op, Reason, StateId, Type, UnaryOp, Value,
    WORK_BETWEEN_POLLS,
};

/// In a larger loop a poll costs next to nothing.
const MAX_NODES: usize = 64;
/// In a shorter loop the test in front costs more than the polls.
const MIN_TRIPS: f32 = 3.0;

/// The work of an access that may miss every cache, or run a barrier's slow path.
const MISS: u32 = 128;
const DIVISION: u32 = 16;
/// Accesses this far apart may each touch a new page.
const PAGE_BYTES: u32 = 4096;

/// How many iterations of the loop, which has nothing slow in it, may run between polls.
pub fn max_trips(before: &Preheader) -> u32 {
    let body: u32 = before.nodes().map(|node| work(before, node)).sum();
    WORK_BETWEEN_POLLS / (body + before.natural.blocks.len() as u32)
}

fn work(before: &Preheader, node: &Node) -> u32 {
    use BinaryOp::{Div, Rem, UnsignedDiv, UnsignedRem};
    let of_access = |access: Access, address: &[Value]| match *address {
        _ if address.iter().all(|&part| before.is_invariant(part)) => 1,
        [base, index] if before.is_invariant(base) => {
            let bytes = before.step(index).map(|step| (step.unsigned_abs() as u32) << access.shift);
            bytes.map_or(MISS, |bytes| 1 + bytes.min(PAGE_BYTES) / 2)
        }
        _ => MISS,
    };
    match node.op {
        Op::Store(_, barriers) if barriers.pre || barriers.post => MISS,
        Op::Store(access, _) => of_access(access, &node.inputs[..node.inputs.len() - 1]),
        Op::Load(access) => of_access(access, &node.inputs),
        Op::ClassOf | Op::ArrayLength | Op::LogReferent => MISS,
        Op::Binary(Div | Rem | UnsignedDiv | UnsignedRem) | Op::Unary(UnaryOp::Sqrt) => DIVISION,
        // An allocation polls whenever the thread's buffer is used up.
        _ => 1,
    }
}

/// Guards that a small counted loop is short, so that it needs no poll but, perhaps, one in front.
pub fn spare_short_loop(before: &mut Preheader) -> Option<()> {
    let (counted, guess) = (before.counted()?, before.guess(Reason::ShortLoop)?);
    if before.nodes().count() >= MAX_NODES || before.nodes().any(|node| node.op.is_slow()) {
        return None;
    }
    let max_trips = max_trips(before);
    if !(MIN_TRIPS..max_trips as f32 / 16.0).contains(&before.natural.trips(before.graph)) {
        return None;
    }
    let [first, last] = before.bounds(&counted, guess);
    let (high, low) = if counted.stride > 0 { (last, first) } else { (first, last) };
    let distance = before.binary(BinaryOp::Sub, high, low);
    before.guard_with(Condition::Lt, distance, i64::from(max_trips) * counted.stride.abs(), guess);
    let poll = poll(before.state());
    before.graph.insert(before.block, poll);
    let header = &mut before.graph[before.natural.header];
    (header.loop_state, header.max_trips) = (None, Some(max_trips));
    Some(())
}

fn poll(state: StateId) -> Node {
    Node::new(Op::Poll, Type::Void, &[]).with_state(state)
}

/// The most that may have happened since the last poll.
#[derive(Clone, Copy, Default)]
struct Since {
    long_steps: u32,
    /// That poll may be the prologue's.
    is_entry: bool,
}

pub fn run(graph: &mut Graph) {
    let (mut after, mut has_dropped_state) = (SecondaryMap::<Block, Since>::new(), false);
    for position in 0..graph.order.len() {
        let block = graph.order[position];
        // A back edge adds nothing: its loop polls, or has no long step within.
        let arriving = graph[block].predecessors.iter().map(|&from| after[from]);
        let mut since = arriving.fold(Since { long_steps: 0, is_entry: position == 0 }, |a, b| Since {
            long_steps: a.long_steps.max(b.long_steps),
            is_entry: a.is_entry || b.is_entry,
        });
        let mut polls = Vec::new();
        if let Some(state) = graph[block].loop_state.take() {
            polls.push((0, state));
            since = Since::default();
        } else if graph[block].max_trips.is_some() {
            since.long_steps += 1;
            graph.polls_on_entry |= since.is_entry;
        }
        let mut index = 0;
        graph.blocks[block].nodes.retain(|&value| {
            let node = &mut graph.nodes[value];
            // These offer a state. So far the only polls are those in front of short loops.
            if node.op == Op::Poll || node.op.is_long() {
                let state = node.state.take().expect("it was given one");
                if since.long_steps >= MAX_LONG_STEPS {
                    polls.push((index, state));
                    since = Since::default();
                } else {
                    has_dropped_state = true;
                }
            }
            if node.op.is_long() {
                since.long_steps += 1;
                graph.polls_on_entry |= since.is_entry;
            } else if let Op::Call(_) = node.op {
                since.long_steps = MAX_LONG_STEPS;
            }
            index += usize::from(node.op != Op::Poll);
            node.op != Op::Poll
        });
        for (index, state) in polls.into_iter().rev() {
            let poll = graph.nodes.push(poll(state));
            graph[block].nodes.insert(index, poll);
        }
        after[block] = since;
    }
    if has_dropped_state {
        super::prune::remove_dead_nodes(graph);
    }
}
