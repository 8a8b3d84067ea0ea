//! Finding the handler of an exception.

use std::sync::atomic::Ordering::Relaxed;

use super::cursor::Next;
use super::frame::Frame;
use super::ops::hooks;
use super::program::code_of;
use crate::{Exact, Method, error, monitor, resolve};

/// Pops frames until one catches the thread's exception. If none does, the activation ends with it pending.
#[inline(never)]
pub(super) fn unwind(thread: &Exact) -> Next {
    let mut frame = thread.frame.get();
    if thread.watch.is_on() && !frame.is_entry() {
        hooks::throwing(thread, frame);
    }
    while !frame.is_entry() {
        let position = frame.position();
        if let Some((program, site)) = position {
            site.threw.store(true, Relaxed);
            if let Some(handler) = find_handler(thread, frame.method(), site.bci) {
                // A handler may cover the very `athrow` that leads to it, and so make a loop with no branch.
                thread.poll_exact();
                thread.wipe_stack_if_run_out();
                frame.set(program.slots.stack, crate::word(thread.take_exception()));
                let pc = program.enter_handler(handler);
                return if thread.watch.is_on() {
                    hooks::catching(thread, frame, handler, pc)
                } else {
                    Next { pc, frame }
                };
            }
        }
        if thread.watch.is_on() {
            hooks::leaving(thread, frame, None);
        }
        if position.is_some_and(|(program, _)| program.uses_monitors) {
            release_monitors(thread, frame);
        }
        frame = frame.caller();
        thread.frame.set(frame);
    }
    Next::returning(frame, 0)
}

fn find_handler(thread: &Exact, method: &'static Method, bci: u16) -> Option<u16> {
    let mut covering = code_of(method).handlers.iter().filter(|handler| handler.covers(bci.into()));
    covering.find(|handler| catches(thread, method, handler.catch_type)).map(|handler| handler.handler)
}

/// If the handler's class cannot be resolved, that error replaces the exception.
fn catches(thread: &Exact, method: &'static Method, catch_type: u16) -> bool {
    if catch_type == 0 {
        return true;
    }
    let exception = thread.take_exception().expect("an exception is being thrown");
    let Ok(class) = resolve::class(thread, method.version(), catch_type) else { return false };
    thread.throw_object(exception);
    class.is_instance(exception)
}

fn release_monitors(thread: &Exact, frame: Frame) {
    let is_balanced = thread.locks.height() == frame.lock_height() + u32::from(frame.method().is_synchronized());
    monitor::exit_down_to(thread, frame.lock_height());
    if !is_balanced {
        thread.throw_without_message(error::ILLEGAL_MONITOR_STATE);
    }
}
