//! Moving a run of compiled frames, for continuations.
//!
//! A frame holds no address of a stack or of a thread but its link to its caller, so it runs on wherever it is put.

use std::mem::MaybeUninit;
use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Release};

use heap::WeakHandle;

use super::frames::Link;
use super::stubs::{self, Transfer};
use super::{Code, state, unwind};
use crate::{Anchor, Class, Handle, ObjRef, ReferenceArray, Result, StubUse, Thread, classes, vm};

const STACK_ALIGNMENT: usize = 16;
/// A frame pointer and a return address.
const LINK_BYTES: usize = 16;
/// A stub that is called like a method has so many bytes of arguments.
const ARGUMENT_BYTES: usize = 40;

/// The addresses of the run that `anchor` ends, with its stub's frame. None if it has no Java frame.
pub(crate) fn extent(anchor: &Anchor) -> Option<Range<usize>> {
    let stub = Link(anchor.fp);
    let oldest = stub.calling_frames().last().map(|frame| frame.link.0);
    let end = oldest.or(anchor.callee.map(|_| stub.0 + ARGUMENT_BYTES))? + LINK_BYTES;
    let saved = if matches!(anchor.stub_use, StubUse::Detour | StubUse::Lock) { stubs::SAVED_BYTES } else { 0 };
    Some((stub.0 - saved) / STACK_ALIGNMENT * STACK_ALIGNMENT..end.next_multiple_of(STACK_ALIGNMENT))
}

impl Code {
    fn keeper_handle(&self) -> Option<WeakHandle> {
        // SAFETY: only `make_keeper` writes the field.
        Some(self.keeper.load(Acquire)).filter(|&it| it != 0).map(|it| unsafe { WeakHandle::from_slot_address(it) })
    }

    /// Whether a continuation on the heap may have a frame of it.
    pub(super) fn may_be_frozen(&self) -> bool {
        self.keeper_handle().is_some_and(|handle| handle.peek().is_some())
    }

    pub(super) fn free_keeper(&self) {
        self.keeper_handle().inspect(|&handle| vm().heap.free_weak(handle));
    }

    fn keeper(&self, thread: &Thread) -> Option<ObjRef> {
        // A marking that is under way finds no group through an object that is made meanwhile.
        self.groups.iter().for_each(|&group| vm().heap.keep_group_alive(group));
        self.keeper_handle()?.get(&thread.mutator)
    }
}

/// Shows the keeper of each frame's code, or fails with code that has none.
pub(crate) fn for_each_keeper(
    thread: &Thread,
    anchor: &Anchor,
    mut visit: impl FnMut(ObjRef),
) -> std::result::Result<(), &'static Code> {
    Link(anchor.fp).calling_frames().try_for_each(|frame| frame.code.keeper(thread).map(&mut visit).ok_or(frame.code))
}

/// Gives code that the thread has a frame of an object that keeps it, and the classes that it names.
pub(crate) fn make_keeper(thread: &Thread, code: &Code) -> Result<ObjRef> {
    let keep = |&group| Class::keeper_of_group(thread, group).map(Some);
    let keeper = ReferenceArray::collect(thread, classes::OBJECT.loaded(), &code.groups, keep)?.object();
    let _one_at_a_time = state().registry.lock();
    Ok(code.keeper(thread).unwrap_or_else(|| {
        match code.keeper_handle() {
            // SAFETY: a weak handle's slot is like any other.
            Some(handle) => unsafe { Handle::from_slot_address(handle.slot_address()) }.set(Some(keeper)),
            None => code.keeper.store(vm().heap.new_weak(keeper).slot_address(), Release),
        }
        keeper
    }))
}

/// Mends a run that has been copied from one address to another, and gives it the caller with this frame pointer and
/// return address.
///
/// # Safety
/// The anchor ends the copy, and each frame's code has been kept.
pub(crate) unsafe fn relink(anchor: &Anchor, (from, to): (usize, *mut u64), caller: [usize; 2]) {
    let mut link = Link(anchor.fp);
    while let Some(frame) = link.calling_frame() {
        if frame.code.is_invalid() {
            frame.trap_on_return();
        }
        let moved = Link(frame.link.0 - from + to.addr());
        // SAFETY: the link is part of the copy.
        unsafe { *link.word(0) = moved.0 as u64 };
        link = moved;
    }
    // SAFETY: as above.
    unsafe { link.word(0).cast::<[usize; 2]>().write(caller) };
}

type Fill<'a> = dyn FnMut(*mut u64, [usize; 2]) -> Transfer + 'a;

/// Makes room for so many words on the native stack, for `fill` to put a run in and [`go_on`] with. Gives its result.
///
/// # Safety
/// The stack has the room, and `fill` does so.
pub(crate) unsafe fn reenter(thread: &Thread, words: usize, mut fill: &mut Fill) -> u64 {
    extern "C" fn call(fill: *mut (), to: *mut u64, fp: usize, pc: usize, exit: &mut MaybeUninit<Transfer>) {
        // SAFETY: it is the argument below.
        exit.write(unsafe { (*fill.cast::<&mut Fill>())(to, [fp, pc]) });
    }
    // SAFETY: the caller's promise.
    unsafe { stubs::reenter((&raw mut fill).cast(), words * size_of::<u64>(), call, thread) }
}

/// Does what is left to do for the helper of a run's stub, once `callee` has given the result that it waited for.
///
/// # Safety
/// As for [`relink`].
#[inline(always)]
pub(crate) unsafe fn go_on(
    thread: &Thread,
    mut anchor: Anchor,
    moved: (usize, *mut u64),
    caller: [usize; 2],
    callee: impl FnOnce() -> u64,
) -> Transfer {
    // SAFETY: the caller's promise.
    unsafe { relink(&anchor, moved, caller) };
    let result = thread.with_anchor(&mut anchor, callee);
    let stub = Link(anchor.fp);
    if thread.exception().is_some() {
        return unwind::handler_above(stub);
    }
    if anchor.stub_use == StubUse::Detour {
        // SAFETY: the detour pops this word.
        unsafe { *stubs::operands(stub)[1] = result };
    }
    Transfer { pc: stubs::way_out(anchor.stub_use), fp: stub, sp: moved.1.addr(), argument: result as usize }
}
