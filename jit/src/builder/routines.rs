//! What compiled code calls to throw, and to run a site that was not resolved when it was compiled.
//!
//! A routine reads its site from the calling frame, which costs the code nothing. A leaf has no frame to read, so it is
//! passed the method and the index in its constant pool.

#![expect(clippy::disallowed_methods, clippy::disallowed_fields, reason = "all this runs when the code does")]

use std::hint::black_box;

use classfile::bytecode::{self, Instruction, InvokeKind};
use vm::compiled::count_unresolved_run;
use vm::resolve::{self, FieldUse};
use vm::{Class, ClassId, Exact, Field, JavaFrame, Method, ObjRef, Result, Thread, allocate, error};

use crate::ir::{Leaf, Location, Routine, Type};

macro_rules! routines {
    ($($name:ident = $text:literal, $function:expr;)*) => {
        $(pub static $name: Routine = Routine { name: $text, function: $function };)*
    };
}

routines! {
    THROW = "throw", |thread, words| Err(thread.throw_object(object_in(words[0]).expect("it was tested for null")));
    THROW_NULL_POINTER = "throw_null_pointer", |thread, _| Err(thread.throw_null_pointer());
    THROW_DIVISION_BY_ZERO = "throw_division_by_zero", |thread, _| Err(thread.throw_division_by_zero());
    THROW_ARRAY_INDEX = "throw_array_index", |thread, words| {
        Err(thread.throw_array_index(words[0] as i32, words[1] as u32 as usize))
    };
    THROW_NEGATIVE_SIZE = "throw_negative_size", |thread, words| {
        Err(thread.throw(error::NEGATIVE_ARRAY_SIZE, words[0] as i32))
    };
    THROW_ARRAY_STORE = "throw_array_store", |thread, words| Err(thread.throw_array_store(class_of(words[0])));
    THROW_CLASS_CAST = "throw_class_cast", |thread, words| {
        Err(thread.throw_class_cast(class_of(words[0]), class_with_id(words[1])))
    };
    THROW_NOT_IMPLEMENTED = "throw_not_implemented", select;

    INITIALIZE = "initialize", |thread, words| class_with_id(words[0]).initialize(thread).map(|()| 0);
    CONSTANT = "constant", |thread, _| {
        let (method, _, Instruction::Ldc(index)) = calling_site(thread) else { unreachable!("it loads a constant") };
        Ok(match resolve::constant(thread, method.version(), index)? {
            resolve::Constant::Word(word) => word,
            resolve::Constant::Reference(handle) => vm::word(handle.get()),
        })
    };
    CLASS = "class", |thread, _| Ok(named_class(thread)?.id.0.into());
    ARRAY_CLASS = "array_class", |thread, _| Ok(named_class(thread)?.array_class(thread)?.id.0.into());
    NEW = "new", |thread, _| {
        let class = named_class(thread)?;
        allocate::prepare_instantiation(thread, class)?;
        allocate::instance_exact(thread, class).map(ObjRef::word)
    };
    NEW_MULTI_ARRAY = "new_multi_array", |thread, words| {
        let lengths: smallvec::SmallVec<[i32; 4]> = words[1..].iter().map(|&word| word as i32).collect();
        allocate::multi_array(thread, class_with_id(words[0]), &lengths).map(ObjRef::word)
    };
    GET_FIELD = "get_field", |thread, words| prepare_field(thread, words).map(|(field, holder)| field.load(thread, holder));
    PREPARE_FIELD = "prepare_field", |thread, words| prepare_field(thread, words).map(|_| 0);
    SELECT = "select", select;
}

const INVOKE_KINDS: [InvokeKind; 4] =
    [InvokeKind::Virtual, InvokeKind::Special, InvokeKind::Static, InvokeKind::Interface];
const FIELD_USES: [FieldUse; 4] = [FieldUse::GetStatic, FieldUse::PutStatic, FieldUse::GetField, FieldUse::PutField];

/// A number for the kind of a call, `None` being `invokedynamic`.
pub fn site_kind(kind: Option<InvokeKind>) -> i32 {
    INVOKE_KINDS.iter().position(|&it| Some(it) == kind).unwrap_or(INVOKE_KINDS.len()) as i32
}

fn invoke_kind(word: u64) -> Option<InvokeKind> {
    INVOKE_KINDS.get(word as u32 as usize).copied()
}

fn field_use(word: u64) -> FieldUse {
    FIELD_USES.into_iter().find(|&usage| usage as u32 == word as u32).expect("the builder passes a use")
}

/// The method, bci and instruction that have called a routine because they were not resolved. It may pause.
fn calling_site(thread: &Thread) -> (&'static Method, u32, Instruction<'static>) {
    count_unresolved_run(thread);
    let JavaFrame { method, bci } = thread.frames().next().expect("compiled code has called");
    (method, bci, bytecode::decode(&method.code().expect("it was compiled").bytecode, bci as usize).0)
}

/// The word is one that the builder passes a reference in.
fn object_in(word: u64) -> Option<ObjRef> {
    // SAFETY: there has been no safepoint since compiled code passed it, or else it is pinned.
    unsafe { ObjRef::from_word(word) }
}

fn class_of(word: u64) -> &'static Class {
    Class::of(object_in(word).expect("the object was tested for null"))
}

fn class_with_id(word: u64) -> &'static Class {
    Class::with_id(ClassId(word as u32)).expect("the class is resolved")
}

fn named_class(thread: &Thread) -> Result<&'static Class> {
    use Instruction::*;
    match calling_site(thread) {
        (
            method,
            _,
            New(index) | NewReferenceArray(index) | NewMultiArray(index, _) | CheckCast(index) | InstanceOf(index),
        ) => resolve::class(thread, method.version(), index),
        _ => unreachable!("the instruction names a class"),
    }
}

