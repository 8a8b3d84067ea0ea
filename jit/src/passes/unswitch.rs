//! Loop unswitching: a branch whose test never changes in a loop is made once, in front, and chooses between two copies
//! of the loop that each have only one of its sides.
//!
//! The test compares values that were computed before the loop, which no thread or pause can change. Each copy keeps
//! the loop's accesses, states and poll.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::{Loop, Loops};
use crate::ir::{Block, Graph, Node, Op, Value};

const MAX_NODES: usize = 120;
const MIN_TRIPS: f32 = 8.0;
const MIN_FREQUENCY: f32 = 4.0;
/// The share of the iterations in which the branch must run, and in which no call may.
const MIN_SHARE: f32 = 0.5;

/// A way out of the loop, and the blocks after it that use the loop's values.
struct Exit {
    from: Block,
    to: Block,
    users: Vec<Block>,
    used: Vec<Value>,
}

/// Unswitches one loop, if it finds one.
pub fn run(graph: &mut Graph) -> bool {
    let loops = Loops::new(graph);
    let plan = loops.all.iter().filter(|natural| natural.is_innermost).find_map(|natural| {
        let own: FxHashSet<Value> = natural.blocks.iter().flat_map(|&block| graph[block].values()).collect();
        Some((natural, invariant_branch(graph, &loops, natural, &own)?, exits(graph, &loops, natural, &own)?))
    });
    let Some((natural, branch, exits)) = plan else { return false };
    let (twins, copies) = copy_loop(graph, natural);
    exits.iter().for_each(|exit| join_exits(graph, exit, &twins, &copies));
    choose_in_front(graph, &loops, natural, branch, &twins);
    graph.reorder();
    true
}

fn invariant_branch(graph: &Graph, loops: &Loops, natural: &Loop, own: &FxHashSet<Value>) -> Option<Block> {
    let rounds = graph[natural.header].frequency;
    let frequent = || natural.blocks.iter().copied().filter(|&block| graph[block].frequency >= MIN_SHARE * rounds);
    let calls = |block: Block| graph[block].body().iter().any(|&value| graph[value].op.is_slow());
    if own.len() > MAX_NODES || rounds < MIN_FREQUENCY || natural.trips(graph) < MIN_TRIPS || frequent().any(calls) {
        return None;
    }
    frequent().find(|&block| {
        let branch = &graph[graph[block].terminator()];
        matches!(branch.op, Op::Branch(_))
            && !branch.inputs.iter().any(|input| own.contains(input))
            && graph[block].successors.iter().all(|&side| loops.contains(natural, side))
    })
}

/// A phi uses its input in the block that the input comes from.
fn uses(graph: &Graph, block: Block) -> impl Iterator<Item = Value> {
    let data = &graph[block];
    let nodes = || data.nodes.iter().map(|&value| &graph[value]);
    let states = nodes().filter_map(|node| node.state).chain(data.loop_state);
    let passed = data.successors.iter().flat_map(move |&next| {
        graph[next].phis.iter().map(move |&phi| graph[phi].inputs[graph[next].predecessor_index(block)])
    });
    nodes()
        .flat_map(|node| node.inputs.iter().copied())
        .chain(states.flat_map(|it| graph.state_values(it)))
        .chain(passed)
}

/// `None` if a value of the loop is used where its exits have met again, or if one is a handler's entry.
fn exits(graph: &Graph, loops: &Loops, natural: &Loop, own: &FxHashSet<Value>) -> Option<Vec<Exit>> {
    let is_outside = |block: &Block| !loops.contains(natural, *block);
    let mut exits = Vec::new();
    for &from in &natural.blocks {
        for to in graph[from].successors.iter().copied().filter(is_outside) {
            (graph[graph[from].terminator()].op != Op::Catch).then_some(())?;
            exits.push(Exit { from, to, users: Vec::new(), used: Vec::new() });
        }
    }
    for block in graph.order.iter().copied().filter(is_outside) {
        let mut used = uses(graph, block).filter(|value| own.contains(value)).peekable();
        if used.peek().is_some() {
            let exit = exits.iter_mut().find(|exit| loops.dominators.dominates(exit.to, block))?;
            exit.users.push(block);
            exit.used.extend(used);
        }
    }
    Some(exits)
}

