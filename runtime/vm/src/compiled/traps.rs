//! Signals from compiled code.
//!
//! A guard that fails jumps to an invalid instruction, a load through null faults, and an invalid instruction may be
//! written where a frame of invalid code is returned to. The process's handler makes each look like a call of the `trap`
//! stub.

use std::ffi::c_int;

use super::{abi, cache, stubs};

/// An instruction of one byte that raises `SIGILL`.
pub const INVALID_OPCODE: u8 = 0x06;

/// Says whether the signal is a trap, and if so makes its handler return into the stub.
///
/// # Safety
/// The arguments are a running signal handler's.
pub unsafe fn redirect_trap(signal: c_int, details: &libc::siginfo_t, context: &mut libc::ucontext_t) -> bool {
    let registers = &mut context.uc_mcontext.gregs;
    let pc = registers[libc::REG_RIP as usize];
    // SAFETY: this signal comes with an address.
    let is_null = || signal == libc::SIGSEGV && (unsafe { details.si_addr() } as usize) < abi::UNMAPPED_BYTES;
    if !(details.si_code > 0 && (signal == libc::SIGILL || is_null()) && is_site(pc as usize)) {
        return false;
    }
    registers[libc::REG_RSP as usize] -= 8;
    // SAFETY: compiled code keeps nothing below its stack pointer, and the signal's own frame starts further down.
    unsafe { (registers[libc::REG_RSP as usize] as *mut i64).write(pc + 1) };
    registers[libc::REG_RIP as usize] = stubs::trap as *const () as i64;
    true
}

/// A trap's site is one byte into its instruction, where no call returns to.
fn is_site(pc: usize) -> bool {
    cache::code_at(pc)
        .is_some_and(|code| code.is_invalid() || code.metadata.find((pc + 1 - code.entry()) as u32).is_some())
}
