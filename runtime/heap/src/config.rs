//! The heap's options: what the user asked for, its validation, and the defaults that suit the machine.

use std::fmt;

use crate::container;
use crate::log::LogConfig;
use crate::memory::{ADDRESS_LIMIT, GB, KB, MB};
use crate::object::header::MAX_AGE;

/// The values that `-XX:GCCardSizeInBytes` takes.
pub const CARD_SIZES: [usize; 4] = [128, 256, 512, 1024];
const DEFAULT_CARD_SIZE: usize = 512;
const MIN_HEAP: usize = 2 * MB;
const MIN_YOUNG: usize = 64 * KB;
const MIN_REGION: usize = MB;
const MAX_REGION: usize = 32 * MB;
/// The fewest regions that leave room for eden, survivors and old objects.
const MIN_REGIONS: usize = 4;
/// The default region size gives about this many regions.
const TARGET_REGIONS: usize = 2048;
const MAX_THREADS: usize = 256;

/// The heap's options. `None` selects the default; sizes are in bytes.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct HeapConfig {
    /// `-Xms`
    pub initial_heap: Option<usize>,
    /// `-Xmx`
    pub max_heap: Option<usize>,
    /// `-Xmn`
    pub young_size: Option<usize>,
    /// `-XX:GCCardSizeInBytes`
    pub card_size: Option<usize>,
    /// `-XX:G1HeapRegionSize`
    pub region_size: Option<usize>,
    /// `-XX:MaxGCPauseMillis`
    pub max_pause_millis: Option<usize>,
    /// `-XX:ParallelGCThreads`
    pub parallel_threads: Option<usize>,
    /// `-XX:ConcGCThreads`
    pub concurrent_threads: Option<usize>,
    /// `-XX:G1ConcRefinementThreads`
    pub refinement_threads: Option<usize>,
    /// `-XX:InitiatingHeapOccupancyPercent`
    pub initiating_occupancy_percent: Option<usize>,
    /// `-XX:MaxTenuringThreshold`
    pub max_tenuring_threshold: Option<usize>,
    /// `-XX:StressGCEvery`: collect whenever this many bytes have been allocated.
    pub stress_every: Option<usize>,
    /// `-XX:InjectEvacuationFailureEvery`: each worker fails to copy one object in this many.
    pub evacuation_failure_every: Option<usize>,
    /// `-XX:+VerifyAfterGC`
    pub verify_after_gc: bool,
    /// `-XX:+ProtectFreeBlocks`
    pub protect_free_blocks: bool,
    /// `-XX:+DisableExplicitGC`
    pub disable_explicit_gc: bool,
    /// `-XX:+ExplicitGCInvokesConcurrent`
    pub explicit_gc_invokes_concurrent: bool,
    /// Keep a [`PauseRecord`](crate::PauseRecord) of every pause.
    pub record_pauses: bool,
    /// `-Xlog` and `-verbose:gc`
    pub log: LogConfig,
}

/// Why the heap cannot start: one line that names the cause and the remedy.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConfigError(pub(crate) String);

impl fmt::Display for ConfigError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for ConfigError {}

/// The options in force, with every default filled in.
#[derive(Clone, Debug)]
pub struct Settings {
    pub initial_heap: usize,
    pub max_heap: usize,
    /// Fixed by `-Xmn`, or else left to the policy.
    pub young_size: Option<usize>,
    pub card_size: usize,
    pub region_size: usize,
    pub max_pause_millis: usize,
    pub parallel_threads: usize,
    pub concurrent_threads: usize,
    pub refinement_threads: usize,
    /// Fixed by the option, or else left to the policy.
    pub initiating_occupancy_percent: Option<usize>,
    pub max_tenuring_threshold: usize,
    pub stress_every: Option<usize>,
    pub evacuation_failure_every: Option<usize>,
    pub verify_after_gc: bool,
    pub protect_free_blocks: bool,
    pub disable_explicit_gc: bool,
    pub explicit_gc_invokes_concurrent: bool,
    pub record_pauses: bool,
}

