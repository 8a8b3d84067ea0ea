//! An environment's tags. They are filed by identity hash, which survives a move, and hold their objects weakly.

use std::sync::atomic::Ordering::Relaxed;

use heap::WeakHandle;
use heap::header::{HASH_MASK, HASH_SHIFT};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use vm::{ObjRef, Thread, vm};

/// Only a running thread or a pause uses them.
#[derive(Default)]
pub struct Tags(FxHashMap<i32, SmallVec<[(WeakHandle, i64); 1]>>);

impl Tags {
    /// Zero if the object has none.
    pub fn get(&self, object: ObjRef) -> i64 {
        let hash = (object.header().load(Relaxed) >> HASH_SHIFT & HASH_MASK) as i32;
        self.0.get(&hash).into_iter().flatten().find(|it| it.0.peek() == Some(object)).map_or(0, |it| it.1)
    }

    /// Zero takes the tag away.
    pub fn set(&mut self, thread: &Thread, object: ObjRef, tag: i64) {
        let hash = thread.identity_hash(object);
        let entries = self.0.entry(hash).or_default();
        let old = entries.iter().position(|it| it.0.peek() == Some(object));
        let handle = old.map_or_else(|| vm().heap.new_weak(object), |place| entries.swap_remove(place).0);
        if tag != 0 {
            return entries.push((handle, tag));
        }
        vm().heap.free_weak(handle);
        if entries.is_empty() {
            self.0.remove(&hash);
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (WeakHandle, i64)> {
        self.0.values().flatten().copied()
    }

    /// Drops the tags that `is_gone` picks, and returns them.
    pub fn remove(&mut self, is_gone: impl Fn(WeakHandle) -> bool) -> Vec<i64> {
        let mut gone = Vec::new();
        self.0.retain(|_, entries| {
            entries.retain(|&mut (handle, tag)| {
                !is_gone(handle) || {
                    vm().heap.free_weak(handle);
                    gone.push(tag);
                    false
                }
            });
            !entries.is_empty()
        });
        gone
    }
}
