//! The table of JNI functions, in the order of `jni.h`.

use super::calls::{self, Values};
use super::{arrays, binding, classes, exceptions, fields, invocation, references, strings};

/// The address of a C function of any type.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(super) struct Function(pub *const ());

// SAFETY: it points to code.
unsafe impl Sync for Function {}

impl Function {
    pub const RESERVED: Function = Function(std::ptr::null());
}

macro_rules! function {
    ($function:expr) => {
        Function($function as *const ())
    };
}
pub(super) use function;

macro_rules! functions {
    ($($function:expr),* $(,)?) => {
        [$(function!($function)),*]
    };
}

/// The eight primitive types; with `Object` before them; and with `Void` after those.
const PRIMITIVES: usize = 8;
const VALUES: usize = 9;
const RESULTS: usize = 10;

/// A call's arguments come as `...`, in a `va_list` or in an array.
type CallForms = [Function; 3];

/// A `JNINativeInterface_`.
#[repr(C)]
pub(super) struct Functions {
    reserved: [Function; 4],
    general: [Function; 24],
    new_object: CallForms,
    objects: [Function; 3],
    call: [CallForms; RESULTS],
    call_nonvirtual: [CallForms; RESULTS],
    field_id: Function,
    fields: [[Function; VALUES]; 2],
    static_method_id: Function,
    call_static: [CallForms; RESULTS],
    static_field_id: Function,
    static_fields: [[Function; VALUES]; 2],
    strings: [Function; 8],
    object_arrays: [Function; 4],
    new_array: [Function; PRIMITIVES],
    primitive_arrays: [[Function; PRIMITIVES]; 4],
    later: [Function; 21],
}

/// The specification numbers the last function, `GetStringUTFLengthAsLong`, 235.
const _: () = assert!(size_of::<Functions>() == 236 * size_of::<Function>());

const FIELDS: [[Function; VALUES]; 2] = {
    use fields::*;
    [
        functions![
            get_object, get::<u8>, get::<i8>, get::<u16>, get::<i16>, get::<i32>, get::<i64>, get::<f32>, get::<f64>
        ],
        functions![
            set_object,
            set_boolean,
            set::<i8>,
            set::<u16>,
            set::<i16>,
            set::<i32>,
            set::<i64>,
            set::<f32>,
            set::<f64>
        ],
    ]
};

pub(super) static FUNCTIONS: Functions = Functions {
    reserved: [Function::RESERVED; 4],
    general: functions![
        classes::version,
        classes::define,
        classes::find,
        calls::from_reflected,
        fields::from_reflected,
        calls::to_reflected,
        classes::superclass,
        classes::is_assignable,
        fields::to_reflected,
        exceptions::throw,
        exceptions::throw_new,
        exceptions::occurred,
        exceptions::describe,
        exceptions::clear,
        exceptions::fatal_error,
        references::push_frame,
        references::pop_frame,
        references::new_global,
        references::delete_global,
        references::delete_local,
        references::is_same_object,
        references::new_local,
        references::ensure_capacity,
        calls::allocate_object,
    ],
    new_object: functions![calls::construct_variadic, calls::construct_with_list, calls::construct::<Values>],
    objects: functions![classes::class_of, classes::is_instance, calls::method_id::<false>],
    call: [functions![calls::virtually_variadic, calls::virtually_with_list, calls::virtually::<Values>]; _],
    call_nonvirtual: [functions![calls::directly_variadic, calls::directly_with_list, calls::directly::<Values>]; _],
    field_id: function!(fields::field_id::<false>),
    fields: FIELDS,
    static_method_id: function!(calls::method_id::<true>),
    call_static: [functions![calls::statically_variadic, calls::statically_with_list, calls::statically::<Values>]; _],
    static_field_id: function!(fields::field_id::<true>),
    static_fields: FIELDS,
    strings: functions![
        strings::new,
        strings::length,
        strings::get_chars,
        strings::release_chars,
        strings::new_utf,
        strings::utf_length,
        strings::get_utf_chars,
        strings::release_chars,
    ],
    object_arrays: functions![arrays::length, arrays::new_objects, arrays::get_object, arrays::set_object],
    new_array: functions![
        arrays::new_primitive::<b'Z'>,
        arrays::new_primitive::<b'B'>,
        arrays::new_primitive::<b'C'>,
        arrays::new_primitive::<b'S'>,
        arrays::new_primitive::<b'I'>,
        arrays::new_primitive::<b'J'>,
        arrays::new_primitive::<b'F'>,
        arrays::new_primitive::<b'D'>,
    ],
    primitive_arrays: [
        [function!(arrays::get_elements); _],
        [function!(arrays::release_elements); _],
        [function!(arrays::get_region); _],
        [function!(arrays::set_region); _],
    ],
    later: functions![
        binding::register,
        binding::unregister,
        classes::monitor_enter,
        classes::monitor_exit,
        invocation::get_java_vm,
        strings::get_region,
        strings::get_utf_region,
        arrays::get_critical,
        arrays::release_critical,
        strings::get_chars,
        strings::release_chars,
        references::new_weak,
        references::delete_weak,
        exceptions::check,
        arrays::new_direct_buffer,
        arrays::buffer_address,
        arrays::buffer_capacity,
        references::kind,
        classes::module,
        classes::is_virtual_thread,
        strings::long_utf_length,
    ],
};
