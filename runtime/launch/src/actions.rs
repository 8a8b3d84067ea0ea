//! What the launcher asked for: usually, running a program's `main`.

use std::ffi::{OsStr, OsString};

use natives::jni::{platform_string, platform_strings};
use natives::library::differences::{self, MainForm};
use natives::threads;
use vm::{Class, Exact, KnownClass, KnownMethod, Result, Thread, allocate, error};

use crate::exit::{self, Callback};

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

const HELPER: &str = "sun/launcher/LauncherHelper";

/// `LauncherHelper`'s modes.
const CLASS: u64 = 1;
const JAR: u64 = 2;
const MODULE: u64 = 3;
const SOURCE: u64 = 4;

const TO_STANDARD_ERROR: u64 = 1;

static HELPER_CLASS: KnownClass = KnownClass::new(HELPER);
static LOAD_MAIN: KnownMethod = KnownMethod::new(HELPER, "checkAndLoadMain", "(ZILjava/lang/String;)Ljava/lang/Class;");
static SHOW_SETTINGS: KnownMethod = KnownMethod::new(HELPER, "showSettings", "(ZLjava/lang/String;JJJ)V");
static LIST_MODULES: KnownMethod = KnownMethod::new(HELPER, "listModules", "()V");
static DESCRIBE_MODULE: KnownMethod = KnownMethod::new(HELPER, "describeModule", "(Ljava/lang/String;)V");
static PRINT_VERSION: KnownMethod = KnownMethod::new("java/lang/VersionProps", "print", "(Z)V");

/// Gives the exit status. What `main` throws is left pending, to be reported as any thread's would be.
pub fn run(thread: &Exact, settings: Option<OsString>, show_version: Option<Stream>, action: Action) -> i32 {
    let print_version = |stream| PRINT_VERSION.call(thread, &[u64::from(stream == Stream::Error)]);
    let shown = settings.map_or(Ok(0), |option| show_settings(thread, &option));
    let result = shown.and_then(|_| show_version.map_or(Ok(0), print_version)).and_then(|_| match action {
        Action::Run { main, arguments } => run_main(thread, &main, arguments).map(|()| 0),
        Action::Load(main) => {
            main_class(thread, &main);
            Ok(0)
        }
        Action::PrintVersion(stream) => print_version(stream).map(|_| 0),
        Action::ListModules => LIST_MODULES.call(thread, &[]).map(|_| 0),
        Action::DescribeModule(name) => {
            DESCRIBE_MODULE.call(thread, &[platform_string(thread, &name)?.word()]).map(|_| 0)
        }
        Action::Custom(work) => work(thread),
    });
    result.unwrap_or(1)
}

fn show_settings(thread: &Thread, option: &OsStr) -> Result<u64> {
    let options = &vm::vm().options;
    let sizes = [options.heap.initial_heap.unwrap_or(0), options.heap.max_heap.unwrap_or(0), options.stack_size];
    let [initial, largest, stack] = sizes.map(|bytes| bytes as u64);
    let option = platform_string(thread, option)?;
    SHOW_SETTINGS.call(thread, &[TO_STANDARD_ERROR, option.word(), initial, largest, stack])
}

fn main_class(thread: &Exact, main: &Main) -> &'static Class {
    let (mode, name) = match main {
        Main::Class(name) => (CLASS, name.as_os_str()),
        Main::Jar(path) => (JAR, path.as_os_str()),
        Main::Module(name) => (MODULE, name.as_os_str()),
        Main::Source(_) => (SOURCE, OsStr::new(differences::source_launcher(natives::state::jdk().version))),
    };
    load_main_class(thread, mode, name).unwrap_or_else(|_| {
        threads::describe_pending(thread);
        exit::halt(thread, 1)
    })
}

fn run_main(thread: &Exact, main: &Main, mut arguments: Vec<OsString>) -> Result<()> {
    if let Main::Source(file) = main {
        arguments.insert(0, file.clone());
    }
    let class = main_class(thread, main);
    let MainForm { is_static, takes_arguments } = differences::main_form(HELPER_CLASS.loaded().object());
    class.initialize(thread)?;
    let find = |class: &'static Class, name: &str, descriptor: &str| class.find_method(name.into(), descriptor.into());
    let missing = |name| thread.throw(error::NO_SUCH_METHOD, name);
    let descriptor = if takes_arguments { "([Ljava/lang/String;)V" } else { "()V" };
    let mut holders = class.ancestors().chain(class.all_interfaces.iter().copied());
    let mut method = holders.find_map(|class| find(class, "main", descriptor)).ok_or_else(|| missing("main"))?;

    let mut receiver = None;
    if !is_static {
        let constructor = find(class, "<init>", "()V").ok_or_else(|| missing("<init>"))?;
        let instance = allocate::instance(thread, class)?;
        vm::call(thread, constructor, &[instance.word()])?;
        (receiver, method) = (Some(instance), class.select(thread, method)?);
    }
    let arguments = platform_strings(thread, arguments.iter().map(AsRef::as_ref))?.object();
    let words = [vm::word(receiver), arguments.word()];
    threads::call_outermost(thread, method, &words[usize::from(is_static)..][..method.argument_count()])
}

/// The helper reports a class that is missing or has no `main`, and exits.
fn load_main_class(thread: &Thread, mode: u64, name: &OsStr) -> Result<&'static Class> {
    let name = platform_string(thread, name)?;
    let mirror = LOAD_MAIN.call_for_object(thread, &[TO_STANDARD_ERROR, mode, name.word()])?;
    mirror.map(Class::of_mirror).ok_or_else(|| thread.throw_null_pointer())
}
