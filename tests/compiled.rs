//! The code cache, the compiled barrier, and the options that show what the compiler does.

mod support;

use std::fs;

use support::program::Program;
use support::{Outcome, Run, compile_source, minijvm};

/// Stores young objects into an old array, from compiled code only.
const STORES: &str = r#"
public class Stores {
    static void store(Object[] array, int index) { array[index] = new int[] {index}; }
    public static void main(String[] arguments) {
        for (int i = 0; i < 20_000; i++) store(new Object[1], 0);
        Object[] old = new Object[1000];
        System.gc();
        for (int i = 0; i < 3_000_000; i++) store(old, i % old.length);
        long sum = 0;
        for (Object element : old) sum += ((int[]) element)[0];
        System.out.println(sum);
    }
}"#;
const STORED_SUM: &str = "499500\n";

fn stores(options: &[&str]) -> Outcome {
    minijvm().arg("-Xbatch").args(options).arg("-cp").arg(compile_source("Stores", STORES)).arg("Stores").run()
}

#[test]
fn the_verifier_notices_when_compiled_code_lacks_the_post_write_barrier() {
    let with = stores(&["-Xmn8m", "-XX:+VerifyAfterGC"]);
    assert_eq!((with.status, &with.stdout[..]), (Some(0), STORED_SUM), "{with}");
    let without = stores(&["-Xmn8m", "-XX:+VerifyAfterGC", "-XX:-CompiledPostBarrier"]);
    assert!(without.status != Some(0) && without.stderr.contains("heap verification failed"), "{without}");
}

#[test]
fn the_barrier_has_the_card_size_as_a_constant() {
    for (card_size, shift) in [(128, ", 7"), (1024, ", 0xA")] {
        let listing =
            stores(&["-XX:PrintAssembly=Stores::store", &format!("-XX:GCCardSizeInBytes={card_size}")]).stdout;
        let lines: Vec<_> = listing.lines().collect();
        let tests_card =
            |pair: &[&str]| pair[0].contains("shr ") && pair[0].ends_with(shift) && pair[1].contains("cmp byte");
        assert!(lines.windows(2).any(tests_card) && listing.contains("call MarkCard"), "{listing}");
    }
}

#[test]
fn code_that_is_not_tightened_is_larger_and_gives_the_same_answers() {
    let code_bytes = |flag| {
        let listing = stores(&["-XX:PrintAssembly=Stores::store", flag]).stdout;
        let bytes = listing.split(" bytes at ").next().and_then(|title| title.rsplit(' ').next()?.parse::<u32>().ok());
        assert!(listing.contains("[r15+") && listing.ends_with(STORED_SUM), "{listing}");
        bytes.unwrap_or_else(|| panic!("{listing}"))
    };
    assert!(code_bytes("-XX:-TightenCode") > code_bytes("-XX:+TightenCode"));
    for name in ["optimizer/Looping", "optimizer/Escaping", "jit/Crossings"] {
        let outcome = Program::named(name).check(&["-Xbatch", "-XX:-TightenCode"]);
        outcome.unwrap_or_else(|difference| panic!("{difference}"));
    }
}

#[test]
fn a_huge_method_is_built_while_its_constants_move() {
    let cases: String = (0..1500).map(|case| format!("case {case}: text = \"text {case}\"; break;")).collect();
    let source = format!(
        r#"public class Huge {{
            static Object litter;
            static String pick(int key) {{ String text = ""; switch (key) {{ {cases} }} return text; }}
            public static void main(String[] arguments) {{
                Thread collector = new Thread(() -> {{ for (;;) litter = new byte[1000]; }});
                collector.setDaemon(true);
                collector.start();
                int wrong = 0;
                for (int i = 0; i < 9000; i++) wrong += pick(i % 1500).equals("text " + i % 1500) ? 0 : 1;
                System.out.println(wrong + " wrong");
            }}
        }}"#
    );
    let options = ["-Xbatch", "-Xmn2m", "-XX:+ProtectFreeBlocks", "-XX:+PrintCompilation", "-cp"];
    let log = minijvm().args(options).arg(compile_source("Huge", &source)).arg("Huge").succeed().stdout;
    assert!(log.contains("Huge::pick (") && !log.contains("SKIPPED") && log.contains("\n0 wrong\n"), "{log}");
}

