//! What threads have used: processor time, memory, and time spent waiting.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use natives::state::host;
use natives::system::clocks;
use natives::table::{Table, natives};
use natives::threads;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use vm::{Array, SharedThread, Thread, ThreadStatus};

#[derive(Default)]
pub(super) struct Measuring {
    skips_processor_time: AtomicBool,
    skips_allocation: AtomicBool,
    contention: AtomicBool,
    allocated_by_the_dead: AtomicU64,
    highest_total_allocated: AtomicU64,
    /// By the VM's id of the thread. It is filled only while contention is measured.
    stopwatches: Mutex<FxHashMap<u64, Stopwatch>>,
}

fn measuring() -> &'static Measuring {
    &super::management().threads
}

pub(super) const NATIVES: Table = natives! {
    "sun/management/VMManagementImpl" {
        "isThreadCpuTimeEnabled" => |_: &Thread| !measuring().skips_processor_time.load(Relaxed),
        "isThreadAllocatedMemoryEnabled" => |_: &Thread| !measuring().skips_allocation.load(Relaxed),
        "isThreadContentionMonitoringEnabled" => |_: &Thread| measuring().contention.load(Relaxed),
        "getTotalThreadCount" => |_: &Thread| host().census.now().started,
        "getLiveThreadCount" => |_: &Thread| host().census.now().live as i32,
        "getPeakThreadCount" => |_: &Thread| host().census.now().peak as i32,
        "getDaemonThreadCount" => |_: &Thread| host().census.now().daemons as i32,
    }
    "sun/management/ThreadImpl" {
        "setThreadCpuTimeEnabled0" => |_: &Thread, is_on: bool| {
            measuring().skips_processor_time.store(!is_on, Relaxed)
        },
        "setThreadAllocatedMemoryEnabled0" => |_: &Thread, is_on: bool| {
            measuring().skips_allocation.store(!is_on, Relaxed)
        },
        "setThreadContentionMonitoringEnabled0" => |_: &Thread, is_on: bool| {
            measuring().contention.store(is_on, Relaxed)
        },
        "resetContentionTimes0" => |_: &Thread| measuring().stopwatches.lock().clear(),
        "resetPeakThreadCount0" => |_: &Thread| host().census.reset_peak(),
        "getThreadTotalCpuTime0" => |thread: &Thread, id: i64| measure(thread, id, total_time),
        "getThreadUserCpuTime0" => |thread: &Thread, id: i64| measure(thread, id, user_time),
        "getThreadAllocatedMemory0" => |thread: &Thread, id: i64| measure(thread, id, allocated),
        "getThreadTotalCpuTime1" => |_: &Thread, ids: Array<i64>, out: Array<i64>| measure_each(ids, out, total_time),
        "getThreadUserCpuTime1" => |_: &Thread, ids: Array<i64>, out: Array<i64>| measure_each(ids, out, user_time),
        "getThreadAllocatedMemory1" => |_: &Thread, ids: Array<i64>, out: Array<i64>| measure_each(ids, out, allocated),
        "getTotalThreadAllocatedMemory" => total_allocated,
    }
};

type Measure = fn(&SharedThread) -> Option<i64>;

/// The platform threads by their Java ids.
fn by_id() -> impl Iterator<Item = (i64, Arc<SharedThread>)> {
    let live = SharedThread::all().into_iter().filter_map(|thread| Some((threads::live_object(&thread)?, thread)));
    live.filter(|&(object, _)| !threads::is_virtual(object)).map(|(object, thread)| (threads::ID.get(object), thread))
}

/// The id zero stands for the caller.
fn measure(caller: &Thread, id: i64, measure: Measure) -> i64 {
    let thread = if id == 0 { Some(caller.shared.clone()) } else { by_id().find(|it| it.0 == id).map(|it| it.1) };
    thread.and_then(|thread| measure(&thread)).unwrap_or(-1)
}

fn measure_each(ids: Array<i64>, results: Array<i64>, measure: Measure) {
    let threads: FxHashMap<_, _> = by_id().collect();
    // SAFETY: the library passes two arrays.
    for (id, result) in ids.as_slice().iter().zip(unsafe { results.as_mut_slice() }) {
        *result = threads.get(id).and_then(|thread| measure(thread)).unwrap_or(-1);
    }
}

pub(super) fn total_time(thread: &SharedThread) -> Option<i64> {
    clocks::of_thread(thread, clocks::SCHEDULED)
}

/// The kernel counts this in ticks, so it can run ahead of the exact total.
fn user_time(thread: &SharedThread) -> Option<i64> {
    clocks::of_thread(thread, clocks::IN_USER_MODE).min(total_time(thread))
}

fn allocated(thread: &SharedThread) -> Option<i64> {
    thread.allocated_bytes().map(|bytes| bytes as i64)
}

fn total_allocated(_: &Thread) -> u64 {
    let dead = measuring().allocated_by_the_dead.load(Relaxed);
    let living =
        SharedThread::all().into_iter().filter(|it| it.object().is_some()).filter_map(|it| it.allocated_bytes());
    let total = dead + living.sum::<u64>();
    // A thread that ends meanwhile is missed, and the total must never fall.
    measuring().highest_total_allocated.fetch_max(total, Relaxed).max(total)
}

/// How often and how long a thread has been blocked, and has waited. The times are known only while measured.
pub(super) struct Waits {
    pub blocked_count: u64,
    pub blocked_millis: Option<u64>,
    pub waited_count: u64,
    pub waited_millis: Option<u64>,
}

#[derive(Clone, Copy, Default)]
struct Stopwatch {
    blocked: Duration,
    waited: Duration,
    since: Option<(ThreadStatus, Instant)>,
}

impl Stopwatch {
    fn change_to(&mut self, status: ThreadStatus) {
        match self.since.replace((status, Instant::now())) {
            None | Some((ThreadStatus::Runnable, _)) => {}
            Some((ThreadStatus::Blocked, since)) => self.blocked += since.elapsed(),
            Some((_, since)) => self.waited += since.elapsed(),
        }
    }
}

pub(super) fn waits(thread: &SharedThread) -> Waits {
    let mut watch = measuring().stopwatches.lock().get(&thread.id).copied().unwrap_or_default();
    watch.change_to(ThreadStatus::Runnable);
    let millis = |time: Duration| measuring().contention.load(Relaxed).then_some(time.as_millis() as u64);
    Waits {
        blocked_count: thread.contention.blocked.load(Relaxed),
        blocked_millis: millis(watch.blocked),
        waited_count: thread.contention.waited.load(Relaxed),
        waited_millis: millis(watch.waited),
    }
}

impl Measuring {
    pub fn note_status(&self, thread: &SharedThread, status: ThreadStatus) {
        if matches!(status, ThreadStatus::Sleeping | ThreadStatus::Parked | ThreadStatus::TimedParked) {
            thread.contention.waited.fetch_add(1, Relaxed);
        }
        if self.contention.load(Relaxed) {
            self.stopwatches.lock().entry(thread.id).or_default().change_to(status);
        }
    }

    pub fn note_end(&self, thread: &Thread) {
        self.allocated_by_the_dead.fetch_add(thread.mutator.allocated_bytes(), Relaxed);
        self.stopwatches.lock().remove(&thread.shared.id);
    }
}
