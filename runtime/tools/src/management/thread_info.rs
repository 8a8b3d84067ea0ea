//! Threads' stacks and locks, for `ThreadMXBean` and for JDK 25's thread dumps.

use natives::library::{objects, stack};
use natives::table::{Table, natives};
use natives::threads;
use rustc_hash::{FxHashMap, FxHashSet};
use vm::{Array, Handle, KnownClass, KnownMethod, ObjRef, ReferenceArray, Result, Thread, allocate, classes};

use super::survey::{self, Detail, Surveyed, Wish};

const INFO: &str = "java/lang/management/ThreadInfo";
static INFO_CLASS: KnownClass = KnownClass::new(INFO);
static NEW_INFO: KnownMethod = KnownMethod::new(
    INFO,
    "<init>",
    "(Ljava/lang/Thread;ILjava/lang/Object;Ljava/lang/Thread;JJJJ[Ljava/lang/StackTraceElement;\
     [Ljava/lang/Object;[I[Ljava/lang/Object;)V",
);
/// The flags in a `ThreadInfo`'s state.
const SUSPENDED: i32 = 0x10_0000;
const IN_NATIVE: i32 = 0x40_0000;

pub(super) const NATIVES: Table = natives! {
    "sun/management/ThreadImpl" {
        "getThreadInfo1" => fill_infos,
        "dumpThreads0" => infos,
        "findMonitorDeadlockedThreads0" => |thread: &Thread| deadlocked(thread, false),
        "findDeadlockedThreads0" => |thread: &Thread| deadlocked(thread, true),
    }
    "jdk/internal/vm/ThreadSnapshot" {
        "create" => snapshot,
    }
};

fn handle_array<'a>(
    thread: &Thread,
    class: &KnownClass,
    handles: impl ExactSizeIterator<Item = &'a Handle>,
) -> Result<ReferenceArray> {
    ReferenceArray::collect(thread, class.loaded(), handles, |handle| Ok(handle.get()))
}

fn fill_infos(thread: &Thread, ids: Array<i64>, max_depth: i32, result: ReferenceArray) -> Result<()> {
    let infos = infos(thread, Some(ids), false, false, max_depth)?;
    (0..infos.len().min(result.len())).for_each(|index| result.set(thread, index, infos.get(index)));
    Ok(())
}

/// Of the threads with these ids, null for one that is not alive; or of all threads.
fn infos(
    thread: &Thread,
    ids: Option<Array<i64>>,
    monitors: bool,
    synchronizers: bool,
    max_depth: i32,
) -> Result<ReferenceArray> {
    let ids = ids.map(|ids| ids.as_slice().to_vec());
    let wanted: Option<FxHashSet<i64>> = ids.as_ref().map(|ids| ids.iter().copied().collect());
    let is_wanted =
        |object| !threads::is_virtual(object) && wanted.as_ref().is_none_or(|it| it.contains(&threads::ID.get(object)));
    let detail =
        Detail { max_depth: usize::try_from(max_depth).unwrap_or(usize::MAX), synchronizers, hidden_frames: true };
    thread.locals.scope(|| {
        let found = survey::take(thread, detail, is_wanted);
        let by_id: FxHashMap<i64, &Surveyed> = found.iter().map(|it| (it.id, it)).collect();
        let ids = ids.unwrap_or_else(|| found.iter().map(|it| it.id).collect());
        ReferenceArray::collect(thread, INFO_CLASS.load(thread)?, ids, |id| {
            by_id.get(&id).map(|surveyed| new_info(thread, surveyed, monitors)).transpose()
        })
    })
}

