//! The programs of `tests/agents`, and jars that name the agents among them.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::{Jdk, Run, cache, program, repository};

/// The folder of all their classes.
pub fn classes() -> &'static Path {
    static CLASSES: OnceLock<PathBuf> = OnceLock::new();
    CLASSES.get_or_init(|| cache::compile(&program::java_files(&repository("tests/agents"))))
}

/// A jar of those classes, whose manifest has these lines and asks for every ability.
pub fn jar(lines: &str) -> PathBuf {
    let pack = |folder: &Path| {
        let abilities = "Can-Redefine-Classes: true\nCan-Retransform-Classes: true\nCan-Set-Native-Method-Prefix: true";
        fs::write(folder.join("manifest"), format!("{lines}\n{abilities}\n")).unwrap();
        let mut jar = Jdk::current().tool("jar");
        jar.current_dir(folder).args(["cfm", "agent.jar", "manifest", "-C"]).arg(classes()).arg(".").succeed().stdout
    };
    cache::remember(&cache::key((classes(), lines)), pack).0.join("agent.jar")
}

/// The option that starts one of the agents.
pub fn option(class: &str) -> String {
    format!("-javaagent:{}", jar(&format!("Premain-Class: {class}\nAgent-Class: {class}")).display())
}
