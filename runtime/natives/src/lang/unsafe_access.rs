//! `jdk.internal.misc.Unsafe`.
//!
//! A place is a base and an offset: an object and the offset of a field or element in it, or null and an address. The
//! base of a static field is its class's mirror. Every `unsafe` block here rests on the Java caller's promise that the
//! place holds a value of the type asked for.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicI32, AtomicI64, fence};
use std::time::Duration;

use heap::ARRAY_DATA_OFFSET;
use vm::{Array, Class, Exact, ObjRef, Result, Thread, error, string};

use crate::reflect::{self, field_of};
use crate::system::clocks;
use crate::table::{Table, natives, nothing};

pub(crate) static NATIVES: Table = natives! {
    "jdk/internal/misc/Unsafe" {
        "registerNatives" => nothing,
        "getBoolean" | "getBooleanVolatile" => get_boolean,
        "getByte" | "getByteVolatile" => get::<i8>,
        "getShort" | "getShortVolatile" => get::<i16>,
        "getChar" | "getCharVolatile" => get::<u16>,
        "getInt" | "getIntVolatile" | "getFloat" | "getFloatVolatile" => get::<i32>,
        "getLong" | "getLongVolatile" | "getDouble" | "getDoubleVolatile" => get::<i64>,
        "getReference" | "getReferenceVolatile" => get_reference,
        "putBoolean" | "putByte" => put::<i8>,
        "putShort" | "putChar" => put::<i16>,
        "putInt" | "putFloat" => put::<i32>,
        "putLong" | "putDouble" => put::<i64>,
        "putReference" => put_reference,
        "putBooleanVolatile" | "putByteVolatile" => put_volatile::<i8>,
        "putShortVolatile" | "putCharVolatile" => put_volatile::<i16>,
        "putIntVolatile" | "putFloatVolatile" => put_volatile::<i32>,
        "putLongVolatile" | "putDoubleVolatile" => put_volatile::<i64>,
        "putReferenceVolatile" => put_reference_volatile,
        "compareAndSetInt" => compare_and_set::<i32>,
        "compareAndSetLong" => compare_and_set::<i64>,
        "compareAndSetReference" => compare_and_set_reference,
        "compareAndExchangeInt" => compare_and_exchange::<i32>,
        "compareAndExchangeLong" => compare_and_exchange::<i64>,
        "compareAndExchangeReference" => compare_and_exchange_reference,
        // The processor keeps loads in order, and stores too.
        "loadFence" | "storeFence" => nothing,
        "fullFence" => |_: &Thread| fence(SeqCst),
        "allocateMemory0" => |thread: &Thread, (): (), bytes: u64| reallocate_memory(thread, (), 0, bytes),
        "reallocateMemory0" => reallocate_memory,
        "freeMemory0" => free_memory,
        "setMemory0" => set_memory,
        "copyMemory0" => copy_memory,
        "copySwapMemory0" => copy_swap_memory,
        "writeback0" => write_back,
        "writebackPreSync0" | "writebackPostSync0" => |_: &Thread| fence(SeqCst),
        "objectFieldOffset0" => |thread: &Thread, (): (), field: ObjRef| field_offset(thread, field, false),
        "staticFieldOffset0" => |thread: &Thread, (): (), field: ObjRef| field_offset(thread, field, true),
        "objectFieldOffset1" => named_field_offset,
        "staticFieldBase0" => static_field_base,
        "arrayBaseOffset0" => array_base_offset,
        "arrayIndexScale0" => array_index_scale,
        "shouldBeInitialized0" => |_: &Thread, (): (), class: &'static Class| !class.is_initialized(),
        "ensureClassInitialized0" => |thread: &Thread, (): (), class: &'static Class| class.initialize(thread),
        "allocateInstance" => |thread: &Thread, (): (), class: &'static Class| reflect::instantiate(thread, class),
        "defineClass0" => define_class,
        "throwException" => |thread: &Thread, (): (), exception: ObjRef| Err::<(), _>(thread.throw_object(exception)),
        "park" => park,
        "unpark" => unpark,
        "getLoadAverage0" => load_average,
    }
};

type Base = Option<ObjRef>;

#[inline(always)]
fn address<T>(base: Base, offset: u64) -> *mut T {
    vm::word(base).wrapping_add(offset) as *mut T
}

