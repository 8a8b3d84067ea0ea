//! The locals of a compiled frame, for a debugger.
//!
//! The first look at a frame *captures* it: its code is made invalid, and the first half of deoptimization is done at
//! once, so that the objects that the compiler removed are made only once. The debugger reads and writes that copy, and
//! the frame takes it when it is returned to.

use super::deoptimize::{Deoptimization, Saved};
use super::frames::{self, Frame, Link};
use super::{registry, stubs};
use crate::watch::{Kept, Local, Place};
use crate::{Anchor, Result, Stopped, Thread, interpreter, vm};

pub(crate) struct Captured {
    key: Key,
    copy: Deoptimization,
}

/// A frame's place and its code's number. Invalid code is not entered again, so no later frame has both.
type Key = (usize, u32);

fn key(frame: Frame) -> Key {
    (frame.link.0, frame.code.number)
}

impl Captured {
    /// Makes the removed objects, and keeps all others. There has been no safepoint since the frame was read.
    pub(crate) fn make_objects(&mut self, caller: &Thread) -> Result<()> {
        caller.locals.scope(|| {
            let objects = self.copy.make_removed_objects(caller)?;
            let Deoptimization { activations, removed, kept, .. } = &mut self.copy;
            for saved in activations.iter_mut().flat_map(|activation| activation.values_mut()) {
                if !matches!(saved, Saved::Bits(_)) {
                    // SAFETY: anything but bits is a reference.
                    *saved = keep(unsafe { Local::of(saved.word(&objects), true) }, kept);
                }
            }
            removed.clear();
            Ok(())
        })
    }

    /// Gives it to its thread, which is stopped, and drops those whose frames an exception has ended.
    pub(crate) fn file(self, thread: &Thread) {
        let mut all = thread.watch.captured.borrow_mut();
        if all.iter().all(|other| other.key != self.key) {
            all.push(self);
        }
        all.retain(|captured| frames::of_thread(thread).any(|frame| key(frame) == captured.key));
    }
}

fn keep(value: Local, all: &mut Vec<Kept>) -> Saved {
    match value.keep() {
        Kept::Primitive(word) => Saved::Bits(word),
        kept @ Kept::Reference(handle) => {
            all.push(kept);
            Saved::Rooted(handle)
        }
    }
}

/// The copy of a frame of the calling thread, if there is one.
pub(super) fn take(frame: Frame) -> Option<Deoptimization> {
    let mut all = vm().is_debuggable().then(Thread::current)??.watch.captured.borrow_mut();
    let place = all.iter().position(|captured| captured.key == key(frame))?;
    Some(all.swap_remove(place).copy)
}

/// As [`access_local`](crate::watch::access_local), for the run that `anchor` ends. If the frame is yet to be captured,
/// the caller completes and files the copy, and asks again.
pub(crate) fn access_local(
    stopped: &Stopped,
    thread: &Thread,
    anchor: &Anchor,
    (depth, local): (usize, u16),
    new: Option<Local>,
) -> Option<std::result::Result<Local, Captured>> {
    let stub = Link(anchor.fp);
    let Some(depth) = depth.checked_sub(anchor.callee.is_some().into()) else {
        let callee = anchor.callee.filter(|_| anchor.stub_use != crate::StubUse::Jni)?;
        return Some(Ok(Place::of_argument(callee, stubs::arguments(stub), local)?.access(new)));
    };
    let mut scopes =
        stub.calling_frames().flat_map(|frame| (0..frame.site().scopes().count()).map(move |it| (frame, it)));
    let (frame, scope) = scopes.nth(depth)?;
    let mut all = thread.watch.captured.borrow_mut();
    let Some(Captured { copy, .. }) = all.iter_mut().find(|captured| captured.key == key(frame)) else {
        registry::invalidate(stopped, &[frame.code]);
        return Some(Err(Captured { key: key(frame), copy: Deoptimization::read(frame) }));
    };
    let activation = copy.activations.iter_mut().nth_back(scope)?;
    let is_reference = interpreter::holds_reference(activation.method, activation.bci, local)?;
    let saved = &mut activation.slots[usize::from(local)];
    let old = Place { word: &mut saved.word(&[]), is_reference }.access(None);
    if let Some(new) = new.filter(|new| matches!(new, Local::Reference(_)) == is_reference) {
        *saved = keep(new, &mut copy.kept);
    }
    Some(Ok(old))
}
