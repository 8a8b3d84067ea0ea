//! The listener that `jcmd`, `jstack`, `jmap`, `jinfo` and the attach API connect to.
//!
//! 1. A tool makes the file `.attach_pidN` and sends SIGQUIT.
//! 2. The VM finds that file, and so opens the socket `/tmp/.java_pidN` in place of printing a thread dump.
//! 3. For each request the tool connects and sends five strings, each ended by a zero: the protocol's version, an
//!    operation and three arguments. The answer is a line with a status, and then text until the connection closes.
//!
//! Only the VM's own user and root may do so: the socket's mode keeps others out, and each peer is checked as well.

use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use natives::state::{Extension, host};
use natives::system::print_error;
use natives::table::Table;
use natives::threads;
use parking_lot::Mutex;
use vm::{Class, Exact, Result, Thread, Thrown, error};

use crate::flags::{self, Origin};
use crate::management::thread_dump;
use crate::{commands, files, heap_dump};

const VERSION: &[u8] = b"1";
const FAILED: i32 = -1;
const BAD_VERSION: i32 = 101;
const MAX_REQUEST_BYTES: u64 = 1 << 20;
/// A tool that stalls for this long is dropped, so that the next can be served.
const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Default)]
pub(crate) struct Attach {
    listener: Mutex<Option<Arc<UnixListener>>>,
}

impl Extension for Attach {
    fn natives(&self) -> &'static [Table] {
        &[]
    }
}

fn listener() -> &'static Mutex<Option<Arc<UnixListener>>> {
    &host().extension::<Attach>().listener
}

fn socket_path() -> PathBuf {
    Path::new(files::FOLDER).join(format!(".java_pid{}", std::process::id()))
}

fn is_trusted(user: libc::uid_t) -> bool {
    user == 0 || user == files::own_user()
}

/// Whether a tool is waiting for the socket. It may be so again if the socket has been tidied away.
pub(crate) fn is_requested() -> bool {
    let name = format!(".attach_pid{}", std::process::id());
    let is_marked =
        |folder: &str| fs::symlink_metadata(Path::new(folder).join(&name)).is_ok_and(|it| is_trusted(it.uid()));
    let is_listening = listener().lock().is_some() && socket_path().exists();
    !flags::options().disable_attach && !is_listening && [".", files::FOLDER].into_iter().any(is_marked)
}

/// Opens the socket, and starts a thread to serve it.
pub(crate) fn listen(thread: &Thread) -> Result<()> {
    let bind = |path: &Path| {
        let socket = UnixListener::bind(path)?;
        fs::set_permissions(path, Permissions::from_mode(0o600))?;
        // A folder with the set-group bit would give it another group, which tools refuse.
        // SAFETY: it only returns a number.
        std::os::unix::fs::lchown(path, None, Some(unsafe { libc::getegid() })).map(|()| socket)
    };
    let socket = match files::publish(&socket_path(), bind) {
        Ok(socket) => socket,
        Err(error) => {
            print_error(format_args!("minijvm warning: tools cannot attach: {}: {error}\n", socket_path().display()));
            return Ok(());
        }
    };
    if let Some(old) = listener().lock().replace(Arc::new(socket)) {
        // SAFETY: the socket is open. This ends the wait of the thread that served it.
        unsafe { libc::shutdown(old.as_raw_fd(), libc::SHUT_RDWR) };
    }
    // With no thread to serve it, the socket would keep tools waiting.
    threads::start_service(thread, "Attach Listener", serve).inspect_err(|_| {
        listener().lock().take();
        let _ = fs::remove_file(socket_path());
    })
}

fn serve(thread: &Exact) {
    let Some(socket) = listener().lock().clone() else { return };
    while listener().lock().as_ref().is_some_and(|current| Arc::ptr_eq(current, &socket)) {
        let Ok((mut stream, request)) = thread.blocking_exact(|| receive(&socket)) else { continue };
        let (status, text) = match request.each_ref().map(|part| OsStr::from_bytes(part)) {
            [version, ..] if version.as_bytes() != VERSION => (BAD_VERSION, String::new()),
            [_, operation, arguments @ ..] => match thread.locals.scope(|| perform(thread, operation, arguments)) {
                Ok(Ok(text)) => (0, text),
                Ok(Err(problem)) => (FAILED, problem + "\n"),
                Err(Thrown) => (FAILED, describe_pending(thread)),
            },
        };
        let _ = thread.blocking_exact(|| stream.write_all(format!("{status}\n{text}").as_bytes()));
    }
}

