//! Throwing `OutOfMemoryError` and `StackOverflowError`, when there may be no room in which to construct them.

use std::io::Write;

use parking_lot::Mutex;

use crate::error::{OUT_OF_MEMORY, STACK_OVERFLOW, fail_to_start};
use crate::{Handle, Hints, JavaFrame, KnownClass, ObjRef, Result, Thread, Thrown, allocate, fields, string, vm};

const HEAP_SPACE: &str = "Java heap space";
/// How far down the stack an overflow looks for a method annotated `@ReservedStackAccess`.
const RESERVED_ACCESS_DEPTH: usize = 16;
/// When a smaller allocation fails, there is no point in trying to allocate the error.
const ROOM_FOR_AN_ERROR: usize = 16 << 10;

/// As many as `java` has.
const TRACED_ERRORS: usize = 4;

/// Errors that need no memory and no stack to throw.
pub(crate) struct Preallocated {
    /// `OutOfMemoryError`s with room for a stack trace, each to be thrown once.
    traced: Mutex<Vec<Handle>>,
    /// This and the next are shared, have no stack trace, and cannot be changed.
    out_of_memory: Handle,
    stack_overflow: Handle,
}

pub(crate) fn prepare(thread: &Thread) -> Result<()> {
    let make = |class: &'static str, message| -> Result<ObjRef> {
        let error = allocate::instance(thread, KnownClass::new(class).load(thread)?)?;
        fields::THROWABLE_MESSAGE.set(thread, error, message);
        Ok(error)
    };
    let keep = |error| vm().heap.new_global(Some(error));
    let message = Some(string::new(thread, HEAP_SPACE)?);
    let make_traced = |_| {
        let error = make(OUT_OF_MEMORY, message)?;
        vm().host.reserve_trace(thread, error).map(|()| keep(error))
    };
    let errors = Preallocated {
        traced: Mutex::new((0..TRACED_ERRORS).map(make_traced).collect::<Result<_>>()?),
        out_of_memory: keep(make(OUT_OF_MEMORY, message)?),
        stack_overflow: keep(make(STACK_OVERFLOW, None)?),
    };
    vm().preallocated.get_or_init(|| errors);
    Ok(())
}

/// Until then, nothing can be thrown.
pub(crate) fn is_prepared() -> bool {
    vm().preallocated.get().is_some()
}

fn preallocated() -> &'static Preallocated {
    vm().preallocated.get().unwrap_or_else(|| fail_to_start("the heap or the stack is too small"))
}

/// Tells the host, and obeys `-XX:+ExitOnOutOfMemoryError`. As in `java`, no shutdown hook runs.
fn exit_if_asked(thread: &Thread, message: &str) {
    vm().host.note_out_of_memory(thread, message);
    if vm().options.exit_on_out_of_memory {
        // The lock is kept, so that only the first thread to run out says so.
        let mut output = vm().options.output();
        let _ = writeln!(output, "Terminating due to java.lang.OutOfMemoryError: {message}");
        // SAFETY: this runs none of the C library's exit handlers, which would pull its state from under other threads.
        unsafe { libc::_exit(3) }
    }
}

impl Thread {
    /// Called when a limit of the VM's, other than the heap's size, is passed. The system's refusal of a thread or of
    /// native memory is no such limit: `java` does not exit on those.
    #[cold]
    pub(crate) fn limit_exceeded(&self, message: &str) -> Thrown {
        exit_if_asked(self, message);
        self.throw(OUT_OF_MEMORY, message)
    }

    /// Called when the heap has no room for so many bytes.
    #[cold]
    pub(crate) fn heap_exhausted(&self, bytes: usize) -> Thrown {
        exit_if_asked(self, HEAP_SPACE);
        self.has_run_out.set(true);
        if bytes < ROOM_FOR_AN_ERROR || self.making_out_of_memory.replace(true) {
            return self.throw_preallocated_out_of_memory();
        }
        let thrown = self.throw(OUT_OF_MEMORY, HEAP_SPACE);
        self.making_out_of_memory.set(false);
        thrown
    }

    /// Called when a handler is found. The VM's frames have left pointers to what filled the heap below the stack's top.
    /// Later frames would pin that by their unused words, and the program would run out again after letting go.
    #[inline]
    pub(crate) fn wipe_stack_if_run_out(&self) {
        #[inline(never)]
        fn wipe() {
            std::hint::black_box(&mut [0u8; 16 << 10]);
        }
        if self.has_run_out.take() {
            wipe();
        }
    }

    /// Called when a stack's limit is passed. It throws `StackOverflowError`, unless a method annotated
    /// `@ReservedStackAccess` is running and the reserve is not used up.
    #[cold]
    pub(crate) fn stack_exhausted(&self) -> Result<()> {
        let may_use_reserve = |frame: JavaFrame| frame.method.hints().contains(Hints::RESERVED_STACK_ACCESS);
        if self.stacks_are_within_reserve() && self.frames().take(RESERVED_ACCESS_DEPTH).any(may_use_reserve) {
            return Ok(());
        }
        Err(self.throw_stack_overflow())
    }

    #[cold]
    pub(crate) fn throw_stack_overflow(&self) -> Thrown {
        let thrown = self.with_spare_stack(|| self.throw_without_message(STACK_OVERFLOW));
        thrown.unwrap_or_else(|| self.throw_shared(preallocated().stack_overflow))
    }

    fn throw_preallocated_out_of_memory(&self) -> Thrown {
        let Some(handle) = preallocated().traced.lock().pop() else {
            return self.throw_shared(preallocated().out_of_memory);
        };
        let error = handle.get().expect("it has not been thrown");
        vm().heap.free_global(handle);
        vm().host.fill_reserved_trace(self, error);
        self.throw_object(error)
    }

    fn throw_shared(&self, error: Handle) -> Thrown {
        self.throw_object(error.get().expect("a shared error is never cleared"))
    }
}
