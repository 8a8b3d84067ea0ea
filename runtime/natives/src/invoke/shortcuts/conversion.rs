//! The casts, boxing and widening between a lambda's interface and its target.

use vm::{Class, Type, classes};

use super::assembler::{Assembler, CHECK_CAST, INVOKE_STATIC, INVOKE_VIRTUAL};
use crate::reflect::boxing::box_class;

/// One way to make a value of one type serve as another.
#[derive(Clone, Copy)]
pub(super) enum Conversion {
    None,
    Cast(&'static Class),
    Box(Type),
    Unbox(Type),
    Instruction(u8),
}

impl Conversion {
    /// A cast, unless it cannot fail.
    pub fn cast(from: &Class, to: &'static Class) -> Conversion {
        if from.is_subtype_of(to) { Conversion::None } else { Conversion::Cast(to) }
    }

    /// A conversion that cannot fail, save by unboxing null.
    pub fn between(from: &Class, to: &Class) -> Option<Conversion> {
        const INT_TO_LONG: u8 = 0x85;
        const INT_TO_DOUBLE: u8 = 0x87;
        match (from.value_type(), to.value_type()) {
            _ if from.is_subtype_of(to) => Some(Conversion::None),
            (Type::Void, _) | (_, Type::Void) | (Type::Reference, Type::Reference) => None,
            (Type::Reference, primitive) => box_class(primitive).is(from).then_some(Conversion::Unbox(primitive)),
            (primitive, Type::Reference) => {
                let fits = classes::OBJECT.is(to) || box_class(primitive).peek().is_some_and(|it| it.is_subtype_of(to));
                fits.then_some(Conversion::Box(primitive))
            }
            (Type::Byte | Type::Short | Type::Char, Type::Int) => Some(Conversion::None),
            (Type::Int, Type::Long) => Some(Conversion::Instruction(INT_TO_LONG)),
            (Type::Int, Type::Double) => Some(Conversion::Instruction(INT_TO_DOUBLE)),
            _ => None,
        }
    }

    pub fn write(self, class: &mut Assembler) {
        match self {
            Conversion::None => {}
            Conversion::Instruction(opcode) => class.op(opcode),
            Conversion::Cast(to) => class.op_on_class(CHECK_CAST, to.name()),
            Conversion::Box(primitive) => {
                let boxed = box_class(primitive).name().as_bytes();
                class.call(
                    INVOKE_STATIC,
                    boxed,
                    b"valueOf",
                    &[b"(", &[primitive.letter()][..], b")L", boxed, b";"].concat(),
                );
            }
            Conversion::Unbox(primitive) => {
                let (boxed, name) = (box_class(primitive).name().as_bytes(), format!("{}Value", primitive.java_name()));
                class.call(INVOKE_VIRTUAL, boxed, name.as_bytes(), &[b'(', b')', primitive.letter()]);
            }
        }
    }
}
