//! Questions to a `java.lang.Class`.

use std::mem::offset_of;

use vm::{Class, Hints, access, classes, fields};

use super::{Builder, Expansion, Site};
use crate::ir::{Access, BinaryOp, Condition, Identity, Leaf, Location, Op, Reason, Reference, Storage, Type, Value};

extern "C" fn is_primitive(class: &Class) -> u64 {
    class.is_primitive().into()
}

extern "C" fn modifiers(class: &Class) -> u64 {
    class.modifiers().into()
}

extern "C" fn superclass(class: &Class) -> u64 {
    vm::word(class.super_class.filter(|_| !class.is_interface()).map(Class::object))
}

impl Builder<'_> {
    /// `Class` and `Reflection`.
    pub(super) fn on_classes(&mut self, site @ Site { name, arguments, .. }: Site) -> Expansion {
        let Some(&mirror) = arguments.first() else {
            return if name == b"getCallerClass" { self.caller_class() } else { Ok(None) };
        };
        if let Some(answer) = self.as_mirror(mirror).and_then(|class| self.ask(class, name)) {
            return self.gives(answer);
        }
        let result = match name {
            b"cast" => return self.cast_by_mirror(site),
            b"isInstance" => {
                return self.unless_null(arguments[1], |builder| {
                    let class = builder.id_of_mirror(mirror);
                    let fits = builder.is_instance(arguments[1], class);
                    builder.gives(fits)
                });
            }
            b"isAssignableFrom" => {
                let test = self.is_not_null(arguments[1]);
                return self.provided(site, test, |builder| {
                    let ids = [builder.id_of_mirror(arguments[1]), builder.id_of_mirror(mirror)];
                    let fits = builder.op(Op::IsSubtype, Type::I32, &ids);
                    builder.gives(fits)
                });
            }
            b"isInterface" => {
                let class = self.record_of_mirror(mirror);
                let flags = self.load_immutable(Storage::U16, class, offset_of!(Class, access));
                let flag = self.ssa.binary_with(BinaryOp::And, flags, access::INTERFACE.into());
                self.as_boolean(flag)
            }
            b"isArray" => {
                let class = self.record_of_mirror(mirror);
                let element = self.load_immutable(Storage::I64, class, offset_of!(Class, element));
                self.as_boolean(element)
            }
            _ if !site.method.is_native() => return Ok(None),
            b"isPrimitive" => self.ask_at_run_time("is_primitive", is_primitive, Type::I32, mirror),
            b"getModifiers" => self.ask_at_run_time("modifiers", modifiers, Type::I32, mirror),
            b"getSuperclass" => {
                let parent = self.ask_at_run_time("superclass", superclass, Type::Ref, mirror);
                self.ssa.refine_reference(parent, Reference::instance_of(Identity(classes::CLASS.loaded())));
                parent
            }
            _ => return Ok(None),
        };
        self.gives(result)
    }

    /// The answer of a method that depends on the class alone.
    fn ask(&mut self, class: &'static Class, method: &[u8]) -> Option<Value> {
        let answer = match method {
            b"isInterface" => class.is_interface().into(),
            b"isArray" => class.is_array().into(),
            b"isPrimitive" => class.is_primitive().into(),
            b"isHidden" => class.is_hidden().into(),
            b"getModifiers" => class.modifiers(),
            b"getClassAccessFlags" if !class.is_array() => class.access,
            b"getSuperclass" => return Some(self.word_constant(Type::Ref, superclass(class))),
            _ => return None,
        };
        Some(self.ssa.int(answer.into()))
    }

    fn ask_at_run_time(
        &mut self,
        name: &'static str,
        question: extern "C" fn(&Class) -> u64,
        ty: Type,
        mirror: Value,
    ) -> Value {
        let leaf = Leaf { name, address: question as usize, reads: false, writes: None, is_long: false };
        let class = self.record_of_mirror(mirror);
        self.op(Op::CallLeaf(leaf), ty, &[class])
    }

    /// 1 unless the integer is zero.
    pub(super) fn as_boolean(&mut self, integer: Value) -> Value {
        let zero = self.ssa.graph.zero(self.ssa.graph[integer].ty);
        self.op(Op::Compare(Condition::Ne), Type::I32, &[integer, zero])
    }

    /// The class, if the value is a constant `java.lang.Class`.
    pub(super) fn as_mirror(&self, value: Value) -> Option<&'static Class> {
        let class = Class::of_mirror(self.as_object(value).filter(|&object| classes::CLASS.is_instance(object))?);
        self.retain(class);
        Some(class)
    }

    /// The `&Class` of a mirror that is not null.
    pub(super) fn record_of_mirror(&mut self, mirror: Value) -> Value {
        if let Some(&id) = self.mirrored.get(&mirror) {
            return self.op(Op::ClassAddress, Type::I64, &[id]);
        }
        let (location, offset) =
            (Location::Final(crate::ir::holder_id(classes::CLASS.loaded())), fields::CLASS_RECORD.offset().bytes());
        self.op(Op::Load(Access::plain(Storage::I64, location, offset)), Type::I64, &[mirror])
    }

    fn id_of_mirror(&mut self, mirror: Value) -> Value {
        if let Some(class) = self.as_mirror(mirror) {
            return self.class_constant(class);
        }
        if let Some(&id) = self.mirrored.get(&mirror) {
            return id;
        }
        let class = self.record_of_mirror(mirror);
        self.load_immutable(Storage::I32, class, offset_of!(Class, id))
    }

    pub(super) fn mirror_of_class_of(&mut self, object: Value) -> Value {
        if let Some(class) = self.ssa.exact_class(object) {
            return self.object_constant_for(class.0, Some(class.object()));
        }
        let id = self.op(Op::ClassOf, Type::I32, &[object]);
        let class = self.op(Op::ClassAddress, Type::I64, &[id]);
        let handle = self.load_immutable(Storage::I64, class, offset_of!(Class, mirror));
        let mirror = self.load_immutable(Storage::WideRef, handle, 0);
        self.ssa.graph.declared[mirror] = Reference::exactly(Identity(classes::CLASS.loaded()));
        self.mirrored.insert(mirror, id);
        mirror
    }

    /// As `checkcast`, so that the object's class is known afterwards.
    fn cast_by_mirror(&mut self, site: Site) -> Expansion {
        let (Some(class), object) = (self.as_mirror(site.arguments[0]), site.arguments[1]) else { return Ok(None) };
        if self.ssa.is_instance(object, Identity(class)) == Some(true) {
            return self.gives(object);
        }
        if class.is_primitive() || !self.may_guess(Reason::CastCheck) {
            return Ok(None);
        }
        let (is_object, id) = (self.is_not_null(object), self.class_constant(class));
        self.when(is_object, 0.9, |builder| {
            let fits = builder.is_instance(object, id);
            let test = builder.is_not_zero(fits);
            builder.guard(test, Reason::CastCheck)
        })?;
        self.ssa.refine_reference(object, Reference::instance_of(Identity(class)));
        self.gives(object)
    }

    /// The caller is known if the caller-sensitive method is inlined into ordinary code.
    fn caller_class(&mut self) -> Expansion {
        let is_machinery = |class: &Class| {
            let package = class.package();
            class.is_accessor() || package == "java/lang/reflect" || package == "jdk/internal/reflect"
        };
        let caller = self.callers.last().map(|caller| caller.method).filter(|caller| {
            !caller.is_hidden()
                && !caller.hints().contains(Hints::LAMBDA_FORM_COMPILED)
                && !is_machinery(caller.class())
        });
        let Some(caller) = caller else { return Ok(None) };
        let mirror = self.object_constant(Some(caller.class().object()));
        self.gives(mirror)
    }
}
