//! Where the values of a C call lie, under the System V x86-64 convention.

use std::arch::naked_asm;

use vm::{KnownField, ObjRef, ReferenceArray};

const STORAGE: &str = "jdk/internal/foreign/abi/VMStorage";

/// What the library's `VMStorage` says.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    /// A general register, by its number in instructions.
    Integer(u8),
    Float(u8),
    /// A word of the arguments on the stack.
    Stack(u16),
    /// This and the next two are addresses that the VM uses itself.
    Function,
    /// Where a result of several registers goes.
    ResultBuffer,
    /// Where `errno` goes.
    CapturedState,
    /// An offset in the object that the argument before it is, or an address if that is null.
    Offset,
}

impl Place {
    pub fn all(storages: ReferenceArray) -> Box<[Place]> {
        storages.iter().map(|storage| storage.map_or(Place::Offset, Place::of)).collect()
    }

    fn of(storage: ObjRef) -> Place {
        static KIND: KnownField<i8> = KnownField::new(STORAGE, "type");
        static INDEX: KnownField<i32> = KnownField::new(STORAGE, "indexOrOffset");
        match (KIND.get(storage), INDEX.get(storage)) {
            (0, number) => Place::Integer(number as u8),
            (1, number) => Place::Float(number as u8),
            (3, offset) => Place::Stack((offset / 8) as u16),
            (4, index) => [Place::Function, Place::ResultBuffer, Place::CapturedState][index as usize],
            (kind, _) => unreachable!("no layout is passed in storage of type {kind}"),
        }
    }
}

/// Those that pass arguments and results. Of a vector register, only the low half does.
#[derive(Default)]
#[repr(C)]
pub(super) struct Registers {
    integers: [u64; 10],
    floats: [u64; 8],
}

impl Registers {
    #[inline]
    pub fn at(&mut self, place: Place) -> &mut u64 {
        match place {
            Place::Integer(number) => &mut self.integers[usize::from(number)],
            Place::Float(number) => &mut self.floats[usize::from(number)],
            _ => unreachable!("it is no register"),
        }
    }
}

/// Each of a result's registers, and the index of its word in the buffer, which has room for whole vector registers.
pub(super) fn in_buffer(results: &[Place]) -> impl Iterator<Item = (Place, usize)> {
    let words = |place| if matches!(place, Place::Float(_)) { 2 } else { 1 };
    results.iter().scan(0, move |next, &place| Some((place, std::mem::replace(next, *next + words(place)))))
}

/// Calls `function` with the registers and so many words on the stack, and leaves its results in the registers.
#[unsafe(naked)]
pub(super) unsafe extern "C" fn call(registers: &mut Registers, stack: *const u64, words: usize, function: u64) {
    naked_asm!(
        "push rbp",
        "mov rbp, rsp",
        "push rdi",
        "push rcx",
        "mov r10, rdi",
        "test dl, 1",
        "jz 3f",
        "push rax",
        "jmp 3f",
        "2:",
        "push qword ptr [rsi + 8 * rdx]",
        "3:",
        "sub rdx, 1",
        "jnc 2b",
        "mov rax, [r10]",
        "mov rcx, [r10 + 8]",
        "mov rdx, [r10 + 16]",
        "mov rsi, [r10 + 48]",
        "mov rdi, [r10 + 56]",
        "mov r8, [r10 + 64]",
        "mov r9, [r10 + 72]",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
        "movq xmm\\n, qword ptr [r10 + 80 + 8 * \\n]",
        ".endr",
        "call [rbp - 16]",
        "mov r10, [rbp - 8]",
        "mov [r10], rax",
        "mov [r10 + 16], rdx",
        "movq qword ptr [r10 + 80], xmm0",
        "movq qword ptr [r10 + 88], xmm1",
        "leave",
        "ret",
    )
}

/// What a trampoline jumps to. It passes the trampoline's slot, the registers and the stack's arguments on.
#[unsafe(naked)]
pub(super) unsafe extern "C" fn receive() {
    naked_asm!(
        "push rbp", "mov rbp, rsp", "sub rsp, {bytes}",
        "mov [rsp + 8], rcx", "mov [rsp + 16], rdx", "mov [rsp + 48], rsi", "mov [rsp + 56], rdi",
        "mov [rsp + 64], r8", "mov [rsp + 72], r9",
        ".irp n, 0, 24, 32, 40", "mov [rsp + \\n], rax", ".endr",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7", "movq qword ptr [rsp + 80 + 8 * \\n], xmm\\n", ".endr",
        "mov rdi, r10", "mov rsi, rsp", "lea rdx, [rbp + 16]", "call {upcall}",
        "mov rax, [rsp]", "mov rdx, [rsp + 16]", "movq xmm0, qword ptr [rsp + 80]", "movq xmm1, qword ptr [rsp + 88]",
        "leave", "ret",
        bytes = const size_of::<Registers>(),
        upcall = sym super::upcall::run,
    )
}
