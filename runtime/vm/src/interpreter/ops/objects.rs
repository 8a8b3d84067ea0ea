//! `new`, whose second unit holds the class; `athrow`; and type tests, which are a head, the receivers' counters and a
//! tail that holds the class.

use std::sync::atomic::Ordering::Relaxed;

use crate::interpreter::cursor::{Cursor, Exit, Handler, Next, handler};
use crate::interpreter::profile::{SAW_NULL, count_receiver};
use crate::interpreter::unit::{B, Pc};
use crate::{Class, Result, allocate};

pub const THROW: Handler = handler(|at| {
    at.slow(|at| Err(at.object(B).map_or_else(|| at.thread.throw_null_pointer(), |it| at.thread.throw_object(it))))
});

pub fn link_new(pc: Pc, class: &'static Class) -> Handler {
    pc.plus(1).set_data(class);
    handler(new)
}

#[inline(always)]
fn new(at: Cursor) -> Exit {
    match allocate::try_instance(at.thread, at.pc.plus(1).data()) {
        Some(object) => at.produce(2, Some(object)),
        None => at.slow(new_slowly),
    }
}

fn new_slowly(at: Cursor) -> Result<Next> {
    Ok(at.after_result(2, Some(allocate::instance_exact(at.thread, at.pc.plus(1).data())?)))
}

pub fn type_test(is_cast: bool) -> Handler {
    if is_cast { handler(test::<true>) } else { handler(test::<false>) }
}

pub fn link_type_test(pc: Pc, class: &'static Class) {
    pc.plus(2).set_data(class);
}

#[inline(always)]
fn test<const CAST: bool>(at: Cursor) -> Exit {
    let tail = at.pc.plus(2);
    let Some(object) = at.object(B) else {
        tail.counter(SAW_NULL).store(1, Relaxed);
        return at.produce(3, 0u64);
    };
    count_receiver(at.pc.plus(1), object.class_id());
    match Class::of(object).is_subtype_quickly(tail.data()) {
        Some(true) if CAST => at.produce(3, Some(object)),
        Some(answer) if !CAST => at.produce(3, answer),
        _ => at.slow(test_slowly::<CAST>),
    }
}

fn test_slowly<const CAST: bool>(at: Cursor) -> Result<Next> {
    let object = at.object(B).expect("null takes the fast path");
    let class: &Class = at.pc.plus(2).data();
    match class.is_instance(object) {
        answer if !CAST => Ok(at.after_result(3, answer)),
        true => Ok(at.after_result(3, Some(object))),
        false => Err(at.thread.throw_class_cast(Class::of(object), class)),
    }
}
