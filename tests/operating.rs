//! What operators use: the JDK's own tools against a busy server, and the flags that act when things go wrong.

mod support;

use std::fs::{self, Permissions};
use std::io::{ErrorKind, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::Command;
use std::thread;
use std::time::Duration;

use support::server::{Server, confine_to_loopback};
use support::{Jdk, Run, compile, minijvm, repository};

fn assert_has(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "no {part:?} in:\n{text}"));
}

fn await_that(what: &str, mut holds: impl FnMut() -> bool) {
    assert!((0..3000).any(|_| holds() || (thread::sleep(Duration::from_millis(20)), false).1), "never: {what}");
}

fn assert_is_dump(bytes: &[u8]) {
    assert!(bytes.starts_with(b"JAVA PROFILE 1.0.2\0") && bytes.ends_with(&[0x2C, 0, 0, 0, 0, 0, 0, 0, 0]));
    assert!(bytes.windows(12).any(|text| text == b"customer 320"));
}

fn unpacked(file: &Path) -> Vec<u8> {
    let output = Command::new("gzip").arg("-dc").arg(file).output().unwrap();
    assert!(output.status.success());
    output.stdout
}

/// Speaks the attach protocol, which is quicker than starting a tool.
fn request(socket: &Path, words: [&str; 5]) -> std::io::Result<String> {
    let (mut stream, mut answer) = (UnixStream::connect(socket)?, String::new());
    stream.write_all((words.join("\0") + "\0").as_bytes())?;
    stream.read_to_string(&mut answer).map(|_| answer)
}

fn command(server: &Server, line: &str) -> String {
    request(&server.socket(), ["1", "jcmd", line, "", ""]).unwrap().strip_prefix("0\n").unwrap().into()
}

fn figure_after(text: &str, label: &str) -> usize {
    let rest = text.split_once(label).unwrap_or_else(|| panic!("no {label} in {text}")).1.trim_start();
    rest.split(|letter: char| !letter.is_ascii_digit()).next().unwrap().parse().unwrap()
}

#[test]
fn the_tools_that_attach_work_and_leave_nothing_behind() {
    let mut server = Server::start(minijvm(), &["-Xmx64m", "-Dgiven=yes"]);
    let threads = server.tool("jstack", &["-l", "PID"]);
    assert_has(&threads, &["\"client\" #", "at Server.main(Server.java:", "ReentrantLock$NonfairSync)"]);
    let line = threads.lines().find(|line| line.starts_with("\"client\"")).unwrap();
    let nid = line.split_once(" nid=").unwrap().1.split(' ').next().unwrap();
    let nid = nid.strip_prefix("0x").map_or(nid.parse(), |digits| u32::from_str_radix(digits, 16)).unwrap();
    assert_eq!(fs::read_to_string(format!("/proc/{}/task/{nid}/comm", server.id)).unwrap(), "client\n");
    assert!(figure_after(threads.split_once("\"main\"").unwrap().1, "cpu=") > 0, "{threads}");

    let histogram = server.tool("jmap", &["-histo:live", "PID"]);
    let orders = histogram.lines().find(|line| line.ends_with(" Server$Order")).unwrap();
    assert_eq!(orders.split_whitespace().nth(1), Some("321"));
    assert_has(&server.tool("jmap", &["-dump:live,file=a b.hprof", "PID"]), &["Heap dump file created"]);
    assert_is_dump(&fs::read(server.file("a b.hprof")).unwrap());

    assert_has(&server.tool("jinfo", &["PID"]), &["given=yes", "-XX:MaxHeapSize=67108864", "Server an argument"]);
    assert_eq!(server.tool("jinfo", &["-flag", "+PrintClassHistogram", "PID"]), "");
    assert_eq!(server.tool("jinfo", &["-flag", "PrintClassHistogram", "PID"]), "-XX:+PrintClassHistogram\n");
    assert_has(&server.tool("jinfo", &["-flag", "MaxHeapSize=1", "PID"]), &["flag 'MaxHeapSize' cannot be changed"]);

    // A tidy-up of /tmp does not shut tools out for good.
    fs::remove_file(server.socket()).unwrap();
    assert_has(&server.jcmd("GC.heap_info"), &["garbage-first heap   total", "region size 1024K"]);
    assert_eq!(server.ask("quiet"), "");
    server.signal(libc::SIGQUIT);
    assert_has(&server.read_through(" Server$Local\n"), &["Full thread dump"]);

    await_that("there are counters", || server.counters().is_some());
    assert_eq!(server.finish().0, 0);
    assert!(!server.socket().exists() && server.counters().is_none());
}

