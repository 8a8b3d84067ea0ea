//! `-XX:+VerifyAfterGC`: the heap's invariants, checked at the end of every pause. A breach aborts the process.
//!
//! - Every region in use is objects of known classes and fillers, back to back, with no header left forwarded, and the
//!   object-start table leads to them.
//! - Every reference, in an object or a root, is null or the start of such an object that marking has not found dead.
//! - A reference from an old object to a young one lies in a marked card; one into a tracked region lies in a marked
//!   card or a card of that region's remembered set.
//! - Every marked card of the old generation is in a log or the young remembered set, and young cards say so.

use std::fmt::Arguments;
use std::sync::atomic::Ordering::Relaxed;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::layout::Form;
use crate::log::GcId;
use crate::memory::{Address, Slot};
use crate::object::header::{FORWARDED, LOCK_MASK, SELF_FORWARDED};
use crate::roots::{RootTracer, Scene};
use crate::space::cards::{CLEAN, YOUNG};
use crate::space::{Bitmap, BlockIndex, CardIndex, GcBlock, Interest, Kind, Space};
use crate::{OBJECT_ALIGNMENT, ObjRef};

struct Verifier<'a> {
    space: &'a Space,
    id: GcId,
    /// The starts of the objects that may be pointed to, in a bitmap that only evacuation otherwise uses.
    objects: &'a Bitmap,
    /// The tracked regions whose remembered sets are complete.
    remembered: FxHashMap<BlockIndex, FxHashSet<u32>>,
}

/// `rebuilding` says that old regions' remembered sets are still being filled.
pub(crate) fn heap(scene: Scene<'_>, id: GcId, rebuilding: bool) {
    let space = scene.space;
    let complete = |block: &&GcBlock| {
        space.interests.of(block.start) == Interest::Tracked && !(rebuilding && block.kind() == Kind::Old)
    };
    let cards_of = |block: &GcBlock| (block.index, block.remembered.lock().cards().map(|card| card.0).collect());
    let remembered = space
        .blocks
        .in_use()
        .filter(complete)
        .filter(|block| block.remembered.lock().card_count().is_some())
        .map(cards_of)
        .collect();
    let mut verifier = Verifier { space, id, objects: &space.retained, remembered };

    let logged: FxHashSet<CardIndex> = {
        let pending = scene.refinement.pending.lock();
        pending.logged.iter().chain(&pending.young).flatten().copied().collect()
    };
    for block in space.blocks.in_use() {
        verifier.check_objects(block);
        verifier.check_cards(block, &logged);
    }
    for block in space.blocks.in_use() {
        for object in space.objects_in(block) {
            space.layouts.for_each_slot(object, |slot| verifier.check_field(block, object, slot));
        }
    }
    (0..scene.world.thread_count()).for_each(|thread| verifier.trace_thread(scene.world, thread));
    for slots in [scene.handles.strong_slots(), scene.handles.weak_slots()].concat() {
        verifier.trace_handles(slots);
    }
    space.retained.clear(space.blocks.range());
}

impl Verifier<'_> {
    #[cold]
    fn fail(&self, problem: Arguments<'_>) -> ! {
        eprintln!("minijvm: heap verification failed after {}: {problem}", self.id);
        std::process::abort()
    }

    fn describe(&self, address: Address) -> String {
        match self.space.blocks.find(address) {
            Some(block) => format!("{address:?} (region {}, {:?})", block.index.0, block.kind()),
            None => format!("{address:?} (outside the heap)"),
        }
    }

    fn check_objects(&self, block: &GcBlock) {
        let space = self.space;
        let walked = block.unscrubbed_top.get()..block.top.get();
        let mut next = if block.kind() == Kind::HumongousTail { walked.end } else { walked.start };
        let mut boundaries = vec![walked.start];
        while next < walked.end {
            // SAFETY: the address is in a region in use, and the header is checked before the object is trusted.
            let object = unsafe { next.object() };
            let header = object.header().load(Relaxed);
            let forwarded = header & LOCK_MASK == FORWARDED || header & SELF_FORWARDED != 0;
            if forwarded || space.layouts.of(object).form == Form::Undefined {
                self.fail(format_args!("{} has the header {header:#x}", self.describe(next)));
            }
            let extent = space.extent_of(object);
            if extent.is_empty() || (extent.end > walked.end && block.kind() != Kind::Humongous) {
                self.fail(format_args!("{} ends at {:?}", self.describe(next), extent.end));
            }
            let step = space.starts.next_step(next);
            boundaries.push(next);
            if step < extent.end && !block.kind().is_humongous() {
                for address in [step, Address(extent.end.0 - OBJECT_ALIGNMENT)] {
                    let boundary = space.starts.boundary_before(address).max(walked.start);
                    if boundaries.last() != Some(&boundary) && boundaries.binary_search(&boundary).is_err() {
                        self.fail(format_args!(
                            "the start table leads from {} to {boundary:?}",
                            self.describe(address)
                        ));
                    }
                }
            }
            next = extent.end;
        }
        space.objects_in(block).for_each(|object| _ = self.objects.insert(Address::of(object), true));
    }

    fn check_cards(&self, block: &GcBlock, logged: &FxHashSet<CardIndex>) {
        let cards = &self.space.cards;
        for card in (cards.index_of(block.start).0..cards.index_of(block.end).0).map(CardIndex) {
            let valid = match cards.get(card) {
                value if block.kind().is_young() => value == YOUNG,
                value => value == CLEAN || (value != YOUNG && logged.contains(&card)),
            };
            if !valid {
                let place = self.describe(cards.range_of(card).start);
                self.fail(format_args!("the card at {place} is {}, and in no log", cards.get(card)));
            }
        }
    }

    fn is_object(&self, address: Address) -> bool {
        self.space.blocks.find(address).is_some()
            && address.0.is_multiple_of(OBJECT_ALIGNMENT)
            && self.objects.contains(address)
    }

    fn check_field(&self, block: &GcBlock, object: ObjRef, slot: Slot) {
        let (space, target) = (self.space, slot.load());
        let fail = |problem: &str| {
            let (class, offset) = (object.class_id().0, slot.address() - Address::of(object));
            let (holder, target) = (self.describe(Address::of(object)), self.describe(target));
            self.fail(format_args!("offset {offset} of {holder}, class {class}, points to {target}, {problem}"));
        };
        if target.is_null() {
            return;
        }
        if !self.is_object(target) {
            fail("which is no object");
        }
        let card = space.cards.index_of(slot.address());
        if block.kind().is_young()
            || space.cards.get(card) != CLEAN
            || space.interests.same_region(slot.address(), target)
        {
            return;
        }
        let target_block = space.blocks.of(target);
        if target_block.kind().is_young() {
            fail("but its card is clean");
        }
        if self.remembered.get(&target_block.index).is_some_and(|cards| !cards.contains(&card.0)) {
            fail("but its card is clean and in no remembered set");
        }
    }
}

impl RootTracer for Verifier<'_> {
    fn root(&mut self, object: Address) -> Address {
        if !self.is_object(object) {
            self.fail(format_args!("a root points to {}, which is no object", self.describe(object)));
        }
        object
    }
}
