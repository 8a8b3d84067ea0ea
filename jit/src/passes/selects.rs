//! Turns a branch that only chooses between two cheap values into a selection, where it is hard to predict.
//!
//! Only integer arithmetic moves out of a side, so nothing is read, written or thrown that was not before.

use crate::ir::{BinaryOp, Block, Graph, Inputs, Node, Op, Type, UnaryOp, Value};

/// A side that is taken less often than this makes the branch predictable.
const MIN_SHARE: f32 = 0.18;
const MAX_NODES_A_SIDE: usize = 2;
const MAX_SELECTIONS: usize = 2;

/// Whether it changed anything.
pub fn run(graph: &mut Graph) -> bool {
    let converted = graph.order.clone().into_iter().rev().filter(|&block| convert(graph, block).is_some()).count();
    if converted > 0 {
        graph.reorder();
    }
    converted > 0
}

fn is_cheap(node: &Node) -> bool {
    use BinaryOp::*;
    let is_quick =
        matches!(node.op, Op::Binary(Add | Sub | And | Or | Xor | Shl | Shr | UnsignedShr) | Op::Unary(UnaryOp::Neg));
    is_quick && node.ty.is_integer()
}

fn convert(graph: &mut Graph, block: Block) -> Option<()> {
    let branch = &graph[graph[block].terminator()];
    let Op::Branch(condition) = branch.op else { return None };
    let (a, b) = (branch.inputs[0], branch.inputs[1]);
    let sides = [0, 1].map(|side| graph[block].successors[side]);
    let [join] = graph[sides[0]].successors[..] else { return None };
    let is_short = |side: Block| {
        let body = graph[side].body();
        graph[side].successors[..] == [join]
            && body.len() <= MAX_NODES_A_SIDE
            && body.iter().all(|&it| is_cheap(&graph[it]))
    };
    if !sides.into_iter().all(is_short) {
        return None;
    }
    let edges = sides.map(|side| graph[join].predecessor_index(side));
    let choices = graph[join].phis.iter().map(|&phi| (phi, edges.map(|edge| graph[phi].inputs[edge])));
    let choices: Vec<(Value, [Value; 2])> = choices.filter(|(_, [x, y])| x != y).collect();
    // These become a comparison, a minimum or a maximum.
    let is_free = |&(_, [x, y]): &(Value, [Value; 2])| {
        matches!([x, y].map(|it| graph.as_integer(it)), [Some(0), Some(1)] | [Some(1), Some(0)])
            || (graph[x].ty.is_integer() && ([x, y] == [a, b] || [y, x] == [a, b]))
    };
    let is_unpredictable = sides.iter().all(|&side| graph[side].frequency >= MIN_SHARE * graph[block].frequency);
    let is_worthwhile =
        is_unpredictable || (choices.iter().all(is_free) && sides.iter().all(|&side| graph[side].body().is_empty()));
    let is_movable = |&(phi, _): &(Value, _)| graph[phi].ty.is_integer() || graph[phi].ty == Type::Ref;
    if !is_worthwhile || choices.len() > MAX_SELECTIONS || !choices.iter().all(is_movable) {
        return None;
    }
    for side in sides {
        let length = graph[side].body().len();
        let moved: Inputs = graph[side].nodes.drain(..length).collect();
        moved.into_iter().for_each(|value| graph.place(block, value));
    }
    for (phi, [x, y]) in choices {
        let selection = graph.insert(block, Node::new(Op::Select(condition), graph[phi].ty, &[a, b, x, y]));
        graph[phi].inputs[edges[0]] = selection;
    }
    graph.keep_only_successor(block, sides[0]);
    graph[sides[0]].frequency = graph[block].frequency;
    graph[sides[0]].cold = graph[block].cold;
    Some(())
}
