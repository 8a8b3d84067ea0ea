//! Writing the program's pack anew: what this run has learnt, and what is still of use of the old.

use std::io;
use std::sync::atomic::Ordering::Relaxed;
use std::time::SystemTime;

use vm::{Archive, Thread};

use crate::code::Fate;
use crate::pack::{self, ENTRY_BYTES, Entry, Key, Pack, Spool};
use crate::record::Writer;
use crate::{Access, Cache};

/// A pack is not rewritten for less than this share of news.
const LEAST_NEWS: u64 = 40;
/// About what a profile takes.
const PROFILE_BYTES: u64 = 100;
/// A record goes once the pack has been written so often without its class being loaded.
const MAX_AGE: u8 = 8;
const MAX_VERSIONS: usize = 3;

#[derive(Default)]
pub struct News {
    /// Made when there is something to write.
    spool: Option<Spool>,
    /// Since the pack was last written.
    bytes: u64,
}

impl Cache {
    fn pack_limit(&self) -> u64 {
        self.options.limit().min(pack::MAX_BYTES)
    }

    pub(crate) fn spool(&self, key: Key, record: Writer, threshold: u16, is_provisional: bool) {
        let (saving, record) = (record.saving() as u64, record.finish());
        if key.is_code() {
            let bytes = (ENTRY_BYTES + pack::CHECKSUM_BYTES + record.len()) as u64;
            self.totals.code_bytes.fetch_add(bytes, Relaxed);
            self.totals.plain_code_bytes.fetch_add(bytes + saving, Relaxed);
        }
        if self.access != Access::Writing || self.has_failed_to_write.load(Relaxed) {
            return;
        }
        let News { spool, bytes } = &mut *self.news.lock();
        let mut push = || {
            if spool.is_none() {
                *spool = Some(Spool::new(self.folder.nameless_file()?, self.name.setting));
            }
            let with_room = spool.as_mut().filter(|it| it.bytes + (record.len() as u64) < self.pack_limit());
            with_room.map_or(Ok(()), |spool| spool.push(key, &record, threshold, is_provisional))
        };
        *bytes += record.len() as u64;
        push().unwrap_or_else(|error| self.give_up_writing(&error));
    }

    fn give_up_writing(&self, error: &io::Error) {
        if !self.has_failed_to_write.swap(true, Relaxed) {
            info!("Nothing is kept, as {} cannot be written: {error}", self.folder.path().display());
        }
    }

    /// The thread is running, and lets pauses happen while it writes.
    pub(crate) fn save(&self, thread: &Thread) {
        if !self.keeps_code() || self.access != Access::Writing || vm::vm().archive().is_none() {
            return;
        }
        let methods = self.profiled_methods();
        if let Some(pack) = self.own_pack().filter(|_| !self.is_damaged.load(Relaxed)) {
            let unknown = methods.iter().filter(|it| pack.find(it.0).is_empty()).count() as u64;
            if (self.news.lock().bytes + unknown * PROFILE_BYTES) * LEAST_NEWS < pack.bytes
                && pack.bytes <= self.pack_limit()
            {
                // The time says which packs to remove first.
                _ = pack.file.set_modified(SystemTime::now());
                return;
            }
        }
        methods.into_iter().for_each(|(key, method)| self.keep_profile(key, method));
        let old = self.old_entries();
        thread.blocking(|| self.write_pack(old).unwrap_or_else(|error| self.give_up_writing(&error)));
    }

    /// Each with its pack's number, and with whether its code has been installed.
    fn old_entries(&self) -> Vec<(usize, Entry, bool)> {
        let (versions, classes, mut entries) = (self.versions.lock(), self.fingerprints.classes(), Vec::new());
        for (number, pack) in self.packs.iter().enumerate() {
            let is_intact = |entry| !self.is_damaged.load(Relaxed) || pack.read(entry).is_some();
            for (place, mut entry) in pack.entries().enumerate() {
                let is_installed = versions.fates.get(&(number, place)) == Some(&Fate::Installed);
                let is_loaded = is_installed || classes.contains_key(&entry.key.class);
                entry.age = if is_loaded { 0 } else { entry.age.saturating_add(1) };
                let is_wanted = match self.has_own_pack {
                    true => entry.age <= MAX_AGE,
                    false => {
                        (entry.is_provisional, entry.threshold) = (true, 0);
                        if entry.key.is_code() { is_installed } else { is_loaded }
                    }
                };
                entries.extend((is_wanted && is_intact(entry)).then_some((number, entry, is_installed)));
            }
        }
        entries
    }

    fn write_pack(&self, old: Vec<(usize, Entry, bool)>) -> io::Result<()> {
        let News { spool, bytes } = &mut *self.news.lock();
        if self.has_failed_to_write.load(Relaxed) {
            return Ok(());
        }
        let new = spool.iter().flat_map(|spool| spool.entries.iter().rev()).map(|&it| (self.packs.len(), it, false));
        let mut all: Vec<_> = new.chain(old).collect();
        all.sort_by_key(|it| it.1.key);
        let mut entries = Vec::with_capacity(all.len());
        for versions in all.chunk_by(|a, b| a.1.key == b.1.key) {
            let most = if versions[0].1.key.is_code() { MAX_VERSIONS } else { 1 };
            entries.extend(
                versions.iter().enumerate().filter(|(rank, it)| *rank < most || it.2).map(|(_, it)| (it.0, it.1)),
            );
        }
        drop(all);
        let size = fit(&mut entries, self.pack_limit());
        let mut sources: Vec<_> = self.packs.iter().map(|pack| &pack.file).collect();
        sources.extend(spool.as_mut().map(Spool::file).transpose()?);
        self.folder.replace(&self.name, |file| Pack::write(file, self.name.setting, entries, &sources))?;
        self.folder.trim(self.options.limit());
        *bytes = 0;
        info!("Wrote {size} bytes for {}", self.name.program);
        Ok(())
    }
}

/// Drops the oldest entries until a pack of the rest is within the limit, and returns its size.
fn fit(entries: &mut Vec<(usize, Entry)>, limit: u64) -> u64 {
    let size_of = |entry: &Entry| u64::from(entry.bytes) + ENTRY_BYTES as u64;
    let mut size = entries.iter().map(|it| size_of(&it.1)).sum::<u64>() + pack::HEADER_BYTES as u64;
    for age in (0..=MAX_AGE).rev() {
        entries.retain(|(_, entry)| {
            let goes = size > limit && entry.age == age;
            size -= if goes { size_of(entry) } else { 0 };
            !goes
        });
    }
    size
}
