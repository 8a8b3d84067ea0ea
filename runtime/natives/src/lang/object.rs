//! `Object`, `String` and the numbers.

use std::time::Duration;

use vm::{Class, Exact, ObjRef, Result, Thread, allocate, monitor, string};

use super::thread::check_timeout;
use crate::table::{Table, natives, zero};

pub(super) const NATIVES: Table = natives! {
    "java/lang/Object" {
        "getClass" => |_: &Thread, object: ObjRef| Class::of(object),
        "hashCode" => Thread::identity_hash,
        "clone" => clone,
        "notify" => monitor::notify,
        "notifyAll" => monitor::notify_all,
        "wait" | "wait0" => wait,
    }
    "java/lang/String" {
        "intern" => string::intern,
    }
    "java/lang/StringUTF16" {
        "isBigEndian" => zero,
    }
    "java/lang/Float" {
        "floatToRawIntBits" | "intBitsToFloat" => |_: &Thread, bits: i32| bits,
    }
    "java/lang/Double" {
        "doubleToRawLongBits" | "longBitsToDouble" => |_: &Thread, bits: u64| bits,
    }
    "java/lang/StrictMath" {
        "sqrt" => |_: &Thread, value: f64| value.sqrt(),
    }
};

fn clone(thread: &Thread, object: ObjRef) -> Result<ObjRef> {
    let class = Class::of(object);
    if !allocate::is_cloneable(class) {
        return Err(thread.throw("java/lang/CloneNotSupportedException", class));
    }
    allocate::copy(thread, object)
}

fn wait(thread: &Exact, object: ObjRef, millis: i64) -> Result<()> {
    let millis = check_timeout(thread, millis)?;
    monitor::wait(thread, object, (millis > 0).then(|| Duration::from_millis(millis)))
}
