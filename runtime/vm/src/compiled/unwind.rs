//! Finding the compiled frame that deals with an exception. Calls pay nothing for this until something is thrown.

use std::mem::MaybeUninit;

use super::deoptimize::{Cause, Deoptimization};
use super::frames::Link;
use super::recent::Summary;
use super::stubs::Transfer;
use super::{OnThrow, registry};
use crate::{Thread, vm};

/// Says where the pending exception goes when it leaves the frame `thrower`.
pub(super) extern "C" fn find_handler(thrower: Link, exit: &mut MaybeUninit<Transfer>) {
    exit.write(handler_above(thrower));
}

pub(super) fn handler_above(mut thrower: Link) -> Transfer {
    // Only the interpreter reports to a debugger.
    if vm().is_debuggable()
        && Thread::current().is_some_and(|thread| thread.watch.is_on())
        && let Some(frame) = thrower.calling_frame()
    {
        return Deoptimization::begin(frame, Cause::Threw);
    }
    while let Some(frame) = thrower.calling_frame() {
        let code = frame.code;
        if code.catches {
            match Summary::of(&frame).on_throw {
                OnThrow::Unwind => {}
                OnThrow::Catch(distance) if !code.is_invalid() => {
                    Thread::current().inspect(|thread| thread.wipe_stack_if_run_out());
                    let pc = thrower.return_address().wrapping_add_signed(distance as isize);
                    return Transfer { pc, fp: frame.link, sp: frame.link.0 - code.frame_bytes as usize, argument: 0 };
                }
                action => {
                    if let OnThrow::Deoptimize { reason } = action {
                        registry::guess_failed(code, code.guess_at(&frame.site(), Some(reason)));
                    }
                    return Deoptimization::begin(frame, Cause::Threw);
                }
            }
        }
        thrower = frame.link;
    }
    // The stub that entered compiled code returns, and its caller finds the exception.
    Transfer { pc: thrower.return_address(), fp: thrower.caller(), sp: thrower.0, argument: 0 }
}
