//! Allocation beyond a thread's buffer: eden, humongous objects, and what is tried when neither has room.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use smallvec::SmallVec;

use crate::layout::Form;
use crate::memory::{Address, KB, MB};
use crate::mutator::{MAX_BUFFER_BYTES, MIN_BUFFER_BYTES};
use crate::pause::{Pause, StartMarking};
use crate::space::{CardIndex, Kind, Space};
use crate::{ARRAY_DATA_OFFSET, ARRAY_LENGTH_OFFSET, Cause, ClassId, Heap, Mutator, OBJECT_ALIGNMENT, ObjRef, header};

/// A buffer is at most this fraction of eden, so that a pause finds little of eden unused.
const BUFFERS_PER_EDEN: usize = 64;
/// A buffer with more room than this is kept, and an object that does not fit is put elsewhere.
const MAX_WASTE_BYTES: usize = 2 * KB;
/// How many gaps are tried before a fresh region is taken.
const GAPS_TRIED: usize = 8;
/// How often a thread waits for another's collection before it asks for its own.
const PATIENCE: usize = 3;

/// A larger array of primitives is zeroed while its thread counts as stopped.
pub const MOST_BYTES_BETWEEN_PAUSES: usize = 2 * MB;

/// Memory that a thread has been granted, and must make walkable before the next pause.
struct Grant {
    range: Range<Address>,
    stale: Stale,
}

/// The parts of a grant that may not be zero.
type Stale = SmallVec<[Range<Address>; 1]>;

/// # Safety
/// The range, unless it is empty, is the caller's to write.
unsafe fn zero(range: Range<Address>) {
    if range.start < range.end {
        // SAFETY: the caller's promise.
        unsafe { range.start.as_ptr::<u8>().write_bytes(0, range.end - range.start) };
    }
}

/// Whether a gap in a young region is large enough to allocate from.
pub(crate) fn can_be_eden(gap: &Range<Address>) -> bool {
    gap.end - gap.start >= MIN_BUFFER_BYTES
}

/// What may be allocated before the next pause, and where.
#[derive(Default)]
pub(crate) struct Eden {
    room: Range<Address>,
    room_is_zeroed: bool,
    /// Fillers in young regions.
    gaps: Vec<Range<Address>>,
    pub used: usize,
    pub budget: usize,
    pub humongous_used: usize,
    humongous_budget: usize,
    /// Bytes of young objects that outlived the last collection.
    pub survivor_bytes: usize,
}

impl Eden {
    /// Eden after a full collection.
    pub fn new(gaps: Vec<Range<Address>>, survivor_bytes: usize) -> Eden {
        Eden { gaps, survivor_bytes, ..Eden::default() }
    }

    /// Starts afresh after an evacuation.
    pub fn restart(&mut self, gaps: Vec<Range<Address>>, survivor_bytes: usize) {
        *self = Eden { humongous_used: self.humongous_used, ..Eden::new(gaps, survivor_bytes) };
    }

    pub fn set_budgets(&mut self, eden: usize, humongous: usize) {
        (self.budget, self.humongous_used, self.humongous_budget) = (eden, 0, humongous);
    }

    /// What could be allocated without taking a region.
    pub fn spare_bytes(&self) -> usize {
        self.gaps.iter().chain([&self.room]).map(|gap| gap.end - gap.start).sum()
    }

    /// Makes the young regions walkable to their ends.
    pub fn seal(&mut self, space: &Space) {
        let room = std::mem::take(&mut self.room);
        // SAFETY: the room has not been handed out.
        unsafe { space.fill_gap(room.clone()) };
        self.gaps.extend(Some(room).filter(can_be_eden));
    }

    /// At least `least` bytes, and `wanted` if they lie together.
    fn cut(&mut self, space: &Space, least: usize, wanted: usize) -> Option<Grant> {
        if self.room.end - self.room.start < least {
            self.seal(space);
            let fitting = (0..self.gaps.len())
                .rev()
                .take(GAPS_TRIED)
                .find(|&gap| self.gaps[gap].end - self.gaps[gap].start >= least);
            (self.room, self.room_is_zeroed) = match fitting {
                Some(gap) => (self.gaps.swap_remove(gap), false),
                None => space.take(Kind::Eden).map(|taken| (taken.block.range(), taken.zeroed))?,
            };
        }
        let range = self.room.start..self.room.end.min(self.room.start + wanted);
        self.room.start = range.end;
        self.used += range.end - range.start;
        Some(Grant { stale: (!self.room_is_zeroed).then(|| range.clone()).into_iter().collect(), range })
    }
}

/// One object's need for memory.
#[derive(Clone, Copy)]
struct Request {
    bytes: usize,
    /// The size of the buffer to start with it; zero for none.
    buffer_bytes: usize,
    humongous: bool,
}

