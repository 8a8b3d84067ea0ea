//! Loading and checking the supertypes of a class that is being defined (JVMS 5.3.5, steps 3 and 4).

use classfile::descriptor::dotted;
use classfile::version::JAVA_25;
use rustc_hash::FxHashSet;

use super::define::Candidate;
use super::describe::external_name;
use super::{Class, package_of};
use crate::{Name, Result, Thread, Thrown, access, error, vm};

/// The longest chain of supertypes.
const MAX_INHERITANCE_DEPTH: u16 = 2000;

pub(super) struct Supertypes {
    pub super_class: Option<&'static Class>,
    pub interfaces: Box<[&'static Class]>,
    /// The superclass's first; then each interface follows those that it extends.
    pub all_interfaces: Box<[&'static Class]>,
    pub depth: u16,
}

impl Supertypes {
    pub(super) fn load(thread: &Thread, candidate: &Candidate) -> Result<Supertypes> {
        let file = &candidate.file;
        let names = file.interfaces.iter().map(|&index| file.pool.class_name(index));
        let interfaces = names.map(|name| candidate.load_interface(thread, name)).collect::<Result<Box<[_]>>>()?;
        let super_class = file.super_name().map(|name| candidate.load_superclass(thread, name)).transpose()?;
        let supertypes = Supertypes::new(super_class, interfaces);
        if supertypes.depth > MAX_INHERITANCE_DEPTH {
            let limit = format_args!("is past the limit of {MAX_INHERITANCE_DEPTH} levels of inheritance");
            return Err(thread.throw(error::LINKAGE, format_args!("class {} {limit}", candidate.external_name())));
        }
        if let Some(accessor) = super_class.filter(|parent| parent.is_accessor()) {
            candidate.check_may_be_accessor(thread, accessor)?;
        } else if !candidate.traits.trusted {
            for &supertype in super_class.iter().chain(&supertypes.interfaces) {
                candidate.check_permitted(thread, supertype)?;
                candidate.check_access(thread, supertype)?;
            }
        }
        Ok(supertypes)
    }

    pub(super) fn new(super_class: Option<&'static Class>, interfaces: Box<[&'static Class]>) -> Supertypes {
        /// Up to here a search is quicker than a set.
        const FEW: usize = 32;
        let mut all = super_class.map_or(Vec::new(), |parent| parent.all_interfaces.to_vec());
        let mut seen = FxHashSet::default();
        for &interface in interfaces.iter().flat_map(|direct| direct.all_interfaces.iter().chain([direct])) {
            if all.len() > FEW && seen.is_empty() {
                seen.extend(all.iter().map(|interface| interface.id));
            }
            let is_new = if all.len() > FEW { seen.insert(interface.id) } else { !all.contains(&interface) };
            if is_new {
                all.push(interface);
            }
        }
        let depth = super_class.iter().chain(&interfaces).map(|it| it.traits.depth + 1).max().unwrap_or(0);
        Supertypes { super_class, interfaces, all_interfaces: all.into(), depth }
    }
}

impl Candidate {
    pub(super) fn external_name(&self) -> String {
        classfile::mutf8::to_string(&external_name(self.file.name(), self.traits.hidden))
    }

    fn load_supertype(&self, thread: &Thread, name: &Name) -> Result<&'static Class> {
        if let Some(class) = self.loader.find(name) {
            return Ok(class);
        }
        if !self.traits.trusted {
            thread.check_stack()?;
        }
        let waiting = (std::ptr::from_ref(self.loader).addr(), self.file.name().to_vec());
        if thread.awaiting_supertypes.borrow().contains(&waiting) {
            return Err(thread.throw(error::CLASS_CIRCULARITY, self.file.name()));
        }
        thread.awaiting_supertypes.borrow_mut().push(waiting);
        let class = self.loader.load(thread, name);
        thread.awaiting_supertypes.borrow_mut().pop();
        class
    }

