//! Shared libraries, through the dynamic linker.

use std::ffi::{CStr, CString, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr::NonNull;

use vm::float_mode;

/// An open shared library. It stays loaded until `dlclose` is called on its handle.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Library(NonNull<c_void>);

// SAFETY: the dynamic linker's handles may be used from any thread.
unsafe impl Send for Library {}
// SAFETY: as above.
unsafe impl Sync for Library {}

impl Library {
    /// Opens a library, or gives the dynamic linker's message. One built with `-ffast-math` sets a mode as it loads.
    pub fn open(path: &Path) -> Result<Library, String> {
        let path = CString::new(path.as_os_str().as_bytes()).map_err(|error| error.to_string())?;
        // SAFETY: the path is a C string, and a failed `dlopen` leaves a message for this thread's `dlerror`.
        unsafe {
            let handle = NonNull::new(float_mode::as_java_needs(|| libc::dlopen(path.as_ptr(), libc::RTLD_LAZY)));
            handle.map(Library).ok_or_else(|| CStr::from_ptr(libc::dlerror()).to_string_lossy().into_owned())
        }
    }

    /// As `open`, but the libraries that it needs may also be in `folder`. `java` has such a folder as its run path,
    /// which only the linker can give an executable. The dynamic linker's message starts with the name that it misses.
    pub fn open_beside(path: &Path, folder: &Path) -> Result<Library, String> {
        let mut supplied = Vec::new();
        loop {
            let failure = match Library::open(path) {
                Ok(library) => return Ok(library),
                Err(failure) => failure,
            };
            let missing = failure.split_once(": ").map(|(name, _)| name).filter(|name| !name.contains('/'));
            match missing.map(|name| folder.join(name)).filter(|it| it.is_file() && !supplied.contains(it)) {
                Some(needed) => Library::open(&needed).map(|_| supplied.push(needed))?,
                None => return Err(failure),
            }
        }
    }

    pub fn handle(self) -> *mut c_void {
        self.0.as_ptr()
    }

    pub fn find(self, name: &CStr) -> Option<NonNull<c_void>> {
        // SAFETY: the handle came from `dlopen`.
        NonNull::new(unsafe { libc::dlsym(self.handle(), name.as_ptr()) })
    }

    /// Finds a function.
    ///
    /// # Safety
    /// `F` must be the function's pointer type.
    pub unsafe fn function<F: Copy>(self, name: &CStr) -> Result<F, String> {
        let address = self.find(name).ok_or_else(|| format!("{} is missing", name.to_string_lossy()))?;
        // SAFETY: the caller vouches for the type.
        Ok(unsafe { std::mem::transmute_copy(&address) })
    }
}
