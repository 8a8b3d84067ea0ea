//! What compiled code assumes about the classes that are linked, and noticing when a new class breaks it.
//!
//! Linking changes the hierarchy and then looks for dependents; installing checks the assumptions and registers the
//! code, both under the registry's lock. So whichever comes second sees the other.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::Mutex;
use rustc_hash::FxHashSet;
use streams::compiled::Dependency;

use super::call_sites::{CALL_SITE, CallSiteVersion};
use super::{registry, state};
use crate::{Class, ClassId, Method, stop_the_world};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Assumption {
    /// No linked class overrides this method of a class.
    NotOverridden(&'static Method),
    /// No linked class extends this one.
    NoSubclass(&'static Class),
    /// Neither this class nor any linked subclass has a finalizer.
    NoFinalizer(&'static Class),
    /// A mutable call site keeps its target.
    CallSiteUnchanged(CallSiteVersion),
}

const NOT_OVERRIDDEN: u32 = 0;
const NO_SUBCLASS: u32 = 1;
const CALL_SITE_UNCHANGED: u32 = 2;
const NO_FINALIZER: u32 = 3;

/// What the classes linked so far have shown.
#[derive(Default)]
pub(super) struct Hierarchy {
    /// The classes that have a finalizer, and their superclasses. An id that is reused only costs an optimization.
    above_finalizers: Mutex<FxHashSet<ClassId>>,
    has_empty_slot: AtomicBool,
}

impl Assumption {
    /// The class that it is filed under: the one whose new subtypes can break it, or else `CallSite`.
    pub fn class(self) -> &'static Class {
        match self {
            Assumption::NotOverridden(method) => method.class(),
            Assumption::NoSubclass(class) | Assumption::NoFinalizer(class) => class,
            Assumption::CallSiteUnchanged(_) => CALL_SITE.loaded(),
        }
    }

    pub fn encode(self) -> Dependency {
        let (kind, member) = match self {
            Assumption::NotOverridden(method) => (NOT_OVERRIDDEN, method.index().into()),
            Assumption::NoSubclass(_) => (NO_SUBCLASS, 0),
            Assumption::NoFinalizer(_) => (NO_FINALIZER, 0),
            Assumption::CallSiteUnchanged(version) => (CALL_SITE_UNCHANGED, version.0),
        };
        Dependency { class: self.class().id.0, kind, member }
    }

    pub(super) fn decode(dependency: Dependency) -> Assumption {
        let class = Class::with_id(ClassId(dependency.class)).expect("code is invalid once its classes are unloaded");
        match dependency.kind {
            NOT_OVERRIDDEN => Assumption::NotOverridden(&class.methods()[dependency.member as usize]),
            NO_SUBCLASS => Assumption::NoSubclass(class),
            NO_FINALIZER => Assumption::NoFinalizer(class),
            _ => Assumption::CallSiteUnchanged(CallSiteVersion(dependency.member)),
        }
    }

    pub fn holds(self) -> bool {
        match self {
            Assumption::NotOverridden(method) => !method.is_overridden(),
            Assumption::NoSubclass(class) => class.subclasses().is_empty(),
            Assumption::NoFinalizer(class) => !state().hierarchy.above_finalizers.lock().contains(&class.id),
            Assumption::CallSiteUnchanged(version) => version.is_current(),
        }
    }
}

/// Whether no virtual call can select an abstract method. Only classes compiled against a stale superclass can.
pub fn tables_are_full() -> bool {
    !state().hierarchy.has_empty_slot.load(Relaxed)
}

/// Invalidates the code that a newly linked class proves wrong, running frames included.
pub(crate) fn class_defined(class: &'static Class) {
    if tables_are_full() && class.has_empty_virtual_slot() {
        stop_the_world("Deoptimize", |stopped| {
            state().hierarchy.has_empty_slot.store(true, Relaxed);
            registry::invalidate(stopped, &registry::matching(|code| code.trusts_tables));
        });
    }
    if class.has_finalizer() {
        state().hierarchy.above_finalizers.lock().extend(class.ancestors().map(|class| class.id));
    }
    let supertypes = || class.ancestors().skip(1).chain(class.all_interfaces.iter().copied());
    if !registry::broken_dependents(supertypes()).is_empty() {
        stop_the_world("Deoptimize", |stopped| {
            registry::invalidate(stopped, &registry::broken_dependents(supertypes()))
        });
    }
}
