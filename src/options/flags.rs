//! The `-XX:` part of the option table.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use super::table::{Group, set_stack_size};
use super::values::{self, split_assignment, strip_prefix};
use super::{Config, Result};

pub struct Flag {
    pub name: &'static str,
    pub group: Group,
    pub place: Place,
    pub help: &'static str,
    /// Shown by `--help`.
    pub common: bool,
}

/// Where in the [`Config`] a flag's value lives.
#[derive(Clone, Copy)]
pub enum Place {
    /// `-XX:+Name` and `-XX:-Name`.
    Switch(fn(&mut Config) -> &mut bool),
    /// A switch that is on while the field is false.
    Inverse(fn(&mut Config) -> &mut bool),
    /// With a word that stands for the value in help texts.
    Number(&'static str, fn(&mut Config) -> &mut Option<usize>),
    /// A count that a negative number leaves to the VM.
    Count(fn(&mut Config) -> &mut Option<usize>),
    Percentage(fn(&mut Config) -> &mut Option<f64>),
    /// A file to write.
    File(fn(&mut Config) -> &mut Option<PathBuf>),
    Folder(fn(&mut Config) -> &mut Option<PathBuf>),
    /// A file, or nothing for none.
    Input(fn(&mut Config) -> &mut Option<PathBuf>),
    /// `Class::method`, or a sign for all methods or none.
    Pattern(fn(&mut Config) -> &mut Option<String>),
    /// Text that may be given again and again, with a word that stands for it.
    List(&'static str, fn(&mut Config) -> &mut Vec<String>),
    /// A number with a setter and a getter of its own.
    Custom(&'static str, fn(&mut Config, usize) -> Result, fn(&Config) -> Option<usize>),
}

use Group::{Checking, Compiler, Information, Memory, Operating, Programs, Reports};
use Place::{Count, Custom, File, Folder, Input, Inverse, List, Number, Pattern, Percentage, Switch};

const fn flag(group: Group, name: &'static str, place: Place, help: &'static str) -> Flag {
    Flag { name, group, place, help, common: false }
}

const fn common(group: Group, name: &'static str, place: Place, help: &'static str) -> Flag {
    Flag { name, group, place, help, common: true }
}

#[rustfmt::skip]
pub static FLAGS: &[Flag] = &[
    flag(Programs, "ActiveProcessorCount", Count(|c| &mut c.processors), "Act as if there were N processors"),
    flag(Programs, "MaxJavaStackTraceDepth", Custom("N", set_trace_depth, |c| Some(c.vm.max_trace_depth)),
        "The most frames in a stack trace (default 1024; 0 is all)"),
    flag(Programs, "EnableDynamicAgentLoading", Inverse(|c| &mut c.refuses_dynamic_agents),
        "Refuse to load agents into the running VM"),
    flag(Programs, "ShowHiddenFrames", Switch(|c| &mut c.vm.show_hidden_frames),
        "Show the frames of lambdas and method handles in stack traces"),
    flag(Programs, "ShowCodeDetailsInExceptionMessages", Switch(|c| &mut c.vm.explain_null_pointers),
        "Do not say what was null in a NullPointerException"),

    common(Memory, "GCCardSizeInBytes", Number("N", |c| &mut c.vm.heap.card_size),
        "Card size: 128, 256, 512 (default) or 1024"),
    common(Memory, "MaxGCPauseMillis", Number("N", |c| &mut c.vm.heap.max_pause_millis),
        "The pause time to aim for (default 200)"),
    flag(Memory, "MaxHeapSize", Number("SIZE", |c| &mut c.vm.heap.max_heap), "The same as -Xmx"),
    flag(Memory, "InitialHeapSize", Number("SIZE", |c| &mut c.vm.heap.initial_heap), "The same as -Xms"),
    flag(Memory, "MaxNewSize", Number("SIZE", |c| &mut c.vm.heap.young_size), "The same as -Xmn"),
    flag(Memory, "ThreadStackSize",
        Custom("N", |c, kb| set_stack_size(c, kb.saturating_mul(1024)), |c| Some(c.vm.stack_size / 1024)),
        "The same as -Xss, in kilobytes"),
    flag(Memory, "MaxRAMPercentage", Percentage(|c| &mut c.memory_share.percent),
        "Without -Xmx, the heap's share of the machine's or container's memory (default 25)"),
    flag(Memory, "MaxRAM", Number("SIZE", |c| &mut c.memory_share.memory), "Take that share of this much memory instead"),
    flag(Memory, "MaxDirectMemorySize", Number("SIZE", |c| &mut c.max_direct_memory),
        "The limit on direct buffers (default: the largest heap size)"),
    flag(Memory, "MaxMetaspaceSize", Custom("SIZE", set_class_limit, |c| c.vm.max_class_bytes),
        "The limit on memory for classes (default: none)"),
    flag(Memory, "G1HeapRegionSize", Number("SIZE", |c| &mut c.vm.heap.region_size),
        "Region size: a power of two from 1m to 32m"),
    flag(Memory, "ParallelGCThreads", Number("N", |c| &mut c.vm.heap.parallel_threads),
        "Threads that work during a pause"),
    flag(Memory, "ConcGCThreads", Number("N", |c| &mut c.vm.heap.concurrent_threads),
        "Threads that mark while the program runs"),
    flag(Memory, "G1ConcRefinementThreads", Number("N", |c| &mut c.vm.heap.refinement_threads),
        "Threads that refine dirty cards; 0 leaves them all to the pauses"),
    flag(Memory, "InitiatingHeapOccupancyPercent", Number("N", |c| &mut c.vm.heap.initiating_occupancy_percent),
        "Start marking when old objects fill this share of the heap"),
    flag(Memory, "MaxTenuringThreshold", Number("N", |c| &mut c.vm.heap.max_tenuring_threshold),
        "The most collections that an object survives before it is promoted"),
    flag(Memory, "DisableExplicitGC", Switch(|c| &mut c.vm.heap.disable_explicit_gc), "Ignore System.gc()"),
    flag(Memory, "ExplicitGCInvokesConcurrent", Switch(|c| &mut c.vm.heap.explicit_gc_invokes_concurrent),
        "Answer System.gc() with a marking cycle, not a full collection"),
    flag(Memory, "ExitOnOutOfMemoryError", Switch(|c| &mut c.vm.exit_on_out_of_memory),
        "Exit with status 3 when the heap or the room for classes is full, or an array is too long"),
    flag(Memory, "AlwaysPreTouch", Switch(|c| &mut c.tools.always_pre_touch), "Fault in the initial heap at the start"),
    flag(Memory, "MinHeapFreeRatio", Number("N", |c| &mut c.tools.min_heap_free_ratio),
        "Give no memory back that would leave less than this share of the heap free (default 0)"),
    flag(Memory, "MaxHeapFreeRatio", Number("N", |c| &mut c.tools.max_heap_free_ratio),
        "After a collection, shrink the heap until at most this share is free (default 100)"),
    flag(Memory, "AutoBoxCacheMax", Number("N", |c| &mut c.box_cache_max),
        "The largest int that Integer.valueOf caches (default 127)"),

    common(Compiler, "PrintCompilation", Switch(|c| &mut c.jit.print_compilation), "Print a line for each compilation"),
    flag(Compiler, "PrintInlining", Switch(|c| &mut c.jit.print_inlining), "Print each decision on inlining"),
    flag(Compiler, "PrintIR", Pattern(|c| &mut c.jit.print_ir), "Print the optimized graph of the matching methods"),
    flag(Compiler, "PrintAssembly", Pattern(|c| &mut c.jit.print_assembly), "Print their machine code"),
    flag(Compiler, "DumpPerfMap", Switch(|c| &mut c.jit.perf_map), "Name compiled methods for perf, in /tmp/perf-PID.map"),
    flag(Compiler, "CompileThreshold", Custom("N", set_threshold, |c| c.jit.threshold.map(|calls| calls as usize)),
        "How many calls make a method hot"),
    flag(Compiler, "CompileCommand", List("WHAT,Class::method", |c| &mut c.compile_commands.lines),
        "exclude, compileonly, dontinline or inline the matching methods; quiet stops the echo"),
    flag(Compiler, "CompileCommandFile", Input(|c| &mut c.compile_commands.file), "Read such commands, one to a line"),
    flag(Compiler, "CompileOnly", List("Class::method,...", |c| &mut c.compile_commands.only),
        "Compile no other methods"),
    flag(Compiler, "CICompilerCount", Number("N", |c| &mut c.jit.threads), "Threads that compile"),
    flag(Compiler, "BackgroundCompilation", Switch(|c| &mut c.jit.background), "Make a thread wait for its compilations"),
    flag(Compiler, "ReservedCodeCacheSize", Custom("SIZE", set_code_cache_size, |c| Some(c.jit.reserved_bytes)),
        "The most room for compiled code (default 240m)"),
    flag(Compiler, "SuppressZeros", Switch(|c| &mut c.vm.transforms.suppress_zeros),
        "Keep the zero tokens of metadata streams"),
    flag(Compiler, "PairInts", Switch(|c| &mut c.vm.transforms.pair_ints),
        "Do not pair the short tokens of metadata streams"),

    flag(Group::Cache, "UseCache", Inverse(|c| &mut c.cache.is_off), "The same as -Xshare:off"),
    flag(Group::Cache, "CacheDirectory", Folder(|c| &mut c.cache.folder),
        "Its folder (default $XDG_CACHE_HOME/minijvm/runs, or ~/.cache/minijvm/runs)"),
    flag(Group::Cache, "CacheReadOnly", Switch(|c| &mut c.cache.is_read_only), "Use it, and add nothing to it"),
    flag(Group::Cache, "CacheLimit", Number("SIZE", |c| &mut c.cache.limit), "The most that it may take on disk (default 512m)"),
    flag(Group::Cache, "CacheSettleMillis", Number("N", |c| &mut c.cache.settle_millis),
        "When a run replaces the code that rests on other runs' profiles (default 10000)"),

    flag(Reports, "PrintGC", Switch(|c| &mut c.old_style_log.pauses), "The same as -Xlog:gc"),
    flag(Reports, "PrintGCDetails", Switch(|c| &mut c.old_style_log.details),
        "The same as -Xlog:gc*, to the file of -Xloggc if there is one"),
    common(Reports, "PrintCodeCache", Switch(|c| &mut c.reports.print_code_cache),
        "At exit, print the sizes of code and metadata"),
    common(Reports, "CodeCacheReport", File(|c| &mut c.reports.code_cache), "Write them to FILE.json or FILE.html"),
    flag(Reports, "CodeCacheFilter", Pattern(|c| &mut c.reports.method_filter), "Cover only the matching methods in them"),
    flag(Reports, "PauseReport", File(|c| &mut c.reports.pauses), "At exit, write every pause to FILE as JSON"),

    flag(Operating, "DisableAttachMechanism", Switch(|c| &mut c.tools.disable_attach), "Let no tool attach"),
    flag(Operating, "StartAttachListener", Switch(|c| &mut c.tools.start_attach_listener),
        "Listen for tools from the start, not from their first signal"),
    flag(Operating, "UsePerfData", Inverse(|c| &mut c.tools.no_perf_data), "Keep no counters for jps and jstat"),
    flag(Operating, "PerfDisableSharedMem", Switch(|c| &mut c.tools.perf_disable_shared_memory),
        "Keep them, but make no file of them"),
    flag(Operating, "PrintConcurrentLocks", Switch(|c| &mut c.tools.print_concurrent_locks),
        "On SIGQUIT, also show the locks of java.util.concurrent"),
    flag(Operating, "PrintClassHistogram", Switch(|c| &mut c.tools.print_class_histogram),
        "On SIGQUIT, also count the objects of each class"),
    flag(Operating, "HeapDumpOnOutOfMemoryError", Switch(|c| &mut c.tools.heap_dump_on_out_of_memory),
        "Dump the heap at the first OutOfMemoryError"),
    flag(Operating, "HeapDumpPath", Input(|c| &mut c.tools.heap_dump_path),
        "That dump's file or folder (default java_pidPID.hprof)"),
    flag(Operating, "HeapDumpGzipLevel", Number("N", |c| &mut c.tools.heap_dump_gzip_level),
        "Compress that dump, at a level from 1 to 9"),
    flag(Operating, "OnOutOfMemoryError", List("COMMANDS", |c| &mut c.tools.on_out_of_memory),
        "Then run these, with ; between them and %p for the process's id"),
    flag(Operating, "CrashOnOutOfMemoryError", Switch(|c| &mut c.tools.crash_on_out_of_memory),
        "Then write a crash report, and abort"),
    flag(Operating, "ErrorFile", Input(|c| &mut c.tools.error_file), "Save a crash report in this file too; %p is the process's id"),
    flag(Operating, "OnError", List("COMMANDS", |c| &mut c.tools.on_error), "Run these after a crash report"),

    flag(Checking, "VerifyAfterGC", Switch(|c| &mut c.vm.heap.verify_after_gc),
        "Check every reference, card and remembered set after each collection"),
    flag(Checking, "StressGCEvery", Number("SIZE", |c| &mut c.vm.heap.stress_every),
        "Collect whenever this much has been allocated"),
    flag(Checking, "StressGCAtTransitions", Switch(|c| &mut c.vm.collect_at_transitions),
        "Move the young objects whenever a thread waits or calls C"),
    flag(Checking, "UseStandIns", Switch(|c| &mut c.vm.use_stand_ins),
        "Run the library's bytecode in place of kernels, intrinsics and link shortcuts"),
    flag(Checking, "InjectEvacuationFailureEvery", Number("N", |c| &mut c.vm.heap.evacuation_failure_every),
        "Fail to copy one object in N"),
    flag(Checking, "DeoptimizeALot", Switch(|c| &mut c.jit.deoptimize_a_lot), "Deoptimize compiled frames again and again"),
    flag(Checking, "TightenCode", Switch(|c| &mut c.jit.tighten_code),
        "Leave out the rewrites of machine code that only make it smaller"),
    flag(Checking, "CompiledPostBarrier", Switch(|c| &mut c.jit.post_barrier),
        "Leave the card mark out of compiled code, to show that VerifyAfterGC notices"),
    flag(Checking, "ProtectFreeBlocks", Switch(|c| &mut c.vm.heap.protect_free_blocks),
        "Make free memory unreadable, so that a stale pointer faults"),

    flag(Information, "PrintFlagsFinal", Switch(|c| &mut c.print_flags), "Print the value of every flag, then go on"),
    flag(Information, "DisplayVMOutputToStderr", Switch(|c| &mut c.vm.prints_to_standard_error),
        "Send what flags print, but not logs, to standard error"),
    flag(Information, "IgnoreUnrecognizedVMOptions", Switch(|c| &mut c.ignore_unrecognized),
        "Pass over unknown options"),
    flag(Information, "PrintWarnings", Inverse(|c| &mut c.hide_warnings), "Do not warn of HotSpot's options"),
];

fn set_trace_depth(config: &mut Config, frames: usize) -> Result {
    config.vm.max_trace_depth = if frames == 0 { i32::MAX as usize } else { frames };
    Ok(())
}

/// HotSpot writes "no limit" as the largest number, which some releases round down a little.
fn set_class_limit(config: &mut Config, bytes: usize) -> Result {
    config.vm.max_class_bytes = Some(bytes).filter(|&bytes| bytes <= isize::MAX as usize);
    Ok(())
}

fn set_threshold(config: &mut Config, calls: usize) -> Result {
    config.jit.threshold = Some(calls.try_into().map_err(|_| "the value is too large")?);
    Ok(())
}

/// Calls within the cache have 32-bit displacements.
fn set_code_cache_size(config: &mut Config, bytes: usize) -> Result {
    if !((64 << 10)..=(2 << 30)).contains(&bytes) {
        return Err("the size must be from 64k to 2g".into());
    }
    config.jit.reserved_bytes = bytes;
    Ok(())
}

/// The name in what follows `-XX:`, the sign before it and the value after it. `:=` is an old spelling of `=`.
pub fn split(setting: &OsStr) -> (&OsStr, Option<bool>, Option<&OsStr>) {
    let signed = [("+", true), ("-", false)].iter().find_map(|&(sign, on)| Some((strip_prefix(setting, sign)?, on)));
    let (name, value) = split_assignment(signed.map_or(setting, |(rest, _)| rest));
    let name = name.as_bytes().strip_suffix(b":").filter(|_| value.is_some()).map_or(name, OsStr::from_bytes);
    (name, signed.map(|(_, on)| on), value)
}

pub fn find(name: &OsStr) -> Option<&'static Flag> {
    FLAGS.iter().find(|flag| name == flag.name)
}

impl Flag {
    pub fn set(&self, config: &mut Config, sign: Option<bool>, value: Option<&OsStr>) -> Result {
        match (self.place, sign, value) {
            (Switch(place), Some(on), None) => *place(config) = on,
            (Inverse(place), Some(on), None) => *place(config) = !on,
            (Switch(_) | Inverse(_), ..) => return Err(format!("write -XX:+{0} or -XX:-{0}", self.name)),
            (Number(_, place), None, Some(value)) => *place(config) = Some(values::number(value)?),
            (Count(place), None, Some(value)) => *place(config) = values::number_or_default(value)?,
            (Percentage(place), None, Some(value)) => *place(config) = Some(values::percentage(value)?),
            (File(place) | Folder(place), None, Some(value)) => *place(config) = Some(values::file(value)?),
            (Input(place), None, Some(value)) => *place(config) = values::file(value).ok(),
            (Pattern(place), Some(on), None) => *place(config) = on.then(|| "*::*".into()),
            (Pattern(place), None, Some(value)) => *place(config) = Some(value.to_string_lossy().into()),
            (List(_, place), None, Some(value)) => place(config).push(value.to_string_lossy().into()),
            (Custom(_, set, _), None, Some(value)) => set(config, values::number(value)?)?,
            _ => return Err(format!("write {}", self.usage())),
        }
        Ok(())
    }

    /// The flag's type, and its value if it has one.
    pub fn get(&self, config: &mut Config) -> (&'static str, Option<String>) {
        match self.place {
            Switch(place) => ("bool", Some(place(config).to_string())),
            Inverse(place) => ("bool", Some((!*place(config)).to_string())),
            Number(_, place) | Count(place) => ("size_t", place(config).map(|number| number.to_string())),
            Percentage(place) => ("double", place(config).map(|percent| format!("{percent:.6}"))),
            File(place) | Folder(place) | Input(place) => {
                ("ccstr", place(config).as_ref().map(|file| file.display().to_string()))
            }
            Pattern(place) => ("ccstr", place(config).clone()),
            List(_, place) => ("ccstrlist", Some(place(config).join(" ")).filter(|all| !all.is_empty())),
            Custom(_, _, get) => ("size_t", get(config).map(|number| number.to_string())),
        }
    }

    /// How the flag is written; for a switch, so as to change its default.
    pub fn usage(&self) -> String {
        let name = self.name;
        match self.place {
            Switch(place) if !*place(&mut Config::default()) => format!("-XX:+{name}"),
            Switch(_) | Inverse(_) => format!("-XX:-{name}"),
            Number(value, _) | List(value, _) | Custom(value, ..) => format!("-XX:{name}={value}"),
            Count(_) | Percentage(_) => format!("-XX:{name}=N"),
            Pattern(_) => format!("-XX:{name}=Class::method"),
            Folder(_) => format!("-XX:{name}=DIR"),
            File(_) | Input(_) => format!("-XX:{name}=FILE"),
        }
    }
}
