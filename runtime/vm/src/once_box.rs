//! A lazily made value that takes one word until then, for what each class or method has.

use std::marker::PhantomData;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering::*};

pub(crate) struct OnceBox<T>(AtomicPtr<T>, PhantomData<std::sync::OnceLock<T>>);

impl<T> Default for OnceBox<T> {
    fn default() -> Self {
        OnceBox(AtomicPtr::default(), PhantomData)
    }
}

impl<T> OnceBox<T> {
    #[inline]
    pub fn get(&self) -> Option<&T> {
        // SAFETY: it is null, or a box that this owns.
        unsafe { self.0.load(Acquire).as_ref() }
    }

    /// Threads may race to run `make`; all get the value of the first to finish.
    pub fn get_or_init(&self, make: impl FnOnce() -> T) -> &T {
        self.get().unwrap_or_else(|| {
            let made = Box::into_raw(Box::new(make()));
            if self.0.compare_exchange(null_mut(), made, AcqRel, Acquire).is_err() {
                // SAFETY: no other thread has seen it.
                drop(unsafe { Box::from_raw(made) });
            }
            self.get().expect("some thread has set it")
        })
    }

    /// # Safety
    /// Nothing that `get` or `get_or_init` has given is used again.
    pub unsafe fn clear(&self) {
        let value = self.0.swap(null_mut(), AcqRel);
        // SAFETY: it is a box that this owned.
        drop((!value.is_null()).then(|| unsafe { Box::from_raw(value) }));
    }
}

impl<T> Drop for OnceBox<T> {
    fn drop(&mut self) {
        // SAFETY: nothing borrows from it.
        unsafe { self.clear() }
    }
}
