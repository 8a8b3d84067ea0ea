//! What an operator may ask of a heap that is in use.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::memory::MB;
use crate::policy::Budgets;
use crate::{Cause, ConfigError, Heap, LogConfig, ObjRef};

/// No limit on free memory takes eden below this.
const LEAST_EDEN: usize = 2 * MB;

impl Heap {
    /// Collects the whole heap, whatever the options say of `System.gc()`.
    pub fn compact_now(&'static self) {
        self.pause(|pause| pause.compact(Cause::SystemGc, false));
    }

    /// Takes the page faults of the heap's initial size now. For any thread.
    pub fn pre_touch(&self) {
        let (wanted, blocks) = (self.settings.initial_heap, &self.space.blocks);
        while blocks.committed_bytes() < wanted && blocks.prefault_one(wanted) {}
    }

    /// The least and the most of the committed heap that is to be free after each later pause, in percent. For any thread.
    pub fn set_free_ratios(&self, least: usize, most: usize) {
        *self.free_ratios.lock() = (least.min(most).min(100), most.min(100));
    }

    /// Bends the policy's plan to those ratios.
    pub(crate) fn keep_free_ratios(&self, budgets: &mut Budgets, used: usize) {
        let ((least, most), settings, reserve) = (*self.free_ratios.lock(), &self.settings, &mut budgets.reserve);
        let size_with = |free: usize| (used * 100).checked_div(100 - free).unwrap_or(usize::MAX);
        if least > 0 {
            reserve.committed = reserve.committed.max(size_with(least).min(settings.max_heap));
        }
        if most < 100 {
            let size = size_with(most).max(settings.initial_heap);
            let room = size.saturating_sub(used).max(settings.young_size.unwrap_or(LEAST_EDEN));
            budgets.eden = budgets.eden.min(room);
            reserve.young = reserve.young.min(room);
            reserve.old = reserve.old.min(room - reserve.young);
            reserve.promotion = reserve.promotion.min(reserve.old);
            reserve.committed = reserve.committed.min(used + room);
        }
    }

    /// What is logged now. For any thread.
    pub fn log_config(&self) -> LogConfig {
        self.log.config()
    }

    /// As [`Heap::log_info`], at the level `debug`.
    pub fn log_debug(&self, tag: &str, message: std::fmt::Arguments) {
        self.log.debug(tag, message);
    }

    /// Changes what is logged. A file that stays among the outputs stays open. For any thread.
    pub fn set_log_config(&self, config: &LogConfig) -> Result<(), ConfigError> {
        self.log.configure(config)
    }

    /// What global handles and the permanent group hold. Only for a pause.
    pub fn global_roots(&self) -> Vec<ObjRef> {
        objects_in(self.handles.permanent_slots())
    }

    /// Those, and what the groups that may be unloaded hold. Only for a pause.
    pub fn group_members(&self) -> Vec<ObjRef> {
        objects_in(self.handles.strong_slots())
    }
}

fn objects_in(slots: Vec<&[AtomicU64]>) -> Vec<ObjRef> {
    // SAFETY: a handle's slot holds null or an object.
    slots.into_iter().flatten().filter_map(|slot| unsafe { ObjRef::from_word(slot.load(Relaxed)) }).collect()
}
