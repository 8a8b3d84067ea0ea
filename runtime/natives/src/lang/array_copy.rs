//! `System.arraycopy`.

use vm::{Class, ObjRef, ReferenceArray, Result, Thread, Thrown, Type, error};

pub(super) fn array_copy(
    thread: &Thread,
    from: ObjRef,
    from_index: i32,
    to: ObjRef,
    to_index: i32,
    count: i32,
) -> Result<()> {
    let (from_class, to_class) = (Class::of(from), Class::of(to));
    if !from_class.is_array() || from_class.element_type() != to_class.element_type() {
        return Err(mismatch(thread, from_class, to_class));
    }
    if (from_index | to_index | count) < 0
        || from_index as usize + count as usize > from.array_length()
        || to_index as usize + count as usize > to.array_length()
    {
        return Err(out_of_bounds(thread, [("source", from, from_index), ("destination", to, to_index)], count));
    }
    let (from_index, to_index, count) = (from_index as usize, to_index as usize, count as usize);
    if from_class.is_subtype_of(to_class) {
        // SAFETY: both ranges are within their arrays, and every element fits.
        unsafe { vm::copy_elements(thread, from, from_index, to, to_index, count) };
        return Ok(());
    }
    let (from, to, wanted) = (ReferenceArray::of(from), ReferenceArray::of(to), element_class(to_class));
    for step in thread.pieces(count, false).flatten() {
        let value = from.get(from_index + step);
        if value.is_some_and(|value| !wanted.is_instance(value)) {
            return Err(element_mismatch(thread, element_class(from_class), wanted));
        }
        to.set(thread, to_index + step, value);
    }
    Ok(())
}

fn element_class(array: &Class) -> &'static Class {
    array.element.expect("an array has elements")
}

fn kind_of(array: &Class) -> &'static str {
    array.element_type().filter(|&element| element != Type::Reference).map_or("object array", Type::java_name)
}

#[cold]
fn mismatch(thread: &Thread, from: &Class, to: &Class) -> Thrown {
    let fault = match (from.is_array(), to.is_array()) {
        (false, _) => format!("source type {from} is not an array"),
        (_, false) => format!("destination type {to} is not an array"),
        _ => format!("type mismatch: can not copy {}[] into {}[]", kind_of(from), kind_of(to)),
    };
    thread.throw(error::ARRAY_STORE, format_args!("arraycopy: {fault}"))
}

#[cold]
fn element_mismatch(thread: &Thread, from: &Class, to: &Class) -> Thrown {
    let fault = match to.is_subtype_of(from) {
        false => format!("type mismatch: can not copy {from}[] into {to}[]"),
        true => format!(
            "element type mismatch: can not cast one of the elements of {from}[] to the type of the destination array, {to}"
        ),
    };
    thread.throw(error::ARRAY_STORE, format_args!("arraycopy: {fault}"))
}

#[cold]
fn out_of_bounds(thread: &Thread, sides: [(&str, ObjRef, i32); 2], count: i32) -> Thrown {
    let outside = |which: &str, (side, array, _): (&str, ObjRef, i32), index: i64| {
        format!("{which}{side} index {index} out of bounds for {}[{}]", kind_of(Class::of(array)), array.array_length())
    };
    let end = |(_, _, index): (&str, ObjRef, i32)| i64::from(index) + i64::from(count);
    let fault = match sides.into_iter().find(|side| side.2 < 0) {
        Some(side) => outside("", side, side.2.into()),
        None if count < 0 => format!("length {count} is negative"),
        None => {
            let side = sides[usize::from(end(sides[0]) <= sides[0].1.array_length() as i64)];
            outside("last ", side, end(side))
        }
    };
    thread.throw(error::ARRAY_INDEX, format_args!("arraycopy: {fault}"))
}
