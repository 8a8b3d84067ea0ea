//! The events about a thread's youngest frame: steps, calls, returns and exceptions.

use vm::{JavaFrame, Method, ObjRef, Stopped, Thread, Type, resolve, stop_the_world, watch};

use super::send::{aside, listeners, object, post, post_if};
use crate::state::{Environment, Event, MethodId, state};

/// Has each thread report what some environment wants to hear of it.
pub fn watch_threads(stopped: &Stopped) {
    let environments = state().environments();
    for &thread in stopped.threads() {
        let wanted = |env: &&Environment| {
            let flag = |event, flag| if env.callback(event, Some(thread)).is_some() { flag } else { 0 };
            let awaits_pop =
                env.listening.lock().threads.get(&thread.shared.id).is_some_and(|it| !it.frame_pops.is_empty());
            (flag(Event::STEP, watch::STEPS) | if awaits_pop { watch::RETURNS } else { 0 })
                | (flag(Event::METHOD_ENTRY, watch::CALLS) | flag(Event::METHOD_EXIT, watch::CALLS))
                | (flag(Event::EXCEPTION, watch::THROWS) | flag(Event::CATCH, watch::CATCHES))
        };
        thread.watch(stopped, environments.iter().map(wanted).fold(0, |all, flags| all | flags));
    }
}

/// A frame's `jmethodID` and `jlocation`.
pub fn place(frame: JavaFrame) -> [u64; 2] {
    [MethodId::running(frame.method).0 as u64, if frame.method.is_native() { u64::MAX } else { frame.bci.into() }]
}

/// The `jvalue` for an argument word.
///
/// # Safety
/// The word is of that type.
pub unsafe fn value(thread: &Thread, ty: Type, word: u64) -> u64 {
    // SAFETY: the caller's promise.
    if ty == Type::Reference { object(thread, unsafe { ObjRef::from_word(word) }) } else { word }
}

/// Where `java` has the library's frames, which debuggers filter by name, a call site has an adapter. Its steps are still
/// sent: a debugger stops stepping at the first one that is too deep, and goes on when that very frame returns.
fn is_shown(method: &Method) -> bool {
    method.name() != "<adapter>"
}

pub fn post_at(thread: &Thread, event: Event, frame: JavaFrame) {
    if event == Event::STEP || is_shown(frame.method) {
        post(thread, event, || place(frame));
    }
}

pub fn leaving(thread: &Thread, frame: JavaFrame, result: Option<u64>) {
    let ([method, _], threw) = (place(frame), result.is_none().into());
    if is_shown(frame.method) {
        // SAFETY: the VM passes the method's result, and this frame pins it.
        let value = || unsafe { value(thread, frame.method.result(), result.unwrap_or(0)) };
        post(thread, Event::METHOD_EXIT, || [method, threw, value()]);
    }
    let mut awaiting = state().environments();
    awaiting.retain(|env| env.with_thread(thread.shared.id, |own| !own.frame_pops.is_empty()));
    let height = if awaiting.is_empty() { return } else { thread.frames().count() };
    awaiting.retain(|env| env.with_thread(thread.shared.id, |own| own.frame_pops.remove(&height)));
    if !awaiting.is_empty() {
        stop_the_world("WatchThreads", watch_threads);
        post_if(thread, Event::FRAME_POP, |env| awaiting.iter().any(|&it| std::ptr::eq(it, env)), || [method, threw]);
    }
}

pub fn threw(thread: &Thread, frame: JavaFrame, exception: ObjRef) {
    if listeners(Event::EXCEPTION, Some(thread)).is_empty() {
        return;
    }
    let frames: Vec<_> = thread.frames().collect();
    let handler = aside(thread, || frames.into_iter().find_map(|frame| handler_in(thread, frame, exception)));
    let ([method, _], [catcher, handler]) = (place(frame), handler.map_or([0; 2], place));
    post(thread, Event::EXCEPTION, || [method, frame.bci.into(), object(thread, exception), catcher, handler]);
}

/// Where the frame would go on if the exception came to it.
fn handler_in(thread: &Thread, JavaFrame { method, bci }: JavaFrame, exception: ObjRef) -> Option<JavaFrame> {
    let catches = |class| match resolve::class(thread, method.version(), class) {
        Ok(class) => class.is_instance(exception),
        Err(_) => thread.take_exception().is_none(),
    };
    let mut covering = method.code()?.handlers.iter().filter(|handler| handler.covers(bci as usize));
    let handler = covering.find(|handler| handler.catch_type == 0 || catches(handler.catch_type))?;
    Some(JavaFrame { method, bci: handler.handler.into() })
}