impl Heap {
    /// A zeroed object of `bytes` bytes with its header, and its length if it is an array; `None` if even a full
    /// collection leaves no room. It may collect. Until the next safepoint, stores into it need no barrier, unless it
    /// is an array of half a region or more.
    pub fn allocate(
        &self,
        mutator: &Mutator,
        class: ClassId,
        bytes: usize,
        array_length: Option<u32>,
    ) -> Option<ObjRef> {
        let bytes = bytes.next_multiple_of(OBJECT_ALIGNMENT);
        let (start, stale) = match mutator.try_allocate(bytes) {
            Some(start) => (Address(start.as_ptr() as usize), Stale::new()),
            None => mutator.heap.allocate_slowly(mutator, bytes)?,
        };
        let is_primitive = || self.space.layouts.of_header(header::new(class)).form == Form::PrimitiveArray;
        let zeroes_later = bytes > MOST_BYTES_BETWEEN_PAUSES && self.is_humongous(bytes) && is_primitive();
        let body = if zeroes_later { start + ARRAY_DATA_OFFSET } else { Address(usize::MAX) };
        // SAFETY: the memory is this thread's.
        stale.iter().for_each(|part| unsafe { zero(part.start..part.end.min(body)) });
        if array_length.is_none() && self.is_humongous(bytes) {
            // Such an instance is old from birth, so the next pause must scan it whatever the barrier has logged.
            let [first, last] = [start, start + (bytes - 1)].map(|address| self.space.cards.index_of(address).0);
            self.refinement.remember_young(&self.space, (first..=last).map(CardIndex).collect());
        }
        // SAFETY: the memory is this thread's and large enough, and zeroed wherever a collector looks.
        let object = unsafe {
            let object = start.object();
            object.header().store(header::new(class), Relaxed);
            array_length.inspect(|&length| *object.field(ARRAY_LENGTH_OFFSET) = length);
            object
        };
        if zeroes_later && !stale.is_empty() {
            self.pin(object);
            // SAFETY: the array is pinned, and no other thread has it.
            self.runtime
                .blocking(&mut || stale.iter().for_each(|part| unsafe { zero(part.start.max(body)..part.end) }));
            self.unpin(object);
        }
        Some(object)
    }

    fn is_humongous(&self, bytes: usize) -> bool {
        bytes >= self.settings.region_size / 2
    }

    fn allocate_slowly(&'static self, mutator: &Mutator, bytes: usize) -> Option<(Address, Stale)> {
        if bytes > self.settings.max_heap {
            self.pause(|pause| pause.compact(Cause::HeapFull, true));
            return None;
        }
        let keeps_buffer = mutator.buffer_room() > MAX_WASTE_BYTES || bytes > MAX_BUFFER_BYTES / 2;
        let buffer_bytes = if keeps_buffer { 0 } else { mutator.buffer_bytes.get() };
        let request = Request { bytes, buffer_bytes, humongous: self.is_humongous(bytes) };
        let Grant { range, stale } = self.obtain(request)?;
        if !request.humongous {
            self.space.starts.record(range.clone());
        }
        mutator.count_allocation(bytes);
        if !keeps_buffer {
            mutator.install_buffer(range.start + bytes..range.end);
            mutator.buffer_bytes.set(MAX_BUFFER_BYTES.min(2 * buffer_bytes));
        }
        Some((range.start, stale))
    }

    fn obtain(&'static self, request: Request) -> Option<Grant> {
        for _ in 0..PATIENCE {
            if let Some(grant) = self.grant(request, true) {
                return Some(grant);
            }
            if let Some(_turn) = self.collecting.try_lock() {
                return self.pause(|pause| self.collect_for(pause, request));
            }
            self.runtime.blocking(&mut || drop(self.collecting.lock()));
        }
        self.pause(|pause| self.collect_for(pause, request))
    }

    fn grant(&self, request: Request, within_budget: bool) -> Option<Grant> {
        let mut eden = self.eden.lock();
        if request.humongous {
            let bytes = request.bytes.next_multiple_of(self.settings.region_size);
            if within_budget && eden.humongous_used + bytes > eden.humongous_budget {
                return None;
            }
            let run = self.space.take_humongous(request.bytes)?;
            eden.humongous_used += bytes;
            let stale = run.iter().filter(|taken| !taken.zeroed).map(|taken| taken.block.used()).collect();
            return Some(Grant { range: run[0].block.start..run[0].block.start + request.bytes, stale });
        }
        if within_budget && eden.used >= eden.budget {
            return None;
        }
        let share = (eden.budget / BUFFERS_PER_EDEN).max(MIN_BUFFER_BYTES).min(eden.budget.saturating_sub(eden.used));
        let wanted = request.buffer_bytes.min(share).next_multiple_of(OBJECT_ALIGNMENT).max(request.bytes);
        eden.cut(&self.space, request.bytes, wanted)
    }

    /// Collects ever harder until there is room. Granting inside the pause keeps other threads from taking that room.
    fn collect_for(&self, pause: &mut Pause<'_>, request: Request) -> Option<Grant> {
        if let Some(grant) = self.grant(request, true) {
            return Some(grant);
        }
        let stressed = self.settings.stress_every.is_some_and(|every| self.eden.lock().budget == every);
        let healthy = match (stressed, request.humongous) {
            (true, _) => pause.stress(),
            (false, true) => {
                pause.evacuate(Cause::HumongousAllocation, StartMarking::IfDue { incoming: request.bytes })
            }
            (false, false) => pause.evacuate(Cause::EdenFull, StartMarking::IfDue { incoming: 0 }),
        };
        healthy.then(|| self.grant(request, false)).flatten().or_else(|| {
            pause.compact(Cause::HeapFull, false);
            self.grant(request, false).or_else(|| {
                pause.compact(Cause::HeapFull, true);
                self.grant(request, false)
            })
        })
    }
}
