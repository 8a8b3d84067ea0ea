//! Dividing a method's machine code by what it is for, when a report asks.

use iced_x86::{Decoder, DecoderOptions, OpKind, Register};

use crate::ir::Op;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Barriers,
    Allocation,
    /// With their traps, and the exits to the interpreter.
    Guards,
    /// With their arguments and dispatch.
    Calls,
    /// Moves between registers and the frame, wherever they are.
    Spills,
    /// Entering and leaving, with the stack check.
    Frames,
    Polls,
    Rest,
}

/// By [`Purpose::ALL`].
pub type BytesByPurpose = [u32; Purpose::ALL.len()];

impl Purpose {
    pub const ALL: [Purpose; 8] = {
        use Purpose::*;
        [Barriers, Allocation, Guards, Calls, Spills, Frames, Polls, Rest]
    };

    pub fn name(self) -> &'static str {
        ["barriers", "allocation", "guards", "calls", "spills", "frames", "polls", "rest"][self as usize]
    }

    pub(super) fn of(op: Op) -> Purpose {
        match op {
            Op::LogReferent => Purpose::Barriers,
            Op::New(_) | Op::NewArray(_) => Purpose::Allocation,
            Op::Guard(..) | Op::Deoptimize(_) => Purpose::Guards,
            Op::Call(_) | Op::CallLeaf(_) | Op::Unwind | Op::Unreachable => Purpose::Calls,
            Op::Return | Op::Parameter(_) => Purpose::Frames,
            Op::Poll => Purpose::Polls,
            _ => Purpose::Rest,
        }
    }
}

fn is_spill(bytes: &[u8]) -> bool {
    use iced_x86::Mnemonic::{Mov, Movdqu, Movsd, Movss, Vmovdqu, Vmovsd, Vmovss};
    let instruction = Decoder::new(64, bytes, DecoderOptions::NONE).decode();
    matches!(instruction.mnemonic(), Mov | Movdqu | Movsd | Movss | Vmovdqu | Vmovsd | Vmovss)
        && matches!(instruction.memory_base(), Register::RBP | Register::RSP)
        && instruction.op_kinds().any(|kind| kind == OpKind::Register)
}

/// `starts` has where each instruction is, in any order, and what it was emitted for. The jumps and data that follow
/// an instruction count with it.
pub(super) fn divide(code: &[u8], mut starts: Vec<(u32, Purpose)>) -> BytesByPurpose {
    starts.sort_by_key(|start| start.0);
    let (mut bytes, ends) =
        (BytesByPurpose::default(), starts.iter().skip(1).map(|it| it.0).chain([code.len() as u32]));
    for (&(start, purpose), end) in starts.iter().zip(ends) {
        let purpose = if is_spill(&code[start as usize..end as usize]) { Purpose::Spills } else { purpose };
        bytes[purpose as usize] += end - start;
    }
    bytes
}
