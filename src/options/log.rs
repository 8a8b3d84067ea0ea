//! `-Xlog`, and the older options that stand for it.

use std::ffi::OsStr;

use heap::{LogConfig, LogOption, Rotation};
use launch::Stream;

use super::help::Page;
use super::{Config, Result, Task, hotspot, values};

const MAX_ARCHIVES: usize = 1000;
/// HotSpot's defaults, which hold once either setting is given.
const USUAL_ROTATION: Rotation = Rotation { archives: 5, bytes: 20 << 20 };

/// `-Xloggc`, `-XX:+PrintGC` and `-XX:+PrintGCDetails`. Together they make one log, whatever their order.
#[derive(Default)]
pub struct OldStyleLog {
    pub output: Option<String>,
    pub pauses: bool,
    pub details: bool,
}

pub fn apply_old_style(config: &mut Config) -> Result {
    let OldStyleLog { output, pauses, details } = &config.old_style_log;
    let selectors = if *details { "gc*" } else { "gc" };
    let log = &mut config.vm.heap.log;
    match output {
        Some(output) => {
            let option = LogOption { selectors, output, ..LogOption::default() };
            log.add_option(option, Rotation::default()).map_err(|problem| format!("-Xloggc:{output}: {problem}"))
        }
        None if *pauses || *details => log.add_to_standard_output(selectors),
        None => Ok(()),
    }
}

pub fn verbose_gc(config: &mut Config) {
    config.vm.heap.log.add_to_standard_output("gc").expect("the collector knows its own tag");
}

pub fn everything(config: &mut Config) {
    config.vm.heap.log.add("all").expect("it names no tag");
}

/// Takes the text after `-Xlog:`.
pub fn add(config: &mut Config, text: &OsStr) -> Result {
    match &*text.to_string_lossy() {
        "help" => config.task = Task::Help(Page::Log, Stream::Output),
        "disable" => (config.vm.heap.log, config.vm.verbose_class) = (LogConfig::default(), false),
        mode @ ("async" | "async:drop" | "async:stall") => config.ignored.push(format!("-Xlog:{mode}")),
        text => return add_output(config, text),
    }
    Ok(())
}

/// Gives the collector the selectors that are its own. Of the rest of HotSpot's, only `class+load` has an effect.
fn add_output(config: &mut Config, text: &str) -> Result {
    let option = LogOption::split(text)?;
    let is_standard_output = matches!(option.output, "" | "stdout" | "#0");
    let (foreign, own): (Vec<_>, Vec<_>) =
        option.selectors.split(',').partition(|it| hotspot::knows_selector(it) && !LogConfig::knows_tags(it));
    for selector in foreign {
        let lower_case = selector.to_ascii_lowercase();
        match lower_case.split_once('=').unwrap_or((&lower_case, "info")) {
            ("class+load", level @ ("info" | "off")) if is_standard_output => config.vm.verbose_class = level == "info",
            (_, "off") => {}
            (_, "trace" | "debug" | "info" | "warning" | "error") => config.ignored.push(format!("-Xlog:{selector}")),
            (_, level) => return Err(format!("'{level}' is not a level: see -Xlog:help")),
        }
    }
    let (settings, excess) = option.settings.split_once(':').unwrap_or((option.settings, ""));
    let mut rotation = rotation(settings)?;
    if !excess.is_empty() {
        config.warnings.push(format!("ignoring `:{excess}' at the end of -Xlog:{text}"));
    }
    // JDK 17 passes over a stream's settings, so lines that were written for it have them.
    if rotation != Rotation::default() && (is_standard_output || matches!(option.output, "stderr" | "#1")) {
        config.warnings.push(format!("only a file is rotated, so ignoring `{settings}' in -Xlog:{text}"));
        rotation = Rotation::default();
    }
    // A file is made even if nothing is ever written to it, since a script may wait for it.
    let selectors = own.join(",");
    match own.is_empty() {
        true => config.vm.heap.log.add_silent(option, rotation),
        false => config.vm.heap.log.add_option(LogOption { selectors: &selectors, ..option }, rotation),
    }
}

fn rotation(settings: &str) -> Result<Rotation> {
    let mut rotation = None;
    for setting in settings.split_terminator(',') {
        match setting.split_once('=') {
            Some(("filecount", count)) => {
                rotation.get_or_insert(USUAL_ROTATION).archives = values::number(count.as_ref())?
            }
            Some(("filesize", size)) => rotation.get_or_insert(USUAL_ROTATION).bytes = values::number(size.as_ref())?,
            // No message has more than one line.
            Some(("foldmultilines", "true" | "false")) => {}
            _ => {
                let choices = "filecount=N, filesize=SIZE or foldmultilines=true";
                return Err(format!("'{setting}' is not a setting of a log: use {choices}"));
            }
        }
    }
    let rotation = rotation.unwrap_or_default();
    if rotation.archives > MAX_ARCHIVES {
        Err(format!("filecount must be from 0 to {MAX_ARCHIVES}"))
    } else {
        Ok(rotation)
    }
}

/// What `-Xlog:help` prints.
pub fn help() -> String {
    format!(
        "\
-Xlog Usage: -Xlog[:[selections][:[output][:[decorators][:output-options]]]]

A selection is all, or tags joined by +. With a * after them it also takes messages that have
further tags, and =LEVEL may follow. Commas separate selections, and the last match decides.

{}
Available log outputs:
 stdout, stderr, or file=NAME. Put a name that has a colon in double quotes. In a name, %p is
 the process's id, %t the time and %hn the host.

Available log output options:
 filecount=N, filesize=SIZE, foldmultilines=true or false

-Xlog:disable undoes the options before it. HotSpot's other tags and -Xlog:async get a warning.

Examples:
 -Xlog:gc
 -Xlog:gc,gc+phases=debug:stderr
 -Xlog:gc*:file=gc.log:time,tags:filecount=5,filesize=20m
",
        LogConfig::vocabulary()
    )
}
