//! Removes a store of a number to a field that the same block writes again before anything can look.
//!
//! The store is plain, so no other thread need ever see it. With no guard or safepoint between the two, neither the
//! interpreter nor a pause can.

use crate::analysis::place;
use crate::ir::{Access, Graph, Location, Op, Storage, Value};

/// How many fields are kept in mind, which keeps compile time linear.
const MAX_FIELDS: usize = 8;

pub fn run(graph: &mut Graph) {
    let mut written_later = Vec::<(Value, Access)>::new();
    for &block in &graph.order {
        let (nodes, values) = (&graph.nodes, &mut graph.blocks[block].nodes);
        values.reverse();
        written_later.clear();
        values.retain(|&value| {
            match (nodes[value].op, &nodes[value].inputs[..]) {
                (Op::Load(access) | Op::Store(access, _), _) if access.ordered => written_later.clear(),
                (Op::Store(access @ Access { location: Location::Field(_), .. }, _), &[object, _])
                    if access.storage != Storage::Ref =>
                {
                    if written_later.contains(&(object, access)) {
                        return false;
                    }
                    written_later.extend((written_later.len() < MAX_FIELDS).then_some((object, access)));
                }
                (Op::Load(Access { location: Location::Any | Location::Native, .. }), _) => written_later.clear(),
                (Op::Load(read), _) => {
                    written_later.retain(|(_, it)| place(it.location, it.offset) != place(read.location, read.offset));
                }
                (Op::Store(..) | Op::KeepAlive, _) => {}
                (op, _) if op.is_pure() => {}
                _ => written_later.clear(),
            }
            true
        });
        values.reverse();
    }
}
