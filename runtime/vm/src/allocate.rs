//! Making objects. The `*_exact` functions serve Java code: they pin nothing, so the caller's `ObjRef`s go stale.

use std::sync::atomic::Ordering::Release;

use heap::{ARRAY_DATA_OFFSET, ARRAY_LENGTH_OFFSET, HEADER_BYTES, OBJECT_ALIGNMENT, header};

use crate::{Class, Exact, KnownClass, KnownMethod, ObjRef, ReferenceArray, Result, Thread, Type, classes, error, vm};

/// The longest array, as in HotSpot.
pub const MAX_ARRAY_LENGTH: usize = i32::MAX as usize - 2;

static REGISTER_FINALIZER: KnownMethod =
    KnownMethod::new("java/lang/ref/Finalizer", "register", "(Ljava/lang/Object;)V");

/// A zeroed instance of a concrete class. Initializing the class is the caller's part.
#[inline]
pub fn instance(thread: &Thread, class: &'static Class) -> Result<ObjRef> {
    match try_instance(thread, class) {
        Some(object) => Ok(object),
        None => thread.pinning(|thread| instance_exact(thread, class)),
    }
}

pub fn instance_exact(thread: &Exact, class: &'static Class) -> Result<ObjRef> {
    sized_exact(thread, class, class.instance_size as usize, None)
}

/// A zeroed instance from the thread's buffer, if there is room. It never collects.
#[inline(always)]
pub(crate) fn try_instance(thread: &Thread, class: &Class) -> Option<ObjRef> {
    bump(thread, header::new(class.id), class.instance_size as usize)
}

/// Throws what `new` throws for a class that cannot have instances, and initializes any other.
pub fn prepare_instantiation(thread: &Thread, class: &'static Class) -> Result<()> {
    if !class.is_concrete() {
        return Err(thread.throw(error::INSTANTIATION_ERROR, class));
    }
    if classes::CLASS.is(class) {
        return Err(thread.throw(error::ILLEGAL_ACCESS, class));
    }
    class.initialize(thread)
}

/// A zeroed array of the array class `class`.
#[inline]
pub fn array(thread: &Thread, class: &'static Class, length: usize) -> Result<ObjRef> {
    match try_array(thread, class, length) {
        Some(array) => Ok(array),
        None => thread.pinning(|thread| array_slowly(thread, class, length)),
    }
}

/// As `newarray` and `anewarray` do, a negative length included.
pub fn array_exact(thread: &Exact, class: &'static Class, length: i32) -> Result<ObjRef> {
    array_slowly(thread, class, checked_length(thread, length)?)
}

/// As `multianewarray` does. `class` has at least as many dimensions as there are lengths.
pub fn multi_array(thread: &Thread, class: &'static Class, lengths: &[i32]) -> Result<ObjRef> {
    for &length in lengths {
        checked_length(thread, length)?;
    }
    let outer = array(thread, class, lengths[0] as usize)?;
    if let (Some(element), 2..) = (class.element, lengths.len()) {
        for index in 0..lengths[0] as usize {
            let inner = multi_array(thread, element, &lengths[1..])?;
            ReferenceArray::of(outer).set(thread, index, Some(inner));
        }
    }
    Ok(outer)
}

/// A shallow copy, as `Object.clone` makes of a `Cloneable`.
pub fn copy(thread: &Thread, original: ObjRef) -> Result<ObjRef> {
    let class = Class::of(original);
    if class.is_array() {
        let (copy, length) = (array(thread, class, original.array_length())?, original.array_length());
        // SAFETY: the two have the same class and length.
        unsafe { crate::copy_elements(thread, original, 0, copy, 0, length) };
        return Ok(copy);
    }
    let copy = instance(thread, class)?;
    // SAFETY: the two have the same class and size.
    unsafe { vm().heap.copy_object(&thread.mutator, original, copy) };
    register_finalizer(thread, copy).map(|()| copy)
}

