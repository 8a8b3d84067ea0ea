//! Monitors. A method that uses them starts by noting the lock stack's height; the entries above it are the frame's.

use crate::interpreter::cursor::{Cursor, Exit, Handler, handler};
use crate::interpreter::unit::B;
use crate::{ObjRef, error, monitor};

pub const NOTE_HEIGHT: Handler = handler(|at| {
    at.frame.set_lock_height(at.thread.locks.height());
    at.next(1)
});

/// The prologue of a synchronized method.
pub const LOCK_METHOD: Handler = handler(|at| {
    at.frame.set_lock_height(at.thread.locks.height());
    enter(at, method_lock)
});

pub const ENTER: Handler = handler(|at| enter(at, |at| at.object(B)));

/// What the frame's synchronized method locks, while it is being entered.
#[inline(always)]
pub fn method_lock(at: Cursor) -> Option<ObjRef> {
    let method = at.frame.method();
    if method.is_static() { method.class().mirror.get() } else { at.frame.object(0) }
}

#[inline(always)]
fn enter(at: Cursor, object: impl Fn(Cursor) -> Option<ObjRef> + Copy) -> Exit {
    if object(at).is_some_and(|object| monitor::enter_quickly(at.thread, object)) {
        return at.next(1);
    }
    at.slow(move |at| {
        monitor::enter_exact(at.thread, object(at).ok_or_else(|| at.thread.throw_null_pointer())?)?;
        Ok(at.after(1))
    })
}

pub const EXIT: Handler = handler(|at| {
    let frame_holds_one = at.thread.locks.height() > at.frame.lock_height();
    if frame_holds_one && at.object(B).is_some_and(|object| monitor::exit_quickly(at.thread, object)) {
        return at.next(1);
    }
    at.slow(|at| {
        let object = at.object(B).ok_or_else(|| at.thread.throw_null_pointer())?;
        monitor::exit_above(at.thread, object, at.frame.lock_height())?;
        Ok(at.after(1))
    })
});

/// Before a return: releases a synchronized method's monitor, and checks that the frame holds no other.
pub fn leave(is_synchronized: bool) -> Handler {
    if is_synchronized { handler(leave_holding::<1>) } else { handler(leave_holding::<0>) }
}

#[inline(always)]
fn leave_holding<const EXPECTED: u32>(at: Cursor) -> Exit {
    let (locks, height) = (&at.thread.locks, at.frame.lock_height());
    if locks.height() == height + EXPECTED && (EXPECTED == 0 || monitor::exit_quickly(at.thread, locks.get(height))) {
        return at.next(1);
    }
    at.slow(|at| {
        if at.thread.locks.height() != at.frame.lock_height() + EXPECTED {
            return Err(at.thread.throw_without_message(error::ILLEGAL_MONITOR_STATE));
        }
        monitor::exit_down_to(at.thread, at.frame.lock_height());
        Ok(at.after(1))
    })
}
