//! Reading and writing fields from C.

use std::sync::atomic::{Ordering::SeqCst, fence};

use vm::resolve::lookup_field;
use vm::{Class, ClassId, Field, FieldValue, ObjRef, Result, Thread, error};

use super::{Env, JObject, Text};

/// A `jfieldID`. It is never zero, as no field is at offset zero.
#[derive(Clone, Copy, Default)]
#[repr(transparent)]
pub struct FieldId(u64);

impl FieldId {
    const OFFSET: u64 = (1 << 22) - 1;
    const VOLATILE: u64 = 1 << 22;
    const REFERENT: u64 = 1 << 23;
    const STATIC: u64 = 1 << 24;
    const INDEX_SHIFT: u32 = 26;
    const CLASS_SHIFT: u32 = 42;

    pub fn new(field: Field) -> FieldId {
        let flag = |is_set: bool, bit: u64| if is_set { bit } else { 0 };
        FieldId(
            u64::from(field.offset())
                | flag(field.is_volatile(), Self::VOLATILE)
                | flag(field.is_referent(), Self::REFERENT)
                | flag(field.is_static(), Self::STATIC)
                | u64::from(field.index) << Self::INDEX_SHIFT
                | u64::from(field.class.id.0) << Self::CLASS_SHIFT,
        )
    }

    fn class(self) -> &'static Class {
        Class::with_id(ClassId((self.0 >> Self::CLASS_SHIFT) as u32)).expect("a field's id lasts as long as its class")
    }

    fn field(self) -> Field {
        let index = (self.0 >> Self::INDEX_SHIFT) as u16;
        self.class().field_at(index.into()).expect("the id was made from this class")
    }

    /// The field, unless the id is none that `new` would give now.
    pub fn checked_field(self) -> Option<Field> {
        let class = Class::with_id(ClassId((self.0 >> Self::CLASS_SHIFT) as u32))?;
        class
            .field_at(usize::from((self.0 >> Self::INDEX_SHIFT) as u16))
            .filter(|&field| FieldId::new(field).0 == self.0)
    }

    /// What C code is passed.
    pub fn word(self) -> u64 {
        self.0
    }

    #[inline]
    fn load<T: FieldValue>(self, thread: &Thread, object: JObject) -> Result<T> {
        let holder = self.holder(thread, object)?;
        // SAFETY: JNI requires that the object has the field, and that it is of this type.
        Ok(unsafe { T::load(holder, (self.0 & Self::OFFSET) as usize) })
    }

    /// The object that holds the field. A static one may be named through a subclass.
    #[inline]
    fn holder(self, thread: &Thread, object: JObject) -> Result<ObjRef> {
        if self.0 & Self::STATIC != 0 { Ok(self.class().object()) } else { object.object(thread) }
    }

    #[inline]
    fn store<T: FieldValue>(self, thread: &Thread, object: JObject, value: T) -> Result<()> {
        let holder = self.holder(thread, object)?;
        // SAFETY: as for `load`.
        unsafe { value.store(thread, holder, (self.0 & Self::OFFSET) as usize) };
        if self.0 & Self::VOLATILE != 0 {
            fence(SeqCst);
        }
        Ok(())
    }
}

pub(super) extern "C" fn field_id<const STATIC: bool>(
    env: &Env,
    class: JObject,
    name: Text,
    descriptor: Text,
) -> FieldId {
    env.enter(|thread| {
        let (class, name, descriptor) = (class.class(thread)?, name.or_empty(), descriptor.or_empty());
        class.initialize(thread)?;
        let declared = |class: &'static Class| class.find_field(name, descriptor).filter(|it| it.is_static() == STATIC);
        let constant =
            |class: &'static Class| class.interfaces.iter().find_map(|it| lookup_field(it, name, descriptor));
        let found = class.ancestors().find_map(|class| declared(class).or_else(|| constant(class).filter(|_| STATIC)));
        found.map(FieldId::new).ok_or_else(|| match STATIC {
            true => thread.throw(error::NO_SUCH_FIELD, name),
            false => thread.throw(error::NO_SUCH_FIELD, format_args!("{class}.{name} {descriptor}")),
        })
    })
}

pub(super) extern "C" fn get<T: FieldValue + Default>(env: &Env, object: JObject, id: FieldId) -> T {
    env.enter(|thread| id.load(thread, object))
}

pub(super) extern "C" fn set<T: FieldValue>(env: &Env, object: JObject, id: FieldId, value: T) {
    env.enter(|thread| id.store(thread, object, value));
}

pub(super) extern "C" fn set_boolean(env: &Env, object: JObject, id: FieldId, value: u8) {
    set(env, object, id, value & 1);
}

pub(super) extern "C" fn get_object(env: &Env, object: JObject, id: FieldId) -> JObject {
    env.enter_for_object(|thread| {
        let value: Option<ObjRef> = id.load(thread, object)?;
        if let Some(referent) = value.filter(|_| id.0 & FieldId::REFERENT != 0) {
            thread.mutator.keep_alive(referent);
        }
        Ok(value)
    })
}

pub(super) extern "C" fn set_object(env: &Env, object: JObject, id: FieldId, value: JObject) {
    env.enter(|thread| id.store(thread, object, value.get(thread)));
}

pub(super) extern "C" fn from_reflected(env: &Env, field: JObject) -> FieldId {
    env.enter(|thread| {
        let field = crate::reflect::field_of(field.object(thread)?);
        field.class.initialize(thread)?;
        Ok(FieldId::new(field))
    })
}

pub(super) extern "C" fn to_reflected(env: &Env, _class: JObject, id: FieldId) -> JObject {
    env.enter_for_object(|thread| crate::reflect::field_object(thread, id.field()))
}
