//! Escape analysis: an object that only its own loads, stores and monitors and the frame states use is never
//! allocated. Its fields become values, its locks are elided, and states say how to make it after all.
//!
//! An object that is stored in another escapes, but may not in the next round, if the other has gone.
//!
//! No other thread can reach such an object, so its locks and volatile stores order nothing, and its fields hold what
//! this thread stored. An object with a finalizer escapes, to the call that registers it. `New` needs an initialized class, so none is left
//! uninitialized, and deoptimization retains the class while it makes the object.

mod find;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::analysis::Loops;
use crate::ir::{
    Access, Block, Constant, Graph, Inputs, Node, Op, RemovedField, RemovedObject, Replacements, StateId, Type, Value,
};
use find::Shape;

/// How many fields one round replaces, which keeps compile time linear.
const MAX_CELLS: usize = 192;

struct Object {
    shape: Shape,
    /// Where its fields start among the cells.
    first_cell: usize,
}

/// The value of each field of the objects that have been made on the way to some point.
type Cells = Vec<Option<Value>>;

struct Pass<'g> {
    graph: &'g mut Graph,
    objects: FxHashMap<Value, Object>,
    replacements: Replacements,
    /// The state that was completed last, if no field has changed since, and what it became.
    last_described: Option<(StateId, StateId)>,
}

/// Whether it removed any object.
pub fn run(graph: &mut Graph) -> bool {
    let (mut objects, mut cell_count) = (FxHashMap::default(), 0);
    for family in find::unescaped(graph) {
        if cell_count + family.members.len() * family.shape.fields.len() <= MAX_CELLS {
            for (_, member) in family.members {
                objects.insert(member, Object { shape: family.shape.clone(), first_cell: cell_count });
                cell_count += family.shape.fields.len();
            }
        }
    }
    if objects.is_empty() {
        return false;
    }
    for monitor in graph.states.values_mut().flat_map(|state| &mut state.monitors) {
        monitor.elided |= objects.contains_key(&monitor.object);
    }
    let loops = Loops::new(graph);
    let mut pass = Pass { graph, objects, replacements: Replacements::default(), last_described: None };
    let mut after = SecondaryMap::<Block, Cells>::new();
    let mut loop_phis = Vec::new();
    for block in pass.graph.order.clone() {
        let mut cells = match (pass.graph[block].predecessors.first(), loops.headed_by(block)) {
            (None, _) => vec![None; cell_count],
            (Some(&preheader), Some(natural)) => {
                let mut cells = after[preheader].clone();
                for cell in pass.stored_in(&natural.blocks) {
                    if let Some(first) = cells[cell] {
                        let phi = pass.graph.add_phi(block, pass.graph[first].ty, &[first]);
                        loop_phis.push((natural.latch(pass.graph), cell, *cells[cell].insert(phi)));
                    }
                }
                cells
            }
            _ => pass.merge(block, &after),
        };
        pass.split_phis(block, &after, &mut cells, loops.headed_by(block).is_some().then_some(&mut loop_phis));
        pass.block(block, &mut cells);
        after[block] = cells;
    }
    for (latch, cell, phi) in loop_phis {
        pass.graph[phi].inputs.push(after[latch][cell].expect("the object has been made"));
    }
    pass.replacements.apply(pass.graph);
    true
}

impl Object {
    fn cell(&self, access: Access) -> usize {
        self.first_cell
            + self.shape.fields.iter().position(|field| field.0 == access.offset).expect("the field was noted")
    }
}

