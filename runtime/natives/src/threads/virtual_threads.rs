//! What tools want to know of a virtual thread that runs on a continuation.

use vm::{KnownClass, KnownField, ObjRef, Stack, ThreadStatus, continuation};

use super::STATUS;
use crate::library::objects::ReferenceField;

const THREAD: &str = "java/lang/VirtualThread";

pub fn has_continuation(thread: ObjRef) -> bool {
    static CLASS: KnownClass = KnownClass::new(THREAD);
    CLASS.is_instance(thread)
}

/// It is empty if the thread has not started or has ended. The world is stopped.
pub fn unmounted_stack(thread: ObjRef) -> Stack {
    static CONTINUATION: ReferenceField = KnownField::new(THREAD, "cont");
    CONTINUATION.get(thread).map(continuation::stack_of).unwrap_or_default()
}

/// What a platform thread's `threadStatus` would be.
pub fn status(thread: ObjRef, carrier: Option<ObjRef>) -> i32 {
    static STATE: KnownField<i32> = KnownField::new(THREAD, "state");
    /// The library sets this while it takes a stack trace.
    const SUSPENDED: i32 = 1 << 8;
    // The numbers are the library's.
    let status = match STATE.get(thread) & !SUSPENDED {
        0 => return 0,
        2 => return carrier.map_or(ThreadStatus::Runnable as i32, |carrier| STATUS.get(carrier)),
        4 | 5 => ThreadStatus::Parked,
        7 | 8 => ThreadStatus::TimedParked,
        12 | 13 => ThreadStatus::Blocked,
        16 => ThreadStatus::Waiting,
        18 => ThreadStatus::TimedWaiting,
        99 => ThreadStatus::Terminated,
        _ => ThreadStatus::Runnable,
    };
    status as i32
}
