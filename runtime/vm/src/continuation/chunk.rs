//! How frames lie on the heap. A continuation's `StackChunk` has two arrays, which it keeps while they are long enough.
//!
//! ```text
//! words:      | youngest run | its Run | ... | oldest run | its Run | lock entries | their Run | Summary |
//! references: | those of each run, in the same order | keepers |
//! ```
//!
//! A slot that held a reference holds the index of the previous such slot of its run.

use std::ops::Range;

use heap::RootVisitor;

use super::CONTINUATION;
use crate::monitor::Unmounted;
use crate::{
    Array, Class, GroupId, KnownClass, KnownField, Method, ObjRef, ReferenceArray, Result, StubUse, Thread, Type,
    allocate, classes,
};

const CHUNK: &str = "jdk/internal/vm/StackChunk";
static CHUNK_CLASS: KnownClass = KnownClass::new(CHUNK);
static TAIL: KnownField<Option<ObjRef>> = KnownField::new(CONTINUATION, "tail");
static WORDS: KnownField<Option<ObjRef>> = KnownField::new(CHUNK, "vmwords");
static REFERENCES: KnownField<Option<ObjRef>> = KnownField::new(CHUNK, "vmreferences");
/// How many of the words are in use. The library takes zero for an empty chunk.
static USED: KnownField<i32> = KnownField::new(CHUNK, "sp");

/// Tells a link of the chain of slots from an address.
const LINK: u64 = 1 << 63;
const NO_SLOT: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub(super) enum RunKind {
    Locks,
    /// Whether the youngest frame waits for a monitor, and not for a call.
    Interpreted {
        is_locking: bool,
    },
    Compiled(StubUse),
}

#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Run {
    /// Where it lay.
    pub address: usize,
    /// The native method that its stub called.
    pub callee: Option<&'static Method>,
    pub words: u32,
    /// The offset of its youngest frame, or of its stub's.
    pub youngest: u32,
    last_slot: u32,
    pub kind: RunKind,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Summary {
    /// A count of an `Arc`, if the continuation waits for a monitor.
    pub waiter: *const Unmounted,
    /// How much of the native stack and of the interpreter's it takes to thaw.
    pub native_bytes: u32,
    pub frame_bytes: u32,
    /// Where its monitors started on the lock stack, and how many they are.
    pub lock_height: u32,
    pub locks: u32,
    pub references: u32,
    pub keepers: u32,
}

/// Frames on their way into a chunk. It is good until the next safepoint.
#[derive(Default)]
pub(super) struct Image {
    words: Vec<u64>,
    references: Vec<ObjRef>,
    keepers: Vec<ObjRef>,
    /// Of the run that is being added: its index among the words, its addresses, and the head of its chain.
    start: usize,
    extent: Range<usize>,
    last_slot: u32,
}

impl RootVisitor for Image {
    fn slot(&mut self, slot: *mut u64) {
        assert!(self.extent.contains(&slot.addr()), "a frame's roots are in the frame");
        let index = (slot.addr() - self.extent.start) / size_of::<u64>();
        let word = &mut self.words[self.start + index];
        // SAFETY: a root holds null or an object, unless it has been shown before.
        if let Some(object) = (*word & LINK == 0).then(|| unsafe { ObjRef::from_word(*word) }).flatten() {
            self.references.push(object);
            *word = LINK | u64::from(std::mem::replace(&mut self.last_slot, index as u32));
        }
    }

    fn group(&mut self, _: GroupId) {}
}

impl Image {
    pub fn clear(&mut self) {
        self.words.clear();
        self.references.clear();
        self.keepers.clear();
    }

    /// Adds a run, whose youngest frame is at `youngest`. `visit` shows its roots.
    ///
    /// # Safety
    /// `extent` is part of a stack of the calling thread.
    pub unsafe fn add(
        &mut self,
        (kind, callee): (RunKind, Option<&'static Method>),
        (extent, youngest): (Range<usize>, usize),
        visit: impl FnOnce(&mut Image),
    ) {
        let (address, words) = (extent.start, extent.len() / size_of::<u64>());
        (self.start, self.extent, self.last_slot) = (self.words.len(), extent, NO_SLOT);
        // SAFETY: the caller's promise.
        self.words.extend_from_slice(unsafe { std::slice::from_raw_parts(address as *const u64, words) });
        visit(self);
        let (words, youngest) = (words as u32, (youngest - address) as u32);
        self.push(Run { address, callee, words, youngest, last_slot: self.last_slot, kind });
    }

    fn push<T>(&mut self, record: T) {
        let start = self.words.len();
        self.words.resize(start + words_of::<T>(), 0);
        // SAFETY: there is room, and no record needs more than a word's alignment.
        unsafe { self.words.as_mut_ptr().add(start).cast::<T>().write(record) };
    }

    pub fn keep(&mut self, keeper: ObjRef) {
        if !self.keepers.iter().rev().take(4).any(|&kept| kept == keeper) {
            self.keepers.push(keeper);
        }
    }

    /// How long the two arrays must be.
    pub fn lengths(&self) -> [usize; 2] {
        [self.words.len() + words_of::<Summary>(), self.references.len() + self.keepers.len()]
    }

    /// Fills the chunk, which [`Chunk::with_room`] has given for these lengths.
    pub fn store(&mut self, thread: &Thread, Chunk(chunk): Chunk, summary: Summary) {
        self.push(Summary { references: self.references.len() as u32, keepers: self.keepers.len() as u32, ..summary });
        let (words, references) = Chunk(chunk).arrays().expect("the chunk has room");
        // SAFETY: only the thread that has mounted a continuation uses its chunk, and the two types are alike.
        unsafe {
            let image = std::slice::from_raw_parts(self.words.as_ptr().cast(), self.words.len());
            words.as_mut_slice()[..image.len()].copy_from_slice(image);
        }
        for (index, &object) in self.references.iter().chain(&self.keepers).enumerate() {
            references.set(thread, index, Some(object));
        }
        USED.set(thread, chunk, self.words.len() as i32);
    }
}

const fn words_of<T>() -> usize {
    size_of::<T>().div_ceil(size_of::<u64>())
}

#[derive(Clone, Copy)]
pub(super) struct Chunk(ObjRef);

impl Chunk {
    /// None if the continuation has never been suspended.
    pub fn of(continuation: ObjRef) -> Option<Chunk> {
        TAIL.get(continuation).map(Chunk)
    }

