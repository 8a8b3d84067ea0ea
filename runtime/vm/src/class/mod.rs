//! Classes at run time.
//!
//! A class is *defined* (`define`, `arrays`): given a layout, its tables and a mirror. It is *linked* (`linking`):
//! verified and entered in the hierarchy that the compiler speculates on. It is *initialized* (`initialization`).
//! When its root group dies it is freed (`table`). An agent may give it other code (`redefine`, `version`).

mod arrays;
mod define;
mod describe;
mod dispatch;
mod fields;
mod initialization;
mod layout;
mod linking;
mod methods;
mod mirror;
mod redefine;
mod subtyping;
mod supertypes;
mod table;
mod version;

use std::sync::OnceLock;
use std::sync::atomic::{AtomicPtr, AtomicU8, AtomicU64, Ordering::Acquire};

use bstr::ByteSlice;
use classfile::{Annotations, ClassFile, ConstantPool};
pub use define::{Definition, Hidden};
use dispatch::MethodTable;
pub(crate) use layout::injected_field;
use methods::Methods;
use parking_lot::Mutex;
pub use redefine::{NewVersion, Refusal};
use streams::FieldTable;
use subtyping::InterfaceTable;
pub use subtyping::{DISPLAY_LENGTH, InterfaceSlot};
pub use table::CLASS_TABLE_ENTRY_BYTES;
pub(crate) use table::{BY_ID, ClassTable};
pub use version::{Redefinition, Version};

use crate::once_box::OnceBox;
use crate::resolve::PoolCache;
use crate::{ClassId, GroupId, Handle, Loader, Module, Name, Type, access};

