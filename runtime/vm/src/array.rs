//! Typed views of Java arrays.

use std::marker::PhantomData;

use heap::ARRAY_DATA_OFFSET;

use crate::{Class, FieldValue, ObjRef, Offset, Result, Thread, Type, allocate};

/// An array whose elements are `T`s.
#[derive(Clone, Copy)]
pub struct Array<T> {
    object: ObjRef,
    element: PhantomData<fn() -> T>,
}

pub type ReferenceArray = Array<Option<ObjRef>>;

impl<T: FieldValue> Array<T> {
    /// Views an object that must be such an array.
    #[inline]
    pub fn of(object: ObjRef) -> Array<T> {
        assert!(Class::of(object).element_type().is_some_and(T::suits), "{} is another type", Class::of(object));
        Array { object, element: PhantomData }
    }

    /// # Safety
    /// The object is such an array.
    #[inline(always)]
    pub unsafe fn of_unchecked(object: ObjRef) -> Array<T> {
        debug_assert!(Class::of(object).element_type().is_some_and(T::suits));
        Array { object, element: PhantomData }
    }

    #[inline]
    pub fn object(self) -> ObjRef {
        self.object
    }

    #[inline]
    pub fn len(self) -> usize {
        self.object.array_length()
    }

    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn get(self, index: usize) -> T {
        assert!(index < self.len());
        // SAFETY: the array has this element.
        unsafe { Offset::element(index).get(self.object) }
    }

    /// Stores with the collector's barriers, but with no check of a reference's class.
    #[inline]
    pub fn set(self, thread: &Thread, index: usize, value: T) {
        assert!(index < self.len());
        // SAFETY: the array has this element.
        unsafe { Offset::element(index).set(thread, self.object, value) };
    }

    pub fn iter(self) -> impl DoubleEndedIterator<Item = T> + ExactSizeIterator {
        (0..self.len()).map(move |index| self.get(index))
    }
}

impl ReferenceArray {
    /// A new array of nulls.
    pub fn new(thread: &Thread, element: &'static Class, length: usize) -> Result<ReferenceArray> {
        allocate::array(thread, element.array_class(thread)?, length).map(Array::of)
    }

    /// A new array with an element made from each item.
    pub fn collect<I>(
        thread: &Thread,
        element: &'static Class,
        items: impl IntoIterator<Item = I, IntoIter: ExactSizeIterator>,
        mut make: impl FnMut(I) -> Result<Option<ObjRef>>,
    ) -> Result<ReferenceArray> {
        let items = items.into_iter();
        let array = ReferenceArray::new(thread, element, items.len())?;
        for (index, item) in items.enumerate() {
            array.set(thread, index, make(item)?);
        }
        Ok(array)
    }
}

macro_rules! primitive_arrays {
    ($($rust:ty: $java:ident),*) => {$(
        impl Array<$rust> {
            /// A new array of zeroes.
            pub fn zeroed(thread: &Thread, length: usize) -> Result<Self> {
                allocate::array(thread, Class::primitive_array(Type::$java), length).map(Array::of)
            }

            pub fn from_slice(thread: &Thread, elements: &[$rust]) -> Result<Self> {
                let array = Self::zeroed(thread, elements.len())?;
                // SAFETY: the array is new.
                let room = unsafe { array.as_mut_slice() };
                thread.bulk(size_of_val(elements), || room.copy_from_slice(elements));
                Ok(array)
            }

            /// The elements. Like an `ObjRef`, the slice pins the array while it is in a local.
            #[inline]
            pub fn as_slice<'a>(self) -> &'a [$rust] {
                // SAFETY: the elements are there and aligned, and any bits are a value, so a racing thread does no harm.
                unsafe { std::slice::from_raw_parts(self.object.field(ARRAY_DATA_OFFSET), self.len()) }
            }

            /// # Safety
            /// While the result is in use, this thread reaches the elements in no other way.
            #[inline]
            pub unsafe fn as_mut_slice<'a>(self) -> &'a mut [$rust] {
                // SAFETY: as above, with the caller's promise.
                unsafe { std::slice::from_raw_parts_mut(self.object.field(ARRAY_DATA_OFFSET), self.len()) }
            }
        }
    )*};
}
primitive_arrays!(u8: Byte, u16: Char, i16: Short, i32: Int, i64: Long, f32: Float, f64: Double);

/// Copies between ranges that may overlap, and lets pauses happen if they are long.
///
/// # Safety
/// Both ranges are within their arrays, and every element fits.
#[inline]
pub unsafe fn copy_elements(thread: &Thread, from: ObjRef, start: usize, to: ObjRef, at: usize, count: usize) {
    let class = Class::of(from);
    let offset = |index: usize| ARRAY_DATA_OFFSET + (index << class.element_shift);
    if class.element_type() != Some(Type::Reference) {
        let bytes = count << class.element_shift;
        // SAFETY: the caller's promise.
        return unsafe {
            let (from, to) = (from.field::<u8>(offset(start)), to.field(offset(at)));
            thread.bulk(bytes, || from.copy_to(to, bytes))
        };
    }
    for piece in thread.pieces(count, start < at) {
        let (start, at) = (offset(start + piece.start), offset(at + piece.start));
        // SAFETY: the caller's promise.
        unsafe { thread.mutator.copy_refs(from, start, to, at, piece.len()) };
    }
}

/// `memmove`, without the call for the few bytes that strings mostly have.
///
/// # Safety
/// Both ranges are valid.
#[inline(always)]
pub unsafe fn move_bytes(from: *const u8, to: *mut u8, bytes: usize) {
    /// The first and the last `T` cover the range, and both are read before either is written.
    macro_rules! both_ends {
        ($type:ty) => {{
            let last = bytes - size_of::<$type>();
            let ends = (from.cast::<$type>().read_unaligned(), from.add(last).cast::<$type>().read_unaligned());
            to.cast::<$type>().write_unaligned(ends.0);
            to.add(last).cast::<$type>().write_unaligned(ends.1);
        }};
    }
    // SAFETY: the caller's promise.
    unsafe {
        match bytes {
            33.. => to.copy_from(from, bytes),
            16.. => both_ends!(std::arch::x86_64::__m128i),
            8.. => both_ends!(u64),
            4.. => both_ends!(u32),
            2.. => both_ends!(u16),
            1 => to.write(from.read()),
            0 => {}
        }
    }
}