/// Waits for the next request.
fn receive(socket: &UnixListener) -> io::Result<(UnixStream, [Vec<u8>; 5])> {
    // Accepting fails for as long as the process has no file descriptor to spare.
    let (stream, _) = socket.accept().inspect_err(|_| std::thread::sleep(Duration::from_millis(100)))?;
    if !is_trusted(user_of(&stream)?) {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    stream.set_read_timeout(Some(PATIENCE))?;
    stream.set_write_timeout(Some(PATIENCE))?;
    let (mut reader, mut request) = (BufReader::new((&stream).take(MAX_REQUEST_BYTES)), <[Vec<u8>; 5]>::default());
    for index in 0..request.len() {
        reader.read_until(0, &mut request[index])?;
        request[index].pop().filter(|&last| last == 0).ok_or(io::ErrorKind::UnexpectedEof)?;
        if request[0] != VERSION {
            break;
        }
    }
    Ok((stream, request))
}

fn user_of(peer: &UnixStream) -> io::Result<libc::uid_t> {
    let (mut credentials, mut length) = (libc::ucred { pid: 0, uid: !0, gid: !0 }, size_of::<libc::ucred>() as u32);
    let place = (&raw mut credentials).cast();
    // SAFETY: the call writes at most `length` bytes there.
    match unsafe { libc::getsockopt(peer.as_raw_fd(), libc::SOL_SOCKET, libc::SO_PEERCRED, place, &mut length) } {
        0 => Ok(credentials.uid),
        _ => Err(io::Error::last_os_error()),
    }
}

/// The operation's text, or why it failed.
fn perform(thread: &Thread, operation: &OsStr, arguments: [&OsStr; 3]) -> Result<std::result::Result<String, String>> {
    let [first, second, third] = arguments.map(OsStr::to_string_lossy);
    Ok(match &*operation.to_string_lossy() {
        // As in HotSpot, a command that throws has still been delivered.
        "jcmd" => Ok(commands::execute(thread, &first).unwrap_or_else(|_| describe_pending(thread))),
        "properties" => Ok(commands::properties(thread, &commands::SYSTEM_PROPERTIES)?),
        "agentProperties" => Ok(commands::properties(thread, &commands::AGENT_PROPERTIES)?),
        "threaddump" => Ok(thread_dump::text(thread, first.contains('l'))),
        "inspectheap" if second.is_empty() => Ok(commands::class_histogram()),
        "inspectheap" => match fs::write(arguments[1], commands::class_histogram()) {
            Ok(()) => Ok(format!("Heap inspection file created: {second}\n")),
            Err(error) => Err(format!("Failed to create {second}: {error}")),
        },
        "dumpheap" => match if third.is_empty() { Ok(0) } else { third.parse() } {
            Ok(level) => Ok(heap_dump::write_and_describe(thread, arguments[0].as_ref(), second != "-all", level)),
            Err(_) => Err(format!("Invalid compress level: [{third}]")),
        },
        "printflag" => Ok(flags::find(&first).map_or(format!("no such flag '{first}'\n"), |flag| format!("{flag}\n"))),
        "setflag" => flags::set(&first, &second, Origin::Attach).map(|()| String::new()),
        "load" => commands::load_agent(thread, arguments[0], second == "true", arguments[2]),
        other => Err(format!("Operation {other} not recognized!")),
    })
}

fn describe_pending(thread: &Thread) -> String {
    let Some(thrown) = thread.take_exception() else { return String::new() };
    let message = error::message_of(thrown).map(|message| format!(": {message}")).unwrap_or_default();
    format!("{}{message}\n", Class::of(thrown))
}
