//! Wires the parts together, and starts the VM.

use heap::HeapConfig;
use natives::{Action, Launch};

use crate::options::{Config, Result, Task, help};
use crate::{jdk, print, program};

/// Returns only if the VM cannot start.
pub fn start(mut config: Config) -> Result<std::convert::Infallible> {
    settle_heap(&mut config)?;
    let jdk = jdk::find(config.java_home.as_deref())?;

    let mut class_path = program::class_path(&config);
    let action = match (std::mem::take(&mut config.task), &config.program) {
        (Task::Version(stream), _) => Action::PrintVersion(stream),
        (Task::Density(what), _) => return Err(format!("--density {} is not built yet", what.display())),
        (Task::Sweep, _) => return Err("--sweep-card-sizes is not built yet".into()),
        (Task::ListModules, _) => Action::ListModules,
        (Task::DescribeModule(module), _) => Action::DescribeModule(module),
        (_, Some(named)) => {
            let main;
            (main, class_path) = program::locate(named, &config, &jdk)?;
            Action::Run { main, arguments: config.arguments }
        }
        (_, None) => Action::Custom(Box::new(|_| Ok(0))),
    };

    let numbers = [
        ("sun.nio.MaxDirectMemorySize", config.max_direct_memory),
        ("java.lang.Integer.IntegerCache.high", config.box_cache_max),
    ];
    let mut properties = config.properties;
    properties.extend(numbers.iter().filter_map(|&(name, value)| Some((name.into(), value?.to_string().into()))));
    properties.push(("java.class.path".into(), class_path.unwrap_or_default()));

    natives::run(Launch {
        jdk,
        options: config.vm,
        properties,
        vm_arguments: config.vm_arguments,
        boot_append: config.boot_append,
        assertions: config.assertions,
        show_version: config.show_version,
        action,
        on_start: Box::new(|_| {}),
        on_exit: Box::new(|_| {}),
    })
}

/// Checks the heap's options, and prints the flags if asked.
pub fn settle_heap(config: &mut Config) -> Result {
    let heap = &mut config.vm.heap;
    heap.record_pauses = config.reports.pauses.is_some();
    if let (None, Some(percent)) = (heap.max_heap, config.max_ram_percent) {
        let share = heap::container::memory_limit() / 100 * percent;
        heap.max_heap = Some(share.clamp(SMALLEST_SHARE, LARGEST_SHARE).max(heap.initial_heap.unwrap_or(0)));
    }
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
        print(natives::Stream::Output, &help::final_flags(config, settled));
    }
    Ok(())
}

/// The bounds on a heap that is sized by `-XX:MaxRAMPercentage`.
const SMALLEST_SHARE: usize = 8 << 20;
const LARGEST_SHARE: usize = 31 << 30;
