//! `System` and `Runtime`.

use heap::Cause;
use vm::{Exact, KnownClass, KnownField, ObjRef, Thread, vm};

use super::array_copy::array_copy;
use super::properties;
use crate::library::objects::ReferenceField;
use crate::system::clocks;
use crate::table::{Table, natives, nothing};

static SYSTEM: KnownClass = KnownClass::new("java/lang/System");
static IN: ReferenceField = KnownField::new("java/lang/System", "in");
static OUT: ReferenceField = KnownField::new("java/lang/System", "out");
static ERR: ReferenceField = KnownField::new("java/lang/System", "err");

pub(super) const NATIVES: Table = natives! {
    "java/lang/System" {
        "registerNatives" => nothing,
        "arraycopy" => array_copy,
        "nanoTime" => |_: &Thread| clocks::nano_time(),
        "currentTimeMillis" => |_: &Thread| clocks::current_time_millis(),
        "identityHashCode" => |thread: &Thread, object: Option<ObjRef>| object.map_or(0, |it| thread.identity_hash(it)),
        "setIn0" => |thread: &Thread, stream: Option<ObjRef>| IN.set(thread, SYSTEM.loaded().object(), stream),
        "setOut0" => |thread: &Thread, stream: Option<ObjRef>| OUT.set(thread, SYSTEM.loaded().object(), stream),
        "setErr0" => |thread: &Thread, stream: Option<ObjRef>| ERR.set(thread, SYSTEM.loaded().object(), stream),
    }
    "jdk/internal/util/SystemProps$Raw" {
        "vmProperties" => properties::as_array,
    }
    "java/lang/Runtime" {
        "availableProcessors" => |_: &Thread| heap::container::current_processors() as i32,
        "freeMemory" => free_memory,
        "totalMemory" => |_: &Thread| vm().heap.usage().committed as u64,
        "maxMemory" => |_: &Thread| vm().heap.usage().max as u64,
        "gc" => |thread: &Exact| vm().heap.collect(&thread.mutator, Cause::SystemGc),
    }
};

fn free_memory(_: &Thread) -> u64 {
    let usage = vm().heap.usage();
    usage.committed.saturating_sub(usage.used) as u64
}
