//! Any bytes are refused, or give a class file whose accessors all work.

use classfile::{ClassFile, Constant, ParseOptions, descriptor, mutf8, version};

/// Returns whether the input is a class file.
pub fn check(input: &[u8]) -> bool {
    let transforms = Default::default();
    let options = ParseOptions { trusted: false, max_major: version::JAVA_25, preview: true, transforms };
    let Ok(class) = ClassFile::parse(input, options) else { return false };
    let pool = &class.pool;
    assert!(classfile::is_class_name(class.name()));
    for index in 1..pool.len() as u16 {
        pool.loadable_kind(index);
        match pool.get(index) {
            Constant::Utf8 => {
                let units = mutf8::to_utf16(pool.utf8(index));
                assert_eq!(mutf8::to_utf16(&mutf8::from_utf16(&units)), units);
            }
            Constant::Field { .. } => _ = descriptor::external_name(pool.member(index).descriptor),
            Constant::Method { .. } | Constant::InterfaceMethod { .. } => {
                descriptor::external_parameters(pool.member(index).descriptor);
            }
            Constant::Dynamic { bootstrap, .. } | Constant::InvokeDynamic { bootstrap, .. } => {
                assert!(usize::from(bootstrap) < class.attributes.bootstrap_methods.len());
            }
            _ => {}
        }
    }
    assert!(class.fields.iter().all(|field| classfile::is_field_descriptor(pool.utf8(field.descriptor))));
    for (index, method) in class.methods.iter().enumerate() {
        assert!(descriptor::parameter_slots(pool.utf8(method.descriptor)) <= 255);
        class.line_number(index, 3);
    }
    let trusted = ClassFile::parse(input, ParseOptions { trusted: true, ..options });
    assert_eq!(trusted.expect("fewer checks refuse no more").methods.len(), class.methods.len());
    true
}
