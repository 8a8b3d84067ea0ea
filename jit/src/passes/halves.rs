//! A frame state names words only. So where it has a vector, as the contents of a removed array, it gets the halves.
//!
//! It comes last, when the states that were moved out of loops have gone. The halves have the vector's bits.

use crate::ir::{Conversion, Graph, Lanes, Node, Op, RemovedField, Storage, Type};

fn is_vector(field: &RemovedField) -> bool {
    matches!(field.storage, Storage::Vector(_))
}

pub fn run(graph: &mut Graph) {
    let has_vector =
        |graph: &Graph, state| graph.states[state].removed.iter().any(|it| it.fields.iter().any(is_vector));
    if !graph.states.keys().any(|state| has_vector(graph, state)) {
        return;
    }
    for block in graph.order.clone() {
        for value in std::mem::take(&mut graph[block].nodes) {
            if let Some(state) = graph[value].state.filter(|&state| has_vector(graph, state)) {
                let mut frame = graph.states[state].clone();
                for object in &mut frame.removed {
                    let Some(whole) = object.fields.iter().copied().find(is_vector) else { continue };
                    let words = Node::new(Op::Convert(Conversion::Bits), Type::Vector(Lanes::I64), &[whole.value]);
                    let words = graph.append(block, words);
                    let half = |lane: u8| RemovedField {
                        offset: whole.offset + 8 * i32::from(lane),
                        storage: Storage::I64,
                        value: graph.append(block, Node::new(Op::Lane(lane), Type::I64, &[words])),
                    };
                    object.fields = [0, 1].map(half).into();
                }
                graph[value].state = Some(graph.states.push(frame));
            }
            graph[block].nodes.push(value);
        }
    }
}
