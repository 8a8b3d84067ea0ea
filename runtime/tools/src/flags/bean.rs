//! The flags as `HotSpotDiagnosticMXBean` shows them.

use natives::library::objects;
use natives::table::{Table, natives, nothing};
use vm::{KnownClass, KnownMethod, ObjRef, ReferenceArray, Result, Thread, error, string};

use super::{Flag, Origin, Value};

pub(super) const NATIVES: Table = natives! {
    "com/sun/management/internal/Flag" {
        "initialize" => nothing,
        "getInternalFlagCount" => |_: &Thread| super::all().len() as i32,
        "getAllFlagNames" => |thread: &Thread| objects::string_array(thread, super::all().iter().map(|flag| flag.name)),
        "getFlags" => describe,
        "setBooleanValue" => |thread: &Thread, name: ObjRef, value: bool| set(thread, name, value.to_string()),
        "setLongValue" => |thread: &Thread, name: ObjRef, value: i64| set(thread, name, value.to_string()),
        "setStringValue" => |thread: &Thread, name: ObjRef, value: ObjRef| set(thread, name, string::to_rust(value)),
    }
};

fn set(thread: &Thread, name: ObjRef, value: String) -> Result<()> {
    let done = super::set(&string::to_rust(name), &value, Origin::Bean);
    done.map_err(|problem| thread.throw(error::ILLEGAL_ARGUMENT, problem))
}

/// Describes the named flags that exist, or all, and counts them.
fn describe(thread: &Thread, names: Option<ReferenceArray>, results: ReferenceArray) -> Result<i32> {
    let mut flags = super::all();
    if let Some(names) = names {
        let names: Option<Vec<_>> = names.iter().map(|name| name.map(string::to_rust)).collect();
        let names = names.ok_or_else(|| thread.throw_null_pointer())?;
        flags.retain(|flag| names.iter().any(|name| name == flag.name));
    }
    flags.truncate(results.len());
    for (index, flag) in flags.iter().enumerate() {
        results.set(thread, index, Some(new_flag(thread, flag)?));
    }
    Ok(flags.len() as i32)
}

fn new_flag(thread: &Thread, flag: &Flag) -> Result<ObjRef> {
    static ORIGIN: KnownClass = KnownClass::new("com/sun/management/VMOption$Origin");
    static BOOLEAN: KnownMethod = KnownMethod::new("java/lang/Boolean", "valueOf", "(Z)Ljava/lang/Boolean;");
    static LONG: KnownMethod = KnownMethod::new("java/lang/Long", "valueOf", "(J)Ljava/lang/Long;");
    static NEW: KnownMethod = KnownMethod::new(
        "com/sun/management/internal/Flag",
        "<init>",
        "(Ljava/lang/String;Ljava/lang/Object;ZZLcom/sun/management/VMOption$Origin;)V",
    );
    let origins = ORIGIN.initialized(thread)?;
    let origin = match super::origin(flag.name) {
        Origin::Default => "DEFAULT",
        Origin::CommandLine => "VM_CREATION",
        Origin::Bean => "MANAGEMENT",
        Origin::Attach => "ATTACH_ON_DEMAND",
    };
    let origin = origins.field_named(origin).expect("a field of every JDK");
    let value = match &flag.value {
        Value::Switch(is_on) => BOOLEAN.call_for_object(thread, &[u64::from(*is_on)])?,
        Value::Number(number) => LONG.call_for_object(thread, &[*number as u64])?,
        Value::Text(text) => Some(string::new(thread, text)?),
    };
    let (name, is_writable) = (string::new(thread, flag.name)?, u64::from(flag.is_manageable));
    let origin = origin.load(thread, origins.object());
    NEW.construct(thread, &[name.word(), vm::word(value), is_writable, is_writable, origin])
}
