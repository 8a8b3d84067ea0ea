//! The Vector API, at 128 bits. The library funnels each operation through a method of `VectorSupport`, with constants
//! that say what is wanted and a lambda that does it in Java. What is not expanded here is left to that lambda.
//!
//! A vector or a mask is an object whose one field is an array. An operand's array is read whole, and a result is a
//! new object with a new array, written whole; so escape analysis removes both, and leaves the lanes in a register.
//!
//! These objects have no identity and never change, and the library has checked every bound. A load or a store touches
//! just the elements that the lambda would, and the memory model puts no order on those.

use heap::ARRAY_DATA_OFFSET;
use vm::{Class, Field};

use super::super::fields::field_access;
use super::{Builder, Expansion, Site, storage_of};
use crate::builder::Step;
use crate::ir::{
    Access, BinaryOp, Condition, Conversion, Identity, Lanes, Location, Node, Op, Reason, Storage, Type, UnaryOp,
    Value, VectorOp,
};

pub const SUPPORT: &str = "jdk/internal/vm/vector/VectorSupport";

// The library's numbers.
const FUSED_MULTIPLY_ADD: i64 = 13;
const CAST: i64 = 17;
const REINTERPRET: i64 = 19;
const TRUE_COUNT: i64 = 20;
const FIRST_TRUE: i64 = 21;
const LAST_TRUE: i64 = 22;
const TO_LONG: i64 = 23;
const ANY_TRUE: i64 = 4;
const ALL_TRUE: i64 = 2;
const BROADCAST: i64 = 0;

fn unary_op(code: i64, lanes: Lanes) -> Option<UnaryOp> {
    match code {
        0 => Some(UnaryOp::Abs),
        1 => Some(UnaryOp::Neg),
        2 if lanes.are_floats() => Some(UnaryOp::Sqrt),
        _ => None,
    }
}

fn binary_op(code: i64, lanes: Lanes) -> Option<BinaryOp> {
    use BinaryOp::*;
    let op = *[Add, Sub, Mul, Div, Min, Max, And, Or, Xor].get(usize::try_from(code - 4).ok()?)?;
    (if lanes.are_floats() { !matches!(op, And | Or | Xor) } else { op != Div }).then_some(op)
}

fn shift_op(code: i64) -> Option<BinaryOp> {
    [BinaryOp::Shl, BinaryOp::Shr, BinaryOp::UnsignedShr].get(usize::try_from(code - 14).ok()?).copied()
}

fn condition(code: i64) -> Option<Condition> {
    use Condition::*;
    let all =
        [(0, Eq), (4, Ne), (3, Lt), (5, Le), (1, Gt), (7, Ge), (19, Below), (21, BelowEq), (17, Above), (23, AboveEq)];
    all.into_iter().find(|it| it.0 == code).map(|it| it.1)
}

/// A class of vectors or of masks.
#[derive(Clone, Copy)]
struct Species {
    class: &'static Class,
    payload: Field,
    /// Of the payload's elements.
    element: vm::Type,
    /// A mask's are integers, each all ones or zero.
    lanes: Lanes,
}

impl Species {
    fn is_mask(self) -> bool {
        self.element == vm::Type::Boolean
    }

    fn ty(self) -> Type {
        Type::Vector(self.lanes)
    }

    /// An object's size is a multiple of a word, so a shorter array has room for one.
    fn whole_payload(self) -> Access {
        let storage = if self.is_mask() { self.lanes.as_booleans() } else { Storage::Vector(self.lanes) };
        Access::plain(storage, Location::Element(storage_of(self.element)), ARRAY_DATA_OFFSET)
    }
}

/// An operation's mask: the class, and the object. Most have none.
type Mask = Option<(Species, Value)>;

