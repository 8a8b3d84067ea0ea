//! When a run goes on from the booted library of the cache, and how that gets there.
//!
//! A run that finds none, and is not the first in its setting, ends by running this executable as the *keeper*. That
//! boots with nothing of the program's, and is told only which of the JDK's methods the run began with.

use std::ffi::{CStr, OsString};
use std::io::{self, IsTerminal};
use std::os::unix::process::CommandExt;
use std::process::Command;

use ::launch::{Action, Boot, Booted, Launch};
use cache::Shelf;
use natives::Jdk;
use vm::{Class, ExecutionMode, Module};

use crate::options::{Config, Result};
use crate::{jdk, launch};

/// What the keeper has in place of the executable's name.
pub const KEEPER: &str = "minijvm-keeper";
/// Booting reads these. Runs that set them differently have a library each.
const SETTINGS: [&str; 2] = ["java.home", "file.encoding"];
/// A heap must have room for the library's objects without a collection.
const LEAST_HEAP: usize = 32 << 20;
const LEAST_YOUNG: usize = 8 << 20;
/// So many of a run's first classes are loaded in advance.
const CLASSES_AHEAD: usize = 560;

struct Stored {
    booted: Booted,
    /// Of the class files that it points to.
    checksum: u64,
}

/// What has come of looking for it.
pub enum Search {
    Found,
    Declined(String),
    /// The command that makes it, less the methods.
    Missing(String, Box<Command>),
}

fn settings(config: &Config) -> impl Iterator<Item = &(OsString, OsString)> {
    config.properties.iter().filter(|property| SETTINGS.iter().any(|&name| property.0 == name))
}

/// Programs in jars begin with other classes than those in folders.
fn shelf(config: &Config, jdk: &Jdk, has_jars: bool) -> io::Result<Shelf<Stored>> {
    // SAFETY: there is no other thread yet, and the class library is about to set the same locale.
    let locale = unsafe {
        let name = libc::setlocale(libc::LC_ALL, c"".as_ptr());
        [name, libc::nl_langinfo(libc::CODESET)].map(|it| it.as_ref().map(|it| CStr::from_ptr(it).to_owned()))
    };
    let terminals = [io::stdin().is_terminal(), io::stdout().is_terminal(), io::stderr().is_terminal()];
    let (processors, settings) = (heap::container::current_processors(), settings(config).collect::<Vec<_>>());
    let setting = (&jdk.home, launch::describe_jdk(jdk), locale, terminals, processors, settings, has_jars);
    Shelf::find(&config.cache, &format!("{setting:?}"))
}

/// Whether the library would boot as it does in the keeper, properties aside.
fn check_options(config: &Config) -> std::result::Result<(), &'static str> {
    let (vm, usual) = (&config.vm, vm::Options::default());
    let for_classes =
        |it: &vm::Options| (it.verification, it.transforms, it.preview, it.finalization, it.use_stand_ins);
    let has_room = vm
        .heap
        .validate()
        .is_ok_and(|heap| heap.max_heap >= LEAST_HEAP && heap.young_size.is_none_or(|young| young >= LEAST_YOUNG));
    match () {
        _ if vm.mode != ExecutionMode::Mixed || for_classes(vm) != for_classes(&usual) => {
            Err("an option changes classes")
        }
        _ if vm.verbose_class => Err("classes are logged as they are loaded"),
        _ if config.assertions.system || !config.assertions.rules.is_empty() => Err("it may have assertions"),
        _ if !config.boot_append.is_empty() => Err("the boot class path is longer"),
        _ if !has_room || vm.collect_at_transitions || vm.heap.stress_every.is_some() => {
            Err("the heap is small or stressed")
        }
        _ => Ok(()),
    }
}

fn checksum(booted: &Booted, jdk: &Jdk) -> Option<u64> {
    booted
        .class_files()
        .try_fold(0, |sum, file| jdk.has_in_place(file).then(|| xxhash_rust::xxh3::xxh3_64_with_seed(file, sum)))
}

