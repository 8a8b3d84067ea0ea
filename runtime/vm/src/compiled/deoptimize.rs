//! From a compiled frame to the interpreter's frames that it stands for.
//!
//! 1. [`Deoptimization::begin`] copies the values out of the frame and its registers. It reaches no safepoint.
//! 2. The `resume` stub takes the frame's place, so deoptimizing again and again does not grow the stack.
//! 3. [`resume`] makes the objects that the compiler removed, takes the locks that it left out, and interprets the
//!    rest of the method. If that comes to a compiled loop, the loop's frame takes the stub's place in turn.

use std::mem::MaybeUninit;

use heap::ARRAY_DATA_OFFSET;
use streams::compiled::{Scope, Value};

use super::frames::{Frame, Link};
use super::stubs::{self, Outcome, Transfer};
use super::{capture, instance_fields, registry};
use crate::field::store_word;
use crate::interpreter::{self, Ending, ResumedFrame, Resumption};
use crate::watch::Kept;
use crate::{Class, Exact, Handle, Method, ObjRef, Result, Retained, StubUse, Thread, Type, allocate, monitor};

#[derive(Clone, Copy)]
pub(super) enum Cause {
    /// The site's work is done, or is to be done again. A call gave this word.
    Stopped(u64),
    /// An exception is pending.
    Threw,
    /// An exception is pending, and the youngest of the frame's monitors was not entered.
    FailedToLock,
}

#[derive(Clone, Copy)]
pub(super) enum Saved {
    Bits(u64),
    /// Valid only until the first safepoint.
    Reference(u64),
    Rooted(Handle),
    Removed(u32),
}

pub(super) struct Activation {
    pub method: &'static Method,
    pub bci: u32,
    pub slots: Vec<Saved>,
    /// Each object, and whether its lock was left out.
    monitors: Vec<(Saved, bool)>,
}

pub(super) struct Deoptimization {
    /// Outermost first.
    pub activations: Vec<Activation>,
    pub removed: Vec<(&'static Class, Vec<Saved>)>,
    resumption: Resumption,
    /// The handles of a frame that a debugger has captured.
    pub kept: Vec<Kept>,
}

/// Called when a guard has failed, or a call has returned to invalid code.
pub(super) extern "C" fn after_trap(_: &Thread, stub: Link, exit: &mut MaybeUninit<Transfer>) -> bool {
    leave_after(1, stub, exit)
}

/// Called when a call has returned to invalid code that had room for a call.
pub(super) extern "C" fn after_invalid_call(_: &Thread, stub: Link, exit: &mut MaybeUninit<Transfer>) -> bool {
    leave_after(0, stub, exit)
}

/// The stub's return address is so many bytes beyond the site, in invalid code.
fn leave_after(bytes: u32, stub: Link, exit: &mut MaybeUninit<Transfer>) -> bool {
    let mut frame = stub.calling_frame().expect("only compiled code traps");
    frame.registers = Some(stub);
    if frame.code.is_invalid() {
        frame.offset -= bytes;
        frame.registers = frame.registers.filter(|_| frame.offset > frame.code.detours);
    } else {
        registry::guess_failed(frame.code, frame.code.guess_at(&frame.site(), None));
    }
    // A call leaves its result in `rax`, the first of the registers, or in a detour on top of the stack.
    let result = if frame.registers.is_none() { stubs::saved_integer(stub, 0) } else { stubs::operands(stub)[1] };
    // SAFETY: either word is on the stack.
    exit.write(Deoptimization::begin(frame, Cause::Stopped(unsafe { *result })));
    true
}

/// For an array that held a vector's lanes.
fn elements_of_words(element: Type, length: u64, words: &[Saved]) -> Vec<Saved> {
    let bits = words.iter().rfold(0, |all, word| all << u64::BITS | u128::from(word.word(&[])));
    (0..length).map(|index| Saved::Bits((bits >> (8 * element.bytes() as u64 * index)) as u64)).collect()
}

impl Deoptimization {
    pub fn read(frame: Frame) -> Deoptimization {
        let site = frame.site();
        let mut activations: Vec<_> = site.scopes().map(|scope| Activation::read(&frame, &scope)).collect();
        activations.reverse();
        let removed = site.removed_objects().map(|(class, fields)| {
            let class = frame.code.classes[class as usize];
            let is_in_words = fields.clone().next() == Some(Value::Null);
            let saved: Vec<_> = fields.map(|value| Saved::read(&frame, value)).collect();
            match class.element_type().filter(|&ty| ty != Type::Reference && is_in_words) {
                Some(element) => (class, elements_of_words(element, saved[1].word(&[]), &saved[2..])),
                None => (class, saved),
            }
        });
        Deoptimization { activations, removed: removed.collect(), resumption: Resumption::Reexecute, kept: Vec::new() }
    }

