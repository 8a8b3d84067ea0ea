//! Lowers loads, stores and atomic updates, with the collector's barriers.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self as clif, AtomicRmwOp, InstBuilder, MemFlagsData, types};
use heap::{ARRAY_LENGTH_OFFSET, COMPRESSION_SHIFT};
use vm::compiled::{Stub, Symbol, abi};

use super::lower::{Lowering, machine_type};
use super::purposes::Purpose;
use super::sites::{Operand, SiteKind, TRAP};
use crate::ir::{Access, AtomicOp, Barriers, Condition, Constant, Op, Storage, Type, Value};

const UNCHECKED: MemFlagsData = MemFlagsData::new().with_notrap();

#[derive(Clone, Copy)]
struct Address {
    base: clif::Value,
    offset: i32,
}

impl Address {
    fn operands(self) -> [Operand; 2] {
        [Operand::Value(self.base), Operand::Immediate(self.offset)]
    }
}

/// The type of the bits in memory.
fn stored_type(storage: Storage) -> clif::Type {
    match storage {
        Storage::I8 | Storage::U8 => types::I8,
        Storage::I16 | Storage::U16 => types::I16,
        Storage::Ref => types::I32,
        _ => machine_type(storage.ty()),
    }
}

impl Lowering<'_, '_> {
    /// Whether `guard` tests for null an object whose first page `next` is about to touch.
    pub(super) fn can_fault_instead(&self, guard: Value, next: Value) -> bool {
        let (guard, next) = (&self.graph[guard], &self.graph[next]);
        if !matches!(guard.op, Op::Guard(Condition::Ne, _))
            || self.graph.as_constant(guard.inputs[1]) != Some(Constant::Null)
            || next.inputs.first() != Some(&guard.inputs[0])
        {
            return false;
        }
        let is_near = |access: Access| (0..abi::UNMAPPED_BYTES as i32).contains(&access.offset);
        match next.op {
            Op::ClassOf | Op::ArrayLength => true,
            // A load of a float could be merged into its user, by when the state might be gone.
            Op::Load(access) => next.inputs.len() == 1 && is_near(access) && stored_type(access.storage).is_int(),
            Op::Store(access, _) => next.inputs.len() == 2 && is_near(access) && access.storage != Storage::Ref,
            _ => false,
        }
    }

    /// Emits an access, which carries out the implicit guard if one is waiting.
    fn access(&mut self, emit: impl FnOnce(&mut Self, MemFlagsData)) {
        let Some(guard) = self.implicit_guard.take() else { return emit(self, UNCHECKED) };
        emit(self, UNCHECKED.with_trap_code(Some(TRAP)));
        let piece = self.builder.current_block().expect("a block is open");
        let access = self.builder.func.layout.last_inst(piece).expect("the access was just added");
        self.deoptimization_site(access, guard, SiteKind::Fault);
    }

    /// The bits at `address`, widened to the storage's type, or for a reference to 64 bits.
    fn load_bits(&mut self, storage: Storage, address: Address) -> clif::Value {
        let Address { base, offset } = address;
        // An atomic load is never merged into its user.
        let whole = matches!(storage, Storage::I32 | Storage::I64 | Storage::WideRef);
        let alone = (whole && self.implicit_guard.is_some()).then(|| self.sum(address));
        let mut loaded = base;
        self.access(|lowering, flags| {
            let ins = lowering.ins();
            loaded = match (storage, alone) {
                (_, Some(address)) => ins.atomic_load(stored_type(storage), flags, address),
                (Storage::I8, _) => ins.sload8(types::I32, flags, base, offset),
                (Storage::U8, _) => ins.uload8(types::I32, flags, base, offset),
                (Storage::I16, _) => ins.sload16(types::I32, flags, base, offset),
                (Storage::U16, _) => ins.uload16(types::I32, flags, base, offset),
                (Storage::Ref, _) => ins.uload32(flags, base, offset),
                _ => ins.load(stored_type(storage), flags, base, offset),
            }
        });
        loaded
    }

    pub(super) fn load_int(&mut self, base: clif::Value, offset: usize) -> clif::Value {
        self.load_bits(Storage::I32, Address { base, offset: offset as i32 })
    }

