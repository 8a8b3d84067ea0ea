//! Lowers what depends on the layout of objects and classes: type tests, dispatch, allocation and locks.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self as clif, InstBuilder, MemFlagsData, types};
use heap::{ARRAY_DATA_OFFSET, ARRAY_LENGTH_OFFSET, OBJECT_ALIGNMENT, header};
use vm::compiled::{Stub, abi};
use vm::monitor::LockEntry;
use vm::{Class, DISPLAY_LENGTH, InterfaceSlot};

use super::lower::Lowering;
use super::sites::Operand;
use crate::ir::{ClassRef, Constant, MethodRef, Storage, Value};

const LOCK_ENTRY_BYTES: i64 = size_of::<LockEntry>() as i64;
const LOCKED_OBJECT: i32 = offset_of!(LockEntry, object) as i32;
const NESTED: i32 = offset_of!(LockEntry, nested) as i32;

impl Lowering<'_> {
    pub(super) fn class_id_of(&mut self, object: clif::Value) -> clif::Value {
        let upper_half = self.load_int(object, 4);
        self.ins().ushr_imm_u(upper_half, i64::from(header::CLASS_SHIFT - 32))
    }

    pub(super) fn array_length(&mut self, array: Value) -> clif::Value {
        let array = self.get(array);
        self.load_int(array, ARRAY_LENGTH_OFFSET)
    }

    fn constant_class(&self, id: Value) -> Option<ClassRef> {
        match self.graph.as_constant(id)? {
            Constant::Class(class) => Some(class),
            _ => None,
        }
    }

    pub(super) fn class_address(&mut self, id: Value) -> clif::Value {
        if let Some(class) = self.constant_class(id) {
            self.tables.class_id(class);
            return self.word(std::ptr::from_ref(class.0).addr());
        }
        let id = self.get(id);
        self.class_with_id(id)
    }

    fn class_with_id(&mut self, id: clif::Value) -> clif::Value {
        let table = self.word(Class::table_address());
        self.read_element(types::I64, table, id, vm::CLASS_TABLE_ENTRY_BYTES, 0)
    }

    fn read_element(
        &mut self,
        ty: clif::Type,
        base: clif::Value,
        index: clif::Value,
        stride: usize,
        offset: usize,
    ) -> clif::Value {
        let index = self.widen(index);
        let scaled = self.ins().ishl_imm_u(index, i64::from(stride.ilog2()));
        let element = self.ins().iadd(scaled, base);
        self.read(ty, element, offset)
    }

    /// An id that is the second input's exactly if the first is a subtype of that.
    pub(super) fn find_supertype(&mut self, node: Value) -> clif::Value {
        let (sub, target) = (self.graph[node].inputs[0], self.graph[node].inputs[1]);
        let class = self.class_address(sub);
        let constant = self.constant_class(target);
        if let Some(index) = constant.and_then(|target| target.display_index) {
            return self.read(types::I32, class, abi::DISPLAY + 4 * usize::from(index));
        }
        if let Some(interface) = constant.filter(|target| target.is_interface()) {
            return self.find_interface(class, interface.id.0);
        }
        let (sub_id, target_id) = (self.get(sub), self.get(target));
        let found = if constant.is_some() {
            // A value of its own, since the stub replaces it.
            self.read(types::I32, class, offset_of!(Class, id))
        } else {
            let target_class = self.class_address(target);
            let index =
                self.ins().uload8(types::I64, MemFlagsData::trusted(), target_class, abi::display_index() as i32);
            let index = self.ins().band_imm_u(index, DISPLAY_LENGTH as i64 - 1);
            let ancestor = self.read_element(types::I32, class, index, 4, abi::DISPLAY);
            let same = self.ins().icmp(IntCC::Equal, sub_id, target_id);
            self.ins().select(same, sub_id, ancestor)
        };
        let undecided = self.ins().icmp(IntCC::NotEqual, found, target_id);
        let operands = [self.operand(sub), self.operand(target)];
        self.detour(node, undecided, Stub::CheckSubtype, Some(operands), &[found]);
        found
    }

    /// Probes the class's table of interfaces until it finds `id` or an empty place.
    fn find_interface(&mut self, class: clif::Value, id: u32) -> clif::Value {
        let (probe, other, done) = (self.new_block(), self.new_block(), self.new_block());
        let slots = self.read(types::I64, class, Class::INTERFACE_SLOTS_OFFSET);
        let first = self.int(id as i32);
        self.ins().jump(probe, &[first.into()]);
        let place = self.builder.append_block_param(probe, types::I32);
        self.switch_to(probe);
        let mask = self.read(types::I32, class, Class::INTERFACE_MASK_OFFSET);
        let place = self.ins().band(place, mask);
        let found = self.read_element(types::I32, slots, place, size_of::<InterfaceSlot>(), 0);
        let differs = self.ins().icmp_imm_u(IntCC::NotEqual, found, i64::from(id));
        self.ins().brif(differs, other, &[], done, &[]);
        self.switch_to(other);
        let usual = self.builder.srcloc();
        self.mark_code(0.0);
        let next = self.ins().iadd_imm_s(place, 1);
        self.ins().brif(found, probe, &[next.into()], done, &[]);
        self.builder.set_srcloc(usual);
        self.switch_to(done);
        found
    }

    /// The `&Method` in a virtual slot of the receiver's class.
    pub(super) fn select_virtual(&mut self, receiver: clif::Value, slot: u32) -> clif::Value {
        let id = self.class_id_of(receiver);
        let class = self.class_with_id(id);
        let table = self.read(types::I64, class, Class::METHOD_TABLE_OFFSET);
        self.read(types::I64, table, 8 * slot as usize)
    }

    /// The `&Method` and the entry for a call of an interface's method. Unless the first probe of the class's table
    /// finds a filled slot, they are the interface's method and the stub that does the rest.
    pub(super) fn select_in_interface(
        &mut self,
        receiver: clif::Value,
        method: MethodRef,
    ) -> (clif::Value, clif::Value) {
        let (found, filled, missed, done) = (self.new_block(), self.new_block(), self.new_block(), self.new_block());
        let (id, slot) =
            (i64::from(method.class().id.0), method.table_index().expect("it is selected by the receiver"));
        let class = self.class_id_of(receiver);
        let class = self.class_with_id(class);
        let slots = self.read(types::I64, class, Class::INTERFACE_SLOTS_OFFSET);
        let mask = self.read(types::I32, class, Class::INTERFACE_MASK_OFFSET);
        let place = self.ins().band_imm_u(mask, id);
        let candidate = self.read_element(types::I32, slots, place, size_of::<InterfaceSlot>(), 0);
        let differs = self.ins().icmp_imm_u(IntCC::NotEqual, candidate, id);
        self.ins().brif(differs, missed, &[], found, &[]);

        self.switch_to(found);
        let first = offset_of!(InterfaceSlot, first);
        let first = self.read_element(types::I32, slots, place, size_of::<InterfaceSlot>(), first);
        let table = self.read(types::I64, class, Class::METHOD_TABLE_OFFSET);
        let selected = self.read_element(types::I64, table, first, 8, 8 * slot as usize);
        self.ins().brif(selected, filled, &[], missed, &[]);
        self.switch_to(filled);
        let entry = self.read(types::I64, selected, abi::METHOD_ENTRY);
        self.ins().jump(done, &[selected.into(), entry.into()]);

        self.switch_to(missed);
        let usual = self.builder.srcloc();
        self.mark_code(0.0);
        let (resolved, stub) = (self.method(method), self.word(Stub::InterfaceCall.address()));
        self.ins().jump(done, &[resolved.into(), stub.into()]);
        self.builder.set_srcloc(usual);
        let [selected, entry] = [(); 2].map(|()| self.builder.append_block_param(done, types::I64));
        self.switch_to(done);
        (selected, entry)
    }

    pub(super) fn new_instance(&mut self, node: Value, class: ClassRef) -> clif::Value {
        let (id, bytes) = (self.tables.class_id(class), self.word(class.instance_size as usize));
        let operands = [Operand::Immediate(id as i32), Operand::Immediate(0)];
        let object = self.allocate(node, bytes, Stub::NewInstance, operands);
        self.write_class(object, Some(class), None);
        object
    }

    pub(super) fn new_array(&mut self, node: Value, storage: Storage) -> clif::Value {
        let (id, length) = (self.graph[node].inputs[0], self.graph[node].inputs[1]);
        // A negative length is taken for a huge one, which no buffer has room for.
        let bytes = match self.graph.as_integer(length) {
            Some(length) => {
                let data = (length as u32 as usize) << storage.shift();
                self.word((ARRAY_DATA_OFFSET + data).next_multiple_of(OBJECT_ALIGNMENT))
            }
            None => {
                let length = self.get(length);
                let length = self.widen(length);
                let data = self.ins().ishl_imm_u(length, i64::from(storage.shift()));
                let padded = self.ins().iadd_imm_s(data, (ARRAY_DATA_OFFSET + OBJECT_ALIGNMENT - 1) as i64);
                self.ins().band_imm_s(padded, -(OBJECT_ALIGNMENT as i64))
            }
        };
        let operands = [self.operand(id), self.operand(length)];
        let array = self.allocate(node, bytes, Stub::NewArray, operands);
        self.write_class(array, self.constant_class(id), Some(id));
        let length = self.get(length);
        self.write(length, array, ARRAY_LENGTH_OFFSET);
        array
    }

    /// Takes zeroed memory from the thread's buffer. The stub gives a whole object instead, and writing its header
    /// and the buffer's top once more does no harm.
    fn allocate(&mut self, node: Value, bytes: clif::Value, stub: Stub, operands: [Operand; 2]) -> clif::Value {
        let top = abi::MUTATOR + self.barriers.tlab_top_offset;
        let object = self.read_thread(types::I64, top);
        let end = self.ins().iadd(object, bytes);
        let limit = self.read_thread(types::I64, abi::MUTATOR + self.barriers.tlab_end_offset);
        let is_full = self.ins().icmp(IntCC::UnsignedGreaterThan, end, limit);
        self.detour(node, is_full, stub, Some(operands), &[object, end]);
        self.write_thread(end, top);
        object
    }

    /// Writes the upper half of a new header; the lower is zero already.
    fn write_class(&mut self, object: clif::Value, class: Option<ClassRef>, id: Option<Value>) {
        let shift = header::CLASS_SHIFT - 32;
        let upper_half = match class {
            Some(class) => {
                let id = self.tables.class_id(class);
                self.int((id << shift) as i32)
            }
            None => {
                let id = self.get(id.expect("the class is known or computed"));
                self.ins().ishl_imm_u(id, i64::from(shift))
            }
        };
        self.write(upper_half, object, 4);
    }

    pub(super) fn held_monitor(&mut self, depth: u16) -> clif::Value {
        let top = self.lock_top();
        let entry = -(i32::from(depth) + 1) * LOCK_ENTRY_BYTES as i32;
        self.ins().load(types::I64, MemFlagsData::trusted(), top, entry + LOCKED_OBJECT)
    }

    fn lock_top(&mut self) -> clif::Value {
        self.read_thread(types::I64, abi::LOCK_TOP)
    }

    fn move_lock_top(&mut self, top: clif::Value, bytes: i64) {
        let moved = self.ins().iadd_imm_s(top, bytes);
        self.write_thread(moved, abi::LOCK_TOP);
    }

    /// The header's first byte as it is while the object is unlocked.
    fn unlocked_byte(&mut self, object: clif::Value) -> clif::Value {
        let byte = self.read(types::I8, object, 0);
        self.ins().band_imm_u(byte, i64::from(!header::LOCKED as u8))
    }

    /// Pushes an entry, and takes a lock that is free or the youngest held. Otherwise the stub starts over.
    pub(super) fn monitor_enter(&mut self, node: Value) {
        self.release_kept();
        let (lock, tried) = (self.new_block(), self.new_block());
        let failed = self.builder.append_block_param(tried, types::I8);
        let (object, top) = (self.get(self.graph[node].inputs[0]), self.lock_top());
        let youngest =
            self.ins().load(types::I64, MemFlagsData::trusted(), top, LOCKED_OBJECT - LOCK_ENTRY_BYTES as i32);
        let is_nested = self.ins().icmp(IntCC::Equal, youngest, object);
        let nested = self.ins().uextend(types::I64, is_nested);
        self.write(object, top, LOCKED_OBJECT as usize);
        self.write(nested, top, NESTED as usize);
        self.move_lock_top(top, LOCK_ENTRY_BYTES);
        let limit = self.read_thread(types::I64, abi::LOCK_LIMIT);
        let is_full = self.ins().icmp(IntCC::UnsignedGreaterThanOrEqual, top, limit);
        let is_settled = self.ins().bor(is_nested, is_full);
        self.ins().brif(is_settled, tried, &[is_full.into()], lock, &[]);
        self.switch_to(lock);
        let unlocked = self.unlocked_byte(object);
        let locked = self.ins().bor_imm_u(unlocked, header::LOCKED as i64);
        let found = self.ins().atomic_cas(MemFlagsData::trusted(), object, unlocked, locked);
        let is_taken = self.ins().icmp(IntCC::NotEqual, found, unlocked);
        self.ins().jump(tried, &[is_taken.into()]);
        self.switch_to(tried);
        let object = self.get(self.graph[node].inputs[0]);
        self.detour(node, failed, Stub::MonitorEnter, Some([Operand::Value(object), Operand::Immediate(0)]), &[]);
    }

    pub(super) fn monitor_exit(&mut self, node: Value) {
        self.release_kept();
        let (unlock, done) = (self.new_block(), self.new_block());
        let top = self.lock_top();
        self.move_lock_top(top, -LOCK_ENTRY_BYTES);
        let nested = self.ins().load(types::I64, MemFlagsData::trusted(), top, NESTED - LOCK_ENTRY_BYTES as i32);
        self.ins().brif(nested, done, &[], unlock, &[]);
        self.switch_to(unlock);
        let object = self.get(self.graph[node].inputs[0]);
        let unlocked = self.unlocked_byte(object);
        self.write(unlocked, object, 0);
        let second_byte = self.read(types::I8, object, 1);
        let is_contended = self.ins().band_imm_u(second_byte, (header::CONTENDED >> 8) as i64);
        self.leaf_detour(node, is_contended, Stub::MonitorExit, [Operand::Value(object), Operand::Immediate(0)]);
        self.keep(object);
        self.release_kept();
        self.ins().jump(done, &[]);
        self.switch_to(done);
    }

    fn operand(&mut self, int: Value) -> Operand {
        match self.graph.as_constant(int) {
            Some(Constant::I32(int)) => Operand::Immediate(int),
            Some(Constant::Class(class)) => Operand::Immediate(self.tables.class_id(class) as i32),
            _ => Operand::Value(self.get(int)),
        }
    }
}