#[test]
fn commands_read_their_arguments_and_change_the_logs() {
    let mut server = Server::start(minijvm(), &["-XX:+StartAttachListener", "-XX:+DisableExplicitGC", "-Xbatch"]);
    let refusal = |line| command(&server, line).strip_prefix("java.lang.IllegalArgumentException: ").map(String::from);
    assert_eq!(refusal("GC.walk").unwrap(), "Unknown diagnostic command\n");
    assert_eq!(refusal("GC.heap_dump").unwrap(), "The argument 'filename' is mandatory.\n");
    assert_eq!(refusal("GC.heap_dump -overwrite a").unwrap(), "Unknown argument '-overwrite' in diagnostic command.\n");
    assert_has(&refusal("VM.log what=gc=loud").unwrap(), &["loud"]);
    assert_has(&refusal("VM.log output=no/such/folder what=gc").unwrap(), &["cannot write the log"]);
    assert_eq!(
        request(&server.socket(), ["1", "juggle", "", "", ""]).unwrap(),
        "-1\nOperation juggle not recognized!\n"
    );
    assert_has(&command(&server, "help GC.heap_dump"), &["filename : ", "-gz : [optional]"]);
    assert_has(&command(&server, "VM.classloader_stats"), &["<boot class loader>", "ClassLoaders$AppClassLoader"]);
    assert_eq!(command(&server, "GC.finalizer_info"), "No instances waiting for finalization found\n");

    assert_has(&command(&server, "GC.heap_dump -gz=1 'd %p.gz'"), &["Heap dump file created"]);
    let dump = server.file(&format!("d {}.gz", server.id));
    assert_has(&command(&server, "GC.heap_dump 'd %p.gz'"), &["Unable to create", "File exists"]);
    assert_is_dump(&unpacked(&dump));

    assert_has(&command(&server, "Compiler.codecache cache.json"), &["scopes"]);
    let report: serde_json::Value = serde_json::from_slice(&fs::read(server.file("cache.json")).unwrap()).unwrap();
    assert!(!report["methods"].as_array().unwrap().is_empty());

    for line in ["VM.log output=gc.log what=gc decorators=tags", "GC.run", "VM.log output=#2 what=safepoint", "GC.run"]
    {
        assert_eq!(command(&server, line), "");
    }
    assert_has(&command(&server, "VM.log list"), &["#0: stdout all=off", "#2: gc.log gc=info,safepoint=info"]);
    assert_eq!(command(&server, "VM.log disable") + &command(&server, "GC.run"), "");
    let log = fs::read_to_string(server.file("gc.log")).unwrap();
    assert!(log.matches("Pause Full").count() == 2 && log.contains("[gc] GC(") && log.contains("Safepoint"), "{log}");
    assert_eq!(server.ask("quiet"), "");
}

