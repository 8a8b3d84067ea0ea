//! What the memory beans tell their listeners: that a collection has run, and that a pool has passed a threshold.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

use heap::{PauseKind, PauseSummary, SpaceUsage, Usage};
use natives::reflect::boxing;
use natives::system::clocks;
use natives::table::{Table, natives};
use natives::threads;
use parking_lot::{Condvar, Mutex};
use vm::{
    Array, Exact, Handle, KnownClass, KnownMethod, ObjRef, ReferenceArray, Result, Thread, Type, classes, string, vm,
};

use super::memory::{Manager, Pool};

const COLLECTOR: &str = "com/sun/management/internal/GarbageCollectorExtImpl";
const SENSOR: &str = "sun/management/Sensor";
/// How often the pools are looked at between collections.
const PERIOD: Duration = Duration::from_millis(50);

pub(super) const NATIVES: Table = natives! {
    "sun/management/MemoryPoolImpl" {
        "setPoolUsageSensor" => |thread: &Thread, pool: ObjRef, sensor: ObjRef| watch(thread, pool, sensor, Watched::Usage),
        "setPoolCollectionSensor" => |thread: &Thread, pool: ObjRef, sensor: ObjRef| {
            watch(thread, pool, sensor, Watched::Survivors)
        },
        "setUsageThreshold0" => |_: &Thread, pool: ObjRef, (): (), bytes: u64| set_threshold(pool, Watched::Usage, bytes),
        "setCollectionThreshold0" => |_: &Thread, pool: ObjRef, (): (), bytes: u64| {
            set_threshold(pool, Watched::Survivors, bytes)
        },
    }
    "com/sun/management/internal/GarbageCollectorExtImpl" {
        "setNotificationEnabled" => listen,
    }
    "com/sun/management/internal/GcInfoBuilder" {
        "getNumGcExtAttributes" => |_: &Thread| 1_i32,
        "fillGcAttributeInfo" => describe_extra,
        "getLastGcInfo0" => last_info,
    }
};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Watched {
    /// It sounds once each time that the pool grows past the threshold.
    Usage,
    /// It sounds after each collection that leaves the pool above the threshold.
    Survivors,
}

#[derive(Clone, Copy)]
struct Alarm {
    pool: Pool,
    watched: Watched,
    sensor: Handle,
    /// Zero turns the alarm off.
    threshold: usize,
    is_sounding: bool,
}

#[derive(Default)]
pub(super) struct Listening {
    alarms: Mutex<Vec<Alarm>>,
    is_heard: [AtomicBool; Manager::ALL.len()],
    /// Whether the notification thread is.
    is_started: AtomicBool,
    /// The pauses that it has yet to see.
    pauses: Mutex<Vec<PauseSummary>>,
    news: Condvar,
}

fn listening() -> &'static Listening {
    &super::management().notifications
}

fn watch(thread: &Thread, pool: ObjRef, sensor: ObjRef, watched: Watched) -> Result<()> {
    let sensor = vm().heap.new_global(Some(sensor));
    listening().alarms.lock().push(Alarm { pool: Pool::of(pool), watched, sensor, threshold: 0, is_sounding: false });
    start_once(thread)
}

fn set_threshold(pool: ObjRef, watched: Watched, bytes: u64) {
    let pool = Pool::of(pool);
    for alarm in listening().alarms.lock().iter_mut().filter(|alarm| (alarm.pool, alarm.watched) == (pool, watched)) {
        alarm.threshold = bytes as usize;
    }
    listening().news.notify_one();
}

fn listen(thread: &Thread, _: ObjRef, collector: ObjRef, is_heard: bool) -> Result<()> {
    listening().is_heard[Manager::of(collector) as usize].store(is_heard, SeqCst);
    start_once(thread)
}

fn start_once(thread: &Thread) -> Result<()> {
    let is_started = &listening().is_started;
    if is_started.swap(true, SeqCst) {
        return Ok(());
    }
    threads::start_service(thread, "Notification Thread", notify).inspect_err(|_| is_started.store(false, SeqCst))?;
    vm().heap.observe_pauses(|pause| {
        listening().pauses.lock().push(*pause);
        listening().news.notify_one();
    });
    Ok(())
}

fn notify(thread: &Exact) {
    loop {
        let pauses = thread.blocking_exact(|| {
            let mut pauses = listening().pauses.lock();
            if pauses.is_empty() {
                listening().news.wait_for(&mut pauses, PERIOD);
            }
            std::mem::take(&mut *pauses)
        });
        let told = pauses.iter().try_for_each(|pause| tell_of_pause(thread, pause));
        if told.and_then(|()| check_alarms(thread, Watched::Usage, &vm().heap.usage())).is_err() {
            threads::describe_pending(thread);
        }
    }
}

