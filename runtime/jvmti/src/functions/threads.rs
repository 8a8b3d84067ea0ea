//! Threads and their groups.

use std::ffi::c_char;

use natives::jni::{Env, JObject};
use natives::library::differences::{self, ThreadField};
use natives::library::objects::ReferenceField;
use natives::threads::{self, DAEMON, NAME, PRIORITY, STATUS};
use vm::{KnownClass, KnownField, ObjRef, SharedThread, Thread, compiled, fields, stop_the_world, string};

use super::entry::{Call, Target, ThreadObject};
use crate::c::{Callback, Error, List, Out, Result, address, local, text};
use crate::state::capabilities::SUSPEND;

const THREAD_GROUP: &str = "java/lang/ThreadGroup";
static GROUP: ThreadField<Option<ObjRef>> = ThreadField::new("group");

/// The objects of the live threads that are virtual, or of those that are not.
pub fn live_threads(are_virtual: bool) -> impl Iterator<Item = ObjRef> {
    let live = SharedThread::all().into_iter().filter_map(|thread| threads::live_object(&thread));
    live.filter(move |&object| threads::is_virtual(object) == are_virtual)
}

pub fn all(Call { thread, .. }: Call, count: Out<i32>, out: Out<*mut JObject>) -> Result<()> {
    out.set_list(count, live_threads(false).map(|object| local(thread, object)))
}

pub fn current(Call { thread, .. }: Call, out: Out<JObject>) -> Result<()> {
    out.set(local(thread, thread.current_object.get()))
}

/// The library's `threadStatus` has the specification's bits.
pub fn state_of(object: ObjRef) -> i32 {
    const SUSPENDED: i32 = 1 << 20;
    const INTERRUPTED: i32 = 1 << 21;
    let Some(thread) = threads::vm_thread(object) else { return STATUS.get(object) };
    let flag = |is_set: bool, flag| if is_set { flag } else { 0 };
    STATUS.get(object) | flag(thread.is_held(), SUSPENDED) | flag(fields::THREAD_INTERRUPTED.get(object), INTERRUPTED)
}

pub fn status(_: Call, thread: ThreadObject, out: Out<i32>) -> Result<()> {
    out.set(state_of(thread.0))
}

#[repr(C)]
pub struct ThreadInfo {
    name: *mut c_char,
    priority: i32,
    is_daemon: bool,
    group: JObject,
    context_loader: JObject,
}

pub fn info(Call { thread, .. }: Call, ThreadObject(object): ThreadObject, out: Out<ThreadInfo>) -> Result<()> {
    static CONTEXT_LOADER: ReferenceField = KnownField::new("java/lang/Thread", "contextClassLoader");
    let has_ended = STATUS.get(object) == vm::ThreadStatus::Terminated as i32;
    out.set(ThreadInfo {
        name: text(NAME.get(object).map(string::to_mutf8).unwrap_or_default()),
        priority: PRIORITY.get(object),
        is_daemon: DAEMON.get(object),
        group: local(thread, GROUP.get(object).filter(|_| !has_ended)),
        context_loader: local(thread, CONTEXT_LOADER.get(object)),
    })
}

/// Suspends the others in one pause, and then the caller if it is among them. `report` gets each outcome before that.
fn suspend_each(caller: &Thread, targets: &[Result<Target>], report: impl FnOnce(Vec<Result<()>>)) {
    report(stop_the_world("SuspendThreads", |stopped| {
        let suspend = |target: &Result<Target>| match target.as_ref().map_err(|&error| error)? {
            target if target.is(caller) => Ok(()),
            target if target.0.is_held() => Err(Error::ThreadSuspended),
            target => stopped.context_of(&target.0).map(|thread| thread.hold(stopped)).ok_or(Error::ThreadNotAlive),
        };
        targets.iter().map(suspend).collect()
    }));
    if targets.iter().flatten().any(|target| target.is(caller)) {
        caller.hold_self();
    }
}

pub fn suspend(Call { thread, .. }: Call, target: Target) -> Result<()> {
    let mut outcome = Ok(());
    suspend_each(thread, &[Ok(target)], |outcomes| outcome = outcomes[0]);
    outcome
}

pub fn resume(_: Call, target: Target) -> Result<()> {
    if target.0.let_go() { Ok(()) } else { Err(Error::ThreadNotSuspended) }
}

pub fn targets(threads: List<JObject>, count: i32) -> Result<Vec<Result<Target>>> {
    Ok(threads.read(count)?.into_iter().map(|thread| ThreadObject::of(thread)?.alive()).collect())
}

pub fn suspend_list(call: Call, count: i32, threads: List<JObject>, results: Out<u32>) -> Result<()> {
    // SAFETY: the agent has room for a result for each thread.
    suspend_each(call.thread, &targets(threads, count)?, |all| unsafe {
        results.fill(all.into_iter().map(Error::code))
    });
    Ok(())
}

pub fn resume_list(call: Call, count: i32, threads: List<JObject>, results: Out<u32>) -> Result<()> {
    let outcomes = targets(threads, count)?.into_iter().map(|target| resume(call, target?));
    // SAFETY: as above.
    unsafe { results.fill(outcomes.map(Error::code)) };
    Ok(())
}

