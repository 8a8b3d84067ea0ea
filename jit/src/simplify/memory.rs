//! Load elimination: the values that fields and elements are known to hold.
//!
//! The memory model lets a plain load give any value that this thread has read or written there since it last
//! synchronized, and `Effects` ends what is known at each point where it does. A pause changes no field's value but a
//! referent's, which is never tracked. A store of null or into a zeroed field needs no barrier, as nothing is lost or
//! linked. A new object that nothing has been given keeps its zeroes through any call: no other code can reach it.

use super::{Range, Simplifier};
use crate::analysis::{Effects, place};
use crate::ir::{
    Access, Barriers, BinaryOp, Block, Conversion, Graph, Inputs, Location, Node, Op, Storage, Type, Value,
};

/// How much is remembered, which keeps compile time linear.
const CELL_LIMIT: usize = 32;
const FRESH_LIMIT: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
struct Address {
    base: Value,
    index: Option<Value>,
    access: Access,
}

#[derive(Clone, Default)]
pub struct Memory {
    /// Addresses, each with the value last loaded from it or stored to it, oldest first.
    cells: Vec<(Address, Value)>,
    /// New objects that no other code has seen, each with what may not be zero.
    fresh: Vec<(Value, Written)>,
}

/// Some of an object's 4-byte words.
#[derive(Clone, Copy, Default)]
struct Written {
    /// A bit for each of the first.
    near: u64,
    /// Of the rest, all before this one, as a long array is mostly filled in order.
    far_end: i32,
}

impl Written {
    fn add(&mut self, other: Written) {
        *self = Written { near: self.near | other.near, far_end: self.far_end.max(other.far_end) };
    }
}

impl Address {
    fn new(access: Access, inputs: &[Value]) -> Address {
        Address { base: inputs[0], index: inputs.get(1).copied(), access }
    }

    fn is_tracked(self) -> bool {
        !self.access.ordered && !matches!(self.access.location, Location::Any | Location::Immutable | Location::Native)
    }

    /// The words of the object that it may touch, and the first of them.
    fn words(self) -> (Written, i32) {
        if self.index.is_some() {
            return (Written { near: u64::MAX, far_end: i32::MAX }, 0);
        }
        let (first, last) = (self.access.offset / 4, (self.access.offset + (1 << self.access.storage.shift()) - 1) / 4);
        let near = (first.max(0)..=last.min(63)).fold(0, |near, word| near | 1 << word);
        (Written { near, far_end: if last > 63 { last + 1 } else { 0 } }, first)
    }

    fn may_overlap(self, other: Address, graph: &Graph) -> bool {
        let (a, b) = (self.access, other.access);
        if place(a.location, a.offset) != place(b.location, b.offset) {
            return false;
        }
        let is_new = |base: Value| matches!(graph[base].op, Op::New(_) | Op::NewArray(_));
        let is_distinct = |base: Value| is_new(base) || matches!(graph[base].op, Op::Parameter(_) | Op::Constant(_));
        let (x, y) = (self.base, other.base);
        if x != y && ((is_new(x) && is_distinct(y)) || (is_new(y) && is_distinct(x))) {
            return false;
        }
        let end = |access: Access| access.offset + (1 << access.storage.shift());
        self.index != other.index || a.shift != b.shift || (a.offset < end(b) && b.offset < end(a))
    }
}

impl Memory {
    /// Keeps what is known on every path into `block`, of which `self` is the first. A field that holds different
    /// values gets a phi.
    pub fn merge(&mut self, others: &[&Memory], graph: &mut Graph, block: Block) {
        self.cells.retain_mut(|(address, value)| {
            let values = others.iter().map(|other| other.contents(*address));
            let Some(values) = std::iter::once(Some(*value)).chain(values).collect::<Option<Inputs>>() else {
                return false;
            };
            let differs = values.iter().any(|other| other != value);
            let gets_phi = differs && matches!(address.access.location, Location::Field(_));
            if gets_phi {
                *value = graph.add_phi(block, graph[*value].ty, &values);
            }
            gets_phi || !differs
        });
        for other in others {
            self.fresh.retain_mut(|(object, written)| {
                let same = other.fresh.iter().find(|fresh| fresh.0 == *object);
                same.inspect(|fresh| written.add(fresh.1)).is_some()
            });
        }
    }

    fn contents(&self, address: Address) -> Option<Value> {
        self.cells.iter().rfind(|cell| cell.0 == address).map(|cell| cell.1)
    }

    pub fn forget(&mut self, effects: &Effects) {
        if !effects.is_empty() {
            self.cells.retain(|(address, _)| !effects.may_change(address.access));
            self.fresh.clear();
        }
    }

    /// Notes what a node that was just added does.
    pub fn record(&mut self, graph: &Graph, value: Value) {
        let Node { op, ref inputs, .. } = graph[value];
        match op {
            Op::Select(_) => inputs[2..].iter().for_each(|&input| self.alias(input)),
            _ if op.is_pure() || matches!(op, Op::Guard(..)) => {}
            Op::New(_) | Op::NewArray(_) => push_within(&mut self.fresh, FRESH_LIMIT, (value, Written::default())),
            Op::Load(access) if Address::new(access, inputs).is_tracked() => {
                push_within(&mut self.cells, CELL_LIMIT, (Address::new(access, inputs), value));
            }
            Op::Store(access, _) if Address::new(access, inputs).is_tracked() => {
                let (&stored, address) = inputs.split_last().expect("a store has a value");
                let address = Address::new(access, address);
                let is_unseen = self.fresh.iter().any(|fresh| fresh.0 == address.base);
                self.cells
                    .retain(|(cell, _)| (is_unseen && cell.base != address.base) || !cell.may_overlap(address, graph));
                push_within(&mut self.cells, CELL_LIMIT, (address, stored));
                self.fresh.retain(|fresh| fresh.0 != stored);
                self.fresh
                    .iter_mut()
                    .filter(|fresh| fresh.0 == address.base)
                    .for_each(|fresh| fresh.1.add(address.words().0));
            }
            _ => {
                let mut effects = Effects::default();
                effects.add(op);
                if !effects.is_empty() {
                    self.cells.retain(|(address, _)| !effects.may_change(address.access));
                    // A call reaches only its arguments. The rest may write through an address inside an object.
                    let is_call = matches!(op, Op::Call(_));
                    self.fresh.retain(|fresh| is_call && !inputs.contains(&fresh.0));
                }
            }
        }
    }

