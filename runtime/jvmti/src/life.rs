//! Loading agents, at the start or later, and telling them of the VM's and its threads' lives.

use std::ffi::{CStr, CString, OsStr, OsString, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr::NonNull;
use std::sync::atomic::Ordering::Relaxed;

use natives::state::{Extension, jdk, settings};
use natives::system::print_error;
use natives::system::shared_library::Library;
use natives::table::Table;
use natives::{AgentLibrary, Version, jni, threads};
use vm::{KnownMethod, Thread, stop_the_world, string, vm};

use crate::c::{Callback, address};
use crate::events::{self, Events, aside, listeners, post, send};
use crate::functions::new_environment;
use crate::state::{Event, phase, state};

/// The library that runs agents that are written in Java.
const INSTRUMENT: &str = "instrument";

/// Agents, as the natives see them.
pub struct Agents;

impl Extension for Agents {
    fn natives(&self) -> &'static [Table] {
        &[]
    }

    fn interface(&self, version: i32) -> Option<NonNull<c_void>> {
        const JVMTI: i32 = 3;
        let (major, minor) = (version >> 16 & 0xFFF, version >> 8 & 0xFF);
        let is_known = if major == 1 { minor <= 2 } else { (9..=jdk().version.feature().into()).contains(&major) };
        (version >> 28 == JVMTI && is_known && !state().is_in(phase::DEAD)).then(|| {
            vm().set_agent(&Events);
            NonNull::from(new_environment()).cast()
        })
    }

    fn find_symbol(&self, name: &CStr) -> Option<NonNull<c_void>> {
        state().libraries.lock().iter().find_map(|library| library.find(name))
    }

    fn native_prefixes(&self) -> Vec<Vec<u8>> {
        state().environments().into_iter().flat_map(|env| env.native_prefixes.lock().clone()).collect()
    }

    fn properties(&self) -> Vec<(OsString, OsString)> {
        state().properties.lock().clone()
    }

    fn note_out_of_memory(&self, thread: &Thread, message: &str) {
        const HEAP: u64 = 2;
        post_exhaustion(thread, if message == "Metaspace" { 0 } else { HEAP }, message);
    }

    fn note_refused_thread(&self, thread: &Thread, message: &str) {
        const THREADS: u64 = 4;
        post_exhaustion(thread, THREADS, message);
    }

    fn note_dump_request(&self, thread: &Thread) {
        aside(thread, || thread.blocking(|| events::post_plainly(Event::DATA_DUMP)));
    }

    fn note_start(&self, thread: &Thread) {
        watch_new_threads();
        post_life(thread, [Event::THREAD_START, Event::VIRTUAL_THREAD_START]);
    }

    fn note_ending(&self, thread: &Thread) {
        post_life(thread, [Event::THREAD_END, Event::VIRTUAL_THREAD_END]);
    }

    fn note_virtual(&self, thread: &Thread, is_starting: bool) {
        if state().is_in(phase::LIVE) {
            post(thread, if is_starting { Event::VIRTUAL_THREAD_START } else { Event::VIRTUAL_THREAD_END }, || []);
        }
    }

    fn note_end(&self, thread: &Thread) {
        state().environments().into_iter().for_each(|env| _ = env.listening.lock().threads.remove(&thread.shared.id));
    }
}

fn post_exhaustion(thread: &Thread, resource: u64, message: &str) {
    const WILL_THROW: u64 = 1;
    for listener in listeners(Event::EXHAUSTED, Some(thread)) {
        let message = CString::new(message).unwrap_or_default();
        send(thread, listener, || [WILL_THROW | resource, 0, address(message.as_ptr())]);
    }
}

fn watch_new_threads() {
    let about_frames = [Event::STEP, Event::METHOD_ENTRY, Event::METHOD_EXIT, Event::EXCEPTION, Event::CATCH];
    if about_frames.into_iter().any(|event| !listeners(event, None).is_empty()) {
        stop_the_world("WatchThreads", events::watch_threads);
    }
}

fn post_life(thread: &Thread, [of_platform, of_virtual]: [Event; 2]) {
    if let Some(object) = thread.object() {
        post(thread, if threads::is_virtual(object) { of_virtual } else { of_platform }, || []);
    }
}

/// Opens an agent's library, or gives the dynamic linker's message.
fn open(name: &OsStr, is_path: bool) -> Result<Library, String> {
    if is_path {
        return Library::open(Path::new(name));
    }
    let file = ["lib".as_ref(), name, ".so".as_ref()].join(OsStr::new(""));
    let in_jdk = jdk().home.join("lib").join(&file);
    Library::open(if in_jdk.exists() { &in_jdk } else { Path::new(&file) })
}

