//! The beans of `java.lang.management`, and thread dumps.

mod memory;
mod notifications;
mod runtime;
mod survey;
pub(crate) mod thread_dump;
mod thread_info;
mod thread_times;

use std::sync::OnceLock;

use natives::state::{Extension, host};
use natives::table::Table;
use vm::{SharedThread, Thread, ThreadStatus};

/// All that the beans keep.
#[derive(Default)]
pub(crate) struct Management {
    memory: memory::Beans,
    notifications: notifications::Listening,
    threads: thread_times::Measuring,
    /// In milliseconds since the epoch.
    start_time: OnceLock<i64>,
}

fn management() -> &'static Management {
    host().extension()
}

impl Extension for Management {
    fn natives(&self) -> &'static [Table] {
        &[runtime::NATIVES, memory::NATIVES, thread_info::NATIVES, thread_times::NATIVES, notifications::NATIVES]
    }

    fn note_status(&self, thread: &SharedThread, status: ThreadStatus) {
        self.threads.note_status(thread, status);
    }

    fn note_end(&self, thread: &Thread) {
        self.threads.note_end(thread);
    }
}
