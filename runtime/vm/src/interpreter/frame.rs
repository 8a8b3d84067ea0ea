//! Interpreter frames. They lie on a stack of their own, which grows upwards.
//!
//! ```text
//! | header | arguments, a slot each | other locals | operand stack | spare slot | the callee's header ...
//!          ^ Frame
//! ```
//!
//! Each activation starts with an *entry frame*, which has no method and one slot, for the result.

use std::ops::Range;
use std::ptr::NonNull;

use heap::RootVisitor;

use super::cursor::Value;
use super::program::{Program, Site};
use super::unit::{Pc, Slot};
use crate::watch::Place;
use crate::{Anchor, Method, ObjRef, Type};

pub(super) const HEADER_SLOTS: usize = size_of::<Header>() / size_of::<u64>();
/// So that the distance to the next frame fits an operand.
pub(super) const MAX_SLOTS: usize = Slot::MAX as usize - HEADER_SLOTS;
pub(crate) const MAX_FRAME_BYTES: usize = (HEADER_SLOTS + MAX_SLOTS) * size_of::<u64>();

#[repr(C)]
struct Header {
    caller: Frame,
    method: Option<&'static Method>,
    /// As of the frame's last call or slow path.
    pc: Pc,
    /// The height of the lock stack on entry. Only methods that use monitors set it.
    lock_height: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub(crate) struct Frame(NonNull<u64>);

/// The number of slots in a frame of `method`.
#[inline]
pub(super) fn slot_count(method: &Method) -> usize {
    match method.code() {
        Some(code) => (usize::from(code.max_locals) + usize::from(code.max_stack) + 1).min(MAX_SLOTS),
        None => method.argument_count(),
    }
}

impl Frame {
    /// An entry frame at the start of a thread's zeroed stack.
    pub(crate) fn bottom(area: *mut u64) -> Frame {
        Frame(NonNull::new(area.wrapping_add(HEADER_SLOTS)).expect("a stack is mapped"))
    }

    /// The youngest frame from before the activation that `anchor` starts.
    pub(crate) fn outside(anchor: &Anchor) -> Frame {
        Frame(NonNull::new(anchor.fp as *mut u64).expect("an interpreted anchor records a frame"))
    }

    #[inline(always)]
    fn header<'a>(self) -> &'a mut Header {
        // SAFETY: a header precedes each frame. Only its thread uses it, or the collector while that is stopped.
        unsafe { self.0.cast::<Header>().sub(1).as_mut() }
    }

    #[inline(always)]
    pub(crate) fn address(self) -> usize {
        self.0.as_ptr() as usize
    }

    #[inline(always)]
    pub(super) fn slot(self, slot: Slot) -> *mut u64 {
        self.0.as_ptr().wrapping_add(slot.into())
    }

    #[inline(always)]
    pub(super) fn get(self, slot: Slot) -> u64 {
        // SAFETY: the translator only names slots within the frame.
        unsafe { self.slot(slot).read() }
    }

    /// The slot is one that the method's code or descriptor gives a reference.
    #[inline(always)]
    pub(super) fn object(self, slot: Slot) -> Option<ObjRef> {
        Value::from_word(self.get(slot))
    }

    /// Always writes the whole word: a wider load of a narrower store would stall.
    #[inline(always)]
    pub(super) fn set(self, slot: Slot, word: u64) {
        // SAFETY: as for `get`.
        unsafe { self.slot(slot).write(word) }
    }

    /// Starts a frame `distance` slots above this one. The stack has room past its limit for the largest.
    #[inline(always)]
    pub(super) fn push_at(self, distance: usize) -> Frame {
        // SAFETY: the limit was checked when this frame was entered.
        let callee = Frame(unsafe { self.0.add(distance) });
        callee.header().caller = self;
        callee
    }

    #[inline]
    pub(super) fn push(self, method: Option<&'static Method>) -> Frame {
        let callee = self.push_at(self.slot_count() + HEADER_SLOTS);
        callee.header().method = method;
        callee
    }

    #[inline]
    fn slot_count(self) -> usize {
        self.header().method.map_or(1, slot_count)
    }

    pub(crate) fn end(self) -> usize {
        self.address() + self.slot_count() * size_of::<u64>()
    }

    #[inline(always)]
    pub(super) fn caller(self) -> Frame {
        self.header().caller
    }

