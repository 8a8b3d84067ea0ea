//! Arrays and direct buffers, as C code sees them.

use std::ffi::c_void;
use std::ptr::{copy, null_mut};

use heap::ARRAY_DATA_OFFSET;
use vm::{Class, KnownClass, KnownField, ObjRef, ReferenceArray, Result, Thread, Type, allocate, error, vm};

use super::{Env, JObject};
use crate::library::differences;
use crate::library::objects::BUFFER_ADDRESS;

/// The modes of `Release<Type>ArrayElements` other than zero, which both copies back and frees.
const COMMIT: i32 = 1;
const ABORT: i32 = 2;

static DIRECT_BUFFER: KnownClass = KnownClass::new("sun/nio/ch/DirectBuffer");
static BUFFER_CAPACITY: KnownField<i32> = KnownField::new("java/nio/Buffer", "capacity");

/// A `jboolean *isCopy`.
pub(super) type IsCopy<'a> = Option<&'a mut u8>;

pub(super) fn report_copy(is_copy: IsCopy, answer: bool) {
    if let Some(is_copy) = is_copy {
        *is_copy = answer.into();
    }
}

/// A copy of `bytes` that ends in a zero of any width, which C code gives back to `free`.
pub(super) fn copy_for_c(thread: &Thread, bytes: &[u8], is_copy: IsCopy) -> Result<*mut u8> {
    const TERMINATOR: usize = 2;
    report_copy(is_copy, true);
    // SAFETY: the new memory has room for the bytes and the terminator.
    unsafe {
        let memory = libc::malloc(bytes.len() + TERMINATOR).cast::<u8>();
        if memory.is_null() {
            return Err(thread.throw(error::OUT_OF_MEMORY, "C heap space"));
        }
        thread.bulk(bytes.len(), || copy(bytes.as_ptr(), memory, bytes.len()));
        memory.add(bytes.len()).write_bytes(0, TERMINATOR);
        Ok(memory)
    }
}

/// The elements of an array of any primitive type.
fn bytes_of<'a>(array: ObjRef) -> &'a mut [u8] {
    let length = array.array_length() << Class::of(array).element_shift;
    // SAFETY: the elements are there, and any bits are a value.
    unsafe { std::slice::from_raw_parts_mut(array.field(ARRAY_DATA_OFFSET), length) }
}

fn region<'a>(thread: &Thread, array: JObject, start: i32, count: i32) -> Result<&'a mut [u8]> {
    array_region(thread, array.object(thread)?, start, count)
}

/// Some elements of an array of any primitive type, or an `ArrayIndexOutOfBoundsException`.
pub(crate) fn array_region<'a>(thread: &Thread, array: ObjRef, start: i32, count: i32) -> Result<&'a mut [u8]> {
    let (length, end) = (array.array_length(), i64::from(start) + i64::from(count));
    if count < 0 {
        return Err(thread.throw(error::ARRAY_INDEX, format_args!("Length {count} is negative")));
    }
    if start < 0 || end > length as i64 {
        let message = format_args!("Array region {start}..{end} out of bounds for length {length}");
        return Err(thread.throw(error::ARRAY_INDEX, message));
    }
    let shift = Class::of(array).element_shift;
    Ok(&mut bytes_of(array)[(start as usize) << shift..(end as usize) << shift])
}

pub(super) extern "C" fn length(env: &Env, array: JObject) -> i32 {
    env.enter(|thread| Ok(array.object(thread)?.array_length() as i32))
}

pub(super) extern "C" fn new_primitive<const LETTER: u8>(env: &Env, length: i32) -> JObject {
    env.enter_for_object(|thread| allocate::array_exact(thread, Class::primitive_array(Type::of(&[LETTER])), length))
}

pub(super) extern "C" fn new_objects(env: &Env, length: i32, element: JObject, initial: JObject) -> JObject {
    env.enter_for_object(|thread| {
        let element = element.class(thread)?;
        element.initialize(thread)?;
        let array = ReferenceArray::of(allocate::array_exact(thread, element.array_class(thread)?, length)?);
        if let initial @ Some(_) = initial.get(thread) {
            thread.pieces(array.len(), false).flatten().for_each(|index| array.set(thread, index, initial));
        }
        Ok(array.object())
    })
}

