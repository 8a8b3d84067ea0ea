//! Stack traces of exceptions.
//!
//! A throwable's `backtrace` is a `long[]` with one packed frame in each element. If any frame's method can be
//! freed it is instead an `Object[]`: that `long[]`, then what keeps each such root group alive. A trace that
//! was reserved before memory ran out has that form, and its unused frames are zero.

use smallvec::SmallVec;
use vm::{Array, Class, GroupId, JavaFrame, KnownField, Method, ObjRef, ReferenceArray, Result, Thread, Version};
use vm::{classes, error, string};

use crate::library::objects::ReferenceField;
use crate::library::stack;
use crate::table::{Table, natives};

const BCI_BITS: u32 = 16;
/// Set on the first frame if the exception came from a hidden one above it. Addresses leave the top bit free.
const BELOW_HIDDEN: i64 = i64::MIN;
const RESERVED_FRAMES: usize = 32;

static BACKTRACE: ReferenceField = KnownField::new("java/lang/Throwable", "backtrace");
static DEPTH: KnownField<i32> = KnownField::new("java/lang/Throwable", "depth");

pub(super) const NATIVES: Table = natives! {
    "java/lang/Throwable" {
        "fillInStackTrace" => fill_in_stack_trace,
    }
    "java/lang/StackTraceElement" {
        "initStackTraceElements" => init_elements,
    }
    "java/lang/NullPointerException" {
        "getExtendedNPEMessage" => null_pointer_message,
    }
};

fn pack(frame: JavaFrame) -> i64 {
    (std::ptr::from_ref(frame.method) as i64) << BCI_BITS | i64::from(frame.bci as u16)
}

fn unpack(packed: i64) -> JavaFrame {
    // SAFETY: `pack` made the word, and the backtrace keeps the method's class alive.
    let method = unsafe { &*(((packed & !BELOW_HIDDEN) >> BCI_BITS) as *const Method) };
    JavaFrame { method, bci: u32::from(packed as u16) }
}

fn fill_in_stack_trace(thread: &Thread, throwable: ObjRef) -> ObjRef {
    let class = Class::of(throwable);
    let is_own =
        |frame: &JavaFrame, name: &str| frame.method.name() == name && class.is_subtype_of(frame.method.class());
    let frames = thread.frames().skip_while(|it| is_own(it, "fillInStackTrace")).skip_while(|it| is_own(it, "<init>"));

    let (mut packed, mut mortal) = (SmallVec::<[i64; 64]>::new(), SmallVec::<[Version; 4]>::new());
    let (mut flag, max_depth) = (0, stack::max_depth());
    for frame in frames {
        if !stack::is_shown(frame.method) {
            flag = if packed.is_empty() { BELOW_HIDDEN } else { 0 };
            continue;
        }
        packed.push(pack(frame) | std::mem::take(&mut flag));
        let (version, group) = (frame.method.version(), frame.method.version().root_group());
        if group != GroupId::PERMANENT && mortal.iter().all(|kept| kept.root_group() != group) {
            mortal.push(version);
        }
        if packed.len() == max_depth {
            break;
        }
    }
    // With no memory for a trace, the exception goes without.
    let backtrace = new_backtrace(thread, &packed, &mortal).map_err(|_| thread.take_exception()).ok();
    BACKTRACE.set(thread, throwable, backtrace);
    DEPTH.set(thread, throwable, if backtrace.is_some() { packed.len() as i32 } else { 0 });
    throwable
}

fn new_backtrace(thread: &Thread, packed: &[i64], mortal: &[Version]) -> Result<ObjRef> {
    let frames = Array::<i64>::from_slice(thread, packed)?.object();
    if mortal.is_empty() {
        return Ok(frames);
    }
    let part = |index: usize| Ok(Some(index.checked_sub(1).map_or(frames, |index| mortal[index].keeper())));
    Ok(ReferenceArray::collect(thread, classes::OBJECT.loaded(), 0..mortal.len() + 1, part)?.object())
}

pub(crate) fn reserve_trace(thread: &Thread, throwable: ObjRef) -> Result<()> {
    let backtrace = new_backtrace(thread, &[0; RESERVED_FRAMES], &[classes::OBJECT.loaded().into(); RESERVED_FRAMES])?;
    BACKTRACE.set(thread, throwable, Some(backtrace));
    Ok(())
}

pub(crate) fn fill_reserved_trace(thread: &Thread, throwable: ObjRef) {
    let parts = ReferenceArray::of(BACKTRACE.get(throwable).expect("a trace was reserved"));
    let packed = Array::<i64>::of(parts.get(0).expect("the frames come first"));
    let frames = thread.frames().filter(|frame| !frame.method.is_hidden());
    for (index, frame) in frames.take(RESERVED_FRAMES.min(stack::max_depth())).enumerate() {
        packed.set(thread, index, pack(frame));
        parts.set(thread, index + 1, Some(frame.method.version().keeper()));
        DEPTH.set(thread, throwable, index as i32 + 1);
    }
}

/// The packed frames of a throwable, or of its backtrace.
fn packed_frames(object: ObjRef) -> Option<Array<i64>> {
    match Class::of(object).element_type() {
        None => packed_frames(BACKTRACE.get(object)?),
        Some(vm::Type::Reference) => ReferenceArray::of(object).get(0).map(Array::of),
        Some(_) => Some(Array::of(object)),
    }
}

/// The frames of a throwable that the caller keeps alive.
pub fn frames_of(throwable: ObjRef) -> impl Iterator<Item = JavaFrame> {
    packed_frames(throwable).into_iter().flat_map(Array::iter).take_while(|&packed| packed != 0).map(unpack)
}

fn init_elements(thread: &Thread, elements: ReferenceArray, source: ObjRef) -> Result<()> {
    let Some(packed) = packed_frames(source) else { return Ok(()) };
    if packed.iter().take_while(|&packed| packed != 0).count() != elements.len() {
        return Err(thread.throw_without_message(error::INDEX_OUT_OF_BOUNDS));
    }
    for index in 0..elements.len() {
        let element = elements.get(index).ok_or_else(|| thread.throw_null_pointer())?;
        stack::fill_element(thread, element, unpack(packed.get(index)))?;
    }
    Ok(())
}

fn null_pointer_message(thread: &Thread, exception: ObjRef) -> Result<Option<ObjRef>> {
    if !vm::vm().explain_null_pointers.load(std::sync::atomic::Ordering::Relaxed) {
        return Ok(None);
    }
    let message = || {
        let top = packed_frames(exception)?.iter().next().filter(|top| top & BELOW_HIDDEN == 0)?;
        let JavaFrame { method, bci } = unpack(top);
        let pool = method.pool();
        classfile::null_pointer_message(method.code()?, pool, method.descriptor(), method.is_static(), bci as usize)
    };
    message().map(|message| string::new(thread, &message)).transpose()
}
