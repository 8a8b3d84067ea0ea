//! Finding objects from addresses: for conservative words, for words in cards, and to visit a whole region.

use std::ops::Range;

use super::{GcBlock, Kind, Space};
use crate::ObjRef;
use crate::layout::is_filler;
use crate::memory::Address;

/// Finds the objects around addresses, fastest if they come in ascending order. Only for a pause, and not for a region
/// whose objects are being forwarded.
pub(crate) struct Finder<'a> {
    space: &'a Space,
    /// The extent of the last answer.
    extent: Range<Address>,
    object: Option<ObjRef>,
}

impl<'a> Finder<'a> {
    pub fn new(space: &'a Space) -> Finder<'a> {
        Finder { space, extent: Address::NULL..Address::NULL, object: None }
    }

    /// The object that contains `address`, which may be any word at all, unless it is a filler or known to be dead.
    #[inline(always)]
    pub fn object_around(&mut self, address: Address) -> Option<ObjRef> {
        if !self.extent.contains(&address) {
            let block = self.space.blocks.find(address).filter(|block| address < block.top.get())?;
            self.seek(block, address);
        }
        self.object
    }

    #[inline]
    fn seek(&mut self, block: &GcBlock, address: Address) {
        let unscrubbed_top = block.unscrubbed_top.get();
        if address < unscrubbed_top {
            return self.seek_by_marks(block, address);
        }
        let mut start = if block.kind().is_humongous() {
            block.humongous_object.get()
        } else {
            let passed = if self.extent.end <= address { self.extent.end } else { Address::NULL };
            self.space.starts.boundary_before(address).max(unscrubbed_top).max(passed)
        };
        loop {
            // SAFETY: objects and fillers lie back to back from a boundary up to the top.
            let object = unsafe { start.object() };
            let end = start + self.space.layouts.size_of(object);
            if end > address {
                (self.extent, self.object) = (start..end, Some(object).filter(|&object| !is_filler(object)));
                return;
            }
            start = end;
        }
    }

    #[cold]
    fn seek_by_marks(&mut self, block: &GcBlock, address: Address) {
        let marks = &self.space.marks;
        // SAFETY: a marked address is a live object's.
        let object = marks.last_up_to(block.start, address).map(|start| unsafe { start.object() });
        let extent = object.map_or(block.start..block.start, |object| self.space.extent_of(object));
        (self.extent, self.object) = if address < extent.end {
            (extent, object)
        } else {
            let top = block.unscrubbed_top.get();
            (extent.end..marks.iter(extent.end..top).next().unwrap_or(top), None)
        };
    }
}

impl Space {
    #[inline(always)]
    pub fn extent_of(&self, object: ObjRef) -> Range<Address> {
        Address::of(object)..Address::of(object) + self.layouts.size_of(object)
    }

    /// The objects that start in a region, other than fillers and those known to be dead. Only for a pause.
    pub fn objects_in(&self, block: &GcBlock) -> impl Iterator<Item = ObjRef> {
        let top = if block.kind() == Kind::HumongousTail { block.start } else { block.top.get() };
        // SAFETY: a marked address is a live object's.
        let marked = self.marks.iter(block.start..block.unscrubbed_top.get()).map(|start| unsafe { start.object() });
        // SAFETY: objects and fillers lie back to back above the unscrubbed part.
        marked.chain(unsafe { self.objects_from(block.unscrubbed_top.get()..top) })
    }

    /// The objects that start in `range`, other than fillers.
    ///
    /// # Safety
    /// The range starts at an object boundary, and objects and fillers lie back to back in it.
    unsafe fn objects_from(&self, range: Range<Address>) -> impl Iterator<Item = ObjRef> {
        let mut next = range.start;
        let all = std::iter::from_fn(move || {
            // SAFETY: the caller's promise.
            let object = (next < range.end).then(|| unsafe { next.object() })?;
            next = self.extent_of(object).end;
            Some(object)
        });
        all.filter(|&object| !is_filler(object))
    }
}
