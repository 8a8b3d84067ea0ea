//! What becomes of HotSpot's options that minijvm does not have.

/// The flags of HotSpot 17, 21 and 25, and some older ones that start scripts still pass.
const FLAGS: &str = include_str!("hotspot_flags.txt");
const LOG_TAGS: &str = include_str!("hotspot_log_tags.txt");

/// Options that ask for what minijvm does anyway.
const SATISFIED: &[&str] = &[
    "-server",
    "-client",
    "-Xshare:off",
    "-Xshare:auto",
    "-XX:+UseG1GC",
    "-XX:+UseCompressedOops",
    "-XX:+UseCompressedClassPointers",
    "-XX:+UseCompactObjectHeaders",
    "-XX:+UseContainerSupport",
    "-XX:+UnlockDiagnosticVMOptions",
    "-XX:+UnlockExperimentalVMOptions",
    "-XX:-OmitStackTraceInFastThrow",
    "-XX:-UsePerfData",
];

/// Options other than flags that change nothing here. One that ends in `:` or `=` takes a value.
const MEANINGLESS: &[&str] = &[
    "-Xshare:",
    "-Xcheck:",
    "-Xdebug",
    "-Xdiag",
    "-Xnoagent",
    "-Xnoclassgc",
    "-Xrs",
    "-Xdock:",
    "-XX:Flags=",
    "-XstartOnFirstThread",
    "-splash:",
    "-verbose:jni",
    "-verbose:module",
    "--illegal-access=",
];

/// The beginnings of options for features that are absent, where running without would mislead.
const ABSENT: &[(&str, &str)] = &[
    ("-agentlib:jdwp", "the debugger"),
    ("-Xrunjdwp", "the debugger"),
    ("-javaagent:", "agents"),
    ("-agentlib:", "agents"),
    ("-agentpath:", "agents"),
    ("-Xrun", "agents"),
    ("-XX:StartFlightRecording", "the flight recorder"),
    ("-XX:FlightRecorderOptions", "the flight recorder"),
    ("-XX:+FlightRecorder", "the flight recorder"),
];

pub enum Treatment {
    Satisfied,
    Ignored,
    Absent(&'static str),
}

/// None if HotSpot would not know the option either.
pub fn treatment(word: &str) -> Option<Treatment> {
    let meaningless = |name: &&str| if name.ends_with([':', '=']) { word.starts_with(name) } else { word == *name };
    let flag = word.strip_prefix("-XX:").and_then(|flag| match flag.strip_prefix(['+', '-']) {
        None => Some(flag.split_once('=')?.0),
        switch => switch,
    });
    if SATISFIED.contains(&word) {
        Some(Treatment::Satisfied)
    } else if let Some((_, feature)) = ABSENT.iter().find(|(start, _)| word.starts_with(start)) {
        Some(Treatment::Absent(feature))
    } else {
        let known = MEANINGLESS.iter().any(meaningless) || flag.is_some_and(|flag| flags().any(|name| name == flag));
        known.then_some(Treatment::Ignored)
    }
}

pub fn flags() -> impl Iterator<Item = &'static str> {
    FLAGS.split_ascii_whitespace()
}

/// Whether a selector of `-Xlog`, such as `class+init*=debug`, has only tags of HotSpot's.
pub fn knows_selector(selector: &str) -> bool {
    let tags = selector.split_once('=').map_or(selector, |(tags, _)| tags).trim_end_matches('*');
    tags.split('+').all(|tag| LOG_TAGS.split_ascii_whitespace().any(|known| known == tag))
}
