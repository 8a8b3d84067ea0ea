//! Calling agents' callbacks: at once on the thread that the event is about, or later on a thread of this crate's.

use std::sync::atomic::Ordering::Relaxed;

use natives::jni::Env;
use natives::system::os_thread;
use natives::threads;
use vm::{ObjRef, Thread, vm};

use crate::c::{Callback, address, local};
use crate::state::{Deferred, Environment, Event, state};

/// The environments that get an event of this thread, or of none.
pub fn listeners(event: Event, thread: Option<&Thread>) -> Vec<(&'static Environment, Callback)> {
    let all = if state().may_send(event) { state().environments() } else { Vec::new() };
    all.into_iter().filter_map(|env| Some((env, env.callback(event, thread)?))).collect()
}

/// The argument word for a local reference.
pub fn object(thread: &Thread, object: impl Into<Option<ObjRef>>) -> u64 {
    local(thread, object).word()
}

/// Runs `body`, which may run Java code, with no exception pending and local references of its own.
pub fn aside<T>(thread: &Thread, body: impl FnOnce() -> T) -> T {
    thread.locals.scope(|| {
        let pending = thread.locals.push(thread.take_exception());
        let result = Env::of(thread).with_local_frame(body);
        thread.exception.set(pending.get());
        result
    })
}

/// Calls a callback that takes the environment, the thread's `JNIEnv`, and then what `arguments` makes.
pub fn send<const N: usize>(
    thread: &Thread,
    (env, callback): (&Environment, Callback),
    arguments: impl FnOnce() -> [u64; N],
) {
    aside(thread, || {
        let all = [&[address(env), address(Env::of(thread))][..], &arguments()].concat();
        // SAFETY: each caller passes what its event's callback takes.
        thread.blocking(|| unsafe { callback.call(&all) });
    });
}

/// Sends an event whose callbacks take the thread before the `arguments`.
pub fn post<const N: usize>(thread: &Thread, event: Event, arguments: impl Fn() -> [u64; N]) {
    post_if(thread, event, |_| true, arguments);
}

/// The same, to the environments that `is_concerned` picks.
pub fn post_if<const N: usize>(
    thread: &Thread,
    event: Event,
    is_concerned: impl Fn(&Environment) -> bool,
    arguments: impl Fn() -> [u64; N],
) {
    for listener in listeners(event, Some(thread)).into_iter().filter(|it| is_concerned(it.0)) {
        send(thread, listener, || {
            let mut all = [object(thread, thread.current_object.get()); 8];
            all[1..=N].copy_from_slice(&arguments());
            all
        });
    }
}

/// Sends an event whose callbacks take only the environment, and may call only the functions that need no thread.
pub fn post_plainly(event: Event) {
    for (env, callback) in listeners(event, None) {
        // SAFETY: as above.
        unsafe { callback.call(&[address(env)]) };
    }
}

/// Has an event sent soon, whose callback takes the environment and the `arguments`. For a running thread or a pause.
pub fn defer(to: &'static Environment, event: Event, arguments: Vec<u64>, keep: Option<ObjRef>) {
    let keeper = keep.map(|object| vm().heap.new_global(Some(object)));
    state().deferred.lock().push_back(Deferred { to, event, arguments, keeper });
    state().was_deferred.notify_one();
    if !state().has_sender.swap(true, Relaxed) && os_thread::spawn(vm().options.stack_size, serve).is_err() {
        state().has_sender.store(false, Relaxed);
    }
}

/// It has no `java.lang.Thread`, so neither the program nor a debugger sees it.
fn serve() {
    let Ok(thread) = threads::attach(vm().options.stack_size) else { return state().has_sender.store(false, Relaxed) };
    loop {
        thread.blocking_exact(|| state().was_deferred.wait_while(&mut state().deferred.lock(), |all| all.is_empty()));
        send_deferred(thread);
    }
}

pub fn send_deferred(thread: &Thread) {
    for Deferred { to, event, arguments, keeper } in std::iter::from_fn(|| state().deferred.lock().pop_front()) {
        if let Some(callback) = to.callback(event, None).filter(|_| state().may_send(event)) {
            // SAFETY: whoever deferred the event gave what its callback takes.
            aside(thread, || thread.blocking(|| unsafe { callback.call(&[&[address(to)], &*arguments].concat()) }));
        }
        keeper.inspect(|&handle| vm().heap.free_global(handle));
    }
}
