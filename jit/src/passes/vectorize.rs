//! SIMD for counted loops of one block, in which each iteration works on the next element of some arrays, and
//! perhaps adds to a total.
//!
//! The accesses are plain and of primitives, so the memory model leaves their order open and no barrier is due. A
//! vector writes only elements that its iterations would, and tears none, as each lane is aligned. A strip has no
//! safepoint.

use rustc_hash::FxHashMap;

use super::preheader::Preheader;
use super::strips::{self, Strip};
use crate::ir::{
    Access, BinaryOp, Block, Conversion, Graph, Inputs, Lanes, Location, Node, Op, Storage, Type, UnaryOp, Value,
    VectorOp,
};

const VECTOR_BYTES: i64 = 16;
const MAX_NODES: usize = 40;
const MAX_DISTINCT_PAIRS: usize = 4;
/// A loop must run this many times as long as an iteration of its strip.
const MIN_STRIP_ROUNDS: f32 = 3.0;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    /// It moves by a constant step, and is computed only for the first lane.
    Index,
    Lanes,
    /// A phi that gathers a total, or the operation that adds to it.
    Total(BinaryOp),
}

struct Plan {
    /// The logarithm of the size of every lane.
    shift: u8,
    roles: FxHashMap<Value, Role>,
    /// Arrays that must not be the same.
    distinct: Vec<(Value, Value)>,
}

pub fn run(before: &mut Preheader) -> Option<()> {
    let (counted, header) = (before.counted()?, before.natural.header);
    if counted.test != header || before.nodes().count() > MAX_NODES || !strips::is_simple(before, &counted) {
        return None;
    }
    let plan = Plan::new(before)?;
    let (lanes, trips) = (VECTOR_BYTES >> plan.shift, before.natural.trips(before.graph));
    let is_long_enough = |copies: &i64| trips >= MIN_STRIP_ROUNDS * (copies * copies * lanes) as f32;
    let copies = [4, 2, 1]
        .into_iter()
        .filter(|&copies| copies as usize * before.nodes().count() <= MAX_NODES)
        .find(is_long_enough)?;
    let body = before.graph[header].body().to_vec();
    let nexts: Inputs = before.graph[header].phis.iter().map(|&phi| before.graph[phi].inputs[1]).collect();
    let strides: Vec<_> = before.graph[header].phis.iter().map(|&phi| before.step(phi)).collect();

    let strip = Strip::new(before, &counted, copies * lanes, &plan.distinct);
    let mut writer = Writer {
        graph: before.graph,
        plan: &plan,
        strip: &strip,
        values: FxHashMap::default(),
        splats: FxHashMap::default(),
    };
    let phis: Inputs = strip.phis.iter().map(|&(phi, first)| writer.open_phi(phi, first)).collect();
    for copy in 0..copies {
        body.iter().for_each(|&value| writer.node(value, copy));
        for (&(phi, _), next) in strip.phis.iter().zip(&nexts).filter(|(pair, _)| plan.roles[&pair.0] != Role::Index) {
            writer.values.insert(phi, writer.values[next]);
        }
    }
    let (mut results, mut next_counter) = (Inputs::new(), counted.counter);
    for ((&(original, first), &phi), stride) in strip.phis.iter().zip(&phis).zip(strides) {
        let (next, result) = match (plan.roles[&original], stride) {
            (Role::Total(op), _) => (writer.values[&original], writer.total(op, first, writer.values[&original])),
            (_, stride) => {
                let distance = writer.graph.integer(Type::I32, stride.expect("an index has a step") * copies * lanes);
                let next = writer
                    .graph
                    .append(strip.header, Node::new(Op::Binary(BinaryOp::Add), Type::I32, &[phi, distance]));
                (next, next)
            }
        };
        writer.graph[phi].inputs.push(next);
        results.push(result);
        next_counter = if original == counted.counter { next } else { next_counter };
    }
    let last = strip.header;
    strip.close(before.graph, last, next_counter, &results);
    Some(())
}

