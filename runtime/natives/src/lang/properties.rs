//! The system properties that the VM supplies.

use std::ffi::{OsStr, OsString};

use vm::{ExecutionMode, ReferenceArray, Result, Thread, vm};

use crate::jni::platform_strings;
use crate::library::differences;
use crate::state::{jdk, settings};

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
        ("java.vm.specification.name", "Java Virtual Machine Specification".into()),
        ("java.vm.specification.vendor", "Oracle Corporation".into()),
        ("java.vm.specification.version", jdk().version.feature().to_string().into()),
        ("java.vm.name", "minijvm 64-Bit VM".into()),
        ("java.vm.vendor", "minijvm".into()),
        ("java.vm.version", env!("CARGO_PKG_VERSION").into()),
        ("java.vm.info", mode.into()),
        ("java.vm.compressedOopsMode", "Zero based".into()),
        ("jdk.debug", "release".into()),
        ("sun.java.launcher", "SUN_STANDARD".into()),
    ];
    if vm().options.mode != ExecutionMode::Interpreted {
        properties.push(("sun.management.compiler", "minijvm Cranelift Compiler".into()));
    }
    properties.extend(differences::properties().iter().map(|&(key, value)| (key, value.into())));
    if let Some(paths) = std::env::join_paths(&settings().boot_append).ok().filter(|paths| !paths.is_empty()) {
        properties.push(("jdk.boot.class.path.append", paths));
    }
    properties
}

/// Keys and values in turn. The library lets a later one replace an earlier one.
pub(crate) fn as_array(thread: &Thread) -> Result<ReferenceArray> {
    let defaults = defaults();
    let defaults = defaults.iter().flat_map(|(key, value)| [OsStr::new(key), value]);
    let given = settings().properties.iter().flat_map(|(key, value)| [&**key, value]);
    platform_strings(thread, defaults.chain(given))
}
