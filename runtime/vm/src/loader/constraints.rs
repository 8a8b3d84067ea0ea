//! Loader constraints (JVMS 5.3.4): promises that two loaders mean the same class by a name.

use classfile::descriptor;
use parking_lot::MutexGuard;
use rustc_hash::{FxHashMap, FxHashSet};

use super::is_reserved_name;
use crate::{Class, GroupId, Loader, Name, Thread, Thrown, error, vm};

/// Its lock also covers every addition to a loader's dictionary, so a check and an addition are one step.
#[derive(Default)]
pub(crate) struct Constraints {
    by_name: FxHashMap<Box<[u8]>, Parties>,
    last_party: u64,
}

/// For one name: the loaders of a party must all agree.
#[derive(Default)]
struct Parties {
    /// By the loader's address.
    party_of: FxHashMap<usize, u64>,
    /// What a member has loaded. The group stands beside it because the class is freed before `forget` runs.
    agreed: FxHashMap<u64, (&'static Class, GroupId)>,
}

fn address(loader: &Loader) -> usize {
    std::ptr::from_ref(loader).addr()
}

impl Constraints {
    pub(crate) fn lock() -> MutexGuard<'static, Constraints> {
        vm().constraints.lock()
    }

    /// See `snapshot.rs`.
    pub(crate) fn leave_no_table_empty(&mut self) {
        self.by_name.reserve(1);
        self.by_name.values_mut().for_each(|it| _ = (it.party_of.reserve(1), it.agreed.reserve(1)));
    }

    /// The only class that `loader` may give for `name`, if constraints have settled that.
    pub(crate) fn expected(&self, loader: &Loader, name: &[u8]) -> Option<&'static Class> {
        let parties = self.by_name.get(name)?;
        Some(parties.agreed.get(parties.party_of.get(&address(loader))?)?.0)
    }

    pub(super) fn note_loaded(&mut self, loader: &Loader, class: &'static Class) {
        if let Some(parties) = self.by_name.get_mut(&**class.name())
            && let Some(&party) = parties.party_of.get(&address(loader))
        {
            parties.agreed.insert(party, (class, class.group));
        }
    }

    /// Returns false if the two already disagree.
    fn add(&mut self, name: &Name, loaders: [&Loader; 2]) -> bool {
        let [first, second] = loaders.map(|loader| loader.find(name).or_else(|| self.expected(loader, name)));
        if let (Some(first), Some(second)) = (first, second)
            && (first != second || loaders.iter().all(|loader| loader.find(name).is_some()))
        {
            return first == second;
        }
        let parties = self.by_name.entry(name.to_vec().into()).or_default();
        let party = match loaders.map(|loader| parties.party_of.get(&address(loader)).copied()) {
            [Some(kept), Some(merged)] if kept != merged => {
                parties.party_of.values_mut().filter(|party| **party == merged).for_each(|party| *party = kept);
                parties.agreed.remove(&merged);
                kept
            }
            [Some(party), _] | [_, Some(party)] => party,
            [None, None] => {
                self.last_party += 1;
                self.last_party
            }
        };
        parties.party_of.extend(loaders.map(|loader| (address(loader), party)));
        parties.agreed.extend(first.or(second).map(|class| (party, (class, class.group))));
        true
    }

    pub(super) fn forget(&mut self, loaders: &[&Loader], groups: &FxHashSet<GroupId>) {
        let dead: FxHashSet<_> = loaders.iter().map(|loader| address(loader)).collect();
        self.by_name.retain(|_, parties| {
            parties.party_of.retain(|loader, _| !dead.contains(loader));
            let alive: FxHashSet<_> = parties.party_of.values().collect();
            parties.agreed.retain(|party, (_, group)| alive.contains(party) && !groups.contains(group));
            !alive.is_empty()
        });
    }
}

/// The classes in a field or method descriptor that loaders could disagree on.
pub(crate) fn constrained_names(member: &Name) -> impl Iterator<Item = &Name> {
    let is_method = member.starts_with(b"(");
    let parameters = is_method.then(|| descriptor::parameters(member)).into_iter().flatten();
    let types = parameters.chain([if is_method { descriptor::result(member) } else { member }]);
    types.filter_map(descriptor::class_name).filter(|&name| element_name(name).is_some_and(|it| !is_reserved_name(it)))
}

/// The class itself, or for an array its innermost element unless that is primitive.
fn element_name(class: &Name) -> Option<&Name> {
    match descriptor::dimensions(class) {
        0 => Some(class),
        dimensions => descriptor::class_name(&class[dimensions..]),
    }
}

impl Loader {
    /// Makes two loaders agree on each class in a field or method descriptor, or names one on which they cannot.
    pub(crate) fn constrain<'a>(&self, other: &Loader, descriptor: &'a Name) -> Result<(), &'a Name> {
        if self == other {
            return Ok(());
        }
        let disagree = |element| !Constraints::lock().add(element, [self, other]);
        constrained_names(descriptor).find(|name| element_name(name).is_some_and(disagree)).map_or(Ok(()), Err)
    }

    #[cold]
    pub(crate) fn throw_unexpected_class(&self, thread: &Thread, expected: &Class, is_interface: bool) -> Thrown {
        let kind = if is_interface { "interface" } else { "class" };
        let message = format_args!(
            "loader constraint violation: loader {self} wants to load {kind} {expected}. A different {} with the same \
             name was previously loaded by {}. ({})",
            expected.external_kind(),
            expected.loader(),
            expected.describe_place_and_parent(),
        );
        thread.throw(error::LINKAGE, message)
    }
}
