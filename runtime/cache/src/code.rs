//! Keeping compiled code, and bringing it back.
//!
//! A method may have a few versions, from before and after a guess failed. Each time that the interpreter reports the
//! method, the newest version whose facts hold is installed. A version that does not fit usually does later, once the
//! program has loaded and resolved what it had when that was compiled.

use std::sync::atomic::Ordering::Relaxed;

use rustc_hash::{FxHashMap, FxHashSet};
use vm::compiled::{Code, Image, Misfit, Task};
use vm::{Archive, Recalled, Thread};

use crate::pack::{Entry, Key, Pack};
use crate::record::Reader;
use crate::{Cache, images, key_of};

/// Another program's code is taken only for a method that is called more than a few times here.
const LEAST_HEAT_TO_BORROW: u32 = 128;
/// A method whose code does not fit yet is given so many times its early threshold.
const PATIENCE: u32 = 2;

/// What has become of a version in this run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    /// It names a class with this fingerprint.
    AwaitsClass(u64),
    /// A fact does not hold. It is tried again after so many more reports.
    AwaitsFact {
        tries: u16,
        reports: u16,
    },
    Useless,
    Damaged,
    Installed,
}

#[derive(Default)]
pub struct Versions {
    /// By the pack's number and the place in its index.
    pub fates: FxHashMap<(usize, usize), Fate>,
    /// What this run has compiled, with more knowledge than any earlier one.
    compiled: FxHashSet<Key>,
}

fn key_of_task(task: Task) -> Option<Key> {
    key_of(
        task.method,
        task.osr_bci.map_or(Some(Key::CODE), |bci| u16::try_from(bci).ok().filter(|&it| it < Key::VERDICT))?,
    )
}

impl Cache {
    pub(crate) fn recall_code(&self, thread: &Thread, task: Task) -> Recalled {
        let is_worthwhile = self.has_own_pack || task.heat() >= LEAST_HEAT_TO_BORROW;
        let Some(key) = key_of_task(task).filter(|_| is_worthwhile) else { return Recalled::Nothing };
        let mut patience = 1;
        for (number, pack) in self.packs.iter().enumerate() {
            for place in pack.find(key) {
                let mut entry = pack.entry(place);
                entry.is_provisional |= !self.has_own_pack;
                let (mut versions, version) = (self.versions.lock(), (number, place));
                let tries = match versions.fates.get(&version).copied() {
                    // What comes after this is older.
                    Some(Fate::Installed) => break,
                    _ if versions.compiled.contains(&key) || entry.is_provisional && !self.is_advising() => continue,
                    Some(Fate::Useless | Fate::Damaged) => continue,
                    Some(Fate::AwaitsClass(class)) if !self.fingerprints.classes().contains_key(&class) => None,
                    Some(Fate::AwaitsFact { tries, reports: reports @ 1.. }) => {
                        versions.fates.insert(version, Fate::AwaitsFact { tries, reports: reports - 1 });
                        None
                    }
                    Some(Fate::AwaitsFact { tries, .. }) => Some(tries.saturating_add(1)),
                    Some(Fate::AwaitsClass(_)) | None => Some(0),
                };
                patience = PATIENCE;
                let Some(outcome) = tries.map(|tries| self.link(thread, task, pack, entry, tries)) else { continue };
                versions.fates.insert(version, outcome.as_ref().map_or_else(|&fate| fate, |_| Fate::Installed));
                if let Ok(code) = outcome {
                    self.totals.recalled.fetch_add(1, Relaxed);
                    self.settle_in_time();
                    return Recalled::Code(Box::new(code));
                }
            }
        }
        let is_early = task.osr_bci.is_none() && self.is_advising() && self.keeps_code();
        let threshold = is_early.then(|| self.early_threshold(Key { part: Key::PROFILE, ..key })).flatten();
        threshold.map_or(Recalled::Nothing, |heat| Recalled::EarlyThreshold(u32::from(heat) * patience))
    }

    fn link(&self, thread: &Thread, task: Task, pack: &Pack, entry: Entry, tries: u16) -> Result<Code, Fate> {
        let method = task.method;
        let record = self.read(pack, entry).ok_or(Fate::Damaged)?;
        let mut from = Reader::new(&record).ok_or(Fate::Damaged)?;
        if let Some(missing) = from.find_classes(&self.fingerprints.classes()) {
            debug!("{method}: its code needs a class that has changed, or is not loaded yet ({missing:016x})");
            return Err(Fate::AwaitsClass(missing));
        }
        let image = images::read(&mut from, task, &self.build.addresses).ok_or(Fate::Damaged)?;
        let named: Vec<_> = from.classes.into_iter().flatten().collect();
        // SAFETY: the checksum shows that it was written in this setting, to a file that no other user can write.
        unsafe { image.link(thread, &named, entry.is_provisional) }.map_err(|misfit| {
            debug!("{method}: its code {misfit}");
            if let Misfit::Fact(_) = misfit { Fate::AwaitsFact { tries, reports: tries / 2 } } else { Fate::Useless }
        })
    }

    pub(crate) fn keep_code(&self, task: Task, image: Result<&Image, &'static str>) {
        let Some(key) = key_of_task(task) else { return };
        self.versions.lock().compiled.insert(key);
        match image.and_then(|it| images::write(it, &self.build.addresses).ok_or("it names what has no lasting name")) {
            Ok(record) => {
                self.totals.kept.fetch_add(1, Relaxed);
                self.spool(key, record, 0, self.is_advising());
            }
            Err(reason) => {
                debug!("{}: its code is not kept, as {reason}", task.method);
                self.totals.unkept.fetch_add(1, Relaxed);
                self.profiles.lock().unkept.insert(Key { part: Key::PROFILE, ..key });
            }
        }
        self.settle_in_time();
    }
}
