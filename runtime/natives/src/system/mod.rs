//! The operating system and the C library. Nothing here knows of the class library.

pub mod clocks;
pub mod os_thread;
pub mod shared_library;
pub mod signal_mask;
pub(crate) mod trampolines;

use std::fmt::Arguments;
use std::io::Write;

/// Writes to standard error, which may be closed.
pub fn print_error(text: Arguments) {
    let _ = heap::Console::Error.write_fmt(text);
}
