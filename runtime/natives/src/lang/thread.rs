//! `Thread`.

use std::time::Duration;

use vm::{Exact, Handle, JavaFrame, KnownClass, ObjRef, ReferenceArray, Result, SharedThread, Stack, Stopped, Thread};
use vm::{classes, compiled, error, monitor, stop_the_world};

use crate::library::stack;
use crate::state::host;
use crate::table::{Table, natives, nothing};
use crate::threads;

pub(super) const NATIVES: Table = natives! {
    "java/lang/Thread" {
        "registerNatives" | "clearInterruptEvent" | "ensureMaterializedForStackWalk" => nothing,
        "currentThread" => |thread: &Thread| thread.current_object.get(),
        "currentCarrierThread" => |thread: &Thread| thread.object(),
        "setCurrentThread" => |thread: &Thread, _: ObjRef, current: ObjRef| thread.current_object.set(Some(current)),
        "start0" => threads::start,
        "yield" | "yield0" => |thread: &Exact| thread.blocking_exact(std::thread::yield_now),
        "sleep" => |thread: &Exact, millis: i64| sleep(thread, millis, Duration::from_millis),
        "sleep0" | "sleepNanos0" => |thread: &Exact, nanos: i64| sleep(thread, nanos, Duration::from_nanos),
        "isAlive" | "isAlive0" => |_: &Thread, object: ObjRef| threads::vm_thread(object).is_some(),
        "holdsLock" => monitor::holds,
        "interrupt0" => |_: &Thread, object: ObjRef| threads::vm_thread(object).map_or((), |it| it.interrupt()),
        "setPriority0" => |thread: &Thread, object: ObjRef, priority: i32| threads::PRIORITY.set(thread, object, priority),
        "setNativeName" => set_native_name,
        "getThreads" => all_threads,
        "dumpThreads" => dump_threads,
        "getStackTrace0" => stack_trace,
        "stop0" => stop,
        "suspend0" => suspend,
        "resume0" => |_: &Thread, object: ObjRef| threads::vm_thread(object).map_or((), |it| it.set_suspended(false)),
        "scopedValueCache" => |thread: &Thread| thread.scoped_value_cache.get(),
        "setScopedValueCache" => |thread: &Thread, cache: Option<ObjRef>| thread.scoped_value_cache.set(cache),
        "findScopedValueBindings" => find_scoped_value_bindings,
        "getNextThreadIdOffset" => |_: &Thread| host().next_thread_id.as_ptr() as u64,
    }
    "sun/management/ThreadImpl" {
        "getThreads" => all_threads,
    }
};

pub(super) fn check_timeout(thread: &Thread, amount: i64) -> Result<u64> {
    u64::try_from(amount).map_err(|_| thread.throw(error::ILLEGAL_ARGUMENT, "timeout value is negative"))
}

fn sleep(thread: &Exact, amount: i64, unit: fn(u64) -> Duration) -> Result<()> {
    let amount = check_timeout(thread, amount)?;
    if amount == 0 {
        thread.blocking_exact(std::thread::yield_now);
    }
    thread.sleep(unit(amount))
}

fn set_native_name(thread: &Thread, object: ObjRef, name: ObjRef) {
    if thread.object() == Some(object) {
        threads::set_native_name(thread, name);
    }
}

fn all_threads(thread: &Thread) -> Result<ReferenceArray> {
    thread.locals.scope(|| {
        // Only a collection changes the object of a thread that is alive, and there is none while this thread runs.
        let objects = SharedThread::all()
            .into_iter()
            .filter_map(|it| threads::live_object(&it))
            .filter(|&it| !threads::is_virtual(it));
        let handles: Vec<Handle> = objects.map(|object| thread.locals.push(Some(object))).collect();
        ReferenceArray::collect(thread, classes::THREAD.loaded(), handles, |handle| Ok(handle.get()))
    })
}

fn dump_threads(thread: &Thread, objects: ReferenceArray) -> Result<ReferenceArray> {
    let trace_class = stack::ELEMENT_CLASS.load(thread)?.array_class(thread)?;
    thread.locals.scope(|| {
        let frames_of = |target: &Thread| stack::snapshot(thread, target.carrier_stack().frames.into_iter());
        let stacks = match objects.iter().collect::<Vec<_>>()[..] {
            // JDK 17 asks for one thread's trace in this way.
            [only] => vec![only.and_then(threads::vm_thread).and_then(|it| thread.while_stopped(&it, frames_of))],
            _ => stop_the_world("ThreadDump", |stopped| {
                objects.iter().map(|object| threads::context_of(stopped, object?).map(frames_of)).collect()
            }),
        };
        ReferenceArray::collect(thread, trace_class, stacks, |frames| {
            frames.map(|frames| Ok(stack::elements(thread, &frames)?.object())).transpose()
        })
    })
}

/// Unlike a dump, this shows what a throwable would.
fn stack_trace(thread: &Thread, object: ObjRef) -> Result<Option<ReferenceArray>> {
    thread.locals.scope(|| {
        let trace = |target: Stack| {
            let shown = target.frames.into_iter().filter(|it| stack::is_shown(it.method));
            stack::snapshot(thread, shown.take(stack::max_depth()))
        };
        let own =
            |target: &Thread| if threads::carries(target, object) { target.stack() } else { target.carrier_stack() };
        let frames = match threads::vm_thread(object).filter(|_| !threads::is_virtual(object)) {
            Some(target) => thread.while_stopped(&target, |target| trace(own(target))),
            // Which carrier has a virtual thread holds still only while all do.
            None => stop_the_world("ThreadDump", |stopped| {
                let context = threads::carrier_of(stopped, object).or_else(|| threads::context_of(stopped, object));
                context.map(|target| trace(own(target)))
            }),
        };
        frames.map(|frames| stack::elements(thread, &frames)).transpose()
    })
}

fn stop(thread: &Thread, object: ObjRef, exception: ObjRef) -> Result<()> {
    stop_the_world("ThreadStop", |stopped| {
        threads::context_of(stopped, object).map_or((), |it| it.order_to_throw(stopped, exception))
    });
    await_obedience(thread, object)
}

fn suspend(thread: &Thread, object: ObjRef) -> Result<()> {
    threads::vm_thread(object).inspect(|target| target.set_suspended(true));
    await_obedience(thread, object)
}

/// Returns once the thread of `object` has obeyed, or is blocked.
fn await_obedience(thread: &Thread, object: ObjRef) -> Result<()> {
    let is_done =
        |stopped: &Stopped| threads::context_of(stopped, object).is_none_or(|it| it.has_obeyed_or_blocked(stopped));
    // Even a blocked thread must not return to compiled code.
    compiled::invalidate_running();
    while !stop_the_world("ThreadStop", is_done) {
        thread.blocking(|| std::thread::sleep(Duration::from_millis(1)));
        compiled::invalidate_running();
    }
    thread.obey()
}

/// The bindings are the first parameter of the youngest `runWith`.
fn find_scoped_value_bindings(thread: &Thread) -> Option<ObjRef> {
    static CARRIER: KnownClass = KnownClass::new("java/lang/ScopedValue$Carrier");
    let binds = |frame: JavaFrame| {
        frame.method.name() == "runWith"
            && (CARRIER.is(frame.method.class()) || classes::THREAD.is(frame.method.class()))
    };
    thread.reference_local(thread.frames().position(binds)?, 1)
}