#[test]
fn jps_and_jstat_read_the_counters() {
    let mut server = Server::start(minijvm(), &["-Xmx64m", "-Xmn4m", "-XX:+StartAttachListener"]);
    await_that("there are counters", || server.counters().is_some());
    let listed = format!("{} Server an argument -Xmx64m -Xmn4m -XX:+StartAttachListener\n", server.id);
    assert_has(&server.tool("jps", &["-mv"]), &[&listed]);
    let column = |option: &str, name: &str| {
        let table = server.tool("jstat", &[option, "PID"]);
        let [names, values] =
            [0, 1].map(|line| table.lines().nth(line).unwrap().split_whitespace().collect::<Vec<_>>());
        let place = names.iter().position(|&it| it == name).unwrap_or_else(|| panic!("no {name} in {table}"));
        values[place].parse::<f64>().unwrap()
    };
    assert!(column("-class", "Loaded") > 400.0);
    assert_eq!(column("-gccapacity", "OGCMX"), 65536.0);
    assert_eq!(command(&server, "GC.run") + &command(&server, "GC.run"), "");
    await_that("two full collections are counted", || column("-gcutil", "FGC") == 2.0);
    assert!(column("-gc", "OU") > 2400.0);
    server.send("halt");
    assert_eq!(server.finish().0, 4);
    assert!(!server.socket().exists() && server.counters().is_none());
}

#[test]
fn attaching_and_the_counters_can_be_turned_off() {
    let mut closed = Server::start(minijvm(), &["-XX:+DisableAttachMechanism", "-XX:+StartAttachListener"]);
    let hidden = Server::start(minijvm(), &["-XX:-UsePerfData"]);
    await_that("there are counters", || closed.counters().is_some());
    assert_has(&closed.jcmd("VM.version"), &["does not support the attach mechanism"]);
    fs::write(closed.file(&format!(".attach_pid{}", closed.id)), "").unwrap();
    closed.signal(libc::SIGQUIT);
    assert_has(&closed.read_through("RUNNABLE\n"), &["Full thread dump"]);
    assert!(!closed.socket().exists());
    await_that("it has lived a second", || figure_after(&hidden.jcmd("VM.uptime"), "") >= 1);
    assert_eq!(hidden.counters(), None);
}

#[test]
fn another_user_cannot_attach() {
    const NOBODY: u32 = 65534;
    // SAFETY: it only returns a number.
    if unsafe { libc::geteuid() } != 0 {
        return eprintln!("not run: only root can act as another user");
    }
    let mut server = Server::start(minijvm(), &[]);
    let marker = server.file(&format!(".attach_pid{}", server.id));
    fs::write(&marker, "").and_then(|()| std::os::unix::fs::chown(&marker, Some(NOBODY), None)).unwrap();
    server.signal(libc::SIGQUIT);
    assert_has(&server.read_through("RUNNABLE\n"), &["Full thread dump"]);
    assert!(!server.socket().exists());
    fs::remove_file(marker).unwrap();
    assert_has(&server.jcmd("VM.version"), &["minijvm"]);

    let as_nobody = || {
        let socket = server.socket();
        let attempt = move || {
            // SAFETY: unlike the C library's function, the system call changes only this thread.
            assert_eq!(unsafe { libc::syscall(libc::SYS_setresuid, -1, NOBODY, -1) }, 0);
            request(&socket, ["1", "jcmd", "VM.version", "", ""])
        };
        thread::spawn(attempt).join().unwrap()
    };
    assert_eq!(as_nobody().unwrap_err().kind(), ErrorKind::PermissionDenied);
    fs::set_permissions(server.socket(), Permissions::from_mode(0o666)).unwrap();
    assert_eq!(as_nobody().unwrap_or_default(), "");
    assert_has(&command(&server, "VM.version"), &["minijvm"]);
}

#[test]
fn the_first_out_of_memory_error_dumps_the_heap_and_runs_the_commands() {
    let commands = "-XX:OnOutOfMemoryError=echo first %p; ls";
    let mut server = Server::start(minijvm(), &["-Xmx16m", "-XX:HeapDumpPath=.", commands, "-XX:+StartAttachListener"]);
    assert_eq!(command(&server, "VM.set_flag HeapDumpOnOutOfMemoryError true"), "");
    let (said, id) = (server.ask("exhaust"), server.id.clone());
    let dumping = format!("java.lang.OutOfMemoryError: Java heap space\nDumping heap to ./java_pid{id}.hprof ...\n");
    assert_has(
        &said,
        &[&dumping, "Heap dump file created", &format!("\nfirst {id}\n"), &format!("\njava_pid{id}.hprof\n")],
    );
    let dump = fs::read(server.file(&format!("java_pid{id}.hprof"))).unwrap();
    assert_is_dump(&dump);
    assert!(dump.len() > 10 << 20);
    assert_eq!(server.ask("exhaust"), "");
}

