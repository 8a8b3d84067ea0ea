//! Which values the generated code still holds after each site.
//!
//! For references the answer must be complete, since the collector updates only those listed. For other values it
//! errs the other way: one counts as live only where Cranelift is sure to keep it, so not where its sole later use
//! may be folded into an address or a compound instruction.

use std::ops::Range;

use cranelift_entity::{EntitySet, SecondaryMap};

use crate::ir::{BinaryOp, Block, Constant, Graph, Node, ObjectId, Op, Type, UnaryOp, Value};

pub struct Liveness {
    /// The constant objects that the code or its states name.
    pub objects: Vec<ObjectId>,
    sites: SecondaryMap<Value, SiteLists>,
    pool: Vec<Value>,
    cross_safepoints: EntitySet<Value>,
    tracked: EntitySet<Value>,
}

#[derive(Clone, Default)]
struct SiteLists {
    dying: Range<usize>,
    held: Range<usize>,
}

impl Liveness {
    pub fn new(graph: &Graph) -> Liveness {
        let mut liveness = Liveness {
            objects: Vec::new(),
            sites: SecondaryMap::with_capacity(graph.nodes.len()),
            pool: Vec::new(),
            cross_safepoints: EntitySet::new(),
            tracked: EntitySet::new(),
        };
        let tracked = Tracked::new(graph, &mut liveness.objects);
        liveness.tracked.extend(tracked.values.iter().copied());
        let (live_out, mut used_out) = (tracked.solve(true), None);
        let mut visited = EntitySet::with_capacity(graph.blocks.len());
        for &block in &graph.order {
            visited.insert(block);
            liveness.record_sites(&tracked, block, live_out[block].clone());
            if graph[block].successors.iter().any(|&successor| visited.contains(successor)) {
                let used = &used_out.get_or_insert_with(|| tracked.solve(false))[block];
                let start = liveness.pool.len();
                let only_named = live_out[block].iter().filter(|&number| !used.contains(number));
                liveness.pool.extend(only_named.map(|number| tracked.values[number]));
                liveness.sites[graph[block].terminator()].dying = start..liveness.pool.len();
            }
        }
        liveness
    }

    /// The values that a site needs to find, and that nothing after it keeps. For the jump that ends a loop, those that
    /// go round only for sites to find.
    pub fn dying(&self, site: Value) -> &[Value] {
        &self.pool[self.sites[site].dying.clone()]
    }

    /// The values of a safepoint's state, and the references that outlive it. None is listed twice.
    pub fn held(&self, safepoint: Value) -> &[Value] {
        &self.pool[self.sites[safepoint].held.clone()]
    }

    /// Whether some site may have to find the value.
    pub fn is_tracked(&self, value: Value) -> bool {
        self.tracked.contains(value)
    }

    pub fn crosses_safepoint(&self, value: Value) -> bool {
        self.cross_safepoints.contains(value)
    }

    fn record_sites(&mut self, tracked: &Tracked, block: Block, mut live: Bits) {
        let graph = tracked.graph;
        let mut held = Bits::default();
        for &value in graph[block].nodes.iter().rev() {
            let node = &graph[value];
            tracked.number(value).inspect(|&number| live.remove(number));
            let start = self.pool.len();
            tracked.for_each_located(node, |number| {
                if live.insert(number) {
                    self.pool.push(tracked.values[number]);
                }
            });
            let middle = self.pool.len();
            if node.op.is_safepoint() {
                held.0.clear();
                held.0.extend(live.0.iter().zip(&tracked.references.0).map(|(live, references)| live & references));
                tracked.for_each_located(node, |number| _ = held.insert(number));
                self.pool.extend(held.iter().map(|number| tracked.values[number]));
                self.cross_safepoints.extend(self.pool[middle..].iter().copied());
            }
            self.sites[value] = SiteLists { dying: start..middle, held: middle..self.pool.len() };
            tracked.for_each_firm_input(node, |number| _ = live.insert(number));
        }
    }
}

/// The references, and the values that states name, numbered densely.
struct Tracked<'a> {
    graph: &'a Graph,
    /// One more than the number, or 0.
    numbers: SecondaryMap<Value, u32>,
    values: Vec<Value>,
    references: Bits,
}

impl<'a> Tracked<'a> {
    fn new(graph: &'a Graph, objects: &mut Vec<ObjectId>) -> Self {
        let mut numbers = SecondaryMap::with_capacity(graph.nodes.len());
        let mut values = Vec::new();
        let mut seen_states = EntitySet::with_capacity(graph.states.len());
        let mut seen_objects = EntitySet::new();
        let mut track = |value: Value| match graph[value].op {
            Op::Constant(Constant::Object(object)) if seen_objects.insert(object) => objects.push(object),
            Op::Constant(_) | Op::Removed => {}
            _ if numbers[value] == 0 => {
                values.push(value);
                numbers[value] = values.len() as u32;
            }
            _ => {}
        };
        for (_, value) in graph.placed() {
            let node = &graph[value];
            node.inputs.iter().filter(|&&input| graph[input].ty == Type::Ref).for_each(|&input| track(input));
            let mut next = node.state;
            while let Some(state) = next.filter(|&state| seen_states.insert(state)) {
                graph.states[state].values().for_each(&mut track);
                next = graph.states[state].caller;
            }
        }
        let mut references = Bits::with_room_for(values.len());
        for number in (0..values.len()).filter(|&number| graph[values[number]].ty == Type::Ref) {
            references.insert(number);
        }
        Tracked { graph, numbers, values, references }
    }

