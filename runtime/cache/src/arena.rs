//! Memory at a fixed address, which one process fills and later ones read back from a file.
//!
//! The process that fills it allocates nothing elsewhere, so whatever its data points to is in there too.

use std::alloc::{GlobalAlloc, Layout};
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::ptr::{NonNull, null_mut};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use talc::{ErrOnOom, Span, Talc};

/// Above any Java heap, and below where the system and the allocator put things.
const START: usize = 64 << 30;
const MOST_BYTES: usize = 64 << 20;
const HUGE_PAGE_BYTES: usize = 2 << 20;

static IS_FILLING: AtomicBool = AtomicBool::new(false);
static FREE_SPACE: Mutex<Talc<ErrOnOom>> = Mutex::new(Talc::new(ErrOnOom));

/// The global allocator `A`, made aware of the arena. What has been read back is never reused.
pub struct Allocator<A>(pub A);

#[inline(always)]
fn holds(block: *mut u8) -> bool {
    block.addr().wrapping_sub(START) < MOST_BYTES
}

/// The block is zeroed.
#[cold]
#[inline(never)]
unsafe fn allocate(layout: Layout) -> *mut u8 {
    // SAFETY: the caller's layout is not empty.
    unsafe {
        let block = FREE_SPACE.lock().map(|mut space| space.malloc(layout));
        block
            .ok()
            .and_then(Result::ok)
            .inspect(|it| it.write_bytes(0, layout.size()))
            .map_or(null_mut(), NonNull::as_ptr)
    }
}

#[cold]
#[inline(never)]
unsafe fn free(block: *mut u8, layout: Layout) {
    if let (true, Ok(mut space)) = (IS_FILLING.load(Relaxed), FREE_SPACE.lock()) {
        // SAFETY: `allocate` gave the block.
        unsafe { space.free(NonNull::new_unchecked(block), layout) }
    }
}

// SAFETY: each block goes back to where it came from, which its address tells.
unsafe impl<A: GlobalAlloc> GlobalAlloc for Allocator<A> {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        unsafe { if IS_FILLING.load(Relaxed) { allocate(layout) } else { self.0.alloc(layout) } }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        unsafe { if IS_FILLING.load(Relaxed) { allocate(layout) } else { self.0.alloc_zeroed(layout) } }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { if holds(block) { free(block, layout) } else { self.0.dealloc(block, layout) } }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        // SAFETY: the caller's promise, which covers the new size.
        unsafe {
            if !holds(block) {
                return self.0.realloc(block, layout, bytes);
            }
            let new = self.alloc(Layout::from_size_align_unchecked(bytes, layout.align()));
            if !new.is_null() {
                new.copy_from_nonoverlapping(block, bytes.min(layout.size()));
                free(block, layout);
            }
            new
        }
    }
}

/// The first bytes of the arena. They are unmapped when this is dropped.
pub struct Arena(usize);

impl Arena {
    fn map(bytes: usize) -> io::Result<Arena> {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_FIXED_NOREPLACE;
        // SAFETY: the call replaces no mapping.
        let start = unsafe { libc::mmap(START as *mut _, bytes, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) };
        if start.addr() == START { Ok(Arena(bytes)) } else { Err(io::Error::other("its address is taken")) }
    }

    /// From now on the process allocates here, provided that its allocator is an [`Allocator`].
    pub fn fill() -> io::Result<()> {
        std::mem::forget(Arena::map(MOST_BYTES)?);
        // SAFETY: the memory has just been mapped, for good.
        let claimed = unsafe { FREE_SPACE.lock().expect("nothing has used it").claim(Arena::span()) };
        claimed.map_err(|()| io::Error::other("it is too small"))?;
        IS_FILLING.store(true, Relaxed);
        holds(Box::into_raw(Box::new(0))).then_some(()).ok_or_else(|| io::Error::other("the allocator is another"))
    }

    fn span() -> Span {
        Span::from_base_size(START as *mut u8, MOST_BYTES)
    }

    /// Ends the filling, and gives all that has been allocated.
    ///
    /// # Safety
    /// [`Arena::fill`] has succeeded, and nothing in the arena changes any more.
    pub unsafe fn finish() -> &'static [u8] {
        IS_FILLING.store(false, Relaxed);
        // SAFETY: the caller's promise.
        unsafe {
            let used = FREE_SPACE.lock().expect("allocating does not panic").get_allocated_span(Arena::span());
            std::slice::from_raw_parts(START as *const u8, used.get_base_acme().map_or(0, |it| it.1.addr() - START))
        }
    }

    pub fn read(file: &File, offset: u64, bytes: usize) -> io::Result<Arena> {
        let arena =
            Arena::map(Some(bytes).filter(|it| (1..=MOST_BYTES).contains(it)).ok_or(io::ErrorKind::InvalidData)?)?;
        // SAFETY: all of it is mapped, and nothing else refers to it. The advice only saves page faults.
        let memory = unsafe {
            libc::madvise(START as *mut _, bytes - bytes % HUGE_PAGE_BYTES, libc::MADV_HUGEPAGE);
            libc::madvise(START as *mut _, bytes, libc::MADV_POPULATE_WRITE);
            std::slice::from_raw_parts_mut(START as *mut u8, bytes)
        };
        file.read_exact_at(memory, offset).map(|()| arena)
    }

    pub fn bytes(&self) -> &[u8] {
        // SAFETY: they are mapped.
        unsafe { std::slice::from_raw_parts(START as *const u8, self.0) }
    }
}

impl Drop for Arena {
    fn drop(&mut self) {
        // SAFETY: whoever makes use of the contents forgets the arena.
        unsafe { libc::munmap(START as *mut _, self.0) };
    }
}
