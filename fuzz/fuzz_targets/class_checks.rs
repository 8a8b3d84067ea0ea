#![no_main]

#[path = "../checks/class_checks.rs"]
mod class_checks;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    class_checks::check(input);
});
