//! Profiles: the interpreter's counts for a method, and the guesses in it that have failed.
//!
//! A method that runs from the cache, or inlined in such code, is hardly interpreted. So before the compiler reads a
//! profile, the counts of earlier runs are added to it. A profile is only ever a hint.

use rustc_hash::{FxHashMap, FxHashSet};
use vm::compiled::{Guess, Task};
use vm::interpreter::{Count, Event};
use vm::{Archive, Method};

use crate::fingerprints::Classes;
use crate::pack::Key;
use crate::record::{Reader, Writer};
use crate::{Cache, key_of};

/// A method that got this hot, but not hot enough to be compiled, is compiled in the next run.
const LUKEWARM: u32 = 192;
/// That happens once it has this share of the heat, so that the code needs only what is there early.
const EARLY_SHARE: u32 = 3;
/// Once the run has lasted, a profile with a count this high needs no others.
const AMPLE_COUNT: u32 = 500;
const PLAIN_EVENTS: [Event; 6] =
    [Event::Threw, Event::Caught, Event::Called, Event::NotTaken, Event::Null, Event::OtherClass];
const CLASS_EVENT: usize = PLAIN_EVENTS.len();

/// A bci and a reason.
type Failure = (u32, u8);

/// By the key of the profile.
#[derive(Default)]
pub struct Profiles {
    /// Those that the compiler has read, each with whether it has the earlier counts in it.
    consulted: FxHashMap<Key, bool>,
    failed_earlier: FxHashMap<Key, Vec<Failure>>,
    failed_now: FxHashMap<Key, Vec<Failure>>,
    /// Those whose code cannot be kept, and so is not worth making early.
    pub unkept: FxHashSet<Key>,
}

fn write(counts: &[Count], failures: &[Failure]) -> Option<Writer> {
    let mut out = Writer::default();
    out.list(failures, |out, &(bci, reason)| {
        out.token(bci);
        out.token(reason);
        Some(())
    })?;
    out.list(counts, |out, &Count { bci, event, times }| {
        out.token(bci);
        out.token(times);
        out.token(match event {
            Event::Class(_) => CLASS_EVENT,
            Event::Edge(number) => CLASS_EVENT + 1 + usize::from(number),
            plain => PLAIN_EVENTS.iter().position(|&it| it == plain)?,
        } as u32);
        if let Event::Class(class) = event { out.class(class) } else { Some(()) }
    })?;
    Some(out)
}

/// It halves the counts, so that old runs fade; and leaves out the classes that are not loaded.
pub fn read(record: &[u8], loaded: &Classes) -> Option<(Vec<Failure>, Vec<Option<Count>>)> {
    let mut from = Reader::new(record)?;
    from.find_classes(loaded);
    let failures = from.list(|from| Some((from.token()?, from.token()?)))?;
    let counts = from.list(|from| {
        let (bci, times) = (from.token()?, from.token::<u32>()?.div_ceil(2));
        let event = match from.token()? {
            plain @ ..CLASS_EVENT => Some(PLAIN_EVENTS[plain]),
            CLASS_EVENT => from.class().map(Event::Class),
            edge => Some(Event::Edge((edge - CLASS_EVENT - 1) as u16)),
        };
        Some(event.map(|event| Count { bci, event, times }))
    })?;
    Some((failures, counts))
}

impl Cache {
    pub(crate) fn add_earlier_counts(&self, method: &'static Method) {
        let Some(key) = key_of(method, Key::PROFILE) else { return };
        let mut profiles = self.profiles.lock();
        if profiles.consulted.contains_key(&key) {
            return;
        }
        let is_needed = self.is_advising() || method.counts().iter().all(|count| count.times < AMPLE_COUNT);
        let earlier = is_needed.then(|| read(&self.newest(key)?, &self.fingerprints.classes())).flatten();
        profiles.consulted.insert(key, earlier.is_some());
        if let Some((failures, counts)) = earlier {
            method.add_counts(counts.into_iter().flatten());
            profiles.failed_earlier.extend((!failures.is_empty()).then_some((key, failures)));
        }
    }

    /// Takes the earlier counts out again, so that the run goes on as one with no cache would.
    pub(crate) fn forget_earlier_counts(&self) {
        let (mut profiles, classes) = (self.profiles.lock(), self.fingerprints.classes());
        profiles.failed_earlier.clear();
        for (key, _) in profiles.consulted.extract_if(|_, has_earlier| *has_earlier) {
            classes.get(&key.class).inspect(|class| class.methods()[usize::from(key.method)].clear_counts());
        }
    }

    pub(crate) fn note_failure(&self, guess: Guess) {
        if let Some(key) = key_of(guess.method, Key::PROFILE) {
            self.profiles.lock().failed_now.entry(key).or_default().push((guess.bci, guess.reason));
        }
    }

    pub(crate) fn failed_earlier(&self, guess: Guess) -> bool {
        let has_it = |failures: &Vec<Failure>| failures.contains(&(guess.bci, guess.reason));
        key_of(guess.method, Key::PROFILE)
            .is_some_and(|key| self.profiles.lock().failed_earlier.get(&key).is_some_and(has_it))
    }

    /// The methods whose profiles are worth keeping, with their keys.
    pub(crate) fn profiled_methods(&self) -> Vec<(Key, &'static Method)> {
        let (profiles, classes) = (self.profiles.lock(), self.fingerprints.classes());
        // An initializer's profile is freed when it ends, which another thread may be about to do.
        let has_profile = |method: &&Method| !method.is_initializer() && method.profile().is_some();
        let methods = classes.values().flat_map(|class| class.methods()).filter(has_profile);
        let is_worthy = |&(key, method): &(Key, &'static Method)| {
            Task { method, osr_bci: None }.heat() >= LUKEWARM
                || profiles.consulted.contains_key(&key)
                || profiles.failed_now.contains_key(&key)
        };
        methods.filter_map(|method| Some((key_of(method, Key::PROFILE)?, method))).filter(is_worthy).collect()
    }

    pub(crate) fn keep_profile(&self, key: Key, method: &'static Method) {
        self.add_earlier_counts(method);
        let profiles = self.profiles.lock();
        let mut failures: Vec<_> = [&profiles.failed_earlier, &profiles.failed_now]
            .iter()
            .filter_map(|it| it.get(&key))
            .flatten()
            .copied()
            .collect();
        failures.sort_unstable();
        failures.dedup();
        let threshold = match (Task { method, osr_bci: None }.heat(), self.early_threshold(key)) {
            _ if profiles.unkept.contains(&key) => u16::MAX,
            (_, Some(earlier)) => earlier,
            (heat @ LUKEWARM.., None) => (heat / EARLY_SHARE).min(u16::MAX.into()) as u16,
            _ => 0,
        };
        drop(profiles);
        if let Some(record) = write(&method.counts(), &failures) {
            self.spool(key, record, threshold, false);
        }
    }

    /// From the program's own pack.
    pub(crate) fn early_threshold(&self, profile: Key) -> Option<u16> {
        let pack = self.own_pack()?;
        pack.find(profile).next().map(|place| pack.entry(place).threshold).filter(|&threshold| threshold != 0)
    }
}
