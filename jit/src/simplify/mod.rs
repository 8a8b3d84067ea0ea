//! Simplification as nodes are added: constant folding, value numbering, load elimination, and the
//! removal of checks that dominating ones imply.
//!
//! The graph builder adds every node through a [`Simplifier`], and a pass later feeds the finished
//! graph through a new one. Both visit blocks in reverse post-order. Whatever is learned is tagged
//! with the block in which it was learned, and holds wherever that block dominates.

mod arithmetic;
mod conditions;
mod division;
mod facts;
mod memory;
mod range;
mod scope;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

pub use conditions::Decision;
pub use facts::Fact;
pub use range::Range;

use crate::analysis::Effects;
use crate::ir::{BinaryOp, Block, Constant, Conversion, Graph, Inputs, Node, Op, Type, Value, VectorOp};
use facts::Facts;
use memory::Memory;
use scope::Scope;

pub struct Simplifier<'g> {
    pub graph: &'g mut Graph,
    scope: Scope,
    numbered: FxHashMap<(Op, Type, Inputs), (Value, Block)>,
    facts: Facts,
    memory: Memory,
    /// What was known of memory when each block was left.
    memory_after: SecondaryMap<Block, Memory>,
}

impl<'g> Simplifier<'g> {
    /// Starts in the graph's entry block.
    pub fn new(graph: &'g mut Graph) -> Simplifier<'g> {
        Simplifier {
            scope: Scope::new(graph.entry()),
            numbered: FxHashMap::with_capacity_and_hasher(graph.nodes.len() / 2 + 32, Default::default()),
            graph,
            facts: Facts::default(),
            memory: Memory::default(),
            memory_after: SecondaryMap::new(),
        }
    }

    /// The block to which nodes are added.
    pub fn block(&self) -> Block {
        self.scope.current()
    }

    pub fn has_entered(&self, block: Block) -> bool {
        self.scope.has_entered(block)
    }

    /// Moves to a block whose forward predecessors are complete, or back to one that is unfinished.
    pub fn enter(&mut self, block: Block) {
        let previous = self.block();
        self.memory_after[previous] = std::mem::take(&mut self.memory);
        if self.scope.has_entered(block) {
            self.scope.resume(block);
            self.memory = std::mem::take(&mut self.memory_after[block]);
            return;
        }
        let mut predecessors = self.graph[block].predecessors.clone();
        predecessors.retain(|predecessor| self.scope.has_entered(*predecessor));
        self.scope.enter(block, &predecessors);
        let first = predecessors[0];
        self.memory = match self.graph[first].successors.len() {
            1 => std::mem::take(&mut self.memory_after[first]),
            _ => self.memory_after[first].clone(),
        };
        if predecessors.len() > 1 {
            let others: smallvec::SmallVec<[_; 4]> =
                predecessors[1..].iter().map(|&other| &self.memory_after[other]).collect();
            self.memory.merge(&others, self.graph, block);
        }

        if let Some(test) = self.graph.test_into(block) {
            self.learn(test);
        }
    }

    /// At the header of a loop that is yet to be built.
    pub fn forget_memory(&mut self) {
        self.memory.forget(&Effects::everything());
    }

    /// Adds a node to the current block, unless some value already does its work. The result of a
    /// node that gives no value means nothing.
    pub fn add(&mut self, node: Node) -> Value {
        self.add_as(node, None)
    }

    /// As [`Simplifier::add`], for a node that has an identity already.
    pub fn add_again(&mut self, value: Value, inputs: Inputs) -> Value {
        let Node { op, ty, state, on_throw, .. } = self.graph[value];
        self.add_as(Node { op, ty, inputs, state, on_throw }, Some(value))
    }

    fn add_as(&mut self, mut node: Node, identity: Option<Value>) -> Value {
        if let Some(simpler) = self.simplify(&mut node) {
            return simpler;
        }
        let key = node.op.is_pure().then(|| (node.op, node.ty, node.inputs.clone()));
        if let Some(&(equal, home)) = key.as_ref().and_then(|key| self.numbered.get(key))
            && self.scope.holds(home)
        {
            return equal;
        }
        let value = match identity {
            Some(value) => {
                self.graph[value] = node;
                value
            }
            None => self.graph.nodes.push(node),
        };
        let block = self.block();
        self.graph[block].nodes.push(value);
        self.numbered.extend(key.map(|key| (key, (value, block))));
        self.memory.record(self.graph, value);
        self.derive_facts(value);
        value
    }

    /// A value that makes the node needless. Failing that, it may still normalize the node.
    fn simplify(&mut self, node: &mut Node) -> Option<Value> {
        let input = node.inputs.first().copied();
        match node.op {
            Op::Vector(VectorOp::FromBooleans) => {
                let booleans = &self.graph[input?];
                let mask = (booleans.op == Op::Vector(VectorOp::ToBooleans)).then(|| booleans.inputs[0]);
                mask.filter(|&mask| self.graph[mask].ty == node.ty)
            }
            _ if matches!(node.ty, Type::Vector(_)) => None,
            Op::Binary(op) => self.simplify_binary(op, node),
            Op::Unary(op) => self.simplify_unary(op, input?),
            Op::Convert(conversion) => self.simplify_conversion(conversion, node.ty, input?),
            Op::Compare(_) | Op::Select(_) | Op::Guard(..) => self.simplify_conditional(node),
            Op::Order { .. } => {
                let [a, b] = [0, 1].map(|index| self.graph.as_integer(node.inputs[index]));
                Some(self.int(a?.cmp(&b?) as i32))
            }
            Op::ClassOf => self.exact_class(input?).map(|class| self.graph.constant(Constant::Class(class))),
            Op::IsSubtype => self.simplify_subtype_test(node),
            Op::ClassAddress => {
                self.graph.as_class(input?).map(|class| self.graph.constant(Constant::ClassAddress(class)))
            }
            Op::ArrayLength => {
                let array = &self.graph[input?];
                matches!(array.op, Op::NewArray(_)).then(|| array.inputs[1])
            }
            Op::Load(_) | Op::Store(..) => self.simplify_access(node),
            _ => None,
        }
    }

    pub fn int(&mut self, integer: i32) -> Value {
        self.graph.constant(Constant::I32(integer))
    }

    pub fn long(&mut self, integer: i64) -> Value {
        self.graph.constant(Constant::I64(integer))
    }

    pub fn null(&mut self) -> Value {
        self.graph.constant(Constant::Null)
    }

    pub fn op(&mut self, op: Op, ty: Type, inputs: &[Value]) -> Value {
        self.add(Node::new(op, ty, inputs))
    }

    pub fn binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        self.op(Op::Binary(op), self.graph[a].ty, &[a, b])
    }

    /// An integer operation whose second operand is a constant.
    pub fn binary_with(&mut self, op: BinaryOp, a: Value, b: i64) -> Value {
        let b = self.graph.integer(if arithmetic::is_shift(op) { Type::I32 } else { self.graph[a].ty }, b);
        self.binary(op, a, b)
    }

    /// Java's cast between numeric types.
    pub fn cast(&mut self, value: Value, to: Type) -> Value {
        self.op(Op::Convert(Conversion::Numeric), to, &[value])
    }
}
