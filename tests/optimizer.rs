//! Each optimization happens where it should, and not where it must not.
//!
//! In the programs under `tests/programs/optimizer`, comments in front of a method say what its first optimized graph
//! contains: `@has` and `@lacks` for the whole graph, `@loops-have` and `@loops-lack` for the blocks of its loops. Each
//! lists pieces of text, with commas between, and a piece after a number must be on just that many lines.

mod support;

use std::fs;

use support::program::Program;
use support::{minijvm, repository};

/// The lines of the method's first optimized graph, without frame states.
fn graph_of<'a>(output: &'a str, method: &str) -> Vec<&'a str> {
    let title = format!("optimized graph of {method}");
    let lines = output.lines().skip_while(|&line| line != title).skip(1).take_while(|line| !line.is_empty());
    lines.map(|line| line.split("  @").next().unwrap()).collect()
}

fn in_loops<'a>(graph: &[&'a str]) -> Vec<&'a str> {
    let mut is_in_loop = false;
    let lines = graph.iter().copied().filter(|line| {
        is_in_loop = if line.starts_with(' ') { is_in_loop } else { line.contains("in a loop") };
        is_in_loop
    });
    lines.collect()
}

fn holds(graph: &[&str], directive: &str, piece: &str) -> bool {
    let lines = if directive.starts_with("loops-") { in_loops(graph) } else { graph.to_vec() };
    let count = |text: &str| lines.iter().filter(|line| line.contains(text)).count();
    let counted = piece.split_once(' ').and_then(|(number, text)| Some((number.parse::<usize>().ok()?, text)));
    match (directive, counted) {
        ("has" | "loops-have", Some((number, text))) => count(text) == number,
        ("has" | "loops-have", None) => count(piece) > 0,
        ("lacks" | "loops-lack", None) => count(piece) == 0 && !lines.is_empty(),
        _ => panic!("bad directive @{directive} {piece}"),
    }
}

fn check(class: &str) {
    let name = format!("optimizer/{class}");
    let program = Program::named(&name);
    program.check(&["-Xbatch"]).unwrap_or_else(|difference| panic!("{difference}"));
    let output = program.run_on(minijvm().args(["-Xbatch", &format!("-XX:PrintIR={class}::*")])).stdout;
    let source = fs::read_to_string(repository(&format!("tests/programs/{name}.java"))).unwrap();
    let (mut directives, mut problems, mut checked) = (Vec::new(), String::new(), 0);
    for line in source.lines().filter_map(|line| line.strip_prefix("    ")) {
        if let Some(directive) = line.strip_prefix("// @") {
            directives.push(directive.split_once(' ').unwrap());
            continue;
        }
        for (directive, pieces) in directives.drain(..) {
            let method = line.split('(').next().unwrap().rsplit(' ').next().unwrap();
            let graph = graph_of(&output, &format!("{class}::{method}"));
            for piece in pieces.split(", ").filter(|piece| !holds(&graph, directive, piece)) {
                problems += &format!("{method} breaks @{directive} {piece}:\n{}\n\n", graph.join("\n"));
            }
            checked += 1;
        }
    }
    assert!(checked > 0 && problems.is_empty(), "{problems}");
}

#[test]
fn simplifying() {
    check("Simplifying");
}

#[test]
fn looping() {
    check("Looping");
}

#[test]
fn unswitching() {
    check("Unswitching");
}

#[test]
fn chaining() {
    check("Chaining");
}

#[test]
fn escaping() {
    check("Escaping");
}

#[test]
fn speculating() {
    check("Speculating");
}

#[test]
fn expanding() {
    check("Expanding");
}

#[test]
fn linking() {
    check("Linking");
}

#[test]
fn sharing() {
    check("Sharing");
}

#[test]
fn inlining_is_explained() {
    let output =
        Program::named("optimizer/Speculating").run_on(minijvm().args(["-Xbatch", "-XX:+PrintInlining"])).stdout;
    assert!(output.contains("@ 1 Speculating$Base::value (2 bytes) inlined: it is trivial"), "{output}");
    assert!(
        output.contains("@ 1 Speculating$Shape::corners (0 bytes) not inlined: it has several targets"),
        "{output}"
    );
}

#[test]
fn segments() {
    if support::Jdk::current().feature_release() >= 22 {
        check("Segments");
    }
}

/// JDK 17's version of the API is left to the library.
#[test]
fn vectors() {
    if support::Jdk::current().feature_release() >= 21 {
        check("Vectors");
    }
}

#[test]
fn sparing() {
    check("Sparing");
}