    /// Notes that `object` may from now on go by another name.
    fn alias(&mut self, object: Value) {
        self.fresh.retain(|fresh| fresh.0 != object);
    }

    fn holds_zero(&self, address: Address) -> bool {
        let is_scalar = !matches!(address.access.storage, Storage::Vector(_));
        let (touched, first) = address.words();
        let is_apart =
            |written: Written| written.near & touched.near == 0 && (touched.far_end == 0 || written.far_end <= first);
        is_scalar && self.fresh.iter().any(|&(object, written)| object == address.base && is_apart(written))
    }
}

fn push_within<T>(list: &mut Vec<T>, limit: usize, item: T) {
    if list.len() == limit {
        list.remove(0);
    }
    list.push(item);
}

impl Simplifier<'_> {
    pub(super) fn simplify_access(&mut self, node: &mut Node) -> Option<Value> {
        let stored = matches!(node.op, Op::Store(..)).then(|| node.inputs.pop()).flatten();
        let (Op::Load(access) | Op::Store(access, _)) = &mut node.op else { unreachable!("the node is an access") };
        if let Some(&index) = node.inputs.get(1) {
            self.fold_index(access, index, &mut node.inputs);
        }
        let address = Address::new(*access, &node.inputs);
        let storage = access.storage;
        let known = match self.memory.contents(address) {
            Some(value) => Some(value),
            None => (address.is_tracked() && self.memory.holds_zero(address)).then(|| self.graph.zero(storage.ty())),
        };
        let Some(stored) = stored else { return known.map(|value| self.truncate(value, storage)) };
        let stored = self.without_truncation(stored, storage);
        node.inputs.push(stored);
        if let Op::Store(_, barriers) = &mut node.op {
            let pre = barriers.pre && !self.memory.holds_zero(address);
            *barriers = Barriers { pre, post: barriers.post && !self.is_null(stored) && stored != address.base };
        }
        known.filter(|&value| value == stored)
    }

    /// Moves a constant index, or a constant term of the index, into the offset.
    fn fold_index(&self, access: &mut Access, index: Value, inputs: &mut Inputs) {
        const SMALL: Range = Range::new(-(1 << 20), 1 << 20);
        let (rest, constant) = match (self.graph.as_integer(index), self.graph.as_offset(index)) {
            (Some(constant), _) => (None, constant),
            (None, (rest, constant))
                if constant != 0 && self.graph[rest].op == Op::Phi && self.range(rest).low >= 0 =>
            {
                (Some(rest), constant)
            }
            // Sums of 64 bits wrap as addresses do.
            (None, (rest, constant)) if constant != 0 && self.graph[rest].ty == Type::I64 && access.shift == 0 => {
                (Some(rest), constant)
            }
            _ => return,
        };
        if Range::new(constant, constant).is_within(SMALL) && Range::new(0, access.offset.into()).is_within(SMALL) {
            access.offset += (constant as i32) << access.shift;
            inputs.truncate(1);
            inputs.extend(rest);
        }
    }

    /// A narrow store drops the upper bits by itself.
    fn without_truncation(&self, value: Value, storage: Storage) -> Value {
        let node = &self.graph[value];
        let kept_bytes = match node.op {
            Op::Convert(Conversion::ToByte) => 1,
            Op::Convert(Conversion::ToShort) => 2,
            Op::Binary(BinaryOp::And) => match self.graph.as_integer(node.inputs[1]) {
                Some(0xff) => 1,
                Some(0xffff) => 2,
                _ => 0,
            },
            _ => 0,
        };
        if kept_bytes >= 1 << storage.shift() { node.inputs[0] } else { value }
    }

    /// At a loop's header, forgets what the loop may overwrite. A field that it updates in place is carried round: it
    /// becomes a phi, whose second input is a load at the latch, which is sure to find the value that was stored.
    pub fn open_loop(&mut self, effects: &Effects, latch: Block) {
        let (header, mut carried) = (self.block(), self.memory.cells.clone());
        carried.retain(|(address, _)| effects.updates_only(address.base, address.access));
        self.memory.forget(effects);
        for (address, first) in carried {
            let ty = self.graph[first].ty;
            let next = self.graph.insert(latch, Node::new(Op::Load(address.access), ty, &[address.base]));
            self.memory.cells.push((address, self.graph.add_phi(header, ty, &[first, next])));
        }
    }

    /// Notes what a field of an object is known to hold.
    pub fn note_contents(&mut self, access: Access, object: Value, value: Value) {
        push_within(&mut self.memory.cells, CELL_LIMIT, (Address::new(access, &[object]), value));
    }

    /// Notes that a reference flows into a phi, under whose name it may be written to.
    pub fn note_alias(&mut self, object: Value) {
        self.memory.alias(object);
    }
}
