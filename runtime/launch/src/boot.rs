//! Creating the VM, and bringing up the class library, in the order that it expects.

use std::fmt::Display;

use natives::lang::throwable;
use natives::library::{objects, stack};
use natives::state::Extension;
use natives::system::print_error;
use natives::{Jdk, Settings, threads};
use vm::{Class, KnownClass, KnownMethod, Result, Thread, Vm, error, vm};

use crate::booted::{self, Booted};
use crate::crash;
use crate::exit::{Callback, Exit, Hooks};
use crate::signals::{self, Signals};

const SYSTEM: &str = "java/lang/System";
const CACHE_LINE_BYTES: u64 = 64;

/// Sets up properties and the standard streams.
static PHASE_1: KnownMethod = KnownMethod::new(SYSTEM, "initPhase1", "()V");
/// Sets up the module system, and prints why if it cannot.
static PHASE_2: KnownMethod = KnownMethod::new(SYSTEM, "initPhase2", "(ZZ)I");
/// Sets up the security manager and the system class loader.
static PHASE_3: KnownMethod = KnownMethod::new(SYSTEM, "initPhase3", "()V");

/// How the class library comes up.
pub enum Boot {
    Afresh,
    From(Box<Booted>),
    /// As far as it can be kept. The process then exits with the status that `write` gives.
    ToKeep {
        /// Classes to load in advance, each with the indices of methods to translate.
        ahead: Vec<(String, Vec<u16>)>,
        /// Where the VM's executable lies.
        code: std::ops::Range<usize>,
        write: Box<dyn FnOnce(std::result::Result<Booted, String>) -> i32 + Send>,
    },
}

/// All that is fixed when a VM is created.
pub struct Setup {
    pub jdk: Jdk,
    pub boot: Boot,
    pub options: vm::Options,
    pub settings: Settings,
    pub tools: tools::Options,
    /// Diagnostic commands of the entry's own.
    pub commands: &'static [tools::commands::Command],
    pub hooks: Hooks,
    /// Called on the main thread once the VM exists, before any Java code runs.
    pub on_start: Callback<()>,
    /// Called once when the VM ends, whatever the way out. Daemon threads may still be running.
    pub on_exit: Callback<()>,
}

/// Creates the VM with the caller as its main thread, and boots the class library. If it cannot, it says why on
/// standard error. A process gets one try.
pub fn create(setup: Setup) -> Option<&'static vm::Exact> {
    let Setup { jdk, boot, options, settings, tools, commands, hooks, on_start, on_exit } = setup;
    let mut extensions: Vec<Box<dyn Extension>> =
        vec![Box::new(Exit::new(on_exit, hooks)), Box::new(Signals), Box::new(crash::Wishes::of(&tools))];
    extensions.extend(tools::extensions(
        tools::Options { load_agent: Some(jvmti::attach), ..tools },
        commands,
        crash::report,
    ));
    extensions.push(Box::new(jvmti::Agents));
    let host = natives::host::create(jdk, settings, extensions, crash::fatal_error_in_native);
    crash::install();
    signals::prepare_process();

    let (boot, snapshot, library) = match boot {
        Boot::From(booted) => (Boot::Afresh, Some(booted.vm), Some(booted.library)),
        other => (other, None, None),
    };
    let dormant = Vm::create(options, host, snapshot).map_err(report_failure).ok()?;
    let vm = vm();
    jvmti::load_at_start().map_err(|cause| report_failure_of_agent(vm, &cause)).ok()?;
    let thread = threads::attach(vm.options.stack_size).map_err(report_failure).ok()?;
    on_start(thread);
    let has_modules = match (library.zip(dormant), boot) {
        (Some((library, dormant)), _) => library.resume(thread, dormant).map(|()| true),
        (None, Boot::ToKeep { ahead, code, write }) => {
            let has_modules = run_first_phases(thread, true);
            // SAFETY: the process ends here.
            let booted =
                has_modules.ok().filter(|&it| it).and_then(|_| unsafe { Booted::take(thread, &ahead, code) }.ok());
            std::process::exit(write(booted.unwrap_or_else(|| Err(describe_pending(thread)))))
        }
        (None, _) => run_first_phases(thread, false),
    };
    let is_booted = has_modules.and_then(|has_modules| has_modules.then(|| run_last_phase(thread)).transpose());
    is_booted.map_err(|_| report_failure(describe_pending(thread))).ok()?.map(|()| thread)
}

