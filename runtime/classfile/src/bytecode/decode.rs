//! From opcodes (JVMS 6.5) to instructions. Related opcodes are consecutive, so most operands come from small tables.

use std::ops::Range;

use super::{BinaryOp, Condition, Instruction, InvokeKind, StackOp, Switch};
use crate::{Kind, Type};

const KINDS: [Kind; 5] = [Kind::Int, Kind::Long, Kind::Float, Kind::Double, Kind::Reference];
const ELEMENTS: [Type; 8] =
    [Type::Int, Type::Long, Type::Float, Type::Double, Type::Reference, Type::Byte, Type::Char, Type::Short];
const NEW_ARRAY_ELEMENTS: [Type; 8] =
    [Type::Boolean, Type::Char, Type::Float, Type::Double, Type::Byte, Type::Short, Type::Int, Type::Long];
const STACK_OPS: [StackOp; 9] = {
    use StackOp::*;
    [Pop, Pop2, Dup, DupX1, DupX2, Dup2, Dup2X1, Dup2X2, Swap]
};
const ARITHMETIC: [BinaryOp; 5] = [BinaryOp::Add, BinaryOp::Sub, BinaryOp::Mul, BinaryOp::Div, BinaryOp::Rem];
const BITWISE: [BinaryOp; 6] =
    [BinaryOp::Shl, BinaryOp::Shr, BinaryOp::Ushr, BinaryOp::And, BinaryOp::Or, BinaryOp::Xor];
const CONDITIONS: [Condition; 6] =
    [Condition::Eq, Condition::Ne, Condition::Lt, Condition::Ge, Condition::Gt, Condition::Le];
const CONVERSIONS: [Type; 12] = {
    use Type::*;
    [Long, Float, Double, Int, Float, Double, Int, Long, Double, Int, Long, Float]
};

/// The instruction at `bci` of verified or trusted code, and the bci after it.
#[inline]
pub fn decode(code: &[u8], bci: usize) -> (Instruction<'_>, usize) {
    try_decode(code, bci).expect("checked bytecode decodes")
}

/// Each instruction of verified or trusted code, between its own bci and the next.
pub fn instructions(code: &[u8]) -> impl Iterator<Item = (usize, Instruction<'_>, usize)> {
    instructions_in(code, 0..code.len())
}

/// As [`instructions`], for a range that starts at an instruction.
#[inline]
pub fn instructions_in(code: &[u8], range: Range<usize>) -> impl Iterator<Item = (usize, Instruction<'_>, usize)> {
    let mut next = range.start;
    std::iter::from_fn(move || {
        let bci = next;
        (bci < range.end).then(|| {
            let instruction;
            (instruction, next) = decode(code, bci);
            (bci, instruction, next)
        })
    })
}

