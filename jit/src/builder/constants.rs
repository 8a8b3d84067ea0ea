//! Constants, and what is known of values from their declarations.
//!
//! A resolved constant never changes, whichever thread resolved it. An object is named by a handle, which pauses
//! update, and its class is retained. A declared type is trusted only if it is a class, which verification and the
//! loaders' constraints enforce.

use classfile::descriptor;
use vm::{Class, GroupId, Name, ObjRef, vm};

use super::instructions::storage_of;
use super::{Builder, Step, routines, type_of};
use crate::ir::{Constant, Identity, Kept, Reference, Type, Value};
use crate::simplify::Range;

impl Builder<'_> {
    pub(super) fn class_constant(&mut self, class: &'static Class) -> Value {
        self.ssa.graph.constant(Constant::Class(Identity(class)))
    }

    pub(super) fn method_constant(&mut self, method: &'static vm::Method) -> Value {
        self.ssa.graph.constant(Constant::Method(Identity(method)))
    }

    /// The innermost class that is running here and can be unloaded, the JDK's lambda forms aside; or else the root's.
    pub(super) fn running_class(&self) -> &'static Class {
        let mut classes = self.activations().map(|activation| activation.method.class());
        let is_mortal = |class: &&Class| class.group != GroupId::PERMANENT && !class.loader().is_boot();
        classes.find(is_mortal).unwrap_or(self.ssa.graph.method.class())
    }

    /// For a class that nothing retained so far keeps alive.
    pub(super) fn retain(&self, class: &'static Class) {
        (self.request.retain)(class);
    }

    /// Notes a use of `kept` that is reached only while `user` is loaded. The root's class keeps what two groups use.
    pub(super) fn keep_with(&mut self, kept: Kept, user: &'static Class) {
        self.retain(user);
        let graph = &mut *self.ssa.graph;
        let keeper = graph.keepers.entry(kept).or_insert(Identity(user));
        if keeper.group != user.group {
            *keeper = Identity(graph.method.class());
        }
    }

    pub(super) fn object_constant(&mut self, object: Option<ObjRef>) -> Value {
        self.object_constant_for(self.running_class(), object)
    }

    pub(super) fn object_constant_for(&mut self, user: &'static Class, object: Option<ObjRef>) -> Value {
        let Some(object) = object else { return self.ssa.null() };
        self.request.facts.number_of(object);
        let graph = &mut *self.ssa.graph;
        let known = graph.objects.iter().find(|(_, handle)| handle.get() == Some(object)).map(|(id, _)| id);
        let id = known.unwrap_or_else(|| graph.objects.push(vm().heap.new_global(Some(object))));
        let value = graph.constant(Constant::Object(id));
        graph.declared[value] = Reference::exactly(Identity(Class::of(object)));
        self.retain(Class::of(object));
        self.keep_with(Kept::Object(id), user);
        value
    }

    /// The object, if the value is a constant one.
    pub(super) fn as_object(&self, value: Value) -> Option<ObjRef> {
        match self.ssa.graph.as_constant(value)? {
            Constant::Object(id) => self.ssa.graph.objects[id].get(),
            _ => None,
        }
    }

    /// The constant in an argument word.
    pub(super) fn word_constant(&mut self, ty: Type, word: u64) -> Value {
        match ty {
            // SAFETY: callers have just read the word from a reference, with no safepoint since.
            Type::Ref => self.object_constant(unsafe { ObjRef::from_word(word) }),
            Type::F32 => self.ssa.graph.constant(Constant::F32(word as u32)),
            Type::F64 => self.ssa.graph.constant(Constant::F64(word)),
            _ => self.ssa.graph.integer(ty, word as i64),
        }
    }

    /// The present method and an index into its constant pool, as leaves take them.
    pub(super) fn site(&mut self, index: u16) -> [Value; 2] {
        [self.method_constant(self.here.method), self.ssa.int(index.into())]
    }

    pub(super) fn load_constant(&mut self, index: u16) -> Step<Value> {
        let class = self.here.method.version();
        let ty = type_of(class.pool().loadable_kind(index).expect("verified code loads a constant"));
        let word = match class.pool().get(index) {
            classfile::Constant::Integer(int) => int as u64,
            classfile::Constant::Long(long) => long as u64,
            classfile::Constant::Float(float) => float.to_bits().into(),
            classfile::Constant::Double(double) => double.to_bits(),
            _ => match self.request.facts.constant_at(class, index) {
                Some(word) => word,
                None => {
                    self.skip_if_never_run()?;
                    return self.call_routine(&routines::CONSTANT, ty, &[]);
                }
            },
        };
        Ok(self.word_constant(ty, word))
    }

    /// The class that `name` means in `user`, if it is loaded. The verifier lets any object pass for an interface.
    pub(super) fn find_class(&self, user: &'static Class, name: &Name) -> Option<&'static Class> {
        let class = self.request.facts.class_named(user, name, |it| !it.innermost_element().is_interface());
        class.inspect(|class| self.retain(class))
    }

    /// Notes that `user` declares the value to be of the type with this descriptor.
    pub(super) fn declare(&mut self, value: Value, user: &'static Class, declared: &Name) {
        match vm::Type::of(declared) {
            vm::Type::Reference => self.declare_reference(value, user, declared),
            vm::Type::Boolean => self.ssa.refine_range(value, Range::BOOLEAN),
            small @ (vm::Type::Byte | vm::Type::Char | vm::Type::Short) => {
                self.ssa.refine_range(value, Range::of_storage(storage_of(small)));
            }
            _ => {}
        }
    }

    pub(super) fn declare_reference(&mut self, value: Value, user: &'static Class, declared: &Name) {
        if self.ssa.graph.is_floating(value) || self.ssa.graph.declared[value].class.is_some() {
            return;
        }
        let name = descriptor::class_name(declared).filter(|&name| name != "java/lang/Object");
        if let Some(class) = name.and_then(|name| self.find_class(user, name)) {
            let reference = Reference::instance_of(Identity(class));
            // The value may be an older one that was stored here, of which this holds only on the present path.
            if self.ssa.graph[self.ssa.block()].nodes.last() == Some(&value) || self.is_at_entry() {
                self.ssa.graph.declared[value] = self.ssa.graph.declared[value].and(reference);
            }
            self.ssa.refine_reference(value, reference);
        }
    }

    fn is_at_entry(&self) -> bool {
        self.here.next_bci == 0 && self.callers.is_empty()
    }
}
