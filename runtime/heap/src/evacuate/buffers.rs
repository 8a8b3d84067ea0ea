//! Where copies go: each worker bumps a pointer in a buffer, cut from a region that all workers share.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::Mutex;

use crate::layout::fill;
use crate::memory::{Address, KB};
use crate::space::{Kind, Space};

const FIRST_BUFFER_BYTES: usize = 4 * KB;
const MAX_BUFFER_BYTES: usize = 64 * KB;
/// An object that does not fit the buffer gets a place of its own if more than this would be wasted.
const MAX_WASTE_BYTES: usize = KB;

struct Supply {
    /// The rest of the region being filled.
    room: Range<Address>,
    allowance: usize,
}

/// The survivor regions of one pause, or its old ones.
pub(super) struct Destination {
    kind: Kind,
    supply: Mutex<Supply>,
    exhausted: AtomicBool,
}

impl Destination {
    /// Fills `room` first, and takes about `allowance` bytes at most.
    pub fn new(kind: Kind, room: Range<Address>, allowance: usize) -> Destination {
        Destination { kind, supply: Mutex::new(Supply { room, allowance }), exhausted: AtomicBool::new(false) }
    }

    /// At least `least` bytes, and `wanted` if the region has them.
    fn cut(&self, space: &Space, least: usize, wanted: usize) -> Option<Range<Address>> {
        if self.exhausted.load(Relaxed) {
            return None;
        }
        let mut supply = self.supply.lock();
        if supply.allowance == 0
            || (supply.room.end - supply.room.start < least && !self.next_region(space, &mut supply))
        {
            self.exhausted.store(true, Relaxed);
            return None;
        }
        let piece = supply.room.start..supply.room.end.min(supply.room.start + wanted);
        supply.allowance = supply.allowance.saturating_sub(wanted);
        supply.room.start = piece.end;
        match self.kind {
            Kind::Old => space.blocks.of(piece.start).top.set(piece.end),
            _ => space.starts.record(piece.clone()),
        }
        Some(piece)
    }

    fn next_region(&self, space: &Space, supply: &mut Supply) -> bool {
        let Some(taken) = space.take(self.kind) else { return false };
        self.seal(space, std::mem::replace(&mut supply.room, taken.block.range()));
        true
    }

    /// A young region must be walkable to its end.
    fn seal(&self, space: &Space, room: Range<Address>) {
        if self.kind.is_young() {
            // SAFETY: nothing was cut from here.
            unsafe { space.fill_gap(room) };
        }
    }

    fn give_back(&self, space: &Space, unused: Range<Address>) {
        if unused.is_empty() {
            return;
        }
        let mut supply = self.supply.lock();
        if self.kind != Kind::Old {
            // SAFETY: the worker put nothing here.
            unsafe { fill(unused) };
        } else if unused.end == supply.room.start && space.blocks.of(unused.start).end == supply.room.end {
            supply.room.start = unused.start;
            space.blocks.of(unused.start).top.set(unused.start);
        } else {
            // SAFETY: the worker put nothing here.
            unsafe { space.fill_gap(unused) };
        }
    }

    /// Returns the rest of the last region.
    pub fn finish(&self, space: &Space) -> Range<Address> {
        let room = self.supply.lock().room.clone();
        self.seal(space, room.clone());
        room
    }
}

/// One worker's buffer in one destination.
pub(super) struct Buffer<'a> {
    top: Address,
    end: Address,
    next_bytes: usize,
    destination: &'a Destination,
}

impl<'a> Buffer<'a> {
    pub fn new(destination: &'a Destination) -> Buffer<'a> {
        Buffer { top: Address::NULL, end: Address::NULL, next_bytes: FIRST_BUFFER_BYTES, destination }
    }

    #[inline(always)]
    pub fn allocate(&mut self, space: &Space, bytes: usize) -> Option<Address> {
        let start = self.top;
        if bytes <= self.end - start {
            self.top = start + bytes;
            return Some(start);
        }
        if self.destination.exhausted.load(Relaxed) { None } else { self.allocate_slowly(space, bytes) }
    }

    #[cold]
    fn allocate_slowly(&mut self, space: &Space, bytes: usize) -> Option<Address> {
        if self.end - self.top > MAX_WASTE_BYTES || bytes > self.next_bytes {
            return self.destination.cut(space, bytes, bytes).map(|piece| piece.start);
        }
        self.retire(space);
        let piece = self.destination.cut(space, bytes, self.next_bytes)?;
        self.next_bytes = MAX_BUFFER_BYTES.min(2 * self.next_bytes);
        (self.top, self.end) = (piece.start + bytes, piece.end);
        Some(piece.start)
    }

    /// Takes back the last allocation.
    #[cold]
    pub fn undo(&mut self, space: &Space, allocation: Range<Address>) {
        if allocation.end == self.top && space.interests.same_region(allocation.start, Address(self.end.0 - 1)) {
            self.top = allocation.start;
        } else {
            self.destination.give_back(space, allocation);
        }
    }

    pub fn retire(&mut self, space: &Space) {
        self.destination.give_back(space, self.top..self.end);
        (self.top, self.end) = (Address::NULL, Address::NULL);
    }
}
