//! `JNI_CreateJavaVM`, by which a program that has loaded `libjvm.so` starts the VM on its own thread.

use std::ffi::{CStr, OsStr, OsString, c_char, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::sync::Mutex;

use ::launch::Hooks;
use heap::Console;
use natives::jni::invocation::{self, ALREADY_EXISTS, BAD_VERSION};

use crate::command::{self, System};
use crate::made_jdk::MadeJdk;
use crate::options::{self, Result, Task};
use crate::{complain, launch};

const OK: i32 = 0;
const FAILED: i32 = -1;
const VERSION_1_2: i32 = 0x1_0002;
const IGNORE_UNRECOGNIZED: &str = "-XX:+IgnoreUnrecognizedVMOptions";

/// A `JavaVMInitArgs`.
#[repr(C)]
struct InitArguments {
    version: i32,
    count: i32,
    options: *const InitOption,
    ignores_unrecognized: u8,
}

#[repr(C)]
struct InitOption {
    text: *const c_char,
    /// For a hook, its function.
    extra: *const c_void,
}

/// A `va_list` with no arguments left in registers.
#[repr(C)]
struct ArgumentList {
    register_offsets: [u32; 2],
    on_stack: *const usize,
    registers: *const c_void,
}

type Vfprintf = extern "C" fn(*mut libc::FILE, *const c_char, *mut ArgumentList) -> c_int;

#[unsafe(no_mangle)]
unsafe extern "C" fn JNI_CreateJavaVM(vm: &mut *const c_void, env: &mut *const c_void, given: &InitArguments) -> i32 {
    /// Whether booting has begun. Until then a call that has failed may be tried again.
    static HAS_BEGUN: Mutex<bool> = Mutex::new(false);
    if given.version < VERSION_1_2 || !invocation::is_defined(given.version) {
        return BAD_VERSION;
    }
    let Some(mut has_begun) = HAS_BEGUN.try_lock().ok().filter(|_| !invocation::is_alive()) else {
        return ALREADY_EXISTS;
    };
    if *has_begun {
        return FAILED;
    }
    // SAFETY: the caller passes what the specification asks for.
    let (words, hooks) = unsafe { read(given) };
    let Ok(setup) = prepare(words, given.ignores_unrecognized != 0).inspect_err(|problem| complain(problem)) else {
        return FAILED;
    };
    *has_begun = true;
    let Some(thread) = ::launch::create(::launch::Setup { hooks, ..setup }) else { return FAILED };
    (*vm, *env) = invocation::hand_over(thread, ::launch::destroy);
    OK
}

/// Takes the hooks from among the options.
///
/// # Safety
/// There are `count` options, each with a C string, and a hook has a function of the type that its name asks for.
unsafe fn read(given: &InitArguments) -> (Vec<OsString>, Hooks) {
    use std::mem::transmute;
    let (mut words, mut hooks) = (Vec::new(), Hooks::default());
    for index in 0..given.count.max(0) as usize {
        // SAFETY: the caller's promise.
        unsafe {
            let InitOption { text, extra } = given.options.add(index).read();
            match CStr::from_ptr(text).to_bytes() {
                b"exit" => hooks.exit = transmute::<*const c_void, Option<extern "C" fn(i32)>>(extra),
                b"abort" => hooks.abort = transmute::<*const c_void, Option<extern "C" fn()>>(extra),
                b"vfprintf" => transmute::<*const c_void, Option<Vfprintf>>(extra).map_or((), print_through),
                text => words.push(OsStr::from_bytes(text).into()),
            }
        }
    }
    (words, hooks)
}

fn print_through(hook: Vfprintf) {
    /// The offsets that say that all the integer and all the vector registers are used.
    const PAST_REGISTERS: [u32; 2] = [6 * 8, 6 * 8 + 8 * 16];
    unsafe extern "C" {
        static stdout: *mut libc::FILE;
        static stderr: *mut libc::FILE;
    }
    Console::redirect(Box::new(move |console, text| {
        let text = [text, b"\0"].concat();
        let arguments = [text.as_ptr() as usize];
        let mut list = ArgumentList {
            register_offsets: PAST_REGISTERS,
            on_stack: arguments.as_ptr(),
            registers: std::ptr::null(),
        };
        // SAFETY: the C library sets these before any program runs.
        hook(unsafe { if console == Console::Output { stdout } else { stderr } }, c"%s".as_ptr(), &mut list);
    }));
}

fn prepare(mut words: Vec<OsString>, ignores_unrecognized: bool) -> Result<::launch::Setup> {
    let is_option = |word: &OsString| word.as_bytes().starts_with(b"-");
    if ignores_unrecognized {
        words.retain(is_option);
        words.push(IGNORE_UNRECOGNIZED.into());
    } else if let Some(word) = words.iter().find(|word| !is_option(word)) {
        return Err(format!("Unrecognized option: {}", word.display()));
    }
    let mut config = options::parse(words, &System::ForOthers)?;
    if !matches!(config.task, Task::Run) || config.program.is_some() {
        return Err("an option that says what to run or print is for the java command: leave it out".into());
    }
    config.vm_arguments.retain(|word| !ignores_unrecognized || word != IGNORE_UNRECOGNIZED);
    if let Some(made) = own_file().and_then(|library| MadeJdk::of_library(&library)) {
        command::fix_jdk(&mut config, &made.home)?;
    }
    command::announce(&config);
    Ok(launch::prepare(config, false)?.setup)
}

/// The library that this code is in.
fn own_file() -> Option<PathBuf> {
    // SAFETY: `dladdr` fills in the structure, with a C string for the file if it succeeds.
    unsafe {
        let mut place: libc::Dl_info = std::mem::zeroed();
        let is_found = libc::dladdr(own_file as *const c_void, &mut place) != 0;
        is_found.then(|| OsStr::from_bytes(CStr::from_ptr(place.dli_fname).to_bytes()).into())
    }
}