/// A class, an interface, an array class or a primitive type. Compiled code reads the public fields.
#[repr(C)]
pub struct Class {
    /// The ids of the class's ancestors by depth, itself included if it has a `display_index`; zero beyond.
    pub display: [u32; DISPLAY_LENGTH],
    pub(crate) interface_table: InterfaceTable,
    pub(crate) method_table: MethodTable,
    /// For an array class, the class of its elements.
    pub element: Option<&'static Class>,
    /// The `java.lang.Class`.
    pub mirror: Handle,
    pub id: ClassId,
    /// In bytes, header included.
    pub instance_size: u32,
    /// Where subtypes' displays hold this class. An interface, an array of one and a very deep class have no place.
    pub display_index: Option<u8>,
    /// For an array class, log2 of an element's size.
    pub element_shift: u8,
    /// A [`ClassState`].
    pub state: AtomicU8,
    pub kind: ClassKind,
    /// The flags in the class file.
    pub access: u16,
    pub super_class: Option<&'static Class>,
    /// The direct superinterfaces.
    pub interfaces: Box<[&'static Class]>,
    /// Every superinterface, however inherited.
    pub all_interfaces: Box<[&'static Class]>,
    pub group: GroupId,
    /// What the [`Archive`](crate::Archive) knows it by, in any run; or zero.
    pub fingerprint: AtomicU64,
    traits: Traits,
    name: Box<[u8]>,
    loader: &'static Loader,
    module: &'static Module,
    /// Without its fields, which are kept as a stream.
    file: Option<ClassFile>,
    fields: FieldTable,
    field_index: OnceBox<fields::FieldIndex>,
    field_annotations: Box<[(u16, Box<Annotations>)]>,
    layout: layout::InstanceLayout,
    methods: OnceLock<Methods>,
    array_class: OnceLock<&'static Class>,
    modifiers: OnceLock<u16>,
    pub(crate) nest_host: OnceLock<&'static Class>,
    /// The linked classes and interfaces that name this one as a direct supertype.
    subclasses: Mutex<Vec<&'static Class>>,
    initialization: Mutex<initialization::Progress>,
    pub(crate) resolved: PoolCache,
    /// The latest, or null.
    redefinition: AtomicPtr<Redefinition>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClassKind {
    /// Defined by a class file.
    Declared,
    /// An array of this type.
    Array(Type),
    Primitive(Type),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u8)]
pub enum ClassState {
    Loaded,
    Linked,
    Initializing,
    Failed,
    Initialized,
}

#[derive(Clone, Copy, Default)]
struct Traits {
    hidden: bool,
    /// It comes from the JDK, so it is not verified.
    trusted: bool,
    /// Its annotations for the VM are believed.
    privileged: bool,
    has_finalizer: bool,
    /// It is an interface that declares a method with a body and a receiver.
    has_default_methods: bool,
    is_accessor: bool,
    /// The length of its longest chain of supertypes.
    depth: u16,
    /// About how many bytes it takes outside the heap.
    footprint: u32,
}

impl Class {
    /// A class with no supertypes and no members, to be filled in.
    fn bare(id: ClassId, group: GroupId, kind: ClassKind, name: Vec<u8>, module: &'static Module) -> Class {
        Class {
            display: [0; DISPLAY_LENGTH],
            interface_table: InterfaceTable::new(std::iter::empty()),
            method_table: MethodTable::default(),
            element: None,
            mirror: crate::vm().heap.new_group_handle(group, None),
            id,
            instance_size: 0,
            display_index: None,
            element_shift: 0,
            state: AtomicU8::new(ClassState::Loaded as u8),
            kind,
            access: access::PUBLIC | access::ABSTRACT | access::FINAL,
            super_class: None,
            interfaces: Box::default(),
            all_interfaces: Box::default(),
            group,
            fingerprint: AtomicU64::new(0),
            traits: Traits::default(),
            name: name.into(),
            loader: module.loader(),
            module,
            file: None,
            fields: FieldTable::default(),
            field_index: OnceBox::default(),
            field_annotations: Box::default(),
            layout: Default::default(),
            methods: OnceLock::new(),
            array_class: OnceLock::new(),
            modifiers: OnceLock::new(),
            nest_host: OnceLock::new(),
            subclasses: Mutex::default(),
            initialization: Mutex::default(),
            resolved: PoolCache::default(),
            redefinition: AtomicPtr::default(),
        }
    }

    /// The internal name: `java/lang/String`, `[I`, `int`. A hidden class's ends in `+0x` and a number.
    #[inline]
    pub fn name(&self) -> &Name {
        self.name.as_bstr()
    }

    /// The field descriptor for this type.
    pub fn descriptor(&self) -> Vec<u8> {
        match self.kind {
            ClassKind::Declared => [b"L", &*self.name, b";"].concat(),
            ClassKind::Array(_) => self.name.to_vec(),
            ClassKind::Primitive(primitive) => vec![primitive.letter()],
        }
    }

    /// The internal name of the package, empty for the unnamed one.
    pub fn package(&self) -> &Name {
        package_of(&self.innermost_element().name)
    }

    pub fn is_in_package_of(&self, other: &Class) -> bool {
        std::ptr::eq(self.loader, other.loader) && self.package() == other.package()
    }

    /// Whether `module` reads this class's module, and its package is exported to it.
    pub(crate) fn is_visible_to(&self, module: &Module) -> bool {
        module.reads(self.module) && self.module.exports(self.package(), module)
    }

    #[inline]
    pub fn loader(&self) -> &'static Loader {
        self.loader
    }

    /// The class that a descriptor of this one means by `name`, if it is loaded.
    pub(crate) fn find_declared_type(&self, name: &Name) -> Option<&'static Class> {
        // Every loader must leave these to the JDK.
        let is_the_jdks = name.strip_prefix(b"[L").unwrap_or(name).starts_with(b"java/");
        if is_the_jdks { crate::vm().boot_loader } else { self.loader }.find(name)
    }

