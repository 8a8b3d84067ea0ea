//! Which general registers and frame slots an instruction uses.

use iced_x86::{Mnemonic, OpKind, Register};
use vm::compiled::Place;

/// A bit for each general register, and then for each of the frame's first words. The rest are not followed.
pub type Locations = u128;

pub(super) const REGISTERS: u8 = 16;
pub(super) const ALL_REGISTERS: Locations = (1 << REGISTERS) - 1;
pub(super) const RAX: Locations = 1;
const RDX: Locations = 1 << 2;
/// `rsp`, `rbp` and `r15`.
const RESERVED: Locations = 1 << 4 | 1 << 5 | 1 << 15;
/// `rcx`, `rdx`, `rsi`, `rdi`, `r8` and `r9`.
pub(super) const ARGUMENTS: Locations = 0b11_1100_0110;
/// What a C function may change.
pub(super) const VOLATILE: Locations = ARGUMENTS | RAX | 0b11 << 10;

pub fn locations_of(place: Place) -> Locations {
    match place {
        Place::Integer(number) => 1 << number,
        Place::Float(_) => 0,
        Place::Frame(word) => (1 as Locations).checked_shl(word.saturating_add(REGISTERS.into())).unwrap_or(0),
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Effect {
    pub reads: Locations,
    /// What it may change.
    pub writes: Locations,
    /// The part of that whose old value does not matter.
    pub overwrites: Locations,
    pub kind: Kind,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Kind {
    #[default]
    Other,
    /// Of a whole word, from the one location that it reads to the one that it writes.
    Copy,
    /// Sets a register to a constant, and leaves the flags.
    Constant,
    Call,
}

impl Effect {
    /// Whether it does nothing but overwrite.
    pub fn is_pure(&self) -> bool {
        matches!(self.kind, Kind::Copy | Kind::Constant)
    }
}

/// The register's bit and its size in bytes, if it is a general one.
fn general(register: Register) -> Option<(Locations, u32)> {
    let from = |first: Register, count| (register as u32).checked_sub(first as u32).filter(|&number| number < count);
    let wide = [(Register::RAX, 8), (Register::EAX, 4), (Register::AX, 2)];
    let found = wide.into_iter().find_map(|(first, size)| Some((from(first, 16)?, size)));
    // The byte registers have four more, the high halves, after the first four.
    let found =
        found.or_else(|| from(Register::AL, 20).map(|number| (if number < 4 { number } else { number - 4 }, 1)));
    found.map(|(number, size)| (1 << number, size))
}

/// `frame_bytes` is the distance from `rsp` up to `rbp`, where that is known.
pub(super) fn effect_of(instruction: &iced_x86::Instruction, frame_bytes: Option<u32>) -> Effect {
    let displacement = instruction.memory_displacement32() as i32;
    let below = match instruction.memory_base() {
        Register::RBP => Some(-displacement),
        Register::RSP => frame_bytes.map(|bytes| bytes as i32 - displacement),
        _ => None,
    };
    let word = below.filter(|&bytes| bytes > 0).map(|bytes| (bytes as u32 - 1) / 8);
    let is_vector = |operand| instruction.op_register(operand) >= Register::XMM0;
    let has_vector = (0..instruction.op_count()).any(|it| instruction.op_kind(it) == OpKind::Register && is_vector(it));
    // A vector takes the next word too.
    let words = word.into_iter().chain(word.filter(|_| has_vector).and_then(|word| word.checked_sub(1)));
    let slots = words.fold(0, |slots, word| slots | locations_of(Place::Frame(word)));
    let operand = |number: u32| match instruction.op_kind(number) {
        _ if number >= instruction.op_count() => (0, 0),
        OpKind::Register => general(instruction.op_register(number)).unwrap_or_default(),
        OpKind::Memory => (slots, 0),
        _ => (0, 0),
    };
    let ((first, size), (second, second_size)) = (operand(0), operand(1));
    let address = [instruction.memory_base(), instruction.memory_index()].into_iter().filter_map(general);
    let sources = address.fold(second | operand(2).0 | operand(3).0, |sources, (register, _)| sources | register);
    let sources = sources & !RESERVED;
    let updates = Effect { reads: first | sources, writes: first, ..Effect::default() };
    let defines = |reads, kind| Effect { reads, writes: first, overwrites: first, kind };

    use Mnemonic::*;
    match instruction.mnemonic() {
        _ if first & RESERVED != 0 => Effect { reads: sources, ..Effect::default() },
        Mov if first != 0 && second & !RESERVED != 0 && size.max(second_size) == 8 => defines(second, Kind::Copy),
        Mov if size >= 4 && !matches!(instruction.op1_kind(), OpKind::Register | OpKind::Memory) => {
            defines(0, Kind::Constant)
        }
        Mov | Movzx | Movsx | Movsxd | Lea | Pop | Rorx | Sarx | Shlx | Shrx if size >= 4 => {
            defines(sources, Kind::Other)
        }
        Imul if instruction.op_count() == 3 && size >= 4 => defines(sources, Kind::Other),
        Xor if first == second && size >= 4 => defines(0, Kind::Other),
        Cmp | Test | Push | Jmp => Effect { writes: 0, ..updates },
        Call => Effect { writes: 0, kind: Kind::Call, ..updates },
        Imul if instruction.op_count() == 2 => updates,
        Imul | Mul | Mulx | Div | Idiv | Cbw | Cwd | Cdq | Cqo | Cwde | Cdqe | Cmpxchg | Xadd | Xchg => {
            let all = first | sources | RAX | RDX;
            Effect { reads: all, writes: all, ..Effect::default() }
        }
        _ => updates,
    }
}

#[cfg(test)]
mod tests {
    use iced_x86::{Decoder, DecoderOptions};

    use super::*;

    fn effect(bytes: &[u8]) -> (Locations, Locations, Locations, bool) {
        let effect = effect_of(&Decoder::new(64, bytes, DecoderOptions::NONE).decode(), Some(32));
        (effect.reads, effect.writes, effect.overwrites, effect.is_pure())
    }

    #[test]
    fn only_a_move_of_a_whole_word_is_a_copy() {
        let [rcx, rsi] = [1, 6].map(|number| locations_of(Place::Integer(number)));
        let [upper, lower] = [2, 3].map(|word| locations_of(Place::Frame(word)));
        assert_eq!(effect(&[0x48, 0x89, 0x34, 0x24]), (rsi, lower, lower, true)); // mov [rsp], rsi
        assert_eq!(effect(&[0x89, 0x34, 0x24]), (rsi | lower, lower, 0, false)); // mov [rsp], esi
        assert_eq!(effect(&[0x89, 0xF1]), (rsi, rcx, rcx, false)); // mov ecx, esi
        assert_eq!(effect(&[0x40, 0x88, 0xF1]), (rsi | rcx, rcx, 0, false)); // mov cl, sil
        assert_eq!(effect(&[0x48, 0x8B, 0x0E]), (rsi, rcx, rcx, false)); // mov rcx, [rsi]
        assert_eq!(effect(&[0x0F, 0x11, 0x04, 0x24]).1, upper | lower); // movups [rsp], xmm0
        assert_eq!(effect(&[0xF7, 0xFE]).1, rsi | RAX | RDX); // idiv esi
    }
}
