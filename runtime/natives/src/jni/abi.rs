//! The System V x86-64 calling convention: calling C with a signature known only at run time, and being called
//! through `...`.

use std::ffi::c_void;

use smallvec::SmallVec;

pub(crate) const INTEGER_REGISTERS: usize = 6;
const FLOAT_REGISTERS: usize = 8;
/// Enough stack words for nearly every native method.
const FEW_STACK_WORDS: usize = 8;
/// Enough for any: a method has at most 255 parameters.
const MAX_STACK_WORDS: usize = 256;

/// The arguments of a C call, sorted into the places where the callee looks for them.
#[derive(Default)]
pub(crate) struct Arguments {
    integers: [u64; INTEGER_REGISTERS],
    floats: [f64; FLOAT_REGISTERS],
    integer_count: usize,
    float_count: usize,
    stack: SmallVec<[u64; FEW_STACK_WORDS]>,
}

/// Both result registers, `rax` and `xmm0`.
#[derive(Default)]
#[repr(C)]
pub(crate) struct Returned {
    pub integer: u64,
    pub float: f64,
}

/// A structure this large is passed by copying it to the stack, exactly where surplus arguments go.
#[repr(C)]
struct StackWords<const N: usize>([u64; N]);

impl Arguments {
    #[inline]
    pub fn push_integer(&mut self, word: u64) {
        match self.integers.get_mut(self.integer_count) {
            Some(register) => *register = word,
            None => self.stack.push(word),
        }
        self.integer_count += 1;
    }

    #[inline]
    pub fn push_float(&mut self, bits: u64) {
        match self.floats.get_mut(self.float_count) {
            Some(register) => *register = f64::from_bits(bits),
            None => self.stack.push(bits),
        }
        self.float_count += 1;
    }

    /// # Safety
    /// `function` is a C function that takes these arguments.
    #[inline]
    pub unsafe fn call(&self, function: *const c_void) -> Returned {
        // SAFETY: the caller's promise.
        unsafe {
            if self.stack.len() <= FEW_STACK_WORDS {
                self.call_with::<FEW_STACK_WORDS>(function)
            } else {
                self.call_with::<MAX_STACK_WORDS>(function)
            }
        }
    }

    #[inline(never)]
    unsafe fn call_with<const N: usize>(&self, function: *const c_void) -> Returned {
        #[rustfmt::skip]
        type Widest<const N: usize> = unsafe extern "C" fn(
            u64, u64, u64, u64, u64, u64, f64, f64, f64, f64, f64, f64, f64, f64, StackWords<N>,
        ) -> Returned;

        vm::keep_frame_pointer();
        let mut stack = StackWords([0; N]);
        stack.0.iter_mut().zip(&self.stack).for_each(|(slot, word)| *slot = *word);
        let ([a, b, c, d, e, f], [p, q, r, s, t, u, v, w]) = (self.integers, self.floats);
        // SAFETY: the callee ignores the registers and stack words that it does not declare, and the caller pops.
        unsafe {
            std::mem::transmute::<*const c_void, Widest<N>>(function)(a, b, c, d, e, f, p, q, r, s, t, u, v, w, stack)
        }
    }
}

/// # Safety
/// `function` is a C function that takes these arguments, or the first few.
#[inline(always)]
pub(crate) unsafe fn call_with_integers(
    function: *const c_void,
    [a, b, c, d, e, f]: [u64; INTEGER_REGISTERS],
) -> Returned {
    type WithIntegers = unsafe extern "C" fn(u64, u64, u64, u64, u64, u64) -> Returned;
    // SAFETY: the caller's promise.
    unsafe { std::mem::transmute::<*const c_void, WithIntegers>(function)(a, b, c, d, e, f) }
}

/// What C's `va_list` points to.
#[derive(Clone)]
#[repr(C)]
pub(crate) struct VaList {
    integer_offset: u32,
    float_offset: u32,
    stack: *const u64,
    saved_registers: *const u8,
}

const INTEGER_AREA_END: u32 = 8 * INTEGER_REGISTERS as u32;
const FLOAT_AREA_END: u32 = INTEGER_AREA_END + 16 * FLOAT_REGISTERS as u32;

impl VaList {
    /// # Safety
    /// The next argument is an integer or a pointer.
    pub unsafe fn next_integer(&mut self) -> u64 {
        let offset = self.integer_offset;
        self.integer_offset = (offset + 8).min(INTEGER_AREA_END);
        // SAFETY: the caller's promise.
        unsafe { self.next(offset, INTEGER_AREA_END) }
    }

    /// # Safety
    /// The next argument is a `double`, or a `float` promoted to one.
    pub unsafe fn next_double(&mut self) -> f64 {
        let offset = self.float_offset;
        self.float_offset = (offset + 16).min(FLOAT_AREA_END);
        // SAFETY: the caller's promise.
        f64::from_bits(unsafe { self.next(offset, FLOAT_AREA_END) })
    }

    unsafe fn next(&mut self, offset: u32, area_end: u32) -> u64 {
        // SAFETY: there is an argument, among the saved registers or else on the stack.
        unsafe {
            if offset < area_end {
                return *self.saved_registers.add(offset as usize).cast();
            }
            let word = *self.stack;
            self.stack = self.stack.add(1);
            word
        }
    }
}

/// The body of a naked function with `$fixed` integer parameters and then `...`, which stable Rust cannot declare.
/// It calls `$target` with those parameters and, in `$register`, a `va_list` of the rest.
macro_rules! forward_variadic {
    ($fixed:literal, $register:literal, $target:path) => {
        std::arch::naked_asm!(
            "push rbp",
            "mov rbp, rsp",
            "sub rsp, 208",
            "mov [rsp + 16], rdx",
            "mov [rsp + 24], rcx",
            "mov [rsp + 32], r8",
            "mov [rsp + 40], r9",
            ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
            "movaps [rsp + 48 + 16 * \\n], xmm\\n",
            ".endr",
            "mov dword ptr [rsp + 176], {integer_offset}",
            "mov dword ptr [rsp + 180], 48",
            "lea rax, [rbp + 16]",
            "mov [rsp + 184], rax",
            "mov [rsp + 192], rsp",
            concat!("lea ", $register, ", [rsp + 176]"),
            "call {target}",
            "leave",
            "ret",
            integer_offset = const 8 * $fixed,
            target = sym $target,
        )
    };
}
pub(crate) use forward_variadic;
