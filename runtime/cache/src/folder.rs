//! The cache's folder: where it is, whether it can be trusted, and keeping it within its size.
//!
//! It holds machine code, so neither it nor a file in it is used if another user could have written there. Each file is
//! judged after it is opened, so that swapping a path meanwhile gains nothing.

use std::fs::{self, DirBuilder, File, Metadata, OpenOptions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::pack::Pack;

/// A file that is still unfinished after this long was left by a process that was killed.
const ABANDONED_AFTER: Duration = Duration::from_secs(600);
const UNFINISHED: &str = ".unfinished";

/// What a pack's file is called.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Name {
    pub setting: u64,
    /// A word for people, and a hash.
    pub program: String,
}

impl Name {
    /// Each program's name has a hash in it, so none is called this.
    pub const BOOTED_LIBRARY: &str = "booted_library";

    pub fn of_booted_library(setting: u64) -> Name {
        Name { setting, program: Name::BOOTED_LIBRARY.into() }
    }

    fn file_name(&self) -> String {
        format!("{:016x}-{}.pack", self.setting, self.program)
    }

    /// Also takes the name of an unfinished pack. No other file is ever read or removed.
    fn parse(file_name: &str) -> Option<Name> {
        let (stem, rest) = file_name.rsplit_once(".pack")?;
        let (setting, program) = stem.split_once('-').filter(|it| it.0.len() == 16)?;
        (rest.is_empty() || rest.ends_with(UNFINISHED)).then_some(())?;
        Some(Name { setting: u64::from_str_radix(setting, 16).ok()?, program: program.into() })
    }
}

pub struct Stored {
    pub name: Name,
    pub bytes: u64,
    pub used: SystemTime,
    pub is_finished: bool,
    path: PathBuf,
}

pub struct Folder(PathBuf);

/// The superuser can change anything anyway, and builds the images of containers.
fn check_owner(metadata: &Metadata) -> io::Result<()> {
    // SAFETY: it only returns a number.
    let is_ours = [0, unsafe { libc::geteuid() }].contains(&metadata.uid());
    if is_ours { Ok(()) } else { Err(io::Error::other("it belongs to another user")) }
}

fn check_private(metadata: &Metadata) -> io::Result<()> {
    check_owner(metadata)?;
    if metadata.mode() & 0o022 == 0 { Ok(()) } else { Err(io::Error::other("others can write to it")) }
}

impl Folder {
    /// The chosen folder, or else the usual one. It need not exist yet.
    pub fn locate(chosen: Option<&Path>) -> io::Result<Folder> {
        let variable = |name| std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
        let of_home = || variable("HOME").filter(|home| home.is_dir()).map(|home| home.join(".cache"));
        let usual = || Some(variable("XDG_CACHE_HOME").or_else(of_home)?.join("minijvm/runs"));
        let path = chosen.map(Path::to_owned).or_else(usual);
        // A program's native code may change the working folder.
        std::path::absolute(path.ok_or_else(|| io::Error::other("there is no home folder"))?).map(Folder)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Fails unless the folder is private, or could be made so.
    pub fn check(&self) -> io::Result<()> {
        match fs::metadata(&self.0) {
            Ok(metadata) if metadata.is_dir() => check_private(&metadata),
            Ok(_) => Err(io::ErrorKind::NotADirectory.into()),
            // Under `sudo`, this would leave the superuser's folders in somebody's home.
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                self.0.ancestors().find_map(|it| it.metadata().ok()).as_ref().map_or(Err(error), check_owner)
            }
            Err(error) => Err(error),
        }
    }

    fn make(&self) -> io::Result<()> {
        DirBuilder::new().recursive(true).mode(0o700).create(&self.0)?;
        self.check()
    }

    pub fn open(&self, name: &Name) -> io::Result<Pack> {
        Pack::open(self.open_file(name)?, name.setting)
    }

    pub fn open_file(&self, name: &Name) -> io::Result<File> {
        let flags = libc::O_NOFOLLOW | libc::O_NONBLOCK;
        let file = OpenOptions::new().read(true).custom_flags(flags).open(self.0.join(name.file_name()))?;
        check_private(&file.metadata()?).map(|()| file)
    }

    /// The most recently used first.
    pub fn list(&self) -> Vec<Stored> {
        let describe = |file: fs::DirEntry| {
            let (file_name, metadata) = (file.file_name().into_string().ok()?, file.metadata().ok()?);
            let (name, is_finished) = (Name::parse(&file_name)?, !file_name.ends_with(UNFINISHED));
            Some(Stored {
                name,
                bytes: metadata.len(),
                used: metadata.modified().ok()?,
                is_finished,
                path: file.path(),
            })
        };
        let mut all: Vec<_> = self.0.read_dir().into_iter().flatten().flatten().filter_map(describe).collect();
        all.sort_by_key(|stored| std::cmp::Reverse(stored.used));
        all
    }

    pub fn nameless_file(&self) -> io::Result<File> {
        self.make()?;
        tempfile::tempfile_in(&self.0)
    }

    /// Replaces the pack in one step. Of VMs that do so at once, the last wins. A pack that a crash of the machine
    /// leaves incomplete fails its checksums, so nothing waits for the disk.
    pub fn replace(&self, name: &Name, write: impl FnOnce(&File) -> io::Result<()>) -> io::Result<()> {
        self.make()?;
        let file = tempfile::Builder::new().prefix(&name.file_name()).suffix(UNFINISHED).tempfile_in(&self.0)?;
        write(file.as_file())?;
        // Before a rename over another file, ext4 would write this one out.
        let path = self.0.join(name.file_name());
        _ = fs::remove_file(&path);
        file.persist(path).map(drop).map_err(|error| error.error)
    }

    /// Removes the packs that were used longest ago, until the rest take at most `limit` bytes.
    pub fn trim(&self, limit: u64) {
        let mut total = 0;
        for stored in self.list() {
            let is_abandoned = !stored.is_finished && stored.used.elapsed().is_ok_and(|age| age > ABANDONED_AFTER);
            total += if is_abandoned { 0 } else { stored.bytes };
            if is_abandoned || total > limit {
                _ = fs::remove_file(stored.path);
            }
        }
    }

    /// Removes every pack, and returns their number and their bytes.
    pub fn clear(&self) -> io::Result<(usize, u64)> {
        let all = self.list();
        let remove = |stored: &Stored| match fs::remove_file(&stored.path) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
            _ => Ok(stored.bytes),
        };
        Ok((all.len(), all.iter().map(remove).sum::<io::Result<_>>()?))
    }
}
