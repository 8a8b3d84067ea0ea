//! Escape analysis: an object that only its own loads, stores and monitors and the frame states use is never
//! allocated. Its fields become values, its locks are elided, and states say how to make it after all.
//!
//! An object that is stored in another escapes, but may not in the next round, if the other has gone.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::analysis::Loops;
use crate::ir::{
    Access, BinaryOp, Block, ClassRef, Constant, Conversion, Graph, Inputs, Location, Node, Op, RemovedField,
    RemovedObject, Replacements, StateId, Storage, Type, Value,
};

const MAX_ARRAY_LENGTH: i64 = 32;
/// How many fields one round replaces, which keeps compile time linear.
const MAX_CELLS: usize = 192;

struct Object {
    class: ClassRef,
    length: Option<u32>,
    /// The offset and storage of each field that is used.
    fields: Vec<(i32, Storage)>,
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
    let mut objects = unescaped(graph);
    let mut cell_count = 0;
    objects.retain(|_, object| {
        object.first_cell = cell_count;
        let fits = cell_count + object.fields.len() <= MAX_CELLS;
        cell_count += if fits { object.fields.len() } else { 0 };
        fits
    });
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
        pass.block(block, &mut cells);
        after[block] = cells;
    }
    for (latch, cell, phi) in loop_phis {
        pass.graph[phi].inputs.push(after[latch][cell].expect("the object was made before the loop"));
    }
    pass.replacements.apply(pass.graph);
    true
}

fn unescaped(graph: &Graph) -> FxHashMap<Value, Object> {
    let mut objects = FxHashMap::default();
    let placed = || graph.order.iter().flat_map(|&block| graph[block].phis.iter().chain(&graph[block].nodes));
    objects.extend(placed().filter_map(|&value| Some((value, candidate(graph, &graph[value])?))));
    for node in placed().map(|&value| &graph[value]) {
        for (position, input) in node.inputs.iter().enumerate() {
            if objects.get_mut(input).is_some_and(|object: &mut Object| !object.allows(node, position)) {
                objects.remove(input);
            }
        }
        if objects.is_empty() {
            break;
        }
    }
    objects
}

fn candidate(graph: &Graph, node: &Node) -> Option<Object> {
    let (class, length) = match node.op {
        // The collector and the VM keep things in these that their bytecode does not show.
        Op::New(class) if vm::classes::REFERENCE.peek().is_some_and(|it| class.is_subtype_of(it)) => return None,
        Op::New(class) => (class, None),
        Op::NewArray(_) => {
            let Constant::Class(class) = graph.as_constant(node.inputs[0])? else { return None };
            let length = graph.as_integer(node.inputs[1]).filter(|length| (0..=MAX_ARRAY_LENGTH).contains(length))?;
            (class, Some(length as u32))
        }
        _ => return None,
    };
    Some(Object { class, length, fields: Vec::new(), first_cell: 0 })
}

impl Object {
    fn allows(&mut self, user: &Node, position: usize) -> bool {
        match user.op {
            Op::Load(access) => user.inputs.len() == 1 && self.add_field(access),
            Op::Store(access, _) => user.inputs.len() == 2 && position == 0 && self.add_field(access),
            Op::MonitorEnter | Op::MonitorExit | Op::Compare(_) | Op::Guard(..) | Op::Branch(_) => true,
            Op::Select(_) => position < 2,
            _ => false,
        }
    }

    fn add_field(&mut self, access: Access) -> bool {
        let is_own = match (access.location, self.length) {
            (Location::Field(holder) | Location::Final(holder), None) => {
                self.class.0.ancestors().any(|it| it.id.0 == holder)
            }
            (Location::Element(_), Some(length)) => {
                let (shift, offset) = (self.class.element_shift, access.offset - heap::ARRAY_DATA_OFFSET as i32);
                access.storage.shift() == shift && (0..(length << shift) as i32).contains(&offset)
            }
            _ => false,
        };
        let known = self.fields.iter().find(|field| field.0 == access.offset).map(|field| field.1);
        if known.is_none() {
            self.fields.push((access.offset, access.storage));
        }
        is_own && known.is_none_or(|storage| storage.ty() == access.storage.ty())
    }

    fn cell(&self, access: Access) -> usize {
        self.first_cell + self.fields.iter().position(|field| field.0 == access.offset).expect("the field was noted")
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
            for (cell, field) in cells[object.first_cell..].iter_mut().zip(&object.fields) {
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
                let mut masked = |mask| (Op::Binary(BinaryOp::And), Some(graph.integer(Type::I32, mask)));
                let (op, operand) = match access.storage {
                    Storage::I8 => (Op::Convert(Conversion::ToByte), None),
                    Storage::I16 => (Op::Convert(Conversion::ToShort), None),
                    Storage::U8 => masked(u8::MAX.into()),
                    Storage::U16 => masked(u16::MAX.into()),
                    _ => {
                        self.replacements.insert(value, stored);
                        return false;
                    }
                };
                graph[value] = Node::new(op, Type::I32, &[stored].into_iter().chain(operand).collect::<Inputs>());
                true
            }
            Op::MonitorEnter | Op::MonitorExit => false,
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
            let Object { class, length, ref fields, first_cell } = self.objects[&identity];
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
