//! Lowers the quick ways into and out of a monitor, by the protocol of `vm::monitor`.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self as clif, InstBuilder, MemFlagsData, types};
use heap::header;
use vm::compiled::{Stub, abi};
use vm::monitor::LockEntry;

use super::lower::Lowering;
use super::sites::Operand;
use crate::ir::Value;

const LOCK_ENTRY_BYTES: i64 = size_of::<LockEntry>() as i64;
const LOCKED_OBJECT: i32 = offset_of!(LockEntry, object) as i32;
const NESTED: i32 = offset_of!(LockEntry, nested) as i32;

impl Lowering<'_, '_> {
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
        self.detour(node, failed, Stub::MonitorEnter, &[Operand::Value(object), Operand::Immediate(0)], &[]);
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
}