#[test]
fn compilations_and_loop_replacements_are_printed() {
    let log = stores(&["-XX:+PrintCompilation"]).stdout;
    assert!(log.lines().any(|line| line.contains("Stores::store (") && !line.contains('%')), "{log}");
    assert!(log.lines().any(|line| line.contains('%') && line.contains("Stores::main @ ")), "{log}");
}

#[test]
fn a_method_that_warms_slowly_is_compiled_with_less_heat() {
    let source = r#"
public class Slowly {
    static int steady(int n) { return n + 1; }
    static int seldom(int n) { return n - 1; }
    public static void main(String[] arguments) throws Exception {
        for (int i = 0; i < 2000; i = steady(i)) {
            if (i % 20 == 0) Thread.sleep(seldom(51));
        }
    }
}"#;
    let classes = compile_source("Slowly", source);
    let log = |option| {
        minijvm()
            .args([option, "-Xshare:off", "-XX:+PrintCompilation", "-cp"])
            .arg(&classes)
            .arg("Slowly")
            .succeed()
            .stdout
    };
    let (usual, repeatable) = (log("-Xmixed"), log("-Xbatch"));
    assert!(usual.contains("Slowly::steady") && !usual.contains("Slowly::seldom"), "{usual}");
    assert!(!repeatable.contains("Slowly::"), "{repeatable}");
}

#[test]
fn compile_commands_choose_what_is_compiled_and_inlined() {
    let log = |command: &str| stores(&["-XX:+PrintCompilation", "-XX:+PrintInlining", command]).stdout;
    let excluded = log("-XX:CompileCommand=exclude,*ores::st*");
    assert!(excluded.starts_with("CompileCommand: exclude *ores.st* bool exclude = true\n"), "{excluded}");
    let mut mentions = excluded.lines().filter(|line| line.contains("Stores::store")).peekable();
    assert!(mentions.peek().is_some() && mentions.all(|line| line.ends_with("command forbids it")), "{excluded}");

    let only = log("-XX:CompileOnly=Stores::store");
    assert!(only.contains("Stores::store") && !only.contains("Stores::main"), "{only}");

    let file = compile_source("Stores", STORES).join("commands");
    fs::write(&file, "quiet\n# Only one overload exists.\ndontinline Stores.store ([Ljava/lang/Object;I)V\n").unwrap();
    let kept_apart = log(&format!("-XX:CompileCommandFile={}", file.display()));
    assert!(kept_apart.contains("command forbids it") && !kept_apart.contains("CompileCommand"), "{kept_apart}");

    let improper = stores(&["-XX:CompileCommand=exclude,Stores", "-XX:CompileCommand=log,Stores::store"]);
    assert_eq!((&improper.stdout[..], improper.stderr.lines().count()), (STORED_SUM, 2), "{improper}");
}

#[test]
fn code_outlives_a_rare_failure_but_not_a_frequent_one() {
    let source = r#"
public class Guesses {
    static int rarely(int n) { return n == 50_000 ? -1 : n; }
    static int often(int n) { return n >= 50_000 ? -1 : n; }
    static int call(int n) {
        // Too long to be compiled, so that the others are not inlined.
        LONG_SUM
        return rarely(n) + often(n);
    }
    public static void main(String[] arguments) {
        long sum = 0;
        for (int i = 0; i < 60_000; i++) sum += call(i);
        System.out.println(sum);
    }
}"#
    .replace("LONG_SUM", &format!("if (n < 0) {{ {} }}", "n += n >> 1; ".repeat(10_000)));
    let options = ["-Xbatch", "-XX:+PrintCompilation", "-cp"];
    let log = minijvm().args(options).arg(compile_source("Guesses", &source)).arg("Guesses").succeed().stdout;
    let count = |text: &str| log.matches(text).count();
    assert_eq!((count("Guesses::rarely ("), count("Unreached at Guesses::rarely")), (1, 0), "{log}");
    assert_eq!((count("Guesses::often ("), count("Unreached at Guesses::often")), (3, 1), "{log}");
    assert_eq!(count("\n3049884999\n"), 1, "{log}");
}

