//! Programs from Debian that drive a JVM or read its files: Maven, Ant, JPype and VisualVM. `make test-tools` runs these.

mod support;

use std::fs;
use std::process::Command;

use support::made::MadeJdk;
use support::server::Server;
use support::{Jdk, Run, minijvm, repository};

/// Builds the project, and checks that the build, its compiler and its tests all ran on minijvm.
fn build(tool: &str, arguments: &[&str], least_vms: usize) -> String {
    let made = MadeJdk::new();
    made.command("cp").arg("-r").arg(repository("tests/made_jdk/project/.")).arg(".").succeed();
    // Each VM that starts describes itself in a file.
    let logs = made.scratch.path().join("logs");
    fs::create_dir(&logs).unwrap();
    let logging = format!("-Xlog:gc+init:file={}/%p", logs.display());
    let output = made.command(tool).args(arguments).env("JAVA_TOOL_OPTIONS", logging).succeed().stdout;
    let vms: Vec<_> = logs.read_dir().unwrap().map(|log| fs::read_to_string(log.unwrap().path()).unwrap()).collect();
    assert!(vms.len() >= least_vms && vms.iter().all(|log| log.contains("Version: minijvm")), "{vms:?}");
    output
}

#[test]
fn maven_forks_its_compiler_and_its_tests() {
    let output =
        build("mvn", &["--offline", "--batch-mode", "--settings", "/etc/maven/settings-debian.xml", "test"], 4);
    assert!(output.contains("Tests run: 2, Failures: 0, Errors: 0"), "{output}");
}

#[test]
fn ant_forks_its_compiler_and_its_tests() {
    let output = build("ant", &[], 3);
    assert!(output.contains("Tests run: 2, Failures: 0, Errors: 0"), "{output}");
}

#[test]
fn jpype_calls_java_and_is_called_back() {
    let made = MadeJdk::new();
    let outcome = made.command("/usr/bin/python3").arg(repository("tests/made_jdk/callbacks.py")).run();
    let expected = "minijvm 64-Bit VM\n[fig, pear, banana] 59997\nfrom a pool\nFor input string: \"many\"\n";
    assert_eq!(outcome.difference_from(0, expected), None);
}

#[test]
fn visualvm_finds_the_same_in_our_heap_dump_as_in_hotspots() {
    const LIBRARY: &str = "/usr/share/visualvm/visualvm/modules/org-graalvm-visualvm-lib-jfluid-heap.jar";
    let read = |vm: Command, options: &[&str]| {
        let server = Server::start(vm, &[options, &["-Dgiven=yes"]].concat());
        assert!(server.jcmd("GC.heap_dump heap.hprof").contains("created"));
        let mut reader = Jdk::current().java();
        reader.args(["-cp", LIBRARY]).arg(repository("tests/operating/ReadDump.java")).arg(server.file("heap.hprof"));
        reader.succeed().stdout
    };
    let theirs = read(Jdk::current().java(), &["-Xshare:off"]);
    assert!(theirs.contains("321 orders") && theirs.contains("a local of Server.main"), "{theirs}");
    assert_eq!(read(minijvm(), &[]), theirs);
    assert_eq!(read(minijvm(), &["-Xcomp", "-XX:CompileOnly=Server::*"]), theirs);
}
