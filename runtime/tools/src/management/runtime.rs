//! The beans for the runtime and for class loading, and what the others support.

use std::sync::atomic::Ordering::Relaxed;

use natives::library::objects;
use natives::system::clocks::current_time_millis;
use natives::table::{Table, natives};
use vm::{Class, KnownClass, Thread, compiled, string, vm};

pub(super) const NATIVES: Table = natives! {
    "sun/management/VMManagementImpl" {
        "getVersion0" => |thread: &Thread| string::new(thread, "4.0"),
        "initOptionalSupportFields" => declare_support,
        "getProcessId" => |_: &Thread| std::process::id() as i32,
        "getStartupTime" => start_time,
        "getUptime0" => uptime,
        "getTotalClassCount" => |_: &Thread| Class::defined_count(),
        "getUnloadedClassCount" => |_: &Thread| Class::unloaded_count(),
        "getVerboseClass" => |_: &Thread| vm().verbose_class.load(Relaxed),
        "getVerboseGC" => |_: &Thread| vm().heap.is_verbose(),
        "getTotalCompileTime" => |_: &Thread| compiled::compile_time().unwrap_or_default().as_millis() as u64,
    }
    "sun/management/ClassLoadingImpl" {
        "setVerboseClass" => |_: &Thread, is_on: bool| vm().verbose_class.store(is_on, Relaxed),
    }
};

fn declare_support(thread: &Thread) {
    static MANAGEMENT: KnownClass = KnownClass::new("sun/management/VMManagementImpl");
    let supported = [
        "compTimeMonitoringSupport",
        "threadContentionMonitoringSupport",
        "currentThreadCpuTimeSupport",
        "otherThreadCpuTimeSupport",
        "objectMonitorUsageSupport",
        "synchronizerUsageSupport",
        "threadAllocatedMemorySupport",
        "gcNotificationSupport",
        "remoteDiagnosticCommandsSupport",
    ];
    objects::fill_statics(thread, MANAGEMENT.loaded(), supported.map(|name| (name, 1)));
}

fn uptime(_: &Thread) -> i64 {
    vm().started.elapsed().as_millis() as i64
}

fn start_time(_: &Thread) -> i64 {
    *super::management().start_time.get_or_init(|| current_time_millis() - vm().started.elapsed().as_millis() as i64)
}
