//! Removes a new array that nothing uses, whatever its length. (Its length is known without it.)
//!
//! A guard takes its place, which leaves a length that is negative, or large enough to be a test of the heap's limit, to
//! the interpreter. No code could have told that the array was made.

use cranelift_entity::EntitySet;

use crate::ir::{Condition, Graph, Guess, Node, Op, Reason, Resume, Type};
use crate::optimize::Request;

const MAX_LENGTH: i64 = 1 << 16;

pub fn run(graph: &mut Graph, request: &Request) {
    let placed = || graph.placed().map(|(_, value)| value);
    let mut arrays: Vec<_> = placed().filter(|&value| matches!(graph[value].op, Op::NewArray(_))).collect();
    if arrays.is_empty() {
        return;
    }
    let mut used = EntitySet::with_capacity(graph.nodes.len());
    used.extend(placed().flat_map(|value| graph[value].inputs.iter().copied()));
    arrays.retain(|&array| !used.contains(array));
    if arrays.is_empty() {
        return;
    }
    let states = placed()
        .filter_map(|value| graph[value].state)
        .chain(graph.order.iter().filter_map(|&it| graph[it].loop_state));
    used.extend(states.flat_map(|state| graph.state_values(state)));
    for array in arrays.into_iter().filter(|&array| !used.contains(array)) {
        let state = graph[array].state.expect("it is a safepoint");
        let frame = &graph.states[state];
        let guess = Guess { method: frame.method, bci: frame.bci, reason: Reason::Intrinsic };
        if frame.resume == Resume::Reexecute && !(request.has_failed)(guess) {
            let inputs = [graph[array].inputs[1], graph.integer(Type::I32, MAX_LENGTH)];
            graph[array] = Node::new(Op::Guard(Condition::BelowEq, guess), Type::Void, &inputs).with_state(state);
        }
    }
}
