//! What the flags ask for at the first `OutOfMemoryError`: a heap dump, the user's commands, a crash.

use std::path::PathBuf;

use natives::state::Extension;
use natives::table::Table;
use parking_lot::Mutex;
use vm::{Thread, vm};

use crate::options::Options;
use crate::shell::{self, say};
use crate::{files, flags, heap_dump};

/// Ends the process with a crash report.
pub(crate) type Crash = fn(std::fmt::Arguments) -> !;

pub(crate) struct OutOfMemory {
    /// Held while it is dealt with, so that a second thread that runs out does not end the process meanwhile.
    has_happened: Mutex<bool>,
    crash: Crash,
}

impl OutOfMemory {
    pub fn new(crash: Crash) -> OutOfMemory {
        OutOfMemory { has_happened: Mutex::new(false), crash }
    }
}

impl Extension for OutOfMemory {
    fn natives(&self) -> &'static [Table] {
        &[]
    }

    fn note_out_of_memory(&self, thread: &Thread, message: &str) {
        let mut has_happened = thread.blocking(|| self.has_happened.lock());
        if std::mem::replace(&mut has_happened, true) {
            return;
        }
        let options = flags::options();
        if options.heap_dump_on_out_of_memory {
            let level = options.heap_dump_gzip_level.unwrap_or(0);
            let path = dump_path(&options, level > 0);
            say(format_args!("java.lang.OutOfMemoryError: {message}\n{}", heap_dump::announcement(&path)));
            say(format_args!("{}", heap_dump::outcome(heap_dump::write(thread, &path, false, level))));
        }
        if !options.on_out_of_memory.is_empty() {
            // The VM goes on meanwhile, so that a command may attach to it.
            thread.blocking(|| {
                say(format_args!("#\n# java.lang.OutOfMemoryError: {message}\n"));
                shell::run("OnOutOfMemoryError", &options.on_out_of_memory);
            });
        }
        if options.crash_on_out_of_memory {
            say(format_args!("Aborting due to java.lang.OutOfMemoryError: {message}\n"));
            (self.crash)(format_args!("fatal error: OutOfMemory encountered: {message}"));
        }
        if vm().options.exit_on_out_of_memory {
            files::remove_all();
        }
    }
}

/// `-XX:HeapDumpPath` names the file, or else the folder for it.
fn dump_path(options: &Options, is_compressed: bool) -> PathBuf {
    let name = format!("java_pid{}.hprof{}", std::process::id(), if is_compressed { ".gz" } else { "" });
    match options.heap_dump_path.as_deref().map(shell::expand_path) {
        Some(folder) if folder.is_dir() => folder.join(name),
        Some(file) => file,
        None => name.into(),
    }
}
