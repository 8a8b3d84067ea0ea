//! The handlers, by family. Unless a module says otherwise, operand A is the result and B and C are the inputs.

pub(super) mod arithmetic;
pub(super) mod arrays;
pub(super) mod branches;
pub(super) mod calls;
pub(super) mod entry;
pub(super) mod fields;
pub(super) mod hooks;
pub(super) mod locks;
pub(super) mod moves;
pub(super) mod objects;

use super::cursor::{Cursor, Value};
use super::unit::C;
use crate::Kind;

/// A value that can stand in an instruction's wide operand, in place of C.
trait Immediate: Value {
    fn from_immediate(bits: u32) -> Self;
}

impl Immediate for i32 {
    #[inline(always)]
    fn from_immediate(bits: u32) -> i32 {
        bits as i32
    }
}

impl Immediate for i64 {
    #[inline(always)]
    fn from_immediate(bits: u32) -> i64 {
        (bits as i32).into()
    }
}

impl Immediate for f32 {
    #[inline(always)]
    fn from_immediate(bits: u32) -> f32 {
        f32::from_bits(bits)
    }
}

impl Immediate for f64 {
    #[inline(always)]
    fn from_immediate(bits: u32) -> f64 {
        f32::from_bits(bits).into()
    }
}

/// The wide operand that stands for a constant, if there is one.
pub(super) fn immediate(kind: Kind, word: u64) -> Option<u32> {
    let bits = if kind == Kind::Double { (f64::from_bits(word) as f32).to_bits() } else { word as u32 };
    let is_exact = match kind {
        Kind::Int | Kind::Float => true,
        Kind::Long | Kind::Reference => i64::from_immediate(bits).to_word() == word,
        Kind::Double => f64::from_immediate(bits).to_word() == word,
    };
    is_exact.then_some(bits)
}

/// The last input of an instruction.
#[inline(always)]
fn last_input<T: Immediate, const IMMEDIATE: bool>(at: Cursor) -> T {
    if IMMEDIATE { T::from_immediate(at.pc.wide()) } else { at.get(C) }
}