    fn load_interface(&self, thread: &Thread, name: &Name) -> Result<&'static Class> {
        let interface = self.load_supertype(thread, name)?;
        if !interface.is_interface() {
            let place = format_args!("{interface} is in {}", interface.module);
            let problem = format_args!("can not implement {interface}, because it is not an interface ({place})");
            return Err(self.throw(thread, error::INCOMPATIBLE_CLASS_CHANGE, problem));
        }
        Ok(interface)
    }

    fn load_superclass(&self, thread: &Thread, name: &Name) -> Result<&'static Class> {
        let parent = self.load_supertype(thread, name)?;
        let problem = if parent.is_interface() {
            format!("has interface {parent} as super class")
        } else if parent.access & access::FINAL != 0 {
            format!("cannot inherit from final class {parent}")
        } else {
            return Ok(parent);
        };
        Err(self.throw(thread, error::INCOMPATIBLE_CLASS_CHANGE, problem))
    }

    #[cold]
    pub(super) fn throw(&self, thread: &Thread, error: &str, problem: impl std::fmt::Display) -> Thrown {
        thread.throw(error, format_args!("class {} {problem}", self.external_name()))
    }

    /// An accessor is exempt from verification and from all access checks, so only the JDK may define one.
    fn check_may_be_accessor(&self, thread: &Thread, parent: &Class) -> Result<()> {
        if self.loader.is_boot() || self.loader.is_for_accessors() {
            return Ok(());
        }
        let problem = format_args!("loaded by {} cannot access jdk/internal/reflect superclass {parent}", self.loader);
        Err(self.throw(thread, error::ILLEGAL_ACCESS, problem))
    }

    fn check_permitted(&self, thread: &Thread, supertype: &Class) -> Result<()> {
        let Some(permitted) = supertype.file().and_then(|file| file.attributes.permitted_subclasses.as_ref()) else {
            return Ok(());
        };
        let is_listed = permitted.iter().any(|&index| supertype.pool().class_name(index) == self.file.name());
        let is_in_reach = self.file.access & access::PUBLIC != 0 || self.is_in_package_of(supertype);
        if self.module == supertype.module && is_in_reach && is_listed {
            return Ok(());
        }
        if vm().host.class_file_version() >= JAVA_25 {
            return Err(thread.throw(error::INCOMPATIBLE_CLASS_CHANGE, self.explain_sealing(supertype, is_in_reach)));
        }
        let relation = match (self.is_interface(), supertype.is_interface()) {
            (_, false) => "inherit from sealed class",
            (true, true) => "extend sealed interface",
            (false, true) => "implement sealed interface",
        };
        Err(self.throw(thread, error::INCOMPATIBLE_CLASS_CHANGE, format_args!("cannot {relation} {supertype}")))
    }

    fn explain_sealing(&self, sealed: &Class, is_in_reach: bool) -> String {
        let (name, loader, other_loader) = (self.external_name(), self.loader, sealed.loader);
        if self.module != sealed.module {
            let [module, other] = [self.module, sealed.module].map(|it| it.name().unwrap_or("unnamed module"));
            format!(
                "Failed same module check: subclass {name} is in module '{module}' with loader {loader}, and sealed \
                 class {sealed} is in module '{other}' with loader {other_loader}"
            )
        } else if !is_in_reach {
            let packages = [package_of(self.file.name()), sealed.package()];
            let [package, other] = packages.map(|it| if it.is_empty() { "unnamed".into() } else { it.to_string() });
            format!(
                "Failed same package check: non-public subclass {name} is in package '{package}' with classloader \
                 {loader}, and sealed class {sealed} is in package '{other}' with classloader {other_loader}"
            )
        } else {
            format!("Failed listed permitted subclass check: class {name} is not a permitted subclass of {sealed}")
        }
    }

    fn check_access(&self, thread: &Thread, supertype: &Class) -> Result<()> {
        if self.is_in_package_of(supertype) {
            return Ok(());
        }
        if supertype.access & access::PUBLIC != 0 {
            if supertype.is_visible_to(self.module) {
                return Ok(());
            }
            let check = if supertype.is_interface() { "superinterface" } else { "superclass access" };
            let reason = supertype.explain_invisibility(&self.external_name(), self.module);
            return Err(thread.throw(error::ILLEGAL_ACCESS, format_args!("{check} check failed: {reason}")));
        }
        let role = match (supertype.is_interface(), supertype.is_concrete()) {
            (true, _) => "superinterface",
            (false, false) => "abstract superclass",
            (false, true) => "superclass",
        };
        let (name, module) = (dotted(self.file.name()), self.module);
        let places = match module == supertype.module {
            true => format!("{name} and {supertype} are in {module}"),
            false => format!("{name} is in {module}; {supertype} is in {}", supertype.module),
        };
        Err(self.throw(thread, error::ILLEGAL_ACCESS, format_args!("cannot access its {role} {supertype} ({places})")))
    }
}
