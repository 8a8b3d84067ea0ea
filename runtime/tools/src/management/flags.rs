//! The flags that libraries read through `HotSpotDiagnosticMXBean` to learn how the VM is set up.

use natives::library::objects;
use natives::state::settings;
use natives::table::{Table, natives, nothing};
use vm::{KnownClass, KnownMethod, ObjRef, ReferenceArray, Result, Thread, compiled, string, vm};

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

/// The short options that set a flag.
const SYNONYMS: [(&str, &str); 3] = [("InitialHeapSize", "-Xms"), ("MaxHeapSize", "-Xmx"), ("ThreadStackSize", "-Xss")];

/// Each flag's name and value.
pub(super) fn flags() -> Vec<(&'static str, String)> {
    let (heap, options) = (vm().heap.settings(), &vm().options);
    let direct_memory = settings().property("sun.nio.MaxDirectMemorySize").and_then(|it| it.to_str()?.parse().ok());
    let switches = [
        ("UseCompressedOops", true),
        ("UseCompressedClassPointers", true),
        ("CompactStrings", true),
        ("ClassUnloading", true),
        ("UseG1GC", true),
        ("UseSerialGC", false),
        ("UseParallelGC", false),
        ("UseZGC", false),
        ("UseShenandoahGC", false),
        ("HeapDumpOnOutOfMemoryError", false),
        ("OmitStackTraceInFastThrow", false),
        ("ExitOnOutOfMemoryError", options.exit_on_out_of_memory),
        ("ShowCodeDetailsInExceptionMessages", options.explain_null_pointers),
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
        ("ThreadStackSize", options.stack_size >> 10),
        ("MaxDirectMemorySize", direct_memory.unwrap_or(0)),
        (
            "MaxJavaStackTraceDepth",
            if options.max_trace_depth == i32::MAX as usize { 0 } else { options.max_trace_depth },
        ),
        ("ReservedCodeCacheSize", compiled::inspect(|_| ()).0.reserved_bytes),
    ];
    let switches = switches.map(|(name, value)| (name, value.to_string()));
    switches.into_iter().chain(numbers.map(|(name, value)| (name, value.to_string()))).collect()
}

fn names(thread: &Thread) -> Result<ReferenceArray> {
    objects::string_array(thread, flags().into_iter().map(|flag| flag.0))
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

fn was_given(name: &str) -> bool {
    settings().vm_arguments.iter().filter_map(|argument| argument.to_str()).any(|argument| {
        let flag = argument.strip_prefix("-XX:").and_then(|flag| flag.trim_start_matches(['+', '-']).split('=').next());
        flag == Some(name) || SYNONYMS.iter().any(|&(flag, option)| flag == name && argument.starts_with(option))
    })
}

/// None can be written.
fn new_flag(thread: &Thread, name: &str, value: &str) -> Result<ObjRef> {
    let origins = ORIGIN.initialized(thread)?;
    let origin =
        origins.field_named(if was_given(name) { "VM_CREATION" } else { "DEFAULT" }).expect("a field of every JDK");
    let (name, value) = (string::new(thread, name)?, string::new(thread, value)?);
    NEW_FLAG.construct(thread, &[name.word(), value.word(), 0, 0, origin.load(thread, origins.object())])
}
