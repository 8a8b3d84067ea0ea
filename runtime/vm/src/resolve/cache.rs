//! What a class's references have resolved to. The first outcome stands, be it a value or a `LinkageError`.
//!
//! The interpreter and compiled code keep what they need at each instruction, so this is consulted about once for each.

use std::collections::hash_map::Entry::{Occupied, Vacant};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::{Call, Constant, Dispatch, InvokeKind, Resolver};
use crate::{Class, Field, Handle, Method, Result, Thread, Thrown, Version, classes, error, fields, vm};

#[derive(Default)]
pub(crate) struct PoolCache(Mutex<FxHashMap<Site, Stored>>);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Site {
    Pool(u16),
    /// The instructions of one kind that name a method's entry.
    Call(InvokeKind, u16),
    /// An `invokedynamic`.
    Instruction {
        method: u16,
        bci: u16,
    },
}

#[derive(Clone, Copy)]
pub(super) enum Entry {
    Class(&'static Class),
    Field(Field),
    Call(Call),
    Constant(Constant),
    /// The error that the first attempt threw.
    Failed(Handle),
}

/// An entry in two words, which the usual ones need no more than.
enum Stored {
    Class(&'static Class),
    Field(&'static Class, u16),
    Direct(&'static Method),
    Virtual(&'static Method, u32),
    Interface(&'static Method, u32),
    Reference(Handle),
    Other(Box<Entry>),
}

impl Stored {
    fn new(entry: Entry) -> Stored {
        match entry {
            Entry::Class(class) => Stored::Class(class),
            Entry::Field(field) => Stored::Field(field.class, field.index),
            Entry::Call(Call { method, dispatch, receiver_must_implement: None, appendix: None }) => match dispatch {
                Dispatch::Direct => Stored::Direct(method),
                Dispatch::Virtual(slot) => Stored::Virtual(method, slot),
                Dispatch::Interface(slot) => Stored::Interface(method, slot),
            },
            Entry::Constant(Constant::Reference(handle)) => Stored::Reference(handle),
            _ => Stored::Other(entry.into()),
        }
    }

    fn entry(&self) -> Entry {
        let call = |method, dispatch| Entry::Call(Call { dispatch, ..Call::direct(method) });
        match *self {
            Stored::Class(class) => Entry::Class(class),
            Stored::Field(class, index) => Entry::Field(class.field_at(index.into()).expect("it was resolved")),
            Stored::Direct(method) => call(method, Dispatch::Direct),
            Stored::Virtual(method, slot) => call(method, Dispatch::Virtual(slot)),
            Stored::Interface(method, slot) => call(method, Dispatch::Interface(slot)),
            Stored::Reference(handle) => Entry::Constant(Constant::Reference(handle)),
            Stored::Other(ref entry) => **entry,
        }
    }
}

impl PoolCache {
    /// See `snapshot.rs`.
    pub(crate) fn leave_no_table_empty(&self) {
        self.0.lock().reserve(1);
    }

    /// Whether an entry has resolved to the class, or to an array of it.
    pub(super) fn names(&self, class: &Class) -> bool {
        self.0.lock().values().any(|entry| matches!(entry, Stored::Class(named) if named.innermost_element() == class))
    }
}

impl Entry {
    fn handle(self) -> Option<Handle> {
        match self {
            Entry::Constant(Constant::Reference(handle)) | Entry::Failed(handle) => Some(handle),
            Entry::Call(call) => call.appendix,
            _ => None,
        }
    }
}

impl Resolver<'_> {
    /// Threads may race to run `resolve`; all get the outcome of the first to finish.
    pub(super) fn cached(self, class: Version, site: Site, resolve: impl FnOnce() -> Result<Entry>) -> Result<Entry> {
        let known = class.resolved().0.lock().get(&site).map(Stored::entry);
        match known {
            Some(entry) => self.outcome(site, entry),
            None => self.record(class, site, resolve()),
        }
    }

    fn record(self, class: Version, site: Site, attempt: Result<Entry>) -> Result<Entry> {
        let entry = attempt.or_else(|_| {
            let error = self.thread()?.catch(&classes::LINKAGE_ERROR).ok_or(Thrown)?;
            Ok(Entry::Failed(vm().heap.new_group_handle(class.root_group(), Some(error))))
        })?;
        let first = match class.resolved().0.lock().entry(site) {
            Occupied(earlier) => earlier.get().entry(),
            Vacant(place) => (place.insert(Stored::new(entry)), entry).1,
        };
        match entry {
            _ if first.handle() != entry.handle() => {
                entry.handle().inspect(|&handle| vm().heap.free_group_handle(class.root_group(), handle));
                self.outcome(site, first)
            }
            Entry::Failed(error) => Err(self.thread()?.throw_object(error.get().expect("a failure has its error"))),
            _ => Ok(first),
        }
    }

    fn outcome(self, site: Site, entry: Entry) -> Result<Entry> {
        match entry {
            Entry::Failed(error) => Err(throw_again(self.thread()?, site, error)),
            _ => Ok(entry),
        }
    }
}

/// Throws an error like the first, with a stack trace of its own. As in `java`, a call site's has no cause.
#[cold]
fn throw_again(thread: &Thread, site: Site, first: Handle) -> Thrown {
    let first = first.get().expect("a failure has its error");
    let Ok(error) = thread.new_exception(Class::of(first), error::message_of(first).as_deref()) else {
        return thread.throw_object(first);
    };
    if let Some(cause) =
        fields::THROWABLE_CAUSE.get(first).filter(|&cause| cause != first && !matches!(site, Site::Instruction { .. }))
    {
        fields::THROWABLE_CAUSE.set(thread, error, Some(cause));
    }
    thread.throw_object(error)
}
