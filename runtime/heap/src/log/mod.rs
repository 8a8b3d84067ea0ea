//! The collector's log, in HotSpot's unified format so that its tools can read it.

mod config;
mod file;
mod report;

use std::ffi::CStr;
use std::fmt::{self, Arguments, Write as _};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use config::{Decorator, Destination, Level, Output};
pub use config::{LogConfig, LogOption};
use file::LogFile;
pub use file::Rotation;
use parking_lot::{Mutex, RwLock};
pub(crate) use report::{Census, Report};

use crate::memory::{KB, MB};
use crate::{ConfigError, Console, Settings, Usage, container};

/// Numbers a collection or a concurrent cycle.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct GcId(u64);

impl GcId {
    /// Returns this id, and becomes the next.
    pub fn advance(&mut self) -> GcId {
        std::mem::replace(self, GcId(self.0 + 1))
    }
}

impl fmt::Display for GcId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "GC({})", self.0)
    }
}

struct Sink {
    writer: Box<dyn Write + Send>,
    /// Each decoration is padded to the widest so far.
    widths: Vec<usize>,
    has_failed: bool,
}

pub(crate) struct Log {
    outputs: RwLock<Vec<(Output, Arc<Mutex<Sink>>)>>,
    started: Instant,
    /// What the program has said, at run time, of the `gc` tag on standard output.
    verbose: Mutex<Option<bool>>,
}

impl Log {
    pub fn open(config: &LogConfig) -> Result<Log, ConfigError> {
        let log = Log { outputs: RwLock::default(), started: Instant::now(), verbose: Mutex::new(None) };
        log.configure(config).map(|()| log)
    }

    pub fn config(&self) -> LogConfig {
        LogConfig { outputs: self.outputs.read().iter().map(|(output, _)| output.clone()).collect() }
    }

    /// Replaces the outputs, or leaves them as they were if a file cannot be made.
    pub fn configure(&self, config: &LogConfig) -> Result<(), ConfigError> {
        let old = self.outputs.read().clone();
        let open = |output: &Output| {
            if let Some((_, sink)) = old.iter().find(|(old, _)| old.destination == output.destination) {
                return Ok((output.clone(), sink.clone()));
            }
            let writer: Box<dyn Write + Send> = match &output.destination {
                Destination::Stdout => Box::new(Console::Output),
                Destination::Stderr => Box::new(Console::Error),
                Destination::File(path) => {
                    let path = expand(path);
                    Box::new(LogFile::create(&path, output.rotation).map_err(|error| {
                        ConfigError(format!("cannot write the log {} ({error}): name another file", path.display()))
                    })?)
                }
            };
            Ok((output.clone(), Arc::new(Mutex::new(Sink { writer, widths: Vec::new(), has_failed: false }))))
        };
        let quiet =
            Some(Output::quiet()).filter(|_| config.outputs.iter().all(|it| it.destination != Destination::Stdout));
        let outputs = config.outputs.iter().chain(&quiet).map(open).collect::<Result<_, _>>()?;
        *self.outputs.write() = outputs;
        *self.verbose.lock() = None;
        Ok(())
    }

    pub fn is_verbose(&self) -> bool {
        let is_shown =
            |output: &Output| output.destination == Destination::Stdout && self.takes(output, "gc", Level::Info);
        self.outputs.read().iter().any(|(output, _)| is_shown(output))
    }

    pub fn set_verbose(&self, is_verbose: bool) {
        *self.verbose.lock() = Some(is_verbose);
    }

    fn takes(&self, output: &Output, tags: &str, level: Level) -> bool {
        let may_be_verbose = tags == "gc" && level == Level::Info && output.destination == Destination::Stdout;
        may_be_verbose.then(|| *self.verbose.lock()).flatten().unwrap_or_else(|| output.wants(tags, level))
    }

    /// Whether nothing at all is logged.
    fn is_silent(&self) -> bool {
        self.outputs.read().iter().all(|(output, _)| output.selects_nothing()) && *self.verbose.lock() != Some(true)
    }

    fn wants(&self, tags: &str, level: Level) -> bool {
        self.outputs.read().iter().any(|(output, _)| self.takes(output, tags, level))
    }

    pub fn info(&self, tags: &str, message: Arguments<'_>) {
        self.write(Instant::now(), Level::Info, tags, message);
    }

    pub fn debug(&self, tags: &str, message: Arguments<'_>) {
        if self.wants(tags, Level::Debug) {
            self.write(Instant::now(), Level::Debug, tags, message);
        }
    }

    fn write(&self, time: Instant, level: Level, tags: &str, message: Arguments<'_>) {
        for (output, sink) in self.outputs.read().iter().filter(|(output, _)| self.takes(output, tags, level)) {
            let Sink { writer, widths, has_failed } = &mut *sink.lock();
            let mut line = String::new();
            widths.resize(output.decorators.len(), 0);
            for (&decorator, width) in output.decorators.iter().zip(widths) {
                let text = self.decoration(decorator, time, level, tags);
                *width = text.len().max(*width);
                _ = write!(line, "[{text:width$}]", width = *width);
            }
            _ = writeln!(line, "{}{message}", if line.is_empty() { "" } else { " " });
            // A log that can no longer be written is no reason to stop the program.
            if let Err(error) = writer.write_all(line.as_bytes())
                && !std::mem::replace(has_failed, true)
            {
                _ = writeln!(Console::Error, "Could not write log: {}: {error}", output.destination);
            }
        }
    }

