//! The heap's memory and the tables beside it, kept in step as regions are taken and freed.

pub(crate) mod bitmap;
mod blocks;
pub(crate) mod cards;
mod huge_pages;
mod interest;
mod remembered;
mod starts;
mod walk;

use std::io;
use std::ops::Range;

pub(crate) use bitmap::Bitmap;
pub(crate) use blocks::{BlockIndex, Blocks, GcBlock, Kind, Reserve, Taken};
pub(crate) use cards::{CardIndex, CardTable};
pub(crate) use interest::{Interest, Interests, Sieve};
pub(crate) use remembered::RememberedSet;
pub(crate) use starts::ObjectStarts;
pub(crate) use walk::Finder;

use crate::Settings;
use crate::layout::{Layouts, fill};
use crate::memory::Address;

pub(crate) struct Space {
    pub blocks: Blocks,
    pub cards: CardTable,
    pub starts: ObjectStarts,
    pub interests: Interests,
    /// The objects that marking has reached. Clear between markings.
    pub marks: Bitmap,
    /// The objects that an evacuation leaves in place. Clear between pauses.
    pub retained: Bitmap,
    pub layouts: Layouts,
}

impl Space {
    pub fn new(settings: &Settings) -> io::Result<Space> {
        let blocks = Blocks::new(settings)?;
        Ok(Space {
            cards: CardTable::new(blocks.range(), settings.card_size)?,
            starts: ObjectStarts::new(blocks.range(), settings.card_size)?,
            interests: Interests::new(settings.region_size)?,
            marks: Bitmap::new(blocks.range())?,
            retained: Bitmap::new(blocks.range())?,
            layouts: Layouts::new()?,
            blocks,
        })
    }

    /// A free region, made eden, survivor or old.
    pub fn take(&self, kind: Kind) -> Option<Taken<'_>> {
        self.blocks.take(kind).inspect(|taken| self.assign(taken.block, kind))
    }

    /// Makes `block` an empty old region if it is free. Returns false if the system refuses the memory.
    pub fn ensure_taken(&self, block: &GcBlock) -> bool {
        block.kind() != Kind::Free
            || self.blocks.take_exactly(block.index).inspect(|_| self.assign(block, Kind::Old)).is_some()
    }

    /// Regions for a humongous object, which the caller must write before the next pause.
    pub fn take_humongous(&self, bytes: usize) -> Option<Vec<Taken<'_>>> {
        let run = self.blocks.take_run(bytes.div_ceil(self.blocks.region_size()))?;
        self.assign_humongous(run[0].block.start..run[0].block.start + bytes);
        Some(run)
    }

    pub fn assign_humongous(&self, object: Range<Address>) {
        for block in self.blocks.covering(object.clone()) {
            self.assign(block, if block.start == object.start { Kind::Humongous } else { Kind::HumongousTail });
            block.humongous_object.set(object.start);
            block.top.set(block.end.min(object.end));
        }
    }

    /// Gives a region in use a new role, with no cards marked and nothing remembered.
    pub fn assign(&self, block: &GcBlock, kind: Kind) {
        block.set_kind(kind);
        if !kind.is_young() {
            self.cards.fill(block.range(), cards::CLEAN);
            return self.track(block, kind == Kind::Humongous);
        }
        // A freed young region keeps its cards, so that no pause spends time on clearing them.
        if self.cards.get(self.cards.index_of(block.start)) != cards::YOUNG {
            self.cards.fill(block.range(), cards::YOUNG);
        }
        block.top.set(block.end);
        block.remembered.lock().take();
        self.interests.set(block, Interest::Young);
    }

    /// Starts an empty remembered set for an old region, or stops keeping one.
    pub fn track(&self, block: &GcBlock, tracked: bool) {
        block.remembered.lock().take();
        self.interests.set(block, if tracked { Interest::Tracked } else { Interest::None });
    }

    /// Frees one region. Only for a pause.
    pub fn free(&self, block: &GcBlock) {
        if block.kind().is_tenured() {
            self.cards.fill(block.range(), cards::CLEAN);
        }
        self.track(block, false);
        self.blocks.put_back(block);
    }

    /// Frees the regions of the humongous object that starts in `head`. Only for a pause.
    pub fn free_humongous(&self, head: &GcBlock) {
        let tail = self.blocks.all()[head.index.0 + 1..].iter().take_while(|it| it.kind() == Kind::HumongousTail);
        [head].into_iter().chain(tail).for_each(|block| self.free(block));
    }

    /// Gives one free region beyond `reserve` back to the system. Returns false if there is none.
    pub fn release_one(&self, reserve: Reserve) -> bool {
        self.blocks.release_one(reserve, |block| {
            self.cards.release(block.range());
            self.starts.release(block.range());
        })
    }

    /// Makes `range` one filler that the object-start table knows.
    ///
    /// # Safety
    /// The range lies in one region in use, holds nothing live, and no other thread uses it.
    pub unsafe fn fill_gap(&self, range: Range<Address>) {
        // SAFETY: the caller's promise.
        unsafe { fill(range.clone()) };
        self.starts.record(range);
    }

    /// Bytes in the old generation, counting humongous objects' regions whole.
    pub fn old_bytes(&self) -> usize {
        let end = |block: &GcBlock| if block.kind() == Kind::Old { block.top.get() } else { block.end };
        self.blocks.matching(Kind::is_tenured).map(|block| end(block) - block.start).sum()
    }
}

/// Files references from old objects in the remembered sets, skipping most repeats.
#[derive(Default)]
pub(crate) struct Rememberer {
    /// Cards for the young remembered set.
    pub young_cards: Vec<CardIndex>,
    last_young: CardIndex,
    last_tracked: (CardIndex, Address),
}

impl Rememberer {
    #[inline(always)]
    pub fn young(&mut self, space: &Space, field: Address) {
        let card = space.cards.index_of(field);
        if card != self.last_young {
            self.last_young = card;
            self.young_cards.push(card);
        }
    }

    #[inline]
    pub fn tracked(&mut self, space: &Space, field: Address, target: Address) {
        let (card, interests) = (space.cards.index_of(field), &space.interests);
        let repeated = card == self.last_tracked.0 && interests.same_region(target, self.last_tracked.1);
        if !repeated && !interests.same_region(field, target) {
            self.last_tracked = (card, target);
            space.blocks.of(target).remembered.lock().add(card);
        }
    }
}
