//! A log file, and the numbered archives that it is moved to when it is full.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// `filecount` and `filesize` of `-Xlog`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rotation {
    /// How many archives are kept. With none, the log is one file that starts empty.
    pub archives: usize,
    /// The size at which the file is archived; zero for no limit.
    pub bytes: usize,
}

pub(super) struct LogFile {
    path: PathBuf,
    rotation: Rotation,
    file: File,
    written: usize,
    next_archive: usize,
}

impl Rotation {
    /// `gc.log.07`, with as many digits as the last archive needs.
    fn archive(self, path: &Path, number: usize) -> PathBuf {
        let mut name = path.as_os_str().to_owned();
        name.push(format!(".{number:0digits$}", digits = (self.archives - 1).to_string().len()));
        name.into()
    }

    /// The first number that has no archive, or else the oldest.
    fn first_archive(self, path: &Path) -> usize {
        let modified = |&number: &usize| fs::metadata(self.archive(path, number)).and_then(|it| it.modified()).ok();
        (0..self.archives).min_by_key(modified).unwrap_or(0)
    }
}

impl LogFile {
    /// An earlier run's log becomes an archive. A device or a pipe is never moved.
    pub fn create(path: &Path, rotation: Rotation) -> io::Result<LogFile> {
        let is_plain = fs::metadata(path).map(|it| it.is_file()).ok();
        let rotation = if is_plain == Some(false) { Rotation::default() } else { rotation };
        let mut next_archive = 0;
        if is_plain == Some(true) && rotation.archives > 0 {
            let number = rotation.first_archive(path);
            fs::rename(path, rotation.archive(path, number))?;
            next_archive = (number + 1) % rotation.archives;
        }
        Ok(LogFile { path: path.into(), rotation, file: File::create(path)?, written: 0, next_archive })
    }

    fn rotate(&mut self) -> io::Result<()> {
        self.written = 0;
        fs::rename(&self.path, self.rotation.archive(&self.path, self.next_archive))?;
        self.next_archive = (self.next_archive + 1) % self.rotation.archives;
        self.file = File::create(&self.path)?;
        Ok(())
    }
}

impl Write for LogFile {
    /// Takes a whole line, which thus never spans two files.
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        self.file.write_all(line)?;
        self.written += line.len();
        if self.rotation.archives > 0 && (1..=self.written).contains(&self.rotation.bytes) {
            self.rotate()?;
        }
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}
