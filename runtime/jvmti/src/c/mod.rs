//! Errors, arguments and results as C has them. As the specification allows, pointers that are not null are believed.

mod error;

use std::ffi::c_char;
use std::ptr::NonNull;

pub use error::{Error, Result};
use natives::jni::JObject;
use vm::{ObjRef, Thread};

/// Where a function is to put a result.
pub struct Out<T>(NonNull<T>);

impl<T> Out<T> {
    /// # Safety
    /// The pointer is null or may be written.
    pub unsafe fn new(pointer: *mut T) -> Option<Out<T>> {
        NonNull::new(pointer).map(Out)
    }

    /// It never fails, and is most functions' last step.
    pub fn set(self, value: T) -> Result<()> {
        // SAFETY: `new` was promised so.
        unsafe { self.0.write(value) };
        Ok(())
    }

    /// Fills the array that starts here.
    ///
    /// # Safety
    /// It has room for the items.
    pub unsafe fn fill(self, items: impl IntoIterator<Item = T>) {
        // SAFETY: the caller's promise.
        items.into_iter().enumerate().for_each(|(index, item)| unsafe { self.0.add(index).write(item) });
    }
}

impl<T> Out<*mut T> {
    /// Gives the agent an array to deallocate, and its length.
    pub fn set_list(self, count: Out<i32>, items: impl IntoIterator<Item = T>) -> Result<()> {
        let items: Vec<_> = items.into_iter().collect();
        count.set(items.len() as i32).and_then(|()| self.set(array(items)))
    }
}

/// An array that C code passes, beside its length.
pub struct List<T>(pub *const T);

impl<T: Copy> List<T> {
    /// `count` is the length that came with it.
    pub fn read(&self, count: i32) -> Result<Vec<T>> {
        match usize::try_from(count).map_err(|_| Error::IllegalArgument)? {
            0 => Ok(Vec::new()),
            _ if self.0.is_null() => Err(Error::NullPointer),
            // SAFETY: the agent passes that many items.
            count => Ok(unsafe { std::slice::from_raw_parts(self.0, count) }.to_vec()),
        }
    }
}

/// Moves items to memory that `Deallocate` frees.
pub fn array<T>(items: Vec<T>) -> *mut T {
    // SAFETY: `malloc` aligns for any type, and the block has room for the items.
    unsafe {
        let block = libc::malloc(size_of_val(&*items).max(1)).cast::<T>();
        Out::new(block)
            .unwrap_or_else(|| std::alloc::handle_alloc_error(std::alloc::Layout::for_value(&*items)))
            .fill(items);
        block
    }
}

/// A C string that `Deallocate` frees.
pub fn text(bytes: impl AsRef<[u8]>) -> *mut c_char {
    array([bytes.as_ref(), &[0]].concat()).cast()
}

/// Sets a result that the agent may have declined, to a string that may be absent.
pub fn set_text(out: Option<Out<*mut c_char>>, bytes: Option<impl AsRef<[u8]>>) -> Result<()> {
    out.map_or(Ok(()), |out| out.set(bytes.map_or(std::ptr::null_mut(), text)))
}

pub fn local(thread: &Thread, object: impl Into<Option<ObjRef>>) -> JObject {
    JObject::local(thread, object.into())
}

/// A function of the agent's whose parameters and result all travel in integer registers, as those of every callback do.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Callback(std::num::NonZeroUsize);

impl Callback {
    const MOST_ARGUMENTS: usize = 10;

    /// # Safety
    /// The function takes these arguments. Java code and the heap are out of its reach, unless the thread is safe.
    pub unsafe fn call(self, arguments: &[u64]) -> i32 {
        type Function = unsafe extern "C" fn(u64, u64, u64, u64, u64, u64, u64, u64, u64, u64) -> i32;
        let mut all = [0; Callback::MOST_ARGUMENTS];
        all[..arguments.len()].copy_from_slice(arguments);
        let [a, b, c, d, e, f, g, h, i, j] = all;
        // SAFETY: the caller's promise. A C function ignores the arguments that it does not declare.
        unsafe { std::mem::transmute::<Callback, Function>(self)(a, b, c, d, e, f, g, h, i, j) }
    }
}

/// The argument word for a pointer.
pub fn address<T: ?Sized>(pointer: *const T) -> u64 {
    pointer.cast::<()>() as u64
}
