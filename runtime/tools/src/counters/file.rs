//! The files `/tmp/hsperfdata_USER/PID`: making ours, and reading those of other processes.

use std::ffi::{CStr, OsStr};
use std::fs::{self, DirBuilder, File};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use memmap2::Mmap;

use crate::files;

const FOLDER_PREFIX: &str = "hsperfdata_";

/// The folder of this process's user, if the user has a name.
fn own_folder() -> Option<PathBuf> {
    let mut texts = [0; 4096];
    // SAFETY: a zeroed record is valid, and the call fills it in with pointers into `texts`.
    let name = unsafe {
        let (mut record, mut found) = (std::mem::zeroed(), std::ptr::null_mut());
        libc::getpwuid_r(files::own_user(), &mut record, texts.as_mut_ptr(), texts.len(), &mut found);
        CStr::from_ptr(found.as_ref()?.pw_name)
    };
    Some(Path::new(files::FOLDER).join(OsStr::from_bytes(&[FOLDER_PREFIX.as_bytes(), name.to_bytes()].concat())))
}

fn open_unless_link(path: &Path) -> io::Result<File> {
    File::options().read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(path)
}

/// A VM keeps its file locked, which tells those in other containers that it is alive.
fn is_locked(path: &Path) -> bool {
    open_unless_link(path).is_ok_and(|file| file.try_lock().is_err())
}

/// Makes this process's file, which `fill` writes and maps.
pub(super) fn create(fill: impl FnOnce(&File) -> io::Result<()>) -> io::Result<()> {
    let folder = own_folder().ok_or(io::ErrorKind::NotFound)?;
    let _ = DirBuilder::new().mode(0o755).create(&folder);
    // Anyone can make a folder or a link of this name first.
    let found = fs::symlink_metadata(&folder)?;
    if !found.is_dir() || found.uid() != files::own_user() || found.mode() & 0o022 != 0 {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    remove_files_of_the_dead(&folder)?;
    let path = folder.join(std::process::id().to_string());
    if is_locked(&path) {
        return Err(io::ErrorKind::AlreadyExists.into());
    }
    files::publish(&path, |draft| {
        let file = File::options().read(true).write(true).create_new(true).mode(0o600).open(draft)?;
        // The lock lasts as long as the mapping.
        file.try_lock()?;
        fill(&file)
    })
}

/// A VM that is killed cannot remove its own.
fn remove_files_of_the_dead(folder: &Path) -> io::Result<()> {
    for entry in folder.read_dir()?.flatten() {
        let process = entry.file_name().to_str().and_then(|name| name.parse::<u32>().ok());
        if process.is_some_and(|id| !Path::new(&format!("/proc/{id}")).exists()) && !is_locked(&entry.path()) {
            let _ = fs::remove_file(entry.path());
        }
    }
    Ok(())
}

/// Maps the counters of another process, which may be in a container.
pub(super) fn map_foreign(process: i32) -> io::Result<Mmap> {
    let status = fs::read_to_string(format!("/proc/{process}/status"))?;
    let own_id = status.lines().find_map(|line| line.strip_prefix("NSpid:")?.split_whitespace().last());
    let name = own_id.map_or(process.to_string(), String::from);
    let folders = fs::read_dir(format!("/proc/{process}/root{}", files::FOLDER))?.flatten();
    let folders = folders.filter(|folder| folder.file_name().as_bytes().starts_with(FOLDER_PREFIX.as_bytes()));
    let candidates = folders.filter_map(|folder| open_unless_link(&folder.path().join(&name)).ok());
    let newest = candidates.max_by_key(|file| file.metadata().and_then(|it| it.modified()).ok());
    // SAFETY: only Java code reads the mapping, through a buffer.
    unsafe { Mmap::map(&newest.ok_or(io::ErrorKind::NotFound)?) }
}
