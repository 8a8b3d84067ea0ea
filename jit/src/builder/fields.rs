//! Fields: loads, stores, and the folding of those that never change.
//!
//! A static final is folded only once its class is initialized, and a `@Stable` field only once it is not zero, after
//! which the JDK promises to leave it alone. A volatile load acquires, and a volatile store releases and then fences.

use vm::resolve::FieldUse;
use vm::{Class, ClassState, Field};

use super::instructions::storage_of;
use super::{Builder, Step, finals, routines, value_type};
use crate::ir::{
    Access, Barriers, Condition, Constant, Conversion, Fence, Identity, Inputs, Location, Op, Reason, Storage, Test,
    Type, Value,
};

/// Lets a class's state be read as a field is, though no Java class declares it.
const CLASS_STATE: Location = Location::Field(0);

/// Another thread may clear such a field and free the memory at any safepoint, so each access must read it anew.
fn is_liveness_of_memory(field: &Field) -> bool {
    field.class.name().starts_with(b"jdk/internal/foreign/") && field.name() == "state"
}

pub fn field_access(field: &Field) -> Access {
    let class = crate::ir::holder_id(field.class);
    let is_constant = !field.is_static() && finals::is_fixed_in_instances(field);
    Access {
        storage: storage_of(field.value_type()),
        location: match field.is_referent() || is_liveness_of_memory(field) {
            true => Location::Any,
            false if is_constant => Location::Final(class),
            false => Location::Field(class),
        },
        offset: field.offset() as i32,
        shift: 0,
        ordered: field.is_volatile(),
    }
}

impl Builder<'_> {
    pub(super) fn get_field(&mut self, index: u16, usage: FieldUse) -> Step<Value> {
        let object = (!usage.is_static()).then(|| self.pop());
        let Some(field) = self.request.facts.field_at(self.here.method, index, usage) else {
            let declared = self.here.method.pool().name_and_type(index).1;
            self.skip_if_never_run()?;
            return self.call_routine(&routines::GET_FIELD, value_type(vm::Type::of(declared)), object.as_slice());
        };
        let holder = self.holder(&field, object)?;
        Ok(self.load_field(holder, &field))
    }

    pub(super) fn put_field(&mut self, index: u16, usage: FieldUse) -> Step {
        let value = self.pop();
        let object = (!usage.is_static()).then(|| self.pop());
        let Some(field) = self.request.facts.field_at(self.here.method, index, usage) else {
            self.skip_if_never_run()?;
            self.call_routine(&routines::PREPARE_FIELD, Type::Void, object.as_slice())?;
            let bits = match self.ssa.graph[value].ty {
                Type::F32 => self.op(Op::Convert(Conversion::Bits), Type::I32, &[value]),
                Type::F64 => self.op(Op::Convert(Conversion::Bits), Type::I64, &[value]),
                _ => value,
            };
            let ([method, index], object) = (self.site(index), object.unwrap_or_else(|| self.ssa.null()));
            let arguments = [method, index, self.ssa.int(usage as i32), object, bits];
            self.op(Op::CallLeaf(routines::put_field()), Type::Void, &arguments);
            return Ok(());
        };
        let holder = self.holder(&field, object)?;
        let value = if field.value_type() == vm::Type::Boolean { self.narrow(value, vm::Type::Boolean) } else { value };
        self.store(field_access(&field), &[holder], value);
        if field.is_volatile() {
            self.op(Op::Fence(Fence::Full), Type::Void, &[holder]);
        }
        Ok(())
    }

    /// The object that has the field, ready for use.
    fn holder(&mut self, field: &Field, object: Option<Value>) -> Step<Value> {
        match object {
            Some(object) => self.check_not_null(object).map(|()| object),
            None => self.initialize(field.class).map(|()| self.object_constant(Some(field.class.object()))),
        }
    }

    pub(super) fn store(&mut self, access: Access, address: &[Value], value: Value) {
        let barriers = if access.storage == Storage::Ref { Barriers::BOTH } else { Barriers::NONE };
        let inputs: Inputs = address.iter().copied().chain([value]).collect();
        self.op(Op::Store(access, barriers), Type::Void, &inputs);
    }

    /// The holder is not null. For a static field it is the mirror.
    pub(super) fn load_field(&mut self, holder: Value, field: &Field) -> Value {
        let access = field_access(field);
        let is_stable = field.record.stable && field.class.is_privileged();
        if let Some(object) = self.as_object(holder).filter(|&it| field.is_static() || field.class.is_instance(it)) {
            let is_final = match field.is_static() {
                true => finals::is_fixed_static(self.thread, field) && self.request.facts.is_initialized(field.class),
                false => matches!(access.location, Location::Final(_)),
            };
            let word = (is_final || is_stable).then(|| self.request.facts.value(object, field, !is_final));
            if let Some(word) = word.flatten() {
                let constant = self.word_constant(access.storage.ty(), word);
                if is_stable {
                    self.stable_dimensions.insert(constant, classfile::descriptor::dimensions(field.descriptor()));
                }
                return constant;
            }
        }
        let value = self.op(Op::Load(access), access.storage.ty(), &[holder]);
        self.declare(value, field.class, field.descriptor());
        if field.is_referent() {
            self.op(Op::LogReferent, Type::Void, &[value]);
        }
        value
    }

    /// Goes on once the class is initialized, or is being initialized by the thread that runs the code.
    ///
    /// Code outlasts an initializer and is shared with other threads, so it asks each time, unless the class is
    /// initialized now or one of its own static methods is running. Every way into such a method asks first, and one
    /// that the initializer's thread entered ends before the initializer does. That says nothing of a superclass, which
    /// may have had the subclass initialized from its own initializer, and be unfinished or have failed since.
    pub(super) fn initialize(&mut self, class: &'static Class) -> Step {
        if self.request.facts.is_initialized(class) {
            return Ok(());
        }
        #[expect(clippy::disallowed_methods, reason = "the code asks again either way")]
        if !class.has_reached(ClassState::Initializing) {
            self.skip_if_never_run()?;
        } else if self.profile().is_some() && self.may_guess(Reason::Unresolved) {
            // Once the class is initialized, better code can be made.
            let is_unready = self.is_uninitialized(class, CLASS_STATE);
            self.guard(is_unready, Reason::Unresolved)?;
        }
        if self.activations().any(|it| it.method.is_static() && it.method.class() == class) {
            return Ok(());
        }
        let is_unready = self.is_uninitialized(class, Location::Any);
        let id = self.class_constant(class);
        self.when(is_unready, 0.01, |builder| builder.call_routine(&routines::INITIALIZE, Type::Void, &[id]).map(drop))
    }

    /// With [`Location::Any`] it reads the state afresh, and sees what the initializer wrote.
    fn is_uninitialized(&mut self, class: &'static Class, location: Location) -> Test {
        let address = self.ssa.graph.constant(Constant::ClassAddress(Identity(class)));
        let access = Access::plain(Storage::U8, location, std::mem::offset_of!(Class, state));
        let access = Access { ordered: location == Location::Any, ..access };
        let state = self.op(Op::Load(access), Type::I32, &[address]);
        Test::new(Condition::Ne, state, self.ssa.int(ClassState::Initialized as i32))
    }
}
