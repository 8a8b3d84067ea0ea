//! The stubs through which compiled code calls C.
//!
//! The caller has put each argument in the register that C wants it in, and the function's address and some flags in the
//! thread. So all that is left is to make the thread safe, and running again.
//!
//! ```text
//! | return address | caller's rbp | JNI's five arguments after the environment | flags | Anchor |
//! ```

use std::arch::naked_asm;
use std::mem::offset_of;

use super::frames::Link;
use super::{abi, stubs};
use crate::thread::{SAFE, STOPPERS_FENCE};
use crate::{Anchor, AnchorKind, Method, StubUse, Thread, Type, monitor, vm};

/// In the low bits of a `jobject` that is the address of an argument.
pub const ARGUMENT_TAG: usize = 3;

/// The flags below these say which of JNI's five arguments are references.
const GIVES_FLOAT: u32 = 1 << 5;
pub const NEEDS_FINISHING: u32 = 1 << 6;
const JNI_ARGUMENTS: isize = 5;
const FRAME_BYTES: usize = (8 * (JNI_ARGUMENTS as usize + 1) + size_of::<Anchor>()).next_multiple_of(16);

/// The flags for a call with these arguments in integer registers, the environment aside, and this result.
pub fn c_call_flags(are_references: impl Iterator<Item = bool>, result: Type) -> u32 {
    let references = are_references.enumerate().fold(0, |all, (index, is)| all | u32::from(is) << index);
    match result {
        Type::Float | Type::Double => references | GIVES_FLOAT,
        Type::Int | Type::Long | Type::Void => references,
        _ => references | NEEDS_FINISHING,
    }
}

/// The slots of the references that a JNI function has been given.
pub(super) fn argument_roots(stub: Link) -> impl Iterator<Item = *mut u64> {
    // SAFETY: the stub has stored its flags.
    let flags = unsafe { *stub.word(-1 - JNI_ARGUMENTS) };
    (0..JNI_ARGUMENTS).filter(move |index| flags >> index & 1 != 0).map(move |index| stub.word(-1 - index))
}

