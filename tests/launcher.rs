//! The command line: the ways to name a program, where options come from, and the messages for bad input.

mod support;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use support::{Jdk, Run, compile_source, minijvm};

/// Prints its arguments, the property `p`, and what else the options decide.
const ECHO: &str = r#"
package com.x;

public class Echo {
    public static void main(String[] args) {
        boolean asserting = false;
        assert asserting = true;
        System.out.println(java.util.List.of(args) + " p=" + System.getProperty("p") + (asserting ? " asserting" : ""));
    }

    static class NoMain {}
}"#;

fn classes() -> PathBuf {
    compile_source("Echo", ECHO)
}

fn class_file() -> PathBuf {
    classes().join("com/x/Echo.class")
}

/// A folder with a space and an accent in its name, which holds `lib/echo.jar`, its manifest as Windows saves it.
fn folder_with_jar() -> tempfile::TempDir {
    let folder = tempfile::Builder::new().prefix("mes données ").tempdir().unwrap();
    fs::create_dir(folder.path().join("lib")).unwrap();
    let mut jar = zip::ZipWriter::new(fs::File::create(folder.path().join("lib/echo.jar")).unwrap());
    let manifest = b"Manifest-Version: 1.0\r\nMain-Class: com.x.E\r\n cho\r\n\r\n".to_vec();
    for (name, content) in [("META-INF/MANIFEST.MF", manifest), ("com/x/Echo.class", fs::read(class_file()).unwrap())] {
        jar.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        std::io::Write::write_all(&mut jar, &content).unwrap();
    }
    jar.finish().unwrap();
    folder
}

#[track_caller]
fn assert_prints(command: &mut Command, line: &str) {
    assert_eq!(command.succeed().stdout.trim_end(), line);
}

/// One line on standard error that has all the `parts`, and exit status 1.
#[track_caller]
fn assert_refused(command: &mut Command, parts: &[&str]) {
    let outcome = command.run();
    let one_line = outcome.stderr.lines().count() == 1 && outcome.stdout.is_empty();
    let explained = parts.iter().all(|part| outcome.stderr.contains(part));
    assert!(outcome.status == Some(1) && one_line && explained, "{command:?} should mention {parts:?}\n{outcome}");
}

#[test]
fn finalization_can_be_disabled() {
    let source = r#"
        public class Mortal {
            static final java.util.concurrent.CountDownLatch FINALIZED = new java.util.concurrent.CountDownLatch(1);
            protected void finalize() { FINALIZED.countDown(); }
            public static void main(String[] args) throws Exception {
                var phantom = new java.lang.ref.PhantomReference<>(new Mortal(), null);
                System.gc();
                if (phantom.refersTo(null)) System.out.print("freed at once");
                else { FINALIZED.await(); System.out.print("finalized"); }
            }
        }"#;
    for (option, fate) in [("--finalization=enabled", "finalized"), ("--finalization=disabled", "freed at once")] {
        let outcome = minijvm().args([option, "-cp"]).arg(compile_source("Mortal", source)).arg("Mortal").run();
        assert_eq!((&outcome.stdout[..], &outcome.stderr[..]), (fate, ""), "{outcome}");
    }
}

#[test]
fn a_class_file_brings_its_class_path() {
    assert_prints(minijvm().arg(class_file()).arg("a"), "[a] p=null");
    assert_prints(minijvm().current_dir(classes()).arg("com/x/Echo.class"), "[] p=null");
    assert_prints(minijvm().current_dir(classes().join("com/x")).arg("Echo.class"), "[] p=null");
}

