//! Wires the parts together, for the VM to start with.

use std::ffi::OsString;

use heap::HeapConfig;
use launch::{Action, Boot, Launch, Setup};
use natives::{Jdk, Settings};
use vm::{Class, ExecutionMode, Thread};

use crate::booted::{self, Search};
use crate::commands::COMMANDS;
use crate::density::Target;
use crate::options::{Config, Program, Result, Task, help};
use crate::report::Reports;
use crate::report::code_cache::{C2, CodeCache, Scope};
use crate::rerun::HotSpot;
use crate::{complain, jdk, print, program, version};

type Hook = Box<dyn FnOnce(&Thread) + Send>;

/// Only the executable can go on from a booted library, or keep one.
pub fn prepare(mut config: Config, is_executable: bool) -> Result<Launch> {
    settle_heap(&mut config)?;
    let jdk::Found { jdk, made, .. } = jdk::find(config.java_home.as_deref())?;
    config.properties.splice(..0, made.map(|home| ("java.home".into(), home.into())));
    let mut class_path = program::class_path(&config);
    let open = |home| HotSpot::open(home, natives::Version::Jdk17.feature().into(), "its log to be read");
    let hot_spot = config.reports.versus.as_deref().map(open).transpose()?;
    let action = match (std::mem::take(&mut config.task), &config.program) {
        (Task::Density(what), _) => return measure_density(Target::find(&what, &jdk)?, config, jdk, class_path),
        (Task::Version(stream), _) => Action::PrintVersion(stream),
        (Task::VersionLine(line), _) => {
            Action::Custom(Box::new(move |thread| version::print_line(thread, line).map(|()| 0)))
        }
        (Task::ListModules, _) => Action::ListModules,
        (Task::DescribeModule(module), _) => Action::DescribeModule(module),
        (task @ (Task::Run | Task::Load), Some(named)) => {
            let main;
            (main, class_path) = program::locate(named, &config, &jdk, class_path)?;
            let arguments = config.arguments.clone();
            if let Task::Run = task { Action::Run { main, arguments } } else { Action::Load(main) }
        }
        _ => Action::Custom(Box::new(|_| Ok(0))),
    };

    let reports = Reports::open(&config.reports)?;
    let subject = config.program.as_ref().map(Program::to_string).unwrap_or_default();
    let c2 = hot_spot.map(|hot_spot| C2::measure(hot_spot, &config, &jdk)).transpose()?;
    let scope = Scope { subject, filter: config.reports.method_filter.clone(), c2 };
    config.jit.tells_purposes = reports.cover_code();
    let compiler = (config.vm.mode != ExecutionMode::Interpreted).then(|| config.jit.clone());
    let (cache_options, run) = (config.cache.clone(), describe_run(&config, &jdk, class_path.as_ref()));
    let properties = || properties(&config, &jdk, class_path.clone(), &action);
    let (boot, search) = (is_executable && run.is_ok()).then(|| booted::search(&config, &jdk, &properties())).unzip();
    let news = search.as_ref().map(Search::describe);
    let on_start = Box::new(|_: &Thread| {
        run.map_or_else(cache::decline, |run| cache::install(cache_options, run));
        news.into_iter().for_each(|news| cache::log(&news));
        compiler.into_iter().for_each(install_compiler);
    });
    let on_exit = Box::new(move |thread: &Thread| {
        cache::finish(thread);
        let finished = reports.finish(|| CodeCache::measure(scope, &Class::all(), None));
        finished.unwrap_or_else(|message| complain(&message));
        search.into_iter().for_each(|search| search.finish(thread));
    });
    let mut launch = assemble(config, jdk, class_path, action, on_start, on_exit);
    launch.setup.boot = boot.unwrap_or(Boot::Afresh);
    Ok(launch)
}

/// What the cache must know of the run, or why the run is to have none.
fn describe_run(
    config: &Config,
    jdk: &Jdk,
    class_path: Option<&OsString>,
) -> std::result::Result<cache::Run, &'static str> {
    let patches_the_base = |(name, value): &(OsString, OsString)| {
        name.as_encoded_bytes().starts_with(b"jdk.module.patch") && value.as_encoded_bytes().starts_with(b"java.base=")
    };
    let jit = &config.jit;
    match () {
        _ if config.cache.is_off => return Err("it is turned off"),
        _ if config.vm.mode == ExecutionMode::Interpreted => return Err("nothing is compiled"),
        _ if !config.agents.is_empty() => return Err("an agent is loaded"),
        _ if jit.print_inlining || jit.print_ir.is_some() => return Err("the compiler's work is to be printed"),
        // The compiler knows the layouts of a few of its classes without naming them.
        _ if config.properties.iter().any(patches_the_base) => return Err("java.base is patched"),
        _ => {}
    }
    // These change no code, and any other may.
    let jit::Options { print_compilation, print_assembly, perf_map, threads, reserved_bytes, .. } = Default::default();
    let compiler = jit::Options { print_compilation, print_assembly, perf_map, threads, reserved_bytes, ..jit.clone() };
    let compiler = jit::Options { tells_purposes: false, ..compiler };
    Ok(cache::Run {
        program: config.program.as_ref().map_or("none".into(), Program::to_string),
        class_path: class_path.map(|path| path.to_string_lossy().into()).unwrap_or_default(),
        setting: format!("{} {compiler:?}", describe_jdk(jdk)),
    })
}