/// Calls `Agent_OnLoad`, `Agent_OnAttach` or `Agent_OnUnload`, if the library has it. The thread, if any, is safe.
fn call(library: Library, function: &CStr, options: Option<&OsStr>) -> Option<i32> {
    let options = options.map(|options| CString::new(options.as_bytes()).unwrap_or_default());
    // The agent may write to its options, and keep them.
    let options = options.map_or(0, |options| address(options.into_raw()));
    // SAFETY: the specification gives all three these parameters, or the first of them.
    unsafe { Some(library.function::<Callback>(function).ok()?.call(&[address(jni::java_vm()), options, 0])) }
}

/// Loads the agents of the command line, or says what `java` would of the first that fails. The VM has no thread yet.
pub fn load_at_start() -> Result<(), String> {
    state().phase.store(phase::ON_LOAD, Relaxed);
    for AgentLibrary { name, is_path, options } in &settings().agents {
        let (shown, place) = (name.display(), if *is_path { "in absolute path" } else { "on the library path" });
        let library = open(name, *is_path)
            .map_err(|error| format!("Could not find agent library {shown} {place}, with error: {error}"))?;
        state().libraries.lock().push(library);
        match call(library, c"Agent_OnLoad", options.as_deref()) {
            Some(0) => {}
            Some(_) if jdk().version == Version::Jdk17 => return Err(format!("agent library failed to init: {shown}")),
            Some(_) => return Err(format!("agent library failed Agent_OnLoad: {shown}")),
            None => return Err(format!("Could not find Agent_OnLoad function in the agent library: {shown}")),
        }
    }
    state().phase.store(phase::PRIMORDIAL, Relaxed);
    Ok(())
}

/// Loads an agent into the running VM, and gives what its `Agent_OnAttach` returned.
pub fn attach(thread: &Thread, name: &OsStr, is_path: bool, options: &OsStr) -> Result<i32, String> {
    static LOAD_MODULE: KnownMethod =
        KnownMethod::new("jdk/internal/module/Modules", "loadModule", "(Ljava/lang/String;)Ljava/lang/Module;");
    if settings().refuses_dynamic_agents {
        return Err(
            "Dynamic agent loading is not enabled. Use -XX:+EnableDynamicAgentLoading to launch target VM.".into()
        );
    }
    let shown = name.display();
    if name == INSTRUMENT {
        let load = || LOAD_MODULE.call(thread, &[string::new(thread, "java.instrument")?.word()]);
        aside(thread, load).map_err(|_| "Module java.instrument could not be loaded".to_owned())?;
    }
    let library =
        thread.blocking(|| open(name, is_path)).map_err(|error| format!("{shown} was not loaded.\n{error}"))?;
    let is_new = state().libraries.lock().iter().all(|other| other.handle() != library.handle());
    if is_new {
        // A Java agent gets its warning from the library.
        if settings().warns_of_dynamic_agents() && jdk().version > Version::Jdk17 && name != INSTRUMENT {
            print_error(format_args!(
                "WARNING: A JVM TI agent has been loaded dynamically ({shown})\n\
                 WARNING: If a serviceability tool is in use, please run with -XX:+EnableDynamicAgentLoading to hide \
                 this warning\nWARNING: Dynamic loading of agents will be disallowed by default in a future release\n"
            ));
        }
        state().libraries.lock().push(library);
    }
    let status = aside(thread, || thread.blocking(|| call(library, c"Agent_OnAttach", Some(options))));
    if is_new && status != Some(0) {
        state().libraries.lock().retain(|other| other.handle() != library.handle());
    }
    status.ok_or_else(|| format!("Agent_OnAttach is not available in {shown}"))
}

fn post_phase(thread: &Thread, event: Event) {
    listeners(event, None).into_iter().for_each(|listener| send(thread, listener, || []));
}

/// The module system is up.
pub fn vm_started(thread: &Thread) {
    state().phase.store(phase::START, Relaxed);
    post_phase(thread, Event::VM_START);
}

/// The class library has booted. Agents that are written in Java start now.
pub fn vm_initialized(thread: &Thread) {
    state().phase.store(phase::LIVE, Relaxed);
    watch_new_threads();
    // No frame releases the callback's local references: `libinstrument` keeps one, to throw when the heap is full.
    for (env, callback) in listeners(Event::VM_INIT, Some(thread)) {
        let arguments =
            [address(env), address(jni::Env::of(thread)), events::object(thread, thread.current_object.get())];
        // SAFETY: these are what the callback takes.
        thread.blocking(|| unsafe { callback.call(&arguments) });
        thread.take_exception();
    }
    post(thread, Event::THREAD_START, || []);
}

/// The calling thread is about to end the VM.
pub fn vm_dying(thread: &Thread) {
    Agents.note_ending(thread);
    events::send_deferred(thread);
    post_phase(thread, Event::VM_DEATH);
    state().phase.store(phase::DEAD, Relaxed);
    let libraries = state().libraries.lock().clone();
    libraries.into_iter().for_each(|library| _ = thread.blocking(|| call(library, c"Agent_OnUnload", None)));
}
