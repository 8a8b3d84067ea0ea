//! Comparisons, as branches and guards make them.

use super::{Block, Graph, Op, Type, Value};

/// A relation between `[a, b]` of one type. References have only `Eq` and `Ne`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Condition {
    Eq,
    /// On floats, true if either is NaN.
    Ne,
    /// Signed. On floats this and the next three are false if either is NaN.
    Lt,
    Le,
    Gt,
    Ge,
    /// Unsigned. On floats this and the next three are *true* if either is NaN.
    Below,
    BelowEq,
    Above,
    AboveEq,
}

impl Condition {
    /// The condition that holds exactly when this one does not, for operands of type `ty`.
    pub fn negated(self, ty: Type) -> Condition {
        use Condition::*;
        let (on_integers, on_floats) = match self {
            Eq => (Ne, Ne),
            Ne => (Eq, Eq),
            Lt => (Ge, AboveEq),
            Le => (Gt, Above),
            Gt => (Le, BelowEq),
            Ge => (Lt, Below),
            Below => (AboveEq, Ge),
            BelowEq => (Above, Gt),
            Above => (BelowEq, Le),
            AboveEq => (Below, Lt),
        };
        if ty.is_float() { on_floats } else { on_integers }
    }

    /// The same relation with its operands exchanged.
    pub fn swapped(self) -> Condition {
        use Condition::*;
        match self {
            Eq | Ne => self,
            Lt => Gt,
            Le => Ge,
            Gt => Lt,
            Ge => Le,
            Below => Above,
            BelowEq => AboveEq,
            Above => Below,
            AboveEq => BelowEq,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Test {
    pub condition: Condition,
    pub a: Value,
    pub b: Value,
}

impl Test {
    pub fn new(condition: Condition, a: Value, b: Value) -> Test {
        Test { condition, a, b }
    }

    pub fn negated(self, graph: &Graph) -> Test {
        Test { condition: self.condition.negated(graph[self.a].ty), ..self }
    }

    pub fn swapped(self) -> Test {
        Test::new(self.condition.swapped(), self.b, self.a)
    }
}

impl Graph {
    /// What holds on entering a block to which only a branch leads.
    pub fn test_into(&self, block: Block) -> Option<Test> {
        let [from] = self[block].predecessors[..] else { return None };
        let branch = &self[self[from].terminator()];
        let Op::Branch(condition) = branch.op else { return None };
        let test = Test::new(condition, branch.inputs[0], branch.inputs[1]);
        Some(if self[from].successors[0] == block { test } else { test.negated(self) })
    }
}
