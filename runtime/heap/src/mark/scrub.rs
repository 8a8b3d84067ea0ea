//! The concurrent pass after remark: dead objects become fillers, and the live ones' references into the newly tracked
//! regions are remembered.
//!
//! The pass covers the old generation as it was at remark. What is stored or promoted later is remembered by refinement
//! and by evacuation, as those regions are tracked from remark on.

use parking_lot::Mutex;

use crate::ObjRef;
use crate::memory::{Address, KB};
use crate::space::{GcBlock, Interest, Kind, Rememberer, Space};
use crate::workers::Gang;

/// A pause waits for about this much to be scrubbed.
const STEP_BYTES: usize = 32 * KB;

pub(crate) struct Scrubber {
    /// Where each unfinished region's pass goes on.
    remaining: Mutex<Vec<Address>>,
    rebuilding: bool,
}

impl Scrubber {
    /// Called in the remark pause. `rebuilding` says whether any region has just become tracked.
    pub fn new(space: &Space, rebuilding: bool) -> Scrubber {
        let mut remaining = Vec::new();
        for block in space.blocks.matching(Kind::is_tenured) {
            let has_dead = block.kind() == Kind::Old && block.live_bytes() < block.top.get() - block.start;
            if has_dead {
                block.unscrubbed_top.set(block.mark_top.get());
            }
            if has_dead || rebuilding {
                block.rebuild_top.set(if rebuilding { block.top.get() } else { block.mark_top.get() });
                remaining.push(block.start);
            }
        }
        Scrubber { remaining: Mutex::new(remaining), rebuilding }
    }

    /// Works until `stop`, and says whether the pass is over.
    pub fn run(&self, space: &Space, gang: &Gang, stop: &(dyn Fn() -> bool + Sync)) -> bool {
        gang.run(gang.size, &|_| {
            let mut rememberer = Rememberer::default();
            let next = || self.remaining.lock().pop();
            while let Some(mut position) = next() {
                let block = space.blocks.of(position);
                // If a pause has freed the region, its rebuild top is its start.
                while position < block.rebuild_top.get() {
                    if stop() {
                        return self.remaining.lock().push(position);
                    }
                    position = self.step(space, block, position, &mut rememberer);
                }
                block.unscrubbed_top.set(block.start);
            }
        });
        self.remaining.lock().is_empty()
    }

    fn step(&self, space: &Space, block: &GcBlock, mut position: Address, rememberer: &mut Rememberer) -> Address {
        let limit = block.rebuild_top.get().min(position + STEP_BYTES);
        let mut remember = |object: ObjRef, window| {
            space.layouts.for_each_slot_in(object, window, |slot| {
                let target = slot.load();
                if space.interests.of(target) == Interest::Tracked && !space.blocks.of(target).kind().is_humongous() {
                    rememberer.tracked(space, slot.address(), target);
                }
            });
        };
        if block.kind().is_humongous() {
            // SAFETY: the object was there at remark, and has not been freed.
            remember(unsafe { block.humongous_object.get().object() }, position..limit);
            return limit;
        }
        let unscrubbed_top = block.unscrubbed_top.get();
        while position < limit {
            if position < unscrubbed_top && !space.marks.contains(position) {
                let dead = position..space.marks.iter(position..unscrubbed_top).next().unwrap_or(unscrubbed_top);
                position = dead.end;
                // SAFETY: nothing reaches these objects, and pauses go by the bitmap here.
                unsafe { space.fill_gap(dead) };
                continue;
            }
            // SAFETY: a live object or a filler starts here.
            let object = unsafe { position.object() };
            let extent = space.extent_of(object);
            position = extent.end;
            if self.rebuilding {
                remember(object, extent);
            }
        }
        position
    }
}
