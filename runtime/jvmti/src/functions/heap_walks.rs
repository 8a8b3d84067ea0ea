//! Showing an agent the heap, in one pause. Iterating over all objects shows those that can be reached.

use std::ops::ControlFlow::{self, Break, Continue};

use heap::ARRAY_DATA_OFFSET;
use natives::threads;
use parking_lot::MutexGuard;
use vm::{Class, JavaFrame, ObjRef, Thread, Type, classes, stop_the_world, string, vm};

use super::entry::Call;
use super::references::{Graph, Reference, kind};
use crate::c::{Callback, Error, List, Result, address};
use crate::events::place;
use crate::state::Tags;

/// A `jvmtiHeapCallbacks`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Callbacks {
    object: Option<Callback>,
    reference: Option<Callback>,
    primitive_field: Option<Callback>,
    primitive_array: Option<Callback>,
    string: Option<Callback>,
}

// The bits of a filter, which say what to leave out.
const TAGGED: i32 = 0x4;
const UNTAGGED: i32 = 0x8;
const CLASS_TAGGED: i32 = 0x10;
const CLASS_UNTAGGED: i32 = 0x20;

// The bits of a callback's answer.
const VISIT: i32 = 0x100;
const ABORT: i32 = 0x8000;

struct Walker<'a> {
    thread: &'a Thread,
    tags: MutexGuard<'a, Tags>,
    filter: i32,
    /// The class whose own instances are shown.
    class: Option<&'static Class>,
    callbacks: Callbacks,
    user_data: u64,
}

fn walk(
    call: Call,
    start: Option<ObjRef>,
    set_up: impl FnOnce(&mut Walker),
    steps: impl FnOnce(&mut Graph, &mut Walker, Option<ObjRef>) -> ControlFlow<()>,
) -> Result<()> {
    let Call { env, thread } = call;
    stop_the_world("HeapWalk", |stopped| {
        let tags = env.tags.lock();
        let mut walker = Walker { thread, tags, filter: 0, class: None, callbacks: Callbacks::default(), user_data: 0 };
        set_up(&mut walker);
        let _aborted = steps(&mut Graph::new(stopped, thread), &mut walker, start);
    });
    Ok(())
}

fn size(object: ObjRef) -> u64 {
    vm().heap.size_of(object) as u64
}

/// -1 unless it is an array.
fn length(object: ObjRef) -> u64 {
    if Class::of(object).is_array() { object.array_length() as u64 } else { u64::MAX }
}

fn unless_aborted(answer: i32) -> ControlFlow<(), bool> {
    if answer & ABORT != 0 { Break(()) } else { Continue(answer & VISIT != 0) }
}