#[test]
fn a_dump_that_finds_no_room_is_removed_and_the_program_goes_on() {
    let mut limited = Jdk::current().command("sh");
    limited.args(["-c", "ulimit -f 1000 && exec \"$@\"", "sh"]).arg(support::executable());
    let mut server = Server::start(limited, &["-Xmx16m", "-XX:+HeapDumpOnOutOfMemoryError", "-XX:HeapDumpPath=full"]);
    assert_has(&server.ask("exhaust"), &["Unable to write full: File too large"]);
    assert!(!server.file("full").exists());
    assert_eq!(server.finish(), (0, String::new()));
}

#[test]
fn a_crash_is_saved_and_runs_the_commands_and_an_exit_is_clean() {
    let options = ["-Xmx16m", "-XX:+StartAttachListener", "-XX:ErrorFile=error %p.log", "-XX:OnError=cat error*"];
    for (flag, status) in [("-XX:+CrashOnOutOfMemoryError", 128 + libc::SIGABRT), ("-XX:+ExitOnOutOfMemoryError", 3)] {
        let mut vm = minijvm();
        vm.stderr(std::process::Stdio::null());
        let mut server = Server::start(vm, &[&options[..], &[flag]].concat());
        server.send("exhaust");
        let (ended, said) = server.finish();
        assert_eq!((ended, server.socket().exists(), server.counters()), (status, false, None), "{said}");
        assert_eq!(server.file(&format!("error {}.log", server.id)).exists(), status != 3);
        if status != 3 {
            assert_has(&said, &["Aborting due to java.lang.OutOfMemoryError", "OutOfMemory encountered", flag]);
        }
    }
}

#[test]
fn the_heap_is_touched_in_advance_and_keeps_its_free_ratios() {
    let resident = |options: &[&str]| {
        let server = Server::start(minijvm(), options);
        figure_after(&fs::read_to_string(format!("/proc/{}/status", server.id)).unwrap(), "RssAnon:") >> 10
    };
    assert!(resident(&["-Xms200m"]) < 100 && resident(&["-Xms200m", "-XX:+AlwaysPreTouch"]) >= 200);

    let server = Server::start(minijvm(), &["-XX:+StartAttachListener", "-XX:MinHeapFreeRatio=95", "-Xmx1g"]);
    let total_after = |lines: &[&str]| {
        lines.iter().chain(&["GC.run"]).for_each(|line| assert_eq!(command(&server, line), ""));
        figure_after(&command(&server, "GC.heap_info"), "total") >> 10
    };
    let roomy = total_after(&[]);
    let usual = total_after(&["VM.set_flag MinHeapFreeRatio 0"]);
    let tight = total_after(&["VM.set_flag MaxHeapFreeRatio 10"]);
    assert!(roomy >= 60 && roomy > usual && usual > tight, "{roomy} {usual} {tight}");
    assert_has(&minijvm().args(["-XX:MinHeapFreeRatio=101", "-version"]).run().stderr, &["from 0 to 100"]);
}

#[test]
fn the_management_agent_starts_with_the_vm() {
    let classes = compile(&[repository("tests/operating/Managed.java")]);
    let run = |settings: &[&str]| {
        let settings = settings.iter().map(|setting| format!("-Dcom.sun.management.jmxremote.{setting}"));
        let mut vm = minijvm();
        confine_to_loopback(vm.args(settings).arg("-Djava.rmi.server.hostname=127.0.0.1"));
        vm.arg("-cp").arg(&classes).arg("Managed").run()
    };
    let served = run(&["port=9010", "ssl=false", "authenticate=false"]);
    assert_eq!(served.difference_from(0, "minijvm 64-Bit VM true\n"), None);
    let refused = run(&["port=many"]);
    assert!(refused.status == Some(1) && refused.stderr.contains("port number"), "{refused}");
}