#[test]
fn vm_options_may_follow_a_class_file() {
    let output =
        minijvm().arg(class_file()).args(["-XX:GCCardSizeInBytes=256", "-XX:+PrintFlagsFinal"]).succeed().stdout;
    let line = output.lines().find(|line| line.contains("GCCardSizeInBytes")).unwrap();
    assert!(line.contains("= 256 ") && line.ends_with("{command line}"), "{line}");
    assert_prints(minijvm().arg(class_file()).args(["-Xmx64M", "--", "-Xint", "--"]), "[-Xint, --] p=null");
    assert_prints(minijvm().arg(class_file()).args(["-Xss2m", "-Dp=1", "-Xint"]), "[-Dp=1, -Xint] p=null");
}

#[test]
fn launch_forms_behave_as_in_java() {
    let folder = folder_with_jar();
    fs::write(folder.path().join("args"), "# options\r\n-cp \"lib/*\"\r\n-Dp=\"é a\\\r\n  b\" com.x.Echo first\r\n")
        .unwrap();
    let forms: [&[&str]; 8] = [
        &["-jar", "lib/echo.jar", "-Xint", "@args", "", "é"],
        &["-jar", "-Dp=between", "lib/echo.jar"],
        &["-cp", "nowhere:lib/*", "-ea:com...", "-Dp=a=b", "com.x.Echo", "--"],
        &["--class-path=lib/echo.jar", "-ea", "-da:com.x.Echo", "-Dp", "com/x/Echo"],
        &["-cp", "nowhere", "-Djava.class.path=lib/echo.jar", "com.x.Echo"],
        &["-p", "lib", "--add-opens", "java.base/java.lang=echo", "-m", "echo/com.x.Echo", "-cp"],
        &["--module-path=lib", "--module=echo", "x"],
        &["-Dp=overridden", "@args", "@second"],
    ];
    for form in forms {
        let expected = Jdk::current().java().current_dir(&folder).args(form).succeed().stdout;
        assert_eq!(minijvm().current_dir(&folder).args(form).succeed().stdout, expected, "{form:?}");
    }
}

#[test]
fn a_jdk_needs_no_release_file() {
    let home = tempfile::tempdir().unwrap();
    for folder in ["lib", "conf"] {
        std::os::unix::fs::symlink(support::Jdk::current().home.join(folder), home.path().join(folder)).unwrap();
    }
    let version = minijvm().env("JAVA_HOME", home.path()).arg("--version").succeed().stdout;
    assert!(version.contains(&support::Jdk::current().version), "{version}");
}

#[test]
fn a_source_file_is_compiled_and_run() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("Echo.java"), ECHO.replace("package com.x;", "")).unwrap();
    assert_prints(minijvm().current_dir(&folder).args(["-Dp=1", "Echo.java", "a"]), "[a] p=1");
}

#[test]
fn the_environment_gives_options_in_order() {
    let echo = |variables: &[(&str, &str)], option: &str| {
        let mut vm = minijvm();
        vm.env("CLASSPATH", classes()).envs(variables.iter().copied()).args([option, "com.x.Echo"]).succeed()
    };
    let (tool, launcher) = (("JAVA_TOOL_OPTIONS", "-Dp=tool -ea"), ("JDK_JAVA_OPTIONS", "'-Dp=the launcher'"));
    let outcome = echo(&[tool, launcher], "-Xint");
    assert_eq!(outcome.stdout, "[] p=the launcher asserting\n");
    let notices = "NOTE: Picked up JDK_JAVA_OPTIONS: '-Dp=the launcher'\nPicked up JAVA_TOOL_OPTIONS: -Dp=tool -ea\n";
    assert_eq!(outcome.stderr, notices);
    assert_eq!(echo(&[launcher], "-Dp=line").stdout, "[] p=line\n");
    assert_eq!(echo(&[("_JAVA_OPTIONS", "-Dp=last")], "-Dp=line").stdout, "[] p=last\n");
    assert_refused(minijvm().env("JDK_JAVA_OPTIONS", "-ea Main").arg("Other"), &["main class", "JDK_JAVA_OPTIONS"]);
    assert_refused(minijvm().env("JAVA_TOOL_OPTIONS", "-jar a.jar").arg("Other"), &["-jar", "JAVA_TOOL_OPTIONS"]);
}

