//! Shared libraries, through the dynamic linker.

use std::ffi::{CStr, CString, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr::NonNull;

/// An open shared library. It stays loaded until `dlclose` is called on its handle.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct Library(NonNull<c_void>);

// SAFETY: the dynamic linker's handles may be used from any thread.
unsafe impl Send for Library {}
// SAFETY: as above.
unsafe impl Sync for Library {}

impl Library {
    /// Opens a library, or gives the dynamic linker's message.
    pub fn open(path: &Path) -> Result<Library, String> {
        let path = CString::new(path.as_os_str().as_bytes()).map_err(|error| error.to_string())?;
        // SAFETY: the path is a C string, and a failed `dlopen` leaves a message for this thread's `dlerror`.
        unsafe {
            let handle = NonNull::new(libc::dlopen(path.as_ptr(), libc::RTLD_LAZY));
            handle.map(Library).ok_or_else(|| CStr::from_ptr(libc::dlerror()).to_string_lossy().into_owned())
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
