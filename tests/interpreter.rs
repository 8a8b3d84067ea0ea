//! The interpreter's handlers must jump to one another. Rust does not promise that, and a handler that calls the next
//! one instead leaks stack each time that it runs, so this reads the executable's machine code.

mod support;

use std::process::Command;

use support::{Run, executable};

const HANDLERS: [&str; 3] = ["cursor::handler::run", "Cursor::slow::call_then_jump", "interpreter::link::unlinked"];

fn is_handler(name: &str) -> bool {
    HANDLERS.iter().any(|handler| name.contains(handler))
}

#[test]
fn only_the_last_handler_returns() {
    let symbols = Command::new("nm").args(["--demangle", "--print-size"]).arg(executable()).succeed().stdout;
    let extent = |line: &str| {
        let mut numbers = line.split(' ').map(|word| u64::from_str_radix(word, 16).unwrap());
        let start = numbers.next().unwrap();
        start..start + numbers.next().unwrap()
    };
    let handlers: Vec<_> = symbols.lines().filter(|line| is_handler(line)).map(extent).collect();
    assert!(handlers.len() > 200, "only {} handlers were found", handlers.len());

    let mut disassembler = Command::new("objdump");
    disassembler.args(["--disassemble", "--no-show-raw-insn"]).arg(executable());
    disassembler.arg(format!("--start-address={}", handlers.iter().map(|it| it.start).min().unwrap()));
    disassembler.arg(format!("--stop-address={}", handlers.iter().map(|it| it.end).max().unwrap()));
    let listing = disassembler.succeed().stdout;
    let returns = listing.lines().filter_map(|line| line.split_once(":\tret"));
    let addresses = returns.map(|(address, _)| u64::from_str_radix(address.trim(), 16).unwrap());
    let mut returning: Vec<_> = addresses.filter_map(|at| handlers.iter().find(|it| it.contains(&at))).collect();
    returning.dedup();
    assert_eq!(returning.len(), 1, "the handlers at {returning:x?} return");
}
