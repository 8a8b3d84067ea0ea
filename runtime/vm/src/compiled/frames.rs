//! Walking a run of compiled frames, from the frame of the stub that they called.

use heap::RootVisitor;
use streams::compiled::{Safepoint, Value};

use super::code::SAVED_INTEGERS;
use super::recent::{RecentMaps, Summary};
use super::{Code, Place, Stub, cache, stubs};
use crate::{Anchor, AnchorKind, Method, ObjRef, StubUse, Thread, Type};

const CALL_OPCODE: u8 = 0xE8;
/// A jump to the call that ends where it starts, and the bytes of both.
const JUMP_BACK: [u8; 2] = [0xEB, -(PATCH_BYTES as i8) as u8];
const PATCH_BYTES: u32 = 7;

/// A frame pointer. It points to the caller's frame pointer, and above that lies the return address.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(super) struct Link(pub(super) usize);

impl Link {
    /// The word this many words above the frame pointer.
    #[inline]
    pub(super) fn word(self, index: isize) -> *mut u64 {
        (self.0 as *mut u64).wrapping_offset(index)
    }

    #[inline]
    pub(super) fn caller(self) -> Link {
        // SAFETY: a link is the frame pointer of a frame that is still on its stack.
        Link(unsafe { *self.word(0) } as usize)
    }

    #[inline]
    pub(super) fn return_address(self) -> usize {
        // SAFETY: as above.
        unsafe { *self.word(1) as usize }
    }

    /// The calling frame, if it is compiled.
    #[inline]
    pub(super) fn calling_frame(self) -> Option<Frame> {
        let pc = self.return_address();
        let code = cache::code_at(pc)?;
        let offset = (pc - code.entry()) as u32;
        Some(Frame { code, offset, link: self.caller(), registers: (offset > code.detours).then_some(self) })
    }

    #[inline]
    pub(super) fn calling_frames(self) -> impl Iterator<Item = Frame> {
        std::iter::successors(self.calling_frame(), |frame| frame.link.calling_frame())
    }

    /// Runs `body` on behalf of the stub with this frame. With a `callee`, the stub holds that method's arguments.
    #[inline(always)]
    pub(super) fn anchored<T>(self, thread: &Thread, callee: Option<&'static Method>, body: impl FnOnce() -> T) -> T {
        self.anchored_for(StubUse::Other, thread, callee, body)
    }

    /// The same, for a helper that a continuation may be suspended in.
    #[inline(always)]
    pub(super) fn anchored_for<T>(
        self,
        stub_use: StubUse,
        thread: &Thread,
        callee: Option<&'static Method>,
        body: impl FnOnce() -> T,
    ) -> T {
        thread.with_anchor(&mut Anchor { fp: self.0, callee, stub_use, ..Anchor::new(AnchorKind::Compiled) }, body)
    }
}

/// A compiled frame that waits at a site.
#[derive(Clone, Copy)]
pub(super) struct Frame {
    pub code: &'static Code,
    /// Of the site, in the code.
    pub offset: u32,
    pub link: Link,
    /// The frame of the stub that saved the registers, unless the site is an ordinary call.
    pub registers: Option<Link>,
}

impl Frame {
    #[inline]
    pub fn site(&self) -> Safepoint<'static> {
        let missing = || panic!("{:?} has no site at offset {}", self.code.method, self.offset);
        self.code.metadata.find(self.offset).unwrap_or_else(missing)
    }

    /// Makes a frame of invalid code deoptimize before it runs another instruction. A signal takes far longer than a
    /// call, which matters to a million parked threads. So unless another site is too near, the call that the frame waits
    /// in becomes one of a stub, and the next instruction a jump back to it.
    ///
    /// Threads may do this at once, or while one runs the result: all write the same bytes.
    pub fn trap_on_return(&self) {
        let (code, offset) = (self.code, self.offset);
        let place = code.entry() + offset as usize;
        let [a, b, c, d] = (Stub::Invalid.address().wrapping_sub(place) as u32).to_le_bytes();
        let (call, jump) = ([CALL_OPCODE, a, b, c, d], place as *mut [u8; 2]);
        let before = jump.cast::<[u8; 5]>().wrapping_sub(1);
        let is_inside = offset >= PATCH_BYTES && offset + 2 <= code.code_bytes;
        // SAFETY: the bytes are in the code's block, and the code runs again only from such a return address.
        unsafe {
            if is_inside && jump.read_volatile() == JUMP_BACK && before.read_volatile() == call {
                return;
            }
            if is_inside && (1..PATCH_BYTES).all(|back| code.metadata.find(offset - back).is_none()) {
                before.write_volatile(call);
                jump.write_volatile(JUMP_BACK);
            } else {
                jump.cast::<u8>().write_volatile(super::INVALID_OPCODE);
            }
        }
    }

    /// The inverse of [`Place::slot`].
    #[inline]
    pub fn slot(&self, slot: u32) -> *mut u64 {
        let registers = || self.registers.expect("a call has no values in registers");
        let Some(word) = slot.checked_sub(SAVED_INTEGERS) else { return stubs::saved_integer(registers(), slot) };
        match word.checked_sub(self.code.frame_bytes / 8) {
            None => self.link.word(Place::frame_offset(word) as isize / 8),
            Some(number) => stubs::saved_float(registers(), number),
        }
    }
}

