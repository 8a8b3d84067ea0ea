//! How a function is declared and entered.
//!
//! A function is plain Rust that gives a [`Result`]. Its first parameter is a [`Call`], or just the environment if it
//! may be called with no running thread. Each of the others is an [`Argument`], which is checked on the way in.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use natives::jni::{FieldId, JObject, Text};
use natives::threads;
use vm::{Class, Field, Method, Name, ObjRef, SharedThread, Stopped, Thread, classes, fields, stop_the_world, vm};

use crate::c::{Callback, Error, List, Out, Result};
use crate::state::{Environment, MethodId, state};

/// A call by a thread of the VM, which is running meanwhile.
#[derive(Clone, Copy)]
pub struct Call {
    pub env: &'static Environment,
    pub thread: &'static Thread,
}

pub trait Context: Sized {
    fn enter<T>(env: &'static Environment, body: impl FnOnce(Self) -> Result<T>) -> Result<T>;
}

impl Context for &'static Environment {
    fn enter<T>(env: Self, body: impl FnOnce(Self) -> Result<T>) -> Result<T> {
        body(env)
    }
}

impl Context for Call {
    fn enter<T>(env: &'static Environment, body: impl FnOnce(Call) -> Result<T>) -> Result<T> {
        let thread = Thread::current().ok_or(Error::UnattachedThread)?;
        // SAFETY: C code holds objects only through handles.
        let exact = unsafe { thread.exact() };
        exact.leave_safe();
        let pending = thread.take_exception();
        let result = body(Call { env, thread });
        thread.exception.set(pending);
        exact.enter_safe();
        result
    }
}

pub trait Argument: Sized {
    type Raw;

    /// # Safety
    /// `raw` comes from C code, for a parameter of this type. If it is a reference or an id, the thread is running.
    unsafe fn from_c(raw: Self::Raw) -> Result<Self>;
}

macro_rules! arguments {
    ($($(<$generic:ident>)? for $type:ty: |$name:ident: $raw:ty| $convert:expr;)*) => {$(
        impl$(<$generic>)? Argument for $type {
            type Raw = $raw;

            unsafe fn from_c($name: $raw) -> Result<Self> {
                $convert
            }
        }
    )*};
}

fn object(reference: JObject) -> Option<ObjRef> {
    reference.get(Thread::current().expect("the thread is running"))
}

arguments! {
    for i32: |raw: i32| Ok(raw);
    for u32: |raw: u32| Ok(raw);
    for i64: |raw: i64| Ok(raw);
    for usize: |raw: usize| Ok(raw);
    for f32: |raw: f32| Ok(raw);
    for f64: |raw: f64| Ok(raw);
    for bool: |raw: u8| Ok(raw != 0);
    for JObject: |raw: JObject| Ok(raw);
    for Option<Callback>: |raw: Option<Callback>| Ok(raw);
    for Callback: |raw: Option<Callback>| raw.ok_or(Error::NullPointer);
    for Option<&'static Name>: |raw: Text| Ok(raw.get());
    for &'static Name: |raw: Text| raw.get().ok_or(Error::NullPointer);
    <T> for List<T>: |raw: *const T| Ok(List(raw));
    // SAFETY: the agent passes a place for the result.
    <T> for Option<Out<T>>: |raw: *mut T| Ok(unsafe { Out::new(raw) });
    // SAFETY: as above.
    <T> for Out<T>: |raw: *mut T| unsafe { Out::new(raw) }.ok_or(Error::NullPointer);
    for Option<ObjRef>: |raw: JObject| Ok(object(raw));
    for ObjRef: |raw: JObject| object(raw).ok_or(Error::InvalidObject);
    for Option<&'static Class>: |raw: JObject| object(raw).map(class_of).transpose();
    for &'static Class: |raw: JObject| class_of(object(raw).ok_or(Error::InvalidClass)?);
    for Field: |raw: FieldId| raw.checked_field().ok_or(Error::InvalidFieldid);
    for &'static Method: |raw: MethodId| method_of(raw);
    for Versioned: |raw: MethodId| Ok(Versioned { original: method_of(raw)?, is_obsolete: raw.is_obsolete() });
    for ThreadObject: |raw: JObject| ThreadObject::of(raw);
    for Target: |raw: JObject| ThreadObject::of(raw)?.alive();
}

pub fn class_of(mirror: ObjRef) -> Result<&'static Class> {
    let is_mirror = classes::CLASS.is_instance(mirror) && fields::CLASS_RECORD.get(mirror) != 0;
    is_mirror.then(|| Class::of_mirror(mirror)).ok_or(Error::InvalidClass)
}

