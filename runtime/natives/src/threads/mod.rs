//! The life of a Java thread: starting or attaching, and ending.
//!
//! 1. `attach` makes an OS thread a thread of the VM, and gives it this crate's [`State`].
//! 2. `begin` ties it to its `java.lang.Thread`, which is alive from then on, and counts it.
//! 3. `finish` undoes `begin`, and wakes those that have joined it.
//! 4. `detach` undoes `attach`.

mod state;
pub mod virtual_threads;

use std::ffi::CString;
use std::io;
use std::sync::atomic::{Ordering::Relaxed, Ordering::Release, fence};
use std::sync::{Arc, mpsc};

pub use state::Env;
pub(crate) use state::{State, Walk, state};
use vm::{
    Class, Exact, KnownClass, KnownField, KnownMethod, Method, ObjRef, Result, SharedThread, Stopped, Thread,
    ThreadStatus,
};
use vm::{allocate, classes, continuation, error, monitor, string, vm};

use crate::library::differences::{self, ThreadField};
use crate::library::objects::{ReferenceField, fill_statics};
use crate::state::{Groups, host};
use crate::system::{os_thread, print_error};

const THREAD: &str = "java/lang/Thread";
const GROUP: &str = "java/lang/ThreadGroup";
const NORMAL_PRIORITY: i32 = 5;
const SERVICE_PRIORITY: i32 = 9;

pub static NAME: ReferenceField = KnownField::new(THREAD, "name");
pub static ID: KnownField<i64> = KnownField::new(THREAD, "tid");
pub static STATUS: ThreadField<i32> = ThreadField::new("threadStatus");
pub static DAEMON: ThreadField<bool> = ThreadField::new("daemon");
pub static PRIORITY: ThreadField<i32> = ThreadField::new("priority");
static STACK_SIZE: ThreadField<i64> = ThreadField::new("stackSize");
/// The `&SharedThread`, while the thread is alive.
static RECORD: KnownField<u64> = KnownField::new(THREAD, "eetop");

static NEW_NAMED: KnownMethod = KnownMethod::new(THREAD, "<init>", "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V");
static NEW_UNNAMED: KnownMethod = KnownMethod::new(THREAD, "<init>", "(Ljava/lang/ThreadGroup;Ljava/lang/Runnable;)V");
static RUN: KnownMethod = KnownMethod::new(THREAD, "run", "()V");
static EXIT: KnownMethod = KnownMethod::new(THREAD, "exit", "()V");
static DISPATCH_UNCAUGHT: KnownMethod =
    KnownMethod::new(THREAD, "dispatchUncaughtException", "(Ljava/lang/Throwable;)V");

/// The VM's record of a `java.lang.Thread` that is alive.
#[inline]
pub fn vm_thread(object: ObjRef) -> Option<Arc<SharedThread>> {
    let record = Some(RECORD.get(object) as *const SharedThread).filter(|record| !record.is_null())?;
    // SAFETY: the field is cleared before the thread detaches, and the VM keeps a count until the next pause.
    unsafe {
        Arc::increment_strong_count(record);
        Some(Arc::from_raw(record))
    }
}

/// The execution context of a `java.lang.Thread` that is alive.
pub(crate) fn context_of(stopped: &Stopped, object: ObjRef) -> Option<&Thread> {
    stopped.context_of(&*vm_thread(object)?)
}

/// The context that runs the frames of a virtual thread now.
pub fn carrier_of(stopped: &Stopped, object: ObjRef) -> Option<&Thread> {
    stopped.threads().iter().copied().find(|thread| carries(thread, object))
}

/// Whether a stopped thread has a continuation mounted for `object`.
pub fn carries(thread: &Thread, object: ObjRef) -> bool {
    thread.current_object.get() == Some(object) && continuation::is_mounted(thread)
}

/// The `java.lang.Thread` of a thread that is alive.
pub fn live_object(thread: &SharedThread) -> Option<ObjRef> {
    thread.object().filter(|&object| RECORD.get(object) != 0 && NAME.get(object).is_some())
}

/// The name of a `java.lang.Thread`, for a report. It is empty if there is none yet.
pub fn name_of(object: Option<ObjRef>) -> String {
    object.and_then(|object| NAME.get(object)).map(string::to_rust).unwrap_or_default()
}

pub fn is_virtual(object: ObjRef) -> bool {
    static VIRTUAL: KnownClass = KnownClass::new("java/lang/BaseVirtualThread");
    VIRTUAL.is_instance(object)
}

/// Makes the calling OS thread a running thread of the VM, as yet with no `java.lang.Thread`.
pub fn attach(stack_size: usize) -> io::Result<&'static Exact> {
    // SAFETY: a thread that is not attached has no references.
    let thread = unsafe { Thread::attach(stack_size)?.exact() };
    State::create(thread);
    Ok(thread)
}

