//! Lowers the operations that only vectors have.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self as clif, Endianness, InstBuilder, MemFlagsData, types};

use super::arithmetic::condition_codes;
use super::lower::{Lowering, machine_type};
use crate::ir::{Lanes, Node, Type, VectorOp};

impl Lowering<'_, '_> {
    pub(super) fn zeros(&mut self, ty: clif::Type) -> clif::Value {
        let bytes = self.builder.func.dfg.constants.insert([0; 16][..].into());
        self.ins().vconst(ty, bytes)
    }

    /// The same bits as another type.
    pub(super) fn bitcast(&mut self, to: clif::Type, value: clif::Value) -> clif::Value {
        if self.builder.func.dfg.value_type(value) == to {
            return value;
        }
        self.ins().bitcast(to, MemFlagsData::new().with_endianness(Endianness::Little), value)
    }

    pub(super) fn splat(&mut self, node: &Node) -> clif::Value {
        let vector = machine_type(node.ty);
        let scalar = self.get(node.inputs[0]);
        let lane = self.narrow(vector.lane_type(), scalar);
        self.ins().splat(vector, lane)
    }

    pub(super) fn lane(&mut self, lane: u8, node: &Node) -> clif::Value {
        let vector = self.get(node.inputs[0]);
        let scalar = self.ins().extractlane(vector, lane);
        if self.builder.func.dfg.value_type(scalar).bits() < 32 {
            self.ins().sextend(types::I32, scalar)
        } else {
            scalar
        }
    }

    /// Each byte comes from the one at `source` of its own place, or is zero.
    fn shuffle(&mut self, vector: clif::Value, source: impl Fn(u8) -> Option<u8>) -> clif::Value {
        let places: Vec<_> = (0..16).map(|place| source(place).unwrap_or(0x80)).collect();
        let places = self.builder.func.dfg.constants.insert(places.into());
        let (bytes, places) = (self.bitcast(types::I8X16, vector), self.ins().vconst(types::I8X16, places));
        self.ins().swizzle(bytes, places)
    }

    pub(super) fn on_vectors(&mut self, op: VectorOp, node: &Node) -> clif::Value {
        let (first, from, to) = (self.get(node.inputs[0]), self.graph[node.inputs[0]].ty, machine_type(node.ty));
        let width = |ty| 16 / machine_type(ty).lane_count() as u8;
        match op {
            VectorOp::Compare(condition) => {
                let (second, (on_integers, on_floats)) = (self.get(node.inputs[1]), condition_codes(condition));
                match from {
                    Type::Vector(Lanes::F32 | Lanes::F64) => self.ins().fcmp(on_floats, first, second),
                    _ => self.ins().icmp(on_integers, first, second),
                }
            }
            VectorOp::Blend => {
                let (mask, chosen, others) =
                    (self.bitcast(to, first), self.get(node.inputs[1]), self.get(node.inputs[2]));
                self.ins().bitselect(mask, chosen, others)
            }
            VectorOp::SignBits => self.ins().vhigh_bits(types::I32, first),
            VectorOp::ToBooleans => {
                let bytes = self.shuffle(first, |place| place.checked_mul(width(from)).filter(|&it| it < 16));
                let booleans = self.ins().ineg(bytes);
                if to.is_vector() {
                    return booleans;
                }
                let words = self.bitcast(types::I64X2, booleans);
                self.ins().extractlane(words, 0)
            }
            VectorOp::FromBooleans => {
                let booleans = if from == Type::I64 { self.ins().splat(types::I64X2, first) } else { first };
                let (spread, zeros) =
                    (self.shuffle(booleans, |place| Some(place / width(node.ty))), self.zeros(types::I8X16));
                let mask = self.ins().icmp(IntCC::NotEqual, spread, zeros);
                self.bitcast(to, mask)
            }
        }
    }
}
