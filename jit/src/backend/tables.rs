//! The methods, classes and objects that one method's code and metadata name.

use rustc_hash::FxHashMap;
use vm::compiled::{Constants, Symbol, Transcript};
use vm::{Class, GroupId, Method};

use super::symbols::Symbols;
use crate::ir::{ClassRef, Graph, Identity, Kept, MethodRef, ObjectId};

pub struct Tables<'a> {
    pub facts: &'a Transcript,
    pub symbols: Symbols,
    /// What scopes index; the compiled method first.
    pub methods: Vec<&'static Method>,
    /// What removed objects index.
    pub classes: Vec<&'static Class>,
    /// The groups that can be unloaded.
    pub groups: Vec<GroupId>,
    pub trusts_method_tables: bool,
    pub objects: Constants,
    /// For each of those, its number in the facts and a class of the group that keeps it.
    pub origins: Vec<(u32, &'static Class)>,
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

impl<'a> Tables<'a> {
    /// Moves the `used` objects to handles that die with their keepers, and frees the graph's. The thread is
    /// running.
    pub fn new(graph: &Graph, used: &[ObjectId], facts: &'a Transcript) -> Self {
        let (heap, own_group) = (vm::vm().heap, graph.method.class().group);
        let mut tables = Tables {
            facts,
            symbols: Symbols::new(graph, facts),
            origins: Vec::new(),
            methods: Vec::new(),
            classes: Vec::new(),
            groups: Vec::new(),
            trusts_method_tables: false,
            objects: Constants::new(own_group, used.len()),
            object_indices: used.iter().copied().zip(0..).collect(),
            lambda_forms: Vec::new(),
            own_group,
        };
        used.iter().for_each(|&id| tables.add_object(graph.objects[id], graph.keepers[&Kept::Object(id)].0));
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

    fn add_object(&mut self, object: vm::Handle, keeper: &'static Class) {
        self.objects.push(object.get(), keeper.group);
        self.origins.extend(object.get().and_then(|object| self.facts.number_of(object)).map(|it| (it, keeper)));
    }

    /// What the code is to have for the symbol. It may be a stand-in, so nothing may be computed from it.
    pub fn symbol(&mut self, symbol: Symbol) -> i64 {
        match symbol {
            Symbol::ClassId(class, _) | Symbol::Class(class) => self.depend_on(class),
            Symbol::Method(method) => self.depend_on(method.class()),
            _ => {}
        }
        self.symbols.number(symbol, &self.objects, self.facts) as i64
    }

    /// The same for the metadata, which is kept as it is.
    pub fn value_for_this_run(&mut self, symbol: Symbol) -> i64 {
        self.facts.spoil("a frame's state has an address or a class's id");
        self.symbol(symbol)
    }

    pub fn class_index(&mut self, class: ClassRef) -> u32 {
        self.depend_on(class.0);
        index_in(&mut self.classes, class.0)
    }

    pub fn method_index(&mut self, method: MethodRef) -> u32 {
        self.depend_on(method.class());
        index_in(&mut self.methods, method.0)
    }

    pub fn object_index(&self, object: ObjectId) -> u32 {
        self.object_indices[&object]
    }

    /// Adds the groups that the compilation has retained, and a handle for each lambda form. The thread is running.
    pub fn complete(&mut self, graph: &Graph, retained: Vec<GroupId>) {
        for group in retained {
            index_in(&mut self.groups, group);
        }
        for class in std::mem::take(&mut self.lambda_forms) {
            let keeper = graph.keepers.get(&Kept::Class(Identity(class)));
            self.add_object(class.mirror, keeper.map_or(graph.method.class(), |keeper| keeper.0));
        }
    }
}