/// # Safety
/// As for [`Thread::detach`].
pub(crate) unsafe fn detach(thread: &Thread) {
    // SAFETY: `attach` made the state, and nothing uses it or the thread after this.
    unsafe {
        State::free(thread);
        thread.detach();
    }
}

/// Runs `body` on a new OS thread, which is attached, or else with the reason why it could not be.
fn spawn(stack_size: usize, body: impl FnOnce(io::Result<&'static Exact>) + Send + 'static) -> io::Result<()> {
    os_thread::spawn(stack_size, move || {
        body(attach(stack_size).inspect(|it| os_thread::handle_faults_at_stack_end(it)))
    })
}

/// Makes the two thread groups that every program starts with, and the main thread's object.
pub fn create_main(thread: &Thread) -> Result<()> {
    static NEW_SYSTEM: KnownMethod = KnownMethod::new(GROUP, "<init>", "()V");
    let system = NEW_SYSTEM.construct(thread, &[])?;
    let name = string::new(thread, "main")?;
    let main = differences::new_group_unchecked(thread, system, name)?;
    let keep = |group| vm().heap.new_global(Some(group));
    host().groups.get_or_init(|| Groups { system: keep(system), main: keep(main) });
    // The library adds this thread to its group by itself.
    construct_own_object(thread, main, Some("main"), false).map(|object| begin(thread, object))
}

/// What [`create_main`] made, for a later process that has the same handles.
pub struct KeptMain {
    object: vm::Handle,
    groups: Groups,
    next_thread_id: u64,
}

impl KeptMain {
    pub fn of(thread: &Thread) -> KeptMain {
        let (object, next_thread_id) = (vm().heap.new_global(thread.object()), host().next_thread_id.load(Relaxed));
        KeptMain { object, groups: *host().groups.get().expect("the groups are made first"), next_thread_id }
    }

    /// Takes the place of [`create_main`].
    pub fn resume(&self, thread: &Thread) {
        static IDS: KnownClass = KnownClass::new("java/lang/Thread$ThreadIdentifiers");
        host().groups.get_or_init(|| self.groups);
        host().next_thread_id.store(self.next_thread_id, Relaxed);
        IDS.peek()
            .inspect(|ids| fill_statics(thread, ids, [("NEXT_TID_OFFSET", host().next_thread_id.as_ptr() as u64)]));
        begin(thread, self.object.get().expect("the main thread has an object"));
        vm().heap.free_global(self.object);
    }
}

/// Gives a thread that Java code did not start its `java.lang.Thread`, by default in the main group.
pub fn adopt(thread: &Thread, group: Option<ObjRef>, name: Option<&str>, is_daemon: bool) -> Result<()> {
    let group = group.or_else(|| host().groups.get()?.main.get()).expect("the groups are made first");
    let object = construct_own_object(thread, group, name, is_daemon)?;
    differences::join_group(thread, group, object)?;
    begin(thread, object);
    host().extensions.iter().for_each(|extension| extension.note_start(thread));
    Ok(())
}

fn construct_own_object(thread: &Thread, group: ObjRef, name: Option<&str>, is_daemon: bool) -> Result<ObjRef> {
    let name = name.map(|name| string::new(thread, name)).transpose()?;
    let constructor = if name.is_some() { &NEW_NAMED } else { &NEW_UNNAMED }.get(thread)?;
    // The constructor copies from the current thread, which is the very object that it is making.
    let object = allocate::instance(thread, classes::THREAD.loaded())?;
    PRIORITY.set(thread, object, NORMAL_PRIORITY);
    thread.set_object(Some(object));
    vm::call(thread, constructor, &[object.word(), group.word(), vm::word(name)])?;
    DAEMON.set(thread, object, is_daemon);
    Ok(object)
}

/// `Thread.start0`.
pub fn start(thread: &Exact, object: ObjRef) -> Result<()> {
    // What `run` throws stays pending, for `finish`.
    start_with(thread, object, |thread| _ = run(thread))
}

fn run(thread: &Exact) -> Result<()> {
    let method = RUN.get(thread)?;
    let object = thread.object().expect("a started thread has an object");
    call_outermost(thread, Class::of(object).select(thread, method)?, &[object.word()])
}

/// Makes the call that lasts for a thread's life. It pins nothing, or a stale word in the Rust frames below it would
/// keep an object alive for as long.
pub fn call_outermost(thread: &Exact, method: &'static Method, arguments: &[u64]) -> Result<()> {
    assert_eq!(arguments.len(), method.argument_count());
    // SAFETY: there is a word for each argument.
    unsafe { vm::interpreter::enter(thread, method, arguments.as_ptr()) };
    thread.exception().map_or(Ok(()), |_| Err(vm::Thrown))
}

/// The thread group that has no parent.
pub fn system_group() -> ObjRef {
    host().groups.get().and_then(|groups| groups.system.get()).expect("the groups are made first")
}

/// Starts a daemon of the system group that runs Rust code.
pub fn start_service(thread: &Thread, name: &str, body: fn(&Exact)) -> Result<()> {
    let name = string::new(thread, name)?;
    let group = system_group();
    let object = NEW_NAMED.construct(thread, &[group.word(), name.word()])?;
    DAEMON.set(thread, object, true);
    PRIORITY.set(thread, object, SERVICE_PRIORITY);
    differences::join_group(thread, group, object)?;
    thread.pinning(|thread| start_with(thread, object, body))
}

/// Starts the thread of `object`, to run `body` in place of its `run` method. Returns once it is alive.
pub fn start_with(thread: &Exact, object: ObjRef, body: impl FnOnce(&Exact) + Send + 'static) -> Result<()> {
    const REFUSED: &str = "unable to create native thread: possibly out of memory or process/resource limits reached";
    let stack_size = usize::try_from(STACK_SIZE.get(object)).ok().filter(|&size| size > 0);
    let stack_size = stack_size.unwrap_or(vm().options.stack_size);
    let (alive, is_alive) = mpsc::sync_channel(1);
    let started = thread.locals.scope(|| {
        let object = thread.locals.push(Some(object));
        let life = move |attached: io::Result<&'static Exact>| {
            let Ok(thread) = attached else { return };
            begin(thread, object.get().expect("the starter is waiting"));
            let _ = alive.send(());
            host().extensions.iter().for_each(|extension| extension.note_start(thread));
            body(thread);
            finish(thread);
            // SAFETY: this is the last use of the thread.
            unsafe { detach(thread) };
        };
        thread.blocking_exact(|| spawn(stack_size, life).is_ok() && is_alive.recv().is_ok())
    });
    started.then_some(()).ok_or_else(|| {
        host().extensions.iter().for_each(|extension| extension.note_refused_thread(thread, REFUSED));
        thread.throw(error::OUT_OF_MEMORY, REFUSED)
    })
}

