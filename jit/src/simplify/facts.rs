//! What is known of each value: the range of an integer, and the class and nullness of a reference.
//!
//! These are facts of values, not of memory, so no thread can change them. A class in one is retained.

use cranelift_entity::SecondaryMap;

use super::{Range, Simplifier};
use crate::ir::{
    Block, ClassRef, Constant, Conversion, Identity, Location, Node, Op, Reference, Storage, Test, UnaryOp, Value,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Fact {
    pub range: Range,
    pub reference: Reference,
}

/// For each value, a list of what has been learned, newest first. Each entry includes what the
/// older ones that held in its block say.
#[derive(Default)]
pub struct Facts {
    newest: SecondaryMap<Value, Option<u32>>,
    entries: Vec<Entry>,
    /// For pairs of integers or references, lower value first: the outcomes that comparing them may have.
    pub(super) relations: rustc_hash::FxHashMap<(Value, Value), Outcomes>,
}

type Outcomes = smallvec::SmallVec<[(Block, u8); 2]>;

struct Entry {
    fact: Fact,
    block: Block,
    older: Option<u32>,
}

/// How many entries a look-up reads, which keeps compile time linear.
const SEARCH_LIMIT: usize = 24;

impl Reference {
    pub const NON_NULL: Reference = Reference { non_null: true, class: None, exact: false };

    /// Null, or an instance of `class`.
    pub fn instance_of(class: ClassRef) -> Reference {
        Reference { non_null: false, class: Some(class), exact: class.is_leaf() }
    }

    pub fn exactly(class: ClassRef) -> Reference {
        Reference { non_null: true, class: Some(class), exact: true }
    }

    /// What follows if both hold.
    pub fn and(self, other: Reference) -> Reference {
        let is_other_better = match (self.class, other.class) {
            (_, None) => false,
            (None, _) => true,
            (Some(own), Some(new)) => {
                !self.exact
                    && (other.exact || new.is_subtype_of(&own) || (own.is_interface() && !own.is_subtype_of(&new)))
            }
        };
        Reference { non_null: self.non_null || other.non_null, ..if is_other_better { other } else { self } }
    }

    /// What follows if either holds.
    fn or(self, other: Reference) -> Reference {
        let class = self.class.zip(other.class).and_then(|(own, new)| {
            let mut ancestors = std::iter::successors(Some(own.0), |class| class.super_class);
            ancestors.find(|ancestor| new.is_subtype_of(ancestor)).map(Identity)
        });
        let exact = self.exact && other.exact && self.class == other.class;
        Reference { non_null: self.non_null && other.non_null, class, exact }
    }
}

impl Simplifier<'_> {
    pub fn fact(&self, value: Value) -> Fact {
        let entry = |index: Option<u32>| index.map(|index| &self.facts.entries[index as usize]);
        let entries = std::iter::successors(entry(self.facts.newest[value]), |newer| entry(newer.older));
        if let Some(entry) = entries.take(SEARCH_LIMIT).find(|entry| self.scope.holds(entry.block)) {
            return entry.fact;
        }
        let node = &self.graph[value];
        let range = self.graph.as_integer(value).map_or(Range::of(node.ty), |integer| Range::new(integer, integer));
        Fact { range, reference: self.graph.declared[value] }
    }

    pub fn range(&self, value: Value) -> Range {
        self.fact(value).range
    }

    pub fn reference(&self, value: Value) -> Reference {
        self.fact(value).reference
    }

    /// The class of the value, if it is known exactly. The value may still be null.
    pub fn exact_class(&self, value: Value) -> Option<ClassRef> {
        let reference = self.reference(value);
        reference.class.filter(|_| reference.exact)
    }

    pub fn is_null(&self, value: Value) -> bool {
        self.graph.as_constant(value) == Some(Constant::Null)
    }

    /// Records what holds from here on, wherever the current block dominates.
    pub fn refine(&mut self, value: Value, new: Fact) {
        let old = self.fact(value);
        let fact = Fact { range: old.range.intersection(new.range), reference: old.reference.and(new.reference) };
        if fact != old && !self.graph.is_floating(value) {
            let older = self.facts.newest[value].replace(self.facts.entries.len() as u32);
            self.facts.entries.push(Entry { fact, block: self.scope.current(), older });
        }
    }

    pub fn refine_range(&mut self, value: Value, range: Range) {
        self.refine(value, Fact { range, reference: Reference::default() });
    }

    pub fn refine_reference(&mut self, value: Value, reference: Reference) {
        self.refine(value, Fact { range: Range::LONG, reference });
    }

    /// What holds of a phi, given what holds of each input where it comes from.
    pub fn join(&self, inputs: impl IntoIterator<Item = (Value, Fact)>) -> Fact {
        let (mut range, mut reference, mut may_be_null) = (None::<Range>, None::<Reference>, false);
        for (value, fact) in inputs {
            range = Some(range.map_or(fact.range, |range| range.union(fact.range)));
            if self.is_null(value) {
                may_be_null = true;
            } else {
                reference = Some(reference.map_or(fact.reference, |reference| reference.or(fact.reference)));
            }
        }
        let mut reference = reference.unwrap_or_default();
        reference.non_null &= !may_be_null;
        Fact { range: range.unwrap_or(Range::LONG), reference }
    }

    /// Learns what a node that was just added implies.
    pub(super) fn derive_facts(&mut self, value: Value) {
        let Node { op, ty, ref inputs, .. } = self.graph[value];
        let range = match op {
            Op::Binary(op) if ty.is_integer() => Range::of_binary(op, ty, self.range(inputs[0]), self.range(inputs[1])),
            Op::Unary(UnaryOp::LeadingZeros | UnaryOp::TrailingZeros | UnaryOp::BitCount) => Range::new(0, 64),
            Op::Convert(Conversion::Numeric) if ty.is_integer() && self.graph[inputs[0]].ty.is_integer() => {
                Some(self.range(inputs[0])).filter(|range| range.is_within(Range::of(ty))).unwrap_or(Range::LONG)
            }
            Op::Convert(Conversion::ZeroExtend) => {
                Some(self.range(inputs[0])).filter(|range| range.low >= 0).unwrap_or(Range::new(0, u32::MAX.into()))
            }
            Op::Convert(Conversion::ToByte) => Range::of_storage(Storage::I8),
            Op::Convert(Conversion::ToShort) => Range::of_storage(Storage::I16),
            Op::Compare(_) | Op::IsSubtype => Range::BOOLEAN,
            Op::Order { .. } => Range::new(-1, 1),
            Op::ArrayLength => Range::LENGTH,
            Op::Load(access) if ty.is_integer() => Range::of_storage(access.storage),
            Op::Load(access) if access.location == Location::Element(Storage::Ref) => {
                if let Some(element) = self.reference(inputs[0]).class.and_then(|array| array.0.element) {
                    self.refine_reference(value, Reference::instance_of(Identity(element)));
                }
                return;
            }
            Op::Select(_) => {
                let fact = self.join(inputs[2..].iter().map(|&input| (input, self.fact(input))));
                return self.refine(value, fact);
            }
            Op::Guard(condition, _) => return self.learn(Test::new(condition, inputs[0], inputs[1])),
            Op::New(class) => return self.graph.declared[value] = Reference::exactly(class),
            Op::NewArray(_) => {
                let (class, length) = (inputs[0], inputs[1]);
                self.graph.declared[value] = match self.graph.as_class(class) {
                    Some(class) => Reference::exactly(class),
                    None => self.graph.declared[value].and(Reference::NON_NULL),
                };
                return self.refine_range(length, Range::LENGTH);
            }
            Op::TakeException => return self.graph.declared[value] = Reference::NON_NULL,
            _ => return,
        };
        self.refine_range(value, range);
    }
}