    /// Reads the frame, and returns the jump that gives it up.
    pub fn begin(frame: Frame, cause: Cause) -> Transfer {
        let mut deoptimization = Box::new(capture::take(frame).unwrap_or_else(|| Deoptimization::read(frame)));
        let reexecutes = || frame.site().scopes().next().is_some_and(|scope| scope.reexecute());
        deoptimization.resumption = match cause {
            Cause::Stopped(_) if reexecutes() => Resumption::Reexecute,
            Cause::Stopped(result) => Resumption::Return(result),
            Cause::Threw => Resumption::Throw,
            Cause::FailedToLock => {
                step_before_lock(&mut deoptimization.activations);
                Resumption::Throw
            }
        };
        let argument = Box::into_raw(deoptimization);
        let pc = stubs::resume as *const () as usize;
        Transfer { pc, fp: frame.link, sp: frame.link.0, argument: argument as usize }
    }

    /// Allocates and fills the removed objects, and returns their handles.
    #[inline(never)]
    pub fn make_removed_objects(&mut self, thread: &Thread) -> Result<Vec<Handle>> {
        let fields = self.removed.iter_mut().flat_map(|(_, fields)| fields);
        for saved in self.activations.iter_mut().flat_map(Activation::values_mut).chain(fields) {
            if let Saved::Reference(word) = *saved {
                // SAFETY: there has been no safepoint since the frame was read.
                *saved = Saved::Rooted(thread.locals.push(unsafe { ObjRef::from_word(word) }));
            }
        }
        // The frame that kept the classes is gone, and a removed object's may have no instance left.
        let _methods: Vec<_> = self.activations.iter().map(|it| Retained::new(thread, it.method)).collect();
        let _classes: Vec<_> = self.removed.iter().map(|&(class, _)| Retained::new(thread, class)).collect();
        let exception = thread.locals.push(thread.take_exception());
        // Nothing says whether a call's result is a reference, so it is pinned in case it is.
        let result = if let Resumption::Return(word) = self.resumption { word } else { 0 };
        let pinned = std::hint::black_box(&result);
        let objects = self.removed.iter().map(|&(class, ref fields)| {
            let object = thread.pinning(|_| match class.is_array() {
                true => allocate::array(thread, class, fields.len()),
                false => allocate::instance(thread, class),
            });
            Ok(thread.locals.push(Some(object?)))
        });
        let objects = objects.collect::<Result<Vec<_>>>()?;
        std::hint::black_box(pinned);
        for ((class, fields), handle) in self.removed.iter().zip(&objects) {
            let (object, words) = (handle.get().expect("it was just made"), fields.iter().map(|it| it.word(&objects)));
            // SAFETY: the site's record has a value of the right type for each element or field.
            unsafe {
                match class.element_type() {
                    Some(ty) => (ARRAY_DATA_OFFSET..)
                        .step_by(ty.bytes())
                        .zip(words)
                        .for_each(|(offset, word)| store_word(thread, object, offset, ty, word)),
                    None => {
                        instance_fields(class).zip(words).for_each(|(field, word)| field.store(thread, object, word))
                    }
                }
            }
        }
        thread.exception.set(exception.get());
        Ok(objects)
    }

