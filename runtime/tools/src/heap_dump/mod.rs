//! Heap dumps in the HPROF format, which heap analysers read.
//!
//! The file is written in one pause, as the objects are traced, so a dump needs little memory: a bit for each eight
//! bytes of the heap, and the objects that are still to be written. It holds no object that is unreachable.

mod objects;
mod output;
mod preamble;

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::time::{Duration, Instant};

use flate2::Compression;
use flate2::write::GzEncoder;
use natives::state::Extension;
use natives::table::{Table, natives};
use vm::{ObjRef, Result, Stopped, Thread, stop_the_world, string, vm};

use crate::options::MAX_GZIP_LEVEL;
use output::Output;

pub(crate) struct HeapDumps;

impl Extension for HeapDumps {
    fn natives(&self) -> &'static [Table] {
        const NATIVES: Table = natives! {
            "com/sun/management/internal/HotSpotDiagnostic" { "dumpHeap0" => dump_for_bean }
        };
        &[NATIVES]
    }
}

fn dump_for_bean(thread: &Thread, (): (), path: ObjRef, collects_first: bool) -> Result<()> {
    let written = write(thread, string::to_rust(path).as_ref(), collects_first, 0);
    written.map(drop).map_err(|failure| thread.throw("java/io/IOException", failure.cause))
}

pub(crate) struct Written {
    bytes: u64,
    time: Duration,
}

pub(crate) struct Failure {
    /// What could not be done.
    step: String,
    cause: String,
}

/// Writes a new file, which only its owner may read. If it cannot be finished, it is removed. Level 0 is no compression.
pub(crate) fn write(
    thread: &Thread,
    path: &Path,
    collects_first: bool,
    gzip_level: usize,
) -> std::result::Result<Written, Failure> {
    let fail = |step: &str, error: io::Error| Failure {
        step: format!("Unable to {step} {}", path.display()),
        cause: error.to_string().split(" (os error").next().unwrap_or_default().into(),
    };
    if gzip_level > MAX_GZIP_LEVEL {
        return Err(fail("create", io::Error::other(format!("Compression level out of range (1-9): {gzip_level}"))));
    }
    let started = Instant::now();
    let file = thread.blocking(|| File::options().write(true).create_new(true).mode(0o600).open(path));
    let mut file = file.map_err(|error| fail("create", error))?;
    if collects_first {
        thread.pinning(|_| vm().heap.compact_now());
    }
    let written = stop_the_world("HeapDumper", |stopped| match gzip_level {
        0 => write_all(stopped, &mut file),
        level => {
            let mut packer = GzEncoder::new(&file, Compression::new(level as u32));
            write_all(stopped, &mut packer).and_then(|()| packer.try_finish())
        }
    });
    let size = written.and_then(|()| file.metadata()).inspect_err(|_| _ = std::fs::remove_file(path));
    Ok(Written { bytes: size.map_err(|error| fail("write", error))?.len(), time: started.elapsed() })
}

fn write_all(stopped: &Stopped, file: &mut dyn Write) -> io::Result<()> {
    let mut output = Output::start(file)?;
    let preamble = preamble::write(stopped, &mut output)?;
    objects::write(stopped, &preamble, &mut output)?;
    output.finish()
}

pub(crate) fn announcement(path: &Path) -> String {
    format!("Dumping heap to {} ...\n", path.display())
}

pub(crate) fn outcome(result: std::result::Result<Written, Failure>) -> String {
    match result {
        Ok(Written { bytes, time }) => {
            format!("Heap dump file created [{bytes} bytes in {:.3} secs]\n", time.as_secs_f64())
        }
        Err(Failure { step, cause }) => format!("{step}: {cause}\n"),
    }
}

/// As [`write`], with the lines that a tool shows.
pub(crate) fn write_and_describe(thread: &Thread, path: &Path, collects_first: bool, gzip_level: usize) -> String {
    announcement(path) + &outcome(write(thread, path, collects_first, gzip_level))
}
