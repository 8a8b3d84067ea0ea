//! The VM's half of `java.lang.invoke`.
//!
//! The library turns method handles into bytecode. The VM resolves the `MemberName`s at their leaves (`member_name`),
//! and asks the library to link call sites and to make constants (`linking`). The commonest sites are linked
//! without it (`shortcuts`).

mod linking;
mod member_name;
pub(crate) mod shortcuts;

pub(crate) use linking::{link_call_site, link_polymorphic, resolve_constant};
pub(crate) use member_name::init_method_member;
use vm::{Arguments, Exact, Method, Result, classes, error};

use crate::table::{Table, natives, nothing, zero};

pub(crate) static NATIVES: Table = natives! {
    "java/lang/invoke/MethodHandleNatives" {
        "registerNatives" | "clearCallSiteContext" => nothing,
        // It lists constants for an assertion to compare with the library's, and may list none.
        "getNamedCon" => zero,
        "init" => member_name::init,
        "expand" => member_name::expand,
        "resolve" => member_name::resolve,
        "objectFieldOffset" | "staticFieldOffset" => member_name::field_offset,
        "staticFieldBase" => member_name::field_base,
        "getMemberVMInfo" => member_name::describe,
        "setCallSiteTargetNormal" | "setCallSiteTargetVolatile" => vm::compiled::set_call_site_target,
    }
};

/// A signature-polymorphic method as it is declared, which bytecode never reaches.
pub(crate) fn refuse_reflective_call(thread: &Exact, method: &'static Method, _: Arguments) -> Result<u64> {
    let what = match classes::VAR_HANDLE.is(method.class()) {
        true => "VarHandle access mode methods".to_owned(),
        false => format!("MethodHandle.{}", method.name()),
    };
    Err(thread.throw(error::UNSUPPORTED_OPERATION, format_args!("{what} cannot be invoked reflectively")))
}
