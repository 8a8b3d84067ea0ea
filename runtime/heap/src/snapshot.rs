//! A copy of the handles and of all that they reach, which a later process makes its own first objects.
//!
//! The objects may come back anywhere. The handles' slots come back at the same addresses, as the VM's records name them.

use std::sync::atomic::Ordering::Relaxed;

use rustc_hash::FxHashMap;

use crate::handles::SavedPool;
use crate::layout::FILLER_ARRAY;
use crate::memory::Address;
use crate::{ARRAY_DATA_OFFSET, Heap, Mutator, OBJECT_ALIGNMENT, ObjRef};

/// Objects come back in pieces of at most so many words, which no region size makes humongous.
const PIECE_WORDS: usize = 16 << 10;
const FILLER_WORDS: usize = ARRAY_DATA_OFFSET / OBJECT_ALIGNMENT;

/// A reference is kept as its *number*: one more than its object's place among the words, were each piece full.
pub struct Snapshot {
    pieces: Vec<Box<[u64]>>,
    /// The strong handles and the weak ones, with the numbers that their slots hold.
    pools: [(SavedPool, Vec<u32>); 2],
}

#[derive(Default)]
struct Numbering {
    numbers: FxHashMap<ObjRef, u32>,
    objects: Vec<ObjRef>,
    next_word: usize,
}

impl Numbering {
    fn number(&mut self, heap: &Heap, address: Address) -> u32 {
        // SAFETY: it was read from a slot.
        let Some(object) = (unsafe { ObjRef::from_word(address.0 as u64) }) else { return 0 };
        *self.numbers.entry(object).or_insert_with(|| {
            let words = heap.size_of(object) / OBJECT_ALIGNMENT;
            if self.next_word % PIECE_WORDS + words > PIECE_WORDS {
                self.next_word = self.next_word.next_multiple_of(PIECE_WORDS);
            }
            self.next_word += words;
            self.objects.push(object);
            (self.next_word - words + 1) as u32
        })
    }
}

impl Snapshot {
    /// How often these bytes occur in its objects.
    pub fn occurrences(&self, wanted: &[u8]) -> usize {
        let bytes: Vec<u8> = self.pieces.iter().flatten().flat_map(|word| word.to_le_bytes()).collect();
        bytes.windows(wanted.len()).filter(|&window| window == wanted).count()
    }
}

impl Heap {
    /// None if there has been a pause, or there is a group, a very large object or a great many handles.
    ///
    /// # Safety
    /// No other thread uses the heap.
    pub unsafe fn take_snapshot(&self) -> Option<Snapshot> {
        let mut numbering = Numbering::default();
        let pools = self.handles.save().filter(|_| self.pause_records().is_empty())?.map(|pool| {
            let numbers = pool.slots().iter().map(|slot| numbering.number(self, Address(slot.load(Relaxed) as usize)));
            let numbers = numbers.collect();
            (pool, numbers)
        });
        let (mut pieces, mut piece, mut done) = (Vec::new(), Vec::new(), 0);
        while let Some(&object) = numbering.objects.get(done) {
            let words = Some(self.size_of(object) / OBJECT_ALIGNMENT).filter(|&words| words <= PIECE_WORDS)?;
            if piece.len() + words > PIECE_WORDS {
                pieces.push(piece.drain(..).collect());
            }
            let start = piece.len();
            // SAFETY: those are the object's words.
            piece.extend_from_slice(unsafe { std::slice::from_raw_parts(object.field::<u64>(0), words) });
            self.space.layouts.for_each_slot(object, |slot| {
                let (offset, number) = (slot.address() - Address::of(object), numbering.number(self, slot.load()));
                // SAFETY: the copy has the slot at the same offset.
                unsafe { piece[start..].as_mut_ptr().byte_add(offset).cast::<u32>().write(number) };
            });
            done += 1;
        }
        pieces.push(piece.drain(..).collect());
        Some(Snapshot { pieces, pools })
    }

    /// Keeps the snapshot's handles from being given out, in a heap that has given out none. False if their addresses
    /// are not to be had.
    pub fn reserve_handles(&self, snapshot: &Snapshot) -> bool {
        self.handles.reserve([&snapshot.pools[0].0, &snapshot.pools[1].0])
    }

    /// Allocates the objects, and fills the handles.
    ///
    /// # Safety
    /// The handles are reserved, the classes have the layouts that they had, and eden has room, so nothing pauses.
    pub unsafe fn restore(&self, mutator: &Mutator, snapshot: &Snapshot) {
        let place = |piece: &[u64]| {
            let words = piece.len().max(FILLER_WORDS);
            let room =
                self.allocate(mutator, FILLER_ARRAY, words * OBJECT_ALIGNMENT, Some((words - FILLER_WORDS) as u32));
            let start = Address::of(room.expect("eden has room"));
            // SAFETY: the room is as large as the piece, and nothing else has it.
            unsafe {
                start.as_ptr::<u64>().copy_from_nonoverlapping(piece.as_ptr(), piece.len());
                crate::layout::fill(start + size_of_val(piece)..start + words * OBJECT_ALIGNMENT);
            }
            start
        };
        let starts: Vec<_> = snapshot.pieces.iter().map(|piece| place(piece)).collect();
        assert!(self.pause_records().is_empty(), "eden has room");
        let address = |number: u32| match (number as usize).checked_sub(1) {
            Some(word) => starts[word / PIECE_WORDS] + word % PIECE_WORDS * OBJECT_ALIGNMENT,
            None => Address::NULL,
        };
        for (&start, piece) in starts.iter().zip(&snapshot.pieces) {
            let mut at = start;
            while at < start + size_of_val(&**piece) {
                // SAFETY: a piece is a run of objects. They are young, so need no barriers.
                let object = unsafe { at.object() };
                self.space.layouts.for_each_slot(object, |slot| slot.store(address(slot.atomic().load(Relaxed))));
                at = at + self.size_of(object);
            }
        }
        for (pool, numbers) in &snapshot.pools {
            let held = pool.slots().iter().zip(numbers).filter(|it| *it.1 != 0);
            held.for_each(|(slot, &number)| slot.store(address(number).0 as u64, Relaxed));
        }
    }
}
