//! Unrolls small counted loops.

use rustc_hash::FxHashMap;

use super::preheader::Preheader;
use super::strips::{self, Strip};
use crate::analysis::{Counted, Loops};
use crate::ir::{Block, Graph, Inputs, Op, Value};

/// The most nodes that the copies may have together.
const MAX_NODES: usize = 64;
/// A loop must run this many times as long as it is unrolled.
const MIN_STRIP_ROUNDS: f32 = 5.0;

pub fn run(before: &mut Preheader, loops: &Loops) -> Option<()> {
    let (counted, natural) = (before.counted()?, before.natural);
    let (size, trips) = (before.nodes().count() + 2 * natural.blocks.len(), natural.trips(before.graph));
    let factor =
        [4, 2].into_iter().find(|&factor| factor * size <= MAX_NODES && trips >= MIN_STRIP_ROUNDS * factor as f32)?;
    if !strips::is_simple(before, &counted) {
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
    let nexts: Inputs = before.graph[natural.header].phis.iter().map(|&phi| before.graph[phi].inputs[1]).collect();
    let latch = natural.latch(before.graph);
    let blocks: Vec<_> = natural
        .blocks
        .iter()
        .filter(|&&block| block != latch)
        .map(|&block| (block, before.graph[block].frequency))
        .collect();

    let strip = Strip::new(before, &counted, factor as i64, &[]);
    let graph = &mut *before.graph;
    let phis: Inputs =
        strip.phis.iter().map(|&(phi, first)| graph.add_phi(strip.header, graph[phi].ty, &[first])).collect();
    let mut copier = Copier {
        graph,
        counted,
        blocks,
        factor,
        steps,
        first_indices: FxHashMap::default(),
        copies: FxHashMap::default(),
    };
    let (mut values, mut last) = (phis.clone(), strip.header);
    for round in 0..factor {
        copier.copies = strip.phis.iter().map(|pair| pair.0).zip(values).collect();
        last = copier.copy_iteration(last, round);
        values = nexts.iter().map(|&next| copier.copy_of(next)).collect();
    }
    phis.iter().zip(&values).for_each(|(&phi, &next)| graph[phi].inputs.push(next));
    let position = strip.phis.iter().position(|pair| pair.0 == counted.counter).expect("the counter is a phi");
    strip.close(graph, last, values[position], &values);
    Some(())
}

struct Copier<'g> {
    graph: &'g mut Graph,
    counted: Counted,
    /// The loop's blocks but its latch, with their frequencies.
    blocks: Vec<(Block, f32)>,
    factor: usize,
    /// By access, how its index moves.
    steps: FxHashMap<Value, i64>,
    first_indices: FxHashMap<Value, Value>,
    /// The values of the present iteration.
    copies: FxHashMap<Value, Value>,
}

impl Copier<'_> {
    fn copy_of(&self, value: Value) -> Value {
        self.copies.get(&value).copied().unwrap_or(value)
    }

    /// Starts in the unfinished block `start`, and returns the one that it ends in.
    fn copy_iteration(&mut self, start: Block, round: usize) -> Block {
        let mut twins = FxHashMap::from_iter([(self.blocks[0].0, start)]);
        for &(block, frequency) in &self.blocks[1..] {
            twins.insert(block, self.graph.new_block(frequency / self.factor as f32));
        }
        for position in 0..self.blocks.len() {
            let block = self.blocks[position].0;
            let (data, twin) = (self.graph[block].clone(), twins[&block]);
            if position > 0 {
                self.graph[twin].predecessors = data.predecessors.iter().map(|from| twins[from]).collect();
                for &phi in &data.phis {
                    let copy = self.copy_node(phi, round);
                    self.graph[twin].phis.push(copy);
                }
            }
            let is_last = block == self.counted.test;
            for &value in if is_last { data.body() } else { &data.nodes } {
                let copy = self.copy_node(value, round);
                self.graph[twin].nodes.push(copy);
            }
            if !is_last {
                self.graph[twin].successors = data.successors.iter().map(|to| twins[to]).collect();
            }
        }
        twins[&self.counted.test]
    }

    fn copy_node(&mut self, value: Value, round: usize) -> Value {
        let mut node = self.graph[value].clone();
        node.inputs.iter_mut().for_each(|input| *input = self.copy_of(*input));
        let copies = &self.copies;
        node.state =
            node.state.map(|state| self.graph.map_state(state, &|value| copies.get(&value).copied().unwrap_or(value)));
        if let (Op::Load(access) | Op::Store(access, _), Some(step)) = (&mut node.op, self.steps.get(&value)) {
            node.inputs[1] = *self.first_indices.entry(value).or_insert(node.inputs[1]);
            access.offset += ((step * round as i64) << access.shift) as i32;
        }
        let copy = self.graph.nodes.push(node);
        self.graph.declared[copy] = self.graph.declared[value];
        self.copies.insert(value, copy);
        copy
    }
}
