//! Changing a graph: edges, blocks, and the replacement of one value by another.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;

use super::{BinaryOp, Block, BlockData, Constant, Conversion, Graph, Node, Op, StateId, Storage, Type, Value};

/// Values that stand in for others. A pass gathers them, and applies them all at its end.
#[derive(Default)]
pub struct Replacements(SecondaryMap<Value, PackedOption<Value>>);

impl Replacements {
    pub fn insert(&mut self, old: Value, new: Value) {
        debug_assert!(self.resolve(new) != old);
        self.0[old] = new.into();
    }

    pub fn resolve(&self, mut value: Value) -> Value {
        while let Some(new) = self.0[value].expand() {
            value = new;
        }
        value
    }

    /// Rewrites every use in the graph.
    pub fn apply(&self, graph: &mut Graph) {
        if self.0.is_empty() {
            return;
        }
        for &block in &graph.order {
            for value in graph.blocks[block].values() {
                graph.nodes[value].inputs.iter_mut().for_each(|input| *input = self.resolve(*input));
            }
        }
        for state in graph.states.values_mut() {
            state.values_mut().for_each(|value| *value = self.resolve(*value));
        }
    }
}

impl Graph {
    /// Frequencies below this make a block cold.
    pub const COLD_FREQUENCY: f32 = 0.002;

    pub fn new_block(&mut self, frequency: f32) -> Block {
        self.blocks.push(BlockData { frequency, cold: frequency < Graph::COLD_FREQUENCY, ..BlockData::default() })
    }

    /// An `I32` or `I64` constant, wrapped to its type.
    pub fn integer(&mut self, ty: Type, integer: i64) -> Value {
        self.constant(if ty == Type::I32 { Constant::I32(integer as i32) } else { Constant::I64(integer) })
    }

    pub fn zero(&mut self, ty: Type) -> Value {
        match ty {
            Type::F32 => self.constant(Constant::F32(0)),
            Type::F64 => self.constant(Constant::F64(0)),
            Type::Ref => self.constant(Constant::Null),
            Type::Vector(lanes) => self.constant(Constant::Zeros(lanes)),
            _ => self.integer(ty, 0),
        }
    }

    /// The node that cuts an `I32` down to what a load gives after it is stored, if the storage is narrow.
    pub fn truncation(&mut self, value: Value, storage: Storage) -> Option<Node> {
        let converted = |conversion| Node::new(Op::Convert(conversion), Type::I32, &[value]);
        let mut masked =
            |mask| Node::new(Op::Binary(BinaryOp::And), Type::I32, &[value, self.integer(Type::I32, mask)]);
        match storage {
            Storage::I8 => Some(converted(Conversion::ToByte)),
            Storage::I16 => Some(converted(Conversion::ToShort)),
            Storage::U8 => Some(masked(u8::MAX.into())),
            Storage::U16 => Some(masked(u16::MAX.into())),
            _ => None,
        }
    }

    /// Adds a node to a block that has no terminator yet.
    pub fn append(&mut self, block: Block, node: Node) -> Value {
        let value = self.nodes.push(node);
        self[block].nodes.push(value);
        value
    }

    /// Adds a node just before a block's terminator.
    pub fn insert(&mut self, block: Block, node: Node) -> Value {
        let value = self.nodes.push(node);
        self.place(block, value);
        value
    }

    /// Puts an existing node just before a block's terminator.
    pub fn place(&mut self, block: Block, value: Value) {
        let nodes = &mut self[block].nodes;
        nodes.insert(nodes.len() - 1, value);
    }

    pub fn add_phi(&mut self, block: Block, ty: Type, inputs: &[Value]) -> Value {
        let phi = self.nodes.push(Node::new(Op::Phi, ty, inputs));
        self[block].phis.push(phi);
        phi
    }

    /// Ends a block. The inputs of its successors' phis are the caller's to add.
    pub fn terminate(&mut self, block: Block, op: Op, inputs: &[Value], successors: &[Block]) -> Value {
        for &successor in successors {
            self[successor].predecessors.push(block);
        }
        self[block].successors = successors.into();
        self.append(block, Node::new(op, Type::Void, inputs))
    }

    pub fn goto(&mut self, from: Block, to: Block) {
        self.terminate(from, Op::Goto, &[], &[to]);
    }

    /// Takes `from` off the predecessors of `to`, with its input to each phi.
    pub fn remove_predecessor(&mut self, to: Block, from: Block) {
        let index = self[to].predecessor_index(from);
        self[to].predecessors.remove(index);
        for &phi in &self.blocks[to].phis {
            self.nodes[phi].inputs.remove(index);
        }
    }

    pub fn replace_predecessor(&mut self, block: Block, old: Block, new: Block) {
        let index = self[block].predecessor_index(old);
        self[block].predecessors[index] = new;
    }

    /// Turns a block's terminator into a jump to one of its successors.
    pub fn keep_only_successor(&mut self, block: Block, kept: Block) {
        for successor in std::mem::replace(&mut self[block].successors, [kept][..].into()) {
            if successor != kept {
                self.remove_predecessor(successor, block);
            }
        }
        let terminator = self[block].terminator();
        self[terminator] = Node::new(Op::Goto, Type::Void, &[]);
    }

    /// A state like `state` with its values mapped. Frames that do not change are shared.
    pub fn map_state(&mut self, state: StateId, map: &impl Fn(Value) -> Value) -> StateId {
        let caller = self.states[state].caller.map(|caller| self.map_state(caller, map));
        let frame = &self.states[state];
        if caller == frame.caller && frame.values().all(|value| map(value) == value) {
            return state;
        }
        let mut frame = frame.clone();
        frame.caller = caller;
        frame.values_mut().for_each(|value| *value = map(*value));
        self.states.push(frame)
    }

    /// Recomputes [`Graph::order`], and cuts the edges from blocks that are no longer reached.
    pub fn reorder(&mut self) {
        let mut reached = SecondaryMap::<Block, bool>::with_capacity(self.blocks.len());
        let mut order = Vec::with_capacity(self.blocks.len());
        let mut path = vec![(self.entry(), 0)];
        reached[self.entry()] = true;
        while let Some((block, visited)) = path.last_mut() {
            let successors = &self[*block].successors;
            // The successor that is visited last follows its block: let that be the likelier of two.
            let is_second_likelier = matches!(successors[..], [a, b] if self[b].frequency > self[a].frequency);
            if *visited == successors.len() {
                order.push(*block);
                path.pop();
                continue;
            }
            let next = successors[if is_second_likelier { *visited } else { successors.len() - 1 - *visited }];
            *visited += 1;
            if !std::mem::replace(&mut reached[next], true) {
                path.push((next, 0));
            }
        }
        order.reverse();
        for &block in &order {
            while let Some(&dead) = self[block].predecessors.iter().find(|&&predecessor| !reached[predecessor]) {
                self.remove_predecessor(block, dead);
            }
        }
        self.order = order;
    }
}
