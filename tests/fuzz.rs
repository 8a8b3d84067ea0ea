//! The fuzz targets' checks, on a fixed sequence of damaged inputs. `fuzz/run` does the long, guided runs.

#[path = "../fuzz/checks/cache_reader.rs"]
mod cache_reader;
#[path = "../fuzz/checks/class_checks.rs"]
mod class_checks;
#[path = "../fuzz/checks/option_parser.rs"]
mod option_parser;
#[path = "../fuzz/checks/stream_decoder.rs"]
mod stream_decoder;
mod support;
#[path = "../fuzz/checks/verifier.rs"]
mod verifier;

const ROUNDS: usize = 50_000;

/// Runs `check` on seeds with a few bytes changed. Both of its answers must be common, or it sees too little.
fn fuzz(seeds: &[Vec<u8>], check: fn(&[u8]) -> bool) {
    let mut state = 0x9E37_79B9_7F4A_7C15_u64;
    let mut below = |bound: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as usize % bound
    };
    let mut accepted = 0;
    for _ in 0..ROUNDS {
        let mut input = seeds[below(seeds.len())].clone();
        for _ in 0..=below(3) {
            let (at, other) = (below(input.len()), &seeds[below(seeds.len())]);
            match below(8) {
                0 => input.truncate(at + 1),
                1 => drop(input.splice(at..at, other[below(other.len())..].iter().copied().take(12))),
                2 | 3 => input[at] = input[at].wrapping_add([1, 255][below(2)]),
                4 | 5 => input[at] = input[below(input.len())],
                _ => input[at] = below(256) as u8,
            }
        }
        accepted += usize::from(check(&input));
    }
    assert!((ROUNDS / 100..ROUNDS - ROUNDS / 100).contains(&accepted), "{accepted} of {ROUNDS} were accepted");
}

/// Small classes of the JDK, each also marked as too old for stack maps.
fn class_files() -> Vec<Vec<u8>> {
    let jdk = natives::Jdk::open(&support::Jdk::current().home).unwrap();
    let names = jdk.classes("java.base").into_iter().filter(|name| name.starts_with("java/"));
    let files = names.filter_map(|name| jdk.class_bytes(&name)).filter(|bytes| (800..4000).contains(&bytes.len()));
    files.flat_map(|bytes| [[&bytes[..7], &[49], &bytes[8..]].concat(), bytes]).collect()
}

#[test]
fn class_checks() {
    fuzz(&class_files(), class_checks::check);
}

#[test]
fn verifier() {
    fuzz(&class_files(), verifier::check);
}

#[test]
fn stream_decoder() {
    let stream = [1, 2, 0xBF, 0xC0, 1, 0xFF, 0xFF, 0xBF, 1, 1, 0xC0, 0xFE, 0xFD, 0xFD, 0xFD, 4, 9];
    fuzz(&(0..=255).map(|format| [&[format], &stream[..]].concat()).collect::<Vec<_>>(), stream_decoder::check);
}

#[test]
fn cache_reader() {
    fuzz(&[cache_reader::seed()], cache_reader::check);
}

/// Whole command lines, and each option of `--help-extra` with a value, typed and in a file.
#[test]
fn option_parser() {
    let help = minijvm::options::help::text(minijvm::options::help::Page::All);
    let options = help.split([' ', ',', '\n']).filter(|word| word.starts_with('-'));
    let options = options.map(|option| option.replace("SIZE", "64m").replace("=N", "=256"));
    let lines = include_str!("../fuzz/command_lines.txt").lines().map(String::from).chain(options);
    let seeds = lines.flat_map(|line| [format!("{line} A.class"), format!("@file\0# note\n{line} \"a\\\n b\"")]);
    fuzz(&seeds.map(String::into_bytes).collect::<Vec<_>>(), option_parser::check);
}
