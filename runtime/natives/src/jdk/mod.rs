//! The installed JDK: its version, its classes and its native libraries.

mod boot_path;
mod image;
mod settings;

use std::path::{Path, PathBuf};

pub(crate) use boot_path::BootPath;
use image::Image;
pub use settings::{AgentLibrary, Assertions, Settings};

use crate::system::shared_library::Library;

/// A class file's major version is this much more than its release's number.
const CLASS_FILE_OF_ZERO: u16 = 44;

/// A supported release of the class library.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Version {
    Jdk17 = 17,
    Jdk21 = 21,
    Jdk25 = 25,
}

impl Version {
    /// The release's number, such as 17.
    pub fn feature(self) -> u16 {
        self as u16
    }

    /// The major version of the newest class files that the release runs.
    pub fn class_file_version(self) -> u16 {
        self.feature() + CLASS_FILE_OF_ZERO
    }

    /// The newest version of JNI that the release has.
    pub(crate) fn jni_version(self) -> i32 {
        match self {
            Version::Jdk17 => 10 << 16,
            Version::Jdk21 => 21 << 16,
            Version::Jdk25 => 24 << 16,
        }
    }
}

/// The VM has an allocator of its own, so C's heaps are nearly empty, and each `Deflater` would fault its pages in and give
/// them back. Once glibc has seen a large block freed it keeps twice that much, unless the user has tuned it.
fn let_malloc_keep_some_memory() {
    // SAFETY: the block is `malloc`'s, and unused.
    unsafe { libc::free(std::hint::black_box(libc::malloc(1 << 20))) };
}

/// A JDK that the VM can run on.
pub struct Jdk {
    pub home: PathBuf,
    pub version: Version,
    pub(crate) image: Image,
    /// `libjava`, which the class library expects the VM to have loaded.
    pub(crate) java_library: Library,
}

impl Jdk {
    /// Opens the JDK in a folder, or says why it cannot be used.
    pub fn open(home: &Path) -> Result<Jdk, String> {
        let no_jdk = |error| format!("{} is not a JDK ({error})", home.display());
        // The file comes first, as the image of an unknown release may not be safe to read. Some images leave it out.
        let number =
            in_release_file(home, "JAVA_VERSION").map_or_else(|| version_in_image(home), Ok).map_err(no_jdk)?;
        let version = match number.split(|c: char| !c.is_ascii_digit()).next() {
            Some("17") => Version::Jdk17,
            Some("21") => Version::Jdk21,
            Some("25") => Version::Jdk25,
            _ => return Err(format!("{} is JDK {number}, and minijvm runs on JDK 17, 21 and 25", home.display())),
        };
        let home = home.canonicalize().map_err(|error| no_jdk(error.to_string()))?;
        let image = Image::open(&home).map_err(no_jdk)?;
        let java_library = Library::open(&home.join("lib/libjava.so")).map_err(no_jdk)?;
        let_malloc_keep_some_memory();
        Ok(Jdk { home, version, image, java_library })
    }

    /// Such as `17.0.15`.
    pub fn version_in_release_file(home: &Path) -> Option<String> {
        in_release_file(home, "JAVA_VERSION")
    }

    /// The names of a module's classes, such as `java/lang/Object`, sorted. None if there is no such module.
    pub fn classes(&self, module: &str) -> Vec<String> {
        self.image.classes(module)
    }

    /// Whether these bytes lie in the mapped image. It does not read them.
    pub fn has_in_place(&self, bytes: *const [u8]) -> bool {
        let Some(image) = self.image.mapped.map(<[u8]>::as_ptr_range) else { return false };
        image.start <= bytes.cast() && bytes.cast::<u8>().wrapping_add(bytes.len()) <= image.end
    }

    /// The class file of one of the JDK's classes.
    pub fn class_bytes(&self, name: &str) -> Option<Vec<u8>> {
        let (package, _) = name.rsplit_once('/')?;
        self.image.class_file(self.image.module_of(package.as_bytes())?, name.as_bytes()).map(Vec::from)
    }
}

/// A setting in a JDK's `release` file.
pub(crate) fn in_release_file(home: &Path, name: &str) -> Option<String> {
    let release = std::fs::read_to_string(home.join("release")).ok()?;
    release
        .lines()
        .find_map(|line| line.strip_prefix(name)?.strip_prefix('='))
        .map(|it| it.trim().trim_matches('"').into())
}

fn version_in_image(home: &Path) -> Result<String, String> {
    if !home.join("lib/modules").is_file() {
        return Err("it has no `lib/modules`".into());
    }
    match Image::open(home)?.class_file(b"java.base", b"java/lang/Object").as_deref() {
        Some(&[_, _, _, _, _, _, 0, major, ..]) => Ok(u16::from(major).saturating_sub(CLASS_FILE_OF_ZERO).to_string()),
        _ => Err("its `lib/modules` has no class library".into()),
    }
}