/// The class stays loaded until the thread next polls, and after that if the agent has kept it as it must.
fn method_of(id: MethodId) -> Result<&'static Method> {
    let method = state().classes.lock().method(id).ok_or(Error::InvalidMethodid)?;
    vm().heap.keep_group_alive(method.class().group);
    Ok(method)
}

/// A `jmethodID`, where it matters which version it names.
#[derive(Clone, Copy)]
pub struct Versioned {
    pub original: &'static Method,
    pub is_obsolete: bool,
}

/// A `jthread`, in which null stands for the caller.
#[derive(Clone, Copy)]
pub struct ThreadObject(pub ObjRef);

/// The same, for a thread that was alive a moment ago.
pub struct Target(pub Arc<SharedThread>);

impl ThreadObject {
    pub fn of(reference: JObject) -> Result<ThreadObject> {
        let object = if reference.word() == 0 { Thread::current().and_then(Thread::object) } else { object(reference) };
        object.filter(|&it| classes::THREAD.is_instance(it)).map(ThreadObject).ok_or(Error::InvalidThread)
    }

    pub fn alive(self) -> Result<Target> {
        threads::vm_thread(self.0).map(Target).ok_or(Error::ThreadNotAlive)
    }
}

impl Target {
    pub fn is(&self, thread: &Thread) -> bool {
        self.0.id == thread.shared.id
    }

    /// Runs `body` with the thread's context, and all threads stopped.
    pub fn stopped<T>(&self, name: &str, body: impl FnOnce(&Stopped, &Thread) -> Result<T>) -> Result<T> {
        stop_the_world(name, |stopped| body(stopped, stopped.context_of(&self.0).ok_or(Error::ThreadNotAlive)?))
    }

    /// The same, with no pause if the thread is the caller.
    pub fn inspect<T>(&self, caller: &Thread, body: impl FnOnce(&Thread) -> Result<T>) -> Result<T> {
        if self.is(caller) { body(caller) } else { self.stopped("InspectThread", |_, thread| body(thread)) }
    }

    /// Its frames stay as they are only if it is the caller or is suspended.
    pub fn check_still(&self, caller: &Thread) -> Result<()> {
        if self.is(caller) || self.0.is_held() { Ok(()) } else { Err(Error::ThreadNotSuspended) }
    }
}

/// A function that can stand in the table. `Parameters` only tells the implementations apart.
pub trait Function<Parameters>: Copy {
    /// The address of a C function that calls it in these phases, for an environment with these capabilities.
    fn address<const PHASES: u8, const NEEDS: u64>(self) -> usize;
}

fn admit(env: Option<&'static Environment>, phases: u8, needs: u64) -> Result<&'static Environment> {
    match env.filter(|env| !env.is_disposed.load(Relaxed)) {
        _ if !state().is_in(phases) => Err(Error::WrongPhase),
        Some(env) if !env.can(needs) => Err(Error::MustPossessCapability),
        env => env.ok_or(Error::InvalidEnvironment),
    }
}

macro_rules! functions {
    ($(($($parameter:ident $raw:ident)*))*) => {$(
        impl<F, X: Context, $($parameter: Argument),*> Function<(X, $($parameter),*)> for F
        where
            F: Fn(X, $($parameter),*) -> Result<()> + Copy,
        {
            fn address<const PHASES: u8, const NEEDS: u64>(self) -> usize {
                unsafe extern "C" fn run<const PHASES: u8, const NEEDS: u64, F, X: Context, $($parameter: Argument),*>(
                    env: Option<&'static Environment>,
                    $($raw: $parameter::Raw),*
                ) -> u32
                where
                    F: Fn(X, $($parameter),*) -> Result<()> + Copy,
                {
                    const { assert!(size_of::<F>() == 0, "a function captures nothing") };
                    // SAFETY: the function's type has no bytes, and the arguments come from C code.
                    let call = |context| unsafe { std::mem::zeroed::<F>()(context, $($parameter::from_c($raw)?),*) };
                    Error::code(admit(env, PHASES, NEEDS).and_then(|env| X::enter(env, call)))
                }
                run::<PHASES, NEEDS, F, X, $($parameter),*> as *const () as usize
            }
        }
    )*};
}

functions! {
    ()
    (A a)
    (A a B b)
    (A a B b C c)
    (A a B b C c D d)
    (A a B b C c D d E e)
}
