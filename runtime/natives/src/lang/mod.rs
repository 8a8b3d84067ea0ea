//! The natives of `java.lang` and its helpers, other than reflection and method handles.

mod array_copy;
mod assertions;
mod class_loader;
mod internal;
mod module;
mod object;
pub mod properties;
mod reference;
mod scoped_memory;
mod security;
mod stack_walker;
mod system;
mod thread;
pub mod throwable;
mod unsafe_access;
mod virtual_thread;

use crate::table::Table;

pub(crate) static TABLES: &[Table] = &[
    object::NATIVES,
    system::NATIVES,
    thread::NATIVES,
    virtual_thread::NATIVES,
    throwable::NATIVES,
    class_loader::NATIVES,
    module::NATIVES,
    reference::NATIVES,
    security::NATIVES,
    stack_walker::NATIVES,
    scoped_memory::NATIVES,
    internal::NATIVES,
    unsafe_access::NATIVES,
];
