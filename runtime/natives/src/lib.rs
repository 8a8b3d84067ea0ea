//! What the JDK's class library expects of a VM: JNI, the `JVM_*` exports and its native methods.
//!
//! [`run`] boots the installed JDK's library on the VM and runs a program. A native method is found in one of two
//! places: first among the Rust functions that `host` lists (see `table` for how to add one), and otherwise through
//! `jni` in a shared library, the JDK's own included. Those libraries call back through `exports`. What differs between
//! JDK versions is in `jdk::differences`.
//!
//! | Modules | Job |
//! |---|---|
//! | `launch`, `boot`, `actions`, `exit` | A run, in that order |
//! | `jdk`, `boot_path`, `properties` | The installed JDK, and what it is told |
//! | `threads`, `os_thread`, `census`, `signals`, `crash` | Threads and the process |
//! | `lang`, `reflect`, `invoke`, `management`, `unsafe_access` | Native methods; `absent` refuses the rest by name |
//! | `kernels` | Rust for library methods that do have bytecode |

mod absent;
mod actions;
mod boot;
mod boot_path;
mod census;
mod clocks;
mod crash;
mod exit;
mod exports;
mod host;
mod invoke;
mod jdk;
mod jni;
mod kernels;
mod lang;
mod launch;
mod management;
mod objects;
mod os_thread;
mod properties;
mod reflect;
mod signals;
mod stack;
mod table;
mod threads;
mod unsafe_access;

pub use jdk::{Jdk, Version};
pub use launch::{Action, Assertions, Callback, Launch, Main, Stream, run};