/// `None` for an unknown opcode, an operand that has no meaning, or an instruction that the code's end cuts off.
/// Indices and branch targets are not checked; a negative target wraps around.
#[inline]
pub fn try_decode(code: &[u8], bci: usize) -> Option<(Instruction<'_>, usize)> {
    use Instruction::*;
    let byte = |offset: usize| code.get(bci + offset).copied();
    let short = |offset: usize| Some(u16::from_be_bytes([byte(offset)?, byte(offset + 1)?]));
    let near = || Some((bci as u32).wrapping_add_signed(i32::from(short(1)? as i16)));
    let far = || Some((bci as u32).wrapping_add(u32::from(short(1)?) << 16 | u32::from(short(3)?)));
    let op = usize::from(byte(0)?);
    let (instruction, length) = match op {
        0 => (Nop, 1),
        1 => (Null, 1),
        2..=8 => (Int(op as i32 - 3), 1),
        9..=10 => (Long(op as i64 - 9), 1),
        11..=13 => (Float((op - 11) as f32), 1),
        14..=15 => (Double((op - 14) as f64), 1),
        16 => (Int(i32::from(byte(1)? as i8)), 2),
        17 => (Int(i32::from(short(1)? as i16)), 3),
        18 => (Ldc(byte(1)?.into()), 2),
        19..=20 => (Ldc(short(1)?), 3),
        21..=25 => (Load(KINDS[op - 21], byte(1)?.into()), 2),
        26..=45 => (Load(KINDS[(op - 26) / 4], (op as u16 - 26) % 4), 1),
        46..=53 => (ArrayLoad(ELEMENTS[op - 46]), 1),
        54..=58 => (Store(KINDS[op - 54], byte(1)?.into()), 2),
        59..=78 => (Store(KINDS[(op - 59) / 4], (op as u16 - 59) % 4), 1),
        79..=86 => (ArrayStore(ELEMENTS[op - 79]), 1),
        87..=95 => (Stack(STACK_OPS[op - 87]), 1),
        96..=115 => (Binary(KINDS[op % 4], ARITHMETIC[(op - 96) / 4]), 1),
        116..=119 => (Negate(KINDS[op - 116]), 1),
        120..=131 => (Binary(KINDS[op % 2], BITWISE[(op - 120) / 2]), 1),
        132 => (Increment(byte(1)?.into(), i16::from(byte(2)? as i8)), 3),
        133..=144 => (Convert(KINDS[(op - 133) / 3], CONVERSIONS[op - 133]), 1),
        145..=147 => (Convert(Kind::Int, [Type::Byte, Type::Char, Type::Short][op - 145]), 1),
        148 => (CompareLong, 1),
        149..=152 => (CompareFloat { kind: KINDS[2 + (op - 149) / 2], nan: [1, -1][op % 2] }, 1),
        153..=158 => (IfZero(CONDITIONS[op - 153], near()?), 3),
        159..=164 => (IfInt(CONDITIONS[op - 159], near()?), 3),
        165..=166 => (IfReference(CONDITIONS[op - 165], near()?), 3),
        167 => (Goto(near()?), 3),
        168 => (Jsr(near()?), 3),
        169 => (Ret(byte(1)?.into()), 2),
        170..=171 => return decode_switch(code, bci, op == 170),
        172..=176 => (Return(Some(KINDS[op - 172])), 1),
        177 => (Return(None), 1),
        178 => (GetStatic(short(1)?), 3),
        179 => (PutStatic(short(1)?), 3),
        180 => (GetField(short(1)?), 3),
        181 => (PutField(short(1)?), 3),
        182 => (Invoke(InvokeKind::Virtual, short(1)?), 3),
        183 => (Invoke(InvokeKind::Special, short(1)?), 3),
        184 => (Invoke(InvokeKind::Static, short(1)?), 3),
        185 => (Invoke(InvokeKind::Interface, short(3).and(short(1))?), 5),
        186 => (InvokeDynamic(short(3).and(short(1))?), 5),
        187 => (New(short(1)?), 3),
        188 => (NewArray(*NEW_ARRAY_ELEMENTS.get(usize::from(byte(1)?.checked_sub(4)?))?), 2),
        189 => (NewReferenceArray(short(1)?), 3),
        190 => (ArrayLength, 1),
        191 => (Throw, 1),
        192 => (CheckCast(short(1)?), 3),
        193 => (InstanceOf(short(1)?), 3),
        194 => (MonitorEnter, 1),
        195 => (MonitorExit, 1),
        196 => match usize::from(byte(1)?) {
            op @ 21..=25 => (Load(KINDS[op - 21], short(2)?), 4),
            op @ 54..=58 => (Store(KINDS[op - 54], short(2)?), 4),
            132 => (Increment(short(2)?, short(4)? as i16), 6),
            169 => (Ret(short(2)?), 4),
            _ => return None,
        },
        197 => (NewMultiArray(short(1)?, byte(3)?), 4),
        198..=199 => (IfNull(CONDITIONS[op - 198], near()?), 3),
        200 => (Goto(far()?), 5),
        201 => (Jsr(far()?), 5),
        _ => return None,
    };
    Some((instruction, bci + length))
}

fn decode_switch(code: &[u8], bci: usize, is_table: bool) -> Option<(Instruction<'_>, usize)> {
    let start = (bci + 1).next_multiple_of(4);
    let (words, _) = code.get(start..)?.as_chunks::<4>();
    let word = |index: usize| words.get(index).copied().map(i32::from_be_bytes);
    let (low, header, length) = if is_table {
        let (low, high) = (word(1)?, word(2)?);
        (Some(low), 3, usize::try_from(i64::from(high) - i64::from(low)).ok()? + 1)
    } else {
        (None, 2, 2 * usize::try_from(word(1)?).ok()?)
    };
    let default = (bci as u32).wrapping_add_signed(word(0)?);
    let switch = Switch { bci: bci as u32, default, low, words: words.get(header..header + length)? };
    Some((Instruction::Switch(switch), start + 4 * (header + length)))
}
