//! A busy Java program for tools to look into: `tests/operating/Server.java`.

use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use super::{Jdk, Run, compile, repository};

/// It runs in a folder of its own, and is killed if the test ends first.
pub struct Server {
    child: Child,
    output: BufReader<ChildStdout>,
    pub folder: tempfile::TempDir,
    pub id: String,
}

impl Server {
    /// Returns once it serves.
    pub fn start(mut vm: Command, options: &[&str]) -> Server {
        let (classes, folder) = (compile(&[repository("tests/operating/Server.java")]), tempfile::tempdir().unwrap());
        vm.args(options).arg("-cp").arg(classes).args(["Server", "an argument"]).current_dir(&folder);
        let mut child = vm.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (output, id) = (BufReader::new(child.stdout.take().unwrap()), child.id().to_string());
        let mut server = Server { child, output, folder, id };
        server.read_through("ready\n");
        server
    }

    pub fn read_through(&mut self, ending: &str) -> String {
        let mut text = String::new();
        while !text.ends_with(ending) {
            assert!(self.output.read_line(&mut text).unwrap() > 0, "no {ending:?} in:\n{text}");
        }
        text
    }

    pub fn send(&mut self, line: &str) {
        writeln!(self.child.stdin.as_ref().unwrap(), "{line}").unwrap();
    }

    /// Has it obey a line, and gives what it has printed since the last.
    pub fn ask(&mut self, line: &str) -> String {
        self.send(line);
        self.read_through("ready\n").trim_end_matches("ready\n").into()
    }

    pub fn signal(&self, signal: i32) {
        // SAFETY: it has no preconditions, and the child has not been waited for.
        assert_eq!(unsafe { libc::kill(self.child.id() as i32, signal) }, 0);
    }

    /// Closes its input, and gives its exit status as a shell would, with the rest of its output.
    pub fn finish(&mut self) -> (i32, String) {
        let (status, mut rest) = (self.child.wait().unwrap(), String::new());
        self.output.read_to_string(&mut rest).unwrap();
        (status.code().or(status.signal().map(|signal| 128 + signal)).unwrap(), rest)
    }

    /// What one of the real JDK's tools prints. `PID` among the words stands for this process.
    pub fn tool(&self, name: &str, words: &[&str]) -> String {
        let words = words.iter().map(|&word| if word == "PID" { &self.id } else { word });
        let outcome = Jdk::current().tool(name).args(words).current_dir(&self.folder).run();
        outcome.stdout + &outcome.stderr
    }

    pub fn jcmd(&self, line: &str) -> String {
        let text = self.tool("jcmd", &["PID", line]);
        text.strip_prefix(&format!("{}:\n", self.id)).unwrap_or(&text).into()
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn socket(&self) -> PathBuf {
        format!("/tmp/.java_pid{}", self.id).into()
    }

    /// Its file of counters, if it has one.
    pub fn counters(&self) -> Option<PathBuf> {
        let user = Command::new("id").arg("-un").succeed().stdout;
        Some(Path::new(&format!("/tmp/hsperfdata_{}", user.trim())).join(&self.id)).filter(|file| file.exists())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            self.signal(libc::SIGTERM);
            let _ = self.child.wait();
        }
    }
}

/// Gives the command a network of its own that has only loopback. The JDK's management agent listens on every interface.
pub fn confine_to_loopback(command: &mut Command) -> &mut Command {
    // SAFETY: the closure makes only system calls, and a zeroed request is valid.
    unsafe {
        command.pre_exec(|| {
            let mut request: libc::ifreq = std::mem::zeroed();
            (request.ifr_name[0], request.ifr_name[1]) = (b'l' as _, b'o' as _);
            request.ifr_ifru.ifru_flags = libc::IFF_UP as i16;
            let user = if libc::geteuid() == 0 { 0 } else { libc::CLONE_NEWUSER };
            let socket = || libc::socket(libc::AF_INET, libc::SOCK_DGRAM | libc::SOCK_CLOEXEC, 0);
            let is_done = libc::unshare(libc::CLONE_NEWNET | user) == 0
                && libc::ioctl(socket(), libc::SIOCSIFFLAGS, &request) == 0;
            if is_done { Ok(()) } else { Err(std::io::Error::last_os_error()) }
        })
    }
}
