//! The machine code between compiled methods and Rust. Each stub builds a frame and calls one of the `helpers`.
//!
//! ```text
//! a stub called like a method        a stub called from a detour, or after a trap
//!   arguments, first to last           first operand or result
//!                                      second operand or result
//!   return address                     return address
//!   caller's rbp            <- rbp ->  caller's rbp
//!                                      13 general registers, padding, 16 vector registers
//!                                      a Transfer
//! ```

use std::arch::naked_asm;
use std::mem::{MaybeUninit, offset_of};
use std::sync::atomic::Ordering::Acquire;

use heap::header;

use super::code::SAVED_INTEGERS;
use super::frames::Link;
use super::{abi, deoptimize, helpers, to_c, unwind};
use crate::{Class, Method, StubUse, Thread};

macro_rules! stubs {
    ($($(#[$doc:meta])* $stub:ident => $function:path,)*) => {
        /// The stubs that compiled code reaches by a direct call or jump.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Stub {
            $($(#[$doc])* $stub,)*
        }

        impl Stub {
            pub const ALL: [Stub; [$(Stub::$stub),*].len()] = [$(Stub::$stub),*];

            pub(super) fn function(self) -> usize {
                match self {
                    $(Stub::$stub => $function as *const () as usize,)*
                }
            }
        }
    };
}

stubs! {
    /// Called like a method, with an [`abi::routine_word`] for the method.
    Routine => routine,
    /// Called like the method of an interface that it is given, which it selects by the receiver.
    InterfaceCall => interface_call,
    /// The same for any method, and slow.
    Select => select,
    /// These three call the thread's [`abi::C_FUNCTION`], with their arguments as C passes them.
    Jni => to_c::call::<1>,
    Downcall => to_c::call::<0>,
    CriticalCall => to_c::call_critical,
    /// Jumped to by a prologue, before it has changed anything.
    StackCheck => stack_check,
    /// Called with the exception in `rdi`, to leave the calling frame.
    Throw => throw,
    /// This and the rest keep every register. A poll has no operands.
    Poll => poll,
    /// Called in place of going on in invalid code.
    Invalid => invalid,
    /// Makes a call. From its arguments, last first, a `&Method` and an [`abi::call_word`], leaves the result in
    /// place of the last.
    Call => preserving_call,
    /// From a class id, leaves an instance and the top of the allocation buffer.
    NewInstance => new_instance,
    /// From a class id and a length, leaves an array and the top of the allocation buffer.
    NewArray => new_array,
    /// From two class ids, leaves the second if the first is its subtype, and else zero.
    CheckSubtype => check_interface,
    /// This and the rest take two operands, and leave nothing. The first is the object.
    MonitorEnter => monitor_enter,
    MonitorExit => monitor_exit,
    /// The operands add up to the address of a field that was just written, and whose card was clean.
    MarkCard => filter_store,
    /// The operands add up to the address of a field that is about to be overwritten.
    LogField => log_field,
    /// The first operand is an object that marking must find, or null.
    LogObject => log_object,
}

/// Where a stub goes when it does not return.
#[repr(C)]
pub(crate) struct Transfer {
    pub pc: usize,
    pub(super) fp: Link,
    pub sp: usize,
    /// Passed in `rsi`.
    pub argument: usize,
}

/// What the helper of a stub that is called like a method answers, and that of [`resume`].
#[repr(C)]
pub(super) struct Outcome {
    /// The result, unless an exception is pending; or for `entry` the `&Method`, or a loop's locals.
    pub word: u64,
    /// Unless it is zero, the code to jump to with the same arguments.
    pub entry: usize,
}

/// The general registers take an even number of words.
const INTEGER_WORDS: u32 = SAVED_INTEGERS + 1;

/// What a stub that keeps every register puts below its frame pointer.
pub(super) const SAVED_BYTES: usize = 8 * INTEGER_WORDS as usize + 16 * 16;

pub(super) fn saved_integer(stub: Link, index: u32) -> *mut u64 {
    stub.word(-1 - index as isize)
}

pub(super) fn saved_float(stub: Link, number: u32) -> *mut u64 {
    stub.word(-((INTEGER_WORDS + 2 * (number + 1)) as isize))
}

/// The first argument of a stub that was called like a method.
pub(super) fn arguments(stub: Link) -> *mut u64 {
    stub.word(2)
}

/// The operands of a stub that was called from a detour, which are also where its results go.
pub(super) fn operands(stub: Link) -> [*mut u64; 2] {
    [stub.word(3), stub.word(2)]
}

/// Defines stubs that line up the arguments in memory, and call `helper(thread, method, link) -> Outcome`.
macro_rules! method_stubs {
    ($($name:ident => $helper:path;)*) => {$(
        #[unsafe(naked)]
        unsafe extern "C" fn $name() {
            naked_asm!(
                "pop rax", "push r9", "push r8", "push rcx", "push rdx", "push rsi", "push rax",
                "push rbp", "mov rbp, rsp", "push rax",
                "mov rsi, rdi", "mov rdi, r15", "mov rdx, rbp",
                "call {helper}",
                "test rdx, rdx", "jnz 2f",
                "cmp qword ptr [r15 + {exception}], 0", "jne {unwind}",
                "leave", "ret 40",
                "2:", "mov rdi, rax", "mov r11, rdx", "leave",
                "pop rax", "pop rsi", "pop rdx", "pop rcx", "pop r8", "pop r9", "push rax",
                "jmp r11",
                helper = sym $helper,
                exception = const abi::PENDING_EXCEPTION,
                unwind = sym unwind_callers,
            )
        }
    )*};
}

method_stubs! {
    interpret => helpers::interpret;
    routine => helpers::routine;
    select => helpers::select;
    stack_check => helpers::check_stack;
}

/// Defines stubs that save every register and call `helper(thread, link, &mut Transfer) -> bool`, which says whether
/// to make the transfer. Otherwise they return, and drop so many bytes of operands.
macro_rules! saving_stubs {
    ($($visibility:vis $name:ident => $helper:path, $dropped:literal;)*) => {$(
        #[unsafe(naked)]
        $visibility unsafe extern "C" fn $name() {
            naked_asm!(
                "push rbp", "mov rbp, rsp",
                ".irp register, rax, rcx, rdx, rbx, rsi, rdi, r8, r9, r10, r11, r12, r13, r14",
                "push \\register",
                ".endr",
                "sub rsp, 8 + 16 * 16 + {transfer_bytes}", "and rsp, -16",
                ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15",
                "movups [rbp - {integer_bytes} - 16 - 16 * \\n], xmm\\n",
                ".endr",
                "mov rdi, r15", "mov rsi, rbp", "mov rdx, rsp",
                "call {helper}",
                "test al, al", "jz {restore}", "jmp {transfer}",
                transfer_bytes = const size_of::<Transfer>(),
                integer_bytes = const 8 * INTEGER_WORDS,
                helper = sym $helper,
                transfer = sym transfer,
                restore = sym restore::<$dropped>,
            )
        }
    )*};
}

/// The end of such a stub.
#[unsafe(naked)]
unsafe extern "C" fn restore<const DROPPED: usize>() {
    naked_asm!(
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15",
        "movups xmm\\n, [rbp - {integer_bytes} - 16 - 16 * \\n]",
        ".endr",
        "lea rsp, [rbp - {integer_bytes} + 8]",
        ".irp register, r14, r13, r12, r11, r10, r9, r8, rdi, rsi, rbx, rdx, rcx, rax",
        "pop \\register",
        ".endr",
        "pop rbp", "ret {dropped}",
        integer_bytes = const 8 * INTEGER_WORDS,
        dropped = const DROPPED,
    )
}

saving_stubs! {
    pub(super) trap => deoptimize::after_trap, 0;
    invalid => deoptimize::after_invalid_call, 0;
    poll => helpers::poll, 0;
    preserving_call => helpers::call, 0;
    new_instance => helpers::new_instance, 0;
    new_array => helpers::new_array, 0;
    check_subtype => helpers::check_subtype, 8;
    monitor_enter => helpers::monitor_enter, 16;
    monitor_exit => helpers::monitor_exit, 16;
    mark_card => helpers::mark_card, 16;
    log_field => helpers::log_field, 16;
    log_object => helpers::log_object, 16;
}

/// Goes on to `mark_card` only if the field holds a reference to another region.
#[unsafe(naked)]
unsafe extern "C" fn filter_store() {
    naked_asm!(
        "push rax", "push rcx",
        "mov rax, [rsp + 32]", "add rax, [rsp + 24]",
        "mov ecx, [rax]", "shl rcx, {compression_shift}", "jz 2f",
        "xor rax, rcx", "test rax, [r15 + {region_mask}]",
        "2:", "pop rcx", "pop rax", "jnz {mark_card}", "ret 16",
        compression_shift = const heap::COMPRESSION_SHIFT,
        region_mask = const offset_of!(Thread, compiled.region_mask),
        mark_card = sym mark_card,
    )
}

/// Answers for an interface and for arrays of one, and leaves other targets to `check_subtype`.
#[unsafe(naked)]
unsafe extern "C" fn check_interface() {
    naked_asm!(
        "push rax", "push rcx", "push rdx",
        "lea rdx, [rip + {classes}]",
        "mov eax, [rsp + 40]", "mov rax, [rdx + 8 * rax]",
        "mov ecx, [rsp + 32]", "mov rcx, [rdx + 8 * rcx]",
        // Both lose a dimension for each that the target has.
        "2:", "mov rdx, [rcx + {element}]", "test rdx, rdx", "jz 3f",
        "mov rcx, rdx", "mov rax, [rax + {element}]", "test rax, rax", "jnz 2b", "jmp 6f",
        "3:", "cmp rax, rcx", "je 5f",
        "test word ptr [rcx + {access}], {interface}", "jz 7f",
        "push rbx", "mov ecx, [rcx + {id}]", "mov ebx, ecx",
        "4:", "and ebx, [rax + {interface_mask}]",
        "mov rdx, [rax + {interface_slots}]", "mov edx, [rdx + 8 * rbx]", "inc ebx",
        "cmp edx, ecx", "je 8f", "test edx, edx", "jnz 4b",
        "8:", "pop rbx", "xor eax, eax", "cmp edx, ecx", "jne 6f",
        "5:", "mov rax, [rsp + 32]",
        "6:", "mov [rsp + 40], rax", "pop rdx", "pop rcx", "pop rax", "ret 8",
        "7:", "pop rdx", "pop rcx", "pop rax", "jmp {check_subtype}",
        classes = sym crate::class::BY_ID,
        element = const offset_of!(Class, element),
        access = const offset_of!(Class, access),
        interface = const crate::access::INTERFACE,
        id = const offset_of!(Class, id),
        interface_slots = const Class::INTERFACE_SLOTS_OFFSET,
        interface_mask = const Class::INTERFACE_MASK_OFFSET,
        check_subtype = sym check_subtype,
    )
}

/// Makes the [`Transfer`] that the stack pointer points to.
#[unsafe(naked)]
unsafe extern "C" fn transfer() {
    naked_asm!("pop rax", "pop rbp", "pop rcx", "pop rsi", "mov rsp, rcx", "jmp rax")
}

/// Passes the pending exception to the callers of the frame in `rbp`.
#[unsafe(naked)]
pub(super) unsafe extern "C" fn unwind_callers() {
    naked_asm!(
        "sub rsp, {transfer_bytes}", "and rsp, -16",
        "mov rdi, rbp", "mov rsi, rsp",
        "call {find_handler}",
        "jmp {transfer}",
        transfer_bytes = const size_of::<Transfer>(),
        find_handler = sym unwind::find_handler,
        transfer = sym transfer,
    )
}

#[unsafe(naked)]
unsafe extern "C" fn throw() {
    naked_asm!(
        "mov [r15 + {exception}], rdi", "jmp {unwind}",
        exception = const abi::PENDING_EXCEPTION,
        unwind = sym unwind_callers,
    )
}

/// Takes the place of a deoptimized frame, whose values are in `rsi`. It returns what the interpreter returns, or gives
/// its place up to an on-stack replacement.
#[unsafe(naked)]
pub(super) unsafe extern "C" fn resume() {
    naked_asm!(
        "mov rdi, r15", "mov rdx, rbp",
        "call {resume}",
        "test rdx, rdx", "jnz 2f",
        "cmp qword ptr [r15 + {exception}], 0", "jne {unwind}",
        "leave", "ret",
        "2:", "mov rsi, rax", "leave", "jmp rdx",
        resume = sym deoptimize::resume,
        exception = const abi::PENDING_EXCEPTION,
        unwind = sym unwind_callers,
    )
}

/// Does what `Class::try_select` does for the method of an interface, and leaves the rest to `select`.
#[unsafe(naked)]
unsafe extern "C" fn interface_call() {
    naked_asm!(
        "mov rax, [rsi]", "shr rax, {class_shift}",
        "lea r10, [rip + {classes}]", "mov rax, [r10 + 8 * rax]",
        "mov r10, [rdi + {method_class}]", "mov r10d, [r10 + {class_id}]",
        "mov r11, [rax + {interface_slots}]", "mov ebx, r10d",
        "2:", "and ebx, [rax + {interface_mask}]",
        "cmp r10d, [r11 + 8 * rbx]", "jne 3f",
        "mov ebx, [r11 + 8 * rbx + 4]", "add ebx, [rdi + {table_index}]",
        "mov rax, [rax + {method_table}]", "mov rax, [rax + 8 * rbx]",
        "test rax, rax", "jz {select}",
        "mov rdi, rax", "jmp [rax + {entry}]",
        "3:", "cmp dword ptr [r11 + 8 * rbx], 0", "je {select}",
        "inc ebx", "jmp 2b",
        class_shift = const header::CLASS_SHIFT,
        classes = sym crate::class::BY_ID,
        method_class = const offset_of!(Method, version.class),
        class_id = const offset_of!(Class, id),
        interface_slots = const Class::INTERFACE_SLOTS_OFFSET,
        interface_mask = const Class::INTERFACE_MASK_OFFSET,
        table_index = const offset_of!(Method, table_index),
        method_table = const Class::METHOD_TABLE_OFFSET,
        entry = const abi::METHOD_ENTRY,
        select = sym select,
    )
}

/// Calls `entry` as compiled code would. An exception that leaves it comes back here too.
#[unsafe(naked)]
pub(super) unsafe extern "C" fn call_entry(
    method: *const Method,
    thread: &Thread,
    arguments: *const u64,
    count: usize,
    entry: usize,
) -> u64 {
    naked_asm!(
        "push rbp",
        "mov rbp, rsp",
        "push rbx",
        "push r12",
        "push r13",
        "push r14",
        "push r15",
        "push rax",
        "mov r15, rsi",
        "mov r10, rdx",
        "mov rax, rcx",
        "mov r11, r8",
        "cmp eax, 1",
        "jb 2f",
        "mov rsi, [r10]",
        "je 2f",
        "mov rdx, [r10 + 8]",
        "cmp eax, 3",
        "jb 2f",
        "mov rcx, [r10 + 16]",
        "je 2f",
        "mov r8, [r10 + 24]",
        "cmp eax, 5",
        "jb 2f",
        "mov r9, [r10 + 32]",
        "ja 3f",
        "2:",
        "call r11",
        "lea rsp, [rbp - 40]",
        "pop r15",
        "pop r14",
        "pop r13",
        "pop r12",
        "pop rbx",
        "pop rbp",
        "ret",
        // The other arguments go on the stack, which stays aligned.
        "3:",
        "test al, 1",
        "jnz 4f",
        "push rax",
        "4:",
        "push qword ptr [r10 + 8 * rax - 8]",
        "dec eax",
        "cmp eax, 5",
        "ja 4b",
        "jmp 2b",
    )
}

/// Takes so many bytes of stack, has `fill` put frames there that return to this function, and makes its transfer.
#[unsafe(naked)]
pub(super) unsafe extern "C" fn reenter(
    context: *mut (),
    bytes: usize,
    fill: extern "C" fn(*mut (), *mut u64, usize, usize, &mut MaybeUninit<Transfer>),
    thread: &Thread,
) -> u64 {
    naked_asm!(
        "push rbp", "mov rbp, rsp", "push rbx", "push r12", "push r13", "push r14", "push r15", "push rax",
        "mov r15, rcx", "mov rax, rdx", "sub rsp, rsi",
        "mov rsi, rsp", "mov rdx, rbp", "lea rcx, [rip + 2f]",
        "sub rsp, {transfer_bytes}", "mov r8, rsp",
        "call rax", "jmp {transfer}",
        "2:", "lea rsp, [rbp - 40]", "pop r15", "pop r14", "pop r13", "pop r12", "pop rbx", "pop rbp", "ret",
        transfer_bytes = const size_of::<Transfer>(),
        transfer = sym transfer,
    )
}

/// The code that leaves a stub's frame, with any result in `rsi`.
pub(super) fn way_out(stub_use: StubUse) -> usize {
    #[unsafe(naked)]
    unsafe extern "C" fn give<const DROPPED: usize>() {
        naked_asm!("mov rax, rsi", "leave", "ret {dropped}", dropped = const DROPPED)
    }
    let way: unsafe extern "C" fn() = match stub_use {
        StubUse::Call => give::<40>,
        StubUse::Resume => give::<0>,
        StubUse::Detour => restore::<0>,
        StubUse::Lock => restore::<16>,
        StubUse::Other | StubUse::Jni => unreachable!("it pins a continuation"),
    };
    way as usize
}

/// The `entry` of a method that has no compiled code.
#[inline]
pub(crate) fn interpreter_entry() -> usize {
    interpret as *const () as usize
}

/// Runs the method's `entry`, and leaves an exception pending. It pins nothing.
///
/// # Safety
/// `arguments` points to a word of the right type for each argument.
#[inline(always)]
pub(crate) unsafe fn call(thread: &Thread, method: &'static Method, arguments: *const u64) -> u64 {
    // SAFETY: the caller's promise; no pause can free the code between reading the entry and calling it.
    unsafe { call_entry(method, thread, arguments, method.argument_count(), method.entry.load(Acquire)) }
}

/// Goes on with an interpreted activation in compiled code, and leaves an exception pending.
///
/// # Safety
/// `entry` came from [`on_loop`](super::on_loop) with no safepoint since, and `locals` are the activation's.
#[inline]
pub(crate) unsafe fn call_osr(thread: &Thread, entry: usize, locals: *const u64) -> u64 {
    // SAFETY: such code takes one argument, and does not look at the method.
    unsafe { call_entry(std::ptr::null(), thread, &(locals as u64), 1, entry) }
}
