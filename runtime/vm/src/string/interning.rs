//! The table of interned strings, which does not keep them alive.
//!
//! The entries whose strings the collector has cleared match nothing, and are swept out when the table is full.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use heap::WeakHandle;
use parking_lot::{Mutex, MutexGuard};
use rustc_hash::FxBuildHasher;

use super::Content;
use crate::{Handle, MOST_BYTES_AT_ONCE, ObjRef, Result, Thread, vm};

/// Room for a small program's strings, so that start-up does not rehash.
const LEAST_ROOM: usize = 3000 / SHARDS;
const SHARDS: usize = 32;

/// Each shard has a lock of its own, so that threads seldom wait for one another.
#[derive(Default)]
pub(crate) struct Interned([Shard; SHARDS]);

#[derive(Default)]
#[repr(align(64))]
struct Shard(Mutex<Table>);

#[derive(Default)]
struct Table(HashTable<Entry>);

/// Packed into 12 bytes. It has the hash so that the table can grow without visiting every string.
#[derive(Clone, Copy)]
#[repr(C, packed(4))]
struct Entry {
    string: WeakHandle,
    hash: u32,
}

fn hash(content: &Content) -> u32 {
    FxBuildHasher.hash_one(content) as u32
}

/// The table uses both ends of a 64-bit hash.
fn widen(hash: u32) -> u64 {
    u64::from(hash) << u32::BITS | u64::from(hash)
}

fn rehash(entry: &Entry) -> u64 {
    widen(entry.hash)
}

/// The shard is chosen by bits that a table of any usual size leaves alone.
fn table_for(hash: u32) -> MutexGuard<'static, Table> {
    vm().interned.0[(hash >> 20) as usize % SHARDS].0.lock()
}

impl Table {
    fn find(&self, thread: &Thread, hash: u32, is_wanted: impl Fn(ObjRef) -> bool) -> Option<ObjRef> {
        let matches = |it: &Entry| it.hash == hash && it.string.peek().is_some_and(&is_wanted);
        self.0.find(widen(hash), matches)?.string.get(&thread.mutator)
    }

    fn insert(&mut self, hash: u32, string: ObjRef) {
        if self.0.len() == self.0.capacity() {
            self.sweep();
        }
        self.0.insert_unique(widen(hash), Entry { string: vm().heap.new_weak(string), hash }, rehash);
    }

    /// Leaves room for half as many strings again as are alive, so that sweeps cost each insertion a constant.
    #[cold]
    fn sweep(&mut self) {
        self.0.extract_if(|entry| entry.string.peek().is_none()).for_each(|dead| vm().heap.free_weak(dead.string));
        let room = LEAST_ROOM.max(self.0.len() / 2);
        self.0.shrink_to(4 * (self.0.len() + room), rehash);
        self.0.reserve(room, rehash);
    }
}

/// The interned string that equals `string`, which becomes it if there is none.
pub fn intern(thread: &Thread, string: ObjRef) -> ObjRef {
    let content = Content::of(string);
    if content.bytes.len() > MOST_BYTES_AT_ONCE {
        return thread.locals.scope(|| intern_long(thread, string, &content));
    }
    let hash = hash(&content);
    let mut table = table_for(hash);
    table.find(thread, hash, |it| Content::of(it) == content).unwrap_or_else(|| {
        table.insert(hash, string);
        string
    })
}

/// Compares with the table unlocked, so that pauses can happen.
#[cold]
fn intern_long(thread: &Thread, string: ObjRef, content: &Content) -> ObjRef {
    let (hash, mut unequal) = (thread.at_length(|| hash(content)), Vec::<Handle>::new());
    loop {
        let mut table = table_for(hash);
        let Some(candidate) = table.find(thread, hash, |it| unequal.iter().all(|seen| seen.get() != Some(it))) else {
            table.insert(hash, string);
            return string;
        };
        drop(table);
        let other = Content::of(candidate);
        if thread.at_length(|| other == *content) {
            return candidate;
        }
        unequal.push(thread.locals.push(Some(candidate)));
    }
}

/// The interned string with this text.
pub fn intern_mutf8(thread: &Thread, bytes: &[u8]) -> Result<ObjRef> {
    let content = Content::from_mutf8(bytes);
    let hash = hash(&content);
    let interned = table_for(hash).find(thread, hash, |it| Content::of(it) == content);
    interned.map_or_else(|| Ok(intern(thread, content.allocate(thread)?)), Ok)
}

/// Only to look at, before the next poll.
pub fn all_interned() -> Vec<ObjRef> {
    let alive = |shard: &Shard| shard.0.lock().0.iter().filter_map(|entry| { entry.string }.peek()).collect::<Vec<_>>();
    vm().interned.0.iter().flat_map(alive).collect()
}
