//! Fields, and reading and writing them.

use std::marker::PhantomData;

use streams::FieldRecord;

use crate::class::injected_field;
use crate::{Class, Name, ObjRef, Thread, Type, access};

/// A field, decoded from its class's stream.
#[derive(Clone, Copy)]
pub struct Field {
    pub class: &'static Class,
    /// Its place among the class's fields.
    pub index: u16,
    pub record: FieldRecord,
}

impl Field {
    pub fn name(&self) -> &'static Name {
        match self.record.injected {
            true => injected_field(self.record.name).name.into(),
            false => self.class.pool().utf8(self.record.name),
        }
    }

    pub fn descriptor(&self) -> &'static Name {
        match self.record.injected {
            true => injected_field(self.record.name).descriptor.into(),
            false => self.class.pool().utf8(self.record.descriptor),
        }
    }

    pub fn value_type(&self) -> Type {
        Type::of(self.descriptor())
    }

    /// In the instance, or for a static field in the class's mirror.
    pub fn offset(&self) -> u32 {
        self.record.offset
    }

    pub fn access(&self) -> u16 {
        self.record.access
    }

    pub fn is_static(&self) -> bool {
        self.access() & access::STATIC != 0
    }

    pub fn is_final(&self) -> bool {
        self.access() & access::FINAL != 0
    }

    pub fn is_volatile(&self) -> bool {
        self.access() & access::VOLATILE != 0
    }

    /// Whether this is `Reference.referent`, whose loads the collector must hear of.
    pub fn is_referent(&self) -> bool {
        self.class.loader().is_boot() && self.class.name() == "java/lang/ref/Reference" && self.name() == "referent"
    }

    /// The value as an argument word. For a static field, `object` is the mirror.
    pub fn load(&self, thread: &Thread, object: ObjRef) -> u64 {
        let offset = self.offset();
        match self.value_type() {
            Type::Reference if self.is_referent() => {
                // SAFETY: the object has this field.
                crate::word(unsafe { thread.mutator.load_referent(object, offset as usize) })
            }
            Type::Reference => crate::word(Offset::<Option<ObjRef>>::new(offset).get(object)),
            Type::Boolean | Type::Byte => Offset::<i8>::new(offset).get(object) as u64,
            Type::Char => Offset::<u16>::new(offset).get(object).into(),
            Type::Short => Offset::<i16>::new(offset).get(object) as u64,
            Type::Int | Type::Float => Offset::<i32>::new(offset).get(object) as u64,
            Type::Long | Type::Double | Type::Void => Offset::<u64>::new(offset).get(object),
        }
    }

    /// Stores an argument word. For a static field, `object` is the mirror.
    pub fn store(&self, thread: &Thread, object: ObjRef, word: u64) {
        let offset = self.offset();
        match self.value_type() {
            Type::Reference => Offset::new(offset).set(thread, object, crate::reference(word)),
            Type::Boolean => Offset::new(offset).set(thread, object, word as u8 & 1),
            Type::Byte => Offset::new(offset).set(thread, object, word as u8),
            Type::Char | Type::Short => Offset::new(offset).set(thread, object, word as u16),
            Type::Int | Type::Float => Offset::new(offset).set(thread, object, word as u32),
            Type::Long | Type::Double | Type::Void => Offset::new(offset).set(thread, object, word),
        }
        if self.is_volatile() {
            std::sync::atomic::fence(std::sync::atomic::Ordering::SeqCst);
        }
    }
}

/// What a field or an array element can hold.
pub trait FieldValue: Copy {
    const BYTES: usize;

    /// # Safety
    /// The object has a value of this type at `offset`.
    unsafe fn load(object: ObjRef, offset: usize) -> Self;

    /// # Safety
    /// As for `load`.
    unsafe fn store(self, thread: &Thread, object: ObjRef, offset: usize);
}

macro_rules! primitive_values {
    ($($type:ty),*) => {$(
        impl FieldValue for $type {
            const BYTES: usize = size_of::<$type>();

            #[inline(always)]
            unsafe fn load(object: ObjRef, offset: usize) -> Self {
                // SAFETY: the caller's promise. Volatile, because Java threads may race.
                unsafe { object.field::<Self>(offset).read_volatile() }
            }

            #[inline(always)]
            unsafe fn store(self, _: &Thread, object: ObjRef, offset: usize) {
                // SAFETY: as above.
                unsafe { object.field::<Self>(offset).write_volatile(self) }
            }
        }
    )*};
}
primitive_values!(i8, u8, i16, u16, i32, u32, i64, u64, f32, f64);

impl FieldValue for bool {
    const BYTES: usize = 1;

    #[inline(always)]
    unsafe fn load(object: ObjRef, offset: usize) -> bool {
        // SAFETY: the caller's promise.
        unsafe { u8::load(object, offset) != 0 }
    }

    #[inline(always)]
    unsafe fn store(self, thread: &Thread, object: ObjRef, offset: usize) {
        // SAFETY: the caller's promise.
        unsafe { u8::from(self).store(thread, object, offset) }
    }
}

impl FieldValue for Option<ObjRef> {
    const BYTES: usize = heap::REFERENCE_BYTES;

    #[inline(always)]
    unsafe fn load(object: ObjRef, offset: usize) -> Self {
        // SAFETY: the caller's promise.
        unsafe { object.load_ref(offset) }
    }

    #[inline(always)]
    unsafe fn store(self, thread: &Thread, object: ObjRef, offset: usize) {
        // SAFETY: the caller's promise.
        unsafe { thread.mutator.store_ref(object, offset, self) }
    }
}

/// The place of a `T` in some objects. Like a JNI field id, it must only be used on those.
#[derive(Clone, Copy)]
pub struct Offset<T> {
    bytes: usize,
    value: PhantomData<fn() -> T>,
}

impl<T: FieldValue> Offset<T> {
    #[inline(always)]
    pub fn new(bytes: u32) -> Offset<T> {
        Offset { bytes: bytes as usize, value: PhantomData }
    }

    /// The place of an element in an array of `T` that is long enough.
    #[inline(always)]
    pub fn element(index: usize) -> Offset<T> {
        Offset { bytes: heap::ARRAY_DATA_OFFSET + index * T::BYTES, value: PhantomData }
    }

    #[inline(always)]
    pub fn bytes(self) -> usize {
        self.bytes
    }

    #[inline(always)]
    pub fn get(self, object: ObjRef) -> T {
        // SAFETY: an offset comes from the layout of the object's class.
        unsafe { T::load(object, self.bytes) }
    }

    #[inline(always)]
    pub fn set(self, thread: &Thread, object: ObjRef, value: T) {
        // SAFETY: as above.
        unsafe { value.store(thread, object, self.bytes) }
    }
}
