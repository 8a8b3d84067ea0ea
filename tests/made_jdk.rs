//! `--make-jdk`: the folder, its tools, and its `libjvm.so`.

mod support;

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use support::made::{MadeJdk, install};
use support::server::Server;
use support::{Jdk, Run, compile, minijvm, repository};

fn names_in(folder: &Path) -> Vec<String> {
    let mut names: Vec<_> =
        folder.read_dir().unwrap().map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

fn assert_refused(command: &mut Command, part: &str) {
    let outcome = command.run();
    assert!(outcome.status == Some(1) && outcome.stderr.contains(part), "no {part:?} in {outcome}");
}

const WHERE: &str = r#"public class Where {
    public static void main(String[] args) throws Exception {
        String home = System.getProperty("java.home");
        System.out.println(System.getProperty("java.vm.name") + " in " + home + " " + java.time.ZoneId.of("Asia/Tokyo"));
        if (args.length > 0) new ProcessBuilder(home + "/bin/java", "Where").inheritIO().start().waitFor();
    }
}"#;

#[test]
fn its_tools_and_their_children_run_on_minijvm() {
    let (made, real) = (MadeJdk::new(), &Jdk::current().home);
    assert_eq!(names_in(&made.home.join("bin")), names_in(&real.join("bin")));
    for file in ["release", "include/jni.h", "conf/security/java.security", "lib/modules", "lib/jrt-fs.jar"] {
        assert_eq!(made.home.join(file).canonicalize().unwrap(), real.join(file).canonicalize().unwrap());
    }
    let libraries = Command::new("find").arg("-L").arg(&made.home).args(["-name", "libjvm.so"]).run().stdout;
    assert_eq!(libraries, format!("{}/lib/server/libjvm.so\n", made.home.display()));

    made.write("Where.java", WHERE);
    made.write("options", "Where.java");
    let mut javac = made.tool("javac");
    javac.env("JDK_JAVA_OPTIONS", "-only-for-java").args(["@options", "-J-XshowSettings:properties"]);
    assert!(javac.succeed().stderr.contains("java.vm.name = minijvm"));
    let line = format!("minijvm 64-Bit VM in {} Asia/Tokyo\n", made.home.display());
    assert_eq!(made.tool("java").args(["Where", "again"]).succeed().stdout, line.repeat(2));
    assert_eq!(made.command(support::executable()).arg("Where").succeed().stdout, line);

    // A link of any name leads to the tool, as with `update-alternatives`.
    symlink(made.home.join("bin/jar"), made.scratch.path().join("pack")).unwrap();
    made.command("./pack").args(["cf", "where.jar", "Where.class"]).succeed();
    fs::remove_file(made.scratch.path().join("Where.class")).unwrap();
    assert!(made.tool("javap").args(["-cp", "*", "Where"]).succeed().stdout.contains("public class Where"));
    assert!(made.tool("javap").env("CLASSPATH", "*").arg("Where").succeed().stdout.contains("public class Where"));
    assert_refused(made.tool("jar").args(["-J", "-Xmx1g"]), "-J must not be followed by a space");
    assert_refused(made.tool("java").arg("--java-home").arg(real).arg("-version"), "decides its own JDK");
}

#[test]
fn every_tool_has_its_main_class() {
    let made = MadeJdk::new();
    for tool in names_in(&made.home.join("bin")).iter().filter(|&tool| tool != "java") {
        made.tool(tool).args(["-J--dry-run", "-J-Xint"]).succeed();
    }
}

#[test]
fn its_own_monitoring_tools_look_into_minijvm() {
    let made = MadeJdk::new();
    let server = Server::start(made.tool("java"), &["-Djdk.module.boot.usePerfData=true"]);
    assert!(made.tool("jcmd").args([&server.id, "VM.version"]).succeed().stdout.contains("minijvm version"));
    while server.counters().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    let counters = made.tool("jcmd").args([&server.id, "PerfCounter.print"]).succeed().stdout;
    assert!(
        counters.contains("sun.rt.javaCommand=\"Server an argument\"")
            && counters.contains("jdk.module.boot.totalTime=")
    );
}

