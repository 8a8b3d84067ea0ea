//! What was measured in one pause, and the lines that the log makes of it.

use std::fmt::Arguments;
use std::time::{Duration, Instant};

use super::{GcId, Level, Log};
use crate::evacuate::{AGES, Outcome, Plan, Tally};
use crate::memory::MB;
use crate::space::{Kind, Space};
use crate::{Cause, PauseDetails, PauseKind, PauseRecord, PhaseTimes, Settings, Usage};

/// The heap and the process at one moment.
#[derive(Clone, Copy, Default)]
pub(crate) struct Census {
    pub usage: Usage,
    /// Eden, survivor, old and humongous.
    regions: [usize; 4],
    /// User and system.
    processor_seconds: [f64; 2],
}

impl Census {
    /// Leaves out what `log` has no use for.
    pub fn new(space: &Space, usage: Usage, log: &Log) -> Census {
        let mut census = Census { usage, ..Census::default() };
        if log.wants("gc,heap", Level::Info) {
            let kinds: [&[Kind]; 4] =
                [&[Kind::Eden], &[Kind::Survivor], &[Kind::Old], &[Kind::Humongous, Kind::HumongousTail]];
            census.regions = kinds.map(|kinds| space.blocks.matching(|kind| kinds.contains(&kind)).count());
        }
        if log.wants("gc,cpu", Level::Info) {
            // SAFETY: zeroes are a valid `rusage`, which the call fills in.
            let used = unsafe {
                let mut used: libc::rusage = std::mem::zeroed();
                libc::getrusage(libc::RUSAGE_SELF, &mut used);
                used
            };
            census.processor_seconds =
                [used.ru_utime, used.ru_stime].map(|time| time.tv_sec as f64 + time.tv_usec as f64 / 1e6);
        }
        census
    }
}

pub(crate) struct Report {
    pub id: GcId,
    pub kind: PauseKind,
    cause: Option<Cause>,
    pub started: Instant,
    duration: Duration,
    pub details: PauseDetails,
    pub before: Census,
    pub after: Census,
    evacuation: Option<(Plan, Outcome)>,
    pub full_phases: Vec<(&'static str, Duration)>,
}

fn millis(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

impl Report {
    pub fn new(id: GcId, cause: Option<Cause>, started: Instant, before: Census) -> Report {
        let (kind, duration, details) = (PauseKind::Young, Duration::ZERO, PauseDetails::default());
        Report {
            id,
            kind,
            cause,
            started,
            duration,
            details,
            before,
            after: before,
            evacuation: None,
            full_phases: Vec::new(),
        }
    }

    pub fn note_evacuation(&mut self, plan: Plan, outcome: Outcome, start_of_marking: Duration) {
        let busy = outcome.average(|worker| worker.root_time + worker.scan_time + worker.copy_time);
        self.details = PauseDetails {
            thread_roots: outcome.average(|worker| worker.root_time),
            idle_workers: outcome.evacuate_time.saturating_sub(busy),
            references: outcome.reference_time,
            regions: outcome.prepare_time + outcome.free_time,
            start_of_marking,
            ..self.details
        };
        self.evacuation = Some((plan, outcome));
    }

    pub fn finish(&mut self, after: Census) {
        (self.after, self.duration) = (after, self.started.elapsed());
    }

    pub fn record(&self, log: &Log) -> PauseRecord {
        let outcome = self.evacuation.as_ref().map(|(_, outcome)| outcome);
        let phases = outcome.map_or(PhaseTimes::default(), |outcome| PhaseTimes {
            merge_heap_roots: outcome.merge_time,
            scan_heap_roots: outcome.average(|worker| worker.scan_time),
            object_copy: outcome.average(|worker| worker.copy_time),
            clear_logged_cards: outcome.clear_time,
            redirty_logged_cards: outcome.redirty_time,
        });
        PauseRecord {
            kind: self.kind,
            cause: self.cause,
            start: self.started - log.started,
            duration: self.duration,
            used_before: self.before.usage.used,
            used_after: self.after.usage.used,
            committed: self.after.usage.committed,
            phases,
            scanned_cards: outcome.map_or(0, |outcome| outcome.total(|worker| worker.scanned_cards)),
            found_roots: outcome.map_or(0, |outcome| outcome.total(|worker| worker.found_roots)),
            copied_bytes: outcome.map_or(0, Outcome::copied_bytes),
        }
    }

    fn title(&self) -> String {
        let name = match self.kind {
            PauseKind::Young => "Young (Normal)",
            PauseKind::ConcurrentStart => "Young (Concurrent Start)",
            PauseKind::Mixed => "Young (Mixed)",
            PauseKind::Remark => "Remark",
            PauseKind::Cleanup => "Cleanup",
            PauseKind::Full => "Full",
        };
        self.cause.map_or_else(|| format!("Pause {name}"), |cause| format!("Pause {name} ({})", cause.name()))
    }

    /// Writes all lines at the end, as only then is the pause's kind known. The first bears the time of its start.
    pub fn write(&self, log: &Log, settings: &Settings) {
        if log.is_silent() {
            return;
        }
        let (lines, title) = (Lines { log, id: self.id }, self.title());
        log.write(self.started, Level::Info, "gc,start", format_args!("{} {title}", self.id));
        let mut failure = "";
        if let Some((plan, outcome)) = &self.evacuation {
            lines.info(
                "gc,task",
                format_args!("Using {} workers of {} for evacuation", outcome.workers.len(), settings.parallel_threads),
            );
            lines.ages(plan, outcome, settings);
            lines.phases(outcome, self.duration);
            failure = if outcome.ran_out_of_room { " (Evacuation Failure: Allocation)" } else { "" };
        }
        for (number, (name, time)) in (1..).zip(&self.full_phases) {
            lines.info("gc,phases", format_args!("Phase {number}: {name} {:.3}ms", millis(*time)));
        }
        if self.cause.is_some() {
            self.write_regions(&lines, settings);
        }
        let [before, after, committed] =
            [self.before.usage.used, self.after.usage.used, self.after.usage.committed].map(|bytes| bytes / MB);
        lines.info(
            "gc",
            format_args!("{title}{failure} {before}M->{after}M({committed}M) {:.3}ms", millis(self.duration)),
        );
        let [user, system] =
            [0, 1].map(|part| self.after.processor_seconds[part] - self.before.processor_seconds[part]);
        lines.info("gc,cpu", format_args!("User={user:.2}s Sys={system:.2}s Real={:.2}s", self.duration.as_secs_f64()));
    }

    fn write_regions(&self, lines: &Lines<'_>, settings: &Settings) {
        let survivor_capacity = self.evacuation.as_ref().map_or(0, |(plan, _)| plan.survivor_capacity);
        let limits = [Some(self.after.usage.eden.committed), Some(survivor_capacity), None, None];
        for (index, name) in ["Eden", "Survivor", "Old", "Humongous"].into_iter().enumerate() {
            let limit =
                limits[index].map_or(String::new(), |bytes| format!("({})", bytes.div_ceil(settings.region_size)));
            lines.info(
                "gc,heap",
                format_args!("{name} regions: {}->{}{limit}", self.before.regions[index], self.after.regions[index]),
            );
        }
    }
}

/// Writes lines that open with one collection's id.
struct Lines<'a> {
    log: &'a Log,
    id: GcId,
}

impl Lines<'_> {
    fn write(&self, level: Level, tags: &str, message: Arguments<'_>) {
        self.log.write(Instant::now(), level, tags, format_args!("{} {message}", self.id));
    }

