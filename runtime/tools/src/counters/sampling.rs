//! The VM's own counters, under the names that the tools know from HotSpot and G1.

use std::time::Duration;

use heap::{Cause, SpaceUsage};
use natives::state::{host, jdk, settings};
use natives::system::clocks;
use vm::{Class, SafepointTotals, Thread, compiled, vm};

use super::memory::{Memory, Shape};
use super::{TICKS_PER_SECOND, counters, file, memory};
use crate::flags;

/// How long the VM lives before it makes the file, and the time between samples.
const FIRST_SAMPLE: Duration = Duration::from_millis(200);
const INTERVAL: Duration = Duration::from_millis(100);
const MAX_TEXT_BYTES: usize = 1024;
const CAUSE_BYTES: usize = 80;

const CONSTANT: u8 = 1;
const VARIABLE: u8 = 3;

#[derive(Clone, Copy)]
enum Units {
    None = 1,
    Bytes,
    Ticks,
    Events,
    Text,
    Hertz,
}

impl Memory {
    fn number(&mut self, name: &str, units: Units, value: u64) {
        self.set(name, Shape { length: None, variability: VARIABLE, units: units as u8 }, &value.to_ne_bytes());
    }

    fn bytes(&mut self, name: &str, bytes: usize) {
        self.number(name, Units::Bytes, bytes as u64);
    }

    fn time(&mut self, name: &str, time: Duration) {
        self.number(name, Units::Ticks, time.as_nanos() as u64);
    }

    fn constant(&mut self, name: &str, text: &str) {
        let length = Some(text.len().min(MAX_TEXT_BYTES) + 1);
        self.set(name, Shape { length, variability: CONSTANT, units: Units::Text as u8 }, text.as_bytes());
    }

    fn cause(&mut self, name: &str, cause: Option<Cause>) {
        let shape = Shape { length: Some(CAUSE_BYTES), variability: VARIABLE, units: Units::Text as u8 };
        self.set(name, shape, cause.map_or("No GC", Cause::name).as_bytes());
    }
}

/// Brings the shared counters up to date. It gives the time until it should be called again, if ever.
pub fn sample(thread: &Thread) -> Option<Duration> {
    if !counters().may_be_shared {
        return None;
    }
    if let Some(left) = FIRST_SAMPLE.checked_sub(vm().started.elapsed()) {
        return Some(left);
    }
    update();
    // As in HotSpot, a VM that cannot make the file runs without it, and `jps` does not list it.
    let share = || thread.blocking(|| file::create(|file| memory().move_to(file)).is_ok());
    counters().is_shared.get_or_init(share).then_some(INTERVAL)
}

/// A property as the launcher set it.
pub(crate) fn property(name: &str) -> String {
    settings().property(name).unwrap_or_default().to_string_lossy().into()
}

pub(crate) fn vm_arguments() -> String {
    settings().vm_arguments.iter().map(|argument| argument.to_string_lossy()).collect::<Vec<_>>().join(" ")
}

