//! The report that a crash in the VM or in a native library leaves on standard error.
//!
//! The process is lost by then, so the report does things that a signal handler otherwise must not. An alarm ends the
//! process if they hang, and a second fault ends it at once.

use std::ffi::{CStr, c_int, c_void};
use std::fmt::{Arguments, Display};
use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use natives::library::stack;
use natives::state::{Extension, host, jdk, settings};
use natives::system::print_error;
use natives::system::signal_mask::FAULTS;
use natives::table::Table;
use natives::threads;
use vm::Thread;

use crate::chaining::{self, Handler};
use crate::exit::Exit;
use crate::signals::{self, disregard};

const MAX_FRAMES: usize = 64;
const STACK_BYTES: usize = 512 << 10;
const SECONDS_TO_REPORT: u32 = 10;
/// What a function may use below the stack pointer.
const RED_ZONE_BYTES: usize = 128;

/// The handler has then run over the deepest frames, and an unwinder would follow what it left there.
static STACK_OVERFLOWED: AtomicBool = AtomicBool::new(false);

/// `-XX:ErrorFile` and `-XX:OnError`.
pub(crate) struct Wishes {
    file: Option<PathBuf>,
    commands: Vec<String>,
}

impl Wishes {
    pub fn of(options: &tools::Options) -> Wishes {
        Wishes {
            file: options.error_file.as_deref().map(tools::shell::expand_path),
            commands: options.on_error.clone(),
        }
    }
}

impl Extension for Wishes {
    fn natives(&self) -> &'static [Table] {
        &[]
    }
}

pub(crate) fn install() {
    std::panic::set_hook(Box::new(|panic| report(format_args!("internal error: {panic}"))));
    // A failed write throws instead. These two are caught and not ignored, as child processes would inherit that.
    let failed_writes = [libc::SIGPIPE, libc::SIGXFSZ].map(|signal| (signal, disregard as Handler));
    chaining::install(FAULTS.into_iter().map(|signal| (signal, on_fault as Handler)).chain(failed_writes));
}

extern "C" fn on_fault(signal: c_int, details: &libc::siginfo_t, context: &mut libc::ucontext_t) {
    // SAFETY: these are a handler's arguments.
    if unsafe { vm::compiled::redirect_trap(signal, details, context) } {
        return;
    }
    let pc = context.uc_mcontext.gregs[libc::REG_RIP as usize] as usize;
    // SAFETY: these signals come with an address.
    let address = unsafe { details.si_addr() };
    if signal == libc::SIGBUS && details.si_code == libc::BUS_ADRERR && survive_truncated_file(address as usize) {
        return;
    }
    if chaining::pass_on(signal, details, context) {
        return;
    }
    let stack_pointer = context.uc_mcontext.gregs[libc::REG_RSP as usize] as usize;
    let overflowed =
        Thread::current().is_some_and(|thread| stack_pointer <= thread.shared.os.stack.start + RED_ZONE_BYTES);
    STACK_OVERFLOWED.fetch_or(overflowed, SeqCst);
    // It is found when it is shown, which is on a larger stack.
    let place = std::fmt::from_fn(|out| out.write_str(&locate(pc)));
    report(format_args!("SIG{} at pc {pc:#x}{place}, address {address:p}", signals::name_of(signal)))
}

/// Java code has touched a mapped page that its file no longer reaches. Zeroes take the page's place, so that the access
/// can finish, and the thread throws `InternalError` soon after. A fault in a native library is a crash.
fn survive_truncated_file(address: usize) -> bool {
    const PAGE_BYTES: usize = 4096;
    let Some(thread) = Thread::current().filter(|thread| thread.is_at_work()) else { return false };
    thread.note_memory_fault();
    let page = (address & !(PAGE_BYTES - 1)) as *mut c_void;
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_FIXED;
    // SAFETY: the page that this replaces has no contents.
    unsafe { libc::mmap(page, PAGE_BYTES, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) == page }
}

