//! A translated method, with what relates its instructions to the bytecode.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use classfile::Code;
use classfile::analysis::{FrameShape, ReferenceFrames};
use parking_lot::Mutex;

use super::plain::Plain;
use super::translate;
use super::unit::{Pc, Slot, Unit};
use crate::Method;
use crate::once_box::OnceBox;

/// Only this many slots at the bottom of the operand stack can be deferred.
pub(super) const DEFERRABLE_SLOTS: usize = u16::BITS as usize;

pub(super) struct Program {
    pub main: Body,
    /// The branch targets and exception handlers, by bci.
    pub labels: Box<[Label]>,
    pub slots: SlotMap,
    pub uses_monitors: bool,
    /// Computed when a collection first finds a frame of the method.
    references: OnceBox<ReferenceFrames>,
    others: OnceBox<OtherBodies>,
}

/// The translations that few methods have.
#[derive(Default)]
pub(super) struct OtherBodies {
    /// Deoptimization resumes in the middle of a block, where `main` expects operands elsewhere. It runs a fragment:
    /// the rest of that block, translated for a stack with everything in place. Entries are never removed.
    pub fragments: Mutex<Vec<(Resumed, Box<Body>)>>,
    /// Made under the lock of `fragments`.
    pub plain: OnceLock<Plain>,
}

pub(super) struct Body {
    pub units: Box<[Unit]>,
    /// One for each unit.
    sites: Box<[Site]>,
    /// The units' indices, sorted by bci. Only the compiler needs it.
    by_bci: OnceBox<Box<[u32]>>,
}

/// Where a fragment starts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Resumed {
    pub bci: u16,
    pub depth: u16,
    /// The call at `bci` is in progress, and the fragment starts with its tail.
    pub in_call: bool,
}

pub(super) struct Label {
    pub bci: u16,
    pub unit: u32,
    pub caught: AtomicBool,
}

/// The state of a frame whose saved pc is this unit.
pub(super) struct Site {
    pub bci: u16,
    pub depth: u16,
    /// The slots of the operand stack whose values have not been written there.
    pub deferred: u16,
    pub role: Role,
    pub threw: AtomicBool,
}

/// What a unit is to the profile.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Other,
    /// It runs before the method's first bytecode.
    Prologue,
    Branch,
    Switch,
    /// An edge to a loop's header.
    BackEdge,
    /// The counters of classes, which a tail follows.
    Receivers,
    CallTail,
    /// Where a plain translation reports to a debugger.
    Hook,
}

/// Where the locals and the operand stack lie in a frame.
pub(super) struct SlotMap {
    /// The slots of the first locals; each later one is at its own index. Arguments come first, whatever their size.
    pub first_locals: Box<[Slot]>,
    pub stack: Slot,
}

impl SlotMap {
    #[inline]
    pub(super) fn local(&self, local: u16) -> Slot {
        self.first_locals.get(usize::from(local)).copied().unwrap_or(local)
    }
}

impl Body {
    pub(super) fn new(units: Box<[Unit]>, sites: Box<[Site]>) -> Body {
        Body { units, sites, by_bci: OnceBox::default() }
    }

    pub(super) fn start(&self) -> Pc {
        Pc::first(&self.units)
    }

    #[inline]
    pub(super) fn site(&self, pc: Pc) -> Option<&Site> {
        self.sites.get(pc.index_in(&self.units)?)
    }

    pub(super) fn units_at(&self, bci: u32) -> impl Iterator<Item = (Pc, &Site)> {
        let bci_of = |&unit: &u32| u32::from(self.sites[unit as usize].bci);
        let by_bci = self.by_bci.get_or_init(|| {
            let mut units: Box<[u32]> = (0..self.units.len() as u32).collect();
            units.sort_by_key(bci_of);
            units
        });
        let units = &by_bci[by_bci.partition_point(|unit| bci_of(unit) < bci)..];
        let units = &units[..units.partition_point(|unit| bci_of(unit) == bci)];
        units.iter().map(|&unit| (self.start().plus(unit as usize), &self.sites[unit as usize]))
    }
}

