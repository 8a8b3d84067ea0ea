//! Looking into a running VM: the beans of `java.lang.management`, and thread dumps.

mod commands;
mod flags;
mod memory;
mod notifications;
mod runtime;
mod survey;
pub(crate) mod thread_dump;
mod thread_info;
pub(crate) mod thread_times;

use crate::table::Table;

pub(crate) static TABLES: &[Table] = &[
    runtime::NATIVES,
    memory::NATIVES,
    thread_info::NATIVES,
    thread_times::NATIVES,
    flags::NATIVES,
    commands::NATIVES,
    notifications::NATIVES,
];
