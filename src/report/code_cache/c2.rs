//! What HotSpot's C2 makes of the same program, read from its log of compilations.

use std::collections::HashMap;
use std::ffi::OsString;

use jit::MethodReport;
use natives::Jdk;

use crate::options::{Config, Result};
use crate::rerun::{self, HotSpot, Scratch};

/// C2 alone, as minijvm has one compiler. Printing code would otherwise make it keep more debug information.
const OPTIONS: &str = "-XX:-TieredCompilation -XX:+UnlockDiagnosticVMOptions -XX:+PrintNMethods -XX:-DebugNonSafepoints \
    -XX:+LogCompilation -XX:-DisplayVMOutput";

/// Of one compilation, or the sums of many.
#[derive(Clone, Copy, Default)]
pub struct Sizes {
    pub methods: usize,
    /// Inlined methods included.
    pub bytecode: usize,
    /// With stubs and constants.
    pub code: usize,
    pub scopes: usize,
    /// With the tables of handlers and null checks, which minijvm keeps in its pc table.
    pub pcs: usize,
}

impl std::iter::Sum for Sizes {
    fn sum<I: Iterator<Item = Sizes>>(all: I) -> Sizes {
        all.fold(Sizes::default(), |a, b| Sizes {
            methods: a.methods + b.methods,
            bytecode: a.bytecode + b.bytecode,
            code: a.code + b.code,
            scopes: a.scopes + b.scopes,
            pcs: a.pcs + b.pcs,
        })
    }
}

impl Sizes {
    pub fn of(MethodReport { bytecode_bytes, code_bytes, metadata, .. }: &MethodReport) -> Sizes {
        let (scopes, pcs) = (metadata.scopes.packed, metadata.pc_table.packed);
        Sizes { methods: 1, bytecode: *bytecode_bytes, code: *code_bytes, scopes, pcs }
    }
}

/// A method, named as in our report, and where it is entered if that is a loop.
pub type Key = (String, Option<u32>);

pub struct C2 {
    pub version: String,
    /// The last compilation of each, or why there are none.
    pub methods: Result<HashMap<Key, Sizes>>,
}

impl C2 {
    /// Runs the program on HotSpot.
    pub fn measure(hot_spot: HotSpot, config: &Config, jdk: &Jdk) -> Result<C2> {
        let log = Scratch::new()?;
        let options = OPTIONS.split(' ').map(String::from).chain([format!("-XX:LogFile={}", log.path())]);
        let command = hot_spot.command(&options.map(OsString::from).collect::<Vec<_>>(), config, jdk)?;
        // A program that ends with an error has still been compiled.
        let outcome = rerun::run(command, |status| format!("the program failed on HotSpot ({status})."));
        let unreadable = |why| outcome.err().unwrap_or(format!("HotSpot's log cannot be read: {why}"));
        Ok(C2 { version: hot_spot.version, methods: read(&log.text()).map_err(unreadable) })
    }
}

fn attribute<'a>(element: &'a str, name: &str) -> Option<&'a str> {
    element.split_once(&format!(" {name}='"))?.1.split('\'').next()
}

fn number(element: &str, name: &str) -> Option<usize> {
    attribute(element, name)?.parse().ok()
}

fn key_of(task: &str) -> Option<Key> {
    let method = attribute(task, "method")?.replace("&lt;", "<").replace("&gt;", ">");
    let [class, name, descriptor] = method.split(' ').collect::<Vec<_>>()[..] else { return None };
    Some((format!("{class}::{name}{descriptor}"), number(task, "osr_bci").map(|bci| bci as u32)))
}

/// Each method's printed sections come first, and the compiler's tasks after them. They share a number.
fn read(log: &str) -> Result<HashMap<Key, Sizes>> {
    let (mut printed, mut methods) = (HashMap::<usize, Sizes>::new(), Vec::new());
    let (mut printing, mut task) = (None, "");
    for line in log.lines() {
        if let Some(header) = line.strip_prefix("Compiled method (") {
            printing = header.strip_prefix("c2)").and_then(|rest| rest.split_whitespace().nth(1)?.parse().ok());
        } else if let (Some(id), Some((section, rest))) = (printing, line.split_once(" [0x")) {
            let (sizes, bytes) =
                (printed.entry(id).or_default(), rest.split_once("] = ").map(|it| it.1.trim().parse()));
            match (section.trim(), bytes) {
                ("constants" | "main code" | "stub code", Some(Ok::<usize, _>(bytes))) => sizes.code += bytes,
                ("scopes data", Some(Ok(bytes))) => sizes.scopes += bytes,
                ("scopes pcs" | "handler table" | "nul chk table", Some(Ok(bytes))) => sizes.pcs += bytes,
                _ => {}
            }
        } else if line.starts_with("<task ") {
            task = line;
        } else if line.starts_with("<task_done success='1'") {
            let described = key_of(task).zip(number(task, "compile_id")).zip(number(task, "bytes"));
            let ((key, id), own) = described.ok_or_else(|| format!("it has the line {task:?}"))?;
            let bytecode = own + number(line, "inlined_bytes").unwrap_or(0);
            methods.extend(printed.get(&id).map(|&sizes| (id, key, Sizes { methods: 1, bytecode, ..sizes })));
        }
    }
    methods.sort_by_key(|method| method.0);
    match () {
        _ if !log.contains("</hotspot_log>") => Err("it is missing or unfinished".into()),
        _ if methods.is_empty() && log.contains("<task_done success='1'") => Err("it has no sizes of code".into()),
        _ => Ok(methods.into_iter().map(|(_, key, sizes)| (key, sizes)).collect()),
    }
}