impl Builder<'_> {
    pub(super) fn on_vectors(&mut self, Site { method, name, arguments }: Site) -> Expansion {
        // JDK 17 has other parameters.
        let is_known = method.class().methods().iter().any(|method| method.name() == "fromBitsCoerced");
        match name {
            _ if !is_known || !self.may_guess(Reason::Intrinsic) => Ok(None),
            b"maybeRebox" => self.gives(arguments[0]),
            _ => match self.vector_operation(name, arguments).transpose()? {
                Some(result) => self.only(result).map(Some),
                None => Ok(None),
            },
        }
    }

    /// `None`, with no node added, unless all the constants are known and name something that is expanded.
    fn vector_operation(&mut self, name: &[u8], arguments: &[Value]) -> Option<Step<Option<Value>>> {
        let code = self.ssa.graph.as_integer(arguments[0]);
        let result = match (name, arguments) {
            (
                b"unaryOp" | b"binaryOp" | b"ternaryOp",
                &[_, class, masks, element, length, ref operands @ .., mask, _],
            ) => {
                let (species, mask) = (self.species(class, element, length)?, self.mask(masks, element, length, mask)?);
                let op = match operands.len() {
                    1 => Op::Unary(unary_op(code?, species.lanes)?),
                    2 => Op::Binary(binary_op(code?, species.lanes)?),
                    _ if code? == FUSED_MULTIPLY_ADD && is_x86_feature_detected!("fma") => Op::FusedMultiplyAdd,
                    _ => return None,
                };
                self.lanewise(op, species, operands, None, mask)
            }
            (b"broadcastInt", &[_, class, masks, element, length, vector, count, mask, _]) => {
                let (species, mask) = (self.species(class, element, length)?, self.mask(masks, element, length, mask)?);
                self.lanewise(Op::Binary(shift_op(code?)?), species, &[vector], Some(count), mask)
            }
            (b"compare", &[_, class, masks, element, length, a, b, mask, _]) => {
                let [species, results] = [class, masks].map(|class| self.species(class, element, length));
                self.compare_lanes(condition(code?)?, [species?, results?], [a, b], mask)
            }
            (b"blend", &[class, masks, element, length, a, b, mask, _]) => {
                let [species, masks] = [class, masks].map(|class| self.species(class, element, length));
                self.blend(species?, masks?, [mask, b, a])
            }
            (b"fromBitsCoerced", &[class, element, length, bits, mode, ..]) => {
                let species = self
                    .species(class, element, length)
                    .filter(|_| self.ssa.graph.as_integer(mode) == Some(BROADCAST))?;
                let scalar = self.lane_from_bits(species.lanes, bits);
                let lanes = self.op(Op::Splat, species.ty(), &[scalar]);
                Ok(self.box_lanes(species, lanes))
            }
            (b"load", &[class, element, length, base, offset, ..]) => {
                let species = self.species(class, element, length).filter(|it| !it.is_mask())?;
                let (access, address) = self.vector_access(species, base, offset);
                let lanes = self.op(Op::Load(access), species.ty(), &address);
                Ok(self.box_lanes(species, lanes))
            }
            (b"store", &[class, element, length, base, offset, .., vector, _, _, _]) => {
                let species = self.species(class, element, length).filter(|it| !it.is_mask())?;
                let (access, address) = self.vector_access(species, base, offset);
                return Some(self.unbox_lanes(species, vector).map(|lanes| {
                    self.store(access, &address, lanes);
                    None
                }));
            }
            (b"extract", &[class, element, length, vector, lane, _]) => {
                let species = self.species(class, element, length).filter(|it| !it.is_mask())?;
                let lane =
                    self.ssa.graph.as_integer(lane).filter(|lane| (0..species.lanes.count().into()).contains(lane))?;
                self.unbox_lanes(species, vector).map(|lanes| {
                    let scalar = self.op(Op::Lane(lane as u8), species.lanes.scalar(), &[lanes]);
                    self.bits_of_lane(scalar)
                })
            }
            (b"reductionCoerced", &[_, class, masks, element, length, vector, mask, _]) => {
                let (species, mask) = (self.species(class, element, length)?, self.mask(masks, element, length, mask)?);
                let op = binary_op(code?, species.lanes)?;
                let neutral = self.neutral(op, species.lanes)?;
                self.reduce(op, neutral, species, vector, mask)
            }
            (b"test" | b"maskReductionCoerced", &[_, masks, element, length, mask, ..]) => {
                let known: &[i64] =
                    if name == b"test" { &[ANY_TRUE, ALL_TRUE] } else { &[TRUE_COUNT, FIRST_TRUE, LAST_TRUE, TO_LONG] };
                self.sum_up_mask(code.filter(|code| known.contains(code))?, self.species(masks, element, length)?, mask)
            }
            (b"convert", &[_, class, element, length, to_class, to_element, to_length, vector, ..]) => {
                let (from, to) =
                    (self.species(class, element, length)?, self.species(to_class, to_element, to_length)?);
                let conversion = match (code?, from.lanes, to.lanes) {
                    _ if from.is_mask() != to.is_mask() => return None,
                    (CAST | REINTERPRET, _, _) if from.lanes == to.lanes => None,
                    (REINTERPRET, _, _) if !from.is_mask() => Some(Conversion::Bits),
                    (CAST, Lanes::I32, Lanes::F32) | (CAST, Lanes::F32, Lanes::I32) => Some(Conversion::Numeric),
                    _ => return None,
                };
                self.unbox_lanes(from, vector).map(|lanes| {
                    let lanes = conversion.map_or(lanes, |it| self.op(Op::Convert(it), to.ty(), &[lanes]));
                    self.box_lanes(to, lanes)
                })
            }
            _ => return None,
        };
        Some(result.map(Some))
    }

    /// From the mirrors of a class and of its lanes' type, and the number of lanes.
    fn species(&self, class: Value, element: Value, length: Value) -> Option<Species> {
        let (class, element) = (self.as_mirror(class)?, self.as_mirror(element)?.value_type());
        let lanes =
            Lanes::of(storage_of(element)).filter(|it| self.ssa.graph.as_integer(length) == Some(it.count().into()))?;
        let extends = |name: &str| {
            class.ancestors().any(|it| it.name().strip_prefix(SUPPORT.as_bytes()) == Some(name.as_bytes()))
        };
        let payload = class.ancestors().find_map(|it| it.field_named("payload"))?;
        match () {
            _ if !class.is_concrete() || !self.request.facts.is_initialized(class) => None,
            _ if extends("$Vector") => Some(Species { class, payload, element, lanes }),
            _ if extends("$VectorMask") => {
                Some(Species { class, payload, element: vm::Type::Boolean, lanes: lanes.as_integers() })
            }
            _ => None,
        }
    }

    fn mask(&self, class: Value, element: Value, length: Value, mask: Value) -> Option<Mask> {
        if self.ssa.is_null(mask) { Some(None) } else { Some(Some((self.species(class, element, length)?, mask))) }
    }

    /// The library makes an array's offset of an index that it has checked. The passes over loops want that index.
    fn vector_access(&self, species: Species, base: Value, offset: Value) -> (Access, [Value; 2]) {
        let (graph, storage) = (&*self.ssa.graph, Storage::Vector(species.lanes));
        let Some(element) = self.element_of(base).map(|element| Access::element(storage_of(element))) else {
            return (Access::plain(storage, Location::Any, 0), [base, offset]);
        };
        let (scaled, start) = graph.as_offset(offset);
        let (index, shift) = graph.as_binary_with(BinaryOp::Shl, scaled).unwrap_or((scaled, 0));
        match (graph[index].op, &graph[index].inputs[..]) {
            (Op::Convert(Conversion::Numeric | Conversion::ZeroExtend), &[index])
                if graph[index].ty == Type::I32 && [start, shift] == [element.offset.into(), element.shift.into()] =>
            {
                (Access { storage, ..element }, [base, index])
            }
            _ => (Access::plain(storage, element.location, 0), [base, offset]),
        }
    }

    fn unbox_lanes(&mut self, species: Species, object: Value) -> Step<Value> {
        let test = self.is_not_null(object);
        self.guard(test, Reason::Intrinsic)?;
        let test = self.has_class(object, species.class);
        self.guard(test, Reason::Intrinsic)?;
        let (array, access) = (self.load_field(object, &species.payload), species.whole_payload());
        let loaded = self.op(Op::Load(access), access.storage.ty(), &[array]);
        Ok(if species.is_mask() {
            self.op(Op::Vector(VectorOp::FromBooleans), species.ty(), &[loaded])
        } else {
            loaded
        })
    }

    fn box_lanes(&mut self, species: Species, mut lanes: Value) -> Value {
        let access = species.whole_payload();
        if species.is_mask() {
            lanes = self.op(Op::Vector(VectorOp::ToBooleans), access.storage.ty(), &[lanes]);
        }
        let shape =
            [self.class_constant(Class::primitive_array(species.element)), self.ssa.int(species.lanes.count().into())];
        let array = self.allocate(Node::new(Op::NewArray(storage_of(species.element)), Type::Ref, &shape));
        let object = self.allocate(Node::new(Op::New(Identity(species.class)), Type::Ref, &[]));
        // Nothing else can see these stores, so a later guard may still go back to before them.
        let guard_state = self.guard_state;
        self.store(access, &[array], lanes);
        self.store(field_access(&species.payload), &[object], array);
        self.guard_state = guard_state;
        object
    }

    /// `chosen` in the lanes that the mask has, and `others` in the rest.
    fn masked(&mut self, mask: Mask, chosen: Value, others: Value) -> Step<Value> {
        let Some((masks, mask)) = mask else { return Ok(chosen) };
        let (mask, ty) = (self.unbox_lanes(masks, mask)?, self.ssa.graph[chosen].ty);
        Ok(self.op(Op::Vector(VectorOp::Blend), ty, &[mask, chosen, others]))
    }

    fn lanewise(
        &mut self,
        op: Op,
        species: Species,
        vectors: &[Value],
        scalar: Option<Value>,
        mask: Mask,
    ) -> Step<Value> {
        let mut inputs = vectors.iter().map(|&vector| self.unbox_lanes(species, vector)).collect::<Step<Vec<_>>>()?;
        inputs.extend(scalar);
        let result = match (op, mask) {
            // This keeps the mask off the path from one total to the next.
            (Op::Binary(op @ (BinaryOp::Add | BinaryOp::Sub)), Some((masks, mask))) if !species.lanes.are_floats() => {
                let mask = self.unbox_lanes(masks, mask)?;
                let chosen = self.ssa.binary(BinaryOp::And, inputs[1], mask);
                self.ssa.binary(op, inputs[0], chosen)
            }
            _ => {
                let result = self.op(op, species.ty(), &inputs);
                self.masked(mask, result, inputs[0])?
            }
        };
        Ok(self.box_lanes(species, result))
    }

    fn blend(&mut self, species: Species, masks: Species, [mask, chosen, others]: [Value; 3]) -> Step<Value> {
        let (chosen, others) = (self.unbox_lanes(species, chosen)?, self.unbox_lanes(species, others)?);
        let result = self.masked(Some((masks, mask)), chosen, others)?;
        Ok(self.box_lanes(species, result))
    }

    fn compare_lanes(
        &mut self,
        condition: Condition,
        [species, masks]: [Species; 2],
        [a, b]: [Value; 2],
        mask: Value,
    ) -> Step<Value> {
        let inputs = [self.unbox_lanes(species, a)?, self.unbox_lanes(species, b)?];
        let mut result = self.op(Op::Vector(VectorOp::Compare(condition)), masks.ty(), &inputs);
        if !self.ssa.is_null(mask) {
            let mask = self.unbox_lanes(masks, mask)?;
            result = self.ssa.binary(BinaryOp::And, result, mask);
        }
        Ok(self.box_lanes(masks, result))
    }

    /// The value that a reduction starts from.
    fn neutral(&mut self, op: BinaryOp, lanes: Lanes) -> Option<Value> {
        let most = i64::MAX >> (64 - 128 / u32::from(lanes.count()));
        let (integer, float) = match op {
            BinaryOp::Add | BinaryOp::Or | BinaryOp::Xor => (0, 0.0),
            BinaryOp::Mul => (1, 1.0),
            BinaryOp::And => (-1, 0.0),
            BinaryOp::Min => (most, f64::INFINITY),
            BinaryOp::Max => (!most, f64::NEG_INFINITY),
            _ => return None,
        };
        let word = match lanes {
            Lanes::F32 => (float as f32).to_bits().into(),
            Lanes::F64 => float.to_bits(),
            _ => integer as u64,
        };
        Some(self.word_constant(lanes.scalar(), word))
    }

    /// Lane by lane in order, as the library does, so that floats round alike in both tiers.
    fn reduce(&mut self, op: BinaryOp, neutral: Value, species: Species, vector: Value, mask: Mask) -> Step<Value> {
        let (lanes, neutrals) = (self.unbox_lanes(species, vector)?, self.op(Op::Splat, species.ty(), &[neutral]));
        let lanes = self.masked(mask, lanes, neutrals)?;
        let total = (0..species.lanes.count()).fold(neutral, |total, lane| {
            let scalar = self.op(Op::Lane(lane), species.lanes.scalar(), &[lanes]);
            self.ssa.binary(op, total, scalar)
        });
        let total = self.ssa.truncate(total, storage_of(species.element));
        Ok(self.bits_of_lane(total))
    }

    fn sum_up_mask(&mut self, code: i64, masks: Species, mask: Value) -> Step<Value> {
        let (lanes, beyond) = (self.unbox_lanes(masks, mask)?, 1 << masks.lanes.count());
        let bits = self.op(Op::Vector(VectorOp::SignBits), Type::I32, &[lanes]);
        let count = |builder: &mut Self, op, bits| builder.op(Op::Unary(op), Type::I32, &[bits]);
        let number = match code {
            ANY_TRUE | ALL_TRUE => {
                let (condition, other) =
                    if code == ANY_TRUE { (Condition::Ne, 0) } else { (Condition::Eq, beyond - 1) };
                let other = self.ssa.int(other);
                return Ok(self.op(Op::Compare(condition), Type::I32, &[bits, other]));
            }
            TRUE_COUNT => count(self, UnaryOp::BitCount, bits),
            FIRST_TRUE => {
                let ended = self.ssa.binary_with(BinaryOp::Or, bits, beyond.into());
                count(self, UnaryOp::TrailingZeros, ended)
            }
            LAST_TRUE => {
                let (top, zeros) = (self.ssa.int(31), count(self, UnaryOp::LeadingZeros, bits));
                self.ssa.binary(BinaryOp::Sub, top, zeros)
            }
            _ => bits,
        };
        Ok(self.ssa.cast(number, Type::I64))
    }

    /// The library passes any lane as a `long`.
    fn lane_from_bits(&mut self, lanes: Lanes, bits: Value) -> Value {
        let bits = if lanes.scalar().is_wide() { bits } else { self.ssa.cast(bits, Type::I32) };
        if lanes.are_floats() { self.reinterpret(bits, lanes.scalar()) } else { bits }
    }

    fn bits_of_lane(&mut self, scalar: Value) -> Value {
        let bits = match self.ssa.graph[scalar].ty {
            Type::F32 => self.reinterpret(scalar, Type::I32),
            Type::F64 => self.reinterpret(scalar, Type::I64),
            _ => scalar,
        };
        if self.ssa.graph[bits].ty == Type::I64 { bits } else { self.ssa.cast(bits, Type::I64) }
    }
}