fn describe(memory: &mut Memory) {
    let (heap, start) = (vm().heap.settings(), clocks::since_epoch().saturating_sub(vm().started.elapsed()));
    memory.number("sun.os.hrt.frequency", Units::Hertz, TICKS_PER_SECOND as u64);
    memory.number("sun.rt.createVmBeginTime", Units::None, start.as_millis() as u64);
    memory.constant("sun.rt.javaCommand", &property("sun.java.command"));
    memory.constant("java.rt.vmArgs", &vm_arguments());
    memory.constant("java.rt.vmFlags", "");
    // The first of these bits says whether tools may attach.
    memory.constant("sun.rt.jvmCapabilities", &format!("{:0<64}", u8::from(!flags::options().disable_attach)));
    memory.constant("java.property.java.class.path", &property("java.class.path"));
    memory.constant("java.property.java.version", &jdk().version.feature().to_string());
    memory.constant("java.property.java.vm.name", "minijvm 64-Bit VM");
    memory.constant("java.property.java.vm.version", env!("CARGO_PKG_VERSION"));
    memory.number("sun.gc.policy.maxTenuringThreshold", Units::None, heap.max_tenuring_threshold as u64);
    // The regions go to whichever generation needs them. As with G1, the first survivor space is never used.
    for (part, most) in [("0", heap.max_heap), ("0.space.0", heap.max_heap), ("0.space.1", 0)] {
        memory.bytes(&format!("sun.gc.generation.{part}.maxCapacity"), most);
    }
    for part in ["0.space.2", "1", "1.space.0"] {
        memory.bytes(&format!("sun.gc.generation.{part}.maxCapacity"), heap.max_heap);
    }
    for name in ["generation.0.minCapacity", "generation.1.minCapacity", "metaspace.minCapacity"] {
        memory.bytes(&format!("sun.gc.{name}"), 0);
    }
    if let Some(most) = vm().options.max_class_bytes {
        memory.bytes("sun.gc.metaspace.maxCapacity", most);
    }
    // No class comes from an archive.
    for name in ["java.cls.sharedLoadedClasses", "java.cls.sharedUnloadedClasses"] {
        memory.number(name, Units::Events, 0);
    }
    memory.bytes("sun.cls.sharedLoadedBytes", 0);
}

pub(super) fn update() {
    let (usage, statistics, threads) = (vm().heap.usage(), vm().heap.statistics(), host().census.now());
    let (class_bytes, safepoints, memory) = (Class::total_footprint(), SafepointTotals::now(), &mut *memory());
    counters().is_described.get_or_init(|| describe(memory));
    memory.time("sun.os.hrt.ticks", vm().started.elapsed());

    let spaces = [
        ("generation.0.space.0", usage.eden),
        ("generation.0.space.1", SpaceUsage::default()),
        ("generation.0.space.2", usage.survivor),
        ("generation.1.space.0", usage.old),
        ("metaspace", SpaceUsage { used: class_bytes, committed: class_bytes }),
    ];
    for (space, SpaceUsage { used, committed }) in spaces {
        memory.bytes(&format!("sun.gc.{space}.used"), used);
        memory.bytes(&format!("sun.gc.{space}.capacity"), committed);
    }
    memory.bytes("sun.gc.generation.0.capacity", usage.eden.committed + usage.survivor.committed);
    memory.bytes("sun.gc.generation.1.capacity", usage.old.committed);
    let collectors = [statistics.young, statistics.full, statistics.concurrent];
    for (number, pauses) in collectors.iter().enumerate() {
        memory.number(&format!("sun.gc.collector.{number}.invocations"), Units::Events, pauses.count);
        memory.time(&format!("sun.gc.collector.{number}.time"), pauses.time);
    }
    let last = collectors.iter().filter_map(|pauses| pauses.last).max_by_key(|pause| pause.start);
    memory.cause("sun.gc.lastCause", last.and_then(|pause| pause.cause));
    // No sample is taken during a pause.
    memory.cause("sun.gc.cause", None);

    memory.bytes("sun.cls.loadedBytes", class_bytes);
    memory.time("java.ci.totalTime", compiled::compile_time().unwrap_or_default());
    memory.time("sun.rt.safepointSyncTime", safepoints.wait);
    let counts = [
        ("java.cls.loadedClasses", Class::defined_count()),
        ("java.cls.unloadedClasses", Class::unloaded_count()),
        ("sun.ci.totalCompiles", compiled::installed_count()),
        ("sun.rt.safepoints", safepoints.count),
        ("java.threads.started", threads.started),
        ("java.threads.live", threads.live as u64),
        ("java.threads.livePeak", threads.peak as u64),
        ("java.threads.daemon", threads.daemons as u64),
    ];
    counts.into_iter().for_each(|(name, count)| memory.number(name, Units::Events, count));
}
