//! Removes what does nothing: phis of one value, jumps that join no paths, nodes that nothing uses, and branches whose
//! two sides are empty.
//!
//! An ordered load, a store, a monitor and a safepoint are never unused, and a loop stays even if it is empty. A plain
//! load that goes may let its object die sooner, as JLS 12.6.1 allows; `reachabilityFence` counts as a use.

use cranelift_entity::{EntitySet, SecondaryMap};

use crate::ir::{Block, Graph, Op, Replacements, StateId, Value};

pub fn run(graph: &mut Graph) {
    remove_trivial_phis(graph);
    join_blocks(graph);
    remove_dead_nodes(graph);
    if remove_idle_branches(graph) {
        graph.reorder();
        remove_trivial_phis(graph);
        join_blocks(graph);
        remove_dead_nodes(graph);
    }
}

fn remove_idle_branches(graph: &mut Graph) -> bool {
    // By block, if it only leads on: the last such block on its way, and the one after that.
    let mut shortcuts = SecondaryMap::<Block, Option<(Block, Block)>>::new();
    let mut has_changed = false;
    for position in (0..graph.order.len()).rev() {
        let block = graph.order[position];
        if let (Op::Branch(_), &[a, b]) = (graph[graph[block].terminator()].op, &graph[block].successors[..])
            && let (Some((from_a, join)), Some((from_b, other_join))) = (shortcuts[a], shortcuts[b])
            && join == other_join
        {
            let [x, y] = [from_a, from_b].map(|from| graph[join].predecessor_index(from));
            if graph[join].phis.iter().all(|&phi| graph[phi].inputs[x] == graph[phi].inputs[y]) {
                graph.keep_only_successor(block, a);
                (graph[a].frequency, graph[a].cold) = (graph[block].frequency, graph[block].cold);
                has_changed = true;
            }
        }
        let data = &graph[block];
        if let ([next], [], [], None) = (&data.successors[..], data.body(), &data.phis[..], data.loop_state) {
            shortcuts[block] = shortcuts[*next].or(Some((block, *next)));
        }
    }
    has_changed
}

fn remove_trivial_phis(graph: &mut Graph) {
    let mut replacements = Replacements::default();
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for &block in &graph.order {
            graph.blocks[block].phis.retain(|&phi| {
                let inputs = graph.nodes[phi].inputs.iter().map(|&input| replacements.resolve(input));
                let mut others = inputs.filter(|&input| input != phi);
                let only = others.next().filter(|&first| others.all(|other| other == first));
                only.inspect(|&only| replacements.insert(phi, only));
                has_changed |= only.is_some();
                only.is_none()
            });
        }
    }
    replacements.apply(graph);
}

fn join_blocks(graph: &mut Graph) {
    let mut order = std::mem::take(&mut graph.order);
    order.retain(|&block| {
        let [previous] = graph[block].predecessors[..] else { return true };
        if graph[graph[previous].terminator()].op != Op::Goto {
            return true;
        }
        let data = std::mem::take(&mut graph[block]);
        data.successors.iter().for_each(|&successor| graph.replace_predecessor(successor, block, previous));
        let joined = &mut graph[previous];
        joined.nodes.pop();
        joined.nodes.extend(data.nodes);
        joined.successors = data.successors;
        false
    });
    graph.order = order;
}

struct Marker<'a> {
    graph: &'a Graph,
    values: EntitySet<Value>,
    states: EntitySet<StateId>,
    pending: Vec<Value>,
}

impl Marker<'_> {
    fn value(&mut self, value: Value) {
        if self.values.insert(value) {
            self.pending.push(value);
        }
    }

    fn state(&mut self, mut next: Option<StateId>) {
        while let Some(state) = next.filter(|&state| self.states.insert(state)) {
            self.graph.states[state].values().for_each(|value| self.value(value));
            next = self.graph.states[state].caller;
        }
    }
}

pub fn remove_dead_nodes(graph: &mut Graph) {
    let values = EntitySet::with_capacity(graph.nodes.len());
    let mut marker =
        Marker { graph, values, states: EntitySet::with_capacity(graph.states.len()), pending: Vec::new() };
    for &block in &graph.order {
        graph[block]
            .nodes
            .iter()
            .filter(|&&value| !graph[value].op.is_removable())
            .for_each(|&value| marker.value(value));
        marker.state(graph[block].loop_state);
    }
    while let Some(value) = marker.pending.pop() {
        graph[value].inputs.iter().for_each(|&input| marker.value(input));
        marker.state(graph[value].state);
    }
    let live = marker.values;
    for &block in &graph.order {
        let data = &mut graph.blocks[block];
        data.phis.retain(|&phi| live.contains(phi));
        data.nodes.retain(|&value| live.contains(value));
    }
}