fn rename(graph: &mut Graph, block: Block, names: &FxHashMap<Value, Value>) {
    let name = |value| names.get(&value).copied().unwrap_or(value);
    graph[block].loop_state = graph[block].loop_state.map(|state| graph.map_state(state, &name));
    for value in graph[block].nodes.clone() {
        graph[value].inputs.iter_mut().for_each(|input| *input = name(*input));
        graph[value].state = graph[value].state.map(|state| graph.map_state(state, &name));
    }
    for next in graph[block].successors.clone() {
        let edge = graph[next].predecessor_index(block);
        graph.blocks[next]
            .phis
            .iter()
            .for_each(|&phi| graph.nodes[phi].inputs[edge] = name(graph.nodes[phi].inputs[edge]));
    }
}

/// Each exit of the copy leads to a block of its own, which is unfinished. Its header has the original's preheader.
fn copy_loop(graph: &mut Graph, natural: &Loop) -> (FxHashMap<Block, Block>, FxHashMap<Value, Value>) {
    let (mut twins, mut copies) = (FxHashMap::default(), FxHashMap::default());
    for &block in &natural.blocks {
        let mut data = graph[block].clone();
        for value in data.phis.iter_mut().chain(&mut data.nodes) {
            let copy = graph.nodes.push(graph[*value].clone());
            graph.declared[copy] = graph.declared[*value];
            copies.insert(std::mem::replace(value, copy), copy);
        }
        twins.insert(block, graph.blocks.push(data));
    }
    for block in &natural.blocks {
        let twin = twins[block];
        graph[twin].predecessors.iter_mut().for_each(|from| *from = twins.get(from).copied().unwrap_or(*from));
        for (side, to) in graph[twin].successors.clone().into_iter().enumerate() {
            graph[twin].successors[side] = *twins.entry(to).or_insert_with(|| edge_from(graph, twin, to));
        }
    }
    natural.blocks.iter().for_each(|block| rename(graph, twins[block], &copies));
    (twins, copies)
}

/// A block for one copy's half of the way to `to`.
fn edge_from(graph: &mut Graph, from: Block, to: Block) -> Block {
    let edge = graph.new_block(graph[to].frequency / 2.0);
    graph[edge].predecessors.push(from);
    edge
}

fn join_exits(graph: &mut Graph, exit: &Exit, twins: &FxHashMap<Block, Block>, copies: &FxHashMap<Value, Value>) {
    let edge = edge_from(graph, exit.from, exit.to);
    graph[exit.from].successors.iter_mut().filter(|to| **to == exit.to).for_each(|to| *to = edge);
    graph[exit.to].predecessors.clear();
    [edge, twins[&exit.to]].into_iter().for_each(|from| graph.goto(from, exit.to));
    let mut phis = FxHashMap::default();
    for &value in &exit.used {
        let phi =
            *phis.entry(value).or_insert_with(|| graph.add_phi(exit.to, graph[value].ty, &[value, copies[&value]]));
        graph.declared[phi] = graph.declared[value];
    }
    exit.users.iter().for_each(|&block| rename(graph, block, &phis));
}

/// The original keeps the first side of the branch that ends `block`, and the copy the second.
fn choose_in_front(graph: &mut Graph, loops: &Loops, natural: &Loop, block: Block, twins: &FxHashMap<Block, Block>) {
    let (preheader, test): (_, Node) = (natural.preheader(graph), graph[graph[block].terminator()].clone());
    let (sides, runs) = (graph[block].successors.clone(), graph[block].frequency);
    let entries = [0, 1].map(|side| {
        let own = |block: Block| if side == 0 { block } else { twins[&block] };
        let share = graph[own(sides[side])].frequency / runs;
        for &common in natural.blocks.iter().filter(|&&it| !loops.dominators.dominates(sides[side], it)) {
            graph[own(common)].frequency *= share;
        }
        graph.keep_only_successor(own(block), own(sides[side]));
        let entry = graph.new_block(graph[preheader].frequency * share);
        graph.terminate(entry, Op::Goto, &[], &[]);
        graph[entry].successors.push(own(natural.header));
        graph[own(natural.header)].predecessors[0] = entry;
        entry
    });
    graph[preheader].nodes.pop();
    graph.terminate(preheader, test.op, &test.inputs, &entries);
}
