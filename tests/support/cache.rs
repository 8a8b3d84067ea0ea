//! Keeps what `javac` and `java` made under `target/tmp`, a folder for each JDK, keyed by a hash of the inputs.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use super::{Jdk, Run};

/// The cache's folder `name`, created if need be.
pub fn folder(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("jdk-{}", Jdk::current().version)).join(name);
    fs::create_dir_all(&folder).unwrap();
    folder
}

pub fn key(inputs: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    inputs.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

/// Keeps other threads and test processes out of `folder` until the result is dropped.
pub fn lock(folder: &Path) -> File {
    let file = File::create(folder.join("lock")).unwrap();
    file.lock().unwrap();
    file
}

/// The text that `make` gave for `key`, now or in an earlier run. `make` may fill the folder that it is given.
pub fn remember(key: &str, make: impl FnOnce(&Path) -> String) -> (PathBuf, String) {
    let folder = folder(key);
    let _lock = lock(&folder);
    let result = folder.join("result");
    let text = fs::read_to_string(&result).unwrap_or_else(|_| {
        let text = make(&folder);
        fs::write(&result, &text).unwrap();
        text
    });
    (folder, text)
}

/// Runs `javac` once. Local variables keep their names, which `NullPointerException`'s messages use.
pub fn javac(sources: &[PathBuf], classes: &Path) {
    javac_with(&[], sources, classes);
}

pub fn javac_with(language_options: &[String], sources: &[PathBuf], classes: &Path) {
    let source = format!("--source={}", Jdk::current().feature_release());
    let options = ["-g", "-parameters", "-encoding", "UTF-8", "-proc:none", "-d"];
    Jdk::current().tool("javac").arg(source).args(language_options).args(options).arg(classes).args(sources).succeed();
}

/// Compiles Java files, and returns the folder of their classes. Other tests may share it: do not change it.
pub fn compile(sources: &[PathBuf]) -> PathBuf {
    let texts: Vec<_> = sources.iter().map(|source| fs::read(source).unwrap()).collect();
    remember(&key(texts), |folder| {
        javac(sources, folder);
        String::new()
    })
    .0
}

/// Like [`compile`], for the text of the class `name`.
pub fn compile_source(name: &str, text: &str) -> PathBuf {
    let scratch = tempfile::tempdir().unwrap();
    let source = scratch.path().join(format!("{name}.java"));
    fs::write(&source, text).unwrap();
    compile(&[source])
}
