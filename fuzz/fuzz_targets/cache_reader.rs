#![no_main]

#[path = "../checks/cache_reader.rs"]
mod cache_reader;

// No search would come upon the checksums, so the input says how to damage an intact pack.
libfuzzer_sys::fuzz_target!(|damage: &[u8]| {
    let mut pack = cache_reader::seed();
    pack.iter_mut().zip(damage).for_each(|(byte, flips)| *byte ^= flips);
    cache_reader::check(&pack);
    cache_reader::check(&pack[..damage.len().min(pack.len())]);
});
