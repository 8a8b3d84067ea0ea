//! Any command line, with any variables and argument files, gives a configuration or a message.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use minijvm::options;

/// The text of every file, and of the variables.
struct Invented<'a>(&'a [u8]);

impl options::Environment for Invented<'_> {
    fn variable(&self, name: &str) -> Option<OsString> {
        (self.0.len() % 8 == name.len() % 8).then(|| OsStr::from_bytes(self.0).into())
    }

    fn read(&self, _: &Path) -> io::Result<Vec<u8>> {
        Ok(self.0.to_vec())
    }
}

/// The input is words with spaces between, then a zero and the environment's text. Returns whether it is accepted.
pub fn check(input: &[u8]) -> bool {
    let mut parts = input.splitn(2, |&byte| byte == 0);
    let words = parts.next().unwrap_or_default().split(|&byte| byte == b' ');
    let arguments = words.map(|word| OsStr::from_bytes(word).into()).collect();
    match options::parse(arguments, &Invented(parts.next().unwrap_or_default())) {
        Ok(config) => config.vm.heap.validate().is_ok(),
        Err(message) => {
            assert!(message.len() > 20, "too short to name a cause and a remedy: {message}");
            false
        }
    }
}
