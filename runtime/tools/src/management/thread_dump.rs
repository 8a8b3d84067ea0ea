//! The report of every thread's stack and locks that SIGQUIT asks for, in the form that tools know from HotSpot.

use std::fmt::{self, Write as _};
use std::sync::Arc;

use natives::library::{differences, stack};
use natives::threads;
use vm::{Class, Handle, Thread, ThreadStatus, classes};

use super::survey::{self, Detail, Obstacle, Surveyed, Wish};
use super::thread_times;

const STATES: [(ThreadStatus, &str); 7] = [
    (ThreadStatus::Runnable, "RUNNABLE"),
    (ThreadStatus::Sleeping, "TIMED_WAITING (sleeping)"),
    (ThreadStatus::Waiting, "WAITING (on object monitor)"),
    (ThreadStatus::TimedWaiting, "TIMED_WAITING (on object monitor)"),
    (ThreadStatus::Parked, "WAITING (parking)"),
    (ThreadStatus::TimedParked, "TIMED_WAITING (parking)"),
    (ThreadStatus::Blocked, "BLOCKED (on object monitor)"),
];

/// With `synchronizers`, it also lists the locks of `java.util.concurrent` that each thread holds.
pub(crate) fn text(thread: &Thread, synchronizers: bool) -> String {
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
    let (name, priority, os) = (name_of(thread.object), threads::PRIORITY.get(object), &thread.shared.os);
    let (number, nid) = match differences::shows_decimal_thread_ids() {
        true => (format!("#{} [{}]", thread.id, os.id), os.id.to_string()),
        false => (format!("#{}", thread.id), format!("{:#x}", os.id)),
    };
    let millis = thread_times::total_time(&thread.shared).unwrap_or(0) as f64 / 1e6;
    let (seconds, tid) = (os.attached.elapsed().as_secs_f64(), Arc::as_ptr(&thread.shared) as usize);
    write!(out, "\"{name}\" {number}{daemon} prio={priority} os_prio=0 cpu={millis:.2}ms elapsed={seconds:.2}s ")?;
    writeln!(out, "tid={tid:#018x} nid={nid} {}", activity(state))?;
    match &thread.mounted {
        Some(mounted) => writeln!(out, "   Carrying virtual thread #{}", mounted.id)?,
        None => writeln!(out, "   java.lang.Thread.State: {state}")?,
    }
    write_frames(out, thread)?;
    if let Some(mounted) = thread.mounted.as_ref().filter(|_| differences::dumps_mounted_threads()) {
        writeln!(out, "   Mounted virtual thread #{}", mounted.id)?;
        write_frames(out, mounted)?;
    }
    writeln!(out)
}

fn write_frames(out: &mut String, thread: &Surveyed) -> fmt::Result {
    for (depth, &frame) in thread.frames.iter().enumerate() {
        writeln!(out, "\tat {}", stack::describe(frame))?;
        if let Some(Obstacle { wish, object, .. }) =
            thread.obstacle.as_ref().filter(|_| depth == 0 && thread.mounted.is_none())
        {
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
    Ok(())
}

/// The words that end a thread's first line.
fn activity(state: &str) -> &'static str {
    match state {
        "RUNNABLE" => "runnable",
        _ if state.starts_with("BLOCKED") => "waiting for monitor entry",
        _ if state.ends_with("(on object monitor)") => "in Object.wait()",
        _ => "waiting on condition",
    }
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