/// Whether `Object.clone` copies an instance of the class.
#[inline]
pub fn is_cloneable(class: &Class) -> bool {
    let is_a = |known: &KnownClass| known.peek().is_some_and(|known| class.is_subtype_of(known));
    class.is_array() || is_a(&classes::CLONEABLE) && !is_a(&classes::REFERENCE)
}

/// `Object.clone` of what is not an array, if that takes no more than room in the thread's buffer. It never collects.
#[inline]
pub fn try_clone_instance(thread: &Thread, original: ObjRef) -> Option<ObjRef> {
    let class = Some(Class::of(original)).filter(|it| !it.is_array() && !it.has_finalizer() && is_cloneable(it))?;
    let copy = try_instance(thread, class)?;
    let bytes = class.instance_size as usize - HEADER_BYTES;
    // SAFETY: the two have the same class. The copy is in eden, so needs no barriers, and no move splits a field.
    unsafe { crate::move_bytes(original.field(HEADER_BYTES), copy.field(HEADER_BYTES), bytes) };
    Some(copy)
}

/// The size of an array of the array class `class`.
#[inline(always)]
fn array_bytes(class: &Class, length: usize) -> usize {
    (ARRAY_DATA_OFFSET + (length << class.element_shift)).next_multiple_of(OBJECT_ALIGNMENT)
}

/// Allocates from the thread's buffer, if there is room. It never collects.
#[inline(always)]
pub(crate) fn bump(thread: &Thread, header: u64, bytes: usize) -> Option<ObjRef> {
    let memory = thread.mutator.try_allocate(bytes)?.cast::<u64>();
    // SAFETY: the memory is ours and zeroed, so with a header it is an object.
    unsafe {
        memory.write(header);
        ObjRef::from_word(memory.as_ptr() as u64)
    }
}

/// A zeroed array from the thread's buffer, if there is room. It never collects.
#[inline(always)]
pub fn try_array(thread: &Thread, class: &Class, length: usize) -> Option<ObjRef> {
    if length > MAX_ARRAY_LENGTH {
        return None;
    }
    let array = bump(thread, header::new(class.id), array_bytes(class, length))?;
    // SAFETY: an array has its length here.
    unsafe { array.field::<u32>(ARRAY_LENGTH_OFFSET).write(length as u32) };
    Some(array)
}

pub(crate) fn sized_exact(thread: &Exact, class: &Class, bytes: usize, length: Option<u32>) -> Result<ObjRef> {
    // Zeroing takes as long as the object is large, so a loop's own polls are not enough.
    thread.poll_exact();
    let object = vm().heap.allocate(&thread.mutator, class.id, bytes, length);
    object.ok_or_else(|| thread.heap_exhausted(bytes))
}

fn array_slowly(thread: &Exact, class: &Class, length: usize) -> Result<ObjRef> {
    if length > MAX_ARRAY_LENGTH {
        return Err(thread.limit_exceeded("Requested array size exceeds VM limit"));
    }
    let bytes = array_bytes(class, length);
    if class.element.is_some_and(|element| element.is_primitive()) || bytes <= heap::MOST_BYTES_BETWEEN_PAUSES {
        return sized_exact(thread, class, bytes, Some(length as u32));
    }
    // The heap lets pauses happen while it zeroes an array of primitives, whose elements no collector looks at.
    let array = sized_exact(thread, Class::primitive_array(Type::Int), bytes, Some(length as u32))?;
    array.header().store(header::new(class.id), Release);
    Ok(array)
}

fn checked_length(thread: &Thread, length: i32) -> Result<usize> {
    usize::try_from(length).map_err(|_| thread.throw(error::NEGATIVE_ARRAY_SIZE, length))
}

/// What `Object`'s constructor does (JLS 12.6.1), so that an object whose construction fails sooner is never finalized.
pub(crate) fn register_finalizer(thread: &Thread, object: ObjRef) -> Result<()> {
    if Class::of(object).has_finalizer() {
        REGISTER_FINALIZER.call(thread, &[object.word()])?;
    }
    Ok(())
}
