//! Linking lambdas and string concatenations without running their bootstrap methods.
//!
//! The library's way loads a hundred classes and spins a dozen more before the first such site runs. The sites that
//! compilers usually write are linked here instead, each to a small class of its own. Any other site, and any that the
//! library would reject, takes the library's way.

mod assembler;
mod concatenation;
mod lambda;

use classfile::Constant;
use vm::{Class, Linked, Result, Thread};

use super::linking::bootstrap_method;

const LOOKUP_NAME_AND_TYPE: &str =
    "(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;Ljava/lang/invoke/MethodType;";
const METAFACTORY: &str = "Ljava/lang/invoke/MethodType;Ljava/lang/invoke/MethodHandle;Ljava/lang/invoke/MethodType;";
const WITH_CONSTANTS: &str = "Ljava/lang/String;[Ljava/lang/Object;";
const GIVES_CALL_SITE: &str = ")Ljava/lang/invoke/CallSite;";

/// The name of an adapter. No class file may use it, and reflection does not show it.
const ADAPTER: &[u8] = b"<adapter>";

pub(super) fn link(thread: &Thread, caller: &'static Class, index: u16) -> Result<Option<Linked>> {
    let (pool, specifier) = (caller.pool(), bootstrap_method(caller, index));
    let Constant::MethodHandle { kind: classfile::reference_kind::INVOKE_STATIC, reference } =
        pool.get(specifier.method)
    else {
        return Ok(None);
    };
    let bootstrap = pool.member(reference);
    let is = |class: &str, name: &str, extras: &str| {
        bootstrap.class_name == class
            && bootstrap.name == name
            && !bootstrap.is_interface
            && bootstrap.descriptor == [LOOKUP_NAME_AND_TYPE, extras, GIVES_CALL_SITE].concat().as_str()
    };
    let (name, descriptor) = pool.name_and_type(index);
    // The classes made here are sound, but not verifiable.
    if vm::vm().options.verification == vm::Verification::All {
        Ok(None)
    } else if is("java/lang/invoke/LambdaMetafactory", "metafactory", METAFACTORY) {
        lambda::link(thread, caller, name, descriptor, &specifier.arguments)
    } else if is("java/lang/invoke/StringConcatFactory", "makeConcatWithConstants", WITH_CONSTANTS) {
        concatenation::link(thread, caller, descriptor, &specifier.arguments)
    } else {
        Ok(None)
    }
}
