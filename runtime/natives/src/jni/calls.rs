//! Calling Java methods and constructors from C.
//!
//! One function serves all ten result types: it fills both result registers, and the caller reads the one it declared.

use smallvec::SmallVec;
use vm::{Class, Method, Name, ObjRef, Result, Thread, Type, error};

use super::abi::{Returned, VaList, forward_variadic};
use super::binding::from_c;
use super::{Env, JObject, Text};
use crate::reflect::{self, instantiate};

/// A `jmethodID`.
pub(super) type MethodId = &'static Method;

/// Where the arguments of a call are.
pub(super) trait Source {
    fn next(&mut self, argument_type: Type) -> u64;
}

impl Source for &mut VaList {
    fn next(&mut self, argument_type: Type) -> u64 {
        // SAFETY: the caller passed the method's arguments, which C promoted.
        unsafe {
            match argument_type {
                Type::Float => (self.next_double() as f32).to_bits().into(),
                Type::Double => self.next_double().to_bits(),
                _ => self.next_integer(),
            }
        }
    }
}

/// An array of `jvalue`s.
#[repr(transparent)]
pub(super) struct Values(*const u64);

impl Source for Values {
    fn next(&mut self, _: Type) -> u64 {
        let value = self.0;
        self.0 = value.wrapping_add(1);
        // SAFETY: the caller passed a value for each of the method's arguments.
        unsafe { value.read_volatile() }
    }
}

fn invoke(thread: &Thread, method: MethodId, receiver: Option<ObjRef>, mut source: impl Source) -> Result<Returned> {
    let mut words: SmallVec<[u64; 16]> = receiver.iter().map(|receiver| receiver.word()).collect();
    for argument_type in method.argument_types().skip(words.len()) {
        words.push(from_c(thread, argument_type, source.next(argument_type)));
    }
    let word = match (vm::call(thread, method, &words)?, method.result()) {
        // SAFETY: the method returns a reference.
        (word, Type::Reference) => JObject::local(thread, unsafe { ObjRef::from_word(word) }).0 as u64,
        (word, _) => word,
    };
    Ok(Returned { integer: word, float: f64::from_bits(word) })
}

pub(super) extern "C" fn virtually<S: Source>(env: &Env, receiver: JObject, method: MethodId, source: S) -> Returned {
    env.enter(|thread| {
        let receiver = receiver.object(thread)?;
        invoke(thread, Class::of(receiver).select(thread, method)?, Some(receiver), source)
    })
}

pub(super) extern "C" fn directly<S: Source>(
    env: &Env,
    receiver: JObject,
    _class: JObject,
    method: MethodId,
    source: S,
) -> Returned {
    env.enter(|thread| invoke(thread, method, Some(receiver.object(thread)?), source))
}

pub(super) extern "C" fn statically<S: Source>(env: &Env, _class: JObject, method: MethodId, source: S) -> Returned {
    env.enter(|thread| {
        method.class().initialize(thread)?;
        invoke(thread, method, None, source)
    })
}

pub(super) extern "C" fn construct<S: Source>(env: &Env, class: JObject, constructor: MethodId, source: S) -> JObject {
    env.enter_for_object(|thread| {
        let object = instantiate(thread, class.class(thread)?)?;
        invoke(thread, constructor, Some(object), source)?;
        Ok(object)
    })
}

macro_rules! variadic {
    ($($name:ident: $fixed:literal, $register:literal => $target:ident, $with_list:ident($($parameter:ident: $type:ty),*) -> $result:ty;)*) => {$(
        pub(super) extern "C" fn $with_list(env: &Env, $($parameter: $type,)* list: &mut VaList) -> $result {
            // The caller's list must not advance: C code may use it again.
            $target(env, $($parameter,)* &mut list.clone())
        }

        #[unsafe(naked)]
        pub(super) unsafe extern "C" fn $name() {
            forward_variadic!($fixed, $register, $with_list)
        }
    )*};
}

variadic! {
    virtually_variadic: 3, "rcx" => virtually, virtually_with_list(receiver: JObject, method: MethodId) -> Returned;
    directly_variadic: 4, "r8" => directly, directly_with_list(receiver: JObject, class: JObject, method: MethodId) -> Returned;
    statically_variadic: 3, "rcx" => statically, statically_with_list(class: JObject, method: MethodId) -> Returned;
    construct_variadic: 3, "rcx" => construct, construct_with_list(class: JObject, method: MethodId) -> JObject;
}

pub(super) extern "C" fn allocate_object(env: &Env, class: JObject) -> JObject {
    env.enter_for_object(|thread| instantiate(thread, class.class(thread)?))
}

pub(super) extern "C" fn method_id<const STATIC: bool>(
    env: &Env,
    class: JObject,
    name: Text,
    descriptor: Text,
) -> Option<MethodId> {
    env.enter(|thread| {
        let (class, name, descriptor) =
            (class.class(thread)?, name.get().unwrap_or("<init>".into()), descriptor.or_empty());
        class.initialize(thread)?;
        let declared = |class: &'static Class| class.find_method(name, descriptor);
        let found = match name.starts_with(b"<") {
            true => declared(class),
            false => class.ancestors().find_map(declared).or_else(|| {
                class.maximally_specific_methods(name, descriptor).into_iter().min_by_key(|method| method.is_abstract())
            }),
        };
        match found.filter(|method| method.is_static() == STATIC) {
            None if class
                .ancestors()
                .chain(class.all_interfaces.iter().copied())
                .flat_map(Class::methods)
                .any(|method| method.name() == name) =>
            {
                let (prefix, holder) = (if STATIC { "static " } else { "" }, class.descriptor());
                Err(thread
                    .throw(error::NO_SUCH_METHOD, format_args!("{prefix}{}.{name}{descriptor}", Name::new(&holder))))
            }
            None => Err(thread.throw(error::NO_SUCH_METHOD, name)),
            found => Ok(found),
        }
    })
}

pub(super) extern "C" fn from_reflected(env: &Env, method: JObject) -> Option<MethodId> {
    env.enter(|thread| {
        let method = reflect::method_of(method.object(thread)?);
        method.class().initialize(thread)?;
        Ok(Some(method))
    })
}

pub(super) extern "C" fn to_reflected(env: &Env, _class: JObject, method: MethodId) -> JObject {
    env.enter_for_object(|thread| reflect::method_object(thread, method))
}
