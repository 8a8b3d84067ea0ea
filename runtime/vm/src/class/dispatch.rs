//! Selecting the method that a call runs (JVMS 5.4.5 and 5.4.6).
//!
//! A class's method table starts with its superclass's virtual slots, then has its own, then a run of slots for each
//! superinterface. Virtual slots are filled when the class is defined, interface slots by the first call. A slot
//! whose call must fail stays empty.

use std::mem::offset_of;
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering::*};

use smallvec::SmallVec;

use super::define::Candidate;
use super::subtyping::InterfaceTable;
use super::supertypes::Supertypes;
use super::{Class, InterfaceSlot};
use crate::{Method, Name, Result, Thread, Thrown, access, error, vm};

#[derive(Default)]
#[repr(C)]
pub(crate) struct MethodTable {
    /// The address of `slots`, for compiled code.
    start: usize,
    slots: Box<[AtomicPtr<Method>]>,
    virtual_slots: u32,
    /// For an interface: the length of its run in the table of each class that implements it.
    interface_slots: u32,
}

impl MethodTable {
    fn set(&self, slot: u32, method: &'static Method) {
        let entry = if method.is_abstract() { ptr::null() } else { ptr::from_ref(method) };
        self.slots[slot as usize].store(entry.cast_mut(), Release);
    }
}

/// The tables of a class that adds `new_slots` to its superclass's.
pub(super) fn inherited_tables(supertypes: &Supertypes, new_slots: u32) -> (MethodTable, InterfaceTable) {
    let parent = supertypes.super_class.map(|parent| &parent.method_table);
    let inherited = parent.map_or(&[][..], |table| &table.slots[..table.virtual_slots as usize]);
    let virtual_slots = inherited.len() as u32 + new_slots;
    let mut length = virtual_slots;
    let interface_table = InterfaceTable::new(supertypes.all_interfaces.iter().map(|interface| {
        let first = length;
        length += interface.method_table.interface_slots;
        InterfaceSlot { id: interface.id.0, first }
    }));
    let mut slots = Vec::with_capacity(length as usize);
    slots.extend(inherited.iter().map(|slot| AtomicPtr::new(slot.load(Relaxed))));
    slots.resize_with(length as usize, AtomicPtr::default);
    let slots = slots.into_boxed_slice();
    (MethodTable { start: slots.as_ptr() as usize, slots, virtual_slots, interface_slots: 0 }, interface_table)
}