#[test]
fn flags_that_a_program_can_see_behave_as_in_java() {
    let program = r#"
    public class Flags {
        static int[] hoard;

        static void descend(int depth) {
            if (depth > 0) descend(depth - 1);
            else hoard[0]++;
        }

        public static void main(String[] args) {
            System.out.println(Runtime.getRuntime().availableProcessors() + " " + (Integer.valueOf(500) == Integer.valueOf(500)));
            try {
                descend(20);
            } catch (NullPointerException e) {
                System.out.println(e.getMessage() + " " + e.getStackTrace().length);
            }
            try {
                java.nio.ByteBuffer.allocateDirect(2 << 20);
            } catch (OutOfMemoryError e) {
                System.out.println("no direct memory");
            }
            hoard = new int[20_000_000];
        }
    }"#;
    let flags = "-XX:ActiveProcessorCount=7 -XX:AutoBoxCacheMax=500 -XX:MaxJavaStackTraceDepth=5 -Xmx32m \
                 -XX:-ShowCodeDetailsInExceptionMessages -XX:MaxDirectMemorySize=1m -XX:+ExitOnOutOfMemoryError Flags";
    let run = |mut vm: Command| vm.current_dir(compile_source("Flags", program)).args(flags.split(' ')).run();
    assert_eq!(run(minijvm()).difference_from(3, &run(Jdk::current().java()).stdout), None);

    let outcome =
        minijvm().current_dir(classes()).args(["--dry-run", "-XshowSettings:properties", "com.x.Echo"]).succeed();
    assert!(outcome.stdout.is_empty() && outcome.stderr.contains(" java.class.path = .\n"), "{outcome}");
}

#[test]
fn a_full_disk_under_a_log_is_reported_once_and_the_program_goes_on() {
    let outcome = minijvm().arg("-Xlog:gc*:file=/dev/full").arg(class_file()).succeed();
    assert_eq!((outcome.stdout.as_str(), outcome.stderr.lines().count()), ("[] p=null\n", 1), "{outcome}");
    assert!(outcome.stderr.starts_with("Could not write log: /dev/full: No space left"), "{outcome}");
}

#[test]
fn a_log_is_rotated_as_by_java() {
    let program = "public class Collects { public static void main(String[] args) { \
                   for (int i = 0; i < 200; i++) System.gc(); } }";
    let classes = compile_source("Collects", program);
    let logs = |vm: &dyn Fn() -> Command, option: &str, runs: usize| {
        let folder = tempfile::tempdir().unwrap();
        for _ in 0..runs {
            vm().current_dir(&folder).args([option, "-XX:+UseG1GC", "-cp"]).arg(&classes).arg("Collects").succeed();
        }
        let files = fs::read_dir(&folder).unwrap().map(Result::unwrap);
        let read =
            |file: fs::DirEntry| (file.file_name().into_string().unwrap(), fs::read_to_string(file.path()).unwrap());
        files.map(read).collect::<std::collections::BTreeMap<_, _>>()
    };
    for (option, runs) in [("-Xlog:gc:gc.log::filecount=11,filesize=1k", 1), ("-Xlog:gc:gc.log::filecount=5", 3)] {
        let (ours, theirs) = (logs(&minijvm, option, runs), logs(&|| Jdk::current().java(), option, runs));
        assert!(ours.keys().eq(theirs.keys()), "{option}: {:?}, and by java {:?}", ours.keys(), theirs.keys());
        assert!(ours.values().any(|text| text.contains("GC(199) Pause Full")), "{ours:?}");
        assert!(ours.values().all(|text| text.is_empty() || (text.starts_with('[') && text.ends_with('\n'))));
    }

    let name = logs(&minijvm, "-Xlog:gc:%t", 1).into_keys().next().unwrap();
    assert_eq!(name.replace(|letter: char| letter.is_ascii_digit(), "0"), "0000-00-00_00-00-00");
}