    pub fn module(&self) -> &'static Module {
        self.module
    }

    /// The class file that a declared class was defined with. Its `fields` are empty: see [`Class::fields`].
    #[inline]
    pub fn file(&self) -> Option<&ClassFile> {
        self.file.as_ref()
    }

    /// The constant pool of that file. A method's code names [`Method::pool`](crate::Method::pool).
    #[inline]
    pub fn pool(&self) -> &ConstantPool {
        &self.file().expect("only a declared class has members").pool
    }

    #[inline]
    pub fn is_interface(&self) -> bool {
        self.access & access::INTERFACE != 0
    }

    #[inline]
    pub fn is_array(&self) -> bool {
        matches!(self.kind, ClassKind::Array(_))
    }

    pub fn is_primitive(&self) -> bool {
        matches!(self.kind, ClassKind::Primitive(_))
    }

    /// Whether it is the class of some objects.
    pub fn is_concrete(&self) -> bool {
        self.access & (access::INTERFACE | access::ABSTRACT) == 0
    }

    /// Whether no other class can be a subtype.
    pub fn is_leaf(&self) -> bool {
        self.innermost_element().access & access::FINAL != 0
    }

    pub fn is_hidden(&self) -> bool {
        self.traits.hidden
    }

    pub fn is_trusted(&self) -> bool {
        self.traits.trusted
    }

    pub fn is_privileged(&self) -> bool {
        self.traits.privileged
    }

    /// Whether the JDK's reflection generated it, to reach any member. It is neither verified nor checked for access.
    pub fn is_accessor(&self) -> bool {
        self.traits.is_accessor
    }

    pub fn is_record(&self) -> bool {
        self.file().is_some_and(|file| file.attributes.record_components.is_some())
            && self.access & access::FINAL != 0
            && self.super_class.is_some_and(|parent| parent.name() == "java/lang/Record")
    }

    #[inline]
    pub fn has_finalizer(&self) -> bool {
        self.traits.has_finalizer
    }

    /// The type of a variable of this class.
    pub fn value_type(&self) -> Type {
        match self.kind {
            ClassKind::Primitive(primitive) => primitive,
            _ => Type::Reference,
        }
    }

    #[inline]
    pub fn element_type(&self) -> Option<Type> {
        match self.kind {
            ClassKind::Array(element) => Some(element),
            _ => None,
        }
    }

    /// The class itself, unless it is an array class.
    pub fn innermost_element(&self) -> &Class {
        self.element.map_or(self, Class::innermost_element)
    }

    /// The flags as `Class.getModifiers` gives them.
    pub fn modifiers(&self) -> u16 {
        match (self.element, self.file()) {
            (Some(element), _) => element.modifiers() & access::VISIBILITY | access::ABSTRACT | access::FINAL,
            (None, None) => self.access,
            (None, Some(file)) => *self.modifiers.get_or_init(|| {
                let mut entries = file.attributes.inner_classes.iter().filter(|entry| entry.inner != 0);
                let own = entries.find(|entry| file.pool.class_name(entry.inner) == self.name());
                own.map_or(self.access, |entry| entry.access) & !(access::SUPER | access::MODULE)
            }),
        }
    }

    #[inline]
    pub fn has_reached(&self, state: ClassState) -> bool {
        self.state.load(Acquire) >= state as u8
    }

    #[inline]
    pub fn is_initialized(&self) -> bool {
        self.has_reached(ClassState::Initialized)
    }

    /// The class, then its superclass, and so on.
    pub fn ancestors(&'static self) -> impl Iterator<Item = &'static Class> + Clone {
        std::iter::successors(Some(self), |class| class.super_class)
    }

    /// The linked classes and interfaces that name this one as a direct supertype.
    pub fn subclasses(&self) -> Vec<&'static Class> {
        self.subclasses.lock().clone()
    }
}

pub(crate) fn package_of(class_name: &[u8]) -> &Name {
    class_name[..class_name.rfind_byte(b'/').unwrap_or(0)].as_bstr()
}

impl PartialEq for Class {
    #[inline]
    fn eq(&self, other: &Class) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Class {}

impl std::hash::Hash for Class {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.id.0.hash(state);
    }
}
