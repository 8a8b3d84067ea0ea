//! Linking a class (JVMS 5.4): verification, the loader constraints of overriding, and its entry in the hierarchy.
//!
//! Threads that race to link a class each check it, since the verifier runs loaders' code and so can hold no lock.
//! A failure is not recorded: the next attempt finds it again.

use std::sync::atomic::Ordering::{AcqRel, Release};

use classfile::{ClassFile, Hierarchy, MemberRef, VerifyFailure};

use super::{Class, ClassState};
use crate::loader::constrained_names;
use crate::{Method, Name, Result, Thread, Thrown, Verification, access, compiled, error, vm};

impl Class {
    #[inline]
    pub fn link(&'static self, thread: &Thread) -> Result<()> {
        if self.has_reached(ClassState::Linked) { Ok(()) } else { self.link_slowly(thread) }
    }

    fn direct_supertypes(&self) -> impl Iterator<Item = &'static Class> {
        self.super_class.into_iter().chain(self.interfaces.iter().copied())
    }

    #[inline(never)]
    fn link_slowly(&'static self, thread: &Thread) -> Result<()> {
        if !self.is_trusted() {
            thread.check_stack()?;
        }
        self.direct_supertypes().try_for_each(|supertype| supertype.link(thread))?;
        if !self.is_trusted() && !self.is_accessor() && vm().options.verification != Verification::None {
            self.verify_unless_known(thread)?;
        }
        if !self.loader.is_boot() {
            self.constrain_overriding().map_err(|message| thread.throw(error::LINKAGE, message))?;
            self.constrain_implementing().map_err(|message| thread.throw(error::LINKAGE, message))?;
        }
        self.enter_hierarchy();
        compiled::class_defined(self);
        if self.state.fetch_max(ClassState::Linked as u8, AcqRel) == ClassState::Loaded as u8 {
            vm().agent().inspect(|agent| agent.linked(thread, self));
        }
        Ok(())
    }

    fn verify_unless_known(&'static self, thread: &Thread) -> Result<()> {
        if !vm().archive().map_or(Ok(false), |archive| archive.is_verified(thread, self))? {
            let loaded = self.verify(thread, self.file().expect("only a declared class is ever unlinked"))?;
            vm().archive().inspect(|archive| archive.verified(self, &loaded));
        }
        Ok(())
    }

    /// Returns the classes that it loaded, in order.
    pub(super) fn verify(&'static self, thread: &Thread, file: &ClassFile) -> Result<Vec<&'static Class>> {
        let mut classes = LoadedClasses { thread, current: self, loaded: Vec::new() };
        classfile::verify(file, &mut classes).map(|()| classes.loaded).map_err(|failure| match failure {
            VerifyFailure::Verify(message) => thread.throw(error::VERIFY, message),
            VerifyFailure::ClassFormat(message) => thread.throw(error::CLASS_FORMAT, message),
            VerifyFailure::Hierarchy(thrown) => thrown,
        })
    }

    fn enter_hierarchy(&'static self) {
        let mut progress = self.initialization.lock();
        if let Some(overrides) = progress.overrides.take() {
            overrides.iter().for_each(|(_, overridden)| overridden.overridden.store(true, Release));
            self.direct_supertypes().for_each(|supertype| supertype.subclasses.lock().push(self));
        }
    }

    fn constrain_overriding(&'static self) -> std::result::Result<(), String> {
        for &(index, overridden) in self.initialization.lock().overrides.iter().flatten() {
            let (method, holder) = (&self.methods()[usize::from(index)], overridden.class());
            self.loader.constrain(holder.loader, method.descriptor()).map_err(|name| {
                format!(
                    "loader constraint violation for class {self}: when selecting overriding method '{}' the class \
                     loader {} of the selected method's type {self}, and the class loader {} for its super type \
                     {holder} have different Class objects for the type {} used in the signature ({})",
                    method.external_name(),
                    self.loader,
                    holder.loader,
                    classfile::descriptor::dotted(name),
                    self.describe_places_and_parents(holder),
                )
            })?;
        }
        Ok(())
    }

    fn constrain_implementing(&'static self) -> std::result::Result<(), String> {
        let supertypes = || self.ancestors().chain(self.all_interfaces.iter().copied());
        if self.is_interface() || supertypes().all(|it| it.loader == self.loader || it.super_class.is_none()) {
            return Ok(());
        }
        let methods = self.all_interfaces.iter().flat_map(|interface| interface.methods());
        let is_at_stake =
            |it: &&Method| it.table_index().is_some() && constrained_names(it.descriptor()).next().is_some();
        for method in methods.filter(is_at_stake) {
            let Some(selected) = self.peek_select(method) else { continue };
            let (interface, holder) = (method.class(), selected.class());
            interface.loader.constrain(holder.loader, method.descriptor()).map_err(|name| {
                format!(
                    "loader constraint violation in interface itable initialization for class {self}: when selecting \
                     method '{}' the class loader {} for super interface {interface}, and the class loader {} of the \
                     selected method's {}, {holder} have different Class objects for the type {} used in the \
                     signature ({})",
                    method.external_name(),
                    interface.loader,
                    holder.loader,
                    holder.external_kind(),
                    classfile::descriptor::dotted(name),
                    interface.describe_places_and_parents(holder),
                )
            })?;
        }
        Ok(())
    }
}

/// The classes as the verifier of `current` sees them.
struct LoadedClasses<'a> {
    thread: &'a Thread,
    current: &'static Class,
    loaded: Vec<&'static Class>,
}

impl Hierarchy for LoadedClasses<'_> {
    type Class = &'static Class;
    type Error = Thrown;

    fn current(&self) -> &'static Class {
        self.current
    }

    fn load(&mut self, name: &Name) -> Result<&'static Class> {
        self.current.loader.load(self.thread, name).inspect(|&class| self.loaded.push(class))
    }

    fn name(&self, class: &'static Class) -> &Name {
        class.name()
    }

    fn superclass(&self, class: &'static Class) -> Option<&'static Class> {
        class.super_class
    }

    fn is_interface(&self, class: &'static Class) -> bool {
        class.is_interface()
    }

    fn declares_field(&self, name: &Name, descriptor: &Name) -> bool {
        self.current.find_field(name, descriptor).is_some()
    }

    fn is_protected_elsewhere(&self, superclass: &'static Class, member: &MemberRef) -> bool {
        let found = superclass.ancestors().find_map(|class| match member.descriptor.starts_with(b"(") {
            true => Some((class, class.find_method(member.name, member.descriptor)?.access())),
            false => Some((class, class.find_field(member.name, member.descriptor)?.access())),
        });
        found.is_some_and(|(holder, flags)| flags & access::PROTECTED != 0 && !holder.is_in_package_of(self.current))
    }
}
