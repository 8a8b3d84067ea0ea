//! The cache between runs: compiled code, profiles and the verifier's verdicts. It fills itself.
//!
//! Each program has one file, a `pack`, for each `setting` of build, processor, JDK and options. A program that has no
//! pack yet borrows from others'. Records know classes by their `fingerprints`, so an edit loses only the records that
//! name the edited class. A run spools what it learns, and at its end may `save` a new pack in place of the old.
//!
//! The booted class library is `kept` apart, for all programs, as the `arena` of a process that did nothing but boot.
//!
//! Three things keep it from changing what a program does:
//!
//! 1. A record is used only if its checksum holds, in a file that nobody else can write (`folder`).
//! 2. `code` is installed only while every fact that the compiler was told holds again, and then is guarded and
//!    invalidated like any other. Nothing is loaded, initialized or allocated to make a fact hold.
//! 3. `verdicts` load the classes that the verifier would. `profiles` are hints.
//!
//! Whatever goes wrong is logged, and costs speed only. `docs/cache.md` is the manual.

macro_rules! info {
    ($($message:tt)+) => { vm::vm().heap.log_info("cache", format_args!($($message)+)) };
}

macro_rules! debug {
    ($($message:tt)+) => { vm::vm().heap.log_debug("cache", format_args!($($message)+)) };
}

mod arena;
mod code;
mod commands;
mod fingerprints;
mod folder;
mod images;
mod kept;
pub mod pack;
mod profiles;
mod record;
mod save;
mod setting;
mod verdicts;

use std::io;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Once, OnceLock};
use std::time::Duration;

pub use arena::Allocator;
pub use commands::{clear, describe};
pub use kept::{Shelf, start_keeping};
use parking_lot::Mutex;
use vm::compiled::{self, Guess, Image, Task};
use vm::{Archive, Class, Method, Recalled, Stopped, Thread, vm};
use xxhash_rust::xxh3::xxh3_64;

use folder::{Folder, Name};
use pack::{Entry, Key, Pack};

const DEFAULT_LIMIT: usize = 512 << 20;
const DEFAULT_SETTLE_MILLIS: usize = 10_000;
/// A program with no pack borrows from the largest few of those that were used last.
const RECENT_PACKS: usize = 16;
const BORROWED_PACKS: usize = 4;

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub is_off: bool,
    pub is_read_only: bool,
    pub folder: Option<PathBuf>,
    /// In bytes, for the whole folder.
    pub limit: Option<usize>,
    /// When provisional code is replaced.
    pub settle_millis: Option<usize>,
}

impl Options {
    fn limit(&self) -> u64 {
        self.limit.unwrap_or(DEFAULT_LIMIT) as u64
    }
}

