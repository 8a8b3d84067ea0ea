//! Looking into a running VM, and operating it. The core does not need this crate: it joins the natives as some of their
//! extensions.
//!
//! A module imports only from rows below its own.
//!
//! | Module | Job |
//! |---|---|
//! | `wiring` | What the launcher calls |
//! | `attach`, `out_of_memory` | The socket that `jcmd` and its kin connect to; what flags ask for when memory runs out |
//! | `commands`, `counters` | The diagnostic commands; the file that `jps` and `jstat` read |
//! | `management`, `heap_dump`, `jmx` | The beans and thread dumps; HPROF files; starting the JDK's management agent |
//! | `flags` | The flags that tools read and set |
//! | `options`, `files`, `shell` | What the command line asks for; files to remove at exit; running the user's commands |

mod attach;
pub mod commands;
mod counters;
mod files;
mod flags;
mod heap_dump;
mod jmx;
mod management;
mod options;
mod out_of_memory;
pub mod shell;
mod wiring;

pub use counters::sample as sample_counters;
pub use files::remove_all as remove_files;
pub use jmx::{MODULE as JMX_MODULE, is_asked_for_by as asks_for_jmx};
pub use options::{AgentLoader, Options};
pub use wiring::{answer_quit_signal, extensions, start};
