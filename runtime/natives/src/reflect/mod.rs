//! `java.lang.Class` and `java.lang.reflect`.

mod array;
pub mod boxing;
mod calls;
mod class;
mod constant_pool;
mod members;
mod nesting;

pub(crate) use members::{field_object, field_of, is_trusted_final, method_object, method_of};
use vm::{Array, Class, ObjRef, ReferenceArray, Result, Thread, allocate, classes, string};

use crate::table::Table;

pub(crate) static TABLES: &[Table] =
    &[class::NATIVES, nesting::NATIVES, members::NATIVES, calls::NATIVES, array::NATIVES, constant_pool::NATIVES];

/// The flags that the specification defines for a field.
pub(crate) const FIELD_MODIFIERS: u16 = 0x50DF;
/// The flags that the specification defines for a method.
pub(crate) const METHOD_MODIFIERS: u16 = 0x1DFF;

/// A `Class[]` with the class that `find` gives for each item.
pub(crate) fn class_array<I>(
    thread: &Thread,
    items: impl IntoIterator<Item = I>,
    mut find: impl FnMut(I) -> Result<&'static Class>,
) -> Result<ReferenceArray> {
    let items: Vec<_> = items.into_iter().collect();
    ReferenceArray::collect(thread, classes::CLASS.loaded(), items, |item| Ok(Some(find(item)?.object())))
}

/// A new instance on which no constructor has run, or what reflection throws for a class that cannot have one.
pub(crate) fn instantiate(thread: &Thread, class: &'static Class) -> Result<ObjRef> {
    if classes::CLASS.is(class) {
        return Err(thread.throw("java/lang/IllegalAccessException", class));
    }
    if class.file().is_none() || !class.is_concrete() {
        return Err(thread.throw("java/lang/InstantiationException", class));
    }
    class.initialize(thread)?;
    allocate::instance(thread, class)
}

/// The `Utf8` entry at `index`, or null for index zero.
fn optional_text(thread: &Thread, version: vm::Version, index: u16) -> Result<Option<ObjRef>> {
    version.pool().try_utf8(index).map(|text| string::from_mutf8(thread, text)).transpose()
}

fn optional_bytes(thread: &Thread, bytes: Option<&[u8]>) -> Result<Option<ObjRef>> {
    bytes.map(|bytes| Array::<u8>::from_slice(thread, bytes).map(Array::object)).transpose()
}
