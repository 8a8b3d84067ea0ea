//! One value, kept in a file with all the memory of the process that made it: see `arena`.
//!
//! The file is three words and then the arena: the setting, the value's address, and a checksum of those two and the
//! arena. With the address zero, the rest is a text: why a process that tried has kept nothing. Others
//! then do not try for a day.

use std::fs::File;
use std::io::{self, Write};
use std::marker::PhantomData;
use std::ops::{Deref, Range};
use std::os::unix::fs::FileExt;
use std::time::{Duration, SystemTime};

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::Options;
use crate::arena::Arena;
use crate::folder::{Folder, Name};
use crate::setting::{Build, processor};

const HEADER_BYTES: usize = 3 * size_of::<u64>();
const RETRY_AFTER: Duration = Duration::from_secs(24 * 3600);

/// Where a `T` is kept for one setting.
pub struct Shelf<T> {
    options: Options,
    folder: Folder,
    name: Name,
    build: Build,
    kept: PhantomData<fn() -> T>,
}

/// A value that has been read back. Unless it is taken, its memory goes with it.
pub struct Kept<T> {
    arena: Arena,
    value: *const T,
}

impl<T> Deref for Kept<T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: it is in the arena, as it was written.
        unsafe { &*self.value }
    }
}

impl<T> Kept<T> {
    pub fn take(self) -> T {
        std::mem::forget(self.arena);
        // SAFETY: as above, and the arena now stays.
        unsafe { self.value.read() }
    }
}

fn checksum(setting: u64, address: u64, arena: &[u8]) -> u64 {
    xxh3_64_with_seed(arena, setting ^ address)
}

impl<T> Shelf<T> {
    /// `setting` tells of all that the value depends on, besides this build and the processor.
    pub fn find(options: &Options, setting: &str) -> io::Result<Shelf<T>> {
        let build = Build::find().ok_or_else(|| io::Error::other("the linker gave this build no id"))?;
        let setting = xxh3_64(format!("{:?}", (build.id, processor(), std::any::type_name::<T>(), setting)).as_bytes());
        let folder = Folder::locate(options.folder.as_deref())?;
        folder.check()?;
        Ok(Shelf { options: options.clone(), folder, name: Name::of_booted_library(setting), build, kept: PhantomData })
    }

    pub fn folder(&self) -> &std::path::Path {
        self.folder.path()
    }

    /// Where the VM's own code is in this process.
    pub fn code(&self) -> Range<usize> {
        self.build.addresses.clone()
    }

    /// The inner error is what a process has lately given to [`Shelf::leave_empty`].
    ///
    /// # Safety
    /// The caller uses nothing that the value points to outside the arena, before making sure that it is there again.
    pub unsafe fn read(&self) -> io::Result<Result<Kept<T>, String>> {
        let (file, mut header) = (self.folder.open_file(&self.name)?, [0; HEADER_BYTES]);
        file.read_exact_at(&mut header, 0)?;
        let [setting, address, sum] = header.as_chunks().0.first_chunk().expect("three words").map(u64::from_le_bytes);
        let metadata = file.metadata()?;
        let bytes = (metadata.len() as usize).saturating_sub(HEADER_BYTES);
        let arena = Arena::read(&file, HEADER_BYTES as u64, bytes)?;
        if setting != self.name.setting || sum != checksum(setting, address, arena.bytes()) {
            return Err(io::Error::other("it is damaged"));
        }
        if address == 0 {
            let is_recent = metadata.modified()?.elapsed().is_ok_and(|age| age < RETRY_AFTER);
            let reason = String::from_utf8_lossy(arena.bytes()).into();
            return if is_recent { Ok(Err(reason)) } else { Err(io::ErrorKind::NotFound.into()) };
        }
        if !self.options.is_read_only {
            // The time says which files to remove first.
            _ = file.set_modified(SystemTime::now());
        }
        Ok(Ok(Kept { arena, value: address as *const T }))
    }

    pub fn leave_empty(&self, reason: &str) -> io::Result<()> {
        self.replace(0, reason.as_bytes())
    }

    /// # Safety
    /// [`start_keeping`] was called before the value was made, and the process does no more with it.
    pub unsafe fn write(&self, value: T) -> io::Result<()> {
        let address = Box::into_raw(Box::new(value)) as u64;
        // SAFETY: the caller's promise. The process's other data is in there too, so the checksum is of a copy.
        let arena = unsafe { Arena::finish() }.to_vec();
        // It is not worth the packs that it would drive out of a small cache.
        if arena.len() as u64 > self.options.limit() / 4 {
            return Err(io::Error::other("it would take over a quarter of the cache"));
        }
        self.replace(address, &arena).map(|()| self.folder.trim(self.options.limit()))
    }

    fn replace(&self, address: u64, arena: &[u8]) -> io::Result<()> {
        let header = [self.name.setting, address, checksum(self.name.setting, address, arena)].map(u64::to_le_bytes);
        self.folder
            .replace(&self.name, |mut file: &File| file.write_all(header.as_flattened()).and(file.write_all(arena)))
    }
}

/// Makes this a process whose memory can be kept.
pub fn start_keeping() -> io::Result<()> {
    Arena::fill()
}
