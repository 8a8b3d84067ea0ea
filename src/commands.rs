//! The diagnostic commands that need the launcher's reports and its parser.

use std::sync::atomic::Ordering::Relaxed;

use tools::commands::Kind::{Optional, Setting, Switch};
use tools::commands::{Arguments, Command, Parameter};
use vm::{Class, Result, Thread, error, vm};

use crate::options::Config;
use crate::report::ReportFile;
use crate::report::code_cache::{CodeCache, Scope};

pub static COMMANDS: &[Command] = &[
    Command::new("Compiler.codecache", "Show the sizes of compiled code and of its metadata.", code_cache).taking(&[
        Parameter("filename", Optional, "Also write the whole report to FILE.json or FILE.html"),
        Parameter("filter", Setting, "Only the methods that match, as in java.util.*"),
    ]),
    Command::new("VM.log", "List or change what is logged, as -Xlog would.", log).taking(&[
        Parameter("output", Setting, "stdout, stderr, a file, or the number of a listed output, as in #2"),
        Parameter("output_options", Setting, "How a new file is rotated, as in filecount=5,filesize=20m"),
        Parameter("what", Setting, "Tags and levels, as in gc*=debug"),
        Parameter("decorators", Setting, "What each line starts with, as in uptime,tags"),
        Parameter("disable", Switch, "Log nothing, and close the files"),
        Parameter("list", Switch, "List the outputs"),
    ]),
];

fn code_cache(thread: &Thread, arguments: &Arguments) -> Result<String> {
    let filter = arguments.get("filter").map(Into::into);
    let scope = Scope { subject: format!("process {}", std::process::id()), filter, c2: None };
    let cache = CodeCache::measure(scope, &Class::all(), None);
    if let Some(path) = arguments.get("filename") {
        let written = thread.blocking(|| ReportFile::create(path.as_ref())?.write_code_cache(&cache));
        written.map_err(|problem| thread.throw(error::ILLEGAL_ARGUMENT, problem))?;
    }
    Ok(cache.summary())
}

fn log(thread: &Thread, arguments: &Arguments) -> Result<String> {
    let parts = ["what", "output", "decorators", "output_options"].map(|name| arguments.text(name));
    let option = match parts {
        _ if arguments.is_on("disable") => "disable".into(),
        ["", "", "", ""] => return Ok(vm().heap.log_config().describe()),
        // The quotes that would keep a colon in a file's name are gone.
        [what, output, decorators, settings] if output.contains(':') => {
            format!("{what}:file=\"{}\":{decorators}:{settings}", output.trim_start_matches("file="))
        }
        _ => parts.join(":"),
    };
    let mut config = Config::default();
    (config.vm.heap.log, config.vm.verbose_class) = (vm().heap.log_config(), vm().verbose_class.load(Relaxed));
    let refuse = |problem: String| thread.throw(error::ILLEGAL_ARGUMENT, problem);
    config.add_log(&option).map_err(refuse)?;
    thread.blocking(|| vm().heap.set_log_config(&config.vm.heap.log)).map_err(|problem| refuse(problem.to_string()))?;
    vm().verbose_class.store(config.vm.verbose_class, Relaxed);
    Ok(config.warnings().into_iter().map(|warning| warning + "\n").collect())
}