pub fn suspend_virtual<const SUSPENDS: bool>(
    Call { env, thread }: Call,
    count: i32,
    excepted: List<JObject>,
) -> Result<()> {
    if !env.can(SUSPEND) {
        return Err(Error::MustPossessCapability);
    }
    let excepted: Vec<_> = excepted.read(count)?.into_iter().filter_map(|it| it.get(thread)).collect();
    let others = live_threads(true).filter(|object| !excepted.contains(object));
    let targets: Vec<_> = others.map(|object| ThreadObject(object).alive()).collect();
    match SUSPENDS {
        true => suspend_each(thread, &targets, drop),
        false => targets.iter().flatten().for_each(|target| _ = target.0.let_go()),
    }
    Ok(())
}

pub fn stop(_: Call, target: Target, exception: ObjRef) -> Result<()> {
    if !vm::classes::THROWABLE.is_instance(exception) {
        return Err(Error::InvalidObject);
    }
    target.stopped("StopThread", |stopped, thread| {
        thread.order_to_throw(stopped, exception);
        // Compiled code never looks for orders.
        compiled::invalidate_frames(stopped, thread);
        Ok(())
    })
}

pub fn interrupt(Call { thread, .. }: Call, target: Target) -> Result<()> {
    fields::THREAD_INTERRUPTED.set(thread, target.0.object().ok_or(Error::ThreadNotAlive)?, true);
    target.0.interrupt();
    Ok(())
}

pub fn run_agent_thread(
    call: Call,
    object: ThreadObject,
    start: Callback,
    argument: usize,
    priority: i32,
) -> Result<()> {
    let (Call { env, thread }, ThreadObject(object)) = (call, object);
    if !(1..=10).contains(&priority) {
        return Err(Error::InvalidPriority);
    }
    if STATUS.get(object) != 0 {
        return Err(Error::InvalidThread);
    }
    PRIORITY.set(thread, object, priority);
    DAEMON.set(thread, object, true);
    let body = move |thread: &vm::Exact| {
        let arguments = [address(env), address(Env::of(thread)), argument as u64];
        // SAFETY: these are what a `jvmtiStartFunction` takes.
        Env::of(thread).with_local_frame(|| thread.blocking_exact(|| unsafe { start.call(&arguments) }));
    };
    Ok(thread.pinning(|thread| threads::start_with(thread, object, body))?)
}

pub fn storage(Call { env, .. }: Call, thread: Target, out: Out<usize>) -> Result<()> {
    out.set(env.listening.lock().threads.get(&thread.0.id).map_or(0, |own| own.storage))
}

pub fn set_storage(Call { env, .. }: Call, thread: Target, data: usize) -> Result<()> {
    env.with_thread(thread.0.id, |own| own.storage = data);
    Ok(())
}

pub fn top_groups(Call { thread, .. }: Call, count: Out<i32>, out: Out<*mut JObject>) -> Result<()> {
    out.set_list(count, [local(thread, threads::system_group())])
}

fn checked_group(object: Option<ObjRef>) -> Result<ObjRef> {
    static CLASS: KnownClass = KnownClass::new(THREAD_GROUP);
    object.filter(|&object| CLASS.is_instance(object)).ok_or(Error::InvalidThreadGroup)
}

#[repr(C)]
pub struct GroupInfo {
    parent: JObject,
    name: *mut c_char,
    max_priority: i32,
    is_daemon: bool,
}

pub fn group_info(Call { thread, .. }: Call, group: Option<ObjRef>, out: Out<GroupInfo>) -> Result<()> {
    static PARENT: ReferenceField = KnownField::new(THREAD_GROUP, "parent");
    static NAME: ReferenceField = KnownField::new(THREAD_GROUP, "name");
    static MAX_PRIORITY: KnownField<i32> = KnownField::new(THREAD_GROUP, "maxPriority");
    static IS_DAEMON: KnownField<bool> = KnownField::new(THREAD_GROUP, "daemon");
    let group = checked_group(group)?;
    out.set(GroupInfo {
        parent: local(thread, PARENT.get(group)),
        name: NAME.get(group).map_or(std::ptr::null_mut(), |name| text(string::to_mutf8(name))),
        max_priority: MAX_PRIORITY.get(group),
        is_daemon: IS_DAEMON.get(group),
    })
}

pub fn group_children(
    Call { thread, .. }: Call,
    group: Option<ObjRef>,
    thread_count: Out<i32>,
    threads: Out<*mut JObject>,
    group_count: Out<i32>,
    groups: Out<*mut JObject>,
) -> Result<()> {
    let group = checked_group(group)?;
    let subgroups = differences::subgroups(thread, group)?;
    groups.set_list(
        group_count,
        subgroups.into_iter().flat_map(|all| all.iter()).flatten().map(|it| local(thread, it)),
    )?;
    let members = live_threads(false).filter(|&object| GROUP.get(object) == Some(group));
    threads.set_list(thread_count, members.map(|object| local(thread, object)))
}