fn element(thread: &Thread, array: JObject, index: i32) -> Result<(ReferenceArray, usize)> {
    let array = ReferenceArray::of(array.object(thread)?);
    match usize::try_from(index) {
        Ok(index) if index < array.len() => Ok((array, index)),
        _ => Err(thread.throw_array_index(index, array.len())),
    }
}

pub(super) extern "C" fn get_object(env: &Env, array: JObject, index: i32) -> JObject {
    env.enter_for_object(|thread| element(thread, array, index).map(|(array, index)| array.get(index)))
}

pub(super) extern "C" fn set_object(env: &Env, array: JObject, index: i32, value: JObject) {
    env.enter(|thread| {
        let ((array, index), value) = (element(thread, array, index)?, value.get(thread));
        if let (Some(value), Some(element)) = (value, Class::of(array.object()).element)
            && !element.is_instance(value)
        {
            let message = format_args!("type mismatch: can not store {} to {element}[{index}]", Class::of(value));
            return Err(thread.throw(error::ARRAY_STORE, message));
        }
        array.set(thread, index, value);
        Ok(())
    });
}

pub(super) extern "C" fn get_elements(env: &Env, array: JObject, is_copy: IsCopy) -> *mut u8 {
    env.enter(|thread| copy_for_c(thread, bytes_of(array.object(thread)?), is_copy))
}

pub(super) unsafe extern "C" fn release_elements(env: &Env, array: JObject, elements: *mut u8, mode: i32) {
    // SAFETY: the elements came from `get_elements` on this array.
    unsafe {
        if mode != ABORT {
            env.enter(|thread| {
                let bytes = bytes_of(array.object(thread)?);
                thread.bulk(bytes.len(), || copy(elements, bytes.as_mut_ptr(), bytes.len()));
                Ok(())
            });
        }
        if mode != COMMIT {
            libc::free(elements.cast());
        }
    }
}

pub(super) unsafe extern "C" fn get_region(env: &Env, array: JObject, start: i32, count: i32, buffer: *mut u8) {
    env.enter(|thread| {
        let bytes = region(thread, array, start, count)?;
        // SAFETY: the caller's buffer has room for the region.
        thread.bulk(bytes.len(), || unsafe { libc::memcpy(buffer.cast(), bytes.as_ptr().cast(), bytes.len()) });
        Ok(())
    });
}

pub(super) unsafe extern "C" fn set_region(env: &Env, array: JObject, start: i32, count: i32, buffer: *const u8) {
    env.enter(|thread| {
        let bytes = region(thread, array, start, count)?;
        // SAFETY: the caller's buffer holds the region.
        thread.bulk(bytes.len(), || unsafe { libc::memcpy(bytes.as_mut_ptr().cast(), buffer.cast(), bytes.len()) });
        Ok(())
    });
}

/// The array is pinned, so collections go on during a critical section.
pub(super) extern "C" fn get_critical(env: &Env, array: JObject, is_copy: IsCopy) -> *mut u8 {
    report_copy(is_copy, false);
    env.enter(|thread| {
        let array = array.object(thread)?;
        vm().heap.pin(array);
        Ok(bytes_of(array).as_mut_ptr())
    })
}

pub(super) extern "C" fn release_critical(env: &Env, array: JObject) {
    env.enter(|thread| array.object(thread).map(|array| vm().heap.unpin(array)));
}

pub(super) extern "C" fn new_direct_buffer(env: &Env, address: u64, capacity: i64) -> JObject {
    env.enter_for_object(|thread| differences::new_direct_buffer(thread, address, capacity))
}

fn direct_buffer(thread: &Thread, buffer: JObject) -> Option<ObjRef> {
    buffer.get(thread).filter(|&buffer| DIRECT_BUFFER.is_instance(buffer))
}

pub(super) extern "C" fn buffer_address(env: &Env, buffer: JObject) -> *mut c_void {
    env.enter_plainly(|thread| direct_buffer(thread, buffer).map_or(null_mut(), |it| BUFFER_ADDRESS.get(it) as _))
}

pub(super) extern "C" fn buffer_capacity(env: &Env, buffer: JObject) -> i64 {
    env.enter_plainly(|thread| direct_buffer(thread, buffer).map_or(-1, |it| BUFFER_CAPACITY.get(it).into()))
}
