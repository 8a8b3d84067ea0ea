//! Feeds the finished graph through a [`Simplifier`] again. It now knows what each loop writes and how its counter
//! moves, and sees what other passes have exposed.
//!
//! At a loop's header it forgets all that any path round the loop may change, and all that is known of memory if one
//! synchronizes.

use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::{Effects, Loop, Loops};
use crate::ir::{Block, Condition, Graph, Inputs, Op, Replacements, Test, Type, Value};
use crate::simplify::{Decision, Fact, Range, Simplifier};

struct Pass<'g> {
    ssa: Simplifier<'g>,
    replacements: Replacements,
    visited: EntitySet<Value>,
    /// For each phi, its inputs so far, with what held of each where it came from.
    arrivals: FxHashMap<Value, SmallVec<[(Value, Fact); 2]>>,
}

pub fn run(graph: &mut Graph) {
    let (loops, order) = (Loops::new(graph), graph.order.clone());
    let visited = EntitySet::with_capacity(graph.nodes.len());
    let mut pass =
        Pass { ssa: Simplifier::new(graph), replacements: Default::default(), visited, arrivals: Default::default() };
    for (position, &block) in order.iter().enumerate() {
        if position > 0 && !pass.ssa.graph[block].predecessors.iter().any(|&from| pass.ssa.has_entered(from)) {
            for successor in std::mem::take(&mut pass.ssa.graph[block].successors) {
                pass.ssa.graph.remove_predecessor(successor, block);
            }
            continue;
        }
        pass.ssa.enter(block);
        match loops.headed_by(block) {
            Some(natural) => pass.loop_header(natural, &loops),
            None => pass.phis(block),
        }
        pass.nodes(block);
    }
    let replacements = pass.replacements;
    graph.reorder();
    replacements.apply(graph);
    super::prune::run(graph);
}