    #[inline(always)]
    pub(super) fn is_entry(self) -> bool {
        self.header().method.is_none()
    }

    #[inline(always)]
    pub(crate) fn method(self) -> &'static Method {
        self.header().method.expect("an entry frame runs no instructions")
    }

    #[inline(always)]
    pub(super) fn set_method(self, method: &'static Method) {
        self.header().method = Some(method);
    }

    #[inline(always)]
    pub(super) fn pc(self) -> Pc {
        self.header().pc
    }

    #[inline(always)]
    pub(super) fn set_pc(self, pc: Pc) {
        self.header().pc = pc;
    }

    #[inline(always)]
    pub(super) fn lock_height(self) -> u32 {
        self.header().lock_height
    }

    #[inline(always)]
    pub(super) fn set_lock_height(self, height: u32) {
        self.header().lock_height = height;
    }

    /// This frame and its callers, as far as the activation's entry frame.
    pub(crate) fn activation(self) -> impl Iterator<Item = Frame> {
        std::iter::successors(Some(self), |frame| Some(frame.caller())).take_while(|frame| !frame.is_entry())
    }

    /// The addresses of those frames, if there are any.
    pub(crate) fn extent(self) -> Option<Range<usize>> {
        Some(self.activation().last()?.address() - size_of::<Header>()..self.end())
    }

    /// Mends a copy of such an extent, and returns the youngest frame, which is at this offset in it.
    ///
    /// # Safety
    /// The frames have been copied from the one address to the other.
    pub(crate) unsafe fn moved(from: usize, to: *mut u64, youngest: u32, entry_frame: Frame, lock_shift: u32) -> Frame {
        // SAFETY: the offset is that of one of the frames.
        let at = |offset: usize| Frame(unsafe { NonNull::new_unchecked(to.byte_add(offset)) });
        let mut offset = youngest as usize;
        loop {
            let header = at(offset).header();
            header.lock_height = header.lock_height.wrapping_add(lock_shift);
            if offset == size_of::<Header>() {
                header.caller = entry_frame;
                return at(youngest as usize);
            }
            offset = header.caller.address() - from;
            header.caller = at(offset);
        }
    }

    /// Where the frame is in its method. It is nowhere while the method is being entered, or if that is native.
    #[inline]
    pub(super) fn position(self) -> Option<(&'static Program, &'static Site)> {
        let program = self.method().interpreted.program.get()?;
        Some((program, program.site(self.pc())?))
    }

    #[inline]
    pub(crate) fn bci(self) -> u32 {
        self.position().map_or(0, |(_, site)| site.bci.into())
    }

    /// Where the frame's monitors start on the lock stack, if it is running bytecode that uses any.
    pub(crate) fn first_monitor(self) -> Option<u32> {
        self.position().filter(|(program, _)| program.uses_monitors).map(|_| self.lock_height())
    }

    pub(crate) fn reference_local(self, local: usize) -> Option<ObjRef> {
        let (program, site) = self.position()?;
        let mut found = None;
        program.for_each_reference(self.method(), site, |slot| {
            if usize::from(slot) == local {
                found = self.object(slot);
            }
        });
        found
    }

    /// None if the method has no such local, or is being entered and has not set it.
    pub(crate) fn local(self, local: u16) -> Option<Place> {
        let Some((program, site)) = self.position() else {
            return Place::of_argument(self.method(), self.slot(0), local);
        };
        let is_reference = super::holds_reference(self.method(), site.bci.into(), local)?;
        Some(Place { word: self.slot(program.slots.local(local)), is_reference })
    }

    /// The word so many slots below the top of the operand stack, for a frame that is at a hook.
    pub(crate) fn operand(self, slots: usize) -> u64 {
        let (program, site) = self.position().expect("a hook has a site");
        self.get(program.slots.stack + site.depth.checked_sub(slots as u16).expect("the stack is that deep"))
    }

    pub(crate) fn visit_roots(self, visitor: &mut dyn RootVisitor) {
        let method = self.method();
        visitor.group(method.version().root_group());
        match self.position() {
            Some((program, site)) => program.for_each_reference(method, site, |slot| visitor.slot(self.slot(slot))),
            None => {
                for (slot, _) in (0..).zip(method.argument_types()).filter(|&(_, it)| it == Type::Reference) {
                    visitor.slot(self.slot(slot));
                }
            }
        }
    }
}
