//! The heap as a graph, in the specification's terms. The world is stopped.

use std::ops::ControlFlow;

use rustc_hash::{FxHashMap, FxHashSet};
use vm::{Class, Field, GroupId, JavaFrame, ObjRef, ReferenceArray, Stopped, Thread, Type, classes, fields, vm};

use super::entry::class_of;

/// A `jvmtiHeapReferenceKind`.
pub mod kind {
    pub const CLASS: u64 = 1;
    pub const FIELD: u64 = 2;
    pub const ELEMENT: u64 = 3;
    pub const LOADER: u64 = 4;
    pub const SIGNERS: u64 = 5;
    pub const PROTECTION_DOMAIN: u64 = 6;
    pub const INTERFACE: u64 = 7;
    pub const STATIC_FIELD: u64 = 8;
    pub const SUPERCLASS: u64 = 10;
    pub const SYSTEM_CLASS: u64 = 22;
    pub const STACK_LOCAL: u64 = 24;
    pub const THREAD: u64 = 26;
    pub const OTHER_ROOT: u64 = 27;
}

#[derive(Clone, Copy)]
pub struct Reference {
    pub kind: u64,
    /// For a field or an element.
    pub index: Option<i32>,
    /// None for a root.
    pub from: Option<ObjRef>,
    pub to: ObjRef,
    /// For a root in a frame: the thread, the frame's depth, and the frame.
    pub frame: Option<(ObjRef, usize, JavaFrame)>,
}

type Fields = std::rc::Rc<[(i32, Field)]>;

pub struct Graph<'a> {
    stopped: &'a Stopped,
    thread: &'a Thread,
    /// By class, and whether they are the static ones.
    fields: FxHashMap<(&'static Class, bool), Fields>,
}

/// What keeps a version of a class alive is the VM's own, and stands for no class.
fn is_shown(object: ObjRef) -> bool {
    !classes::CLASS.is_instance(object) || class_of(object).is_ok()
}

impl<'a> Graph<'a> {
    pub fn new(stopped: &'a Stopped, thread: &'a Thread) -> Graph<'a> {
        Graph { stopped, thread, fields: FxHashMap::default() }
    }

    /// The fields in an object, each with its index: those of interfaces are counted first, then from `Object` down.
    pub fn fields_in(&mut self, object: ObjRef) -> Vec<(i32, Field)> {
        let mut of = |class: &'static Class, are_static: bool| {
            let declared = |class: &'static Class| class.fields().filter(|field| !field.record.injected);
            let number = || {
                let first = class.all_interfaces.iter().flat_map(|it| declared(it)).count() as i32;
                let all = (first..).zip(Vec::from_iter(class.ancestors()).into_iter().rev().flat_map(declared));
                all.filter(|(_, it)| it.is_static() == are_static && (!are_static || it.class == class)).collect()
            };
            self.fields.entry((class, are_static)).or_insert_with(number).clone()
        };
        let statics = class_of(object).map(|class| of(class, true)).unwrap_or_default();
        [&*of(Class::of(object), false), &*statics].concat()
    }

    fn roots(&self) -> Vec<Reference> {
        let root = |kind| move |to| Reference { kind, index: None, from: None, to, frame: None };
        let permanent = Class::all().into_iter().filter(|class| class.group == GroupId::PERMANENT);
        let named = permanent.filter_map(|class| class.mirror.get()).map(root(kind::SYSTEM_CLASS));
        let threads = self.stopped.threads().iter().filter_map(|thread| thread.object()).map(root(kind::THREAD));
        let (mut named, mut others) = (Vec::from_iter(named.chain(threads)), vm().heap.handled_objects());
        for thread in self.stopped.threads() {
            let frames: Vec<_> = thread.frames().collect();
            for (object, depth) in self.stopped.references_of(thread) {
                match thread.object().zip(depth).map(|(thread, depth)| (thread, depth, frames[depth])) {
                    None => others.push(object),
                    frame => named.push(Reference { frame, ..root(kind::STACK_LOCAL)(object) }),
                }
            }
        }
        let mut seen: FxHashSet<_> = named.iter().map(|root| root.to.address()).collect();
        let others = others.into_iter().filter(|object| seen.insert(object.address()));
        named.into_iter().chain(others.map(root(kind::OTHER_ROOT))).collect()
    }

    fn references_from(&mut self, object: ObjRef) -> Vec<Reference> {
        let (class, mut all) = (Class::of(object), Vec::new());
        let mut add = |kind, index, to: Option<ObjRef>| {
            all.extend(to.map(|to| Reference { kind, index, from: Some(object), to, frame: None }))
        };
        match class_of(object) {
            Ok(mirrored) => {
                add(
                    kind::SUPERCLASS,
                    None,
                    mirrored.super_class.filter(|it| it.super_class.is_some()).map(Class::object),
                );
                add(kind::LOADER, None, mirrored.loader().object());
                add(kind::SIGNERS, None, fields::CLASS_SIGNERS.get(object));
                add(kind::PROTECTION_DOMAIN, None, fields::CLASS_PROTECTION_DOMAIN.get(object));
                mirrored.interfaces.iter().for_each(|interface| add(kind::INTERFACE, None, Some(interface.object())));
            }
            Err(_) => add(kind::CLASS, None, Some(class.object())),
        }
        if class.element_type() == Some(Type::Reference) {
            (0..)
                .zip(ReferenceArray::of(object).iter())
                .for_each(|(index, element)| add(kind::ELEMENT, Some(index), element));
        }
        for (index, field) in self.fields_in(object).into_iter().filter(|it| it.1.value_type() == Type::Reference) {
            // SAFETY: the field holds a reference.
            let to = unsafe { ObjRef::from_word(field.load(self.thread, object)) };
            add(if field.is_static() { kind::STATIC_FIELD } else { kind::FIELD }, Some(index), to);
        }
        all
    }

    /// Shows `visit` each reference from `start`, or from the roots. It says whether to go on from the target, and if so
    /// `arrive` is shown that object, the first time.
    pub fn walk<W>(
        &mut self,
        start: Option<ObjRef>,
        walker: &mut W,
        visit: impl Fn(&mut W, Reference) -> ControlFlow<(), bool>,
        arrive: impl Fn(&mut W, &mut Graph, ObjRef) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let (mut pending, mut seen) = (Vec::from_iter(start), FxHashSet::from_iter(start.map(ObjRef::address)));
        let mut references = if start.is_none() { self.roots() } else { Vec::new() };
        loop {
            for reference in references.into_iter().filter(|reference| is_shown(reference.to)) {
                if visit(walker, reference)? && seen.insert(reference.to.address()) {
                    pending.push(reference.to);
                }
            }
            let Some(object) = pending.pop() else { return ControlFlow::Continue(()) };
            arrive(walker, self, object)?;
            references = self.references_from(object);
        }
    }
}