/// The library and function that hold an instruction, in brackets.
fn locate(pc: usize) -> String {
    // SAFETY: `dladdr` fills in the structure with C strings or nulls.
    unsafe {
        let mut place: libc::Dl_info = std::mem::zeroed();
        if libc::dladdr(pc as *const c_void, &mut place) == 0 {
            return String::new();
        }
        let text =
            |name: *const libc::c_char| if name.is_null() { c"" } else { CStr::from_ptr(name) }.to_string_lossy();
        let place = format!("{}+{:#x} {}", text(place.dli_fname), pc - place.dli_fbase as usize, text(place.dli_sname));
        format!(" ({})", place.trim_end())
    }
}

/// JNI's `FatalError`. Agents that cannot start end so, and their message goes first to where `java` prints it.
pub(crate) fn fatal_error_in_native(message: &dyn Display) -> ! {
    let _ = writeln!(vm::vm().options.output(), "FATAL ERROR in native method: {message}");
    report(format_args!("FATAL ERROR in native method: {message}"))
}

pub(crate) fn report(cause: Arguments) -> ! {
    static REPORTING: AtomicBool = AtomicBool::new(false);
    // SAFETY: these calls have no preconditions.
    unsafe {
        libc::signal(libc::SIGALRM, libc::SIG_DFL);
        if REPORTING.swap(true, SeqCst) {
            // Another thread is reporting, or this one failed to.
            libc::sleep(1);
            libc::abort();
        }
        libc::alarm(SECONDS_TO_REPORT);
    }
    // A signal handler's stack is a few pages, and the thread's own may be what has run out.
    let stack = Box::<[u128]>::new_uninit_slice(STACK_BYTES / size_of::<u128>());
    // SAFETY: the memory is aligned, and is never freed, as the call does not return.
    unsafe { call_on_stack(&cause, write_report, stack.as_ptr_range().end.cast()) }
}

/// The frame pointer leads unwinders back to the old stack.
#[unsafe(naked)]
unsafe extern "C" fn call_on_stack(
    argument: &Arguments,
    function: extern "C" fn(&Arguments) -> !,
    top: *const u8,
) -> ! {
    std::arch::naked_asm!(
        ".cfi_startproc",
        "push rbp",
        "mov rbp, rsp",
        ".cfi_def_cfa rbp, 16",
        ".cfi_offset rbp, -16",
        "mov rsp, rdx",
        "call rsi",
        "ud2",
        ".cfi_endproc",
    )
}

extern "C" fn write_report(cause: &Arguments) -> ! {
    tools::remove_files();
    let wishes = host().extension::<Wishes>();
    let mut file = wishes.file.as_ref().map(|path| (path.display(), File::create(path)));
    // Each part goes out at once, since finding the next may fault.
    describe(cause, |text| {
        print_error(text);
        if let Some((_, Ok(file))) = &mut file {
            let _ = file.write_fmt(text);
        }
    });
    match file {
        Some((path, Ok(_))) => print_error(format_args!("This report is saved as {path}\n")),
        Some((path, Err(error))) => print_error(format_args!("This report cannot be saved as {path}: {error}\n")),
        None => {}
    }
    // SAFETY: it has no preconditions. The user's commands may take as long as they like.
    unsafe { libc::alarm(0) };
    if !wishes.commands.is_empty() {
        tools::shell::run("OnError", &wishes.commands);
    }
    host().extension::<Exit>().hooks.abort.inspect(|hook| hook());
    std::process::abort()
}

fn describe(cause: &Arguments, mut write: impl FnMut(Arguments)) {
    let flags: Vec<_> = settings().vm_arguments.iter().map(|flag| flag.to_string_lossy()).collect();
    let (version, home, flags) = (env!("CARGO_PKG_VERSION"), jdk().home.display(), flags.join(" "));
    write(format_args!("\nminijvm {version} has crashed: {cause}\nJDK: {home}\nFlags: {flags}\n"));
    if let Some(thread) = Thread::current() {
        write(format_args!("Java stack of thread \"{}\":\n", threads::name_of(thread.object())));
        for frame in thread.frames().take(MAX_FRAMES) {
            write(format_args!("\tat {}\n", stack::describe(frame)));
        }
    }
    if STACK_OVERFLOWED.load(SeqCst) {
        return write(format_args!("The native stack has overflowed: look for endless recursion, or raise -Xss.\n"));
    }
    let native_stack = std::backtrace::Backtrace::capture();
    if native_stack.status() == std::backtrace::BacktraceStatus::Captured {
        write(format_args!("Native stack:\n{native_stack}"));
    }
}