/// This keeps JDKs apart, and each class is checked by its bytes besides.
pub fn describe_jdk(jdk: &Jdk) -> String {
    let release = std::fs::read_to_string(jdk.home.join("release")).unwrap_or_default();
    format!("{release} {}", jdk.home.join("lib/modules").metadata().map_or(0, |image| image.len()))
}

/// The compiler starts only when Java code has stopped running, so that the code cache holds the target alone.
fn measure_density(target: Target, mut config: Config, jdk: Jdk, class_path: Option<OsString>) -> Result<Launch> {
    let mut reports = Reports::open(&config.reports)?;
    reports.print_code_cache = true;
    config.vm.mode = ExecutionMode::Interpreted;
    if let Some(module) = target.module() {
        config.add_numbered_property("jdk.module.addmods", module.as_ref());
    }
    let class_path = program::join(target.path.iter().map(OsString::from).chain(class_path));
    let (compiler, filter) =
        (jit::Options { tells_purposes: true, ..config.jit.clone() }, config.reports.method_filter.clone());
    let action = Action::Custom(Box::new(move |thread| {
        let linked = target.link(thread)?;
        install_compiler(compiler);
        let cache = linked.compile(thread, filter);
        Ok(reports.finish(|| cache).inspect_err(|message| complain(message)).is_err().into())
    }));
    Ok(assemble(config, jdk, Some(class_path), action, Box::new(|_| cache::install_to_measure()), Box::new(|_| {})))
}

fn install_compiler(options: jit::Options) {
    if let Err(error) = jit::install(options) {
        complain(&format!("the compiler cannot start: {error}. Lower -XX:ReservedCodeCacheSize, or run with -Xint"));
        std::process::exit(1);
    }
}

/// Those that the launcher sets.
fn properties(config: &Config, jdk: &Jdk, class_path: Option<OsString>, action: &Action) -> Vec<(OsString, OsString)> {
    let numbers = [
        ("sun.nio.MaxDirectMemorySize", config.max_direct_memory),
        ("java.lang.Integer.IntegerCache.high", config.box_cache_max),
    ];
    let mut properties = config.properties.clone();
    properties.extend(numbers.iter().filter_map(|&(name, value)| Some((name.into(), value?.to_string().into()))));
    properties.push(("java.class.path".into(), class_path.unwrap_or_default()));
    launch::with_properties_of(action, jdk.version, properties)
}

pub fn assemble(
    config: Config,
    jdk: Jdk,
    class_path: Option<OsString>,
    action: Action,
    on_start: Hook,
    on_exit: Hook,
) -> Launch {
    let properties = properties(&config, &jdk, class_path, &action);
    let (agents, refuses_dynamic_agents) = (config.agents, config.refuses_dynamic_agents);
    let Config { vm: options, vm_arguments, boot_append, assertions, show_version, show_settings, .. } = config;
    let settings = Settings { properties, vm_arguments, boot_append, assertions, agents, refuses_dynamic_agents };
    let (tools, hooks) = (config.tools, Default::default());
    let setup =
        Setup { jdk, boot: Boot::Afresh, options, settings, tools, commands: COMMANDS, hooks, on_start, on_exit };
    Launch { setup, show_version, show_settings, action }
}

/// Checks the heap's options, and prints the flags if asked.
pub fn settle_heap(config: &mut Config) -> Result {
    if let Some(count) = config.processors.filter(|&count| count > 0) {
        heap::container::assume_processors(count.min(i32::MAX as usize));
    }
    let heap = &config.vm.heap;
    let settings = heap.validate().map_err(|error| error.to_string())?;
    if config.print_flags {
        let settled = HeapConfig {
            initial_heap: Some(settings.initial_heap),
            max_heap: Some(settings.max_heap),
            card_size: Some(settings.card_size),
            region_size: Some(settings.region_size),
            max_pause_millis: Some(settings.max_pause_millis),
            parallel_threads: Some(settings.parallel_threads),
            concurrent_threads: Some(settings.concurrent_threads),
            refinement_threads: Some(settings.refinement_threads),
            max_tenuring_threshold: Some(settings.max_tenuring_threshold),
            ..heap.clone()
        };
        print(config.output(), &help::final_flags(config, settled));
    }
    Ok(())
}
