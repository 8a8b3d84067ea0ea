//! A run of the `minijvm` command, from the creation of the VM to the exit of the process.

use std::ffi::OsString;

use natives::Version;
use natives::library::differences;
use natives::system::os_thread;

use crate::actions::{self, Action, Main, Stream};
use crate::boot::{self, Setup};
use crate::exit;

/// Everything that the launcher decides.
pub struct Launch {
    pub setup: Setup,
    /// `-showversion` and `--show-version`: print the version before the action.
    pub show_version: Option<Stream>,
    /// `-XshowSettings`, as it was typed: print those settings first.
    pub show_settings: Option<OsString>,
    pub action: Action,
}

/// Creates the VM, carries out the action, destroys the VM and exits.
pub fn launch(Launch { setup, show_version, show_settings, action }: Launch) -> ! {
    // The process's first thread has whatever stack the shell gave it, so `main` gets another.
    let spawned = os_thread::spawn(setup.options.stack_size, move || {
        let Some(thread) = boot::create(setup) else { std::process::exit(1) };
        os_thread::handle_faults_at_stack_end(thread);
        let status = actions::run(thread, show_settings, show_version, action);
        exit::finish_and_destroy(thread);
        std::process::exit(status)
    });
    if let Err(error) = spawned {
        boot::report_failure(format_args!("The main thread cannot be started: {error}"));
        std::process::exit(1);
    }
    loop {
        std::thread::park();
    }
}

/// Adds the properties by which the library learns what is being run.
pub fn with_properties_of(
    action: &Action,
    version: Version,
    given: Vec<(OsString, OsString)>,
) -> Vec<(OsString, OsString)> {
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
            command.extend([differences::source_launcher(version).as_ref(), " ".as_ref(), file.as_os_str()]);
        }
    }
    command.extend(arguments.iter().flat_map(|argument| [" ".as_ref(), argument.as_os_str()]));
    properties.push(("sun.java.command".into(), command));
    properties.extend(given);
    properties
}
