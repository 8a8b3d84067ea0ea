//! Defining a class from a class file (JVMS 5.3.5).
//!
//! All that can run Java code or collect comes first: loading the supertypes and allocating the mirror. The class is
//! then built and entered in its loader's dictionary in one step, so a failed definition leaves nothing behind.

use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::Ordering::Relaxed;

use bstr::ByteSlice;
use classfile::descriptor::dotted;
use classfile::{ClassFile, MethodBody, MethodInfo, ParseOptions};
use streams::FieldTable;

use super::dispatch::TablePlan;
use super::layout::{self, FieldLayout};
use super::supertypes::Supertypes;
use super::{Class, ClassKind, Methods, Traits, mirror, package_of, subtyping, table};
use crate::loader::{Constraints, is_reserved_name};
use crate::{
    ClassId, GroupId, Loader, LoaderKind, Method, Module, Name, ObjRef, Result, Thread, Thrown, Verification, access,
    error, fields, vm,
};

/// About what a method takes outside the heap, besides its part of the class file.
pub(super) const METHOD_BYTES: usize = size_of::<Method>() + size_of::<MethodInfo>() + size_of::<MethodBody>();

/// A request to define a class.
#[derive(Clone, Copy)]
pub struct Definition<'a> {
    /// They must not change meanwhile: copy them out of a Java array.
    pub bytes: &'a [u8],
    /// The same bytes, if they last for ever and so need no copying.
    pub lasting: Option<&'static [u8]>,
    /// The internal name that the class must have; for a hidden class, the name to give it.
    pub name: Option<&'a Name>,
    /// Where it came from, for `-verbose:class`.
    pub source: Option<&'a str>,
    pub protection_domain: Option<ObjRef>,
    /// Whether the JDK made it, so that it needs no checking. Classes of the boot loader and the image always are.
    pub trusted: bool,
    pub hidden: Option<Hidden>,
}

/// What is particular to a class that no name finds.
#[derive(Clone, Copy, Default)]
pub struct Hidden {
    /// The host of the nest that it joins.
    pub nest_host: Option<&'static Class>,
    /// Whether it lives as long as its loader, not merely while it is reachable.
    pub strong: bool,
    /// Whether its annotations for the VM are believed, whatever its loader.
    pub privileged: bool,
    pub class_data: Option<ObjRef>,
}