/// What is being run.
pub struct Run {
    /// The main class, the jar or the module.
    pub program: String,
    pub class_path: String,
    /// Tells of the JDK and of the compiler's options. No code is shared unless it is the same.
    pub setting: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Access {
    Writing,
    Reading,
    /// It only adds up the sizes of the records that it would write.
    Measuring,
}

#[derive(Default)]
struct Totals {
    recalled: AtomicU64,
    kept: AtomicU64,
    unkept: AtomicU64,
    verdicts: AtomicU64,
    code_bytes: AtomicU64,
    plain_code_bytes: AtomicU64,
}

/// No lock of it is held across a poll. They nest in the order of the fields.
pub struct Cache {
    options: Options,
    access: Access,
    folder: Folder,
    name: Name,
    build: setting::Build,
    /// The program's own, or else those that it borrows from.
    packs: Vec<Pack>,
    has_own_pack: bool,
    versions: Mutex<code::Versions>,
    profiles: Mutex<profiles::Profiles>,
    fingerprints: fingerprints::Fingerprints,
    news: Mutex<save::News>,
    totals: Totals,
    timer: Once,
    is_settled: AtomicBool,
    is_damaged: AtomicBool,
    has_failed_to_write: AtomicBool,
}

static CACHE: OnceLock<Cache> = OnceLock::new();

/// Gives the VM its cache, unless that cannot be used. The VM exists, and has loaded no class.
pub fn install(options: Options, run: Run) {
    let access = if options.is_read_only { Access::Reading } else { Access::Writing };
    match Cache::open(options, &run, access) {
        Ok(cache) => vm().set_archive(CACHE.get_or_init(|| cache)),
        Err(reason) => decline(&reason),
    }
}

/// Logs why the run has no cache.
pub fn decline(reason: &str) {
    info!("The cache is not used: {reason}");
}

pub fn log(message: &str) {
    info!("{message}");
}

/// Whether the run has found what others in its setting left, and may write.
pub fn adds_to_earlier_runs() -> bool {
    CACHE.get().is_some_and(|cache| cache.keeps_code() && !cache.packs.is_empty())
}

/// As [`install`], but the cache is empty and touches no file. It serves [`code_bytes`].
pub fn install_to_measure() {
    let run = Run { program: String::new(), class_path: String::new(), setting: String::new() };
    if let Ok(cache) = Cache::open(Options { folder: Some("/".into()), ..Options::default() }, &run, Access::Measuring)
    {
        vm().set_archive(CACHE.get_or_init(|| cache));
    }
}

/// What this run's compiled code takes on disk.
pub struct CodeBytes {
    pub methods: u64,
    pub packed: u64,
    /// With four bytes for each of the cache's own tokens. The metadata in it is packed even so.
    pub plain: u64,
}

pub fn code_bytes() -> Option<CodeBytes> {
    let Totals { kept, code_bytes, plain_code_bytes, .. } = &CACHE.get()?.totals;
    Some(CodeBytes {
        methods: kept.load(Relaxed),
        packed: code_bytes.load(Relaxed),
        plain: plain_code_bytes.load(Relaxed),
    })
}

/// Keeps what the run has learnt. The thread is running, and the VM is about to end.
pub fn finish(thread: &Thread) {
    let Some(cache) = CACHE.get() else { return };
    if vm().archive().is_none() {
        return decline("an agent is loaded");
    }
    let Totals { recalled, kept, unkept, verdicts, .. } = &cache.totals;
    let [recalled, kept, unkept, verdicts] = [recalled, kept, unkept, verdicts].map(|total| total.load(Relaxed));
    info!(
        "Used {recalled} compiled methods and {verdicts} verdicts; compiled {kept} that can be kept, {unkept} that cannot"
    );
    cache.save(thread);
}

fn key_of(method: &Method, part: u16) -> Option<Key> {
    Some(Key { class: fingerprints::of(method.class())?, method: method.index(), part })
}

impl Run {
    /// Digits do not count, as they are mostly versions and the names of temporary files.
    fn name(&self) -> String {
        let without_digits = |text: &str| text.replace(|letter: char| letter.is_ascii_digit(), "");
        let word = self.program.rsplit('/').next().unwrap_or_default();
        let word = without_digits(word).replace(|letter: char| !letter.is_ascii_alphabetic() && letter != '.', "_");
        let hash = xxh3_64(without_digits(&format!("{}\0{}", self.program, self.class_path)).as_bytes());
        format!("{}-{:08x}", &word[word.len().saturating_sub(60)..], hash as u32)
    }
}

impl Cache {
    fn open(options: Options, run: &Run, access: Access) -> Result<Cache, String> {
        let build = setting::Build::find().ok_or("the linker gave this build no id")?;
        let folder = Folder::locate(options.folder.as_deref()).map_err(|error| error.to_string())?;
        let name = Name { setting: setting::setting(&build, &run.setting), program: run.name() };
        let (mut packs, mut has_own_pack) = (Vec::new(), false);
        if access != Access::Measuring {
            folder.check().map_err(|error| format!("{}: {error}", folder.path().display()))?;
            packs.extend(open_pack(&folder, &name));
            has_own_pack = !packs.is_empty();
            if !has_own_pack {
                info!("{} has no pack for {} in setting {:016x}", folder.path().display(), name.program, name.setting);
                packs = packs_to_borrow(&folder, &name);
            }
        }
        let (versions, profiles, fingerprints, news, totals) = Default::default();
        let [is_settled, is_damaged, has_failed_to_write] = Default::default();
        Ok(Cache {
            options,
            access,
            folder,
            name,
            build,
            packs,
            has_own_pack,
            versions,
            profiles,
            fingerprints,
            news,
            totals,
            timer: Once::new(),
            is_settled,
            is_damaged,
            has_failed_to_write,
        })
    }

