//! Sharing the signals that the VM needs with C code that handles them too.
//!
//! A signal that the VM has no use for goes to the handler that was installed before ours. With the JDK's `libjsig`
//! preloaded, it also goes to one that is installed later: `libjsig` keeps that, and leaves ours in place.

use std::ffi::{CStr, c_int, c_void};
use std::mem::{transmute, zeroed};
use std::sync::OnceLock;

use libc::{SIG_DFL, SIG_IGN, sigaction, siginfo_t, ucontext_t};

pub(crate) type Handler = extern "C" fn(c_int, &siginfo_t, &mut ucontext_t);

struct Chain {
    /// Each signal, and its earlier action, which one that asks for it resets. They are never freed.
    earlier: Vec<(c_int, *mut sigaction)>,
    ask_libjsig: Option<extern "C" fn(c_int) -> *mut sigaction>,
    /// The handlers of Rust's runtime, which would end the process with no report.
    own: Vec<usize>,
}

// SAFETY: only a handler that resets itself writes to an action, as it would to the kernel's.
unsafe impl Send for Chain {}
// SAFETY: as above.
unsafe impl Sync for Chain {}

static CHAIN: OnceLock<Chain> = OnceLock::new();

fn function_of_libjsig(name: &CStr) -> *mut c_void {
    // SAFETY: the name is a C string.
    unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) }
}

fn file_of(address: usize) -> *mut c_void {
    // SAFETY: `dladdr` only fills in the structure.
    unsafe {
        let mut place: libc::Dl_info = zeroed();
        libc::dladdr(address as *const c_void, &mut place);
        place.dli_fbase
    }
}

/// A process gets one call.
pub(crate) fn install(handlers: impl Iterator<Item = (c_int, Handler)>) {
    // SAFETY: these are the types of `libjsig`'s functions. A zeroed action is valid, and each handler has the type that
    // `SA_SIGINFO` asks for.
    unsafe {
        let tell = |name| transmute::<*mut c_void, Option<extern "C" fn()>>(function_of_libjsig(name)).map(|it| it());
        tell(c"JVM_begin_signal_setting");
        let exchange = |(signal, handler): (c_int, Handler)| {
            let (mut action, earlier): (sigaction, _) = (zeroed(), Box::into_raw(Box::new(zeroed())));
            action.sa_sigaction = handler as usize;
            action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_RESTART;
            sigaction(signal, &action, earlier);
            (signal, earlier)
        };
        let earlier: Vec<_> = handlers.map(exchange).collect();
        tell(c"JVM_end_signal_setting");
        let is_own = |&handler: &usize| handler > SIG_IGN && file_of(handler) == file_of(file_of as *const () as usize);
        let own = earlier.iter().map(|&(_, action)| (*action).sa_sigaction).filter(is_own).collect();
        let ask_libjsig = transmute::<*mut c_void, Option<_>>(function_of_libjsig(c"JVM_get_signal_action"));
        CHAIN.get_or_init(|| Chain { earlier, ask_libjsig, own });
    }
}

/// Delivers the signal as the kernel would have, had the VM not been there. False if nothing wants it.
pub(crate) fn pass_on(signal: c_int, details: &siginfo_t, context: &mut ucontext_t) -> bool {
    let Some(chain) = CHAIN.get() else { return false };
    let later = chain.ask_libjsig.map(|ask| ask(signal)).filter(|action| !action.is_null());
    let Some(kept) = later.or(chain.earlier.iter().find(|it| it.0 == signal).map(|it| it.1)) else { return false };
    // SAFETY: an action stays in place. Anything in it but the two constants is a handler, and one that takes only the
    // number ignores the rest.
    unsafe {
        let mut action = kept.read();
        match action.sa_sigaction {
            SIG_DFL => return false,
            // A fault that is ignored happens again, for ever.
            SIG_IGN => return details.si_code <= 0,
            handler if chain.own.contains(&handler) => return false,
            _ => {}
        }
        if action.sa_flags & libc::SA_RESETHAND != 0 {
            (*kept).sa_sigaction = SIG_DFL;
        }
        if action.sa_flags & libc::SA_NODEFER == 0 {
            libc::sigaddset(&mut action.sa_mask, signal);
        }
        // The kernel restores the mask when our own handler returns.
        libc::pthread_sigmask(libc::SIG_SETMASK, &action.sa_mask, std::ptr::null_mut());
        transmute::<usize, Handler>(action.sa_sigaction)(signal, details, context);
    }
    true
}
