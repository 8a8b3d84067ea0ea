//! Copying a continuation's frames to the heap.

use std::ptr::null;
use std::sync::Arc;

use super::chunk::{Chunk, Image, RunKind, Summary};
use super::{Entry, Pinned, innermost, thaw};
use crate::compiled::{self, Code};
use crate::interpreter::Frame;
use crate::monitor::Unmounted;
use crate::{Anchor, AnchorKind, Exact, GroupId, Result, StubUse, Thread, vm};

/// A continuation that can be suspended without fail, provided that the thread reaches no safepoint first.
pub(crate) struct Prepared<'a> {
    thread: &'a Exact,
    entry: &'a Entry,
    chunk: Chunk,
    summary: Summary,
}

fn anchors(thread: &Thread) -> impl Iterator<Item = &Anchor> {
    thread.anchors().take_while(|anchor| !matches!(anchor.kind, AnchorKind::Entered | AnchorKind::Mounted))
}

pub(super) fn obstacle(thread: &Thread, entry: &Entry) -> Option<Pinned> {
    let is_native = |anchor: &Anchor| match anchor.kind {
        AnchorKind::Interpreted => false,
        AnchorKind::Compiled => matches!(anchor.stub_use, StubUse::Other | StubUse::Jni),
        _ => true,
    };
    let holds_monitors = match entry.kind.moves_monitors {
        true => !thread.locks.can_part_at(entry.lock_height),
        false => thread.locks.height() > entry.lock_height || thread.locks.has_unstructured(),
    };
    match () {
        _ if entry.pins.get() > 0 => Some(Pinned::CriticalSection),
        _ if holds_monitors => Some(Pinned::Monitor),
        _ => anchors(thread).any(is_native).then_some(Pinned::Native),
    }
}

/// Makes room for the innermost continuation's frames. The caller is a native method that is not synchronized, or is
/// entering a monitor for a frame. It throws if the heap is full.
pub(crate) fn prepare(thread: &Exact) -> Result<std::result::Result<Prepared<'_>, Pinned>> {
    let Some(entry) = innermost(thread) else { return Ok(Err(Pinned::Native)) };
    if let Some(pinned) = obstacle(thread, entry) {
        return Ok(Err(pinned));
    }
    // What has been allocated for one try stays alive for the next.
    thread.locals.scope(|| {
        loop {
            let mut image = thread.carrier.image.borrow_mut();
            let (copied, lengths) = (copy_frames(thread, entry, &mut image), image.lengths());
            drop(image);
            match copied {
                Err(code) => _ = thread.locals.push(Some(compiled::make_keeper(thread, code)?)),
                Ok(summary) if !thaw::would_fit(thread, entry, &summary) => return Ok(Err(Pinned::Native)),
                Ok(summary) => match Chunk::with_room(thread, entry.continuation(), lengths) {
                    Some(chunk) => return Ok(Ok(Prepared { thread, entry, chunk, summary })),
                    None => Chunk::make_room(thread, entry.continuation(), lengths)?,
                },
            }
        }
    })
}

/// Fails with code that has no keeper yet.
fn copy_frames(thread: &Thread, entry: &Entry, image: &mut Image) -> std::result::Result<Summary, &'static Code> {
    image.clear();
    let (mut youngest, mut native_bytes, mut is_innermost) = (thread.frame.get(), 0, true);
    for anchor in anchors(thread) {
        if anchor.kind == AnchorKind::Interpreted {
            let frame = std::mem::replace(&mut youngest, Frame::outside(anchor));
            let Some(extent) = frame.extent() else { continue };
            let kind = RunKind::Interpreted { is_locking: is_innermost && !frame.method().is_native() };
            let visit = |image: &mut Image| frame.activation().for_each(|frame| add_frame(frame, image));
            // SAFETY: the activation is this thread's.
            unsafe { image.add((kind, None), (extent, frame.address()), visit) };
        } else {
            let Some(extent) = compiled::extent(anchor) else { continue };
            native_bytes += extent.len();
            let (kind, mut kept) = (RunKind::Compiled(anchor.stub_use), Ok(()));
            let visit = |image: &mut Image| {
                compiled::visit_roots(anchor, image, Some(&mut thread.carrier.maps.borrow_mut()));
                kept = compiled::for_each_keeper(thread, anchor, |keeper| image.keep(keeper));
            };
            // SAFETY: so are these frames.
            unsafe { image.add((kind, anchor.callee), (extent, anchor.fp), visit) };
            kept?;
        }
        (native_bytes, is_innermost) = (native_bytes + thaw::BYTES_PER_RUN, false);
    }
    let locks = thread.locks.height() - entry.lock_height;
    if locks > 0 {
        let extent = thread.locks.extent_from(entry.lock_height);
        let visit = |image: &mut Image| thread.locks.visit_from(entry.lock_height, image);
        // SAFETY: and these entries.
        unsafe { image.add((RunKind::Locks, None), (extent.clone(), extent.start), visit) };
    }
    Ok(Summary {
        waiter: null(),
        native_bytes: native_bytes.try_into().unwrap_or(u32::MAX),
        frame_bytes: thread.frame.get().end().saturating_sub(entry.frame.end()) as u32,
        lock_height: entry.lock_height,
        locks,
        references: 0,
        keepers: 0,
    })
}

fn add_frame(frame: Frame, image: &mut Image) {
    frame.visit_roots(image);
    let version = frame.method().version();
    if version.root_group() != GroupId::PERMANENT {
        // A marking that is under way finds no group through an object that is made meanwhile.
        vm().heap.keep_group_alive(version.root_group());
        image.keep(version.keeper());
    }
}

impl Prepared<'_> {
    /// Returns from [`run`](super::run). With a `waiter`, the thread that thaws the frames first finishes its wait. The
    /// callers, as far as the youngest anchor, have nothing to drop.
    pub(crate) fn suspend(self, waiter: Option<Arc<Unmounted>>) -> ! {
        let Prepared { thread, entry, chunk, summary } = self;
        let summary = Summary { waiter: waiter.map_or(null(), Arc::into_raw), ..summary };
        thread.carrier.image.borrow_mut().store(thread, chunk, summary);
        thread.locks.set_height(entry.lock_height);
        // SAFETY: `obstacle` has found only the frames that lie between the tiers, whose work the chunk records.
        unsafe { entry.landing.land() }
    }
}
