//! Local, global and weak references.

use heap::WeakHandle;
use vm::{Class, Handle, ObjRef, Result, Thread, vm};

use super::{Env, FAILED, OK};

const LOCAL: usize = 0;
const GLOBAL: usize = 1;
const WEAK: usize = 2;
/// A local reference whose slot is not its own, so that deleting it does nothing.
const ARGUMENT: usize = vm::compiled::ARGUMENT_TAG;
const KIND: usize = 3;

/// The most local references that code may ask for in advance, as in HotSpot. There is no limit on making them.
const MAX_CAPACITY: i32 = 1 << 16;

/// A `jobject`: null, or the address of a root with the kind of reference in its low bits.
#[derive(Clone, Copy, Default)]
#[repr(transparent)]
pub struct JObject(pub(super) usize);

impl JObject {
    #[inline]
    pub fn local(thread: &Thread, object: Option<ObjRef>) -> JObject {
        let make = |_| thread.locals.push_or_reuse(object).slot_address();
        JObject(object.map_or(0, make))
    }

    /// What C code is passed.
    pub fn word(self) -> u64 {
        self.0 as u64
    }

    /// A reference by way of a root that outlasts the native call: an argument word, or a class's handle.
    #[inline]
    pub(super) fn argument(root: *const u64) -> JObject {
        JObject(root as usize | ARGUMENT)
    }

    #[inline]
    pub fn get(self, thread: &Thread) -> Option<ObjRef> {
        match self.weak() {
            Some(handle) => handle.get(&thread.mutator),
            None => self.strong()?.get(),
        }
    }

    /// The object, or a `NullPointerException`.
    #[inline]
    pub(super) fn object(self, thread: &Thread) -> Result<ObjRef> {
        self.get(thread).ok_or_else(|| thread.throw_null_pointer())
    }

    pub(super) fn class(self, thread: &Thread) -> Result<&'static Class> {
        self.object(thread).map(Class::of_mirror)
    }

    /// The object's identity, which does not keep it alive.
    fn peek(self) -> Option<ObjRef> {
        self.weak().map_or_else(|| self.strong()?.get(), WeakHandle::peek)
    }

    #[inline]
    fn strong(self) -> Option<Handle> {
        // SAFETY: every reference that C code holds was made in this file.
        (self.0 != 0).then(|| unsafe { Handle::from_slot_address(self.0 & !KIND) })
    }

    #[inline]
    fn weak(self) -> Option<WeakHandle> {
        // SAFETY: as above.
        (self.0 & KIND == WEAK).then(|| unsafe { WeakHandle::from_slot_address(self.0 & !KIND) })
    }
}

pub(super) extern "C" fn new_local(env: &Env, reference: JObject) -> JObject {
    env.enter_plainly(|thread| JObject::local(thread, reference.get(thread)))
}

pub(super) extern "C" fn delete_local(env: &Env, reference: JObject) {
    if let Some(handle) = reference.strong().filter(|_| reference.0 & KIND == LOCAL) {
        env.enter_plainly(|thread| thread.locals.delete(handle));
    }
}

pub(super) extern "C" fn new_global(env: &Env, reference: JObject) -> JObject {
    let make = |object| JObject(vm().heap.new_global(Some(object)).slot_address() | GLOBAL);
    env.enter_plainly(|thread| reference.get(thread).map(make).unwrap_or_default())
}

pub(super) extern "C" fn delete_global(env: &Env, reference: JObject) {
    if let Some(handle) = reference.strong().filter(|_| reference.0 & KIND == GLOBAL) {
        env.enter_plainly(|_| vm().heap.free_global(handle));
    }
}

pub(super) extern "C" fn new_weak(env: &Env, reference: JObject) -> JObject {
    let make = |object| JObject(vm().heap.new_weak(object).slot_address() | WEAK);
    env.enter_plainly(|thread| reference.get(thread).map(make).unwrap_or_default())
}

pub(super) extern "C" fn delete_weak(env: &Env, reference: JObject) {
    if let Some(handle) = reference.weak() {
        env.enter_plainly(|_| vm().heap.free_weak(handle));
    }
}

pub(super) extern "C" fn is_same_object(env: &Env, first: JObject, second: JObject) -> bool {
    env.enter_plainly(|_| first.peek() == second.peek())
}

/// A `jobjectRefType`.
pub(super) extern "C" fn kind(_: &Env, reference: JObject) -> i32 {
    match reference.0 & KIND {
        _ if reference.0 == 0 => 0,
        GLOBAL => 2,
        WEAK => 3,
        _ => 1,
    }
}

pub(super) extern "C" fn ensure_capacity(_: &Env, capacity: i32) -> i32 {
    if (0..=MAX_CAPACITY).contains(&capacity) { OK } else { FAILED }
}

pub(super) extern "C" fn push_frame(env: &Env, capacity: i32) -> i32 {
    let status = ensure_capacity(env, capacity);
    if status == OK {
        env.enter_plainly(|thread| thread.locals.push_frame());
    }
    status
}

pub(super) extern "C" fn pop_frame(env: &Env, result: JObject) -> JObject {
    env.enter_plainly(|thread| {
        let result = result.get(thread);
        thread.locals.pop_frame();
        JObject::local(thread, result)
    })
}
