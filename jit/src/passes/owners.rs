//! Keeps an object alive for as long as the code reads the record of its class, or of the class that it mirrors.
//!
//! An id or the address of a record is a number, which keeps nothing loaded. Once it has been hoisted or reused across
//! a safepoint, another thread may have cleared the field that the object came from, and the class be unloaded.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::ir::{Block, Graph, Location, Node, Op, Type, Value};

pub fn run(graph: &mut Graph) {
    // Two places have the same number only if no safepoint lies between them.
    let (mut stretch_after, mut stretches) = (SecondaryMap::<Block, Option<u32>>::new(), 0..);
    let mut read_in = FxHashMap::default();
    for position in 0..graph.order.len() {
        let block = graph.order[position];
        let arriving = graph[block].predecessors.iter().map(|&from| stretch_after[from]);
        let mut stretch = arriving.reduce(|a, b| a.filter(|_| a == b)).flatten().or_else(|| stretches.next());
        let mut owners = Vec::new();
        for (index, &value) in graph[block].nodes.iter().enumerate() {
            let node = &graph[value];
            if matches!(node.op, Op::ClassAddress | Op::IsSubtype | Op::NewArray(_) | Op::Load(_) | Op::CallLeaf(_)) {
                let sources = node.inputs.iter().filter_map(|&input| source(graph, input));
                let earlier = sources.filter(|source| read_in[source] != stretch);
                owners.extend(earlier.map(|source| (index, graph[source].inputs[0])));
            }
            if is_source(node) {
                read_in.insert(value, stretch);
            } else if node.op.is_safepoint() {
                stretch = stretches.next();
            }
        }
        stretch_after[block] = stretch;
        for (index, owner) in owners.into_iter().rev() {
            if !graph.is_floating(owner) {
                let keep = graph.nodes.push(Node::new(Op::KeepAlive, Type::Void, &[owner]));
                graph[block].nodes.insert(index, keep);
            }
        }
    }
}

/// Whether the node reads a class's id from an instance, or its record's address from its mirror.
fn is_source(node: &Node) -> bool {
    let of_mirror = || Location::Final(crate::ir::holder_id(vm::classes::CLASS.loaded()));
    node.op == Op::ClassOf || matches!(node.op, Op::Load(it) if node.ty == Type::I64 && it.location == of_mirror())
}

/// The node that leads from an object to the class of which this value tells.
fn source(graph: &Graph, value: Value) -> Option<Value> {
    let node = &graph[value];
    match node.op {
        _ if is_source(node) => Some(value),
        Op::ClassAddress => source(graph, node.inputs[0]),
        Op::Load(access) if access.location == Location::Immutable && node.ty != Type::Ref => {
            source(graph, node.inputs[0])
        }
        _ => None,
    }
}
