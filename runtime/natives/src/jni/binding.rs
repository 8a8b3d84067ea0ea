//! Binding native methods to C functions, and calling those.

use std::cell::Cell;
use std::ffi::{CString, c_void};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering::*};

use classfile::descriptor;
use vm::{Exact, Method, NativeFn, Result, Thread, Thrown, Type, error};

use super::abi::{self, Arguments, Returned};
use super::{Env, JObject, Text, names};
use crate::library::differences;
use crate::state::{host, jdk};

/// What a method's `native_data` points to.
#[repr(C)]
struct Binding {
    /// Null until the method is looked up or registered.
    function: AtomicPtr<c_void>,
    argument_types: Box<[Type]>,
    /// Whether the method calls the function, with the thread safe.
    is_linked: AtomicBool,
}

impl Binding {
    #[inline(always)]
    fn of(method: &Method) -> &Binding {
        if method.native_data.load(Acquire) == 0 {
            std::hint::cold_path();
            let (function, argument_types) = (AtomicPtr::default(), method.argument_types().collect());
            let new = Box::new(Binding { function, argument_types, is_linked: false.into() });
            if method.native_data.compare_exchange(0, &raw const *new as usize, AcqRel, Acquire).is_ok() {
                Box::leak(new);
            }
        }
        // SAFETY: only this function sets the word, to a binding that is never freed.
        unsafe { &*(method.native_data.load(Acquire) as *const Binding) }
    }

    #[inline]
    fn function(&self, thread: &Thread, method: &Method) -> Result<*mut c_void> {
        let mut function = self.function.load(Acquire);
        if function.is_null() {
            function = look_up(thread, method)?;
            self.function.store(function, Release);
        }
        Ok(function)
    }
}

/// Whether the method is, or has been, a C function's.
pub fn is_bound(method: &Method) -> bool {
    method.native_data.load(Acquire) != 0
}

pub(crate) fn is_linked(method: &Method) -> bool {
    is_bound(method) && Binding::of(method).is_linked.load(Relaxed)
}

/// Finds the C function of a method, and says how to call it.
pub(crate) fn link(thread: &Thread, method: &'static Method) -> Result<NativeFn> {
    Binding::of(method).function(thread, method)?;
    let is_mathematics = method.class().loader().is_boot() && method.class().name() == "java/lang/StrictMath";
    Binding::of(method).is_linked.store(!is_mathematics, Relaxed);
    let has_only_integers = method.argument_types().all(|it| !matches!(it, Type::Float | Type::Double));
    Ok(match 1 + usize::from(method.is_static()) + method.argument_count() {
        _ if is_mathematics => call_mathematics,
        ..=abi::INTEGER_REGISTERS if has_only_integers => call_with_integers,
        _ => call,
    })
}

/// The method that has taken a native method's name, if an agent has given that a prefix.
pub(crate) fn wrapper_of(method: &Method) -> Option<&'static Method> {
    let prefixes: Vec<_> = host().extensions.iter().flat_map(|extension| extension.native_prefixes()).collect();
    let name = prefixes.iter().rfold(&**method.name(), |name, prefix| name.strip_prefix(&**prefix).unwrap_or(name));
    method.class().find_method(name.into(), method.descriptor()).filter(|wrapper| !wrapper.is_native())
}

#[cold]
fn look_up(thread: &Thread, method: &Method) -> Result<*mut c_void> {
    let class = method.class();
    let symbols = |method: &Method| names::symbols(class.name(), method.name(), method.descriptor());
    for symbol in [method].into_iter().chain(wrapper_of(method)).flat_map(symbols).flatten() {
        if class.loader().is_boot()
            && let Some(function) = CString::new(&*symbol).ok().and_then(|symbol| jdk().java_library.find(&symbol))
        {
            return Ok(function.as_ptr());
        }
        match differences::find_native(thread, method, &symbol)? {
            0 => {}
            address => return Ok(address as *mut c_void),
        }
        let in_agents = |symbol: CString| host().extensions.iter().find_map(|extension| extension.find_symbol(&symbol));
        if let Some(function) = CString::new(&*symbol).ok().and_then(in_agents) {
            return Ok(function.as_ptr());
        }
    }
    Err(thread.throw(error::UNSATISFIED_LINK, format_args!("'{}'", method.external_name())))
}

/// The word of an argument that goes in an integer register.
#[inline(always)]
fn to_c(word: &Cell<u64>, argument_type: Type) -> u64 {
    if argument_type == Type::Reference && word.get() != 0 {
        JObject::argument(word.as_ptr()).0 as u64
    } else {
        word.get()
    }
}

/// The `jclass` of a static method.
#[inline(always)]
fn class_to_c(method: &Method) -> u64 {
    JObject::argument(method.class().mirror.slot_address() as *const u64).0 as u64
}

