//! What is kept about classes: the bytes that the VM cannot give back, and which `jmethodID`s are valid.

use std::collections::BTreeMap;
use std::sync::Arc;

use classfile::FieldInfo;
use natives::state::jdk;
use rustc_hash::{FxHashMap, FxHashSet};
use vm::{Class, Field, GroupId, Hints, Method};

/// A `jmethodID`: the address of an original method, as in JNI. The lowest bit stands for any obsolete version of it.
#[derive(Clone, Copy, Default)]
#[repr(transparent)]
pub struct MethodId(pub usize);

impl MethodId {
    const OBSOLETE: usize = 1;

    /// For a frame that runs `method`.
    pub fn running(method: &Method) -> MethodId {
        MethodId(MethodId::of(method).0 | if method.is_obsolete() { MethodId::OBSOLETE } else { 0 })
    }

    pub fn of(method: &Method) -> MethodId {
        MethodId(std::ptr::from_ref(method.original()).addr())
    }

    pub fn is_obsolete(self) -> bool {
        self.0 & MethodId::OBSOLETE != 0
    }
}

#[derive(Default)]
pub struct Classes {
    files: FxHashMap<&'static Class, Files>,
    /// By the address of their first method.
    by_methods: BTreeMap<usize, &'static Class>,
}

#[derive(Clone, Default)]
pub struct Files {
    /// What retransformation starts from, unless that is what the class was defined with.
    pub untransformed: Option<Arc<[u8]>>,
    /// The latest version's, if the VM is debuggable.
    pub latest: Option<Arc<[u8]>>,
}

impl Classes {
    pub fn files(&self, class: &'static Class) -> Files {
        self.files.get(class).cloned().unwrap_or_default()
    }

    pub fn keep(&mut self, class: &'static Class, files: Files) {
        if files.untransformed.is_some() || files.latest.is_some() {
            self.files.insert(class, files);
        }
    }

    /// Spares `method` a search for the class.
    pub fn note_methods(&mut self, class: &'static Class) {
        if let Some(first) = class.methods().first() {
            self.by_methods.insert(MethodId::of(first).0, class);
        }
    }

    /// The original method, unless its class has been unloaded. The thread is running.
    pub fn method(&mut self, id: MethodId) -> Option<&'static Method> {
        let find = |classes: &Classes| {
            let (first, class) = classes.by_methods.range(..=id.0).next_back()?;
            let method = class.methods().get((id.0 - first) / size_of::<Method>())?;
            (MethodId::of(method).0 == id.0 & !MethodId::OBSOLETE).then_some(method)
        };
        find(self).or_else(|| {
            Class::all().into_iter().for_each(|class| self.note_methods(class));
            find(self)
        })
    }

    pub fn forget(&mut self, dead: &FxHashSet<GroupId>) {
        self.files.retain(|class, _| !dead.contains(&class.group));
        self.by_methods.retain(|_, class| !dead.contains(&class.group));
    }
}

/// The class file in the JDK's image that a class was defined with, if it was.
pub fn file_in_image(class: &'static Class) -> Option<Vec<u8>> {
    const POOL_OFFSET: usize = 10;
    let name =
        std::str::from_utf8(class.name()).ok().filter(|_| class.is_trusted() && class.module().name().is_some())?;
    jdk().class_bytes(name).filter(|bytes| bytes[POOL_OFFSET..].starts_with(&class.pool().to_bytes()))
}

/// A class file made from what the VM has kept of the one that a declared class was defined with.
pub fn rebuilt_file(class: &'static Class) -> Vec<u8> {
    let describe = |Field { index, record, .. }| FieldInfo {
        access: record.access,
        name: record.name,
        descriptor: record.descriptor,
        constant_value: record.constant_value,
        signature: record.signature,
        hints: Hints::NONE,
        annotations: class.field_annotations(index).cloned().map(Box::new),
    };
    let fields: Vec<_> = class.fields().filter(|field| !field.record.injected).map(describe).collect();
    vm::Version::from(class).file().to_bytes(&fields)
}
