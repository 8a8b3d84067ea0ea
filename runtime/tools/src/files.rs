//! The files by which tools find this process. They are removed however it ends, short of being killed.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use parking_lot::Mutex;

/// Where the tools look, whatever `TMPDIR` says.
pub(crate) const FOLDER: &str = "/tmp";

/// It is static since the C library's exit handlers get no context. Each file has the id of the process that made it,
/// as a forked child inherits the handlers. `None` once they have been removed.
static FILES: Mutex<Option<Vec<(u32, PathBuf)>>> = Mutex::new(Some(Vec::new()));

/// Has `make` make a file under a passing name, so that no tool sees it half made, and then gives it its place.
pub(crate) fn publish<T>(path: &Path, make: impl FnOnce(&Path) -> io::Result<T>) -> io::Result<T> {
    extern "C" fn at_exit() {
        remove_all();
    }
    let mut files = FILES.lock();
    let files = files.as_mut().ok_or_else(|| io::Error::other("the VM is exiting"))?;
    let draft = path.with_added_extension("tmp");
    let _ = std::fs::remove_file(&draft);
    let made = make(&draft).and_then(|made| std::fs::rename(&draft, path).map(|()| made));
    let made = made.inspect_err(|_| _ = std::fs::remove_file(&draft))?;
    if files.is_empty() {
        // SAFETY: the function stays loaded. A program that embeds the VM may exit without destroying it.
        unsafe { libc::atexit(at_exit) };
    }
    files.push((std::process::id(), path.into()));
    Ok(made)
}

/// For any thread, a crashed one too.
pub fn remove_all() {
    let files = FILES.try_lock_for(Duration::from_secs(1)).and_then(|mut files| files.take());
    for (_, path) in files.into_iter().flatten().filter(|file| file.0 == std::process::id()) {
        let _ = std::fs::remove_file(path);
    }
}

/// The user that the process acts as.
pub(crate) fn own_user() -> libc::uid_t {
    // SAFETY: it only returns a number.
    unsafe { libc::geteuid() }
}
