//! What the interpreter has counted, as the compiler reads it. Counts are approximate where threads race.

use std::sync::atomic::Ordering::Relaxed;

use super::MethodState;
use super::ops::branches::{self, NOT_TAKEN};
use super::program::{Program, Role, Site};
use super::unit::{Pc, WIDE, count};
use crate::ClassId;

#[derive(Clone, Copy)]
pub struct Profile<'a> {
    state: &'a MethodState,
    program: &'a Program,
}

/// The classes that a call, a cast or an `instanceof` has met.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Receivers {
    /// Two of the commonest, with their counts. An id of zero is none; one of an unloaded class may have been reused.
    pub classes: [(ClassId, u32); 2],
    pub others: u32,
    pub saw_null: bool,
}

/// In the tail of a cast: nonzero once the object has been null.
pub(super) const SAW_NULL: usize = 2;

/// The counters of a unit of receivers that hold class ids. Each is followed by its count.
pub(super) const FIRST: usize = 0;
pub(super) const SECOND: usize = 2;
/// So many of other classes must be seen before one of them may take a rare class's place.
const MIN_OTHERS: u32 = 32;
/// A class is rare if the others outnumber it so many times.
const RARITY: u32 = 8;

/// Counts a class in a unit of two ids with their counts. The rest are counted in the tail that follows it.
#[inline(always)]
pub(super) fn count_receiver(receivers: Pc, ClassId(id): ClassId) {
    let read = |counter| receivers.counter(counter).load(Relaxed);
    let place = if read(FIRST) == id {
        FIRST
    } else if read(SECOND) == id {
        SECOND
    } else if read(SECOND) == 0 {
        let free = if read(FIRST) == 0 { FIRST } else { SECOND };
        receivers.counter(free).store(id, Relaxed);
        free
    } else {
        // Classes that were met early and seldom give way to a later one.
        let others = count(receivers.plus(1).counter(WIDE));
        if others >= MIN_OTHERS && others.is_power_of_two() {
            let rarer = if read(FIRST + 1) < read(SECOND + 1) { FIRST } else { SECOND };
            if read(rarer + 1) < others / RARITY {
                receivers.counter(rarer).store(id, Relaxed);
            }
        }
        return;
    };
    count(receivers.counter(place + 1));
}

impl Receivers {
    fn add(&mut self, id: ClassId, count: u32) {
        let entry = self.classes.iter_mut().find(|entry| entry.0 == id || entry.0 == ClassId(0));
        match entry {
            Some(entry) => *entry = (id, entry.1.saturating_add(count)),
            None => self.others = self.others.saturating_add(count),
        }
    }

    fn total(&self) -> u32 {
        self.classes.iter().fold(self.others, |total, entry| total.saturating_add(entry.1))
    }
}

impl<'a> Profile<'a> {
    pub(super) fn new(state: &'a MethodState, program: &'a Program) -> Profile<'a> {
        Profile { state, program }
    }

    pub fn invocations(&self) -> u32 {
        self.state.invocations.load(Relaxed)
    }

    /// Over all the method's loops, in steps of a few hundred.
    pub(crate) fn back_edges(&self) -> u32 {
        self.state.back_edges.load(Relaxed)
    }

    fn units(&self, bci: u32) -> impl Iterator<Item = (Pc, &'a Site)> + use<'a> {
        self.program.bodies().flat_map(move |body| body.units_at(bci))
    }

    fn with_role(&self, bci: u32, role: Role) -> impl Iterator<Item = Pc> + use<'a> {
        self.units(bci).filter(move |(_, site)| site.role == role).map(|(pc, _)| pc)
    }

    /// How often a conditional branch or a `goto` was taken, and how often not.
    pub fn branch(&self, bci: u32) -> Option<(u32, u32)> {
        let edges = self.with_role(bci, Role::Branch).map(|head| head.plus(1));
        let counts = edges.map(|edge| (edge.wide(), edge.counter(NOT_TAKEN).load(Relaxed)));
        counts.reduce(|one, other| (one.0.saturating_add(other.0), one.1.saturating_add(other.1)))
    }

    /// How often a switch went to `target`, by any of its cases.
    pub fn switch_count(&self, bci: u32, target: u32) -> u32 {
        let Some(main) = self.program.label(target as usize).map(|label| self.program.pc_of(label)) else { return 0 };
        let targets = [Some(main), self.program.plain().and_then(|plain| plain.hook(target))];
        let edges = self.with_role(bci, Role::Switch).flat_map(branches::switch_edges);
        let taken = edges.filter(|edge| targets.contains(&Some(edge.data())));
        taken.fold(0, |total, edge| total.saturating_add(edge.wide()))
    }

    /// For a call that selects by the receiver, a `checkcast` or an `instanceof`.
    pub fn receivers(&self, bci: u32) -> Option<Receivers> {
        let is_call = self.with_role(bci, Role::CallTail).next().is_some();
        let mut sum = None;
        for unit in self.with_role(bci, Role::Receivers) {
            let sum = sum.get_or_insert(Receivers { classes: [(ClassId(0), 0); 2], others: 0, saw_null: false });
            let read = |counter| unit.counter(counter).load(Relaxed);
            for place in [FIRST, SECOND].into_iter().filter(|&place| read(place) != 0) {
                sum.add(ClassId(read(place)), read(place + 1));
            }
            sum.others = sum.others.saturating_add(unit.plus(1).wide());
            sum.saw_null |= !is_call && unit.plus(1).counter(SAW_NULL).load(Relaxed) != 0;
        }
        sum
    }

    /// How often a call was made.
    pub fn calls(&self, bci: u32) -> Option<u32> {
        let direct = self.with_role(bci, Role::CallTail).map(Pc::wide).reduce(u32::saturating_add)?;
        Some(self.receivers(bci).map_or(direct, |receivers| receivers.total()))
    }

    /// Whether the instruction has thrown, or a call there has ended in an exception.
    pub fn threw(&self, bci: u32) -> bool {
        self.units(bci).any(|(_, site)| site.threw.load(Relaxed))
    }

    pub fn handler_was_entered(&self, handler_bci: u32) -> bool {
        self.program.label(handler_bci as usize).is_some_and(|label| label.caught.load(Relaxed))
    }
}