/// An aligned value is read by one instruction, which is all that a volatile read takes.
fn get<T>(thread: &Thread, (): (), base: Base, offset: u64) -> Result<T> {
    // SAFETY: the caller's promise.
    let value = unsafe { address::<T>(base, offset).read_unaligned() };
    thread.check_memory_fault().map(|()| value)
}

fn get_boolean(thread: &Thread, (): (), base: Base, offset: u64) -> Result<bool> {
    get::<u8>(thread, (), base, offset).map(|byte| byte != 0)
}

fn put<T>(thread: &Thread, (): (), base: Base, offset: u64, value: T) -> Result<()> {
    // SAFETY: the caller's promise.
    unsafe { address::<T>(base, offset).write_unaligned(value) };
    thread.check_memory_fault()
}

fn put_volatile<T>(thread: &Thread, (): (), base: Base, offset: u64, value: T) -> Result<()> {
    put(thread, (), base, offset, value).map(|()| fence(SeqCst))
}

/// The field may be a `Reference`'s referent.
fn get_reference(thread: &Thread, (): (), base: ObjRef, offset: u64) -> Option<ObjRef> {
    // SAFETY: the caller's promise.
    unsafe { thread.mutator.load_referent(base, offset as usize) }
}

fn put_reference(thread: &Thread, (): (), base: ObjRef, offset: u64, value: Option<ObjRef>) {
    // SAFETY: the caller's promise.
    unsafe { thread.mutator.store_ref(base, offset as usize, value) }
}

fn put_reference_volatile(thread: &Thread, (): (), base: ObjRef, offset: u64, value: Option<ObjRef>) {
    // SAFETY: the caller's promise.
    unsafe { thread.mutator.swap_ref(base, offset as usize, value) };
}

/// A primitive with a compare-and-swap of its own.
trait Exchange: Copy + Eq {
    /// # Safety
    /// `place` is valid and aligned.
    unsafe fn compare_exchange(place: *mut Self, expected: Self, new: Self) -> Self;
}

macro_rules! exchange {
    ($($type:ty: $atomic:ty),*) => {$(
        impl Exchange for $type {
            #[inline(always)]
            unsafe fn compare_exchange(place: *mut Self, expected: Self, new: Self) -> Self {
                // SAFETY: the caller's promise.
                let atomic = unsafe { <$atomic>::from_ptr(place) };
                let (Ok(found) | Err(found)) = atomic.compare_exchange(expected, new, SeqCst, SeqCst);
                found
            }
        }
    )*};
}
exchange!(i32: AtomicI32, i64: AtomicI64);

fn compare_and_exchange<T: Exchange>(_: &Thread, (): (), base: Base, offset: u64, expected: T, new: T) -> T {
    // SAFETY: the caller's promise.
    unsafe { T::compare_exchange(address(base, offset), expected, new) }
}

fn compare_and_set<T: Exchange>(thread: &Thread, (): (), base: Base, offset: u64, expected: T, new: T) -> bool {
    compare_and_exchange(thread, (), base, offset, expected, new) == expected
}

fn compare_and_exchange_reference(thread: &Thread, (): (), base: ObjRef, offset: u64, old: Base, new: Base) -> Base {
    // SAFETY: the caller's promise.
    unsafe { thread.mutator.compare_exchange_ref(base, offset as usize, old, new) }
}

fn compare_and_set_reference(thread: &Thread, (): (), base: ObjRef, offset: u64, old: Base, new: Base) -> bool {
    compare_and_exchange_reference(thread, (), base, offset, old, new) == old
}

/// The memory is the C library's, as native code may free it. The library turns zero into an `OutOfMemoryError`.
fn reallocate_memory(thread: &Thread, (): (), memory: u64, bytes: u64) -> u64 {
    // SAFETY: the caller passes zero or memory that it has from here.
    thread.bulk(bytes as usize, || unsafe { libc::realloc(memory as *mut _, bytes as usize) as u64 })
}

/// Giving back a gigabyte's pages takes as long as filling them.
fn free_memory(thread: &Thread, (): (), memory: u64) {
    // SAFETY: the caller passes memory that it has from `reallocate_memory`.
    unsafe { thread.bulk(libc::malloc_usable_size(memory as *mut _), || libc::free(memory as *mut _)) }
}

fn set_memory(thread: &Thread, (): (), base: Base, offset: u64, bytes: u64, value: i8) -> Result<()> {
    // SAFETY: the caller's promise.
    thread.bulk(bytes as usize, || unsafe { address::<u8>(base, offset).write_bytes(value as u8, bytes as usize) });
    thread.check_memory_fault()
}