    pub(super) fn array_length(&mut self, array: Value) -> clif::Value {
        let array = self.get(array);
        self.load_int(array, ARRAY_LENGTH_OFFSET)
    }

    fn address(&mut self, access: Access, inputs: &[Value]) -> Address {
        let base = self.get(inputs[0]);
        let Some(&index) = inputs.get(1) else { return Address { base, offset: access.offset } };
        let constant = self.graph.as_integer(index).and_then(|index| i32::try_from(index).ok());
        if let Some(offset) =
            constant.and_then(|index| index.checked_mul(1 << access.shift)?.checked_add(access.offset))
        {
            return Address { base, offset };
        }
        let index = self.wide_index(index);
        // A shift on the left, even by nothing, keeps Cranelift from taking a decompressed base for the scaled part.
        let scaled = self.ins().ishl_imm_u(index, i64::from(access.shift));
        Address { base: self.ins().iadd(scaled, base), offset: access.offset }
    }

    /// Accesses in a row often share their index, and so its extension to 64 bits.
    fn wide_index(&mut self, index: Value) -> clif::Value {
        if let Some((_, wide)) = self.last_index.filter(|last| last.0 == index) {
            return wide;
        }
        let narrow = self.get(index);
        let wide = self.widen(narrow);
        self.last_index = Some((index, wide));
        wide
    }

    pub(super) fn widen(&mut self, value: clif::Value) -> clif::Value {
        if self.builder.func.dfg.value_type(value) == types::I64 {
            value
        } else {
            self.ins().uextend(types::I64, value)
        }
    }

    fn sum(&mut self, address: Address) -> clif::Value {
        if address.offset == 0 { address.base } else { self.ins().iadd_imm_s(address.base, i64::from(address.offset)) }
    }

    fn decompress(&mut self, node: Value, compressed: clif::Value) -> clif::Value {
        // Cranelift may redo a shift later, from a compressed value that the collector knows nothing of. It never
        // looks into a rotation.
        if self.liveness.crosses_safepoint(node) {
            self.ins().rotl_imm_u(compressed, i64::from(COMPRESSION_SHIFT))
        } else {
            self.ins().ishl_imm_u(compressed, i64::from(COMPRESSION_SHIFT))
        }
    }

    /// A value as it lies in memory.
    fn stored(&mut self, storage: Storage, value: Value) -> clif::Value {
        let ty = stored_type(storage);
        match self.graph.as_constant(value) {
            Some(Constant::Null) => self.integer(ty, 0),
            Some(Constant::I32(int)) => self.integer(ty, int.into()),
            _ => {
                let mut bits = self.get(value);
                if storage == Storage::Ref {
                    bits = self.ins().ushr_imm_u(bits, i64::from(COMPRESSION_SHIFT));
                }
                self.narrow(ty, bits)
            }
        }
    }

    pub(super) fn load(&mut self, node: Value, access: Access) -> clif::Value {
        let address = self.address(access, &self.graph[node].inputs);
        let bits = self.load_bits(access.storage, address);
        if access.storage == Storage::Ref { self.decompress(node, bits) } else { bits }
    }

    pub(super) fn store(&mut self, node: Value, access: Access, barriers: Barriers) {
        let (&value, place) = self.graph[node].inputs.split_last().expect("a store has a value");
        let is_reference = access.storage == Storage::Ref;
        let pre = is_reference && barriers.pre;
        let post = is_reference && barriers.post && self.graph.as_constant(value) != Some(Constant::Null);
        let address = self.address(access, place);
        if pre {
            self.log_overwritten(node, address);
            self.mark_purpose(Purpose::Rest);
            // The stub needs the sum, so the store must not compute it afresh from its parts.
            if place.len() > 1 && !post {
                self.keep(address.base);
            }
        }
        let bits = match access.storage {
            // The value itself, so that it is alive at an implicit guard.
            Storage::I8 | Storage::U8 | Storage::I16 | Storage::U16 => self.get(value),
            storage => self.stored(storage, value),
        };
        self.access(|lowering, flags| {
            let (ins, Address { base, offset }) = (lowering.ins(), address);
            match access.storage.shift() {
                0 => ins.istore8(flags, bits, base, offset),
                1 => ins.istore16(flags, bits, base, offset),
                _ => ins.store(flags, bits, base, offset),
            };
        });
        if post {
            self.mark_card(node, address);
            if self.graph[place[0]].ty == Type::Ref && self.values[place[0]].expand() == Some(address.base) {
                self.keep_dying(node);
            } else {
                self.keep(address.base);
            }
        }
    }

