#![no_main]

#[path = "../checks/option_parser.rs"]
mod option_parser;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    option_parser::check(input);
});
