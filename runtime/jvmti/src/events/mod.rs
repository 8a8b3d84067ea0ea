//! What the VM reports, and who hears it.

mod frames;
pub mod marks;
mod send;
pub mod transform;

pub use frames::{place, watch_threads};
use rustc_hash::FxHashSet;
pub use send::{aside, listeners, object, post, post_plainly, send, send_deferred};
use vm::compiled::Code;
use vm::{Agent, Class, Define, Definition, GroupId, JavaFrame, Loader, MonitorEvent, ObjRef, Stopped, Thread};

use crate::state::{Environment, Event, MethodId, state};

/// All agents, as the VM calls them.
pub struct Events;

impl Agent for Events {
    fn define(&self, thread: &Thread, loader: &'static Loader, given: &Definition, define: Define) -> vm::Result<()> {
        if let Some(class) = transform::define(thread, loader, given, define)? {
            post(thread, Event::CLASS_LOAD, || [object(thread, class.object())]);
        }
        Ok(())
    }

    fn linked(&self, thread: &Thread, class: &'static Class) {
        state().classes.lock().note_methods(class);
        marks::mark_new_class(class);
        post(thread, Event::CLASS_PREPARE, || [object(thread, class.object())]);
    }

    fn unload(&self, _: &Stopped, dead: &[GroupId]) {
        if dead.is_empty() {
            return;
        }
        let dead: FxHashSet<_> = dead.iter().copied().collect();
        state().classes.lock().forget(&dead);
        state().opened_modules.lock().clear();
        for env in state().environments() {
            let mut marks = env.marks.lock();
            marks.breakpoints.retain(|(method, _)| !dead.contains(&method.class().group));
            marks.watches.retain(|watch| !dead.contains(&watch.class.group));
        }
    }

    fn collect(&self, _: &Stopped, pause: &mut dyn FnMut()) {
        post_plainly(Event::COLLECTION_START);
        pause();
        for env in state().environments() {
            let freed = env.tags.lock().remove(|handle| handle.peek().is_none());
            if env.callback(Event::OBJECT_FREE, None).is_some() {
                freed.into_iter().for_each(|tag| send::defer(env, Event::OBJECT_FREE, vec![tag as u64], None));
            }
        }
        post_plainly(Event::COLLECTION_FINISH);
    }

    fn code(&self, code: &Code, is_installed: bool) {
        for (env, _) in listeners(if is_installed { Event::CODE_LOAD } else { Event::CODE_UNLOAD }, None) {
            match is_installed {
                true => announce_code(env, code),
                false => {
                    let arguments = vec![MethodId::of(code.method).0 as u64, code.entry() as u64];
                    send::defer(env, Event::CODE_UNLOAD, arguments, None);
                }
            }
        }
    }

    fn monitor(&self, thread: &Thread, monitor: ObjRef, event: MonitorEvent) {
        let (event, detail) = match event {
            MonitorEvent::Contending => (Event::MONITOR_CONTEND, 0),
            MonitorEvent::Entered => (Event::MONITOR_ENTERED, 0),
            MonitorEvent::Waiting(timeout) => (Event::MONITOR_WAIT, timeout.unwrap_or_default().as_millis() as u64),
            MonitorEvent::Waited { timed_out } => (Event::MONITOR_WAITED, timed_out.into()),
        };
        post(thread, event, || [object(thread, monitor), detail]);
    }

    fn stepped(&self, thread: &Thread, frame: JavaFrame) {
        frames::post_at(thread, Event::STEP, frame);
    }

    fn reached_mark(&self, thread: &Thread, frame: JavaFrame) {
        marks::reached(thread, frame);
    }

    fn entered(&self, thread: &Thread, frame: JavaFrame) {
        frames::post_at(thread, Event::METHOD_ENTRY, frame);
    }

    fn leaving(&self, thread: &Thread, frame: JavaFrame, result: Option<u64>) {
        frames::leaving(thread, frame, result);
    }

    fn threw(&self, thread: &Thread, frame: JavaFrame, exception: ObjRef) {
        frames::threw(thread, frame, exception);
    }

    fn caught(&self, thread: &Thread, frame: JavaFrame, exception: ObjRef) {
        let [method, location] = frames::place(frame);
        post(thread, Event::CATCH, || [method, location, object(thread, exception)]);
    }
}

/// Defers a `CompiledMethodLoad`. It has no map from addresses to bytecodes.
pub fn announce_code(env: &'static Environment, code: &Code) {
    let (method, class) = (MethodId::of(code.method).0 as u64, code.method.class());
    vm::vm().heap.keep_group_alive(class.group);
    send::defer(env, Event::CODE_LOAD, vec![method, code.code_bytes.into(), code.entry() as u64], Some(class.object()));
}