impl Program {
    pub(super) fn new(main: Body, labels: Box<[Label]>, slots: SlotMap, uses_monitors: bool) -> Program {
        Program { main, labels, slots, uses_monitors, references: OnceBox::default(), others: OnceBox::default() }
    }

    /// The translation of a method of a linked class, unless its frame is too large for any stack.
    pub(super) fn of(method: &'static Method) -> Option<&'static Program> {
        let program = &method.interpreted.program;
        program.get().or_else(|| translate::method(method).map(|translated| program.get_or_init(|| translated)))
    }

    pub(super) fn label(&self, bci: usize) -> Option<&Label> {
        Some(&self.labels[self.labels.binary_search_by_key(&bci, |label| label.bci.into()).ok()?])
    }

    pub(super) fn pc_of(&self, label: &Label) -> Pc {
        self.main.start().plus(label.unit as usize)
    }

    /// Notes that an exception handler runs, and returns its first instruction.
    pub(super) fn enter_handler(&self, bci: u16) -> Pc {
        let label = self.label(bci.into()).expect("every handler is translated");
        label.caught.store(true, Relaxed);
        self.pc_of(label)
    }

    #[inline]
    pub(super) fn site(&self, pc: Pc) -> Option<&Site> {
        let site = self.main.site(pc).or_else(|| self.bodies().find_map(|body| body.site(pc)));
        site.filter(|site| site.role != Role::Prologue)
    }

    pub(super) fn other_bodies(&self) -> &OtherBodies {
        self.others.get_or_init(OtherBodies::default)
    }

    /// The translation with hooks, if a debugger has needed one.
    pub(super) fn plain(&self) -> Option<&Plain> {
        self.others.get()?.plain.get()
    }

    /// `main`, then the others.
    pub(super) fn bodies(&self) -> impl Iterator<Item = &Body> {
        std::iter::once(&self.main).chain(self.plain().map(|plain| &plain.body)).chain((0..).map_while(|index| {
            let body: *const Body = &*self.others.get()?.fragments.lock().get(index)?.1;
            // SAFETY: a fragment is boxed, and stays as long as the program.
            Some(unsafe { &*body })
        }))
    }

    pub(super) fn fragment(&self, method: &'static Method, from: Resumed) -> Pc {
        let mut fragments = self.other_bodies().fragments.lock();
        if let Some(pc) = self.plain().and_then(|plain| plain.resume(from)) {
            return pc;
        }
        let index = fragments.iter().position(|fragment| fragment.0 == from).unwrap_or_else(|| {
            fragments.push((from, Box::new(translate::fragment(method, self, from))));
            fragments.len() - 1
        });
        fragments[index].1.start()
    }

    /// Which slots hold references before the instruction at `bci`.
    pub(super) fn shape(&self, method: &Method, bci: u32) -> FrameShape<'_> {
        let references = self.references.get_or_init(|| {
            ReferenceFrames::compute(code_of(method), method.pool(), method.descriptor(), method.is_static())
        });
        references.at(bci as usize)
    }

    pub(super) fn for_each_reference(&self, method: &Method, site: &Site, mut visit: impl FnMut(Slot)) {
        let shape = self.shape(method, site.bci.into());
        shape.reference_locals().iter().for_each(|local| visit(self.slots.local(local as u16)));
        for slot in shape.reference_stack_slots().iter().take_while(|&slot| slot < site.depth.into()) {
            if slot >= DEFERRABLE_SLOTS || site.deferred >> slot & 1 == 0 {
                visit(self.slots.stack + slot as Slot);
            }
        }
    }
}

pub(super) fn code_of(method: &Method) -> &'static Code {
    method.code().expect("only methods with code are translated")
}
