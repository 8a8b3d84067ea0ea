//! The report of every thread's stack and locks that SIGQUIT asks for, in the form that tools know from HotSpot.

use std::fmt::{self, Write as _};
use std::io::Write as _;

use natives::library::stack;
use natives::threads;
use vm::{Class, Handle, Thread, ThreadStatus, classes};

use super::survey::{self, Detail, Obstacle, Surveyed, Wish};

const STATES: [(ThreadStatus, &str); 7] = [
    (ThreadStatus::Runnable, "RUNNABLE"),
    (ThreadStatus::Sleeping, "TIMED_WAITING (sleeping)"),
    (ThreadStatus::Waiting, "WAITING (on object monitor)"),
    (ThreadStatus::TimedWaiting, "TIMED_WAITING (on object monitor)"),
    (ThreadStatus::Parked, "WAITING (parking)"),
    (ThreadStatus::TimedParked, "TIMED_WAITING (parking)"),
    (ThreadStatus::Blocked, "BLOCKED (on object monitor)"),
];

/// Prints the dump on standard output.
pub fn print(thread: &Thread) {
    let text = text(thread, false);
    // A closed pipe must not stop the program.
    let _ = thread.blocking(|| vm::vm().options.output().write_all(text.as_bytes()));
}

/// With `synchronizers`, it also lists the locks of `java.util.concurrent` that each thread holds.
pub(super) fn text(thread: &Thread, synchronizers: bool) -> String {
    let mut text = String::new();
    thread.locals.scope(|| {
        let detail = Detail { max_depth: stack::max_depth(), synchronizers, hidden_frames: true };
        write_dump(&mut text, &survey::take(thread, detail, |_| true), synchronizers).expect("a string takes any text");
    });
    text
}

fn write_dump(out: &mut String, all: &[Surveyed], with_synchronizers: bool) -> fmt::Result {
    writeln!(out, "Full thread dump minijvm ({}):\n", env!("CARGO_PKG_VERSION"))?;
    for thread in all {
        write_thread(out, thread)?;
        if with_synchronizers {
            write_synchronizers(out, &thread.synchronizers)?;
        }
    }
    let deadlocks = survey::deadlocks(all, true);
    for cycle in &deadlocks {
        writeln!(out, "Found one Java-level deadlock:\n=============================")?;
        for (thread, obstacle) in cycle.iter().filter_map(|thread| Some((thread, thread.obstacle.as_ref()?))) {
            let (name, owner) = (name_of(thread.object), obstacle.owner.map(name_of).unwrap_or_default());
            writeln!(
                out,
                "\"{name}\":\n  waiting to lock {},\n  which is held by \"{owner}\"\n",
                identify(obstacle.object)
            )?;
        }
    }
    match deadlocks.len() {
        0 => Ok(()),
        1 => writeln!(out, "Found 1 deadlock.\n"),
        count => writeln!(out, "Found {count} deadlocks.\n"),
    }
}

fn write_thread(out: &mut String, thread: &Surveyed) -> fmt::Result {
    let object = thread.object.get().expect("a surveyed thread has an object");
    let daemon = if threads::DAEMON.get(object) { " daemon" } else { "" };
    let state = STATES.iter().find(|state| state.0 as i32 == thread.status).map_or("UNKNOWN", |state| state.1);
    writeln!(out, "\"{}\" #{}{daemon} prio={}", name_of(thread.object), thread.id, threads::PRIORITY.get(object))?;
    writeln!(out, "   java.lang.Thread.State: {state}")?;
    for (depth, &frame) in thread.frames.iter().enumerate() {
        writeln!(out, "\tat {}", stack::describe(frame))?;
        if let Some(Obstacle { wish, object, .. }) = thread.obstacle.as_ref().filter(|_| depth == 0) {
            let doing = match wish {
                Wish::Lock => "waiting to lock",
                Wish::Notification => "waiting on",
                Wish::Permit => "parking to wait for ",
            };
            writeln!(out, "\t- {doing} {}", identify(*object))?;
        }
        for (monitor, _) in thread.monitors.iter().filter(|monitor| monitor.1 == Some(depth)) {
            writeln!(out, "\t- locked {}", identify(*monitor))?;
        }
    }
    writeln!(out)
}

fn write_synchronizers(out: &mut String, held: &[Handle]) -> fmt::Result {
    writeln!(out, "   Locked ownable synchronizers:")?;
    held.iter().try_for_each(|&synchronizer| writeln!(out, "\t- {}", identify(synchronizer)))?;
    writeln!(out, "{}", if held.is_empty() { "\t- None\n" } else { "" })
}

fn name_of(thread: Handle) -> String {
    threads::name_of(thread.get())
}

fn identify(object: Handle) -> String {
    let object = object.get().expect("a survey keeps no nulls");
    match Class::of(object) {
        class if classes::CLASS.is(class) => {
            format!("<{:#018x}> (a {class} for {})", object.word(), Class::of_mirror(object))
        }
        class => format!("<{:#018x}> (a {class})", object.word()),
    }
}
