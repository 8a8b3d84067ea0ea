//! Which classes have assertions enabled.

use classfile::mutf8;
use vm::{Array, Class, KnownClass, ObjRef, ReferenceArray, Result, Thread, Type, allocate, classes, string};

use crate::launch::settings;
use crate::objects;

/// The package that a rule names, if it names one. The unnamed package is empty.
fn package_of_rule(rule: &str) -> Option<&str> {
    rule.strip_suffix("...")
}

/// The last rule for the class itself decides; failing that, the last for its nearest enclosing package.
pub(crate) fn desired_status(class: &Class) -> bool {
    let assertions = &settings().assertions;
    let default = if class.loader().is_boot() { assertions.system } else { assertions.user };
    if assertions.rules.is_empty() {
        return default;
    }
    let last =
        |is_wanted: &dyn Fn(&str) -> bool| assertions.rules.iter().rfind(|rule| is_wanted(&rule.0)).map(|it| it.1);
    let (name, package) = (class.to_string(), mutf8::to_string(class.package()).replace('/', "."));
    let mut packages = std::iter::successors(Some(&*package), |package| Some(package.rsplit_once('.')?.0));
    last(&|rule| rule == name)
        .or_else(|| packages.find_map(|package| last(&|rule| package_of_rule(rule) == Some(package))))
        .unwrap_or(default)
}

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
            assertions.rules.iter().filter(|rule| package_of_rule(&rule.0).is_some() == of_packages).collect();
        let name = |rule: &&(String, bool)| string::new(thread, package_of_rule(&rule.0).unwrap_or(&rule.0)).map(Some);
        set(names_field, ReferenceArray::collect(thread, classes::STRING.loaded(), &rules, name)?.object().word());
        let flags = Array::<bool>::of(allocate::array(thread, Class::primitive_array(Type::Boolean), rules.len())?);
        rules.iter().enumerate().for_each(|(index, rule)| flags.set(thread, index, rule.1));
        set(flags_field, flags.object().word());
    }
    set("deflt", assertions.user.into());
    Ok(directives)
}