impl Walker<'_> {
    fn class_tag(&self, object: ObjRef) -> u64 {
        self.tags.get(Class::of(object).object()) as u64
    }

    fn shows(&self, object: ObjRef) -> bool {
        let own = if self.tags.get(object) != 0 { TAGGED } else { UNTAGGED };
        let of_class = if self.class_tag(object) != 0 { CLASS_TAGGED } else { CLASS_UNTAGGED };
        self.filter & (own | of_class) == 0 && self.class.is_none_or(|class| Class::of(object) == class)
    }

    /// Lends `body` the address of the object's tag, which the agent may change.
    fn with_tag<T>(&mut self, object: ObjRef, body: impl FnOnce(&mut Self, u64) -> T) -> T {
        let before = self.tags.get(object);
        let mut tag = before;
        let result = body(self, address(&raw mut tag));
        if tag != before {
            self.tags.set(self.thread, object, tag);
        }
        result
    }

    /// Calls a callback that takes the address of the object's tag between these arguments, and then the agent's data.
    fn show(&mut self, callback: Callback, object: ObjRef, before: &[u64], after: &[u64]) -> i32 {
        // SAFETY: each caller passes what its callback takes.
        self.with_tag(object, |it, tag| unsafe { callback.call(&[before, &[tag], after, &[it.user_data]].concat()) })
    }

    fn show_object(&mut self, callback: Callback, object: ObjRef, after: &[u64]) -> i32 {
        self.show(callback, object, &[self.class_tag(object), size(object)], after)
    }

    /// A `jvmtiHeapReferenceInfoStackLocal`. The local's number is not known.
    fn describe_local(&self, (thread, depth, frame): (ObjRef, usize, JavaFrame)) -> [u64; 6] {
        let [method, location] = place(frame);
        [self.tags.get(thread) as u64, threads::ID.get(thread) as u64, depth as u64, method, location, u64::MAX]
    }

    fn show_reference(&mut self, Reference { kind, index, from, to, frame }: Reference) -> ControlFlow<(), bool> {
        let Some(callback) = self.callbacks.reference.filter(|_| self.shows(to)) else { return Continue(true) };
        let info = frame.map(|frame| self.describe_local(frame)).or(index.map(|index| [index as u64; 6]));
        let info = info.as_ref().map_or(0, |info| address(info));
        let before = [kind, info, self.class_tag(to), from.map_or(0, |from| self.class_tag(from)), size(to)];
        unless_aborted(match from {
            None => self.show(callback, to, &before, &[0, length(to)]),
            // SAFETY: as in `show`. An object that refers to itself has one tag.
            Some(from) if from == to => self.with_tag(to, |it, tag| unsafe {
                callback.call(&[&before[..], &[tag, tag, length(to), it.user_data]].concat())
            }),
            Some(from) => self.with_tag(from, |it, tag| it.show(callback, to, &before, &[tag, length(to)])),
        })
    }

    fn show_primitives(&mut self, graph: &mut Graph, object: ObjRef) -> ControlFlow<()> {
        let (class, Callbacks { primitive_field, primitive_array, string, .. }) = (Class::of(object), self.callbacks);
        if !self.shows(object) {
            return Continue(());
        }
        if let Some(callback) = primitive_field {
            for (index, field) in graph.fields_in(object).iter().filter(|it| it.1.value_type() != Type::Reference) {
                let before = [
                    if field.is_static() { kind::STATIC_FIELD } else { kind::FIELD },
                    address(index),
                    self.class_tag(object),
                ];
                let after = [field.load(self.thread, object), field.value_type().letter().into()];
                unless_aborted(self.show(callback, object, &before, &after))?;
            }
        }
        if let Some((callback, element)) = primitive_array.zip(class.element_type().filter(|&it| it != Type::Reference))
        {
            let elements = (object.address() + ARRAY_DATA_OFFSET) as u64;
            unless_aborted(self.show_object(callback, object, &[length(object), element.letter().into(), elements]))?;
        }
        static VALUE: vm::KnownField<Option<ObjRef>> = vm::KnownField::new("java/lang/String", "value");
        if let Some(callback) = string.filter(|_| classes::STRING.is(class) && VALUE.get(object).is_some()) {
            let units = string::to_utf16(object);
            unless_aborted(self.show_object(callback, object, &[address(units.as_ptr()), units.len() as u64]))?;
        }
        Continue(())
    }
}

/// Tells a walker which objects to show, and to whom.
fn showing(filter: i32, class: Option<&'static Class>, callbacks: Callbacks, user_data: usize) -> impl Fn(&mut Walker) {
    move |it| (it.filter, it.class, it.callbacks, it.user_data) = (filter, class, callbacks, user_data as u64)
}

pub fn follow_references(
    call: Call,
    filter: i32,
    class: Option<&'static Class>,
    start: Option<ObjRef>,
    callbacks: List<Callbacks>,
    user_data: usize,
) -> Result<()> {
    let callbacks = callbacks.read(1)?[0];
    let set_up = showing(filter, class, callbacks, user_data);
    walk(call, start, set_up, |graph, walker, start| {
        graph.walk(start, walker, Walker::show_reference, Walker::show_primitives)
    })
}

