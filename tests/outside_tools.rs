//! Others' programs that drive a JVM, change its classes or read its files. `make test-tools` runs these.

mod support;

use std::fs;
use std::process::Command;

use support::made::MadeJdk;
use support::program::java_files;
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
    let command = || {
        let mut command = made.command(tool);
        command.env("GRADLE_USER_HOME", made.scratch.path().join("gradle"));
        command
    };
    let outcome = command().args(arguments).env("JAVA_TOOL_OPTIONS", logging).run();
    if tool == "gradle" {
        assert!(command().arg("--stop").succeed().stdout.contains("1 Daemon stopped"));
    }
    assert_eq!(outcome.status, Some(0), "{outcome}");
    let vms: Vec<_> = logs.read_dir().unwrap().map(|log| fs::read_to_string(log.unwrap().path()).unwrap()).collect();
    assert!(vms.len() >= least_vms && vms.iter().all(|log| log.contains("Version: minijvm")), "{vms:?}");
    outcome.stdout
}

#[test]
fn maven_forks_its_compiler_and_its_tests() {
    let output = build("mvn", &["--offline", "--batch-mode", "-Dmaven.repo.local=/usr/share/maven-repo", "test"], 4);
    assert!(output.contains("Tests run: 2, Failures: 0, Errors: 0"), "{output}");
}

#[test]
fn ant_forks_its_compiler_and_its_tests() {
    // Debian's script asks for a security manager, which JDK 25 refuses.
    let launcher = "\"$JAVA_HOME/bin/java\" -Dant.home=/usr/share/ant -jar /usr/share/ant/lib/ant-launcher.jar";
    let output = build("sh", &["-c", launcher], 3);
    assert!(output.contains("Tests run: 2, Failures: 0, Errors: 0"), "{output}");
}

#[test]
fn gradle_builds_and_tests_with_its_daemon() {
    let output = build("gradle", &["--offline", "--daemon", "build"], 3);
    assert!(output.contains("adds PASSED") && output.contains("runsInAFork PASSED"), "{output}");
}

/// What a program of `tests/outside_tools` prints on minijvm and on `java`, each in a folder of its own. `then` runs
/// there afterwards, on `java`.
fn on_both(arguments: &[&str], then: Option<&[&str]>) -> [String; 2] {
    let jars = ["junit4", "hamcrest", "mockito-core", "byte-buddy", "byte-buddy-agent", "objenesis", "org.jacoco.core"];
    let (sources, classes) = (repository("tests/outside_tools"), tempfile::tempdir().unwrap());
    let jars = jars.map(|jar| format!("/usr/share/java/{jar}.jar")).join(":");
    let path = format!("{}:{}:{jars}:/usr/share/java/asm-all.jar", classes.path().display(), sources.display());
    let mut javac = Jdk::current().tool("javac");
    javac.args(["--release", "10", "-cp", &path, "-d"]).arg(classes.path()).args(java_files(&sources)).succeed();
    [minijvm(), Jdk::current().java()].map(|mut vm| {
        let folder = tempfile::tempdir().unwrap();
        let mut jar = Jdk::current().tool("jar");
        jar.current_dir(&folder).args(["xf", "/usr/share/java/org.jacoco.agent.jar", "jacocoagent.jar"]).succeed();
        let run = |vm: &mut Command, arguments| {
            // Debian's Byte Buddy is older than the newer JDKs.
            vm.args(["-Dnet.bytebuddy.experimental=true", "-cp", &path]).args(arguments);
            vm.current_dir(&folder).succeed().stdout
        };
        run(&mut vm, arguments) + &then.map(|then| run(&mut Jdk::current().java(), then)).unwrap_or_default()
    })
}

#[test]
fn mockito_mocks_final_classes_while_jacoco_measures_the_same_coverage() {
    let [ours, theirs] =
        on_both(&["-javaagent:jacocoagent.jar=includes=Shop*", "ShopTest"], Some(&["Coverage", "jacoco.exec"]));
    assert!(theirs.starts_with("8 tests, 0 failures") && theirs.contains("Shop[true"), "{theirs}");
    assert_eq!(ours, theirs);
}

#[test]
fn byte_buddy_advises_string_and_hash_map_while_they_are_hot() {
    assert_eq!(on_both(&["Advised"], None), ["before [11]\nadvised [22]\nreset [11]\n"; 2]);
}

#[test]
fn jpype_calls_java_and_is_called_back() {
    let made = MadeJdk::new();
    let outcome = made.command("python3").arg(repository("tests/made_jdk/callbacks.py")).run();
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