fn new_info(thread: &Thread, surveyed: &Surveyed, with_monitors: bool) -> Result<ObjRef> {
    let Surveyed { object, status, frames, obstacle, waits, .. } = surveyed;
    let is_shown = |monitor: &&(Handle, Option<usize>)| with_monitors && monitor.1.is_none_or(|it| it < frames.len());
    let (monitors, depths): (Vec<Handle>, Vec<i32>) = surveyed
        .monitors
        .iter()
        .filter(is_shown)
        .map(|&(monitor, depth)| (monitor, depth.map_or(-1, |it| it as i32)))
        .unzip();
    let trace = stack::elements(thread, frames)?;
    let monitors = handle_array(thread, &classes::OBJECT, monitors.iter())?;
    let depths = Array::<i32>::from_slice(thread, &depths)?;
    let synchronizers = handle_array(thread, &classes::OBJECT, surveyed.synchronizers.iter())?;
    let flags = if surveyed.is_in_c { IN_NATIVE } else { 0 } | if surveyed.is_suspended { SUSPENDED } else { 0 };
    let arguments = [
        vm::word(object.get()),
        (status | flags) as u64,
        vm::word(obstacle.as_ref().and_then(|obstacle| obstacle.object.get())),
        vm::word(obstacle.as_ref().and_then(|obstacle| obstacle.owner?.get())),
        waits.blocked_count,
        waits.blocked_millis.unwrap_or(u64::MAX),
        waits.waited_count,
        waits.waited_millis.unwrap_or(u64::MAX),
        trace.object().word(),
        monitors.object().word(),
        depths.object().word(),
        synchronizers.object().word(),
    ];
    NEW_INFO.construct(thread, &arguments)
}

fn deadlocked(thread: &Thread, with_synchronizers: bool) -> Result<Option<ReferenceArray>> {
    thread.locals.scope(|| {
        let all = survey::take(thread, Detail::default(), |it| !threads::is_virtual(it));
        let stuck = survey::deadlocks(&all, with_synchronizers).concat();
        (!stuck.is_empty())
            .then(|| handle_array(thread, &classes::THREAD, stuck.iter().map(|it| &it.object)))
            .transpose()
    })
}

fn snapshot(thread: &Thread, target: ObjRef) -> Result<Option<ObjRef>> {
    static SNAPSHOT: KnownClass = KnownClass::new("jdk/internal/vm/ThreadSnapshot");
    static LOCK: KnownClass = KnownClass::new("jdk/internal/vm/ThreadSnapshot$ThreadLock");
    thread.locals.scope(|| {
        let detail = Detail { max_depth: usize::MAX, ..Detail::default() };
        let surveyed = match threads::virtual_threads::has_continuation(target) {
            true => survey::take_virtual(thread, detail, target),
            false => survey::take(thread, detail, |object| object == target).pop().map(|it| (it, None)),
        };
        let Some((surveyed, carrier)) = surveyed else { return Ok(None) };
        let lock_class = LOCK.initialized(thread)?;
        let locks = ReferenceArray::collect(thread, lock_class, &surveyed.monitors, |(monitor, depth)| {
            let lock = allocate::instance(thread, lock_class)?;
            objects::fill(
                thread,
                lock,
                [("depth", depth.map_or(u64::MAX, |it| it as u64)), ("obj", vm::word(monitor.get()))],
            );
            Ok(Some(lock))
        })?;
        let trace = stack::elements(thread, &surveyed.frames)?;
        let snapshot = allocate::instance(thread, SNAPSHOT.initialized(thread)?)?;
        let (name, status) = (vm::word(threads::NAME.get(target)), surveyed.status as u64);
        objects::fill(thread, snapshot, [("name", name), ("threadStatus", status)]);
        objects::fill(thread, snapshot, [("carrierThread", vm::word(carrier.and_then(vm::Handle::get)))]);
        objects::fill(thread, snapshot, [("stackTrace", trace.object().word()), ("locks", locks.object().word())]);
        if let Some(obstacle) = surveyed.obstacle.filter(|_| surveyed.mounted.is_none()) {
            // The ordinals of the library's `BlockerLockType`.
            let kind = match obstacle.wish {
                Wish::Permit => 0,
                Wish::Lock => 1,
                Wish::Notification => 2,
            };
            objects::fill(
                thread,
                snapshot,
                [("blockerTypeOrdinal", kind), ("blockerObject", vm::word(obstacle.object.get()))],
            );
        }
        Ok(Some(snapshot))
    })
}
