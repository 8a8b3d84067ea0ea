//! Lowers allocation. Memory comes zeroed, so only the class's id and an array's length are written.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self as clif, InstBuilder, types};
use heap::{ARRAY_DATA_OFFSET, ARRAY_LENGTH_OFFSET, OBJECT_ALIGNMENT};
use vm::compiled::{Stub, Symbol, abi};

use super::classes::{CLASS_SHIFT, UPPER_HALF};
use super::lower::Lowering;
use super::sites::Operand;
use crate::ir::{ClassRef, Storage, Value};

impl Lowering<'_, '_> {
    pub(super) fn new_instance(&mut self, node: Value, class: ClassRef) -> clif::Value {
        let (id, bytes) = (self.tables.symbol(Symbol::ClassId(class.0, 0)), self.word(class.instance_size as usize));
        let operands = [Operand::Immediate(id as i32), Operand::Immediate(0)];
        let object = self.allocate(node, bytes, Stub::NewInstance, operands);
        let upper_half = self.symbol(Symbol::ClassId(class.0, CLASS_SHIFT as u8));
        self.write(upper_half, object, UPPER_HALF);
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
        let upper_half = match self.graph.as_class(id) {
            Some(class) => self.symbol(Symbol::ClassId(class.0, CLASS_SHIFT as u8)),
            None => {
                let id = self.get(id);
                self.ins().ishl_imm_u(id, i64::from(CLASS_SHIFT))
            }
        };
        self.write(upper_half, array, UPPER_HALF);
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
        self.detour(node, is_full, stub, &operands, &[object, end]);
        self.write_thread(end, top);
        object
    }
}
