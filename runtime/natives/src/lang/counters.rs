//! The library's performance counters. They are private to the process: there is no file for `jstat` to attach to.

use vm::{Array, ObjRef, Result, Thread};

use crate::library::differences;
use crate::system::clocks;
use crate::table::{Table, natives, nothing};

pub(super) const NATIVES: Table = natives! {
    "jdk/internal/perf/Perf" {
        "registerNatives" | "detach" => nothing,
        "createLong" => create_long,
        "createByteArray" => create_bytes,
        "highResCounter" => |_: &Thread| clocks::nano_time(),
        "highResFrequency" => |_: &Thread| 1_000_000_000_i64,
    }
};

fn create_long(thread: &Thread, (): (), _name: ObjRef, _variability: i32, _units: i32, value: i64) -> Result<ObjRef> {
    differences::new_direct_buffer(thread, Box::into_raw(Box::new(value)) as u64, size_of::<i64>() as i64)
}

fn create_bytes(
    thread: &Thread,
    (): (),
    _name: ObjRef,
    _variability: i32,
    _units: i32,
    value: Array<u8>,
    capacity: i32,
) -> Result<ObjRef> {
    let mut bytes = value.as_slice().to_vec();
    bytes.resize(capacity.max(0) as usize + 1, 0);
    let bytes = bytes.leak();
    differences::new_direct_buffer(thread, bytes.as_mut_ptr() as u64, bytes.len() as i64)
}