#[test]
fn the_processors_limit_the_compiler_threads() {
    let program = r#"
    public class Compilers {
        public static void main(String[] args) throws Exception {
            Thread other = new Thread() {
                public void run() {
                    new java.math.BigDecimal("1.5").pow(3).toString();
                }
            };
            other.start();
            "a,b".replaceAll("[,;]+", "");
            other.join();
            int count = 0;
            for (java.io.File task : new java.io.File("/proc/self/task").listFiles()) {
                try (var name = new java.io.FileInputStream(new java.io.File(task, "comm"))) {
                    count += new String(name.readAllBytes()).equals("Compiler\n") ? 1 : 0;
                } catch (java.io.IOException ended) {
                    continue;
                }
            }
            System.out.println(count);
        }
    }"#;
    for (processors, threads) in [("-XX:ActiveProcessorCount=1", "1"), ("-XX:ActiveProcessorCount=4", "2")] {
        let classes = compile_source("Compilers", program);
        assert_prints(minijvm().current_dir(classes).args(["-Xcomp", processors, "Compilers"]), threads);
    }
}

#[test]
fn hotspot_tuning_gets_one_warning() {
    let tuning = ["-server", "-XX:+UseZGC", "-XX:MetaspaceSize=1g", "-Xlog:jit:::foldmultilines=true", "-Xshare:off"];
    let outcome = minijvm().args(tuning).arg(class_file()).succeed();
    assert_eq!(outcome.stdout, "[] p=null\n");
    assert!(outcome.stderr.ends_with(": -XX:+UseZGC -XX:MetaspaceSize=1g -Xlog:jit\n"), "{outcome}");
    assert_eq!(outcome.stderr.lines().count(), 1);

    let unknown = ["-XX:+NoSuchFlag", "-Xnothing", "--no-such-option", "-XX:+IgnoreUnrecognizedVMOptions"];
    assert_prints(minijvm().args(unknown).arg(class_file()), "[] p=null");
}

#[test]
fn bad_options_are_explained() {
    let cases: [(&[&str], &[&str]); _] = [
        (&["-XX:GCCardSizeInBytes=300"], &["300", "128, 256, 512 or 1024"]),
        (&["-XX:GCCardSizeInByte=256"], &["Unrecognized VM option", "Did you mean -XX:GCCardSizeInBytes=N?"]),
        (&["-XX:GCCardSize=256"], &["Did you mean -XX:GCCardSizeInBytes=N?"]),
        (&["-XX:+GCCardSizeInBytes"], &["write -XX:GCCardSizeInBytes=N"]),
        (&["-XX:VerifyAfterGC=true"], &["write -XX:+VerifyAfterGC"]),
        (&["-XX:+UseSerailGC"], &["Did you mean -XX:+UseSerialGC?"]),
        (&["-xmx64m"], &["Unrecognized option: -xmx64m", "Did you mean -XmxSIZE?"]),
        (&["-claspath", "."], &["Did you mean -classpath PATH?"]),
        (&["--add-open", "a/b=c"], &["--add-open", "Did you mean --add-opens?"]),
        (&["--frobnicate"], &["Unrecognized option: --frobnicate", "--help"]),
        (&["--enable-preview=yes"], &["--enable-preview takes no value"]),
        (&["--runs", "3"], &["--sweep-card-sizes"]),
        (&["-Xmx1.5g"], &["-Xmx1.5g", "whole number"]),
        (&["-Xms1g", "-Xmx64m"], &["-Xms1g", "-Xmx"]),
        (&["-Xss1k"], &["-Xss1k", "64k"]),
        (&["-Xlog:cg"], &["'cg' is not a tag"]),
        (&["-Xlog:gc:gc.log::files=2"], &["'files=2'", "filecount=N"]),
        (&["-Xlog:gc:\"gc.log"], &["a quote is not closed"]),
        (&["-Xlog:jit=loud"], &["'loud' is not a level"]),
        (&["-Djava.ext.dirs=lib"], &["class path"]),
        (&["-XX:StartFlightRecording"], &["flight recorder", "leave the option out"]),
        (&["-cp", "-ea"], &["-cp needs a value"]),
        (&["@missing"], &["could not open", "missing"]),
    ];
    for (options, parts) in cases {
        assert_refused(minijvm().args(options).arg(class_file()), parts);
    }
}