fn begin(thread: &Thread, object: ObjRef) {
    thread.set_object(Some(object));
    RECORD.set(thread, object, Arc::as_ptr(&thread.shared) as u64);
    STATUS.set(thread, object, ThreadStatus::Runnable as i32);
    if let Some(name) = NAME.get(object) {
        set_native_name(thread, name);
    }
    // Virtual threads are daemons, and the beans do not count them.
    if is_virtual(object) {
        return;
    }
    state(thread).counted_as_daemon.set(DAEMON.get(object));
    host().census.note_start(state(thread).counted_as_daemon.get());
}

/// Names the calling OS thread, for `top` and debuggers.
pub(crate) fn set_native_name(thread: &Thread, name: ObjRef) {
    if let (false, Ok(name)) = (state(thread).is_foreign.get(), CString::new(string::to_mutf8(name))) {
        // SAFETY: the argument is a C string, which the kernel cuts short.
        unsafe { libc::prctl(libc::PR_SET_NAME, name.as_ptr()) };
    }
}

/// Ends the thread's life in Java: reports a pending exception, and wakes those that have joined it.
pub fn finish(thread: &Thread) {
    let Some(object) = thread.object() else { return };
    if let Some(uncaught) = thread.take_exception()
        && DISPATCH_UNCAUGHT.call(thread, &[object.word(), uncaught.word()]).is_err()
        && let Some(second) = thread.take_exception()
    {
        let (class, name) = (Class::of(second), name_of(thread.object()));
        print_error(format_args!(
            "\nException: {class} thrown from the UncaughtExceptionHandler in thread \"{name}\"\n"
        ));
    }
    let _ = EXIT.call(thread, &[object.word()]);
    thread.take_exception();
    host().extensions.iter().for_each(|extension| extension.note_ending(thread));
    if !is_virtual(object) {
        // The counts fall before `join` returns, as the management beans promise.
        host().census.note_end(state(thread).counted_as_daemon.get());
    }
    let ended = monitor::synchronized(thread, object, || {
        STATUS.set(thread, object, ThreadStatus::Terminated as i32);
        fence(Release);
        RECORD.set(thread, object, 0);
        monitor::notify_all(thread, object)
    });
    ended.expect("a thread with no frames has room to lock, and owns what it locked");
    thread.set_object(None);
    host().extensions.iter().for_each(|extension| extension.note_end(thread));
    host().census.announce_end();
}

/// Prints the pending exception, if there is one, and clears it.
pub fn describe_pending(thread: &Thread) {
    static PRINT_STACK_TRACE: KnownMethod = KnownMethod::new("java/lang/Throwable", "printStackTrace", "()V");
    let Some(exception) = thread.take_exception() else { return };
    print_error(format_args!("Exception in thread \"{}\" ", name_of(thread.object())));
    if PRINT_STACK_TRACE.call(thread, &[exception.word()]).is_err() {
        thread.take_exception();
    }
}