    fn decoration(&self, decorator: Decorator, time: Instant, level: Level, tags: &str) -> String {
        let uptime = time - self.started;
        match decorator {
            Decorator::Time => calendar_time(epoch_millis(time), libc::localtime_r),
            Decorator::UtcTime => calendar_time(epoch_millis(time), libc::gmtime_r),
            Decorator::Uptime => format!("{:.3}s", uptime.as_secs_f64()),
            Decorator::TimeMillis => format!("{}ms", epoch_millis(time)),
            Decorator::UptimeMillis => format!("{}ms", uptime.as_millis()),
            Decorator::TimeNanos => format!("{}ns", monotonic_time(time).as_nanos()),
            Decorator::UptimeNanos => format!("{}ns", uptime.as_nanos()),
            Decorator::Hostname => host_name(),
            Decorator::Pid => std::process::id().to_string(),
            // SAFETY: the call only returns a number.
            Decorator::Tid => unsafe { libc::gettid() }.to_string(),
            Decorator::Level => level.name().into(),
            Decorator::Tags => tags.into(),
        }
    }

    pub fn describe_settings(&self, settings: &Settings) {
        self.info("gc", format_args!("Using G1"));
        if !self.wants("gc,init", Level::Info) {
            return;
        }
        let megabytes = |bytes: usize| format!("{}M", bytes / MB);
        let lines = [
            ("CardTable entry size", settings.card_size.to_string()),
            ("Version", format!("minijvm {}", env!("CARGO_PKG_VERSION"))),
            ("CPUs", format!("{} available", container::processors())),
            ("Memory", megabytes(container::memory_limit())),
            ("Compressed Oops", "Enabled (Zero based)".into()),
            ("Heap Region Size", megabytes(settings.region_size)),
            ("Heap Initial Capacity", megabytes(settings.initial_heap)),
            ("Heap Max Capacity", megabytes(settings.max_heap)),
            ("Parallel Workers", settings.parallel_threads.to_string()),
            ("Concurrent Workers", settings.concurrent_threads.to_string()),
            ("Concurrent Refinement Workers", settings.refinement_threads.to_string()),
        ];
        lines.iter().for_each(|(name, value)| self.info("gc,init", format_args!("{name}: {value}")));
    }

    pub fn describe_exit(&self, settings: &Settings, usage: Usage) {
        let [total, used, region, young, survivors] = [
            usage.committed,
            usage.used,
            settings.region_size,
            usage.eden.used + usage.survivor.used,
            usage.survivor.used,
        ]
        .map(|bytes| bytes / KB);
        let (young_regions, survivor_regions) = (young.div_ceil(region), survivors.div_ceil(region));
        let tags = "gc,heap,exit";
        self.info(tags, format_args!("Heap"));
        self.info(tags, format_args!(" garbage-first heap   total {total}K, used {used}K"));
        self.info(
            tags,
            format_args!(
                "  region size {region}K, {young_regions} young ({young}K), {survivor_regions} survivors ({survivors}K)"
            ),
        );
    }
}

/// `%p` stands for the process's id, `%hn` for the host's name, and `%t` for the time, as in `2025-01-31_13-05-09`.
fn expand(path: &Path) -> PathBuf {
    let now = calendar_time(epoch_millis(Instant::now()), libc::localtime_r);
    let stamp = now[..now.find('.').unwrap_or(now.len())].replace('T', "_").replace(':', "-");
    let path = path.to_string_lossy().replace("%p", &std::process::id().to_string());
    path.replace("%t", &stamp).replace("%hn", &host_name()).into()
}

fn host_name() -> String {
    let mut name = [0_u8; 256];
    // SAFETY: the call writes only within `name`.
    unsafe { libc::gethostname(name.as_mut_ptr().cast(), name.len()) };
    CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into()
}

/// On the clock of `System.nanoTime`.
fn monotonic_time(time: Instant) -> Duration {
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call writes only `now`.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut now) };
    Duration::new(now.tv_sec as u64, now.tv_nsec as u32).saturating_sub(time.elapsed())
}

fn epoch_millis(time: Instant) -> i64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().saturating_sub(time.elapsed()).as_millis() as i64
}

type SplitTime = unsafe extern "C" fn(*const libc::time_t, *mut libc::tm) -> *mut libc::tm;

/// As in `2025-01-31T13:05:09.042+0100`.
fn calendar_time(epoch_millis: i64, split: SplitTime) -> String {
    // SAFETY: zeroes are a valid `tm`, which the call fills in.
    let parts = unsafe {
        let mut parts: libc::tm = std::mem::zeroed();
        split(&(epoch_millis / 1000), &mut parts);
        parts
    };
    let (year, month, day) = (parts.tm_year + 1900, parts.tm_mon + 1, parts.tm_mday);
    let (hour, minute, second, millis) = (parts.tm_hour, parts.tm_min, parts.tm_sec, epoch_millis % 1000);
    let zone = parts.tm_gmtoff / 3600 * 100 + parts.tm_gmtoff % 3600 / 60;
    format!("{year}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}.{millis:03}{zone:+05}")
}

#[cfg(test)]
mod tests {
    #[test]
    fn times_are_written_as_hotspot_writes_them() {
        assert_eq!(super::calendar_time(1_738_328_709_042, libc::gmtime_r), "2025-01-31T13:05:09.042+0000");
    }
}