    fn own_pack(&self) -> Option<&Pack> {
        self.packs.first().filter(|_| self.has_own_pack)
    }

    fn read(&self, pack: &Pack, entry: Entry) -> Option<Vec<u8>> {
        let record = pack.read(entry);
        if record.is_none() && !self.is_damaged.swap(true, Relaxed) {
            info!("A record is damaged, and is not used");
        }
        record
    }

    fn newest(&self, key: Key) -> Option<Vec<u8>> {
        self.packs.iter().find_map(|pack| self.read(pack, pack.entry(pack.find(key).next()?)))
    }

    /// If the run lasts, it saves what it has, as it may end by being killed. It then drops the code that rests on
    /// other runs' profiles, and compiles what is still hot from its own.
    fn settle_in_time(&self) {
        let settle = || {
            let cache = CACHE.get().expect("it is installed");
            let millis = cache.options.settle_millis.unwrap_or(DEFAULT_SETTLE_MILLIS);
            std::thread::sleep(Duration::from_millis(millis as u64).saturating_sub(vm().started.elapsed()));
            let Ok(thread) = Thread::attach(0) else { return };
            cache.save(thread);
            vm::stop_the_world("Deoptimize", |stopped| {
                cache.is_settled.store(true, Relaxed);
                cache.forget_earlier_counts();
                info!(
                    "The run has lasted, so {} provisional methods are profiled afresh",
                    compiled::invalidate_provisional(stopped)
                );
            });
            // SAFETY: the thread is not used again.
            unsafe { thread.detach() };
        };
        if self.access != Access::Measuring {
            self.timer.call_once(|| _ = std::thread::Builder::new().name("Cache".into()).spawn(settle));
        }
    }
}

fn open_pack(folder: &Folder, name: &Name) -> Option<Pack> {
    let (opened, program) = (folder.open(name), &name.program);
    match &opened {
        Ok(pack) => info!("Reading the pack of {program}, with {} records", pack.entries().len()),
        Err(error) if error.kind() == io::ErrorKind::NotFound => {}
        Err(error) => info!("The pack of {program} is not used: {error}"),
    }
    opened.ok()
}

fn packs_to_borrow(folder: &Folder, own: &Name) -> Vec<Pack> {
    let mut others = folder.list();
    others.retain(|it| it.is_finished && it.name.setting == own.setting && it.name != *own);
    others.truncate(RECENT_PACKS);
    others.sort_by_key(|it| std::cmp::Reverse(it.bytes));
    others.iter().filter_map(|it| open_pack(folder, &it.name)).take(BORROWED_PACKS).collect()
}

impl Archive for Cache {
    fn defined(&self, class: &'static Class, bytes: &[u8]) {
        self.fingerprints.add(class, bytes);
    }

    fn unload(&self, _: &Stopped, classes: &[&'static Class]) {
        self.fingerprints.forget(classes);
    }

    fn is_verified(&self, thread: &Thread, class: &'static Class) -> vm::Result<bool> {
        self.check_verdict(thread, class)
    }

    fn verified(&self, class: &'static Class, loaded: &[&'static Class]) {
        self.keep_verdict(class, loaded);
    }

    fn recall(&self, thread: &Thread, task: Task) -> Recalled {
        self.recall_code(thread, task)
    }

    fn keeps_code(&self) -> bool {
        self.access != Access::Reading && !self.has_failed_to_write.load(Relaxed)
    }

    fn keep(&self, task: Task, image: Result<&Image, &'static str>) {
        self.keep_code(task, image);
    }

    fn complete_profile(&self, method: &'static Method) {
        self.add_earlier_counts(method);
    }

    fn is_advising(&self) -> bool {
        !self.packs.is_empty() && !self.is_settled.load(Relaxed)
    }

    fn guess_failed(&self, guess: Guess) {
        self.note_failure(guess);
    }

    fn has_failed(&self, guess: Guess) -> bool {
        self.failed_earlier(guess)
    }
}