/// `properties` are all that the library will be given.
pub fn search(config: &Config, jdk: &Jdk, properties: &[(OsString, OsString)]) -> (Boot, Search) {
    let has_jars = properties.iter().any(|it| it.0 == "java.class.path" && it.1.to_string_lossy().contains(".jar"));
    let shelf = match check_options(config).map_err(io::Error::other).and_then(|()| shelf(config, jdk, has_jars)) {
        Ok(shelf) => shelf,
        Err(reason) => return (Boot::Afresh, Search::Declined(reason.to_string())),
    };
    // SAFETY: outside the arena it points to the JDK's image, which is checked here, and to what the VM puts right.
    let reason = match unsafe { shelf.read() } {
        Ok(Ok(kept)) if checksum(&kept.booted, jdk) == Some(kept.checksum) => {
            let mut others = properties.iter().filter(|it| !SETTINGS.iter().any(|&name| it.0 == name));
            return match others.find(|property| kept.booted.depends_on(&property.0)) {
                Some((name, _)) => (Boot::Afresh, Search::Declined(format!("it depends on {}", name.display()))),
                None => (Boot::From(Box::new(kept.take().booted)), Search::Found),
            };
        }
        Ok(Ok(_)) => "the JDK has changed".into(),
        Ok(Err(reason)) => return (Boot::Afresh, Search::Declined(reason)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => "there is none yet".into(),
        Err(error) => error.to_string(),
    };
    let mut keeper = Command::new("/proc/self/exe");
    keeper.arg0(KEEPER).arg(&jdk.home).arg(shelf.folder());
    let numbers = [config.cache.limit.unwrap_or(0), heap::container::current_processors(), has_jars.into()];
    keeper.args(numbers.map(|number| number.to_string()));
    settings(config).for_each(|(name, value)| _ = keeper.arg(name).arg(value));
    keeper.arg("--");
    (Boot::Afresh, Search::Missing(reason, keeper.into()))
}

impl Search {
    pub fn describe(&self) -> String {
        match self {
            Search::Found => "Going on from the booted library".into(),
            Search::Declined(why) | Search::Missing(why, _) => format!("The library boots afresh: {why}"),
        }
    }

    /// Runs the keeper if there is a need, and waits for it. The thread is running.
    pub fn finish(self, thread: &vm::Thread) {
        let (Search::Missing(_, mut keeper), true) = (self, cache::adds_to_earlier_runs()) else { return };
        let is_named = |class: &&Class| class.file().is_some() && !class.is_hidden();
        let classes =
            Class::all().into_iter().filter(|it| std::ptr::eq(it.module(), Module::java_base())).filter(is_named);
        for class in classes.take(CLASSES_AHEAD) {
            let used = class.methods().iter().filter(|it| it.has_been_called() && it.code().is_some());
            keeper.arg(used.fold(class.name().to_string(), |word, method| format!("{word} {}", method.index())));
        }
        match thread.blocking(|| keeper.status()) {
            Ok(status) if status.success() => cache::log("The booted library is kept"),
            outcome => cache::log(&format!("The booted library is not kept: {outcome:?}")),
        }
    }
}

/// The keeper's `main`, with the words that [`search`] and [`Search::finish`] gave it.
pub fn keep() -> Result<i32> {
    cache::start_keeping().map_err(|error| error.to_string())?;
    // SAFETY: it only asks not to outlive the run.
    unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL) };
    let words: Vec<_> = std::env::args_os().skip(1).collect();
    let mut parts = words.splitn(2, |word| word == "--");
    let (Some([home, folder, limit, processors, has_jars, settings @ ..]), Some(classes)) =
        (parts.next(), parts.next())
    else {
        return Err(format!("only minijvm runs {KEEPER}"));
    };
    let number = |word: &OsString| word.to_str().and_then(|it| it.parse::<usize>().ok()).filter(|&it| it > 0);
    let ahead = classes.iter().filter_map(|word| {
        let mut parts = word.to_str()?.split(' ');
        Some((parts.next()?.to_owned(), parts.filter_map(|index| index.parse().ok()).collect()))
    });

    let mut config = Config::default();
    config.cache = cache::Options { folder: Some(folder.into()), limit: number(limit), ..Default::default() };
    config.processors = number(processors);
    config.properties = settings.as_chunks().0.iter().map(|[name, value]| (name.clone(), value.clone())).collect();
    (config.vm.heap.max_heap, config.vm.heap.young_size) = (Some(2 * LEAST_HEAP), Some(LEAST_HEAP));
    launch::settle_heap(&mut config)?;
    let jdk = jdk::find(Some(home.as_ref()))?.jdk;
    let shelf = shelf(&config, &jdk, number(has_jars).is_some()).map_err(|error| error.to_string())?;
    config.properties.extend(::launch::OF_EACH_RUN.map(|name| (name.into(), ::launch::MARK.into())));

    shelf.leave_empty("it is being kept, or that was cut short").map_err(|error| error.to_string())?;
    let code = shelf.code();
    let write = Box::new(move |booted: std::result::Result<Booted, String>| {
        let jdk = natives::state::jdk();
        let written = booted.and_then(|booted| {
            let checksum = checksum(&booted, jdk).ok_or("the JDK's image is compressed")?;
            // SAFETY: this process has kept its memory from the start, and now ends.
            unsafe { shelf.write(Stored { booted, checksum }) }.map_err(|error| error.to_string())
        });
        written.inspect_err(|reason| _ = shelf.leave_empty(reason)).is_err().into()
    });
    let (action, mark) = (Action::Custom(Box::new(|_| Ok(0))), Some(::launch::MARK.into()));
    let mut launch: Launch =
        launch::assemble(config, jdk, mark, action, Box::new(|_| cache::install_to_measure()), Box::new(|_| {}));
    launch.setup.boot = Boot::ToKeep { ahead: ahead.collect(), code, write };
    ::launch::launch(launch)
}