/// A declared method, by its index, and one that it overrides.
pub(super) type Override = (u16, &'static Method);

/// Where each method of a class will go.
pub(super) struct TablePlan {
    /// Each method's key and slot.
    methods: Vec<(u32, u32)>,
    overrides: Vec<Override>,
    new_slots: u32,
    is_interface: bool,
}

fn is_package_private(flags: u16) -> bool {
    flags & access::VISIBILITY == 0
}

fn is_inherited(flags: u16) -> bool {
    flags & (access::STATIC | access::PRIVATE) == 0
}

impl TablePlan {
    /// Throws if the class overrides a final method.
    pub(super) fn new(thread: &Thread, candidate: &Candidate, parent: Option<&'static Class>) -> Result<TablePlan> {
        let (file, is_interface) = (&candidate.file, candidate.is_interface());
        let first_new = parent.filter(|_| !is_interface).map_or(0, |parent| parent.method_table.virtual_slots);
        let methods = Vec::with_capacity(file.methods.len());
        let mut plan = TablePlan { methods, overrides: Vec::new(), new_slots: 0, is_interface };
        for (index, info) in file.methods.iter().enumerate() {
            let (name, descriptor) = (file.pool.utf8(info.name), file.pool.utf8(info.descriptor));
            let key = Method::key(name, descriptor);
            if !is_inherited(info.access) || name.starts_with(b"<") {
                plan.methods.push((key, Method::NO_SLOT));
                continue;
            }
            let overridden = overridden_methods(candidate, parent, key, name, descriptor);
            if let Some(sealed) = overridden.iter().find(|method| method.access() & access::FINAL != 0) {
                let problem = format_args!("overrides final method {}.{name}{descriptor}", sealed.class());
                return Err(candidate.throw(thread, error::INCOMPATIBLE_CLASS_CHANGE, problem));
            }
            // A method that narrows access has fewer overriders than the one it overrides, so they cannot share.
            let narrows =
                is_package_private(info.access) && overridden.iter().any(|it| !is_package_private(it.access()));
            let slot = match overridden.first().filter(|_| !narrows && !is_interface) {
                Some(shared) => shared.table_index.load(Relaxed),
                None if (info.access | file.access) & access::FINAL != 0 => Method::NO_SLOT,
                None => {
                    plan.new_slots += 1;
                    first_new + plan.new_slots - 1
                }
            };
            plan.methods.push((key, slot));
            if !is_interface {
                plan.overrides.extend(overridden.into_iter().map(|method| (index as u16, method)));
            }
        }
        Ok(plan)
    }

    pub(super) fn tables(&self, supertypes: &Supertypes) -> (MethodTable, InterfaceTable) {
        match self.is_interface {
            true => {
                let slots = supertypes.all_interfaces.iter().map(|it| InterfaceSlot { id: it.id.0, first: 0 });
                (MethodTable { interface_slots: self.new_slots, ..MethodTable::default() }, InterfaceTable::new(slots))
            }
            false => inherited_tables(supertypes, self.new_slots),
        }
    }

    pub(super) fn keys(&self) -> impl ExactSizeIterator<Item = u32> {
        self.methods.iter().map(|&(key, _)| key)
    }

    /// Enters the class's methods in its table.
    pub(super) fn apply(self, class: &'static Class) {
        let methods = class.methods();
        for (method, &(_, slot)) in methods.iter().zip(&self.methods).filter(|(_, it)| it.1 != Method::NO_SLOT) {
            method.table_index.store(slot, Relaxed);
            if !self.is_interface {
                class.method_table.set(slot, method);
            }
        }
        for &(index, overridden) in &self.overrides {
            class.method_table.set(overridden.table_index.load(Relaxed), &methods[usize::from(index)]);
        }
        class.initialization.lock().overrides = Some(self.overrides.into());
    }
}

const TRANSITIVE_VERSION: u16 = 51;
const JDK_17_VERSION: u16 = 61;

/// What a method of `candidate` overrides, nearest first. It also overrides whatever those do.
fn overridden_methods(
    candidate: &Candidate,
    parent: Option<&'static Class>,
    key: u32,
    name: &Name,
    descriptor: &Name,
) -> SmallVec<[&'static Method; 4]> {
    // `java` 17 lets an old class file override only by way of the nearest method that overrides too.
    let is_transitive = candidate.file.major >= TRANSITIVE_VERSION || vm().host.class_file_version() > JDK_17_VERSION;
    let (mut overridden, mut hidden) =
        (SmallVec::<[&'static Method; 4]>::new(), SmallVec::<[&'static Method; 4]>::new());
    for ancestor in parent.into_iter().flat_map(Class::ancestors) {
        let found = ancestor.find_method_by_key(key, name, descriptor);
        let Some(method) = found.filter(|method| is_inherited(method.access())) else { continue };
        let is_open = !is_package_private(method.access());
        let overrides_it = |between: &&Method| is_open || between.class().is_in_package_of(ancestor);
        let (by_overridden, by_hidden) =
            (overridden.iter().copied().find(overrides_it), hidden.iter().copied().find(overrides_it));
        let is_blocked = |hidden: &Method| by_overridden.is_none_or(|it| !it.class().is_subtype_of(hidden.class()));
        let is_reached = is_open || candidate.is_in_package_of(ancestor) || by_overridden.is_some();
        match is_reached && (is_transitive || !by_hidden.is_some_and(is_blocked)) {
            true => overridden.push(method),
            false => hidden.push(method),
        }
    }
    overridden
}

/// Why a call selects no method that can run.
enum Unselectable {
    NotImplemented,
    /// With the abstract method that it selects, if there is one.
    Abstract(Option<&'static Method>),
    NotPublic(&'static Method),
    Conflict(Vec<&'static Method>),
}

impl Class {
    /// The offset of the pointer to the method table, an array of `Option<&Method>`.
    pub const METHOD_TABLE_OFFSET: usize = offset_of!(Class, method_table.start);

    /// The method in a slot of the table. With `None`, call [`Class::select`].
    #[inline(always)]
    pub(crate) fn method_at(&self, slot: u32) -> Option<&'static Method> {
        // SAFETY: an entry is null or a method of this class or a supertype.
        unsafe { self.method_table.slots.get(slot as usize)?.load(Acquire).as_ref() }
    }

    /// Whether some `invokevirtual` on an instance would select an abstract method.
    pub(crate) fn has_empty_virtual_slot(&self) -> bool {
        self.is_concrete() && (0..self.method_table.virtual_slots).any(|slot| self.method_at(slot).is_none())
    }

    /// What a call of `method` on an instance of this class runs, if the table has it.
    #[inline(always)]
    pub fn try_select(&self, method: &'static Method) -> Option<&'static Method> {
        let Some(index) = method.table_index() else { return Some(method) };
        let first = if method.class().is_interface() { self.interface_table.find(method.class().id.0)? } else { 0 };
        self.method_at(first + index)
    }

    /// As [`Class::select`], but `None` where that throws. It needs no thread, so the compiler may call it.
    pub fn peek_select(&'static self, method: &'static Method) -> Option<&'static Method> {
        self.try_select(method).or_else(|| self.select_slowly(method).ok())
    }

    /// What a call of `method` on an instance of this class runs.
    #[inline]
    pub fn select(&'static self, thread: &Thread, method: &'static Method) -> Result<&'static Method> {
        match self.try_select(method) {
            Some(selected) => Ok(selected),
            None => self.select_slowly(method).map_err(|why| self.throw_unselectable(thread, method, why)),
        }
    }

    fn select_slowly(&'static self, method: &'static Method) -> std::result::Result<&'static Method, Unselectable> {
        let (name, descriptor) = (method.name(), method.descriptor());
        let key = Method::key(name, descriptor);
        let mut declared = self.ancestors().filter_map(|class| class.find_method_by_key(key, name, descriptor));
        let nearest = declared.find(|found| is_inherited(found.access()));
        if !method.class().is_interface() {
            return Err(Unselectable::Abstract(nearest.filter(|found| found.is_abstract())));
        }
        let first = self.interface_table.find(method.class().id.0).ok_or(Unselectable::NotImplemented)?;
        let selected = match nearest {
            Some(found) if !found.is_public() => return Err(Unselectable::NotPublic(found)),
            Some(found) if found.is_abstract() => return Err(Unselectable::Abstract(Some(found))),
            Some(found) => found,
            None => {
                let mut defaults = self.maximally_specific_methods(name, descriptor);
                defaults.retain(|found| !found.is_abstract());
                match defaults[..] {
                    [] => return Err(Unselectable::Abstract(None)),
                    [only] => only,
                    _ => return Err(Unselectable::Conflict(defaults)),
                }
            }
        };
        if !self.is_interface() {
            self.method_table.set(first + method.table_index.load(Relaxed), selected);
        }
        Ok(selected)
    }

    /// The superinterfaces' methods of this name and descriptor that no other of them overrides (JVMS 5.4.3.3).
    pub fn maximally_specific_methods(&self, name: &Name, descriptor: &Name) -> Vec<&'static Method> {
        let key = Method::key(name, descriptor);
        let mut found: Vec<&'static Method> = Vec::new();
        // An interface comes after those that it extends.
        for interface in self.all_interfaces.iter().rev() {
            if let Some(method) = interface.find_method_by_key(key, name, descriptor)
                && is_inherited(method.access())
                && !found.iter().any(|below| below.class().is_subtype_of(interface))
            {
                found.push(method);
            }
        }
        found.reverse();
        found
    }

    #[cold]
    fn throw_unselectable(&self, thread: &Thread, method: &Method, why: Unselectable) -> Thrown {
        match why {
            Unselectable::NotImplemented => thread.throw_not_implemented(self, method.class()),
            Unselectable::NotPublic(found) => {
                let name = Method::external_name_of(self, found.name(), found.descriptor());
                thread.throw(error::ILLEGAL_ACCESS, format_args!("'{name}'"))
            }
            Unselectable::Conflict(methods) => {
                let names: Vec<_> = methods.iter().map(|it| format!("{}.{}", it.class().name(), it.name())).collect();
                let message = format_args!("Conflicting default methods: {}", names.join(" "));
                thread.throw(error::INCOMPATIBLE_CLASS_CHANGE, message)
            }
            Unselectable::Abstract(selected) => {
                let (holder, descriptor) = (method.class(), method.descriptor());
                let mut message = format!(
                    "Receiver class {self} does not define or inherit an implementation of the resolved method \
                     '{}{} {}({})' of {} {holder}.",
                    if method.is_abstract() { "abstract " } else { "" },
                    classfile::descriptor::external_name(classfile::descriptor::result(descriptor)),
                    method.name(),
                    classfile::descriptor::external_parameters(descriptor),
                    holder.external_kind(),
                );
                if let Some(selected) = selected.filter(|&selected| selected != method) {
                    message += &format!(" Selected method is 'abstract {}'.", selected.external_name());
                }
                thread.throw(error::ABSTRACT_METHOD, message)
            }
        }
    }
}
