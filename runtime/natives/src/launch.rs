//! A run of the VM, from its creation to the exit of the process.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::sync::OnceLock;

use vm::{Result, Thread, Vm};

use crate::host::JdkHost;
use crate::jdk::{Jdk, differences};
use crate::{actions, boot, crash, exit, signals, threads};

/// Code of the launcher's, which a running thread of the VM calls.
pub type Callback<T> = Box<dyn FnOnce(&Thread) -> T + Send>;

/// Everything that the launcher decides.
pub struct Launch {
    pub jdk: Jdk,
    pub options: vm::Options,
    /// System properties, in order: a later one replaces an earlier one, and any replaces the VM's own.
    pub properties: Vec<(OsString, OsString)>,
    /// The VM's options as they were typed, for `RuntimeMXBean.getInputArguments`.
    pub vm_arguments: Vec<OsString>,
    /// `-Xbootclasspath/a`.
    pub boot_append: Vec<PathBuf>,
    pub assertions: Assertions,
    /// `-showversion` and `--show-version`: print the version before the action.
    pub show_version: Option<Stream>,
    /// `-XshowSettings`, as it was typed: print those settings first.
    pub show_settings: Option<OsString>,
    pub action: Action,
    /// Called on the main thread once the VM exists, before any Java code runs.
    pub on_start: Callback<()>,
    /// Called once before the process exits, whatever the way out. Daemon threads may still be running.
    pub on_exit: Callback<()>,
}

/// What to do once the class library has booted.
pub enum Action {
    Run {
        main: Main,
        arguments: Vec<OsString>,
    },
    /// `--dry-run`: load the main class, and stop.
    Load(Main),
    /// `-version` and `--version`.
    PrintVersion(Stream),
    ListModules,
    DescribeModule(OsString),
    /// Work of the launcher's own, which gives the exit status.
    Custom(Callback<Result<i32>>),
}

/// Where the program's `main` is.
pub enum Main {
    Class(OsString),
    Jar(OsString),
    /// `module` or `module/class`.
    Module(OsString),
    Source(OsString),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stream {
    Output,
    Error,
}

/// The `-ea` family of options.
#[derive(Default)]
pub struct Assertions {
    /// `-ea`: the default for classes outside the boot loader.
    pub user: bool,
    /// `-esa`: the default for the boot loader's classes.
    pub system: bool,
    /// What follows the colon of `-ea:` (true) and `-da:` (false), in order: a class, or a package and `...`.
    pub rules: Vec<(String, bool)>,
}

/// The part of a [`Launch`] that is asked for while the program runs.
pub(crate) struct Settings {
    pub properties: Vec<(OsString, OsString)>,
    pub vm_arguments: Vec<OsString>,
    pub boot_append: Vec<PathBuf>,
    pub assertions: Assertions,
}

impl Settings {
    /// A system property that the launcher has set.
    pub fn property(&self, name: &str) -> Option<&OsStr> {
        self.properties.iter().rfind(|property| property.0 == name).map(|property| &*property.1)
    }
}

static SETTINGS: OnceLock<Settings> = OnceLock::new();

pub(crate) fn settings() -> &'static Settings {
    SETTINGS.get().expect("the settings are fixed before the VM starts")
}

/// Creates the VM, boots the class library, carries out the action and exits.
pub fn run(launch: Launch) -> ! {
    let Launch { jdk, options, properties, vm_arguments, boot_append, assertions, action, .. } = launch;
    jdk.make_running();
    let properties = with_properties_of(&action, properties);
    SETTINGS.get_or_init(|| Settings { properties, vm_arguments, boot_append, assertions });
    exit::set_hook(launch.on_exit);
    crash::install();
    signals::prepare_process();

    let vm = Vm::create(options, &JdkHost).unwrap_or_else(|error| boot::fail(error));
    // The process's first thread has whatever stack the shell gave it, so `main` gets another.
    let spawned = threads::spawn(vm.options.stack_size, move |attached| {
        let thread = attached.unwrap_or_else(|error| boot::fail(error));
        (launch.on_start)(thread);
        boot::boot(thread);
        let status = actions::perform(thread, launch.show_settings, launch.show_version, action);
        exit::shut_down(thread, status)
    });
    spawned.unwrap_or_else(|error| boot::fail(format_args!("The main thread cannot be started: {error}")));
    loop {
        std::thread::park();
    }
}

/// Adds the properties by which the library learns what is being run.
fn with_properties_of(action: &Action, given: Vec<(OsString, OsString)>) -> Vec<(OsString, OsString)> {
    let (main, arguments) = match action {
        Action::Run { main, arguments } => (main, &arguments[..]),
        Action::Load(main) => (main, &[][..]),
        _ => return given,
    };
    let mut properties = Vec::new();
    let mut command = OsString::new();
    match main {
        Main::Class(name) | Main::Jar(name) => command.push(name),
        Main::Module(name) => {
            let module = name.to_string_lossy().split('/').next().unwrap_or_default().into();
            properties.push(("jdk.module.main".into(), module));
            command.push(name);
        }
        Main::Source(file) => {
            let is_taken = |key: &OsString| given.iter().any(|property| property.0 == *key);
            let free_key = (0..).map(|index| format!("jdk.module.addmods.{index}").into()).find(|key| !is_taken(key));
            properties.extend(free_key.map(|key| (key, "ALL-DEFAULT".into())));
            command.extend([differences::source_launcher().as_ref(), " ".as_ref(), file.as_os_str()]);
        }
    }
    command.extend(arguments.iter().flat_map(|argument| [" ".as_ref(), argument.as_os_str()]));
    properties.push(("sun.java.command".into(), command));
    properties.extend(given);
    properties
}
