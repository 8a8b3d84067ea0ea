//! Strings, as C code sees them. Their characters are always copied.

use classfile::mutf8;
use vm::{Result, Thread, string};

use super::arrays::{IsCopy, copy_for_c};
use super::{Env, JObject, Text};

pub(super) unsafe extern "C" fn new(env: &Env, units: *const u16, length: i32) -> JObject {
    // SAFETY: the caller passes that many units.
    let units = if length > 0 { unsafe { std::slice::from_raw_parts(units, length as usize) } } else { &[] };
    env.enter_for_object(|thread| string::from_utf16(thread, units))
}

pub(super) extern "C" fn new_utf(env: &Env, text: Text) -> JObject {
    env.enter_for_object(|thread| text.get().map(|text| string::from_mutf8(thread, text)).transpose())
}

pub(super) extern "C" fn length(env: &Env, text: JObject) -> i32 {
    env.enter(|thread| Ok(string::length(text.object(thread)?) as i32))
}

pub(super) extern "C" fn long_utf_length(env: &Env, text: JObject) -> i64 {
    env.enter(|thread| Ok(string::to_mutf8(text.object(thread)?).len() as i64))
}

pub(super) extern "C" fn utf_length(env: &Env, text: JObject) -> i32 {
    long_utf_length(env, text).try_into().unwrap_or(i32::MAX - 1)
}

fn bytes_of(units: &[u16]) -> &[u8] {
    // SAFETY: the same memory, with less alignment.
    unsafe { std::slice::from_raw_parts(units.as_ptr().cast(), size_of_val(units)) }
}

pub(super) extern "C" fn get_chars(env: &Env, text: JObject, is_copy: IsCopy) -> *mut u8 {
    env.enter(|thread| copy_for_c(thread, bytes_of(&string::to_utf16(text.object(thread)?)), is_copy))
}

pub(super) extern "C" fn get_utf_chars(env: &Env, text: JObject, is_copy: IsCopy) -> *mut u8 {
    env.enter(|thread| copy_for_c(thread, &string::to_mutf8(text.object(thread)?), is_copy))
}

pub(super) unsafe extern "C" fn release_chars(_: &Env, _: JObject, chars: *mut u8) {
    // SAFETY: they came from `copy_for_c`.
    unsafe { libc::free(chars.cast()) }
}

fn region(thread: &Thread, text: JObject, start: i32, count: i32) -> Result<Vec<u16>> {
    let text = text.object(thread)?;
    match (usize::try_from(start), usize::try_from(count)) {
        (Ok(start), Ok(count)) if start + count <= string::length(text) => {
            Ok(string::region_to_utf16(text, start..start + count))
        }
        _ => Err(thread.throw_without_message("java/lang/StringIndexOutOfBoundsException")),
    }
}

pub(super) unsafe extern "C" fn get_region(env: &Env, text: JObject, start: i32, count: i32, buffer: *mut u16) {
    env.enter(|thread| {
        let units = region(thread, text, start, count)?;
        // SAFETY: the caller's buffer has room for the region.
        unsafe { libc::memcpy(buffer.cast(), units.as_ptr().cast(), size_of_val(&*units)) };
        Ok(())
    });
}

pub(super) unsafe extern "C" fn get_utf_region(env: &Env, text: JObject, start: i32, count: i32, buffer: *mut u8) {
    env.enter(|thread| {
        let mut bytes = mutf8::from_utf16(&region(thread, text, start, count)?);
        // The specification promises no terminator, but HotSpot writes one and libraries rely on it.
        bytes.push(0);
        if !buffer.is_null() {
            // SAFETY: the caller's buffer has room for the region.
            unsafe { buffer.copy_from(bytes.as_ptr(), bytes.len()) };
        }
        Ok(())
    });
}
