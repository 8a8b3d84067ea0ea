//! Deciding comparisons from what is known, and learning from those that hold.

use super::{Range, Simplifier};
use crate::ir::{BinaryOp, ClassRef, Condition, Constant, Conversion, Node, Op, Reference, Test, Type, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Decision {
    Known(bool),
    /// The same test, in its simplest form.
    Open(Test),
}

/// The five ways in which two integers can compare, signed and unsigned together, as bits of a set.
mod outcome {
    pub const EQUAL: u8 = 1;
    pub const LESS_BELOW: u8 = 2;
    pub const LESS_ABOVE: u8 = 4;
    pub const GREATER_BELOW: u8 = 8;
    pub const GREATER_ABOVE: u8 = 16;
    pub const LESS: u8 = LESS_BELOW | LESS_ABOVE;
    pub const GREATER: u8 = GREATER_BELOW | GREATER_ABOVE;
    pub const BELOW: u8 = LESS_BELOW | GREATER_BELOW;
    pub const ABOVE: u8 = LESS_ABOVE | GREATER_ABOVE;
    pub const ANY: u8 = EQUAL | LESS | GREATER;
}

impl Test {
    /// The form under which relations are filed.
    fn ordered(self) -> Test {
        if self.a <= self.b { self } else { self.swapped() }
    }

    /// The outcomes for which it holds.
    fn outcomes(self) -> u8 {
        use outcome::*;
        match self.condition {
            Condition::Eq => EQUAL,
            Condition::Ne => LESS | GREATER,
            Condition::Lt => LESS,
            Condition::Le => LESS | EQUAL,
            Condition::Gt => GREATER,
            Condition::Ge => GREATER | EQUAL,
            Condition::Below => BELOW,
            Condition::BelowEq => BELOW | EQUAL,
            Condition::Above => ABOVE,
            Condition::AboveEq => ABOVE | EQUAL,
        }
    }
}

impl Simplifier<'_> {
    pub fn decide(&mut self, test: Test) -> Decision {
        let test = self.normalize(test);
        if self.graph[test.a].ty.is_float() {
            return self.decide_floats(test).map_or(Decision::Open(test), Decision::Known);
        }
        let ordered = test.ordered();
        let possible = self.possible_outcomes(ordered.a, ordered.b);
        match (possible & ordered.outcomes() != 0, possible & !ordered.outcomes() != 0) {
            (true, true) => Decision::Open(test),
            (may_hold, _) => Decision::Known(may_hold),
        }
    }

    /// Puts a constant on the right, and looks through operations that only relay a comparison.
    fn normalize(&mut self, test: Test) -> Test {
        let test = if self.graph.as_constant(test.a).is_some() { test.swapped() } else { test };
        let (left, constant) = (&self.graph[test.a], self.graph.as_integer(test.b));
        let is_equality = matches!(test.condition, Condition::Eq | Condition::Ne);
        let is_signed =
            is_equality || matches!(test.condition, Condition::Lt | Condition::Le | Condition::Gt | Condition::Ge);
        let inner = match (left.op, constant) {
            (Op::Compare(condition), Some(bit @ (0 | 1))) if is_equality && self.may_compare_again(test.a) => {
                let inner = Test::new(condition, left.inputs[0], left.inputs[1]);
                if (test.condition == Condition::Eq) == (bit == 1) { inner } else { inner.negated(self.graph) }
            }
            (Op::Order { unordered }, Some(0)) if is_signed => {
                let is_float = self.graph[left.inputs[0]].ty.is_float();
                let condition = match test.condition {
                    Condition::Lt if is_float && unordered < 0 => Condition::Below,
                    Condition::Le if is_float && unordered < 0 => Condition::BelowEq,
                    Condition::Gt if is_float && unordered > 0 => Condition::Above,
                    Condition::Ge if is_float && unordered > 0 => Condition::AboveEq,
                    condition => condition,
                };
                Test::new(condition, left.inputs[0], left.inputs[1])
            }
            // The library compares unsigned numbers by flipping their top bits.
            (Op::Binary(BinaryOp::Add), _)
                if let [Some(a), Some(b)] = [test.a, test.b].map(|it| self.unflipped(it)) =>
            {
                let condition = match test.condition {
                    Condition::Lt => Condition::Below,
                    Condition::Le => Condition::BelowEq,
                    Condition::Gt => Condition::Above,
                    Condition::Ge => Condition::AboveEq,
                    _ => return test,
                };
                Test::new(condition, a, b)
            }
            // Sign extension keeps both the signed and the unsigned order.
            (Op::Convert(Conversion::Numeric), _) => match (self.narrow(test.a), self.narrow(test.b)) {
                (Some(a), Some(b)) => Test::new(test.condition, a, b),
                _ => return test,
            },
            _ => return test,
        };
        self.normalize(inner)
    }

    /// Comparing references again after a pause would keep alive an object that the program has dropped, or a referent
    /// that `refersTo` has loaded without telling the collector. A poll may yet come in front of a long leaf.
    fn may_compare_again(&self, comparison: Value) -> bool {
        const NEARBY: usize = 32;
        let recent = self.graph[self.block()].nodes.iter().rev().take(NEARBY);
        self.graph[self.graph[comparison].inputs[0]].ty != Type::Ref
            || recent
                .take_while(|&&node| !self.graph[node].op.is_safepoint() && !self.graph[node].op.is_long())
                .any(|&node| node == comparison)
    }

    /// The integer to which this one adds the least of its type.
    fn unflipped(&self, value: Value) -> Option<Value> {
        let (base, offset) = self.graph.as_offset(value);
        (offset == Range::of(self.graph[value].ty).low).then_some(base)
    }

    /// The `I32` of which this `I64` is the sign extension.
    pub(super) fn narrow(&mut self, value: Value) -> Option<Value> {
        let node = &self.graph[value];
        match node.op {
            Op::Constant(Constant::I64(integer)) => Some(self.int(integer.try_into().ok()?)),
            Op::Convert(Conversion::Numeric) if node.ty == Type::I64 => {
                Some(node.inputs[0]).filter(|&input| self.graph[input].ty == Type::I32)
            }
            _ => None,
        }
    }

    fn decide_floats(&self, test: Test) -> Option<bool> {
        use Condition::*;
        use std::cmp::Ordering;
        Some(match self.as_float(test.a)?.partial_cmp(&self.as_float(test.b)?) {
            None => matches!(test.condition, Ne | Below | BelowEq | Above | AboveEq),
            Some(Ordering::Less) => matches!(test.condition, Ne | Lt | Le | Below | BelowEq),
            Some(Ordering::Equal) => matches!(test.condition, Eq | Le | Ge | BelowEq | AboveEq),
            Some(Ordering::Greater) => matches!(test.condition, Ne | Gt | Ge | Above | AboveEq),
        })
    }

    fn possible_outcomes(&self, a: Value, b: Value) -> u8 {
        use outcome::*;
        if a == b {
            return EQUAL;
        }
        let learned = self.facts.relations.get(&(a, b)).into_iter().flatten().rev().take(8);
        let mut possible = learned.filter(|(block, _)| self.scope.holds(*block)).fold(ANY, |all, (_, set)| all & set);
        if self.differ(a, b) || self.differ(b, a) {
            possible &= !EQUAL;
        }
        if self.graph[a].ty == Type::Ref {
            return possible;
        }
        let (x, y) = (self.range(a), self.range(b));
        let impossible = [
            (x.high < y.low || y.high < x.low, EQUAL),
            (x.low >= y.high || self.is_less(b, a), LESS),
            (x.high <= y.low || self.is_less(a, b), GREATER),
            // The signed and unsigned orders disagree exactly when the signs differ.
            (x.low >= 0 || y.high < 0, LESS_ABOVE),
            (y.low >= 0 || x.high < 0, GREATER_BELOW),
            (x.high < 0 && y.low >= 0, LESS_BELOW),
            (y.high < 0 && x.low >= 0, GREATER_ABOVE),
            (self.is_index_into(a, b), !LESS_BELOW),
            (self.is_index_into(b, a), !GREATER_ABOVE),
        ];
        impossible.iter().filter(|(holds, _)| *holds).fold(possible, |possible, (_, outcomes)| possible & !outcomes)
    }

    /// Whether two different values, references or class ids, are known to be unequal.
    fn differ(&self, a: Value, b: Value) -> bool {
        let (left, right) = (&self.graph[a], &self.graph[b]);
        match (left.op, right.op) {
            (Op::Constant(_), Op::Constant(_)) => true,
            (_, Op::Constant(Constant::Null)) => self.reference(a).non_null,
            (Op::New(_) | Op::NewArray(_), Op::New(_) | Op::NewArray(_) | Op::Constant(_) | Op::Parameter(_)) => true,
            (Op::ClassOf, Op::Constant(Constant::Class(class))) => {
                self.reference(left.inputs[0]).class.is_some_and(|bound| !class.is_subtype_of(&bound))
            }
            _ => self.is_less(a, b),
        }
    }

    /// Whether `a` is `b` less a positive constant, without overflow.
    fn is_less(&self, a: Value, b: Value) -> bool {
        let (base, offset) = self.graph.as_offset(a);
        base == b && offset < 0 && self.range(b).low.checked_add(offset) >= Some(Range::of(self.graph[b].ty).low)
    }

    /// Whether `index` has the form `x & (length - 1)` or `x % length`, and so lies in `0..length`.
    fn is_index_into(&self, index: Value, length: Value) -> bool {
        let node = &self.graph[index];
        match node.op {
            Op::Binary(BinaryOp::And) => {
                node.inputs.iter().any(|&mask| self.graph.as_offset(mask) == (length, -1)) && self.range(length).low > 0
            }
            Op::Binary(BinaryOp::Rem) => {
                node.inputs[1] == length && self.range(node.inputs[0]).low >= 0 && self.range(length).low >= 0
            }
            _ => false,
        }
    }

    /// Records that a test holds from here on.
    pub fn learn(&mut self, test: Test) {
        let ty = self.graph[test.a].ty;
        if ty.is_float() {
            return;
        }
        if ty == Type::Ref && test.condition == Condition::Ne && self.is_null(test.b) {
            return self.refine_reference(test.a, Reference::NON_NULL);
        }
        if self.graph.as_integer(test.b).is_none()
            || !matches!(test.condition, Condition::Lt | Condition::Le | Condition::Gt | Condition::Ge)
        {
            let (ordered, block) = (test.ordered(), self.block());
            self.facts.relations.entry((ordered.a, ordered.b)).or_default().push((block, ordered.outcomes()));
        }
        if ty.is_integer() {
            self.narrow_range(test);
            self.narrow_range(test.swapped());
            self.learn_class(test);
        }
    }

    fn narrow_range(&mut self, test: Test) {
        let (own, other) = (self.range(test.a), self.range(test.b));
        let range = match test.condition {
            Condition::Eq => other,
            Condition::Ne if other == Range::new(own.low, own.low) => Range::new(own.low.saturating_add(1), own.high),
            Condition::Ne if other == Range::new(own.high, own.high) => Range::new(own.low, own.high.saturating_sub(1)),
            Condition::Lt => Range::new(own.low, other.high.saturating_sub(1)),
            Condition::Le => Range::new(own.low, other.high),
            Condition::Gt => Range::new(other.low.saturating_add(1), own.high),
            Condition::Ge => Range::new(other.low, own.high),
            Condition::Below if other.low >= 0 => Range::new(0, other.high - 1),
            Condition::BelowEq if other.low >= 0 => Range::new(0, other.high),
            Condition::Above if own.low >= 0 => Range::new(other.low.max(0).saturating_add(1), own.high),
            _ => return,
        };
        self.refine_range(test.a, range);
    }

    fn learn_class(&mut self, test: Test) {
        let node = &self.graph[test.a];
        let (class_id, reference) = match (node.op, test.condition, self.graph.as_constant(test.b)) {
            (Op::ClassOf, Condition::Eq, Some(Constant::Class(class))) => (test.a, Reference::exactly(class)),
            (Op::IsSubtype, Condition::Ne, Some(Constant::I32(0))) => match self.graph.as_class(node.inputs[1]) {
                Some(class) => (node.inputs[0], Reference::instance_of(class)),
                None => return,
            },
            _ => return,
        };
        if self.graph[class_id].op == Op::ClassOf {
            self.refine_reference(self.graph[class_id].inputs[0], reference);
        }
    }

    /// Whether the object, unless it is null, is an instance of the class.
    pub fn is_instance(&self, object: Value, class: ClassRef) -> Option<bool> {
        if class.super_class.is_none() && !class.is_interface() && !class.is_primitive() {
            return Some(true);
        }
        let reference = self.reference(object);
        let bound = reference.class?;
        let is_plain = |class: ClassRef| !class.is_interface() && !class.is_array();
        if bound.is_subtype_of(&class) {
            Some(true)
        } else if reference.exact || (is_plain(bound) && is_plain(class) && !class.is_subtype_of(&bound)) {
            Some(false)
        } else {
            None
        }
    }

    pub(super) fn simplify_subtype_test(&mut self, node: &Node) -> Option<Value> {
        let (id, target) = (node.inputs[0], node.inputs[1]);
        let class = self.graph.as_class(target)?;
        let known = match self.graph[id].op {
            Op::Constant(Constant::Class(own)) => Some(own.is_subtype_of(&class)),
            Op::ClassOf => self.is_instance(self.graph[id].inputs[0], class),
            _ => None,
        };
        match known {
            Some(holds) => Some(self.int(holds.into())),
            None if Reference::instance_of(class).exact => {
                Some(self.op(Op::Compare(Condition::Eq), Type::I32, &[id, target]))
            }
            None => None,
        }
    }

    /// Simplifies a comparison, a selection or a guard.
    pub(super) fn simplify_conditional(&mut self, node: &mut Node) -> Option<Value> {
        let (Op::Compare(condition) | Op::Select(condition) | Op::Guard(condition, _)) = &mut node.op else {
            unreachable!("the node has a condition")
        };
        let holds = match self.decide(Test::new(*condition, node.inputs[0], node.inputs[1])) {
            Decision::Known(holds) => holds,
            Decision::Open(test) => {
                (*condition, node.inputs[0], node.inputs[1]) = (test.condition, test.a, test.b);
                return self.simplify_selection(node, test);
            }
        };
        match node.op {
            Op::Select(_) => Some(node.inputs[if holds { 2 } else { 3 }]),
            Op::Guard(..) if !holds => None,
            _ => Some(self.int(holds.into())),
        }
    }

    fn simplify_selection(&mut self, node: &Node, test: Test) -> Option<Value> {
        let [_, _, x, y] = node.inputs[..] else { return None };
        let test = match (self.graph.as_constant(x), self.graph.as_constant(y)) {
            _ if x == y => return Some(x),
            (Some(Constant::I32(1)), Some(Constant::I32(0))) => test,
            (Some(Constant::I32(0)), Some(Constant::I32(1))) => test.negated(self.graph),
            _ if node.ty.is_integer() && ([x, y] == [test.a, test.b] || [y, x] == [test.a, test.b]) => {
                let is_less = match test.condition {
                    Condition::Lt | Condition::Le => true,
                    Condition::Gt | Condition::Ge => false,
                    _ => return None,
                };
                return Some(self.binary(if is_less == (x == test.a) { BinaryOp::Min } else { BinaryOp::Max }, x, y));
            }
            _ => return None,
        };
        Some(self.op(Op::Compare(test.condition), Type::I32, &[test.a, test.b]))
    }
}
