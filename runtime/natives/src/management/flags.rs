//! The flags that libraries read through `HotSpotDiagnosticMXBean` to learn how objects and the heap are laid out.

use vm::{KnownClass, KnownMethod, ObjRef, ReferenceArray, Result, Thread, classes, string, vm};

use crate::launch::settings;
use crate::table::{Table, natives, nothing};

static ORIGIN: KnownClass = KnownClass::new("com/sun/management/VMOption$Origin");
static NEW_FLAG: KnownMethod = KnownMethod::new(
    "com/sun/management/internal/Flag",
    "<init>",
    "(Ljava/lang/String;Ljava/lang/Object;ZZLcom/sun/management/VMOption$Origin;)V",
);

pub(super) const NATIVES: Table = natives! {
    "com/sun/management/internal/Flag" {
        "initialize" => nothing,
        "getInternalFlagCount" => |_: &Thread| flags().len() as i32,
        "getAllFlagNames" => names,
        "getFlags" => describe,
    }
};

fn flags() -> Vec<(&'static str, String)> {
    let heap = vm().heap.settings();
    let switches = [
        ("UseCompressedOops", true),
        ("UseCompressedClassPointers", true),
        ("CompactStrings", true),
        ("UseG1GC", true),
        ("DisableExplicitGC", heap.disable_explicit_gc),
        ("ExplicitGCInvokesConcurrent", heap.explicit_gc_invokes_concurrent),
        ("VerifyAfterGC", heap.verify_after_gc),
    ];
    let numbers = [
        ("ObjectAlignmentInBytes", heap::OBJECT_ALIGNMENT),
        ("InitialHeapSize", heap.initial_heap),
        ("MaxHeapSize", heap.max_heap),
        ("GCCardSizeInBytes", heap.card_size),
        ("G1HeapRegionSize", heap.region_size),
        ("MaxGCPauseMillis", heap.max_pause_millis),
        ("MaxTenuringThreshold", heap.max_tenuring_threshold),
        ("ParallelGCThreads", heap.parallel_threads),
        ("ConcGCThreads", heap.concurrent_threads),
        ("ThreadStackSize", vm().options.stack_size >> 10),
    ];
    let switches = switches.map(|(name, value)| (name, value.to_string()));
    switches.into_iter().chain(numbers.map(|(name, value)| (name, value.to_string()))).collect()
}

fn names(thread: &Thread) -> Result<ReferenceArray> {
    ReferenceArray::collect(thread, classes::STRING.loaded(), flags(), |(name, _)| string::new(thread, name).map(Some))
}

/// Describes the named flags that exist, or all, and counts them.
fn describe(thread: &Thread, names: Option<ReferenceArray>, results: ReferenceArray) -> Result<i32> {
    let mut flags = flags();
    if let Some(names) = names {
        let names: Option<Vec<_>> = names.iter().map(|name| name.map(string::to_rust)).collect();
        let names = names.ok_or_else(|| thread.throw_null_pointer())?;
        flags.retain(|flag| names.iter().any(|name| name == flag.0));
    }
    flags.truncate(results.len());
    for (index, (name, value)) in flags.iter().enumerate() {
        results.set(thread, index, Some(new_flag(thread, name, value)?));
    }
    Ok(flags.len() as i32)
}

/// None can be written.
fn new_flag(thread: &Thread, name: &str, value: &str) -> Result<ObjRef> {
    let was_given = settings().vm_arguments.iter().any(|argument| argument.to_string_lossy().contains(name));
    let origins = ORIGIN.initialized(thread)?;
    let origin = origins.field_named(if was_given { "VM_CREATION" } else { "DEFAULT" }).expect("a field of every JDK");
    let (name, value) = (string::new(thread, name)?, string::new(thread, value)?);
    NEW_FLAG.construct(thread, &[name.word(), value.word(), 0, 0, origin.load(thread, origins.object())])
}
