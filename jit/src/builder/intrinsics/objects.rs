//! What any object has, and threads and references.

use heap::header;
use vm::compiled::abi;
use vm::{Class, Method, classes, fields};

use super::{Builder, Expansion, Site, Step};
use crate::builder::paths::{Arm, Arms};
use crate::ir::{
    Access, Assumption, Barriers, BinaryOp, Callee, Condition, Fence, Identity, Location, Op, Reference, Storage, Test,
    Type, Value,
};

/// No class has this id. Calls and monitors, where a virtual thread may change carriers, write every field.
const THREAD_FIELD: Location = Location::Field(1);

impl Builder<'_> {
    /// `Object`, `System`, `Thread` and `Reference`.
    pub(super) fn on_objects(&mut self, site @ Site { method, name, arguments }: Site) -> Expansion {
        let result = match name {
            b"reachabilityFence" => {
                self.op(Op::KeepAlive, Type::Void, arguments);
                return self.gives_nothing();
            }
            // The loop around it waits for another thread's write, even to a plain field.
            b"onSpinWait" => {
                self.op(Op::Fence(Fence::Compiler), Type::Void, &[]);
                return self.gives_nothing();
            }
            _ if method.is_object_constructor() => return self.construct_object(site),
            _ if !method.is_native() => return Ok(None),
            b"getClass" => self.mirror_of_class_of(arguments[0]),
            b"hashCode" | b"identityHashCode" => return self.unless_null(arguments[0], |it| it.identity_hash(site)),
            b"clone" => return self.clone_object(site),
            b"arraycopy" => return self.array_copy(site),
            b"currentThread" => self.thread_object(abi::CURRENT_OBJECT),
            b"currentCarrierThread" => self.thread_object(abi::THREAD_OBJECT),
            b"scopedValueCache" => {
                let cache = self.thread_root(abi::SCOPED_VALUE_CACHE);
                self.declare(cache, method.class(), classfile::descriptor::result(method.descriptor()));
                cache
            }
            b"setCurrentThread" => return self.set_thread_root(abi::CURRENT_OBJECT, arguments[1]),
            b"setScopedValueCache" => return self.set_thread_root(abi::SCOPED_VALUE_CACHE, arguments[0]),
            _ if name.starts_with(b"notifyJvmti") => return self.gives_nothing(),
            b"refersTo0" => {
                let referent = self.load_anything(Storage::Ref, arguments[0], fields::REFERENT.offset().bytes());
                self.op(Op::Compare(Condition::Eq), Type::I32, &[referent, arguments[1]])
            }
            _ => return Ok(None),
        };
        self.gives(result)
    }

    fn thread_object(&mut self, offset: usize) -> Value {
        let object = self.thread_root(offset);
        self.ssa.graph.declared[object] = Reference::instance_of(Identity(classes::THREAD.loaded()));
        object
    }

    fn thread_root(&mut self, offset: usize) -> Value {
        let thread = self.op(Op::CurrentThread, Type::I64, &[]);
        self.op(Op::Load(Access::plain(Storage::WideRef, THREAD_FIELD, offset)), Type::Ref, &[thread])
    }

    fn set_thread_root(&mut self, offset: usize, value: Value) -> Expansion {
        let (thread, access) =
            (self.op(Op::CurrentThread, Type::I64, &[]), Access::plain(Storage::WideRef, THREAD_FIELD, offset));
        self.op(Op::Store(access, Barriers::NONE), Type::Void, &[thread, value]);
        self.gives_nothing()
    }

    /// `Object`'s constructor has work to do only for a class with a finalizer, and that is the interpreter's.
    fn construct_object(&mut self, Site { method, arguments, .. }: Site) -> Expansion {
        let receiver = self.ssa.reference(arguments[0]);
        match receiver.class.filter(|class| !class.is_interface() && !class.has_finalizer()) {
            Some(_) if receiver.exact => {}
            Some(class) if vm::compiled::Assumption::NoFinalizer(class.0).holds() => {
                self.assume(Assumption::NoFinalizer(class))
            }
            _ => return self.call_out(Callee::Direct(Identity(method)), method, arguments).map(Some),
        }
        self.gives_nothing()
    }

    /// A load that the optimizer leaves where it is.
    pub(super) fn load_anything(&mut self, storage: Storage, object: Value, offset: usize) -> Value {
        self.op(Op::Load(Access::plain(storage, Location::Any, offset)), storage.ty(), &[object])
    }

    /// Before a dispatch of `hashCode`, adds the arm for a receiver that has `Object`'s method and a hash already.
    pub(in crate::builder) fn try_identity_hash(
        &mut self,
        method: &'static Method,
        receiver: Value,
        arms: &mut Arms,
    ) -> Step {
        let is_hash_code = classes::OBJECT.is(method.class()) && method.name() == "hashCode";
        let Some(slot) = method.table_index().filter(|_| is_hash_code && self.request.use_profile) else {
            return Ok(());
        };
        // Few of the objects that have a method of their own have a hash in their header.
        let hash = self.hash_in_header(receiver);
        let is_assigned = self.is_not_zero(hash);
        let Ok(unassigned) = self.fork_off(is_assigned, 0.3) else { return Ok(()) };
        let id = self.op(Op::ClassOf, Type::I32, &[receiver]);
        let class = self.op(Op::ClassAddress, Type::I64, &[id]);
        let table = self.load_immutable(Storage::I64, class, Class::METHOD_TABLE_OFFSET);
        let selected = self.load_anything(Storage::I64, table, slot as usize * size_of::<&Method>());
        let is_inherited = Test::new(Condition::Eq, selected, self.method_constant(method));
        let [inherited, overridden] = self.fork(is_inherited, 0.9);
        arms.extend(inherited.map(|arm| Arm { value: Some(hash), ..arm }));
        self.join(&unassigned.into_iter().chain(overridden).collect::<Arms>()).map(drop)
    }

    /// Zero if the object has none yet.
    fn hash_in_header(&mut self, object: Value) -> Value {
        let word = self.load_anything(Storage::I64, object, 0);
        let shifted = self.ssa.binary_with(BinaryOp::UnsignedShr, word, header::HASH_SHIFT.into());
        let low_half = self.ssa.cast(shifted, Type::I32);
        self.ssa.binary_with(BinaryOp::And, low_half, header::HASH_MASK as i64)
    }

    fn identity_hash(&mut self, site: Site) -> Expansion {
        let hash = self.hash_in_header(site.arguments[0]);
        let is_assigned = self.is_not_zero(hash);
        self.or_call(site, is_assigned, |builder| builder.gives(hash))
    }
}
