//! Finds the objects that do not escape.
//!
//! Objects of one class that meet in phis form a *family* with those phis, and all of it escapes or none does. A phi
//! can stand for its inputs only if it takes their place, so that no object ever has two names.

use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use crate::ir::{Access, Block, ClassRef, Graph, Location, Node, Op, Storage, Value};

const MAX_ARRAY_LENGTH: i64 = 32;
const MAX_MEMBERS: usize = 12;

#[derive(Clone)]
pub struct Shape {
    pub class: ClassRef,
    pub length: Option<u32>,
    /// The offset and storage of each field that is used.
    pub fields: Vec<(i32, Storage)>,
}

pub struct Family {
    pub shape: Shape,
    /// Each after its block.
    pub members: SmallVec<[(Block, Value); 1]>,
    escapes: bool,
}

#[derive(Default)]
struct Families {
    all: Vec<Family>,
    index_of: FxHashMap<Value, usize>,
}

pub fn unescaped(graph: &Graph) -> Vec<Family> {
    let mut families = Families::default();
    for (block, value) in graph.placed() {
        let node = &graph[value];
        if let Some(shape) = candidate(graph, node) {
            families.index_of.insert(value, families.all.len());
            families.all.push(Family { shape, members: smallvec![(block, value)], escapes: false });
        } else if node.op == Op::Phi
            && let Some(&index) = families.index_of.get(&node.inputs[0])
        {
            families.index_of.insert(value, index);
            families.all[index].members.push((block, value));
        }
    }
    if families.all.is_empty() {
        return Vec::new();
    }
    let is_joining =
        |families: &Families, value: Value| graph[value].op == Op::Phi && families.index_of.contains_key(&value);
    for (_, phi) in graph.placed() {
        if is_joining(&families, phi) {
            graph[phi].inputs.iter().for_each(|&input| families.unite(phi, input));
        }
    }
    for (_, user) in graph.placed() {
        for (position, input) in graph[user].inputs.iter().enumerate() {
            if let Some(&index) = families.index_of.get(input).filter(|_| !is_joining(&families, user)) {
                let family = &mut families.all[index];
                family.escapes = family.escapes || !family.shape.allows(&graph[user], position);
            }
        }
    }
    let mut families = families.all;
    families.retain(|family| !family.escapes && family.members.len() <= MAX_MEMBERS);
    if families.iter().any(|family| family.members.len() > 1) {
        let uses = blocks_of_uses(graph, &families);
        families.retain(|family| family.has_one_name_at_a_time(graph, &uses));
    }
    families
}

impl Families {
    fn unite(&mut self, phi: Value, input: Value) {
        let own = self.index_of[&phi];
        let Some(&other) = self.index_of.get(&input) else { return self.all[own].escapes = true };
        if own != other {
            let kind = |index: usize| (self.all[index].shape.class, self.all[index].shape.length);
            self.all[own].escapes |= self.all[other].escapes || kind(own) != kind(other);
            self.all[other].escapes = true;
            for member in std::mem::take(&mut self.all[other].members) {
                self.index_of.insert(member.1, own);
                self.all[own].members.push(member);
            }
        }
    }
}

/// A phi uses an input in the block that the input comes from.
fn blocks_of_uses(graph: &Graph, families: &[Family]) -> FxHashMap<Value, Vec<Block>> {
    let joined = families.iter().filter(|family| family.members.len() > 1).flat_map(|family| &family.members);
    let mut uses: FxHashMap<Value, Vec<Block>> = joined.map(|member| (member.1, Vec::new())).collect();
    let mut note = |value: Value, block: Block| _ = uses.get_mut(&value).map(|blocks| blocks.push(block));
    for &block in &graph.order {
        let data = &graph[block];
        for &phi in &data.phis {
            graph[phi].inputs.iter().zip(&data.predecessors).for_each(|(&input, &from)| note(input, from));
        }
        let nodes = || data.nodes.iter().map(|&value| &graph[value]);
        let states = nodes().filter_map(|node| node.state).chain(data.loop_state);
        let named = states.flat_map(|state| graph.state_values(state));
        nodes().flat_map(|node| node.inputs.iter().copied()).chain(named).for_each(|value| note(value, block));
    }
    uses
}