fn copy_memory(thread: &Thread, (): (), from: Base, start: u64, to: Base, offset: u64, bytes: u64) -> Result<()> {
    // SAFETY: the caller's promise.
    thread.bulk(bytes as usize, || unsafe { address::<u8>(from, start).copy_to(address(to, offset), bytes as usize) });
    thread.check_memory_fault()
}

#[expect(clippy::too_many_arguments, reason = "the Java method has them")]
fn copy_swap_memory(
    thread: &Thread,
    (): (),
    from: Base,
    start: u64,
    to: Base,
    offset: u64,
    bytes: u64,
    size: u64,
) -> Result<()> {
    fn reverse_each<const SIZE: usize>(bytes: &mut [u8]) {
        bytes.as_chunks_mut::<SIZE>().0.iter_mut().for_each(|element| element.reverse());
    }
    copy_memory(thread, (), from, start, to, offset, bytes)?;
    // SAFETY: the caller's promise.
    let copied = unsafe { std::slice::from_raw_parts_mut(address(to, offset), bytes as usize) };
    thread.bulk(bytes as usize, || match size {
        2 => reverse_each::<2>(copied),
        4 => reverse_each::<4>(copied),
        _ => reverse_each::<8>(copied),
    });
    Ok(())
}

/// Flushes a line of the cache, which is how a file mapped in a synchronous mode is forced to its device.
fn write_back(_: &Thread, (): (), line: u64) {
    // SAFETY: the caller passes a mapped address.
    unsafe { std::arch::x86_64::_mm_clflush(line as *const u8) }
}

fn field_offset(thread: &Thread, field: ObjRef, is_static: bool) -> Result<u64> {
    let field = field_of(field);
    match field.is_static() == is_static {
        true => Ok(field.offset().into()),
        false => Err(thread.throw_without_message(error::ILLEGAL_ARGUMENT)),
    }
}

fn named_field_offset(thread: &Thread, (): (), class: &'static Class, name: ObjRef) -> Result<u64> {
    let name = string::to_mutf8(name);
    let field = class.find_field_named(name[..].into(), |field| !field.record.injected);
    field.map(|field| field.offset().into()).ok_or_else(|| thread.throw_without_message(error::INTERNAL))
}

fn static_field_base(thread: &Thread, (): (), field: ObjRef) -> Result<&'static Class> {
    field_offset(thread, field, true).map(|_| field_of(field).class)
}

fn array_index_scale(thread: &Thread, (): (), class: &'static Class) -> Result<i32> {
    let element = class.element_type().ok_or_else(|| thread.throw(error::ILLEGAL_ARGUMENT, "not an array class"))?;
    Ok(element.bytes() as i32)
}

fn array_base_offset(thread: &Thread, (): (), class: &'static Class) -> Result<i32> {
    array_index_scale(thread, (), class).map(|_| ARRAY_DATA_OFFSET as i32)
}

#[expect(clippy::too_many_arguments, reason = "the Java method has them")]
fn define_class(
    thread: &Thread,
    (): (),
    name: Option<ObjRef>,
    bytes: Array<u8>,
    offset: i32,
    length: i32,
    loader: Option<ObjRef>,
    domain: Option<ObjRef>,
) -> Result<&'static Class> {
    super::class_loader::define_class1(thread, loader, name, bytes, offset, length, domain, None)
}

/// `time` is a deadline in milliseconds since the epoch, or a timeout in nanoseconds with zero for none.
fn park(thread: &Exact, (): (), is_deadline: bool, time: i64) {
    let amount = time.max(0) as u64;
    thread.park(match is_deadline {
        true => Some(Duration::from_millis(amount).saturating_sub(clocks::since_epoch())),
        false => (time != 0).then(|| Duration::from_nanos(amount)),
    });
}

fn unpark(_: &Thread, (): (), target: Option<ObjRef>) {
    if let Some(target) = target.and_then(crate::threads::vm_thread) {
        target.unpark();
    }
}

fn load_average(_: &Thread, (): (), averages: Array<f64>, count: i32) -> i32 {
    // SAFETY: the array has room for as many samples as are asked for, and this is its only view.
    unsafe { libc::getloadavg(averages.as_mut_slice().as_mut_ptr(), count.min(averages.len() as i32)) }
}