/// Takes the object, unless the field is static. Returns the field and the object that has it.
fn prepare_field(thread: &Thread, words: &[u64]) -> Result<(Field, ObjRef)> {
    // Once in this frame, the object is pinned.
    let object = black_box(words.first().copied().and_then(object_in));
    let (method, usage, index) = match calling_site(thread) {
        (method, _, Instruction::GetStatic(index)) => (method, FieldUse::GetStatic, index),
        (method, _, Instruction::PutStatic(index)) => (method, FieldUse::PutStatic, index),
        (method, _, Instruction::GetField(index)) => (method, FieldUse::GetField, index),
        (method, _, Instruction::PutField(index)) => (method, FieldUse::PutField, index),
        _ => unreachable!("the instruction names a field"),
    };
    let field = resolve::field(thread, method, index, usage)?;
    if usage.is_static() {
        field.class.initialize(thread)?;
        return Ok((field, field.class.object()));
    }
    Ok((field, object.ok_or_else(|| thread.throw_null_pointer())?))
}

/// Takes the receiver, if there is one. Returns the `&Method` to run.
fn select(thread: &Exact, words: &[u64]) -> Result<u64> {
    let receiver = black_box(words.first().copied().unwrap_or(0));
    let (kind, call) = match calling_site(thread) {
        (caller, _, Instruction::Invoke(kind, index)) => (Some(kind), resolve::call(thread, caller, kind, index)?),
        (caller, bci, Instruction::InvokeDynamic(index)) => (None, resolve::dynamic_call(thread, caller, bci, index)?),
        _ => unreachable!("the instruction is a call"),
    };
    let method = match kind {
        None | Some(InvokeKind::Static) => call.method.class().initialize(thread).map(|()| call.method)?,
        Some(kind) => call.select(thread, kind, object_in(receiver))?,
    };
    Ok(std::ptr::from_ref(method) as u64)
}

/// After [`SELECT`], takes the site, its kind and its bci. Gives the appendix, or null.
pub fn appendix() -> Leaf {
    extern "C" fn appendix(caller: &'static Method, index: u32, kind: u32, bci: u32) -> u64 {
        let call = match invoke_kind(kind.into()) {
            Some(kind) => resolve::peek_call(caller, kind, index as u16),
            None => resolve::peek_dynamic_call(caller, bci, index as u16),
        };
        vm::word(call.expect("the site is resolved").appendix.and_then(vm::Handle::get))
    }
    Leaf { name: "appendix", address: appendix as *const () as usize, reads: true, writes: None, is_long: false }
}

/// After [`PREPARE_FIELD`], takes the site, its use, the object or null, and the value's bits.
pub fn put_field() -> Leaf {
    extern "C" fn put_field(user: &'static Method, index: u32, usage: u32, object: u64, value: u64) {
        let field = resolve::peek_field(user, index as u16, field_use(usage.into())).expect("the site is resolved");
        let holder = object_in(object).unwrap_or_else(|| field.class.object());
        // SAFETY: verified code stores a value of the field's type.
        unsafe { field.store(Thread::current().expect("compiled code runs in a thread"), holder, value) };
    }
    Leaf {
        name: "put_field",
        address: put_field as *const () as usize,
        reads: true,
        writes: Some(Location::Any),
        is_long: false,
    }
}

/// Takes a site that names a class, and an exception. Verification loads the classes that a method catches, so the
/// method is unverified, and trusted not to mean another class of the same name.
pub fn catches() -> Leaf {
    extern "C" fn catches(user: &'static Method, index: u32, exception: u64) -> u32 {
        let name = user.pool().class_name(index as u16);
        class_of(exception).ancestors().any(|class| class.name() == name).into()
    }
    Leaf { name: "catches", address: catches as *const () as usize, reads: true, writes: None, is_long: false }
}

/// `frem` or `drem`.
pub fn remainder(ty: Type) -> Leaf {
    extern "C" fn of_floats(a: f32, b: f32) -> f32 {
        of_doubles(a.into(), b.into()) as f32
    }
    extern "C" fn of_doubles(a: f64, b: f64) -> f64 {
        /// Beyond this a double does not hold every quotient.
        const MOST_QUOTIENT: f64 = (1u64 << 52) as f64;
        let (dividend, divisor) = (a.abs(), b.abs());
        let quotient = dividend / divisor;
        if !(quotient < MOST_QUOTIENT && divisor.is_finite()) {
            return a % b;
        }
        // Rounding can only have made the quotient one too large. Either way the difference is exact.
        let rest = (-(quotient as i64 as f64)).mul_add(divisor, dividend);
        if rest < 0.0 { rest + divisor } else { rest }.copysign(a)
    }
    let function = if ty == Type::F32 { of_floats as *const () } else { of_doubles as *const () };
    Leaf { name: "remainder", address: function as usize, reads: false, writes: None, is_long: false }
}

/// The class of what a routine throws, and its superclasses below `RuntimeException`.
pub fn classes_thrown_by(thrower: &'static Routine) -> Option<&'static [&'static str]> {
    use vm::error::{ARITHMETIC, ARRAY_INDEX, CLASS_CAST, INDEX_OUT_OF_BOUNDS, NULL_POINTER};
    let all: [(&Routine, &[&str]); 4] = [
        (&THROW_NULL_POINTER, &[NULL_POINTER]),
        (&THROW_DIVISION_BY_ZERO, &[ARITHMETIC]),
        (&THROW_ARRAY_INDEX, &[ARRAY_INDEX, INDEX_OUT_OF_BOUNDS]),
        (&THROW_CLASS_CAST, &[CLASS_CAST]),
    ];
    all.into_iter().find(|it| it.0.name == thrower.name).map(|it| it.1)
}
