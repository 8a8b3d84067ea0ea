//! Loads a byte as unsigned if it is only ever masked with 255, as each character of a Latin-1 string is.
//!
//! It comes last, since the other passes know an array's elements by their one storage.
//!
//! It is the same load of the same byte.

use cranelift_entity::EntitySet;

use crate::ir::{Access, BinaryOp, Graph, Op, Replacements, Storage, Value};

/// The load of a signed byte that this node masks, and its access.
fn masked_load(graph: &Graph, mask: Value) -> Option<(Value, Access)> {
    let (load, _) = graph.as_binary_with(BinaryOp::And, mask).filter(|&(_, bits)| bits == u8::MAX.into())?;
    match graph[load].op {
        Op::Load(access) if access.storage == Storage::I8 => Some((load, access)),
        _ => None,
    }
}

pub fn run(graph: &mut Graph) {
    let placed = || graph.placed().map(|(_, value)| value);
    let mut masks: Vec<_> = placed().filter_map(|mask| Some((mask, masked_load(graph, mask)?))).collect();
    if masks.is_empty() {
        return;
    }
    let (mut used_otherwise, mut states) = (EntitySet::with_capacity(graph.nodes.len()), EntitySet::new());
    for node in placed().filter(|&value| masked_load(graph, value).is_none()).map(|value| &graph[value]) {
        used_otherwise.extend(node.inputs.iter().copied());
        if let Some(state) = node.state.filter(|&state| states.insert(state)) {
            used_otherwise.extend(graph.state_values(state));
        }
    }
    masks.retain(|&(_, (load, _))| !used_otherwise.contains(load));
    let mut replacements = Replacements::default();
    for (mask, (load, access)) in masks {
        graph[load].op = Op::Load(Access { storage: Storage::U8, ..access });
        replacements.insert(mask, load);
    }
    replacements.apply(graph);
    for &block in &graph.order {
        graph.blocks[block].nodes.retain(|&value| replacements.resolve(value) == value);
    }
}
