//! The life of a VM's process: booting the class library, running a program, signals, crash reports, and the exit.
//!
//! An entry calls [`create`], runs what it likes on the thread that this attaches, and calls [`destroy`]. [`launch`] is
//! the entry of the `minijvm` command, and what it runs is an [`Action`].

mod actions;
mod boot;
mod chaining;
mod command;
mod crash;
mod exit;
mod signals;

pub use actions::{Action, Main, Stream, run};
pub use boot::{Setup, create};
pub use command::{Launch, launch};
pub use exit::{Callback, Hooks, destroy};
