//! Where the boot loader finds classes: in `--patch-module`, the JDK's image, and `-Xbootclasspath/a`.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{BufReader, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::sync::OnceLock;

use bstr::ByteSlice;
use classfile::{MAX_CLASS_FILE_BYTES, mutf8};
use parking_lot::{Mutex, RwLock};
use vm::{BootClass, Module, Name, vm};
use zip::ZipArchive;

use super::{Jdk, Settings};

/// A folder or a jar.
struct Entry {
    path: PathBuf,
    /// Opened on first use. None for a folder, and for a file that cannot be read, which `java` passes over too.
    jar: OnceLock<Option<Mutex<ZipArchive<BufReader<File>>>>>,
}

impl Entry {
    fn new(path: PathBuf) -> Entry {
        Entry { path, jar: OnceLock::new() }
    }

    fn find(&self, class: &Name) -> Option<BootClass> {
        let name = mutf8::to_string(class) + ".class";
        let open = || ZipArchive::new(BufReader::new(File::open(&self.path).ok()?)).ok().map(Mutex::new);
        let bytes = match self.jar.get_or_init(open) {
            Some(jar) => read_class(jar.lock().by_name(&name).ok()?),
            None => read_class(File::open(self.path.join(&name)).ok()?),
        }?;
        Some(BootClass { bytes: bytes.into(), source: self.path.display().to_string(), trusted: false })
    }
}

/// Reads just enough of a file that is too large for the parser to say so.
fn read_class(file: impl Read) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    file.take(MAX_CLASS_FILE_BYTES as u64 + 1).read_to_end(&mut bytes).ok().map(|_| bytes)
}

pub(crate) struct BootPath {
    /// Each patch's module and one of its entries, from properties such as `jdk.module.patch.0=java.base=a:b`.
    patches: Vec<(Vec<u8>, Entry)>,
    appended: RwLock<Vec<Entry>>,
}

impl BootPath {
    pub fn new(settings: &Settings) -> BootPath {
        let values = settings.properties.iter().filter(|(key, _)| key.as_bytes().starts_with(b"jdk.module.patch."));
        let mut patches = Vec::new();
        for (module, paths) in values.filter_map(|(_, value)| value.as_bytes().split_once_str("=")) {
            patches.extend(std::env::split_paths(OsStr::from_bytes(paths)).map(|it| (module.into(), Entry::new(it))));
        }
        BootPath { patches, appended: RwLock::new(settings.boot_append.iter().cloned().map(Entry::new).collect()) }
    }

    pub fn append(&self, path: PathBuf) {
        self.appended.write().push(Entry::new(path));
    }

    pub fn find(&self, jdk: &Jdk, class: &Name) -> Option<BootClass> {
        let package = &class[..class.rfind_byte(b'/').unwrap_or(0)];
        let module = match Module::java_base() {
            java_base if !java_base.is_defined() => Some(java_base),
            _ => vm().boot_loader.module_of_package(package),
        };
        let in_entry = |entry: &Entry| entry.find(class);
        let is_file_name = || classfile::is_class_name(class);
        let Some(module) = module.and_then(Module::name) else {
            return self.appended.read().iter().filter(|_| is_file_name()).find_map(in_entry);
        };
        let mut patches = self.patches.iter().filter(|patch| patch.0 == module.as_bytes() && is_file_name());
        patches.find_map(|patch| in_entry(&patch.1)).map(|found| BootClass { trusted: true, ..found }).or_else(|| {
            let bytes = jdk.image.class_file(module.as_bytes(), class)?;
            Some(BootClass { bytes, source: format!("jrt:/{module}"), trusted: true })
        })
    }
}
