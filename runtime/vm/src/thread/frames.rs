//! Walking a thread's Java frames. The thread is the caller, or stopped.

use heap::RootVisitor;

use super::{Anchor, AnchorKind, Thread};
use crate::instances::slots_of;
use crate::interpreter::Frame;
use crate::{Method, ObjRef, compiled};

/// One method activation: interpreted, native, compiled or inlined.
#[derive(Clone, Copy, Debug)]
pub struct JavaFrame {
    pub method: &'static Method,
    /// Zero for a native method.
    pub bci: u32,
}

/// A copy of what a platform thread or a virtual one is doing. It is good until the next poll.
#[derive(Default)]
pub struct Stack {
    /// Youngest first.
    pub frames: Vec<JavaFrame>,
    /// The entries of the lock stack, youngest first, each with the depth of the frame that made it.
    pub monitors: Vec<(ObjRef, usize)>,
    /// The object that it waits on or waits to lock.
    pub blocked_on: Option<ObjRef>,
}

/// Frames of one kind, next to each other.
pub(crate) enum Run<'a> {
    Interpreted(Frame),
    Compiled(&'a Anchor),
}

impl Thread {
    /// The frames, youngest first: only those of the virtual thread, if one is mounted. Do not poll while iterating.
    pub fn frames(&self) -> impl Iterator<Item = JavaFrame> {
        frames_of(self.runs())
    }

    /// The reference in a local of the frame at `depth`, whose method is known to keep that local live.
    pub fn reference_local(&self, depth: usize, slot: usize) -> Option<ObjRef> {
        match self.run_at(depth)? {
            (Run::Interpreted(youngest), depth) => youngest.activation().nth(depth)?.reference_local(slot),
            (Run::Compiled(anchor), depth) => compiled::reference_local(anchor, depth, slot),
        }
    }

    /// The run that has the frame at `depth`, and the frame's depth within it.
    pub(super) fn run_at(&self, mut depth: usize) -> Option<(Run<'_>, usize)> {
        for run in self.runs() {
            let length = match run {
                Run::Interpreted(youngest) => youngest.activation().take(depth + 1).count(),
                Run::Compiled(anchor) => compiled::java_frames(anchor).take(depth + 1).count(),
            };
            match depth.checked_sub(length) {
                Some(deeper) => depth = deeper,
                None => return Some((run, depth)),
            }
        }
        None
    }

    /// The entries of the lock stack, youngest first, each with the depth of the frame that made it.
    pub fn monitors_by_frame(&self) -> Vec<(ObjRef, usize)> {
        self.stack().monitors
    }

    /// What [`frames`](Thread::frames) shows, with its monitors.
    pub fn stack(&self) -> Stack {
        Stack::new(self.runs(), &self.locked_objects(self.locks.height()), self.shared.blocked_on())
    }

    /// The platform thread's own, which ends where it has mounted a virtual thread.
    pub fn carrier_stack(&self) -> Stack {
        let Some(mounted) = self.anchors().find(|anchor| anchor.kind == AnchorKind::Mounted) else {
            return self.stack();
        };
        let (frame, lock_height) = crate::continuation::carrier_of(mounted);
        // SAFETY: an anchor is unlinked before its frame is left.
        let anchors = std::iter::successors(Some(mounted), |anchor| unsafe { anchor.previous.as_ref() });
        let mut stack = Stack::new(runs_of(frame, anchors), &self.locked_objects(lock_height), None);
        stack.hide_youngest();
        stack
    }

    fn locked_objects(&self, height: u32) -> Vec<ObjRef> {
        (0..height).map(|index| self.locks.get(index)).collect()
    }

    /// The slots of each frame's references. One that holds several activations is given the depth of its oldest.
    pub(crate) fn slots_by_depth(&self) -> Vec<(*mut u64, usize)> {
        let (mut slots, mut depth) = (Vec::new(), 0);
        let mut add = |(activations, found): (usize, Vec<*mut u64>)| {
            depth += activations;
            slots.extend(found.into_iter().map(|slot| (slot, depth - 1)));
        };
        for run in self.runs() {
            match run {
                Run::Interpreted(youngest) => {
                    youngest.activation().for_each(|frame| add((1, slots_of(|visitor| frame.visit_roots(visitor)))))
                }
                Run::Compiled(anchor) => compiled::references_by_frame(anchor).for_each(&mut add),
            }
        }
        slots
    }

