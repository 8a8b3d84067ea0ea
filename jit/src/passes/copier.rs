//! Copies iterations of a loop. The copies leave its last test out, and give up where it has another exit.
//!
//! A copy does what the iteration did, in the same order and with states of its own, so no thread or pause can tell.

use rustc_hash::FxHashMap;

use crate::analysis::{Counted, Loop};
use crate::ir::{Block, Graph, Inputs, Op, Value};

pub struct Copier<'g> {
    graph: &'g mut Graph,
    original: Original,
    factor: usize,
    /// The accesses that use the first copy's index, each with the amount by which its own moves.
    steps: FxHashMap<Value, i64>,
    first_indices: FxHashMap<Value, Value>,
    /// The values of the present iteration.
    copies: FxHashMap<Value, Value>,
    /// For each other exit of each copy, an unfinished block, and the values of the phis as that iteration began.
    pub early_exits: Vec<(Block, Inputs)>,
}

/// What a [`Copier`] needs to know of a loop, taken before the loop is changed.
pub struct Original {
    test: Block,
    /// The loop's blocks but its latch, with their frequencies.
    blocks: Vec<(Block, f32)>,
    /// The header's phis, each with its next value.
    phis: Vec<(Value, Value)>,
}

impl Original {
    pub fn new(graph: &Graph, natural: &Loop, counted: &Counted) -> Original {
        let blocks = natural.blocks.iter().filter(|&&block| block != natural.latch(graph));
        Original {
            test: counted.test,
            blocks: blocks.map(|&block| (block, graph[block].frequency)).collect(),
            phis: graph[natural.header].phis.iter().map(|&phi| (phi, graph[phi].inputs[1])).collect(),
        }
    }
}

/// Whether the loop leaves only by its counter's test, and does nothing after that test.
pub fn has_one_exit(graph: &Graph, natural: &Loop, counted: &Counted) -> bool {
    let stays =
        |&block: &Block| block == counted.test || graph[block].successors.iter().all(|to| natural.blocks.contains(to));
    graph[natural.latch(graph)].body().is_empty() && natural.blocks.iter().all(stays)
}

impl<'g> Copier<'g> {
    /// Each copy takes one in `factor` of the original's runs.
    pub fn new(graph: &'g mut Graph, original: Original, factor: usize, steps: FxHashMap<Value, i64>) -> Copier<'g> {
        let (first_indices, copies, early_exits) = Default::default();
        Copier { graph, original, factor, steps, first_indices, copies, early_exits }
    }

    /// Adds iterations to the unfinished block `start`, given the values of the phis. Returns the unfinished block in
    /// which they end, and the values of the phis then.
    pub fn copy(&mut self, start: Block, mut values: Inputs, iterations: usize) -> (Block, Inputs) {
        let mut last = start;
        for round in 0..iterations {
            self.copies = self.original.phis.iter().map(|pair| pair.0).zip(values).collect();
            last = self.copy_iteration(last, round);
            values = self.original.phis.iter().map(|pair| self.copy_of(pair.1)).collect();
        }
        (last, values)
    }

    fn copy_of(&self, value: Value) -> Value {
        self.copies.get(&value).copied().unwrap_or(value)
    }

    /// Starts in the unfinished block `start`, and returns the one that it ends in.
    fn copy_iteration(&mut self, start: Block, round: usize) -> Block {
        let mut twins = FxHashMap::from_iter([(self.original.blocks[0].0, start)]);
        for &(block, frequency) in &self.original.blocks[1..] {
            twins.insert(block, self.graph.new_block(frequency / self.factor as f32));
        }
        for position in 0..self.original.blocks.len() {
            let block = self.original.blocks[position].0;
            let (data, twin) = (self.graph[block].clone(), twins[&block]);
            if position > 0 {
                self.graph[twin].predecessors = data.predecessors.iter().map(|from| twins[from]).collect();
                for &phi in &data.phis {
                    let copy = self.copy_node(phi, round);
                    self.graph[twin].phis.push(copy);
                }
            }
            let is_last = block == self.original.test;
            for &value in if is_last { data.body() } else { &data.nodes } {
                let copy = self.copy_node(value, round);
                self.graph[twin].nodes.push(copy);
            }
            if !is_last {
                let twin_of = |to| twins.get(to).copied().unwrap_or_else(|| self.early_exit(twin, *to));
                self.graph[twin].successors = data.successors.iter().map(twin_of).collect();
            }
        }
        twins[&self.original.test]
    }

    fn early_exit(&mut self, from: Block, original: Block) -> Block {
        let exit = self.graph.new_block(self.graph[original].frequency / self.factor as f32);
        self.graph[exit].predecessors.push(from);
        self.early_exits.push((exit, self.original.phis.iter().map(|pair| self.copies[&pair.0]).collect()));
        exit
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
