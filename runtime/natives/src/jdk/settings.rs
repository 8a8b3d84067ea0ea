//! What the class library is told of the command line.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use classfile::mutf8;
use vm::Class;

/// What whoever creates the VM decides for the class library.
pub struct Settings {
    /// System properties, in order: a later one replaces an earlier one.
    pub properties: Vec<(OsString, OsString)>,
    /// The VM's options as they were typed, for `RuntimeMXBean.getInputArguments`.
    pub vm_arguments: Vec<OsString>,
    /// `-Xbootclasspath/a`.
    pub boot_append: Vec<PathBuf>,
    pub assertions: Assertions,
    /// In the order given.
    pub agents: Vec<AgentLibrary>,
    /// `-XX:-EnableDynamicAgentLoading`.
    pub refuses_dynamic_agents: bool,
}

/// What `-agentlib` or `-agentpath` names.
#[derive(Clone)]
pub struct AgentLibrary {
    pub name: OsString,
    pub is_path: bool,
    pub options: Option<OsString>,
}

impl Settings {
    /// Whether loading an agent into the running VM gets a warning, on the JDKs that have one.
    pub fn warns_of_dynamic_agents(&self) -> bool {
        self.vm_arguments.iter().all(|argument| argument != "-XX:+EnableDynamicAgentLoading")
    }

    /// A system property that the launcher has set.
    pub fn property(&self, name: &str) -> Option<&OsStr> {
        self.properties.iter().rfind(|property| property.0 == name).map(|property| &*property.1)
    }
}

/// The `-ea` family of options.
#[derive(Default)]
pub struct Assertions {
    /// `-ea`: the default for classes outside the boot loader.
    pub user: bool,
    /// `-esa`: the default for the boot loader's classes.
    pub system: bool,
    /// What follows the colon of `-ea:` (true) and `-da:` (false), in order: a class, or a package and `...`.
    pub rules: Vec<(String, bool)>,
}

impl Assertions {
    /// The package that a rule names, if it names one. The unnamed package is empty.
    pub(crate) fn package_of(rule: &str) -> Option<&str> {
        rule.strip_suffix("...")
    }

    /// The last rule for the class itself decides; failing that, the last for its nearest enclosing package.
    pub(crate) fn are_enabled_in(&self, class: &Class) -> bool {
        let default = if class.loader().is_boot() { self.system } else { self.user };
        if self.rules.is_empty() {
            return default;
        }
        let last = |is_wanted: &dyn Fn(&str) -> bool| self.rules.iter().rfind(|rule| is_wanted(&rule.0)).map(|it| it.1);
        let (name, package) = (class.to_string(), mutf8::to_string(class.package()).replace('/', "."));
        let mut packages = std::iter::successors(Some(&*package), |package| Some(package.rsplit_once('.')?.0));
        last(&|rule| rule == name)
            .or_else(|| packages.find_map(|package| last(&|rule| Self::package_of(rule) == Some(package))))
            .unwrap_or(default)
    }
}
