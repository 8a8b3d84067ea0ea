//! A thread's stack of handles: JNI's local references, and temporaries that outlive an exact wait.

use std::cell::{Cell, RefCell};

use crate::{Handle, ObjRef};

const CHUNK: usize = 128;

/// Slots that keep their addresses, and are released together.
#[derive(Default)]
pub struct LocalHandles {
    chunks: RefCell<Vec<Box<[Cell<u64>]>>>,
    used: Cell<usize>,
}

/// A height of the stack.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct LocalsMark(usize);

impl LocalHandles {
    /// A handle that lasts until an earlier mark is released.
    #[inline]
    pub fn push(&self, object: Option<ObjRef>) -> Handle {
        let index = self.used.replace(self.used.get() + 1);
        let mut chunks = self.chunks.borrow_mut();
        if index / CHUNK == chunks.len() {
            chunks.push(vec![Cell::new(0); CHUNK].into());
        }
        let slot = &chunks[index / CHUNK][index % CHUNK];
        slot.set(crate::word(object));
        // SAFETY: the slot is a root until it is released, and its chunk never moves.
        unsafe { Handle::from_slot_address(slot.as_ptr() as usize) }
    }

    #[inline]
    pub fn mark(&self) -> LocalsMark {
        LocalsMark(self.used.get())
    }

    #[inline]
    pub fn release(&self, mark: LocalsMark) {
        self.used.set(mark.0);
    }

    /// Releases the empty slots at the top, down to `mark`, so that a loop that deletes its handles uses few.
    pub fn trim(&self, mark: LocalsMark) {
        let chunks = self.chunks.borrow();
        let kept = (mark.0..self.used.get()).rfind(|index| chunks[index / CHUNK][index % CHUNK].get() != 0);
        self.used.set(kept.map_or(mark.0.min(self.used.get()), |index| index + 1));
    }

    /// Runs `body`, and releases the handles that it made.
    #[inline]
    pub fn scope<T>(&self, body: impl FnOnce() -> T) -> T {
        let mark = self.mark();
        let result = body();
        self.release(mark);
        result
    }

    pub(crate) fn visit(&self, visit: impl FnMut(*mut u64)) {
        self.chunks.borrow().iter().flatten().take(self.used.get()).map(Cell::as_ptr).for_each(visit);
    }
}
