//! The methods, classes and objects that one method's code and metadata name.

use rustc_hash::FxHashMap;
use vm::{Class, GroupId, Handle, Method, Thread};

use crate::ir::{ClassRef, Graph, MethodRef, ObjectId};

pub struct Tables {
    /// What scopes index; the compiled method first.
    pub methods: Vec<&'static Method>,
    /// What removed objects index.
    pub classes: Vec<&'static Class>,
    /// The groups that can be unloaded.
    pub groups: Vec<GroupId>,
    pub trusts_method_tables: bool,
    objects: Vec<Handle>,
    object_indices: FxHashMap<ObjectId, u32>,
    /// Lambda forms' classes, which can be unloaded although they have no instances to show that they are in use.
    lambda_forms: Vec<&'static Class>,
    own_group: GroupId,
}

fn index_in<T: PartialEq>(table: &mut Vec<T>, item: T) -> u32 {
    let index = table.iter().position(|other| *other == item).unwrap_or(table.len());
    if index == table.len() {
        table.push(item);
    }
    index as u32
}

impl Tables {
    /// Moves the `used` objects to handles that die with the method's class, and frees the graph's. The thread is
    /// running.
    pub fn new(graph: &Graph, used: &[ObjectId]) -> Tables {
        let (heap, own_group) = (vm::vm().heap, graph.method.class().group);
        let mut tables = Tables {
            methods: Vec::new(),
            classes: Vec::new(),
            groups: Vec::new(),
            trusts_method_tables: false,
            objects: used.iter().map(|&object| heap.new_group_handle(own_group, graph.objects[object].get())).collect(),
            object_indices: used.iter().copied().zip(0..).collect(),
            lambda_forms: Vec::new(),
            own_group,
        };
        graph.objects.values().for_each(|&handle| heap.free_global(handle));
        tables.method_index(graph.method);
        graph.inlined.iter().for_each(|method| tables.depend_on(method.class()));
        tables
    }

    /// The code must go when the class is unloaded.
    pub fn depend_on(&mut self, class: &'static Class) {
        if class.group != GroupId::PERMANENT {
            index_in(&mut self.groups, class.group);
            if class.is_hidden() && class.loader().is_boot() && class.group != self.own_group {
                index_in(&mut self.lambda_forms, class);
            }
        }
    }

    pub fn class_id(&mut self, class: ClassRef) -> u32 {
        self.depend_on(class.0);
        class.id.0
    }

    pub fn class_index(&mut self, class: ClassRef) -> u32 {
        self.depend_on(class.0);
        index_in(&mut self.classes, class.0)
    }

    pub fn method_address(&mut self, method: MethodRef) -> usize {
        self.depend_on(method.class());
        std::ptr::from_ref(method.0).addr()
    }

    pub fn method_index(&mut self, method: MethodRef) -> u32 {
        self.depend_on(method.class());
        index_in(&mut self.methods, method.0)
    }

    pub fn object_index(&self, object: ObjectId) -> u32 {
        self.object_indices[&object]
    }

    pub fn object_slot(&self, object: ObjectId) -> usize {
        self.objects[self.object_index(object) as usize].slot_address()
    }

    /// Hands over the handles, with one more for each class that the code must keep. The thread is running.
    pub fn take_objects(&mut self, thread: &Thread) -> Box<[Handle]> {
        for group in thread.compiled.kept_groups() {
            index_in(&mut self.groups, group);
        }
        let keep = |class: &Class| vm::vm().heap.new_group_handle(self.own_group, class.mirror.get());
        self.objects.drain(..).chain(self.lambda_forms.drain(..).map(keep)).collect()
    }

    /// For code that is not installed. The thread is running.
    pub fn free_objects(&mut self) {
        self.objects.drain(..).for_each(|handle| vm::vm().heap.free_group_handle(self.own_group, handle));
    }
}
