//! The flags that tools and libraries read to learn how the VM is set up, and the manageable ones, which they may set.

mod bean;

use std::fmt;
use std::sync::atomic::Ordering::Relaxed;

use natives::state::{Extension, host, settings};
use natives::table::Table;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use vm::{compiled, vm};

use crate::options::Options;

pub(crate) struct Flags {
    options: Mutex<Options>,
    /// The flags that have been set since the start.
    origins: Mutex<FxHashMap<&'static str, Origin>>,
}

impl Flags {
    pub fn new(options: Options) -> Flags {
        Flags { options: Mutex::new(options), origins: Mutex::default() }
    }
}

impl Extension for Flags {
    fn natives(&self) -> &'static [Table] {
        &[bean::NATIVES]
    }
}

fn flags() -> &'static Flags {
    host().extension()
}

/// The options as they are now.
pub(crate) fn options() -> Options {
    flags().options.lock().clone()
}

#[derive(Clone, Copy)]
pub(crate) enum Origin {
    Default,
    CommandLine,
    Bean,
    Attach,
}

pub(crate) enum Value {
    Switch(bool),
    Number(usize),
    Text(String),
}

pub(crate) struct Flag {
    pub name: &'static str,
    pub value: Value,
    pub is_manageable: bool,
}

/// As it is written on a command line.
impl fmt::Display for Flag {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match &self.value {
            Value::Switch(is_on) => write!(out, "-XX:{}{}", if *is_on { '+' } else { '-' }, self.name),
            Value::Number(number) => write!(out, "-XX:{}={number}", self.name),
            Value::Text(text) => write!(out, "-XX:{}={text}", self.name),
        }
    }
}

/// The short options that set a flag.
const SYNONYMS: [(&str, &str); 3] = [("InitialHeapSize", "-Xms"), ("MaxHeapSize", "-Xmx"), ("ThreadStackSize", "-Xss")];

fn path_text(path: &Option<std::path::PathBuf>) -> Value {
    Value::Text(path.as_ref().map(|path| path.display().to_string()).unwrap_or_default())
}

fn fixed(tools: &Options) -> impl Iterator<Item = (&'static str, Value)> + use<> {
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
        ("OmitStackTraceInFastThrow", false),
        ("ExitOnOutOfMemoryError", options.exit_on_out_of_memory),
        ("CrashOnOutOfMemoryError", tools.crash_on_out_of_memory),
        ("DisableAttachMechanism", tools.disable_attach),
        ("UsePerfData", !tools.no_perf_data),
        ("AlwaysPreTouch", tools.always_pre_touch),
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
    let texts = [
        ("ErrorFile", path_text(&tools.error_file)),
        ("OnError", Value::Text(tools.on_error.join("\n"))),
        ("OnOutOfMemoryError", Value::Text(tools.on_out_of_memory.join("\n"))),
    ];
    let switches = switches.map(|(name, is_on)| (name, Value::Switch(is_on)));
    switches.into_iter().chain(numbers.map(|(name, number)| (name, Value::Number(number)))).chain(texts)
}

fn manageable(options: &Options) -> [(&'static str, Value); 8] {
    [
        ("HeapDumpOnOutOfMemoryError", Value::Switch(options.heap_dump_on_out_of_memory)),
        ("HeapDumpPath", path_text(&options.heap_dump_path)),
        ("HeapDumpGzipLevel", Value::Number(options.heap_dump_gzip_level.unwrap_or(0))),
        ("MinHeapFreeRatio", Value::Number(options.free_ratios().0)),
        ("MaxHeapFreeRatio", Value::Number(options.free_ratios().1)),
        ("PrintClassHistogram", Value::Switch(options.print_class_histogram)),
        ("PrintConcurrentLocks", Value::Switch(options.print_concurrent_locks)),
        ("ShowCodeDetailsInExceptionMessages", Value::Switch(vm().explain_null_pointers.load(Relaxed))),
    ]
}

pub(crate) fn all() -> Vec<Flag> {
    let options = options();
    let flag = |is_manageable| move |(name, value)| Flag { name, value, is_manageable };
    fixed(&options).map(flag(false)).chain(manageable(&options).map(flag(true))).collect()
}

pub(crate) fn find(name: &str) -> Option<Flag> {
    all().into_iter().find(|flag| flag.name == name)
}

/// Sets a flag to a value as it is typed, or says why not.
pub(crate) fn set(name: &str, text: &str, origin: Origin) -> Result<(), String> {
    let flag = find(name).ok_or_else(|| format!("flag {name} does not exist"))?;
    let switch = || match &*text.to_ascii_lowercase() {
        "1" | "true" => Ok(true),
        "0" | "false" => Ok(false),
        _ => Err("flag value must be a boolean (1/0 or true/false)".to_owned()),
    };
    let number = || text.parse().map(Some).map_err(|_| "flag value must be an unsigned integer".to_owned());
    let mut current = flags().options.lock();
    let mut options = current.clone();
    match name {
        "HeapDumpOnOutOfMemoryError" => options.heap_dump_on_out_of_memory = switch()?,
        "HeapDumpPath" => options.heap_dump_path = (!text.is_empty()).then(|| text.into()),
        "HeapDumpGzipLevel" => options.heap_dump_gzip_level = number()?,
        "MinHeapFreeRatio" => options.min_heap_free_ratio = number()?,
        "MaxHeapFreeRatio" => options.max_heap_free_ratio = number()?,
        "PrintClassHistogram" => options.print_class_histogram = switch()?,
        "PrintConcurrentLocks" => options.print_concurrent_locks = switch()?,
        "ShowCodeDetailsInExceptionMessages" => vm().explain_null_pointers.store(switch()?, Relaxed),
        _ => return Err(format!("flag '{name}' cannot be changed")),
    }
    options.check()?;
    apply_to_heap(&options);
    *current = options;
    flags().origins.lock().insert(flag.name, origin);
    Ok(())
}

pub(crate) fn apply_to_heap(options: &Options) {
    let (least, most) = options.free_ratios();
    vm().heap.set_free_ratios(least, most);
}

fn origin(name: &str) -> Origin {
    let was_given = settings().vm_arguments.iter().filter_map(|argument| argument.to_str()).any(|argument| {
        let flag = argument.strip_prefix("-XX:").and_then(|flag| flag.trim_start_matches(['+', '-']).split('=').next());
        flag == Some(name) || SYNONYMS.iter().any(|&(flag, option)| flag == name && argument.starts_with(option))
    });
    let at_start = if was_given { Origin::CommandLine } else { Origin::Default };
    flags().origins.lock().get(name).copied().unwrap_or(at_start)
}
