//! Runs each program under `tests/programs`, and random ones, in each mode, and expects `java`'s output and exit status.
//!
//! Trials have names like `xint::lang/Features`, so `cargo test --test programs xint::` runs one mode and
//! `cargo test --test programs Features` one program.

mod support;

use libtest_mimic::{Arguments, Trial};
use support::mode::Mode;
use support::program::Program;
use support::random::Batch;

fn main() {
    let mut trials = Vec::new();
    for program in Program::all() {
        for mode in Mode::chosen().into_iter().filter(|mode| program.runs_in(mode)) {
            let name = format!("{mode}::{}", program.name);
            trials.push(Trial::test(name, move || Ok(program.check_in(&mode)?)));
        }
    }
    for batch in Batch::chosen() {
        for mode in Mode::chosen() {
            trials.push(Trial::test(format!("{mode}::random/{batch}"), move || Ok(batch.check_in(&mode)?)));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}
