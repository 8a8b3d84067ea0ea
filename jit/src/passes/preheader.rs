//! What the passes over loops share: knowing what a loop leaves unchanged, and adding code in front of it.

use cranelift_entity::EntitySet;

use crate::analysis::{Counted, Loop};
use crate::ir::{
    BinaryOp, Block, Condition, Conversion, Graph, Guess, Node, Op, Reason, StateId, Type, UnaryOp, Value,
};
use crate::optimize::Request;

pub struct Preheader<'a> {
    pub graph: &'a mut Graph,
    pub natural: &'a Loop,
    pub block: Block,
    request: &'a Request<'a>,
    /// The values that the loop defines.
    varying: EntitySet<Value>,
    state: Option<StateId>,
    bounds: Option<[Value; 2]>,
}

impl<'a> Preheader<'a> {
    pub fn new(graph: &'a mut Graph, natural: &'a Loop, request: &'a Request<'a>) -> Preheader<'a> {
        let mut varying = EntitySet::with_capacity(graph.nodes.len());
        varying.extend(natural.blocks.iter().flat_map(|&block| graph[block].values()));
        Preheader { block: natural.preheader(graph), graph, natural, request, varying, state: None, bounds: None }
    }

    pub fn is_invariant(&self, value: Value) -> bool {
        !self.varying.contains(value)
    }

    /// Whether the block runs in at least this share of the loop's iterations.
    pub fn runs_in(&self, block: Block, share: f32) -> bool {
        self.graph[block].frequency >= share * self.graph[self.natural.header].frequency
    }

    pub fn nodes(&self) -> impl Iterator<Item = &Node> {
        self.natural.blocks.iter().flat_map(|&block| self.graph[block].body()).map(|&value| &self.graph[value])
    }

    /// The loop's counter, if its limit does not change.
    pub fn counted(&self) -> Option<Counted> {
        self.natural.counted(self.graph).filter(|counted| self.is_invariant(counted.limit))
    }

    /// A guess about this loop, unless it has failed.
    pub fn guess(&self, reason: Reason) -> Option<Guess> {
        let frame = &self.graph.states[self.graph[self.natural.header].loop_state?];
        Some(Guess { method: frame.method, bci: frame.bci, reason }).filter(|&guess| !(self.request.has_failed)(guess))
    }

    /// The state in which the loop is about to start.
    pub fn state(&mut self) -> StateId {
        *self.state.get_or_insert_with(|| {
            let header = &self.graph[self.natural.header];
            let firsts: Vec<_> = header.phis.iter().map(|&phi| (phi, self.graph[phi].inputs[0])).collect();
            let first_value = |value| firsts.iter().find(|pair| pair.0 == value).map_or(value, |pair| pair.1);
            self.graph.map_state(header.loop_state.expect("the loop has its state"), &first_value)
        })
    }

    /// Takes in a node that has been taken out of the loop.
    pub fn adopt(&mut self, value: Value) {
        self.varying.remove(value);
        self.graph.place(self.block, value);
    }

    pub fn op(&mut self, op: Op, ty: Type, inputs: &[Value]) -> Value {
        self.graph.insert(self.block, Node::new(op, ty, inputs))
    }

    pub fn binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        self.op(Op::Binary(op), self.graph[a].ty, &[a, b])
    }

    pub fn binary_with(&mut self, op: BinaryOp, a: Value, b: i64) -> Value {
        let b = self.graph.integer(self.graph[a].ty, b);
        self.binary(op, a, b)
    }

    pub fn cast(&mut self, value: Value, to: Type) -> Value {
        self.op(Op::Convert(Conversion::Numeric), to, &[value])
    }

    pub fn guard(&mut self, condition: Condition, a: Value, b: Value, guess: Guess) {
        let node = Node::new(Op::Guard(condition, guess), Type::Void, &[a, b]).with_state(self.state());
        self.graph.insert(self.block, node);
    }

    pub fn guard_with(&mut self, condition: Condition, a: Value, b: i64, guess: Guess) {
        let b = self.graph.integer(self.graph[a].ty, b);
        self.guard(condition, a, b, guess);
    }

    /// The counter's first and last values, as `I64`s, guarding that it does not overflow on its way.
    pub fn bounds(&mut self, counted: &Counted, guess: Guess) -> [Value; 2] {
        if let Some(bounds) = self.bounds {
            return bounds;
        }
        let Counted { stride, lead, .. } = *counted;
        let (first, limit) = (self.cast(counted.first, Type::I64), self.cast(counted.limit, Type::I64));
        let farthest = self.binary_with(BinaryOp::Add, limit, counted.overshoot());
        let mut last = self.binary(if stride > 0 { BinaryOp::Max } else { BinaryOp::Min }, first, farthest);
        if stride.abs() > 1 {
            let (high, low) = if stride > 0 { (last, first) } else { (first, last) };
            let distance = self.binary(BinaryOp::Sub, high, low);
            let excess = self.binary_with(BinaryOp::Rem, distance, stride.abs());
            last = self.binary(if stride > 0 { BinaryOp::Sub } else { BinaryOp::Add }, last, excess);
        }
        let (low, high) = if stride > 0 { (first, last) } else { (last, first) };
        if lead < 0 || stride < 0 {
            self.guard_with(Condition::Ge, low, i64::from(i32::MIN) - lead.min(0), guess);
        }
        if lead > 0 || stride > 0 {
            self.guard_with(Condition::Le, high, i64::from(i32::MAX) - lead.max(0), guess);
        }
        *self.bounds.insert([first, last])
    }

    /// The constant by which an `I32` changes from one iteration to the next, wrapping.
    pub fn step(&self, value: Value) -> Option<i64> {
        self.step_within(value, 4)
    }

    fn step_within(&self, value: Value, depth: u32) -> Option<i64> {
        let node = &self.graph[value];
        let input = |index: usize| self.step_within(node.inputs[index], depth.checked_sub(1)?);
        let constant = || self.graph.as_integer(node.inputs[1]);
        let step = match node.op {
            _ if node.ty != Type::I32 => return None,
            _ if self.is_invariant(value) => 0,
            Op::Phi => self.natural.stride(self.graph, value)?,
            Op::Binary(BinaryOp::Add) => input(0)? + input(1)?,
            Op::Binary(BinaryOp::Sub) => input(0)? - input(1)?,
            Op::Binary(BinaryOp::Mul) => input(0)? * constant()?,
            Op::Binary(BinaryOp::Shl) => input(0)? << (constant()? & 31),
            Op::Unary(UnaryOp::Neg) => -input(0)?,
            _ => return None,
        };
        Some(step).filter(|step| step.abs() < 1 << 16)
    }
}
