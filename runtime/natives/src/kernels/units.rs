//! Arrays of any primitive type, as the kernels see them.

use std::slice::{from_raw_parts, from_raw_parts_mut};

use heap::ARRAY_DATA_OFFSET;
use vm::{Class, ObjRef, Type};

use crate::table::Object;

/// An integer, of which any bits are a value.
pub(super) trait Unit: Copy {
    /// The low bits of an argument word.
    fn narrow(word: u64) -> Self;
}

macro_rules! units {
    ($($type:ty),*) => {$(
        impl Unit for $type {
            fn narrow(word: u64) -> Self {
                word as Self
            }
        }
    )*};
}
units!(i8, u8, i16, u16, i32, i64);

/// An array of primitives whose bytes are taken as units of any size: a `byte[]` may hold UTF-16.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Units(ObjRef);

impl Object for Units {
    #[inline(always)]
    unsafe fn view(object: ObjRef) -> Self {
        Units(object)
    }

    fn object(self) -> ObjRef {
        self.0
    }
}

impl Units {
    /// With the type of its elements, if the object is such an array.
    #[inline(always)]
    pub fn of(object: ObjRef) -> Option<(Units, Type)> {
        Class::of(object).element_type().filter(|&it| it != Type::Reference).map(|element| (Units(object), element))
    }

    /// Only a `byte[]` is ever taken as bytes, which saves a look at the class.
    #[inline(always)]
    fn count<T>(self) -> usize {
        match size_of::<T>() {
            1 => self.0.array_length(),
            size => (self.0.array_length() << Class::of(self.0).element_shift) / size,
        }
    }

    #[inline(always)]
    pub fn get<'a, T: Unit>(self) -> &'a [T] {
        // SAFETY: the array has this many, suitably aligned.
        unsafe { from_raw_parts(self.0.field(ARRAY_DATA_OFFSET), self.count::<T>()) }
    }
}

/// An array that a kernel writes. It is the kernel's only way to that array, but for an input that may be the same one.
pub(super) struct Output(Units);

impl Object for Output {
    #[inline(always)]
    unsafe fn view(object: ObjRef) -> Self {
        Output(Units(object))
    }

    fn object(self) -> ObjRef {
        self.0.0
    }
}

impl Output {
    #[inline(always)]
    pub fn into_units<'a, T: Unit>(self) -> &'a mut [T] {
        // SAFETY: as for `Units::get`, and there is no other `Output` of the array.
        unsafe { from_raw_parts_mut(self.0.0.field(ARRAY_DATA_OFFSET), self.0.count::<T>()) }
    }

    pub fn is(&self, input: Units) -> bool {
        self.0 == input
    }

    /// The units of an input and of this. It declines if they are one array.
    #[inline(always)]
    pub fn beside<'a, T: Unit, U: Unit>(self, input: Units) -> Option<(&'a [T], &'a mut [U])> {
        (!self.is(input)).then(|| (input.get(), self.into_units()))
    }
}
