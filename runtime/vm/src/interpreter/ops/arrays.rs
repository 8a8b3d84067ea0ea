//! Arrays. To load or store, A is the value, B the array and the last input the index. To allocate, B is the length
//! and a second unit holds the array's class.

use super::last_input;
use crate::interpreter::cursor::{Cursor, Exit, Handler, Value, handler};
use crate::interpreter::unit::{A, B, Pc};
use crate::{Class, FieldValue, ObjRef, Offset, Thrown, Type, allocate};

pub const LENGTH: Handler = handler(|at| match at.object(B) {
    Some(array) => at.produce(1, array.array_length() as i32),
    None => at.throw_null_pointer(),
});

pub fn load(element: Type, immediate: bool) -> Handler {
    fn of<T: FieldValue + Value>(immediate: bool) -> Handler {
        if immediate { handler(load_element::<T, true>) } else { handler(load_element::<T, false>) }
    }
    match element {
        Type::Boolean | Type::Byte => of::<i8>(immediate),
        Type::Char => of::<u16>(immediate),
        Type::Short => of::<i16>(immediate),
        Type::Int | Type::Float => of::<i32>(immediate),
        Type::Long | Type::Double | Type::Void => of::<i64>(immediate),
        Type::Reference => of::<Option<ObjRef>>(immediate),
    }
}

pub fn store(element: Type, immediate: bool) -> Handler {
    fn with<const IMMEDIATE: bool>(element: Type) -> Handler {
        match element {
            Type::Boolean | Type::Byte => handler(store_byte::<IMMEDIATE>),
            Type::Char | Type::Short => handler(store_element::<i16, IMMEDIATE>),
            Type::Int | Type::Float => handler(store_element::<i32, IMMEDIATE>),
            Type::Long | Type::Double | Type::Void => handler(store_element::<i64, IMMEDIATE>),
            Type::Reference => handler(store_reference::<IMMEDIATE>),
        }
    }
    if immediate { with::<true>(element) } else { with::<false>(element) }
}

/// An element that exists, of an array that verified code uses as one of `T`.
#[derive(Clone, Copy)]
struct Element<T> {
    array: ObjRef,
    place: Offset<T>,
}

impl<T: FieldValue> Element<T> {
    #[inline(always)]
    fn get(self) -> T {
        // SAFETY: as the type says.
        unsafe { self.place.get(self.array) }
    }

    #[inline(always)]
    fn set(self, at: Cursor, value: T) {
        // SAFETY: as the type says. `store_reference` checks the value's class.
        unsafe { self.place.set(at.thread, self.array, value) }
    }
}

#[inline(always)]
fn element<T: FieldValue, const IMMEDIATE: bool>(at: Cursor) -> Option<Element<T>> {
    let (array, index) = (at.object(B)?, last_input::<i32, IMMEDIATE>(at) as u32 as usize);
    (index < array.array_length()).then(|| Element { array, place: Offset::element(index) })
}

fn throw_for_element<const IMMEDIATE: bool>(at: Cursor) -> Thrown {
    match at.object(B) {
        Some(array) => at.thread.throw_array_index(last_input::<i32, IMMEDIATE>(at), array.array_length()),
        None => at.thread.throw_null_pointer(),
    }
}

#[inline(always)]
fn no_such_element<const IMMEDIATE: bool>(at: Cursor) -> Exit {
    at.slow(|at| Err(throw_for_element::<IMMEDIATE>(at)))
}

#[inline(always)]
fn load_element<T: FieldValue + Value, const IMMEDIATE: bool>(at: Cursor) -> Exit {
    let Some(element) = element::<T, IMMEDIATE>(at) else { return no_such_element::<IMMEDIATE>(at) };
    at.produce(1, element.get())
}

#[inline(always)]
fn store_element<T: FieldValue + Value, const IMMEDIATE: bool>(at: Cursor) -> Exit {
    let Some(element) = element::<T, IMMEDIATE>(at) else { return no_such_element::<IMMEDIATE>(at) };
    element.set(at, at.get(A));
    at.next(1)
}

#[inline(always)]
fn store_byte<const IMMEDIATE: bool>(at: Cursor) -> Exit {
    let Some(element) = element::<i8, IMMEDIATE>(at) else { return no_such_element::<IMMEDIATE>(at) };
    let mask = if Class::of(element.array).element_type() == Some(Type::Boolean) { 1 } else { -1 };
    element.set(at, at.get::<i8>(A) & mask);
    at.next(1)
}

#[inline(always)]
fn store_reference<const IMMEDIATE: bool>(at: Cursor) -> Exit {
    let Some(place) = element::<_, IMMEDIATE>(at) else { return no_such_element::<IMMEDIATE>(at) };
    if let (Some(value), Some(element_class)) = (at.object(A), Class::of(place.array).element)
        && Class::of(value).is_subtype_quickly(element_class) != Some(true)
    {
        return at.slow(|at| {
            let place = element::<_, IMMEDIATE>(at).expect("the fast path has checked the index");
            match at.object(A).zip(Class::of(place.array).element) {
                Some((value, class)) if !class.is_instance(value) => Err(at.thread.throw_array_store(Class::of(value))),
                _ => {
                    place.set(at, at.object(A));
                    Ok(at.after(1))
                }
            }
        });
    }
    place.set(at, at.object(A));
    at.next(1)
}

pub const NEW: Handler = handler(|at| {
    let length = at.get::<i32>(B) as u32 as usize;
    match allocate::try_array(at.thread, at.pc.plus(1).data(), length) {
        Some(array) => at.produce(2, Some(array)),
        None => at.slow(|at| {
            let array = allocate::array_exact(at.thread, at.pc.plus(1).data(), at.get(B))?;
            Ok(at.after_result(2, Some(array)))
        }),
    }
});

pub fn link_new(pc: Pc, class: &'static Class) -> Handler {
    pc.plus(1).set_data(class);
    NEW
}

/// The lengths are in the slots from B on, and the wide operand is their number.
pub fn link_new_multi(pc: Pc, class: &'static Class) -> Handler {
    pc.plus(1).set_data(class);
    handler(|at| {
        at.slow(|at| {
            let slots = (at.pc.operand(B)..).take(at.pc.wide() as usize);
            let lengths: smallvec::SmallVec<[i32; 8]> = slots.map(|slot| at.frame.get(slot) as i32).collect();
            Ok(at.after_result(2, Some(allocate::multi_array(at.thread, at.pc.plus(1).data(), &lengths)?)))
        })
    })
}