/// A size as the user would type it.
pub(crate) fn size_text(bytes: usize) -> String {
    let unit = [(GB, "g"), (MB, "m"), (KB, "k")].into_iter().find(|&(unit, _)| bytes > 0 && bytes.is_multiple_of(unit));
    unit.map_or_else(|| bytes.to_string(), |(unit, suffix)| format!("{}{suffix}", bytes / unit))
}

fn number_in(name: &str, value: Option<usize>, low: usize, high: usize) -> Result<Option<usize>, ConfigError> {
    match value {
        Some(value) if !(low..=high).contains(&value) => {
            Err(ConfigError(format!("-XX:{name}={value} is out of range: use a value from {low} to {high}")))
        }
        _ => Ok(value),
    }
}

fn size_in(flag: &str, value: Option<usize>, low: usize, high: usize, why: &str) -> Result<Option<usize>, ConfigError> {
    match value {
        Some(value) if !(low..=high).contains(&value) => {
            let [value, low, high] = [value, low, high].map(size_text);
            Err(ConfigError(format!("{flag}{value} is out of range{why}: use a size from {low} to {high}")))
        }
        _ => Ok(value),
    }
}

impl HeapConfig {
    /// Turns the values that `java` accepts and [`HeapConfig::validate`] does not into the nearest that it does.
    /// Returns a warning for each that has been cut down.
    pub fn fit(&mut self) -> Vec<String> {
        // These are HotSpot's ways to say "choose for me".
        for option in [&mut self.region_size, &mut self.parallel_threads, &mut self.concurrent_threads] {
            option.take_if(|value| *value == 0);
        }
        self.young_size.take_if(|bytes| *bytes == 0 || *bytes >= usize::MAX - MAX_REGION);
        self.young_size = self.young_size.map(|bytes| bytes.max(MIN_YOUNG));

        let mut warnings = Vec::new();
        if let Some(young) = &mut self.young_size {
            let implied = || (container::memory_limit().min(ADDRESS_LIMIT) / 2).max(self.initial_heap.unwrap_or(0));
            let room = self.max_heap.unwrap_or_else(implied);
            if *young > room && room >= MIN_HEAP {
                let [asked, given] = [*young, room].map(size_text);
                warnings.push(format!("a young generation of {asked} does not fit the heap: it gets at most {given}"));
                *young = room;
            }
        }
        for (name, option, most) in [
            ("ParallelGCThreads", &mut self.parallel_threads, MAX_THREADS),
            ("ConcGCThreads", &mut self.concurrent_threads, MAX_THREADS),
            ("G1ConcRefinementThreads", &mut self.refinement_threads, MAX_THREADS),
            ("MaxGCPauseMillis", &mut self.max_pause_millis, u32::MAX as usize),
        ] {
            if let Some(value) = option.as_mut().filter(|value| **value > most) {
                warnings.push(format!("-XX:{name}={value} is taken as {most}"));
                *value = most;
            }
        }
        warnings
    }

