//! The VM's metadata formats, as UNSIGNED5 streams: [`LineTables`] and [`FieldTable`] for each class, and
//! [`compiled::Metadata`] for each compiled method. `docs/streams.md` gives the layouts.
//!
//! The VM keeps only the packed form, and readers allocate nothing but one small cache of lines for each thread.
//! The [`Transforms`] given to a builder say what is permitted; each stream uses those of them that measured best on
//! the JDK's classes.
//!
//! Packed bytes come only from this crate's builders, so a decoding error is a fault in the VM, and panics.

#![forbid(unsafe_code)]

pub mod compiled;
mod fields;
mod lines;
mod sizes;

pub use fields::{FieldRecord, FieldTable, Fields};
pub use lines::{LineTables, LineTablesBuilder};
pub use sizes::StreamSizes;
pub use unsigned5::Transforms;

/// Unwraps what was read from a stream of our own making.
#[inline(always)]
fn intact<T>(read: Result<T, unsigned5::Error>) -> T {
    read.unwrap_or_else(|error| damaged(error))
}

#[cold]
fn damaged(error: unsigned5::Error) -> ! {
    panic!("damaged metadata: {error}")
}

/// The token for the step from one number to another, in either direction.
#[inline]
fn step(from: u32, to: u32) -> u32 {
    unsigned5::zigzag(to.wrapping_sub(from) as i32)
}

/// The inverse of [`step`].
#[inline]
fn take_step(from: u32, token: u32) -> u32 {
    from.wrapping_add_signed(unsigned5::unzigzag(token))
}