#[test]
fn it_is_refreshed_in_place_and_destroys_nothing_else() {
    let made = MadeJdk::new();
    let (scratch, before) = (made.scratch.path(), names_in(&made.home.join("lib")));
    fs::remove_file(made.home.join("lib/tzdb.dat")).unwrap();
    assert_eq!(made.tool("java").args(["--make-jdk", "a jdk/"]).succeed().stderr, "");
    assert_eq!((names_in(&made.home.join("lib")), names_in(scratch)), (before, vec!["a jdk".into()]));

    let make = |folder: &Path| {
        let mut command = minijvm();
        command.arg("--make-jdk").arg(folder);
        command
    };
    for file in ["a jdk/lib/notes", "a jdk/bin/mvn", "a jdk/README"] {
        made.write(file, "mine");
        assert_refused(&mut make(&made.home), &format!("holds {}", file.trim_start_matches("a jdk/")));
        fs::remove_file(scratch.join(file)).unwrap();
    }
    assert_refused(&mut make(scratch), "holds a jdk");
    made.write("file", "mine");
    assert_refused(&mut make(&scratch.join("file")), "is not a folder");
    assert_refused(&mut make(&scratch.join("file/jdk")), "cannot make");
    assert_refused(make(&scratch.join("my")).arg("jdk"), "quote the path");
    let mut limited = made.command("sh");
    limited.args(["-c", "trap '' XFSZ; ulimit -f 100 && exec \"$0\" --make-jdk 'a jdk'"]).arg(support::executable());
    assert_refused(&mut limited, "File too large");
    assert_eq!(names_in(scratch), ["a jdk", "file"]);
    made.tool("java").arg("-version").succeed();
}

#[test]
fn it_follows_its_jdk_and_says_what_is_missing() {
    let scratch = tempfile::tempdir().unwrap();
    let [home, current] = ["jdk", "current"].map(|name| scratch.path().join(name));
    let vm = install(&scratch.path().join("installed"));
    fs::remove_file(vm.with_file_name("libjvm.so")).unwrap();
    // Stands for an installed JDK that an update replaces.
    let link_jdk = || {
        fs::create_dir(&current).unwrap();
        let real = &Jdk::current().home;
        names_in(real).iter().for_each(|name| symlink(real.join(name), current.join(name)).unwrap());
    };
    let make =
        |folder: &Path| Jdk::current().command(&vm).env("JAVA_HOME", &current).arg("--make-jdk").arg(folder).run();
    link_jdk();
    assert!(make(&current.join("inside")).stderr.contains("is part of the JDK"));
    fs::create_dir(&home).unwrap();
    assert!(make(&home).stderr.contains("programs cannot embed"));
    assert!(!home.join("lib/server/libjvm.so").exists());

    let mut java = Jdk::current().command(home.join("bin/java"));
    fs::remove_dir_all(&current).unwrap();
    assert_refused(java.arg("-version"), "--make-jdk");
    link_jdk();
    assert!(java.succeed().stderr.contains("minijvm"));
}

#[test]
fn a_c_program_creates_and_destroys_the_vm() {
    let (made, classes) = (MadeJdk::new(), compile(&[repository("tests/made_jdk/Embedded.java")]));
    let mut cc = made.command("cc");
    cc.args(["-Wall", "-Werror", "-pthread", "-Ia jdk/include", "-Ia jdk/include/linux", "-o", "embed"]);
    // Linked with the real JDK's library, as a program that was built for HotSpot is.
    cc.arg(repository("tests/made_jdk/embed.c"))
        .arg("-L")
        .arg(Jdk::current().home.join("lib/server"))
        .arg("-ljvm")
        .succeed();
    let run = |home: &Path, ending: &str| {
        let mut embed = made.command("./embed");
        embed.env("JAVA_HOME", "/nowhere").env("LD_LIBRARY_PATH", home.join("lib/server"));
        embed.arg(ending).arg(format!("-Djava.class.path={}", classes.display())).run()
    };
    for (ending, status) in [("destroy", 0), ("exit", 5)] {
        let (ours, theirs) = (run(&made.home, ending), run(&Jdk::current().home, ending));
        assert_eq!(theirs.status, Some(status), "{theirs}");
        assert_eq!(ours.difference_from(status, &theirs.stdout), None);
        assert_eq!(ours.stderr, format!("minijvm 64-Bit VM in {}\n", made.home.display()));
    }
    let aborted = run(&made.home, "abort");
    assert!(aborted.status == Some(128 + libc::SIGABRT) && aborted.stdout.ends_with("abort hook\n"), "{aborted}");
    assert!(aborted.stdout.contains("unknown option -1\ncreate 0\n"), "{aborted}");
}
