//! Strings, as C code sees them. Their characters are always copied.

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

/// Runs `work` on the characters, which may be many.
fn read<T>(thread: &Thread, text: string::Text, work: impl FnOnce(string::Text) -> T) -> T {
    thread.bulk(text.length(), || work(text))
}

fn whole<'a>(thread: &Thread, text: JObject) -> Result<string::Text<'a>> {
    text.object(thread).map(string::Text::of)
}

fn region<'a>(thread: &Thread, text: JObject, start: i32, count: i32) -> Result<string::Text<'a>> {
    let (start, count) = (start as u32 as usize, count as u32 as usize);
    let part = whole(thread, text)?.get(start..start + count);
    part.ok_or_else(|| thread.throw_without_message("java/lang/StringIndexOutOfBoundsException"))
}

pub(super) extern "C" fn long_utf_length(env: &Env, text: JObject) -> i64 {
    env.enter(|thread| Ok(read(thread, whole(thread, text)?, |text| text.to_mutf8().len() as i64)))
}

pub(super) extern "C" fn utf_length(env: &Env, text: JObject) -> i32 {
    long_utf_length(env, text).try_into().unwrap_or(i32::MAX - 1)
}

fn bytes_of(units: &[u16]) -> &[u8] {
    // SAFETY: the same memory, with less alignment.
    unsafe { std::slice::from_raw_parts(units.as_ptr().cast(), size_of_val(units)) }
}

pub(super) extern "C" fn get_chars(env: &Env, text: JObject, is_copy: IsCopy) -> *mut u8 {
    env.enter(|thread| copy_for_c(thread, bytes_of(&read(thread, whole(thread, text)?, |it| it.to_utf16())), is_copy))
}

pub(super) extern "C" fn get_utf_chars(env: &Env, text: JObject, is_copy: IsCopy) -> *mut u8 {
    env.enter(|thread| copy_for_c(thread, &read(thread, whole(thread, text)?, |it| it.to_mutf8()), is_copy))
}

pub(super) unsafe extern "C" fn release_chars(_: &Env, _: JObject, chars: *mut u8) {
    // SAFETY: they came from `copy_for_c`.
    unsafe { libc::free(chars.cast()) }
}

pub(super) unsafe extern "C" fn get_region(env: &Env, text: JObject, start: i32, count: i32, buffer: *mut u16) {
    let copy_out = |text: string::Text| {
        let units = text.to_utf16();
        // SAFETY: the caller's buffer has room for the region.
        unsafe { libc::memcpy(buffer.cast(), units.as_ptr().cast(), size_of_val(&*units)) };
    };
    env.enter(|thread| region(thread, text, start, count).map(|text| read(thread, text, copy_out)));
}

pub(super) unsafe extern "C" fn get_utf_region(env: &Env, text: JObject, start: i32, count: i32, buffer: *mut u8) {
    let copy_out = |text: string::Text| {
        let mut bytes = text.to_mutf8();
        // The specification promises no terminator, but HotSpot writes one and libraries rely on it.
        bytes.push(0);
        if !buffer.is_null() {
            // SAFETY: the caller's buffer has room for the region.
            unsafe { buffer.copy_from(bytes.as_ptr(), bytes.len()) };
        }
    };
    env.enter(|thread| region(thread, text, start, count).map(|text| read(thread, text, copy_out)));
}