/// With `JNI`, `rdi` has the method, and the function gets the environment there.
#[unsafe(naked)]
pub(super) unsafe extern "C" fn call<const JNI: u8>() {
    naked_asm!(
        "push rbp", "mov rbp, rsp", "sub rsp, {frame_bytes}",
        "mov ebx, [r15 + {flags}]",
        "mov rax, [r15 + {anchor}]", "mov [rsp + {previous}], rax", "mov [rsp + {fp}], rbp",
        "mov byte ptr [rsp + {kind}], {compiled}", "mov byte ptr [rsp + {stub_use}], {own_use}",
        ".if {jni}",
        "mov [rsp + {callee}], rdi", "mov [rbp - 48], rbx", "mov rdi, [r15 + {env}]",
        "mov r12, [r15 + {used}]", "mov r13, [r15 + {floor}]", "mov [r15 + {floor}], r12",
        ".set .Lindex, 0",
        ".irp register, rsi, rdx, rcx, r8, r9",
        "test bl, 1 << .Lindex", "jz 2f",
        "mov [rbp - 8 - 8 * .Lindex], \\register", "lea rax, [rbp - 8 - 8 * .Lindex + {tag}]",
        "test \\register, \\register", "cmovnz \\register, rax",
        "2:", "test bl, 31 & (-2 << .Lindex)", "jz 9f",
        ".set .Lindex, .Lindex + 1",
        ".endr",
        "9:",
        ".else",
        "mov qword ptr [rsp + {callee}], 0",
        ".endif",
        "mov [r15 + {anchor}], rsp",
        // What `become_safe` and `become_running` do. A variadic function is told that all vector registers are in use.
        "mov byte ptr [r15 + {state} + 1], 1", "cmp byte ptr [r15 + {state}], 0", "jne 6f",
        "3:", "mov eax, 8", "call [r15 + {function}]",
        "movq r14, xmm0", "test bl, {gives_float}", "cmovz r14, rax",
        "cmp byte ptr [rip + {stoppers_fence}], 0", "je 22f",
        "mov byte ptr [r15 + {state} + 1], 0", "movzx eax, byte ptr [r15 + {state}]", "or al, [r15 + {state} + 2]", "jnz 23f",
        "4:", "mov rax, [rsp + {previous}]", "mov [r15 + {anchor}], rax", "mov rax, r14",
        ".if {jni}",
        "test bl, {needs_finishing}", "jnz 8f", "cmp r12, [r15 + {used}]", "jne 8f",
        "5:", "mov [r15 + {floor}], r13", "cmp qword ptr [r15 + {exception}], 0", "jne {unwind}",
        ".endif",
        "add rsp, {frame_bytes}", "pop rbp", "ret",
        "6:", "push rdi", "push rsi", "push rdx", "push rcx",
        "mov eax, {futex}", "lea rdi, [r15 + {state}]", "mov esi, {wake}", "mov edx, 0x7FFFFFFF", "syscall",
        "pop rcx", "pop rdx", "pop rsi", "pop rdi", "jmp 3b",
        "22:", "mov eax, {safe}", "xor ecx, ecx", "lock cmpxchg [r15 + {state}], ecx", "je 4b",
        "mov rdi, r15", "call {wait}", "jmp 4b",
        "23:", "mov rdi, r15", "call {step_back}", "jmp 4b",
        ".if {jni}",
        "8:", "mov rdi, r15", "mov rsi, [rsp + {callee}]", "mov rdx, r14", "mov rcx, r12", "call {finish}", "jmp 5b",
        ".endif",
        jni = const JNI,
        frame_bytes = const FRAME_BYTES,
        function = const abi::C_FUNCTION,
        flags = const abi::C_FLAGS,
        exception = const abi::PENDING_EXCEPTION,
        anchor = const offset_of!(Thread, anchor),
        state = const offset_of!(Thread, state),
        env = const offset_of!(Thread, host_data),
        used = const offset_of!(Thread, locals.used),
        floor = const offset_of!(Thread, locals.floor),
        previous = const offset_of!(Anchor, previous),
        fp = const offset_of!(Anchor, fp),
        kind = const offset_of!(Anchor, kind),
        stub_use = const offset_of!(Anchor, stub_use),
        callee = const offset_of!(Anchor, callee),
        compiled = const AnchorKind::Compiled as u8,
        own_use = const if JNI == 1 { StubUse::Jni } else { StubUse::Other } as u8,
        tag = const ARGUMENT_TAG,
        gives_float = const GIVES_FLOAT,
        needs_finishing = const NEEDS_FINISHING,
        safe = const SAFE,
        futex = const libc::SYS_futex,
        wake = const libc::FUTEX_WAKE | libc::FUTEX_PRIVATE_FLAG,
        wait = sym Thread::wait_for_pause_to_end,
        step_back = sym Thread::step_back_and_wait,
        stoppers_fence = sym STOPPERS_FENCE,
        finish = sym finish,
        unwind = sym stubs::unwind_callers,
    )
}

/// Converts a JNI function's result, and releases the local references from `start` on and the method's monitor.
/// It reaches no safepoint.
extern "C" fn finish(thread: &Thread, method: &Method, bits: u64, start: usize) -> u64 {
    let word = if thread.exception().is_some() { 0 } else { vm().host.word_from_c(thread, method.result(), bits) };
    thread.locals.end_frames(start);
    if method.is_synchronized() {
        monitor::exit_down_to(thread, thread.locks.height() - 1);
    }
    word
}

/// The thread stays running.
#[unsafe(naked)]
pub(super) unsafe extern "C" fn call_critical() {
    naked_asm!(
        "push rbp", "mov rbp, rsp", "mov ebx, [r15 + {flags}]",
        "mov eax, 8", "call [r15 + {function}]",
        "movq rcx, xmm0", "test bl, {gives_float}", "cmovnz rax, rcx",
        "pop rbp", "ret",
        function = const abi::C_FUNCTION,
        flags = const abi::C_FLAGS,
        gives_float = const GIVES_FLOAT,
    )
}
