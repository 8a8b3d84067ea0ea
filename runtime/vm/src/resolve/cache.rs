//! What a class's references have resolved to. The first outcome stands, be it a value or a `LinkageError`.
//!
//! The interpreter and compiled code keep what they need at each instruction, so this is consulted about once for each.

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::{Call, Constant, InvokeKind, Resolver};
use crate::{Class, Field, Handle, Result, Thread, Thrown, Version, classes, error, fields, vm};

#[derive(Default)]
pub(crate) struct PoolCache(Mutex<FxHashMap<Site, Entry>>);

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

impl PoolCache {
    /// Whether an entry has resolved to the class, or to an array of it.
    pub(super) fn names(&self, class: &Class) -> bool {
        self.0.lock().values().any(|entry| matches!(entry, Entry::Class(named) if named.innermost_element() == class))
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
        let known = class.resolved().0.lock().get(&site).copied();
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
        let first = *class.resolved().0.lock().entry(site).or_insert(entry);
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
