//! The launcher's option parser. It is a library so that it can be fuzzed; `main.rs` is the rest of the launcher.

pub mod options;
