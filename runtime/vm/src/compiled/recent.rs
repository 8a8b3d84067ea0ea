//! A small cache of decoded sites, for each thread that walks stacks. Exceptions are thrown from the same places over
//! and over, and decoding the scopes anew would be most of their cost.

use std::cell::RefCell;

use super::OnThrow;
use super::frames::Frame;

const ENTRIES: usize = 1024;
/// Deeper inlining is rare, and is decoded each time.
const CACHED_SCOPES: usize = 11;

/// What stack traces and unwinding need of a site.
#[derive(Clone, Copy)]
pub(super) struct Summary {
    /// The code's number, which is never reused, and the site's offset.
    key: (u32, u32),
    pub on_throw: OnThrow,
    pub scope_count: u16,
    /// The method's index and the bci, innermost first.
    scopes: [(u16, u16); CACHED_SCOPES],
}

thread_local! {
    static RECENT: RefCell<Vec<Summary>> = const { RefCell::new(Vec::new()) };
}

/// The reference slots of recent sites, for a thread that suspends continuations at the same ones over and over.
#[derive(Default)]
pub(crate) struct RecentMaps(Vec<((u32, u32), Vec<u32>)>);

impl RecentMaps {
    pub(super) fn of(&mut self, frame: &Frame) -> &[u32] {
        const ENTRIES: usize = 251;
        self.0.resize_with(ENTRIES, Default::default);
        let (key, slots) = &mut self.0[(frame.code.entry() + frame.offset as usize) % ENTRIES];
        if std::mem::replace(key, (frame.code.number, frame.offset)) != *key {
            slots.clear();
            slots.extend(frame.site().reference_slots());
        }
        slots
    }
}

impl Summary {
    /// No site has offset zero.
    pub const EMPTY: Summary = Summary { key: (0, 0), on_throw: OnThrow::Unwind, scope_count: 0, scopes: [(0, 0); _] };

    #[inline]
    pub fn of(frame: &Frame) -> Summary {
        let cached = RECENT.try_with(|recent| {
            let mut recent = recent.borrow_mut();
            if recent.is_empty() {
                recent.resize(ENTRIES, Summary::EMPTY);
            }
            let entry = &mut recent[(frame.code.entry() + frame.offset as usize) % ENTRIES];
            if entry.key != (frame.code.number, frame.offset) {
                *entry = Summary::decode(frame);
            }
            *entry
        });
        cached.unwrap_or_else(|_| Summary::decode(frame))
    }

    #[inline(never)]
    fn decode(frame: &Frame) -> Summary {
        let site = frame.site();
        let mut summary =
            Summary { key: (frame.code.number, frame.offset), on_throw: OnThrow::of(&site), ..Summary::EMPTY };
        for scope in site.scopes() {
            if let Some(cached) = summary.scopes.get_mut(usize::from(summary.scope_count)) {
                *cached = (scope.method as u16, scope.bci as u16);
            }
            summary.scope_count += 1;
        }
        summary
    }

    /// The method's index and the bci of a scope of `frame`, which this summarizes.
    #[inline]
    pub fn scope(&self, frame: &Frame, depth: u16) -> (usize, u32) {
        match self.scopes.get(usize::from(depth)) {
            Some(&(method, bci)) => (method.into(), bci.into()),
            None => decode_scope(frame, depth),
        }
    }
}

#[cold]
fn decode_scope(frame: &Frame, depth: u16) -> (usize, u32) {
    let scope = frame.site().scopes().nth(depth.into()).expect("the scopes were counted");
    (scope.method as usize, scope.bci)
}
