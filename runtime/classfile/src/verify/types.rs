//! Verification types (JVMS 4.10.1.2), and the names of the classes in them.

use std::borrow::Cow;
use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::{ConstantPool, Kind, Name, Type, descriptor};

/// The type of one slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Value {
    /// Unusable. In the locals, this also follows a long or double.
    Top,
    Int,
    Float,
    Long,
    Double,
    /// Follows a long or double on the stack.
    SecondHalf,
    Null,
    UninitializedThis,
    /// Made by the `new` at this bci.
    Uninitialized(u16),
    /// A class, or an array if `dimensions` is not 0.
    Object {
        dimensions: u8,
        element: Element,
    },
}

/// A primitive type, numbered as [`Type`] is, or after those a class in [`Names`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Element(u32);

const FIRST_CLASS: u32 = Type::ALL.len() as u32;
const WELL_KNOWN: [&str; 8] = [
    "java/lang/Object",
    "java/lang/Throwable",
    "java/lang/String",
    "java/lang/Class",
    "java/lang/invoke/MethodHandle",
    "java/lang/invoke/MethodType",
    "java/lang/Cloneable",
    "java/io/Serializable",
];

impl Element {
    pub const OBJECT: Element = Element(FIRST_CLASS);

    pub fn primitive(self) -> Option<Type> {
        Type::ALL.get(self.0 as usize).copied()
    }

    pub const fn class(self) -> Value {
        Value::Object { dimensions: 0, element: self }
    }

    fn class_index(self) -> usize {
        (self.0 - FIRST_CLASS) as usize
    }
}

impl Value {
    pub const OBJECT: Value = Value::well_known(0);
    pub const THROWABLE: Value = Value::well_known(1);
    pub const STRING: Value = Value::well_known(2);
    pub const CLASS: Value = Value::well_known(3);
    pub const METHOD_HANDLE: Value = Value::well_known(4);
    pub const METHOD_TYPE: Value = Value::well_known(5);
    pub const CLONEABLE: Value = Value::well_known(6);
    pub const SERIALIZABLE: Value = Value::well_known(7);

    const fn well_known(index: u32) -> Value {
        Element(FIRST_CLASS + index).class()
    }

    /// The type that any initialized value of this kind has.
    pub fn of(kind: Kind) -> Value {
        match kind {
            Kind::Int => Value::Int,
            Kind::Long => Value::Long,
            Kind::Float => Value::Float,
            Kind::Double => Value::Double,
            Kind::Reference => Value::OBJECT,
        }
    }

    pub fn primitive_array(element: Type) -> Value {
        Value::Object { dimensions: 1, element: Element(element as u32) }
    }

    /// `None` for what no instruction can use.
    pub fn kind(self) -> Option<Kind> {
        match self {
            Value::Top | Value::SecondHalf => None,
            Value::Int => Some(Kind::Int),
            Value::Float => Some(Kind::Float),
            Value::Long => Some(Kind::Long),
            Value::Double => Some(Kind::Double),
            _ => Some(Kind::Reference),
        }
    }

    pub fn is_wide(self) -> bool {
        matches!(self, Value::Long | Value::Double)
    }

    pub fn is_array(self) -> bool {
        matches!(self, Value::Object { dimensions: 1.., .. })
    }

    /// The type of an array's components, if they are references.
    pub fn reference_component(self) -> Option<Value> {
        let Value::Object { dimensions: dimensions @ 1.., element } = self else { return None };
        (dimensions > 1 || element.primitive().is_none())
            .then_some(Value::Object { dimensions: dimensions - 1, element })
    }

    /// The type of arrays of this class or array type, which has fewer than 255 dimensions.
    pub fn array(self) -> Value {
        let Value::Object { dimensions, element } = self else { unreachable!("{self:?} is no class or array") };
        Value::Object { dimensions: dimensions + 1, element }
    }
}

/// The types in a method descriptor.
#[derive(Clone, Copy)]
pub(super) struct Signature {
    first: u32,
    count: u32,
    /// `None` for `void`.
    pub result: Option<Value>,
}

impl Signature {
    /// Their places, for [`Names::parameter`].
    pub fn parameters(self) -> Range<usize> {
        self.first as usize..(self.first + self.count) as usize
    }
}

/// The classes that one class's types mention, each with the loaded class `C` once that was needed.
pub(super) struct Names<'a, C> {
    pool: &'a ConstantPool,
    /// What the current class's loader means by each name.
    elements: FxHashMap<&'a Name, Element>,
    classes: Vec<(Cow<'a, Name>, Option<C>)>,
    /// By the index of a class or a descriptor in the pool, so that each is parsed once: one more than its place in
    /// `values` or `signatures`.
    places: Vec<u32>,
    values: Vec<Value>,
    signatures: Vec<Signature>,
}

