//! The VM's half of `java.lang.invoke`.
//!
//! The library turns method handles into bytecode. The VM resolves the `MemberName`s at their leaves (`member_name`),
//! and asks the library to link call sites and to make constants (`linking`).

mod linking;
mod member_name;

pub(crate) use linking::{link_call_site, link_polymorphic, resolve_constant};
pub(crate) use member_name::init_method_member;
use vm::{KnownField, ObjRef, Thread};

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
        "setCallSiteTargetNormal" | "setCallSiteTargetVolatile" => set_call_site_target,
    }
    "java/lang/invoke/MethodHandle" {
        "invoke" | "invokeExact" => refuse_reflective_call,
    }
};

static CALL_SITE_TARGET: KnownField<Option<ObjRef>> = KnownField::new("java/lang/invoke/CallSite", "target");

fn set_call_site_target(thread: &Thread, site: ObjRef, target: Option<ObjRef>) {
    CALL_SITE_TARGET.set(thread, site, target);
    std::sync::atomic::fence(std::sync::atomic::Ordering::SeqCst);
}

/// Bytecode never reaches these methods as they are declared.
fn refuse_reflective_call(thread: &Thread, method: &'static vm::Method, _: &[u64]) -> vm::Result<u64> {
    let message = format_args!("cannot reflectively invoke MethodHandle.{}", method.name());
    Err(thread.throw(vm::error::UNSUPPORTED_OPERATION, message))
}
