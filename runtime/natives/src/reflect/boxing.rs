//! Primitives as reflection passes them: in boxes, and widened on the way in.

use vm::{Class, KnownClass, KnownField, ObjRef, Result, Thread, Type, allocate};

macro_rules! boxes {
    ($($type:ident $class:literal $rust:ty,)*) => {
        /// By [`Type`].
        static BOXES: [KnownClass; 8] = [$(KnownClass::new($class)),*];

        fn load(primitive: Type, boxed: ObjRef) -> u64 {
            match primitive {
                $(Type::$type => {
                    static VALUE: KnownField<$rust> = KnownField::new($class, "value");
                    VALUE.get(boxed) as u64
                })*
                Type::Reference | Type::Void => unreachable!("only primitives have boxes"),
            }
        }

        fn store(thread: &Thread, primitive: Type, boxed: ObjRef, word: u64) {
            match primitive {
                $(Type::$type => {
                    static VALUE: KnownField<$rust> = KnownField::new($class, "value");
                    VALUE.set(thread, boxed, word as $rust)
                })*
                Type::Reference | Type::Void => unreachable!("only primitives have boxes"),
            }
        }
    };
}

boxes! {
    Boolean "java/lang/Boolean" u8,
    Byte "java/lang/Byte" i8,
    Char "java/lang/Character" u16,
    Short "java/lang/Short" i16,
    Int "java/lang/Integer" i32,
    Long "java/lang/Long" i64,
    Float "java/lang/Float" u32,
    Double "java/lang/Double" i64,
}

pub(crate) fn box_class(primitive: Type) -> &'static KnownClass {
    &BOXES[primitive as usize]
}

/// An argument or result word as an object: a reference as it is, nothing as null, and a primitive in a new box.
pub fn to_object(thread: &Thread, value_type: Type, word: u64) -> Result<Option<ObjRef>> {
    match value_type {
        Type::Void => Ok(None),
        // SAFETY: callers pass a word that they have just got as a value of this type.
        Type::Reference => Ok(unsafe { ObjRef::from_word(word) }),
        primitive => {
            let boxed = allocate::instance(thread, box_class(primitive).initialized(thread)?)?;
            store(thread, primitive, boxed, word);
            Ok(Some(boxed))
        }
    }
}

/// The word that an object gives a variable of class `wanted`, if the conversions of a method call allow that.
pub(super) fn from_object(object: Option<ObjRef>, wanted: &Class) -> Option<u64> {
    if !wanted.is_primitive() {
        return object.is_none_or(|object| wanted.is_instance(object)).then_some(vm::word(object));
    }
    let class = Class::of(object?);
    let primitive = Type::ALL[BOXES.iter().position(|known| known.is(class))?];
    widen(primitive, wanted.value_type(), load(primitive, object?))
}

/// The identity or a widening primitive conversion (JLS 5.1.2).
pub(super) fn widen(from: Type, to: Type, word: u64) -> Option<u64> {
    use Type::*;
    let integer = if from == Long { word as i64 } else { i64::from(word as i32) };
    Some(match (from, to) {
        _ if from == to => word,
        (Byte, Short) | (Byte | Short | Char, Int) | (Byte | Short | Char | Int, Long) => integer as u64,
        (Byte | Short | Char | Int | Long, Float) => (integer as f32).to_bits().into(),
        (Byte | Short | Char | Int | Long, Double) => (integer as f64).to_bits(),
        (Float, Double) => f64::from(f32::from_bits(word as u32)).to_bits(),
        _ => return None,
    })
}
