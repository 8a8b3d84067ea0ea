//! Letting compiled code take a mutable call site's target for a constant.
//!
//! Sites share a fixed number of counters, by identity hash. Under one lock, the compiler marks a counter as watched and
//! reads the target, and a setter stores only if it finds no mark. Otherwise it first advances the counter in a pause,
//! which invalidates the code that relied on the old value. So once any thread can see a new target, no code has the
//! old one, as a `VolatileCallSite` requires.

use std::sync::atomic::{Ordering::SeqCst, fence};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::{registry, state};
use crate::{KnownClass, KnownField, ObjRef, Thread, stop_the_world};

pub(super) static CALL_SITE: KnownClass = KnownClass::new("java/lang/invoke/CallSite");
static TARGET: KnownField<Option<ObjRef>> = KnownField::new("java/lang/invoke/CallSite", "target");

const COUNTER_COUNT: u32 = 1 << 14;
/// A site that has changed this often under compiled code is no longer taken for a constant.
const MAX_CHANGES: u32 = 8;

/// By place, those that were ever watched.
#[derive(Default)]
pub(super) struct Counters(Mutex<FxHashMap<u32, Counter>>);

#[derive(Default)]
struct Counter {
    changes: u32,
    is_watched: bool,
}

/// A counter, and the number of changes that it had seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CallSiteVersion(pub(super) u32);

impl CallSiteVersion {
    pub(super) fn is_current(self) -> bool {
        state().call_sites.0.lock()[&(self.0 % COUNTER_COUNT)].changes == self.0 / COUNTER_COUNT
    }
}

/// It takes no hash from a thread's sequence, which would change those of the program's objects.
fn place(site: ObjRef) -> u32 {
    Thread::hash_or(site, || (site.word() >> heap::COMPRESSION_SHIFT) as u32 % COUNTER_COUNT + COUNTER_COUNT) as u32
        % COUNTER_COUNT
}

/// The site's target, which stands for as long as the version is current.
pub(super) fn watch_call_site(site: ObjRef) -> Option<(CallSiteVersion, ObjRef)> {
    let (place, mut counters) = (place(site), state().call_sites.0.lock());
    let counter = Some(counters.entry(place).or_default()).filter(|counter| counter.changes < MAX_CHANGES)?;
    counter.is_watched = true;
    Some((CallSiteVersion(counter.changes * COUNTER_COUNT + place), TARGET.get(site)?))
}

/// `CallSite.setTarget`, as a volatile store.
pub fn set_call_site_target(thread: &Thread, site: ObjRef, target: Option<ObjRef>) {
    let place = place(site);
    loop {
        let counters = state().call_sites.0.lock();
        if counters.get(&place).is_none_or(|counter| !counter.is_watched) {
            TARGET.set(thread, site, target);
            return fence(SeqCst);
        }
        drop(counters);
        advance(place);
    }
}

fn advance(place: u32) {
    stop_the_world("Deoptimize", |stopped| {
        state().call_sites.0.lock().entry(place).and_modify(|counter| {
            counter.changes += u32::from(std::mem::take(&mut counter.is_watched));
        });
        registry::invalidate(stopped, &registry::broken_dependents([CALL_SITE.loaded()].into_iter()));
    });
}
