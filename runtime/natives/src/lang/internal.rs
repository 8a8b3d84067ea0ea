//! The small classes through which the library asks what the VM can do.

use vm::{Class, ObjRef, ReferenceArray, Result, Thread, string, vm};

use crate::jni::platform_strings;
use crate::library::stack;
use crate::state::settings;
use crate::system::clocks;
use crate::table::{Table, natives, nothing, zero};

pub(super) const NATIVES: Table = natives! {
    "jdk/internal/misc/VM" {
        "initialize" => nothing,
        "getNanoTimeAdjustment" => nano_time_adjustment,
        "latestUserDefinedLoader0" => latest_user_defined_loader,
        "getRuntimeArguments" => vm_arguments,
    }
    "sun/management/VMManagementImpl" {
        "getVmArguments0" => vm_arguments,
    }
    // There is no archive of classes.
    "jdk/internal/misc/CDS" {
        "isDumpingClassList0" | "isDumpingArchive0" | "isSharingEnabled0" | "getCDSConfigStatus" => zero,
        "getRandomSeedForDumping" | "needsClassInitBarrier0" => zero,
        "initializeFromArchive" | "defineArchivedModules" | "logLambdaFormInvoker" => nothing,
    }
    "jdk/internal/misc/PreviewFeatures" {
        "isPreviewEnabled" => |_: &Thread| vm().options.preview,
    }
    "java/util/concurrent/atomic/AtomicLong" {
        "VMSupportsCS8" => |_: &Thread| true,
    }
    "jdk/internal/platform/CgroupMetrics" {
        "isUseContainerSupport" => |_: &Thread| true,
        "isContainerized0" => is_containerized,
    }
    "jdk/internal/vm/VMSupport" {
        "getVMTemporaryDirectory" => |thread: &Thread| string::new(thread, "/tmp"),
        "initAgentProperties" => |_: &Thread, properties: ObjRef| properties,
    }
    // The compiler's vectors have 128 bits.
    "jdk/internal/vm/vector/VectorSupport" {
        "registerNatives" => zero,
        "getMaxLaneCount" => |_: &Thread, element: ObjRef| 16 / vm::Class::of_mirror(element).value_type().bytes() as i32,
        "getCPUFeatures" => |thread: &Thread| string::new(thread, ""),
    }
};

/// The time in nanoseconds since `offset` seconds after the epoch, or -1 if that is too far away.
fn nano_time_adjustment(_: &Thread, offset: i64) -> i64 {
    let now = clocks::since_epoch();
    let (seconds, nanos) = (now.as_secs() as i64, i64::from(now.subsec_nanos()));
    seconds.checked_sub(offset).filter(|it| it.unsigned_abs() < 1 << 32).map_or(-1, |it| it * 1_000_000_000 + nanos)
}

fn latest_user_defined_loader(thread: &Thread) -> Option<ObjRef> {
    let is_library = |loader: ObjRef| {
        let class = Class::of(loader);
        let names =
            ["jdk/internal/loader/ClassLoaders$PlatformClassLoader", "jdk/internal/reflect/DelegatingClassLoader"];
        class.loader().is_boot() && names.iter().any(|name| class.name() == name)
    };
    let methods = thread.frames().map(|frame| frame.method).filter(|method| !stack::is_reflection_frame(method));
    methods.filter_map(|method| vm::fields::CLASS_LOADER.get(method.class().object())).find(|&it| !is_library(it))
}

fn vm_arguments(thread: &Thread) -> Result<ReferenceArray> {
    platform_strings(thread, settings().vm_arguments.iter().map(AsRef::as_ref))
}

/// Whether the process has less of the machine than there is.
fn is_containerized(_: &Thread) -> bool {
    // SAFETY: it only reads settings.
    let setting = |name| unsafe { libc::sysconf(name) } as usize;
    heap::container::processors() < setting(libc::_SC_NPROCESSORS_ONLN)
        || heap::container::memory_limit() < setting(libc::_SC_PHYS_PAGES) * setting(libc::_SC_PAGESIZE)
}