impl Plan {
    fn new(before: &Preheader) -> Option<Plan> {
        let (graph, header) = (&*before.graph, &before.graph[before.natural.header]);
        let accesses: Vec<_> = before.nodes().filter_map(|node| Some((node, access_of(node)?))).collect();
        let mut plan =
            Plan { shift: accesses.first()?.1.storage.shift(), roles: FxHashMap::default(), distinct: Vec::new() };
        for &phi in &header.phis {
            let role = match before.step(phi) {
                Some(_) => Role::Index,
                None => Role::Total(plan.total_operation(before, phi)?),
            };
            plan.roles.insert(phi, role);
        }
        for &value in header.body() {
            let role = plan.role(before, value)?;
            plan.roles.insert(value, role);
        }
        // Accesses of the same element stay in order, and those of other elements must be of other arrays.
        for &(store, written) in accesses.iter().filter(|(node, _)| matches!(node.op, Op::Store(..))) {
            for &(other, access) in accesses.iter().filter(|(_, access)| access.location == written.location) {
                let pair = (store.inputs[0], other.inputs[0]);
                if (other.inputs[1], access.offset) != (store.inputs[1], written.offset)
                    && !plan.distinct.contains(&pair)
                {
                    plan.distinct.push(Some(pair).filter(|pair| pair.0 != pair.1)?);
                }
            }
        }
        let is_total =
            |&phi: &Value| graph[phi].ty.is_integer() && plan.roles[&phi] == plan.roles[&graph[phi].inputs[1]];
        (plan.distinct.len() <= MAX_DISTINCT_PAIRS && header.phis.iter().all(is_total)).then_some(plan)
    }

    /// The operation of a phi that only gathers values, in an order that does not matter.
    fn total_operation(&self, before: &Preheader, phi: Value) -> Option<BinaryOp> {
        use BinaryOp::*;
        let next = before.graph[phi].inputs[1];
        let uses = |value| before.nodes().flat_map(|node| &node.inputs).filter(|&&input| input == value).count();
        let Node { op: Op::Binary(op @ (Add | And | Or | Xor | Min | Max)), ty, ref inputs, .. } = before.graph[next]
        else {
            return None;
        };
        let fits = matches!((ty, self.shift), (Type::I32, 2) | (Type::I64, 3));
        (fits && inputs.contains(&phi) && uses(phi) == 1 && uses(next) == 0).then_some(op)
    }

    fn role(&self, before: &Preheader, value: Value) -> Option<Role> {
        use BinaryOp::*;
        let node = &before.graph[value];
        let role = |index: usize| self.roles.get(&node.inputs[index]).copied();
        let has_lanes = |index: usize| role(index).is_none_or(|role| role == Role::Lanes);
        if let Some(access) = access_of(node) {
            let is_element =
                matches!(access.location, Location::Element(_)) && access.storage != Storage::Ref && !access.ordered;
            let is_store = matches!(node.op, Op::Store(..));
            let is_next = node.inputs.len() == 2 + usize::from(is_store)
                && role(0).is_none()
                && before.step(node.inputs[1]) == Some(1);
            let fits = access.storage.shift() == self.shift
                && access.shift == self.shift
                && (!is_store || !is_next || has_lanes(2));
            return (is_element && is_next && fits).then_some(Role::Lanes);
        }
        if before.step(value).is_some() {
            return Some(Role::Index);
        }
        // In narrow lanes only those operations work whose low bits depend on low bits alone.
        let (lanes, is_narrow) = (lanes_of(node.ty, self.shift)?, self.shift < 2);
        let works = match node.op {
            Op::Binary(op) if [0, 1].iter().any(|&at| role(at) == Some(Role::Total(op)) && has_lanes(1 - at)) => {
                return Some(Role::Total(op));
            }
            Op::Binary(Add | Sub | And | Or | Xor) => true,
            Op::Binary(Mul) => !matches!(lanes, Lanes::I8 | Lanes::I64),
            Op::Binary(Div) => node.ty.is_float(),
            Op::Binary(Min | Max) => !is_narrow,
            Op::Binary(Shl | Shr | UnsignedShr | RotateLeft) => !is_narrow && role(1).is_none(),
            Op::Unary(UnaryOp::Neg | UnaryOp::Sqrt) | Op::FusedMultiplyAdd => true,
            Op::Unary(UnaryOp::Floor | UnaryOp::Ceil | UnaryOp::Rint) => is_x86_feature_detected!("sse4.1"),
            Op::Select(_) => !is_narrow && lanes_of(before.graph[node.inputs[0]].ty, self.shift).is_some(),
            Op::Unary(UnaryOp::Abs) => !is_narrow,
            Op::Convert(Conversion::ToShort) => is_narrow,
            Op::Convert(Conversion::ToByte) => lanes == Lanes::I8,
            _ => false,
        };
        (works && (0..node.inputs.len()).all(has_lanes)).then_some(Role::Lanes)
    }
}

fn access_of(node: &Node) -> Option<Access> {
    match node.op {
        Op::Load(access) | Op::Store(access, _) => Some(access),
        _ => None,
    }
}

fn lanes_of(ty: Type, shift: u8) -> Option<Lanes> {
    Some(match (ty, shift) {
        (Type::I32, 0) => Lanes::I8,
        (Type::I32, 1) => Lanes::I16,
        (Type::I32, 2) => Lanes::I32,
        (Type::I64, 3) => Lanes::I64,
        (Type::F32, 2) => Lanes::F32,
        (Type::F64, 3) => Lanes::F64,
        _ => return None,
    })
}

