//! Nodes, blocks and the graph that owns them.

use std::ops::{Index, IndexMut};

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{ClassRef, Constant, FrameState, MethodRef, Op, StateId, Type};

/// A node, and the value that it gives.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(u32);
entity_impl!(Value, "v");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Block(u32);
entity_impl!(Block, "b");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ObjectId(u32);
entity_impl!(ObjectId, "object");

pub type Inputs = SmallVec<[Value; 4]>;

/// What happens when a node throws.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnThrow {
    /// Leave the frame with the exception pending: nothing here handles it, and no monitor is held.
    Unwind,
    /// Record [`super::Reason::NoException`] as failed at the method and bci of the node's state,
    /// discard this code, and deoptimize, throwing there.
    Deoptimize,
    /// The node is a call, and its block ends in [`Op::Catch`].
    Catch,
}

#[derive(Clone)]
pub struct Node {
    pub op: Op,
    pub ty: Type,
    pub inputs: Inputs,
    /// Present if [`Op::needs_state`], and at first if [`Op::is_long`].
    pub state: Option<StateId>,
    /// Matters only if [`Op::may_throw`].
    pub on_throw: OnThrow,
}

#[derive(Clone, Default)]
pub struct BlockData {
    pub phis: Vec<Value>,
    /// The nodes in order; the last is the terminator.
    pub nodes: Vec<Value>,
    pub predecessors: SmallVec<[Block; 2]>,
    /// All different.
    pub successors: SmallVec<[Block; 2]>,
    /// How often it runs for each entry of the method, as an estimate.
    pub frequency: f32,
    /// It runs so rarely that it belongs out of line.
    pub cold: bool,
    /// For a loop's header that is yet to get its poll, the state there, in terms of its phis.
    pub loop_state: Option<StateId>,
    /// For the header of a loop that does not poll, how often it can run each time that the loop is entered.
    pub max_trips: Option<u32>,
}

/// A fact about the loaded classes that the code relies on. Whoever installs the code checks it
/// again, and invalidates the code when a new class breaks it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Assumption {
    /// No loaded class overrides this method of a class.
    NotOverridden(MethodRef),
    /// No loaded class extends this one.
    NoSubclass(ClassRef),
    /// Neither this class nor any loaded subclass has a finalizer.
    NoFinalizer(ClassRef),
    /// A mutable call site keeps its target.
    CallSiteUnchanged(vm::compiled::CallSiteVersion),
}

/// Something that the code must keep alive.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kept {
    Object(ObjectId),
    Class(ClassRef),
}

/// What is known of a reference.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Reference {
    pub non_null: bool,
    /// Unless it is null, it is an instance of this class.
    pub class: Option<ClassRef>,
    /// And of no subclass.
    pub exact: bool,
}

pub struct Graph {
    pub method: MethodRef,
    /// The loop header at which an on-stack replacement enters.
    pub osr_bci: Option<u32>,
    /// Whether the prologue must poll, as that of a method with calls does anyway.
    pub polls_on_entry: bool,
    pub nodes: PrimaryMap<Value, Node>,
    pub blocks: PrimaryMap<Block, BlockData>,
    /// The reachable blocks in reverse post-order, the entry first.
    pub order: Vec<Block>,
    pub states: PrimaryMap<StateId, FrameState>,
    /// The cases of each [`Op::Switch`], sorted by key: a key and the index of its successor.
    /// Every other key goes to the first successor.
    pub switches: Vec<Vec<(i32, u32)>>,
    /// The objects that [`Constant::Object`] names, all different. Not all are still used.
    pub objects: PrimaryMap<ObjectId, vm::Handle>,
    /// A class of the root group that is to keep each of those, and each class that a method handle leads to: one that is alive
    /// wherever the code uses it.
    pub keepers: FxHashMap<Kept, ClassRef>,
    /// What declarations say of references, wherever they stand.
    pub declared: SecondaryMap<Value, Reference>,
    pub assumptions: Vec<Assumption>,
    /// The methods inlined, with repeats.
    pub inlined: Vec<MethodRef>,
    /// Those whose work an intrinsic does.
    pub stood_in_for: Vec<MethodRef>,
    constants: FxHashMap<Constant, Value>,
}

