//! A method's profile as a plain list, which outlasts a run and can be added to another's.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::ops::branches::{NOT_TAKEN, switch_edges};
use super::profile::{FIRST, SAW_NULL, SECOND};
use super::program::{Body, Program, Role, Site};
use super::unit::{Pc, WIDE};
use crate::{Class, ClassId, ClassState, Method};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Event {
    Threw,
    Caught,
    Called,
    NotTaken,
    Null,
    /// Objects of classes that have no counter of their own.
    OtherClass,
    Class(&'static Class),
    /// The edge with this number was taken: a branch has one.
    Edge(u16),
}

#[derive(Clone, Copy)]
pub struct Count {
    pub bci: u16,
    pub event: Event,
    pub times: u32,
}

/// The unit's counters, but for those of classes.
fn counters(body: &Body, pc: Pc, role: Role) -> impl Iterator<Item = (Event, &'static AtomicU32)> + use<> {
    let previous = || body.site(body.start().plus(pc.index_in(&body.units)?.checked_sub(1)?));
    // Such a call's one counter is that of other classes.
    let follows_receivers = || previous().is_some_and(|site| site.role == Role::Receivers);
    let tail = pc.plus(1);
    let fixed = match role {
        Role::Branch => [Some((Event::Edge(0), tail.counter(WIDE))), Some((Event::NotTaken, tail.counter(NOT_TAKEN)))],
        Role::Receivers => [Some((Event::OtherClass, tail.counter(WIDE))), None],
        Role::CallTail if !follows_receivers() => [Some((Event::Called, pc.counter(WIDE))), None],
        _ => [None, None],
    };
    let cases = (role == Role::Switch).then(|| switch_edges(pc)).into_iter().flatten().zip(0..);
    fixed.into_iter().flatten().chain(cases.map(|(edge, number)| (Event::Edge(number), edge.counter(WIDE))))
}

/// Where a cast notes that it has seen null. A call keeps other data there.
fn null_flag(body: &Body, receivers: Pc) -> Option<&'static AtomicU32> {
    let tail = receivers.plus(1);
    body.site(tail).filter(|site| site.role != Role::CallTail).map(|_| tail.counter(SAW_NULL))
}

fn units(body: &Body) -> impl Iterator<Item = (Pc, &Site)> {
    (0..body.units.len()).map(|unit| body.start().plus(unit)).filter_map(|pc| Some((pc, body.site(pc)?)))
}

fn add(counter: &AtomicU32, times: u32) {
    counter.store(counter.load(Relaxed).saturating_add(times), Relaxed);
}

impl Method {
    /// All that the interpreter has counted. The thread is running, and uses the classes before it polls.
    pub fn counts(&self) -> Vec<Count> {
        let (Some(program), mut counts) = (self.interpreted.program.get(), Vec::new()) else { return Vec::new() };
        let mut note = |bci, event, times| counts.extend((times != 0).then_some(Count { bci, event, times }));
        for body in program.bodies() {
            for (pc, site) in units(body) {
                note(site.bci, Event::Threw, site.threw.load(Relaxed).into());
                counters(body, pc, site.role).for_each(|(event, counter)| note(site.bci, event, counter.load(Relaxed)));
                if site.role == Role::Receivers {
                    null_flag(body, pc).inspect(|flag| note(site.bci, Event::Null, flag.load(Relaxed)));
                    for place in [FIRST, SECOND] {
                        let class = Class::with_id(ClassId(pc.counter(place).load(Relaxed)));
                        note(
                            site.bci,
                            class.map_or(Event::OtherClass, Event::Class),
                            pc.counter(place + 1).load(Relaxed),
                        );
                    }
                }
            }
        }
        program.labels.iter().for_each(|label| note(label.bci, Event::Caught, label.caught.load(Relaxed).into()));
        counts
    }

    /// Adds to the profile, if the method's class is linked. Like any race, it may lose a count.
    pub fn add_counts(&'static self, counts: impl Iterator<Item = Count>) {
        let can_run = self.code().is_some() && self.class().has_reached(ClassState::Linked);
        let Some(program) = can_run.then(|| Program::of(self)).flatten() else { return };
        for Count { bci, event, times } in counts {
            let mut units = program.main.units_at(bci.into());
            let mut receivers = || units.find(|unit| unit.1.role == Role::Receivers).map(|unit| unit.0);
            match event {
                Event::Caught => _ = program.label(bci.into()).map(|label| label.caught.store(true, Relaxed)),
                Event::Threw => units.for_each(|unit| unit.1.threw.store(true, Relaxed)),
                Event::Null => {
                    _ = receivers().and_then(|pc| null_flag(&program.main, pc)).map(|it| it.store(1, Relaxed))
                }
                Event::Class(class) => {
                    let Some(pc) = receivers() else { continue };
                    let place =
                        [FIRST, SECOND].into_iter().find(|&it| [0, class.id.0].contains(&pc.counter(it).load(Relaxed)));
                    place.inspect(|&place| pc.counter(place).store(class.id.0, Relaxed));
                    add(place.map_or(pc.plus(1).counter(WIDE), |place| pc.counter(place + 1)), times);
                }
                _ => {
                    let mut all = units.flat_map(|(pc, site)| counters(&program.main, pc, site.role));
                    all.find(|it| it.0 == event).inspect(|it| add(it.1, times));
                }
            }
        }
    }

    /// Starts the profile afresh.
    pub fn clear_counts(&self) {
        let Some(program) = self.interpreted.program.get() else { return };
        for (pc, site) in units(&program.main) {
            site.threw.store(false, Relaxed);
            counters(&program.main, pc, site.role).for_each(|it| it.1.store(0, Relaxed));
            if site.role == Role::Receivers {
                (FIRST..=SECOND + 1).for_each(|place| pc.counter(place).store(0, Relaxed));
                null_flag(&program.main, pc).inspect(|flag| flag.store(0, Relaxed));
            }
        }
        program.labels.iter().for_each(|label| label.caught.store(false, Relaxed));
    }
}
