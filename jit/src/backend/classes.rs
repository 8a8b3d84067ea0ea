//! Lowers what reads the records of classes: type tests and dispatch.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self as clif, InstBuilder, MemFlagsData, types};
use heap::header;
use vm::compiled::{Stub, Symbol, abi};
use vm::{Class, DISPLAY_LENGTH, InterfaceSlot};

use super::lower::Lowering;
use crate::ir::{Access, Location, MethodRef, Op, Storage, Value};

/// The offset of the half of a header that has the class's id.
pub const UPPER_HALF: usize = 4;
/// Where in that half the id starts.
pub const CLASS_SHIFT: u32 = header::CLASS_SHIFT - 32;

impl Lowering<'_, '_> {
    pub(super) fn class_id_of(&mut self, object: clif::Value) -> clif::Value {
        let upper_half = self.load_int(object, UPPER_HALF);
        self.ins().ushr_imm_u(upper_half, i64::from(CLASS_SHIFT))
    }

    pub(super) fn class_address(&mut self, id: Value) -> clif::Value {
        if let Some(class) = self.graph.as_class(id) {
            return self.symbol(Symbol::Class(class.0));
        }
        if self.graph[id].op == Op::Load(Access::plain(Storage::I32, Location::Immutable, offset_of!(Class, id))) {
            return self.get(self.graph[id].inputs[0]);
        }
        let id = self.get(id);
        self.class_with_id(id)
    }

    fn class_with_id(&mut self, id: clif::Value) -> clif::Value {
        let table = match self.is_busy {
            true => self.symbol(Symbol::Own(Class::table_address())),
            false => self.read_thread(types::I64, vm::compiled::abi::CLASS_TABLE),
        };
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
        let constant = self.graph.as_class(target);
        if let Some(index) = constant.and_then(|target| target.display_index) {
            return self.read(types::I32, class, abi::DISPLAY + 4 * usize::from(index));
        }
        if let Some(interface) = constant.filter(|target| target.is_interface()) {
            return self.find_interface(class, Symbol::ClassId(interface.0, 0));
        }
        let (sub_id, target_id) = (self.get(sub), self.get(target));
        let element = constant.and_then(|target| target.element).filter(|element| !element.is_primitive());
        if let Some((element, index)) = element.and_then(|element| Some((element, element.display_index?))) {
            let own = self.read(types::I64, class, offset_of!(Class, element));
            let readable = self.ins().select(own, own, class);
            let ancestor = self.read(types::I32, readable, abi::DISPLAY + 4 * usize::from(index));
            let (wanted, none) = (self.symbol(Symbol::ClassId(element, 0)), self.int(0));
            let fits = self.ins().icmp(IntCC::Equal, ancestor, wanted);
            let if_array = self.ins().select(fits, target_id, none);
            return self.ins().select(own, if_array, none);
        }
        // Beside a call that resolves the target, the stub's time is nothing.
        let found = if constant.is_some() || matches!(self.graph[target].op, Op::Call(_)) {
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
        self.detour(node, undecided, Stub::CheckSubtype, &operands, &[found]);
        found
    }

    /// Probes the class's table of interfaces until it finds `id` or an empty place.
    fn find_interface(&mut self, class: clif::Value, id: Symbol) -> clif::Value {
        let (probe, other, done) = (self.new_block(), self.new_block(), self.new_block());
        let slots = self.read(types::I64, class, Class::INTERFACE_SLOTS_OFFSET);
        let first = self.symbol(id);
        self.ins().jump(probe, &[first.into()]);
        let place = self.builder.append_block_param(probe, types::I32);
        self.switch_to(probe);
        let mask = self.read(types::I32, class, Class::INTERFACE_MASK_OFFSET);
        let place = self.ins().band(place, mask);
        let found = self.read_element(types::I32, slots, place, size_of::<InterfaceSlot>(), 0);
        let id = self.tables.symbol(id);
        let differs = self.ins().icmp_imm_u(IntCC::NotEqual, found, id);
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
        let (id, slot) = (
            self.tables.symbol(Symbol::ClassId(method.class(), 0)),
            method.table_index().expect("it is selected by the receiver"),
        );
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
        let (resolved, stub) = (self.method(method), self.symbol(Symbol::Stub(Stub::InterfaceCall)));
        self.ins().jump(done, &[resolved.into(), stub.into()]);
        self.builder.set_srcloc(usual);
        let [selected, entry] = [(); 2].map(|()| self.builder.append_block_param(done, types::I64));
        self.switch_to(done);
        (selected, entry)
    }
}