#[test]
fn a_loop_that_deoptimizes_again_and_again_takes_no_more_stack() {
    let calls: String = (0..20).map(|site| format!("sum += numbers[{site}].intValue();")).collect();
    let source = format!(
        r#"public class Phases {{
            public static void main(String[] arguments) {{
                Number[] numbers = new Number[20];
                java.util.Arrays.fill(numbers, 1);
                long sum = 0;
                for (int i = 0; i < 2_000_000; i++) {{ numbers[i / 100_000] = 2L; {calls} }}
                System.out.println(sum);
            }}
        }}"#
    );
    let classes = compile_source("Phases", &source);
    let outcome = minijvm().args(["-Xbatch", "-Xss128k", "-cp"]).arg(classes).arg("Phases").run();
    assert_eq!((outcome.status, &outcome.stdout[..]), (Some(0), "61000000\n"), "{outcome}");
}

#[test]
fn a_call_that_stops_being_rare_is_compiled_again() {
    let source = r#"
public class Rare {
    static int sum(int rounds, int mask) {
        int sum = 0;
        for (int i = 0; i < rounds; i++) sum += (i & mask) == 0 && Thread.holdsLock(Rare.class) ? 2 : 1;
        return sum;
    }
    public static void main(String[] arguments) {
        for (int i = 0; i < 100; i++) sum(1000, 255);
        System.out.println(sum(20_000_000, 0));
    }
}"#;
    let options = ["-Xbatch", "-XX:+PrintCompilation", "-cp"];
    let log = minijvm().args(options).arg(compile_source("Rare", source)).arg("Rare").succeed().stdout;
    assert!(log.contains("\n20000000\n") && log.matches("RareCall at Rare::sum").count() == 1, "{log}");
}

#[test]
fn a_full_code_cache_warns_once_and_the_program_goes_on() {
    let outcome = stores(&["-Xcomp", "-XX:ReservedCodeCacheSize=64k"]);
    assert_eq!((outcome.status, &outcome.stdout[..]), (Some(0), STORED_SUM), "{outcome}");
    assert_eq!(outcome.stderr.matches("the code cache is full").count(), 1, "{outcome}");
}

#[test]
fn a_method_that_met_a_full_code_cache_is_compiled_once_there_is_room() {
    let source = r#"
import java.lang.invoke.MethodHandles;
import java.util.function.IntUnaryOperator;
public class Crowd {
    public static class Work implements IntUnaryOperator {
        public int applyAsInt(int n) { return n < 2 ? n : applyAsInt(n - 1) + applyAsInt(n - 2); }
    }
    static int late(int n) { return n < 2 ? n : late(n - 1) * 3 + late(n - 2) / 7 + late(n - 3) % 11; }
    public static void main(String[] arguments) throws Throwable {
        byte[] bytes = Crowd.class.getResourceAsStream("Crowd$Work.class").readAllBytes();
        IntUnaryOperator[] all = new IntUnaryOperator[600];
        for (int i = 0; i < all.length; i++) {
            all[i] = (IntUnaryOperator) MethodHandles.lookup().defineHiddenClass(bytes, true).lookupClass().getConstructor().newInstance();
            all[i].applyAsInt(18);
        }
        late(22);
        System.out.println("making room");
        java.util.Arrays.fill(all, null);
        System.gc();
        Thread.sleep(500);
        late(22);
    }
}"#;
    let options = ["-Xbatch", "-XX:ReservedCodeCacheSize=64k", "-XX:+PrintCompilation", "-cp"];
    let outcome = minijvm().args(options).arg(compile_source("Crowd", source)).arg("Crowd").succeed();
    let after = outcome.stdout.split_once("making room").unwrap().1;
    assert!(outcome.stderr.contains("the code cache is full"), "{outcome}");
    assert!(after.contains("Crowd::late") && !after.contains("SKIPPED"), "{after}");
}