    fn number(&self, value: Value) -> Option<usize> {
        (self.numbers[value] as usize).checked_sub(1)
    }

    /// The values that must still be there when the node's own work is done.
    fn for_each_located(&self, node: &Node, mut visit: impl FnMut(usize)) {
        if let Some(state) = node.state {
            self.graph.state_values(state).filter_map(|value| self.number(value)).for_each(&mut visit);
        }
        let marks_card = matches!(node.op, Op::Store(_, barriers) if barriers.post);
        if marks_card || matches!(node.op, Op::LogReferent | Op::KeepAlive) {
            self.number(node.inputs[0]).map(visit);
        }
    }

    fn for_each_firm_input(&self, node: &Node, mut visit: impl FnMut(usize)) {
        for &input in node.inputs.iter().filter(|_| node.op != Op::KeepAlive) {
            if let Some(number) = self.number(input).filter(|_| !may_fold(self.graph[input].op, node.op)) {
                visit(number);
            }
        }
    }

    /// What is live at the end of each block, counting what sites locate or only what instructions use.
    fn solve(&self, counts_sites: bool) -> SecondaryMap<Block, Bits> {
        let graph = self.graph;
        let empty = Bits::with_room_for(self.values.len());
        let (mut live_in, mut live_out) = (SecondaryMap::<Block, Bits>::new(), SecondaryMap::<Block, Bits>::new());
        let mut defined = SecondaryMap::<Block, Bits>::new();
        for &block in &graph.order {
            let (mut at_end, mut definitions) = (empty.clone(), empty.clone());
            for &successor in graph[block].successors.iter().filter(|&&to| !graph[to].phis.is_empty()) {
                let edge = graph[successor].predecessor_index(block);
                let inputs = graph[successor].phis.iter().map(|&phi| graph[phi].inputs[edge]);
                inputs.filter_map(|input| self.number(input)).for_each(|number| _ = at_end.insert(number));
            }
            let mut live = at_end.clone();
            for value in graph[block].values().rev() {
                if let Some(number) = self.number(value) {
                    live.remove(number);
                    definitions.insert(number);
                }
                if counts_sites {
                    self.for_each_located(&graph[value], |number| _ = live.insert(number));
                }
                if graph[value].op != Op::Phi {
                    self.for_each_firm_input(&graph[value], |number| _ = live.insert(number));
                }
            }
            (live_in[block], live_out[block], defined[block]) = (live, at_end, definitions);
        }
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in graph.order.iter().rev() {
                for &successor in &graph[block].successors {
                    live_out[block].0.iter_mut().zip(&live_in[successor].0).for_each(|(word, more)| *word |= more);
                }
                for ((word, out), defined) in live_in[block].0.iter_mut().zip(&live_out[block].0).zip(&defined[block].0)
                {
                    changed |= out & !defined & !*word != 0;
                    *word |= out & !defined;
                }
            }
        }
        live_out
    }
}

/// Whether Cranelift may make `definition` a part of the instruction for `user`, and never compute it by itself.
fn may_fold(definition: Op, user: Op) -> bool {
    use BinaryOp::{Add, And, Mul, Shl, Sub, Xor};
    let computes = !matches!(user, Op::Call(_) | Op::CallLeaf(_) | Op::Return);
    match definition {
        Op::Binary(And) | Op::Compare(_) | Op::IsSubtype | Op::Convert(_) | Op::Lane(_) => computes,
        Op::Binary(Add | Sub | Mul | Shl | Xor) | Op::Unary(UnaryOp::Neg) => {
            computes && !matches!(user, Op::Guard(..) | Op::Branch(_))
        }
        _ => false,
    }
}

#[derive(Clone, Default)]
struct Bits(smallvec::SmallVec<[u64; 4]>);

impl Bits {
    fn with_room_for(count: usize) -> Bits {
        Bits(smallvec::smallvec![0; count.div_ceil(64)])
    }

    /// Whether it is new.
    fn insert(&mut self, number: usize) -> bool {
        let (word, bit) = (&mut self.0[number / 64], 1 << (number % 64));
        let absent = *word & bit == 0;
        *word |= bit;
        absent
    }

    fn contains(&self, number: usize) -> bool {
        self.0[number / 64] & 1 << (number % 64) != 0
    }

    fn remove(&mut self, number: usize) {
        self.0[number / 64] &= !(1 << (number % 64));
    }

    fn iter(&self) -> impl Iterator<Item = usize> {
        self.0.iter().enumerate().flat_map(|(index, &word)| {
            std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)))
                .take_while(|&rest| rest != 0)
                .map(move |rest| index * 64 + rest.trailing_zeros() as usize)
        })
    }
}