impl<'a, C: Copy + Eq> Names<'a, C> {
    pub fn new(pool: &'a ConstantPool) -> Self {
        let expected = WELL_KNOWN.len() + pool.len() / 8;
        let mut names = Names {
            pool,
            elements: FxHashMap::with_capacity_and_hasher(expected, Default::default()),
            classes: Vec::with_capacity(expected),
            places: vec![0; pool.len()],
            values: Vec::with_capacity(2 * expected),
            signatures: Vec::with_capacity(expected),
        };
        for name in WELL_KNOWN {
            names.intern(Name::new(name));
        }
        names
    }

    fn intern(&mut self, name: &'a Name) -> Element {
        *self.elements.entry(name).or_insert_with(|| {
            self.classes.push((name.into(), None));
            Element(FIRST_CLASS + self.classes.len() as u32 - 1)
        })
    }

    pub fn class_count(&self) -> usize {
        self.classes.len()
    }

    /// The type of a class that was reached as another's superclass. Its name serves only in messages, since the
    /// current class's loader may mean a different class by it.
    pub fn of_loaded(&mut self, class: C, name: &Name) -> Value {
        let index = self.classes.iter().position(|entry| entry.1 == Some(class)).unwrap_or_else(|| {
            self.classes.push((name.to_owned().into(), Some(class)));
            self.classes.len() - 1
        });
        Element(FIRST_CLASS + index as u32).class()
    }

    /// The type of a `Class` constant's name.
    pub fn class(&mut self, name: &'a Name) -> Value {
        if name.starts_with(b"[") { self.field(name) } else { self.intern(name).class() }
    }

    /// The type that a `Class` constant names.
    #[inline]
    pub fn class_at(&mut self, index: u16) -> Value {
        self.value_at(index, |names| names.class(names.pool.class_name(index)))
    }

    /// The type of the field descriptor at `index`.
    #[inline]
    pub fn field_at(&mut self, index: u16) -> Value {
        self.value_at(index, |names| names.field(names.pool.utf8(index)))
    }

    #[inline]
    fn value_at(&mut self, index: u16, parse: impl FnOnce(&mut Self) -> Value) -> Value {
        if self.places[usize::from(index)] == 0 {
            let value = parse(self);
            self.values.push(value);
            self.places[usize::from(index)] = self.values.len() as u32;
        }
        self.values[self.places[usize::from(index)] as usize - 1]
    }

    fn field(&mut self, descriptor: &'a Name) -> Value {
        let dimensions = descriptor::dimensions(descriptor);
        let element = match Type::of(&descriptor[dimensions..]) {
            Type::Reference => self.intern(&descriptor[dimensions + 1..descriptor.len() - 1]),
            primitive if dimensions == 0 => return primitive.kind().map_or(Value::Top, Value::of),
            primitive => Element(primitive as u32),
        };
        Value::Object { dimensions: dimensions as u8, element }
    }

    /// The types of the method descriptor at `index`.
    pub fn signature(&mut self, index: u16) -> Signature {
        if self.places[usize::from(index)] == 0 {
            let (method, first) = (self.pool.utf8(index), self.values.len() as u32);
            let mut result_start = "()".len();
            for parameter in descriptor::parameters(method) {
                let value = self.field(parameter);
                self.values.push(value);
                result_start += parameter.len();
            }
            let result = Some(&method[result_start..]).filter(|&it| it != "V").map(|result| self.field(result));
            self.signatures.push(Signature { first, count: self.values.len() as u32 - first, result });
            self.places[usize::from(index)] = self.signatures.len() as u32;
        }
        self.signatures[self.places[usize::from(index)] as usize - 1]
    }

    pub fn parameter(&self, place: usize) -> Value {
        self.values[place]
    }

    pub fn name(&self, class: Element) -> &Name {
        &self.classes[class.class_index()].0
    }

    pub fn loaded(&self, class: Element) -> Option<C> {
        self.classes[class.class_index()].1
    }

    pub fn remember(&mut self, class: Value, loaded: C) {
        if let Value::Object { element, .. } = class {
            self.classes[element.class_index()].1 = Some(loaded);
        }
    }

    pub fn describe(&self, value: Value) -> String {
        let Value::Object { dimensions, element } = value else { return format!("{value:?}").to_lowercase() };
        let brackets = "[".repeat(dimensions.into());
        match element.primitive() {
            Some(primitive) => format!("'{brackets}{}'", char::from(primitive.letter())),
            None if dimensions == 0 => format!("'{}'", self.name(element)),
            None => format!("'{brackets}L{};'", self.name(element)),
        }
    }
}
