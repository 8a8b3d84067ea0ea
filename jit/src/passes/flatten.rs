//! Unrolls a loop completely if it runs a small, constant number of times, so that its counter becomes constants.
//!
//! All iterations but the last are copied in front of the loop, which then loses its back edge.
//!
//! The polls that go with the back edge are not missed: `polls` counts the long steps among the copies.

use super::copier::{Copier, Original, has_one_exit};
use crate::analysis::{Loop, Loops};
use crate::ir::{Graph, Node, Op, Type};

const MAX_TRIPS: usize = 16;
/// The most nodes that all the iterations may have together.
const MAX_NODES: usize = 200;
/// How often the loop must be entered, for each entry of the method.
const MIN_FREQUENCY: f32 = 0.2;

/// Whether it changed anything.
pub fn run(graph: &mut Graph) -> bool {
    let flattened = Loops::new(graph).all.iter().filter(|natural| flatten(graph, natural).is_some()).count();
    if flattened > 0 {
        graph.reorder();
    }
    flattened > 0
}

fn flatten(graph: &mut Graph, natural: &Loop) -> Option<()> {
    let counted = natural.counted(graph).filter(|_| natural.is_innermost)?;
    let (first, limit) = (graph.as_integer(counted.first)?, graph.as_integer(counted.limit)?);
    let trips = ((limit + counted.overshoot() - first) / counted.stride).max(0) as usize + 1;
    let may_overflow = [first, limit, counted.lead].iter().any(|bound| bound.abs() >= 1 << 29);
    let (preheader, header) = (natural.preheader(graph), natural.header);
    let size: usize = natural.blocks.iter().map(|&block| graph[block].nodes.len()).sum();
    let is_worthwhile =
        (2..=MAX_TRIPS).contains(&trips) && trips * size <= MAX_NODES && graph[preheader].frequency >= MIN_FREQUENCY;
    if may_overflow || !is_worthwhile || !has_one_exit(graph, natural, &counted) {
        return None;
    }
    let scale = graph[preheader].frequency / graph[header].frequency;
    natural.blocks.iter().for_each(|&block| graph[block].frequency *= scale);

    let (original, phis) = (Original::new(graph, natural, &counted), graph[header].phis.clone());
    let firsts = phis.iter().map(|&phi| graph[phi].inputs[0]).collect();
    graph[preheader].nodes.pop();
    graph[preheader].successors.clear();
    let (last, values) = Copier::new(graph, original, 1, Default::default()).copy(preheader, firsts, trips - 1);
    graph.append(last, Node::new(Op::Goto, Type::Void, &[]));
    graph[last].successors.push(header);
    graph[header].predecessors[0] = last;
    phis.into_iter().zip(values).for_each(|(phi, value)| graph[phi].inputs[0] = value);
    let exit = graph[counted.test].successors.iter().copied().find(|&exit| exit != natural.latch(graph));
    graph.keep_only_successor(counted.test, exit.expect("the test has two ways to go"));
    graph[header].loop_state = None;
    Some(())
}
