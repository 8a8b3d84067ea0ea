//! Which general registers and frame slots an instruction uses.
//!
//! The commonest instructions are described here, which is quicker and knows the copies. For any other, `iced` is asked,
//! since it may have operands that it does not name. A build with debug assertions checks the former against it.

use iced_x86::{Instruction, InstructionInfoFactory, Mnemonic, OpAccess, OpKind, Register};
use vm::compiled::Place;

/// A bit for each general register, and then for each of the frame's first words. The rest are not followed.
pub type Locations = u128;

pub(super) const REGISTERS: u8 = 16;
pub(super) const ALL_REGISTERS: Locations = (1 << REGISTERS) - 1;
pub(super) const RAX: Locations = 1;

/// `rsp`, `rbp` and `r15`.
const RESERVED: Locations = 1 << 4 | 1 << 5 | 1 << 15;
/// `rcx`, `rdx`, `rsi`, `rdi`, `r8` and `r9`.
pub(super) const ARGUMENTS: Locations = 0b11_1100_0110;
/// What a C function may change.
pub(super) const VOLATILE: Locations = ARGUMENTS | RAX | 0b11 << 10;

/// The registers of the first so many words that a call passes.
pub fn argument_registers(count: usize) -> Locations {
    [7, 6, 2, 1, 8, 9].iter().take(count).fold(0, |all, number| all | 1 << number)
}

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
pub(super) fn effect_of(
    instruction: &Instruction,
    frame_bytes: Option<u32>,
    info: &mut InstructionInfoFactory,
) -> Effect {
    let slots = slots_of(instruction, frame_bytes);
    let Some(effect) = common_effect(instruction, slots) else { return reported_effect(instruction, slots, info) };
    debug_assert!(covers(effect, reported_effect(instruction, slots, info)), "the effect of {instruction} is wrong");
    debug_assert!(!effect.is_pure() || instruction.rflags_modified() == 0, "{instruction} changes the flags");
    effect
}

/// Whether relying on `effect` is safe, if `actual` is the truth.
fn covers(effect: Effect, actual: Effect) -> bool {
    let overwritten_registers = effect.overwrites & ALL_REGISTERS;
    actual.reads & !effect.reads | actual.writes & !effect.writes | overwritten_registers & !actual.overwrites == 0
}

/// The words of the frame that the memory operand touches.
fn slots_of(instruction: &Instruction, frame_bytes: Option<u32>) -> Locations {
    let displacement = instruction.memory_displacement32() as i32;
    let below = match (instruction.memory_base(), frame_bytes) {
        (Register::RBP, _) => -displacement,
        (Register::RSP, Some(bytes)) => bytes as i32 - displacement,
        _ => return 0,
    };
    let size = instruction.memory_size().size().max(1) as i32;
    let words = (below - size).max(0) as u32 / 8..(below.max(0) as u32).div_ceil(8);
    words.fold(0, |slots, word| slots | locations_of(Place::Frame(word)))
}

/// Only for instructions that use nothing but their operands, the flags and `rsp`.
fn common_effect(instruction: &Instruction, slots: Locations) -> Option<Effect> {
    let operand = |number: u32| match instruction.op_kind(number) {
        _ if number >= instruction.op_count() => (0, 0),
        OpKind::Register => general(instruction.op_register(number)).unwrap_or_default(),
        OpKind::Memory => (slots, 0),
        _ => (0, 0),
    };
    let ((first, size), (second, second_size)) = (operand(0), operand(1));
    let address = [instruction.memory_base(), instruction.memory_index()].into_iter().filter_map(general);
    let sources = address.fold(second | operand(2).0, |sources, (register, _)| sources | register) & !RESERVED;
    let updates = Effect { reads: first & !RESERVED | sources, writes: first & !RESERVED, ..Effect::default() };
    let defines = |reads, kind| Effect { reads, writes: first, overwrites: first, kind };
    use Mnemonic::*;
    Some(match instruction.mnemonic() {
        Mov | Lea | Pop if first & RESERVED != 0 => updates,
        Mov if first != 0 && second & !RESERVED != 0 && size.max(second_size) == 8 => defines(second, Kind::Copy),
        Mov if size >= 4 && !matches!(instruction.op1_kind(), OpKind::Register | OpKind::Memory) => {
            defines(0, Kind::Constant)
        }
        Mov | Movzx | Movsx | Movsxd | Lea | Pop | Rorx | Sarx | Shlx | Shrx if size >= 4 => {
            defines(sources, Kind::Other)
        }
        Xor if first == second && size >= 4 => defines(0, Kind::Other),
        Mov | Add | Sub | And | Or | Xor | Shl | Shr | Sar => updates,
        Cmp | Test | Push | Jmp => Effect { writes: 0, ..updates },
        Call => Effect { writes: 0, kind: Kind::Call, ..updates },
        _ => return None,
    })
}

/// What `iced` says, implicit operands included.
fn reported_effect(instruction: &Instruction, slots: Locations, factory: &mut InstructionInfoFactory) -> Effect {
    let (info, mut effect) = (factory.info(instruction), Effect::default());
    let registers = info.used_registers().iter().filter_map(|it| Some((general(it.register())?, it.access())));
    let memory = (0..instruction.op_count()).filter(|&operand| instruction.op_kind(operand) == OpKind::Memory);
    for ((locations, size), access) in registers.chain(memory.map(|operand| ((slots, 0), info.op_access(operand)))) {
        use OpAccess::*;
        let locations = locations & !RESERVED;
        if matches!(access, Read | CondRead | ReadWrite | ReadCondWrite) {
            effect.reads |= locations;
        }
        if matches!(access, Write | CondWrite | ReadWrite | ReadCondWrite) {
            effect.writes |= locations;
        }
        // A narrower write keeps the rest of its register.
        if access == Write && size >= 4 {
            effect.overwrites |= locations;
        }
    }
    effect
}

#[cfg(test)]
mod tests {
    use iced_x86::{Decoder, DecoderOptions};

    use super::*;

    const RDX: Locations = 1 << 2;

    fn decode(bytes: &[u8]) -> Instruction {
        Decoder::new(64, bytes, DecoderOptions::NONE).decode()
    }

    fn effect(bytes: &[u8]) -> (Locations, Locations, Locations, bool) {
        let effect = effect_of(&decode(bytes), Some(32), &mut InstructionInfoFactory::new());
        (effect.reads, effect.writes, effect.overwrites, effect.is_pure())
    }

    #[test]
    fn operands_that_an_instruction_does_not_name_count() {
        let [rcx, rbx, rsi, rdi] = [1, 3, 6, 7].map(|number| locations_of(Place::Integer(number)));
        assert_eq!(effect(&[0xF7, 0xFE]), (rsi | RAX | RDX, RAX | RDX, RAX | RDX, false)); // idiv esi
        assert_eq!(effect(&[0xF3, 0xAA]), (RAX | rcx | rdi, rcx | rdi, 0, false)); // rep stosb
        assert_eq!(effect(&[0x0F, 0xA2]).1, RAX | rbx | rcx | RDX); // cpuid
    }

    #[test]
    fn the_check_notices_an_effect_that_leaves_something_out() {
        let actual = reported_effect(&decode(&[0x48, 0xF7, 0xE1]), 0, &mut InstructionInfoFactory::new()); // mul rcx
        assert!(covers(actual, actual));
        assert!(!covers(Effect { reads: actual.reads & !RAX, ..actual }, actual));
        assert!(!covers(Effect { writes: actual.writes & !RDX, ..actual }, actual));
        assert!(!covers(Effect { overwrites: actual.reads, ..actual }, actual));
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
    }
}