    /// Checks the options and fills in the defaults, without reserving any memory.
    pub fn validate(&self) -> Result<Settings, ConfigError> {
        let card_size = self.card_size.unwrap_or(DEFAULT_CARD_SIZE);
        if !CARD_SIZES.contains(&card_size) {
            return Err(ConfigError(format!(
                "-XX:GCCardSizeInBytes={card_size} is not a card size: use 128, 256, 512 or 1024"
            )));
        }

        let requested_max = match size_in("-Xmx", self.max_heap, MIN_HEAP, ADDRESS_LIMIT, "")? {
            Some(max) => max,
            None => {
                let implied = self.initial_heap.unwrap_or(0).max(self.young_size.unwrap_or(0).saturating_mul(2));
                default_max_heap(container::memory_limit().min(container::address_space_limit()))
                    .max(implied)
                    .min(ADDRESS_LIMIT)
            }
        };
        let within_max = " for the maximum heap size (-Xmx)";
        let initial_heap = size_in("-Xms", self.initial_heap, 0, requested_max, within_max)?;
        let young_size = size_in("-Xmn", self.young_size, MIN_YOUNG, requested_max, within_max)?;
        let region_size = self.checked_region_size(requested_max)?;
        // The lowest addresses cannot be mapped, so the largest heaps lose a little.
        let max_heap = requested_max.next_multiple_of(region_size);
        let max_heap = max_heap.clamp(MIN_REGIONS * region_size, ADDRESS_LIMIT - MAX_REGION);

        let parallel_threads = number_in("ParallelGCThreads", self.parallel_threads, 1, MAX_THREADS)?;
        let concurrent_threads = number_in("ConcGCThreads", self.concurrent_threads, 1, MAX_THREADS)?;
        let refinement_threads = number_in("G1ConcRefinementThreads", self.refinement_threads, 0, MAX_THREADS)?;
        let parallel_threads = parallel_threads.unwrap_or_else(|| default_workers(container::processors()));
        let background_threads = ((parallel_threads + 2) / 4).max(1);
        let occupancy = number_in("InitiatingHeapOccupancyPercent", self.initiating_occupancy_percent, 0, 100)?;
        let tenuring = number_in("MaxTenuringThreshold", self.max_tenuring_threshold, 0, MAX_AGE as usize + 1)?;
        let most = u32::MAX as usize;

        Ok(Settings {
            initial_heap: initial_heap.unwrap_or(0).next_multiple_of(region_size).min(max_heap),
            max_heap,
            young_size,
            card_size,
            region_size,
            max_pause_millis: number_in("MaxGCPauseMillis", self.max_pause_millis, 1, most)?.unwrap_or(200),
            parallel_threads,
            concurrent_threads: concurrent_threads.unwrap_or(background_threads),
            refinement_threads: refinement_threads.unwrap_or(background_threads),
            initiating_occupancy_percent: occupancy,
            max_tenuring_threshold: tenuring.unwrap_or(MAX_AGE as usize),
            stress_every: size_in("-XX:StressGCEvery=", self.stress_every, 1, ADDRESS_LIMIT, "")?,
            evacuation_failure_every: number_in(
                "InjectEvacuationFailureEvery",
                self.evacuation_failure_every,
                1,
                most,
            )?,
            verify_after_gc: self.verify_after_gc,
            protect_free_blocks: self.protect_free_blocks,
            disable_explicit_gc: self.disable_explicit_gc,
            explicit_gc_invokes_concurrent: self.explicit_gc_invokes_concurrent,
            record_pauses: self.record_pauses,
        })
    }

    fn checked_region_size(&self, max_heap: usize) -> Result<usize, ConfigError> {
        let Some(size) = self.region_size else {
            return Ok((max_heap / TARGET_REGIONS).next_power_of_two().clamp(MIN_REGION, MAX_REGION));
        };
        let largest = (1 << (max_heap / MIN_REGIONS).ilog2()).clamp(MIN_REGION, MAX_REGION);
        if size.is_power_of_two() && (MIN_REGION..=largest).contains(&size) {
            return Ok(size);
        }
        let [size, heap, low, high] = [size, max_heap, MIN_REGION, largest].map(size_text);
        Err(ConfigError(format!(
            "-XX:G1HeapRegionSize={size} does not suit a heap of {heap}: use a power of two from {low} to {high}"
        )))
    }
}

/// A quarter of memory, or up to half of a very small one.
fn default_max_heap(memory: usize) -> usize {
    ((memory / 4).max((memory / 2).min(128 * MB)) / MB * MB).clamp(MIN_HEAP, 28 * GB)
}

/// One worker a processor up to eight, then five for every eight: copying is bound by memory.
fn default_workers(processors: usize) -> usize {
    (processors.min(8) + processors.saturating_sub(8) * 5 / 8).min(MAX_THREADS)
}