fn tell_of_pause(thread: &Thread, pause: &PauseSummary) -> Result<()> {
    static NEW_BUILDER: KnownMethod =
        KnownMethod::new(COLLECTOR, "getGcInfoBuilder", "()Lcom/sun/management/internal/GcInfoBuilder;");
    static SEND: KnownMethod = KnownMethod::new(
        COLLECTOR,
        "createGCNotification",
        "(JLjava/lang/String;Ljava/lang/String;Ljava/lang/String;Lcom/sun/management/GcInfo;)V",
    );
    let (manager, action) = match pause.kind {
        PauseKind::Full => (Manager::Full, "end of major GC"),
        PauseKind::Remark | PauseKind::Cleanup => (Manager::Concurrent, "end of concurrent GC pause"),
        _ => (Manager::Young, "end of minor GC"),
    };
    check_alarms(thread, Watched::Survivors, &pause.after)?;
    if listening().is_heard[manager as usize].load(SeqCst) {
        let bean = manager.bean(thread)?;
        let builder = NEW_BUILDER.call_for_object(thread, &[bean.word()])?;
        let info = new_info(thread, builder, pause)?;
        let (name, action) = (string::new(thread, manager.name())?, string::new(thread, action)?);
        let cause = string::new(thread, pause.cause.map_or("No GC", heap::Cause::name))?;
        let now = clocks::current_time_millis() as u64;
        SEND.call(thread, &[bean.word(), now, name.word(), action.word(), cause.word(), info.word()])?;
    }
    Ok(())
}

fn check_alarms(thread: &Thread, watched: Watched, heap: &Usage) -> Result<()> {
    static TRIGGER: KnownMethod = KnownMethod::new(SENSOR, "trigger", "(ILjava/lang/management/MemoryUsage;)V");
    static CLEAR: KnownMethod = KnownMethod::new(SENSOR, "clear", "()V");
    let mut changes: Vec<(Alarm, SpaceUsage)> = Vec::new();
    for alarm in listening().alarms.lock().iter_mut().filter(|alarm| alarm.watched == watched) {
        let usage = alarm.pool.share(heap);
        let is_over = (1..=usage.used).contains(&alarm.threshold);
        if std::mem::replace(&mut alarm.is_sounding, is_over) != is_over || (is_over && watched == Watched::Survivors) {
            changes.push((*alarm, usage));
        }
    }
    for (Alarm { pool, sensor, is_sounding, .. }, usage) in changes {
        let usage = pool.describe(thread, usage)?;
        match is_sounding {
            true => TRIGGER.call(thread, &[vm::word(sensor.get()), 1, usage.word()])?,
            false => CLEAR.call(thread, &[vm::word(sensor.get())])?,
        };
    }
    Ok(())
}

/// A `GcInfo` has one attribute beyond the standard ones.
fn describe_extra(
    thread: &Thread,
    (): (),
    _collector: ObjRef,
    _count: i32,
    names: ReferenceArray,
    types: Array<u16>,
    descriptions: ReferenceArray,
) -> Result<()> {
    names.set(thread, 0, Some(string::new(thread, "GcThreadCount")?));
    types.set(thread, 0, Type::Int.letter().into());
    descriptions.set(thread, 0, Some(string::new(thread, "Number of GC threads")?));
    Ok(())
}

fn last_info(thread: &Thread, builder: ObjRef, collector: ObjRef) -> Result<Option<ObjRef>> {
    let last = Manager::of(collector).pauses(&vm().heap.statistics()).last;
    last.map(|pause| new_info(thread, Some(builder), &pause)).transpose()
}

fn new_info(thread: &Thread, builder: Option<ObjRef>, pause: &PauseSummary) -> Result<ObjRef> {
    static USAGE: KnownClass = KnownClass::new("java/lang/management/MemoryUsage");
    let usages = |heap: &Usage| {
        ReferenceArray::collect(thread, USAGE.load(thread)?, Pool::ALL, |it| {
            it.describe(thread, it.share(heap)).map(Some)
        })
    };
    let (before, after) = (usages(&pause.before)?.object(), usages(&pause.after)?.object());
    let workers = boxing::to_object(thread, Type::Int, vm().heap.settings().parallel_threads as u64)?;
    let extras = ReferenceArray::collect(thread, classes::OBJECT.loaded(), [workers], Ok)?.object();
    let [start, end] = [pause.start, pause.start + pause.duration].map(|time| time.as_millis() as u64);
    static NEW: KnownMethod = KnownMethod::new(
        "com/sun/management/GcInfo",
        "<init>",
        "(Lcom/sun/management/internal/GcInfoBuilder;JJJ[Ljava/lang/management/MemoryUsage;\
         [Ljava/lang/management/MemoryUsage;[Ljava/lang/Object;)V",
    );
    NEW.construct(thread, &[vm::word(builder), pause.number, start, end, before.word(), after.word(), extras.word()])
}
