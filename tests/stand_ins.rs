//! Kernels, intrinsics and link shortcuts: that they still bind, and that none holds up a pause.
//!
//! The programs of `tests/programs/standins` compare their answers with the library's own.

mod support;

use support::program::Program;
use support::{Jdk, Run, compile, minijvm, repository};

/// The stand-ins that are for other releases.
fn absent_from(release: u32) -> &'static [&'static str] {
    match release {
        17 => &[
            "StringCoding.countPositives",
            "ArraysSupport.vectorizedHashCode",
            "ChaCha20Cipher.implChaCha20Block",
            "Math.unsignedMultiplyHigh",
            "StrictMath.unsignedMultiplyHigh",
            "Thread.currentCarrierThread",
            "Thread.setCurrentThread",
            "Thread.scopedValueCache",
            "Thread.setScopedValueCache",
            "VirtualThread.notifyJvmtiMount",
            "VirtualThread.notifyJvmtiUnmount",
            "VirtualThread.notifyJvmtiDisableSuspend",
            "VectorSupport.fromBitsCoerced",
        ],
        21 => &["VirtualThread.notifyJvmtiDisableSuspend"],
        _ => &["StringUTF16.equals"],
    }
}

#[test]
fn every_stand_in_names_a_method_of_this_jdk() {
    let listed = natives::kernels().chain(jit::intrinsics()).map(|(class, member)| (class, member.to_string()));
    let names = listed.chain(natives::shortcuts()).map(|(class, member)| format!("{class}.{member}"));
    let classes = compile(&[repository("tests/stand_ins/Members.java")]);
    let missing = minijvm().arg("-cp").arg(classes).arg("Members").args(names).succeed().stdout;
    let missing: Vec<_> = missing.lines().map(short).collect();
    assert_eq!(missing, absent_from(Jdk::current().feature_release()));
}

/// Without the package and the descriptor.
fn short(name: &str) -> &str {
    name.split('(').next().and_then(|name| name.rsplit('/').next()).unwrap_or(name)
}

#[test]
fn the_library_alone_gives_the_same_answers() {
    for name in ["standins/Awkward", "standins/Linking", "standins/Accuracy"] {
        Program::named(name).check(&["-XX:-UseStandIns"]).unwrap();
    }
}

#[test]
fn a_switch_leaves_the_work_to_the_library() {
    let source =
        "public class Joins { public static void main(String[] args) { System.out.println(args.length + \"!\"); } }";
    let classes = support::compile_source("Joins", source);
    let takes_shortcut = |option| {
        let loaded = minijvm().args([option, "-verbose:class", "-cp"]).arg(&classes).arg("Joins").succeed().stdout;
        loaded.contains("java.lang.String$$Concat")
    };
    assert!(takes_shortcut("-XX:+UseStandIns") && !takes_shortcut("-XX:-UseStandIns"));
}

#[test]
fn pauses_happen_during_every_long_operation() {
    let sources = ["tests/stand_ins/Interruptions.java", "classes/benchmarks/LongOperations.java"];
    let classes = compile(&sources.map(repository));
    for (mode, warm_up_calls) in [("-Xint", "0"), ("-Xbatch", "8000")] {
        let mut vm = minijvm();
        vm.args([mode, "-Xmx512m", "-cp"]).arg(&classes).args(["Interruptions", warm_up_calls]);
        assert_eq!(vm.succeed().stdout, "all were tried\n", "{mode}");
    }
}
