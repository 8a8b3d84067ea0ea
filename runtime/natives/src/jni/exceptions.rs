//! Throwing and catching from C.

use classfile::mutf8;

use super::{Env, FAILED, JObject, OK, Text};
use crate::state::host;
use crate::threads::describe_pending;

pub(super) extern "C" fn throw(env: &Env, exception: JObject) -> i32 {
    env.enter_plainly(|thread| exception.get(thread).map(|it| thread.throw_object(it)).map_or(FAILED, |_| OK))
}

pub(super) extern "C" fn throw_new(env: &Env, class: JObject, message: Text) -> i32 {
    let message = message.get().map(|message| mutf8::to_string(message));
    env.enter_or(OK, |thread| Err(thread.throw_object(thread.new_exception(class.class(thread)?, message.as_deref())?)))
}

pub(super) extern "C" fn occurred(env: &Env) -> JObject {
    if check(env) { env.enter_plainly(|thread| JObject::local(thread, thread.exception())) } else { JObject::default() }
}

/// A collection may move the exception meanwhile, but does not change whether there is one.
pub(super) extern "C" fn check(env: &Env) -> bool {
    // SAFETY: the cell is the thread's own, and a word is read at once.
    unsafe { env.thread.exception.as_ptr().read_volatile() }.is_some()
}

pub(super) extern "C" fn clear(env: &Env) {
    env.enter_plainly(|thread| thread.take_exception());
}

pub(super) extern "C" fn describe(env: &Env) {
    env.enter_plainly(|thread| describe_pending(thread));
}

pub(super) extern "C" fn fatal_error(env: &Env, message: Text) -> ! {
    env.thread.leave_safe();
    (host().fatal_error)(&message.or_empty())
}
