//! Naming classes from run to run.
//!
//! A fingerprint is a hash of a class's bytes, of its supertypes' fingerprints, and of what the VM makes of its loader.
//! So classes with one fingerprint have the same layout, tables and code, and the same relations to other such classes.
//! No two classes of a run share one: a second copy, in another loader say, takes the next of a sequence.

use std::collections::hash_map::Entry;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::{RwLock, RwLockReadGuard};
use rustc_hash::FxHashMap;
use vm::{Class, GroupId};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// Further copies of a class get no fingerprint, and so nothing from the cache.
const MAX_COPIES: usize = 64;

pub type Classes = FxHashMap<u64, &'static Class>;

/// It keeps no class alive, so use one before the next poll.
#[derive(Default)]
pub struct Fingerprints(RwLock<Classes>);

pub fn of(class: &Class) -> Option<u64> {
    Some(class.fingerprint.load(Relaxed)).filter(|&fingerprint| fingerprint != 0)
}

/// JDK 17 numbers the classes of lambdas as they are made, and no code depends on a hidden class's name.
fn hash_bytes(class: &Class, bytes: &[u8]) -> u64 {
    let given = class.name().rsplitn(2, |&byte| byte == b'+').last().filter(|_| class.is_hidden());
    let numbered = given.filter(|name| name.last().is_some_and(u8::is_ascii_digit));
    let entry = numbered.map(|name| [&[1][..], &(name.len() as u16).to_be_bytes(), name].concat());
    let place = entry.as_ref().and_then(|entry| bytes.windows(entry.len()).position(|window| window == entry));
    let (Some(entry), Some(place)) = (entry, place) else { return xxh3_64(bytes) };
    let digits = entry.iter().rev().take_while(|byte| byte.is_ascii_digit()).count().min(entry.len() - 3);
    xxh3_64_with_seed(
        &bytes[place + entry.len()..],
        xxh3_64(&[&bytes[..place], &entry[3..entry.len() - digits]].concat()),
    )
}

fn compute(class: &'static Class, bytes: &[u8]) -> Option<u64> {
    let mut hash = if bytes.is_empty() { class.value_type() as u64 } else { hash_bytes(class, bytes) };
    let mut add = |word: u64| hash = xxh3_64_with_seed(&word.to_le_bytes(), hash);
    for related in class.super_class.iter().chain(&class.interfaces).chain(&class.element) {
        add(of(related)?);
    }
    // Whether a method overrides one of package access depends on the loaders.
    class.ancestors().for_each(|ancestor| add((ancestor.loader() == class.loader()).into()));
    let (is_mortal, has_own_group) = (class.group != GroupId::PERMANENT, class.group != class.loader().group);
    let traits = [class.is_hidden(), class.is_trusted(), class.is_privileged(), is_mortal, has_own_group];
    add(traits.into_iter().fold(class.loader().kind as u64, |all, it| all << 1 | u64::from(it)));
    Some(hash)
}

impl Fingerprints {
    pub fn add(&self, class: &'static Class, bytes: &[u8]) {
        // One of the booted library has its own already.
        let sequence = std::iter::successors(of(class).or_else(|| compute(class, bytes)), |last| {
            Some(xxh3_64(&last.to_le_bytes()))
        });
        let mut classes = self.0.write();
        for fingerprint in sequence.take(MAX_COPIES) {
            if let Entry::Vacant(place) = classes.entry(fingerprint) {
                return place.insert(class).fingerprint.store(fingerprint, Relaxed);
            }
        }
    }

    pub fn forget(&self, dead: &[&'static Class]) {
        let mut classes = self.0.write();
        dead.iter().filter_map(|class| of(class)).for_each(|fingerprint| _ = classes.remove(&fingerprint));
    }

    pub fn classes(&self) -> RwLockReadGuard<'_, Classes> {
        self.0.read()
    }
}
