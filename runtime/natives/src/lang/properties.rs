//! The system properties that the VM supplies.

use std::ffi::OsString;

use vm::{ExecutionMode, KnownClass, ReferenceArray, Result, Thread, string, vm};

use crate::jni::platform_strings;
use crate::state::{host, jdk, settings};

/// Where distributions put JNI libraries.
const LIBRARY_PATH: &str = "/usr/java/packages/lib:/usr/lib/x86_64-linux-gnu/jni:/lib/x86_64-linux-gnu:\
    /usr/lib/x86_64-linux-gnu:/usr/lib/jni:/usr/lib64:/lib64:/lib:/usr/lib";

fn defaults() -> Vec<(&'static str, OsString)> {
    let mut library_path = std::env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    if !library_path.is_empty() {
        library_path.push(":");
    }
    library_path.push(LIBRARY_PATH);
    let mode = match vm().options.mode {
        ExecutionMode::Interpreted => "interpreted mode",
        ExecutionMode::Mixed => "mixed mode",
        ExecutionMode::Compiled => "compiled mode",
    };
    let mut properties = vec![
        ("java.home", jdk().home.clone().into()),
        ("sun.boot.library.path", jdk().home.join("lib").into()),
        ("java.library.path", library_path),
        ("java.class.path", "".into()),
        ("java.vm.info", mode.into()),
        ("java.vm.compressedOopsMode", "Zero based".into()),
        ("sun.java.launcher", "SUN_STANDARD".into()),
    ];
    if vm().options.mode != ExecutionMode::Interpreted {
        properties.push(("sun.management.compiler", "minijvm Cranelift Compiler".into()));
    }
    if let Some(paths) = std::env::join_paths(&settings().boot_append).ok().filter(|paths| !paths.is_empty()) {
        properties.push(("jdk.boot.class.path.append", paths));
    }
    properties
}

/// What no option changes.
fn identity() -> [(&'static str, OsString); 6] {
    [
        ("java.vm.specification.name", "Java Virtual Machine Specification".into()),
        ("java.vm.specification.vendor", "Oracle Corporation".into()),
        ("java.vm.specification.version", jdk().version.feature().to_string().into()),
        ("java.vm.name", "minijvm 64-Bit VM".into()),
        ("java.vm.vendor", "minijvm".into()),
        ("jdk.debug", "release".into()),
    ]
}

/// All that are known before the class library runs. A later one replaces an earlier one.
fn all() -> Vec<(OsString, OsString)> {
    let owned = |(key, value): (&str, OsString)| (key.into(), value);
    let added = host().extensions.iter().flat_map(|extension| extension.properties());
    let given = settings().properties.iter().cloned().chain(added);
    defaults().into_iter().map(owned).chain(given).chain(identity().map(owned)).collect()
}

/// A text with which the JDK was built, by its name in `VersionProps`.
pub fn version_constant(thread: &Thread, name: &str) -> Result<String> {
    static VERSIONS: KnownClass = KnownClass::new("java/lang/VersionProps");
    let class = VERSIONS.initialized(thread)?;
    let text = class.field_named(name).and_then(|field| field.load_reference(thread, class.object()));
    Ok(string::to_rust(text.expect("a constant of every JDK")))
}

/// Libraries parse it as a Java version, and ours fits in the optional part.
fn vm_version(of_library: &str) -> (OsString, OsString) {
    ("java.vm.version".into(), format!("{of_library}-minijvm-{}", env!("CARGO_PKG_VERSION")).into())
}

/// Those of `all`, and the VM's version as far as it is known without the class library.
pub fn for_agents() -> Vec<(OsString, OsString)> {
    let version = crate::jdk::in_release_file(&jdk().home, "JAVA_RUNTIME_VERSION");
    all().into_iter().chain([vm_version(&version.unwrap_or_else(|| jdk().version.feature().to_string()))]).collect()
}

/// Keys and values in turn.
pub(crate) fn as_array(thread: &Thread) -> Result<ReferenceArray> {
    let mut all = all();
    all.push(vm_version(&version_constant(thread, "java_runtime_version")?));
    platform_strings(thread, all.iter().flat_map(|(key, value)| [key, value]).map(OsString::as_os_str))
}
