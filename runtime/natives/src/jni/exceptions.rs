//! Throwing and catching from C.

use classfile::mutf8;
use vm::KnownMethod;

use super::{Env, FAILED, JObject, OK, Text};
use crate::{crash, threads};

static PRINT_STACK_TRACE: KnownMethod = KnownMethod::new("java/lang/Throwable", "printStackTrace", "()V");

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
    env.enter_plainly(describe_pending);
}

/// Prints the pending exception, if there is one, and clears it.
pub(crate) fn describe_pending(thread: &vm::Thread) {
    let Some(exception) = thread.take_exception() else { return };
    crash::print_error(format_args!("Exception in thread \"{}\" ", threads::name_of(thread.object.get())));
    if PRINT_STACK_TRACE.call(thread, &[exception.word()]).is_err() {
        thread.take_exception();
    }
}

pub(super) extern "C" fn fatal_error(env: &Env, message: Text) -> ! {
    env.thread.leave_safe();
    crash::fatal_error_in_native(message.or_empty())
}