    fn arrays(self) -> Option<(Array<i64>, ReferenceArray)> {
        Some((Array::of(WORDS.get(self.0)?), ReferenceArray::of(REFERENCES.get(self.0)?)))
    }

    /// The continuation's chunk, if it has arrays of these lengths or the thread's buffer has room for them.
    pub fn with_room(thread: &Thread, continuation: ObjRef, lengths: [usize; 2]) -> Option<Chunk> {
        let instance = |class| allocate::try_instance(thread, class).ok_or(());
        let array = |class, length| allocate::try_array(thread, class, length).ok_or(());
        let array_class = classes::OBJECT.loaded().array_class(thread).expect("the VM has made such arrays");
        Chunk::grow(thread, continuation, (array_class, lengths), instance, array).ok()
    }

    /// Sees to it that [`Chunk::with_room`] succeeds. It may collect.
    pub fn make_room(thread: &Thread, continuation: ObjRef, lengths: [usize; 2]) -> Result<()> {
        let array = |class, length| allocate::array(thread, class, length);
        let array_class = classes::OBJECT.loaded().array_class(thread)?;
        Chunk::grow(thread, continuation, (array_class, lengths), |it| allocate::instance(thread, it), array).map(drop)
    }

    #[inline(always)]
    fn grow<E>(
        thread: &Thread,
        continuation: ObjRef,
        (array_class, lengths): (&'static Class, [usize; 2]),
        instance: impl Fn(&'static Class) -> std::result::Result<ObjRef, E>,
        array: impl Fn(&'static Class, usize) -> std::result::Result<ObjRef, E>,
    ) -> std::result::Result<Chunk, E> {
        let known = TAIL.get(continuation);
        let chunk = known.map_or_else(|| instance(CHUNK_CLASS.loaded()), Ok)?;
        let parts = [(&WORDS, Class::primitive_array(Type::Long)), (&REFERENCES, array_class)];
        for ((field, class), length) in parts.into_iter().zip(lengths) {
            match field.get(chunk).map(ObjRef::array_length) {
                Some(room) if room >= length => {}
                // One that has grown is likely to grow again.
                room => field.set(thread, chunk, Some(array(class, length + room.unwrap_or(0) / 4)?)),
            }
        }
        if known.is_none() {
            TAIL.set(thread, continuation, Some(chunk));
        }
        Ok(Chunk(chunk))
    }

    /// None if it is empty. The result is good until the next safepoint.
    pub fn read(self) -> Option<(Reader, Summary)> {
        let ((words, references), used) = (self.arrays()?, USED.get(self.0) as usize);
        let words = Some(&words.as_slice()[..used]).filter(|words| !words.is_empty())?;
        let mut reader = Reader { words, references, next_reference: 0 };
        // SAFETY: a summary comes last.
        let summary: Summary = unsafe { reader.pop() };
        reader.next_reference = summary.references as usize;
        Some((reader, summary))
    }

    /// Lets go of the frames. The barrier shows their references to a marking that has already passed the stacks.
    pub fn empty(self, thread: &Thread, reader: &Reader, summary: &Summary) {
        (0..summary.references + summary.keepers).for_each(|index| reader.references.set(thread, index as usize, None));
        USED.set(thread, self.0, 0);
    }
}

/// Gives a chunk's runs, oldest first.
pub(super) struct Reader {
    /// Those that are left.
    words: &'static [i64],
    references: ReferenceArray,
    next_reference: usize,
}

impl Reader {
    /// # Safety
    /// The last words are such a record.
    unsafe fn pop<T>(&mut self) -> T {
        let (rest, record) = self.words.split_at(self.words.len() - words_of::<T>());
        self.words = rest;
        // SAFETY: the caller's promise.
        unsafe { record.as_ptr().cast::<T>().read() }
    }

    /// The caller [copies](Reader::copy) each run before it asks for the next.
    pub fn next_run(&mut self) -> Option<Run> {
        // SAFETY: each run ends with its record.
        (!self.words.is_empty()).then(|| unsafe { self.pop() })
    }

    /// # Safety
    /// There is room for the run at `to`.
    #[inline(never)]
    pub unsafe fn copy(&mut self, run: &Run, to: *mut u64) {
        let (rest, image) = self.words.split_at(self.words.len() - run.words as usize);
        self.words = rest;
        // SAFETY: the caller's promise. The chain stays within the run.
        unsafe {
            to.copy_from_nonoverlapping(image.as_ptr().cast(), image.len());
            let mut slot = run.last_slot;
            while slot != NO_SLOT {
                self.next_reference -= 1;
                slot = to.add(slot as usize).replace(crate::word(self.references.get(self.next_reference))) as u32;
            }
        }
    }
}
