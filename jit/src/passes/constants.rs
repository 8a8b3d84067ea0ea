//! Reads a constant object once in front of a loop that calls nothing, rather than from its handle at each use.
//!
//! The copy is an ordinary reference, which a pause within the loop updates. The handle never names another object.

use smallvec::SmallVec;

use crate::analysis::Loops;
use crate::ir::{Constant, Graph, Node, Op, Type, Value};

const MIN_TRIPS: f32 = 4.0;
/// More would crowd the registers.
const MAX_HELD: usize = 5;

pub fn run(graph: &mut Graph) {
    for natural in Loops::new(graph).all.iter().filter(|natural| natural.is_innermost) {
        let frequency = graph[natural.header].frequency;
        let usual = natural.blocks.iter().filter(|&&block| graph[block].frequency >= frequency / MIN_TRIPS);
        let nodes: Vec<Value> = usual.flat_map(|&block| graph[block].body()).copied().collect();
        if natural.trips(graph) < MIN_TRIPS
            || nodes.iter().any(|&it| matches!(graph[it].op, Op::Call(_) | Op::CallLeaf(_)))
        {
            continue;
        }
        let mut held = SmallVec::<[(Value, Value); MAX_HELD]>::new();
        for value in nodes {
            let (Op::Load(_) | Op::Store(..), &[base, ..]) = (graph[value].op, &graph[value].inputs[..]) else {
                continue;
            };
            let is_new = held.iter().all(|pair| pair.0 != base) && held.len() < MAX_HELD;
            if is_new && matches!(graph.as_constant(base), Some(Constant::Object(_))) {
                held.push((base, graph.insert(natural.preheader(graph), Node::new(Op::Hold, Type::Ref, &[base]))));
            }
            graph[value].inputs[0] = held.iter().find(|pair| pair.0 == base).map_or(base, |pair| pair.1);
        }
    }
}
