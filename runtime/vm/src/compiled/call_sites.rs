//! Letting compiled code take a mutable call site's target for a constant.
//!
//! Sites share a fixed number of counters, by identity hash. The compiler marks a counter as watched, and then reads
//! the target. Whoever sets a target then looks for the mark, so at least one of them sees the other. A watched counter
//! is advanced in a pause, which invalidates the code that relied on its old value.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicU32, fence};

use super::registry;
use crate::{KnownClass, KnownField, ObjRef, Thread, stop_the_world};

pub(super) static CALL_SITE: KnownClass = KnownClass::new("java/lang/invoke/CallSite");
static TARGET: KnownField<Option<ObjRef>> = KnownField::new("java/lang/invoke/CallSite", "target");

const COUNTER_COUNT: u32 = 1 << 14;
/// A site that has changed this often under compiled code is no longer taken for a constant.
const MAX_CHANGES: u32 = 8;

/// Twice the number of changes, plus one while watched.
static COUNTERS: [AtomicU32; COUNTER_COUNT as usize] = [const { AtomicU32::new(0) }; COUNTER_COUNT as usize];

/// A counter, and the number of changes that it had seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CallSiteVersion(pub(super) u32);

impl CallSiteVersion {
    pub(super) fn is_current(self) -> bool {
        COUNTERS[(self.0 % COUNTER_COUNT) as usize].load(SeqCst) / 2 == self.0 / COUNTER_COUNT
    }
}

fn place(thread: &Thread, site: ObjRef) -> u32 {
    thread.identity_hash(site) as u32 % COUNTER_COUNT
}

/// The site's target, which stands for as long as the version is current.
pub fn watch_call_site(thread: &Thread, site: ObjRef) -> Option<(CallSiteVersion, ObjRef)> {
    let place = place(thread, site);
    let watch = |counter| (counter / 2 < MAX_CHANGES).then_some(counter | 1);
    let changes = COUNTERS[place as usize].fetch_update(SeqCst, SeqCst, watch).ok()? / 2;
    Some((CallSiteVersion(changes * COUNTER_COUNT + place), TARGET.get(site)?))
}

/// `CallSite.setTarget`.
pub fn set_call_site_target(thread: &Thread, site: ObjRef, target: Option<ObjRef>) {
    TARGET.set(thread, site, target);
    fence(SeqCst);
    let counter = &COUNTERS[place(thread, site) as usize];
    if counter.load(SeqCst) % 2 == 1 {
        stop_the_world("Deoptimize", |stopped| {
            counter.store(counter.load(SeqCst).next_multiple_of(2), SeqCst);
            registry::invalidate(stopped, &registry::broken_dependents([CALL_SITE.loaded()].into_iter()));
        });
    }
}
