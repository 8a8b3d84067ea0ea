//! The run-time image `lib/modules`, read through the JDK's own `libjimage`.

use std::borrow::Cow;
use std::ffi::{CStr, CString, c_char, c_void};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use crate::system::shared_library::Library;

type File = *mut c_void;
type Text = *const c_char;
type Visitor = unsafe extern "C" fn(File, Text, Text, Text, Text, Text, *mut c_void) -> bool;

/// The version of the resources to ask for; the format has only ever had this one.
const RESOURCE_VERSION: &CStr = c"9.0";

pub(crate) struct Image {
    file: File,
    /// The whole file, from which classes are used in place.
    pub mapped: Option<&'static [u8]>,
    package_to_module: unsafe extern "C" fn(File, Text) -> Text,
    find_resource: unsafe extern "C" fn(File, Text, Text, Text, *mut i64) -> i64,
    get_resource: unsafe extern "C" fn(File, i64, *mut u8, i64) -> i64,
    iterate: unsafe extern "C" fn(File, Visitor, *mut c_void),
}

// SAFETY: an open image is only read, and `libjimage` allows that from any thread.
unsafe impl Send for Image {}
// SAFETY: as above.
unsafe impl Sync for Image {}

/// Maps a file for good. The first is at the same address in each run, which a kept library relies on.
fn map(path: &Path) -> Option<&'static [u8]> {
    const WISHED: usize = 65 << 30;
    let file = std::fs::File::open(path).ok()?;
    let bytes = file.metadata().ok()?.len() as usize;
    // SAFETY: like `libjimage`, which maps it too, this relies on nobody rewriting a JDK that is in use.
    unsafe {
        let start = libc::mmap(WISHED as *mut _, bytes, libc::PROT_READ, libc::MAP_SHARED, file.as_raw_fd(), 0);
        (start != libc::MAP_FAILED).then(|| std::slice::from_raw_parts(start.cast(), bytes))
    }
}

impl Image {
    pub fn open(home: &Path) -> Result<Image, String> {
        let library = Library::open(&home.join("lib/libjimage.so"))?;
        let path = home.join("lib/modules");
        let name = CString::new(path.as_os_str().as_bytes()).map_err(|error| error.to_string())?;
        let mapped = map(&path);
        // SAFETY: the types are those of `jimage.hpp`, which are the same in every supported JDK.
        unsafe {
            let open: unsafe extern "C" fn(Text, *mut i32) -> File = library.function(c"JIMAGE_Open")?;
            let file = open(name.as_ptr(), &mut 0);
            if file.is_null() {
                return Err(format!("{} is missing or damaged", path.display()));
            }
            Ok(Image {
                file,
                mapped,
                package_to_module: library.function(c"JIMAGE_PackageToModule")?,
                find_resource: library.function(c"JIMAGE_FindResource")?,
                get_resource: library.function(c"JIMAGE_GetResource")?,
                iterate: library.function(c"JIMAGE_ResourceIterator")?,
            })
        }
    }

    /// The module that holds a package such as `java/lang`.
    pub fn module_of(&self, package: &[u8]) -> Option<&[u8]> {
        let package = CString::new(package).ok()?;
        // SAFETY: the image is open, and the name that it gives lives as long.
        unsafe {
            let module = (self.package_to_module)(self.file, package.as_ptr());
            (!module.is_null()).then(|| CStr::from_ptr(module).to_bytes())
        }
    }

    /// The class file of a class such as `java/lang/Object`.
    pub fn class_file(&self, module: &[u8], class: &[u8]) -> Option<Cow<'static, [u8]>> {
        let (module, name) = (CString::new(module).ok()?, CString::new([class, b".class"].concat()).ok()?);
        let mut size = 0;
        // SAFETY: the image is open, and the buffer has the size that it reported.
        unsafe {
            let location =
                (self.find_resource)(self.file, module.as_ptr(), RESOURCE_VERSION.as_ptr(), name.as_ptr(), &mut size);
            (location != 0).then(|| {
                if let Some(bytes) = self.mapped.and_then(|image| stored_in_place(image, location as usize)) {
                    return bytes.into();
                }
                let mut bytes = vec![0; size as usize];
                (self.get_resource)(self.file, location, bytes.as_mut_ptr(), size);
                bytes.into()
            })
        }
    }

    /// The names of a module's classes.
    pub fn classes(&self, module: &str) -> Vec<String> {
        struct Search<'a> {
            module: &'a str,
            found: Vec<String>,
        }

        unsafe extern "C" fn visit(
            _: File,
            module: Text,
            _: Text,
            package: Text,
            name: Text,
            extension: Text,
            search: *mut c_void,
        ) -> bool {
            // SAFETY: the iterator passes C strings.
            let text = |text| unsafe { CStr::from_ptr(text) }.to_string_lossy();
            // SAFETY: the iterator passes on the pointer that `classes` gave it.
            let search = unsafe { &mut *search.cast::<Search>() };
            if text(module) == search.module && text(extension) == "class" && !text(package).is_empty() {
                search.found.push(format!("{}/{}", text(package), text(name)));
            }
            true
        }

        let mut search = Search { module, found: Vec::new() };
        // SAFETY: the image is open, and `search` outlives the call.
        unsafe { (self.iterate)(self.file, visit, (&raw mut search).cast()) };
        search.found.sort();
        search.found
    }
}

/// The resource at one of `libjimage`'s locations, unless it is compressed.
///
/// An image is a header, two tables of words, the locations, strings, and then the resources. A location is a list of
/// attributes: a byte with the kind and the length, and then a big-endian value.
fn stored_in_place(image: &[u8], location: usize) -> Option<&[u8]> {
    const MAGIC: u32 = 0xCAFE_DADA;
    const VERSION_1_0: u32 = 1 << 16;
    const OFFSET: usize = 5;
    const COMPRESSED_SIZE: usize = 6;
    const SIZE: usize = 7;
    let header = image.as_chunks().0.first_chunk()?.map(u32::from_le_bytes);
    let [MAGIC, VERSION_1_0, _, _, table_length, location_bytes, string_bytes] = header else { return None };
    let locations = image.get(size_of_val(&header) + 2 * size_of::<u32>() * table_length as usize..)?;
    let (mut rest, mut attributes) = (locations.get(location..)?, [0; SIZE + 1]);
    while let Some(&first) = rest.split_off_first().filter(|&&first| first >> 3 != 0) {
        let value = rest.split_off(..=usize::from(first & 7))?;
        *attributes.get_mut(usize::from(first >> 3))? = value.iter().fold(0, |sum, &it| sum << 8 | usize::from(it));
    }
    let resources = locations.get(location_bytes as usize + string_bytes as usize..)?;
    resources.get(attributes[OFFSET]..)?.get(..attributes[SIZE]).filter(|_| attributes[COMPRESSED_SIZE] == 0)
}
