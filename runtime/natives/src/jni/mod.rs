//! The Java Native Interface: calling C from Java (`binding`), and the VM from C (the rest).
//!
//! C code runs with its thread *safe*, so it never holds up a collection, and sees objects only through handles. Each
//! JNI function makes the thread *running* for as long as it takes, with [`Env::enter`]. As the specification allows,
//! the functions believe their arguments.

pub(crate) mod abi;
mod arrays;
pub(crate) mod binding;
mod calls;
mod classes;
mod exceptions;
mod fields;
mod functions;
pub mod invocation;
mod names;
mod platform;
mod references;
mod strings;

use std::ffi::{CStr, c_char};

pub(crate) use arrays::array_region;
pub use binding::is_bound;
pub use fields::FieldId;
pub use invocation::java_vm;
pub use platform::{platform_string, platform_strings};
pub use references::JObject;
use vm::{Exact, Name, ObjRef, Result, Thread};

use crate::threads;
pub use crate::threads::Env;

const OK: i32 = 0;
const FAILED: i32 = -1;

/// What each `JNIEnv` starts with.
pub(crate) fn function_table() -> *const () {
    (&raw const functions::FUNCTIONS).cast()
}

impl Env {
    #[inline]
    pub fn of(thread: &Thread) -> &Env {
        &threads::state(thread).env
    }

    /// Runs `body` on behalf of C code. If it throws, the result is `failure`.
    ///
    /// An exception that was pending is set aside meanwhile: libraries clean up, and throw again, without clearing it.
    #[inline]
    pub fn enter_or<T>(&self, failure: T, body: impl FnOnce(&Exact) -> Result<T>) -> T {
        self.enter_plainly(|thread| {
            let Some(earlier) = thread.take_exception() else { return body(thread).unwrap_or(failure) };
            let result = thread.pinning(body);
            if result.is_ok() {
                thread.throw_object(earlier);
            }
            result.unwrap_or(failure)
        })
    }

    /// As `enter_or`, where failure is zero or null.
    #[inline]
    pub fn enter<T: Default>(&self, body: impl FnOnce(&Exact) -> Result<T>) -> T {
        self.enter_or(T::default(), body)
    }

    /// As `enter`, for a function that gives a status.
    fn enter_for_status(&self, body: impl FnOnce(&Exact) -> Result<()>) -> i32 {
        self.enter_or(FAILED, |thread| body(thread).map(|()| OK))
    }

    /// As `enter`, for a function that gives a local reference.
    #[inline]
    fn enter_for_object<T: Into<Option<ObjRef>>>(&self, body: impl FnOnce(&Exact) -> Result<T>) -> JObject {
        self.enter(|thread| Ok(JObject::local(thread, body(thread)?.into())))
    }

    /// Runs `body`, which runs no Java code, on behalf of C code.
    #[inline]
    fn enter_plainly<T>(&self, body: impl FnOnce(&Exact) -> T) -> T {
        self.thread.leave_safe();
        let result = body(self.thread);
        self.thread.enter_safe();
        result
    }

    /// Runs `body` in a frame of local references of its own, which ends any that it pushes and does not pop.
    #[inline]
    pub fn with_local_frame<T>(&self, body: impl FnOnce() -> T) -> T {
        self.thread.locals.with_frame(body)
    }
}

/// A `const char *` from C code: null, or a string that lasts for the call.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Text(*const c_char);

impl Text {
    pub fn get<'a>(self) -> Option<&'a Name> {
        // SAFETY: only C code makes a `Text`, as the type describes.
        (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) }.to_bytes().into())
    }

    pub fn or_empty<'a>(self) -> &'a Name {
        self.get().unwrap_or_default()
    }
}
