//! Choosing the destinations of a full collection: everything slides towards the bottom of the heap, in order, around
//! what must stay. So no unit's destination lies above its source.

use std::collections::VecDeque;
use std::ops::Range;

use super::forwarding::Forwarding;
use super::{Source, Treatment};
use crate::ObjRef;
use crate::memory::Address;
use crate::space::bitmap::SPAN_BYTES;
use crate::space::{GcBlock, Kind, Space};

/// What a region is when the collection is over.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fate {
    Free,
    /// With this top.
    Old(Address),
    /// Holds pinned objects alone, up to this address. The rest is better used as eden than left empty.
    Young(Address),
    Humongous,
}

pub(super) struct Placement {
    /// By region.
    pub fates: Vec<Fate>,
    pub humongous: Vec<Range<Address>>,
    /// To be made fillers once all has moved.
    pub gaps: Vec<Range<Address>>,
    /// The rest of the last region that was filled.
    pub room: Range<Address>,
}

struct Placer<'a> {
    space: &'a Space,
    forwarding: &'a Forwarding,
    cursor: Address,
    /// What stays in place above the cursor, in order, and whether only a pin keeps it there.
    obstacles: VecDeque<(Range<Address>, bool)>,
    placement: Placement,
}

/// Sets every unit's destination, and each source's range of destinations. The units' sizes are known.
pub(super) fn place(
    space: &Space,
    forwarding: &Forwarding,
    sources: &mut [Source<'_>],
    pinned: &[ObjRef],
) -> Placement {
    let cursor = space.blocks.range().start;
    let fates = vec![Fate::Free; space.blocks.all().len()];
    let placement = Placement { fates, humongous: Vec::new(), gaps: Vec::new(), room: Address::NULL..Address::NULL };
    let mut placer = Placer { space, forwarding, cursor, obstacles: VecDeque::new(), placement };
    let mut pinned_spans: Vec<_> = pinned.iter().map(|object| object.address() / SPAN_BYTES).collect();
    pinned_spans.dedup();
    for source in sources {
        let is_pinned = |address: Address| pinned_spans.binary_search(&(address.0 / SPAN_BYTES)).is_ok();
        source.destination = match source.treatment {
            Treatment::Slide => placer.slide(source, is_pinned),
            Treatment::Keep => placer.keep(source.used.clone(), false),
            Treatment::Humongous { movable } => {
                placer.humongous(source.used.clone(), movable && !is_pinned(source.used.start))
            }
        };
    }
    placer.finish()
}

impl Placer<'_> {
    fn slide(&mut self, source: &Source<'_>, is_pinned: impl Fn(Address) -> bool) -> Option<Range<Address>> {
        let mut destination: Option<Range<Address>> = None;
        for span in (source.used.start.0..source.used.end.0).step_by(SPAN_BYTES).map(Address) {
            let unit = self.forwarding.unit(span);
            match unit.bytes() {
                0 => {}
                _ if is_pinned(span) => drop(self.keep(span..span + SPAN_BYTES, true)),
                bytes => {
                    let start = self.allocate(bytes);
                    unit.move_to(start);
                    destination.get_or_insert(start..start).end = start + bytes;
                }
            }
        }
        destination
    }

    /// Leaves the marked objects that start in `range` where they are.
    fn keep(&mut self, range: Range<Address>, for_a_pin: bool) -> Option<Range<Address>> {
        let marks = &self.space.marks;
        let first = marks.iter(range.clone()).next()?;
        let last = marks.last_up_to(range.start, Address(range.end.0 - 1))?;
        // SAFETY: a marked address is a live object's.
        self.obstacles.push_back((first..self.space.extent_of(unsafe { last.object() }).end, for_a_pin));
        None
    }

    /// A movable object takes the first whole regions above the cursor that nothing else is due to occupy.
    fn humongous(&mut self, object: Range<Address>, movable: bool) -> Option<Range<Address>> {
        let (blocks, bytes) = (&self.space.blocks, object.end - object.start);
        let is_vacant = |block: &GcBlock| {
            self.placement.fates[block.index.0] == Fate::Free
                && !self.obstacles.iter().any(|(obstacle, _)| block.range().contains(&obstacle.start))
                && self.space.ensure_taken(block)
        };
        let lower = &blocks.all()[blocks.of(self.cursor).index.0..blocks.of(object.start).index.0];
        let fits = |start: &Address| movable && blocks.covering(*start..*start + bytes).iter().all(is_vacant);
        let start = lower.iter().map(|block| block.start).find(fits).unwrap_or(object.start);
        for block in blocks.covering(start..start + bytes) {
            self.placement.fates[block.index.0] = Fate::Humongous;
        }
        self.placement.humongous.push(start..start + bytes);
        (start != object.start).then(|| {
            self.forwarding.unit(object.start).move_to(start);
            start..start + bytes
        })
    }

    fn allocate(&mut self, bytes: usize) -> Address {
        loop {
            let block = self.space.blocks.of(self.cursor);
            let obstacle =
                self.obstacles.front().map(|(range, _)| range.clone()).filter(|range| range.start < block.end);
            let usable = self.placement.fates[block.index.0] != Fate::Humongous && self.space.ensure_taken(block);
            let start = self.cursor;
            if usable && start + bytes <= obstacle.as_ref().map_or(block.end, |range| range.start) {
                self.occupy(start..start + bytes, Fate::Old);
                self.cursor = start + bytes;
                return start;
            }
            self.cursor = obstacle.as_ref().map_or(block.end, |range| range.end);
            if let Some(obstacle) = obstacle {
                self.obstacles.pop_front();
                self.occupy(obstacle, Fate::Old);
            }
        }
    }

    /// Notes what lies next in a region. The first occupant decides the generation.
    fn occupy(&mut self, range: Range<Address>, fate: fn(Address) -> Fate) {
        let block = self.space.blocks.of(range.start);
        let entry = &mut self.placement.fates[block.index.0];
        let top;
        (top, *entry) = match *entry {
            Fate::Old(top) => (top, Fate::Old(range.end)),
            Fate::Young(top) => (top, Fate::Young(range.end)),
            _ => (block.start, fate(range.end)),
        };
        if top < range.start {
            self.placement.gaps.push(top..range.start);
        }
    }

    fn finish(mut self) -> Placement {
        while let Some((obstacle, for_a_pin)) = self.obstacles.pop_front() {
            self.occupy(obstacle, if for_a_pin { Fate::Young } else { Fate::Old });
        }
        for (block, &fate) in self.space.blocks.all().iter().zip(&self.placement.fates) {
            match fate {
                Fate::Young(top) if top < block.end => self.placement.gaps.push(top..block.end),
                Fate::Old(top) if block.range().contains(&self.cursor) => self.placement.room = top..block.end,
                _ => {}
            }
        }
        self.placement
    }
}

impl Placement {
    /// Gives each region its new role, though its contents have yet to move. Those to be freed keep their memory.
    pub fn apply(&self, space: &Space) {
        for (block, &fate) in space.blocks.all().iter().zip(&self.fates) {
            block.forget_marking();
            match fate {
                Fate::Old(top) => {
                    space.assign(block, Kind::Old);
                    block.top.set(top);
                }
                Fate::Young(_) => space.assign(block, Kind::Survivor),
                Fate::Free | Fate::Humongous => {}
            }
        }
        self.humongous.iter().for_each(|object| space.assign_humongous(object.clone()));
    }
}
