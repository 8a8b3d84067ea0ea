//! The processor's floating-point mode. Java needs its rounding and its subnormals, which C code may have given up.

use std::arch::asm;

/// All of MXCSR but the flags of past exceptions.
const CONTROL_BITS: u32 = 0xFFC0;
/// Round to nearest, keep subnormals, and trap on nothing.
const STANDARD: u32 = 0x1F80;

#[inline(always)]
fn read() -> u32 {
    let mut mode = 0;
    // SAFETY: it writes only the local.
    unsafe { asm!("stmxcsr [{}]", in(reg) &mut mode, options(nostack, preserves_flags)) };
    mode
}

#[cold]
fn write(mode: u32) {
    // SAFETY: the mode is the standard one, or the one that the calling C code had.
    unsafe { asm!("ldmxcsr [{}]", in(reg) &mode, options(nostack, readonly, preserves_flags)) };
}

#[inline(always)]
pub(crate) fn is_as_java_needs() -> bool {
    read() & CONTROL_BITS == STANDARD
}

/// Runs `body` in Java's mode, and then gives the caller its own back.
#[inline(always)]
pub fn as_java_needs<T>(body: impl FnOnce() -> T) -> T {
    let callers = read();
    if callers & CONTROL_BITS != STANDARD {
        write(STANDARD);
    }
    let result = body();
    if (read() ^ callers) & CONTROL_BITS != 0 {
        write(callers);
    }
    result
}
