//! Arithmetic, conversions and three-way comparisons, each one unit. Rust's casts saturate and map NaN as Java's do.

use std::cmp::Ordering;

use classfile::bytecode::BinaryOp::{self, *};

use super::{Immediate, last_input};
use crate::interpreter::cursor::{Cursor, Exit, Handler, Value, handler};
use crate::interpreter::unit::B;
use crate::{Kind, Type};

fn unary<T: Value, R: Value>(op: impl Fn(T) -> R + Copy) -> Handler {
    handler(move |at| at.produce(1, op(at.get(B))))
}

/// `op` gives `None` for a division by zero.
fn fallible<T: Value, U: Immediate, R: Value>(immediate: bool, op: impl Fn(T, U) -> Option<R> + Copy) -> Handler {
    #[inline(always)]
    fn finish(at: Cursor, result: Option<impl Value>) -> Exit {
        match result {
            Some(result) => at.produce(1, result),
            None => at.slow(|at| Err(at.thread.throw_division_by_zero())),
        }
    }
    match immediate {
        true => handler(move |at| finish(at, op(at.get(B), last_input::<U, true>(at)))),
        false => handler(move |at| finish(at, op(at.get(B), last_input::<U, false>(at)))),
    }
}

fn total<T: Value, U: Immediate, R: Value>(immediate: bool, op: impl Fn(T, U) -> R + Copy) -> Handler {
    fallible(immediate, move |left, right| Some(op(left, right)))
}

macro_rules! integer_op {
    ($signed:ty, $unsigned:ty, $op:expr, $immediate:expr) => {
        match $op {
            Add => total($immediate, <$signed>::wrapping_add),
            Sub => total($immediate, <$signed>::wrapping_sub),
            Mul => total($immediate, <$signed>::wrapping_mul),
            Div => fallible($immediate, |left: $signed, right| (right != 0).then(|| left.wrapping_div(right))),
            Rem => fallible($immediate, |left: $signed, right| (right != 0).then(|| left.wrapping_rem(right))),
            Shl => total($immediate, |left: $signed, by: i32| left.wrapping_shl(by as u32)),
            Shr => total($immediate, |left: $signed, by: i32| left.wrapping_shr(by as u32)),
            Ushr => total($immediate, |left: $signed, by: i32| (left as $unsigned).wrapping_shr(by as u32) as $signed),
            And => total($immediate, |left: $signed, right: $signed| left & right),
            Or => total($immediate, |left: $signed, right: $signed| left | right),
            Xor => total($immediate, |left: $signed, right: $signed| left ^ right),
        }
    };
}

macro_rules! float_op {
    ($float:ty, $op:expr, $immediate:expr) => {
        match $op {
            Add => total($immediate, |left: $float, right: $float| left + right),
            Sub => total($immediate, |left: $float, right: $float| left - right),
            Mul => total($immediate, |left: $float, right: $float| left * right),
            Div => total($immediate, |left: $float, right: $float| left / right),
            Rem => total($immediate, |left: $float, right: $float| left % right),
            other => unreachable!("no bytecode does {other:?} on floats"),
        }
    };
}

pub fn binary(kind: Kind, op: BinaryOp, immediate: bool) -> Handler {
    match kind {
        Kind::Int => integer_op!(i32, u32, op, immediate),
        Kind::Long => integer_op!(i64, u64, op, immediate),
        Kind::Float => float_op!(f32, op, immediate),
        Kind::Double => float_op!(f64, op, immediate),
        Kind::Reference => unreachable!("no bytecode does arithmetic on references"),
    }
}

pub fn negate(kind: Kind) -> Handler {
    match kind {
        Kind::Int => unary(i32::wrapping_neg),
        Kind::Long => unary(i64::wrapping_neg),
        Kind::Float => unary(|value: f32| -value),
        Kind::Double => unary(|value: f64| -value),
        Kind::Reference => unreachable!("no bytecode negates a reference"),
    }
}

pub fn convert(from: Kind, to: Type) -> Handler {
    match (from, to) {
        (Kind::Int, Type::Boolean) => unary(|value: bool| value),
        (Kind::Int, Type::Byte) => unary(|value: i8| value),
        (Kind::Int, Type::Char) => unary(|value: u16| value),
        (Kind::Int, Type::Short) => unary(|value: i16| value),
        (Kind::Int, Type::Long) => unary(|value: i32| i64::from(value)),
        (Kind::Int, Type::Float) => unary(|value: i32| value as f32),
        (Kind::Int, Type::Double) => unary(|value: i32| f64::from(value)),
        (Kind::Long, Type::Int) => unary(|value: i32| value),
        (Kind::Long, Type::Float) => unary(|value: i64| value as f32),
        (Kind::Long, Type::Double) => unary(|value: i64| value as f64),
        (Kind::Float, Type::Int) => unary(|value: f32| value as i32),
        (Kind::Float, Type::Long) => unary(|value: f32| value as i64),
        (Kind::Float, Type::Double) => unary(|value: f32| f64::from(value)),
        (Kind::Double, Type::Int) => unary(|value: f64| value as i32),
        (Kind::Double, Type::Long) => unary(|value: f64| value as i64),
        (Kind::Double, Type::Float) => unary(|value: f64| value as f32),
        _ => unreachable!("no bytecode converts {from:?} to {to:?}"),
    }
}

/// `lcmp` and its kin. `nan` is the result for unordered operands.
pub fn compare(kind: Kind, nan: i8, immediate: bool) -> Handler {
    fn three_way<T: PartialOrd, const NAN: i32>(left: T, right: T) -> i32 {
        left.partial_cmp(&right).map_or(NAN, |ordering: Ordering| ordering as i32)
    }
    match (kind, nan > 0) {
        (Kind::Float, true) => total(immediate, three_way::<f32, 1>),
        (Kind::Float, false) => total(immediate, three_way::<f32, -1>),
        (Kind::Double, true) => total(immediate, three_way::<f64, 1>),
        (Kind::Double, false) => total(immediate, three_way::<f64, -1>),
        _ => total(immediate, three_way::<i64, 0>),
    }
}
