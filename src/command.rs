//! The `minijvm` command, and the tools of a made JDK, which are the same executable.

use std::ffi::OsString;
use std::io::{self, Read};
use std::path::Path;

use ::launch::Stream;

use crate::made_jdk::tools::Tool;
use crate::made_jdk::{self, MadeJdk};
use crate::options::{self, Config, Environment, Result, Task, help};
use crate::{booted, complain, jdk, launch, print, sweep};

/// The largest argument file that is read.
const MAX_ARGUMENT_FILE_BYTES: u64 = 64 << 20;

/// The process's variables and files, as one of the ways to start a VM sees them.
#[derive(PartialEq)]
pub(crate) enum System {
    ForJava,
    /// For a tool, or a program that embeds the VM.
    ForOthers,
}

impl Environment for System {
    fn variable(&self, name: &str) -> Option<OsString> {
        std::env::var_os(name).filter(|_| *self == System::ForJava || name != "JDK_JAVA_OPTIONS")
    }

    fn read(&self, file: &Path) -> io::Result<Vec<u8>> {
        let mut text = Vec::new();
        let length = std::fs::File::open(file)?.take(MAX_ARGUMENT_FILE_BYTES + 1).read_to_end(&mut text)?;
        if length as u64 > MAX_ARGUMENT_FILE_BYTES {
            return Err(io::Error::other(format!("it is larger than {} MB", MAX_ARGUMENT_FILE_BYTES >> 20)));
        }
        Ok(text)
    }
}

/// C's `main`. The executable is also linked from an archive that has no start-up code of Rust's, so this uses none.
pub fn main() -> i32 {
    // SAFETY: the calls touch no memory of ours.
    unsafe {
        libc::signal(libc::SIGPIPE, libc::SIG_IGN);
        // A file that we open must not take the place of a standard stream that was closed.
        for stream in 0..3 {
            if libc::fcntl(stream, libc::F_GETFD) == -1 {
                libc::open(c"/dev/null".as_ptr(), libc::O_RDWR);
            }
        }
    }
    if std::env::args_os().next().is_some_and(|name| name == booted::KEEPER) {
        // It shares the run's streams, so it says nothing.
        return booted::keep().unwrap_or(1);
    }
    configure().and_then(run).unwrap_or_else(|message| {
        complain(&message);
        1
    })
}

fn configure() -> Result<Config> {
    let (arguments, executable) = (std::env::args_os().skip(1).collect(), std::env::current_exe().unwrap_or_default());
    let Some(made) = MadeJdk::of_executable(&executable) else { return options::parse(arguments, &System::ForJava) };
    let tool = executable.file_name().and_then(Tool::named);
    let mut config = match tool {
        Some(tool) => options::parse(tool.command_line(&made.home, arguments)?, &System::ForOthers)?,
        None => options::parse(arguments, &System::ForJava)?,
    };
    fix_jdk(&mut config, if tool.is_some_and(Tool::copies_the_jdk) { &made.base } else { &made.home })?;
    Ok(config)
}

/// A made JDK decides what it runs on. Only making one may name another.
pub(crate) fn fix_jdk(config: &mut Config, home: &Path) -> Result {
    match (&config.java_home, &config.task) {
        (None, _) => config.java_home = Some(home.into()),
        (Some(_), Task::MakeJdk(_)) => {}
        (Some(_), _) => return Err(format!("{} decides its own JDK: leave out --java-home", home.display())),
    }
    Ok(())
}

/// Prints what the options have to say before anything is done.
pub(crate) fn announce(config: &Config) {
    for line in config.notices.iter().chain(&config.warnings()) {
        print(Stream::Error, &format!("{line}\n"));
    }
    config.echoes.iter().for_each(|line| print(config.output(), &format!("{line}\n")));
}

/// Gives the exit status, unless a VM starts.
fn run(config: Config) -> Result<i32> {
    announce(&config);
    match &config.task {
        Task::Help(page, stream) => {
            print(*stream, &help::text(*page));
            Ok(0)
        }
        Task::Run | Task::Load if config.program.is_none() => {
            launch::settle_heap(&mut { config })?;
            print(Stream::Error, &help::text(help::Page::Common));
            Ok(1)
        }
        Task::MakeJdk(folder) => {
            let found = jdk::find(config.java_home.as_deref())?;
            for warning in made_jdk::make(folder, &found.base)? {
                print(Stream::Error, &format!("minijvm warning: {warning}\n"));
            }
            let (folder, version, base) = (folder.display(), found.jdk.version.feature(), found.base.display());
            print(Stream::Output, &format!("Made {folder} over JDK {version} in {base}. Point JAVA_HOME at it.\n"));
            Ok(0)
        }
        Task::ShowCache | Task::ClearCache => {
            let command = if let Task::ShowCache = config.task { cache::describe } else { cache::clear };
            let text = command(&config.cache).map_err(|error| format!("the cache cannot be reached: {error}"))?;
            print(Stream::Output, &text);
            Ok(0)
        }
        Task::Sweep => sweep::sweep(&config).map(|()| 0),
        _ => ::launch::launch(launch::prepare(config, true)?),
    }
}
