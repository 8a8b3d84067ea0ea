//! Filling in the library's objects by the names of their fields, where speed does not matter.

use vm::{Class, ObjRef, Thread};

/// Stores argument words in fields that the object's own class declares.
pub(crate) fn fill<const N: usize>(thread: &Thread, object: ObjRef, values: [(&str, u64); N]) {
    store(thread, Class::of(object), object, &values);
}

pub(crate) fn fill_statics<const N: usize>(thread: &Thread, class: &'static Class, values: [(&str, u64); N]) {
    store(thread, class, class.object(), &values);
}

fn store(thread: &Thread, class: &'static Class, holder: ObjRef, values: &[(&str, u64)]) {
    for &(name, word) in values {
        class
            .field_named(name)
            .unwrap_or_else(|| panic!("this JDK has no field {class}.{name}"))
            .store(thread, holder, word);
    }
}
