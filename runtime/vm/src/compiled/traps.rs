//! Signals from compiled code.
//!
//! A guard that fails jumps to an invalid instruction, a load through null faults, and an invalid instruction is
//! written where a frame of invalid code is returned to. The handler makes each look like a call of the `trap` stub.

use std::ffi::{c_int, c_void};
use std::sync::OnceLock;

use super::{abi, cache, stubs};

/// An instruction of one byte that raises `SIGILL`.
pub const INVALID_OPCODE: u8 = 0x06;

const SIGNALS: [c_int; 2] = [libc::SIGILL, libc::SIGSEGV];

/// The handlers that get what is not ours.
static PREVIOUS: OnceLock<[libc::sigaction; 2]> = OnceLock::new();

pub(super) fn install_handlers() {
    // SAFETY: all zeroes is a valid `sigaction`, and the handler has the signature that `SA_SIGINFO` asks for.
    let install = |signal| unsafe {
        let (mut action, mut previous): (libc::sigaction, libc::sigaction) = std::mem::zeroed();
        action.sa_sigaction = on_signal as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
        libc::sigaction(signal, &action, &mut previous);
        previous
    };
    PREVIOUS.get_or_init(|| SIGNALS.map(install));
}

unsafe extern "C" fn on_signal(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the kernel passes both records. Compiled code keeps nothing below its stack pointer, and the signal's
    // own frame starts further down.
    unsafe {
        let registers = &mut (*context.cast::<libc::ucontext_t>()).uc_mcontext.gregs;
        let pc = registers[libc::REG_RIP as usize];
        let expected = signal == libc::SIGILL || ((*info).si_addr() as usize) < abi::UNMAPPED_BYTES;
        if !(expected && (*info).si_code > 0 && is_site(pc as usize)) {
            return forward(signal, info, context);
        }
        registers[libc::REG_RSP as usize] -= 8;
        (registers[libc::REG_RSP as usize] as *mut i64).write(pc + 1);
        registers[libc::REG_RIP as usize] = stubs::trap as *const () as i64;
    }
}

/// A trap's site is one byte into its instruction, where no call returns to.
fn is_site(pc: usize) -> bool {
    cache::code_at(pc)
        .is_some_and(|code| code.is_invalid() || code.metadata.find((pc + 1 - code.entry()) as u32).is_some())
}

unsafe fn forward(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    type Handler = unsafe extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void);
    let previous = PREVIOUS.get().map(|previous| previous[usize::from(signal == SIGNALS[1])].sa_sigaction);
    // SAFETY: anything but the two constants is a handler, and one that takes only the number ignores the rest.
    unsafe {
        match previous {
            None | Some(libc::SIG_DFL | libc::SIG_IGN) => {
                libc::signal(signal, libc::SIG_DFL);
                libc::raise(signal);
            }
            Some(handler) => std::mem::transmute::<usize, Handler>(handler)(signal, info, context),
        }
    }
}