fn call(thread: &Exact, method: &'static Method, words: vm::Arguments) -> Result<u64> {
    vm::keep_frame_pointer();
    let (env, binding) = (Env::of(thread), Binding::of(method));
    let function = binding.function(thread, method)?;
    let mut arguments = Arguments::default();
    arguments.push_integer(std::ptr::from_ref(env) as u64);
    if method.is_static() {
        arguments.push_integer(class_to_c(method));
    }
    for (word, &argument_type) in words.slots().iter().zip(&binding.argument_types) {
        match argument_type {
            Type::Float | Type::Double => arguments.push_float(word.get()),
            _ => arguments.push_integer(to_c(word, argument_type)),
        }
    }
    // SAFETY: whoever wrote the function gave it the method's parameters.
    run_c(env, method, || unsafe { arguments.call(function) })
}

/// The usual case, and the quicker: every argument has an integer register.
fn call_with_integers(thread: &Exact, method: &'static Method, words: vm::Arguments) -> Result<u64> {
    vm::keep_frame_pointer();
    let (env, binding) = (Env::of(thread), Binding::of(method));
    let function = binding.function(thread, method)?;
    let mut registers = [std::ptr::from_ref(env) as u64, class_to_c(method), 0, 0, 0, 0];
    let places = &mut registers[1 + usize::from(method.is_static())..];
    for ((register, word), &argument_type) in places.iter_mut().zip(words.slots()).zip(&binding.argument_types) {
        *register = to_c(word, argument_type);
    }
    // SAFETY: as above.
    run_c(env, method, || unsafe { abi::call_with_integers(function, registers) })
}

#[inline(always)]
fn run_c(env: &Env, method: &Method, function: impl FnOnce() -> Returned) -> Result<u64> {
    env.with_local_frame(|| {
        let returned = env.thread.blocking_exact(function);
        match (env.thread.exception(), method.result()) {
            (Some(_), _) => Err(Thrown),
            (None, Type::Float | Type::Double) => Ok(returned.float.to_bits()),
            (None, result) => Ok(from_c(env.thread, result, returned.integer)),
        }
    })
}

/// The functions of `StrictMath` are quick, and use neither the environment nor the class.
fn call_mathematics(thread: &Exact, method: &'static Method, words: vm::Arguments) -> Result<u64> {
    vm::keep_frame_pointer();
    type Mathematics = unsafe extern "C" fn(*mut c_void, *mut c_void, f64, f64) -> f64;
    let function = Binding::of(method).function(thread, method)?;
    let (x, y) = (f64::from_bits(words.word(0)), f64::from_bits(words.word(method.argument_count() - 1)));
    // SAFETY: each takes one or two doubles, and ignores a second that it does not declare.
    Ok(unsafe { std::mem::transmute::<*mut c_void, Mathematics>(function)(null_mut(), null_mut(), x, y) }.to_bits())
}

/// The argument word for a C value, of which only the bits that its type has are defined.
#[inline]
pub(crate) fn from_c(thread: &Thread, value_type: Type, bits: u64) -> u64 {
    match value_type {
        Type::Reference => vm::word(JObject(bits as usize).get(thread)),
        Type::Boolean => u64::from(bits as u8 != 0),
        Type::Byte => bits as i8 as u64,
        Type::Char => u64::from(bits as u16),
        Type::Short => bits as i16 as u64,
        Type::Int | Type::Float | Type::Long | Type::Double | Type::Void => bits,
    }
}

/// A `JNINativeMethod`.
#[repr(C)]
pub(super) struct Registration {
    name: Text,
    descriptor: Text,
    function: *mut c_void,
}

pub(super) unsafe extern "C" fn register(env: &Env, class: JObject, entries: *const Registration, count: i32) -> i32 {
    env.enter_for_status(|thread| {
        let class = class.class(thread)?;
        for index in 0..count.max(0) as usize {
            // SAFETY: the caller passes `count` entries.
            let entry = unsafe { &*entries.add(index) };
            let (name, descriptor) = (entry.name.or_empty(), entry.descriptor.or_empty());
            let unwrap = |named: &'static Method| {
                let mut natives = named.class().methods().iter().filter(|it| it.is_native() && !named.is_native());
                natives.find(|native| wrapper_of(native) == Some(named)).unwrap_or(named)
            };
            let fault = match class.ancestors().find_map(|class| class.find_method(name, descriptor)).map(unwrap) {
                Some(method) if method.is_native() => {
                    Binding::of(method).function.store(entry.function, Release);
                    continue;
                }
                Some(_) => "is not declared as native",
                None => "name or signature does not match",
            };
            let method = match classfile::is_method_descriptor(descriptor) {
                true => Method::external_name_of(class, name, descriptor),
                false => format!("{}.{name}{descriptor}", descriptor::dotted(class.name())),
            };
            return Err(thread.throw(error::NO_SUCH_METHOD, format_args!("Method '{method}' {fault}")));
        }
        Ok(())
    })
}

pub(super) extern "C" fn unregister(env: &Env, class: JObject) -> i32 {
    env.enter_for_status(|thread| {
        for method in class.class(thread)?.methods().iter().filter(|method| method.is_native()) {
            Binding::of(method).function.store(null_mut(), Release);
        }
        Ok(())
    })
}
