//! The natives of `java.lang` and its helpers, other than reflection and method handles.

mod array_copy;
pub(crate) mod assertions;
pub(crate) mod class_loader;
mod counters;
mod internal;
mod module;
mod object;
mod reference;
mod scoped_memory;
mod security;
pub(crate) mod stack_walker;
mod system;
mod thread;
pub(crate) mod throwable;

use crate::table::Table;

pub(crate) static TABLES: &[Table] = &[
    object::NATIVES,
    system::NATIVES,
    thread::NATIVES,
    throwable::NATIVES,
    class_loader::NATIVES,
    module::NATIVES,
    reference::NATIVES,
    security::NATIVES,
    stack_walker::NATIVES,
    scoped_memory::NATIVES,
    counters::NATIVES,
    internal::NATIVES,
];
