//! C functions that are made at run time, with no memory that is both writable and executable.
//!
//! A page of identical trampolines is followed by a page of their [`Slot`]s. Each jumps to its slot's function, with the
//! slot's address in `r10`.

use std::collections::VecDeque;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, AtomicUsize};

const PAGE_BYTES: usize = 4096;
/// `lea r10, [rip + 4096 - 7]`, `jmp [r10]`, and traps.
const CODE: [u8; size_of::<Slot>()] = *b"\x4C\x8D\x15\xF9\x0F\x00\x00\x41\xFF\x22\xCC\xCC\xCC\xCC\xCC\xCC";

#[repr(C)]
pub(crate) struct Slot {
    pub function: AtomicUsize,
    pub data: AtomicPtr<()>,
}

#[derive(Default)]
pub(crate) struct Trampolines {
    pages: Vec<usize>,
    /// The oldest is used first, so that a stale call is likely to be noticed.
    free: VecDeque<usize>,
}

impl Trampolines {
    /// A trampoline's address, unless the system has no memory for one.
    pub fn take(&mut self) -> Option<usize> {
        if self.free.is_empty() {
            let page = new_page()?;
            self.pages.push(page);
            self.free.extend((page..page + PAGE_BYTES).step_by(CODE.len()));
        }
        self.free.pop_front()
    }

    pub fn give_back(&mut self, address: usize) {
        self.free.push_back(address);
    }

    /// None if the address is no trampoline's.
    pub fn slot(&self, address: usize) -> Option<&'static Slot> {
        let is_known = address.is_multiple_of(CODE.len()) && self.pages.contains(&(address - address % PAGE_BYTES));
        // SAFETY: the pages are never unmapped, and zeroes are a slot.
        is_known.then(|| unsafe { &*((address + PAGE_BYTES) as *const Slot) })
    }
}

fn new_page() -> Option<usize> {
    let (access, kind) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: the memory is new, and nothing else uses it.
    unsafe {
        let page =
            Some(libc::mmap(null_mut(), 2 * PAGE_BYTES, access, kind, -1, 0)).filter(|&it| it != libc::MAP_FAILED)?;
        std::slice::from_raw_parts_mut(page.cast(), PAGE_BYTES / CODE.len()).fill(CODE);
        (libc::mprotect(page, PAGE_BYTES, libc::PROT_READ | libc::PROT_EXEC) == 0).then_some(page as usize)
    }
}
