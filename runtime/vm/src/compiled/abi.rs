//! The offsets at which compiled code finds the runtime's data. Those of a thread count from `r15`.

use std::mem::offset_of;

use super::Stub;
use crate::monitor::LockStack;
use crate::{Class, Exact, Method, Result, Thread};

pub const STACK_LIMIT: usize = offset_of!(Thread, compiled.entry_limit);
pub const FENCE_WORD: usize = offset_of!(Thread, compiled.fence_word);
/// A byte that is not zero while a pause waits for the thread.
pub const STOP_REQUESTED: usize = offset_of!(Thread, state);
pub const PENDING_EXCEPTION: usize = offset_of!(Thread, exception);
/// The `java.lang.Thread` of the platform thread, and the current one.
pub const THREAD_OBJECT: usize = offset_of!(Thread, object);
pub const CURRENT_OBJECT: usize = offset_of!(Thread, current_object);
pub const SCOPED_VALUE_CACHE: usize = offset_of!(Thread, scoped_value_cache);
pub const C_FUNCTION: usize = offset_of!(Thread, compiled.c_function);
pub const C_FLAGS: usize = offset_of!(Thread, compiled.c_flags);
pub const CLASS_TABLE: usize = offset_of!(Thread, compiled.class_table);
pub const MUTATOR: usize = offset_of!(Thread, mutator);
pub const LOCK_TOP: usize = offset_of!(Thread, locks) + LockStack::TOP_OFFSET;
pub const LOCK_LIMIT: usize = offset_of!(Thread, locks) + LockStack::LIMIT_OFFSET;

pub const METHOD_ENTRY: usize = offset_of!(Method, entry);
const _: () = assert!(METHOD_ENTRY == 0, "a call is `call [rdi]`");
pub const NATIVE_DATA: usize = offset_of!(Method, native_data);
pub const DISPLAY: usize = offset_of!(Class, display);

/// The offset in a class of the byte that is its display index if it has one, and anything if not.
pub fn display_index() -> usize {
    let sample = Some(0u8);
    let payload = sample.as_ref().map_or(0, |index| std::ptr::from_ref(index).addr() - (&raw const sample).addr());
    offset_of!(Class, display_index) + payload
}

/// An access this near to address zero is sure to fault.
pub const UNMAPPED_BYTES: usize = 4096;

/// A runtime function that compiled code calls through [`Stub::Routine`].
pub type Routine = fn(&Exact, &[u64]) -> Result<u64>;

/// A routine is named by its distance from a place in the VM's own code, which takes fewer bytes than its address.
const DISTANCE_BITS: u32 = 27;
/// The stubs that are called like methods come first.
const STUB_BITS: u32 = 2;

/// What a call of a routine passes in place of a `&Method`. It is the same in every run of one build.
pub fn routine_word(routine: Routine, argument_count: usize) -> usize {
    let distance = (routine as usize).wrapping_sub(lowest_routine());
    assert!(distance >> DISTANCE_BITS == 0, "the VM's code is too large");
    distance | argument_count << DISTANCE_BITS
}

fn lowest_routine() -> usize {
    Stub::Routine.function().wrapping_sub(1 << (DISTANCE_BITS - 1))
}

/// The last operand of [`Stub::Call`]: the stub to call, if not the method's entry, and the number of arguments.
pub fn call_word(stub: Option<Stub>, argument_count: usize) -> i32 {
    (argument_count << STUB_BITS | stub.map_or(0, |stub| stub as usize + 1)) as i32
}

pub(super) fn split_call_word(word: u64) -> (Option<Stub>, usize) {
    let stub = (word as usize % (1 << STUB_BITS)).checked_sub(1).map(|number| Stub::ALL[number]);
    (stub, word as usize >> STUB_BITS)
}

/// # Safety
/// `word` came from [`routine_word`].
pub(super) unsafe fn split_routine_word(word: usize) -> (Routine, usize) {
    // SAFETY: the low bits are the function's distance.
    let routine =
        unsafe { std::mem::transmute::<usize, Routine>(lowest_routine().wrapping_add(word % (1 << DISTANCE_BITS))) };
    (routine, word >> DISTANCE_BITS)
}
