//! The gc_block array: one descriptor for each region, kept beside the heap and found by a subtraction and a shift.
//!
//! Young regions are taken from the top of the reserved range and old ones from the bottom. Eden thus reuses the same
//! warm pages, and one comparison tells most old references from young ones.

use std::collections::BTreeSet;
use std::io;
use std::ops::{Index, Range};
use std::sync::atomic::{AtomicU8, AtomicUsize, Ordering::Relaxed};

use parking_lot::Mutex;

use super::huge_pages::HugePages;
use super::remembered::RememberedSet;
use crate::Settings;
use crate::memory::{Address, AtomicAddress, HUGE_PAGE_BYTES, MB, Mapping};

/// The heap stops growing when the system would not give this much more, which the VM needs to collect and to throw.
const HEADROOM_BYTES: usize = 32 * MB;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct BlockIndex(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub(crate) enum Kind {
    Free,
    Eden,
    /// A young region that holds objects which outlived a pause. The gaps between them serve as eden.
    Survivor,
    Old,
    /// The first region of a humongous object.
    Humongous,
    HumongousTail,
}

impl Kind {
    pub fn is_young(self) -> bool {
        matches!(self, Kind::Eden | Kind::Survivor)
    }

    pub fn is_humongous(self) -> bool {
        matches!(self, Kind::Humongous | Kind::HumongousTail)
    }

    /// Whether the region belongs to the old generation, whose cards count.
    pub fn is_tenured(self) -> bool {
        self == Kind::Old || self.is_humongous()
    }
}

/// Describes one region. A region is freed only in a pause.
pub(crate) struct GcBlock {
    pub index: BlockIndex,
    pub start: Address,
    pub end: Address,
    kind: AtomicU8,
    /// Objects and fillers lie back to back up to here. In a young region this is the end.
    pub top: AtomicAddress,
    /// The top when marking began. Objects from here up count as marked.
    pub mark_top: AtomicAddress,
    /// Below this, dead objects may have lost their classes, and only the mark bitmap tells where objects are.
    pub unscrubbed_top: AtomicAddress,
    /// The top at remark, up to which remembered sets are rebuilt.
    pub rebuild_top: AtomicAddress,
    /// The humongous object that covers the region.
    pub humongous_object: AtomicAddress,
    pub marked_bytes: AtomicUsize,
    pub remembered: Mutex<RememberedSet>,
}

impl GcBlock {
    #[inline(always)]
    pub fn kind(&self) -> Kind {
        // SAFETY: only `set_kind` writes the byte.
        unsafe { std::mem::transmute::<u8, Kind>(self.kind.load(Relaxed)) }
    }

    pub fn set_kind(&self, kind: Kind) {
        self.kind.store(kind as u8, Relaxed);
    }

    pub fn range(&self) -> Range<Address> {
        self.start..self.end
    }

    pub fn used(&self) -> Range<Address> {
        self.start..self.top.get()
    }

    /// What the last marking found alive, and all that came after it began.
    pub fn live_bytes(&self) -> usize {
        self.marked_bytes.load(Relaxed) + (self.top.get() - self.mark_top.get())
    }

    pub fn forget_marking(&self) {
        for bound in [&self.mark_top, &self.unscrubbed_top, &self.rebuild_top] {
            bound.set(self.start);
        }
        self.marked_bytes.store(0, Relaxed);
    }
}

/// What lies behind a region's addresses.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Backing {
    /// No memory: the pages would read as zero.
    None,
    Zeroed,
    Written,
}

struct Pool {
    free: BTreeSet<BlockIndex>,
    backing: Vec<Backing>,
    committed: usize,
    /// The most regions to commit: all, until the system runs short.
    limit: usize,
    /// Eden leaves this many of the highest free regions, so that a pause copies survivors to pages it need not fault in.
    left_for_survivors: usize,
    huge_pages: HugePages,
}

/// A region that was free until now.
pub(crate) struct Taken<'a> {
    pub block: &'a GcBlock,
    pub zeroed: bool,
}

pub(crate) struct Blocks {
    mapping: Mapping,
    shift: u32,
    table: Box<[GcBlock]>,
    protect_free: bool,
    pool: Mutex<Pool>,
}

