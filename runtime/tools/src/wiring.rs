//! What the launcher calls.

use std::io::Write;

use natives::state::Extension;
use vm::{Result, Thread, vm};

use crate::attach::{self, Attach};
use crate::commands::{self, Command, Commands};
use crate::counters::Counters;
use crate::flags::{self, Flags};
use crate::heap_dump::HeapDumps;
use crate::jmx;
use crate::management::{Management, thread_dump};
use crate::options::Options;
use crate::out_of_memory::{Crash, OutOfMemory};

/// The parts that the host is made with. `commands` are diagnostic commands of the launcher's own.
pub fn extensions(options: Options, commands: &'static [Command], crash: Crash) -> [Box<dyn Extension>; 7] {
    [
        Box::new(Management::default()),
        Box::new(Counters::new(&options)),
        Box::new(Flags::new(options)),
        Box::new(Commands(commands)),
        Box::new(Attach::default()),
        Box::new(HeapDumps),
        Box::new(OutOfMemory::new(crash)),
    ]
}

/// Starts what the options ask for, once the class library has booted.
pub fn start(thread: &Thread) -> Result<()> {
    let options = flags::options();
    flags::apply_to_heap(&options);
    if options.always_pre_touch {
        thread.blocking(|| vm().heap.pre_touch());
    }
    if options.start_attach_listener && !options.disable_attach {
        attach::listen(thread)?;
    }
    jmx::start_if_asked(thread)
}

/// SIGQUIT comes from a tool that wants to attach, or else asks for a thread dump.
pub fn answer_quit_signal(thread: &Thread) -> Result<()> {
    if attach::is_requested() {
        return attach::listen(thread);
    }
    let options = flags::options();
    let mut text = thread_dump::text(thread, options.print_concurrent_locks);
    if options.print_class_histogram {
        text += &commands::class_histogram();
    }
    // A closed pipe must not stop the program.
    let _ = thread.blocking(|| vm().options.output().write_all(text.as_bytes()));
    natives::state::host().extensions.iter().for_each(|extension| extension.note_dump_request(thread));
    Ok(())
}