#[test]
fn the_code_of_unloaded_classes_makes_room_for_more() {
    let source = r#"
import java.lang.invoke.MethodHandles;
import java.util.function.IntUnaryOperator;
public class Churn {
    public static class Work implements IntUnaryOperator {
        public int applyAsInt(int n) { return n < 2 ? n : applyAsInt(n - 1) + applyAsInt(n - 2); }
    }
    public static void main(String[] arguments) throws Throwable {
        byte[] bytes = Churn.class.getResourceAsStream("Churn$Work.class").readAllBytes();
        int sum = 0;
        for (int i = 0; i < 400; i++) {
            Class<?> copy = MethodHandles.lookup().defineHiddenClass(bytes, true).lookupClass();
            sum += ((IntUnaryOperator) copy.getConstructor().newInstance()).applyAsInt(18);
            if (i % 20 == 0) System.gc();
        }
        System.out.println(sum);
    }
}"#;
    let options = ["-Xbatch", "-XX:+PrintCodeCache", "-cp"];
    let report = minijvm().args(options).arg(compile_source("Churn", source)).arg("Churn").succeed().stdout;
    let reclaimed = report.split(" methods reclaimed").next().and_then(|before| before.rsplit(' ').next());
    assert!(report.starts_with("1033600\n"), "{report}");
    assert!(reclaimed.and_then(|count| count.parse::<u32>().ok()).is_some_and(|count| count >= 350), "{report}");
}

#[test]
fn frame_pointers_lead_from_c_to_the_callers_that_the_perf_map_names() {
    const JAVA: &str = "public class Walk {
    static native void walk(boolean prints);
    static void inner(boolean prints) { walk(prints); }
    static void outer(boolean prints) { inner(prints); }
    public static void main(String[] args) {
        System.load(args[0]);
        System.out.println(ProcessHandle.current().pid());
        for (int left = 50_000; left >= 0; left--) outer(left == 0);
    }
}";
    const C: &str = r#"#include <stdio.h>
void Java_Walk_walk(void *env, void *class, unsigned char prints) {
    void **frame = __builtin_frame_address(0);
    for (int i = 0; prints && i < 5; i++, frame = frame[0]) printf("%zu\n", (size_t) frame[1]);
}"#;
    let folder = tempfile::tempdir().unwrap();
    let [source, library] = ["walk.c", "libwalk.so"].map(|name| folder.path().join(name));
    fs::write(&source, C).unwrap();
    support::Jdk::current().c_compiler(&source, &library).succeed();
    let mut vm = minijvm();
    vm.args(["-Xbatch", "-XX:+DumpPerfMap", "-XX:CompileCommand=dontinline,Walk::*", "-cp"]);
    let output = vm.arg(compile_source("Walk", JAVA)).arg("Walk").arg(library).succeed().stdout;
    let mut numbers = output.lines().filter_map(|line| line.parse::<usize>().ok());
    let path = format!("/tmp/perf-{}.map", numbers.next().unwrap());
    let map = fs::read_to_string(&path).unwrap();
    fs::remove_file(path).unwrap();
    let name_at = |address: usize| {
        map.lines().map(|line| Vec::from_iter(line.splitn(3, ' '))).rev().find_map(|words| {
            let [start, size] = [0, 1].map(|index| usize::from_str_radix(words[index], 16).unwrap());
            (start..start + size).contains(&address).then_some(words[2])
        })
    };
    assert_eq!(Vec::from_iter(numbers.filter_map(name_at)), ["Walk::inner", "Walk::outer"], "{output}");
}
