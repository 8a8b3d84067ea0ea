//! The versions of a class that an agent has redefined.
//!
//! A class keeps the file that it was defined with, its layout and its *original* methods, which tables, call sites and
//! reflection go on naming. A redefinition adds a class file, and a new [`Method`] for each method whose code it
//! changes. The one that this replaces is *obsolete*: a call of it runs the new one. A method whose code stays the same
//! keeps its profile, its compiled code and its kernel.
//!
//! Each redefinition has a root group, and so is freed as a class is. Its class keeps it while it is the latest or has
//! code that calls run; frames, compiled code and stack traces keep it as they keep a class.

use std::ops::Deref;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Acquire;

use classfile::{Annotations, ClassFile, ConstantPool, MethodBody};
use parking_lot::Mutex;

use super::Class;
use crate::resolve::PoolCache;
use crate::{Field, GroupId, Handle, Method, ObjRef, Retained, Thread, Unloadable};

/// A declared class with one of its class files. Whatever the versions share is the class's to answer.
#[derive(Clone, Copy)]
pub struct Version {
    pub class: &'static Class,
    pub(super) redefinition: Option<&'static Redefinition>,
}

pub struct Redefinition {
    /// With its fields. Its annotations name `reflected_pool`.
    pub(super) file: ClassFile,
    /// The original pool, and after it what the annotations of this and earlier versions need. The library parses
    /// annotations long after it has been given their bytes, so an index must keep its meaning.
    pub(super) reflected_pool: ConstantPool,
    pub(super) resolved: PoolCache,
    /// Each method's place in `file`, by its index.
    pub(super) places: Box<[u16]>,
    pub(super) group: GroupId,
    /// An object that keeps the group alive, as a mirror does.
    pub(super) keeper: Handle,
    /// The methods whose code it changed.
    pub(super) methods: OnceLock<Box<[Method]>>,
    /// Empty unless it is the latest.
    pub(super) in_use: Mutex<Vec<Handle>>,
    /// What calls run, by the method's index. They are valid only while this is the latest.
    pub(super) current: OnceLock<Box<[&'static Method]>>,
    pub(super) footprint: usize,
}

impl Unloadable for Redefinition {
    fn root_group(&self) -> GroupId {
        self.group
    }
}

impl Class {
    /// The newest version of a declared class. [`Version::retain`] it before the next poll.
    pub fn latest(&'static self) -> Version {
        // SAFETY: a class keeps its latest redefinition alive.
        Version { class: self, redefinition: unsafe { self.redefinition.load(Acquire).as_ref() } }
    }

    /// The pool that annotations of any version name. It is good until the next poll.
    pub fn reflected_pool(&'static self) -> &'static ConstantPool {
        self.latest().redefinition.map_or_else(|| self.pool(), |latest| &latest.reflected_pool)
    }
}

/// The version that the class was defined with.
impl From<&'static Class> for Version {
    #[inline]
    fn from(class: &'static Class) -> Version {
        Version { class, redefinition: None }
    }
}

impl Deref for Version {
    type Target = &'static Class;

    #[inline]
    fn deref(&self) -> &&'static Class {
        &self.class
    }
}

impl Version {
    #[inline]
    pub fn is_original(self) -> bool {
        self.redefinition.is_none()
    }

    #[inline]
    pub fn file(self) -> &'static ClassFile {
        self.redefinition.map_or_else(|| self.class.file().expect("only a declared class has versions"), |it| &it.file)
    }

    #[inline]
    pub fn pool(self) -> &'static ConstantPool {
        &self.file().pool
    }

    pub(crate) fn resolved(self) -> &'static PoolCache {
        self.redefinition.map_or(&self.class.resolved, |it| &it.resolved)
    }

    /// The group that holds what its constants resolve to. It keeps the class's alive.
    #[inline]
    pub fn root_group(self) -> GroupId {
        self.redefinition.map_or(self.class.group, |it| it.group)
    }

    /// An object that keeps it alive.
    pub fn keeper(self) -> ObjRef {
        self.redefinition.and_then(|it| it.keeper.get()).unwrap_or_else(|| self.class.object())
    }

    /// Keeps it for as long as the result, provided that the caller keeps the class.
    pub fn retain(self, thread: &Thread) -> Option<Retained<'_, Redefinition>> {
        self.redefinition.map(|redefinition| Retained::new(thread, redefinition))
    }

    /// Where the method with this index is in the version's file.
    #[inline]
    pub fn place_of(self, method_index: u16) -> usize {
        self.redefinition.map_or(method_index, |it| it.places[usize::from(method_index)]).into()
    }

    /// What the version's file says of a method of the class.
    pub fn body_of(self, method: &Method) -> &'static MethodBody {
        self.file().body_of(&self.file().methods[self.place_of(method.index())])
    }

    /// A declared field's annotations. As in `java`, its generic signature stays that of the first version.
    pub fn annotations_of(self, field: Field) -> Option<&'static Annotations> {
        match self.redefinition.and_then(|it| it.file.fields.get(usize::from(field.index))) {
            Some(info) => info.annotations.as_deref(),
            None => self.class.field_annotations(field.index),
        }
    }

    /// What a call of the method with this index runs. This is the latest version.
    pub(crate) fn code_of(self, method_index: u16) -> &'static Method {
        let index = usize::from(method_index);
        self.redefinition.and_then(|it| it.current.get()).map_or(&self.class.methods()[index], |all| all[index])
    }
}
