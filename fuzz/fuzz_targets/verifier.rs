#![no_main]

#[path = "../checks/verifier.rs"]
mod verifier;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    verifier::check(input);
});