impl Pass<'_> {
    fn stored_in(&self, blocks: &[Block]) -> Vec<usize> {
        let nodes = blocks.iter().flat_map(|&block| &self.graph[block].nodes).map(|&value| &self.graph[value]);
        let stored = nodes.filter_map(|node| match node.op {
            Op::Store(access, _) => Some(self.objects.get(&node.inputs[0])?.cell(access)),
            _ => None,
        });
        let mut cells: Vec<_> = stored.collect();
        cells.sort_unstable();
        cells.dedup();
        cells
    }

    fn merge(&mut self, block: Block, after: &SecondaryMap<Block, Cells>) -> Cells {
        let predecessors = self.graph[block].predecessors.clone();
        let mut cells = after[predecessors[0]].clone();
        for (index, cell) in cells.iter_mut().enumerate() {
            if cell.is_some() && predecessors.iter().any(|&from| after[from][index] != *cell) {
                let inputs: Option<Inputs> = predecessors.iter().map(|&from| after[from][index]).collect();
                *cell = inputs.map(|inputs| self.graph.add_phi(block, self.graph[inputs[0]].ty, &inputs));
            }
        }
        cells
    }

    /// Replaces each phi of removed objects by a phi for each field. At a loop's header, their second inputs are left
    /// to be added, and noted in `unfinished` after the latch and the cell that they come from.
    fn split_phis(
        &mut self,
        block: Block,
        after: &SecondaryMap<Block, Cells>,
        cells: &mut Cells,
        mut unfinished: Option<&mut Vec<(Block, usize, Value)>>,
    ) {
        let phis: Inputs = self.graph[block].phis.extract_if(.., |phi| self.objects.contains_key(phi)).collect();
        for phi in phis {
            let inputs = std::mem::replace(&mut self.graph[phi], Node::new(Op::Removed, Type::Ref, &[])).inputs;
            let firsts = inputs.iter().map(|input| self.objects[input].first_cell);
            let sources: Vec<_> = self.graph[block].predecessors.iter().copied().zip(firsts).collect();
            let (arrived, later) = sources.split_at(if unfinished.is_some() { 1 } else { sources.len() });
            let object = &self.objects[&phi];
            for (field, &(_, storage)) in object.shape.fields.iter().enumerate() {
                let values =
                    arrived.iter().map(|&(from, first)| after[from][first + field].expect("the object has been made"));
                let merged = self.graph.add_phi(block, storage.ty(), &values.collect::<Inputs>());
                cells[object.first_cell + field] = Some(merged);
                if let Some(unfinished) = &mut unfinished {
                    unfinished.extend(later.iter().map(|&(latch, first)| (latch, first + field, merged)));
                }
            }
        }
    }

    fn block(&mut self, block: Block, cells: &mut Cells) {
        self.last_described = None;
        self.graph[block].loop_state = self.graph[block].loop_state.map(|state| self.describe(state, cells));
        let mut nodes = std::mem::take(&mut self.graph[block].nodes);
        nodes.retain(|&value| {
            let stays = self.node(value, cells);
            if let (true, Some(state)) = (stays, self.graph[value].state) {
                self.graph[value].state = Some(self.describe(state, cells));
            }
            stays
        });
        self.graph[block].nodes = nodes;
    }

    /// Whether the node stays.
    fn node(&mut self, value: Value, cells: &mut Cells) -> bool {
        let graph = &mut *self.graph;
        if let Some(object) = self.objects.get(&value) {
            for (cell, field) in cells[object.first_cell..].iter_mut().zip(&object.shape.fields) {
                *cell = Some(graph.zero(field.1.ty()));
            }
            graph[value] = Node::new(Op::Removed, Type::Ref, &[]);
            return false;
        }
        let Some(object) = graph[value].inputs.iter().take(2).find_map(|input| self.objects.get(input)) else {
            return true;
        };
        match graph[value].op {
            Op::Store(access, _) => {
                cells[object.cell(access)] = Some(graph[value].inputs[1]);
                self.last_described = None;
                false
            }
            Op::Load(access) => {
                let stored = cells[object.cell(access)].expect("the object has been made");
                match graph.truncation(stored, access.storage) {
                    Some(truncation) => {
                        graph[value] = truncation;
                        true
                    }
                    None => {
                        self.replacements.insert(value, stored);
                        false
                    }
                }
            }
            Op::MonitorEnter | Op::MonitorExit | Op::Fence(_) => false,
            op @ (Op::ClassOf | Op::ArrayLength) => {
                let length =
                    object.shape.length.filter(|_| op == Op::ArrayLength).map(|length| Constant::I32(length as i32));
                self.replacements.insert(value, graph.constant(length.unwrap_or(Constant::Class(object.shape.class))));
                false
            }
            // No other value can be this object.
            _ => {
                let differ = graph[value].inputs[0] != graph[value].inputs[1];
                let operands = [0, differ.into()].map(|integer| graph.integer(Type::I32, integer));
                graph[value].inputs[..2].copy_from_slice(&operands);
                true
            }
        }
    }

    /// The state, with the present contents of the removed objects that it names.
    fn describe(&mut self, state: StateId, cells: &Cells) -> StateId {
        if let Some((_, described)) = self.last_described.filter(|last| last.0 == state) {
            return described;
        }
        let mut named: Vec<Value> =
            self.graph.state_values(state).filter(|value| self.objects.contains_key(value)).collect();
        if named.is_empty() {
            return state;
        }
        named.sort_unstable();
        named.dedup();
        let mut frame = self.graph.states[state].clone();
        for identity in named {
            let Object { shape: Shape { class, length, ref fields }, first_cell } = self.objects[&identity];
            let fields = fields.iter().zip(&cells[first_cell..]).map(|(&(offset, storage), cell)| RemovedField {
                offset,
                storage,
                value: cell.expect("the object has been made"),
            });
            let fields = fields.filter(|field| field.value != self.graph.zero(field.storage.ty())).collect();
            frame.removed.push(RemovedObject { identity, class, length, fields });
        }
        let described = self.graph.states.push(frame);
        self.last_described = Some((state, described));
        described
    }
}
