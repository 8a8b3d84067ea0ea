//! `java.lang.reflect.Array`.

use classfile::descriptor;
use vm::{Arguments, Array, Class, Method, ObjRef, ReferenceArray, Result, Thread, Thrown, Type, allocate, error};

use super::boxing;
use crate::table::{Table, natives};

pub(super) const NATIVES: Table = natives! {
    "java/lang/reflect/Array" {
        "getLength" => length,
        "get" => get,
        "getBoolean" | "getByte" | "getChar" | "getShort" | "getInt" | "getLong" | "getFloat" | "getDouble" => get_as,
        "set" => set,
        "setBoolean" | "setByte" | "setChar" | "setShort" | "setInt" | "setLong" | "setFloat" | "setDouble" => set_as,
        "newArray" => new_array,
        "multiNewArray" => new_multi_array,
    }
};

/// An element that exists.
#[derive(Clone, Copy)]
struct Element {
    array: ObjRef,
    index: usize,
    class: &'static Class,
}

impl Element {
    fn new(thread: &Thread, array: ObjRef, index: i32) -> Result<Element> {
        match (0..length(thread, array)?).contains(&index) {
            true => Ok(Element { array, index: index as usize, class: Class::of(array).element.expect("an array") }),
            false => Err(thread.throw_without_message(error::ARRAY_INDEX)),
        }
    }

    /// For the methods that take or give a primitive.
    fn primitive(thread: &Thread, words: Arguments) -> Result<Element> {
        let array = words.reference(0).ok_or_else(|| thread.throw_null_pointer())?;
        if Class::of(array).element_type() == Some(Type::Reference) {
            return Err(thread.throw(error::ILLEGAL_ARGUMENT, "Argument is not an array of primitive type"));
        }
        Element::new(thread, array, words.word(1) as i32)
    }

    fn load(self) -> u64 {
        let Element { array, index, .. } = self;
        match self.class.value_type() {
            Type::Reference => vm::word(ReferenceArray::of(array).get(index)),
            Type::Boolean | Type::Byte => Array::<i8>::of(array).get(index) as u64,
            Type::Char => Array::<u16>::of(array).get(index).into(),
            Type::Short => Array::<i16>::of(array).get(index) as u64,
            Type::Int | Type::Float => Array::<i32>::of(array).get(index) as u64,
            Type::Long | Type::Double | Type::Void => Array::<u64>::of(array).get(index),
        }
    }

    fn store(self, thread: &Thread, word: u64) {
        let Element { array, index, .. } = self;
        match self.class.value_type() {
            // SAFETY: only `set` stores a reference, which it has checked.
            Type::Reference => Array::of(array).set(thread, index, unsafe { ObjRef::from_word(word) }),
            Type::Boolean | Type::Byte => Array::of(array).set(thread, index, word as u8),
            Type::Char | Type::Short => Array::of(array).set(thread, index, word as u16),
            Type::Int | Type::Float => Array::of(array).set(thread, index, word as u32),
            Type::Long | Type::Double | Type::Void => Array::of(array).set(thread, index, word),
        }
    }
}

fn mismatch(thread: &Thread) -> Thrown {
    thread.throw(error::ILLEGAL_ARGUMENT, "argument type mismatch")
}

fn length(thread: &Thread, array: ObjRef) -> Result<i32> {
    match Class::of(array).is_array() {
        true => Ok(array.array_length() as i32),
        false => Err(thread.throw(error::ILLEGAL_ARGUMENT, "Argument is not an array")),
    }
}

fn get(thread: &Thread, array: ObjRef, index: i32) -> Result<Option<ObjRef>> {
    let element = Element::new(thread, array, index)?;
    boxing::to_object(thread, element.class.value_type(), element.load())
}

fn get_as(thread: &Thread, method: &'static Method, words: Arguments) -> Result<u64> {
    let element = Element::primitive(thread, words)?;
    boxing::widen(element.class.value_type(), method.result(), element.load()).ok_or_else(|| mismatch(thread))
}

fn set(thread: &Thread, array: ObjRef, index: i32, value: Option<ObjRef>) -> Result<()> {
    let element = Element::new(thread, array, index)?;
    let word =
        boxing::from_object(value, element.class).ok_or_else(|| match (element.class.is_primitive(), value) {
            (true, None) => thread.throw_without_message(error::ILLEGAL_ARGUMENT),
            (true, Some(_)) => mismatch(thread),
            (false, _) => thread.throw(error::ILLEGAL_ARGUMENT, "array element type mismatch"),
        })?;
    element.store(thread, word);
    Ok(())
}

fn set_as(thread: &Thread, method: &'static Method, words: Arguments) -> Result<u64> {
    let element = Element::primitive(thread, words)?;
    let given = method.argument_types().last().expect("the value is the last argument");
    element.store(
        thread,
        boxing::widen(given, element.class.value_type(), words.word(2)).ok_or_else(|| mismatch(thread))?,
    );
    Ok(0)
}

fn new_array(thread: &Thread, element: &'static Class, length: i32) -> Result<ObjRef> {
    allocate_array(thread, element, &[length])
}

fn new_multi_array(thread: &Thread, element: &'static Class, lengths: Array<i32>) -> Result<ObjRef> {
    if !(1..=descriptor::MAX_DIMENSIONS).contains(&lengths.len()) {
        return Err(thread.throw_without_message(error::ILLEGAL_ARGUMENT));
    }
    allocate_array(thread, element, &lengths.iter().collect::<Vec<_>>())
}

fn allocate_array(thread: &Thread, element: &'static Class, lengths: &[i32]) -> Result<ObjRef> {
    if let Some(negative) = lengths.iter().find(|&&length| length < 0) {
        return Err(thread.throw(error::NEGATIVE_ARRAY_SIZE, negative));
    }
    let dimensions = descriptor::dimensions(element.name()) + lengths.len();
    if element.value_type() == Type::Void || dimensions > descriptor::MAX_DIMENSIONS {
        return Err(thread.throw_without_message(error::ILLEGAL_ARGUMENT));
    }
    let class = lengths.iter().try_fold(element, |class, _| class.array_class(thread))?;
    allocate::multi_array(thread, class, lengths)
}
