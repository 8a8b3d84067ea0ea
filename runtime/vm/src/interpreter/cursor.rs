//! How handlers are made, and how one passes control to the next.
//!
//! Every handler has the same signature and ends in a call of another, which the optimizer turns into a jump. It does
//! so only while no local's address escapes, so anything but the fast path goes through [`Cursor::slow`].

use super::frame::Frame;
use super::unit::{A, Operand, Pc};
use super::unwind::unwind;
use crate::{Exact, ObjRef, Result};

/// The result of an activation, which its last handler returns.
#[must_use]
#[repr(transparent)]
pub(super) struct Exit(pub u64);

pub(super) type Handler = extern "C" fn(Pc, Frame, &Exact) -> Exit;

/// The interpreter's registers.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    pub pc: Pc,
    pub frame: Frame,
    pub thread: &'a Exact,
}

/// Where to go on after a slow path.
#[derive(Clone, Copy)]
pub(super) struct Next {
    pub pc: Pc,
    pub frame: Frame,
}

/// Makes a handler of a function that captures nothing.
pub(super) const fn handler<F: Fn(Cursor) -> Exit + Copy>(_: F) -> Handler {
    extern "C" fn run<F: Fn(Cursor) -> Exit + Copy>(pc: Pc, frame: Frame, thread: &Exact) -> Exit {
        stateless::<F>()(Cursor { pc, frame, thread })
    }
    run::<F>
}

/// The only value of a function type, one of which the caller has been given.
#[inline(always)]
fn stateless<F: Copy>() -> F {
    const { assert!(size_of::<F>() == 0, "a handler captures nothing") };
    // SAFETY: the type has no bytes, and is inhabited.
    unsafe { std::mem::zeroed() }
}

impl Cursor<'_> {
    #[inline(always)]
    pub(super) fn get<T: Value>(self, operand: Operand) -> T {
        T::from_word(self.frame.get(self.pc.operand(operand)))
    }

    #[inline(always)]
    pub(super) fn object(self, operand: Operand) -> Option<ObjRef> {
        self.get(operand)
    }

    #[inline(always)]
    pub(super) fn run(self) -> Exit {
        self.run_with(self.pc.handler())
    }

    #[inline(always)]
    pub(super) fn run_with(self, handler: Handler) -> Exit {
        handler(self.pc, self.frame, self.thread)
    }

    #[inline(always)]
    pub(super) fn go_to(self, next: Next) -> Exit {
        Cursor { pc: next.pc, frame: next.frame, thread: self.thread }.run()
    }

    /// The place after an instruction of this many units.
    #[inline(always)]
    pub(super) fn after(self, units: usize) -> Next {
        Next { pc: self.pc.plus(units), frame: self.frame }
    }

    /// The same, with the instruction's result written to operand A.
    #[inline(always)]
    pub(super) fn after_result(self, units: usize, result: impl Value) -> Next {
        self.frame.set(self.pc.operand(A), result.to_word());
        self.after(units)
    }

    #[inline(always)]
    pub(super) fn next(self, units: usize) -> Exit {
        self.go_to(self.after(units))
    }

    #[inline(always)]
    pub(super) fn produce(self, units: usize, result: impl Value) -> Exit {
        self.go_to(self.after_result(units, result))
    }

    /// Makes the frame visible to stack walks, as it must be before a safepoint.
    #[inline(always)]
    pub(super) fn publish(self) {
        self.frame.set_pc(self.pc);
        self.thread.frame.set(self.frame);
    }

    /// Runs `body`, which captures nothing, out of line. It may reach safepoints, call Java and throw.
    #[inline(always)]
    pub(super) fn slow<F: Fn(Cursor) -> Result<Next> + Copy>(self, _: F) -> Exit {
        #[inline(never)]
        extern "C" fn call_then_jump<F: Fn(Cursor) -> Result<Next> + Copy>(
            pc: Pc,
            frame: Frame,
            thread: &Exact,
        ) -> Exit {
            let Next { pc, frame } = call::<F>(pc, frame, thread);
            Cursor { pc, frame, thread }.run()
        }

        #[inline(never)]
        fn call<F: Fn(Cursor) -> Result<Next> + Copy>(pc: Pc, frame: Frame, thread: &Exact) -> Next {
            let at = Cursor { pc, frame, thread };
            at.publish();
            stateless::<F>()(at).unwrap_or_else(|_| unwind(thread))
        }

        std::hint::cold_path();
        call_then_jump::<F>(self.pc, self.frame, self.thread)
    }

    #[inline(always)]
    pub(super) fn throw_null_pointer(self) -> Exit {
        self.slow(|at| Err(at.thread.throw_null_pointer()))
    }
}

impl Next {
    /// The place after the call that `caller` is making, with the call's result delivered.
    #[inline(always)]
    pub(super) fn returning(caller: Frame, result: u64) -> Next {
        let pc = caller.pc();
        caller.set(pc.operand(A), result);
        Next { pc: pc.plus(1), frame: caller }
    }
}

/// What a slot can hold.
pub(super) trait Value: Copy {
    fn from_word(word: u64) -> Self;
    fn to_word(self) -> u64;
}

macro_rules! integer_values {
    ($($type:ty),*) => {$(
        impl Value for $type {
            #[inline(always)]
            fn from_word(word: u64) -> Self {
                word as Self
            }

            #[inline(always)]
            fn to_word(self) -> u64 {
                self as u64
            }
        }
    )*};
}
integer_values!(i8, i16, u16, i64, u64);

impl Value for i32 {
    #[inline(always)]
    fn from_word(word: u64) -> i32 {
        word as i32
    }

    #[inline(always)]
    fn to_word(self) -> u64 {
        u64::from(self as u32)
    }
}

impl Value for bool {
    #[inline(always)]
    fn from_word(word: u64) -> bool {
        word & 1 != 0
    }

    #[inline(always)]
    fn to_word(self) -> u64 {
        self.into()
    }
}

impl Value for f32 {
    #[inline(always)]
    fn from_word(word: u64) -> f32 {
        f32::from_bits(word as u32)
    }

    #[inline(always)]
    fn to_word(self) -> u64 {
        self.to_bits().into()
    }
}

impl Value for f64 {
    #[inline(always)]
    fn from_word(word: u64) -> f64 {
        f64::from_bits(word)
    }

    #[inline(always)]
    fn to_word(self) -> u64 {
        self.to_bits()
    }
}

impl Value for Option<ObjRef> {
    #[inline(always)]
    fn from_word(word: u64) -> Self {
        // SAFETY: verified code reads a slot as a reference only where it holds one.
        unsafe { ObjRef::from_word(word) }
    }

    #[inline(always)]
    fn to_word(self) -> u64 {
        crate::word(self)
    }
}