impl Blocks {
    pub fn new(settings: &Settings) -> io::Result<Blocks> {
        let mapping = Mapping::for_heap(settings.max_heap, settings.region_size)?;
        let count = settings.max_heap / settings.region_size;
        let describe = |index| {
            let start = mapping.start() + index * settings.region_size;
            GcBlock {
                index: BlockIndex(index),
                start,
                end: start + settings.region_size,
                kind: AtomicU8::new(Kind::Free as u8),
                top: start.into(),
                mark_top: start.into(),
                unscrubbed_top: start.into(),
                rebuild_top: start.into(),
                humongous_object: start.into(),
                marked_bytes: AtomicUsize::new(0),
                remembered: Mutex::new(RememberedSet::new(settings.region_size)),
            }
        };
        let table = (0..count).map(describe).collect();
        let (free, backing) = ((0..count).map(BlockIndex).collect(), vec![Backing::None; count]);
        let pool =
            Pool { free, backing, committed: 0, limit: count, huge_pages: HugePages::new(), left_for_survivors: 1 };
        let (shift, protect_free) = (settings.region_size.ilog2(), settings.protect_free_blocks);
        Ok(Blocks { mapping, shift, table, protect_free, pool: Mutex::new(pool) })
    }

    #[inline(always)]
    pub fn region_size(&self) -> usize {
        1 << self.shift
    }

    pub fn range(&self) -> Range<Address> {
        self.mapping.start()..self.mapping.start() + (self.table.len() << self.shift)
    }

    pub fn all(&self) -> &[GcBlock] {
        &self.table
    }

    pub fn matching(&self, wanted: impl Fn(Kind) -> bool) -> impl Iterator<Item = &GcBlock> {
        self.table.iter().filter(move |block| wanted(block.kind()))
    }

    pub fn in_use(&self) -> impl Iterator<Item = &GcBlock> {
        self.matching(|kind| kind != Kind::Free)
    }

    /// The descriptor for any word at all, if it points into the heap.
    #[inline(always)]
    pub fn find(&self, address: Address) -> Option<&GcBlock> {
        self.table.get((address - self.mapping.start()) >> self.shift)
    }

    #[inline(always)]
    pub fn of(&self, address: Address) -> &GcBlock {
        &self.table[(address - self.mapping.start()) >> self.shift]
    }

    /// The regions that `range`, which is not empty, touches.
    pub fn covering(&self, range: Range<Address>) -> &[GcBlock] {
        &self.table[self.of(range.start).index.0..=self.of(Address(range.end.0 - 1)).index.0]
    }

    pub fn free_bytes(&self) -> usize {
        let pool = self.pool.lock();
        (pool.limit + pool.free.len()).saturating_sub(self.table.len()) << self.shift
    }

    /// Bytes of the regions that have memory behind them.
    pub fn committed_bytes(&self) -> usize {
        self.pool.lock().committed << self.shift
    }

    pub fn expect_survivors(&self, bytes: usize) {
        self.pool.lock().left_for_survivors = 1 + (bytes >> self.shift);
    }

