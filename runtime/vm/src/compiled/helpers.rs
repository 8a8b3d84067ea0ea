//! What the stubs call.

use std::mem::MaybeUninit;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Relaxed, SeqCst};

use super::deoptimize::{Cause, Deoptimization};
use super::frames::Link;
use super::stubs::{self, Outcome, Transfer};
use super::{Guess, Stub, abi, cache, registry, unwind};
use crate::{Arguments, Class, ClassId, Exact, Method, ObjRef, Result, StubUse, allocate, interpreter, monitor, vm};

type Exit = MaybeUninit<Transfer>;

impl Outcome {
    fn result(result: Result<u64>) -> Outcome {
        Outcome { word: result.unwrap_or(0), entry: 0 }
    }

    fn call(method: Result<&'static Method>) -> Outcome {
        method.map_or(Outcome { word: 0, entry: 0 }, |method| Outcome::jump(method, method.entry.load(Acquire)))
    }

    fn jump(method: &'static Method, entry: usize) -> Outcome {
        Outcome { word: std::ptr::from_ref(method) as u64, entry }
    }
}

fn arguments<'a>(stub: Link, count: usize) -> &'a [u64] {
    // SAFETY: the stub has lined up as many words as its caller passed.
    unsafe { std::slice::from_raw_parts(stubs::arguments(stub), count) }
}

/// Runs a method that has no compiled code.
pub(super) extern "C" fn interpret(thread: &Exact, method: &'static Method, stub: Link) -> Outcome {
    crate::keep_frame_pointer();
    let arguments = stubs::arguments(stub);
    if method.jumps() {
        let words = self::arguments(stub, method.argument_count());
        let target = stub.anchored(thread, None, || interpreter::linker_target(thread, method, |it| words[it]));
        return Outcome::call(target);
    }
    Outcome::result(match method.linked_native() {
        Some(native) if !method.is_synchronized() => {
            // SAFETY: the anchor makes the arguments roots.
            let arguments = unsafe { Arguments::new(method, arguments) };
            stub.anchored_for(StubUse::Call, thread, Some(method), || native(thread, method, arguments))
        }
        _ => {
            // SAFETY: compiled code passes the arguments that the method's descriptor asks for.
            let enter = || unsafe { interpreter::enter(thread, method, arguments) };
            Ok(stub.anchored_for(StubUse::Call, thread, None, enter))
        }
    })
}

pub(super) extern "C" fn routine(thread: &Exact, word: usize, stub: Link) -> Outcome {
    crate::keep_frame_pointer();
    // SAFETY: compiled code passes a routine's word.
    let (routine, count) = unsafe { abi::split_routine_word(word) };
    Outcome::result(stub.anchored(thread, None, || routine(thread, arguments(stub, count))))
}

/// Fills a slot of the receiver's method table. It reaches a safepoint only to throw.
pub(super) extern "C" fn select(thread: &Exact, method: &'static Method, stub: Link) -> Outcome {
    let class = Class::of(object(arguments(stub, 1)[0]));
    Outcome::call(stub.anchored(thread, None, || class.select(thread, method)))
}

/// Polls and checks the stack on entry to a method. Its code may be gone after that, so the call starts afresh.
pub(super) extern "C" fn check_stack(thread: &Exact, method: &'static Method, stub: Link) -> Outcome {
    // A stopper sets the state first and the limit second, so either the poll or the next prologue notices it.
    thread.compiled.entry_limit.store(thread.stack_limit.get(), SeqCst);
    let checked = stub.anchored(thread, Some(method), || {
        thread.poll_exact();
        let frame_bytes = cache::code_at(method.entry.load(Acquire)).map_or(0, |code| code.frame_bytes);
        if stub.0 - (frame_bytes as usize) < thread.stack_limit.get() { thread.stack_exhausted() } else { Ok(()) }
    });
    let entry = method.entry.load(Acquire);
    match checked {
        Ok(()) if thread.watch.sees_calls() => interpret(thread, method, stub),
        Ok(()) => Outcome::jump(method, entry + cache::code_at(entry).map_or(0, |code| code.body as usize)),
        Err(thrown) => Outcome::result(Err(thrown)),
    }
}

fn operands(stub: Link) -> [u64; 2] {
    // SAFETY: the detour has pushed two words.
    stubs::operands(stub).map(|operand| unsafe { *operand })
}

fn object(word: u64) -> ObjRef {
    // SAFETY: the stubs' callers pass a reference here.
    unsafe { ObjRef::from_word(word) }.expect("compiled code has checked for null")
}

fn class(id: u64) -> &'static Class {
    Class::with_id(ClassId(id as u32)).expect("running code keeps its classes")
}

pub(super) extern "C" fn poll(thread: &Exact, stub: Link) -> bool {
    stub.anchored(thread, None, || thread.poll_exact());
    false
}

