//! Moves what gives the same result in every iteration out of a loop.
//!
//! A guard that is moved becomes a guess about the loop. A load is safe in front of the loop if every test of its
//! object has moved there too, and every test for a class of arrays, which speaks for all their elements. Nothing else
//! says what an object is. An index can be known to be in range from many tests, so a load of an element gets a range
//! check of its own.
//!
//! A field that the loop itself updates is loaded once more in front, from where simplification carries it round.
//!
//! A loop that synchronizes, calls or asks whether a class is initialized may change any field, so no load leaves it
//! but a fixed one's. In any other loop the memory model lets a thread go on reading an old value. A moved reference is
//! in the frame's maps like any other, and `owners` keeps the class behind a moved id loaded.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::preheader::Preheader;
use crate::analysis::Effects;
use crate::ir::{Access, BinaryOp, Condition, Constant, Graph, Location, Op, Reason, Type, Value};

/// The share of the iterations in which a node must run to be moved.
const MIN_SHARE: f32 = 0.25;

struct Hoisting<'a, 'b> {
    before: &'a mut Preheader<'b>,
    effects: Effects,
    /// For each object, the tests within the loop that say something about it.
    tests: FxHashMap<Value, SmallVec<[Value; 2]>>,
    /// Whether any test of unchanging values has stayed within the loop.
    has_invariant_test: bool,
    /// Whether a test that has stayed asks if an unchanging object is an array of references.
    has_array_test: bool,
}

/// Whether it loaded such a field.
pub fn run(before: &mut Preheader) -> bool {
    let natural = before.natural;
    let effects = Effects::of_blocks(before.graph, &natural.blocks);
    let mut hoisting =
        Hoisting { before, effects, tests: FxHashMap::default(), has_invariant_test: false, has_array_test: false };
    let mut loads_updated_field = false;
    for &block in &natural.blocks {
        let is_frequent = hoisting.before.runs_in(block, MIN_SHARE);
        let mut nodes = std::mem::take(&mut hoisting.before.graph[block].nodes);
        nodes.retain(|&value| {
            let is_invariant = hoisting.before.graph[value].inputs.iter().all(|&it| hoisting.before.is_invariant(it));
            let moves = is_invariant && is_frequent && hoisting.prepare(value, block == natural.header);
            if moves {
                hoisting.before.adopt(value);
            } else if is_invariant && is_frequent && hoisting.is_updated_field(value) {
                hoisting.load_in_front(value);
                loads_updated_field = true;
            } else if matches!(hoisting.before.graph[value].op, Op::Guard(..) | Op::Branch(_) | Op::Switch(_)) {
                hoisting.note_test(value, is_invariant);
            }
            !moves
        });
        hoisting.before.graph[block].nodes = nodes;
    }
    loads_updated_field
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

/// Whether a test compares a class with one whose instances are arrays of references.
fn names_reference_arrays(graph: &Graph, test: Value) -> bool {
    graph[test].inputs.iter().any(|&input| match graph[input].op {
        Op::Constant(Constant::Class(class)) => class.element_type() == Some(vm::Type::Reference),
        Op::IsSubtype | Op::Compare(_) => names_reference_arrays(graph, input),
        _ => false,
    })
}

impl Hoisting<'_, '_> {
    /// Takes note of a test that stays within the loop.
    fn note_test(&mut self, test: Value, is_invariant: bool) {
        self.has_invariant_test |= is_invariant;
        if let Some(object) = tested_object(self.before.graph, test) {
            self.has_array_test |= self.before.is_invariant(object) && names_reference_arrays(self.before.graph, test);
            self.tests.entry(object).or_default().push(test);
        }
    }

    /// Whether what is known of the object here may not hold in front of the loop.
    fn is_tested(&self, object: Value) -> bool {
        self.has_array_test || self.tests.get(&object).is_some_and(|tests| !tests.is_empty())
    }

    fn load_in_front(&mut self, load: Value) {
        let graph = &mut *self.before.graph;
        let copy = graph.insert(self.before.block, graph[load].clone());
        graph.declared[copy] = graph.declared[load];
    }

    fn is_updated_field(&self, value: Value) -> bool {
        let node = &self.before.graph[value];
        matches!(node.op, Op::Load(access) if self.effects.updates_only(node.inputs[0], access))
            && !self.is_tested(node.inputs[0])
    }

    /// Makes a node whose inputs do not change ready to move, if it can.
    fn prepare(&mut self, value: Value, is_always_reached: bool) -> bool {
        use BinaryOp::*;
        let graph = &*self.before.graph;
        let node = &graph[value];
        let is_safe = |base: Value| {
            if graph[base].ty == Type::Ref { !self.is_tested(base) } else { !self.has_invariant_test }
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
                // The same guard on a rarer path is now needless.
                let (graph, inputs) = (&*self.before.graph, &self.before.graph[value].inputs);
                if let Some(tests) = self.tests.get_mut(&inputs[0]) {
                    tests.retain(|test| !matches!(graph[*test].op, Op::Guard(other, _) if other == condition && graph[*test].inputs == *inputs));
                }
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
