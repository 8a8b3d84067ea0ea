//! Copies and constants. A constant that does not fit the wide operand is in a second unit.

use crate::Handle;
use crate::interpreter::cursor::{Handler, handler};
use crate::interpreter::unit::{B, Pc};

pub const COPY: Handler = handler(|at| at.produce(1, at.get::<u64>(B)));
/// The wide operand, with its sign extended.
pub const SMALL_CONSTANT: Handler = handler(|at| at.produce(1, i64::from(at.pc.wide() as i32)));
pub const LARGE_CONSTANT: Handler = handler(|at| at.produce(2, at.pc.plus(1).word()));

pub fn link_word(pc: Pc, word: u64) -> Handler {
    pc.plus(1).set_data(word);
    LARGE_CONSTANT
}

pub fn link_reference(pc: Pc, constant: Handle) -> Handler {
    pc.plus(1).set_data(constant);
    handler(|at| at.produce(2, at.pc.plus(1).data::<Handle>().get()))
}
