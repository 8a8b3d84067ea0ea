//! Random programs from `tests/generator`, many to a process.

use std::cell::Cell;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{env, fmt, fs};

use super::mode::Mode;
use super::program::java_files;
use super::{Jdk, Run, cache, minijvm, repository};

const DEFAULT_SEEDS: &str = "0..150";
/// Starting `javac` costs as much as compiling a hundred programs.
const BATCH_SIZE: u32 = 250;
const MAIN_CLASS: &str = "generator.runtime.Batch";

/// The programs of the seeds `first..end`.
#[derive(Clone, Copy)]
pub struct Batch {
    first: u32,
    end: u32,
    /// Whether its threads are virtual, and yield at random.
    is_virtual: bool,
}

impl Batch {
    /// Batches that cover `MINIJVM_TEST_SEEDS`.
    pub fn chosen() -> Vec<Batch> {
        let seeds = env::var("MINIJVM_TEST_SEEDS").unwrap_or(DEFAULT_SEEDS.into());
        let bounds = seeds.split_once("..").and_then(|(first, end)| first.parse().ok().zip(end.parse().ok()));
        let (first, end): (u32, u32) = bounds.expect("MINIJVM_TEST_SEEDS is a range such as 0..5000");
        (first..end)
            .step_by(BATCH_SIZE as usize)
            .flat_map(|first| {
                [false, true].map(|is_virtual| Batch { first, end: end.min(first + BATCH_SIZE), is_virtual })
            })
            .filter(|batch| !batch.is_virtual || Jdk::current().feature_release() >= 21)
            .collect()
    }

    pub fn check_in(self, mode: &Mode) -> Result<(), String> {
        // A cache knows a program by its class path, so that stays the same when the program is edited.
        let scratch = tempfile::tempdir().unwrap();
        let (link, runs) = (scratch.path().join("programs"), Cell::new(0));
        mode.each_run("1m", |options| {
            let (folder, expected) = self.prepare(runs.replace(runs.get() + 1) == 1);
            if !mode.has("cached") {
                return self.check(mode, options, &folder, &expected);
            }
            _ = fs::remove_file(&link);
            symlink(folder, &link).unwrap();
            self.check(mode, options, &link, &expected)
        })
    }

    fn check(self, mode: &Mode, mut options: Vec<String>, folder: &Path, expected: &str) -> Result<(), String> {
        // The programs fill a small heap, and run their methods just often enough for this threshold.
        options.extend(["-Xmx16m", "-XX:CompileThreshold=150"].map(String::from));
        // Waiting for the compiler puts their late surprises in compiled code on every run. Not waiting lets loaders die
        // and initializers end while methods are in its queue.
        if self.first / BATCH_SIZE % 4 != 3 && !mode.has("deopt") {
            options.push("-Xbatch".into());
        }
        if self.is_virtual {
            // Some threads spin, and keep their carriers.
            options.extend(["-Dvirtual=true", "-Djdk.virtualThreadScheduler.parallelism=8"].map(String::from));
        }
        options.extend(["-cp".into(), class_path(folder), MAIN_CLASS.into()]);
        options.extend(self.bounds());
        let difference = minijvm().args(&options).run().difference_from(0, expected);
        difference.map_or(Ok(()), |text| Err(format!("minijvm {}\n{text}", options.join(" "))))
    }

    fn bounds(self) -> [String; 2] {
        [self.first, self.end].map(|seed| seed.to_string())
    }

    /// The folder of the sources and their classes, and what `java` prints. An edit changes one class of each program.
    fn prepare(self, is_edited: bool) -> (PathBuf, String) {
        cache::remember(&cache::key((generator(), self.first, self.end, is_edited)), |folder| {
            let java = |main_class| {
                let mut java = Jdk::current().java();
                // No output depends on a collection, and they would take half of `java`'s time.
                java.args(["-XX:+UseSerialGC", "-XX:+DisableExplicitGC", "-cp", &class_path(folder), main_class]);
                java
            };
            java("generator.Generator").arg(folder).args(self.bounds()).arg(is_edited.to_string()).succeed();
            let mut javac = Jdk::current().tool("javac");
            javac.args(["-proc:none", "-cp"]).arg(generator()).arg("-d").arg(folder).args(java_files(folder)).succeed();
            java(MAIN_CLASS).args(self.bounds()).succeed().stdout
        })
    }
}

fn generator() -> PathBuf {
    cache::compile(&java_files(&repository("tests/generator")))
}

fn class_path(folder: &Path) -> String {
    format!("{}:{}", folder.display(), generator().display())
}

impl fmt::Display for Batch {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}{}..{}", if self.is_virtual { "virtual/" } else { "" }, self.first, self.end)
    }
}