impl Node {
    pub fn new(op: Op, ty: Type, inputs: &[Value]) -> Node {
        Node { op, ty, inputs: Inputs::from_slice(inputs), state: None, on_throw: OnThrow::Unwind }
    }

    pub fn with_state(self, state: StateId) -> Node {
        Node { state: Some(state), ..self }
    }
}

impl BlockData {
    pub fn terminator(&self) -> Value {
        *self.nodes.last().expect("a block ends in a terminator")
    }

    /// The phis, and then the nodes.
    pub fn values(&self) -> impl DoubleEndedIterator<Item = Value> {
        self.phis.iter().chain(&self.nodes).copied()
    }

    /// The nodes before the terminator.
    pub fn body(&self) -> &[Value] {
        &self.nodes[..self.nodes.len() - 1]
    }

    /// Which input of each phi comes from `predecessor`.
    pub fn predecessor_index(&self, predecessor: Block) -> usize {
        self.predecessors.iter().position(|&block| block == predecessor).expect("the edge exists")
    }
}

impl Graph {
    pub fn new(method: MethodRef, osr_bci: Option<u32>) -> Graph {
        Graph {
            method,
            osr_bci,
            polls_on_entry: false,
            nodes: PrimaryMap::with_capacity(256),
            blocks: PrimaryMap::with_capacity(32),
            order: Vec::new(),
            states: PrimaryMap::with_capacity(32),
            switches: Vec::new(),
            objects: PrimaryMap::new(),
            keepers: FxHashMap::default(),
            declared: SecondaryMap::new(),
            assumptions: Vec::new(),
            inlined: Vec::new(),
            stood_in_for: Vec::new(),
            constants: FxHashMap::default(),
        }
    }

    pub fn entry(&self) -> Block {
        Block(0)
    }

    /// Every value that stands in a reachable block, in order, after that block.
    pub fn placed(&self) -> impl Iterator<Item = (Block, Value)> {
        self.order.iter().flat_map(|&block| self[block].values().map(move |value| (block, value)))
    }

    /// The one node for a constant.
    pub fn constant(&mut self, constant: Constant) -> Value {
        let nodes = &mut self.nodes;
        *self
            .constants
            .entry(constant)
            .or_insert_with(|| nodes.push(Node::new(Op::Constant(constant), constant.ty(), &[])))
    }

    pub fn as_constant(&self, value: Value) -> Option<Constant> {
        match self[value].op {
            Op::Constant(constant) => Some(constant),
            _ => None,
        }
    }

    /// The value of an `I32` or `I64` constant.
    pub fn as_integer(&self, value: Value) -> Option<i64> {
        match self.as_constant(value)? {
            Constant::I32(integer) => Some(integer.into()),
            Constant::I64(integer) => Some(integer),
            _ => None,
        }
    }

    pub fn as_class(&self, value: Value) -> Option<ClassRef> {
        match self.as_constant(value)? {
            Constant::Class(class) => Some(class),
            _ => None,
        }
    }

    /// Whether the value belongs to no block.
    pub fn is_floating(&self, value: Value) -> bool {
        matches!(self[value].op, Op::Constant(_) | Op::Removed)
    }
}

impl Index<Value> for Graph {
    type Output = Node;

    fn index(&self, value: Value) -> &Node {
        &self.nodes[value]
    }
}

impl IndexMut<Value> for Graph {
    fn index_mut(&mut self, value: Value) -> &mut Node {
        &mut self.nodes[value]
    }
}

impl Index<Block> for Graph {
    type Output = BlockData;

    fn index(&self, block: Block) -> &BlockData {
        &self.blocks[block]
    }
}

impl IndexMut<Block> for Graph {
    fn index_mut(&mut self, block: Block) -> &mut BlockData {
        &mut self.blocks[block]
    }
}
