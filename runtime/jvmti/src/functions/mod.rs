//! The table that C code calls. Each line gives a function's number in the specification, the phases in which it may
//! be called, and the capability that it takes.

mod classes;
mod entry;
mod environment;
mod frames;
mod heap_walks;
mod locals;
mod methods;
mod monitors;
mod objects;
mod raw_monitors;
mod redefinition;
mod references;
mod system;
mod threads;

use std::sync::LazyLock;

use entry::Function;
use vm::ObjRef;

use crate::c::{Error, Result};
use crate::state::capabilities::*;
use crate::state::phase::{LIVE, ON_LOAD, START};
use crate::state::{Environment, state};

const ANY: u8 = u8::MAX;
/// While the agent is being loaded, at the start or later.
const LOADING: u8 = ON_LOAD | LIVE;
const STARTED: u8 = START | LIVE;
const LAST_NUMBER: usize = 156;

/// Makes an environment with no capabilities.
pub fn new_environment() -> &'static Environment {
    static TABLE: LazyLock<[usize; LAST_NUMBER]> = LazyLock::new(table);
    let env = Box::leak(Box::new(Environment { functions: TABLE.as_ptr().addr(), ..Environment::default() }));
    state().environments.lock().push(env);
    env
}

fn not_available(_: &'static Environment) -> Result<()> {
    Err(Error::NotAvailable)
}

macro_rules! table {
    ($($number:literal $phases:ident $needs:ident $function:expr,)*) => {
        fn table() -> [usize; LAST_NUMBER] {
            let mut table = [not_available.address::<ANY, NONE>(); LAST_NUMBER];
            $(table[$number - 1] = $function.address::<$phases, $needs>();)*
            table
        }
    };
}

