//! Making and filling in the library's objects.

use classfile::mutf8;
use vm::{Class, KnownField, Method, ObjRef, ReferenceArray, Result, Thread, classes, string};

pub type ReferenceField = KnownField<Option<ObjRef>>;

/// Where a direct buffer's memory starts.
pub static BUFFER_ADDRESS: KnownField<u64> = KnownField::new("java/nio/Buffer", "address");

/// A `String[]` of texts in modified UTF-8.
pub fn string_array<T: AsRef<[u8]>>(
    thread: &Thread,
    texts: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
) -> Result<ReferenceArray> {
    let make = |text: T| string::from_mutf8(thread, text.as_ref()).map(Some);
    ReferenceArray::collect(thread, classes::STRING.loaded(), texts, make)
}

/// Puts a method's name and its descriptor in these two fields, where they are null.
pub fn fill_name_and_type(
    thread: &Thread,
    object: ObjRef,
    fields: [&ReferenceField; 2],
    method: &Method,
) -> Result<()> {
    for (field, text) in fields.into_iter().zip([method.name(), method.descriptor()]) {
        if field.get(object).is_none() {
            field.set(thread, object, Some(string::intern_mutf8(thread, text)?));
        }
    }
    Ok(())
}

/// Stores argument words in fields that the object's own class declares. It finds each by its name, which is slow.
pub fn fill<const N: usize>(thread: &Thread, object: ObjRef, values: [(&str, u64); N]) {
    store(thread, Class::of(object), object, &values);
}

pub fn fill_statics<const N: usize>(thread: &Thread, class: &'static Class, values: [(&str, u64); N]) {
    store(thread, class, class.object(), &values);
}

fn store(thread: &Thread, class: &'static Class, holder: ObjRef, values: &[(&str, u64)]) {
    for &(name, word) in values {
        let field = class.field_named(name).unwrap_or_else(|| panic!("this JDK has no field {class}.{name}"));
        // SAFETY: callers name each field with a value of its type.
        unsafe { field.store(thread, holder, word) };
    }
}

/// What `getName` gives, which the mirror keeps.
pub(crate) fn class_name(thread: &Thread, class: &'static Class) -> Result<ObjRef> {
    static NAME: ReferenceField = KnownField::new("java/lang/Class", "name");
    if let Some(name) = NAME.get(class.object()) {
        return Ok(name);
    }
    let name = string::intern_mutf8(thread, &class.external_name())?;
    NAME.set(thread, class.object(), Some(name));
    Ok(name)
}

/// A class's or package's name with slashes for its dots.
pub(crate) fn internal_name(name: ObjRef) -> Vec<u8> {
    let mut name = string::to_mutf8(name);
    name.iter_mut().filter(|byte| **byte == b'.').for_each(|byte| *byte = b'/');
    name
}

/// Throws `exception` for a name that no class file has room for.
pub(crate) fn check_name_length(thread: &Thread, name: &[u8], exception: &str) -> Result<()> {
    if name.len() <= u16::MAX.into() {
        return Ok(());
    }
    let (most, name) = (u16::MAX, mutf8::to_string(name));
    Err(thread.throw(exception, format_args!("Class name exceeds maximum length of {most}: {name}")))
}
