//! Moves what gives the same result in every iteration out of a loop.
//!
//! A guard that is moved becomes a guess about the loop. A load is safe in front of the loop if every test of its
//! object has moved there too, since nothing else tells the builder what an object is. An index can be known to be in
//! range from many tests, so a load of an element gets a range check of its own.

use rustc_hash::FxHashSet;

use super::preheader::Preheader;
use crate::analysis::Effects;
use crate::ir::{Access, BinaryOp, Condition, Constant, Graph, Location, Op, Reason, Type, Value};

/// The share of the iterations in which a node must run to be moved.
const MIN_SHARE: f32 = 0.25;

struct Hoisting<'a, 'b> {
    before: &'a mut Preheader<'b>,
    effects: Effects,
    /// The objects that a test within the loop says something about.
    tested: FxHashSet<Value>,
    /// Whether any test of unchanging values has stayed within the loop.
    has_invariant_test: bool,
}

pub fn run(before: &mut Preheader) {
    let natural = before.natural;
    let effects = Effects::of_blocks(before.graph, &natural.blocks);
    let mut hoisting = Hoisting { before, effects, tested: FxHashSet::default(), has_invariant_test: false };
    for &block in &natural.blocks {
        let is_frequent = hoisting.before.runs_in(block, MIN_SHARE);
        let mut nodes = std::mem::take(&mut hoisting.before.graph[block].nodes);
        nodes.retain(|&value| {
            let is_invariant = hoisting.before.graph[value].inputs.iter().all(|&it| hoisting.before.is_invariant(it));
            let moves = is_invariant && is_frequent && hoisting.prepare(value, block == natural.header);
            if moves {
                hoisting.before.adopt(value);
            } else if matches!(hoisting.before.graph[value].op, Op::Guard(..) | Op::Branch(_) | Op::Switch(_)) {
                hoisting.has_invariant_test |= is_invariant;
                hoisting.tested.extend(tested_object(hoisting.before.graph, value));
            }
            !moves
        });
        hoisting.before.graph[block].nodes = nodes;
    }
}

/// The object whose class or nullness a test is about.
fn tested_object(graph: &Graph, test: Value) -> Option<Value> {
    let node = &graph[test];
    let subject = &graph[node.inputs[0]];
    match subject.op {
        Op::ClassOf => Some(subject.inputs[0]),
        Op::IsSubtype | Op::Compare(_) => tested_object(graph, node.inputs[0]),
        _ if subject.ty == Type::Ref => {
            Some(node.inputs[0]).filter(|_| graph.as_constant(node.inputs[1]) == Some(Constant::Null))
        }
        _ => None,
    }
}

impl Hoisting<'_, '_> {
    /// Makes a node whose inputs do not change ready to move, if it can.
    fn prepare(&mut self, value: Value, is_always_reached: bool) -> bool {
        use BinaryOp::*;
        let graph = &*self.before.graph;
        let node = &graph[value];
        let is_safe = |base: Value| {
            if graph[base].ty == Type::Ref { !self.tested.contains(&base) } else { !self.has_invariant_test }
        };
        match node.op {
            Op::Binary(Div | Rem | UnsignedDiv | UnsignedRem) => node.ty.is_float(),
            Op::ClassOf | Op::ArrayLength => is_safe(node.inputs[0]),
            Op::Load(access) if self.effects.may_change(access) || !is_safe(node.inputs[0]) => false,
            Op::Load(access) if matches!(access.location, Location::Element(_)) => self.check_element(value, access),
            Op::Load(access) => {
                node.inputs.len() == 1 && (access.location != Location::Immutable || !self.has_invariant_test)
            }
            Op::CallLeaf(_) => node.op.is_pure() && node.inputs.iter().all(|&input| graph[input].ty.is_float()),
            Op::Guard(condition, own) => {
                // One that the first iteration reaches would fail anyway.
                let Some(guess) = is_always_reached.then_some(own).or(self.before.guess(Reason::LoopPredicate)) else {
                    return false;
                };
                let state = self.before.state();
                let node = &mut self.before.graph[value];
                (node.op, node.state) = (Op::Guard(condition, guess), Some(state));
                true
            }
            op => op.is_pure(),
        }
    }

    fn check_element(&mut self, load: Value, access: Access) -> bool {
        let before = &mut *self.before;
        let (inputs, shift) = (before.graph[load].inputs.clone(), access.storage.shift());
        let is_plain = access.location == Location::Element(access.storage) && access.shift == shift;
        let Some(guess) = before.guess(Reason::LoopPredicate).filter(|_| is_plain) else { return false };
        let constant = i64::from(access.offset - heap::ARRAY_DATA_OFFSET as i32) >> shift;
        let index = match inputs.get(1) {
            None => before.graph.integer(Type::I32, constant),
            Some(&index) if constant == 0 && before.graph[index].ty == Type::I32 => index,
            Some(_) => return false,
        };
        let length = before.op(Op::ArrayLength, Type::I32, &inputs[..1]);
        before.guard(Condition::Below, index, length, guess);
        true
    }
}
