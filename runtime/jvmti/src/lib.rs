//! The JVM Tool Interface. The JDK's own `libinstrument` and `libjdwp` are agents like any other, so `-javaagent` and
//! debuggers come through here too.
//!
//! An agent asks the `JavaVM` for an *environment*, which has its capabilities, its callbacks and its tags. The VM
//! hears of agents when the first environment is made, and until then this crate does nothing.
//!
//! An agent's C code runs with its thread safe, as JNI code does. No lock of this crate is held across a safepoint or a
//! callback, so a pause may take any of them.
//!
//! A module imports only from rows below its own.
//!
//! | Module | Job |
//! |---|---|
//! | `life` | Loading agents, and the VM's phases |
//! | `functions` | The table that C code calls |
//! | `events` | What the VM reports, and who hears it |
//! | `state` | All that this crate keeps |
//! | `c` | Errors, arguments and results as C has them |

mod c;
mod events;
mod functions;
mod life;
mod state;

pub use life::{Agents, attach, load_at_start, vm_dying, vm_initialized, vm_started};
