//! The life of a VM's process: booting the class library, running a program, signals, crash reports, and the exit.
//!
//! An entry calls [`create`], runs what it likes on the thread that this attaches, and calls [`destroy`]. [`launch`] is
//! the entry of the `minijvm` command, and what it runs is an [`Action`].

mod actions;
mod boot;
mod booted;
mod chaining;
mod command;
mod crash;
mod exit;
mod signals;

pub use actions::{Action, Main, Stream, run};
pub use boot::{Boot, Setup, create};
pub use booted::{Booted, MARK, OF_EACH_RUN};
pub use command::{Launch, launch, with_properties_of};
pub use exit::{Callback, Hooks, destroy};