pub(super) extern "C" fn call(thread: &Exact, stub: Link, exit: &mut Exit) -> bool {
    let [first, word] = operands(stub);
    let ((through, count), method) = (abi::split_call_word(word), first as *const Method);
    // SAFETY: the operands are those of a call, whose arguments lie above them. The detour pops the result.
    let result = unsafe {
        let entry = through.map_or_else(|| (*method).entry.load(Acquire), Stub::function);
        let arguments = stubs::operands(stub)[0].add(1);
        let result = stub
            .anchored_for(StubUse::Detour, thread, None, || stubs::call_entry(method, thread, arguments, count, entry));
        *stubs::operands(stub)[1] = result;
        result
    };
    if thread.exception().is_some() {
        unwind::find_handler(stub, exit);
        return true;
    }
    thread.compiled.rare_calls.count() && {
        let frame = stub.calling_frame().expect("a detour is part of compiled code");
        registry::guess_failed(frame.code, frame.code.guess_at(&frame.site(), Some(Guess::RARE_CALL)));
        leave_detour(stub, exit, Cause::Stopped(result))
    }
}

pub(super) extern "C" fn new_instance(thread: &Exact, stub: Link, exit: &mut Exit) -> bool {
    let class = class(operands(stub)[0]);
    allocate_slowly(thread, stub, exit, || allocate::instance_exact(thread, class))
}

pub(super) extern "C" fn new_array(thread: &Exact, stub: Link, exit: &mut Exit) -> bool {
    let [id, length] = operands(stub);
    allocate_slowly(thread, stub, exit, || allocate::array_exact(thread, class(id), length as i32))
}

/// It polls, since zeroing takes a time that the compiler cannot see. The code goes on to store the buffer's top, as if
/// it had taken the object from there.
fn allocate_slowly(thread: &Exact, stub: Link, exit: &mut Exit, make: impl FnOnce() -> Result<ObjRef>) -> bool {
    let made = stub.anchored(thread, None, || {
        thread.poll_exact();
        make()
    });
    let Ok(object) = made else { return leave_detour(stub, exit, Cause::Threw) };
    let top = std::ptr::from_ref(&thread.mutator).wrapping_byte_add(vm().heap.barrier_parameters().tlab_top_offset);
    let [first, second] = stubs::operands(stub);
    // SAFETY: the detour pops these two words, and the offset is the heap's own.
    unsafe { (*first, *second) = (object.word(), *top.cast::<u64>()) };
    false
}

/// Detours have no handlers, so the interpreter deals with their rare exceptions.
fn leave_detour(stub: Link, exit: &mut Exit, cause: Cause) -> bool {
    let frame = stub.calling_frame().expect("a detour is part of compiled code");
    exit.write(Deoptimization::begin(frame, cause));
    true
}

/// The code has pushed the lock stack's entry, but failed to take the lock.
pub(super) extern "C" fn monitor_enter(thread: &Exact, stub: Link, exit: &mut Exit) -> bool {
    thread.locks.pop();
    let entered =
        stub.anchored_for(StubUse::Lock, thread, None, || monitor::enter_exact(thread, object(operands(stub)[0])));
    entered.is_err() && leave_detour(stub, exit, Cause::FailedToLock)
}

/// The code has popped the lock stack's entry, and released a lock that is contended.
pub(super) extern "C" fn monitor_exit(_: &Exact, stub: Link) -> bool {
    monitor::wake_successor(object(operands(stub)[0]));
    false
}

pub(super) extern "C" fn check_subtype(_: &Exact, stub: Link) -> bool {
    let [sub, target] = operands(stub);
    // SAFETY: the detour pops this word.
    unsafe { *stubs::operands(stub)[0] = if class(sub).is_subtype_of(class(target)) { target } else { 0 } };
    false
}

/// The address that the operands add up to.
fn field(stub: Link) -> usize {
    let [base, offset] = operands(stub);
    base.wrapping_add(offset) as usize
}

pub(super) extern "C" fn mark_card(thread: &Exact, stub: Link) -> bool {
    let barriers = vm().heap.barrier_parameters();
    let card = barriers.card_table_base.wrapping_add(field(stub) >> barriers.card_shift);
    // SAFETY: it is the field's card, which the code found clean.
    unsafe { heap::mark_card(&thread.mutator, card as *mut u8) };
    false
}

pub(super) extern "C" fn log_field(thread: &Exact, stub: Link) -> bool {
    // SAFETY: a barrier's operands name a reference field.
    let compressed = unsafe { AtomicU32::from_ptr(field(stub) as *mut u32) }.load(Relaxed);
    heap::log_overwritten(&thread.mutator, u64::from(compressed) << heap::COMPRESSION_SHIFT);
    false
}

pub(super) extern "C" fn log_object(thread: &Exact, stub: Link) -> bool {
    heap::log_overwritten(&thread.mutator, operands(stub)[0]);
    false
}
