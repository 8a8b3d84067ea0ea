//! Who holds Java's monitors, and who waits for them.

use natives::jni::JObject;
use natives::library::differences;
use natives::threads::STATUS;
use vm::{ObjRef, SharedThread, Thread, ThreadStatus, monitor, stop_the_world};

use super::entry::{Call, Target};
use crate::c::{Out, Result, array, local};

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Owned {
    monitor: JObject,
    depth: i32,
}

/// Each monitor once, with the youngest frame that has entered it.
fn owned_by(caller: &Thread, target: &Target) -> Result<Vec<Owned>> {
    const NO_FRAME: i32 = -1;
    target.inspect(caller, |thread| {
        let of_frames = thread.monitors_by_frame().into_iter().map(|(object, depth)| (object, depth as i32));
        let all = of_frames.chain(thread.locks.unstructured().into_iter().map(|object| (object, NO_FRAME)));
        // One that it waits on is still on its stack.
        let mut seen = Vec::from_iter(thread.shared.blocked_on());
        let is_new = |&(object, _): &(ObjRef, i32)| (!seen.contains(&object)).then(|| seen.push(object)).is_some();
        Ok(all.filter(is_new).map(|(object, depth)| Owned { monitor: local(caller, object), depth }).collect())
    })
}

pub fn owned(Call { thread, .. }: Call, target: Target, count: Out<i32>, out: Out<*mut JObject>) -> Result<()> {
    out.set_list(count, owned_by(thread, &target)?.iter().map(|owned| owned.monitor))
}

pub fn owned_with_depths(
    Call { thread, .. }: Call,
    target: Target,
    count: Out<i32>,
    out: Out<*mut Owned>,
) -> Result<()> {
    out.set_list(count, owned_by(thread, &target)?)
}

fn awaits_notification(thread: &SharedThread) -> bool {
    thread.object().is_some_and(|object| STATUS.get(object) != ThreadStatus::Blocked as i32)
}

fn is_contending(thread: &SharedThread) -> bool {
    differences::counts_waiting_as_contending() || !awaits_notification(thread)
}

pub fn contended(Call { thread, .. }: Call, Target(target): Target, out: Out<JObject>) -> Result<()> {
    out.set(local(thread, target.blocked_on().filter(|_| is_contending(&target))))
}

#[repr(C)]
pub struct Usage {
    owner: JObject,
    entry_count: i32,
    contender_count: i32,
    contenders: *mut JObject,
    waiter_count: i32,
    waiters: *mut JObject,
}

pub fn usage(Call { thread: caller, .. }: Call, object: ObjRef, out: Out<Usage>) -> Result<()> {
    out.set(stop_the_world("MonitorUsage", |stopped| {
        let those = |is_wanted: fn(&SharedThread) -> bool| {
            let blocked =
                stopped.threads().iter().filter(|it| it.shared.blocked_on() == Some(object) && is_wanted(&it.shared));
            Vec::from_iter(blocked.map(|thread| local(caller, thread.object())))
        };
        let (owner, contenders, waiters) =
            (monitor::owner(stopped, object), those(is_contending), those(awaits_notification));
        let entries = |owner: &Thread| {
            let all = (0..owner.locks.height()).map(|index| owner.locks.get(index)).chain(owner.locks.unstructured());
            all.filter(|&entered| entered == object).count() as i32
        };
        Usage {
            owner: local(caller, owner.and_then(Thread::object)),
            entry_count: owner.map_or(0, entries),
            contender_count: contenders.len() as i32,
            contenders: array(contenders),
            waiter_count: waiters.len() as i32,
            waiters: array(waiters),
        }
    }))
}