pub fn iterate_through(
    call: Call,
    filter: i32,
    class: Option<&'static Class>,
    callbacks: List<Callbacks>,
    user_data: usize,
) -> Result<()> {
    let callbacks = callbacks.read(1)?[0];
    let set_up = showing(filter, class, callbacks, user_data);
    let arrive = |walker: &mut Walker, graph: &mut Graph, object| {
        if let Some(callback) = callbacks.object.filter(|_| walker.shows(object)) {
            unless_aborted(walker.show_object(callback, object, &[length(object)]))?;
        }
        walker.show_primitives(graph, object)
    };
    walk(call, None, set_up, |graph, walker, _| graph.walk(None, walker, |_, _| Continue(true), arrive))
}

/// The answer of a callback of the four older functions, which follow.
fn old_answer(answer: i32) -> ControlFlow<(), bool> {
    const ABORT: i32 = 0;
    const CONTINUE: i32 = 1;
    if answer == ABORT { Break(()) } else { Continue(answer == CONTINUE) }
}

pub fn iterate_objects(call: Call, wanted: i32, callback: Callback, user_data: usize) -> Result<()> {
    iterate_instances(call, classes::OBJECT.loaded(), wanted, callback, user_data)
}

pub fn iterate_instances(
    call: Call,
    class: &'static Class,
    wanted: i32,
    callback: Callback,
    user_data: usize,
) -> Result<()> {
    let filter = *[UNTAGGED, TAGGED, 0].get((wanted as usize).wrapping_sub(1)).ok_or(Error::IllegalArgument)?;
    let arrive = |walker: &mut Walker, _: &mut Graph, object| {
        if class.is_instance(object) && walker.shows(object) {
            old_answer(walker.show_object(callback, object, &[]))?;
        }
        Continue(())
    };
    let set_up = |it: &mut Walker| (it.filter, it.user_data) = (filter, user_data as u64);
    walk(call, None, set_up, |graph, walker, _| graph.walk(None, walker, |_, _| Continue(true), arrive))
}

pub fn iterate_from(call: Call, start: ObjRef, of_object: Callback, user_data: usize) -> Result<()> {
    follow_the_old_way(call, Some(start), [None, None, Some(of_object)], user_data)
}

pub fn iterate_reachable(
    call: Call,
    of_root: Option<Callback>,
    of_frame: Option<Callback>,
    of_object: Option<Callback>,
    user_data: usize,
) -> Result<()> {
    follow_the_old_way(call, None, [of_root, of_frame, of_object], user_data)
}

fn follow_the_old_way(
    call: Call,
    start: Option<ObjRef>,
    [of_root, of_frame, of_object]: [Option<Callback>; 3],
    user_data: usize,
) -> Result<()> {
    const ROOT_KINDS_START: u64 = 20;
    let visit = |walker: &mut Walker, Reference { kind, index, from, to, frame }| {
        let Some(callback) = from.map_or(frame.map_or(of_root, |_| of_frame), |_| of_object) else {
            return Continue(of_object.is_some());
        };
        let (kind, after) = match from {
            None => {
                let local = frame.map(|frame| walker.describe_local(frame));
                let after = local.map(|[thread, _, depth, method, _, slot]| vec![thread, depth, method, slot]);
                (kind - ROOT_KINDS_START, after.unwrap_or_default())
            }
            Some(from) => {
                let after = vec![walker.tags.get(from) as u64, index.unwrap_or(-1) as u64];
                (if kind == kind::SUPERCLASS { kind::CLASS } else { kind }, after)
            }
        };
        old_answer(walker.show(callback, to, &[kind, walker.class_tag(to), size(to)], &after))
    };
    let set_up = |it: &mut Walker| it.user_data = user_data as u64;
    walk(call, start, set_up, |graph, walker, start| graph.walk(start, walker, visit, |_, _, _| Continue(())))
}
