//! `ObjectMethods.bootstrap`: a record's `equals`, `hashCode` and `toString`.

use classfile::{Constant, reference_kind};
use vm::{KnownMethod, Linked, Name, Result, Type, string};

use super::assembler::*;
use super::{Nestmate, Site};
use crate::invoke::linking::accessible_type;
use crate::reflect::boxing::box_class;

static SIMPLE_NAME: KnownMethod = KnownMethod::new("java/lang/Class", "getSimpleName", "()Ljava/lang/String;");

const OBJECT: &[u8] = b"java/lang/Object";
const BUILDER: &[u8] = b"java/lang/StringBuilder";
/// A constructor takes no more.
const MAX_COMPONENTS: usize = 255;

#[derive(Clone, Copy)]
struct Component {
    name: &'static [u8],
    descriptor: &'static Name,
    /// The adapter's entry for the field.
    field: u16,
    value_type: Type,
}

pub(super) fn link(site @ Site { thread, caller, .. }: Site) -> Result<Option<Linked>> {
    let mut class = Nestmate::new(site, "$$Record");
    let code = &mut class.code;
    let Some(components) = components(site, code) else { return Ok(None) };
    // Making a getter's handle loads the type of its field.
    for component in &components {
        accessible_type(thread, &caller, component.descriptor)?;
    }
    let rest = site.descriptor.strip_prefix(b"(").and_then(|rest| rest.strip_prefix(&*caller.descriptor()));
    match (&**site.name, rest.unwrap_or_default()) {
        (b"equals", b"Ljava/lang/Object;)Z") => equals(code, caller.name(), &components),
        (b"hashCode", b")I") => hash_code(code, &components),
        (b"toString", b")Ljava/lang/String;") => {
            let name = SIMPLE_NAME.call_for_object(thread, &[caller.object().word()])?;
            let name = name.map(string::to_mutf8).unwrap_or_default();
            // The library makes a format or a recipe of the names, in which these are not plain text.
            let is_special = |byte: &u8| b"%\x01\x02".contains(byte);
            if components.iter().flat_map(|component| component.name).chain(&name).any(is_special) {
                return Ok(None);
            }
            to_string(code, name, &components);
        }
        _ => return Ok(None),
    }
    class.link()
}

/// `None` unless the arguments are the calling class, the names of some of its fields, and their getters.
fn components(Site { caller, arguments, .. }: Site, code: &mut Assembler) -> Option<Vec<Component>> {
    let (pool, own) = (caller.pool(), caller.file().this_class);
    let (&[class, names], getters) = arguments.split_first_chunk()?;
    let Constant::String { utf8: names } = pool.get(names) else { return None };
    let record = code.class(caller.name());
    let component = |&getter: &u16| {
        let Constant::MethodHandle { kind: reference_kind::GET_FIELD, reference } = pool.get(getter) else {
            return None;
        };
        let member = pool.member(reference);
        let field = caller
            .find_field(member.name, member.descriptor)
            .filter(|it| !it.is_static() && member.class_index == own)?;
        Some(Component {
            name: member.name,
            descriptor: member.descriptor,
            field: code.field_of(record, member.name, member.descriptor),
            value_type: field.value_type(),
        })
    };
    let components: Vec<_> = getters.iter().map(component).collect::<Option<_>>()?;
    let joined = components.iter().map(|component| component.name).collect::<Vec<_>>().join(&b';');
    (class == own && components.len() <= MAX_COMPONENTS && **pool.utf8(names) == *joined).then_some(components)
}

impl Component {
    /// Pushes the component of the record in this local.
    fn load(self, code: &mut Assembler, local: u8) {
        code.load(Type::Reference, local);
        code.op_with(GET_FIELD, self.field);
    }

    /// Calls a static method of the component's box that takes `count` such values and gives an `int`.
    fn call_box(self, code: &mut Assembler, name: &[u8], count: usize) {
        let descriptor = [b"(", &[self.value_type.letter()].repeat(count)[..], b")I"].concat();
        code.call(INVOKE_STATIC, box_class(self.value_type).name().as_bytes(), name, &descriptor);
    }
}

/// The last component is compared first, as the library does it.
fn equals(code: &mut Assembler, record: &[u8], components: &[Component]) {
    code.load(Type::Reference, 0);
    code.load(Type::Reference, 1);
    let is_other = code.branch(IF_NOT_SAME);
    code.push_int(1);
    code.op(INT_RETURN);
    code.land([is_other]);
    code.load(Type::Reference, 1);
    code.op_on_class(INSTANCE_OF, record);
    let mut differences = vec![code.branch(IF_ZERO)];
    for component in components.iter().rev() {
        let load_both = |code: &mut Assembler| [0, 1].into_iter().for_each(|local| component.load(code, local));
        load_both(code);
        match component.value_type {
            Type::Reference => {
                let is_same = code.branch(IF_SAME);
                component.load(code, 0);
                differences.push(code.branch(IF_NULL));
                load_both(code);
                code.call(INVOKE_VIRTUAL, OBJECT, b"equals", b"(Ljava/lang/Object;)Z");
                differences.push(code.branch(IF_ZERO));
                code.land([is_same]);
            }
            Type::Long => {
                code.op(COMPARE_LONGS);
                differences.push(code.branch(IF_NOT_ZERO));
            }
            Type::Float | Type::Double => {
                component.call_box(code, b"compare", 2);
                differences.push(code.branch(IF_NOT_ZERO));
            }
            _ => differences.push(code.branch(IF_UNEQUAL)),
        }
    }
    code.push_int(1);
    code.op(INT_RETURN);
    code.land(differences);
    code.push_int(0);
}

fn hash_code(code: &mut Assembler, components: &[Component]) {
    code.push_int(0);
    for component in components {
        code.push_int(31);
        code.op(MULTIPLY);
        component.load(code, 0);
        let is_null = (component.value_type == Type::Reference).then(|| code.branch(IF_NULL));
        if is_null.is_some() {
            component.load(code, 0);
            code.call(INVOKE_VIRTUAL, OBJECT, b"hashCode", b"()I");
        } else {
            component.call_box(code, b"hashCode", 1);
        }
        code.op(ADD);
        code.land(is_null);
    }
}

fn to_string(code: &mut Assembler, name: Vec<u8>, components: &[Component]) {
    let append = |code: &mut Assembler, parameter: &[u8]| {
        code.call(INVOKE_VIRTUAL, BUILDER, b"append", &[b"(", parameter, b")L", BUILDER, b";"].concat());
    };
    let append_text = |code: &mut Assembler, pieces: &[&[u8]]| {
        code.push_string(&pieces.concat());
        append(code, b"Ljava/lang/String;");
    };
    code.op_on_class(NEW, BUILDER);
    code.op(DUP);
    code.call(INVOKE_SPECIAL, BUILDER, b"<init>", b"()V");
    append_text(code, &[&name, b"["]);
    for (index, component) in components.iter().enumerate() {
        append_text(code, &[if index == 0 { b"" } else { b", " }, component.name, b"="]);
        component.load(code, 0);
        match component.value_type {
            Type::Reference => append(code, b"Ljava/lang/Object;"),
            Type::Byte | Type::Short => append(code, b"I"),
            primitive => append(code, &[primitive.letter()]),
        }
    }
    append_text(code, &[b"]"]);
    code.call(INVOKE_VIRTUAL, BUILDER, b"toString", b"()Ljava/lang/String;");
}
