//! The standard streams, for the VM's own messages. A program that embeds the VM may take those instead.

use std::io::{self, Write};
use std::sync::OnceLock;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Console {
    Output,
    Error,
}

type Receiver = Box<dyn Fn(Console, &[u8]) + Send + Sync>;

/// It is static since some messages come before there is a VM.
static RECEIVER: OnceLock<Receiver> = OnceLock::new();

impl Console {
    /// Sends all later messages to `receiver`. Only the first call counts.
    pub fn redirect(receiver: Receiver) {
        RECEIVER.get_or_init(|| receiver);
    }

    /// A writer that keeps other threads' messages out until it is dropped.
    pub fn lock(self) -> Box<dyn Write> {
        match self {
            _ if RECEIVER.get().is_some() => Box::new(self),
            Console::Output => Box::new(io::stdout().lock()),
            Console::Error => Box::new(io::stderr().lock()),
        }
    }
}

impl Write for Console {
    fn write(&mut self, text: &[u8]) -> io::Result<usize> {
        match RECEIVER.get() {
            Some(receiver) => receiver(*self, text),
            None => self.lock().write_all(text)?,
        }
        Ok(text.len())
    }

    /// A message is written whole.
    fn write_fmt(&mut self, message: std::fmt::Arguments<'_>) -> io::Result<()> {
        self.write_all(message.to_string().as_bytes())
    }

    fn flush(&mut self) -> io::Result<()> {
        if RECEIVER.get().is_some() { Ok(()) } else { self.lock().flush() }
    }
}