pub(crate) fn report_failure(cause: impl Display) {
    print_error(format_args!("Error occurred during initialization of VM\n{cause}\n"));
}

/// It goes where `java` prints it, after whatever the agent has printed.
fn report_failure_of_agent(vm: &Vm, cause: &str) {
    // SAFETY: null stands for all of the C library's streams.
    unsafe { libc::fflush(std::ptr::null_mut()) };
    let _ = writeln!(vm.options.output(), "Error occurred during initialization of VM\n{cause}");
}

/// False if the library has reported a failure by itself.
fn run_first_phases(thread: &Thread, is_to_keep: bool) -> Result<bool> {
    let initialize =
        |names: &[&'static str]| names.iter().try_for_each(|name| KnownClass::new(name).initialized(thread).map(drop));
    vm().bootstrap(thread)?;
    if is_to_keep {
        booted::start_no_threads(thread)?;
    }
    initialize(&["java/lang/String", SYSTEM, "java/lang/Class"])?;
    describe_machine(thread)?;
    threads::create_main(thread)?;
    initialize(&["java/lang/Module", "java/lang/reflect/Method", "java/lang/ref/Finalizer"])?;
    PHASE_1.call(thread, &[])?;
    // When these are needed there may be no memory or stack to initialize them with.
    initialize(&[error::OUT_OF_MEMORY, error::STACK_OVERFLOW])?;
    if !is_to_keep {
        signals::start_dispatcher(thread)?;
    }
    // Their initializers form cycles, which two threads could enter from different ends.
    initialize(&[
        "java/lang/invoke/MethodHandle",
        "java/lang/invoke/MemberName",
        "java/lang/invoke/MethodHandleNatives",
    ])?;
    Ok(PHASE_2.call(thread, &[0, 0])? as i32 == 0)
}

fn run_last_phase(thread: &Thread) -> Result<()> {
    jvmti::vm_started(thread);
    PHASE_3.call(thread, &[])?;
    jvmti::vm_initialized(thread);
    tools::start(thread)
}

/// The library leaves these constants for the VM to fill in.
fn describe_machine(thread: &Thread) -> Result<()> {
    let class = KnownClass::new("jdk/internal/misc/UnsafeConstants").initialized(thread)?;
    // SAFETY: it only reads a setting.
    let page_size = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as u64;
    let address_size = size_of::<usize>() as u64;
    objects::fill_statics(thread, class, [("ADDRESS_SIZE0", address_size), ("PAGE_SIZE", page_size)]);
    objects::fill_statics(thread, class, [("UNALIGNED_ACCESS", 1), ("DATA_CACHE_LINE_FLUSH_SIZE", CACHE_LINE_BYTES)]);
    Ok(())
}

/// The pending exception and its causes, without the library's help.
fn describe_pending(thread: &Thread) -> String {
    let cause =
        |&throwable: &vm::ObjRef| vm::fields::THROWABLE_CAUSE.get(throwable).filter(|&cause| cause != throwable);
    let chain = std::iter::successors(thread.take_exception(), cause).take(8).map(|throwable| {
        let message = error::message_of(throwable).map(|message| format!(": {message}")).unwrap_or_default();
        let frames = throwable::frames_of(throwable).map(|frame| format!("\n\tat {}", stack::describe(frame)));
        format!("{}{message}{}", Class::of(throwable), frames.collect::<String>())
    });
    chain.collect::<Vec<_>>().join("\nCaused by: ")
}
