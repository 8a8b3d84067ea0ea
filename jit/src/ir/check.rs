//! Checks the invariants that [`super`] lists.

use cranelift_entity::SecondaryMap;

use super::{BinaryOp, Block, Graph, OnThrow, Op, Polling, StateId, Type, Value};
use crate::analysis::Dominators;

/// The first broken invariant, in words.
pub fn check(graph: &Graph) -> Result<(), String> {
    let mut checker = Checker { graph, dominators: Dominators::new(graph), places: SecondaryMap::new() };
    for &block in &graph.order {
        let phis = graph[block].phis.iter().map(|&phi| (phi, 0));
        for (value, position) in phis.chain(graph[block].nodes.iter().copied().zip(1..)) {
            if checker.places[value].replace((block, position)).is_some() {
                return Err(format!("{value} is placed twice"));
            }
        }
    }
    for &block in &graph.order {
        checker.edges(block).map_err(|problem| format!("{block}: {problem}"))?;
        for value in graph[block].values() {
            checker.node(value).map_err(|problem| format!("{block}: {}: {problem}", graph.node_text(value)))?;
        }
    }
    Polling::of(graph).check_loops()
}

struct Checker<'a> {
    graph: &'a Graph,
    dominators: Dominators,
    /// Each value's block and position in it; phis are at 0.
    places: SecondaryMap<Value, Option<(Block, usize)>>,
}

fn require(holds: bool, problem: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(problem.to_owned()) }
}

impl Checker<'_> {
    fn edges(&self, block: Block) -> Result<(), String> {
        let (graph, data) = (self.graph, &self.graph[block]);
        let terminator = graph[*data.nodes.last().ok_or("empty")?].op;
        let expected = match terminator {
            Op::Goto => 1,
            Op::Branch(_) | Op::Catch => 2,
            Op::Switch(_) => data.successors.len().max(1),
            Op::Return | Op::Unwind | Op::Deoptimize(_) | Op::Unreachable => 0,
            _ => return Err("no terminator".to_owned()),
        };
        require(data.successors.len() == expected, "wrong number of successors")?;
        for &successor in &data.successors {
            let predecessors = &graph[successor].predecessors;
            require(predecessors.iter().filter(|&&other| other == block).count() == 1, "a one-sided edge")?;
            require(terminator == Op::Goto || predecessors.len() == 1, "a critical edge")?;
            let is_retreating = self.dominators.position(successor) <= self.dominators.position(block);
            require(!is_retreating || self.dominators.dominates(successor, block), "an irreducible loop")?;
        }
        require(
            data.predecessors.iter().all(|&other| graph[other].successors.contains(&block)),
            "a stale predecessor",
        )?;
        let catching = data.body().iter().position(|&value| graph[value].on_throw == OnThrow::Catch);
        require((terminator == Op::Catch) == catching.is_some(), "a catch without its node")?;
        require(catching.is_none_or(|index| index + 1 == data.body().len()), "a node between a call and its catch")?;
        data.loop_state.map_or(Ok(()), |state| self.state(state, block, 1))
    }

    fn node(&self, value: Value) -> Result<(), String> {
        let (graph, node) = (self.graph, &self.graph[value]);
        let (block, position) = self.places[value].expect("the node is placed");
        require(!graph.is_floating(value), "belongs in no block")?;
        require((node.op == Op::Phi) == (position == 0), "a phi out of place")?;
        require(node.inputs.iter().all(|&input| graph[input].op != Op::Removed), "uses a removed object")?;
        if node.op == Op::Phi {
            require(node.inputs.len() == graph[block].predecessors.len(), "wrong number of inputs")?;
            for (&input, &predecessor) in node.inputs.iter().zip(&graph[block].predecessors) {
                self.available(input, predecessor, usize::MAX)?;
            }
        } else {
            node.inputs.iter().try_for_each(|&input| self.available(input, block, position))?;
        }
        require(self.is_well_typed(value), "ill typed")?;
        require(node.on_throw != OnThrow::Catch || matches!(node.op, Op::Call(_)), "a catch of no call")?;
        require(node.state.is_some() == node.op.needs_state() || node.op.is_long(), "a missing or needless state")?;
        node.state.map_or(Ok(()), |state| self.state(state, block, position))
    }

    fn is_well_typed(&self, value: Value) -> bool {
        let node = &self.graph[value];
        let types: Vec<Type> = node.inputs.iter().map(|&input| self.graph[input].ty).collect();
        match node.op {
            Op::Binary(BinaryOp::Shl | BinaryOp::Shr | BinaryOp::UnsignedShr | BinaryOp::RotateLeft) => {
                types == [node.ty, Type::I32]
            }
            Op::Binary(_) | Op::Unary(_) | Op::Phi | Op::FusedMultiplyAdd => types.iter().all(|&ty| ty == node.ty),
            Op::Compare(_) | Op::Order { .. } | Op::Guard(..) | Op::Branch(_) => matches!(types[..], [a, b] if a == b),
            Op::Select(_) => matches!(types[..], [a, b, x, y] if a == b && x == node.ty && y == node.ty),
            Op::ClassOf | Op::ArrayLength | Op::MonitorEnter | Op::MonitorExit | Op::Unwind => types == [Type::Ref],
            Op::IsSubtype | Op::NewArray(_) => types == [Type::I32, Type::I32],
            Op::Load(access) => node.ty == access.storage.ty(),
            Op::Store(access, _) => types.last() == Some(&access.storage.ty()),
            _ => !types.contains(&Type::Void),
        }
    }

    fn state(&self, state: StateId, block: Block, position: usize) -> Result<(), String> {
        let described = &self.graph.states[state].removed;
        self.graph.state_values(state).try_for_each(|value| {
            let is_described = || described.iter().any(|object| object.identity == value);
            require(self.graph[value].op != Op::Removed || is_described(), "a removed object has no contents")?;
            self.available(value, block, position)
        })
    }

    fn available(&self, value: Value, block: Block, position: usize) -> Result<(), String> {
        let is_available = match self.places[value] {
            Some((home, defined)) if home == block => defined < position,
            Some((home, _)) => self.dominators.dominates(home, block),
            None => self.graph.is_floating(value),
        };
        if is_available { Ok(()) } else { Err(format!("{value} does not dominate its use")) }
    }
}