table! {
    2 LOADING NONE environment::set_notification_mode,
    3 LIVE NONE system::all_modules,
    4 LIVE NONE threads::all,
    5 LIVE SUSPEND threads::suspend,
    6 LIVE SUSPEND threads::resume,
    7 LIVE SIGNAL_THREAD threads::stop,
    8 LIVE SIGNAL_THREAD threads::interrupt,
    9 LIVE NONE threads::info,
    10 LIVE OWNED_MONITORS monitors::owned,
    11 LIVE CONTENDED_MONITOR monitors::contended,
    12 LIVE NONE threads::run_agent_thread,
    13 LIVE NONE threads::top_groups,
    14 LIVE NONE threads::group_info,
    15 LIVE NONE threads::group_children,
    16 LIVE NONE frames::count,
    17 LIVE NONE threads::status,
    18 STARTED NONE threads::current,
    19 LIVE NONE frames::location,
    20 LIVE FRAME_POPS frames::notify_pop,
    21 LIVE LOCALS locals::get::<Option<ObjRef>>,
    22 LIVE LOCALS locals::get::<i32>,
    23 LIVE LOCALS locals::get::<i64>,
    24 LIVE LOCALS locals::get::<f32>,
    25 LIVE LOCALS locals::get::<f64>,
    26 LIVE LOCALS locals::set::<Option<ObjRef>>,
    27 LIVE LOCALS locals::set::<i32>,
    28 LIVE LOCALS locals::set::<i64>,
    29 LIVE LOCALS locals::set::<f32>,
    30 LIVE LOCALS locals::set::<f64>,
    31 LOADING NONE raw_monitors::create,
    32 LOADING NONE raw_monitors::destroy,
    33 ANY NONE raw_monitors::enter,
    34 ANY NONE raw_monitors::exit,
    35 ANY NONE raw_monitors::wait,
    36 ANY NONE raw_monitors::notify::<false>,
    37 ANY NONE raw_monitors::notify::<true>,
    38 LIVE BREAKPOINTS methods::set_breakpoint::<true>,
    39 LIVE BREAKPOINTS methods::set_breakpoint::<false>,
    40 LIVE NONE system::named_module,
    41 LIVE FIELD_READS classes::watch_field::<false, true>,
    42 LIVE FIELD_READS classes::watch_field::<false, false>,
    43 LIVE FIELD_WRITES classes::watch_field::<true, true>,
    44 LIVE FIELD_WRITES classes::watch_field::<true, false>,
    45 STARTED NONE redefinition::is_modifiable,
    46 ANY NONE system::allocate,
    47 ANY NONE system::deallocate,
    48 STARTED NONE classes::signature,
    49 STARTED NONE classes::status,
    50 STARTED SOURCE_FILE classes::source_file,
    51 STARTED NONE classes::modifiers,
    52 STARTED NONE classes::methods,
    53 STARTED NONE classes::fields,
    54 STARTED NONE classes::interfaces,
    55 STARTED NONE classes::is_interface,
    56 STARTED NONE classes::is_array,
    57 STARTED NONE classes::loader,
    58 STARTED NONE objects::hash_code,
    59 LIVE MONITOR_USAGE monitors::usage,
    60 STARTED NONE classes::field_name,
    61 STARTED NONE classes::field_class,
    62 STARTED NONE classes::field_modifiers,
    63 STARTED SYNTHETIC classes::is_field_synthetic,
    64 STARTED NONE methods::name,
    65 STARTED NONE methods::class,
    66 STARTED NONE methods::modifiers,
    67 LIVE FRAME_POPS frames::clear_pops,
    68 STARTED NONE methods::max_locals,
    69 STARTED NONE methods::argument_slots,
    70 STARTED LINES methods::lines,
    71 STARTED NONE methods::extent,
    72 LIVE LOCALS methods::variables,
    73 ANY NATIVE_PREFIX environment::set_native_prefix,
    74 ANY NATIVE_PREFIX environment::set_native_prefixes,
    75 STARTED BYTECODES methods::bytecodes,
    76 STARTED NONE methods::is_native,
    77 STARTED SYNTHETIC methods::is_synthetic,
    78 LIVE NONE classes::all,
    79 LIVE NONE classes::of_loader,
    80 LIVE POP_FRAME frames::pop,
    81 LIVE EARLY_RETURN locals::return_early::<Option<ObjRef>>,
    82 LIVE EARLY_RETURN locals::return_early::<i32>,
    83 LIVE EARLY_RETURN locals::return_early::<i64>,
    84 LIVE EARLY_RETURN locals::return_early::<f32>,
    85 LIVE EARLY_RETURN locals::return_early::<f64>,
    86 LIVE EARLY_RETURN locals::return_nothing_early,
    87 LIVE REDEFINE redefinition::redefine,
    88 ANY NONE system::version,
    89 ANY NONE environment::capabilities,
    90 STARTED DEBUG_EXTENSION classes::debug_extension,
    91 STARTED NONE methods::is_obsolete,
    92 LIVE SUSPEND threads::suspend_list,
    93 LIVE SUSPEND threads::resume_list,
    94 LIVE NONE system::add_reads,
    95 LIVE NONE system::add_exports::<false>,
    96 LIVE NONE system::add_exports::<true>,
    97 LIVE NONE system::add_uses,
    98 LIVE NONE system::add_provides,
    99 LIVE NONE system::is_modifiable_module,
    100 LIVE NONE frames::all_traces,
    101 LIVE NONE frames::traces,
    102 STARTED NONE threads::storage,
    103 STARTED NONE threads::set_storage,
    104 LIVE NONE frames::trace,
    106 STARTED TAGS objects::tag,
    107 STARTED TAGS objects::set_tag,
    108 LIVE NONE objects::collect,
    109 LIVE TAGS heap_walks::iterate_from,
    110 LIVE TAGS heap_walks::iterate_reachable,
    111 LIVE TAGS heap_walks::iterate_objects,
    112 LIVE TAGS heap_walks::iterate_instances,
    114 LIVE TAGS objects::with_tags,
    115 LIVE TAGS heap_walks::follow_references,
    116 LIVE TAGS heap_walks::iterate_through,
    118 LIVE VIRTUAL_THREADS threads::suspend_virtual::<true>,
    119 LIVE VIRTUAL_THREADS threads::suspend_virtual::<false>,
    122 LOADING NONE environment::set_callbacks,
    123 LIVE NONE environment::generate_events,
    124 LOADING NONE environment::no_extensions,
    125 LOADING NONE environment::no_extensions,
    126 LOADING NONE environment::set_extension_callback,
    127 ANY NONE environment::dispose,
    128 ANY NONE system::error_name,
    129 ANY NONE system::location_format,
    130 LOADING NONE system::property_names,
    131 LOADING NONE system::property,
    132 ON_LOAD NONE system::set_property,
    133 ANY NONE system::current_phase,
    134 STARTED OWN_CPU_TIME system::timer_info::<true>,
    135 STARTED OWN_CPU_TIME system::own_cpu_time,
    136 LIVE CPU_TIME system::timer_info::<true>,
    137 LIVE CPU_TIME system::cpu_time,
    138 ANY NONE system::timer_info::<false>,
    139 ANY NONE system::time,
    140 LOADING NONE environment::potential_capabilities,
    142 LOADING NONE environment::add_capabilities,
    143 LOADING NONE environment::relinquish_capabilities,
    144 ANY NONE system::processors,
    145 STARTED NONE classes::file_version,
    146 STARTED CONSTANT_POOL classes::constant_pool,
    147 ANY NONE environment::storage,
    148 ANY NONE environment::set_storage,
    149 LOADING NONE system::add_to_boot_path,
    150 ANY NONE system::set_verbose,
    151 LOADING NONE system::add_to_class_path,
    152 LIVE RETRANSFORM redefinition::retransform,
    153 LIVE MONITOR_DEPTHS monitors::owned_with_depths,
    154 STARTED NONE objects::size,
    155 LIVE LOCALS locals::receiver,
    156 LOADING ABSENT not_available,
}
