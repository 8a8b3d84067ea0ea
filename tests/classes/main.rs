//! Class loading at scale: whole libraries, damaged classes, limits and unloading. The rules are tested one by one in
//! `tests/programs/verifier` and `tests/programs/classes`.

mod second_reader;
#[path = "../support/mod.rs"]
mod support;

use std::fs::{self, File};
use std::io::Read;
use std::path::PathBuf;
use std::process::Command;

use support::{Jdk, Outcome, Run, minijvm, repository};

/// The starts of the names of the jars to check, among those that Debian has installed.
const LIBRARIES: [&str; 9] =
    ["guava", "junit4", "hamcrest", "jackson-", "lucene-core-8", "h2", "rhino", "clojure", "xerial-sqlite"];

/// `vm`, given the class path of this folder's programs.
fn with_programs(mut vm: Command) -> Command {
    let own = ["Limits", "LinkAll", "ManyClasses", "Mutants"].map(|name| format!("tests/classes/{name}.java"));
    let shared = ["Assembler", "Rules"].map(|name| format!("tests/programs/support/{name}.java"));
    let sources: Vec<_> = own.iter().chain(&shared).map(|source| repository(source)).collect();
    vm.arg("-cp").arg(support::compile(&sources));
    vm
}

fn library_jars() -> Vec<PathBuf> {
    let installed = fs::read_dir("/usr/share/java").into_iter().flatten().map(Result::unwrap);
    let wanted =
        installed.filter(|it| LIBRARIES.iter().any(|start| it.file_name().to_string_lossy().starts_with(start)));
    let mut jars: Vec<_> = wanted.map(|entry| entry.path().canonicalize().unwrap()).collect();
    jars.sort();
    jars.dedup();
    assert!(!jars.is_empty(), "install the Debian packages that .ci/run names");
    jars
}

fn linked_count(output: &str) -> usize {
    output.lines().last().and_then(|line| line.strip_suffix(" linked")?.parse().ok()).expect(output)
}

#[test]
fn every_class_of_the_jdk_verifies() {
    let output =
        with_programs(minijvm()).args(["-Xverify:all", "--add-modules=ALL-SYSTEM", "LinkAll"]).succeed().stdout;
    assert!(linked_count(&output) > 20_000 && output.lines().count() == 1, "{output}");
}

/// Some classes need optional libraries, and so link on neither VM.
#[test]
fn libraries_link_as_on_java() {
    let [ours, theirs] =
        [minijvm(), Jdk::current().java()].map(|vm| with_programs(vm).arg("LinkAll").args(library_jars()).succeed());
    assert!(linked_count(&theirs.stdout) > 3_000);
    assert_eq!(ours.difference_from(0, &theirs.stdout), None);
}

#[test]
fn a_second_reader_agrees() {
    let jdk = natives::Jdk::open(&Jdk::current().home).unwrap();
    let release = fs::read_to_string(jdk.home.join("release")).unwrap();
    let modules = release.lines().find_map(|line| line.strip_prefix("MODULES=")).unwrap().trim_matches('"');
    let names = modules.split(' ').flat_map(|module| jdk.classes(module));
    let mut agreed = names.filter(|name| second_reader::compare(&jdk.class_bytes(name).unwrap())).count();
    for jar in library_jars() {
        let mut jar = zip::ZipArchive::new(File::open(jar).unwrap()).unwrap();
        for index in 0..jar.len() {
            let (mut entry, mut bytes) = (jar.by_index(index).unwrap(), Vec::new());
            if entry.name().ends_with(".class") && !entry.name().ends_with("module-info.class") {
                entry.read_to_end(&mut bytes).unwrap();
                agreed += usize::from(second_reader::compare(&bytes));
            }
        }
    }
    println!("{agreed} classes");
    assert!(agreed > 25_000);
}

#[test]
fn damaged_classes_throw_or_link_and_compile() {
    const MUTANTS: usize = 20_000;
    let scratch = tempfile::tempdir().unwrap();
    let jar = scratch.path().join("linked.jar");
    let output = with_programs(minijvm()).args(["Mutants", &MUTANTS.to_string()]).arg(&jar).succeed().stdout;
    assert_eq!(output.lines().count(), MUTANTS);
    for outcome in ["linked", "ClassFormatError", "VerifyError"] {
        assert!(output.lines().filter(|&line| line == outcome).count() > MUTANTS / 50, "few are {outcome}");
    }
    let report = scratch.path().join("report.json");
    minijvm().arg("--density").arg(&jar).arg(format!("-XX:CodeCacheReport={}", report.display())).succeed();
    let report: serde_json::Value = serde_json::from_slice(&fs::read(report).unwrap()).unwrap();
    assert!(report["methods"].as_array().unwrap().len() > MUTANTS / 10);
    assert_eq!(report["density"]["unlinked_classes"], serde_json::json!([]));
    // Such methods are left to the interpreter, as in HotSpot. A mutant can declare tens of thousands of locals.
    let is_expected =
        |reason: &serde_json::Value| reason == "its monitors are not balanced" || reason == "it is too large";
    let mut failures = report["density"]["failed_methods"].as_array().unwrap().iter();
    assert_eq!(failures.find(|failure| !is_expected(&failure["reason"])), None);
}

fn define_many(option: &str, count: usize, per_loader: usize) -> Outcome {
    with_programs(minijvm()).args([option, "ManyClasses", &count.to_string(), &per_loader.to_string()]).run()
}

/// The heap is large, so that it is the classes' own growth that starts the collections.
#[test]
fn dropped_loaders_take_bounded_memory() {
    let [few, many] = [40_000, 100_000].map(|count| {
        let outcome = define_many("-Xmx4g", count, 1);
        let numbers: Vec<usize> = outcome.stdout.split_whitespace().flat_map(str::parse).collect();
        assert_eq!(numbers.first(), Some(&(100 * count)), "{outcome}");
        numbers[2]
    });
    assert!(many < 2 * few, "{few} kB, then {many} kB");
}

#[test]
fn only_live_classes_count_towards_the_limit_on_their_memory() {
    let dropped = define_many("-XX:MaxMetaspaceSize=12m", 20_000, 100);
    assert_eq!(dropped.status, Some(0), "{dropped}");
    let kept = define_many("-XX:MaxMetaspaceSize=12m", 20_000, 20_000);
    assert!(kept.stderr.contains("java.lang.OutOfMemoryError: Metaspace"), "{kept}");
}

#[test]
fn limits_are_refused_clearly() {
    let mut capped = Jdk::current().command("sh");
    capped.args([
        "-c",
        "ulimit -t 60 && ulimit -d 3000000 && exec \"$@\"",
        "sh",
        &support::executable().display().to_string(),
        "-Xmx400m",
    ]);
    let output = with_programs(capped).arg("Limits").succeed().stdout;
    let expected = [
        "LinkageError: class C2001 is past the limit of 2000 levels of inheritance",
        "LinkageError: class C2001 is past the limit of 2000 levels of inheritance",
        "accepted",
        "VerifyError: Class is too complex",
        "accepted",
        "too large once its subroutines are inlined",
        "returns 7",
        "StackOverflowError",
        "returns 112492500",
        "ClassFormatError: Class file T is over the limit",
    ];
    assert_eq!(output.lines().count(), expected.len(), "{output}");
    for (line, expected) in output.lines().zip(expected) {
        assert!(line.contains(expected), "{output}");
    }
}
