//! Signals. A handler only counts the signal; the "Signal Dispatcher" thread hands it to Java, or dumps the threads.

use std::cell::UnsafeCell;
use std::ffi::c_int;
use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::time::Duration;

use libc::{SIG_DFL, SIG_ERR, SIG_IGN, sighandler_t};
use natives::state::Extension;
use natives::system::clocks;
use natives::system::signal_mask::{self, FAULTS};
use natives::table::{Table, natives};
use natives::threads;
use vm::{Exact, KnownMethod, ObjRef, Result, Thread, string};

use crate::chaining;

/// How the library names the handler that dispatches to Java. Zero and one are `SIG_DFL` and `SIG_IGN`.
const DISPATCH: i64 = 2;
const REFUSED: i64 = -1;
const SIGNAL_COUNT: usize = 65;

/// In the order of their numbers, from 1.
const NAMES: [&str; 31] = [
    "HUP", "INT", "QUIT", "ILL", "TRAP", "ABRT", "BUS", "FPE", "KILL", "USR1", "SEGV", "USR2", "PIPE", "ALRM", "TERM",
    "STKFLT", "CHLD", "CONT", "STOP", "TSTP", "TTIN", "TTOU", "URG", "XCPU", "XFSZ", "VTALRM", "PROF", "WINCH", "IO",
    "PWR", "SYS",
];
const ALIASES: [(&str, c_int); 3] = [("IOT", libc::SIGABRT), ("CLD", libc::SIGCHLD), ("POLL", libc::SIGIO)];

const NATIVES: Table = natives! {
    "jdk/internal/misc/Signal" {
        "findSignal0" => |_: &Thread, name: ObjRef| number_of(&string::to_rust(name)).unwrap_or(-1),
        "handle0" => handle,
        "raise0" => raise,
    }
};

pub(crate) struct Signals;

impl Extension for Signals {
    fn natives(&self) -> &'static [Table] {
        &[NATIVES]
    }
}

/// The one way to wake a thread that is safe in a signal handler.
struct Semaphore(UnsafeCell<MaybeUninit<libc::sem_t>>);

// SAFETY: a semaphore is made to be shared.
unsafe impl Sync for Semaphore {}

static ARRIVED: Semaphore = Semaphore(UnsafeCell::new(MaybeUninit::uninit()));
static PENDING: [AtomicU32; SIGNAL_COUNT] = [const { AtomicU32::new(0) }; _];

pub(crate) fn name_of(signal: c_int) -> &'static str {
    NAMES.get(signal as usize - 1).unwrap_or(&"?")
}

fn number_of(name: &str) -> Option<c_int> {
    let name = name.strip_prefix("SIG").unwrap_or(name);
    NAMES.into_iter().zip(1..).chain(ALIASES).find(|known| known.0 == name).map(|known| known.1)
}

extern "C" fn count(signal: c_int) {
    PENDING[signal as usize].fetch_add(1, SeqCst);
    // SAFETY: `prepare_process` initialized the semaphore before any handler was installed.
    unsafe { libc::sem_post(ARRIVED.0.get().cast()) };
}

pub(crate) extern "C" fn disregard(signal: c_int, details: &libc::siginfo_t, context: &mut libc::ucontext_t) {
    chaining::pass_on(signal, details, context);
}

fn address_of(handler: extern "C" fn(c_int)) -> sighandler_t {
    handler as sighandler_t
}

/// Installs `handler`, if one is given, and returns the one that was installed before.
fn exchange(signal: c_int, handler: Option<sighandler_t>) -> sighandler_t {
    // SAFETY: zeroed actions are valid, and the handler is this file's or one that was installed before.
    unsafe {
        let (mut new, mut old): (libc::sigaction, libc::sigaction) = std::mem::zeroed();
        (new.sa_sigaction, new.sa_flags) = (handler.unwrap_or_default(), libc::SA_RESTART);
        let new = if handler.is_some() { &raw const new } else { std::ptr::null() };
        if libc::sigaction(signal, new, &mut old) == 0 { old.sa_sigaction } else { SIG_ERR }
    }
}

/// Sets up the process as Java programs expect it.
pub(crate) fn prepare_process() {
    // SAFETY: nothing uses the semaphore yet, and the limits are plain data.
    unsafe {
        libc::sem_init(ARRIVED.0.get().cast(), 0, 0);
        let mut files: libc::rlimit = std::mem::zeroed();
        if libc::getrlimit(libc::RLIMIT_NOFILE, &mut files) == 0 {
            files.rlim_cur = files.rlim_max;
            libc::setrlimit(libc::RLIMIT_NOFILE, &files);
        }
    }
    exchange(libc::SIGQUIT, Some(address_of(count)));
}

/// A shell that started the process with one of these ignored, as `nohup` does, meant it.
fn is_to_stay_ignored(signal: c_int) -> bool {
    matches!(signal, libc::SIGHUP | libc::SIGINT | libc::SIGTERM) && exchange(signal, None) == SIG_IGN
}

fn handle(_: &Thread, signal: i32, handler: i64) -> i64 {
    if signal == libc::SIGQUIT || FAULTS.contains(&signal) {
        return REFUSED;
    }
    if is_to_stay_ignored(signal) {
        return SIG_IGN as i64;
    }
    let handler = if handler == DISPATCH { address_of(count) } else { handler as sighandler_t };
    match exchange(signal, Some(handler)) {
        old if old == address_of(count) => DISPATCH,
        old if old == disregard as *const () as sighandler_t => SIG_DFL as i64,
        old => old as i64,
    }
}

fn raise(thread: &Thread, signal: i32) -> Result<()> {
    if is_to_stay_ignored(signal) {
        return Err(thread.throw(vm::error::ILLEGAL_ARGUMENT, "Unhandled signal"));
    }
    // SAFETY: it has no preconditions.
    unsafe { libc::raise(signal) };
    Ok(())
}

pub(crate) fn start_dispatcher(thread: &Thread) -> Result<()> {
    threads::start_service(thread, "Signal Dispatcher", dispatch)
}

fn wait_for_signal(patience: Option<Duration>) {
    let deadline = patience.map(|patience| clocks::since_epoch() + patience);
    let deadline = deadline.map(|it| libc::timespec { tv_sec: it.as_secs() as i64, tv_nsec: it.subsec_nanos().into() });
    // SAFETY: the semaphore is initialized.
    unsafe {
        match deadline {
            Some(deadline) => libc::sem_timedwait(ARRIVED.0.get().cast(), &deadline),
            None => libc::sem_wait(ARRIVED.0.get().cast()),
        };
    }
}

/// It also keeps the shared counters fresh, which saves a thread.
fn dispatch(thread: &Exact) {
    static DISPATCH_IN_JAVA: KnownMethod = KnownMethod::new("jdk/internal/misc/Signal", "dispatch", "(I)V");
    // Whatever the process was started with, one thread takes this.
    signal_mask::unblock(&[libc::SIGQUIT]);
    loop {
        let patience = tools::sample_counters(thread);
        thread.blocking_exact(|| wait_for_signal(patience));
        for (signal, pending) in (0..).zip(&PENDING) {
            for _ in 0..pending.swap(0, SeqCst) {
                let answered = match signal {
                    libc::SIGQUIT => tools::answer_quit_signal(thread),
                    _ => DISPATCH_IN_JAVA.call(thread, &[signal as u64]).map(drop),
                };
                if answered.is_err() {
                    threads::describe_pending(thread);
                }
            }
        }
    }
}