impl Family {
    fn has_one_name_at_a_time(&self, graph: &Graph, uses: &FxHashMap<Value, Vec<Block>>) -> bool {
        let phis = || self.members.iter().filter(|member| graph[member.1].op == Op::Phi);
        phis().all(|&(block, phi)| {
            graph[phi].inputs.iter().enumerate().all(|(edge, &input)| {
                let home = self.members.iter().find(|member| member.1 == input).expect("an input is a member").0;
                let is_shared =
                    phis().any(|&(at, other)| at == block && other != phi && graph[other].inputs[edge] == input);
                !is_shared && !leads_to_any(graph, block, home, &uses[&input])
            })
        })
    }
}

/// Whether some path from `start` gets to one of the `targets` without entering `avoided`.
fn leads_to_any(graph: &Graph, start: Block, avoided: Block, targets: &[Block]) -> bool {
    let (mut seen, mut pending) = (EntitySet::with_capacity(graph.blocks.len()), vec![start]);
    while let Some(block) = pending.pop() {
        if block != avoided && seen.insert(block) {
            pending.extend(&graph[block].successors);
        }
    }
    targets.iter().any(|&target| seen.contains(target))
}

fn candidate(graph: &Graph, node: &Node) -> Option<Shape> {
    let (class, length) = match node.op {
        // The collector and the VM keep things in these that their bytecode does not show.
        Op::New(class) if vm::classes::REFERENCE.peek().is_some_and(|it| class.is_subtype_of(it)) => return None,
        Op::New(class) => (class, None),
        Op::NewArray(_) => {
            let class = graph.as_class(node.inputs[0])?;
            let length = graph.as_integer(node.inputs[1]).filter(|length| (0..=MAX_ARRAY_LENGTH).contains(length))?;
            (class, Some(length as u32))
        }
        _ => return None,
    };
    Some(Shape { class, length, fields: Vec::new() })
}

impl Shape {
    fn allows(&mut self, user: &Node, position: usize) -> bool {
        match user.op {
            Op::Load(access) => user.inputs.len() == 1 && self.add_field(access),
            Op::Store(access, _) => user.inputs.len() == 2 && position == 0 && self.add_field(access),
            Op::MonitorEnter | Op::MonitorExit | Op::Compare(_) | Op::Guard(..) | Op::Branch(_) => true,
            Op::ClassOf | Op::Fence(_) => true,
            Op::ArrayLength => self.length.is_some(),
            Op::Select(_) => position < 2,
            _ => false,
        }
    }

    fn add_field(&mut self, access: Access) -> bool {
        let is_own = match (access.location, self.length) {
            (Location::Field(holder) | Location::Final(holder), None) => {
                self.class.0.ancestors().any(|it| crate::ir::holder_id(it) == holder)
            }
            (Location::Element(_), Some(length)) => {
                let (shift, offset) = (self.class.element_shift, access.offset - heap::ARRAY_DATA_OFFSET as i32);
                // A vector or a mask is the whole of its array, and then no element is a field by itself.
                let is_whole = matches!(access.storage, Storage::Vector(_) | Storage::I64)
                    && offset == 0
                    && (length << shift).next_multiple_of(8) == 1 << access.storage.shift();
                let is_element = access.storage.shift() == shift && (0..(length << shift) as i32).contains(&offset);
                (is_whole || is_element) && self.fields.iter().all(|field| field.1.shift() == access.storage.shift())
            }
            _ => false,
        };
        let known = self.fields.iter().find(|field| field.0 == access.offset).map(|field| field.1);
        if known.is_none() {
            self.fields.push((access.offset, access.storage));
        }
        is_own && known.is_none_or(|storage| storage.ty() == access.storage.ty())
    }
}
