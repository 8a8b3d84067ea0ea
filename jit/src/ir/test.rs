//! Comparisons, as branches and guards make them.

use super::{Block, Condition, Graph, Op, Value};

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