struct Writer<'a> {
    graph: &'a mut Graph,
    plan: &'a Plan,
    strip: &'a Strip,
    /// What stands for each value of the original loop.
    values: FxHashMap<Value, Value>,
    splats: FxHashMap<Value, Value>,
}

impl Writer<'_> {
    fn lanes(&self, ty: Type) -> Lanes {
        lanes_of(ty, self.plan.shift).expect("the plan has checked the type")
    }

    fn scalar(&self, value: Value) -> Value {
        self.values.get(&value).copied().unwrap_or(value)
    }

    fn vector(&mut self, value: Value) -> Value {
        if let Some(&vector) = self.values.get(&value).or(self.splats.get(&value)) {
            return vector;
        }
        let splat =
            self.insert(self.strip.preheader, Op::Splat, Type::Vector(self.lanes(self.graph[value].ty)), &[value]);
        self.splats.insert(value, splat);
        splat
    }

    fn insert(&mut self, block: Block, op: Op, ty: Type, inputs: &[Value]) -> Value {
        self.graph.insert(block, Node::new(op, ty, inputs))
    }

    fn open_phi(&mut self, original: Value, first: Value) -> Value {
        let first = match self.plan.roles[&original] {
            Role::Total(BinaryOp::Add | BinaryOp::Xor) => {
                let zero = self.graph.zero(self.graph[first].ty);
                self.vector(zero)
            }
            // Taking the first value in several times changes nothing.
            Role::Total(_) => self.vector(first),
            _ => first,
        };
        let phi = self.graph.add_phi(self.strip.header, self.graph[first].ty, &[first]);
        self.values.insert(original, phi);
        phi
    }

    fn node(&mut self, value: Value, copy: i64) {
        let mut node = self.graph[value].clone();
        let scalar_inputs = match &mut node.op {
            _ if self.plan.roles[&value] == Role::Index && copy > 0 => return,
            _ if self.plan.roles[&value] == Role::Index => 0..2,
            Op::Convert(_) => {
                let same = self.vector(node.inputs[0]);
                self.values.insert(value, same);
                return;
            }
            Op::Load(access) | Op::Store(access, _) => {
                access.storage = Storage::Vector(self.lanes(access.storage.ty()));
                access.offset += (copy * VECTOR_BYTES) as i32;
                0..2
            }
            Op::Binary(BinaryOp::Shl | BinaryOp::Shr | BinaryOp::UnsignedShr | BinaryOp::RotateLeft) => 1..2,
            _ => 0..0,
        };
        for (position, input) in node.inputs.iter_mut().enumerate() {
            *input = if scalar_inputs.contains(&position) { self.scalar(*input) } else { self.vector(*input) };
        }
        if self.plan.roles[&value] != Role::Index && node.ty != Type::Void {
            node.ty = Type::Vector(self.lanes(node.ty));
        }
        let node = self.spell_out(node);
        let written = self.graph.append(self.strip.header, node);
        self.values.insert(value, written);
    }

    /// For what vectors have no one operation for, adds the first ones, and gives the last.
    fn spell_out(&mut self, node: Node) -> Node {
        let mut add = |op, ty, inputs: &[Value]| self.graph.append(self.strip.header, Node::new(op, ty, inputs));
        match (node.op, node.ty, &node.inputs[..]) {
            (Op::Select(condition), Type::Vector(lanes), &[a, b, x, y]) => {
                let mask = add(Op::Vector(VectorOp::Compare(condition)), Type::Vector(lanes.as_integers()), &[a, b]);
                Node::new(Op::Vector(VectorOp::Blend), node.ty, &[mask, x, y])
            }
            (Op::Binary(BinaryOp::RotateLeft), Type::Vector(_), &[a, distance]) => {
                let back = self.insert(self.strip.preheader, Op::Unary(UnaryOp::Neg), Type::I32, &[distance]);
                let shift =
                    |(op, count)| self.graph.append(self.strip.header, Node::new(Op::Binary(op), node.ty, &[a, count]));
                Node::new(
                    Op::Binary(BinaryOp::Or),
                    node.ty,
                    &[(BinaryOp::Shl, distance), (BinaryOp::UnsignedShr, back)].map(shift),
                )
            }
            _ => node,
        }
    }

    /// After the strip, folds the lanes of `gathered` into `first`.
    fn total(&mut self, op: BinaryOp, first: Value, gathered: Value) -> Value {
        let ty = self.graph[first].ty;
        (0..(VECTOR_BYTES >> self.plan.shift) as u8).fold(first, |total, lane| {
            let lane = self.insert(self.strip.exit, Op::Lane(lane), ty, &[gathered]);
            self.insert(self.strip.exit, Op::Binary(op), ty, &[total, lane])
        })
    }
}
