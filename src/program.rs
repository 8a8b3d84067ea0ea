//! From what the user named to a main class and a class path, with a plain message when the file will not do.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use classfile::{ClassFile, FormatErrorKind, MAX_CLASS_FILE_BYTES, ParseOptions};
use launch::Main;
use natives::Jdk;

use crate::options::{Config, Program, Result};

const CLASS_MAGIC: &[u8] = b"\xCA\xFE\xBA\xBE";
/// A class file's major version, less the number of the Java release that brought it.
const VERSION_OFFSET: u16 = 44;
/// The record that ends a zip archive, and how far from the end it can be.
const ZIP_END: &[u8] = b"PK\x05\x06";
const ZIP_END_REACH: u64 = 22 + u16::MAX as u64;

/// The class path that the options or the environment give, with its wildcards expanded.
pub fn class_path(config: &Config) -> Option<OsString> {
    config.class_path.clone().or_else(|| std::env::var_os("CLASSPATH")).map(|path| expand_wildcards(&path))
}

pub fn expand_wildcards(path: &OsStr) -> OsString {
    join(std::env::split_paths(path).flat_map(expand_wildcard))
}

pub fn join(entries: impl IntoIterator<Item = impl Into<OsString>>) -> OsString {
    entries.into_iter().map(Into::into).collect::<Vec<_>>().join(OsStr::new(":"))
}

/// `lib/*` stands for the jars in `lib`, if there are any.
fn expand_wildcard(entry: PathBuf) -> Vec<PathBuf> {
    let is_wildcard = entry.file_name().is_some_and(|name| name == "*") && !entry.exists();
    let Some(folder) = entry.parent().filter(|_| is_wildcard) else { return vec![entry] };
    let names = Path::new(".").join(folder).read_dir().into_iter().flatten().flatten().map(|file| file.file_name());
    let is_jar = |name: &OsString| name.as_bytes().ends_with(b".jar") || name.as_bytes().ends_with(b".JAR");
    let jars: Vec<_> = names.filter(is_jar).map(|name| folder.join(name)).collect();
    if jars.is_empty() { vec![entry] } else { jars }
}

/// Where `main` is, and the class path to find it on.
pub fn locate(
    program: &Program,
    config: &Config,
    jdk: &Jdk,
    path: Option<OsString>,
) -> Result<(Main, Option<OsString>)> {
    Ok(match program {
        Program::Class(name) if name.as_bytes().ends_with(b".jar") && Path::new(name).is_file() => {
            return Err(format!("{0} is a jar, not a class: run it with -jar {0}", name.display()));
        }
        Program::Class(name) => (Main::Class(name.clone()), path.or(Some(".".into()))),
        Program::Module(name) => (Main::Module(name.clone()), path),
        Program::ClassFile(file) => {
            let name = class_name(file, config, jdk)?;
            let root = class_root(file, &name)?.into_os_string();
            (Main::Class(name.replace('/', ".").into()), Some(join([root].into_iter().chain(path))))
        }
        Program::Jar(file) => {
            check_jar(file)?;
            (Main::Jar(file.into()), Some(file.into()))
        }
        Program::Source(file) if !file.exists() => {
            return Err(format!("the source file {} does not exist: check its path", file.display()));
        }
        Program::Source(file) => (Main::Source(file.into()), path.or(Some(".".into()))),
    })
}

/// The internal name of the class in a file.
fn class_name(file: &Path, config: &Config, jdk: &Jdk) -> Result<String> {
    let shown = file.display();
    let source = file.with_extension("java");
    let mut bytes = Vec::new();
    match File::open(file).and_then(|open| open.take(MAX_CLASS_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)) {
        Ok(0) => return Err(format!("{shown} is empty: compile it again with javac")),
        Ok(_) => {}
        Err(error) if error.kind() != io::ErrorKind::NotFound => {
            return Err(format!("{shown} cannot be read: {error}. Name a class file that you may read"));
        }
        Err(_) if source.is_file() => {
            return Err(format!("{shown} does not exist: compile it first, with `javac {}`", source.display()));
        }
        Err(_) => return Err(format!("{shown} does not exist: check its path, or compile it first with javac")),
    }
    if !CLASS_MAGIC.starts_with(&bytes[..bytes.len().min(CLASS_MAGIC.len())]) {
        return Err(format!("{shown} is not a class file (it does not begin with CAFEBABE): make one with javac"));
    }
    let max_major = jdk.version.class_file_version();
    let options =
        ParseOptions { trusted: false, max_major, preview: config.vm.preview, transforms: config.vm.transforms };
    let major = bytes.get(6..8).map_or(0, |major| u16::from_be_bytes([major[0], major[1]]));
    match ClassFile::parse_named(&bytes, file.file_stem().map(|stem| stem.as_bytes().into()), options) {
        Ok(class) => Ok(classfile::mutf8::to_string(class.name())),
        Err(_) if major > max_major => {
            let (needed, present) = (major - VERSION_OFFSET, jdk.version.feature());
            Err(format!(
                "{shown} is too new: it needs Java {needed} (class file version {major}), and the JDK in {} is \
                 {present}. Compile it with `javac --release {present}`, or choose a newer JDK with --java-home",
                jdk.home.display()
            ))
        }
        Err(error) if error.kind == FormatErrorKind::UnsupportedVersion => Err(format!("{shown}: {error}")),
        Err(error) if error.message.starts_with("Truncated") => {
            Err(format!("{shown} is truncated: copy it again, or compile it again with javac"))
        }
        Err(error) => Err(format!("{shown} is damaged ({error}): compile it again with javac")),
    }
}

/// The folder from which the class's package leads to its file.
fn class_root(file: &Path, name: &str) -> Result<PathBuf> {
    let shown = file.display();
    let relative = PathBuf::from(format!("{name}.class"));
    let depth = relative.components().count();
    let root_of = |path: &Path| path.ends_with(&relative).then(|| path.ancestors().nth(depth).map(PathBuf::from))?;
    let root = root_of(file).or_else(|| root_of(&file.canonicalize().ok()?)).ok_or_else(|| {
        let class = name.replace('/', ".");
        let place = relative.display();
        format!(
            "{shown} holds the class {class}, so its path must end in {place}: move it, or compile with `javac -d DIR`"
        )
    })?;
    if root.as_os_str().as_bytes().contains(&b':') {
        return Err(format!(
            "the path of {shown} has a colon, which a class path cannot hold: run it from its own folder"
        ));
    }
    Ok(if root.as_os_str().is_empty() { ".".into() } else { root })
}

/// Looks only at the archive's end, since the class library is about to read all its directory.
fn check_jar(jar: &Path) -> Result {
    let shown = jar.display();
    let read_end = || -> io::Result<Vec<u8>> {
        let mut file = File::open(jar)?;
        file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(ZIP_END_REACH)))?;
        let mut end = Vec::new();
        file.take(ZIP_END_REACH).read_to_end(&mut end).map(|_| end)
    };
    let end = read_end().map_err(|error| format!("Unable to access jarfile {shown}: {error}. Check its path"))?;
    if !end.windows(ZIP_END.len()).rev().any(|window| window == ZIP_END) {
        return Err(format!(
            "Invalid or corrupt jarfile {shown}: it is not a whole zip archive. Build or copy it again"
        ));
    }
    Ok(())
}
