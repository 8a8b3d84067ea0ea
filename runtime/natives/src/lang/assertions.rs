//! Telling class loaders which classes have assertions enabled.

use vm::{Array, Class, KnownClass, ObjRef, ReferenceArray, Result, Thread, Type, allocate, classes, string};

use crate::jdk::Assertions;
use crate::library::objects;
use crate::state::settings;

/// `ClassLoader.retrieveDirectives`.
pub(super) fn directives(thread: &Thread) -> Result<ObjRef> {
    static DIRECTIVES: KnownClass = KnownClass::new("java/lang/AssertionStatusDirectives");
    let (class, assertions) = (DIRECTIVES.initialized(thread)?, &settings().assertions);
    let directives = allocate::instance(thread, class)?;
    let set = |name: &str, word: u64| objects::fill(thread, directives, [(name, word)]);
    for (names_field, flags_field, of_packages) in
        [("classes", "classEnabled", false), ("packages", "packageEnabled", true)]
    {
        let rules: Vec<_> =
            assertions.rules.iter().filter(|rule| Assertions::package_of(&rule.0).is_some() == of_packages).collect();
        let name =
            |rule: &&(String, bool)| string::new(thread, Assertions::package_of(&rule.0).unwrap_or(&rule.0)).map(Some);
        set(names_field, ReferenceArray::collect(thread, classes::STRING.loaded(), &rules, name)?.object().word());
        let flags = Array::<bool>::of(allocate::array(thread, Class::primitive_array(Type::Boolean), rules.len())?);
        rules.iter().enumerate().for_each(|(index, rule)| flags.set(thread, index, rule.1));
        set(flags_field, flags.object().word());
    }
    set("deflt", assertions.user.into());
    Ok(directives)
}
