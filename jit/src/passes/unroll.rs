//! Unrolls small counted loops.
//!
//! The copies keep their accesses in order, and the loop has no safepoint of its own to lose: see `strips` for its
//! polls.

use rustc_hash::FxHashMap;

use super::copier::{Copier, Original};
use super::preheader::Preheader;
use super::strips::{self, Strip};
use crate::analysis::Loops;
use crate::ir::{Inputs, Op};

/// The most nodes that the copies may have together.
const MAX_NODES: usize = 64;
/// A loop must run this many times as long as it is unrolled.
const MIN_STRIP_ROUNDS: f32 = 5.0;
/// A search does its last iteration twice.
const MIN_SEARCH_TRIPS: f32 = 40.0;

pub fn run(before: &mut Preheader, loops: &Loops) -> Option<()> {
    let (counted, natural) = (before.counted()?, before.natural);
    let (size, trips) = (before.nodes().count() + 2 * natural.blocks.len(), natural.trips(before.graph));
    let factor =
        [4, 2].into_iter().find(|&factor| factor * size <= MAX_NODES && trips >= MIN_STRIP_ROUNDS * factor as f32)?;
    if !strips::is_simple(before, &counted) && (trips < MIN_SEARCH_TRIPS || !strips::is_search(before, &counted)) {
        return None;
    }
    // An access that every iteration makes can use the first copy's index, which is known to be valid.
    let certain = natural.blocks.iter().filter(|&&block| loops.dominators.dominates(block, counted.test));
    let mut steps = FxHashMap::default();
    for node in certain.flat_map(|&block| before.graph[block].body()).map(|&value| (value, &before.graph[value])) {
        if let (Op::Load(_), [_, index]) | (Op::Store(..), [_, index, _]) = (node.1.op, &node.1.inputs[..]) {
            steps.extend(before.step(*index).map(|step| (node.0, step)));
        }
    }
    let original = Original::new(before.graph, natural, &counted);
    let strip = Strip::new(before, &counted, factor as i64, &[]);
    let graph = &mut *before.graph;
    let phis: Inputs =
        strip.phis.iter().map(|&(phi, first)| graph.add_phi(strip.header, graph[phi].ty, &[first])).collect();
    let mut copier = Copier::new(graph, original, factor, steps);
    let ((last, values), early_exits) = (copier.copy(strip.header, phis.clone(), factor), copier.early_exits);
    phis.iter().zip(&values).for_each(|(&phi, &next)| graph[phi].inputs.push(next));
    let position = strip.phis.iter().position(|pair| pair.0 == counted.counter).expect("the counter is a phi");
    strip.close(graph, last, values[position], &values);
    early_exits.iter().for_each(|(exit, values)| strip.leave(graph, *exit, values));
    Some(())
}