    fn info(&self, tags: &str, message: Arguments<'_>) {
        self.write(Level::Info, tags, message);
    }

    fn ages(&self, plan: &Plan, outcome: &Outcome, settings: &Settings) {
        let (desired, age, most) = (plan.survivor_capacity / 2, plan.tenuring_age, settings.max_tenuring_threshold);
        let summary = format_args!("Desired survivor size {desired} bytes, new threshold {age} (max threshold {most})");
        self.write(Level::Debug, "gc,age", summary);
        let mut total = 0;
        for (age, bytes) in (1..).zip(&outcome.copied_by_age[..AGES]).filter(|(_, bytes)| **bytes > 0) {
            total += bytes;
            self.write(Level::Trace, "gc,age", format_args!("- age {age:3}: {bytes:10} bytes, {total:10} total"));
        }
        let (old, copied) = (plan.old_regions.len(), outcome.copied_bytes());
        self.write(
            Level::Debug,
            "gc,ergo",
            format_args!("Evacuated {old} old regions, copied {copied} bytes, promoted {}", outcome.promoted_bytes),
        );
    }

    fn phases(&self, outcome: &Outcome, duration: Duration) {
        let mut other = duration;
        let mut phase = |name: &str, time: Duration| {
            other = other.saturating_sub(time);
            self.info("gc,phases", format_args!("  {name}: {:.2}ms", millis(time)));
        };
        let times = |name, time: fn(&Tally) -> Duration| {
            self.spread(name, 2, outcome.workers.iter().map(|worker| millis(time(worker))))
        };
        let counts = |name, count: fn(&Tally) -> usize| {
            self.spread(name, 0, outcome.workers.iter().map(|worker| count(worker) as f64))
        };

        phase("Pre Evacuate Collection Set", outcome.prepare_time);
        phase("Merge Heap Roots", outcome.merge_time);
        phase("Evacuate Collection Set", outcome.evacuate_time);
        times("Ext Root Scanning (ms):", |worker| worker.root_time);
        times("Scan Heap Roots (ms):", |worker| worker.scan_time);
        counts("  Scanned Cards:", |worker| worker.scanned_cards);
        counts("  Found Roots:", |worker| worker.found_roots);
        times("Object Copy (ms):", |worker| worker.copy_time);
        times("Termination (ms):", |worker| worker.termination_time);
        let after = [
            ("Reference Processing (ms):", outcome.reference_time),
            ("Clear Logged Cards (ms):", outcome.clear_time),
            ("Redirty Logged Cards (ms):", outcome.redirty_time),
            ("Free Collection Set (ms):", outcome.free_time),
        ];
        phase("Post Evacuate Collection Set", after.iter().map(|(_, time)| *time).sum());
        after.into_iter().for_each(|(name, time)| self.spread(name, 3, [millis(time)].into_iter()));
        self.info("gc,phases", format_args!("  Other: {:.2}ms", millis(other)));
    }

    /// One figure for each worker, summed up.
    fn spread(&self, name: &str, decimals: usize, values: impl Iterator<Item = f64>) {
        let values: Vec<_> = values.collect();
        let (min, max) = values.iter().fold((f64::MAX, 0.0), |(min, max), &value| (value.min(min), value.max(max)));
        let (sum, workers) = (values.iter().sum::<f64>(), values.len());
        let (average, fine, difference) = (sum / workers as f64, decimals.max(1), max - min);
        let figures = format!(
            "Min: {min:.decimals$}, Avg: {average:.fine$}, Max: {max:.decimals$}, Diff: {difference:.decimals$}, Sum: {sum:.decimals$}"
        );
        self.write(Level::Debug, "gc,phases", format_args!("    {name:<30} {figures}, Workers: {workers}"));
    }
}
