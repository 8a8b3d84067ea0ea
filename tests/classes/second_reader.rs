//! Compares our reader with `classfile-parser`, which shares no code with it.

use classfile::{ClassFile, Constant, Handler, ParseOptions, version};
use classfile_parser::attribute_info::{AttributeInfo, code_attribute_parser};
use classfile_parser::constant_info::ConstantInfo;

/// Returns false if the other reader cannot read the class.
pub fn compare(bytes: &[u8]) -> bool {
    let transforms = Default::default();
    let options = ParseOptions { trusted: false, max_major: version::JAVA_25, preview: true, transforms };
    let ours = ClassFile::parse(bytes, options).unwrap();
    let Ok((_, theirs)) = classfile_parser::class_parser(bytes) else { return false };
    let name = ours.name();
    assert_eq!(
        (ours.major, ours.minor, ours.this_class, ours.super_class, &*ours.interfaces),
        (theirs.major_version, theirs.minor_version, theirs.this_class, theirs.super_class, &*theirs.interfaces),
    );
    assert_eq!(usize::from(theirs.const_pool_size), ours.pool.len(), "{name}");
    for (index, entry) in (1..).zip(&theirs.const_pool) {
        // As text, so that NaN equals itself.
        assert_eq!(format!("{:?}", ours.pool.get(index)), format!("{:?}", constant(entry)), "{name}");
        if let ConstantInfo::Utf8(text) = entry {
            assert_eq!(**ours.pool.utf8(index), *text.bytes, "{name}");
        }
    }

    let has = |attributes: &'_ [AttributeInfo], wanted: &str| {
        attributes.iter().find(|it| ours.pool.utf8(it.attribute_name_index) == wanted).map(|it| it.info.clone())
    };
    let flags =
        |flags: u16, attributes| flags | has(attributes, "Synthetic").map_or(0, |_| classfile::access::SYNTHETIC);
    let our_fields = ours.fields.iter().map(|it| (it.access, it.name, it.descriptor));
    let fields = theirs
        .fields
        .iter()
        .map(|it| (flags(it.access_flags.bits(), &it.attributes), it.name_index, it.descriptor_index));
    assert!(our_fields.eq(fields), "{name}");

    assert_eq!(ours.methods.len(), theirs.methods.len(), "{name}");
    for (method, other) in ours.methods.iter().zip(&theirs.methods) {
        assert_eq!((method.name, method.descriptor), (other.name_index, other.descriptor_index), "{name}");
        if ours.pool.utf8(method.name) != "<clinit>" {
            assert_eq!(method.access, flags(other.access_flags.bits(), &other.attributes), "{name}");
        }
        let other_code = has(&other.attributes, "Code").map(|body| code_attribute_parser(&body).unwrap().1);
        assert_eq!(ours.body_of(method).code.is_some(), other_code.is_some(), "{name}");
        let Some((code, other)) = ours.body_of(method).code.as_ref().zip(other_code) else { continue };
        assert_eq!((code.max_stack, code.max_locals), (other.max_stack, other.max_locals), "{name}");
        assert_eq!(*code.bytecode, *other.code, "{name}");
        let handlers = other.exception_table.iter();
        let handlers = handlers.map(|it| Handler {
            start: it.start_pc,
            end: it.end_pc,
            handler: it.handler_pc,
            catch_type: it.catch_type,
        });
        assert!(code.handlers.iter().copied().eq(handlers), "{name}");
    }
    true
}

fn constant(entry: &ConstantInfo) -> Constant {
    use ConstantInfo::*;
    match entry {
        Unusable => Constant::Unusable,
        Utf8(_) => Constant::Utf8,
        Integer(it) => Constant::Integer(it.value),
        Float(it) => Constant::Float(it.value),
        Long(it) => Constant::Long(it.value),
        Double(it) => Constant::Double(it.value),
        Class(it) => Constant::Class { name: it.name_index },
        String(it) => Constant::String { utf8: it.string_index },
        FieldRef(it) => Constant::Field { class: it.class_index, name_and_type: it.name_and_type_index },
        MethodRef(it) => Constant::Method { class: it.class_index, name_and_type: it.name_and_type_index },
        InterfaceMethodRef(it) => {
            Constant::InterfaceMethod { class: it.class_index, name_and_type: it.name_and_type_index }
        }
        NameAndType(it) => Constant::NameAndType { name: it.name_index, descriptor: it.descriptor_index },
        MethodHandle(it) => Constant::MethodHandle { kind: it.reference_kind, reference: it.reference_index },
        MethodType(it) => Constant::MethodType { descriptor: it.descriptor_index },
        InvokeDynamic(it) => {
            Constant::InvokeDynamic { bootstrap: it.bootstrap_method_attr_index, name_and_type: it.name_and_type_index }
        }
    }
}
