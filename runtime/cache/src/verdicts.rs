//! The verifier's verdicts.
//!
//! The verifier is a function of a class's bytes, its supertypes, and the classes that it loads on the way. A program
//! can see those being loaded. So the record lists them, they are loaded again in that order, and the verdict stands if
//! each is as it was. If one is not, the verifier would have loaded just the same up to there, and takes over.

use std::sync::atomic::Ordering::Relaxed;

use vm::{Class, Name, Result, Thread};

use crate::pack::Key;
use crate::record::{Reader, Writer};
use crate::{Cache, fingerprints};

fn key_of(class: &Class) -> Option<Key> {
    Some(Key { class: fingerprints::of(class)?, method: 0, part: Key::VERDICT })
}

pub fn read(record: &[u8]) -> Option<Vec<(u64, &[u8])>> {
    Reader::new(record)?.list(|from| Some((from.fingerprint()?, from.bytes()?)))
}

impl Cache {
    pub(crate) fn check_verdict(&self, thread: &Thread, class: &'static Class) -> Result<bool> {
        let record = key_of(class).and_then(|key| self.newest(key));
        let Some(loads) = record.as_deref().and_then(read) else { return Ok(false) };
        for (fingerprint, name) in loads {
            let loaded = class.loader().load(thread, Name::new(name))?;
            if fingerprints::of(loaded) != Some(fingerprint) {
                debug!("{class} is verified again, as {loaded} has changed");
                return Ok(false);
            }
        }
        self.totals.verdicts.fetch_add(1, Relaxed);
        Ok(true)
    }

    pub(crate) fn keep_verdict(&self, class: &Class, loaded: &[&'static Class]) {
        let mut out = Writer::default();
        let written = out.list(loaded, |out, class| out.class(class).map(|()| out.bytes(class.name())));
        if let Some(key) = written.and(key_of(class)) {
            self.spool(key, out, 0, false);
        }
    }
}
