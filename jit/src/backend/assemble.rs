//! Adds to Cranelift's code the few instructions that it cannot express: the stack check and the detours.
//!
//! ```text
//! entry:   cmp rsp, [thread + limit]; jb StackCheck        (only if it calls, must poll or has a large frame)
//!          Cranelift's code: hot blocks, cold blocks, traps, constants
//! detour:  push operands; call stub; pop results; jmp back  (one for each)
//! ```

use vm::compiled::{INVALID_OPCODE, Place, Stub, abi};

use super::Failure;
use super::link::Relocation;
use super::locate::{BRANCH_BYTES, JUMP_BYTES, JUMP_OPCODE, Locator};
use super::sites::{Detour, Operand};

/// A frame of up to this size fits in the margin below the stack limit.
const SMALL_FRAME_BYTES: u32 = 4096;

pub struct Assembler {
    pub bytes: Vec<u8>,
    /// Where Cranelift's code begins.
    pub body: u32,
    pub relocations: Vec<Relocation>,
}

impl Assembler {
    pub fn new(locator: &Locator, checks_stack: bool) -> Assembler {
        let code = &locator.code.buffer;
        let mut assembler =
            Assembler { bytes: Vec::with_capacity(2 * code.data().len()), body: 0, relocations: Vec::new() };
        if checks_stack {
            assembler.stack_check(locator.frame_bytes);
        }
        assembler.body = assembler.offset();
        assembler.bytes.extend(code.data());
        assembler
    }

    pub fn has_large_frame(locator: &Locator) -> bool {
        locator.frame_bytes > SMALL_FRAME_BYTES
    }

    fn stack_check(&mut self, frame_bytes: u32) {
        let register = if frame_bytes > SMALL_FRAME_BYTES {
            self.emit(&[0x48, 0x8D, 0x84, 0x24], -(frame_bytes as i32)); // lea rax, [rsp - frame]
            0
        } else {
            4
        };
        self.bytes.extend([0x49, 0x3B]); // cmp register, [r15 + limit]
        self.memory_operand(register, 7, abi::STACK_LIMIT as i32);
        self.reach_stub(&[0x0F, 0x82], Stub::StackCheck); // jb
    }

    /// Turns the marker of an unconditional deoptimization into an instruction that traps like a guard's.
    pub fn exit(&mut self, marker: u32) {
        self.bytes[(self.body + marker) as usize] = INVALID_OPCODE;
    }

    /// Redirects the conditional jump at `branch`, and returns the stub's return address.
    pub fn detour(&mut self, locator: &Locator, branch: u32, detour: &Detour) -> Result<u32, Failure> {
        let target = locator.branch_target(branch).ok_or(Failure::Lost)?;
        let (target, after) = (self.body + target, self.body + branch + BRANCH_BYTES);
        // Cold blocks come last. If the jump leads backwards, Cranelift has inverted it, and falls into the cold block.
        let (redirected, resume) = match target < after {
            false => (after, after),
            true if detour.ends_block => {
                self.bytes[after as usize] = JUMP_OPCODE;
                (after + JUMP_BYTES, target)
            }
            true => return Err(Failure::Lost),
        };
        let displacement = (self.offset() - redirected).to_le_bytes();
        self.bytes[redirected as usize - 4..redirected as usize].copy_from_slice(&displacement);

        for &operand in &detour.operands {
            match operand {
                Operand::Value(value) => self.push_or_pop(locator.places(value, branch)?[0], 0x50, 0xFF, 6),
                Operand::Immediate(immediate) => match i8::try_from(immediate) {
                    Ok(small) => self.bytes.extend([0x6A, small as u8]),
                    Err(_) => self.emit(&[0x68], immediate),
                },
            }
        }
        self.reach_stub(&[0xE8], detour.stub);
        let return_address = self.offset();
        for &result in detour.results.iter().rev() {
            let places = locator.places(result, branch)?;
            for &copy in &places[1..] {
                self.bytes.extend([0xFF, 0x34, 0x24]); // push [rsp]
                self.push_or_pop(copy, 0x58, 0x8F, 0);
            }
            self.push_or_pop(places[0], 0x58, 0x8F, 0);
        }
        if detour.stub == Stub::Call {
            self.bytes.extend([0x48, 0x8D]); // lea rsp, [rsp + the other operands]
            let bytes = 8 * (detour.operands.len() - detour.results.len()) as i32;
            match i8::try_from(bytes) {
                Ok(small) => self.bytes.extend([0x64, 0x24, small as u8]),
                Err(_) => self.emit(&[0xA4, 0x24], bytes),
            }
        }
        self.emit(&[JUMP_OPCODE], resume.wrapping_sub(self.offset() + JUMP_BYTES) as i32);
        Ok(return_address)
    }

    fn push_or_pop(&mut self, place: Place, register_opcode: u8, memory_opcode: u8, extension: u8) {
        match place {
            Place::Integer(number @ ..8) => self.bytes.push(register_opcode + number),
            Place::Integer(number) => self.bytes.extend([0x41, register_opcode + number - 8]),
            Place::Frame(word) => {
                self.bytes.push(memory_opcode);
                self.memory_operand(extension, 5, Place::frame_offset(word));
            }
            Place::Float(_) => unreachable!("stubs take integers"),
        }
    }

    fn memory_operand(&mut self, register: u8, base: u8, displacement: i32) {
        match i8::try_from(displacement) {
            Ok(small) => self.bytes.extend([0x40 | register << 3 | base, small as u8]),
            Err(_) => self.emit(&[0x80 | register << 3 | base], displacement),
        }
    }

    fn reach_stub(&mut self, opcode: &[u8], stub: Stub) {
        self.emit(opcode, 0);
        self.relocations.push(Relocation::to_stub(self.offset() - 4, stub));
    }

    fn emit(&mut self, opcode: &[u8], operand: i32) {
        self.bytes.extend(opcode);
        self.bytes.extend(operand.to_le_bytes());
    }

    fn offset(&self) -> u32 {
        self.bytes.len() as u32
    }
}