impl Pass<'_> {
    fn phis(&mut self, block: Block) {
        let mut kept: Vec<Value> = Vec::new();
        for phi in std::mem::take(&mut self.ssa.graph[block].phis) {
            let graph = &*self.ssa.graph;
            // One that has just been made for a field is already named by what is known of memory.
            let (inputs, is_old) = (&graph[phi].inputs, self.arrivals.contains_key(&phi));
            let only = Some(inputs[0]).filter(|&first| inputs.iter().all(|&input| input == first));
            let equal = only.or_else(|| kept.iter().copied().find(|&other| graph[other].inputs == *inputs));
            match equal {
                Some(equal) if is_old => self.replacements.insert(phi, equal),
                _ => kept.push(phi),
            }
            self.visited.insert(phi);
            let fact = self.ssa.join(self.arrivals.remove(&phi).unwrap_or_default());
            self.ssa.refine(equal.unwrap_or(phi), fact);
        }
        self.ssa.graph[block].phis = kept;
    }

    fn loop_header(&mut self, natural: &Loop, loops: &Loops) {
        self.bound_counter(natural);
        self.bound_checked_phis(natural, loops);
        self.carry_test(natural);
        self.ssa.open_loop(&Effects::of_blocks(self.ssa.graph, &natural.blocks), natural.latch(self.ssa.graph));
        self.visited.extend(self.ssa.graph[natural.header].phis.iter().copied());
    }

    /// A counter that cannot overflow stays between its first value and its limit.
    fn bound_counter(&mut self, natural: &Loop) {
        let Some(counted) = natural.counted(self.ssa.graph) else { return };
        let [first, limit] =
            [counted.first, counted.limit].map(|value| self.ssa.range(self.replacements.resolve(value)));
        let beyond = counted.overshoot();
        let range = match counted.stride > 0 {
            true => Range::new(first.low, first.high.max(limit.high + beyond)),
            false => Range::new(first.low.min(limit.low + beyond), first.high),
        };
        if range.is_within(Range::INT)
            && Range::new(range.low + counted.lead, range.high + counted.lead).is_within(Range::INT)
        {
            self.ssa.refine_range(counted.counter, range);
        }
    }

    /// A phi that goes up by one, each time after being found less than something, never wraps.
    fn bound_checked_phis(&mut self, natural: &Loop, loops: &Loops) {
        let graph = &*self.ssa.graph;
        let certain = natural.blocks.iter().filter(|&&block| loops.dominators.dominates(block, natural.latch(graph)));
        let mut phis = Inputs::new();
        for &block in certain {
            let guards = graph[block].body().iter().filter_map(|&value| match graph[value].op {
                Op::Guard(condition, _) => Some(Test::new(condition, graph[value].inputs[0], graph[value].inputs[1])),
                _ => None,
            });
            for test in guards.chain(graph.test_into(block)) {
                let test = if test.condition == Condition::Gt { test.swapped() } else { test };
                let is_less = test.condition == Condition::Lt
                    || (test.condition == Condition::Below && graph[test.b].op == Op::ArrayLength);
                phis.extend(Some(test.a).filter(|&phi| is_less && natural.stride(graph, phi) == Some(1)));
            }
        }
        for phi in phis {
            let first = self.ssa.range(self.ssa.graph[phi].inputs[0]);
            self.ssa.refine_range(phi, Range::new(first.low, Range::LONG.high));
        }
    }

    /// A test that a phi's first value passes, and that lets each later one in, holds of the phi.
    fn carry_test(&mut self, natural: &Loop) {
        let Some(test) = self.ssa.graph.test_into(natural.latch(self.ssa.graph)) else { return };
        for test in [test, test.swapped()] {
            let graph = &*self.ssa.graph;
            let phi = graph[natural.header].phis.iter().copied().find(|&phi| graph[phi].inputs[1] == test.a);
            let Some(phi) = phi.filter(|_| graph.is_floating(test.b) || self.visited.contains(test.b)) else {
                continue;
            };
            let first = Test { a: graph[phi].inputs[0], b: self.replacements.resolve(test.b), ..test };
            if self.ssa.decide(first) == Decision::Known(true) {
                self.ssa.learn(Test { a: phi, ..first });
            }
        }
    }

    fn nodes(&mut self, block: Block) {
        let mut nodes = std::mem::take(&mut self.ssa.graph[block].nodes);
        let terminator = nodes.pop().expect("a block ends in a terminator");
        self.ssa.graph[block].nodes.reserve(nodes.len() + 1);
        for value in nodes {
            let inputs = self.ssa.graph[value].inputs.iter().map(|&input| self.replacements.resolve(input)).collect();
            let simpler = self.ssa.add_again(value, inputs);
            if simpler != value && self.ssa.graph[value].ty != Type::Void {
                self.replacements.insert(value, simpler);
            }
            self.visited.insert(value);
        }
        self.ssa.graph[block].nodes.push(terminator);
        self.ssa.graph[terminator].inputs.iter_mut().for_each(|input| *input = self.replacements.resolve(*input));
        if let Some(taken) = self.decided_successor(terminator) {
            self.ssa.graph.keep_only_successor(block, self.ssa.graph[block].successors[taken]);
        }
        if let [next] = self.ssa.graph[block].successors[..] {
            let edge = self.ssa.graph[next].predecessor_index(block);
            for phi in self.ssa.graph[next].phis.clone() {
                let input = self.replacements.resolve(self.ssa.graph[phi].inputs[edge]);
                self.ssa.graph[phi].inputs[edge] = input;
                self.ssa.note_alias(input);
                self.arrivals.entry(phi).or_default().push((input, self.ssa.fact(input)));
            }
        }
    }

    fn decided_successor(&mut self, terminator: Value) -> Option<usize> {
        let node = &self.ssa.graph[terminator];
        match node.op {
            Op::Branch(condition) => match self.ssa.decide(Test::new(condition, node.inputs[0], node.inputs[1])) {
                Decision::Known(holds) => Some(usize::from(!holds)),
                Decision::Open(Test { condition, a, b }) => {
                    let node = &mut self.ssa.graph[terminator];
                    (node.op, node.inputs[0], node.inputs[1]) = (Op::Branch(condition), a, b);
                    None
                }
            },
            Op::Switch(table) => {
                let key = self.ssa.graph.as_integer(node.inputs[0])?;
                let case = self.ssa.graph.switches[table as usize].iter().find(|case| i64::from(case.0) == key);
                Some(case.map_or(0, |case| case.1 as usize))
            }
            _ => None,
        }
    }
}
