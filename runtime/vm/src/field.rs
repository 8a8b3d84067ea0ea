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

    /// Whether the field is in `object`, which for a static field is the mirror.
    pub fn is_in(&self, object: ObjRef) -> bool {
        if self.is_static() { self.class.mirror.get() == Some(object) } else { self.class.is_instance(object) }
    }

    /// The value as an argument word.
    pub fn load(&self, thread: &Thread, object: ObjRef) -> u64 {
        assert!(self.is_in(object), "{} has no field {}", Class::of(object), self.name());
        let offset = self.offset() as usize;
        // SAFETY: the object has this field, of this type.
        unsafe {
            match self.value_type() {
                Type::Reference if self.is_referent() => crate::word(thread.mutator.load_referent(object, offset)),
                ty => load_word(object, offset, ty),
            }
        }
    }

    pub fn load_reference(&self, thread: &Thread, object: ObjRef) -> Option<ObjRef> {
        assert_eq!(self.value_type(), Type::Reference);
        // SAFETY: the field holds a reference.
        unsafe { ObjRef::from_word(self.load(thread, object)) }
    }

    /// Stores an argument word.
    ///
    /// # Safety
    /// The word is a value of the field's type.
    pub unsafe fn store(&self, thread: &Thread, object: ObjRef, word: u64) {
        assert!(self.is_in(object), "{} has no field {}", Class::of(object), self.name());
        // SAFETY: the object has this field, and the caller vouches for the word.
        unsafe { store_word(thread, object, self.offset() as usize, self.value_type(), word) };
        if self.is_volatile() {
            std::sync::atomic::fence(std::sync::atomic::Ordering::SeqCst);
        }
    }
}

/// # Safety
/// The object has a value of type `ty` at `offset`.
#[inline]
pub(crate) unsafe fn load_word(object: ObjRef, offset: usize, ty: Type) -> u64 {
    // SAFETY: the caller's promise.
    unsafe {
        match ty {
            Type::Reference => crate::word(object.load_ref(offset)),
            Type::Boolean | Type::Byte => i8::load(object, offset) as u64,
            Type::Char => u16::load(object, offset).into(),
            Type::Short => i16::load(object, offset) as u64,
            Type::Int | Type::Float => i32::load(object, offset) as u64,
            Type::Long | Type::Double | Type::Void => u64::load(object, offset),
        }
    }
}

/// # Safety
/// The object has a value of type `ty` at `offset`, and the argument word is one.
pub(crate) unsafe fn store_word(thread: &Thread, object: ObjRef, offset: usize, ty: Type, word: u64) {
    // SAFETY: the caller's promise.
    unsafe {
        match ty {
            Type::Reference => ObjRef::from_word(word).store(thread, object, offset),
            Type::Boolean => (word as u8 & 1).store(thread, object, offset),
            Type::Byte => (word as u8).store(thread, object, offset),
            Type::Char | Type::Short => (word as u16).store(thread, object, offset),
            Type::Int | Type::Float => (word as u32).store(thread, object, offset),
            Type::Long | Type::Double | Type::Void => word.store(thread, object, offset),
        }
    }
}

/// What a field or an array element can hold.
pub trait FieldValue: Copy {
    const BYTES: usize;
    const IS_REFERENCE: bool = false;

    /// Whether a value of the Java type can be read and written as this.
    #[inline(always)]
    fn suits(ty: Type) -> bool {
        ty.bytes() == Self::BYTES && (ty == Type::Reference) == Self::IS_REFERENCE
    }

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
    const IS_REFERENCE: bool = true;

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

/// The place of a `T` in some objects.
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

    /// # Safety
    /// The object has a `T` at this place.
    #[inline(always)]
    pub unsafe fn get(self, object: ObjRef) -> T {
        // SAFETY: the caller's promise.
        unsafe { T::load(object, self.bytes) }
    }

    /// # Safety
    /// As for `get`. A reference is of a class that the place may hold.
    #[inline(always)]
    pub unsafe fn set(self, thread: &Thread, object: ObjRef, value: T) {
        // SAFETY: the caller's promise.
        unsafe { value.store(thread, object, self.bytes) }
    }
}