    /// Makes the objects and takes the locks, and returns each activation's slots. With no room for either, the methods
    /// cannot go on, not even to a handler, so the error goes to their caller.
    fn rebuild(&mut self, thread: &Thread) -> Result<Vec<Vec<u64>>> {
        let monitors = self.activations.iter().flat_map(|activation| &activation.monitors);
        let elided = monitors.clone().filter(|(_, elided)| *elided).count();
        let height = thread.locks.height() - (monitors.count() - elided) as u32;
        let objects = monitor::check_room_for_elided(thread, elided)
            .and_then(|()| if self.removed.is_empty() { Ok(Vec::new()) } else { self.make_removed_objects(thread) })
            .inspect_err(|_| monitor::exit_down_to(thread, height))?;
        let monitors = self.activations.iter().flat_map(|activation| &activation.monitors);
        for (index, (object, _)) in (height..).zip(monitors).filter(|(_, (_, elided))| *elided) {
            // SAFETY: a monitor's value is a reference.
            let object = unsafe { ObjRef::from_word(object.word(&objects)) };
            monitor::insert_elided(thread, index, object.expect("null is not locked"));
        }
        let words = |activation: &Activation| activation.slots.iter().map(|saved| saved.word(&objects)).collect();
        Ok(self.activations.iter().map(words).collect())
    }
}

/// Goes back from the state after a lock to where its failure is thrown: the `monitorenter`, or the caller.
fn step_before_lock(activations: &mut Vec<Activation>) {
    let innermost = activations.last_mut().expect("a site has a scope");
    innermost.monitors.pop();
    if innermost.method.is_synchronized() && innermost.monitors.is_empty() {
        activations.pop();
    } else {
        innermost.bci -= 1;
    }
}

/// Goes on with the method in the interpreter. The outcome is its result, or a loop's locals and entry.
pub(super) extern "C" fn resume(thread: &Exact, mut deoptimization: Box<Deoptimization>, stub: Link) -> Outcome {
    let ending = stub.anchored_for(StubUse::Resume, thread, None, || {
        let slots = thread.locals.scope(|| deoptimization.rebuild(thread)).ok()?;
        let frames = deoptimization.activations.iter().zip(slots).map(|(activation, slots)| {
            let Activation { method, bci, ref monitors, .. } = *activation;
            ResumedFrame { method, bci, slots, monitors: monitors.len() as u32 }
        });
        let (frames, resumption) = (frames.collect::<Vec<_>>(), deoptimization.resumption);
        // A continuation that is suspended meanwhile does not come back here.
        drop(deoptimization);
        (!frames.is_empty()).then(|| interpreter::resume(thread, frames, resumption))
    });
    match ending.unwrap_or(Ending::Result(0)) {
        Ending::Result(word) => Outcome { word, entry: 0 },
        Ending::Loop { entry, locals } => Outcome { word: locals as u64, entry },
    }
}

impl Activation {
    fn read(frame: &Frame, scope: &Scope) -> Activation {
        let (method, state) = (frame.code.methods[scope.method as usize], scope.state());
        let monitors = state.monitors().map(|monitor| (Saved::read(frame, monitor.object), monitor.elided)).collect();
        let local_count = method.code().expect("a compiled method has code").max_locals.into();
        let locals = state.locals.chain(std::iter::repeat(Value::Dead)).take(local_count);
        let slots = locals.chain(state.stack).map(|value| Saved::read(frame, value)).collect();
        Activation { method, bci: scope.bci, slots, monitors }
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut Saved> {
        self.slots.iter_mut().chain(self.monitors.iter_mut().map(|(object, _)| object))
    }
}

impl Saved {
    fn read(frame: &Frame, value: Value) -> Saved {
        // SAFETY: the site's record names only slots of this frame and of its saved registers.
        let read = |slot| unsafe { *frame.slot(slot) };
        match value {
            Value::Dead | Value::Null => Saved::Bits(0),
            Value::Constant(bits) => Saved::Bits(bits as u64),
            Value::Slot(slot) => Saved::Bits(read(slot)),
            Value::Reference(slot) => Saved::Reference(read(slot)),
            Value::Object(index) => Saved::Reference(crate::word(frame.code.objects.handle(index).get())),
            Value::Removed(index) => Saved::Removed(index),
        }
    }

    pub fn word(self, removed: &[Handle]) -> u64 {
        match self {
            Saved::Bits(word) | Saved::Reference(word) => word,
            Saved::Rooted(handle) => crate::word(handle.get()),
            Saved::Removed(index) => crate::word(removed[index as usize].get()),
        }
    }
}
