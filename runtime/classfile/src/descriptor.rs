//! Field and method descriptors (JVMS 4.3). Everything here takes a descriptor that is known to be well formed.

use bstr::ByteSlice;

use crate::{Name, mutf8};

/// The type of a field, an array element, a parameter or a result, with all references alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum Type {
    Boolean,
    Byte,
    Char,
    Short,
    Int,
    Long,
    Float,
    Double,
    Reference,
    Void,
}

/// The type of a value on the operand stack or in a local variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum Kind {
    Int,
    Long,
    Float,
    Double,
    Reference,
}

impl Type {
    /// Every type, at the index of its discriminant.
    pub const ALL: [Type; 10] = {
        use Type::*;
        [Boolean, Byte, Char, Short, Int, Long, Float, Double, Reference, Void]
    };

    /// The type that `descriptor` starts with.
    #[inline]
    pub fn of(descriptor: &[u8]) -> Type {
        match descriptor[0] {
            b'Z' => Type::Boolean,
            b'B' => Type::Byte,
            b'C' => Type::Char,
            b'S' => Type::Short,
            b'I' => Type::Int,
            b'J' => Type::Long,
            b'F' => Type::Float,
            b'D' => Type::Double,
            b'V' => Type::Void,
            _ => Type::Reference,
        }
    }

    #[inline]
    pub const fn kind(self) -> Option<Kind> {
        match self {
            Type::Boolean | Type::Byte | Type::Char | Type::Short | Type::Int => Some(Kind::Int),
            Type::Long => Some(Kind::Long),
            Type::Float => Some(Kind::Float),
            Type::Double => Some(Kind::Double),
            Type::Reference => Some(Kind::Reference),
            Type::Void => None,
        }
    }

    /// The size of a field or array element. References are compressed.
    #[inline]
    pub const fn bytes(self) -> usize {
        match self {
            Type::Void => 0,
            Type::Boolean | Type::Byte => 1,
            Type::Char | Type::Short => 2,
            Type::Int | Type::Float | Type::Reference => 4,
            Type::Long | Type::Double => 8,
        }
    }

    /// The stack slots that a value takes: none for `Void`.
    #[inline]
    pub const fn slots(self) -> usize {
        match self.kind() {
            Some(kind) => kind.slots(),
            None => 0,
        }
    }

    pub const fn java_name(self) -> &'static str {
        ["boolean", "byte", "char", "short", "int", "long", "float", "double", "object", "void"][self as usize]
    }

    pub const fn letter(self) -> u8 {
        b"ZBCSIJFDLV"[self as usize]
    }
}

impl Kind {
    #[inline]
    pub const fn slots(self) -> usize {
        match self {
            Kind::Long | Kind::Double => 2,
            _ => 1,
        }
    }
}

/// The descriptor of each parameter of a method.
#[inline]
pub fn parameters(method: &Name) -> impl Iterator<Item = &Name> + Clone {
    let mut rest: &[u8] = &method[1..];
    std::iter::from_fn(move || {
        let mut last = rest.iter().position(|&byte| byte != b'[')?;
        match rest[last] {
            b')' => return None,
            b'L' => last += rest[last..].find_byte(b';')?,
            _ => {}
        }
        let (parameter, others) = rest.split_at(last + 1);
        rest = others;
        Some(Name::new(parameter))
    })
}

/// The slots that a method's parameters take, a receiver not counted.
pub fn parameter_slots(method: &Name) -> usize {
    parameters(method).map(|parameter| Type::of(parameter).slots()).sum()
}

/// The descriptor of a method's result.
#[inline]
pub fn result(method: &Name) -> &Name {
    if let [.., b')', b'A'..=b'Z'] = **method {
        return &method[method.len() - 1..];
    }
    // A class name may contain a parenthesis, so the parameters must be walked.
    &method[2 + parameters(method).map(|parameter| parameter.len()).sum::<usize>()..]
}

/// The name under which a reference type is loaded: `java/lang/String` or `[I`. `None` for a primitive type.
pub fn class_name(field: &Name) -> Option<&Name> {
    match field[0] {
        b'L' => Some(&field[1..field.len() - 1]),
        b'[' => Some(field),
        _ => None,
    }
}

/// The most dimensions that an array type has.
pub const MAX_DIMENSIONS: usize = 255;

/// Of a field descriptor or a class name; 0 unless it is an array's.
#[inline]
pub fn dimensions(name: &[u8]) -> usize {
    name.iter().take_while(|&&byte| byte == b'[').count()
}

/// A type as Java source writes it: `int` or `java.lang.String[]`.
pub fn external_name(field: &[u8]) -> String {
    let dimensions = dimensions(field);
    let element = match &field[dimensions..] {
        [b'L', name @ .., b';'] => dotted(name),
        primitive => Type::of(primitive).java_name().to_owned(),
    };
    element + &"[]".repeat(dimensions)
}

/// A class name with dots for slashes, as `Class.getName` gives it.
pub fn dotted(class_name: &[u8]) -> String {
    mutf8::to_string(class_name).replace('/', ".")
}

/// A method's parameter types as Java source writes them: `int, java.lang.String[]`.
pub fn external_parameters(method: &Name) -> String {
    parameters(method).map(|parameter| external_name(parameter)).collect::<Vec<_>>().join(", ")
}
