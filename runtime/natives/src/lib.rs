//! What the JDK's class library expects of a VM: JNI, the `JVM_*` exports and its native methods.
//!
//! [`host::create`] makes the [`vm::Host`] for an installed JDK. A native method is found in one of two places: first
//! among the Rust functions that `host` lists (see [`table`] for how to add one), and otherwise through `jni` in a
//! shared library, the JDK's own included. Those libraries call back through `exports`. The crates above this one add
//! natives of their own as a [`state::Extension`].
//!
//! A module imports only from rows below its own.
//!
//! | Module | Job |
//! |---|---|
//! | `host`, `exports` | The ways in: from the VM, and from the JDK's libraries |
//! | `lang`, `foreign`, `kernels` | Native methods of `java.lang` and `Unsafe`; the foreign linker; Rust for library methods that do have bytecode |
//! | `invoke`, `jni` | Method handles; C code |
//! | `reflect`, `threads` | Reflection; a thread's life |
//! | `library` | The class library's objects, and what differs between JDK versions |
//! | `state` | All that this crate keeps, in one structure |
//! | `jdk` | The installed JDK, and what it is told |
//! | `system`, `table` | The operating system; how a native is declared |

mod exports;
mod foreign;
pub mod host;
mod invoke;
mod jdk;
pub mod jni;
mod kernels;
pub mod lang;
pub mod library;
pub mod reflect;
pub mod state;
pub mod system;
pub mod table;
pub mod threads;

pub use jdk::{AgentLibrary, Assertions, Jdk, Settings, Version};
pub use {invoke::shortcuts::all as shortcuts, kernels::all as kernels};
