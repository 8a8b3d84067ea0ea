//! Leaving many frames at once.

use std::arch::naked_asm;
use std::cell::Cell;

/// The stack pointer of a [`call`](Landing::call) that is under way.
#[derive(Default)]
#[repr(transparent)]
pub(super) struct Landing(Cell<usize>);

impl Landing {
    pub fn call(&self, mut body: &mut dyn FnMut()) {
        extern "C" fn run(body: &mut &mut dyn FnMut()) {
            body()
        }
        // SAFETY: it saves and restores what any function must.
        unsafe { call_with_landing(&mut body, run, self) }
    }

    pub fn stack_pointer(&self) -> usize {
        self.0.get()
    }

    /// Makes that call return.
    ///
    /// # Safety
    /// It is the calling thread's, and no frame above it has anything to drop or undo.
    pub unsafe fn land(&self) -> ! {
        // SAFETY: the caller's promise.
        unsafe { return_to(self.0.get()) }
    }
}

#[unsafe(naked)]
unsafe extern "C" fn call_with_landing(
    body: &mut &mut dyn FnMut(),
    run: extern "C" fn(&mut &mut dyn FnMut()),
    landing: &Landing,
) {
    naked_asm!(
        "push rbp", "mov rbp, rsp", "push rbx", "push r12", "push r13", "push r14", "push r15", "push rax",
        "mov [rdx], rsp", "call rsi",
        "mov rdi, rsp", "jmp {return_to}",
        return_to = sym return_to,
    )
}

#[unsafe(naked)]
unsafe extern "C" fn return_to(stack_pointer: usize) -> ! {
    naked_asm!("lea rsp, [rdi + 8]", "pop r15", "pop r14", "pop r13", "pop r12", "pop rbx", "pop rbp", "ret")
}
