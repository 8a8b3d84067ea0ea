//! A thread's stack of handles: JNI's local references, and temporaries that outlive an exact wait.

use std::cell::{Cell, RefCell};
use std::collections::BinaryHeap;

use crate::{Handle, ObjRef};

/// Each chunk is twice as long as the one before.
const FIRST_CHUNK: usize = 128;

/// Slots that keep their addresses, and are released together.
#[derive(Default)]
pub struct LocalHandles {
    chunks: RefCell<Vec<Box<[Cell<u64>]>>>,
    pub(crate) used: Cell<usize>,
    /// Where the youngest frame of JNI's local references starts.
    pub(crate) floor: Cell<usize>,
    /// The floors that [`push_frame`](LocalHandles::push_frame) has covered.
    covered: RefCell<Vec<usize>>,
    /// The slots in use whose handles have been deleted.
    holes: RefCell<BinaryHeap<usize>>,
}

/// A height of the stack.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct LocalsMark(usize);

impl LocalHandles {
    /// A handle that lasts until an earlier mark is released.
    #[inline]
    pub fn push(&self, object: Option<ObjRef>) -> Handle {
        self.fill(self.used.replace(self.used.get() + 1), object)
    }

    /// As `push`, but it takes the slot of a deleted handle if the youngest frame has one.
    #[inline]
    pub fn push_or_reuse(&self, object: Option<ObjRef>) -> Handle {
        self.take_hole(LocalsMark(self.floor.get())).map_or_else(|| self.push(object), |hole| self.fill(hole, object))
    }

    #[inline]
    fn take_hole(&self, floor: LocalsMark) -> Option<usize> {
        let mut holes = self.holes.borrow_mut();
        holes.peek().is_some_and(|&highest| highest >= floor.0).then(|| holes.pop())?
    }

    #[inline]
    fn fill(&self, index: usize, object: Option<ObjRef>) -> Handle {
        let (mut chunks, chunk) = (self.chunks.borrow_mut(), (index / FIRST_CHUNK + 1).ilog2() as usize);
        if chunk == chunks.len() {
            chunks.push(vec![Cell::new(0); FIRST_CHUNK << chunk].into());
        }
        let slot = &chunks[chunk][index - start_of(chunk)];
        slot.set(crate::word(object));
        // SAFETY: the slot is a root until it is released, and its chunk never moves.
        unsafe { Handle::from_slot_address(slot.as_ptr() as usize) }
    }

    /// Gives up a handle early. It ignores one that is null, released or another thread's.
    pub fn delete(&self, handle: Handle) {
        let index_in = |(chunk, slots): (usize, &[Cell<u64>])| {
            let place = handle.slot_address().wrapping_sub(slots.as_ptr() as usize) / size_of::<u64>();
            (place < slots.len()).then(|| start_of(chunk) + place)
        };
        let index = self.chunks.borrow().iter().map(Box::as_ref).enumerate().find_map(index_in);
        if let Some(index) = index.filter(|&index| index < self.used.get() && handle.get().is_some()) {
            handle.set(None);
            self.holes.borrow_mut().push(index);
        }
    }

    #[inline]
    pub fn mark(&self) -> LocalsMark {
        LocalsMark(self.used.get())
    }

    #[inline]
    pub fn release(&self, mark: LocalsMark) {
        self.used.set(mark.0);
        while self.take_hole(mark).is_some() {}
    }

    /// Runs `body`, and releases the handles that it made.
    #[inline]
    pub fn scope<T>(&self, body: impl FnOnce() -> T) -> T {
        let mark = self.mark();
        let result = body();
        self.release(mark);
        result
    }

    /// Runs `body` in a frame of its own, which ends any that it pushes and does not pop.
    #[inline]
    pub fn with_frame<T>(&self, body: impl FnOnce() -> T) -> T {
        let start = self.used.get();
        let outer = self.floor.replace(start);
        let result = body();
        if self.used.get() != start {
            self.end_frames(start);
        }
        self.floor.set(outer);
        result
    }

    pub(crate) fn end_frames(&self, start: usize) {
        let mut covered = self.covered.borrow_mut();
        while covered.pop_if(|floor| *floor >= start).is_some() {}
        self.release(LocalsMark(start));
    }

    /// It takes a slot, so that no two frames start at one height.
    pub fn push_frame(&self) {
        self.covered.borrow_mut().push(self.floor.replace(self.used.get()));
        self.push(None);
    }

    pub fn pop_frame(&self) {
        if let Some(covered) = self.covered.borrow_mut().pop() {
            self.release(LocalsMark(self.floor.replace(covered)));
        }
    }

    pub(crate) fn visit(&self, visit: impl FnMut(*mut u64)) {
        self.chunks.borrow().iter().flatten().take(self.used.get()).map(Cell::as_ptr).for_each(visit);
    }
}

#[inline]
fn start_of(chunk: usize) -> usize {
    (FIRST_CHUNK << chunk) - FIRST_CHUNK
}
