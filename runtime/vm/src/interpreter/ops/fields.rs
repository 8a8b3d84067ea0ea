//! Fields. A is the value, and the wide operand the offset. B is the object; for a static field a second unit holds
//! the handle of the mirror.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::fence;

use crate::interpreter::cursor::{Cursor, Exit, Handler, Value, handler};
use crate::interpreter::unit::{A, B, Pc, WIDE};
use crate::{Field, FieldValue, Handle, ObjRef, Offset, Type};

pub fn link_instance(pc: Pc, field: Field, is_store: bool) -> Handler {
    pc.counter(WIDE).store(field.offset(), Relaxed);
    if !is_store && field.is_referent() { handler(load_referent) } else { access::<false>(field, is_store) }
}

pub fn link_static(pc: Pc, field: Field, is_store: bool) -> Handler {
    pc.counter(WIDE).store(field.offset(), Relaxed);
    pc.plus(1).set_data(field.class.mirror);
    access::<true>(field, is_store)
}

fn access<const STATIC: bool>(field: Field, is_store: bool) -> Handler {
    let choose = match field.value_type() {
        Type::Boolean => access_of::<bool, STATIC>,
        Type::Byte => access_of::<i8, STATIC>,
        Type::Char => access_of::<u16, STATIC>,
        Type::Short => access_of::<i16, STATIC>,
        Type::Int | Type::Float => access_of::<i32, STATIC>,
        Type::Long | Type::Double | Type::Void => access_of::<i64, STATIC>,
        Type::Reference => access_of::<Option<ObjRef>, STATIC>,
    };
    choose(is_store, field.is_volatile())
}

/// On x86-64 every load is ordered enough for a volatile field.
fn access_of<T: FieldValue + Value, const STATIC: bool>(is_store: bool, is_volatile: bool) -> Handler {
    match (is_store, is_volatile) {
        (false, _) => handler(load::<T, STATIC>),
        (true, false) => handler(store::<T, STATIC, false>),
        (true, true) => handler(store::<T, STATIC, true>),
    }
}

#[inline(always)]
fn holder<const STATIC: bool>(at: Cursor) -> Option<ObjRef> {
    if STATIC { at.pc.plus(1).data::<Handle>().get() } else { at.object(B) }
}

#[inline(always)]
fn load<T: FieldValue + Value, const STATIC: bool>(at: Cursor) -> Exit {
    let Some(object) = holder::<STATIC>(at) else { return at.throw_null_pointer() };
    // SAFETY: the site was linked to a field of this type, which verified code uses only on its holder.
    at.produce(1 + usize::from(STATIC), unsafe { Offset::<T>::new(at.pc.wide()).get(object) })
}

#[inline(always)]
fn store<T: FieldValue + Value, const STATIC: bool, const VOLATILE: bool>(at: Cursor) -> Exit {
    let Some(object) = holder::<STATIC>(at) else { return at.throw_null_pointer() };
    // SAFETY: as for `load`.
    unsafe { Offset::<T>::new(at.pc.wide()).set(at.thread, object, at.get(A)) };
    if VOLATILE {
        fence(SeqCst);
    }
    at.next(1 + usize::from(STATIC))
}

#[inline(always)]
fn load_referent(at: Cursor) -> Exit {
    let Some(reference) = at.object(B) else { return at.throw_null_pointer() };
    // SAFETY: the offset is that of the object's `referent`.
    at.produce(1, unsafe { at.thread.mutator.load_referent(reference, at.pc.wide() as usize) })
}