/// All the compiled frames of a stopped thread.
pub(super) fn of_thread(thread: &Thread) -> impl Iterator<Item = Frame> {
    let anchors = thread.anchors().filter(|anchor| anchor.kind == AnchorKind::Compiled);
    anchors.flat_map(|anchor| Link(anchor.fp).calling_frames())
}

/// The method and bci of each activation in a run, youngest first.
pub(crate) struct JavaFrames {
    callee: Option<&'static Method>,
    /// The frame below the next one to read.
    link: Link,
    frame: Option<Frame>,
    summary: Summary,
    depth: u16,
}

/// The activations of the run that `anchor` ends.
#[inline]
pub(crate) fn java_frames(anchor: &Anchor) -> JavaFrames {
    JavaFrames { callee: anchor.callee, link: Link(anchor.fp), frame: None, summary: Summary::EMPTY, depth: 0 }
}

impl Iterator for JavaFrames {
    type Item = (&'static Method, u32);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        if self.depth == self.summary.scope_count {
            if let Some(callee) = self.callee.take() {
                return Some((callee, 0));
            }
            let frame = self.link.calling_frame()?;
            (self.link, self.frame, self.summary, self.depth) = (frame.link, Some(frame), Summary::of(&frame), 0);
        }
        let frame = self.frame.as_ref()?;
        let (method, bci) = self.summary.scope(frame, self.depth);
        self.depth += 1;
        Some((frame.code.methods[method], bci))
    }
}

/// How many entries of the lock stack each of those activations has.
pub(crate) fn monitor_counts(anchor: &Anchor) -> impl Iterator<Item = u32> + use<> {
    let scopes = Link(anchor.fp).calling_frames().flat_map(|frame| frame.site().scopes());
    let counts = scopes.map(|scope| scope.state().monitors().filter(|monitor| !monitor.elided).count() as u32);
    anchor.callee.map(|callee| u32::from(callee.is_native() && callee.is_synchronized())).into_iter().chain(counts)
}

/// A live reference among the locals of the run's activation at `depth`, unless the compiler removed the object.
pub(crate) fn reference_local(anchor: &Anchor, depth: usize, slot: usize) -> Option<ObjRef> {
    let depth = depth.checked_sub(anchor.callee.is_some().into())?;
    let frames = Link(anchor.fp).calling_frames();
    let (frame, scope) = frames.flat_map(|frame| frame.site().scopes().map(move |scope| (frame, scope))).nth(depth)?;
    match scope.state().locals.nth(slot)? {
        // SAFETY: the site's record names a slot of this frame.
        Value::Reference(slot) => unsafe { ObjRef::from_word(*frame.slot(slot)) },
        Value::Object(index) => frame.code.objects.handle(index).get(),
        _ => None,
    }
}

/// Each compiled frame of the run: how many activations it holds, and the slots of its references.
pub(crate) fn references_by_frame(anchor: &Anchor) -> impl Iterator<Item = (usize, Vec<*mut u64>)> + use<> {
    let slots = |frame: Frame| frame.site().reference_slots().map(|slot| frame.slot(slot)).collect();
    let frames = Link(anchor.fp).calling_frames().map(move |frame| (frame.site().scopes().count(), slots(frame)));
    anchor.callee.map(|_| (1, Vec::new())).into_iter().chain(frames)
}

pub(crate) fn visit_roots(anchor: &Anchor, visitor: &mut dyn RootVisitor, mut recent: Option<&mut RecentMaps>) {
    let stub = Link(anchor.fp);
    if let Some(callee) = anchor.callee {
        visitor.group(callee.version().root_group());
        let references = callee.argument_types().enumerate().filter(|&(_, ty)| ty == Type::Reference);
        match anchor.stub_use {
            StubUse::Jni => super::to_c::argument_roots(stub).for_each(|slot| visitor.slot(slot)),
            _ => references.for_each(|(index, _)| visitor.slot(stubs::arguments(stub).wrapping_add(index))),
        }
    }
    for frame in stub.calling_frames() {
        frame.code.groups.iter().for_each(|&group| visitor.group(group));
        let visit = |slot| visitor.slot(frame.slot(slot));
        match &mut recent {
            Some(recent) => recent.of(&frame).iter().copied().for_each(visit),
            None => frame.site().reference_slots().for_each(visit),
        }
    }
}
