//! Performance counters: the library's own, and those of the VM that `jps` and `jstat` read.
//!
//! They start in private memory. Once the VM has lived for a moment, that memory becomes the file that tools look for,
//! so a short run makes no file.

mod file;
mod memory;
mod sampling;

use std::sync::OnceLock;

use natives::library::{differences, objects};
use natives::state::{Extension, host};
use natives::system::clocks;
use natives::table::{Table, natives, nothing};
use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use vm::{Array, ObjRef, Result, Thread, error, string};

use crate::options::Options;
use memory::{Memory, Shape};
pub use sampling::sample;
pub(crate) use sampling::{property, vm_arguments};

const TICKS_PER_SECOND: i64 = 1_000_000_000;

pub(crate) struct Counters {
    /// Made with the first counter.
    memory: Mutex<Option<Memory>>,
    is_wanted: bool,
    may_be_shared: bool,
    /// Set when the VM's constants have been entered.
    is_described: OnceLock<()>,
    /// Whether there is a file, once that has been tried.
    is_shared: OnceLock<bool>,
    /// The counters of other processes that a tool in this one reads.
    foreign: Mutex<Vec<memmap2::Mmap>>,
}

impl Counters {
    pub fn new(options: &Options) -> Counters {
        Counters {
            memory: Mutex::new(None),
            is_wanted: !options.no_perf_data,
            may_be_shared: !options.no_perf_data && !options.perf_disable_shared_memory,
            is_described: OnceLock::new(),
            is_shared: OnceLock::new(),
            foreign: Mutex::default(),
        }
    }
}

impl Extension for Counters {
    fn natives(&self) -> &'static [Table] {
        &[NATIVES]
    }
}

fn counters() -> &'static Counters {
    host().extension()
}

fn memory() -> MappedMutexGuard<'static, Memory> {
    MutexGuard::map(counters().memory.lock(), |memory| memory.get_or_insert_with(Memory::new))
}

const NATIVES: Table = natives! {
    "jdk/internal/perf/Perf" {
        "registerNatives" => nothing,
        "createLong" => |thread: &Thread, (): (), name: ObjRef, variability: i32, units: i32, value: i64| {
            create(thread, name, Shape { length: None, variability: variability as u8, units: units as u8 }, &value.to_ne_bytes())
        },
        "createByteArray" => create_text,
        "attach" => |thread: &Thread, (): (), _user: Option<ObjRef>, process: i32| attach(thread, process),
        "attach0" => |thread: &Thread, (): (), process: i32| attach(thread, process),
        "detach" => |_: &Thread, (): (), buffer: ObjRef| {
            counters().foreign.lock().retain(|map| map.as_ptr() as u64 != objects::BUFFER_ADDRESS.get(buffer))
        },
        "highResCounter" => |_: &Thread| clocks::nano_time(),
        "highResFrequency" => |_: &Thread| TICKS_PER_SECOND,
    }
};

fn create(thread: &Thread, name: ObjRef, shape: Shape, value: &[u8]) -> Result<ObjRef> {
    let place = memory().set(&string::to_rust(name), shape, value);
    differences::new_direct_buffer(thread, place.start as u64, place.len() as i64)
}

fn create_text(
    thread: &Thread,
    (): (),
    name: ObjRef,
    variability: i32,
    units: i32,
    value: Array<u8>,
    capacity: i32,
) -> Result<ObjRef> {
    let shape =
        Shape { length: Some(capacity.max(0) as usize + 1), variability: variability as u8, units: units as u8 };
    create(thread, name, shape, value.as_slice())
}

/// Zero stands for this process.
fn attach(thread: &Thread, process: i32) -> Result<ObjRef> {
    let place = if process == 0 || process as u32 == std::process::id() {
        if counters().is_wanted {
            sampling::update();
        }
        memory().range()
    } else {
        let map = thread.blocking(|| file::map_foreign(process));
        let map = map.map_err(|_| thread.throw(error::ILLEGAL_ARGUMENT, "Process not found"))?;
        let place = map.as_ptr() as usize..map.as_ptr() as usize + map.len();
        counters().foreign.lock().push(map);
        place
    };
    differences::new_direct_buffer(thread, place.start as u64, place.len() as i64)
}