    pub(crate) fn visit_roots(&self, visitor: &mut dyn RootVisitor) {
        for field in
            [&self.exception, &self.object, &self.current_object, &self.scoped_value_cache, &self.ordered_exception]
        {
            visitor.slot(field.as_ptr().cast());
        }
        visitor.slot(self.watch.reported.as_ptr().cast());
        [&self.shared.object, &self.shared.blocked_on].into_iter().for_each(|root| visitor.slot(root.slot()));
        self.locals.visit(|slot| visitor.slot(slot));
        self.locks.visit_roots(visitor);
        self.retained.visit_roots(visitor);
        for run in runs_of(self.frame.get(), self.anchors()) {
            match run {
                Run::Interpreted(youngest) => youngest.activation().for_each(|frame| frame.visit_roots(visitor)),
                Run::Compiled(anchor) => compiled::visit_roots(anchor, visitor, None),
            }
        }
    }

    fn runs(&self) -> impl Iterator<Item = Run<'_>> + Clone {
        runs_of(self.frame.get(), self.anchors().take_while(|anchor| anchor.kind != AnchorKind::Mounted))
    }
}

fn runs_of<'a>(
    mut youngest: Frame,
    anchors: impl Iterator<Item = &'a Anchor> + Clone,
) -> impl Iterator<Item = Run<'a>> + Clone {
    anchors.filter_map(move |anchor| match anchor.kind {
        AnchorKind::Interpreted => Some(Run::Interpreted(std::mem::replace(&mut youngest, Frame::outside(anchor)))),
        AnchorKind::Compiled => Some(Run::Compiled(anchor)),
        _ => None,
    })
}

#[inline]
fn frames_of<'a>(runs: impl Iterator<Item = Run<'a>>) -> impl Iterator<Item = JavaFrame> {
    let (mut runs, mut interpreted, mut compiled) = (runs, None, None);
    std::iter::from_fn(move || {
        loop {
            if let Some((method, bci)) = compiled.as_mut().and_then(Iterator::next) {
                return Some(JavaFrame { method, bci });
            }
            let frame: Option<Frame> = interpreted.as_mut().and_then(Iterator::next);
            if let Some(frame) = frame {
                return Some(JavaFrame { method: frame.method(), bci: frame.bci() });
            }
            match runs.next()? {
                Run::Interpreted(youngest) => (interpreted, compiled) = (Some(youngest.activation()), None),
                Run::Compiled(anchor) => (interpreted, compiled) = (None, Some(compiled::java_frames(anchor))),
            }
        }
    })
}

impl Stack {
    /// Drops the frame of a native method that enters or leaves a continuation.
    pub(crate) fn hide_youngest(&mut self) {
        self.frames.remove(0);
        self.monitors.iter_mut().for_each(|(_, depth)| *depth -= 1);
    }

    /// `locks` are the objects of the lock stack's entries.
    pub(crate) fn new<'a>(
        runs: impl Iterator<Item = Run<'a>> + Clone,
        locks: &[ObjRef],
        blocked_on: Option<ObjRef>,
    ) -> Stack {
        let (mut monitors, mut height, mut depth) = (Vec::new(), locks.len() as u32, 0);
        // The youngest frame may be blocked on a monitor that its record already counts.
        let entering = u32::from(blocked_on.is_some_and(|object| !locks.contains(&object)));
        let mut next_frame = |exact_base: Option<u32>, recorded: u32| {
            let entered = recorded.saturating_sub(if depth == 0 { entering } else { 0 });
            let base = exact_base.unwrap_or(height.saturating_sub(entered)).min(height);
            monitors.extend((base..height).rev().map(|index| (locks[index as usize], depth)));
            (height, depth) = (base, depth + 1);
        };
        for run in runs.clone() {
            match run {
                Run::Interpreted(youngest) => youngest
                    .activation()
                    .for_each(|frame| next_frame(frame.first_monitor(), frame.method().is_synchronized().into())),
                Run::Compiled(anchor) => compiled::monitor_counts(anchor).for_each(|count| next_frame(None, count)),
            }
        }
        Stack { frames: frames_of(runs).collect(), monitors, blocked_on }
    }
}
