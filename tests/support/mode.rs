//! The modes that test programs run in. A mode's name is its parts, joined by hyphens; `docs/testing.md` lists them.

use std::path::{Path, PathBuf};
use std::{fmt, fs};

use super::{Run, cache, executable, minijvm, repository};

/// What `make test` runs.
const USUAL: &str =
    "xint,default,xcomp,deopt,stress128,stress256-xcomp,stress512-deopt,stress1024-failing,moving,cached";

#[derive(Clone)]
pub struct Mode(String);

impl Mode {
    /// The modes that `MINIJVM_TEST_MODES` names, with commas between; without it, the usual ones.
    pub fn chosen() -> Vec<Mode> {
        let names = std::env::var("MINIJVM_TEST_MODES").unwrap_or(USUAL.into());
        names.split(',').map(Mode::named).collect()
    }

    pub fn named(name: &str) -> Mode {
        Mode(name.into())
    }

    /// Whether a part's name starts with `start`.
    pub fn has(&self, start: &str) -> bool {
        self.0.split('-').any(|part| part.starts_with(start))
    }

    /// Calls `run` with the mode's options, as often as the mode needs. With the cache, a program runs cold, warm, and
    /// on what other programs have left.
    pub fn each_run(&self, stress_every: &str, run: impl Fn(Vec<String>) -> Result<(), String>) -> Result<(), String> {
        if !self.has("cached") {
            return run(self.options(stress_every));
        }
        let [own, others] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        let in_folder = |folder: &Path| [self.options(stress_every), vec![cache_option(folder)]].concat();
        run(in_folder(own.path()))?;
        for file in fs::read_dir(warmed_by_javac(self, stress_every)).unwrap().map(Result::unwrap) {
            let is_library = file.file_name().to_string_lossy().contains("booted_library");
            for folder in &[&others, &own][..1 + usize::from(is_library)] {
                fs::copy(file.path(), folder.path().join(file.file_name())).unwrap();
            }
        }
        [&own, &others].into_iter().try_for_each(|folder| run(in_folder(folder.path())))
    }

    pub fn options(&self, stress_every: &str) -> Vec<String> {
        let options = |part: &str| match part {
            "default" | "cached" => String::new(),
            "xint" => "-Xint".into(),
            "xcomp" => "-Xcomp".into(),
            "deopt" => "-XX:+DeoptimizeALot".into(),
            "failing" => "-XX:InjectEvacuationFailureEvery=37".into(),
            "moving" => "-XX:+StressGCAtTransitions -XX:MaxTenuringThreshold=16 -XX:+ProtectFreeBlocks".into(),
            _ => {
                let card_size = part.strip_prefix("stress").unwrap_or_else(|| panic!("no mode has the part {part:?}"));
                format!("-XX:+VerifyAfterGC -XX:StressGCEvery={stress_every} -XX:GCCardSizeInBytes={card_size}")
            }
        };
        let words = |part| match part {
            "agent" => vec![super::agents::option("Unsettling")],
            _ => options(part).split_whitespace().map(String::from).collect(),
        };
        self.0.split('-').flat_map(words).collect()
    }
}

fn cache_option(folder: &Path) -> String {
    format!("-XX:CacheDirectory={}", folder.display())
}

/// The cache that this build leaves in that mode after `javac`, which uses most of the library, and a run that keeps
/// the booted library.
fn warmed_by_javac(mode: &Mode, stress_every: &str) -> PathBuf {
    let (options, built) = (mode.options(stress_every), executable().metadata().unwrap().modified().unwrap());
    let compile = |folder: &Path| {
        let mut vm = minijvm();
        vm.args(&options).arg(cache_option(&folder.join("cache"))).args([
            "-m",
            "jdk.compiler/com.sun.tools.javac.Main",
            "-d",
        ]);
        vm.arg(folder).args(super::program::java_files(&repository("tests/generator"))).succeed();
        minijvm().args(&options).arg(cache_option(&folder.join("cache"))).arg("-version").succeed();
        folder.join("cache").display().to_string()
    };
    cache::remember(&cache::key((&options, built)), compile).1.into()
}

impl fmt::Display for Mode {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}
