//! Calls from C to Java.

use std::ptr::null_mut;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};

use vm::{Handle, KnownField, Method, ObjRef, ReferenceArray, Thread, fields, vm};

use super::places::{self, Place, Registers};
use crate::jni::invocation;
use crate::library::objects::ReferenceField;
use crate::state::host;
use crate::system::trampolines::Slot;
use crate::threads;

/// What a trampoline's slot holds.
struct Upcall {
    /// A method handle that takes and gives primitives.
    target: Handle,
    arguments: Box<[Place]>,
    results: Box<[Place]>,
}

/// Gives zero if there is no memory.
pub(super) fn make(_: &Thread, target: ObjRef, _abi: ObjRef, convention: ObjRef) -> u64 {
    const CONVENTION: &str = "jdk/internal/foreign/abi/UpcallLinker$CallRegs";
    static PLACES: [ReferenceField; 2] =
        [KnownField::new(CONVENTION, "argRegs"), KnownField::new(CONVENTION, "retRegs")];
    let places = |field: &ReferenceField| Place::all(ReferenceArray::of(field.get(convention).expect("it has both")));
    let mut trampolines = host().trampolines.lock();
    let Some((address, slot)) = trampolines.take().and_then(|it| Some((it, trampolines.slot(it)?))) else { return 0 };
    let [arguments, results] = PLACES.each_ref().map(places);
    let upcall = Upcall { target: vm().heap.new_global(Some(target)), arguments, results };
    slot.data.store(Box::into_raw(Box::new(upcall)).cast(), Release);
    slot.function.store(places::receive as *const () as usize, Release);
    address as u64
}

pub(super) fn free(_: &Thread, address: u64) -> bool {
    let mut trampolines = host().trampolines.lock();
    let upcall = trampolines.slot(address as usize).map_or(null_mut(), |slot| slot.data.swap(null_mut(), AcqRel));
    if !upcall.is_null() {
        // SAFETY: `make` made the box.
        vm().heap.free_global(unsafe { Box::from_raw(upcall.cast::<Upcall>()) }.target);
        trampolines.give_back(address as usize);
    }
    !upcall.is_null()
}

fn fail(problem: &str) -> ! {
    (host().fatal_error)(&problem)
}

pub(super) extern "C" fn run(slot: &Slot, registers: &mut Registers, stack: *const u64) {
    let thread =
        invocation::thread_for_upcall().unwrap_or_else(|| fail("the thread of an upcall could not be attached"));
    if thread.is_running() {
        fail("a critical function made an upcall");
    }
    thread.leave_safe();
    // SAFETY: the program keeps the stub's arena open until the target has been called.
    let upcall = unsafe { slot.data.load(Acquire).cast::<Upcall>().as_ref() };
    let Upcall { target, arguments, results } = upcall.unwrap_or_else(|| fail("an upcall's arena has been closed"));
    // The target itself may close the arena.
    let (results, count) = ([0, 1].map(|index| results.get(index).copied().unwrap_or(Place::Offset)), results.len());
    let (target, mut buffer) = (target.get().expect("the handle is the upcall's"), [0u64; 4]);
    let (mut few, mut many) = ([0; 8], Vec::new());
    let words = few.get_mut(..=arguments.len()).unwrap_or_else(|| {
        many.resize(1 + arguments.len(), 0);
        &mut many
    });
    words[0] = target.word();
    for (word, &place) in words[1..].iter_mut().zip(arguments) {
        *word = match place {
            Place::ResultBuffer => buffer.as_mut_ptr() as u64,
            // SAFETY: the program has vouched for the signature.
            Place::Stack(index) => unsafe { *stack.add(index.into()) },
            register => *registers.at(register),
        };
    }
    let entry = fields::METHOD_HANDLE_FORM.get(target).and_then(|form| fields::LAMBDA_FORM_ENTRY.get(form));
    let entry = entry.and_then(Method::of_member_name).expect("a handle's form is prepared");
    thread.take_exception();
    // The library catches what the program's target throws, and exits. This is for an overflow of the stack before that.
    let result = vm::call_exact(thread, entry, words).unwrap_or_else(|_| {
        threads::describe_pending(thread);
        fail("Unrecoverable uncaught exception encountered")
    });
    thread.enter_safe();
    match results[..count] {
        [place] => *registers.at(place) = result,
        ref all => places::in_buffer(all).for_each(|(place, index)| *registers.at(place) = buffer[index]),
    }
}