    /// A region from the end of the heap that suits `kind`. If the system refuses memory, one that has some already.
    pub(super) fn take(&self, kind: Kind) -> Option<Taken<'_>> {
        let mut pool = self.pool.lock();
        let preferred = *match kind {
            Kind::Eden => pool.free.iter().nth_back(pool.left_for_survivors).or(pool.free.first()),
            Kind::Survivor => pool.free.last(),
            _ => pool.free.first(),
        }?;
        self.take_from(&mut pool, preferred).or_else(|| {
            let backed = *pool.free.iter().find(|index| pool.backing[index.0] != Backing::None)?;
            self.take_from(&mut pool, backed)
        })
    }

    pub(super) fn take_exactly(&self, index: BlockIndex) -> Option<Taken<'_>> {
        self.take_from(&mut self.pool.lock(), index)
    }

    /// The lowest run of `count` free regions.
    pub(super) fn take_run(&self, count: usize) -> Option<Vec<Taken<'_>>> {
        let mut pool = self.pool.lock();
        let mut run = 0..0;
        pool.free.iter().find(|index| {
            run = if index.0 == run.end { run.start } else { index.0 }..index.0 + 1;
            run.len() == count
        })?;
        self.make_accessible(&mut pool, run.clone(), false)
            .then(|| run.map(|index| self.take_accessible(&mut pool, BlockIndex(index))).collect())
    }

    /// Returns false if the system refuses, or has refused as much before.
    fn make_accessible(&self, pool: &mut Pool, run: Range<usize>, in_background: bool) -> bool {
        let unbacked = pool.backing[run.clone()].iter().filter(|&&backing| backing == Backing::None).count();
        if unbacked == 0 && !self.protect_free {
            return true;
        }
        let range = self.protection_unit(self.table[run.start].start..self.table[run.end - 1].end);
        let granted = pool.committed + unbacked <= pool.limit && self.mapping.set_accessible(range.clone(), true);
        if granted && self.is_unbacked(pool, range.clone()) {
            pool.huge_pages.choose(&self.mapping, range, pool.committed << self.shift, in_background);
        }
        if unbacked > 0 && Mapping::anywhere(HEADROOM_BYTES).is_err() {
            pool.limit = pool.limit.min(pool.committed + if granted { unbacked } else { 0 });
        }
        granted
    }

    fn is_unbacked(&self, pool: &Pool, range: Range<Address>) -> bool {
        self.covering(range).iter().all(|block| pool.backing[block.index.0] == Backing::None)
    }

    /// The kernel gives a huge page only if all of it is accessible when it is first touched.
    fn protection_unit(&self, range: Range<Address>) -> Range<Address> {
        let unit = if self.protect_free { 1 } else { HUGE_PAGE_BYTES };
        let (start, end) = (Address(range.start.0 / unit * unit), Address(range.end.0.next_multiple_of(unit)));
        start.max(self.range().start)..end.min(self.range().end)
    }

    fn take_from(&self, pool: &mut Pool, index: BlockIndex) -> Option<Taken<'_>> {
        self.make_accessible(pool, index.0..index.0 + 1, false).then(|| self.take_accessible(pool, index))
    }

    fn take_accessible(&self, pool: &mut Pool, index: BlockIndex) -> Taken<'_> {
        pool.free.remove(&index);
        let before = std::mem::replace(&mut pool.backing[index.0], Backing::Written);
        pool.committed += usize::from(before == Backing::None);
        Taken { block: &self[index], zeroed: before != Backing::Written }
    }

    pub(super) fn put_back(&self, block: &GcBlock) {
        block.set_kind(Kind::Free);
        block.top.set(block.start);
        block.forget_marking();
        if self.protect_free {
            self.mapping.set_accessible(block.range(), false);
        }
        self.pool.lock().free.insert(block.index);
    }

    /// Gives one free region's memory back to the system, and calls `released` before anyone can take the region.
    /// The free regions that `reserve` names are spared. Returns false if there is none to give.
    pub(super) fn release_one(&self, reserve: Reserve, released: impl FnOnce(&GcBlock)) -> bool {
        let mut pool = self.pool.lock();
        if pool.committed << self.shift <= reserve.committed {
            return false;
        }
        let [young, old] = [reserve.young, reserve.old].map(|bytes| bytes.div_ceil(self.region_size()));
        let mut spare = pool.free.iter().rev().take(pool.free.len().saturating_sub(old)).skip(young);
        let Some(&index) = spare.find(|index| pool.backing[index.0] != Backing::None) else { return false };
        if !self.mapping.release(self[index].range()) {
            return false;
        }
        pool.backing[index.0] = Backing::None;
        let unit = self.protection_unit(self[index].range());
        if self.is_unbacked(&pool, unit.clone()) {
            self.mapping.set_accessible(unit, false);
        }
        pool.committed -= 1;
        released(&self[index]);
        true
    }

    /// Takes the page faults of one of the regions that the next `old_bytes` of promotion will fill, so that the
    /// pause need not. Returns false if there is none left.
    pub fn prefault_one(&self, old_bytes: usize) -> bool {
        let mut pool = self.pool.lock();
        let mut next = pool.free.iter().take(old_bytes >> self.shift);
        let Some(&index) = next.find(|index| pool.backing[index.0] == Backing::None) else { return false };
        if self.protect_free || !self.make_accessible(&mut pool, index.0..index.0 + 1, true) {
            return false;
        }
        pool.backing[index.0] = Backing::Zeroed;
        pool.committed += 1;
        drop(pool);
        self.mapping.prefault(self[index].range());
        true
    }
}

/// How much memory to keep, in bytes.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Reserve {
    /// Free memory at the young end of the heap.
    pub young: usize,
    /// Free memory at the old end.
    pub old: usize,
    /// The part of that which the next pause will promote into.
    pub promotion: usize,
    /// In all, free or not.
    pub committed: usize,
}

impl Reserve {
    /// A little more is not worth giving back, as it would soon be faulted in again.
    pub fn most_committed(&self, region_size: usize) -> usize {
        self.committed + self.committed / 8 + 3 * region_size
    }
}

impl Index<BlockIndex> for Blocks {
    type Output = GcBlock;

    fn index(&self, index: BlockIndex) -> &GcBlock {
        &self.table[index.0]
    }
}
