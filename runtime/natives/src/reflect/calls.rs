//! `Method.invoke` and `Constructor.newInstance`, where the library leaves them to the VM.

use smallvec::SmallVec;
use vm::{Class, KnownMethod, Method, ObjRef, ReferenceArray, Result, Thread, Thrown, error};

use super::members::{method_of, parameter_types};
use super::{boxing, instantiate};
use crate::table::{Table, natives};

pub(super) const NATIVES: Table = natives! {
    "jdk/internal/reflect/NativeMethodAccessorImpl" { "invoke0" => invoke }
    "jdk/internal/reflect/NativeConstructorAccessorImpl" { "newInstance0" => construct }
    "jdk/internal/reflect/DirectMethodHandleAccessor$NativeAccessor" { "invoke0" => invoke }
    "jdk/internal/reflect/DirectConstructorHandleAccessor$NativeAccessor" { "newInstance0" => construct }
};

static NEW_INVOCATION_TARGET: KnownMethod =
    KnownMethod::new("java/lang/reflect/InvocationTargetException", "<init>", "(Ljava/lang/Throwable;)V");

fn invoke(
    thread: &Thread,
    reflected: ObjRef,
    receiver: Option<ObjRef>,
    arguments: Option<ReferenceArray>,
) -> Result<Option<ObjRef>> {
    let method = method_of(reflected);
    method.class().initialize(thread)?;
    let result = if method.is_static() {
        call(thread, method, reflected, None, arguments)?
    } else {
        let receiver = receiver.ok_or_else(|| thread.throw_null_pointer())?;
        if !method.class().is_instance(receiver) {
            return Err(thread.throw(error::ILLEGAL_ARGUMENT, "object is not an instance of declaring class"));
        }
        let selected = Class::of(receiver).select(thread, method).map_err(|Thrown| wrap_exception(thread))?;
        call(thread, selected, reflected, Some(receiver), arguments)?
    };
    boxing::to_object(thread, method.result(), result)
}

fn construct(thread: &Thread, reflected: ObjRef, arguments: Option<ReferenceArray>) -> Result<ObjRef> {
    let constructor = method_of(reflected);
    let object = instantiate(thread, constructor.class())?;
    call(thread, constructor, reflected, Some(object), arguments).map(|_| object)
}

fn call(
    thread: &Thread,
    method: &'static Method,
    reflected: ObjRef,
    receiver: Option<ObjRef>,
    arguments: Option<ReferenceArray>,
) -> Result<u64> {
    let types = parameter_types(reflected);
    if types.len() != arguments.map_or(0, ReferenceArray::len) {
        return Err(thread.throw(error::ILLEGAL_ARGUMENT, "wrong number of arguments"));
    }
    // Nothing collects between reading the arguments and the call, which copies them first.
    let mut words: SmallVec<[u64; 16]> = receiver.iter().map(|receiver| receiver.word()).collect();
    for (mirror, argument) in types.iter().flatten().zip(arguments.into_iter().flat_map(ReferenceArray::iter)) {
        words.push(boxing::from_object(argument, Class::of_mirror(mirror)).ok_or_else(|| match argument {
            Some(_) => thread.throw(error::ILLEGAL_ARGUMENT, "argument type mismatch"),
            None => thread.throw_without_message(error::ILLEGAL_ARGUMENT),
        })?);
    }
    vm::call(thread, method, &words).map_err(|Thrown| wrap_exception(thread))
}

#[cold]
fn wrap_exception(thread: &Thread) -> Thrown {
    let wrapper = NEW_INVOCATION_TARGET.construct(thread, &[vm::word(thread.take_exception())]);
    wrapper.map_or(Thrown, |wrapper| thread.throw_object(wrapper))
}