    pub(super) fn atomic(&mut self, node: Value, access: Access, op: AtomicOp) -> clif::Value {
        let inputs = &self.graph[node].inputs;
        let (place, operands) = inputs.split_at(inputs.len() - if op == AtomicOp::CompareExchange { 2 } else { 1 });
        let (storage, ty) = (access.storage, stored_type(access.storage));
        let address = self.address(access, place);
        let address = Address { base: self.sum(address), offset: 0 };
        let (first, last) = (self.stored(storage, operands[0]), operands.get(1).map(|&new| self.stored(storage, new)));
        let found = match (op, last) {
            (_, Some(new)) => self.ins().atomic_cas(UNCHECKED, address.base, first, new),
            (AtomicOp::Add, _) => self.ins().atomic_rmw(ty, UNCHECKED, AtomicRmwOp::Add, address.base, first),
            _ => self.ins().atomic_rmw(ty, UNCHECKED, AtomicRmwOp::Xchg, address.base, first),
        };
        match storage {
            Storage::I8 | Storage::I16 => self.ins().sextend(types::I32, found),
            Storage::U8 | Storage::U16 => self.ins().uextend(types::I32, found),
            Storage::Ref => {
                // Only the update itself knows what it overwrote, so that is logged afterwards.
                let found = self.widen(found);
                let found = self.decompress(node, found);
                self.log_object(node, found);
                self.mark_card(node, address);
                self.keep(found);
                self.keep(address.base);
                found
            }
            _ => found,
        }
    }

    /// A locked instruction on a word of the thread's own, which is quicker than `mfence`.
    pub(super) fn full_fence(&mut self) {
        let (word, zero) = (self.thread_field(abi::FENCE_WORD), self.int(0));
        self.ins().atomic_rmw(types::I32, UNCHECKED, AtomicRmwOp::Add, word, zero);
    }

    pub(super) fn log_referent(&mut self, node: Value) {
        let input = self.graph[node].inputs[0];
        let referent = self.get(input);
        self.log_object(node, referent);
        self.keep_dying(node);
        if self.graph.is_floating(input) {
            self.keep(referent);
        }
    }

    fn is_marking(&mut self) -> clif::Value {
        self.mark_purpose(Purpose::Barriers);
        self.read_thread(types::I8, abi::MUTATOR + self.barriers.marking_offset)
    }

    fn log_object(&mut self, node: Value, object: clif::Value) {
        let marking = self.is_marking();
        self.leaf_detour(node, marking, Stub::LogObject, [Operand::Value(object), Operand::Immediate(0)]);
    }

    fn log_overwritten(&mut self, node: Value, field: Address) {
        let marking = self.is_marking();
        self.leaf_detour(node, marking, Stub::LogField, field.operands());
    }

    /// Tests only the card, which is never clean in a young region. The stub filters out null and references within
    /// a region.
    fn mark_card(&mut self, node: Value, field: Address) {
        if !self.post_barrier {
            return;
        }
        self.mark_purpose(Purpose::Barriers);
        let (address, barriers) = (self.sum(field), self.barriers);
        let index = self.ins().ushr_imm_u(address, i64::from(barriers.card_shift));
        let table = self.tables.symbol(Symbol::CardTable);
        let card = self.ins().iadd_imm_s(index, table);
        let state = self.ins().load(types::I8, UNCHECKED, card, 0);
        let is_clean = self.ins().icmp_imm_u(IntCC::Equal, state, i64::from(barriers.clean_card));
        self.leaf_detour(node, is_clean, Stub::MarkCard, field.operands());
    }
}
