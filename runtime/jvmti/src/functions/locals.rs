//! A frame's locals, and the result that it may be made to return.

use natives::jni::JObject;
use vm::watch::{self, Local};
use vm::{Class, JavaFrame, Kind, Method, Name, ObjRef, Thread, Type};

use super::entry::{Argument, Call, Target};
use super::frames::frame_at;
use crate::c::{Error, Out, Result, local};

/// A type in which agents read and write locals.
pub trait Value: Argument + Copy {
    const KIND: Kind;

    fn to_local(self) -> Local;

    /// None if the local is of the other sort.
    fn for_c(thread: &Thread, local: Local) -> Option<Self::Raw>;
}

macro_rules! primitives {
    ($($type:ty: $kind:ident, $to_word:expr, $from_word:expr;)*) => {$(
        impl Value for $type {
            const KIND: Kind = Kind::$kind;

            fn to_local(self) -> Local {
                Local::Primitive(($to_word)(self))
            }

            fn for_c(_: &Thread, local: Local) -> Option<$type> {
                if let Local::Primitive(word) = local { Some(($from_word)(word)) } else { None }
            }
        }
    )*};
}

primitives! {
    i32: Int, |value| value as u64, |word| word as i32;
    i64: Long, |value| value as u64, |word| word as i64;
    f32: Float, |value: f32| value.to_bits().into(), |word| f32::from_bits(word as u32);
    f64: Double, f64::to_bits, f64::from_bits;
}

impl Value for Option<ObjRef> {
    const KIND: Kind = Kind::Reference;

    fn to_local(self) -> Local {
        Local::Reference(self)
    }

    fn for_c(thread: &Thread, value: Local) -> Option<JObject> {
        if let Local::Reference(object) = value { Some(local(thread, object)) } else { None }
    }
}

/// Whether the value may stand where `method` declares this type. No class is loaded to find out.
fn fits(method: &Method, declared: &Name, value: Local) -> bool {
    let (Local::Reference(Some(object)), Some(name)) = (value, classfile::descriptor::class_name(declared)) else {
        return true;
    };
    let class = Class::of(object);
    match method.class().loader().find(name) {
        Some(declared) => class.is_subtype_of(declared),
        None => {
            class.is_array()
                || class.ancestors().chain(class.all_interfaces.iter().copied()).any(|it| it.name() == name)
        }
    }
}

/// Checks a slot against the method's table of variables, if it has one.
fn check_slot(JavaFrame { method, bci }: JavaFrame, slot: i32, kind: Kind, new: Option<Local>) -> Result<u16> {
    let version = method.described_by();
    let code = version.body_of(method).code.as_ref().ok_or(Error::OpaqueFrame)?;
    let exists = |slot: &u16| usize::from(*slot) + kind.slots() <= code.max_locals.into();
    let slot = u16::try_from(slot).ok().filter(exists).ok_or(Error::InvalidSlot)?;
    if code.local_variables.is_empty() {
        return Ok(slot);
    }
    let is_named = |bci| code.local_variables.iter().find(|it| it.slot == slot && it.covers(bci));
    let variable =
        is_named(bci as usize).or_else(|| is_named((bci as usize).wrapping_sub(1))).ok_or(Error::InvalidSlot)?;
    let declared = version.pool().utf8(variable.descriptor);
    let suits = Type::of(declared).kind() == Some(kind) && new.is_none_or(|new| fits(method, declared, new));
    if suits { Ok(slot) } else { Err(Error::TypeMismatch) }
}

fn access<T: Value>(caller: &Thread, target: &Target, depth: i32, slot: i32, new: Option<Local>) -> Result<T::Raw> {
    target.check_still(caller)?;
    let slot = target.inspect(caller, |thread| check_slot(frame_at(thread, depth)?, slot, T::KIND, new))?;
    let old = watch::access_local(caller, &target.0, (depth as usize, slot), new)?;
    T::for_c(caller, old.ok_or(Error::InvalidSlot)?).ok_or(Error::TypeMismatch)
}

pub fn get<T: Value>(Call { thread, .. }: Call, target: Target, depth: i32, slot: i32, out: Out<T::Raw>) -> Result<()> {
    out.set(access::<T>(thread, &target, depth, slot, None)?)
}

pub fn set<T: Value>(Call { thread, .. }: Call, target: Target, depth: i32, slot: i32, value: T) -> Result<()> {
    access::<T>(thread, &target, depth, slot, Some(value.to_local())).map(drop)
}

pub fn receiver(Call { thread, .. }: Call, target: Target, depth: i32, out: Out<JObject>) -> Result<()> {
    target.check_still(thread)?;
    if target.inspect(thread, |target| Ok(frame_at(target, depth)?.method.is_static()))? {
        return Err(Error::InvalidSlot);
    }
    let receiver = watch::access_local(thread, &target.0, (depth as usize, 0), None)?;
    out.set(receiver.and_then(|it| <Option<ObjRef>>::for_c(thread, it)).ok_or(Error::InvalidSlot)?)
}

fn force_return(caller: &Thread, target: Target, kind: Option<Kind>, result: Local) -> Result<()> {
    target.check_still(caller)?;
    target.stopped("ForceReturn", |stopped, thread| {
        let method = frame_at(thread, 0)?.method;
        if method.is_native() {
            return Err(Error::OpaqueFrame);
        }
        if method.result().kind() != kind || !fits(method, classfile::descriptor::result(method.descriptor()), result) {
            return Err(Error::TypeMismatch);
        }
        // Compiled callers rely on a result's being within its type's range.
        let result = match (result, method.result()) {
            (Local::Primitive(word), Type::Boolean) => Local::Primitive(word & 1),
            (Local::Primitive(word), Type::Byte) => Local::Primitive(word as i8 as u64),
            (Local::Primitive(word), Type::Char) => Local::Primitive(word as u16 as u64),
            (Local::Primitive(word), Type::Short) => Local::Primitive(word as i16 as u64),
            _ => result,
        };
        if thread.return_early(stopped, result) { Ok(()) } else { Err(Error::OpaqueFrame) }
    })
}

pub fn return_early<T: Value>(Call { thread, .. }: Call, target: Target, result: T) -> Result<()> {
    force_return(thread, target, Some(T::KIND), result.to_local())
}

pub fn return_nothing_early(Call { thread, .. }: Call, target: Target) -> Result<()> {
    force_return(thread, target, None, Local::Primitive(0))
}