impl<'a> Definition<'a> {
    pub fn new(bytes: &'a [u8]) -> Definition<'a> {
        Definition {
            bytes,
            lasting: None,
            name: None,
            source: None,
            protection_domain: None,
            trusted: false,
            hidden: None,
        }
    }
}

enum Outcome {
    Defined(&'static Class),
    AlreadyLoaded(&'static Class),
}

impl Loader {
    /// Defines a class, and does not link it. A hidden class is kept alive by a new local handle of the thread.
    pub fn define(&'static self, thread: &Thread, definition: Definition) -> Result<&'static Class> {
        let from_image = self.kind != LoaderKind::Custom && definition.source.is_some_and(|it| it.starts_with("jrt:/"));
        let definition = Definition { trusted: definition.trusted || self.is_boot() || from_image, ..definition };
        let outcome = match definition.hidden {
            Some(_) => define(thread, self, &definition),
            None => self.exclusively(thread, || define(thread, self, &definition)),
        };
        match outcome? {
            Outcome::Defined(class) => Ok(class),
            Outcome::AlreadyLoaded(class) => Err(throw_duplicate(thread, self, class)),
        }
    }

    pub(crate) fn define_unless_loaded(
        &'static self,
        thread: &Thread,
        definition: Definition,
    ) -> Result<&'static Class> {
        let (Outcome::Defined(class) | Outcome::AlreadyLoaded(class)) = define(thread, self, &definition)?;
        Ok(class)
    }
}

#[cold]
fn throw_duplicate(thread: &Thread, loader: &Loader, class: &Class) -> Thrown {
    let (kind, place) = (class.external_kind(), class.describe_place_and_parent());
    let message = format_args!("loader {loader} attempted duplicate {kind} definition for {class}. ({place})");
    thread.throw(error::LINKAGE, message)
}

/// A class file on its way to being a class.
pub(super) struct Candidate {
    pub file: ClassFile,
    pub loader: &'static Loader,
    pub module: &'static Module,
    pub traits: Traits,
}

fn define(thread: &Thread, loader: &'static Loader, definition: &Definition) -> Result<Outcome> {
    let Some(agent) = vm().agent() else { return define_from(thread, loader, definition, false) };
    let mut outcome = None;
    agent.define(thread, loader, definition, &mut |transformed| {
        let given = transformed.map_or(*definition, |bytes| Definition { bytes, lasting: None, ..*definition });
        Ok(match *outcome.insert(define_from(thread, loader, &given, transformed.is_some())?) {
            Outcome::Defined(class) => Some(class),
            Outcome::AlreadyLoaded(_) => None,
        })
    })?;
    Ok(outcome.expect("the agent has the class defined"))
}

fn define_from(
    thread: &Thread,
    loader: &'static Loader,
    definition: &Definition,
    is_transformed: bool,
) -> Result<Outcome> {
    let mut candidate = Candidate::read(thread, loader, definition, is_transformed)?;
    let supertypes = Supertypes::load(thread, &candidate)?;
    for supertype in supertypes.super_class.iter().chain(&supertypes.interfaces) {
        crate::resolve::check_package_access(thread, loader, definition.protection_domain, supertype)?;
    }
    candidate.inherit_traits(&supertypes);
    let plan = TablePlan::new(thread, &candidate, supertypes.super_class)?;
    let layout = layout::lay_out(&candidate, supertypes.super_class);
    // The boot loader's classes are never refused: the error itself may need some.
    if !loader.is_boot() {
        vm().classes.make_room(thread, candidate.traits.footprint)?;
    }
    let mirror = mirror::allocate(thread, layout.statics)?;
    let id = vm().classes.new_id(thread)?;

    let mut constraints = Constraints::lock();
    if definition.hidden.is_none() {
        let name = candidate.file.name();
        if let Some(loaded) = loader.find(name) {
            vm().classes.release_id(id);
            return Ok(Outcome::AlreadyLoaded(loaded));
        }
        if let Some(expected) = constraints.expected(loader, name) {
            drop(constraints);
            vm().classes.release_id(id);
            return Err(loader.throw_unexpected_class(thread, expected, candidate.is_interface()));
        }
    }
    let is_weak = definition.hidden.is_some_and(|hidden| !hidden.strong);
    let group = if is_weak { vm().heap.new_group() } else { loader.group };
    let class = candidate.build(id, group, supertypes, plan, layout);
    if let Some(mirror) = mirror {
        class.adopt_mirror(thread, mirror);
        fields::CLASS_PROTECTION_DOMAIN.set(thread, mirror, definition.protection_domain);
        fields::CLASS_DATA.set(thread, mirror, definition.hidden.and_then(|hidden| hidden.class_data));
    }
    vm().archive().inspect(|archive| archive.defined(class, definition.bytes));
    match definition.hidden {
        None => loader.enter(&mut constraints, class),
        Some(hidden) => {
            let host = class.nest_host.get_or_init(|| hidden.nest_host.unwrap_or(class));
            host.keep_alive_from(group);
            thread.locals.push(mirror);
        }
    }
    drop(constraints);
    table::log("load", format_args!("{class} source: {}", definition.source.unwrap_or("__JVM_DefineClass__")));
    Ok(Outcome::Defined(class))
}

/// What makes a hidden class's name unique. The class file must not have foreseen it: the verifier would take an
/// ordinary class of that name for this one.
fn hidden_suffix(class_file: &[u8]) -> String {
    let suffix = |number: u64| format!("+{number:#018x}");
    let next = suffix(vm().classes.hidden_count.fetch_add(1, Relaxed) + 1);
    if class_file.contains_str(&next) { suffix(RandomState::new().hash_one(&next)) } else { next }
}

impl Candidate {
    fn read(thread: &Thread, loader: &'static Loader, definition: &Definition, is_transformed: bool) -> Result<Self> {
        let options = &vm().options;
        // As in `java`, the format of what an agent has made is always checked, and the boot loader's is not verified.
        let trusted =
            definition.trusted && options.verification != Verification::All && (loader.is_boot() || !is_transformed);
        let (max_major, preview) = (vm().host.class_file_version(), options.preview || definition.trusted);
        let parse_options =
            ParseOptions { trusted: trusted && !is_transformed, max_major, preview, transforms: options.transforms };
        let file = match definition.lasting {
            Some(bytes) => ClassFile::open(bytes, definition.name, parse_options),
            None => ClassFile::parse_named(definition.bytes, definition.name, parse_options),
        };
        let mut file = file.map_err(|error| thread.throw(error.kind.class_name(), error))?;
        file.simplify_old_code();

        let name = definition.name.unwrap_or(file.name());
        if definition.hidden.is_some() {
            let name = [name, hidden_suffix(definition.bytes).as_bytes()].concat();
            file.pool.rename_class(file.this_class, &name);
        } else if name != file.name() {
            return Err(thread.throw(error::NO_CLASS_DEF, format_args!("{name} (wrong name: {})", file.name())));
        }
        let package = package_of(file.name());
        if is_reserved_name(file.name()) && !loader.is_privileged() {
            return Err(thread.throw(error::SECURITY, format_args!("Prohibited package name: {}", dotted(package))));
        }
        let copied = if definition.lasting.is_some() { 0 } else { definition.bytes.len() };
        let traits = Traits {
            hidden: definition.hidden.is_some(),
            trusted,
            privileged: loader.is_privileged() || definition.hidden.is_some_and(|hidden| hidden.privileged),
            is_accessor: loader.is_boot() && file.name() == "jdk/internal/reflect/MagicAccessorImpl",
            footprint: (size_of::<Class>() + copied + file.methods.len() * METHOD_BYTES) as u32,
            ..Traits::default()
        };
        Ok(Candidate { module: loader.module_for(package, definition.trusted), file, loader, traits })
    }

    pub(super) fn is_interface(&self) -> bool {
        self.file.access & access::INTERFACE != 0
    }

    pub(super) fn is_in_package_of(&self, other: &Class) -> bool {
        self.loader == other.loader && package_of(self.file.name()) == other.package()
    }

    fn inherit_traits(&mut self, supertypes: &Supertypes) {
        const EMPTY_BODY: &[u8] = &[0xB1];
        let inherited = supertypes.super_class.map(|parent| parent.traits).unwrap_or_default();
        let (pool, methods) = (&self.file.pool, &self.file.methods);
        let mut instance_methods = methods.iter().filter(|method| method.access & access::STATIC == 0);
        if self.is_interface() {
            self.traits.has_default_methods = instance_methods.any(|method| method.access & access::ABSTRACT == 0);
        } else if vm().options.finalization {
            let finalizer =
                instance_methods.find(|it| pool.utf8(it.name) == "finalize" && pool.utf8(it.descriptor) == "()V");
            self.traits.has_finalizer = finalizer.map_or(inherited.has_finalizer, |finalizer| {
                self.file.body_of(finalizer).code.as_ref().is_none_or(|code| *code.bytecode != *EMPTY_BODY)
            });
        }
        self.traits.is_accessor |= inherited.is_accessor;
        self.traits.depth = supertypes.depth;
    }

    fn build(
        self,
        id: ClassId,
        group: GroupId,
        supertypes: Supertypes,
        plan: TablePlan,
        layout: FieldLayout,
    ) -> &'static Class {
        let has_place = !self.is_interface();
        let Candidate { mut file, loader, module, traits } = self;
        let fields = std::mem::take(&mut file.fields).into_iter().enumerate();
        let field_annotations = fields.filter_map(|(index, field)| Some((index as u16, field.annotations?))).collect();
        let (display, display_index) = subtyping::display_below(supertypes.super_class, id.0, has_place);
        let (method_table, interface_table) = plan.tables(&supertypes);
        let mut class = Class::bare(id, group, ClassKind::Declared, file.name().to_vec(), module);
        class = Class {
            display,
            display_index,
            method_table,
            interface_table,
            instance_size: layout.instance.size(),
            access: file.access,
            super_class: supertypes.super_class,
            interfaces: supertypes.interfaces,
            all_interfaces: supertypes.all_interfaces,
            traits,
            loader,
            fields: FieldTable::pack(&layout.records, vm().options.transforms),
            field_annotations,
            layout: layout.instance,
            file: Some(file),
            ..class
        };
        let class = vm().classes.insert(class);
        class.describe_to_heap();
        class.methods.get_or_init(|| Methods::new(class, plan.keys()));
        plan.apply(class);
        class
    }
}