#[test]
fn bad_files_are_explained() {
    let good = fs::read(class_file()).unwrap();
    let too_new = [&good[..7], &[99], &good[8..]].concat();
    let cases: [(&str, &[u8], &[&str]); 7] = [
        ("Empty.class", b"", &["is empty", "javac"]),
        ("Short.class", &good[..good.len() / 2], &["is truncated", "javac"]),
        ("Text.class", b"class Text {}", &["is not a class file", "javac"]),
        ("New.class", &too_new, &["needs Java 55", "javac --release", "--java-home"]),
        ("Padded.class", &[&good[..], b"\n"].concat(), &["is damaged", "javac"]),
        ("Echo.class", &good, &["com.x.Echo", "com/x/Echo.class", "javac -d"]),
        ("app.jar", b"PK", &["-jar app.jar"]),
    ];
    let folder = tempfile::tempdir().unwrap();
    for (name, content, parts) in cases {
        fs::write(folder.path().join(name), content).unwrap();
        assert_refused(minijvm().current_dir(&folder).arg(name), &[&[name], parts].concat());
    }
    assert_refused(minijvm().current_dir(&folder).args(["-jar", "app.jar"]), &["Invalid or corrupt jarfile app.jar"]);
    assert_refused(minijvm().arg("Missing.class"), &["Missing.class does not exist", "javac"]);
    assert_refused(minijvm().arg("Missing.java"), &["Missing.java does not exist"]);
    assert_refused(minijvm().args(["-jar", "missing.jar"]), &["Unable to access jarfile missing.jar"]);
    fs::write(folder.path().join("args"), b"\xFF\xFE-\0e\0a\0").unwrap();
    assert_refused(minijvm().current_dir(&folder).arg("@args"), &["UTF-16", "UTF-8"]);

    let outcome = minijvm().arg(classes().join("com/x/Echo$NoMain.class")).run();
    assert!(outcome.status == Some(1) && outcome.stderr.contains("public static void main"), "{outcome}");
}

#[test]
fn the_jdk_is_found_or_its_fault_is_named() {
    let home = &Jdk::current().home;
    let version = |vm: &mut Command| assert!(vm.arg("--version").succeed().stdout.contains(&Jdk::current().version));
    version(minijvm().env("JAVA_HOME", "/nowhere").arg("--java-home").arg(home));
    version(minijvm().env_remove("JAVA_HOME").env("PATH", home.join("bin")));

    assert_refused(minijvm().env("JAVA_HOME", "/nowhere").arg(class_file()), &["/nowhere is not a JDK", "JAVA_HOME"]);
    let old = tempfile::tempdir().unwrap();
    fs::write(old.path().join("release"), "JAVA_VERSION=\"11.0.2\"\n").unwrap();
    assert_refused(minijvm().arg("--java-home").arg(old.path()).arg(class_file()), &["JDK 11.0.2", "17, 21 and 25"]);
}

#[test]
fn help_needs_no_jdk() {
    let help = minijvm().env("JAVA_HOME", "/nowhere").arg("--help").succeed().stdout;
    assert!(help.contains("-XX:GCCardSizeInBytes") && !help.contains("-XX:+VerifyAfterGC"), "{help}");
    assert!(minijvm().arg("--help-extra").succeed().stdout.contains("-XX:+VerifyAfterGC"));
    let bare = minijvm().run();
    assert_eq!((bare.status, bare.stderr), (Some(1), help));
}
